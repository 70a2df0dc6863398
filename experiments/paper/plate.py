"""The paper's plate and disc, and their fields by each method."""

from functools import cache

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from heatvae.case.load import load_case
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.series import Series
from heatvae.surrogate.domain import NODES

_CASE = load_case("paper-3")
PLATE = _CASE.plate
RADIUS = _CASE.parts[0].size[0] / 2
POWER = _CASE.parts[0].power[0]
HALF = PLATE.size[0] / 2
REACH = HALF - RADIUS  # How far a disc's centre can go from the middle.
AXIS = np.linspace(-HALF, HALF, NODES)

FIN_HEAT = 20.0
ONE_SOURCE = ((0.3, 0.0),)
# The paper does not say where its three sources lie when it checks superposition.
THREE_SOURCES = ((-0.2546, -0.2011), (0.2546, -0.2011), (0.0, 0.2765))
FOUR_SOURCES = ((-0.25, -0.25), (0.25, -0.25), (-0.25, 0.25), (0.25, 0.25))


def discs(layouts: ArrayLike) -> Footprints:
    """The paper's discs at [B, N, 2] positions."""
    points = Footprints.points(torch.tensor(np.asarray(layouts), dtype=torch.float64))
    return points._replace(size=points.size + 2 * RADIUS, disc=~points.disc)


@cache
def exact() -> Series:
    return Series(PLATE, discs([ONE_SOURCE]), tolerance=1e-8)


def fields(engine: Engine, layouts: ArrayLike) -> NDArray:
    """[B, 128, 128] rises in K, indexed [y, x]."""
    axis, at = torch.from_numpy(AXIS), np.asarray(layouts)
    power = axis.new_full((1, at.shape[1]), POWER)
    batches = (discs(at[first : first + 32]) for first in range(0, len(at), 32))
    return torch.cat([engine.field(batch, power, axis, axis)[:, 0] for batch in batches]).numpy()


def field(engine: Engine, layout: ArrayLike) -> NDArray:
    return fields(engine, np.asarray(layout)[None])[0]


def percent_off(values: NDArray, reference: NDArray) -> NDArray:
    return 100 * (values / reference - 1)
