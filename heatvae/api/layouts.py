"""Solving a layout, and finding a cooler one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatvae.api.engines import CaseLike, as_case, as_settings, named_engine, scoring_engine
from heatvae.case.legality import binding
from heatvae.case.refusal import listing
from heatvae.errors import InputError
from heatvae.physics.solution import Solution
from heatvae.report.result import Result, SearchDetail, SearchSummary
from heatvae.settings import Settings

if TYPE_CHECKING:
    from heatvae.surrogate.model import Surrogate

# A rule binds when it has less than this share of the plate's length to spare.
BINDING_SLACK = 1e-5


def solve(
    case: CaseLike,
    model: "Surrogate | str | Path | None" = None,
    settings: Settings | None = None,
    **changes: Any,
) -> Result:
    """The temperatures of a case as it stands. Keywords change settings: `engine="images"`."""
    case, settings = as_case(case), as_settings(settings, changes)
    if unplaced := [part.name for part in case.parts if part.at is None]:
        raise InputError(
            f"{case.name}: parts.{unplaced[0]}.at: solve needs a position for {listing(unplaced)}. "
            "Give `at: [x, y]`, or let `heatvae optimize` place them."
        )
    engine = named_engine(case, settings, model)
    solution = Solution(case, engine)
    if engine.exact:
        return Result(solution)
    return Result(
        solution, comparison=(solution, Solution(case, scoring_engine(case, engine, settings)))
    )


def optimize(
    case: CaseLike,
    model: "Surrogate | str | Path | None" = None,
    settings: Settings | None = None,
    **changes: Any,
) -> Result:
    """The coolest legal layout found, with exact numbers whichever engine searched. Keywords
    change settings: `seed=1, search={"seconds": 30}`."""
    case, settings = as_case(case), as_settings(settings, changes)
    engine = named_engine(case, settings, model)
    exact = scoring_engine(case, engine, settings)
    from heatvae.search.run import search

    outcome = search(case, engine, exact, settings)
    (_, best), *runners_up = outcome.ranked
    solution = Solution(best, exact)
    guess = solution if engine.exact else Solution(best, engine)
    before = Solution(case, exact) if all(part.at is not None for part in case.parts) else None
    summary = SearchSummary(
        engine=engine.name,
        method=settings.search.method,
        status=outcome.status,
        objective=solution.rises.objective,
        predicted=guess.rises.objective,
        initial=before.rises.objective if before else None,
        bound=outcome.bound,
        seconds=round(outcome.seconds, 2),
        seed=settings.seed,
    )
    tight = binding(best, BINDING_SLACK * max(case.plate.size))
    iterates = None if outcome.iterates is None else outcome.iterates.numpy()
    detail = SearchDetail(case, before, runners_up, tight, outcome.trace, iterates)
    return Result(solution, summary, detail, None if engine.exact else (guess, solution))
