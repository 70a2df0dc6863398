"""On a lattice, the optimum by integer programming."""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from torch import Tensor

from heatvae.case.geometry import lattice_centres
from heatvae.physics.engine import Footprints
from heatvae.search import distances
from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.layouts import Layouts, can_turn, kinds, movable, oriented
from heatvae.search.objective import Objective, Scored
from heatvae.search.wires import wire_rows

MAX_OPTIONS = 1200
# Nodes times options squared: the work allowed, counted so that a run repeats.
WORK = 2e8
CUT_ROUNDS = 12
# A layout within this share of the rise of the proved bound is optimal.
GAP = 1e-5


class Proof(NamedTuple):
    best: Scored | None
    bound: float  # infinite when no legal layout exists
    optimal: bool


class Options(NamedTuple):
    """P ways to place one part of some kind; `part` is the first part of that kind."""

    part: Tensor
    cell: Tensor
    at: Tensor
    turned: Tensor


def _options(judge: Objective, constraints: Constraints) -> Options | None:
    case, kind = judge.case, kinds(judge.case)
    centres = torch.tensor(lattice_centres(case))
    firsts = [kind.index(number) for number in range(max(kind) + 1)]
    if len(centres) * len(firsts) > 4 * MAX_OPTIONS:
        return None
    pitch = centres.new_tensor(case.plate.size) / centres.new_tensor(case.rules.lattice)
    vacant = ~((centres[:, None] - judge.standing).abs() < 1e-6 * pitch).all(-1).any(1)
    turnable = torch.tensor([can_turn(case.parts[index]) for index in movable(case)])
    found = []
    for quarter in (False, True):
        turned = torch.full((len(centres), judge.count), quarter)
        everywhere = Layouts(centres[:, None].expand(-1, judge.count, -1), turned)
        legal = constraints.own_shortfall(everywhere) <= 5e-10 * constraints.length
        cell, part = (
            (legal & vacant[:, None] & (turnable | (not quarter)))[:, firsts].nonzero().unbind(1)
        )
        found.append((torch.tensor(firsts)[part], cell, centres[cell], turned[cell, 0]))
    options = Options(*map(torch.cat, zip(*found, strict=True)))
    return options if len(options.part) <= MAX_OPTIONS else None


