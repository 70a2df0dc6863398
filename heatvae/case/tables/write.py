"""Results as CSV text that a spreadsheet opens without running anything."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from heatvae.case.geometry import tolerance
from heatvae.case.model import Case, Part

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that would start a formula gets a leading apostrophe. Pass numbers as numbers."""
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in (header, *rows))
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.12g}"
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def moved_parts(before: Case, after: Case) -> list[tuple[Part, Part]]:
    near = tolerance(before.plate)
    return [
        (old, new)
        for old, new in zip(before.parts, after.parts, strict=True)
        if new.at
        and (not old.at or math.dist(old.at, new.at) > near or (new.rotation - old.rotation) % 360)
    ]


def moves_csv(before: Case, after: Case) -> str:
    """One row for each part that moved or turned, seen from the top, in the case's unit."""
    unit, metres = after.units, after.unit_length
    header = ["name", "side", f"x ({unit})", f"y ({unit})", "rotation"]
    header += [f"from x ({unit})", f"from y ({unit})", "turned by"]

    def centre(part: Part) -> list[float | None]:
        return [round(value / metres, 12) + 0.0 for value in part.at] if part.at else [None, None]

    rows = [
        [new.name, new.side, *centre(new), new.rotation, *centre(old), turn(old, new)]
        for old, new in moved_parts(before, after)
    ]
    return csv_text(header, rows)


def turn(old: Part, new: Part) -> int:
    return (new.rotation - old.rotation) % 360
