"""What is said of any layout and its search, whatever the physics."""

import math
from collections.abc import Iterator

from heatvae.case.legality import violations, wirelength
from heatvae.case.model import Point
from heatvae.case.tables.write import moved_parts
from heatvae.report.layout_result import LayoutResult
from heatvae.report.wording import Fact, counted, decimals_for, fixed, number

_STATUS = {
    "optimal": "optimal, and proved so",
    "converged": "converged; not proved to be the best",
    "time limit": "stopped at the time limit",
    "interrupted": "interrupted; this is the best legal layout so far",
}


class LayoutFindings:
    """The objective is shown times `sign`, in `unit`; a difference of two is in `gap_unit`."""

    objective_name: str
    decimals: int
    sign: int
    unit = gap_unit = ""

    def __init__(self, result: LayoutResult) -> None:
        self.result, self.case = result, result.case

    def objective(self, value: float) -> str:
        return f"{fixed(self.sign * value, self.decimals + 1)} {self.unit}".strip()

    def gap(self, value: float) -> str:
        return f"{fixed(value, self.decimals + 1)} {self.gap_unit}".strip()

    def place(self, at: Point) -> str:
        decimals = decimals_for(max(self.case.plate.size) / self.case.unit_length)
        return ", ".join(fixed(value, decimals) for value in at)

    @property
    def plate_size(self) -> str:
        sides = (number(side / self.case.unit_length) for side in self.case.plate.size)
        return f"{' × '.join(sides)} {self.case.units}"

    @property
    def broken_rules(self) -> str:
        if not (broken := self.result.violations):
            return ""
        stuck = ", which no move of a free part can mend" * all(each.fixed_only for each in broken)
        return f" The layout breaks {counted(len(broken), 'rule')}{stuck}."

    def wires(self) -> Iterator[Fact]:
        if self.case.rules.nets:
            length = number(wirelength(self.case) / self.case.unit_length)
            yield "Wire length", f"{length} {self.case.units}"

    def search(self) -> Iterator[Fact]:
        search, detail = self.result.search, self.result.detail
        if not (search and detail):
            return
        name = self.objective_name.lower()
        after = f"{name} {self.objective(search.objective)}"
        if search.initial is not None:
            yield "Before", f"{name} {self.objective(search.initial)}"
            gain = round(search.initial - search.objective, self.decimals + 1)
            after += f", {self.gap(abs(gain))} "
            after += "better" if gain >= 0 else "worse"
            after += "; the start broke rules" * (gain < 0 and bool(violations(detail.given)))
        yield "After", after
        if math.isfinite(search.bound):
            left = self.gap(max(0.0, search.objective - search.bound))
            bound = self.objective(search.bound)
            yield "Bound", f"no legal layout beats {bound}, so at most {left} is left to gain"
        yield "Status", _STATUS.get(search.status, search.status)
        moved = counted(len(moved_parts(detail.given, self.case)), "part")
        effort = f"{search.engine} engine, {search.seconds:.1f} s, seed {search.seed}"
        yield "Search", f"{moved} moved; {effort}"

    def solve_times(self) -> Fact:
        assert self.result.comparison
        guess = self.result.comparison[0]
        guessing, solving = (number(1e3 * seconds, 2) for seconds in self.result.solve_seconds)
        return "Time to solve", f"{guessing} ms by the {guess.engine.name}, {solving} ms exactly"
