"""Footprints as weights on the mesh's nodes, differentiable in their positions."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely
import torch
from skfem import Basis
from torch import Tensor
from torch.nn.functional import embedding_bag

from heatvae.physics.engine import Footprints
from heatvae.physics.mesh.mirrors import smooth_step
from heatvae.physics.mesh.resolution import Resolution

# Gauss points per 1 / cutoff. Unfiltered fields, with several surfaces, need more of them.
FILTERED_DENSITY, UNFILTERED_DENSITY, MOST_POINTS_ACROSS = 1.5, 8.0, 96
# A source counts as wholly present on a surface once this share of it lies there.
PRESENT_SHARE = 0.1
BORDER_SHARPNESS = 6


class Samples(NamedTuple):
    """Quadrature points, in the order of the footprints that own them."""

    owner: Tensor  # [Q] index into the flattened [B, N]
    nodes: Tensor  # [Q, 10] index into the flattened [F, D]
    weights: Tensor  # [Q, 10], adding up to 1 for each owner
    shares: Tensor  # [B, N, S] of each footprint on each surface

    @property
    def present(self) -> Tensor:
        return smooth_step(self.shares / PRESENT_SHARE)

    def loads(self, nodes: int) -> Tensor:
        """[B, N, F x D] watts on each node, per watt of each footprint."""
        loads = self.weights.new_zeros(self.shares.shape[:2].numel() * nodes)
        index = self.owner[:, None] * nodes + self.nodes
        loads = loads.index_add(0, index.flatten(), self.weights.flatten())
        return loads.view(*self.shares.shape[:2], nodes)

    def means(self, rises: Tensor) -> Tensor:
        """[B, N, R] means over the footprints of `rises` [B or 1, F x D, R]."""
        layouts, count = self.shares.shape[:2]
        layout = self.owner // max(count, 1) % len(rises)
        index = layout[:, None] * rises.shape[1] + self.nodes
        starts = torch.searchsorted(self.owner, torch.arange(layouts * count)) * index.shape[1]
        means = embedding_bag(
            index.flatten(),
            rises.flatten(0, 1).contiguous(),
            starts,
            mode="sum",
            per_sample_weights=self.weights.flatten(),
        )
        return means.view(layouts, count, rises.shape[2])


class Grid(NamedTuple):
    """What stays the same between fields on one grid."""

    nodes: Tensor  # [Y, X, 2]
    side: int
    samples: Samples
    background: Tensor  # [Y, X], NaN off the plate
    views: dict[int, Tensor]  # [Y, X, S] of each mirror met so far


class Sampler:
    """A point off the plate counts as the nearest point on it, so no power is lost."""

    def __init__(self, basis: Basis, faces: int, resolution: Resolution) -> None:
        mesh, surfaces = basis.mesh, resolution.surfaces
        self.faces, self.face_nodes, self.surface_count = faces, basis.N, len(surfaces.zones)
        density = FILTERED_DENSITY if self.surface_count == 1 else UNFILTERED_DENSITY
        self.points_per_metre = density * resolution.cutoff
        corners = mesh.p.T[mesh.t.T]
        self.boxes = shapely.STRtree(shapely.polygons(corners))
        self.first_corner = torch.tensor(corners[:, 0])
        self.to_unit = torch.tensor(np.linalg.inv(corners[:, 1:] - corners[:, :1]))
        self.nodes = torch.tensor(basis.element_dofs.T).long()
        self.coefficients = _monomials(torch.tensor(basis.elem.doflocs)).inverse()

        facets = mesh.boundary_facets()
        self.rim = torch.tensor(mesh.p.T[mesh.facets.T[facets]])
        self.rim_tree = shapely.STRtree(shapely.linestrings(self.rim.numpy()))
        self.rim_triangle = torch.tensor(mesh.f2t[0, facets]).long()

        # A corner on a border goes to the better conductor, which sets the temperature there.
        surface_of = surfaces.of_zone[resolution.zone_of]
        at_corner = np.zeros((2, mesh.nvertices), int)
        for face in range(2):
            for surface in surfaces.impedance[:, 0, face].argsort()[::-1]:
                at_corner[face, mesh.t[:, surface_of == surface]] = surface
        self.surface_of, self.at_corner = map(torch.tensor, (surface_of, at_corner[:, mesh.t.T]))

    def __call__(self, shapes: Footprints) -> Samples:
        flat = Footprints(*(member.flatten(0, 1) for member in shapes))
        owner, offset, weight = self._quadrature(flat)
        triangle, unit = self._locate(flat.at[owner] + offset * flat.size[owner])
        side, shares = flat.side[owner], unit.new_ones(len(flat.at), self.surface_count)
        if self.surface_count > 1:
            at_points = self._surface_shares(triangle, unit, side) * weight[:, None]
            shares = (0 * shares).index_add(0, owner, at_points)
        return Samples(
            owner,
            self.nodes[triangle] + (side % self.faces * self.face_nodes)[:, None],
            _monomials(unit) @ self.coefficients * weight[:, None],
            shares.view(*shapes.side.shape, self.surface_count),
        )

    def _surface_shares(self, triangle: Tensor, unit: Tensor, side: Tensor) -> Tensor:
        """[Q, S] A point's own surface, giving way to a better one just before their border."""
        hats = torch.cat([1 - unit.sum(1, keepdim=True), unit], 1)
        shares = hats.new_zeros(len(hats), self.surface_count)
        shares = shares.scatter_add(1, self.at_corner[side, triangle], hats) ** BORDER_SHARPNESS
        rest = 1 - shares.sum(1, keepdim=True)
        return shares.scatter_add(1, self.surface_of[triangle, None], rest)

    def holds(self, at: Tensor, slack: float) -> Tensor:
        """Which of the points [Q, 2] are on the plate."""
        triangle, unit = self._locate(at)
        nearest = self.first_corner[triangle] + torch.linalg.solve(self.to_unit[triangle].mT, unit)
        return (nearest - at).norm(dim=1) <= slack

    def _quadrature(self, flat: Footprints) -> tuple[Tensor, ...]:
        orders = (self.points_per_metre * flat.size).ceil().long().clamp_max(MOST_POINTS_ACROSS)
        orders = torch.where(flat.size > 0, orders + 2, 1)
        kinds, inverse = np.unique(
            np.column_stack([orders, flat.disc]), axis=0, return_inverse=True
        )
        rules = [_gauss_rule(*kind) for kind in kinds.tolist()] or [_gauss_rule(1, 1, False)]
        lengths = torch.tensor([len(rule) for rule in rules])
        kind_of = torch.from_numpy(inverse)
        counts = lengths[kind_of]
        owner = torch.repeat_interleave(counts)
        index = torch.arange(len(owner)) - (counts.cumsum(0) - counts)[owner]
        points = torch.cat(rules)[(lengths.cumsum(0) - lengths)[kind_of][owner] + index]
        return owner, points[:, :2], points[:, 2]

    def _locate(self, at: Tensor) -> tuple[Tensor, Tensor]:
        """Each point's triangle, and its coordinates in the unit triangle."""
        points = shapely.points(at.detach().numpy())
        point, candidate = torch.from_numpy(self.boxes.query(points))
        unit = self._unit(at.detach()[point], candidate)
        inside = (unit.amin(1) > -1e-9) & (unit.sum(1) < 1 + 1e-9)
        triangle = torch.full((len(at),), -1).index_put((point[inside],), candidate[inside])
        (off,) = (triangle < 0).nonzero(as_tuple=True)
        if len(off):
            facet = torch.from_numpy(self.rim_tree.nearest(points[off.numpy()]))
            start, end = self.rim[facet].unbind(1)
            along = ((at[off] - start) * (end - start)).sum(1) / (end - start).square().sum(1)
            at = at.index_put((off,), torch.lerp(start, end, along.clamp(0, 1)[:, None]))
            triangle[off] = self.rim_triangle[facet]
        return triangle, self._unit(at, triangle)

    def _unit(self, at: Tensor, triangle: Tensor) -> Tensor:
        return ((at - self.first_corner[triangle])[..., None] * self.to_unit[triangle]).sum(1)


def _monomials(unit: Tensor) -> Tensor:
    x, y = unit.unbind(1)
    xx, yy = x * x, y * y
    return torch.stack([x**0, x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y], 1)


@cache
def _gauss_rule(across: int, up: int, disc: bool) -> Tensor:
    """[Q, 3] places, as shares of the size, and weights."""
    (x, x_weight), (y, y_weight) = (np.polynomial.legendre.leggauss(n) for n in (across, up))
    chord = np.ones(across)
    if disc:
        angle = np.arange(1, across + 1) * math.pi / (across + 1)
        x, chord, x_weight = np.cos(angle), np.sin(angle), np.sin(angle) ** 2
    weight = np.outer(x_weight, y_weight)
    columns = np.broadcast_arrays(x[:, None] / 2, np.outer(chord, y) / 2, weight / weight.sum())
    return torch.tensor(np.stack(columns, -1).reshape(-1, 3))
