"""Readings that arrive one line at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice

from heatvae.case.tables.dialect import MAX_TITLE_LINES, find_header
from heatvae.errors import InputError
from heatvae.inverse.readings import Header, Probes, Readings

SOURCE = "standard input"


class Stream:
    """Waits for the header. A title may mention a probe, and a stream cannot look ahead for a
    better line, so the header must name at least half of them."""

    def __init__(self, lines: Iterable[str], probes: Probes) -> None:
        self.lines = enumerate(lines, 1)
        for _, line in islice(self.lines, MAX_TITLE_LINES):
            found = find_header([line.rstrip("\r\n")], probes.score)
            if found and 2 * probes.score(found[1].header) >= len(probes.names):
                self.dialect = found[1]
                self.header = Header(SOURCE, self.dialect.header, probes)
                return
        raise InputError(f"{SOURCE}: has no header line; start with one that has {probes.wanted}")

    def blank(self) -> Readings:
        return self.header.readings([[""] * len(self.dialect.header)], [0])

    def __iter__(self) -> Iterator[tuple[Readings, str]]:
        """One row for every line, and what was wrong with it. A bad line must not end a monitor."""
        for number, line in self.lines:
            try:
                yield self._row(line, number), ""
            except InputError as error:
                yield self.blank(), str(error)
            except ValueError as error:
                yield self.blank(), f"{SOURCE} row {number}: {error}"

    def _row(self, line: str, number: int) -> Readings:
        cells = self.dialect.cells(line)
        if not cells or tuple(cells) == self.dialect.header or self.header.take_units(cells):
            return self.blank()
        return self.header.readings([cells], [number])
