"""The paper's numbers that need no network."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

import heatvae
from experiments.paper import benchmark
from experiments.paper.plate import (
    FIN_HEAT,
    FOUR_SOURCES,
    ONE_SOURCE,
    PLATE,
    POWER,
    RADIUS,
    THREE_SOURCES,
    exact,
    field,
    percent_off,
)
from heatvae.physics.annular_fin import compensated_power, fin_rise, inside_polynomial
from heatvae.physics.disc import disc_rise
from heatvae.physics.images import EQUIVALENT, MIRROR, Images
from heatvae.search.paper import exact_peaks


def continuous_peak(layout: ArrayLike) -> float:
    at = torch.tensor(np.asarray(layout))[None]
    return float(exact_peaks(heatvae.load_case(f"paper-{at.shape[1]}"), exact(), at))


def formula_numbers() -> dict[str, float]:
    rim = torch.tensor(RADIUS, dtype=torch.float64)
    power = compensated_power(PLATE, RADIUS, FIN_HEAT)
    mirror, equivalent, three = (
        np.abs(percent_off(field(Images(PLATE, pattern), layout), field(exact(), layout)))
        for pattern, layout in (
            (MIRROR, ONE_SOURCE),
            (EQUIVALENT, ONE_SOURCE),
            (EQUIVALENT, THREE_SOURCES),
        )
    )
    return {
        "rim_rise": FIN_HEAT * float(disc_rise(PLATE, rim, rim)),
        "fin_rim_rise": FIN_HEAT * float(fin_rise(PLATE, RADIUS, rim)),
        "compensated_power": power,
        "centre_over_four_radii": float(
            disc_rise(PLATE, rim, 0 * rim) / disc_rise(PLATE, rim, 4 * rim)
        ),
        "polynomial_rmse": inside_polynomial(PLATE, RADIUS, power)[1],
        "mirror_within_3": 100 * float((mirror < 3).mean()),
        "mirror_within_1": 100 * float((mirror < 1).mean()),
        "equivalent_error": float(equivalent.max()),
        "three_source_error": float(three.max()),
    }


def layout_numbers(seed: int) -> dict[str, Any]:
    """The benchmark, read both ways that the paper may mean, and the optima off any grid."""
    numbers: dict[str, Any] = {}
    for name, reading in (("centres", benchmark.at_centres), ("nodes", benchmark.on_nodes)):
        per_watt, layout = benchmark.around(benchmark.whole_plate(reading)[1], reading)
        numbers[f"benchmark_{name}"] = {
            "peak": per_watt * POWER,
            "node_peak": float(field(Images(PLATE), layout).max()),
            "continuous_peak": continuous_peak(layout),
            "layout": layout.tolist(),
        }
    for count in (3, 4):
        numbers[f"optimum_{count}"] = heatvae.optimize(f"paper-{count}", seed=seed).peak.rise
    return numbers | {"symmetric_4": continuous_peak(FOUR_SOURCES)}
