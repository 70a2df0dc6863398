"""What `infer` returns. Lengths are in the case's unit, temperatures in C."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from heatvae.case.model import Case
from heatvae.inverse.cooling import CoolingFit
from heatvae.inverse.estimates import CONFIDENCE, Estimates, Fit, Floats, Indices
from heatvae.inverse.readings import Readings
from heatvae.physics.engine import Engine
from heatvae.physics.solution import Solution
from heatvae.report.layout_result import FORMAT

ASSUMPTION = (
    "Each row is taken as a steady state, at the case's ambient. The intervals hold the sensors' "
    "noise, and not errors in the case or a plate that is still warming up."
)
MOST_LISTED_ROWS = 1000


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval."""

    value: float
    low: float
    high: float


@dataclass(repr=False)
class Inference:
    """`result["Q1.power"]` is a column of estimates.csv, with one value for each row of readings;
    so are `result["Q1.power.low"]` and `result["Q1.power.high"]`."""

    kind: str
    fit: Fit
    engine: Engine
    readings: Readings
    estimates: Estimates
    notes: list[str]

    def __repr__(self) -> str:
        from heatvae.report.inference_findings import InferenceFindings

        return InferenceFindings(self).summary()

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    @property
    def case(self) -> Case:
        return self.fit.case

    @cached_property
    def columns(self) -> dict[str, Floats]:
        found = self.estimates
        return {
            column.name + suffix: values[:, k]
            for k, column in enumerate(self.fit.columns)
            for suffix, values in (("", found.value), (".low", found.low), (".high", found.high))
        }

    @cached_property
    def answered(self) -> Indices:
        """The rows that hold a reading."""
        return np.flatnonzero(~np.isnan(self.readings.values).all(1))

    @property
    def unexplained(self) -> Indices:
        """The rows, counted from 0, that the model cannot explain."""
        return np.flatnonzero(self.estimates.unexplained)

    @property
    def unresolved(self) -> dict[str, int]:
        """The unknowns that the sensors leave open, each with its number of such rows."""
        counts = self.estimates.unresolved.sum(0).tolist()
        return {c.name: count for c, count in zip(self.fit.columns, counts, strict=True) if count}

    @property
    def indistinguishable(self) -> list[list[str]]:
        """Groups of parts that the sensors cannot tell apart."""
        return [[self.fit.columns[k].owner for k in group] for group in self.groups.values()]

    @cached_property
    def groups(self) -> dict[int, list[int]]:
        vague = self.estimates.unresolved
        return {total: parts for total, parts in self.fit.groups.items() if vague[:, parts].any()}

    @cached_property
    def cooling(self) -> Estimate | None:
        """For `fit=cooling`, one h from all the explained rows, or from all if there is none."""
        if not isinstance(self.fit, CoolingFit):
            return None
        sound = np.setdiff1d(self.answered, self.unexplained)
        return Estimate(
            *self.fit.pooled(self.readings.values[sound if len(sound) else slice(None)])
        )

    @cached_property
    def last(self) -> dict[str, Estimate]:
        """The last row that holds a reading."""
        found, row = self.estimates, self.answered[-1]
        ends = np.column_stack([found.value[row], found.low[row], found.high[row]]).tolist()
        return {c.name: Estimate(*each) for c, each in zip(self.fit.columns, ends, strict=True)}

    @cached_property
    def solution(self) -> Solution:
        """The whole plate as the last row shows it."""
        last = {name: estimate.value for name, estimate in self.last.items()}
        if isinstance(self.fit, CoolingFit):
            case = self.fit.cooled(last[self.fit.columns[0].name])
            return Solution(case, self.fit.engine_for(case))
        parts = []
        for part in self.case.parts:
            at = [last.get(f"{part.name}.{axis}", np.nan) * self.case.unit_length for axis in "xy"]
            # An estimate of zero must not turn a part into an unheated one.
            power = max(last.get(f"{part.name}.power", part.power[0]), 1e-30 * part.heated)
            parts.append(replace(part, power=(power,), at=part.at if np.isnan(at[0]) else (*at,)))  # type: ignore[arg-type]
        return Solution(replace(self.case, parts=tuple(parts), load_cases=()), self.engine)

    def headline(self) -> dict[str, float]:
        """This job's row in a sweep's table."""
        row = {
            "residual": float(np.sqrt(np.nanmean(self.estimates.residual**2))),
            "unexplained": len(self.unexplained),
            "peak": float(np.nanmax(self["peak"])),
        }
        return row | ({"h": self.cooling.value} if self.cooling else {})

    def save(self, folder: str | Path) -> None:
        """Write the output folder that the command writes."""
        from heatvae.report.inference_page import write_inference

        write_inference(self, Path(folder))

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return {
            "format": FORMAT,
            "case": self.case.name,
            "units": self.case.units,
            "engine": self.engine.name,
            "fit": self.kind,
            "noise": self.fit.noise,
            "confidence": CONFIDENCE,
            "assumption": ASSUMPTION,
            "sensors": self.readings.sensors,
            "rows": len(self.readings.values),
            "missing_readings": int(np.isnan(self.readings.values).sum()),
            "residual": self.headline()["residual"],
            "unexplained": len(self.unexplained),
            "unexplained_rows": (self.unexplained[:MOST_LISTED_ROWS] + 1).tolist(),
            "unresolved": self.unresolved,
            "indistinguishable": self.indistinguishable,
            "cooling": self.cooling and {"face": self.fit.columns[0].owner, **vars(self.cooling)},
            "last": {name: vars(estimate) for name, estimate in self.last.items()},
            "highest": {name: float(np.nanmax(self[name])) for name in self.last},
            "notes": self.notes,
        }
