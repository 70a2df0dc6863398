"""Non-negative least squares for many right-hand sides."""

import numpy as np

from heatvae.inverse.estimates import Flags, Floats

ROUNDS = 8


def nearest_nonnegative(precision: Floats, free: Floats) -> Floats:
    """For each row of `free`, the x >= 0 with the least (x - free) precision (x - free).

    All rows guess their zeros and correct the guess together. That settles nearly all of them in a
    few rounds, several times faster than one SciPy call each; SciPy takes the rest.
    """
    best = free.copy()
    rows = np.flatnonzero((free < 0).any(1))
    pull, zero = free[rows] @ precision, free[rows] < 0
    for _ in range(ROUNDS):
        if not len(rows):
            return best
        best[rows] = trial = _with_zeros(precision, pull, zero)
        wrong = np.where(zero, trial @ precision - pull < 0, trial < 0)
        unsettled = wrong.any(1)
        rows, pull, zero = rows[unsettled], pull[unsettled], (zero ^ wrong)[unsettled]
    if len(rows):
        from scipy.optimize import nnls

        root = np.linalg.cholesky(precision).T
        for row in rows:
            best[row] = nnls(root, root @ free[row], maxiter=100 * len(root))[0]
    return best


def _with_zeros(precision: Floats, pull: Floats, zero: Flags) -> Floats:
    system = np.where(zero[:, None] | zero[:, :, None], np.eye(len(precision)), precision)
    return np.linalg.solve(system, np.where(zero, 0.0, pull)[..., None])[..., 0]
