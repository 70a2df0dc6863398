"""The wire-length limit as linear inequalities, with each net's bounding box as extra unknowns."""

import numpy as np
from scipy import sparse
from torch import Tensor

from heatvae.search.constraints import Constraints


def wire_boxes(constraints: Constraints, at: Tensor) -> np.ndarray:
    """The extra unknowns for one layout: each net's highest x and y, then each net's lowest."""
    if not len(constraints.pins):
        return np.zeros(0)
    pins = constraints.centres(at)[constraints.pins][..., 0].numpy()
    return np.concatenate([pins.max(1).ravel(), pins.min(1).ravel()])


def wire_rows(constraints: Constraints) -> tuple[sparse.csr_array, np.ndarray]:
    """A and b, with A [flat positions, boxes] + b >= 0 for a legal layout; the limit is last."""
    free, nets = 2 * constraints.count, len(constraints.pins)
    if not nets:
        return sparse.csr_array((0, free)), np.zeros(0)
    listed = [
        (net, body) for net, pins in enumerate(constraints.pins.tolist()) for body in set(pins)
    ]
    net, body = np.transpose(listed)

    def chosen(index: np.ndarray, count: int) -> sparse.csr_array:
        return sparse.kron(sparse.eye_array(count, format="csr")[index], np.eye(2), "csr")

    box, pin = chosen(net, nets), chosen(body, len(constraints.core))
    standing = pin[:, free:] @ constraints.standing.numpy().ravel()
    weights = np.repeat(constraints.weights.numpy(), 2)[None]
    blocks = [[-pin[:, :free], box, None], [pin[:, :free], None, -box], [None, -weights, weights]]
    offsets = np.concatenate([-standing, standing, [constraints.wire_limit]])
    return sparse.block_array(blocks, format="csr"), offsets
