"""The paper's three networks."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import relu

from heatvae.devices import full_precision

STAGES = 5
SMALLEST_MAP = 4


def _widths(channels: int) -> list[int]:
    """1, then doubling up to `channels`."""
    return [1, *(channels >> stage for stage in reversed(range(STAGES)))]


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shrink = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1)
        self.mix = nn.Conv2d(outputs, outputs, 3, padding=1)
        self.skip = nn.Conv2d(inputs, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        # A stride in `skip` itself corrupts memory in torch's channels-last AVX2 backward pass.
        return relu(self.mix(relu(self.shrink(maps))) + self.skip(maps[..., ::2, ::2]))


class ConvEncoder(nn.Module):
    def __init__(self, latent: int, channels: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(ResidualBlock(*pair) for pair in pairwise(_widths(channels))))
        self.project = nn.Linear(channels * SMALLEST_MAP**2, latent)

    def forward(self, fields: Tensor) -> Tensor:
        return self.project(self.blocks(fields[:, None]).flatten(1))


class ConvDecoder(nn.Module):
    def __init__(self, latent: int, channels: int) -> None:
        super().__init__()
        self.expand = nn.Linear(latent, channels * SMALLEST_MAP**2)
        self.stages = nn.ModuleList(
            nn.ConvTranspose2d(inputs, outputs, 3, stride=2, padding=1, output_padding=1)
            for inputs, outputs in pairwise(reversed(_widths(channels)))
        )

    def forward(self, latent: Tensor) -> Tensor:
        maps = self.expand(latent).unflatten(1, (-1, SMALLEST_MAP, SMALLEST_MAP))
        *hidden, last = self.stages
        for stage in hidden:
            maps = stage(relu(maps))
        with full_precision(maps):  # In bf16 the output itself would be rounded to 0.06 K.
            return last(relu(maps).to(self.expand.weight.dtype))[:, 0]


class Rfcnn(nn.Module):
    """Residual fully connected layers from a part to its latent mean and log variance."""

    def __init__(self, inputs: int, latent: int, width: int, depth: int) -> None:
        super().__init__()
        self.first, self.first_skip = nn.Linear(inputs, width), nn.Linear(inputs, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.mean, self.log_variance = nn.Linear(width, latent), nn.Linear(width, latent)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        with full_precision(inputs):  # In bf16 a position would be rounded to 2 mm in a metre.
            hidden = relu(self.first(inputs)) + self.first_skip(inputs)
        for layer in self.layers:
            hidden = hidden + relu(layer(hidden))
        return self.mean(hidden), self.log_variance(hidden)
