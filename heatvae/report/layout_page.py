"""report.html for a layout: one file, with its pictures as inline SVG."""

import base64
import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from heatvae.report.chart import COLOURS, GREY, Chart, Curve
from heatvae.report.findings import Findings
from heatvae.report.pages import png_address, render
from heatvae.report.plan import STYLES, Frame, Panel, Plan
from heatvae.report.plate_story import assumptions, face_cooling, stack_bands
from heatvae.report.result import MOST_RUNNERS_UP, Result, runner_up_file
from heatvae.report.wording import fixed, harmless, number

MOST_SHARES = 40
MOST_RULES = 500
MOST_TRACE_POINTS = 400
SHARE_COLOURS = {
    "own heat, in its resistance": "#d55e00",
    "own heat, in the plate": "#f0b35b",
    "neighbours": "#0072b2",
    "held edges and patches": GREY,
}


def layout_page(result: Result, plan: Plan) -> str:
    findings, case, error_plan = Findings(result), result.case, Plan.of_error(result)
    binding = result.detail.binding if result.detail else []
    sketch = Frame(case, 400, 300)
    return render(
        "layout.html",
        title=case.name,
        case=case,
        findings=findings,
        plan=plan,
        error_plan=error_plan,
        styles=STYLES,
        picture=panel_picture,
        samples=panel_samples,
        pointer_notes=_pointer_notes(findings),
        violations=_messages([rule.message for rule in result.violations]),
        binding=_messages([rule.message for rule in binding]),
        progress=_progress(findings),
        runners_up=list(_runners_up(findings, sketch)),
        sketch=sketch,
        shares=list(_shares(findings)),
        share_colours=SHARE_COLOURS,
        bands=list(stack_bands(case)),
        cooling=[face_cooling(case, "top"), face_cooling(case, "bottom")],
        assumptions=list(assumptions(result)),
    )


def _messages(messages: list[str]) -> list[str]:
    rest = len(messages) - MOST_RULES
    return messages[:MOST_RULES] + [f"... and {rest:,} more"] * (rest > 0)


def panel_picture(plan: Plan, panel: Panel) -> str:
    content = io.BytesIO()
    plan.scale.image(panel.values).save(content, "png", compress_level=3)
    return png_address(content.getvalue())


def panel_samples(plan: Plan, panel: Panel) -> dict[str, Any]:
    """What the pointer reads: 16-bit levels of the colour scale, the highest for off the plate."""
    frame, scale, case = plan.frame, plan.scale, panel.result.case
    levels = np.nan_to_num(scale.share(panel.values) * 65534, nan=65535).round().astype("<u2")
    return {
        "levels": base64.b64encode(levels.tobytes()).decode(),
        "shape": levels.shape,
        "range": [scale.low, scale.high],
        "pixels": [frame.left, frame.top, frame.across, frame.up],
        "plate": [value / case.unit_length for value in (*case.plate.origin, *case.plate.size)],
        "units": [case.units, plan.unit],
    }


def _pointer_notes(findings: Findings) -> dict[str, list[str]]:
    """A line about each part, for the layout found and for the one before."""

    def notes(result: Result) -> Iterator[str]:
        for part in result.parts:
            note = f"{harmless(part.name)}: {number(part.power)} W, "
            note += f"junction {findings.degrees(part.junction)} °C"
            note += f", margin {findings.degrees(part.margin)} K" * (part.margin is not None)
            yield note + (f" ({harmless(part.load_case)})" if part.load_case else "")

    detail = findings.result.detail
    before = [*notes(Result(detail.before))] if detail and detail.before else []
    return {"now": [*notes(findings.result)], "before": before}


def _shares(findings: Findings) -> Iterator[dict[str, Any]]:
    result, shown = findings.result, findings.order[:MOST_SHARES]
    rows = [result.rise_sources[k] for k in shown]
    rises = [
        [row.resistance, row.own, sum(row.neighbours.values()) + row.others, row.background]
        for row in rows
    ]
    longest = max((sum(max(0, rise) for rise in each) for each in rises), default=0) or 1
    for k, row, each in zip(shown, rows, rises, strict=True):
        strongest = [f"{name} ({number(rise, 2)})" for name, rise in row.neighbours.items()][:3]
        yield {
            "name": result.parts[k].name,
            "widths": [100 * max(0.0, rise) / longest for rise in each],
            "rises": [findings.degrees(rise) for rise in each],
            "boundary": bool(row.background),
            "strongest": ", ".join(strongest),
        }


def _progress(findings: Findings) -> Chart | None:
    search, detail = findings.result.search, findings.result.detail
    if not (search and detail):
        return None
    sign = -1 if findings.limited else 1
    trace = [(step, sign * value) for step, value in detail.trace if math.isfinite(value)]
    if len(trace) < 2:
        return None
    trace = [*trace[: -1 : 1 + len(trace) // MOST_TRACE_POINTS], trace[-1]]
    curves = [Curve("while exploring", COLOURS[0], trace)]
    for name, value, colour in (
        ("result", search.objective, COLOURS[2]),
        ("bound", search.bound, GREY),
    ):
        if math.isfinite(value):
            level = [(trace[0][0], sign * value), (trace[-1][0], sign * value)]
            curves.append(Curve(name, colour, level, dashed=True))
    return Chart(f"{findings.objective_name} ({'K' if findings.limited else '°C'})", "Step", curves)


def _runners_up(findings: Findings, frame: Frame) -> Iterator[dict[str, Any]]:
    result = findings.result
    others = result.detail.runners_up[:MOST_RUNNERS_UP] if result.detail else []
    for k, (objective, case) in enumerate(others):
        worse = fixed(objective - result.objective, findings.decimals + 1)
        bodies = [frame.body(part, index) for index, part in enumerate(case.parts)]
        yield {
            "file": runner_up_file(k),
            "text": f"{findings.objective(objective)}, {worse} K worse",
            "bodies": list(zip(bodies, case.parts, strict=True)),
        }
