"""A smooth function of one or two variables, worked out only at the nodes that a fit visits."""

from collections.abc import Callable, Sequence

import numpy as np

from heatvae.inverse.estimates import Floats, Indices


class Lattice:
    """`function` takes [K, D] points to [K, Q] values. Between the nodes of the ascending `axes`
    it is a polynomial through the nearest `taps` of each."""

    def __init__(
        self, axes: Sequence[Floats], function: Callable[[Floats], Floats], taps: int = 4
    ) -> None:
        self.axes, self.function, self.taps = axes, function, taps
        self.shape = tuple(map(len, axes))
        self.slots = np.full(np.prod(self.shape), -1)
        self.known, self.filled = np.empty((0, 0)), 0

    def points(self, nodes: Indices) -> Floats:
        places = np.unravel_index(nodes, self.shape)
        return np.stack([axis[k] for axis, k in zip(self.axes, places, strict=True)], -1)

    def at_nodes(self, nodes: Indices) -> Floats:
        """[..., Q] for flat indices."""
        if len(new := np.unique(nodes[self.slots[nodes] < 0])):
            values = self.function(self.points(new))
            self.slots[new] = self.filled + np.arange(len(new))
            self.filled += len(new)
            if self.filled > len(self.known):  # Doubling spares a stream a copy for every row.
                self.known = np.resize(self.known, (2 * self.filled, values.shape[1]))
            self.known[self.slots[new]] = values
        return self.known[self.slots[nodes]]

    def __call__(self, points: Floats) -> Floats:
        """[R, 1 + D, Q] the values, and then their slope along each axis."""
        count, depth = points.shape
        nodes, weights = np.zeros((count, 1), np.intp), np.ones((count, 1 + depth, 1))
        for k, axis in enumerate(self.axes):
            near, value_and_slope = self._along(axis, points[:, k])
            factor = value_and_slope[:, [int(k + 1 == row) for row in range(1 + depth)]]
            nodes = (nodes[:, :, None] * len(axis) + near[:, None]).reshape(count, -1)
            weights = (weights[..., None] * factor[:, :, None]).reshape(count, 1 + depth, -1)
        return weights @ self.at_nodes(nodes)

    def _along(self, axis: Floats, at: Floats) -> tuple[Indices, Floats]:
        """[R, T] nodes, and [R, 2, T] Lagrange's weights and their derivatives."""
        first = (np.searchsorted(axis, at) - self.taps // 2).clip(0, len(axis) - self.taps)
        near = first[:, None] + np.arange(self.taps)
        nodes = axis[near]
        value, slope = np.ones_like(nodes), np.zeros_like(nodes)
        for shift in range(1, self.taps):
            other = nodes[:, np.arange(self.taps) - shift]
            factor = (at[:, None] - other) / (nodes - other)
            value, slope = value * factor, slope * factor + value / (nodes - other)
        return near, np.stack([value, slope], 1)
