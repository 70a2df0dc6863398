"""A uniform stack's impedance: the rise per unit flux in a cosine mode of wavenumber L."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from heatvae.case.model import Layer, Plate

TALBOT_NODES = 24


def impedance(plate: Plate, squared_wavenumber: NDArray) -> NDArray:
    """[2, 2, ...] from a source face to a site face. L^2 may be complex."""
    if plate.model == "thin":
        fin = 1 / (plate.sheet_conductance * squared_wavenumber + plate.top.h + plate.bottom.h)
        return np.array([[fin, fin], [fin, fin]])
    wavenumber = np.sqrt(squared_wavenumber + 1e-100)
    below, passed = _admittance(plate.layers[::-1], plate.bottom.h, wavenumber)
    above, _ = _admittance(plate.layers, plate.top.h, wavenumber)
    top, bottom = 1 / (below + plate.top.h), 1 / (above + plate.bottom.h)
    return np.array([[top, top * passed], [top * passed, bottom]])


def _admittance(layers: Sequence[Layer], h: float, wavenumber: NDArray) -> tuple[NDArray, NDArray]:
    """Through `layers`, listed from the face cooled by `h`: the admittance seen from the other
    face, and the share of that face's rise that reaches the cooled one."""
    admittance, passed = np.full_like(wavenumber, h), np.ones_like(wavenumber)
    for layer in layers:
        depth = wavenumber * (layer.thickness * np.sqrt(layer.k_in_plane / layer.k_through))
        own = wavenumber * np.sqrt(layer.k_in_plane * layer.k_through)
        tanh, decay = np.tanh(depth), np.exp(-depth)
        loading = 1 + admittance * tanh / own
        passed = passed * 2 * decay / (1 + decay**2) / loading
        admittance = (admittance + own * tanh) / loading
    return admittance, passed


def gaussian_weights(plate: Plate, spreads: NDArray, log_step: float) -> NDArray:
    """[2, 2, K] weights w with impedance = sum w exp(-s L^2), for `spreads` s that are
    `log_step` apart in log s.

    The impedance is a Laplace transform in L^2 of the stack's one-dimensional heat kernel, which
    is never negative. Talbot's contour inverts it (Weideman's parameters), and the trapezoid rule
    in log s converges as exp(-pi^2 / log_step).
    """
    angle = (np.arange(TALBOT_NODES // 2) + 0.5) * 2 * np.pi / TALBOT_NODES
    cot = 1 / np.tan(0.6407 * angle)
    node = TALBOT_NODES * (0.5017 * angle * cot - 0.6122 + 0.2645j * angle)
    tangent = 0.5017 * (cot - 0.6407 * angle * (1 + cot**2)) + 0.2645j
    terms = impedance(plate, node / spreads[:, None]) * (np.exp(node) * tangent)
    return np.maximum(2 * log_step * terms.imag.sum(-1), 0)
