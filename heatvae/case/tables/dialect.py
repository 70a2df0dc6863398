"""How a text table's lines split into cells, found from its header line."""

import csv
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

# How well a row of cells serves as the header: 0 for not at all, higher for better.
HeaderScore = Callable[[Sequence[str]], int]
Span = tuple[int, int]

MAX_TITLE_LINES = 100
_MAX_CHARACTERS_TO_HEADER = 1_000_000
DELIMITERS = ("\t", ";", ",", "|")
_WORD = re.compile(r'"[^"]*"(?!\S)|\S+')
# In aligned text a heading may hold a space, as in "Mid X", "Tj max" and "Power (mW)".
_HEADING = re.compile(
    r'"[^"]*"|(?:(?i:mid|ref|pad|center|tj) (?i:(?=[xy]\b|max)))?\S+(?: [(\[]\S+)?'
)


@dataclass(frozen=True)
class Dialect:
    """An empty `delimiter` means runs of spaces, and `spans` then says where the headings sit.

    To read a stream, give its first lines to `find_header` and each later one to `cells`.
    """

    header: tuple[str, ...]
    delimiter: str
    spans: tuple[Span, ...] = ()

    def cells(self, line: str) -> list[str]:
        """One cell per heading, or none for a blank line or a comment. Raises ValueError."""
        return self.fitted(next(self.split([line.rstrip("\r\n")]), []))

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Takes a line for each row, or several where a quoted cell holds line breaks."""
        if not self.delimiter:
            yield from ([_unquoted(line[a:b]) for a, b in self.cell_spans(line)] for line in lines)
            return
        padding = re.compile(f'" +(?=[{self.delimiter}]|$)')
        tidied = ("" if is_comment(line) else padding.sub('"', line) + "\n" for line in lines)
        try:
            rows = csv.reader(tidied, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            yield from ([cell.strip() for cell in row] for row in rows)
        except csv.Error:
            raise ValueError("a quotation mark is out of place; close or remove it") from None

    def fitted(self, cells: list[str]) -> list[str]:
        width = len(self.header)
        if not any(cells) or cells[0].startswith("```"):
            return []
        if len(cells) == width:
            return cells
        if any(cells[width:]):
            raise ValueError(
                f"has {len(cells)} cells under {width} headings; put quotes around a cell that "
                "holds the separator, and write numbers such as 1,200 as 1200 or 1.2"
            )
        return cells[:width] + [""] * (width - len(cells))

    def cell_spans(self, line: str) -> list[Span]:
        """Where each cell lies in a row of one line, quotes included."""
        if self.delimiter:
            cell = f'[{self.delimiter}]( *"(?:[^"]|"")*" *|[^{self.delimiter}]*)'
            matches = re.finditer(cell, self.delimiter + line)
            return [(match.start(1) - 1, match.end(1) - 1) for match in matches]
        words = [] if is_comment(line) else [match.span() for match in _WORD.finditer(line)]
        return words if len(words) in (0, len(self.spans)) else self._aligned(words)

    def _aligned(self, words: list[Span]) -> list[Span]:
        """Cells with spaces or nothing in them show only by lining up with their heading."""
        starts = [start for start, _ in self.spans]
        column_ending = {end: column for column, (_, end) in enumerate(self.spans)}
        cells: dict[int, Span] = {}
        for start, end in words:
            column = max(bisect_right(starts, start) - 1, 0)
            if start != starts[column] and end in column_ending:
                column = column_ending[end]
            elif start != starts[column] and column not in cells:
                raise ValueError(
                    f"has {len(words)} cells under {len(starts)} headings; fill in empty cells, "
                    "and put quotes around those with spaces"
                )
            cells[column] = cells.get(column, (start, end))[0], end
        return [cells.get(column, (0, 0)) for column in range(len(starts))]


def is_comment(line: str) -> bool:
    """`#1` may be a name, so a comment has a space or a second mark after its first."""
    return "#" in line and line.lstrip().lstrip('"')[:2].rstrip() in ("#", "##")


def find_header(lines: Sequence[str], score: HeaderScore) -> tuple[int, Dialect] | None:
    """The index of the best header among the first lines. Titles are words between spaces too,
    so spaces separate cells only where no other character does as well."""
    first = lines[:MAX_TITLE_LINES]
    scanned = bisect_right(list(accumulate(map(len, first))), _MAX_CHARACTERS_TO_HEADER)
    numbered = list(enumerate(first[:scanned]))

    def best(candidates: Iterable[tuple[int, Dialect]]) -> tuple[int, Dialect] | None:
        found = max(candidates, key=lambda candidate: score(candidate[1].header), default=None)
        return found if found and score(found[1].header) else None

    delimited = best((index, d) for index, line in numbered for d in _delimited_headers(line))
    if delimited:
        return best([delimited, (delimited[0], _spaced_header(lines[delimited[0]]))])
    return best((index, _spaced_header(line)) for index, line in numbered)


def _delimited_headers(line: str) -> Iterator[Dialect]:
    line = re.sub(r'^(\s*"?)#+ *(?=\w)', r"\1", line.rstrip("\r\n"))
    for delimiter in DELIMITERS:
        if delimiter in line:
            try:
                yield Dialect(tuple(next(Dialect((), delimiter).split([line]))), delimiter)
            except ValueError:
                continue


def _spaced_header(line: str) -> Dialect:
    uncommented = line.lstrip().lstrip("#")
    headings = list(_HEADING.finditer(line, len(line) - len(uncommented)))
    spans = [heading.span() for heading in headings]
    if spans and "#" in line[: spans[0][0]]:
        spans[0] = line.index("#"), spans[0][1]
    return Dialect(tuple(_unquoted(heading[0]) for heading in headings), "", tuple(spans))


def _unquoted(cell: str) -> str:
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
