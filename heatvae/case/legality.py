"""Whether a layout obeys its rules: exact geometry that shares nothing with the search."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import shapely
from numpy.typing import NDArray

from heatvae.case.gaps import Floats, Solids
from heatvae.case.geometry import body_shape, outline_shape, tolerance
from heatvae.case.model import SIDES, Case, Part
from heatvae.case.refusal import listing
from heatvae.errors import InputError

# Thousands of parts on one spot make millions of pairs. Those with a movable part come first.
MAX_LISTED_PAIRS = 10_000
_PARTS_PER_QUERY = 128


@dataclass(frozen=True)
class Violation:
    """`rule` is the case file's key. No search can mend one that is `fixed_only`."""

    rule: str
    parts: tuple[str, ...]
    message: str
    fixed_only: bool = False


def violations(case: Case) -> list[Violation]:
    """Every broken rule. A part with no position or no known body is one too."""
    broken = _Rules(case, -math.inf, -tolerance(case.plate)).findings()
    return [*_unknowns(case), *broken, *_off_lattice(case)]


def binding(case: Case, slack: float) -> list[Violation]:
    """The rules on movable parts that hold with less than `slack` metres to spare."""
    tight = _Rules(case, -tolerance(case.plate), slack).findings()
    return [finding for finding in tight if not finding.fixed_only]


def wirelength(case: Case) -> float:
    """The weighted half-perimeter length of all nets in metres, over the parts that are placed."""
    total = 0.0
    for net in case.rules.nets:
        if centres := [at for index in net.parts if (at := case.parts[index].at)]:
            total += net.weight * sum(max(axis) - min(axis) for axis in zip(*centres, strict=True))
    return total


def require_bodies(case: Case) -> None:
    """Refuses a case whose layouts cannot be checked, because some parts have no size."""
    by_package = defaultdict(list)
    for part in case.parts:
        if part.body is None:
            by_package[part.package or "(no package)"].append(part.name)
    if by_package:
        lines = [f"  {name}: {listing(parts, 4)}" for name, parts in sorted(by_package.items())]
        raise InputError(
            f"{case.name}: these packages have no known size, so no layout can be checked. Add "
            f"each to packages as NAME: [width, height] in {case.units}, or set "
            "rules.default_body:\n" + "\n".join(lines)
        )


def _finding(rule: str, parts: Sequence[Part], message: str) -> Violation:
    names = tuple(part.name for part in parts)
    return Violation(rule, names, message, all(part.fixed for part in parts))


def _unknowns(case: Case) -> Iterator[Violation]:
    if unplaced := [part.name for part in case.parts if part.at is None]:
        yield Violation("at", tuple(unplaced), f"no position is given for {listing(unplaced)}")
    if unsized := [part.name for part in case.parts if part.body is None]:
        message = f"overlaps cannot be checked: the size of {listing(unsized)} is unknown"
        yield Violation("body", tuple(unsized), message, all(part.fixed for part in case.parts))


