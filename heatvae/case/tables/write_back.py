"""A KiCad or HotSpot placement file again, byte for byte, but for the parts that moved."""

import codecs
import math
import re
from collections.abc import Iterator
from pathlib import Path

from heatvae.case.geometry import tolerance
from heatvae.case.limits import MAX_TABLE_BYTES
from heatvae.case.model import Case, Part
from heatvae.case.tables.columns import letters
from heatvae.case.tables.dialect import Span
from heatvae.case.tables.entry import Entry
from heatvae.case.tables.hotspot import is_floorplan, read_blocks
from heatvae.case.tables.placement import Export, is_placeholder
from heatvae.case.tables.quantities import LENGTH
from heatvae.case.tables.table import Table
from heatvae.case.tables.write import moved_parts, turn
from heatvae.case.text import decode, read_bytes

_NUMBER = re.compile(r'(?:[^\s"].*)?\d[.,]?')
_AFTER_LINE_BREAK = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
# Longest first, since UTF-32's mark starts with UTF-16's.
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def rewritten_placement(
    path: str | Path, before: Case, after: Case, mirrored_bottom: bool = False
) -> bytes | None:
    """None for other formats, whose further columns, such as pad positions, would go stale."""
    path = Path(path)
    export = None if is_floorplan(path) else Export(path, before.units, mirrored_bottom)
    if export and not _is_kicad(export):
        return None
    content = read_bytes(path, MAX_TABLE_BYTES)
    text, encoding = decode(content, path)
    lines = _AFTER_LINE_BREAK.split(text)
    if export and not _one_row_to_a_line(export.table, lines):
        return None
    moves = _Moves(before, after)
    edits = _export_edits(export, lines, moves) if export else _floorplan_edits(path, moves)
    for index, values, metres in list(edits):
        # Enough digits that parts which touch do not come back overlapping.
        decimals = math.ceil(-math.log10(tolerance(after.plate) / 10 / metres))
        for span in sorted(values, reverse=True):
            mark = export.decimal_mark if export else ""
            lines[index] = _replaced(lines[index], span, values[span], decimals, mark)
    bom = next((bom for bom in _MARKED_ENCODINGS if content.startswith(bom)), b"")
    return bom + "".join(lines).encode(_MARKED_ENCODINGS.get(bom, encoding))


def _is_kicad(export: Export) -> bool:
    heading = export.table.header[export.columns["x"].index]
    return letters(heading).startswith("posx") and not export.table.from_workbook


def _one_row_to_a_line(table: Table, lines: list[str]) -> bool:
    """True of what KiCad writes; a spreadsheet may have added cells with line breaks."""
    rows = zip(table.row_numbers, table.rows, strict=True)
    try:
        return all(table.dialect.cells(lines[number - 1]) == row for number, row in rows)
    except ValueError:
        return False


class _Moves:
    def __init__(self, before: Case, after: Case) -> None:
        self.before = before
        self.by_name = {old.name: (old, new) for old, new in moved_parts(before, after)}
        self.spelling = {part.name.casefold(): part.name for part in before.parts}
        self.names = {part.name for part in before.parts}

    def named(self, name: str) -> tuple[Part, Part] | None:
        exact = name if name in self.names else self.spelling.get(name.casefold(), name)
        return self.by_name.get(exact)

    def of(self, entry: Entry) -> tuple[Part, Part] | None:
        if not is_placeholder(entry.name):
            return self.named(entry.name)
        at = [value * self.before.unit_length for value in entry.keys["at"]]
        for name, (old, new) in self.by_name.items():
            here = old.at and math.dist(old.at, at) <= tolerance(self.before.plate)
            if here and name.casefold().partition("#")[0] == entry.name.casefold():
                return old, new
        return None


# A line's index, the new values of its cells, and the metres in their unit.
_Edit = tuple[int, dict[Span, float], float]


def _export_edits(export: Export, lines: list[str], moves: _Moves) -> Iterator[_Edit]:
    table = export.table
    for row, number in enumerate(table.row_numbers):
        entry = export.entry(row)
        old, new = moves.of(entry) or (None, None)
        if old is None or new is None or new.at is None:
            continue
        spans = table.dialect.cell_spans(lines[number - 1].rstrip("\r\n"))
        columns = export.columns
        span = {key: spans[columns[key].index] for key in ("x", "y", "rotation") if key in columns}
        metres = [LENGTH[export.length_unit(key, export.text(row, key))][0] for key in "xy"]
        values = {
            span["x"]: export.x_sign(row) * new.at[0] / metres[0],
            span["y"]: new.at[1] / metres[1],
        }
        if turn(old, new) and "rotation" in span:
            # KiCad's angles run from just over -180 to 180.
            values[span["rotation"]] = 180 - (180 - entry.keys["rotation"] - turn(old, new)) % 360
        yield number - 1, values, max(metres)


def _floorplan_edits(path: Path, moves: _Moves) -> Iterator[_Edit]:
    for block in read_blocks(path):
        _, new = moves.named(block.name) or (None, None)
        if new is None or new.at is None:
            continue
        width, height = new.turned((block.size[0], block.size[1]))
        values = width, height, new.at[0] - width / 2, new.at[1] - height / 2
        yield block.line, dict(zip(block.spans, values, strict=True)), 1.0


def _replaced(line: str, span: Span, value: float, decimals: int, mark: str) -> str:
    """Keeps the cell's quotes, unit and decimal mark, its decimals, and where it can its column."""
    old = _NUMBER.search(line, *span)
    assert old is not None, "the cell was read as a number"
    whole, _, fraction = f"{round(value, decimals) + 0.0:.{max(decimals, 1)}f}".partition(".")
    old_fraction = re.search(r"[.,](\d*)", old[0])
    fraction = fraction.rstrip("0").ljust(len(old_fraction[1]) if old_fraction else 0, "0")
    fraction += "0" * (len(fraction) == 3)  # Three decimals could be read as a thousands group.
    mark = old_fraction[0][0] if old_fraction else mark or "."
    new = whole + (mark + fraction if fraction else "")
    left = line[: old.start()]
    if left.endswith("  "):
        left = left.rstrip(" ")
        new = " " + new.rjust(old.end() - len(left) - 1)
    return left + new + line[old.end() :]
