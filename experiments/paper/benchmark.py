"""The paper's benchmark for three sources: every layout on the 32 x 32 grid of positions, then
every one on the 128 x 128 grid in squares of side 0.2 around the winner.

That is over a billion layouts. The rise at one point per source is a sum of three entries of
pairwise tables, and no layout's peak is below it, so only a few layouts need a closer look.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray

from experiments.paper.plate import AXIS, HALF, PLATE, RADIUS, REACH
from heatvae.physics.disc import disc_rise
from heatvae.physics.images import Images

SQUARE = 0.2
PROFILE_STEP = 5e-5  # Linear interpolation is then good to 5e-7 K.
PITCH = AXIS[1] - AXIS[0]

# From positions [..., 2] to the points [..., K, 2] at which the peak is read; the first is central.
Reading = Callable[[NDArray], NDArray]


def at_centres(at: NDArray) -> NDArray:
    return at[..., None, :]


def on_nodes(at: NDArray) -> NDArray:
    """The nearest field node and its neighbours. Sources that lie apart peak among them."""
    nearest = np.round((at + HALF) / PITCH) * PITCH - HALF
    steps = np.array([(i, j) for i in (0, -1, 1) for j in (0, -1, 1)])
    return nearest[..., None, :] + PITCH * steps


@cache
def _profile() -> NDArray:
    distance = torch.arange(0, 6 * HALF, PROFILE_STEP, dtype=torch.float64)
    return disc_rise(PLATE, distance.new_tensor(RADIUS), distance).numpy()


def rise_per_watt(sites: NDArray, sources: NDArray) -> NDArray:
    """The nine-image formula, broadcast over [..., 2] positions."""
    images, profile, total = Images(PLATE), _profile(), np.zeros(())
    for shift, sign in zip(images.shifts.numpy(), images.signs.numpy(), strict=True):
        image = shift + sign * sources
        squared = (sites[..., 0] - image[..., 0]) ** 2 + (sites[..., 1] - image[..., 1]) ** 2
        row = np.sqrt(squared) / PROFILE_STEP
        below = row.astype(int)
        total = total + profile[below] + (row - below) * (profile[below + 1] - profile[below])
    return total


def peak_per_watt(layouts: NDArray, reading: Reading) -> NDArray:
    """[B] for layouts [B, N, 2]."""
    sites = reading(layouts).reshape(len(layouts), -1, 1, 2)
    return rise_per_watt(sites, layouts[:, None]).sum(2).max(1)


def coolest(choices: Sequence[NDArray], reading: Reading) -> tuple[float, NDArray]:
    """The lowest peak per watt and its layout, with each of three sources on one of its choices."""
    sites = [reading(each)[:, 0] for each in choices]
    own = [rise_per_watt(site, each) for site, each in zip(sites, choices, strict=True)]
    ab, ac, ba, bc, ca, cb = (
        rise_per_watt(sites[site][:, None], choices[source]).astype(np.float32)
        for site, source in ((0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1))
    )
    ab, bc, cb = ab + own[0][:, None], bc + own[1][:, None], cb + own[2][:, None]
    ab, bc, cb = ab.astype(np.float32), bc.astype(np.float32), cb.T.astype(np.float32, order="C")

    def floors(i: int) -> NDArray:
        """A lower bound for each place of the second and third source, with the first at i."""
        return np.maximum(np.maximum(ab[i, :, None] + ac[i], bc + ba[:, i, None]), cb + ca[:, i])

    def layouts(i: int, pairs: NDArray) -> NDArray:
        j, k = np.divmod(pairs, len(choices[2]))
        return np.stack([choices[0][np.full_like(j, i)], choices[1][j], choices[2][k]], 1)

    lowest = np.array([floors(i).min() for i in range(len(choices[0]))])
    best, winner = np.inf, np.empty((3, 2))
    for i in lowest.argsort():
        if lowest[i] > best * (1 + 1e-6):  # The margin covers single precision.
            break
        floor = floors(i).ravel()
        ceiling = min(best, peak_per_watt(layouts(i, floor.argmin(0, keepdims=True)), reading)[0])
        open_layouts = layouts(i, np.flatnonzero(floor <= ceiling * (1 + 1e-6)))
        peaks = peak_per_watt(open_layouts, reading)
        if peaks.min() < best:
            best, winner = float(peaks.min()), open_layouts[peaks.argmin()]
    return best, winner


def positions(count: int) -> NDArray:
    axis = np.linspace(-REACH, REACH, count)
    return np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)


def whole_plate(reading: Reading, count: int = 32) -> tuple[float, NDArray]:
    grid = positions(count)
    # The square's symmetries take any one source into this eighth of it.
    wedge = grid[(grid[:, 1] > -1e-9) & (grid[:, 1] <= grid[:, 0])]
    return coolest([wedge, grid, grid], reading)


def around(layout: NDArray, reading: Reading, count: int = 128) -> tuple[float, NDArray]:
    grid = positions(count)
    return coolest([grid[np.abs(grid - at).max(1) <= SQUARE / 2] for at in layout], reading)
