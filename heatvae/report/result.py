"""A thermal result. Lengths are in the case's unit, temperatures in C."""

import math
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from heatvae.case.model import SIDES
from heatvae.physics.solution import Solution
from heatvae.report.entries import (
    FieldResult,
    PartResult,
    Peak,
    ProbeResult,
    RiseSources,
    WeakestCooling,
)
from heatvae.report.layout_result import LayoutResult


class Result(LayoutResult[Solution]):
    def __repr__(self) -> str:
        from heatvae.report.summary import summary

        return summary(self)

    @property
    def power(self) -> float:
        return float(self.solution.loads.power[self.solution.worst_load].sum())

    @property
    def error_estimate(self) -> float | None:
        """As a share of the hottest rise, where there is a rise and the engine can tell."""
        return self.solution.error if self.solution.rises.hottest else None

    @cached_property
    def peak(self) -> Peak:
        return self._peak(int(self.solution.rises.peak.argmax()))

    @cached_property
    def shown_peak(self) -> Peak:
        """The peak of `field`, whose load case is the one that sets the objective."""
        return self._peak(self.solution.worst_load)

    @cached_property
    def parts(self) -> list[PartResult]:
        return self._parts(self.solution.rises.junction.argmax(0).tolist())

    @cached_property
    def probes(self) -> list[ProbeResult]:
        return self._probes(self.solution.probes.argmax(0).tolist())

    @cached_property
    def rise_sources(self) -> list[RiseSources]:
        influence, rows = self.solution.influence, []
        members = influence.own, influence.background, influence.neighbours, influence.added
        for part, own, background, indices, added in zip(
            self.parts, *(m.tolist() for m in members), strict=True
        ):
            named = {
                self.case.parts[k].name: rise
                for k, rise in zip(indices, added, strict=True)
                if rise > 0
            }
            others = part.mean - self.case.ambient - own - background - sum(named.values())
            rows.append(
                RiseSources(part.junction - part.mean, own, named, max(0.0, others), background)
            )
        return rows

    @property
    def weakest_cooling(self) -> WeakestCooling | None:
        h, face = self.solution.weakest_cooling, self.solution.main_face
        if h is None:
            return None
        if math.isinf(h):
            return WeakestCooling(face, None, None)
        return WeakestCooling(face, h, 1 / (h * math.prod(self.case.plate.size)) if h else None)

    @property
    def field(self) -> FieldResult:
        grid, unit, ambient = self.solution.field, self.case.unit_length, self.case.ambient
        members = grid.x / unit, grid.y / unit, grid.top + ambient, grid.bottom + ambient
        return FieldResult(*(np.asarray(member.numpy()) for member in members))

    def headline(self) -> dict[str, float]:
        return super().headline() | {"peak": self.peak.temperature}

    def save(self, folder: str | Path) -> None:
        """Write the output folder that the command writes."""
        from heatvae.report.folder import write_result

        write_result(self, Path(folder))

    def _answers(self) -> dict[str, Any]:
        case, solution, cooling = self.case, self.solution, self.weakest_cooling
        entries = self._entries(self.power, self.peak, self.parts, self.probes)
        for entry, sources in zip(entries["parts"], self.rise_sources, strict=True):
            entry["rise_from"] = asdict(sources)
        content = {
            "error_estimate": self.error_estimate,
            "ambient": case.ambient,
            **entries,
            "heat_out": solution.heat_out,
            "power_factor": solution.power_factor,
            "weakest_cooling": cooling and asdict(cooling),
        }
        if case.load_cases:
            content["load_case"] = case.load_cases[solution.worst_load]
            content["load_cases"] = {
                name: self._entries(
                    float(solution.loads.power[load].sum()),
                    self._peak(load),
                    self._parts([load] * len(case.parts)),
                    self._probes([load] * len(case.probes)),
                )
                for load, name in enumerate(case.load_cases)
            }
        return content

    def _entries(self, power: float, peak: Peak, parts: list, probes: list) -> dict[str, Any]:
        def entry(row: object) -> dict[str, Any]:
            return {key: v for key, v in vars(row).items() if v is not None or key != "load_case"}

        return {
            "power": power,
            "peak": entry(peak),
            "parts": [*map(entry, parts)],
            "probes": [*map(entry, probes)],
        }

    def _name(self, load: int) -> str | None:
        return self.case.load_cases[load] if self.case.load_cases else None

    def _peak(self, load: int) -> Peak:
        rises = self.solution.rises
        rise, side = float(rises.peak[load]), SIDES[int(rises.peak_side[load])]
        return Peak(
            self.case.ambient + rise, rise, self._point(rises.peak_at[load]), side, self._name(load)
        )

    def _parts(self, loads: list[int]) -> list[PartResult]:
        rises, limits, rows = self.solution.rises, self.solution.loads.limit, []
        columns = list(range(len(loads)))
        means, maxima, junctions = (
            (each[loads, columns] + self.case.ambient).tolist()
            for each in (rises.mean, rises.maximum, rises.junction)
        )
        for k, (part, load) in enumerate(zip(self.case.parts, loads, strict=True)):
            limit = None if limits is None or math.isinf(limits[k]) else float(limits[k])
            margin = None if limit is None else limit - junctions[k]
            rows.append(
                PartResult(
                    part.name, self._point(part.at), part.rotation, part.side, part.power[load],
                    means[k], maxima[k], junctions[k], limit, margin, self._name(load),
                )
            )  # fmt: skip
        return rows

    def _probes(self, loads: list[int]) -> list[ProbeResult]:
        values = (self.solution.probes + self.case.ambient).tolist()
        return [
            ProbeResult(
                probe.name, self._point(probe.at), probe.side, values[load][k], self._name(load)
            )
            for k, (probe, load) in enumerate(zip(self.case.probes, loads, strict=True))
        ]
