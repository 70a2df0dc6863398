"""The cosine modes of a rectangle with adiabatic edges."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from heatvae.case.model import Plate
from heatvae.physics.engine import Footprints

DENSE_ELEMENTS = 2**23


def disc_transform(argument: Tensor) -> Tensor:
    """The mean of a unit mode over a disc, at wavenumber times radius."""
    argument = argument.clamp_min(1e-12)
    return 2 * torch.special.bessel_j1(argument) / argument


class Modes(nn.Module):
    """Every mode up to `cutoff` along each axis, and the rise that each gives per watt."""

    along_x: Tensor
    along_y: Tensor
    origin: Tensor
    gain: Tensor  # [2, 2, Y, X], from a source face to a site face

    def __init__(self, plate: Plate, cutoff: float) -> None:
        super().__init__()
        self.area = plate.size[0] * plate.size[1]
        for name, length in zip(("along_x", "along_y"), plate.size, strict=True):
            orders = torch.arange(math.ceil(cutoff * length / math.pi) + 1, dtype=torch.float64)
            self.register_buffer(name, orders * (math.pi / length))
        self.register_buffer("origin", torch.tensor(plate.origin, dtype=torch.float64))

    @property
    def squared(self) -> Tensor:
        return self.along_y[:, None] ** 2 + self.along_x**2

    def set_impedance(self, impedance: NDArray) -> None:
        doubled = (1 + (self.along_y > 0))[:, None] * (1 + (self.along_x > 0))
        gain = torch.from_numpy(np.ascontiguousarray(impedance)) * doubled / self.area
        self.register_buffer("gain", gain)

    def cosines(self, position: Tensor, axis: int, width: Tensor | None = None) -> Tensor:
        """[..., modes] each mode along one axis at `position`, or its mean over `width`."""
        wavenumber = (self.along_x, self.along_y)[axis]
        value = torch.cos((position - self.origin[axis])[..., None] * wavenumber)
        if width is None:
            return value
        half_angle = (width[..., None] * (wavenumber / 2)).clamp_min(1e-12)
        return value * (half_angle.sin() / half_angle)

    def factors(self, shapes: Footprints) -> tuple[Tensor, Tensor]:
        """The x and y factors of each shape's modes; a disc's are those of its centre."""
        width = shapes.size * ~shapes.disc[..., None]
        return (
            self.cosines(shapes.at[..., 0], 0, width[..., 0]),
            self.cosines(shapes.at[..., 1], 1, width[..., 1]),
        )

    def dense(self, shapes: Footprints) -> Tensor:
        """[B, N, Y, X] the mean of every mode over each shape."""
        x, y = self.factors(shapes)
        means = y[..., None] * x[..., None, :]
        if not shapes.disc.any():
            return means
        radii, which = (shapes.size[..., 0] * shapes.disc / 2).unique(return_inverse=True)
        return means * disc_transform(radii[:, None, None] * self.squared.sqrt())[which]

    def blocks(self, columns: Tensor, layouts: int) -> tuple[Tensor, ...]:
        """`columns` in pieces whose dense modes fit in memory."""
        return columns.split(max(1, DENSE_ELEMENTS // (layouts * self.gain[0, 0].numel())))

    def amplitudes(self, sources: Footprints, power: Tensor, side: int) -> Tensor:
        """[B, C, Y, X] each mode's rise on one face."""
        round_columns = sources.disc.any(0)
        radii = (sources.size[..., 0] * sources.disc / 2)[:, round_columns].unique()
        x, y = self.factors(sources)
        total = x.new_zeros(len(x), len(power), *self.gain.shape[2:])
        for face in sources.side.unique().tolist():
            watts = power * (sources.side == face)[:, None]
            flux = ((watts * ~round_columns)[..., None] * y[:, None]).mT @ x[:, None]
            if len(radii) == 1:  # Equal discs share one transform, so their centres can be summed.
                centres = ((watts * round_columns)[..., None] * y[:, None]).mT @ x[:, None]
                flux = flux + centres * disc_transform(radii * self.squared.sqrt())
            elif len(radii):
                for block in self.blocks(round_columns.nonzero()[:, 0], len(x)):
                    means = self.dense(sources.pick(slice(None), block))
                    flux = flux + torch.einsum("bcn,bnyx->bcyx", watts[..., block], means)
            total = total + flux * self.gain[face, side]
        return total

    def field(self, sources: Footprints, power: Tensor, x: Tensor, y: Tensor, side: int) -> Tensor:
        return self.cosines(y, 1) @ self.amplitudes(sources, power, side) @ self.cosines(x, 0).T

    def site_means(self, amplitudes: Tensor, sites: Footprints) -> Tensor:
        """[B, C, M] the mean over each site of the field with these amplitudes."""
        x, y = self.factors(sites)
        means = ((y[:, None] @ amplitudes) * x[:, None]).sum(-1)
        if sites.disc.any():
            for block in self.blocks(sites.disc.any(0).nonzero()[:, 0], len(x)):
                dense = self.dense(sites.pick(slice(None), block))
                means[..., block] = torch.einsum("bcyx,bmyx->bcm", amplitudes, dense)
        return means

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        total = sites.at.new_zeros(len(sites.at), len(power), sites.at.shape[1])
        for side in sites.side.unique().tolist():
            means = self.site_means(self.amplitudes(sources, power, side), sites)
            total = total + means * (sites.side == side)[:, None]
        return total

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        layouts, count = sources.side.shape
        total = sites.at.new_zeros(layouts, sites.at.shape[1], count)
        for columns in self.blocks(torch.arange(count, device=total.device), layouts):
            block = sources.pick(slice(None), columns)
            flux = self.dense(block)
            for side in sites.side.unique().tolist():
                rise = (flux * self.gain[block.side, side]).flatten(2)
                on_side = sites.side == side
                for rows in self.blocks(on_side.any(0).nonzero()[:, 0], layouts):
                    means = self.dense(sites.pick(slice(None), rows)).flatten(2)
                    total[:, rows[:, None], columns] += means @ rise.mT * on_side[:, rows, None]
        return total
