"""The few through-thickness profiles in which a board's temperature is expanded."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from skfem import Basis, BilinearForm, ElementLineP2, MeshLine

from heatvae.case.model import Plate
from heatvae.physics.mesh.board import Board
from heatvae.physics.mesh.split import passed_share

# Borders stir up waves shorter than any that a filtered load holds.
SHORTEST_WAVE, BORDER_WEIGHT = 6, 0.015
WAVES = 14


class Profiles(NamedTuple):
    """Integrals over the thickness of P profiles, for each of Z zones."""

    in_plane: NDArray  # [Z, P, P] of k_in_plane u v
    through: NDArray  # [Z, P, P] of k_through u' v', plus h u v on each face
    overlap: NDArray  # [P, P] of u v
    on_face: NDArray  # [2, P] values on the top and the bottom
    uniform: NDArray  # [P] the amplitudes that make 1 everywhere

    def within(self, basis: NDArray) -> "Profiles":
        """The same in the span of the columns of `basis`, which must hold the uniform profile."""
        in_plane, through, overlap = (basis.T @ matrix @ basis for matrix in self[:3])
        uniform = np.linalg.solve(overlap, basis.T @ self.overlap @ self.uniform)
        return Profiles(in_plane, through, overlap, self.on_face @ basis, uniform)

    def uncoupled_in(self, zone: int) -> "Profiles":
        return self.within(eigh(self.through[zone], self.in_plane[zone])[1])

    def everywhere_as(self, zone: int, leak: float, mean_k: float) -> "Profiles":
        """A board made wholly of one zone, with `leak` added to every squared wavenumber.

        Its cooled edges draw on each layer as that layer conducts, so no modes couple there.
        """
        same = [zone] * len(self.in_plane)
        in_plane = self.in_plane[same]
        through, overlap = self.through[same] + leak * in_plane, in_plane[0] / mean_k
        return Profiles(in_plane, through, overlap, self.on_face, self.uniform).uncoupled_in(0)


def choose_profiles(board: Board, cutoff: float, tolerance: float) -> Profiles:
    """Profiles that give each zone's response to every wave that the mesh carries.

    They are then turned into the modes of the largest zone, where they do not couple.
    """
    stacks = [zone.stack for zone in board.zones]
    if board.plate.model == "thin":
        in_plane = np.array([[[stack.sheet_conductance]] for stack in stacks])
        through = np.array([[[stack.top.h + stack.bottom.h]] for stack in stacks], dtype=float)
        thickness = sum(layer.thickness for layer in board.plate.layers)
        return Profiles(in_plane, through, np.array([[thickness]]), np.ones((2, 1)), np.ones(1))
    fine = _line_elements(stacks, SHORTEST_WAVE * cutoff)
    few = fine.within(_greedy_basis(fine, list(_trials(board, fine, cutoff)), tolerance))
    return few.uncoupled_in(0)


def _line_elements(stacks: list[Plate], wavenumber: float) -> Profiles:
    """Quadratic elements in depth, crowded towards the faces of each layer."""
    depths, layer_of = [0.0], []
    for index, layers in enumerate(zip(*(stack.layers for stack in stacks), strict=True)):
        stretch = max(np.sqrt(layer.k_in_plane / layer.k_through) for layer in layers)
        count = int(np.ceil(2 * np.sqrt(wavenumber * stretch * layers[0].thickness)))
        share = np.sin(np.linspace(0, np.pi / 2, count + 1)[1:]) ** 2
        depths += list(depths[-1] + layers[0].thickness * share)
        layer_of += [index] * count
    basis = Basis(MeshLine(np.array(depths)), ElementLineP2())
    on_face = np.eye(basis.N)[[0, len(depths) - 1]]
    values = BilinearForm(lambda u, v, w: w.k * u * v)
    slopes = BilinearForm(lambda u, v, w: w.k * u.grad[0] * v.grad[0])

    def integral(form: BilinearForm, by_layer: list[float]) -> NDArray:
        return form.assemble(basis, k=np.array(by_layer)[layer_of, None] + 0 * basis.dx).toarray()

    in_plane = [integral(values, [layer.k_in_plane for layer in s.layers]) for s in stacks]
    through = [
        integral(slopes, [layer.k_through for layer in stack.layers])
        + on_face.T @ np.diag([stack.top.h, stack.bottom.h]) @ on_face
        for stack in stacks
    ]
    overlap = integral(values, [1.0] * len(stacks[0].layers))
    return Profiles(np.array(in_plane), np.array(through), overlap, on_face, np.ones(basis.N))


def _trials(
    board: Board, fine: Profiles, cutoff: float
) -> Iterator[tuple[NDArray, NDArray, float]]:
    """(operator, load, importance): waves of flux on each face, and in the layers at borders."""
    at_border = 0.0 if board.plate.plain else BORDER_WEIGHT
    sideways = [(zone - fine.in_plane[0]) @ fine.uniform for zone in fine.in_plane]
    if board.plate.edges:
        sideways.append(fine.overlap @ fine.uniform)
    sideways = [load for load in sideways if load.any()]
    for wavenumber in np.geomspace(1 / max(board.plate.size), SHORTEST_WAVE * cutoff, WAVES):
        carried = float(passed_share(wavenumber, cutoff)) ** 2
        for operator in wavenumber**2 * fine.in_plane + fine.through:
            yield from ((operator, load, max(carried, at_border)) for load in fine.on_face)
            yield from ((operator, load, at_border * carried) for load in sideways)


def _greedy_basis(
    fine: Profiles, trials: list[tuple[NDArray, NDArray, float]], tolerance: float
) -> NDArray:
    """Adds the solution that the basis gives worst, by energy, until all are within tolerance."""
    solutions = [np.linalg.solve(operator, load) for operator, load, _ in trials]
    basis = fine.uniform[:, None]
    while True:
        errors = []
        for (operator, load, importance), solution in zip(trials, solutions, strict=True):
            reduced = basis @ np.linalg.solve(basis.T @ operator @ basis, basis.T @ load)
            errors.append(importance * (1 - (load @ reduced) / (load @ solution)))
        if max(errors) <= tolerance or basis.shape[1] == len(basis):
            return basis
        basis, _ = np.linalg.qr(np.column_stack([basis, solutions[np.argmax(errors)]]))
