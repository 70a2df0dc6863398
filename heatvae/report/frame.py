"""The plate's coordinates as pixels."""

from dataclasses import dataclass

from heatvae.case.geometry import outline_shape
from heatvae.case.model import Case, Part, Point, Shape
from heatvae.report.colours import round_values

LEFT, TOP, RIGHT, BOTTOM = 52, 18, 20, 42  # the room around the plate


@dataclass(frozen=True)
class Mark:
    """A circle in `box`, or else the polygon `points`; `part` is an index into the case's."""

    kind: str
    box: tuple[float, float, float, float]
    points: list[Point]
    part: int | None = None


class Frame:
    """The plate at true proportions, as large as fits."""

    def __init__(self, case: Case, width: float, height: float) -> None:
        self.case, size = case, case.plate.window.size
        self.zoom = min((width - LEFT - RIGHT) / size[0], (height - TOP - BOTTOM) / size[1])
        self.left, self.top = LEFT, TOP
        self.across, self.up = size[0] * self.zoom, size[1] * self.zoom
        self.narrow = self.across < 40  # Its names then stand beside it.
        self.width = LEFT + self.across + (130 if self.narrow else RIGHT)
        self.height = TOP + self.up + BOTTOM
        self.outline = self.mark("outline", outline_shape(case.plate))
        self.holes = [self.mark("hole", hole) for hole in case.plate.holes]
        # Light is drawn in the target's plane, which the plate's shape does not cut.
        whole = Mark(
            "outline",
            (0, 0, 0, 0),
            [(0, 0), (self.width, 0), (self.width, self.height), (0, self.height)],
        )
        self.field_area, *self.field_gaps = (
            [whole] if case.plate.light else [self.outline, *self.holes]
        )

    def point(self, at: Point) -> Point:
        x, y = self.case.plate.window.origin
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
        plate, unit = self.case.plate.window, self.case.unit_length
        low, length = plate.origin[axis] / unit, plate.size[axis] / unit
        values = round_values(low, low + length, min(8, (self.across / 55, self.up / 40)[axis]))
        values = values[-1:] if (self.across, self.up)[axis] < (40, 14)[axis] else values
        return [(self.point((v * unit, v * unit))[axis], f"{v:.8g}") for v in values]
