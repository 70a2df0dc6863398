"""Solving a layout, and finding a cooler one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatvae.api.engines import CaseLike, as_case, as_settings, named_engine, scoring_engine
from heatvae.case.legality import binding
from heatvae.case.model import Case
from heatvae.case.refusal import listing
from heatvae.errors import InputError
from heatvae.physics.lighting import Lighting
from heatvae.physics.solution import Solution
from heatvae.report.entries import SearchDetail, SearchSummary
from heatvae.report.light_result import LightResult
from heatvae.report.result import Result
from heatvae.settings import Settings

if TYPE_CHECKING:
    from heatvae.surrogate.model import Surrogate

# A rule binds when it has less than this share of the plate's length to spare.
BINDING_SLACK = 1e-5


def _physics(case: Case) -> tuple[Any, Any]:
    """The classes that solve one layout of this case, and that present it."""
    return (Lighting, LightResult) if case.plate.light else (Solution, Result)


def solve(
    case: CaseLike,
    model: "Surrogate | str | Path | None" = None,
    settings: Settings | None = None,
    **changes: Any,
) -> Result | LightResult:
    """A layout's temperatures, or its light. Keywords change settings: `engine="images"`."""
    case, settings = as_case(case), as_settings(settings, changes)
    if unplaced := [part.name for part in case.parts if part.at is None]:
        raise InputError(
            f"{case.name}: parts.{unplaced[0]}.at: solve needs a position for {listing(unplaced)}. "
            "Give `at: [x, y]`, or let `heatvae optimize` place them."
        )
    solved, result = _physics(case)
    engine = named_engine(case, settings, model)
    solution = solved(case, engine)
    if engine.exact:
        return result(solution)
    return result(
        solution, comparison=(solution, solved(case, scoring_engine(case, engine, settings)))
    )


def optimize(
    case: CaseLike,
    model: "Surrogate | str | Path | None" = None,
    settings: Settings | None = None,
    **changes: Any,
) -> Result | LightResult:
    """The coolest legal layout found, with exact numbers whichever engine searched. Keywords
    change settings: `seed=1, search={"seconds": 30}`."""
    case, settings = as_case(case), as_settings(settings, changes)
    solved, result = _physics(case)
    engine = named_engine(case, settings, model)
    exact = scoring_engine(case, engine, settings)
    from heatvae.search.evenness import Evenness
    from heatvae.search.hottest import Hottest
    from heatvae.search.run import search

    objective = Evenness if case.plate.light else Hottest
    judge = objective(case, engine)
    outcome = search(judge, judge if engine is exact else objective(case, exact), settings)
    (_, best), *runners_up = outcome.ranked
    solution = solved(best, exact)
    guess = solution if engine.exact else solved(best, engine)
    before = solved(case, exact) if all(part.at is not None for part in case.parts) else None
    summary = SearchSummary(
        engine=engine.name,
        method=settings.search.method,
        status=outcome.status,
        objective=solution.objective,
        predicted=guess.objective,
        initial=before.objective if before else None,
        bound=outcome.bound,
        seconds=round(outcome.seconds, 2),
        seed=settings.seed,
    )
    tight = binding(best, BINDING_SLACK * max(case.plate.size))
    iterates = None if outcome.iterates is None else outcome.iterates.numpy()
    detail = SearchDetail(case, before, runners_up, tight, outcome.trace, iterates)
    return result(solution, summary, detail, None if engine.exact else (guess, solution))
