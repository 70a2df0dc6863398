"""The grid nodes just off an irregular plate, which reading between nodes needs too."""

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

WIDTH = 2  # nodes; a cubic stencil reaches this far


def with_rim(on_plate: Tensor) -> Tensor:
    return max_pool2d(on_plate[None].float(), 2 * WIDTH + 1, 1, WIDTH)[0] > 0


class Rim(nn.Module):
    """Gives each node of the rim its nearest value on the plate, and those further out zero."""

    nearest: Tensor
    kept: Tensor

    def __init__(self, on_plate: Tensor) -> None:
        super().__init__()
        nearest = torch.arange(on_plate.numel()).view_as(on_plate)
        if not on_plate.all():
            from scipy.ndimage import distance_transform_edt

            rows, columns = distance_transform_edt(~on_plate.numpy(), None, False, True)
            nearest = nearest[rows, columns]
        self.register_buffer("nearest", nearest)
        self.register_buffer("kept", with_rim(on_plate))

    def forward(self, fields: Tensor) -> Tensor:
        return fields.flatten(-2)[..., self.nearest] * self.kept
