"""The short-range part of a plate's response, summed in real space over near neighbours and
their first images."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from heatvae.case.model import Plate
from heatvae.physics.blur import DiscProfiles, disc_table, strip_at_point, strip_mean
from heatvae.physics.engine import Footprints
from heatvae.physics.stack import gaussian_weights

PAIR_TESTS_AT_ONCE = 2**21
PAIRS_AT_ONCE = 2**11
KEPT_TABLES = 4096


class NearField(nn.Module):
    """The Gaussians of the impedance from spread `widest` down to `finest`."""

    spreads: Tensor  # [K]
    weights: Tensor  # [4, K], by 2 x source face + site face
    mirrors: Tensor  # [3, 2]: an image lies at mirror + sign x position
    signs: Tensor

    def __init__(self, plate: Plate, widest: float, finest: float, tolerance: float) -> None:
        super().__init__()
        step = math.pi**2 / math.log(15 / tolerance)
        kept = max(2, math.ceil(math.log(widest / finest) / step))
        spreads = widest * np.exp(-step * np.arange(kept + math.ceil(30 / step)))
        weights = gaussian_weights(plate, spreads, step).reshape(4, -1)
        # One Gaussian stands for all finer ones; edge effects go with the square root of a spread.
        tail = weights[:, kept:]
        spreads[kept] = np.average(np.sqrt(spreads[kept:]), weights=tail.sum(0) + 1e-300) ** 2
        weights[:, kept] = tail.sum(1)
        self.reach = 2 * math.sqrt(widest * math.log(1 / tolerance))
        self.finest = math.sqrt(spreads[kept])
        self.tables: dict[tuple[float, torch.device], Tensor] = {}
        low = np.array(plate.origin)
        self.register_buffer("spreads", torch.tensor(spreads[: kept + 1]))
        self.register_buffer("weights", torch.tensor(weights[:, : kept + 1]))
        self.register_buffer(
            "mirrors", torch.tensor(2 * np.array([0 * low, low, low + plate.size]))
        )
        self.register_buffer("signs", torch.tensor([[1.0], [-1.0], [-1.0]], dtype=torch.float64))

    def impedance(self, along_x: Tensor, along_y: Tensor) -> Tensor:
        """[2, 2, Y, X] this part of the impedance."""
        x, y = (torch.exp(-self.spreads[:, None] * along**2) for along in (along_x, along_y))
        return torch.einsum("fk,ky,kx->fyx", self.weights, y, x).unflatten(0, (2, 2))

    def pairs(self, sources: Footprints, sites: Footprints) -> Iterator[tuple[Tensor, ...]]:
        """Batches of (layout, site, source, rise per watt); a pair recurs for each near image."""
        rows = max(1, PAIR_TESTS_AT_ONCE // max(1, sources.side.numel()))
        for first in range(0, sites.at.shape[1], rows):
            layout, site, source = self._close(
                sources, sites.pick(slice(None), slice(first, first + rows))
            )
            site = site + first
            images = self.mirrors + self.signs * sources.at[layout, source, None]
            offset = sites.at[layout, site, None] - images
            span = (sites.size[layout, site] + sources.size[layout, source]) / 2 + self.reach
            close = offset.detach().abs() < span[:, None]
            pair, across, up = (close[:, :, None, 0] & close[:, None, :, 1]).nonzero().unbind(1)
            offset = torch.stack([offset[pair, across, 0], offset[pair, up, 1]], -1)
            layout, site, source = layout[pair], site[pair], source[pair]
            heater, reader = sources.pick(layout, source), sites.pick(layout, site)
            is_point = reader.size[:, 0] == 0
            kinds = 3 * heater.disc + torch.where(is_point, 0, 1 + reader.disc)
            # Pairs far apart need only the widest Gaussians, so like gaps are taken together.
            order = _gap(offset, heater, reader).argsort()
            for kind in kinds.unique().tolist():
                for part in order[kinds[order] == kind].split(PAIRS_AT_ONCE):
                    value = self._value(kind, offset[part], heater.pick(part), reader.pick(part))
                    yield layout[part], site[part], source[part], value

    @torch.no_grad()
    def _close(self, sources: Footprints, sites: Footprints) -> tuple[Tensor, ...]:
        low, high = sources.at - sources.size / 2, sources.at + sources.size / 2
        span = sites.size / 2 + self.reach
        site_low, site_high = sites.at - span, sites.at + span
        across, up = (
            (site_low[:, :, None, axis] < high[:, None, :, axis].contiguous())
            & (site_high[:, :, None, axis] > low[:, None, :, axis].contiguous())
            for axis in (0, 1)
        )
        return (across & up).nonzero().unbind(1)

    def _value(self, kind: int, offset: Tensor, source: Footprints, site: Footprints) -> Tensor:
        """`kind` is 3 for a disc source, plus 0, 1 or 2 for a point, rectangle or disc site."""
        faces = 2 * source.side + site.side
        if kind in (0, 1):
            reaches = self.reach * (self.spreads / self.spreads[0]).sqrt()
            spreads = self.spreads[
                : max(1, int((reaches > _gap(offset, source, site).min()).sum()))
            ]
            if kind == 0:
                strips = strip_at_point(offset, source.size, spreads)
            else:
                strips = strip_mean(offset, source.size, site.size, spreads)
            return (strips[:, 0] * strips[:, 1] * self.weights[:, : len(spreads)][faces]).sum(-1)
        if kind == 2:  # By reciprocity the disc can be the source.
            source, site = site, source
        radius = source.size[:, 0] / 2
        radii, which = radius.unique(return_inverse=True)
        tables = torch.stack([self._table(each) for each in radii.tolist()])
        profiles = DiscProfiles(tables, 4 * which + faces, radius, self.finest, self.reach)
        if kind == 3:
            return profiles.at(profiles.distance(offset))
        return profiles.mean(offset, site.size, round_sites=kind == 5)

    def _table(self, radius: float) -> Tensor:
        key = radius, self.spreads.device
        if key not in self.tables:
            if len(self.tables) >= KEPT_TABLES:
                self.tables.clear()
            self.tables[key] = disc_table(radius, self.spreads, self.weights, self.reach)
        return self.tables[key]

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        total = sites.at.new_zeros(*sites.side.shape, sources.side.shape[1])
        for layout, site, source, value in self.pairs(sources, sites):
            total.index_put_((layout, site, source), value, accumulate=True)
        return total

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        total = sites.at.new_zeros(*sites.side.shape, len(power))
        for layout, site, source, value in self.pairs(sources, sites):
            total.index_put_((layout, site), value[:, None] * power.T[source], accumulate=True)
        return total.mT

    def field(self, sources: Footprints, power: Tensor, x: Tensor, y: Tensor, side: int) -> Tensor:
        """Rectangles separate into a row and a column for each Gaussian; discs go node by node."""
        total = x.new_zeros(len(sources.at), len(power), len(y), len(x))
        round_columns = sources.disc.any(0)
        if round_columns.any():
            nodes = torch.cartesian_prod(y, x).flip(-1).expand(len(sources.at), -1, 2)
            discs = sources.pick(slice(None), round_columns)
            rise = self.rise(discs, power[:, round_columns], Footprints.points(nodes, side))
            total = total + rise.unflatten(-1, total.shape[2:])
        if not round_columns.all():
            for columns in (~round_columns).nonzero()[:, 0].split(64):
                block = sources.pick(slice(None), columns)
                across, up = (self._strips(block, nodes, axis) for axis, nodes in enumerate((x, y)))
                up = up * self.weights[2 * block.side + side][:, :, None]
                total = total + torch.einsum("cn,bnyk,bnxk->bcyx", power[:, columns], up, across)
        return total

    def _strips(self, sources: Footprints, nodes: Tensor, axis: int) -> Tensor:
        images = (self.mirrors + self.signs * sources.at[:, :, None])[..., axis, None]
        width = sources.size[..., axis, None, None]
        return strip_at_point(nodes - images, width, self.spreads).sum(2)


def _gap(offset: Tensor, source: Footprints, site: Footprints) -> Tensor:
    return (offset.detach().abs() - (source.size + site.size) / 2).amax(-1)
