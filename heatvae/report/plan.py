"""A layout on its field, in pixels: what the report's SVG and field.png both draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from heatvae.case.geometry import lattice_centres, outline_shape
from heatvae.case.model import SIDES, Case, Part, Point, Shape
from heatvae.report.colours import DIFFERENCE, Scale, round_values
from heatvae.report.result import Result
from heatvae.report.wording import columns_taken, shortened

LEFT, TOP, RIGHT, BOTTOM = 52, 18, 20, 42  # the room around the plate
LABEL_SIZE = 11
MOST_LABELS = 150
MOST_LATTICE_DOTS = 1000


@dataclass(frozen=True)
class Style:
    colour: str
    meaning: str
    dashed: bool = False


STYLES = {
    "lattice": Style("#94a3b8", "lattice site"),
    "region": Style("#fcd34d", "other material", dashed=True),
    "patch": Style("#38bdf8", "cooled patch", dashed=True),
    "edge": Style("#38bdf8", "held or cooled edge"),
    "keepout": Style("#5eead4", "keep-out", dashed=True),
    "behind": Style("#b4b4bf", "part on the other face", dashed=True),
    "body": Style("#ffffff", "body", dashed=True),
    "footprint": Style("#ffffff", "heated footprint"),
    "over": Style("#ff2d2d", "over its limit"),
    "probe": Style("#4ade80", "probe"),
    "peak": Style("#22d3ee", "peak"),
}


@dataclass(frozen=True)
class Mark:
    """A circle in `box`, or else the polygon `points`; `part` is an index into the case's."""

    kind: str
    box: tuple[float, float, float, float]
    points: list[Point]
    part: int | None = None


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str


class Frame:
    """The plate at true proportions, as large as fits."""

    def __init__(self, case: Case, width: float, height: float) -> None:
        self.case, size = case, case.plate.size
        self.zoom = min((width - LEFT - RIGHT) / size[0], (height - TOP - BOTTOM) / size[1])
        self.left, self.top = LEFT, TOP
        self.across, self.up = size[0] * self.zoom, size[1] * self.zoom
        self.narrow = self.across < 40  # Its names then stand beside it.
        self.width = LEFT + self.across + (130 if self.narrow else RIGHT)
        self.height = TOP + self.up + BOTTOM
        self.outline = self.mark("outline", outline_shape(case.plate))
        self.holes = [self.mark("hole", hole) for hole in case.plate.holes]

    def point(self, at: Point) -> Point:
        x, y = self.case.plate.origin
        return LEFT + (at[0] - x) * self.zoom, TOP + self.up - (at[1] - y) * self.zoom

    def mark(self, kind: str, shape: Shape, part: int | None = None) -> Mark:
        (x, y), (across, up) = self.point(shape.at), (side * self.zoom / 2 for side in shape.size)
        left, top, right, bottom = box = x - across, y - up, x + across, y + up
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        points = [*map(self.point, shape.polygon)] or corners
        return Mark(kind, box, [] if shape.disc else points, part)

    def dot(self, kind: str, at: Point, pixels: float) -> Mark:
        return self.mark(kind, Shape(at, (pixels / self.zoom,) * 2, disc=True))

    def body(self, part: Part, index: int) -> Mark:
        """A part of unknown size is a dot."""
        assert part.at is not None
        size = part.turned(part.body or part.size)
        size = size if any(size) else (3 / self.zoom, 3 / self.zoom)
        return self.mark("body", Shape(part.at, size, part.round_body), index)

    def ticks(self, axis: int) -> list[tuple[float, str]]:
        plate, unit = self.case.plate, self.case.unit_length
        low, length = plate.origin[axis] / unit, plate.size[axis] / unit
        values = round_values(low, low + length, min(8, (self.across / 55, self.up / 40)[axis]))
        values = values[-1:] if (self.across, self.up)[axis] < (40, 14)[axis] else values
        return [(self.point((v * unit, v * unit))[axis], f"{v:.8g}") for v in values]


@dataclass
class Panel:
    """One face of one layout; `values[y, x]` are NaN off the plate."""

    title: str
    values: NDArray
    result: Result
    marks: list[Mark] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


@dataclass
class Plan:
    """Panels that share a frame and a colour scale."""

    frame: Frame
    scale: Scale
    panels: list[Panel]
    columns: int
    unit: str = "°C"

    @staticmethod
    def of(result: Result, faces: tuple[str, ...] = SIDES) -> "Plan":
        """Every known face, and for a search each one before and after."""
        stages = {"After: ": result} if result.detail else {"": result}
        if result.detail and result.detail.before:
            stages = {"Before: ": Result(result.detail.before), **stages}
        views = [
            (stage + title, each, face, values)
            for face in faces
            for stage, each in stages.items()
            for title, values in _face(each, face)
        ]
        low = min(float(np.nanmin(values)) for *_, values in views)
        high = max(float(np.nanmax(values)) for *_, values in views)
        high = max(high, *(each.shown_peak.temperature for each in stages.values()))
        pad = 0.5 * (high - low < 1e-6)
        return _arranged(views, Scale(low - pad, high + pad, "Temperature (°C)"), "°C")

    @staticmethod
    def of_error(result: Result) -> "Plan | None":
        """An approximate engine's field less the exact one."""
        if not result.comparison:
            return None
        guess, exact = map(Result, result.comparison)
        if guess.solution.worst_load != exact.solution.worst_load:
            return None
        views = [
            (title, exact, face, values - true)
            for face in SIDES
            for title, values in _face(guess, face)
            for _, true in _face(exact, face)
        ]
        worst = max(1e-9, *(float(np.nanmax(abs(values))) for *_, values in views))
        scale = Scale(-worst, worst, f"{guess.engine.capitalize()} − exact (K)", DIFFERENCE)
        return _arranged(views, scale, "K")

    @property
    def styles(self) -> dict[str, Style]:
        used = {mark.kind for panel in self.panels for mark in panel.marks}
        return {kind: style for kind, style in STYLES.items() if kind in used}


