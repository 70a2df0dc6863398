"""What each heading of a part table or a placement export means."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from heatvae.case.refusal import quoted
from heatvae.case.tables import quantities as q
from heatvae.case.tables.table import Table
from heatvae.errors import InputError

# Headings as bare lower-case letters. Where a table has two for one key, the earlier group wins.
_HEADINGS = {
    "name": "ref refs refdes designator designators reference references referencedesignator "
    "referencedesignators | name partname block | part parts component components device id",
    "power": "power pd pdiss ploss dissipation powerdissipation dissipatedpower powerloss loss "
    "losses heat heatload powereach powerperpart | p watts",
    "x": "midx centerx centrex xcenter xcentre | x posx xpos positionx xposition locationx atx",
    "y": "midy centery centrey ycenter ycentre | y posy ypos positiony yposition locationy aty",
    "at": "at position",
    "rotation": "rotation rot angle orientation rotate",
    "side": "side layer tb face",
    "package": "package footprint pkg | case pattern",
    "size": "size dimensions",
    "width": "width sizex xsize | w",
    "height": "height sizey ysize | h",
    "length": "length | l",
    "diameter": "diameter dia",
    "body": "body bodysize",
    "body width": "bodywidth bodyw bodyx",
    "body height": "bodyheight bodyh bodyy",
    "body length": "bodylength bodyl",
    "resistance": "rth thermalresistance rtheta theta | resistance",
    "to case": "rthjc rthetajc thetajc rjc rthjcbot rthjcbottom junctiontocase rthjunctiontocase",
    "to board": "rthjb rthetajb thetajb rjb junctiontoboard rthjunctiontoboard rthjs rthjsp rthjmb",
    "interface": "rthcs rthetacs thetacs rcs rthch rthpad rthtim casetosink",
    "limit": "limit tjmax maxtj tjlimit tmax maxtemp maxtemperature temperaturelimit "
    "maxjunctiontemperature maxjunctiontemp",
    "count": "count qty quantity",
    "fixed": "fixed | locked",
    "rotatable": "rotatable",
    "through": "through throughhole",
}
_KEY_AND_RANK = {
    heading: (key, rank)
    for key, groups in _HEADINGS.items()
    for rank, group in enumerate(groups.split("|"))
    for heading in group.split()
}
RESISTANCES = ("resistance", "to case", "to board", "interface")
EXTENTS = ("width", "height", "length", "body width", "body height", "body length")
LENGTHS = ("x", "y", "at", "size", "diameter", "body", *EXTENTS)
UNITS: dict[str, q.Units] = {
    "power": q.POWER,
    "limit": q.TEMPERATURE,
    "rotation": q.ANGLE,
    "count": {},
    **dict.fromkeys(RESISTANCES, q.RESISTANCE),
    **dict.fromkeys(LENGTHS, q.LENGTH),
}
_SIDES = {
    **dict.fromkeys(("top", "t", "toplayer", "topside", "f", "fcu", "front"), "top"),
    **dict.fromkeys(("bottom", "b", "bottomlayer", "bottomside", "bot", "bcu", "back"), "bottom"),
}


@dataclass(frozen=True)
class Column:
    index: int
    unit: str = ""


@lru_cache(maxsize=4096)
def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower().replace("θ", "theta").replace("ϴ", "theta"))


@lru_cache(maxsize=4096)
def _meaning(heading: str) -> tuple[str, int, str]:
    """The key, its rank and the unit. `Resistance (ohm)` and `Pd (K)` have no key."""
    words, unit = q.split_heading(heading)
    key, rank = _KEY_AND_RANK.get(letters(words), ("", 0))
    if key and (not unit or unit in UNITS.get(key, ())):
        return key, rank, unit
    return *_KEY_AND_RANK.get(letters(heading), ("", 0)), ""


def known_keys(header: Sequence[str]) -> set[str]:
    return {_meaning(heading[:200])[0] for heading in header} - {""}


def find_columns(table: Table, keys: Container[str] = _HEADINGS) -> dict[str, Column]:
    found: dict[str, Column] = {}
    ranks: dict[str, int] = {}
    meanings = [_meaning(heading[:200]) for heading in table.header]
    for index, (key, rank, unit) in sorted(enumerate(meanings), key=lambda item: item[1][1]):
        if key in keys and ranks.get(key) == rank:
            both = f"{quoted(table.header[found[key].index])} and {quoted(table.header[index])}"
            raise InputError(f"{table.source}: {both} both give the {key}; keep one of them")
        if key in keys and key not in found:
            found[key], ranks[key] = Column(index, unit), rank
    return found


class CellReader:
    """Reads a table's cells by key. Lengths come out in the case's unit, all else in SI."""

    def __init__(self, table: Table, columns: Mapping[str, Column], units: str) -> None:
        self.table, self.columns, self.units = table, columns, units
        stated = re.search(r"\bunits?(?: used)?\W{1,12}(\w+)", table.title, re.IGNORECASE)
        self.title_unit = q.unit_name(stated[1]) if stated else ""
        self.title_unit = self.title_unit if self.title_unit in q.LENGTH else ""
        self.assumed_unit = False
        numeric = [column.index for key, column in columns.items() if _kind(key) in UNITS]
        self.decimal_mark = table.decimal_mark(numeric)

    def text(self, row: int, key: str) -> str:
        return self.table.rows[row][self.columns[key].index] if key in self.columns else ""

    def refusal(self, row: int, key: str, problem: object) -> InputError:
        return self.table.refusal(row, self.columns[key].index, problem)

    def length_unit(self, key: str, cell: str) -> str:
        unit = q.cell_unit(cell) or self.columns[key].unit or self.title_unit
        self.assumed_unit |= not unit
        return unit or self.units

    def number(self, row: int, key: str, cell: str | None = None) -> float:
        cell = self.text(row, key) if cell is None else cell
        if not cell:
            raise self.refusal(row, key, "is empty; give a number")
        units = UNITS[_kind(key)]
        is_length = units is q.LENGTH
        unit = self.length_unit(key, cell) if is_length else self.columns[key].unit
        try:
            if is_length and unit == self.units:
                return q.quantity(cell, {unit: (1, 0)}, unit, self.decimal_mark)
            value = q.quantity(cell, units, unit, self.decimal_mark)
        except ValueError as error:
            raise self.refusal(row, key, error) from None
        return value / q.LENGTH[self.units][0] if is_length else value

    def side(self, row: int) -> str:
        cell = self.text(row, "side")
        if letters(cell) not in _SIDES:
            raise self.refusal(row, "side", f"got {quoted(cell)}; use top or bottom")
        return _SIDES[letters(cell)]

    def unit_notes(self) -> list[str]:
        note = f"{self.table.source} states no unit of length, so the case's is used: {self.units}."
        return [note] if self.assumed_unit else []


def _kind(key: str) -> str:
    """`power:idle` is a power."""
    return key.partition(":")[0]
