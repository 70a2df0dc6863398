"""The split of a response into long waves, for the mesh, and short ones, summed in closed form."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from heatvae.case.model import Cooling, Plate
from heatvae.physics.stack import impedance

# The short waves cancel to about 1e-4 beyond this many 1 / cutoff.
REACH = 13.0
WIDEST_SPREAD = 6.0


def passed_share(wavenumber: NDArray | float, cutoff: float) -> NDArray:
    """What the low-pass filter leaves of a wave. It acts on the source, and again on the site."""
    return 1 / (1 + (np.asarray(wavenumber) / cutoff) ** 4)


def surface_admittance(stack: Plate, cutoff: float) -> NDArray:
    """[2] how readily each face conducts a wave at the cutoff away, in W/(m^2 K)."""
    uncooled = replace(stack, top=Cooling(), bottom=Cooling())
    return 1 / impedance(uncooled, np.array(cutoff**2)).diagonal()


def gaussian_spreads(cutoff: float, smallest: float) -> NDArray:
    """[K] spreads s, close together where the filter turns and sparse below."""
    close = WIDEST_SPREAD / cutoff**2 / 1.6 ** np.arange(13)
    sparse = max(3, np.ceil(np.log(close[-1] / (smallest / 100) ** 2) / np.log(3.5)))
    return np.concatenate([close, close[-1] / 3.5 ** np.arange(1, sparse + 1)])


def short_wave_weights(stacks: list[Plate], cutoff: float, spreads: NDArray) -> NDArray:
    """[2, Z, 2, Z, K] weights w, by the face and zone of a source and of a site, for which
    sum w exp(-s L^2) is the part of the impedance that the filter keeps from the mesh."""
    wavenumber = np.geomspace(cutoff / 20, 0.7 / np.sqrt(spreads.min()), 300)
    gaussians = np.exp(-(wavenumber[:, None] ** 2) * spreads)
    withheld = 1 - passed_share(wavenumber, cutoff) ** 2
    impedances = [impedance(stack, wavenumber**2) + 1e-300 for stack in stacks]
    weights = np.zeros((2, len(stacks), 2, len(stacks), len(spreads)))
    for face, zone, site_face, site_zone in np.ndindex(weights.shape[:-1]):
        # Two half-planes pass heat to one another as one with their mean admittance would.
        shared = 2 / (1 / impedances[zone] + 1 / impedances[site_zone])
        scale = np.sqrt(shared[0, 0] * shared[1, 1]) if face != site_face else shared[face, face]
        # Errors at long waves would spread far, so they count for more.
        scale = scale * np.sqrt(withheld + 1e-2)
        design = gaussians / scale[:, None]
        norm = np.linalg.norm(design, axis=0)
        fit, *_ = np.linalg.lstsq(design / norm, shared[face, site_face] * withheld / scale)
        weights[face, zone, site_face, site_zone] = fit / norm
    return weights
