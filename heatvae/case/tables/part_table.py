"""A spreadsheet of parts: powers, sizes, resistances and limits, by name."""

import re
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from heatvae.case.limits import MAX_PARTS
from heatvae.case.refusal import listing, quoted
from heatvae.case.tables import quantities as q
from heatvae.case.tables.columns import (
    RESISTANCES,
    CellReader,
    Column,
    find_columns,
    known_keys,
    letters,
)
from heatvae.case.tables.designators import designators
from heatvae.case.tables.entry import Entries, Entry
from heatvae.case.tables.table import Table, read_table
from heatvae.errors import InputError

_POWER_WORD = re.compile(r"(?<![a-z])(power dissipation|dissipation|power|pd|p)(?![a-z])", re.I)
_NOT_HEAT = re.compile(r"rat(ed|ing)|density|total|tot\b|supply|rail|out|dbm|%|/", re.IGNORECASE)
_ONE_POWER = {"max", "maximum", "typ", "typical", "peak", "avg", "average", "mean", "nominal"}
_TO_AMBIENT = re.compile(r"(th|theta|^r|resistance)ja|junction(to)?amb")
_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "1", "x", "wahr", "ja", "vrai", "oui"), True),
    **dict.fromkeys(("false", "no", "n", "0", "falsch", "nein", "faux", "non"), False),
}
_TOTALS = {"total", "totals", "sum", "subtotal", "grandtotal", "totalpower"}
_NOT_GIVEN = {"", "-", "–", "—", "n/a", "na"}


def read_part_table(path: Path, units: str, known: Container[str]) -> Entries:
    """`known` holds the case-folded names of the parts met so far."""
    table = read_table(path, _score, "a name column (Ref, Designator or Name) and Power (W)")
    columns = find_columns(table)
    if "power" not in columns:
        columns |= _load_case_columns(table)
    reader = _PartRows(table, columns, units)
    result, shared = Entries(), False
    rows_by_name: dict[str, int] = {}
    for row in range(len(table.rows)):
        if reader.is_total(row, known):
            result.notes.append(f"{table.where(row)} is read as a total, not as a part.")
            continue
        names = reader.names(row, known)
        keys = reader.keys(row, len(names))
        shared |= len(names) > 1 and "power" in keys
        for name in names:
            if name in rows_by_name:
                first = table.row_numbers[rows_by_name[name]]
                raise InputError(f"{table.where(row)}: {name} is also in row {first}; keep one")
            rows_by_name[name] = row
            result.entries.append(Entry(name, keys, table.where(row)))
        if len(result.entries) > MAX_PARTS:
            raise InputError(f"{table.where(row)}: over the limit of {MAX_PARTS:,} parts")
    if shared:
        result.notes.append(f"{path}: where a row names several parts, each has the row's power.")
    result.notes += reader.unit_notes() + reader.column_notes()
    return result


def _score(header: Sequence[str]) -> int:
    keys = known_keys(header)
    score = len(keys) + any(_POWER_WORD.search(heading) for heading in header)
    return score if "name" in keys and score > 1 else 0


def _load_case_columns(table: Table) -> dict[str, Column]:
    """`Power idle (W)` and `Power full (W)` are two load cases."""
    found: dict[str, Column] = {}
    doubtful = []
    for index, heading in enumerate(table.header):
        words, unit = q.split_heading(heading)
        if unit not in q.POWER and (unit or not _POWER_WORD.search(words)):
            continue
        doubtful.append(heading)
        name = " ".join(_POWER_WORD.sub("", words).strip(" _:.-()[]").split())
        if name and not _NOT_HEAT.search(name) and f"power:{name}" not in found:
            found[f"power:{name}"] = Column(index, unit)
    if len(found) > 1:
        return found
    for key, column in found.items():
        if column.unit or key.partition(":")[2].lower() in _ONE_POWER:
            return {"power": column}
    if doubtful:
        raise InputError(
            f"{table.source}: cannot tell whether {quoted(doubtful[0])} is the heat of one part; "
            "if it is, head it Power (W) or Power (mW), and if not, remove it"
        )
    return {}


