"""A table of responses between coarse cells, for exploring many layouts at once."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.mesh.cells import Cells
from heatvae.physics.mesh.own_rise import OwnRise

if TYPE_CHECKING:
    from heatvae.physics.mesh.engine import Mesh

CELLS_BY_FACES = {1: 720, 2: 480}


class MeshDraft(Engine):
    """Serves points and the sizes of `shapes`, at any rotation, on the faces that `shapes` use."""

    name = "mesh"
    exact = False
    responses: Tensor  # [F x Y x X, F x Y x X]
    unheated: Tensor  # [F x Y x X]
    surfaces: Tensor  # [Y, S x X] each cell's share of each surface

    def __init__(self, mesh: "Mesh", shapes: Footprints) -> None:
        super().__init__(mesh.plate)
        self.sides: list[int] = (shapes.side % len(mesh.faces())).unique().tolist()
        self.cells = Cells(mesh.plate, shapes, CELLS_BY_FACES[len(self.sides)])
        cells, stand_in = self.cells.on_plate(mesh.board.solid, self.sides)
        every = stand_in.flatten()
        self.register_buffer("responses", mesh.response(cells, cells)[0][every][:, every])
        self.register_buffer("unheated", mesh.background(cells)[0, every])
        shares = mesh.sample(cells).shares[0, stand_in[0]].unflatten(0, (self.cells.up.count, -1))
        self.register_buffer("surfaces", shares.mT.flatten(1))
        stacks = [mesh.board.zones[zone].stack for zone in mesh.surfaces.zones]
        walls = mesh.short_waves.mirrors.nearest(cells.at[0, stand_in[0]])
        self.own_rise = OwnRise(self.cells, shapes, stacks, walls)

    def faces(self) -> tuple[int, ...]:
        return tuple(self.sides)

    def background(self, sites: Footprints) -> Tensor:
        return self._read(self.unheated.expand(len(sites.at), 1, -1), sites)[:, 0]

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        each = torch.eye(sources.side.shape[1]).to(sources.at)
        return (self.rise(sources, each, sites) - self.background(sites)[:, None]).mT

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        across, up = self._shares(sources)
        flux = (power[..., None] * up[:, None]).mT.flatten(1, 2) @ across
        rises = flux.view(len(flux), len(power), -1) @ self.responses + self.unheated
        shares = torch.ones_like(across[..., :1])
        if self.surfaces.shape[1] > across.shape[-1]:
            by_column = up @ self.surfaces.repeat(len(self.sides), 1)
            shares = (by_column.unflatten(-1, (-1, across.shape[-1])) * across[:, :, None]).sum(-1)
        return self._read(rises, sites) + self.own_rise(sources, shares, power, sites)

    def _shares(self, shapes: Footprints) -> tuple[Tensor, Tensor]:
        """[B, N, X] and [B, N, F x Y]."""
        across, up = self.cells.shares(shapes)
        if len(self.sides) > 1:
            up = torch.cat([up * (shapes.side == face)[..., None] for face in self.sides], -1)
        return across, up

    def _read(self, rises: Tensor, sites: Footprints) -> Tensor:
        across, up = self._shares(sites)
        rises = rises.unflatten(-1, (-1, across.shape[-1]))
        return ((up[:, None] @ rises) * across[:, None]).sum(-1)
