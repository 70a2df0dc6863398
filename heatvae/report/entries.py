"""The members of a layout's result. Lengths are in the case's unit, temperatures in C."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from heatvae.case.legality import Violation
from heatvae.case.model import Case, Point


@dataclass(frozen=True)
class Peak:
    temperature: float
    rise: float
    at: Point
    side: str
    load_case: str | None = None


@dataclass(frozen=True)
class PartResult:
    name: str
    at: Point
    rotation: int
    side: str
    power: float
    mean: float
    max: float
    junction: float
    limit: float | None
    margin: float | None
    load_case: str | None = None


@dataclass(frozen=True)
class ProbeResult:
    name: str | None
    at: Point
    side: str
    temperature: float
    load_case: str | None = None


@dataclass(frozen=True)
class RiseSources:
    """A junction's rise in K, by cause. `neighbours` names the strongest; `others` is the rest."""

    resistance: float
    own: float
    neighbours: dict[str, float]
    others: float
    background: float


@dataclass(frozen=True)
class WeakestCooling:
    """`h` is None where no cooling of that face meets the limits; `resistance` is 1 / (h area)."""

    face: str
    h: float | None
    resistance: float | None


@dataclass(frozen=True)
class SearchSummary:
    engine: str
    method: str
    status: str
    objective: float
    predicted: float
    initial: float | None
    bound: float
    seconds: float
    seed: int


@dataclass(frozen=True)
class SearchDetail:
    """`trace` holds (step, objective) as the searching engine saw it, or for the paper's search
    as exact physics scores it. `iterates` is [steps, movable parts, 2] in metres."""

    given: Case
    before: Any  # the given layout's solution, where every part had a position
    runners_up: list[tuple[float, Case]]
    binding: list[Violation]
    trace: list[tuple[int, float]] = field(repr=False)
    iterates: NDArray | None = field(repr=False)


@dataclass(frozen=True)
class FieldResult:
    x: NDArray
    y: NDArray
    temperature: NDArray
    temperature_bottom: NDArray
