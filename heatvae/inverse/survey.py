"""Where to start looking for a source: the coarse nodes whose pattern is most like a row's."""

import numpy as np
import shapely

from heatvae.inverse.estimates import Floats, Indices
from heatvae.inverse.lattice import Lattice

NODES = 32  # along the longer side
# Two minima can share a coarse basin, most often on opposite sides of a sensor.
BEST_BASINS, BEST_NODES = 3, 4
# A node misses the bottom of its basin, so one this many times worse may still win.
CONTENDS = 25.0
# No reading is trusted to less than this share of the node's largest.
LEAST_DOUBT = 0.005


class Survey:
    """`sensors` gives each sensor's rise per watt of a source at a point."""

    def __init__(self, sensors: Lattice, plate: shapely.Polygon) -> None:
        stride = max(sensors.shape) / NODES
        across, up = (
            np.linspace(0, n - 1, max(4, round(n / stride))).round() for n in sensors.shape
        )
        nodes = (across[:, None] * sensors.shape[1] + up).astype(np.intp)
        self.shape, self.at = nodes.shape, sensors.points(nodes.ravel())
        self.off_plate = np.where(shapely.intersects_xy(plate, self.at), 0.0, np.inf)
        grid = sensors.at_nodes(nodes)
        self.response = grid.reshape(len(self.at), -1)
        # A sensor close to the source changes most within a cell, so it says least about a node.
        doubt = sum(change**2 / 4 for change in np.gradient(grid, axis=(0, 1)))
        doubt += (LEAST_DOUBT * grid.max(-1, keepdims=True)) ** 2
        self.weight = 1 / doubt.reshape(self.response.shape).clip(1e-60)

    def starts(self, rises: Floats) -> tuple[Indices, Floats]:
        """Ascending rows, at least once each, and a power, x and y for each."""
        present, known = ~np.isnan(rises), np.nan_to_num(rises)
        overlap = (known @ (self.weight * self.response).T).clip(0)
        power = overlap / (present @ (self.weight * self.response**2).T).clip(1e-100)
        misfit = (known**2 @ self.weight.T - overlap * power).clip(0)
        cost = misfit / (power**2).clip(1e-100) + self.off_plate

        grid = cost.reshape(-1, *self.shape)
        around = np.pad(grid, [(0, 0), (1, 1), (1, 1)], mode="edge")
        around = np.minimum(np.minimum(around[:, :-2], around[:, 2:]), around[:, 1:-1])
        around = np.minimum(np.minimum(around[..., :-2], around[..., 2:]), around[..., 1:-1])
        minima = np.where((grid > around).reshape(cost.shape), np.inf, cost)
        tried = np.zeros(cost.shape, bool)
        for costs, count in ((minima, BEST_BASINS), (cost, BEST_NODES)):
            best = costs.argpartition(count, axis=1)[:, :count]
            least = np.take_along_axis(costs, best, 1)
            rows, ranks = np.nonzero(least <= CONTENDS * least.min(1)[:, None].clip(1))
            tried[rows, best[rows, ranks]] = True
        rows, nodes = np.nonzero(tried)
        return rows, np.column_stack([power[rows, nodes], self.at[nodes]])
