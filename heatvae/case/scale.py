"""Lengths and shapes from a case's unit into metres."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import shapely

from heatvae.case.limits import LENGTH_RANGE
from heatvae.case.model import METRES_PER_UNIT, Point, Shape
from heatvae.case.refusal import BadKeyError, Key
from heatvae.case.schema import ShapeSpec

_ANY_COORDINATE = (-LENGTH_RANGE[1], LENGTH_RANGE[1])


@dataclass(frozen=True)
class Scale:
    units: str

    def length(self, value: float, key: Key, allowed: Point = LENGTH_RANGE) -> float:
        unit = METRES_PER_UNIT[self.units]
        if not allowed[0] <= value * unit <= allowed[1]:
            span = f"{allowed[0] / unit:g} to {allowed[1] / unit:g} {self.units}"
            raise BadKeyError(key, f"{value:g} is outside {span}; check the value and units")
        return value * unit

    def distance(self, value: float, key: Key) -> float:
        return self.length(value, key, (0, LENGTH_RANGE[1]))

    def size(self, size: Point, key: Key, allowed: Point = LENGTH_RANGE) -> Point:
        return self.length(size[0], key, allowed), self.length(size[1], key, allowed)

    def point(self, point: Point, key: Key) -> Point:
        return self.size(point, key, _ANY_COORDINATE)

    def polygon(self, given: Sequence[Point], key: Key) -> Shape:
        points = [self.point(corner, key) for corner in given]
        following = points[1:] + points[:1]
        corners = tuple(a for a, b in zip(points, following, strict=True) if a != b)
        polygon = shapely.Polygon(corners if len(corners) > 2 else None)
        if not polygon.is_valid or polygon.area < LENGTH_RANGE[0] ** 2:
            problem = "crosses itself or has no area; list the corners in order around the shape"
            raise BadKeyError(key, problem)
        left, low, right, high = polygon.bounds
        return Shape(
            ((left + right) / 2, (low + high) / 2), (right - left, high - low), False, corners
        )

    def shape(self, spec: ShapeSpec, key: Key) -> Shape:
        if spec.at is None:
            return self.polygon(spec.polygon or (), (*key, "polygon"))
        at = self.point(spec.at, (*key, "at"))
        if spec.size:
            return Shape(at, self.size(spec.size, (*key, "size")))
        diameter = self.length(spec.diameter or 0, (*key, "diameter"))
        return Shape(at, (diameter, diameter), disc=True)

    def show(self, metres: Iterable[float]) -> str:
        """As a case file would give it."""
        unit = METRES_PER_UNIT[self.units]
        return "[" + ", ".join(f"{value / unit:.8g}" for value in metres) + "]"
