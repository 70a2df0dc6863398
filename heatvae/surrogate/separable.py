"""The fast recipe's networks. A field is drawn as a sum of row times column profiles."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from heatvae.surrogate.domain import NODES

START_LOG_VARIANCE = -12.0
# SOAP grows a singular value by only its rate each step; with less gain it idles at the start.
GAIN = 2.0


class ResidualMlp(nn.Module):
    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.first(inputs)
        for layer in self.layers:
            hidden = hidden + functional.gelu(layer(hidden))
        return hidden


class Profiles(nn.Module):
    """[B, rank, 128] profiles along one axis."""

    def __init__(self, inputs: int, width: int, depth: int, rank: int) -> None:
        super().__init__()
        self.hidden = ResidualMlp(inputs, width, depth)
        # Three axes, not a matrix: SOAP then preconditions each, which cuts the error threefold.
        self.basis = nn.Parameter(torch.randn(rank, NODES, width) * 0.03 / math.sqrt(width))

    def forward(self, latent: Tensor, scale: Tensor | float = 1.0) -> Tensor:
        profiles = functional.linear(self.hidden(latent) * scale, self.basis.flatten(0, 1))
        return profiles.unflatten(1, self.basis.shape[:2])


class SeparableDecoder(nn.Module):
    """With `split`, each axis has half of the latent to itself, which suits a plain rectangle."""

    def __init__(self, latent: int, width: int, depth: int, rank: int, split: bool) -> None:
        super().__init__()
        self.split, self.gain = split, GAIN / rank
        inputs = latent // 2 if split else latent
        self.across, self.up = (Profiles(inputs, width, depth, rank) for _ in "xy")

    def factors(self, latent: Tensor, scale: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
        """Their product is `scale` times the field; scaling here saves a pass over it."""
        for_x, for_y = latent.chunk(2, 1) if self.split else (latent, latent)
        return self.across(for_x), self.up(for_y, self.gain * scale)

    def forward(self, latent: Tensor, scale: Tensor | float = 1.0) -> Tensor:
        across, up = self.factors(latent, scale)
        return up.mT @ across


class MarginalEncoder(nn.Module):
    """A field's latent, from its means along each axis."""

    def __init__(self, latent: int, width: int) -> None:
        super().__init__()
        self.across, self.up = (
            nn.Sequential(ResidualMlp(NODES, width, 1), nn.Linear(width, latent // 2)) for _ in "xy"
        )

    def forward(self, fields: Tensor) -> Tensor:
        across, up = fields.sum(1) * 0.05, fields.sum(2) * 0.05
        return torch.cat([self.across(across), self.up(up)], 1)


class FourierRfcnn(nn.Module):
    """Residual fully connected layers on harmonics of the position. The inputs are x and y in
    [-1, 1], then any conditions."""

    frequencies: Tensor

    def __init__(
        self, inputs: int, latent: int, width: int, depth: int, harmonics: int, split: bool
    ) -> None:
        super().__init__()
        self.register_buffer("frequencies", torch.arange(1, harmonics + 1) * (math.pi / 2))
        self.split = split
        branches, per_axis = (2 if split else 1), 2 * harmonics + 1
        features = 2 * per_axis // branches + inputs - 2
        self.branches = nn.ModuleList(ResidualMlp(features, width, depth) for _ in range(branches))
        self.means = nn.ModuleList(nn.Linear(width, latent // branches) for _ in range(branches))
        self.log_variance = nn.Linear(width * branches, latent)
        nn.init.zeros_(self.log_variance.weight)
        nn.init.constant_(self.log_variance.bias, START_LOG_VARIANCE)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        position, conditions = inputs[:, :2, None], inputs[:, 2:]
        angle = position * self.frequencies
        fade = self.frequencies[0] / self.frequencies  # Every harmonic has the same slope.
        features = torch.cat([position, angle.sin() * fade, angle.cos() * fade], -1)
        groups = features.unbind(1) if self.split else (features.flatten(1),)
        hidden = [
            branch(torch.cat([group, conditions], 1))
            for branch, group in zip(self.branches, groups, strict=True)
        ]
        mean = torch.cat([head(each) for head, each in zip(self.means, hidden, strict=True)], 1)
        return mean, self.log_variance(torch.cat(hidden, 1))
