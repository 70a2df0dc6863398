"""What the results of `solve` and `optimize` share, whatever the physics."""

import time
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from heatvae.case.legality import Violation, violations, wirelength
from heatvae.case.model import Case, Point
from heatvae.physics.lighting import Lighting
from heatvae.physics.solution import Solution
from heatvae.report.entries import SearchDetail, SearchSummary

FORMAT = 1
MOST_RUNNERS_UP = 5


def runner_up_file(index: int) -> str:
    return f"runner-up-{index + 1}.yaml"


@dataclass(repr=False)
class LayoutResult[Solved: (Solution, Lighting)]:
    """Where an engine that is not exact took part, `comparison` holds its solution and then the
    exact one."""

    solution: Solved
    search: SearchSummary | None = None
    detail: SearchDetail | None = None
    comparison: tuple[Solved, Solved] | None = None

    @property
    def case(self) -> Case:
        return self.solution.case

    @property
    def engine(self) -> str:
        return self.solution.engine.name

    @property
    def objective(self) -> float:
        return self.solution.objective

    @cached_property
    def violations(self) -> list[Violation]:
        return violations(self.case)

    @cached_property
    def solve_seconds(self) -> list[float]:
        """What each engine of `comparison`, once built, takes to solve this layout."""
        seconds = []
        for solution in self.comparison or ():
            started = time.perf_counter()
            type(solution)(solution.case, solution.engine)
            seconds.append(time.perf_counter() - started)
        return seconds

    def headline(self) -> dict[str, float]:
        """This job's row in a sweep's table."""
        row = {"objective": self.objective}
        if self.search:
            row |= {key: getattr(self.search, key) for key in ("bound", "predicted", "seconds")}
        if self.case.rules.nets:
            row["wirelength"] = wirelength(self.case) / self.case.unit_length
        return row

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        case = self.case
        content = {
            "format": FORMAT,
            "case": case.name,
            "units": case.units,
            "engine": self.engine,
            "objective": self.objective,
            **self._answers(),
            "wirelength": wirelength(case) / case.unit_length if case.rules.nets else None,
            "violations": [asdict(violation) for violation in self.violations],
        }
        if self.search:
            content["search"] = asdict(self.search)
        if self.detail:
            content["search"] |= {
                "runners_up": [objective for objective, _ in self.detail.runners_up],
                "binding": [asdict(rule) for rule in self.detail.binding],
            }
        if self.comparison:
            content["comparison"] = {
                role: {"engine": each.engine.name, "objective": each.objective}
                for role, each in zip(("approximate", "exact"), self.comparison, strict=True)
            }
        return content

    def _answers(self) -> dict[str, Any]:
        raise NotImplementedError

    def _point(self, metres: Any) -> Point:
        x, y = (float(f"{float(value) / self.case.unit_length:.13g}") for value in metres)
        return x, y
