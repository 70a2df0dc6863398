"""The conduction equations, cubic triangles times through-thickness profiles, factorised once."""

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
from heatvae.physics.mesh.split import surface_admittance

LOADS_AT_ONCE = 16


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


class LowPass:
    """1 / (1 + (L / cutoff)^4) of the mesh's own Laplacian, so it moves no heat across a wall,
    and little from a good conductor into a poor one."""

    def __init__(self, values: sparse.sparray, slopes: sparse.sparray, held: NDArray) -> None:
        self.values, self.shifted = values, Factorised(values + 1j * slopes, held)

    def field(self, rises: NDArray) -> NDArray:
        return self.shifted.solve(self.values @ rises + 0j).real

    def load(self, watts: NDArray) -> NDArray:
        return self.values @ self.shifted.solve(watts + 0j).real


class System:
    """Loads and rises are [F, D, R]: by face (one, if the plate is thin), by node, and by case."""

    def __init__(
        self, board: Board, mesh: MeshTri, zone_of: NDArray, profiles: Profiles, cutoff: float
    ) -> None:
        self.board, self.profiles = board, profiles
        self.basis = Basis(mesh, ElementTriP3())
        self.on_face = profiles.on_face[: 1 if board.plate.model == "thin" else 2]
        bases = [self.basis.with_elements(np.flatnonzero(zone_of == z)) for z in np.unique(zone_of)]
        self.values = [mass.assemble(basis) for basis in bases]
        slopes = [laplace.assemble(basis) for basis in bases]

        terms = [*zip(profiles.in_plane, slopes, strict=True)]
        terms += zip(profiles.through, self.values, strict=True)
        self.faces_only = sum(_product(*term) for term in terms)
        load = np.zeros((len(profiles.uniform), self.basis.N))
        for zone, values in zip(board.zones, self.values, strict=True):
            for patch, on_face in zip(zone.patches, profiles.on_face, strict=True):
                if patch:
                    load += np.outer(on_face, patch.h * patch.rise * _row_sums(values))
        self.patch_load = load.flatten()

        held, held_rise = np.zeros(self.basis.N, bool), np.zeros(self.basis.N)
        edge_loss = sparse.csr_matrix((self.basis.N, self.basis.N))
        for edge, facets in self._edge_facets().items():
            if edge.h is None:
                nodes = self.basis.get_dofs(facets).all()
                held[nodes], held_rise[nodes] = True, edge.rise
            else:
                loss = edge.h * mass.assemble(FacetBasis(mesh, self.basis.elem, facets=facets))
                edge_loss += loss
                load += np.outer(profiles.overlap @ profiles.uniform, edge.rise * _row_sums(loss))
        matrix = self.faces_only + _product(profiles.overlap, edge_loss)
        self.conduction = Factorised(matrix, np.tile(held, len(profiles.uniform)))
        lift = np.outer(profiles.uniform, held_rise).reshape(-1, 1)
        self.unheated = lift + self.conduction.solve(load.reshape(-1, 1) - matrix @ lift)

        thickness = sum(layer.thickness for layer in board.plate.layers)
        edge_slope = edge_loss * thickness / board.plate.sheet_conductance
        admittance = np.array([surface_admittance(zone.stack, cutoff) for zone in board.zones])
        self.filters: list[LowPass] = []
        for weights in (admittance / surface_admittance(board.plate, cutoff)).T[
            : len(self.on_face)
        ]:
            values, bending = (
                sum(weight * matrix for weight, matrix in zip(weights, matrices, strict=True))
                for matrices in (self.values, slopes)
            )
            self.filters.append(LowPass(values, (bending + edge_slope) / cutoff**2, held))

    def _edge_facets(self) -> dict[Edge, NDArray]:
        mesh, walls = self.basis.mesh, self.board.walls
        facets = mesh.boundary_facets()
        middles = shapely.points(mesh.p[:, mesh.facets[:, facets]].mean(1).T)
        lines = shapely.STRtree(shapely.linestrings([[wall.start, wall.end] for wall in walls]))
        edges = [walls[index].edge for index in lines.nearest(middles)]
        return {e: facets[[e == each for each in edges]] for e in dict.fromkeys(edges) if e}

    def _amplitudes(self, watts: NDArray) -> NDArray:
        """[P x D, R] the profiles' amplitudes under filtered loads."""
        loads = np.zeros((len(self.profiles.uniform), *watts.shape[1:]))
        for low_pass, on_face, load in zip(self.filters, self.on_face, watts, strict=True):
            if load.any():
                loads += np.multiply.outer(on_face, low_pass.load(load))
        return self.conduction.solve(loads.reshape(-1, watts.shape[-1]))

    def on_faces(self, amplitudes: NDArray) -> NDArray:
        return np.tensordot(
            self.on_face, amplitudes.reshape(-1, self.basis.N, amplitudes.shape[1]), 1
        )

    def long_waves(self, watts: NDArray, faces: list[int]) -> NDArray:
        """The filtered rises under filtered loads, on `faces` only. The map is symmetric."""
        rises = np.zeros_like(watts)
        for first in range(0, watts.shape[-1], LOADS_AT_ONCE):
            cases = slice(first, first + LOADS_AT_ONCE)
            unfiltered = self.on_faces(self._amplitudes(watts[..., cases]))
            for face in faces:
                rises[face, :, cases] = self.filters[face].field(unfiltered[face])
        return rises

    def heat_out(self, watts: NDArray) -> dict[str, NDArray]:
        """[R] watts by each path that the plate has."""
        amplitudes = self._amplitudes(watts) + self.unheated
        rises = np.broadcast_to(self.on_faces(amplitudes), (2, *watts.shape[1:]))
        paths: dict[str, NDArray] = {}
        for zone, values in zip(self.board.zones, self.values, strict=True):
            coolings = zone.stack.top, zone.stack.bottom
            for side, cooling, patch, rise in zip(
                SIDES, coolings, zone.patches, rises, strict=True
            ):
                path, air = ("patches", patch.rise) if patch else (side, 0.0)
                paths[path] = paths.get(path, 0) + cooling.h * _row_sums(values) @ (rise - air)
        if self.board.plate.edges:
            # The equations without their edge terms balance everywhere but on the edges.
            on_edge = self.basis.get_dofs(np.concatenate([*self._edge_facets().values()])).all()
            unbalanced = self.patch_load[:, None] - self.faces_only @ amplitudes
            by_node = np.tensordot(
                self.profiles.uniform, unbalanced.reshape(-1, *watts.shape[1:]), 1
            )
            filtered = np.array([f.load(load) for f, load in zip(self.filters, watts, strict=True)])
            filtered[:, on_edge] = 0
            # What the filter does not leave inside the plate, it has sent through an edge.
            paths["edges"] = by_node[on_edge].sum(0) + (watts - filtered).sum((0, 1))
        return paths


def _product(through_thickness: NDArray, in_plane: sparse.sparray) -> sparse.sparray:
    """The Kronecker product, without the rounding noise that would couple uncoupled modes."""
    scale = np.sqrt(np.abs(through_thickness.diagonal()))
    coupled = np.abs(through_thickness) > 1e-9 * np.outer(scale, scale) + 1e-14 * scale.max() ** 2
    coupled |= np.eye(len(scale), dtype=bool)
    return sparse.kron(sparse.csr_array(through_thickness * coupled), in_plane, "csr")


def _row_sums(matrix: sparse.sparray) -> NDArray:
    return matrix @ np.ones(matrix.shape[1])
