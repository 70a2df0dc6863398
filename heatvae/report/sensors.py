"""What `sensors` returns, and its output folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heatvae.case.dump import layout_yaml
from heatvae.case.model import Case
from heatvae.case.refusal import listing
from heatvae.report.findings import Findings
from heatvae.report.folder import write_folder
from heatvae.report.inference import Inference
from heatvae.report.inference_findings import InferenceFindings
from heatvae.report.inference_page import plate_view
from heatvae.report.layout_result import FORMAT
from heatvae.report.pages import render
from heatvae.report.result import ProbeResult, Result
from heatvae.report.summary import paragraphs, table_lines
from heatvae.report.wording import Table, counted, number, percent

CASE_FILE = "layout.yaml"


@dataclass(repr=False)
class SensorPlan:
    """`case` has the suggested probes, and is ready for `infer`. `expected` is what `infer` would
    make of their readings at the stated powers."""

    case: Case
    expected: Inference

    def __repr__(self) -> str:
        heading = [f"{self.case.name}: {self.subtitle}"]
        return paragraphs(heading, [self.verdict], table_lines(self.probe_table()), self.remarks)

    @property
    def probes(self) -> list[ProbeResult]:
        return Result(self.expected.solution).probes

    @property
    def power_errors(self) -> dict[str, float]:
        """Half of each power's 95 % interval, as a share of that power."""
        found, fit = self.expected.estimates, self.expected.fit
        shares = (found.high - found.low)[0] / 2 / found.value[0].clip(1e-30)
        return {fit.columns[k].owner: float(shares[k]) for k in range(fit.unknowns)}

    @property
    def peak_error(self) -> float:
        """Half of the peak's 95 % interval, in K."""
        peak = self.expected.last["peak"]
        return (peak.high - peak.low) / 2

    @property
    def subtitle(self) -> str:
        sensors, noise = counted(len(self.case.probes), "sensor"), number(self.expected.fit.noise)
        return f"{sensors} with {noise} K of noise, {self.expected.engine.name} engine"

    @property
    def verdict(self) -> str:
        peak = f"the peak within {number(self.peak_error, 2)} K"
        if vague := [
            name for name in self.power_errors if f"{name}.power" in self.expected.unresolved
        ]:
            return f"These sensors give {peak}, but not the power of {listing(vague)}. Add more."
        worst = percent(max(self.power_errors.values()))
        return f"These sensors give each power within {worst} and {peak}, 95 % of the time."

    @property
    def remarks(self) -> list[str]:
        usage = f"{CASE_FILE} holds the case with these probes: heatvae infer {CASE_FILE} READINGS"
        return [*self.expected.notes, usage]

    def probe_table(self) -> Table:
        place = Findings(Result(self.expected.solution)).place
        header = ["Sensor", "Side", f"x, y ({self.case.units})", "Would read (°C)"]
        rows = [[p.name or "", p.side, place(p.at), number(p.temperature)] for p in self.probes]
        return Table(header, rows, text_columns=2)

    def headline(self) -> dict[str, float]:
        """This job's row in a sweep's table."""
        return {"power_error": max(self.power_errors.values()), "peak_error": self.peak_error}

    def save(self, folder: str | Path) -> None:
        """Write the output folder that the command writes."""
        page = render(
            "sensors.html",
            title=self.case.name,
            result=self,
            findings=InferenceFindings(self.expected),
            **plate_view(self.expected.solution),
        )
        write_folder(
            Path(folder), {CASE_FILE: layout_yaml(self.case), "report.html": page}, self.to_dict()
        )

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return {
            "format": FORMAT,
            "case": self.case.name,
            "units": self.case.units,
            "engine": self.expected.engine.name,
            "noise": self.expected.fit.noise,
            "probes": [
                {"name": p.name, "at": p.at, "side": p.side, "temperature": p.temperature}
                for p in self.probes
            ],
            "power_errors": self.power_errors,
            "peak_error": self.peak_error,
            "indistinguishable": self.expected.indistinguishable,
        }
