"""Footprints blurred by Gaussians exp(-s L^2), in real space on an infinite plate."""

import math

import numpy as np
import torch
from torch import Tensor

from heatvae.physics.overlap import disc_share, rectangle_share

TABLE_STEPS = 192
RADIAL_PANELS = 40


def strip_at_point(offset: Tensor, width: Tensor, spreads: Tensor) -> Tensor:
    """[..., K] a unit load over `width`, blurred, at `offset` from its middle."""
    scale = 0.5 / spreads.sqrt()
    high, low = (offset + width / 2)[..., None], (offset - width / 2)[..., None]
    return (torch.erf(high * scale) - torch.erf(low * scale)) / (2 * width[..., None])


def strip_mean(offset: Tensor, width: Tensor, site_width: Tensor, spreads: Tensor) -> Tensor:
    """[..., K] the same, averaged over `site_width`."""
    blur = 2 * spreads.sqrt()

    def ramp(edge: Tensor) -> Tensor:
        u = edge[..., None] / blur
        return u * torch.erf(u) + torch.exp(-(u**2).clamp_max(40)) / math.sqrt(math.pi)

    outer, inner = (width + site_width) / 2, (width - site_width) / 2
    ramps = (
        ramp(offset + outer) + ramp(offset - outer) - ramp(offset + inner) - ramp(offset - inner)
    )
    return ramps * blur / (2 * width * site_width)[..., None]


def _gauss_panels(panels: int, like: Tensor) -> tuple[Tensor, Tensor]:
    """[panels, 3] nodes and weights of a composite Gauss rule on [0, 1]."""
    node, weight = np.polynomial.legendre.leggauss(3)
    nodes = (np.arange(panels)[:, None] + (node + 1) / 2) / panels
    return like.new_tensor(nodes), like.new_tensor(weight / (2 * panels)).expand(panels, 3)


def disc_table(radius: float, spreads: Tensor, weights: Tensor, reach: float) -> Tensor:
    """[F, steps, 4] cubic pieces of a blurred disc's radial profile, for F rows of `weights`.

    The pieces are even in u = asinh((r - radius) / finest blur), which crowds them at the rim.
    The slope has a closed form, so the profile is its integral inwards from `reach`.
    """
    variance, finest = 2 * spreads, spreads.min().sqrt().item()
    first, last = math.asinh(-radius / finest), math.asinh(reach / finest)

    def slope(share: Tensor) -> Tensor:
        u = first + (last - first) * share[..., None]
        past_rim = finest * u.sinh()
        ring = torch.special.i1e((radius + past_rim) * radius / variance)
        along_r = -torch.exp(-(past_rim**2 / (2 * variance)).clamp_max(80)) * ring / variance
        return (along_r * u.cosh() * (finest * (last - first) / (math.pi * radius))) @ weights.T

    nodes, node_weights = _gauss_panels(TABLE_STEPS, spreads)
    change = (slope(nodes) * node_weights[..., None]).sum(1)
    value = -change.flip(0).cumsum(0).flip(0)
    ends = (
        slope(torch.linspace(0, 1, TABLE_STEPS + 1, device=spreads.device).to(spreads))
        / TABLE_STEPS
    )
    start, end = ends[:-1], ends[1:]
    cubic = [value, start, 3 * change - 2 * start - end, start + end - 2 * change]
    return torch.stack(cubic, -1).transpose(0, 1)


class DiscProfiles:
    """The blurred discs of P pairs: row `rows[p]` of `tables` belongs to pair p."""

    def __init__(
        self, tables: Tensor, rows: Tensor, radius: Tensor, finest: float, reach: float
    ) -> None:
        self.pieces, self.rows = tables.reshape(-1, 4), rows[:, None] * TABLE_STEPS
        self.radius, self.finest = radius[:, None], finest
        self.first, self.last = torch.asinh(-self.radius / finest), math.asinh(reach / finest)

    def _place(self, distance: Tensor) -> Tensor:
        u = torch.asinh((distance - self.radius) / self.finest)
        return ((u - self.first) / (self.last - self.first)).clamp(0, 1) * TABLE_STEPS

    def _piece(self, place: Tensor) -> tuple[Tensor, ...]:
        step = place.detach().floor().clamp_max(TABLE_STEPS - 1)
        return place - step, *self.pieces[self.rows + step.long()].unbind(-1)

    def at(self, distance: Tensor) -> Tensor:
        t, a, b, c, d = self._piece(self._place(distance[:, None]))
        return (a + t * (b + t * (c + t * d)))[:, 0]

    def mean(self, offset: Tensor, size: Tensor, round_sites: bool) -> Tensor:
        """The mean over sites. A radial profile is a stack of flat discs, and each counts by
        the share of the site that it covers."""
        distance = self.distance(offset)
        if round_sites:
            nearest, furthest = (distance - size[:, 0] / 2).clamp_min(0), distance + size[:, 0] / 2
        else:
            nearest = self.distance((offset.abs() - size / 2).clamp_min(0))
            furthest = self.distance(offset.abs() + size / 2)
        low, high = self._place(nearest[:, None]), self._place(furthest[:, None])
        nodes, weights = (rule.flatten() for rule in _gauss_panels(RADIAL_PANELS, offset))
        place = low + (high - low) * nodes
        t, _, b, c, d = self._piece(place)
        u = self.first + (self.last - self.first) * place / TABLE_STEPS
        radius = (self.radius + self.finest * u.sinh()).clamp_min(1e-6 * self.finest)
        if round_sites:
            share = disc_share(radius, distance[:, None], size[:, :1] / 2)
        else:
            share = rectangle_share(radius, offset, size)
        drop = -(b + t * (2 * c + 3 * t * d)) * (high - low)
        return self.at(furthest) + (drop * share) @ weights

    def distance(self, offset: Tensor) -> Tensor:
        return torch.sqrt(offset[:, 0] ** 2 + offset[:, 1] ** 2 + (1e-4 * self.finest) ** 2)
