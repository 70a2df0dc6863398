"""What an inference says, in the words that the terminal and the report share."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from heatvae.case.refusal import listing
from heatvae.report.inference import ASSUMPTION, Estimate, Inference
from heatvae.report.summary import fact_lines, list_lines, paragraphs, table_lines
from heatvae.report.wording import Fact, Table, counted, decimals_for, fixed, number

MOST_WARNINGS = 12
SHOWN_UNITS = {"C": "°C", "W/(m2 K)": "W/(m² K)"}


class InferenceFindings:
    def __init__(self, result: Inference) -> None:
        self.result, self.fit, self.found = result, result.fit, result.estimates
        self.rows, self.last_row = len(self.found.value), int(result.answered[-1])
        rise = float(np.nanmax(np.abs(result["peak"] - result.case.ambient)))
        self.decimals = {"C": decimals_for(max(rise, self.fit.noise))}
        for column, highest in zip(
            self.fit.columns, np.nanmax(abs(self.found.value), 0), strict=True
        ):
            if column.unit != "C":
                decimals = decimals_for(highest)
                self.decimals[column.unit] = min(self.decimals.get(column.unit, 8), decimals)

    def summary(self) -> str:
        return paragraphs(
            [f"{self.result.case.name}: {self.subtitle}", *self.result.notes],
            [self.verdict],
            list_lines("Take care", self.warnings, MOST_WARNINGS),
            table_lines(self.last()),
            fact_lines(self.facts()),
            [ASSUMPTION],
        )

    @property
    def subtitle(self) -> str:
        read = f"{counted(self.rows, 'row')} from {counted(len(self.result.case.probes), 'sensor')}"
        return f"{self.result.kind} fitted to {read}, {self.result.engine.name} engine"

    def unit(self, column: int) -> str:
        return SHOWN_UNITS.get(self.fit.columns[column].unit, self.fit.columns[column].unit)

    def span(self, estimate: Estimate, column: int) -> str:
        decimals = self.decimals[self.fit.columns[column].unit]
        return f"{fixed(estimate.low, decimals)} to {fixed(estimate.high, decimals)}"

    def told(self, estimate: Estimate, column: int, vague: bool = False) -> str:
        unit, span = self.unit(column), self.span(estimate, column)
        value = fixed(estimate.value, self.decimals[self.fit.columns[column].unit])
        return f"anywhere from {span} {unit}" if vague else f"{value} {unit} ({span})"

    def _told_last(self, column: int) -> str:
        estimate = self.result.last[self.fit.columns[column].name]
        return self.told(estimate, column, bool(self.found.unresolved[self.last_row, column]))

    @property
    def verdict(self) -> str:
        result, first = self.result, self.fit.columns[0]
        if result.cooling:
            vague = bool(self.found.unresolved[result.answered, 0].all())
            return f"h on the {first.owner} face is {self.told(result.cooling, 0, vague)}."
        when = "In the last row" if self.rows > 1 else "By these readings"
        peak = self._told_last([column.name for column in self.fit.columns].index("peak"))
        if result.kind == "position":
            power, x, y = map(self._told_last, range(3))
            return f"{when}, {first.owner} gives {power}, at x {x} and y {y}. The peak is {peak}."
        return f"{when}, the plate's peak is {peak}."

    @property
    def tone(self) -> str:
        return "warn" if self.warnings else ""

    @cached_property
    def warnings(self) -> list[str]:
        return [*self._unexplained(), *self._over_limits(), *self._unresolved()]

    def _unexplained(self) -> Iterator[str]:
        if len(rows := self.result.unexplained):
            worst = self.result.readings.sensors[np.bincount(self.found.suspect[rows]).argmax()]
            yield (
                f"The model cannot explain {len(rows):,} of {counted(self.rows, 'row')} "
                f"({listing([str(row + 1) for row in rows.tolist()], 5)}); {worst} "
                "agrees least. Check it, the case, infer.noise, and that the plate had settled."
            )
        elif len(self.result.case.probes) <= self.fit.unknowns:
            yield "No sensor is spare, so a faulty one or a wrong case can go unnoticed."

    def _over_limits(self) -> Iterator[str]:
        for part in self.result.case.parts:
            if part.limit is None:
                continue
            name = f"{part.name}.junction"
            over, may = (
                int((self.result[name + end] > part.limit).sum()) for end in (".low", ".high")
            )
            if may:
                verb, rows = ("is", over) if over else ("may be", may)
                limit = number(part.limit)
                yield f"{part.name} {verb} over its limit of {limit} °C in {counted(rows, 'row')}."

    def _unresolved(self) -> Iterator[str]:
        result, alone = self.result, self.result.unresolved
        for total, group in result.groups.items():
            names = [self.fit.columns[k].owner for k in group]
            alone = {k: rows for k, rows in alone.items() if k.rpartition(".")[0] not in names}
            yield (
                f"The sensors cannot tell {listing(names)} apart. Together they give "
                f"{self._told_last(total)}. `heatvae sensors` finds better places."
            )
        if alone:
            rows = counted(max(alone.values()), "row")
            yield f"The sensors do not determine {listing(list(alone))}, in up to {rows}."

    def last(self) -> Table:
        """The last row beside the highest of all; the peak comes first."""
        rows = []
        for k, (name, estimate) in enumerate(self.result.last.items()):
            decimals, vague = self.decimals[self.fit.columns[k].unit], self.found.unresolved[:, k]
            value = "?" if vague[self.last_row] else fixed(estimate.value, decimals)
            known = self.found.value[self.result.answered[~vague[self.result.answered]], k]
            highest = fixed(known.max(), decimals) if len(known) else "?"
            rows.append([name, self.unit(k), value, self.span(estimate, k), highest])
        rows.sort(key=lambda row: row[0] != "peak")
        header = ["Estimate", "Unit", f"Row {self.last_row + 1:,}", "95 % interval", "Highest"]
        shown = None if self.rows > 1 else -1
        return Table(header[:shown], [row[:shown] for row in rows], text_columns=2)

    def facts(self) -> Iterator[Fact]:
        residual = number(self.result.headline()["residual"], 2)
        yield "Residual", f"{residual} K rms, with infer.noise={number(self.fit.noise)}"
        if missing := int(np.isnan(self.result.readings.values).sum()):
            yield (
                "Missing",
                f"{missing:,} of {counted(self.result.readings.values.size, 'reading')}",
            )
        if cooling := self.result.cooling:
            yield (
                "To use it",
                f"case.plate.cooling.{self.fit.columns[0].owner}={number(cooling.value)}",
            )

    def sensors(self) -> Table:
        rows = []
        blamed = np.bincount(
            self.found.suspect[self.result.unexplained], minlength=len(self.fit.case.probes)
        )
        for k, name in enumerate(self.result.readings.sensors):
            residual = self.found.residual[:, k]
            residual = residual[~np.isnan(residual)]
            sizes = [residual.mean(), np.sqrt((residual**2).mean())] if len(residual) else []
            shown = [fixed(size, self.decimals["C"] + 1) for size in sizes] or ["", ""]
            rows.append([name, f"{self.rows - len(residual):,}", *shown, f"{blamed[k]:,}"])
        header = ["Sensor", "Missing", "Mean residual (K)", "Rms (K)", "Worst in unexplained rows"]
        return Table(header, rows)
