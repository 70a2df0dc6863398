"""A case's shapes as shapely polygons, in metres. Discs become inscribed polygons."""

import numpy as np
import shapely
from numpy.typing import NDArray

from heatvae.case.model import Case, Part, Plate, Shape

QUARTER_CIRCLE_SEGMENTS = 32


def tolerance(plate: Plate) -> float:
    """The distance within which two things touch, rather than overlap."""
    return 1e-9 * max(plate.size)


def shape_polygon(shape: Shape) -> shapely.Polygon:
    (x, y), (width, height) = shape.at, shape.size
    if shape.polygon:
        return shapely.Polygon(shape.polygon)
    if shape.disc:
        return shapely.Point(x, y).buffer(width / 2, quad_segs=QUARTER_CIRCLE_SEGMENTS)
    return shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def outline_shape(plate: Plate) -> Shape:
    return Shape(plate.centre, plate.size, polygon=plate.outline)


def plate_polygon(plate: Plate) -> shapely.Polygon:
    """The outline less the holes."""
    (x, y), (width, height) = plate.origin, plate.size
    outline = shapely.Polygon(plate.outline) or shapely.box(x, y, x + width, y + height)
    if not plate.holes:
        return outline
    return outline.difference(shapely.union_all([shape_polygon(hole) for hole in plate.holes]))


def body_shape(part: Part) -> Shape:
    if part.at is None or part.body is None:
        raise ValueError(f"{part.name} has no position or no body")
    return Shape(part.at, part.turned(part.body), disc=part.round_body)


def body_polygon(part: Part) -> shapely.Polygon:
    return shape_polygon(body_shape(part))


def lattice_centres(case: Case) -> NDArray[np.float64]:
    """Centres `[cells, 2]` over the plate's bounding box; cell (ix, iy) is row ix + nx * iy."""
    if case.rules.lattice is None:
        raise ValueError(f"{case.name} has no lattice")
    nx, ny = case.rules.lattice
    iy, ix = np.divmod(np.arange(nx * ny), nx)
    fractions = np.stack([(ix + 0.5) / nx, (iy + 0.5) / ny], axis=1)
    return np.array(case.plate.origin) + fractions * np.array(case.plate.size)
