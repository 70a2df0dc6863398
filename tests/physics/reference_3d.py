"""A three-dimensional scikit-fem model that shares no code with the engines.

Its hexahedra follow every rectangle in the case and are graded towards their borders. Outlines and
polygons must run along the axes; round holes and regions are not covered.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy.interpolate import RectBivariateSpline
from scipy.sparse.linalg import splu
from skfem import Basis, BilinearForm, ElementHex1, FacetBasis, LinearForm, MeshHex, condense


class Solution(NamedTuple):
    """Rises above ambient, in K."""

    means: np.ndarray  # [N] over each part
    peaks: np.ndarray  # [N] the maximum under each part
    unknowns: int


@BilinearForm
def conduction(u, v, w):
    in_plane = u.grad[0] * v.grad[0] + u.grad[1] * v.grad[1]
    return w.k_in_plane * in_plane + w.k_through * u.grad[2] * v.grad[2]


@BilinearForm
def convection(u, v, w):
    return w.h * u * v


@LinearForm
def inflow(v, w):
    return w.flux * v


def solve_3d(plate, parts, cell, refine=1):
    """Solves the first load case of placed rectangular parts on trilinear hexahedra.

    Cells are at most about `cell` metres wide, and `refine` cuts each into that many along each
    axis. The error falls with its square, so `extrapolated` does much better.
    """
    footprints = [_box(part.at, part.turned(part.size)) for part in parts]
    mesh = _mesh(plate, footprints, cell, refine)
    basis = Basis(mesh, ElementHex1(), intorder=3)
    k_in_plane, k_through = _conductivities(plate, mesh.p[:, mesh.t].mean(1))
    matrix = conduction.assemble(basis, k_in_plane=k_in_plane, k_through=k_through)

    skin = FacetBasis(mesh, basis.elem, intorder=3)
    facet_nodes = mesh.facets[:, skin.find]
    x, y, depth = mesh.p[:, facet_nodes].mean(1)
    on = {"top": depth == 0, "bottom": np.isclose(depth, mesh.p[2].max(), rtol=1e-9, atol=0)}
    h, air = on["top"] * plate.top.h + on["bottom"] * plate.bottom.h + 0.0, np.zeros_like(x)
    for patch in plate.patches:
        inside = on[patch.face] & shapely.contains_xy(_polygon(patch.shape), x, y)
        h[inside], air[inside] = patch.h, patch.rise
    rise, held = basis.zeros(), np.zeros(basis.N, bool)
    for edge in plate.edges:
        line = shapely.LineString([edge.start, edge.end]).buffer(1e-6 * cell, cap_style="flat")
        inside = shapely.contains_xy(line, x, y)
        if edge.h is None:
            held[facet_nodes[:, inside]], rise[facet_nodes[:, inside]] = True, edge.rise
        else:
            h[inside], air[inside] = edge.h, edge.rise
    matrix += convection.assemble(skin, h=h[:, None])

    load, shares = inflow.assemble(skin, flux=(h * air)[:, None]), []
    for part, footprint in zip(parts, footprints, strict=True):
        inside = on[part.side] & shapely.contains_xy(footprint, x, y)
        shares.append(inflow.assemble(skin, flux=inside[:, None] / footprint.area))
        load += part.power[0] * shares[-1]

    matrix, load, rise, free = condense(matrix, load, x=rise, D=np.flatnonzero(held))
    options = {"SymmetricMode": True}
    rise[free] = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options=options).solve(load)
    peaks = [_peak(mesh, rise, share > 1e-6 * share.max()) for share in shares]
    return Solution(np.array(shares) @ rise, np.array(peaks), len(free))


def extrapolated(plate, parts, cell, refine=(1, 2)):
    """Richardson's limit of two meshes."""
    coarse, fine = (solve_3d(plate, parts, cell, each) for each in refine)
    gain = 1 / ((refine[1] / refine[0]) ** 2 - 1)
    means, peaks = (b + gain * (b - a) for a, b in zip(coarse[:2], fine[:2], strict=True))
    return Solution(means, peaks, fine.unknowns)


def _peak(mesh, rise, under):
    """Between the nodes under a part, which form a grid."""
    (x, column), (y, row) = (np.unique(each, return_inverse=True) for each in mesh.p[:2, under])
    grid = np.zeros((len(x), len(y)))
    grid[column, row] = rise[under]
    spline = RectBivariateSpline(x, y, grid, kx=min(3, len(x) - 1), ky=min(3, len(y) - 1))
    return spline(np.linspace(x[0], x[-1], 101), np.linspace(y[0], y[-1], 101)).max()


def _box(at, size):
    return shapely.box(*np.subtract(at, np.divide(size, 2)), *np.add(at, np.divide(size, 2)))


def _polygon(shape):
    if shape.disc:
        raise ValueError("The hexahedra cannot follow a disc.")
    return shapely.Polygon(shape.polygon) if shape.polygon else _box(shape.at, shape.size)


def _graded(breaks, counts, refine):
    """Nodes that crowd towards both ends of each interval, as Chebyshev points do."""
    nodes = [breaks[:1]]
    for (low, high), count in zip(pairwise(breaks), counts, strict=True):
        angle = np.linspace(0, np.pi / 2, int(count) * refine + 1)[1:]
        nodes.append(low + (high - low) * np.sin(angle) ** 2)
    return np.concatenate(nodes)


def _mesh(plate, footprints, cell, refine):
    outline = shapely.Polygon(plate.outline) if plate.outline else _box(plate.centre, plate.size)
    solid = outline.difference(shapely.union_all([_polygon(hole) for hole in plate.holes]))
    shapes = [solid, *footprints, *(_polygon(e.shape) for e in (*plate.regions, *plate.patches))]
    shapes += [shapely.LineString([edge.start, edge.end]) for edge in plate.edges]
    corners = shapely.get_coordinates(shapes).clip(solid.bounds[:2], solid.bounds[2:])
    axes = []
    for coordinates in np.sort(corners.T):
        breaks = coordinates[np.diff(coordinates, prepend=-np.inf) > 1e-6 * cell]
        axes.append(_graded(breaks, 2 * np.ceil(np.diff(breaks) / cell / 2 - 1e-9), refine))
    # A layer that conducts poorly through its thickness acts as a thicker one.
    felt = [each.thickness * (each.k_in_plane / each.k_through) ** 0.5 for each in plate.layers]
    depths = np.cumsum([0, *(layer.thickness for layer in plate.layers)])
    axes.append(_graded(depths, np.ceil(3 * np.sqrt(np.divide(felt, cell))), refine))
    mesh = MeshHex.init_tensor(*axes)
    return mesh.restrict(np.flatnonzero(shapely.contains_xy(solid, *mesh.p[:2, mesh.t].mean(1))))


def _conductivities(plate, centres):
    x, y, depth = centres
    index = np.searchsorted(np.cumsum([layer.thickness for layer in plate.layers]), depth)
    k = np.array([(layer.k_in_plane, layer.k_through) for layer in plate.layers], float)[index]
    for region in plate.regions:
        inside = np.isin(index, region.layers) & shapely.contains_xy(_polygon(region.shape), x, y)
        k[inside] = region.k_in_plane, region.k_through
    return k[:, :1], k[:, 1:]
