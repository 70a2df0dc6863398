"""A layout on its field, in pixels: what the report's SVG and field.png both draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heatvae.case.geometry import lattice_centres
from heatvae.case.model import Case, Point, Shape
from heatvae.report.colours import Scale
from heatvae.report.frame import LEFT, TOP, Frame, Mark
from heatvae.report.wording import columns_taken, shortened

LABEL_SIZE = 11
MOST_LABELS = 150
SPOTS = ("probe", "peak", "brightest", "darkest")
MOST_LATTICE_DOTS = 1000


@dataclass(frozen=True)
class Style:
    colour: str
    meaning: str
    dashed: bool = False


STYLES = {
    "lattice": Style("#94a3b8", "lattice site"),
    "target": Style("#38bdf8", "target", dashed=True),
    "region": Style("#fcd34d", "other material", dashed=True),
    "patch": Style("#38bdf8", "cooled patch", dashed=True),
    "edge": Style("#38bdf8", "held or cooled edge"),
    "keepout": Style("#5eead4", "keep-out", dashed=True),
    "behind": Style("#b4b4bf", "part on the other face", dashed=True),
    "body": Style("#ffffff", "body", dashed=True),
    "footprint": Style("#ffffff", "footprint"),
    "over": Style("#ff2d2d", "over its limit"),
    "probe": Style("#4ade80", "probe"),
    "peak": Style("#22d3ee", "peak"),
    "brightest": Style("#22d3ee", "brightest"),
    "darkest": Style("#f472b6", "darkest"),
}


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str


@dataclass
class View:
    """One face of one layout; `values[y, x]` are NaN off the plate. Parts are named in the order
    of their `urgency`, and `spots` are points to mark, in the case's unit."""

    title: str
    caption: str
    case: Case
    face: str
    values: NDArray
    urgency: Sequence[float]
    spots: dict[str, Point]
    over_limit: Sequence[int] = ()


@dataclass
class Panel:
    title: str
    caption: str
    values: NDArray
    marks: list[Mark]
    labels: list[Label]


@dataclass
class Plan:
    """Panels that share a frame and a colour scale."""

    frame: Frame
    scale: Scale
    panels: list[Panel]
    columns: int
    unit: str = "°C"

    @property
    def styles(self) -> dict[str, Style]:
        used = {mark.kind for panel in self.panels for mark in panel.marks}
        return {kind: style for kind, style in STYLES.items() if kind in used}


def arranged(views: Sequence[View], scale: Scale, unit: str) -> Plan:
    case = views[0].case
    width, height = case.plate.window.size
    crowded = len(case.parts) > 60 or width > 2.2 * height
    columns = 1 if crowded or len(views) == 1 else 2
    frame = Frame(case, 1040 / columns, 900 if crowded else 560)
    panels = []
    for view in views:
        marks = [*_plate_marks(frame, view.face), *_part_marks(frame, view)]
        title = view.title[0].upper() + view.title[1:]
        panels.append(Panel(title, view.caption, view.values, marks, _labels(frame, view, marks)))
    return Plan(frame, scale, panels, columns, unit)


def on_face(case: Case, side: str | None, face: str) -> bool:
    return side in (face, None) or case.plate.model == "thin"


def _plate_marks(frame: Frame, face: str) -> Iterator[Mark]:
    case, plate = frame.case, frame.case.plate
    if case.rules.lattice and np.prod(case.rules.lattice) <= MOST_LATTICE_DOTS:
        yield from (frame.dot("lattice", at, 1.5) for at in lattice_centres(case).tolist())
    if plate.light:
        yield frame.mark("target", plate.light.target)
    yield from (frame.mark("region", region.shape) for region in plate.regions)
    yield from (frame.mark("patch", p.shape) for p in plate.patches if on_face(case, p.face, face))
    for edge in plate.edges:
        yield frame.mark("edge", Shape(edge.start, (0, 0), polygon=(edge.start, edge.end)))
    for keepout in case.rules.keepouts:
        if on_face(case, keepout.side, face):
            yield frame.mark("keepout", keepout.shape)


def _part_marks(frame: Frame, view: View) -> Iterator[Mark]:
    case, face, over = view.case, view.face, set(view.over_limit)
    for k, part in enumerate(case.parts):
        assert part.at is not None
        here = on_face(case, part.side, face)
        footprint = Shape(part.at, part.turned(part.size), part.disc)
        bare = part.heated and (part.body or part.size, part.round_body) == (part.size, part.disc)
        if (not bare) if here else part.through:
            yield frame.body(part, k)
        if part.heated:
            kind = "behind" if not here else "over" if k in over else "footprint"
            yield frame.mark(kind, footprint, k)
    yield from (frame.dot("probe", p.at, 7) for p in case.probes if on_face(case, p.side, face))
    for kind, (x, y) in view.spots.items():
        yield frame.dot(kind, (x * case.unit_length, y * case.unit_length), 7)


def _labels(frame: Frame, view: View, marks: list[Mark]) -> list[Label]:
    """Names over, under or on their parts, urgent first, wherever they hide nothing else."""
    boxes: dict[int, tuple[float, float, float, float]] = {}
    for mark in marks:
        if mark.part is not None and mark.kind != "behind":
            boxes.setdefault(mark.part, mark.box)
    parts, dots = view.case.parts, [mark.box for mark in marks if mark.kind in SPOTS]
    taken, labels = np.array([*boxes.values(), *dots]).reshape(-1, 4), []
    ranked = sorted(enumerate(boxes), key=lambda each: -view.urgency[each[1]])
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
