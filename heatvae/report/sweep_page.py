"""summary.html: a sweep's jobs as charts and a table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote

from heatvae.files import write_atomic
from heatvae.report.chart import COLOURS, GREY, Chart, Curve, Dot, is_number
from heatvae.report.pages import render
from heatvae.report.wording import Table, counted, number

Row = Mapping[str, Any]
_BOOKKEEPING = ("job", "status", "message")
_CHARTED = {
    "peak_error_mean": "Mean peak error (K)",
    "peak_error_max": "Worst peak error (K)",
    "field_rmse": "Field error, RMS (K)",
    "kl": "KL divergence",
    "objective": "Objective: hottest °C, or minus the margin or uniformity",
    "peak": "Plate peak (°C)",
    "wirelength": "Wire length used",
}
_TEMPERATURES = ("objective", "peak", "bound", "predicted")


def write_sweep_page(folder: Path, rows: Sequence[Row], varied: Sequence[str]) -> None:
    """Each row holds `job` (its sub-folder), `status`, `message`, the `varied` keys
    and the metrics."""
    done = [row for row in rows if row["status"] == "done"]
    swept = [key for key in varied if len({str(row.get(key)) for row in rows}) > 1]
    axes = [key for key in swept if key != "seed"] or swept
    page = render(
        "sweep.html",
        title=folder.resolve().name,
        verdict=f"{len(done)} of {counted(len(rows), 'job')} done.{_best(done)}",
        tone="bad" if not done else "warn" if len(done) < len(rows) else "plain",
        charts={key: list(_charts(rows, key, axes)) for key in axes if done},
        table=_table(rows, varied),
        links=[_link(row) for row in rows],
        failures=[f"{row['job']}: {row.get('message')}" for row in rows if row["status"] != "done"],
    )
    write_atomic(folder / "summary.html", page)


def _link(row: Row) -> str:
    return f"./{quote(row['job'], errors='surrogateescape')}/report.html" * (
        row["status"] == "done"
    )


def _best(done: Sequence[Row]) -> str:
    for key, name in (("objective", "objective"), ("peak_error_max", "worst peak error (K)")):
        if scored := [row for row in done if is_number(row.get(key))]:
            best = min(scored, key=lambda row: row[key])
            return f" Lowest {name}: {_cell(best, key)}, from {best['job']}."
    return ""


def _cell(row: Row, key: str) -> str:
    value = row.get(key, "")
    return number(value, 6 if key in _TEMPERATURES else 4) if is_number(value) else str(value)


def _failure(row: Row) -> str:
    return "no legal layout" if "no legal layout" in row.get("message", "") else "failed"


def _table(rows: Sequence[Row], varied: Sequence[str]) -> Table:
    keys = dict.fromkeys(key for row in rows for key in row)
    metrics = [key for key in keys if key not in (*_BOOKKEEPING, *varied)]
    cells = [
        [str(k + 1), "done" if row["status"] == "done" else _failure(row)]
        + [str(row.get(key, "")) for key in varied]
        + [_cell(row, key) for key in metrics]
        for k, row in enumerate(rows)
    ]
    failed = frozenset(k for k, row in enumerate(rows) if row["status"] != "done")
    return Table(["job", "status", *varied, *metrics], cells, 2, failed)


def _x(row: Row, key: str) -> Any:
    return row[key] if is_number(row.get(key)) else str(row.get(key))


def _charts(rows: Sequence[Row], key: str, axes: Sequence[str]) -> Iterator[Chart]:
    """One curve for each combination of the other settings, unless there are too many to tell."""
    groups = defaultdict(list)
    for row in rows:
        groups[", ".join(f"{other}={row.get(other)}" for other in axes if other != key)].append(row)
    named = dict(groups) if len(groups) <= len(COLOURS) else {"": list(rows)}
    failures = [Dot(_x(row, key), 0, _failure(row)) for row in rows if row["status"] != "done"]
    for metric, title in _CHARTED.items():
        curves = [
            _curve(members, key, metric, name, colour)
            for (name, members), colour in zip(named.items(), COLOURS, strict=False)
        ]
        if not any(curve.dots for curve in curves):
            continue
        bound = _curve(rows, key, "bound", "", GREY).line
        if bound and metric == "objective" and len(named) == 1:
            curves.append(Curve("bound: no legal layout beats it", GREY, bound, dashed=True))
        yield Chart(title, key, curves, failures, log_x=True, log_y=metric not in _TEMPERATURES)


def _curve(rows: Sequence[Row], key: str, metric: str, name: str, colour: str) -> Curve:
    dots = [
        Dot(_x(row, key), row[metric], f"{row['job']}: {_cell(row, metric)}", _link(row))
        for row in rows
        if is_number(row.get(metric))
    ]
    heights = defaultdict(list)
    for dot in dots:
        heights[dot.x].append(dot.y)
    ordered = sorted(filter(is_number, heights))
    return Curve(name, colour, [(x, median(heights[x])) for x in ordered], dots)
