"""Engines for LEDs that face a parallel target. A response is lux per lumen.

A Lambertian source of order n at height z gives E = I0 z^(n+1) / (r^2 + z^2)^((n+3)/2), with
I0 = flux (n + 1) / (2 pi).
"""

import math

import numpy as np
import torch
from scipy import special
from torch import Tensor

from heatvae.case.model import Plate
from heatvae.errors import InputError
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.modes import Modes
from heatvae.physics.quadrature import SiteRule

# An emitter counts as a point where that is within this share of its peak.
POINT_TOLERANCE = 0.005
# The widest emitter, and the widest board or target, in widths of the beam.
WIDEST_EMITTER, WIDEST_BOARD = 2.0, 400
EXACT, DRAFT = 1e-9, 1e-3


def light_engine(plate: Plate, shapes: Footprints) -> "_LightEngine":
    assert plate.light is not None
    return (WalledLight if plate.light.walls else OpenLight)(plate, shapes, EXACT)


class _LightEngine(Engine):
    name = "light"

    def __init__(self, plate: Plate, shapes: Footprints, tolerance: float) -> None:
        super().__init__(plate)
        assert plate.light is not None
        self.light, self.exact = plate.light, tolerance <= EXACT
        if (widths := max(plate.window.size) / self.light.beam) > WIDEST_BOARD:
            raise InputError(
                f"light.height: the board and target span {widths:.0f} beam widths, and the limit "
                f"is {WIDEST_BOARD}. Check the height, or model a part of the board between walls."
            )

    def faces(self) -> tuple[int, ...]:
        return (0,)

    def draft(self, sources: Footprints) -> Engine:
        return type(self)(self.plate, sources, DRAFT)


class OpenLight(_LightEngine):
    """Light that misses the target is lost. On a grid the law is summed as Gaussians, each of
    which is a row times a column."""

    rates: Tensor
    weights: Tensor

    def __init__(self, plate: Plate, shapes: Footprints, tolerance: float) -> None:
        super().__init__(plate, shapes, tolerance)
        height, self.falloff = self.light.height, (self.light.order + 3) / 2
        self.on_axis = (self.light.order + 1) / (2 * math.pi * height**2)
        self.check(shapes)
        spread = float(np.max(shapes.size.numpy(), initial=1e-12)) / self.light.beam / math.sqrt(12)
        self.emitter = SiteRule(math.ceil(math.log(POINT_TOLERANCE) / math.log(spread**2)))
        self.rule = SiteRule(4)
        reach = math.hypot(*plate.window.size) / height
        rates, weights = _gaussians(self.falloff, reach, tolerance)
        self.register_buffer("rates", torch.tensor(rates / height**2))
        self.register_buffer("weights", torch.tensor(weights * self.on_axis))

    def check(self, sources: Footprints) -> None:
        if (sources.size > WIDEST_EMITTER * self.light.beam).any():
            raise InputError(
                "An emitter is wider than its beam on the target. Give the lit area as `size` and "
                "the package as `body`, or split a strip into several parts."
            )

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        at, shares = self.emitter.spread(sources)

        def at_points(points: Footprints) -> Tensor:
            across, up = (at[..., k, None] - points.at[:, None, None, :, k] for k in (0, 1))
            slant = 1 + (across**2 + up**2) / self.light.height**2
            return self.on_axis * (slant**-self.falloff * shares[..., None]).sum(2)

        return self.rule.mean(at_points, sites).mT

    def field(
        self, sources: Footprints, power: Tensor, x: Tensor, y: Tensor, side: int = 0
    ) -> Tensor:
        at, shares = self.emitter.spread(sources)
        across, up = (
            (-self.rates[:, None] * (at[..., k, None, None] - nodes) ** 2).clamp_min(-36).exp()
            for k, nodes in enumerate((x, y))
        )
        lumens = (power[..., None] * shares[:, None])[..., None] * self.weights
        return (lumens[..., None] * up[:, None]).flatten(2, 4).mT @ across.flatten(1, 3)[:, None]


def _gaussians(falloff: float, reach: float, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Rates t and weights w with sum w exp(-t u^2) = (1 + u^2)^-falloff for u up to `reach`: the
    trapezoid rule in log t on the gamma integral, whose error is known."""
    steps = np.geomspace(1, 0.01, 100)
    ripple = special.loggamma(falloff + 2j * np.pi / steps).real - special.gammaln(falloff)
    step = steps[2 * np.exp(ripple) <= tolerance][0]
    rates = falloff * np.exp(np.arange(-30, 4, step))
    weights = step * np.exp(falloff * np.log(rates) - rates - special.gammaln(falloff))
    matters = weights * np.clip(falloff / rates, 1, max(1, reach**2)) > tolerance
    return rates[matters], weights[matters]


class WalledLight(_LightEngine):
    """Mirrors around a rectangle do to light what adiabatic edges do to heat, so the same cosine
    modes serve, with the beam's Hankel transform in place of the plate's impedance."""

    def __init__(self, plate: Plate, shapes: Footprints, tolerance: float) -> None:
        super().__init__(plate, shapes, tolerance)
        order, height = (self.light.order + 1) / 2, self.light.height

        def passed(waves: np.ndarray) -> np.ndarray:
            logs = order * np.log(waves / 2) - waves - special.gammaln(order)
            with np.errstate(all="ignore"):  # Where the Bessel function overflows, all passes.
                share = 2 * np.exp(logs + np.log(special.kve(order, waves)))
            return np.where(np.isfinite(share), share, 1.0)

        waves = np.arange(1.0, 500.0)
        self.modes = Modes(plate, waves[passed(waves) < tolerance / 10][0] / height)
        wavenumbers = self.modes.squared.sqrt().clamp_min(1e-300).numpy()
        self.modes.set_impedance(passed(wavenumbers * height)[None, None])

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        return self.modes.response(sources, sites)

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        return self.modes.rise(sources, power, sites)

    def field(
        self, sources: Footprints, power: Tensor, x: Tensor, y: Tensor, side: int = 0
    ) -> Tensor:
        return self.modes.field(sources, power, x, y, 0)
