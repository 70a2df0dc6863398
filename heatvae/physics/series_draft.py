"""A short cosine series for exploring layouts: fixed shapes of work, and no branch on data."""

import math

import numpy as np
import torch
from torch import Tensor

from heatvae.case.model import Plate
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.modes import Modes
from heatvae.physics.stack import impedance

FEWEST_MODES, MOST_MODES = 16, 48
# The square with a disc's second moment.
SQUARE_PER_DIAMETER = math.sqrt(3) / 2


class SeriesDraft(Engine):
    """It under-reads a small part's own rise, by an amount that hardly depends on its place."""

    name = "series"
    exact = False

    def __init__(self, plate: Plate, shapes: Footprints) -> None:
        super().__init__(plate)
        length = math.sqrt(math.prod(plate.size))
        typical = float(shapes.size.mean(-1).quantile(0.25))
        cutoff = math.pi * min(MOST_MODES, max(FEWEST_MODES, 2.5 * length / typical)) / length
        self.modes = Modes(plate, cutoff)
        squared = self.modes.squared.numpy()
        taper = np.exp(-4 * (squared / cutoff**2) ** 4)  # A sharp cut would ring.
        self.modes.set_impedance(impedance(plate, squared) * taper)
        self.faces: list[int] = [0] if plate.model == "thin" else shapes.side.unique().tolist()

    def _factors(self, shapes: Footprints) -> tuple[Tensor, Tensor]:
        size = torch.where(shapes.disc[..., None], shapes.size * SQUARE_PER_DIAMETER, shapes.size)
        return self.modes.factors(shapes._replace(size=size, disc=torch.zeros_like(shapes.disc)))

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        each = torch.eye(sources.side.shape[1], dtype=sources.at.dtype, device=sources.at.device)
        return self.rise(sources, each, sites).mT

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        """Sources and sites lie on the faces that this draft was built for."""
        (x, y), (site_x, site_y) = self._factors(sources), self._factors(sites)

        def flux(watts: Tensor) -> Tensor:
            return (watts[..., None] * y[:, None]).mT @ x[:, None]

        def read(amplitudes: Tensor) -> Tensor:
            return ((site_y[:, None] @ amplitudes) * site_x[:, None]).sum(-1)

        gain = self.modes.gain
        if len(self.faces) == 1:
            return read(flux(power) * gain[self.faces[0], self.faces[0]])
        top, bottom = (flux(power * (sources.side == face)[:, None]) for face in (0, 1))
        on_top, below = (read(top * gain[0, side] + bottom * gain[1, side]) for side in (0, 1))
        return torch.where(sites.side[:, None] == 0, on_top, below)
