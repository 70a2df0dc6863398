"""The conduction equations, cubic triangles times through-thickness profiles, factorised once."""

from collections.abc import Iterable

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu
from skfem import Basis, ElementTriP3, FacetBasis, MeshTri
from skfem.models.poisson import laplace, mass

from heatvae.case.model import SIDES, Edge
from heatvae.physics.mesh.board import Board
from heatvae.physics.mesh.profiles import Profiles


class Factorised:
    """A symmetric matrix whose `held` unknowns are zero."""

    def __init__(self, matrix: sparse.sparray, held: NDArray) -> None:
        free = sparse.diags_array(1.0 * ~held)
        matrix = free @ matrix @ free + sparse.diags_array(1.0 * held)
        self.free = ~held[:, None]
        self.factors = splu(
            matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )

    def solve(self, loads: NDArray) -> NDArray:
        return self.factors.solve(loads * self.free)


class Plane:
    """Integrals over the plane of the D cubic basis functions."""

    def __init__(self, board: Board, mesh: MeshTri, zone_of: NDArray) -> None:
        self.board, self.basis = board, Basis(mesh, ElementTriP3())
        self.faces = 1 if board.plate.model == "thin" else 2
        zones = (np.flatnonzero(zone_of == zone) for zone in np.unique(zone_of))
        bases = [Basis(mesh, self.basis.elem, elements=own, dofs=self.basis.dofs) for own in zones]
        self.values = [mass.assemble(basis) for basis in bases]  # u v, by zone
        self.slopes = [laplace.assemble(basis) for basis in bases]  # grad u . grad v, by zone

        count = self.basis.N
        self.held, self.held_rise = np.zeros(count, bool), np.zeros(count)
        self.edge_loss, self.edge_gain = sparse.csr_matrix((count, count)), np.zeros(count)
        for edge, facets in self._edge_facets().items():
            if edge.h is None:
                nodes = self.basis.get_dofs(facets).all()
                self.held[nodes], self.held_rise[nodes] = True, edge.rise
            else:
                loss = edge.h * mass.assemble(FacetBasis(mesh, self.basis.elem, facets=facets))
                self.edge_loss += loss
                self.edge_gain += edge.rise * _row_sums(loss)

    def _edge_facets(self) -> dict[Edge, NDArray]:
        mesh, walls = self.basis.mesh, self.board.walls
        facets = mesh.boundary_facets()
        middles = shapely.points(mesh.p[:, mesh.facets[:, facets]].mean(1).T)
        lines = shapely.STRtree(shapely.linestrings([[wall.start, wall.end] for wall in walls]))
        edges = [walls[index].edge for index in lines.nearest(middles)]
        return {e: facets[[e == each for each in edges]] for e in dict.fromkeys(edges) if e}


class Conduction:
    """Watts and rises are [F, D, R]: by face (one, if the plate is thin), node and load."""

    def __init__(self, plane: Plane, profiles: Profiles) -> None:
        self.plane, self.profiles = plane, profiles
        self.on_face = profiles.on_face[: plane.faces]
        self.matrix = (
            _products(profiles.in_plane, plane.slopes)
            + _products(profiles.through, plane.values)
            + _products([profiles.overlap], [plane.edge_loss])
        )
        self.factorised = Factorised(self.matrix, np.tile(plane.held, len(profiles.uniform)))

    def rises(self, watts: NDArray) -> NDArray:
        """With all surroundings at ambient."""
        return self._on_faces(self.factorised.solve(self._loads(watts)))

    def whole_rises(self, watts: NDArray) -> NDArray:
        """With the edges and patches at their own temperatures."""
        return self._on_faces(self._whole(watts)[0])

    def heat_out(self, watts: NDArray) -> dict[str, NDArray]:
        """[R] watts by each path that the plate has."""
        plane, uniform = self.plane, self.profiles.uniform
        amplitudes, loads = self._whole(watts)
        rises = np.broadcast_to(self._on_faces(amplitudes), (2, *watts.shape[1:]))
        paths: dict[str, NDArray] = {}
        for zone, values in zip(plane.board.zones, plane.values, strict=True):
            faces = zip(
                SIDES, (zone.stack.top, zone.stack.bottom), zone.patches, rises, strict=True
            )
            for side, cooling, patch, rise in faces:
                path, air = ("patches", patch.rise) if patch else (side, 0.0)
                paths[path] = paths.get(path, 0) + cooling.h * _row_sums(values) @ (rise - air)
        if plane.board.plate.edges:
            depth_integral = self.profiles.overlap @ uniform
            through_wall = np.kron(depth_integral, _row_sums(plane.edge_loss)) @ amplitudes
            from_air = (uniform @ depth_integral) * plane.edge_gain.sum()
            reaction = np.kron(uniform, plane.held) @ (loads - self.matrix @ amplitudes)
            paths["edges"] = through_wall - from_air + reaction
        return paths

    def _whole(self, watts: NDArray) -> tuple[NDArray, NDArray]:
        """[P x D, R] the profiles' amplitudes, and their loads."""
        plane, profiles = self.plane, self.profiles
        from_air = np.kron(profiles.overlap @ profiles.uniform, plane.edge_gain)
        for zone, values in zip(plane.board.zones, plane.values, strict=True):
            for patch, on_face in zip(zone.patches, profiles.on_face, strict=True):
                if patch:
                    from_air += np.kron(on_face, patch.h * patch.rise * _row_sums(values))
        loads = self._loads(watts) + from_air[:, None]
        lift = np.kron(profiles.uniform, plane.held_rise)[:, None]
        return lift + self.factorised.solve(loads - self.matrix @ lift), loads

    def _loads(self, watts: NDArray) -> NDArray:
        return np.tensordot(self.on_face.T, watts, 1).reshape(-1, watts.shape[-1])

    def _on_faces(self, amplitudes: NDArray) -> NDArray:
        by_profile = amplitudes.reshape(-1, self.plane.basis.N, amplitudes.shape[1])
        return np.tensordot(self.on_face, by_profile, 1)


def _products(in_depth: Iterable[NDArray], in_plane: Iterable[sparse.sparray]) -> sparse.sparray:
    """The sum of Kronecker products, without rounding noise that would couple uncoupled modes."""
    terms = []
    for depth, plane in zip(in_depth, in_plane, strict=True):
        scale = np.sqrt(np.abs(depth.diagonal()))
        noise = 1e-9 * np.outer(scale, scale) + 1e-14 * scale.max() ** 2
        kept = (np.abs(depth) > noise) | np.eye(len(scale), dtype=bool)
        terms.append(sparse.kron(sparse.csr_array(depth * kept), plane, "csr"))
    return sum(terms)


def _row_sums(matrix: sparse.sparray) -> NDArray:
    return matrix @ np.ones(matrix.shape[1])
