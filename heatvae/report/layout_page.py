"""report.html for a layout: one file, with its pictures as inline SVG."""

from collections.abc import Iterator
from typing import Any

from heatvae.report.chart import GREY
from heatvae.report.findings import Findings
from heatvae.report.heat_plan import error_plan
from heatvae.report.pages import render
from heatvae.report.plan import Plan
from heatvae.report.plan_view import plan_view
from heatvae.report.plate_story import assumptions, face_cooling, stack_bands
from heatvae.report.result import Result
from heatvae.report.search_section import search_section
from heatvae.report.wording import harmless, number

MOST_SHARES = 40
SHARE_COLOURS = {
    "own heat, in its resistance": "#d55e00",
    "own heat, in the plate": "#f0b35b",
    "neighbours": "#0072b2",
    "held edges and patches": GREY,
}


def layout_page(result: Result, plan: Plan) -> str:
    findings, case = Findings(result), result.case
    before = Result(result.detail.before) if result.detail and result.detail.before else None
    return render(
        "layout.html",
        **search_section(findings),
        **plan_view(plan, _notes(findings, result), _notes(findings, before)),
        error_plan=error_plan(result),
        shares=list(_shares(findings)),
        share_colours=SHARE_COLOURS,
        bands=list(stack_bands(case)),
        cooling=[face_cooling(case, "top"), face_cooling(case, "bottom")],
        assumptions=list(assumptions(result)),
    )


def _notes(findings: Findings, result: Result | None) -> list[str]:
    notes = []
    for part in result.parts if result else ():
        note = f"{harmless(part.name)}: {number(part.power)} W, "
        note += f"junction {findings.degrees(part.junction)} °C"
        note += f", margin {findings.degrees(part.margin)} K" * (part.margin is not None)
        notes.append(note + (f" ({harmless(part.load_case)})" if part.load_case else ""))
    return notes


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
