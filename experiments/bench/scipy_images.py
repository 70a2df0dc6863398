"""The paper's way to make a field: images of one disc, through SciPy's Bessel functions."""

import itertools

import numpy as np
from scipy import special

POWER, RADIUS, H, SHEET = 29.36, 0.1, 10, 201 * 0.001
NODES = np.linspace(-0.5, 0.5, 128)


def image_sum(at: np.ndarray, rings: int) -> np.ndarray:
    """[128, 128] on the paper's plate, from 9 images for one ring, and 25 for two."""
    m = np.sqrt(2 * H / SHEET)
    rim, total = m * RADIUS, np.zeros((len(NODES), len(NODES)))
    for across, up in itertools.product(range(-rings, rings + 1), repeat=2):
        x, y = across + (-1) ** abs(across) * at[0], up + (-1) ** abs(up) * at[1]
        here = m * np.hypot(NODES - x, NODES[:, None] - y)
        inside = here <= rim
        total[inside] += 1 - rim * special.k1(rim) * special.i0(here[inside])
        total[~inside] += rim * special.i1(rim) * special.k0(here[~inside])
    return total * POWER / (2 * H * np.pi * RADIUS**2)
