"""Signed distances between bodies, each a box with rounded corners: a rectangle has radius 0,
and a disc has no box. Vectors are [K, 2, B], so that each row's layouts lie side by side."""

import torch
from torch import Tensor


def length(vector: Tensor) -> Tensor:
    x, y = vector.unbind(1)
    return torch.sqrt(x * x + y * y + torch.finfo(x.dtype).tiny)


def to_box(offset: Tensor, half: Tensor) -> Tensor:
    """From a point to a box; inside, minus the shortest way out."""
    # The nudge gives abs a slope at zero, so that two bodies on one spot can part.
    beyond = (offset + 1e-30).abs() - half
    return length(beyond.relu()) + torch.maximum(*beyond.unbind(1)).clamp_max(0)


def to_segment(point: Tensor, start: Tensor, along: Tensor) -> Tensor:
    share = ((point - start) * along).sum(1, keepdim=True) / (along * along).sum(1, keepdim=True)
    return length(point - start - share.clamp(0, 1) * along)


def box_to_segment(centre: Tensor, half: Tensor, start: Tensor, along: Tensor) -> Tensor:
    """Where they cross, minus the shortest way apart."""
    normal = torch.stack([-along[:, 1], along[:, 0]], 1) / length(along)[:, None]
    offset = centre - start - along / 2
    by_axes = (offset.abs() - half - along.abs() / 2).amax(1)
    by_normal = (offset * normal).sum(1).abs() - (half * normal.abs()).sum(1)
    separation = torch.maximum(by_axes, by_normal)
    mirrored = torch.stack([half[:, 0], -half[:, 1]], 1)
    gaps = [
        to_segment(centre + corner, start, along) for corner in (half, -half, mirrored, -mirrored)
    ]
    gaps += [to_box(end - centre, half) for end in (start, start + along)]
    # Close to contact a length's direction is lost in rounding, while the separation's is not.
    apart = separation > 1e-7 * length(along)
    return torch.where(apart, torch.stack(gaps).amin(0), separation)


def crosses_ray(point: Tensor, start: Tensor, along: Tensor) -> Tensor:
    """Whether a ray from the point towards +x meets the segment."""
    x, y = (point - start).unbind(1)
    spans = (y < 0) != (y < along[:, 1])
    return spans & ((x * along[:, 1] - y * along[:, 0]) * along[:, 1] < 0)
