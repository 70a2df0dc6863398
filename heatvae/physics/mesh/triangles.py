"""Triangles that follow a board's pieces, graded towards the places where the field is singular."""

import math
from collections import defaultdict
from itertools import pairwise

import numpy as np
import shapely
from netgen.geom2d import SplineGeometry
from numpy.typing import NDArray
from scipy.spatial import KDTree
from skfem import MeshTri

from heatvae.case.model import Point
from heatvae.errors import InputError
from heatvae.physics.mesh.board import Board, polygon_of
from heatvae.physics.mesh.split import Surfaces

GRADING = 0.7
# Sizes as shares of the spacing, or of a held edge's length where that is shorter.
AT_HELD_END, AT_CORNER, FINEST_BORDER = 1 / 500, 1 / 3, 1 / 6
SHARP_TURN = math.radians(35)
# A region with more corners than this is taken to be round.
MOST_SHARP_CORNERS = 16
DECAY_LENGTHS_PER_TRIANGLE = 3


def triangulate(board: Board, surfaces: Surfaces, spacing: float) -> tuple[MeshTri, NDArray]:
    """The mesh, and each triangle's zone."""
    origin, scale = np.array(board.plate.origin), max(board.plate.size)
    sides: dict[tuple[Point, Point], list[int]] = defaultdict(lambda: [0, 0])
    for domain, piece in enumerate(shapely.orient_polygons(board.pieces), start=1):
        for ring in shapely.get_rings(piece):
            for start, end in pairwise(ring.coords):
                sides[min(start, end), max(start, end)][start > end] = domain

    # Netgen's tolerances are absolute, so it meshes a plate of unit length.
    geometry = SplineGeometry()
    corners = dict.fromkeys(corner for line in sides for corner in line)
    number = {corner: geometry.AppendPoint(*(corner - origin) / scale) for corner in corners}
    for (start, end), (left, right) in sides.items():
        zones = [int(board.zone_of_piece[each - 1]) for each in (left, right) if each]
        size = _line_size(board, shapely.LineString([start, end]), zones, spacing)
        contrast = surfaces.contrast(zones[0], zones[-1])
        size = min(size, spacing * max(FINEST_BORDER, 1 / contrast))
        line = ["line", number[start], number[end]]
        geometry.Append(line, leftdomain=left, rightdomain=right, maxh=size / scale)
    meshed = geometry.GenerateMesh(maxh=spacing / scale, grading=GRADING)

    cells = meshed.Elements2D().NumPy()
    used, triangles = np.unique(cells["nodes"][:, :3] - 1, return_inverse=True)
    nodes = origin + scale * meshed.Coordinates()[used, :2]
    area = shapely.area(shapely.polygons(nodes[triangles])).sum()
    if not math.isclose(area, board.solid.area, rel_tol=1e-3):
        raise InputError(
            "plate: its outline, holes, regions and patches could not be meshed; "
            "make borders that almost touch meet exactly, or move them apart."
        )
    mesh = _graded(MeshTri(nodes.T.copy(), triangles.T.copy()), _singular_points(board, spacing))
    centres = shapely.points(mesh.p[:, mesh.t].mean(1).T)
    return mesh, board.zone_of_piece[shapely.STRtree(board.pieces).nearest(centres)]


def _graded(mesh: MeshTri, singular: list[tuple[NDArray, float]]) -> MeshTri:
    """Splits the triangles that touch each point until they are no larger than its size."""
    if not singular:
        return mesh
    at, size = (np.array(column) for column in zip(*singular, strict=True))
    _, node = KDTree(mesh.p.T).query(at)
    while True:
        allowed = np.full(mesh.nvertices, np.inf)
        np.minimum.at(allowed, node, size)
        corners = mesh.p[:, mesh.t]
        longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=0).max(0)
        (large,) = np.nonzero(longest > allowed[mesh.t].min(0))
        if not len(large):
            return MeshTri(mesh.p, mesh.t)
        mesh = mesh.refined(large)


def _line_size(board: Board, line: shapely.LineString, zones: list[int], spacing: float) -> float:
    """Small enough for the boundary layer along a cooled edge, or between two zones."""
    if len(zones) == 1:
        edges = [shapely.LineString([edge.start, edge.end]) for edge in board.plate.edges]
        if not any(edge.dwithin(line.centroid, board.snap) for edge in edges):
            return spacing
    elif zones[0] == zones[1]:
        return spacing
    layer = DECAY_LENGTHS_PER_TRIANGLE * min(board.zones[zone].decay_length for zone in zones)
    return min(spacing, max(FINEST_BORDER * spacing, layer))


def _singular_points(board: Board, spacing: float) -> list[tuple[NDArray, float]]:
    """Each with the size of the triangles that it needs."""
    singular = []
    for wall in board.walls:
        following = board.walls[wall.following]
        edges = [edge for edge in (wall.edge, following.edge) if edge]
        if wall.turn < -SHARP_TURN:
            singular.append((wall.end, AT_CORNER * spacing))
        if edges and wall.edge != following.edge:
            shortest = min(spacing, *(math.dist(edge.start, edge.end) for edge in edges))
            # Where a held edge meets an insulated one at a right angle, the field is smooth.
            smooth = len(edges) == 1 and wall.turn > 0.49 * math.pi
            held = any(edge.h is None for edge in edges) and not smooth
            singular.append((wall.end, (AT_HELD_END if held else AT_CORNER) * shortest))
    for region in board.plate.regions:
        outline = polygon_of(region.shape)
        corners = shapely.get_coordinates(outline)
        if len(corners) <= MOST_SHARP_CORNERS:
            inside = shapely.contains_xy(board.solid, *corners.T)
            singular += [(corner, AT_CORNER * spacing) for corner in corners[inside]]
    return singular
