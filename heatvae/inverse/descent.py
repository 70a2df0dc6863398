"""Levenberg-Marquardt within bounds, for a few unknowns and many rows at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from heatvae.inverse.estimates import DEVIATIONS, Floats

# From [R, U] unknowns to [R, 1 + U, P]: what the sensors would read, and its slopes.
Model = Callable[[Floats], Floats]
MAX_STEPS = 60
SETTLED = 1e-3  # the fall in chi-squared that a further step still promises
TINY = 1e-200


class Descent(NamedTuple):
    unknowns: Floats  # [R, U]
    cost: Floats  # [R] chi-squared
    residual: Floats  # [R, P]
    leverage: Floats  # [R, P]
    covariance: Floats  # [R, U, U]

    def spread(self, slopes: Floats) -> Floats:
        """[R, Q] half the interval of quantities with these [R, U, Q] slopes."""
        return DEVIATIONS * np.sqrt((slopes * (self.covariance @ slopes)).sum(1).clip(0))


def descend(
    model: Model, rises: Floats, noise: Floats | float, start: Floats, bounds: Floats
) -> Descent:
    """`rises` is [R, P], with NaN where missing; `bounds` is [2, U]."""
    weight, target = np.where(np.isnan(rises), 0.0, 1 / noise), np.nan_to_num(rises)
    unknowns, damping = start.copy(), np.full(len(start), 1e-4)
    fitted, identity = model(unknowns), np.eye(start.shape[1])
    cost = (((target - fitted[:, 0]) * weight) ** 2).sum(1)
    rows = np.arange(len(start))
    for _ in range(MAX_STEPS):
        slopes = fitted[rows, 1:] * weight[rows, None]
        pull = np.einsum("rup,rp->ru", slopes, (target[rows] - fitted[rows, 0]) * weight[rows])
        free = np.where(pull < 0, unknowns[rows] > bounds[0], unknowns[rows] < bounds[1])
        slopes, pull = slopes * free[..., None], pull * free
        normal = slopes @ slopes.mT
        normal += identity * (normal * damping[rows, None, None] + TINY)
        step = np.linalg.solve(normal, pull[..., None])[..., 0]
        moving = (step * pull).sum(1) > SETTLED
        if not len(rows := rows[moving]):
            break
        trial = (unknowns[rows] + step[moving]).clip(*bounds)
        there = model(trial)
        trial_cost = (((target[rows] - there[:, 0]) * weight[rows]) ** 2).sum(1)
        better = trial_cost < cost[rows]
        taken = rows[better]
        unknowns[taken], fitted[taken], cost[taken] = (
            trial[better],
            there[better],
            trial_cost[better],
        )
        damping[rows] = (damping[rows] * np.where(better, 0.1, 30)).clip(1e-9)

    slopes = fitted[:, 1:] * weight[:, None]
    normal = slopes @ slopes.mT
    # What the sensors do not show is then as wide as its bounds, and not infinite.
    covariance = np.linalg.inv(normal + identity * (1e-12 * normal + np.ptp(bounds, axis=0) ** -2))
    leverage = (slopes * (covariance @ slopes)).sum(1)
    return Descent(unknowns, cost, rises - fitted[:, 0], leverage, covariance)
