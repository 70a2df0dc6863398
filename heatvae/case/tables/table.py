"""The one reader of tables: CSV with any separator, aligned text, or xlsx."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heatvae.case.limits import MAX_TABLE_BYTES, MAX_TABLE_CELLS, MAX_TABLE_ROWS
from heatvae.case.numbers import decimal_mark_of, parse_number
from heatvae.case.tables.dialect import MAX_TITLE_LINES, Dialect, HeaderScore, find_header
from heatvae.case.tables.quantities import is_unit, split_heading, unit_name
from heatvae.case.tables.workbook import SIGNATURES, read_sheets
from heatvae.case.text import decode, read_bytes, split_lines
from heatvae.errors import InputError

_DIGITS = re.compile(r"[\d.,]*\d")
_CELLS_THAT_SHOW_THE_MARK = 5000


@dataclass(frozen=True)
class Table:
    """`rows` holds one cell per heading, without blank rows, comments or repeats of the header.
    `row_numbers` counts as an editor does, and `title` is the text above the header."""

    source: str
    dialect: Dialect
    rows: list[list[str]]
    row_numbers: list[int]
    title: str = ""
    from_workbook: bool = False

    @property
    def header(self) -> tuple[str, ...]:
        return self.dialect.header

    def where(self, row: int) -> str:
        return f"{self.source} row {self.row_numbers[row]}"

    def refusal(self, row: int, column: int, problem: object) -> InputError:
        return InputError(f"{self.where(row)}: {self.header[column]}: {problem}")

    def decimal_mark(self, columns: Iterable[int]) -> str:
        """The mark that these columns show, which settles a cell such as 1,200."""
        cells = (row[column] for column in columns for row in self.rows)
        marked = (_DIGITS.search(cell) for cell in cells if "," in cell or "." in cell)
        return decimal_mark_of(m[0] for m in islice(marked, _CELLS_THAT_SHOW_THE_MARK) if m)

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """`[rows, columns]`, with NaN where a cell is empty or says NaN."""
        mark = self.decimal_mark(columns)
        values = np.empty((len(self.rows), len(columns)))
        for index, column in enumerate(columns):
            values[:, index] = self._column(column, mark)
        return values

    def _column(self, column: int, mark: str) -> list[float]:
        cells = [row[column] or "nan" for row in self.rows]
        # Most columns hold one mark and no grouping, which float() reads ten times faster.
        if ("." if mark == "," else ",") not in "".join(cells):
            try:
                values = [float(cell.replace(",", ".")) for cell in cells]
                if not any(map(math.isinf, values)):
                    return values
            except ValueError:
                pass
        values = []
        for row, cell in enumerate(cells):
            try:
                values.append(math.nan if cell.lower() == "nan" else parse_number(cell, mark))
            except ValueError as error:
                raise self.refusal(row, column, error) from None
        return values


def read_table(path: str | Path, score: HeaderScore, wanted: str) -> Table:
    """The header is the row that `score` rates highest. `wanted` describes it for the message
    that says there is none."""
    path = Path(path)
    content = read_bytes(path, MAX_TABLE_BYTES)
    if content.startswith(SIGNATURES):
        table = _from_workbook(content, path, score)
    else:
        table = _from_text(split_lines(decode(content, path)[0]), path, score)
    if table is None:
        raise InputError(f"{path}: has no header row; add one with {wanted}")
    table = _with_units_row_folded(table)
    if not table.rows:
        raise InputError(f"{path}: has no rows under its header; add some, or leave the file out")
    return table


def _with_units_row_folded(table: Table) -> Table:
    """A row of units under the header becomes part of it: `Power` over `mW` is `Power (mW)`."""
    if not table.rows or not all(cell in ("", "-") or is_unit(cell) for cell in table.rows[0]):
        return table
    header = []
    for column, (heading, cell) in enumerate(zip(table.header, table.rows[0], strict=True)):
        unit, stated = cell.strip("()[]-"), split_heading(heading)[1]
        if unit and stated not in ("", unit_name(unit)):
            raise table.refusal(0, column, f"{unit} is not the heading's unit; keep one of them")
        header.append(f"{heading} ({unit})" if unit and not stated else heading)
    dialect = replace(table.dialect, header=tuple(header))
    return replace(table, dialect=dialect, rows=table.rows[1:], row_numbers=table.row_numbers[1:])


def _require_few(rows: int, dialect: Dialect, path: Path) -> None:
    if rows > MAX_TABLE_ROWS or rows * len(dialect.header) > MAX_TABLE_CELLS:
        limits = f"{MAX_TABLE_ROWS:,} rows or {MAX_TABLE_CELLS:,} cells"
        raise InputError(f"{path}: is over the limit of {limits}; split or shorten it")


def _from_text(lines: list[str], path: Path, score: HeaderScore) -> Table | None:
    found = find_header(lines, score)
    if found is None:
        return None
    header_index, dialect = found
    _require_few(len(lines), dialect, path)
    table = Table(str(path), dialect, [], [], "\n".join(lines[:header_index]))
    lines_read = header_index + 1

    def counted() -> Iterator[str]:
        nonlocal lines_read
        for line in lines[header_index + 1 :]:
            lines_read += 1
            yield line

    header, row_number = list(dialect.header), lines_read + 1
    try:
        for cells in dialect.split(counted()):
            if (row := dialect.fitted(cells)) and row != header:
                table.rows.append(row)
                table.row_numbers.append(row_number)
            row_number = lines_read + 1
    except ValueError as error:
        raise InputError(f"{path} row {row_number}: {error}") from None
    return table


def _from_workbook(content: bytes, path: Path, score: HeaderScore) -> Table | None:
    sheets = read_sheets(content, path)
    scores = {name: [*map(score, rows[:MAX_TITLE_LINES]), 0] for name, rows in sheets.items()}
    headed = [name for name in sheets if any(scores[name])]
    if not headed:
        return None
    if len(headed) > 1:
        problem = f"the sheets {', '.join(headed)} each hold a table"
        raise InputError(f"{path}: {problem}; hide all but one, or save each as a file")
    rows, start = sheets[headed[0]], int(np.argmax(scores[headed[0]]))
    width = max(map(len, rows))
    dialect = Dialect(tuple(rows[start] + [""] * (width - len(rows[start]))), "\t")
    _require_few(len(rows), dialect, path)
    title = "\n".join(" ".join(row) for row in rows[:start])
    table = Table(str(path), dialect, [], [], title, from_workbook=True)
    for number, cells in enumerate(rows[start + 1 :], start + 2):
        if (row := dialect.fitted(cells)) and cells != rows[start]:
            table.rows.append(row)
            table.row_numbers.append(number)
    return table
