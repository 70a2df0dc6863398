"""A separable surrogate cut down to its long waves, for exploring many layouts at once."""

import copy
import math

import torch
from torch import Tensor

from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.modes import Modes
from heatvae.physics.series_draft import squared_off
from heatvae.surrogate.domain import Samples
from heatvae.surrogate.model import Surrogate
from heatvae.surrogate.separable import SeparableDecoder

MODES = 40  # per plate length


class SurrogateDraft(Engine):
    """Its decoder gives each profile's cosine modes in place of its nodes, so no grid is drawn and
    a site's mean is one product."""

    name = "surrogate"
    exact = False
    idle: Tensor  # [2, Y, X] modes

    def __init__(self, model: Surrogate, idle: Tensor) -> None:
        super().__init__(model.domain.plate)
        self.model = copy.deepcopy(model)
        self.modes = Modes(self.plate, math.pi * MODES / math.sqrt(math.prod(self.plate.size)))
        across, up = (
            torch.linalg.pinv(self.modes.cosines(nodes, axis))
            for axis, nodes in enumerate((model.x, model.y))
        )
        assert isinstance(self.model.decoder, SeparableDecoder)
        self.decoder = self.model.decoder
        self.decoder.across.basis.data = across @ self.decoder.across.basis
        self.decoder.up.basis.data = up @ self.decoder.up.basis
        self.register_buffer("idle", up @ idle @ across.T)

    def faces(self) -> tuple[int, ...]:
        return self.model.domain.sides

    def _by_face(self, values: list[Tensor], sites: Footprints) -> Tensor:
        """[B, M, ...] each site's value on its own face."""
        return (
            values[0]
            if len(values) == 1
            else values[0].where(sites.side[..., None] == 0, values[1])
        )

    def background(self, sites: Footprints) -> Tensor:
        x, y = self.modes.factors(squared_off(sites))
        rises = [((y @ self.idle[face]) * x).sum(-1, keepdim=True) for face in self.faces()]
        return self._by_face(rises, sites)[..., 0]

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        x, y = self.modes.factors(squared_off(sites))
        flat = Footprints(*(member.flatten(0, 1) for member in sources))
        rises = []
        for face in self.faces():
            latent, _ = self.model.encode(Samples(*flat, torch.full_like(flat.side, face)))
            across, up = (
                profiles.view(len(x), -1, weights.shape[-1]) @ weights.mT
                for weights, profiles in zip((x, y), self.decoder.factors(latent), strict=True)
            )
            rises.append((across * up).unflatten(1, (sources.side.shape[1], -1)).sum(2).mT)
        return self._by_face(rises, sites) * (self.model.field_scale / self.model.power)
