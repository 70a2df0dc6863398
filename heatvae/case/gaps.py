"""Exact distances between rectangles, discs and polygons. A negative gap is an overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from heatvae.case.model import Shape

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Solids:
    """Rectangles and discs in one form: a core of half-sizes `half`, grown by `radius`."""

    at: Floats
    half: Floats
    radius: Floats

    @classmethod
    def of(cls, shapes: Sequence[Shape]) -> "Solids":
        at = np.array([shape.at for shape in shapes], dtype=float).reshape(-1, 2)
        half = np.array([shape.size for shape in shapes], dtype=float).reshape(-1, 2) / 2
        disc = np.array([shape.disc for shape in shapes], dtype=bool)
        return cls(at, half * ~disc[:, None], half[:, 0] * disc)

    def take(self, index: NDArray[np.intp] | list[int]) -> "Solids":
        return Solids(self.at[index], self.half[index], self.radius[index])

    def boxes(self, grown_by: float) -> NDArray[np.object_]:
        reach = self.half + self.radius[:, None] + grown_by
        return shapely.box(*(self.at - reach).T, *(self.at + reach).T)

    def gaps_to(self, other: "Solids") -> Floats:
        apart = np.abs(self.at - other.at) - self.half - other.half
        cores = np.hypot(*np.maximum(apart, 0).T) + np.minimum(apart.max(axis=1), 0)
        return cores - self.radius - other.radius

    def gaps_outside(self, shape: Shape, tolerance: float) -> Floats:
        """How far each solid stays clear of `shape`."""
        if shape.polygon:
            return self._gaps_to_polygon(shape, tolerance, inside=False)
        return self.gaps_to(Solids.of([shape]))

    def gaps_inside(self, shape: Shape, tolerance: float) -> Floats:
        """How far each solid stays from leaving `shape`."""
        if shape.polygon:
            return self._gaps_to_polygon(shape, tolerance, inside=True)
        far_corner = np.abs(self.at - shape.at) + self.half
        if shape.disc:
            return shape.size[0] / 2 - np.hypot(*far_corner.T) - self.radius
        return (np.array(shape.size) / 2 - far_corner).min(axis=1) - self.radius

    def _gaps_to_polygon(self, shape: Shape, tolerance: float, inside: bool) -> Floats:
        """Minus infinity where a core is on the wrong side: polygons have no simple depth."""
        polygon = shapely.Polygon(shape.polygon)
        shapely.prepare(polygon)
        # Shrunk, so that a core which only touches the boundary is still on its own side.
        shrink = np.minimum(tolerance, self.half.min(axis=1))
        half = self.half - shrink[:, None]
        cores = np.where(
            half.min(axis=1) > 0,
            shapely.box(*(self.at - half).T, *(self.at + half).T),
            shapely.points(self.at),
        )
        clear = shapely.covers(polygon, cores) if inside else ~shapely.intersects(polygon, cores)
        distance = shapely.distance(polygon.exterior, cores)
        return np.where(clear, distance - shrink - self.radius, -np.inf)