class _PartRows(CellReader):
    def __init__(self, table: Table, columns: dict[str, Column], units: str) -> None:
        if "to case" in columns and "to board" in columns:
            raise InputError(
                f"{table.source}: has both a junction-to-case and a junction-to-board column; "
                "head the one that leads to the plate Rth (K/W), and remove the other"
            )
        self.pairs = {
            key: pair
            for key, prefix in (("size", ""), ("body", "body "))
            if (pair := _extent_pair(table, columns, prefix))
        }
        if ("x" in columns) != ("y" in columns):
            raise InputError(f"{table.source}: has only one of the columns X and Y; add the other")
        self.pairs |= {"at": ("x", "y")} if "x" in columns else {}
        if "resistance" in columns:  # The whole path, so a part of it must not be added again.
            for key in ("to case", "to board"):
                columns.pop(key, None)
        self.load_cases = {key: key[6:] for key in columns if key.startswith("power:")}
        super().__init__(table, columns, units)

    def column_notes(self) -> list[str]:
        used = {column.index for column in self.columns.values()}
        unused = [head for i, head in enumerate(self.table.header) if head and i not in used]
        to_ambient = [heading for heading in unused if _TO_AMBIENT.search(letters(heading))]
        others = [heading for heading in unused if heading not in to_ambient]
        notes = [
            f"{self.table.source}: {heading} is junction-to-ambient, so it is not a resistance "
            "to the plate and is not used."
            for heading in to_ambient
        ]
        return notes + [f"{self.table.source}: columns not used: {listing(others)}."] * bool(others)

    def is_total(self, row: int, known: Container[str]) -> bool:
        name = self.text(row, "name")
        label = name or next(cell for cell in self.table.rows[row] if cell)
        return letters(label) in _TOTALS and name.casefold() not in known

    def names(self, row: int, known: Container[str]) -> list[str]:
        try:
            names = designators(self.text(row, "name"), known)
        except ValueError as error:
            raise self.refusal(row, "name", error) from None
        if not names:
            raise self.refusal(row, "name", "is empty; name the part, or delete the row")
        return names

    def keys(self, row: int, names: int) -> dict[str, Any]:
        given = {key for key in self.columns if self.text(row, key).lower() not in _NOT_GIVEN}
        keys: dict[str, Any] = {}
        if "power" in self.columns:
            keys["power"] = self.power(row, "power")
        elif self.load_cases:
            keys["power"] = {name: self.power(row, key) for key, name in self.load_cases.items()}
        for key in given.intersection(("diameter", "limit", "rotation")):
            keys[key] = self.number(row, key)
        for key in given.intersection(("size", "body", "at")):
            keys[key] = self.pair_in_cell(row, key)
        for key, pair in self.pairs.items():
            if given.intersection(pair):
                keys[key] = [self.number(row, half) for half in pair]
        for key in given.intersection(("fixed", "rotatable", "through")):
            keys[key] = self.flag(row, key)
        if path := [key for key in RESISTANCES if key in given]:
            keys["resistance"] = [self.number(row, key) for key in path]
        if "side" in given:
            keys["side"] = self.side(row)
        if "package" in given:
            keys["package"] = self.text(row, "package")
        if "count" in given and (count := self.number(row, "count")) != names:
            if names > 1:
                problem = f"is {count:g} but the row names {names} parts; correct one of them"
                raise self.refusal(row, "count", problem)
            keys["count"] = count
        return keys

    def power(self, row: int, key: str) -> float:
        if not self.text(row, key):
            problem = f"is empty for {self.text(row, 'name')}; give its power, or 0 for none"
            raise self.refusal(row, key, problem)
        return self.number(row, key)

    def flag(self, row: int, key: str) -> bool:
        cell = self.text(row, key)
        if cell.lower() not in _FLAGS:
            raise self.refusal(row, key, f"got {quoted(cell)}; use yes or no")
        return _FLAGS[cell.lower()]

    def pair_in_cell(self, row: int, key: str) -> list[float]:
        cell = self.text(row, key)
        halves = [half.strip() for half in re.split("[xX×*;]|, ", cell.strip("[]()"))]
        if len(halves) != 2:
            raise self.refusal(row, key, f"got {quoted(cell)}; give two lengths, as in 5 x 6")
        first = halves[0] + ("" if q.cell_unit(halves[0]) else q.cell_unit(halves[1]))
        return [self.number(row, key, first), self.number(row, key, halves[1])]


def _extent_pair(table: Table, columns: dict[str, Column], prefix: str) -> tuple[str, ...]:
    """Beside a length and a width, a height is how tall the part stands, and is dropped."""
    keys = [prefix + key for key in ("length", "width", "height") if prefix + key in columns]
    if len(keys) == 3:
        del columns[keys.pop()]
    if keys == [prefix + "height"]:
        del columns[keys.pop()]
    if len(keys) == 1:
        problem = f"has a {keys[0]} column alone; give {prefix}width and {prefix}height"
        raise InputError(f"{table.source}: {problem}")
    return tuple(keys)
