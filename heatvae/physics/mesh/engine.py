"""The mesh engine: long waves by finite elements, short waves in closed form."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from heatvae.case.model import Plate
from heatvae.errors import InputError
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.mesh.board import Board
from heatvae.physics.mesh.conduction import Conduction, Plane
from heatvae.physics.mesh.draft import MeshDraft
from heatvae.physics.mesh.long_waves import LongWaves
from heatvae.physics.mesh.resolution import DEFAULT_TOLERANCE, resolve
from heatvae.physics.mesh.sampling import Grid, Sampler, Samples
from heatvae.physics.mesh.short_waves import ShortWaves

# `error` compares with a mesh for this many times less tolerance, or more if this one is large.
OTHER_TOLERANCE, LARGE_MESH = 4.0, 25_000
# A finer mesh takes away only part of the error.
FINER_MARGIN = 2.0
SPREAD_POINTS = 200
SMALLER_THAN_BUILT_FOR = 4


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
        narrowest = min([max(plate.size), *self.shapes.size[self.shapes.size > 0].tolist()])
        resolution = resolve(self.board, narrowest, tolerance)
        self.unknowns, self.surfaces = resolution.unknowns, resolution.surfaces
        cutoff = resolution.cutoff
        plane = Plane(self.board, resolution.mesh, resolution.zone_of)
        self.conduction = Conduction(plane, resolution.profiles)
        self.sample = Sampler(plane.basis, plane.faces, resolution)
        self.smallest = min(1 / cutoff, narrowest)
        self.long_waves = LongWaves(self.conduction, self.surfaces, cutoff)
        self.short_waves = ShortWaves(self.board, self.surfaces, cutoff, self.smallest)
        unheated = self.conduction.whole_rises(np.zeros((plane.faces, plane.basis.N, 1)))
        self.unheated = torch.tensor(unheated).view(1, -1, 1)
        self.grids: dict[int, Grid] = {}
        self.remembered: tuple[tuple[Tensor, ...], tuple[Tensor, Tensor]] | None = None

    def __reduce__(self) -> tuple[type, tuple[Plate, Footprints, float]]:
        """A factorisation does not pickle, so each DDP rank builds its own."""
        return Mesh, (self.plate, self.shapes, self.tolerance)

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
        rises, present = self._solved(heaters, power, torch.tensor([side]))
        long = self._read(grid.samples, rises.transpose(0, 1).flatten(1, 2)[None])[0].T
        short = self.short_waves.field(heaters, present, power, grid)
        return (long.reshape(short.shape) + short + grid.background).to(x)

    @torch.no_grad()
    def draft(self, sources: Footprints) -> Engine:
        return MeshDraft(self, _on_cpu(sources)) if sources.size.any() else self

    def heat_out(self, sources: Footprints, power: Tensor) -> dict[str, Tensor]:
        loads = self.sample(_on_cpu(sources)).loads(self.unheated.numel())[0]
        watts = (power.cpu().double() @ loads).detach().T.unflatten(0, (self.sample.faces, -1))
        paths = self.conduction.heat_out(watts.numpy())
        return {path: torch.tensor(heat).to(power) for path, heat in paths.items()}

    @torch.no_grad()
    def error(self, sources: Footprints, power: Tensor) -> float:
        """The largest change on another mesh, over the parts' means, nine points on each, and
        points all over both faces."""
        sources = _on_cpu(sources)
        nine = torch.cartesian_prod(*[torch.tensor([-0.3, 0, 0.3])] * 2)
        on_parts = (sources.at[:, :, None] + nine * sources.size[:, :, None]).flatten(1, 2)
        sites = sources.join(Footprints.points(on_parts, sources.side.repeat_interleave(9, 1)))
        mesh = self.conduction.plane.basis.mesh
        triangles = mesh.t[:, :: max(1, mesh.nelements // SPREAD_POINTS)]
        spread = torch.tensor(mesh.p[:, triangles].mean(1).T)[None]
        sites = sites.join(Footprints.points(spread, 0)).join(Footprints.points(spread, 1))
        own, other = (engine.rise(sources, power, sites) for engine in (self, self._other))
        margin = FINER_MARGIN if self._other.tolerance < self.tolerance else 1.0
        return margin * float((own - other).abs().max() / own.abs().max().clamp_min(1e-300))

    @cached_property
    def _other(self) -> "Mesh":
        factor = OTHER_TOLERANCE if self.unknowns > LARGE_MESH else 1 / OTHER_TOLERANCE
        return Mesh(self.plate, self.shapes, factor * self.tolerance)

    def _heated(
        self, sources: Footprints, power: Tensor | None, sites: Footprints, samples: Samples
    ) -> Tensor:
        """[B, M, R] for each load case, or without `power` for one watt of each source."""
        rises, present = self._solved(sources, power, sites.side)
        short = self.short_waves.response(sources, present, sites, samples.shares)
        if not rises.numel():
            return short
        return self._read(samples, rises) + (short if power is None else short @ power.T)

    def _read(self, samples: Samples, rises: Tensor) -> Tensor:
        by_term = samples.means(rises.flatten(2)).unflatten(-1, rises.shape[2:])
        return (by_term * self.long_waves.weights(samples.shares)[:, :, None]).sum(-1)

    def _solved(
        self, sources: Footprints, power: Tensor | None, sides: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The long waves [B, F x D, R, T] on the faces in `sides`, and `Samples.present`."""
        faces = (sides % self.sample.faces).unique()
        key = (*sources, faces, torch.empty(0) if power is None else power)
        constant = not (torch.is_grad_enabled() and any(each.requires_grad for each in key))
        if constant and self.remembered and all(map(torch.equal, key, self.remembered[0])):
            return self.remembered[1]
        samples = self.sample(sources)
        loads = samples.loads(self.unheated.numel())
        weights = self.long_waves.weights(samples.present)
        if power is None:
            watts = weights[..., None] * loads[:, :, None]
        else:
            watts = torch.einsum("bcnt,bnd->bctd", power[..., None] * weights[:, None], loads)
        heated = (sources.side % self.sample.faces).unique().tolist()
        rises = self.long_waves.rises(watts, heated, faces.tolist())
        solved = rises.permute(0, 3, 1, 2).contiguous(), samples.present
        if constant:
            self.remembered = tuple(each.detach().clone() for each in key), solved
        return solved

    def _grid(self, x: Tensor, y: Tensor, side: int) -> Grid:
        nodes = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1).detach()
        if side not in self.grids or not torch.equal(self.grids[side].nodes, nodes):
            samples = self.sample(Footprints.points(nodes.view(1, -1, 2), side))
            on_plate = self.sample.holds(nodes.view(-1, 2), self.board.snap)
            background = samples.means(self.unheated).flatten().where(on_plate, torch.nan)
            self.grids[side] = Grid(nodes, side, samples, background.view(len(y), len(x)), {})
        return self.grids[side]


def _on_cpu(shapes: Footprints) -> Footprints:
    at, size, disc, side = (member.cpu() for member in shapes)
    return Footprints(at.double(), size.detach().double(), disc, side)
