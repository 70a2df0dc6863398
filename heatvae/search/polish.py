"""From a legal layout to the bottom of its basin: minimise t, with every reading at most t."""

from functools import lru_cache

import numpy as np
import torch
from scipy.optimize import minimize

from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.layouts import Layouts
from heatvae.search.legalise import legalised
from heatvae.search.objective import Objective, Readings, Scored
from heatvae.search.wires import wire_boxes, wire_rows

# SLSQP is dense: past this many unknowns one step takes seconds.
MAX_UNKNOWNS = 500
# How far a part may move in one round, in typical body sizes.
FIRST_REACH = 0.4
SETTLED = 5e-6


def polished(
    start: Scored,
    judge: Objective,
    guide: Objective,
    constraints: Constraints,
    budget: Budget,
    rounds: int,
    steps: int,
) -> Scored:
    """A legal layout that `judge` finds no worse than `start`.

    Each round follows the slopes of `guide`, corrected to the judge's values where it starts.
    """
    if 2 * constraints.count + 4 * len(constraints.pins) > MAX_UNKNOWNS:
        return start
    best, reach = start, constraints.size * FIRST_REACH
    for _ in range(rounds):
        if budget.spent():
            break
        descent = Descent(best.layout, judge.near(best, guide), constraints, start.scale, reach)
        layout, hoped = descent.run(steps, budget)
        legal = legalised(constraints, layout)
        latest = judge.score(legal) if legal else best
        gain = best.value - latest.value
        best = latest if gain > 0 else best
        if abs(hoped) < SETTLED * start.scale:
            break
        if gain < hoped / 4:
            reach = min(reach, float((layout.at - descent.layout.at).abs().max())) / 3
    return best


class Descent:
    """One SLSQP run. Its unknowns are the moves, the nets' boxes and a t for each group."""

    # With these units the objective's curvature is near 1, which is SLSQP's first guess.
    SCALE_SHARE = 0.1

    def __init__(
        self,
        layout: Layouts,
        readings: Readings,
        constraints: Constraints,
        scale: float,
        reach: float,
    ) -> None:
        self.layout, self.constraints, self.reach = layout, constraints, reach
        self.linearised, group = readings.linearised, readings.group.numpy()
        self.in_group = np.eye(group.max() + 1)[group]
        self.groups, values = self.in_group.shape[1], readings.values.numpy()
        tops = np.where(self.in_group, values[:, None], -np.inf).max(0)
        self.offset = values - tops[group] - self.linearised(layout)[0].numpy()
        self.length = constraints.length / constraints.count**0.5
        self.unit = self.SCALE_SHARE * scale / constraints.count**0.5
        self.free = 2 * constraints.count
        self.close = np.flatnonzero(constraints.linearised(layout)[0] < 1.5 * reach)
        self.origin = np.concatenate(
            [layout.at.numpy().ravel(), wire_boxes(constraints, layout.at)]
        )
        self.wires, self.wire_offsets = wire_rows(constraints)
        self.inequalities = lru_cache(1)(self._inequalities)

    def _at(self, unknowns: np.ndarray) -> Layouts:
        at = self.origin[: self.free] + unknowns[: self.free] * self.length
        return self.layout._replace(at=torch.tensor(at).view(1, -1, 2))

    def _inequalities(self, packed: bytes) -> tuple[np.ndarray, np.ndarray]:
        unknowns = np.frombuffer(packed)
        layout = self._at(unknowns)
        values, slopes = self.linearised(layout)
        spare, spare_slopes = self.constraints.linearised(layout)
        lengths, tops = np.split(unknowns, [-self.groups])
        wire_spare = self.wires @ (self.origin + lengths * self.length) + self.wire_offsets
        below = self.in_group @ tops - (values.numpy() + self.offset) / self.unit
        rows = np.concatenate([below, spare[self.close] / self.length, wire_spare / self.length])
        matrix = np.zeros((len(rows), len(unknowns)))
        read, apart = len(below), len(below) + len(self.close)
        matrix[:read, : self.free] = -slopes.numpy() * self.length / self.unit
        matrix[:read, -self.groups :] = self.in_group
        matrix[read:apart, : self.free] = spare_slopes[self.close].toarray()
        matrix[apart:, : -self.groups] = self.wires.toarray()
        return rows, matrix

    def run(self, steps: int, budget: Budget) -> tuple[Layouts, float]:
        """The layout reached, and the gain that the readings promise there."""
        low, high = (
            ((bound - self.layout.at).clamp(*limits) / self.length).flatten().tolist()
            for bound, limits in zip(
                self.constraints.bounds(self.layout.turned),
                ((-self.reach, 0), (0, self.reach)),
                strict=True,
            )
        )
        count = len(self.origin) + self.groups
        summed = (np.arange(count) >= len(self.origin)).astype(float)

        def stop_when_spent(_: np.ndarray) -> None:
            if budget.spent():
                raise StopIteration

        solution = minimize(
            lambda unknowns: summed @ unknowns,
            np.zeros(count),
            jac=lambda _: summed.copy(),
            method="SLSQP",
            bounds=[*zip(low, high, strict=True), *[(None, None)] * (count - self.free)],
            constraints={
                "type": "ineq",
                "fun": lambda unknowns: self.inequalities(unknowns.tobytes())[0],
                "jac": lambda unknowns: self.inequalities(unknowns.tobytes())[1],
            },
            callback=stop_when_spent,
            options={"maxiter": steps, "ftol": 1e-6},
        )
        return self._at(np.nan_to_num(solution.x)), -summed @ solution.x * self.unit
