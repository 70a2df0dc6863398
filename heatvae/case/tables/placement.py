"""Pick-and-place exports: KiCad, Altium, EasyEDA, JLCPCB and others with the same columns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from heatvae.case.limits import MAX_PARTS
from heatvae.case.tables.columns import CellReader, find_columns, known_keys
from heatvae.case.tables.designators import clean_name
from heatvae.case.tables.entry import Entries, Entry
from heatvae.case.tables.hotspot import is_floorplan, read_floorplan
from heatvae.case.tables.table import read_table
from heatvae.errors import InputError

_KEYS = ("name", "x", "y", "rotation", "side", "package")


def read_placement(path: Path, units: str, mirrored_bottom: bool = False) -> Entries:
    if is_floorplan(path):
        return read_floorplan(path, units)
    export = Export(path, units, mirrored_bottom)
    entries = [export.entry(row) for row in range(len(export.table.rows))]
    return Entries(entries, export.unit_notes())


def is_placeholder(name: str) -> bool:
    """Logos and parts not yet annotated have names such as `REF**` and `R?`, which may repeat."""
    return "*" in name or "?" in name


def _score(header: Sequence[str]) -> int:
    keys = known_keys(header)
    return len(keys) if keys >= {"name", "x", "y"} else 0


class Export(CellReader):
    def __init__(self, path: Path, units: str, mirrored_bottom: bool) -> None:
        table = read_table(path, _score, "Designator, Mid X, Mid Y, Rotation and Layer")
        if len(table.rows) > MAX_PARTS:
            raise InputError(f"{path}: is over the limit of {MAX_PARTS:,} parts; remove some rows")
        super().__init__(table, find_columns(table, _KEYS), units)
        self.mirrored_bottom = mirrored_bottom
        if mirrored_bottom and "side" not in self.columns:
            raise InputError(f"{path}: --mirrored-bottom needs a Side column; add one")

    def x_sign(self, row: int) -> int:
        return -1 if self.mirrored_bottom and self.side(row) == "bottom" else 1

    def entry(self, row: int) -> Entry:
        name = clean_name(self.text(row, "name"))
        if not name:
            raise self.refusal(row, "name", "is empty; name the part, or delete the row")
        x, y = self.number(row, "x"), self.number(row, "y")
        keys: dict[str, Any] = {"at": [self.x_sign(row) * x, y]}
        if "side" in self.columns:
            keys["side"] = self.side(row)
        if "rotation" in self.columns:
            keys["rotation"] = self.number(row, "rotation")
        if package := self.text(row, "package"):
            keys["package"] = package
        return Entry(name, keys, self.table.where(row))
