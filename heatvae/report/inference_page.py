"""The output folder of `infer`, and its report.html."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from heatvae.physics.solution import Solution
from heatvae.report.chart import COLOURS, GREY, Chart, Curve, Dot
from heatvae.report.folder import write_folder
from heatvae.report.heat_plan import heat_plan
from heatvae.report.inference import ASSUMPTION, Inference
from heatvae.report.inference_findings import InferenceFindings
from heatvae.report.inference_table import header_line, row_lines
from heatvae.report.pages import render
from heatvae.report.plan import Label
from heatvae.report.plan_view import plan_view
from heatvae.report.result import Result
from heatvae.report.wording import harmless, number, shortened

MOST_POINTS = 240
MOST_CHARTS = 24
MOST_CROSSES = 120
MOST_PROBE_LABELS = 60


def write_inference(result: Inference, folder: Path) -> None:
    columns, findings = result.fit.columns, InferenceFindings(result)
    table = header_line(columns, result.readings.headings)
    table += "".join(row_lines(columns, result.readings, result.estimates))
    page = render(
        "inference.html",
        title=result.case.name,
        findings=findings,
        assumption=ASSUMPTION,
        charts=list(_charts(findings)) if len(result.answered) > 1 else [],
        **plate_view(result.solution),
    )
    write_folder(folder, {"estimates.csv": table, "report.html": page}, result.to_dict())


def plate_view(solution: Solution) -> dict[str, Any]:
    """What inference_plate.html draws: each face in use, with its sensors named."""
    case, result = solution.case, Result(solution)
    used = {part.side for part in case.parts} | {probe.side for probe in case.probes}
    faces = ("top",) if case.plate.model == "thin" else tuple(sorted(used, reverse=True))
    plan = heat_plan(result, faces)
    for face, panel in zip(faces, plan.panels, strict=False):
        for probe in case.probes[:MOST_PROBE_LABELS]:
            x, y = plan.frame.point(probe.at)
            label = Label(x, y + 11, shortened(probe.name or "", 12))
            clear = all(abs(x - o.x) > 24 or abs(label.y - o.y) > 10 for o in panel.labels)
            if clear and (probe.side == face or case.plate.model == "thin"):
                panel.labels.append(label)
    notes = [f"{harmless(part.name)}: {number(round(part.power, 9))} W" for part in result.parts]
    return plan_view(plan, notes, [])


def _charts(findings: InferenceFindings) -> Iterator[Chart]:
    """The peak and the unknowns by row. A long log is drawn in stretches: the mean of each, and
    the ends of its widest intervals, so that no excursion is hidden."""
    result, found = findings.result, findings.found
    rows, columns = result.answered, result.fit.columns
    starts = np.unique(np.linspace(0, len(rows), MOST_POINTS, endpoint=False).astype(int))
    across, sizes = (rows[starts] + 1).tolist(), np.diff([*starts, len(rows)])
    flagged = result.unexplained[:: 1 + len(result.unexplained) // MOST_CROSSES]
    crosses = [Dot(row + 1, 0, "unexplained row") for row in flagged.tolist()]
    peak = [column.name for column in columns].index("peak")
    for k in [peak, *result.groups, *range(result.fit.unknowns)][:MOST_CHARTS]:
        mean, low, high = (
            list(zip(across, values.tolist(), strict=True))
            for values in (
                np.add.reduceat(found.value[rows, k], starts) / sizes,
                np.minimum.reduceat(found.low[rows, k], starts),
                np.maximum.reduceat(found.high[rows, k], starts),
            )
        )
        curves = [
            Curve("95 % interval", GREY, low, dashed=True),
            Curve("", GREY, high, dashed=True),
        ]
        if not found.unresolved[rows, k].all():
            curves.append(Curve("estimate", COLOURS[0], mean))
        title = f"{shortened(columns[k].name, 40)} ({findings.unit(k)})"
        yield Chart(title, "Row", curves, crosses if k == peak else [])
