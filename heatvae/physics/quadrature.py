"""Site means for engines that know their field point by point."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from heatvae.physics.engine import Footprints


class SiteRule(torch.nn.Module):
    """Product Gauss rules on a rectangle and on a disc, with `order` squared points each."""

    nodes: Tensor  # [2, Q, 2], rectangle then disc, as shares of the size
    weights: Tensor  # [2, Q]

    def __init__(self, order: int) -> None:
        super().__init__()
        node, weight = np.polynomial.legendre.leggauss(order)
        angle = np.arange(1, order + 1) * np.pi / (order + 1)
        across = np.array([node, np.cos(angle)])[..., None]
        chord = np.array([np.ones(order), np.sin(angle)])[..., None]
        strip = np.array([weight / 2, 2 * np.sin(angle) ** 2 / (order + 1)])[..., None]
        nodes = np.stack(np.broadcast_arrays(across, chord * node), -1).reshape(2, -1, 2) / 2
        self.register_buffer("nodes", torch.tensor(nodes))
        self.register_buffer("weights", torch.tensor((strip * weight / 2).reshape(2, -1)))

    def spread(self, shapes: Footprints) -> tuple[Tensor, Tensor]:
        """[B, M, Q, 2] each shape's points, and [B, M, Q] their weights."""
        rule = shapes.disc.long()
        return shapes.at[:, :, None] + shapes.size[:, :, None] * self.nodes[rule], self.weights[
            rule
        ]

    def mean(self, values_at: Callable[[Footprints], Tensor], sites: Footprints) -> Tensor:
        """[B, ..., M] means of `values_at`, which maps points [B, P] to [B, ..., P]."""
        # On a GPU this test would cost more than it saves.
        if sites.size.is_cpu and not sites.size.any():
            return values_at(sites)
        at, weights = self.spread(sites)
        side = sites.side[..., None].expand(at.shape[:-1])
        values = values_at(Footprints.points(at.flatten(1, 2), side.flatten(1)))
        by_site = values.unflatten(-1, side.shape[1:])
        return torch.einsum("b...mq,bmq->b...m", by_site, weights)