def _off_lattice(case: Case) -> Iterator[Violation]:
    if case.rules.lattice is None:
        return
    counts = np.array(case.rules.lattice)
    pitch = np.array(case.plate.size) / counts
    occupants = defaultdict(list)
    for part in case.parts:
        if part.at is None:
            continue
        offset = np.subtract(part.at, case.plate.origin)
        cell = np.clip(offset // pitch, 0, counts - 1)
        miss = math.hypot(*(offset - (cell + 0.5) * pitch))
        if miss > tolerance(case.plate):
            message = f"{part.name} is {_length(case, miss)} from the nearest cell centre"
            yield _finding("lattice", [part], message)
        else:
            occupants[tuple(cell)].append(part)
    for parts in occupants.values():
        if len(parts) > 1:
            yield _finding("lattice", parts, f"{listing([p.name for p in parts])} share a cell")


def _length(case: Case, metres: float) -> str:
    rounded = 0.0 if abs(metres) <= tolerance(case.plate) else metres
    return f"{rounded / case.unit_length:.6g} {case.units}"


class _Rules:
    """Finds the rules whose spare length is at least `low` and under `high`."""

    def __init__(self, case: Case, low: float, high: float) -> None:
        self.case, self.low, self.high = case, low, high
        self.tolerance = tolerance(case.plate)
        placed = [part for part in case.parts if part.at is not None and part.body is not None]
        self.parts = sorted(placed, key=lambda part: part.fixed)
        self.bodies = Solids.of([body_shape(part) for part in self.parts])
        self.takes = {
            side: np.array([part.through or part.side == side for part in self.parts], dtype=bool)
            for side in SIDES
        }

    def findings(self) -> list[Violation]:
        return [
            *islice(self.pairs(), MAX_LISTED_PAIRS),
            *self.margins(),
            *self.keepouts(),
            *self.withins(),
            *self.distances(),
            *self.wires(),
        ]

    def picked(self, spare: Floats) -> NDArray[np.intp]:
        return np.flatnonzero((spare >= self.low) & (spare < self.high))

    def relation(self, gap: float) -> str:
        if gap < -self.tolerance:
            return "overlaps"
        return f"is {_length(self.case, gap)} from" if gap > self.tolerance else "touches"

    def pairs(self) -> Iterator[Violation]:
        clearance = self.case.rules.clearance
        boxes = self.bodies.boxes(max(clearance + self.high, 0) / 2 + self.tolerance)
        tree = shapely.STRtree(boxes)
        for start in range(0, len(boxes), _PARTS_PER_QUERY):
            first, second = tree.query(boxes[start : start + _PARTS_PER_QUERY])
            first = first + start
            top, bottom = (takes[first] & takes[second] for takes in self.takes.values())
            meet = (first < second) & (top | bottom)
            first, second = first[meet], second[meet]
            gaps = self.bodies.take(first).gaps_to(self.bodies.take(second))
            picked = self.picked(gaps - clearance)
            for index in picked[np.lexsort((second[picked], first[picked]))]:
                one, other, gap = self.parts[first[index]], self.parts[second[index]], gaps[index]
                message = f"{one.name} {self.relation(gap)} {other.name}"
                if gap < -self.tolerance:
                    message += f" by {_length(self.case, -gap)}"
                    yield _finding("overlap", [one, other], message)
                else:
                    message += f"; the clearance is {_length(self.case, clearance)}"
                    yield _finding("clearance", [one, other], message)

    def margins(self) -> Iterator[Violation]:
        plate, margin = self.case.plate, self.case.rules.margin
        borders = {
            "the plate's edge": self.bodies.gaps_inside(outline_shape(plate), self.tolerance)
        }
        for number, hole in enumerate(plate.holes):
            borders[f"plate.holes.{number}"] = self.bodies.gaps_outside(hole, self.tolerance)
        for border, gaps in borders.items():
            for index in self.picked(gaps - margin):
                part = self.parts[index]
                message = f"{part.name} {self.relation(gaps[index])} {border}"
                wanted = f"; the margin is {_length(self.case, margin)}" if margin else ""
                yield _finding("margin", [part], message + wanted)

    def keepouts(self) -> Iterator[Violation]:
        for number, keepout in enumerate(self.case.rules.keepouts):
            gaps = self.bodies.gaps_outside(keepout.shape, self.tolerance)
            for index in self.picked(gaps):
                if keepout.side is None or self.takes[keepout.side][index]:
                    part = self.parts[index]
                    message = f"{part.name} {self.relation(gaps[index])} rules.keepouts.{number}"
                    yield _finding("keepouts", [part], message)

    def withins(self) -> Iterator[Violation]:
        for index, part in enumerate(self.parts):
            if part.within is None:
                continue
            gap = self.bodies.take([index]).gaps_inside(part.within, self.tolerance)[0]
            if self.low <= gap < self.high:
                where = "is not inside" if gap < -self.tolerance else self.relation(gap)
                yield _finding("within", [part], f"{part.name} {where} the border of its area")

    def distances(self) -> Iterator[Violation]:
        for rule in self.case.rules.max_distance:
            one, other = (self.case.parts[index] for index in rule.between)
            if one.at is None or other.at is None:
                continue
            distance = math.dist(one.at, other.at)
            if self.low <= rule.distance - distance < self.high:
                message = (
                    f"{one.name} and {other.name} are {_length(self.case, distance)} apart; "
                    f"the limit is {_length(self.case, rule.distance)}"
                )
                yield _finding("max_distance", [one, other], message)

    def wires(self) -> Iterator[Violation]:
        case, limit = self.case, self.case.rules.max_wirelength
        weight = sum(net.weight for net in case.rules.nets)
        if limit is None or not weight:
            return
        length = wirelength(case)
        # Per unit of weight, so that the spare is a distance whatever the weights count.
        if self.low <= (limit - length) / weight < self.high:
            wired = sorted({index for net in case.rules.nets for index in net.parts})
            message = f"the nets are {_length(case, length)} long; the limit is "
            parts = [case.parts[index] for index in wired]
            yield _finding("max_wirelength", parts, message + _length(case, limit))
