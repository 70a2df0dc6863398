"""What the mesh cannot resolve, summed in closed form over near sources and their images."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from heatvae.physics.blur import DiscProfiles, disc_table, strip_at_point, strip_mean
from heatvae.physics.engine import Footprints
from heatvae.physics.mesh.board import Board
from heatvae.physics.mesh.mirrors import Mirrors
from heatvae.physics.mesh.sampling import Grid
from heatvae.physics.mesh.split import REACH, Surfaces, gaussian_spreads, short_wave_weights

PAIR_TESTS_AT_ONCE, PAIRS_AT_ONCE, KEPT_TABLES = 2**20, 2**11, 512


class ShortWaves:
    """`present` [B, N, S] says whether each source heats each surface, and `shares` how much of
    each site lies on it."""

    def __init__(self, board: Board, surfaces: Surfaces, cutoff: float, smallest: float) -> None:
        spreads = gaussian_spreads(cutoff, smallest)
        weights = [
            short_wave_weights(board.zones[z].stack, cutoff, spreads) for z in surfaces.zones
        ]
        self.spreads, self.weights = torch.tensor(spreads), torch.tensor(np.concatenate(weights))
        self.reach, self.finest = REACH / cutoff, float(np.sqrt(spreads.min()))
        self.mirrors = Mirrors(board, cutoff, self.reach)
        table = partial(disc_table, spreads=self.spreads, weights=self.weights, reach=self.reach)
        self.disc_table = lru_cache(KEPT_TABLES)(table)

    def response(
        self, sources: Footprints, present: Tensor, sites: Footprints, shares: Tensor
    ) -> Tensor:
        """[B, M, N] rise per watt."""
        images = self.mirrors.images(sources)
        total = sites.at.new_zeros(*sites.side.shape, sources.side.shape[1])
        for image, site in self._near(images.shapes, images.layout, sites):
            layout, source = images.layout[image], images.source[image]
            seen = self.mirrors.view(sites.pick(layout, site), images.mirror[image])
            weight = present[layout, source] * shares[layout, site]
            weight = weight * (images.strength[image] * seen)[:, None]
            pair, surface = weight.nonzero(as_tuple=True)
            heaters, readers = images.shapes.pick(image[pair]), sites.pick(layout[pair], site[pair])
            rise = weight[pair, surface] * self._pair_rises(heaters, readers, surface)
            total.index_put_((layout[pair], site[pair], source[pair]), rise, accumulate=True)
        return total

    def _near(
        self, images: Footprints, layout: Tensor, sites: Footprints
    ) -> Iterator[tuple[Tensor, Tensor]]:
        step = max(1, PAIR_TESTS_AT_ONCE // max(1, sites.side.shape[1]))
        for some in torch.arange(len(layout)).split(step):
            offset = (sites.at[layout[some]] - images.at[some, None]).detach()
            gap = offset.abs() - (sites.size[layout[some]] + images.size[some, None]) / 2
            near = gap.clamp_min(0).square().sum(-1) < self.reach**2
            for pairs in near.nonzero().split(PAIRS_AT_ONCE):
                yield some[pairs[:, 0]], pairs[:, 1]

    def _pair_rises(self, sources: Footprints, sites: Footprints, surface: Tensor) -> Tensor:
        """[P] on an infinite plate."""
        offset, row = sites.at - sources.at, 4 * surface + 2 * sources.side + sites.side
        is_point = sites.size[:, 0] == 0
        # By reciprocity a disc can always be the source.
        swap = (sites.disc & ~sources.disc & ~is_point)[:, None]
        size, site_size = sites.size.where(swap, sources.size), sources.size.where(swap, sites.size)
        round_source, round_site = sources.disc | swap[:, 0], sources.disc & sites.disc
        rises = offset.new_zeros(len(offset))
        if (pick := ~round_source & is_point).any():
            strips = strip_at_point(offset[pick], size[pick], self.spreads)
            rises[pick] = (strips[:, 0] * strips[:, 1] * self.weights[row[pick]]).sum(1)
        if (pick := ~round_source & ~is_point).any():
            strips = strip_mean(offset[pick], size[pick], site_size[pick], self.spreads)
            rises[pick] = (strips[:, 0] * strips[:, 1] * self.weights[row[pick]]).sum(1)
        if (pick := round_source & is_point).any():
            discs = self._discs(size[pick, 0], row[pick])
            rises[pick] = discs.at(discs.distance(offset[pick]))
        for is_round in (False, True):
            if (pick := round_source & ~is_point & (round_site == is_round)).any():
                discs = self._discs(size[pick, 0], row[pick])
                rises[pick] = discs.mean(offset[pick], site_size[pick], is_round)
        return rises

    def _discs(self, diameter: Tensor, row: Tensor) -> DiscProfiles:
        diameters, which = diameter.unique(return_inverse=True)
        tables = torch.stack([self.disc_table(each / 2) for each in diameters.tolist()])
        rows = which * len(self.weights) + row
        return DiscProfiles(tables, rows, diameter / 2, self.finest, self.reach)

    def field(self, sources: Footprints, present: Tensor, power: Tensor, grid: Grid) -> Tensor:
        """[B, C, Y, X]"""
        nodes, side, views = grid.nodes, grid.side, grid.views
        shares = grid.samples.shares.view(*nodes.shape[:2], -1)
        images = self.mirrors.images(sources)
        total = nodes.new_zeros(len(sources.at), len(power), *nodes.shape[:2])
        for image, (layout, source, mirror) in enumerate(torch.stack(images[:3], 1).tolist()):
            shape = images.shapes.pick(image)
            x, y = nodes[0, :, 0] - shape.at[0], nodes[:, 0, 1] - shape.at[1]
            columns, rows = (
                self._within_reach(x, shape.size[0]),
                self._within_reach(y, shape.size[1]),
            )
            if mirror not in views:
                views[mirror] = (
                    self.mirrors.view(Footprints.points(nodes), images.mirror[image])[..., None]
                    * shares
                )
            for surface in present[layout, source].nonzero()[:, 0].tolist():
                row = 4 * surface + 2 * shape.side + side
                rise = self._window(shape, x[columns], y[rows], row)
                watts = power[:, source] * present[layout, source, surface] * images.strength[image]
                seen = views[mirror][rows, columns, surface]
                total[layout, :, rows, columns] += watts[:, None, None] * (rise * seen)
        return total

    def _within_reach(self, offset: Tensor, width: Tensor) -> slice:
        near = (offset.abs() < self.reach + width / 2).nonzero()
        return slice(int(near[0]), int(near[-1]) + 1) if len(near) else slice(0)

    def _window(self, shape: Footprints, x: Tensor, y: Tensor, row: Tensor) -> Tensor:
        if shape.disc:
            disc = self._discs(shape.size[:1], row[None])
            return disc.at(disc.distance(torch.cartesian_prod(y, x))).view(len(y), len(x))
        across = strip_at_point(x, shape.size[0], self.spreads)
        return strip_at_point(y, shape.size[1], self.spreads) * self.weights[row] @ across.T
