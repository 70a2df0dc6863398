"""The mesh engine: long waves by finite elements, short waves in closed form."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from heatvae.case.model import Plate
from heatvae.errors import InputError
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.mesh.board import Board
from heatvae.physics.mesh.resolution import DEFAULT_TOLERANCE, resolve
from heatvae.physics.mesh.sampling import Sampler, Samples
from heatvae.physics.mesh.short_waves import ShortWaves
from heatvae.physics.mesh.split import surface_admittance
from heatvae.physics.mesh.system import System

# `error` compares with a mesh built for this many times the tolerance.
COARSER = 3.0
SMALLER_THAN_BUILT_FOR = 4


class Grid(NamedTuple):
    nodes: Tensor  # [Y, X, 2]
    samples: Samples
    background: Tensor  # [Y, X], NaN off the plate


class Mesh(Engine):
    """Serves parts of about the sizes in `shapes`, anywhere on the plate and on either face.

    It works in float64 on the CPU, and answers on the device that its arguments are on.
    """

    name = "mesh"

    def __init__(
        self, plate: Plate, shapes: Footprints, tolerance: float = DEFAULT_TOLERANCE
    ) -> None:
        super().__init__(plate)
        self.shapes, self.tolerance = _on_cpu(shapes), tolerance
        self.board = Board(plate)
        resolution = resolve(self.board, self.shapes, tolerance)
        self.unknowns, cutoff = resolution.unknowns, resolution.cutoff
        self.system = System(self.board, *resolution)
        admittance = np.array([surface_admittance(z.stack, cutoff) for z in self.board.zones])
        faces = len(self.system.on_face)
        self.sample = Sampler(self.system.basis, resolution.zone_of, admittance, faces, cutoff)
        self.smallest = min([1 / cutoff, *self.shapes.size[self.shapes.size > 0].tolist()])
        self.short_waves = ShortWaves(self.board, cutoff, self.smallest)
        self.unheated = torch.tensor(self.system.on_faces(self.system.unheated)).view(1, -1, 1)
        self.grids: dict[int, Grid] = {}
        self.remembered: tuple[tuple[Tensor, ...], tuple[Tensor, Tensor]] | None = None

    def check(self, sources: Footprints) -> None:
        if (sources.size < self.smallest / SMALLER_THAN_BUILT_FOR).any():
            raise InputError(
                f"parts: a footprint {sources.size.min():.3g} m wide is too small for a mesh built "
                f"for {self.smallest:.3g} m; give it a size, and build the mesh with it."
            )

    def background(self, sites: Footprints) -> Tensor:
        return self.sample(_on_cpu(sites)).means(self.unheated)[..., 0].to(sites.at)

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        readers = _on_cpu(sites)
        return self._heated(_on_cpu(sources), None, readers, self.sample(readers)).to(sites.at)

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        readers = _on_cpu(sites)
        samples = self.sample(readers)
        heated = self._heated(_on_cpu(sources), power.cpu().double(), readers, samples)
        return (heated + samples.means(self.unheated)).mT.to(sites.at)

    def field(
        self, sources: Footprints, power: Tensor, x: Tensor, y: Tensor, side: int = 0
    ) -> Tensor:
        heaters, power = _on_cpu(sources), power.cpu().double()
        grid = self._grid(x.cpu().double(), y.cpu().double(), side)
        rises, zones = self._solved(heaters, power, torch.tensor([side]))
        long = grid.samples.means(rises.transpose(0, 1).flatten(1)[None])[0].T
        grid_zones = grid.samples.zones.view(len(y), len(x), -1)
        short = self.short_waves.field(heaters, zones, power, grid.nodes, grid_zones)
        return (long.reshape(short.shape) + short + grid.background).to(x)

    def heat_out(self, sources: Footprints, power: Tensor) -> dict[str, Tensor]:
        loads = self.sample(_on_cpu(sources)).loads(self.unheated.numel())[0]
        watts = (power.cpu().double() @ loads).detach().T.unflatten(0, (self.sample.faces, -1))
        paths = self.system.heat_out(watts.numpy())
        return {path: torch.tensor(heat).to(power) for path, heat in paths.items()}

    @torch.no_grad()
    def error(self, sources: Footprints, power: Tensor) -> float:
        """The largest change on a coarser mesh, over the parts' means, nine points on each, and
        points all over both faces."""
        sources = _on_cpu(sources)
        nine = torch.cartesian_prod(*[torch.tensor([-0.3, 0, 0.3])] * 2)
        on_parts = (sources.at[:, :, None] + nine * sources.size[:, :, None]).flatten(1, 2)
        sites = sources.join(Footprints.points(on_parts, sources.side.repeat_interleave(9, 1)))
        corners = self.sample.first_corner
        spread = corners[None, :: max(1, len(corners) // 100)]
        sites = sites.join(Footprints.points(spread, 0)).join(Footprints.points(spread, 1))
        fine, coarse = (e.rise(sources, power, sites) for e in (self, self._coarser))
        return float((fine - coarse).abs().max() / fine.abs().max().clamp_min(1e-300))

    @cached_property
    def _coarser(self) -> "Mesh":
        return Mesh(self.plate, self.shapes, COARSER * self.tolerance)

    def _heated(
        self, sources: Footprints, power: Tensor | None, sites: Footprints, samples: Samples
    ) -> Tensor:
        """[B, M, R] for each load case, or without `power` for one watt of each source."""
        rises, zones = self._solved(sources, power, sites.side)
        short = self.short_waves.response(sources, zones, sites, samples.zones)
        if not sources.side.numel() and power is None:
            return short
        return samples.means(rises) + (short if power is None else short @ power.T)

    def _solved(
        self, sources: Footprints, power: Tensor | None, sides: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The long waves [B, F x D, R] on the faces in `sides`, and the sources' zones."""
        faces = (sides % self.sample.faces).unique()
        key = (*sources, faces, torch.empty(0) if power is None else power)
        constant = not (torch.is_grad_enabled() and any(each.requires_grad for each in key))
        if constant and self.remembered and all(map(torch.equal, key, self.remembered[0])):
            return self.remembered[1]
        samples = self.sample(sources)
        loads = samples.loads(self.unheated.numel())
        loads = loads if power is None else power @ loads
        heated = (sources.side % self.sample.faces).unique().tolist()
        solved = _LongWaves.apply(loads, self.system, heated, faces.tolist()).mT, samples.zones
        if constant:
            self.remembered = tuple(each.detach().clone() for each in key), solved
        return solved

    def _grid(self, x: Tensor, y: Tensor, side: int) -> Grid:
        nodes = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1).detach()
        if side not in self.grids or not torch.equal(self.grids[side].nodes, nodes):
            samples = self.sample(Footprints.points(nodes.view(1, -1, 2), side))
            on_plate = self.sample.holds(nodes.view(-1, 2), self.board.snap)
            background = samples.means(self.unheated).flatten().where(on_plate, torch.nan)
            self.grids[side] = Grid(nodes, samples, background.view(len(y), len(x)))
        return self.grids[side]


class _LongWaves(torch.autograd.Function):
    """Loads [B, R, F x D] to rises. The map is symmetric, so it is its own adjoint."""

    @staticmethod
    def forward(
        ctx: Any, loads: Tensor, system: System, heated: list[int], read: list[int]
    ) -> Tensor:
        ctx.adjoint = system, read, heated
        watts = loads.detach().flatten(0, 1).T.unflatten(0, (len(system.on_face), -1))
        rises = torch.from_numpy(system.long_waves(watts.numpy(), read))
        return rises.flatten(0, 1).T.reshape(loads.shape)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return _LongWaves.apply(gradients[0], *ctx.adjoint), None, None, None


def _on_cpu(shapes: Footprints) -> Footprints:
    at, size, disc, side = (member.cpu() for member in shapes)
    return Footprints(at.double(), size.detach().double(), disc, side)
