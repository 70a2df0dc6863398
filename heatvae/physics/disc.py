"""One uniformly heated disc on an infinite thin plate, in closed form."""

import math
from typing import Any

import torch
from torch import Tensor, special

from heatvae.case.model import Plate


class _ScaledK0(torch.autograd.Function):
    """exp(x) K0(x). Torch's own has no gradient, and gives no error for it."""

    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        value = special.scaled_modified_bessel_k0(x)
        context.save_for_backward(x, value)
        return value

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        x, value = context.saved_tensors
        return gradients[0] * (value - special.scaled_modified_bessel_k1(x))


def fin_parameter(plate: Plate) -> float:
    """m, the inverse of the length over which a rise decays."""
    return math.sqrt((plate.top.h + plate.bottom.h) / plate.sheet_conductance)


def disc_rise(plate: Plate, radius: Tensor, distance: Tensor) -> Tensor:
    """The rise per watt at `distance` from the centre of a disc, differentiable in the distance."""
    m = fin_parameter(plate)
    rim, here = m * radius, m * distance
    inner, outer = torch.minimum(here, rim), torch.maximum(here, rim)
    fade = torch.exp(inner - outer)  # Undoes the Bessel functions' exponential scaling.
    inside = 1 - rim * special.scaled_modified_bessel_k1(rim) * special.i0e(inner) * fade
    outside = rim * special.i1e(rim) * _ScaledK0.apply(outer) * fade
    level = 1 / ((plate.top.h + plate.bottom.h) * math.pi * radius**2)
    return level * torch.where(here <= rim, inside, outside)
