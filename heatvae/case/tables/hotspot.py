"""HotSpot's floorplans (.flp, in metres) and power traces (.ptrace, in watts)."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from heatvae.case.limits import LENGTH_RANGE, MAX_LOAD_CASES, MAX_PARTS, MAX_POWER, MAX_TABLE_BYTES
from heatvae.case.model import METRES_PER_UNIT
from heatvae.case.numbers import parse_number
from heatvae.case.refusal import listing
from heatvae.case.tables.dialect import Span
from heatvae.case.tables.entry import Entries, Entry
from heatvae.case.tables.table import read_table
from heatvae.case.text import decode, read_bytes, split_lines, tidy_name
from heatvae.errors import InputError

# HotSpot prints six decimals, so a block's far edge can pass its neighbour's by one micrometre.
_ROUNDING = 1e-6
_SEPARATED_BY_SPACE = re.compile(r'[^\s;"]+')
_SEPARATED_BY_COMMA = re.compile(r'[^\s,"]+')


@dataclass
class Block:
    """`spans` locates the width, height, left and bottom in the line; `line` counts from 0."""

    name: str
    line: int
    spans: list[Span]
    size: list[float]
    corner: list[float]
    own_material: bool
    trimmed: bool = False


def is_floorplan(path: Path) -> bool:
    return path.suffix.lower() == ".flp"


def is_trace(path: Path) -> bool:
    return path.suffix.lower() == ".ptrace"


def read_blocks(path: Path) -> list[Block]:
    lines = split_lines(decode(read_bytes(path, MAX_TABLE_BYTES), path)[0])
    blocks: list[Block] = []
    for index, line in enumerate(lines):
        cells = list(_SEPARATED_BY_SPACE.finditer(line.partition("#")[0]))
        if len(cells) < 5 and "," in line:
            cells = list(_SEPARATED_BY_COMMA.finditer(line.partition("#")[0]))
        is_title = not blocks and not (cells[1:] and re.match(r"[-+.,]?\d", cells[1][0]))
        if not cells or is_title:
            continue
        try:
            if not 5 <= len(cells) <= 7:
                raise ValueError("give a name, width, height, left x and bottom y, in metres")
            if len(blocks) == MAX_PARTS:
                raise ValueError(f"over the limit of {MAX_PARTS:,} blocks; merge some")
            numbers = [parse_number(cell[0]) for cell in cells[1:]]
            if max(map(abs, numbers[:4])) > LENGTH_RANGE[1]:
                raise ValueError("is over a kilometre; a floorplan is always in metres")
        except ValueError as error:
            raise InputError(f"{path} row {index + 1}: {error}") from None
        spans = [cell.span() for cell in cells[1:5]]
        blocks.append(
            Block(tidy_name(cells[0][0]), index, spans, numbers[:2], numbers[2:4], len(cells) > 5)
        )
    if not blocks:
        raise InputError(f"{path}: has no blocks; give name, width, height, left x and bottom y")
    _trim_rounding(blocks, 0)
    _trim_rounding(blocks, 1)
    return blocks


def read_floorplan(path: Path, units: str) -> Entries:
    blocks, unit = read_blocks(path), METRES_PER_UNIT[units]
    result = Entries()
    if trimmed := [block.name for block in blocks if block.trimmed]:
        result.notes.append(f"{path}: trimmed by 1 um of rounding overlap: {listing(trimmed)}.")
    if any(block.own_material for block in blocks):
        result.notes.append(f"{path}: blocks' own heat capacity and resistivity are not used.")
    for block in blocks:
        at = [(low + size / 2) / unit for low, size in zip(block.corner, block.size, strict=True)]
        keys = {"at": at, "size": [size / unit for size in block.size], "rotation": 0.0}
        result.entries.append(Entry(block.name, keys, f"{path} row {block.line + 1}"))
    return result


def _trim_rounding(blocks: list[Block], axis: int) -> None:
    """Shortens the blocks that reach one printed digit into a neighbour."""
    starting_at = defaultdict(list)
    for block in blocks:
        starting_at[round(block.corner[axis], 12)].append(block)
    across = 1 - axis
    for block in blocks:
        low, high = block.corner[across], block.corner[across] + block.size[across]
        reach = round(block.corner[axis] + block.size[axis] - _ROUNDING, 12)
        if block.size[axis] > 20 * _ROUNDING and any(
            other.corner[across] < high and other.corner[across] + other.size[across] > low
            for other in starting_at.get(reach, ())
        ):
            block.size[axis] -= _ROUNDING
            block.trimmed = True


def read_trace(path: Path, known: Container[str], load_cases: bool) -> Entries:
    """Each block's mean power, or with `load_cases` one load case for each row."""

    def score(header: Sequence[str]) -> int:
        return sum(tidy_name(heading).casefold() in known for heading in header)

    table = read_table(path, score, "the names of the blocks in the floorplan (--placement)")
    columns = [index for index, name in enumerate(table.header) if name]
    for index in set(range(len(table.header))).difference(columns):
        if any(row[index] for row in table.rows):
            raise InputError(f"{path}: column {index + 1} has no heading; give its block's name")
    powers = table.numbers(columns)
    for row, column in np.argwhere(~((powers >= 0) & (powers <= MAX_POWER))).tolist():
        raise table.refusal(row, columns[column], f"give a power from 0 to {MAX_POWER:g} W")
    if load_cases and len(powers) > MAX_LOAD_CASES:
        problem = f"{len(powers):,} rows are over the limit of {MAX_LOAD_CASES:,} load cases"
        raise InputError(f"{path}: {problem}; keep the hottest rows, or use the mean")
    use = "is a load case" if load_cases else "counts equally in the mean powers"
    result = Entries(notes=[f"{path}: each of the {len(powers):,} rows {use}."])
    labels = [f"row {number}" for number in range(1, len(powers) + 1)] if load_cases else []
    for index, watts in zip(columns, powers.T, strict=True):
        power = dict(zip(labels, watts.tolist(), strict=True)) if labels else float(watts.mean())
        where = f"{path} column {index + 1}"
        result.entries.append(Entry(tidy_name(table.header[index]), {"power": power}, where))
    return result
