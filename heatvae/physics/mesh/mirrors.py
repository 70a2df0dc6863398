"""Images of sources in the walls and corners near them."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from heatvae.physics.engine import Footprints
from heatvae.physics.mesh.board import Board, Wall

# In units of 1 / cutoff: the length over which a mirror fades at its ends, the same for a point
# behind its wall, and the depth at which a cooled wall's strength is matched.
END_FADE, BACK_FADE, TYPICAL_DEPTH = 4.0, 0.02, 0.7
# The same for a footprint that crosses the wall's line, as a share of its half width.
CROSSING_FADE = 0.3
BLOCKING_TURN = math.radians(30)
# A hole with a shorter perimeter, in units of 1 / cutoff, makes no image worth its cost.
SMALLEST_RING = 6.0


class Images(NamedTuple):
    layout: Tensor  # [I]
    source: Tensor  # [I]
    mirror: Tensor  # [I]
    shapes: Footprints  # [I, ...]
    strength: Tensor  # [I]


class Mirrors:
    """Mirror 0 is the source itself; then come the walls, and the square corners.

    A mirror counts by how well both the source and the site see it, which keeps reciprocity.
    """

    def __init__(self, board: Board, cutoff: float, reach: float) -> None:
        walls, self.cutoff, self.reach = board.walls, cutoff, reach
        start, end = np.array([[wall.start, wall.end] for wall in walls]).transpose(1, 0, 2)
        length = np.linalg.norm(end - start, axis=1)
        tangent = (end - start) / length[:, None]
        normal = tangent[:, ::-1] * [-1, 1]
        # Nothing can pass round a convex corner, so the mirror goes on beyond it.
        span = np.column_stack([0 * length, length])
        for index, wall in enumerate(walls):
            if wall.turn > BLOCKING_TURN:
                span[index, 1] += END_FADE / cutoff
                span[wall.following, 0] -= END_FADE / cutoff
        self.start, self.tangent, self.normal, self.span = map(
            torch.tensor, (start, tangent, normal, span)
        )

        strengths = [_reflected_share(board, wall, cutoff) for wall in walls]
        rows = [((0, 0), np.eye(2), start[0], 1.0)]
        for index, wall in enumerate(walls):
            if wall.ring_length * cutoff < SMALLEST_RING:
                continue
            flip = np.eye(2) - 2 * np.outer(normal[index], normal[index])
            rows.append(((index, index), flip, wall.start, strengths[index]))
            if (squareness := min(1.0, 4 * wall.turn / math.pi - 1)) > 0:
                both = strengths[index] * strengths[wall.following] * squareness
                rows.append(((index, wall.following), -np.eye(2), wall.end, both))
        self.walls, self.flip, self.pivot, self.strength = (
            torch.tensor(np.array(column)) for column in zip(*rows, strict=True)
        )

    def images(self, sources: Footprints) -> Images:
        with torch.no_grad():
            each, every = (
                sources.pick(slice(None), slice(None), None),
                torch.arange(len(self.walls)),
            )
            offset = each.at[..., None, :] - self.start[self.walls]
            depth = (offset * self.normal[self.walls]).sum(-1)
            near = depth.amax(-1) < self.reach + sources.size.amax(-1, keepdim=True) / 2
            wanted = (near & (self.view(each, every) > 0)) | (every == 0)
        layout, source, mirror = wanted.nonzero(as_tuple=True)
        real, flip, pivot = sources.pick(layout, source), self.flip[mirror], self.pivot[mirror]
        at = pivot + (flip * (real.at - pivot)[:, None]).sum(-1)
        size = torch.where(flip[:, :1, 0].abs() > math.sqrt(0.5), real.size, real.size.flip(-1))
        strength = self.strength[mirror] * self.view(real, mirror)
        return Images(layout, source, mirror, real._replace(at=at, size=size), strength)

    def nearest(self, at: Tensor) -> Tensor:
        """[Q, 4] of the wall that each point feels most: its normal, offset and strength."""
        (mirror,) = (self.walls[:, 0] == self.walls[:, 1]).nonzero()[1:].T
        wall = self.walls[mirror, 0]
        normal, seen = self.normal[wall], self.view(Footprints.points(at[:, None]), mirror) ** 2
        offset = (normal * self.start[wall]).sum(1)
        best = (seen * torch.exp(-(at @ normal.T - offset).abs() * self.cutoff)).argmax(1)
        strength = self.strength[mirror[best]] * seen.gather(1, best[:, None])[:, 0]
        return torch.column_stack([normal[best], offset[best], strength])

    def view(self, shapes: Footprints, mirror: Tensor) -> Tensor:
        """The square root of the share of its surroundings that each mirror fills."""
        first, second = (self._wall_view(shapes, wall) for wall in self.walls[mirror].unbind(-1))
        corner = self.walls[mirror, 0] != self.walls[mirror, 1]
        return torch.where(mirror == 0, 1, torch.where(corner, first * second, first))

    def _wall_view(self, shapes: Footprints, wall: Tensor) -> Tensor:
        offset, normal = shapes.at - self.start[wall], self.normal[wall]
        along, depth = (offset * self.tangent[wall]).sum(-1), (offset * normal).sum(-1)
        past = smooth_step((along[..., None] - self.span[wall]) * self.cutoff / END_FADE + 0.5)
        share = past[..., 0] - past[..., 1]
        root = share * math.sqrt(1.01) / torch.sqrt(share + 0.01)  # With a finite slope at 0.
        # A footprint that crosses the wall's line, beyond a corner, would overlap its own image.
        half = (
            torch.where(shapes.disc, shapes.size[..., 0], (shapes.size * normal.abs()).sum(-1)) / 2
        )
        fade = BACK_FADE / self.cutoff + CROSSING_FADE * half
        return root * smooth_step((depth - half) / fade + 1)


def _reflected_share(board: Board, wall: Wall, cutoff: float) -> float:
    """1 for an insulated wall, -1 for a held one."""
    if wall.edge is None:
        return 1.0
    if wall.edge.h is None:
        return -1.0
    biot = wall.edge.h / board.mean_k * TYPICAL_DEPTH / cutoff
    return (1 - biot) / (1 + biot)


def smooth_step(share: Tensor) -> Tensor:
    share = share.clamp(0, 1)
    return share * share * (3 - 2 * share)
