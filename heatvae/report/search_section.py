"""What a report shows of the rules and the search."""

import math
from collections.abc import Iterator
from typing import Any

from heatvae.report.chart import COLOURS, GREY, Chart, Curve
from heatvae.report.frame import Frame
from heatvae.report.layout_findings import LayoutFindings
from heatvae.report.layout_result import MOST_RUNNERS_UP, runner_up_file

MOST_RULES = 500
MOST_TRACE_POINTS = 400


def search_section(findings: LayoutFindings) -> dict[str, Any]:
    """The values that layout_base.html takes."""
    result, sketch = findings.result, Frame(findings.case, 400, 300)
    binding = result.detail.binding if result.detail else []
    return {
        "title": findings.case.name,
        "case": findings.case,
        "findings": findings,
        "violations": _messages([rule.message for rule in result.violations]),
        "binding": _messages([rule.message for rule in binding]),
        "progress": _progress(findings),
        "runners_up": list(_runners_up(findings, sketch)),
        "sketch": sketch,
    }


def _messages(messages: list[str]) -> list[str]:
    rest = len(messages) - MOST_RULES
    return messages[:MOST_RULES] + [f"... and {rest:,} more"] * (rest > 0)


def _progress(findings: LayoutFindings) -> Chart | None:
    search, detail = findings.result.search, findings.result.detail
    if not (search and detail):
        return None
    sign = findings.sign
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
    unit = f" ({findings.unit})" * bool(findings.unit)
    return Chart(findings.objective_name + unit, "Step", curves)


def _runners_up(findings: LayoutFindings, frame: Frame) -> Iterator[dict[str, Any]]:
    result = findings.result
    others = result.detail.runners_up[:MOST_RUNNERS_UP] if result.detail else []
    for k, (objective, case) in enumerate(others):
        worse = findings.gap(objective - result.objective)
        bodies = [frame.body(part, index) for index, part in enumerate(case.parts)]
        yield {
            "file": runner_up_file(k),
            "text": f"{findings.objective(objective)}, {worse} worse",
            "bodies": list(zip(bodies, case.parts, strict=True)),
        }
