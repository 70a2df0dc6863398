"""A plate cut into pieces, each with one stack and one cooling, and the walls around it."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from heatvae.case.geometry import outline_shape, shape_polygon
from heatvae.case.model import SIDES, Cooling, Edge, Layer, Patch, Plate, Shape
from heatvae.errors import InputError

DISC_SIDES = 20
# Corners and lines closer than this share of the plate's length are joined.
SNAP = 1e-5


@dataclass(frozen=True)
class Zone:
    """`stack` is the plain plate that this part of the board looks like; `patches` holds the
    patch on each face."""

    stack: Plate
    patches: tuple[Patch | None, ...]

    @property
    def decay_length(self) -> float:
        """How far a disturbance travels in the plane before the faces have taken it away."""
        h = self.stack.top.h + self.stack.bottom.h
        return math.sqrt(self.stack.sheet_conductance / h) if h else math.inf


@dataclass(frozen=True)
class Wall:
    """A straight stretch of boundary with the plate on its left. `turn` is the angle by which
    the boundary turns left at its end, and `following` the index of the next wall."""

    start: NDArray
    end: NDArray
    edge: Edge | None
    turn: float
    following: int
    ring_length: float


class Board:
    """`zones` come largest first."""

    def __init__(self, plate: Plate) -> None:
        self.plate = plate
        self.mean_k = plate.sheet_conductance / sum(layer.thickness for layer in plate.layers)
        self.snap = SNAP * max(plate.size)
        box = outline_shape(plate)
        solid = polygon_of(box).difference(shapely.union_all([polygon_of(h) for h in plate.holes]))
        if solid.is_empty:
            raise InputError("plate.holes: they leave nothing of the plate; make them smaller.")
        ends = shapely.MultiPoint([end for edge in plate.edges for end in (edge.start, edge.end)])
        self.solid = shapely.orient_polygons(
            shapely.snap(solid.simplify(self.snap), ends, self.snap)
        )
        self.walls = self._walls()
        self.pieces = self._pieces()
        zones = [self._zone(piece.point_on_surface()) for piece in self.pieces]
        areas: Counter[Zone] = Counter()
        for zone, piece in zip(zones, self.pieces, strict=True):
            areas[zone] += piece.area
        self.zones = [zone for zone, _ in areas.most_common()]
        self.zone_of_piece = np.array([self.zones.index(zone) for zone in zones])
        self._require_cooling()

    def _walls(self) -> list[Wall]:
        walls: list[Wall] = []
        for ring in shapely.get_rings(shapely.get_parts(self.solid)):
            corners, first = shapely.get_coordinates(ring), len(walls)
            heading = np.diff(corners, axis=0) @ [1, 1j]
            turns = np.angle(np.roll(heading, -1) / heading)
            for index, (start, end) in enumerate(pairwise(corners)):
                following = first + (index + 1) % len(turns)
                edge = self._edge(start, end)
                walls.append(Wall(start, end, edge, turns[index], following, ring.length))
        for index, edge in enumerate(self.plate.edges):
            if all(wall.edge is not edge for wall in walls):
                raise InputError(
                    f"plate.edges[{index}]: no part of it is left on the plate's boundary; "
                    "run it along one straight side, clear of other edges."
                )
        return walls

    def _edge(self, start: NDArray, end: NDArray) -> Edge | None:
        ends = shapely.points([start, end])
        for edge in reversed(self.plate.edges):
            if shapely.dwithin(shapely.LineString([edge.start, edge.end]), ends, self.snap).all():
                return edge
        return None

    def _pieces(self) -> list[shapely.Polygon]:
        shapes = [each.shape for each in self.plate.regions] + [p.shape for p in self.plate.patches]
        lines = [self.solid.boundary]
        for shape in shapes:
            corners = shapely.multipoints(shapely.get_coordinates(lines))
            line = shapely.snap(polygon_of(shape).boundary, corners, self.snap)
            corners = shapely.multipoints(shapely.get_coordinates(line))
            lines = [*shapely.snap(lines, corners, self.snap), line]
        faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))
        return list(faces[shapely.contains(self.solid, shapely.point_on_surface(faces))])

    def _zone(self, point: shapely.Point) -> Zone:
        """Where regions or patches overlap, the later one counts."""
        plate, layers = self.plate, list(self.plate.layers)
        for region in plate.regions:
            if polygon_of(region.shape).contains(point):
                for index in region.layers:
                    thickness = layers[index].thickness
                    layers[index] = Layer(thickness, region.k_in_plane, region.k_through)
        on_face = {p.face: p for p in plate.patches if polygon_of(p.shape).contains(point)}
        top = Cooling(on_face.get("top", plate.top).h)
        bottom = Cooling(on_face.get("bottom", plate.bottom).h)
        stack = Plate(plate.size, plate.origin, tuple(layers), top, bottom, plate.model)
        # Patches that differ only in shape make one zone.
        patches = (on_face.get(side) for side in SIDES)
        return Zone(stack, tuple(p and replace(p, shape=Shape((0, 0), (0, 0))) for p in patches))

    def _require_cooling(self) -> None:
        cooled = [
            piece.point_on_surface()
            for piece, zone in zip(self.pieces, self.zone_of_piece, strict=True)
            if self.zones[zone].decay_length < math.inf
        ]
        cooled += [shapely.Point(w.start) for w in self.walls if w.edge and w.edge.h != 0]
        for island in shapely.get_parts(self.solid):
            if not any(island.intersects(point) for point in cooled):
                raise InputError(
                    "plate.cooling: heat cannot leave the plate, or a piece that holes cut off; "
                    "cool a face, or add a patch or an edge there."
                )


def polygon_of(shape: Shape) -> shapely.Polygon:
    """A disc becomes the regular polygon of the same area."""
    if not shape.disc:
        return shape_polygon(shape)
    step = 2 * np.pi / DISC_SIDES
    angle = (np.arange(DISC_SIDES) + 0.5) * step
    rim = np.stack([np.cos(angle), np.sin(angle)], -1) * math.sqrt(step / math.sin(step))
    return shapely.Polygon(shape.at + rim * shape.size / 2)
