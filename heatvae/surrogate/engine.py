"""The surrogate as an engine: predicted fields, read smoothly between their nodes."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from heatvae.case.model import SIDES, Plate
from heatvae.errors import InputError
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.quadrature import SiteRule
from heatvae.surrogate.domain import NODES, Samples
from heatvae.surrogate.draft import SurrogateDraft
from heatvae.surrogate.model import Surrogate
from heatvae.surrogate.rim import Rim
from heatvae.surrogate.separable import SeparableDecoder


class SurrogateEngine(Engine):
    name = "surrogate"
    exact = False
    taps: Tensor
    idle: Tensor  # [2, 128, 128] with every part off

    def __init__(self, model: Surrogate, plate: Plate) -> None:
        super().__init__(plate)
        model.domain.check_plate(plate, model.label)
        self.model = copy.deepcopy(model).eval().requires_grad_(False)
        self.sampling = False
        self.rule = SiteRule(5)
        self.register_buffer("taps", torch.arange(-1, 3))
        background = model.background.cpu()
        self.register_buffer("idle", Rim(~background[0].isnan())(background.nan_to_num()))

    @contextmanager
    def sampled(self) -> Iterator[None]:
        """Within this, every call draws its latents afresh, as the paper's search does."""
        self.sampling = True
        try:
            yield
        finally:
            self.sampling = False

    def check(self, sources: Footprints) -> None:
        self.model.domain.check_parts(sources, self.model.label)

    def check_faces(self, used: set[int]) -> None:
        if not used <= set(self.faces()):
            raise InputError(
                f"{self.model.label} gives only the {SIDES[self.faces()[0]]} face, and this case "
                "has parts or probes on the other. Train one for this case, or use engine=auto."
            )

    def _superposed(self, sources: Footprints, power: Tensor, face: int) -> Tensor:
        """[B, C, 128, 128] the parts' fields on one face, summed."""
        flat = Footprints(*(member.flatten(0, 1) for member in sources))
        latent, log_variance = self.model.encode(Samples(*flat, torch.full_like(flat.side, face)))
        if self.sampling:
            latent = latent + torch.randn_like(latent) * (log_variance / 2).exp()
        shares, layouts = (power / self.model.power).to(latent.dtype), sources.side.shape
        if not isinstance(self.model.decoder, SeparableDecoder):
            fields = self.model.decode(latent).unflatten(0, layouts)
            return torch.einsum("cn,bnyx->bcyx", shares, fields)
        # Summing the factors first spares making one grid per part.
        across, up = (each.unflatten(0, layouts) for each in self.model.decoder.factors(latent))
        up = (shares * self.model.field_scale)[..., None, None] * up[:, None]
        return up.flatten(2, 3).mT @ across.flatten(1, 2)[:, None]

    def _stencil(self, position: Tensor, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """[..., 4] the nodes and Catmull-Rom weights along an axis, mirrored at the edges."""
        last = NODES - 1
        place = ((position - nodes[0]) / (nodes[-1] - nodes[0]) * last).clamp(0, last)
        below = place.detach().floor().clamp_max(last - 1)
        t = place - below
        cubic = [
            t * (t * (2 - t) - 1),
            t * t * (3 * t - 5) + 2,
            t * (t * (4 - 3 * t) + 1),
            t * t * (t - 1),
        ]
        index = last - (last - (below.long()[..., None] + self.taps).abs()).abs()
        if self.plate.light and not self.plate.light.walls:  # No mirror: the slope goes on instead.
            before, after = cubic[0] * (below == 0), cubic[3] * (below == last - 1)
            changes = -2 * before, 2 * before, 2 * after, -2 * after
            cubic = [weight + change for weight, change in zip(cubic, changes, strict=True)]
        return index, torch.stack(cubic, -1) / 2

    def _read(self, grids: list[Tensor], sites: Footprints) -> Tensor:
        """[B, C, M] site means, from one [B, C, 128, 128] grid for each trained face."""
        stacked = torch.stack(grids, 2).flatten(2)

        def at_points(points: Footprints) -> Tensor:
            columns, across = self._stencil(points.at[..., 0], self.model.x)
            rows, up = self._stencil(points.at[..., 1], self.model.y)
            if len(grids) > 1:
                rows = rows + NODES * points.side[..., None]
            index = (rows[..., None] * NODES + columns[..., None, :]).flatten(1)
            values = stacked.gather(2, index[:, None].expand(-1, stacked.shape[1], -1))
            weights = (up[..., None] * across[..., None, :]).flatten(2)
            return (values.unflatten(2, (-1, 16)) * weights[:, None]).sum(-1)

        return self.rule.mean(at_points, sites)

    def _heated(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        return self._read([self._superposed(sources, power, f) for f in self.faces()], sites)

    def draft(self, sources: Footprints) -> Engine:
        """Cosines need a plate's edges, and a decoder that is linear in its profiles."""
        plate, separable = self.plate, isinstance(self.model.decoder, SeparableDecoder)
        suits = separable and not plate.light and max(plate.size) <= 9 * min(plate.size)
        return SurrogateDraft(self.model, self.idle) if suits else self

    def faces(self) -> tuple[int, ...]:
        return self.model.domain.sides

    def background(self, sites: Footprints) -> Tensor:
        idle = self.idle.expand(len(sites.at), 1, -1, -1, -1)
        return self._read([idle[:, :, face] for face in self.faces()], sites)[:, 0]

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        each = sources.at.new_ones(1, 1)
        columns = [
            self._heated(sources.pick(slice(None), slice(index, index + 1)), each, sites)
            for index in range(sources.side.shape[1])
        ]
        return torch.cat(columns, 1).mT

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        grids = [self._superposed(sources, power, face) + self.idle[face] for face in self.faces()]
        return self._read(grids, sites)

    def field(
        self, sources: Footprints, power: Tensor, x: Tensor, y: Tensor, side: int = 0
    ) -> Tensor:
        grid = (self._superposed(sources, power, side) + self.idle[side]).to(x.dtype)
        across, up = self._resampler(x, self.model.x), self._resampler(y, self.model.y)
        off_plate = self.model.background[side].isnan()[up.argmax(1)[:, None], across.argmax(1)]
        return (up @ grid @ across.T).masked_fill(off_plate, torch.nan)

    def _resampler(self, positions: Tensor, nodes: Tensor) -> Tensor:
        index, weights = self._stencil(positions, nodes)
        return weights.new_zeros(len(positions), NODES).scatter_add(1, index, weights)
