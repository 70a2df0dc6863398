"""A logger's table or a Python mapping, as temperatures and the other columns' text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from heatvae.case.limits import TEMPERATURE_RANGE
from heatvae.case.refusal import listing
from heatvae.case.tables.quantities import TEMPERATURE, quantity, split_heading, unit_name
from heatvae.case.tables.table import read_table
from heatvae.case.text import tidy_name
from heatvae.errors import InputError
from heatvae.inverse.estimates import Floats

# A spreadsheet's last row may sum up the others. "Max" is left in: it may name a real load.
FOOTERS = {"total", "sum", "average", "mean"}


@dataclass
class Readings:
    """`values` is [rows, sensors] in C, NaN where missing; `carried` has a list for each of the
    other columns."""

    source: str
    sensors: list[str]
    values: Floats
    headings: list[str] = field(default_factory=list)
    carried: list[list[str]] = field(default_factory=list)


class Probes:
    """The case's named probes, as a table's headings may spell them."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self.spellings = {tidy_name(name).casefold(): name for name in names}
        self.spellings |= {tidy_name(name): name for name in names}
        self.wanted = f"a column for each probe of the case: {listing(self.names)}"

    def match(self, heading: str) -> tuple[str, str] | None:
        """The probe's name and the heading's unit."""
        for words, unit in ((tidy_name(heading), ""), split_heading(heading)):
            name = self.spellings.get(words) or self.spellings.get(words.casefold())
            if name and unit in ("", *TEMPERATURE):
                return name, unit
        return None

    def score(self, header: Sequence[str]) -> int:
        return len({match[0] for match in map(self.match, header) if match})


class Header:
    """Which columns hold which sensor, and in what unit."""

    def __init__(self, source: str, headings: Sequence[str], probes: Probes) -> None:
        self.source, self.headings = source, headings
        self.sensors: dict[str, int] = {}
        self.units: dict[int, str] = {}
        for column, match in enumerate(map(probes.match, headings)):
            if match and match[0] in self.sensors:
                raise InputError(f"{source}: two columns hold {match[0]}; rename or remove one")
            if match:
                self.sensors[match[0]], self.units[column] = column, match[1]
        self.others = [k for k in range(len(headings)) if k not in self.units]

    def take_units(self, row: Sequence[str]) -> bool:
        """Whether this is a row of units, which then hold for the rows below."""
        units = {k: unit_name(row[k].strip("()[]")) for k in self.units if row[k]}
        if not units or not all(unit in TEMPERATURE for unit in units.values()):
            return False
        self.units |= units
        return True

    def readings(self, rows: Sequence[Sequence[str]], numbers: Sequence[int]) -> Readings:
        values = np.column_stack([self._column(rows, numbers, k) for k in self.units])
        # Loggers mark an open or overloaded channel with a value such as -9999 or 9.9e37.
        values[(values < TEMPERATURE_RANGE[0]) | (values > TEMPERATURE_RANGE[1])] = np.nan
        headings = [self.headings[k] for k in self.others]
        carried = [[row[k] for row in rows] for k in self.others]
        return Readings(self.source, list(self.sensors), values, headings, carried)

    def _column(self, rows: Sequence[Sequence[str]], numbers: Sequence[int], column: int) -> Floats:
        unit, values = self.units[column], []
        factor, offset = TEMPERATURE.get(unit, (1, 0))
        for row, number in zip(rows, numbers, strict=True):
            try:  # No plate is thousands of degrees warm, so a comma is a decimal mark.
                values.append(float(row[column].replace(",", ".")) * factor + offset)
            except ValueError:
                values.append(self._unusual(row[column], number, column))
        return np.array(values)

    def _unusual(self, cell: str, number: int, column: int) -> float:
        if cell.startswith("#") or not any(map(str.isdigit, cell)):
            return math.nan
        try:
            return quantity(cell, TEMPERATURE, self.units[column], "," if "," in cell else ".")
        except ValueError as error:
            where = f"{self.source} row {number}: {self.headings[column]}"
            raise InputError(f"{where}: {error}, or leave the cell empty") from None


def read_readings(given: str | Path | Mapping[str, Any], probes: Probes) -> Readings:
    if isinstance(given, str | Path):
        table = read_table(given, probes.score, probes.wanted)
        header = Header(table.source, table.header, probes)
        first = int(header.take_units(table.rows[0]))
        footer = any(table.rows[-1][k].casefold().rstrip(":") in FOOTERS for k in header.others)
        moments = slice(first, -1 if footer and len(table.rows) > 1 else None)
        readings = header.readings(table.rows[moments], table.row_numbers[moments])
    else:
        readings = _from_mapping(given, probes)
    if np.isnan(readings.values).all():
        raise InputError(
            f"{readings.source}: holds no temperature under {listing(readings.sensors)}; "
            "give numbers in degrees C"
        )
    return readings


def _from_mapping(given: Mapping[str, Any], probes: Probes) -> Readings:
    if not hasattr(given, "items"):
        raise InputError("readings: give a table's path, or a mapping of probe name to values")
    columns = {str(name): np.atleast_1d(np.asarray(v, object)) for name, v in given.items()}
    if not probes.score(list(columns)):
        raise InputError(f"readings: names no probe; give {probes.wanted}")
    shapes = {column.shape for column in columns.values()}
    if len(shapes) > 1 or len(shapes.pop()) > 1:
        raise InputError("readings: give each name one value, or lists of one length")
    rows = [
        ["" if cell is None else str(cell).strip() for cell in row]
        for row in zip(*columns.values(), strict=True)
    ]
    return Header("readings", list(columns), probes).readings(rows, range(1, len(rows) + 1))
