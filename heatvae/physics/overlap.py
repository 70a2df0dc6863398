"""How much of a footprint lies inside a circle."""

import math

import torch
from torch import Tensor

# Stops short of the infinite slopes of acos and sqrt; the areas change by less than 1e-17.
ALMOST_ONE = 1 - 1e-12


def _segment(cosine: Tensor) -> Tensor:
    """The area of the unit circle beyond a chord at this distance from its centre."""
    cosine = cosine.clamp(-ALMOST_ONE, ALMOST_ONE)
    return torch.acos(cosine) - cosine * torch.sqrt(1 - cosine**2)


def disc_share(radius: Tensor, distance: Tensor, disc_radius: Tensor) -> Tensor:
    """The share of a disc, centred `distance` away, that a circle of `radius` holds."""
    chord = (distance**2 + radius**2 - disc_radius**2) / (2 * distance)
    area = radius**2 * _segment(chord / radius)
    area = area + disc_radius**2 * _segment((distance - chord) / disc_radius)
    return area / (math.pi * disc_radius**2)


def rectangle_share(radius: Tensor, offset: Tensor, size: Tensor) -> Tensor:
    """[P, Q] the share of rectangles, centred [P, 2] away, that circles of `radius` hold."""
    ends = offset.new_tensor([-1.0, 1.0])
    edges = (offset[..., None] + size[..., None] * ends / 2)[:, None] / radius[..., None, None]
    sign = torch.where(edges < 0, -1.0, 1.0).to(edges)
    reach = edges * sign
    cut, sign = _segment(reach) / 2, sign * ends
    x, y = reach[..., 0, :, None], reach[..., 1, None, :]
    clipped = math.pi / 4 - cut[..., 0, :, None] - cut[..., 1, None, :]
    quadrant = torch.where(x**2 + y**2 <= 1, x * y, clipped)
    area = (quadrant * sign[..., 0, :, None] * sign[..., 1, None, :]).sum((-1, -2))
    return area * radius**2 / size.prod(-1, keepdim=True)
