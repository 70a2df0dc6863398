"""The split of a response into long waves, for the mesh, and short ones, summed in closed form."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from heatvae.case.model import Plate
from heatvae.physics.mesh.board import Board
from heatvae.physics.stack import impedance

# In units of 1 / cutoff: beyond this distance the short waves have cancelled.
REACH = 13.0
WIDEST_SPREAD = 6.0
# Zones whose short waves differ by less than this factor share one surface.
ALIKE = 1.1
INDISTINGUISHABLE = 1.01


class Surfaces(NamedTuple):
    """The board's zones, grouped by how they answer short waves."""

    zones: list[int]  # [S] the zone that stands for each
    of_zone: NDArray  # [Z]
    impedance: NDArray  # [S, W, 2] of each face, at the cutoff and beyond
    uniform: bool  # whether short waves can hardly tell any zones apart

    def contrast(self, zone: int, other: int) -> float:
        return _contrast(*self.impedance[self.of_zone[[zone, other]]])


def group_surfaces(board: Board, cutoff: float) -> Surfaces:
    squared = (cutoff * np.array([1, 3, 10])) ** 2
    impedances = np.array([impedance(zone.stack, squared).diagonal() for zone in board.zones])
    zones: list[int] = []
    for zone, own in enumerate(impedances):
        if all(_contrast(own, impedances[other]) > ALIKE for other in zones):
            zones.append(zone)
    of_zone = [np.argmin([_contrast(own, impedances[z]) for z in zones]) for own in impedances]
    uniform = _contrast(impedances, impedances[0]) < INDISTINGUISHABLE
    return Surfaces(zones, np.array(of_zone), impedances[zones], uniform)


def _contrast(one: NDArray, other: NDArray) -> float:
    return float(np.maximum(one / other, other / one).max())


def passed_share(wavenumber: NDArray | float, cutoff: float) -> NDArray:
    """What the low-pass filter leaves of a wave. It acts on the source, and again on the site."""
    return 1 / (1 + (np.asarray(wavenumber) / cutoff) ** 4)


def gaussian_spreads(cutoff: float, smallest: float) -> NDArray:
    """[K] spreads s, close together where the filter turns and sparse below."""
    close = WIDEST_SPREAD / cutoff**2 / 1.6 ** np.arange(13)
    sparse = max(3, np.ceil(np.log(close[-1] / (smallest / 200) ** 2) / np.log(3.0)))
    return np.concatenate([close, close[-1] / 3.0 ** np.arange(1, sparse + 1)])


def short_wave_weights(stack: Plate, cutoff: float, spreads: NDArray) -> NDArray:
    """[4, K] weights w, by 2 x source face + site face, for which sum w exp(-s L^2) is the part
    of the impedance that the filter keeps from the mesh."""
    wavenumber = np.geomspace(cutoff / 20, 0.7 / np.sqrt(spreads.min()), 300)
    gaussians = np.exp(-(wavenumber[:, None] ** 2) * spreads)
    withheld = 1 - passed_share(wavenumber, cutoff) ** 2
    whole = impedance(stack, wavenumber**2)
    weights = []
    for face, site_face in np.ndindex(2, 2):
        # The error is relative, and counts for more at long waves, where it would spread far.
        scale = np.sqrt(whole[face, face] * whole[site_face, site_face] * (withheld + 1e-2))
        design = gaussians / scale[:, None]
        norm = np.linalg.norm(design, axis=0)
        fit, *_ = np.linalg.lstsq(design / norm, whole[face, site_face] * withheld / scale)
        weights.append(fit / norm)
    return np.array(weights)
