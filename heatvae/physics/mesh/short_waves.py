"""What the mesh cannot resolve, summed in closed form over near sources and their images."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from heatvae.physics.blur import strip_at_point, strip_mean
from heatvae.physics.engine import Footprints
from heatvae.physics.mesh.board import Board
from heatvae.physics.mesh.mirrors import Mirrors
from heatvae.physics.mesh.sampling import members
from heatvae.physics.mesh.split import REACH, gaussian_spreads, short_wave_weights

DISC_STRIPS = 9
PAIR_TESTS_AT_ONCE, PAIRS_AT_ONCE = 2**20, 2**11


class ShortWaves:
    """`zones` arguments are each footprint's share of each face of each zone, [B, N, 2 x Z]."""

    def __init__(self, board: Board, cutoff: float, smallest: float) -> None:
        spreads = gaussian_spreads(cutoff, smallest)
        weights = short_wave_weights([zone.stack for zone in board.zones], cutoff, spreads)
        self.spreads = torch.tensor(spreads)
        self.weights = torch.tensor(weights).flatten(2, 3).flatten(0, 1)
        self.reach = REACH / cutoff
        self.mirrors = Mirrors(board, cutoff, self.reach)

    def response(
        self, sources: Footprints, source_zones: Tensor, sites: Footprints, site_zones: Tensor
    ) -> Tensor:
        """[B, M, N] rise per watt."""
        images = self.mirrors.images(sources)
        weights = torch.einsum("bnz,zyk->bnyk", source_zones, self.weights)
        total = sites.at.new_zeros(*sites.side.shape, sources.side.shape[1])
        for image, site in self._near(images.shapes, images.layout, sites):
            layout, source = images.layout[image], images.source[image]
            readers = sites.pick(layout, site)
            blurred = blurred_means(images.shapes.pick(image), readers, self.spreads)
            weight = (weights[layout, source] * site_zones[layout, site, :, None]).sum(1)
            seen = images.strength[image] * self.mirrors.view(readers.at, images.mirror[image])
            total.index_put_((layout, site, source), seen * (weight * blurred).sum(1), True)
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

    def field(
        self, sources: Footprints, source_zones: Tensor, power: Tensor, nodes: Tensor, zones: Tensor
    ) -> Tensor:
        """[B, C, Y, X] rise at a grid's `nodes` [Y, X, 2], whose `zones` are [Y, X, 2 x Z]."""
        images = self.mirrors.images(sources)
        total = nodes.new_zeros(len(sources.at), len(power), *nodes.shape[:2])
        weights = torch.einsum("bnz,zyk->bnyk", source_zones, self.weights)
        owner, strips = _rectangles(images.shapes)
        shares = images.strength[owner] * strips.size.prod(1)
        shares = shares / _sum_by(owner, strips.size.prod(1))[owner]
        axes = nodes[0, :, 0], nodes[:, 0, 1]
        for image in range(len(images.layout)):
            layout, source, mirror = (int(member[image]) for member in images[:3])
            shape, mine = images.shapes.pick(image), owner == image
            columns, rows = (
                ((axis - middle).abs() < self.reach + width / 2).nonzero()[:, 0]
                for axis, middle, width in zip(axes, shape.at, shape.size, strict=True)
            )
            at, size = strips.at[mine], strips.size[mine]
            across = strip_at_point(axes[0][columns, None] - at[:, 0], size[:, 0], self.spreads)
            up = strip_at_point(axes[1][rows, None] - at[:, 1], size[:, 1], self.spreads)
            weight = weights[layout, source, :, None, None] * shares[mine, None]
            by_zone = (up * weight).flatten(2) @ across.flatten(1).T
            window = rows[:, None], columns
            rise = (by_zone.permute(1, 2, 0) * zones[window]).sum(-1)
            if mirror:
                rise = rise * self.mirrors.view(nodes[window], torch.tensor(mirror))
            total[layout, :, *window] += power[:, source, None, None] * rise
        return total


def blurred_means(sources: Footprints, sites: Footprints, spreads: Tensor) -> Tensor:
    """[P, K] for P pairs: one watt, blurred by each Gaussian, averaged over the site."""
    pair, sources = _rectangles(sources)
    strip, sites = _rectangles(sites.pick(pair))
    pair, sources = pair[strip], sources.pick(strip)
    offset, is_point = sites.at - sources.at, sites.size[:, 0] == 0
    area = sources.size.prod(1) * torch.where(is_point, 1, sites.size.prod(1))
    share = area / _sum_by(pair, area)[pair]
    at_points = strip_at_point(offset[is_point], sources.size[is_point], spreads)
    means = strip_mean(offset[~is_point], sources.size[~is_point], sites.size[~is_point], spreads)
    order = torch.cat([is_point.nonzero(), (~is_point).nonzero()])[:, 0]
    across, up = torch.cat([at_points, means]).unbind(1)
    return _sum_by(pair[order], across * up * share[order, None])


def _sum_by(owner: Tensor, values: Tensor) -> Tensor:
    count = int(owner.max()) + 1 if len(owner) else 0
    return values.new_zeros(count, *values.shape[1:]).index_add(0, owner, values)


def _rectangles(shapes: Footprints) -> tuple[Tensor, Footprints]:
    """Each rectangle's owner, and the rectangles: a disc is cut into strips of the same area."""
    owner, index = members(torch.where(shapes.disc & (shapes.size[:, 0] > 0), DISC_STRIPS, 1))
    whole = shapes.pick(owner)
    angle = np.linspace(-np.pi / 2, np.pi / 2, DISC_STRIPS + 1)
    rim = np.sin(angle) / 2
    height, area = np.diff(rim), np.diff(angle + np.sin(2 * angle) / 2) / 4
    middle = torch.tensor(np.column_stack([0 * height, rim[:-1] + height / 2]))[index]
    extent = torch.tensor(np.column_stack([area / height, height]))[index]
    cut = whole.disc[:, None]
    at, size = whole.at + cut * middle * whole.size, torch.where(cut, extent, 1) * whole.size
    return owner, whole._replace(at=at, size=size)
