import math

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import integrate

import heatvae
from heatvae.physics.engine import Footprints
from heatvae.physics.light import light_engine
from heatvae.physics.temperatures import grid_nodes, heat_sources


def lamp(places, size=0.5, probes=(), **light):
    parts = [{"size": [size, size], "at": at, "power": 100 + 10 * k} for k, at in enumerate(places)]
    return {
        "units": "mm",
        "plate": {"size": [200, 120]},
        "light": {"height": 30, **light},
        "parts": parts,
        "probes": list(probes),
    }


def law(lumens, offset, height, order):
    """In lux, for lengths in mm."""
    axial = lumens * (order + 1) / (2 * math.pi)
    slant = np.square(offset).sum(-1) + height**2
    return 1e6 * axial * height ** (order + 1) / slant ** ((order + 3) / 2)


@pytest.mark.parametrize("order", [0, 1, 4.8, 60])
def test_two_leds_are_flattest_at_the_known_spacing(order):
    def curvature(spacing):
        places = [[100 - spacing / 2, 60], [100 + spacing / 2, 60]]
        case = lamp(places, 0.01, [[99.9, 60], [100, 60], [100.1, 60]], order=order)
        left, middle, right = (probe.illuminance for probe in heatvae.solve(case).probes)
        return left - 2 * middle + right

    flattest = 2 * 30 / math.sqrt(order + 4)
    assert curvature(0.999 * flattest) < 0 < curvature(1.001 * flattest)


@pytest.mark.parametrize("order", [0, 1, 200])
def test_between_mirrors_the_mean_is_the_flux_over_the_area(order):
    result = heatvae.solve(lamp([[3, 4], [120, 70]], order=order, walls=True))
    assert result.illuminance.mean == pytest.approx(210 / (0.2 * 0.12), rel=1e-6)


def test_mirrors_are_a_sum_over_images():
    probes = np.array([[0, 0], [31, 17], [200, 90]])
    result = heatvae.solve(lamp([[20, 30]], 0.01, probes.tolist(), order=3, walls="mirror"))
    cells = np.arange(-150, 151)
    x, y = (
        np.concatenate([2 * side * cells + at, 2 * side * cells - at])
        for side, at in ((200, 20), (120, 30))
    )
    images = np.stack(np.meshgrid(x, y), -1).reshape(-1, 2)
    expected = law(100, probes[:, None] - images, 30, 3).sum(1)
    assert [probe.illuminance for probe in result.probes] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("size", [3, 12, 29])
def test_a_wide_emitter_is_its_mean_over_points(size):
    (probe,) = heatvae.solve(lamp([[100, 60]], size, [[100, 60]])).probes
    total, _ = integrate.dblquad(lambda y, x: law(100, [x, y], 30, 1), 0, size / 2, 0, size / 2)
    assert probe.illuminance == pytest.approx(total / (size / 2) ** 2, rel=0.005)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([0, 1, 7.5]), st.booleans())
@example(7890, 0, True)  # The darkest point is on the rim, far from any node that is darkest.
def test_the_extremes_are_those_of_a_dense_grid(seed, order, disc):
    places = np.random.default_rng(seed).uniform([5, 5], [195, 115], (12, 2))
    target = {"diameter": 150} if disc else {"at": [90, 60], "size": [150, 150]}
    found = heatvae.solve(lamp(places.tolist(), order=order, target=target)).illuminance
    line, turn = np.linspace(-75, 75, 301), np.linspace(0, 2 * np.pi, 2000)
    points = np.stack(np.meshgrid(line, line), -1).reshape(-1, 2)
    if disc:
        rim = 75 * np.stack([np.cos(turn), np.sin(turn)], 1)
        points = np.vstack([points[np.hypot(*points.T) <= 75], rim])
    points += [100 if disc else 90, 60]
    lux = law(100 + 10 * np.arange(12), points[:, None] - places, 30, order).sum(1)
    assert lux.min() * 0.997 <= found.min <= lux.min() * 1.00002
    assert lux.max() * 0.99998 <= found.max <= lux.max() * 1.003


@pytest.mark.parametrize("walls", [False, True])
def test_grids_drafts_and_slopes_agree_with_points(walls):
    case = heatvae.load_case(lamp([[40, 30], [150, 100]], 6, order=2, walls=walls))
    sources, power = heat_sources(case)
    engine, (x, y) = light_engine(case.plate, sources), grid_nodes(case.plate, 9, 7)
    nodes = Footprints.points(torch.cartesian_prod(y, x).flip(-1)[None])
    by_points = engine.rise(sources, power, nodes).view(7, 9)
    for each, share in ((engine, 1e-8), (engine.draft(sources), 3e-3)):
        error = each.field(sources, power, x, y)[0, 0] - by_points
        assert error.abs().max() <= share * by_points.max()
    assert torch.autograd.gradcheck(
        lambda at, sites: engine.response(sources.moved(at), nodes.moved(sites)) / 1e3,
        (sources.at.requires_grad_(), nodes.at.clone().requires_grad_()),
        eps=1e-7,
        fast_mode=True,
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"light.height": 0.1}, "light.height: the board and target span"),
        ({"parts.0.size": [40, 40]}, "wider than its beam"),
        ({"parts.0.side": "bottom"}, "faces away"),
        ({"parts.0.power": {"dim": 1, "full": 9}}, "no load cases"),
        ({"parts.0.power": 0}, "no part gives light"),
        ({"light.walls": True, "light.target": [300, 100]}, "beyond the walls"),
    ],
)
def test_refusals(overrides, message):
    with pytest.raises(heatvae.InputError, match=message):
        heatvae.solve(heatvae.load_case(lamp([[100, 60]]), overrides))


def test_what_is_for_heat_alone_refuses_light():
    for call in (
        lambda: heatvae.solve("backlight", engine="series"),
        lambda: heatvae.solve("backlight", engine="surrogate"),
        lambda: heatvae.sensors("backlight", 3),
        lambda: heatvae.optimize("backlight", search={"method": "paper"}),
    ):
        with pytest.raises(heatvae.InputError):
            call()
