"""From a legal layout to the bottom of its basin: minimise t, with every reading at most t."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from heatvae.physics.temperatures import Temperatures, temperatures
from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.layouts import Layouts
from heatvae.search.legalise import legalised
from heatvae.search.objective import Objective, Watched
from heatvae.search.wires import wire_boxes, wire_rows

# SLSQP is dense: past this many unknowns one step takes seconds.
MAX_UNKNOWNS = 500
# Readings further than this share of the rise below the top are left out of a round.
BAND = 0.3
# How far a part may move in one round, in typical body sizes.
FIRST_REACH = 0.4
FIXED_HOT_SPOTS = 32
SETTLED = 5e-6


class Scored(NamedTuple):
    layout: Layouts
    found: Temperatures

    @staticmethod
    def by(objective: Objective, layout: Layouts) -> "Scored":
        spots = objective.count + FIXED_HOT_SPOTS if objective.loads.limit is None else 1
        return Scored(layout, temperatures(objective.engine, layout.placed(objective.case), spots))

    @property
    def value(self) -> float:
        return self.found.objective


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
    best, rise, reach = start, start.found.hottest, constraints.size * FIRST_REACH
    for _ in range(rounds):
        if budget.spent():
            break
        watched, values = judge.watch(*best)
        ranked = values.flatten().argsort(descending=True)[: 2 * constraints.count + 10]
        ranked = ranked[values.flatten()[ranked] > values.max() - BAND * rise]
        load, which = ranked // values.shape[1], ranked % values.shape[1]
        watched = watched.pick(which)
        error = values[load, which] - guide.linearised(best.layout, watched, load)[0]
        watched = watched._replace(shift=watched.shift + error)

        level = float(values.max())
        descent = Descent(best.layout, guide, watched, load, constraints, level, rise, reach)
        layout, promised = descent.run(steps, budget)
        legal = legalised(constraints, layout)
        latest = Scored.by(judge, legal) if legal else best
        gain, hoped = best.value - latest.value, level - promised
        best = latest if gain > 0 else best
        if abs(hoped) < SETTLED * rise:
            break
        if gain < hoped / 4:
            reach = min(reach, float((layout.at - descent.layout.at).abs().max())) / 3
    return best


class Descent:
    """One SLSQP run. Its unknowns are the moves, the nets' boxes and t."""

    # With these units the objective's curvature is near 1, which is SLSQP's first guess.
    RISE_SHARE = 0.1

    def __init__(
        self,
        layout: Layouts,
        objective: Objective,
        watched: Watched,
        load: Tensor,
        constraints: Constraints,
        level: float,
        rise: float,
        reach: float,
    ) -> None:
        self.layout, self.constraints, self.reach = layout, constraints, reach
        self.objective, self.watched, self.load = objective, watched, load
        self.length = constraints.length / constraints.count**0.5
        self.heat = self.RISE_SHARE * rise / constraints.count**0.5
        self.free = 2 * constraints.count
        self.close = np.flatnonzero(constraints.linearised(layout)[0] < 1.5 * reach)
        self.origin = np.concatenate(
            [layout.at.numpy().ravel(), wire_boxes(constraints, layout.at)]
        )
        self.wires, self.wire_offsets = wire_rows(constraints)
        self.level = level
        self.inequalities = lru_cache(1)(self._inequalities)

    def _at(self, unknowns: np.ndarray) -> Layouts:
        at = self.origin[: self.free] + unknowns[: self.free] * self.length
        return self.layout._replace(at=torch.tensor(at).view(1, -1, 2))

    def _inequalities(self, packed: bytes) -> tuple[np.ndarray, np.ndarray]:
        unknowns = np.frombuffer(packed)
        layout = self._at(unknowns)
        values, slopes = self.objective.linearised(layout, self.watched, self.load)
        spare, spare_slopes = self.constraints.linearised(layout)
        wire_spare = self.wires @ (self.origin + unknowns[:-1] * self.length) + self.wire_offsets
        below = unknowns[-1] - (values.numpy() - self.level) / self.heat
        rows = np.concatenate([below, spare[self.close] / self.length, wire_spare / self.length])
        matrix = np.zeros((len(rows), len(unknowns)))
        heat, apart = len(below), len(below) + len(self.close)
        matrix[:heat, : self.free], matrix[:heat, -1] = -slopes.numpy() * self.length / self.heat, 1
        matrix[heat:apart, : self.free] = spare_slopes[self.close].toarray()
        matrix[apart:, :-1] = self.wires.toarray()
        return rows, matrix

    def run(self, steps: int, budget: Budget) -> tuple[Layouts, float]:
        """The layout reached, and its largest reading."""
        low, high = (
            ((bound - self.layout.at).clamp(*limits) / self.length).flatten().tolist()
            for bound, limits in zip(
                self.constraints.bounds(self.layout.turned),
                ((-self.reach, 0), (0, self.reach)),
                strict=True,
            )
        )
        count = len(self.origin) + 1

        def stop_when_spent(_: np.ndarray) -> None:
            if budget.spent():
                raise StopIteration

        solution = minimize(
            lambda unknowns: unknowns[-1],
            np.zeros(count),
            jac=lambda _: np.eye(1, count, count - 1)[0],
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
        return self._at(np.nan_to_num(solution.x)), self.level + solution.x[-1] * self.heat
