"""Fixed positions that no training run draws."""

import zlib

import numpy as np
import torch
from torch import Tensor

PER_EDGE = 50


def random_draws(name: str, count: int) -> Tensor:
    """[count, 7] numbers for `Domain.samples`; being continuous, they lie on no training grid."""
    return torch.from_numpy(np.random.default_rng(zlib.crc32(name.encode())).random((count, 7)))


def border_draws() -> Tensor:
    """Parts that touch each edge, and then the four corners."""
    draws = random_draws("border", 4 * PER_EDGE + 4)
    for edge, rows in enumerate(draws[:-4].split(PER_EDGE)):
        rows[:, edge % 2] = edge // 2
    draws[-4:, :2] = torch.tensor([[0, 0], [1, 0], [0, 1], [1, 1]])
    return draws
