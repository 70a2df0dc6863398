"""Tables and placements folded, by name, into a case file's list of parts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from heatvae.case.overrides import name_of
from heatvae.case.refusal import listing
from heatvae.case.tables.entry import Entries, Entry
from heatvae.case.tables.hotspot import is_trace, read_trace
from heatvae.case.tables.part_table import read_part_table
from heatvae.case.tables.placement import is_placeholder, read_placement
from heatvae.errors import InputError

# Exports print angles such as 89.999 for a right angle.
_SQUARE_WITHIN_DEGREES = 0.01


class Merger:
    """By index into `parts`: `origins` holds the row that gave each key, under "" the row that
    last named the part, and `angles` a placement's angle where it is no multiple of 90."""

    def __init__(self, parts: list[dict[str, Any]], units: str, case_label: str) -> None:
        self.parts = [{str(k).strip().lower(): v for k, v in part.items()} for part in parts]
        self.units, self.case_label = units, case_label
        self.origins: dict[int, dict[str, str]] = defaultdict(dict)
        self.angles: dict[int, float] = {}
        self.placed: set[int] = set()
        self.notes: list[str] = []
        self.index = _index_by_name(self.parts)
        self.names = set(self.index)
        self.spelling = {name.casefold(): name for name in self.index}

    def merge(
        self,
        tables: Sequence[Path],
        placements: Sequence[Path],
        mirrored_bottom: bool,
        trace_load_cases: bool,
    ) -> None:
        placed = []
        for path in placements:
            read = read_placement(path, self.units, mirrored_bottom)
            placed += self.respelled(read)
        # A trace is found by its blocks' names, so those must be known first.
        for path in sorted(tables, key=is_trace):
            if is_trace(path):
                read = read_trace(path, self.spelling, trace_load_cases)
            else:
                read = read_part_table(path, self.units, self.spelling)
            for entry in self.distinct(self.respelled(read)):
                self.update(entry)
        placed = self.distinct(self.numbered(placed))
        if placements:
            self.drop_unplaced({entry.name for entry in placed})
        for entry in placed:
            self.place(entry)

    def respelled(self, read: Entries) -> list[Entry]:
        """Names match earlier files' in any letter case, unless one matches exactly."""
        self.notes += read.notes
        entries = [
            entry
            if entry.name in self.names
            else Entry(
                self.spelling.get(entry.name.casefold(), entry.name), entry.keys, entry.where
            )
            for entry in read.entries
        ]
        self.names.update(entry.name for entry in entries)
        self.spelling = {entry.name.casefold(): entry.name for entry in entries} | self.spelling
        return entries

    def distinct(self, entries: list[Entry]) -> list[Entry]:
        first: dict[str, Entry] = {}
        for entry in entries:
            if (other := first.setdefault(entry.name, entry)) is not entry:
                raise InputError(f"{entry.where}: {entry.name} is also in {other.where}; keep one")
        return entries

    def numbered(self, placed: list[Entry]) -> list[Entry]:
        """A repeated placeholder that nothing else names becomes `REF**#2`, `REF**#3` ..."""
        seen: Counter[str] = Counter()
        entries = []
        for entry in placed:
            seen[entry.name] += is_placeholder(entry.name) and entry.name not in self.index
            suffix = f"#{seen[entry.name]}" if seen[entry.name] > 1 else ""
            entries.append(Entry(entry.name + suffix, entry.keys, entry.where))
        if repeated := [name for name, count in seen.items() if count > 1]:
            self.notes.append(f"Repeated placeholder names were numbered: {listing(repeated)}.")
        return entries

    def slot(self, name: str) -> int:
        if name not in self.index:
            self.index[name] = len(self.parts)
            self.parts.append({"name": name})
        return self.index[name]

    def update(self, entry: Entry) -> None:
        index = self.slot(entry.name)
        for key, other in (("size", "diameter"), ("diameter", "size")):
            if key in entry.keys:
                self.parts[index].pop(other, None)
        self.parts[index] |= entry.keys
        self.origins[index] |= dict.fromkeys(("", *entry.keys), entry.where)

    def drop_unplaced(self, placed: set[str]) -> None:
        """A table may list parts that are not fitted, but only if they make no heat."""
        dropped = {}
        for name, index in self.index.items():
            part, origins = self.parts[index], self.origins[index]
            if name in placed or part.get("at") is not None:
                continue
            if _has_power(part):
                near = get_close_matches(name, placed, n=1, cutoff=0.7)
                raise InputError(
                    f"{origins.get('power', self.case_label)}: {name} has power but is in no "
                    "placement file; add the file that places it, give its position, or correct "
                    "the name" + (f" ({near[0]} is placed)" if near else "")
                )
            if origins:
                dropped[name] = index
        if not dropped:
            return
        self.notes.append(f"Left out, with no power and no position: {listing(list(dropped))}.")
        gone = set(dropped.values())
        kept = [index for index in range(len(self.parts)) if index not in gone]
        self.parts = [self.parts[index] for index in kept]
        self.origins = defaultdict(dict, {new: self.origins[old] for new, old in enumerate(kept)})
        self.index = _index_by_name(self.parts)

    def place(self, entry: Entry) -> None:
        index = self.slot(entry.name)
        part, keys = self.parts[index], dict(entry.keys)
        if "rotation" in keys:
            angle = keys.pop("rotation") % 360
            square = 90 * round(angle / 90)
            if abs(angle - square) <= _SQUARE_WITHIN_DEGREES:
                keys["rotation"] = square
            else:
                self.angles[index] = angle
        if part.get("size") or part.get("diameter"):
            keys.pop("size", None)
        if part.get("package"):
            keys.pop("package", None)
        part |= keys
        for key, default in (("power", 0.0), ("fixed", True)):
            if part.get(key) is None:
                part[key] = default
        self.origins[index] = {"": entry.where, **self.origins[index]}
        self.origins[index] |= dict.fromkeys(entry.keys.keys() & {*keys, "rotation"}, entry.where)
        self.placed.add(index)


def _has_power(part: dict[str, Any]) -> bool:
    power = part.get("power")
    watts = power.values() if isinstance(power, dict) else [power]
    return any(str(value).strip("0.,") for value in watts if value is not None)


def _index_by_name(parts: list[dict[str, Any]]) -> dict[str, int]:
    return {name: index for index, part in enumerate(parts) if (name := name_of(part))}
