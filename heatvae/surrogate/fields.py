"""Training fields, made per batch on the batch's device."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from heatvae.physics.engine import Engine
from heatvae.physics.modes import Modes, disc_transform
from heatvae.physics.stack import impedance
from heatvae.surrogate.domain import NODES, Domain, Samples
from heatvae.surrogate.rim import Rim

TABLE_ROWS = 4096  # per plate length
MODES = 768  # per plate length
RANKS = (16, 24, 32, 40, 48, 64)
# The largest error of a tabulated field, as a share of its peak.
TOLERANCE = 2e-5


class EngineFields(nn.Module):
    """[B, 128, 128] the rise that each part adds, in K; zero beyond the plate's rim."""

    x: Tensor
    y: Tensor
    power: Tensor
    background: Tensor  # [2, 128, 128]; NaN off the plate

    def __init__(self, domain: Domain, engine: Engine) -> None:
        super().__init__()
        self.engine, self.faces = engine, domain.sides
        x, y = domain.grid()
        self.register_buffer("x", x)
        self.register_buffer("y", y)
        self.register_buffer("power", x.new_full((1, 1), domain.power))
        idle = domain.extremes().pick(slice(None), slice(1))
        faces = [engine.field(idle, 0 * self.power, x, y, face)[0, 0] for face in (0, 1)]
        self.register_buffer("background", torch.stack(faces))
        self.rim = Rim(~faces[0].isnan())

    @torch.no_grad()
    def forward(self, samples: Samples) -> Tensor:
        fields = self.x.new_empty(len(samples.at), NODES, NODES, dtype=torch.float32)
        for face in self.faces:
            for rows in (samples.face == face).nonzero()[:, 0].split(32):
                sources = samples.pick(rows).footprints()
                rise = self.engine.field(sources, self.power, self.x, self.y, face)[:, 0]
                fields[rows] = self.rim((rise - self.background[face]).nan_to_num().float())
        return fields


class TabulatedFields(nn.Module):
    """The same for one shape on a uniform rectangle, as a short sum of row times column profiles.

    One part's field on an endless plate has low rank, and so has its sum over images, because the
    images form a product of their x and y positions.
    """

    tables: Tensor  # [2, rows, rank]: the profiles against distance
    nodes: Tensor  # [128] in plate lengths
    mirrors: Tensor
    signs: Tensor
    origin: Tensor
    extent: Tensor

    def __init__(self, domain: Domain, nine_images: bool) -> None:
        super().__init__()
        plate = domain.plate
        # A period of two lengths repeats the first image for ever; four put its copies far away.
        half_period = 2 if nine_images else 1
        cell = replace(plate, size=(plate.size[0] * half_period, plate.size[1] * half_period))
        modes = Modes(cell, math.pi * MODES / math.sqrt(math.prod(plate.size)))
        modes.set_impedance(impedance(plate, modes.squared.numpy()))
        along = modes.along_y, modes.along_x
        if domain.discs[0]:
            shape = disc_transform(modes.squared.sqrt() * domain.smallest[0] / 2)
        else:
            up, across = (
                torch.sinc(wavenumber * width / (2 * math.pi))
                for wavenumber, width in zip(along, domain.smallest[::-1], strict=True)
            )
            shape = up[:, None] * across
        spectrum = domain.power * modes.gain[domain.sides[0], domain.sides[0]] * shape / 4
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            left, values, right = torch.svd_lowrank(spectrum, min(2 * RANKS[-1], *spectrum.shape))
        rows = 2 * TABLE_ROWS + TABLE_ROWS // 4
        period = 2 * half_period * TABLE_ROWS
        profiles = [
            torch.fft.fft((vectors * values.sqrt())[:, : RANKS[-1]], period, 0).real
            for vectors in (right, left)
        ]
        tables = torch.stack(profiles)[:, torch.arange(rows) % period]
        self.register_buffer("tables", tables.float().contiguous())
        self.register_buffer("nodes", torch.linspace(0, 1, NODES))
        self.register_buffer("mirrors", torch.tensor([0.0, 0.0, 2.0][: 2 + nine_images]))
        self.register_buffer("signs", torch.tensor([1.0, -1.0, -1.0][: 2 + nine_images]))
        self.register_buffer("origin", torch.tensor(plate.origin, dtype=torch.float64))
        self.register_buffer("extent", torch.tensor(plate.size, dtype=torch.float64))

    def forward(self, samples: Samples) -> Tensor:
        place = ((samples.at - self.origin) / self.extent).float()
        across, up = (self._profiles(axis, place[:, axis]) for axis in (0, 1))
        return up @ across.mT

    def _profiles(self, axis: int, place: Tensor) -> Tensor:
        images = self.mirrors + self.signs * place[:, None, None]
        row = ((self.nodes[:, None] - images).abs() * TABLE_ROWS).flatten(0, 1)
        below = row.long()
        share = row - below
        summed = functional.embedding_bag(
            torch.cat([below, below + 1], 1),
            self.tables[axis],
            per_sample_weights=torch.cat([1 - share, share], 1),
            mode="sum",
        )
        return summed.unflatten(0, (-1, NODES))


def fastest_fields(domain: Domain, exact: EngineFields) -> nn.Module:
    """Tabulated fields of the lowest rank that matches the engine, or else the engine's own."""
    if not domain.plate.plain or domain.conditions or domain.plate.light:
        return exact
    tabulated = TabulatedFields(domain, nine_images=exact.engine.name == "images")
    draws = torch.quasirandom.SobolEngine(7).draw(12, dtype=torch.float64)
    samples = domain.samples(draws)
    truth, tables = exact(samples), tabulated.tables
    for rank in RANKS:
        tabulated.tables = tables[..., :rank].contiguous()
        if (tabulated(samples) - truth).abs().max() <= TOLERANCE * truth.amax((1, 2)).min():
            return tabulated
    return exact
