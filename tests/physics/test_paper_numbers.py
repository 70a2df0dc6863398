"""The paper's physics, against values recomputed in float64 with SciPy."""

import numpy as np
import pytest
import torch
from scipy import special

import heatvae
from heatvae.physics.annular_fin import compensated_power, fin_rise, inside_polynomial
from heatvae.physics.disc import disc_rise
from heatvae.physics.images import EQUIVALENT, MIRROR, Images
from heatvae.physics.series import Series
from heatvae.physics.temperatures import grid_nodes, heat_sources
from tests.builders import PAPER_PLATE, paper_case

RIM = torch.tensor(0.1, dtype=torch.float64)


def test_one_disc():
    assert 20 * disc_rise(PAPER_PLATE, RIM, RIM).item() == pytest.approx(7.5587, abs=5e-5)
    assert 20 * fin_rise(PAPER_PLATE, 0.1, RIM).item() == pytest.approx(11.0974, abs=5e-5)
    assert compensated_power(PAPER_PLATE, 0.1, 20) == pytest.approx(29.3632, abs=5e-5)
    assert 29.36 * disc_rise(PAPER_PLATE, RIM, 0 * RIM).item() == pytest.approx(18.5530, abs=5e-5)
    assert 2.3e-4 <= round(inside_polynomial(PAPER_PLATE, 0.1, 29.36)[1], 5) <= 2.5e-4


def test_the_fin_and_the_closed_form_agree_outside_the_disc():
    distance = torch.linspace(0.1, 1.5, 30, dtype=torch.float64)
    closed = compensated_power(PAPER_PLATE, 0.1, 20) * disc_rise(PAPER_PLATE, RIM, distance)
    m = np.sqrt(20 / 0.201)
    by_scipy = (
        20 * special.k0(m * distance.numpy()) / (2 * np.pi * 0.201 * m * 0.1 * special.k1(m * 0.1))
    )
    assert closed.numpy() == pytest.approx(by_scipy, rel=1e-9)
    assert 20 * fin_rise(PAPER_PLATE, 0.1, distance).numpy() == pytest.approx(by_scipy, rel=1e-9)


def _relative_error(pattern):
    case = paper_case([(0.3, 0)])
    arguments = *heat_sources(case), *grid_nodes(case.plate, 128, 128)
    exact = Series(case.plate, tolerance=1e-8).field(*arguments)
    return (Images(case.plate, pattern).field(*arguments) / exact - 1).abs()


def test_mirror_and_equivalent_methods():
    mirror = _relative_error(MIRROR)
    assert (mirror < 0.03).double().mean().item() == pytest.approx(0.866, abs=5e-4)
    assert (mirror < 0.01).double().mean().item() == pytest.approx(0.672, abs=5e-4)
    assert _relative_error(EQUIVALENT).max().item() == pytest.approx(0.01212, abs=5e-6)


@pytest.mark.parametrize("engine", ["series", "images"])
@pytest.mark.parametrize(
    ("layout", "peak"),
    [
        ([(0.2546, -0.2011), (-0.2546, -0.2011), (0, 0.2765)], 18.8610),
        ([(x, y) for x in (-0.25, 0.25) for y in (-0.25, 0.25)], 18.9913),
    ],
)
def test_exact_peaks(engine, layout, peak):
    assert heatvae.solve(paper_case(layout), engine=engine).peak.rise == pytest.approx(
        peak, abs=5e-5
    )
