"""A short cosine series for exploring layouts: fixed shapes of work, and no branch on data."""

import math
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from heatvae.case.model import Plate
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.modes import Modes
from heatvae.physics.stack import impedance

FEWEST_MODES, MOST_MODES = 20, 48
# The square with a disc's second moment.
SQUARE_PER_DIAMETER = math.sqrt(3) / 2


def squared_off(shapes: Footprints) -> Footprints:
    size = torch.where(shapes.disc[..., None], shapes.size * SQUARE_PER_DIAMETER, shapes.size)
    return shapes._replace(size=size, disc=torch.zeros_like(shapes.disc))


class SeriesDraft(Engine):
    """It under-reads a small part's own rise, by an amount that hardly depends on its place."""

    name = "series"
    exact = False

    def __init__(self, plate: Plate, shapes: Footprints) -> None:
        super().__init__(plate)
        length = math.sqrt(math.prod(plate.size))
        typical = float(shapes.size[shapes.size > 0].quantile(0.25))
        cutoff = math.pi * min(MOST_MODES, max(FEWEST_MODES, 4 * length / typical)) / length
        self.modes = Modes(plate, cutoff)
        squared = self.modes.squared.numpy()
        taper = np.exp(-3 * (squared / cutoff**2) ** 6)  # A sharp cut would ring.
        self.modes.set_impedance(impedance(plate, squared) * taper)
        self.used_faces: list[int] = [0] if plate.model == "thin" else shapes.side.unique().tolist()

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        each = torch.eye(sources.side.shape[1], dtype=sources.at.dtype, device=sources.at.device)
        return self.rise(sources, each, sites).mT

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        """Sources and sites lie on the faces that this draft was built for."""
        x, y = self.modes.factors(squared_off(sources))
        site_x, site_y = self.modes.factors(squared_off(sites))

        def flux(watts: Tensor) -> Tensor:
            return (watts[..., None] * y[:, None]).mT @ x[:, None]

        def read(amplitudes: Tensor) -> Tensor:
            return ((site_y[:, None] @ amplitudes) * site_x[:, None]).sum(-1)

        faces, gain = self.used_faces, self.modes.gain
        if len(faces) == 1:
            fluxes = {faces[0]: flux(power)}
        else:
            fluxes = {face: flux(power * (sources.side == face)[:, None]) for face in faces}
        rises = [
            read(reduce(torch.add, (each * gain[face, side] for face, each in fluxes.items())))
            for side in faces
        ]
        return rises[0] if len(faces) == 1 else rises[0].where(sites.side[:, None] == 0, rises[1])
