"""The plate's continuous peak for any powers, from responses that are tabulated once."""

import numpy as np
import torch

from heatvae.case.model import SIDES, Plate
from heatvae.inverse.estimates import Floats, Indices
from heatvae.physics.engine import Engine, Footprints

NODES = 13  # along each side of a tile
SITES_AT_ONCE = 2048


def tiles(shapes: Footprints, nodes: int) -> Footprints:
    """[B, N x nodes^2] a grid of points over each shape's bounding box."""
    line = torch.linspace(-0.5, 0.5, nodes, dtype=torch.float64)
    at = shapes.at[:, :, None] + torch.cartesian_prod(line, line) * shapes.size[:, :, None]
    return Footprints.points(at.flatten(1, 2), shapes.side.repeat_interleave(nodes**2, 1))


@torch.no_grad()
def response_table(engine: Engine, sources: Footprints, sites: Footprints) -> Floats:
    """[M, N + 1] each site's rise per watt of each source, and last its background."""
    blocks = []
    for start in range(0, sites.side.shape[1], SITES_AT_ONCE):
        some = sites.pick(slice(None), slice(start, start + SITES_AT_ONCE))
        blocks.append(
            torch.column_stack([engine.response(sources, some)[0], engine.background(some)[0]])
        )
    return torch.cat(blocks).numpy()


def summit(values: Floats) -> tuple[Indices, Floats]:
    """[R, 7] the nodes and weights that give the top of each row's square grid of `values`:
    the highest node, raised by a parabola along each axis."""
    count, best = round(values.shape[1] ** 0.5), values.argmax(1)
    nodes, weights = [best[:, None]], [-np.ones((len(best), 1))]
    for stride in (1, count):
        place = best // stride % count
        middle = best + (place.clip(1, count - 2) - place) * stride
        nodes.append(middle[:, None] + [-stride, 0, stride])
        before, centre, after = np.take_along_axis(values, nodes[-1], 1).T
        bend = np.maximum(2 * centre - before - after, 1e-30)
        t = ((after - before) / (2 * bend)).clip(-1, 1)
        weights.append(np.column_stack([t * (t - 1) / 2, 1 - t * t, t * (t + 1) / 2]))
    return np.hstack(nodes), np.hstack(weights)


class HotSpots:
    """The peak lies under a heated part, or where a boundary is warmer than the plate."""

    def __init__(self, engine: Engine, sources: Footprints) -> None:
        self.parts = sources.side.shape[1]
        sites = tiles(sources, NODES)
        for warm in _boundary_tiles(engine.plate, engine.faces()):
            sites = sites.join(warm)
        self.tiles = response_table(engine, sources, sites).reshape(-1, NODES**2, self.parts + 1)
        self.most, self.middle = self.tiles.max(1), self.tiles[:, NODES**2 // 2]

    def under(self, tile: int, loads: Floats) -> Floats:
        """[R, N + 1] the responses at one tile's hottest point; `loads` are powers and a 1."""
        values = loads @ self.tiles[tile].T
        if tile >= self.parts:  # A boundary's field has kinks, which a parabola would overshoot.
            return self.tiles[tile][values.argmax(1)]
        nodes, weights = summit(values)
        return np.einsum("rk,rkn->rn", weights, self.tiles[tile][nodes])

    def __call__(self, powers: Floats) -> Floats:
        """[R, N + 1] the responses at the plate's hottest point."""
        loads = np.column_stack([powers, np.ones(len(powers))])
        middles = loads @ self.middle.T
        peak, hottest = middles.max(1), self.middle[middles.argmax(1)]
        # The slack covers a top that lies between the nodes.
        contends = loads @ self.most.T >= (peak - 0.01 * np.abs(peak))[:, None]
        for tile in np.flatnonzero(contends.any(0)):
            rows = np.flatnonzero(contends[:, tile])
            responses = self.under(int(tile), loads[rows])
            top = (responses * loads[rows]).sum(1)
            higher = top > peak[rows]
            peak[rows[higher]], hottest[rows[higher]] = top[higher], responses[higher]
        return hottest


def _boundary_tiles(plate: Plate, faces: tuple[int, ...]) -> list[Footprints]:
    if not any([edge.rise for edge in plate.edges] + [patch.rise for patch in plate.patches]):
        return []
    boxes = [(plate.centre, plate.size, face) for face in faces]
    for patch in plate.patches:
        face = SIDES.index(patch.face)
        boxes.append((patch.shape.at, patch.shape.size, face if face in faces else faces[0]))
    at, size, side = zip(*boxes, strict=True)
    centres = Footprints.points(torch.tensor([at], dtype=torch.float64), torch.tensor([side]))
    found = [tiles(centres._replace(size=centres.at.new_tensor([size])), NODES)]
    for edge in plate.edges:
        along = torch.tensor(np.linspace(edge.start, edge.end, NODES**2))
        found += [Footprints.points(along[None], face) for face in faces]
    return found
