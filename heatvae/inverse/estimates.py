"""What every fit gives for each row of readings, and when a row counts as unexplained."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from heatvae.case.model import Case

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

CONFIDENCE, DEVIATIONS = 0.95, 1.959964
FALSE_ALARMS = 1e-4  # the share of sound rows that noise alone gets flagged
# An unknown is unresolved when half its interval is more than this share of its size.
UNRESOLVED = 0.25
SMALL_RISE = 50  # in noises; a smaller rise is judged as if it were this large
CELLS_AT_ONCE = 4_000_000


class Interval(NamedTuple):
    value: Floats
    low: Floats
    high: Floats

    @staticmethod
    def around(value: Floats, spread: Floats) -> "Interval":
        return Interval(value, value - spread, value + spread)

    def clipped(self, least: Floats | float, most: Floats | float = np.inf) -> "Interval":
        """The ends within these bounds, but never past the value."""
        low = np.minimum(np.maximum(self.low, least), self.value)
        return Interval(self.value, low, np.maximum(np.minimum(self.high, most), self.value))

    def pick(self, index: slice) -> "Interval":
        return Interval(*(member[:, index] for member in self))

    def join(self, *others: "Interval") -> "Interval":
        return Interval(*(np.column_stack(members) for members in zip(self, *others, strict=True)))


class Column(NamedTuple):
    """`owner` is a part, a face or a group of parts, and is empty for the plate's peak."""

    owner: str
    quantity: str
    unit: str

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.quantity}" if self.owner else self.quantity


@dataclass
class Estimates:
    """R rows of Q columns, from P sensors. A row without readings is NaN throughout."""

    value: Floats  # [R, Q]
    low: Floats
    high: Floats
    unresolved: Flags  # [R, Q]
    residual: Floats  # [R, P] reading less model, in K; NaN where the reading is missing
    unexplained: Flags  # [R]
    suspect: Indices  # [R] the sensor that agrees least with the others

    @staticmethod
    def blank(rows: int, columns: int, sensors: int) -> "Estimates":
        value, low, high = (np.full((rows, columns), np.nan) for _ in range(3))
        return Estimates(
            value, low, high, np.zeros((rows, columns), bool), np.full((rows, sensors), np.nan),
            np.zeros(rows, bool), np.zeros(rows, np.intp),
        )  # fmt: skip

    def put(self, rows: Indices, other: "Estimates") -> None:
        for member in fields(self):
            getattr(self, member.name)[rows] = getattr(other, member.name)


@dataclass
class Fit(ABC):
    """Built once for a case whose probes are the sensors; then it takes any number of rows."""

    case: Case
    noise: float
    columns: list[Column] = field(init=False)
    # The parts that can be known only together, with the column of their total.
    groups: dict[int, list[int]] = field(init=False, default_factory=dict)
    unknowns: int = field(init=False)
    cells_per_row: int = field(init=False, default=400)

    def __call__(self, readings: Floats) -> Estimates:
        """`readings` is [R, P] in degrees C, with NaN for a missing one."""
        estimates = Estimates.blank(len(readings), len(self.columns), len(self.case.probes))
        missing = np.isnan(readings)
        # Rows that miss the same sensors share their algebra, so they go together.
        order = np.lexsort(np.packbits(missing, axis=1).T)
        order = order[~missing[order].all(axis=1)]
        step = max(1, CELLS_AT_ONCE // self.cells_per_row)
        for start in range(0, len(order), step):
            rows = order[start : start + step]
            estimates.put(rows, self.estimate(readings[rows] - self.case.ambient))
        for member in (estimates.value, estimates.low, estimates.high):
            member += self.temperatures * self.case.ambient
        return estimates

    @cached_property
    def temperatures(self) -> Flags:
        return np.array([column.unit == "C" for column in self.columns])

    @abstractmethod
    def estimate(self, rises: Floats) -> Estimates:
        """For rows that each hold a reading, with temperatures as rises above ambient."""

    def judged(
        self, found: Interval, unresolved: Flags, residual: Floats, leverage: Floats
    ) -> Estimates:
        """A chi-squared test of each row. `leverage` [R, P] is how far the fit follows each
        reading, and `unresolved` covers the leading columns."""
        present = ~np.isnan(residual)
        misfit = np.where(present, residual / self.noise, 0.0) ** 2
        spare = np.where(present, 1 - leverage, 0.0)
        freedom, which = np.unique(spare.sum(1).round().clip(1), return_inverse=True)
        unexplained = misfit.sum(1) > chdtri(freedom, FALSE_ALARMS)[which]
        flags = np.zeros(found.value.shape, bool)
        flags[:, : unresolved.shape[1]] = unresolved
        # A temperature that hangs on an unresolved unknown may be no better known than that is.
        size = np.maximum(abs(found.value), SMALL_RISE * self.noise)
        vague = (found.high - found.low) / 2 > UNRESOLVED * size
        flags |= vague & self.temperatures & unresolved.any(axis=1, keepdims=True)
        suspect = (misfit / spare.clip(1e-6)).argmax(1)
        return Estimates(*found, flags, residual, unexplained, suspect)


def temperature_columns(case: Case) -> list[Column]:
    return [*(Column(part.name, "junction", "C") for part in case.parts), Column("", "peak", "C")]
