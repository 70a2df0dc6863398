import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import skfem
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from skfem.helpers import dot, grad

import heatvae
from heatvae.case.dump import case_document
from heatvae.case.model import Cooling, Layer, Plate
from heatvae.physics.series import Series
from heatvae.physics.temperatures import heat_sources, temperatures
from tests.builders import PAPER_PLATE, case_of, part, random_stack_case
from tests.physics import validation

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("checks", [validation.muzychka, validation.lee])
def test_outside_values_match_to_their_last_digit(checks):
    for check in checks():
        assert round(check.measured, check.digits) == check.expected, check.what


@pytest.mark.parametrize("name", ["map_c2", "map_c4"])
def test_celsius_top_faces(outside_data, name):
    mean, largest = validation.celsius(outside_data, name)
    assert mean <= 0.06
    assert largest <= 0.2


@pytest.mark.parametrize("seed", range(100, 104))
def test_random_stacks_match_a_converged_reference(seed):
    error, reference_change, missed_peak = validation.random_stack(seed)
    assert reference_change < 2e-5
    assert error < 1e-4
    assert missed_peak < 2e-5


def test_finite_elements_converge_to_the_series_at_second_order_or_better():
    case = case_of(PAPER_PLATE, [part((0.25, -0.125), (0.25, 0.25), 30.0)])
    exact = float(temperatures(Series(case.plate), case).mean)
    errors = []
    for cells in (16, 32, 64):
        nodes = np.linspace(-0.5, 0.5, cells + 1)
        basis = skfem.Basis(skfem.MeshQuad.init_tensor(nodes, nodes), skfem.ElementQuad2())
        fin = skfem.BilinearForm(lambda u, v, _: 0.201 * dot(grad(u), grad(v)) + 20 * u * v)
        load = skfem.LinearForm(
            lambda v, w: v * 16 * (abs(w.x[0] - 0.25) < 0.125) * (abs(w.x[1] + 0.125) < 0.125)
        ).assemble(basis)
        errors.append(abs(load @ skfem.solve(fin.assemble(basis), 30 * load) - exact))
    assert all(math.log2(coarse / fine) > 2 for coarse, fine in itertools.pairwise(errors))


@settings(max_examples=25)
@given(seeds)
def test_heat_balances_and_responses_are_reciprocal(seed):
    case = random_stack_case(seed)
    sources, power = heat_sources(case)
    engine = Series(case.plate, sources)
    assert float(sum(engine.heat_out(sources, power).values())) == pytest.approx(
        float(power.sum()), rel=2e-5
    )
    response = engine.response(sources, sources)[0]
    scale = torch.outer(response.diagonal(), response.diagonal()).sqrt()
    assert ((response - response.T) / scale).abs().max() < 1e-5
    assert engine.error(sources, power) < 1e-4


@settings(max_examples=8)
@given(seeds, st.sampled_from(["mm", "um", "mil", "in"]))
def test_a_change_of_units_changes_no_temperature(seed, unit):
    case = random_stack_case(seed)
    in_metres, converted = (
        heatvae.solve(case_document(replace(case, units=u))) for u in ("m", unit)
    )
    for one, other in zip(in_metres.parts, converted.parts, strict=True):
        assert (one.mean, one.max) == pytest.approx((other.mean, other.max), rel=2e-6)
        assert np.array(other.at) * converted.case.unit_length == pytest.approx(one.at)


def test_a_part_that_covers_the_plate_gives_the_one_dimensional_rise():
    layers = (Layer(1e-3, 50, 2), Layer(2e-3, 100, 100))
    case = case_of(
        Plate((0.1, 0.05), (0, 0), layers, bottom=Cooling(400)),
        [part((0.05, 0.025), (0.1, 0.05), 10)],
    )
    result = heatvae.solve(case)
    flux = 10 / 0.005
    assert result.peak.rise == pytest.approx(flux * (1e-3 / 2 + 2e-3 / 100 + 1 / 400), rel=1e-5)
    assert result.field.temperature_bottom == pytest.approx(flux / 400, rel=1e-5)


def test_a_long_thin_strip_is_a_one_dimensional_fin():
    plate = replace(PAPER_PLATE, size=(2, 0.004), origin=(0, 0))
    result = heatvae.solve(case_of(plate, [part((1, 0.002), (0.01, 0.004))]))
    m = math.sqrt(20 / 0.201)
    assert result.peak.rise == pytest.approx(
        (1 - math.exp(-m * 0.005)) / (20 * 0.01 * 0.004), rel=1e-5
    )