def _face(result: Result, face: str) -> Iterator[tuple[str, NDArray]]:
    """The face's title and temperatures, if it has a known field of its own."""
    thin, grid = result.case.plate.model == "thin", result.field
    values = grid.temperature if face == "top" else grid.temperature_bottom
    if not (np.isnan(values).all() or (thin and face == "bottom")):
        title = (
            "plate" if thin else "top face" if face == "top" else "bottom face, seen from the top"
        )
        load = result.shown_peak.load_case
        yield title + (f" ({shortened(load, 24)})" if load else ""), values


def _arranged(views: Sequence[tuple[str, Result, str, NDArray]], scale: Scale, unit: str) -> Plan:
    case = views[0][1].case
    crowded = len(case.parts) > 60 or case.plate.size[0] > 2.2 * case.plate.size[1]
    columns = 1 if crowded or len(views) == 1 else 2
    frame = Frame(case, 1040 / columns, 900 if crowded else 560)
    panels = []
    for title, result, face, values in views:
        marks = [*_plate_marks(frame, face), *_part_marks(frame, result, face)]
        labels = _labels(frame, result, marks)
        panels.append(Panel(title[0].upper() + title[1:], values, result, marks, labels))
    return Plan(frame, scale, panels, columns, unit)


def _on_face(case: Case, side: str | None, face: str) -> bool:
    return side in (face, None) or case.plate.model == "thin"


def _plate_marks(frame: Frame, face: str) -> Iterator[Mark]:
    case, plate = frame.case, frame.case.plate
    if case.rules.lattice and np.prod(case.rules.lattice) <= MOST_LATTICE_DOTS:
        yield from (frame.dot("lattice", at, 1.5) for at in lattice_centres(case).tolist())
    yield from (frame.mark("region", region.shape) for region in plate.regions)
    yield from (frame.mark("patch", p.shape) for p in plate.patches if _on_face(case, p.face, face))
    for edge in plate.edges:
        yield frame.mark("edge", Shape(edge.start, (0, 0), polygon=(edge.start, edge.end)))
    for keepout in case.rules.keepouts:
        if _on_face(case, keepout.side, face):
            yield frame.mark("keepout", keepout.shape)


def _part_marks(frame: Frame, result: Result, face: str) -> Iterator[Mark]:
    case = result.case
    for k, (part, row) in enumerate(zip(case.parts, result.parts, strict=True)):
        assert part.at is not None
        here = _on_face(case, part.side, face)
        footprint = Shape(part.at, part.turned(part.size), part.disc)
        bare = part.heated and (part.body or part.size, part.round_body) == (part.size, part.disc)
        if (not bare) if here else part.through:
            yield frame.body(part, k)
        if part.heated:
            kind = "behind" if not here else "over" if (row.margin or 0) < 0 else "footprint"
            yield frame.mark(kind, footprint, k)
    yield from (frame.dot("probe", p.at, 7) for p in case.probes if _on_face(case, p.side, face))
    peak = result.shown_peak
    if _on_face(case, peak.side, face):
        x, y = (value * case.unit_length for value in peak.at)
        yield frame.dot("peak", (x, y), 7)


def _labels(frame: Frame, result: Result, marks: list[Mark]) -> list[Label]:
    """Names over, under or on their parts, hottest first, wherever they hide nothing else."""
    boxes: dict[int, tuple[float, float, float, float]] = {}
    for mark in marks:
        if mark.part is not None and mark.kind != "behind":
            boxes.setdefault(mark.part, mark.box)
    parts, dots = result.parts, [mark.box for mark in marks if mark.kind in ("peak", "probe")]
    taken, labels = np.array([*boxes.values(), *dots]).reshape(-1, 4), []
    ranked = sorted(enumerate(boxes), key=lambda e: (not parts[e[1]].power, -parts[e[1]].junction))
    for row, k in ranked[:MOST_LABELS]:
        text, (left, top, right, bottom) = shortened(parts[k].name, 16), boxes[k]
        half, rise = 0.33 * LABEL_SIZE * columns_taken(text) + 1, LABEL_SIZE / 2 + 1
        centre, middle = min(max((left + right) / 2, half), frame.width - half), (top + bottom) / 2
        beside = max(bottom - middle, 4) + rise + 1  # clear of a dot on a small part, too
        fits = 2 * half < right - left + 6 and bottom - top > 2 * rise
        places = [(centre, middle + shift) for shift in (*(0, -rise - 4) * fits, -beside, beside)]
        for x, y in [(LEFT + frame.across + 3 + half, middle)] if frame.narrow else places:
            box = np.array([x - half, y - rise, x + half, y + rise])
            hidden = (taken[:, :2] < box[2:]).all(1) & (taken[:, 2:] > box[:2]).all(1)
            if not np.delete(hidden, row).any() and y < TOP + frame.up:
                taken = np.vstack([taken, box])
                labels.append(Label(x, y, text))
                break
    return labels
