"""estimates.csv, and the same lines for a stream."""

import re
from collections import UserString
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from heatvae.case.refusal import listing
from heatvae.case.tables.write import csv_text
from heatvae.inverse.estimates import Column, Estimates
from heatvae.inverse.readings import Readings

_SIGNED_NUMBER = re.compile(r"[+-][\d.,:]+([eE][+-]?\d+)?")


def header_line(columns: Sequence[Column], carried: Sequence[str]) -> str:
    own = [column.name + suffix for column in columns for suffix in ("", ".low", ".high")]
    own += ["residual", "status", "note"]
    headings = [f"{heading} (input)" if heading in own else heading for heading in carried]
    return _lines([[*map(_as_text, headings), *own]])[0] + "\n"


def row_lines(
    columns: Sequence[Column], readings: Readings, found: Estimates, problem: str = ""
) -> Iterator[str]:
    """One line for each row; `problem` says why these rows could not be read."""
    present = ~np.isnan(found.residual)
    count = present.sum(1)
    squares = (np.where(present, found.residual, 0.0) ** 2).sum(1)
    ends = np.stack([found.value, found.low, found.high], -1).reshape(len(count), -1)
    numbers = np.column_stack([ends, np.sqrt(squares / count.clip(1))])
    filled, empty = "%.7g," * ends.shape[1] + "%.3g,", "," * numbers.shape[1]

    starts = [""] * len(count)
    if readings.carried:
        texts = (map(_as_text, column) for column in readings.carried)
        starts = _lines([[*row, ""] for row in zip(*texts, strict=True)])
    suspects = np.where(found.unexplained, found.suspect, -1).tolist()
    verdicts: dict[tuple[bytes, bytes, int], str] = {}
    for row, (start, suspect) in enumerate(zip(starts, suspects, strict=True)):
        key = present[row].tobytes(), found.unresolved[row].tobytes(), suspect
        if key not in verdicts:
            verdict = _verdict(
                columns, readings.sensors, present[row], found.unresolved[row], suspect
            )
            verdicts[key] = _lines([["unreadable", problem] if problem else verdict])[0]
        values = filled % tuple(numbers[row].tolist()) if count[row] else empty
        yield f"{start}{values}{verdicts[key]}\n"


def _verdict(
    columns: Sequence[Column], sensors: list[str], read: np.ndarray, vague: np.ndarray, suspect: int
) -> list[str]:
    if not read.any():
        return ["no readings", ""]
    notes = [f"worst sensor: {sensors[suspect]}"] * (suspect >= 0)
    if vague.any():
        notes.append(f"not determined: {listing([c.name for c in compress(columns, vague)])}")
    if not read.all():
        notes.append(f"missing: {listing(list(compress(sensors, ~read)))}")
    status = "unexplained" if suspect >= 0 else "unresolved" if vague.any() else "ok"
    return [status, "; ".join(notes)]


def _as_text(cell: str) -> str | UserString:
    """A signed number is no formula, so it passes the writer's guard as it was written."""
    return UserString(cell) if _SIGNED_NUMBER.fullmatch(cell) else cell.replace("\n", " ")


def _lines(rows: Sequence[Sequence[object]]) -> list[str]:
    return csv_text([], rows).split("\r\n")[1:-1]
