"""The paper's route to one disc's field: an annular fin outside, a fitted polynomial inside, and
a power raised until the fin carries the stated heat."""

import math

import torch
from torch import Tensor, special

from heatvae.case.model import Plate
from heatvae.physics.disc import disc_rise, fin_parameter

TIP_RADIUS = 30.0


def fin_rise(plate: Plate, radius: float, distance: Tensor, tip: float = TIP_RADIUS) -> Tensor:
    """The rise per watt entering an annular fin with an adiabatic tip; not differentiable."""
    m = fin_parameter(plate)
    base, end, here = distance.new_tensor(m * radius), distance.new_tensor(m * tip), m * distance
    reflected = special.scaled_modified_bessel_k1(end) / special.i1e(end)
    shape = (
        special.modified_bessel_k0(here) + reflected * special.i0e(here) * (here - 2 * end).exp()
    )
    slope = (
        special.modified_bessel_k1(base) - reflected * special.i1e(base) * (base - 2 * end).exp()
    )
    return shape / (2 * math.pi * plate.sheet_conductance * base * slope)


def compensated_power(plate: Plate, radius: float, fin_heat: float) -> float:
    """The disc's power that sends `fin_heat` past its rim; its own faces shed the rest."""
    rim = torch.tensor(radius, dtype=torch.float64)
    return fin_heat * float(fin_rise(plate, radius, rim) / disc_rise(plate, rim, rim))


def inside_polynomial(
    plate: Plate, radius: float, power: float, samples: int = 101
) -> tuple[Tensor, float]:
    """A quartic in r fitted along a diameter: its coefficients from r^0 up, and its RMSE in K."""
    along = torch.linspace(-radius, radius, samples, dtype=torch.float64)
    rise = power * disc_rise(plate, along.new_tensor(radius), along.abs())
    powers = torch.linalg.vander(along, N=5)
    coefficients = torch.linalg.lstsq(powers, rise[:, None]).solution[:, 0]
    return coefficients, float((powers @ coefficients - rise).square().mean().sqrt())
