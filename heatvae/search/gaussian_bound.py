"""A lower bound for a uniform rectangle, from its response as a sum of Gaussians.

Each Gaussian's kernel is positive everywhere and positive definite. A group of parts therefore
heats itself at least as much as its members do alone on an endless plate, and at least as much as
its power would if spread evenly. The hottest junction is at least the group's power-weighted mean.
"""

import math

import numpy as np
from scipy import special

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
    # Per watt, from the far corner.
    weakest = np.maximum(0, uniform - weights @ (1 / area - _far_corner(plate, spreads)))

    best = -math.inf
    for power in loads.power[:, loads.heated].numpy():
        offset = power * loads.resistance[loads.heated].numpy()
        if loads.limit is not None:
            offset = offset - loads.limit[loads.heated].numpy()
        for face in range(len(SIDES)):
            mine = np.flatnonzero((side == face) & (power > 0))
            if not len(mine):
                continue
            kernel, from_all = weights[face, face], weakest[side, face] @ power
            mine = mine[np.argsort(-(power * (own_mean @ kernel) + offset)[mine])]
            watts, total = power[mine], np.cumsum(power[mine])
            alone = np.cumsum(watts[:, None] ** 2 * own_mean[mine], 0) / total[:, None]
            within = (
                uniform[face, face] * total + np.maximum(0, alone - total[:, None] / area) @ kernel
            )
            rise = within + from_all - weakest[face, face] * total
            best = max(best, (SAFETY * rise + np.cumsum(watts * offset[mine]) / total).max())
            if loads.limit is None:
                centre = watts * (own_centre[mine] @ kernel - weakest[face, face]) + from_all
                best = max(best, SAFETY * centre.max())
    return case.ambient + best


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
