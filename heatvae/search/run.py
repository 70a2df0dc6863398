"""A whole search: explore, polish, check, and bound."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

from heatvae.case.legality import Violation, require_bodies, violations
from heatvae.case.model import Case
from heatvae.devices import torch_threads
from heatvae.errors import InputError, NoLayoutError
from heatvae.physics.temperatures import Loads
from heatvae.search.budget import Budget
from heatvae.search.conflicts import proved_conflict
from heatvae.search.constraints import Constraints
from heatvae.search.explore import distinct, explore
from heatvae.search.hottest import Hottest
from heatvae.search.lattice_proof import prove
from heatvae.search.layouts import Layouts, movable
from heatvae.search.legalise import legalised
from heatvae.search.objective import Objective, Scored
from heatvae.search.paper import exact_peaks, paper_iterates
from heatvae.search.polish import polished
from heatvae.settings import Settings

MAX_MOVABLE = 1000
MAX_PAIRS = 1_000_000
TRIED = 40
# With more parts, finishing a second layout takes seconds and gains about 0.01 %.
FEW_PARTS = 12
RUNNERS_UP = 3


@dataclass
class Outcome:
    """`ranked` holds distinct legal layouts with their exact objectives, the best first."""

    ranked: list[tuple[float, Case]]
    bound: float
    status: str
    seconds: float
    trace: list[tuple[int, float]] = field(default_factory=list)
    iterates: Tensor | None = None  # [steps, N, 2], from the paper's search


def broken_rules(case: Case) -> list[Violation]:
    return [violation for violation in violations(case) if not violation.fixed_only]


def search(judge: Objective, exact: Objective, settings: Settings) -> Outcome:
    """Search with `judge`; `exact`, which may be the same, scores what it finds."""
    case, budget = judge.case, Budget(settings.search.seconds)
    _require_searchable(case)
    if settings.search.method == "paper" and not isinstance(judge, Hottest):
        raise InputError("search=paper lowers a temperature only. Leave it out for this case.")
    # Few parts make small tensors, where more threads gain little and stall on a busy machine.
    small = judge.engine.name in ("series", "mesh", "light")
    threads = 1 + len(case.parts) // 40 if small else torch.get_num_threads()
    with torch.random.fork_rng(devices=[]), torch_threads(threads), budget.catching_interrupt():
        torch.manual_seed(settings.seed)
        return _Search(judge, exact, settings, budget).run()


def _require_searchable(case: Case) -> None:
    require_bodies(case)
    count = len(movable(case))
    if not count:
        raise InputError(
            f"{case.name}: every part is fixed. Set `fixed: false` on those that may move."
        )
    if not len(Loads.of(case).heated):
        raise InputError(
            f"{case.name}: no part has power, so every layout is as cool. Give `power`."
        )
    if count > MAX_MOVABLE or count * len(case.parts) > MAX_PAIRS:
        raise InputError(
            f"{case.name}: {count} movable parts among {len(case.parts)} are past the limit of "
            f"{MAX_MOVABLE}, or of {MAX_PAIRS:,} pairs. Fix the parts that give little heat."
        )
    if conflict := proved_conflict(case):
        raise NoLayoutError(
            f"{case.name}: no legal layout exists (proved): {conflict}. Relax one of these."
        )


class _Search:
    def __init__(
        self, judge: Objective, exact: Objective, settings: Settings, budget: Budget
    ) -> None:
        self.case, self.settings, self.budget = judge.case, settings, budget
        self.constraints = Constraints(self.case)
        self.judge, self.exact, self.guide = judge, exact, judge.draft()
        self.trace: list[tuple[int, float]] = []
        self.iterates: Tensor | None = None
        self.nearest_miss: list[Violation] = []

    def run(self) -> Outcome:
        case, options = self.case, self.settings.search
        start = [] if broken_rules(case) else [self.exact.score(Layouts.of(case))]
        bound, optimal = self.exact.bound(), False

        by_paper = options.method == "paper"
        found = self._paper() if by_paper else self._population(bool(start))
        if self.judge is not self.exact and not by_paper:
            found = [self.exact.score(each.layout) for each in found[: 1 + RUNNERS_UP]]
        if options.polish and (by_paper or self.judge is not self.exact):
            guide = self.exact.draft()
            found = self._finished(found[:2], self.exact, guide) + found[2:]
        if start and (not found or start[0].value < found[0].value):
            found = start + found
        provable = isinstance(self.judge, Hottest) and self.judge is self.exact and not by_paper
        if case.rules.lattice and provable:
            best, bound, optimal = prove(
                self.exact, self.constraints, next(iter(found), None), bound, self.budget
            )
            found = ([best] if best and self._legal(best.layout) else []) + found
        if not found:
            raise self._no_layout(proved=bound == math.inf)

        found = [found[k] for k in distinct(case, Layouts.joined([each.layout for each in found]))]
        first, *others = (each for each in found if each.value >= found[0].value)
        kept = [first, *sorted(others, key=lambda each: each.value)[:RUNNERS_UP]]
        ranked = [(each.value, each.layout.least_moved(case).placed(case)) for each in kept]
        status = "optimal" if optimal else self._status()
        return Outcome(ranked, bound, status, self.budget.elapsed, self.trace, self.iterates)

    def _status(self) -> str:
        if self.budget.interrupted:
            return "interrupted"
        return "time limit" if self.budget.timed else "converged"

    def _legal(self, layout: Layouts) -> bool:
        broken = broken_rules(layout.placed(self.case))
        if broken and (not self.nearest_miss or len(broken) < len(self.nearest_miss)):
            self.nearest_miss = broken
        return not broken

    def _population(self, legal_start: bool) -> list[Scored]:
        """Legal layouts as the searching engine ranks them."""
        candidates, self.trace = explore(
            self.judge, self.guide, self.constraints, self.settings, self.budget
        )
        count = self.constraints.count
        wanted = self.judge.polishing * max(2, min(8, count, 90 // count))
        found: list[Scored] = []
        for layout in candidates.each()[:TRIED]:
            legal = layout if self.case.rules.lattice else legalised(self.constraints, layout)
            if self._legal(legal or layout):
                found.append(self.judge.score(legal or layout))
            if len(found) >= wanted or (found and self.budget.spent(0.8)):
                break
        if legal_start:  # Where room is scarce, small moves from the user's layout may be best.
            given = self.judge.score(Layouts.of(self.case))
            if not found or given.value < max(each.value for each in found):
                found.append(given)
        found.sort(key=lambda each: each.value)
        if self.settings.search.polish is False and self.judge is self.exact:
            return found
        return self._finished(found, self.judge, self.guide)

    def _finished(self, found: list[Scored], judge: Objective, guide: Objective) -> list[Scored]:
        """Every layout polished roughly, and the best ones to the end."""
        if self.case.rules.lattice:
            return found

        def improved(each: Scored, by: Objective, rounds: int, steps: int) -> Scored:
            better = polished(each, judge, by, self.constraints, self.budget, rounds, steps)
            return better if self._legal(better.layout) else each

        found = sorted(
            (improved(each, guide, 1, 40) for each in found), key=lambda each: each.value
        )
        close = found[0].value + 3e-4 * found[0].scale if found else 0
        finalists = judge.polishing + (self.constraints.count <= FEW_PARTS)
        for rank, each in enumerate(found[:finalists]):
            if rank < judge.polishing or each.value <= close:
                found[rank] = improved(improved(each, guide, 3 * judge.polishing, 60), judge, 1, 10)
        return sorted(found, key=lambda each: each.value)

    def _paper(self) -> list[Scored]:
        """As in the paper, exact physics scores every iterate; the best legal one is the result."""
        visited = paper_iterates(self.case, self.judge.engine, self.settings, self.budget)
        at = visited.flatten(0, 1)
        peaks = exact_peaks(self.case, self.exact.engine, at) + self.case.ambient
        start = int(peaks.argmin()) % visited.shape[1]
        self.trace = list(enumerate(peaks.view(visited.shape[:2])[:, start].tolist(), 1))
        self.iterates = visited[:, start]
        ranked = Layouts(at, torch.zeros(at.shape[:2], dtype=torch.bool)).pick(peaks.argsort())
        legal = next(filter(self._legal, ranked.each()), None)
        return [self.exact.score(legal)] if legal else []

    def _no_layout(self, proved: bool) -> NoLayoutError:
        rules = ", ".join(dict.fromkeys(violation.rule for violation in self.nearest_miss))
        examples = "".join(f"\n  {violation.message}" for violation in self.nearest_miss[:5])
        if proved:
            verdict, remedy = "exists on this lattice (proved)", "Relax one of them."
        else:
            verdict = "was found (not proved impossible)"
            remedy = "Relax one of them, or search longer with search.seconds=."
        return NoLayoutError(
            f"{self.case.name}: no legal layout {verdict}. The rules in conflict: {rules}. "
            f"{remedy} In the nearest attempt:{examples}"
        )
