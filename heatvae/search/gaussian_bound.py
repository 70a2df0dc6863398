"""A lower bound for a uniform rectangle, from its response as a sum of Gaussians.

The hottest junction is at least any weighted mean of the junctions, sum w_i P_j K_ij. With charges
q_i = sqrt(w_i P_i) that is the energy sum q_i q_j K_ij, plus a remainder with no negative term.
Each Gaussian's kernel is positive everywhere and positive definite, so the energy is at least that
of the parts alone on an endless plate, and at least that of their charge spread evenly. Every
choice of weights gives a valid bound; they are chosen to make it high.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.optimize import Bounds, minimize

from heatvae.case.model import SIDES, Case, Plate
from heatvae.physics.engine import Footprints
from heatvae.physics.stack import gaussian_weights, impedance
from heatvae.physics.temperatures import Loads

LOG_STEP = 0.4
# Covers the quadrature here, and the engine's own tolerance.
SAFETY = 1 - 2e-5


def gaussian_bound(case: Case, plate: Plate) -> float:
    """No layout of the case's parts on `plate` has a lower objective."""
    loads = Loads.of(case)
    parts = Footprints.of(case.parts).pick(0, loads.heated)
    size, disc, side = parts.size.numpy(), parts.disc.numpy(), parts.side.numpy()
    side = side * (plate.model != "thin")
    logs = np.arange(2 * math.log(1e-7 * size.min()), 2 * math.log(4 * max(plate.size)), LOG_STEP)
    spreads, area = np.exp(logs), math.prod(plate.size)
    weights, uniform = (
        gaussian_weights(plate, spreads, LOG_STEP),
        impedance(plate, np.zeros(1))[..., 0] / area,
    )
    own_mean, own_centre = _own_blur(size, disc, spreads)
    least = _far_corner(plate, spreads)
    # Per watt, from the far corner.
    weakest = np.maximum(0, uniform - weights @ (1 / area - least))

    bounds = [-math.inf]
    for power in loads.power[:, loads.heated].numpy():
        offset = power * loads.resistance[loads.heated].numpy()
        if loads.limit is not None:
            offset = offset - loads.limit[loads.heated].numpy()
        for face in range(len(SIDES)):
            if not len(mine := np.flatnonzero((side == face) & (power > 0))):
                continue
            kernel, watts = SAFETY * weights[face, face], power[mine]
            from_all = SAFETY * weakest[side, face] @ power
            mean = _MeanRise(watts, offset[mine], own_mean[mine] - least, 1 / area - least, kernel)
            bounds.append(from_all + mean.highest())
            if loads.limit is None:
                bounds.append(from_all + (watts * ((own_centre[mine] - least) @ kernel)).max())
    return case.ambient + max(bounds)


class _MeanRise(NamedTuple):
    """N parts on one face, and K Gaussians less their least value, which all parts add anyway."""

    power: np.ndarray  # [N]
    offset: np.ndarray  # [N]
    alone: np.ndarray  # [N, K]
    even: np.ndarray  # [K]
    kernel: np.ndarray  # [K]

    def lowered(self, root: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the bound, and its slopes, for weights in proportion to `root` squared."""
        charge, norm = root * np.sqrt(self.power), root @ root
        alone, even = charge**2 @ self.alone, charge.sum() ** 2 * self.even
        value = (np.maximum(alone, even) @ self.kernel + root**2 @ self.offset) / norm
        apart = alone > even
        own = self.power * (self.alone[:, apart] @ self.kernel[apart]) + self.offset
        shared = np.sqrt(self.power) * charge.sum() * (self.even[~apart] @ self.kernel[~apart])
        return -value, -2 * (root * (own - value) + shared) / norm

    def highest(self) -> float:
        hottest = int(np.argmax(self.power * (self.alone @ self.kernel) + self.offset))
        starts = np.sqrt(self.power / self.power.sum()), np.eye(1, len(self.power), hottest)[0]
        options = {"jac": True, "bounds": Bounds(0), "options": {"maxiter": 50}}
        return -min(minimize(self.lowered, start, **options).fun for start in starts)


def _own_blur(
    size: np.ndarray, disc: np.ndarray, spreads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """[N, K] each Gaussian's mean over its own source, and its value at the centre."""
    width = size[..., None]
    u = width / (2 * np.sqrt(spreads))
    mean = ((special.erf(u) + np.expm1(-(u**2)) / (u * math.sqrt(math.pi))) / width).prod(1)
    centre = (special.erf(u / 2) / width).prod(1)
    z, area = u[:, 0] ** 2 / 2, math.pi * width[:, 0] ** 2 / 4
    disc_mean, disc_centre = 1 - special.i0e(z) - special.i1e(z), -np.expm1(-z / 2)
    round_ = disc[:, None]
    return np.where(round_, disc_mean / area, mean), np.where(round_, disc_centre / area, centre)


def _far_corner(plate: Plate, spreads: np.ndarray) -> np.ndarray:
    """[K] each Gaussian's least value anywhere on the plate: from one corner to the opposite."""
    images = np.arange(1, 200, 2)[:, None]
    along = [2 * np.exp(-((images * side) ** 2) / (4 * spreads)).sum(0) for side in plate.size]
    return np.minimum(along[0] * along[1] / (4 * math.pi * spreads), 1 / math.prod(plate.size))