class Program:
    """Its unknowns are one 0 or 1 for each option, the nets' boxes, and the objective t."""

    def __init__(self, judge: Objective, constraints: Constraints, options: Options) -> None:
        self.judge, self.options, self.count = judge, options, len(options.part)
        self.boxes = 4 * len(constraints.pins)
        self.rows: list[LinearConstraint] = []
        part = options.part
        size = oriented(judge.size[part], options.turned)
        self.shapes = Footprints(options.at, size, judge.disc[part], judge.side[part]).pick(None)
        self.heaters = judge.power[:, part].any(0)
        self.kind = torch.tensor(kinds(judge.case))
        self.of_kind = (self.kind[part] == self.kind.unique()[:, None]).numpy()
        self.needed = self.kind.bincount().numpy()
        self._add(self.of_kind, self.needed, self.needed)
        self._add((options.cell == options.cell.unique()[:, None]).numpy(), 0, 1)
        self._add_geometry(constraints)
        self._add_junctions()

    def _add(self, matrix: np.ndarray, low: object, high: object, t: float = 0.0) -> None:
        if len(matrix):
            rest = np.zeros((len(matrix), self.count + self.boxes + 1 - matrix.shape[1]))
            rest[:, -1] = t
            self.rows.append(
                LinearConstraint(sparse.csr_array(np.hstack([matrix, rest])), low, high)
            )

    def _add_geometry(self, constraints: Constraints) -> None:
        case, (part, cell, at, turned) = self.judge.case, self.options
        parts, slack = [case.parts[index] for index in movable(case)], 5e-10 * constraints.length
        core, radius = oriented(constraints.core[part, :, 0], turned), constraints.radius[part]
        offset = at[..., None] - at.T
        gap = distances.to_box(offset, core[..., None] + core.T) - radius - radius.T
        takes = torch.tensor(
            [[p.through or p.side == s for s in ("top", "bottom")] for p in parts]
        )[part]
        meet = (takes[:, None] & takes).any(-1)
        clash = (meet & (gap < case.rules.clearance - slack) & (cell[:, None] != cell)).numpy()
        most = np.minimum(clash.sum(1), len(parts))
        self._add((clash + np.diag(most))[most > 0], -np.inf, most[most > 0])
        number = {index: k for k, index in enumerate(movable(case))}
        for rule in case.rules.max_distance:
            if all(index in number for index in rule.between):
                one, other = (part == number[index] for index in rule.between)
                reached = (distances.length(offset) <= rule.distance + slack) & other
                self._add((reached.double() - torch.eye(self.count))[one].numpy(), 0, np.inf)
        wires, offsets = wire_rows(constraints)
        places = np.zeros((len(parts), 2, self.count))  # Wired parts are each a kind of their own.
        places[part, :, np.arange(self.count)] = at
        matrix = np.hstack(
            [
                wires[:, : 2 * len(parts)] @ places.reshape(-1, self.count),
                wires[:, 2 * len(parts) :].toarray(),
            ]
        )
        self._add(
            matrix / constraints.length * 1e3, (-offsets - slack) / constraints.length * 1e3, np.inf
        )

    def _heat(self, sites: Footprints) -> tuple[np.ndarray, np.ndarray]:
        """[C, M, P] what each option adds at each site, and [C, M] the temperature without them."""
        judge, engine = self.judge, self.judge.engine
        per_watt = sites.at.new_zeros(sites.side.shape[1], self.count)
        if self.heaters.any():
            per_watt[:, self.heaters] = engine.response(
                self.shapes.pick(slice(None), self.heaters), sites
            )[0]
        standing = judge.footprints(Layouts.of(judge.case)).pick(slice(None), judge.standing_heat)
        base = engine.rise(standing, judge.power[:, judge.standing_heat], sites)[0]
        return (
            per_watt * judge.power[:, None, self.options.part]
        ).numpy(), base.numpy() + judge.case.ambient

    def watch_points(self, points: Footprints) -> None:
        for added, base in zip(*self._heat(points), strict=True):
            self._add(added, -np.inf, -base, t=-1)

    def _add_junctions(self) -> None:
        judge, loads, part = self.judge, self.judge.loads, self.options.part
        above = (loads.power * loads.resistance - (0 if loads.limit is None else loads.limit))[
            :, judge.order
        ]
        counts = above.isfinite().all(0) & ((above > 0).any(0) | (loads.limit is not None))
        fixed = counts.nonzero()[:, 0][counts.nonzero()[:, 0] >= judge.count]
        standing = judge.footprints(Layouts.of(judge.case)).pick(slice(None), fixed)
        for added, base, shift in zip(*self._heat(standing), above[:, fixed].numpy(), strict=True):
            self._add(added, -np.inf, -base - shift, t=-1)
        chosen = counts[part]
        own, same_cell = (
            np.eye(self.count)[chosen],
            (self.options.cell[chosen, None] == self.options.cell).numpy(),
        )
        self.switched = []
        for added, base, shift in zip(
            *self._heat(self.shapes.pick(slice(None), chosen)),
            above[:, part[chosen]].numpy(),
            strict=True,
        ):
            self.switched.append((added * ~same_cell, base + shift + (added * own).sum(1), own))
        if loads.limit is None:
            self.watch_points(
                Footprints.points(self.shapes.at, self.shapes.side).pick(slice(None), self.heaters)
            )

    def solve(
        self, floor: float, ceiling: float, seconds: float
    ) -> tuple[Layouts | None, float, bool]:
        """The best layout found, a bound, and whether the solver finished."""
        kept = list(self.rows)
        for added, level, own in self.switched:
            # A junction counts only if its option is taken; otherwise it is excused by its most.
            ranked = (
                np.sort(added[:, members])[:, ::-1][:, :n]
                for members, n in zip(self.of_kind, self.needed, strict=True)
            )
            excuse = np.maximum(0, level + sum(each.sum(1) for each in ranked) - floor)
            self._add(added + own * excuse[:, None], -np.inf, excuse - level, t=-1)
        rows, self.rows = self.rows, kept
        free = np.full(self.boxes, np.inf)
        solution = milp(
            np.eye(1, self.count + self.boxes + 1, self.count + self.boxes)[0],
            constraints=rows,
            integrality=np.arange(self.count + self.boxes + 1) < self.count,
            bounds=Bounds(
                [*np.zeros(self.count), *-free, floor], [*np.ones(self.count), *free, ceiling]
            ),
            options={
                "node_limit": int(min(1e6, WORK / self.count**2)),
                "time_limit": seconds,
                "mip_rel_gap": 0,
            },
        )
        if solution.status == 2:
            return None, ceiling, True
        layout = None if solution.x is None else self._layout(solution.x[: self.count] > 0.5)
        bound = solution.mip_dual_bound
        return layout, floor if bound is None else max(floor, bound), solution.status == 0

    def _layout(self, taken: np.ndarray) -> Layouts:
        chosen = torch.tensor(taken).nonzero()[:, 0]
        by_kind = chosen[self.kind[self.options.part[chosen]].argsort(stable=True)]
        index = by_kind[self.kind.argsort(stable=True).argsort()]
        return Layouts(self.options.at[index], self.options.turned[index]).pick(None)


@torch.no_grad()
def prove(
    judge: Objective, constraints: Constraints, best: Scored | None, floor: float, budget: Budget
) -> Proof:
    """The program reads the plate at points, so its optimum is a bound. Each round adds the hot
    spots of the layout that it chose, until the bound meets the best layout."""
    options = _options(judge, constraints)
    if options is None:
        return Proof(best, floor, False)
    if len(options.part.unique()) <= max(kinds(judge.case)):
        return Proof(None, math.inf, True)
    program, latest = Program(judge, constraints, options), best
    for _ in range(CUT_ROUNDS):
        if budget.spent():
            break
        if latest and judge.loads.limit is None:
            found, sides = latest.found, Footprints.of(judge.case.parts).side
            spots = Footprints.points(found.maximum_at, sides).join(
                Footprints.points(found.peak_at[:, None], found.peak_side[:, None])
            )
            program.watch_points(Footprints(*(member.flatten(0, 1)[None] for member in spots)))
        ceiling = best.value - GAP * best.scale if best else math.inf
        if ceiling <= floor:
            return Proof(best, floor, True)
        layout, floor, finished = program.solve(
            floor, ceiling, min(1e9, budget.seconds - budget.elapsed)
        )
        if layout is None:
            return Proof(best, floor, finished)
        latest = judge.score(layout)
        best = latest if best is None or latest.value < best.value else best
        if not finished:
            break
    return Proof(best, floor, best is not None and best.value - GAP * best.scale <= floor)
