"""The share of a response that the mesh carries.

On a uniform board this is F G F, where G solves the equations and F is a low-pass filter. The
filter would smear heat across the borders of regions and patches, so with those it is G itself,
plus F G_s F - G_s on each surface s, where G_s solves a board made wholly of that surface on the
same mesh. That takes out the mesh's own error, which is local and so the same in G and G_s.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from heatvae.physics.mesh.conduction import Conduction, Factorised, Plane
from heatvae.physics.mesh.split import Surfaces

LOADS_AT_ONCE = 16


class LowPass:
    """1 / (1 + (L / cutoff)^4) of the mesh's own Laplacian, so it moves no heat across a wall."""

    def __init__(self, plane: Plane, cutoff: float) -> None:
        slopes = sum(plane.slopes) + plane.edge_loss / plane.board.mean_k
        self.values: Any = sum(plane.values)
        self.shifted = Factorised(self.values + 1j * slopes / cutoff**2, plane.held)

    def around(self, conduction: Conduction, watts: NDArray, faces: list[int]) -> NDArray:
        """F G F. Only `faces` of the result are valid."""
        loads, rises = np.zeros_like(watts), np.zeros_like(watts)
        for face in np.flatnonzero(watts.any((1, 2))).tolist():
            loads[face] = self.values @ self.shifted.solve(watts[face] + 0j).real
        unfiltered = conduction.rises(loads)
        for face in faces:
            rises[face] = self._smoothed(unfiltered[face])
        return rises

    def change(self, uniform: Conduction, watts: NDArray, faces: list[int]) -> NDArray:
        """F G F - G for a uniform board, where F and G commute."""
        rises = uniform.rises(watts)
        for face in faces:
            rises[face] = self._smoothed(self._smoothed(rises[face])) - rises[face]
        return rises

    def _smoothed(self, rises: NDArray) -> NDArray:
        return self.shifted.solve(self.values @ rises + 0j).real


class LongWaves:
    """A sum of T symmetric terms, each of which a footprint takes part in with its own weight."""

    def __init__(self, conduction: Conduction, surfaces: Surfaces, cutoff: float) -> None:
        self.faces, plane = conduction.plane.faces, conduction.plane
        self.low_pass = LowPass(plane, cutoff)
        self.terms: list[Callable[[NDArray, list[int]], NDArray]]
        if surfaces.uniform:
            self.terms = [partial(self.low_pass.around, conduction)]
            return
        self.terms = [lambda watts, _: conduction.rises(watts)]
        # A surface may have no cooling of its own; a slight leak does not touch short waves.
        leak = 1 / max(plane.board.plate.size) ** 2
        for zone in surfaces.zones:
            profiles = conduction.profiles.everywhere_as(zone, leak, plane.board.mean_k)
            self.terms.append(partial(self.low_pass.change, Conduction(plane, profiles)))

    def weights(self, by_surface: Tensor) -> Tensor:
        """[..., T] from weights [..., S]."""
        whole = torch.ones_like(by_surface[..., :1])
        return whole if len(self.terms) == 1 else torch.cat([whole, by_surface], -1)

    def rises(self, watts: Tensor, heated: list[int], read: list[int]) -> Tensor:
        """[B, R, T, F x D] on the faces `read`, from watts of that shape on the faces `heated`."""
        return _Symmetric.apply(watts, self, heated, read)

    def solve(self, watts: NDArray, faces: list[int]) -> NDArray:
        """The same for [R, T, F x D] arrays."""
        rises = np.zeros_like(watts)
        for index, term in enumerate(self.terms):
            loaded = np.flatnonzero(watts[:, index].any(1))
            for first in range(0, len(loaded), LOADS_AT_ONCE):
                some = loaded[first : first + LOADS_AT_ONCE]
                loads = watts[some, index].T.reshape(self.faces, -1, len(some))
                rises[some, index] = term(loads, faces).reshape(-1, len(some)).T
        return rises


class _Symmetric(torch.autograd.Function):
    """A symmetric map is its own adjoint."""

    @staticmethod
    def forward(ctx: Any, watts: Tensor, waves: LongWaves, heated: list, read: list) -> Tensor:
        ctx.adjoint = waves, read, heated
        rises = waves.solve(watts.detach().flatten(0, 1).numpy(), read)
        return torch.from_numpy(rises).reshape(watts.shape)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return _Symmetric.apply(gradients[0], *ctx.adjoint), None, None, None
