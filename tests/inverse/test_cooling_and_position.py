import numpy as np
import pytest

import heatvae
from experiments.bench.inverse_reference import AMBIENT, BOTTOM, Reference, board

GRID = [[x, y] for x in (25, 75, 125, 175) for y in (23, 70, 117)]
SOURCE = {"name": "X", "size": [10, 10], "power": 5, "resistance": 0.5}
POSITION = {"fit": "position"}


def noisy(rises, noise=0.1):
    values = AMBIENT + rises + np.random.default_rng(0).normal(0, noise, np.shape(rises))
    return {f"T{k + 1}": column for k, column in enumerate(values.T)}


@pytest.mark.parametrize("guess", [40, 900])
def test_h_is_recovered_from_a_poor_guess(rig, guess):
    readings = rig.read(np.tile(rig.power, (500, 1)), noise=0.1)
    readings["T9"][0] += 30
    case = board(rig.parts, rig.sensors, bottom=guess)
    result = heatvae.infer(case, readings, infer={"fit": "cooling"})
    assert result.unexplained.tolist() == [0]
    assert result["bottom.h"][1:] == pytest.approx(BOTTOM, rel=0.01)
    assert result.cooling.value == pytest.approx(BOTTOM, rel=5e-4)
    covered = (result["bottom.h.low"] < BOTTOM) & (result["bottom.h.high"] > BOTTOM)
    assert 0.9 < covered.mean() < 0.99
    assert result["peak"][1:].mean() == pytest.approx(AMBIENT + 50, abs=0.02)


def test_a_source_is_found_among_known_parts():
    known = {"name": "K", "at": [150, 40], "size": [15, 15], "power": 12, "resistance": 1}
    for at in ([47.3, 96.1], [124, 68.5]):
        model, power = Reference([SOURCE | {"at": at}, known]), np.array([35.0, 12])
        readings = noisy(np.tile(power @ model.at(GRID), (300, 1)))
        result = heatvae.infer(board([SOURCE, known], GRID), readings, infer=POSITION)
        assert (np.hypot(result["X.x"] - at[0], result["X.y"] - at[1]) < 1).mean() > 0.98
        truth = [35, *at, *(AMBIENT + power @ model.junctions), AMBIENT + model.peaks([power])[0]]
        found = result.estimates
        covered = ((found.low <= truth) & (truth <= found.high)).mean(0)
        assert (covered > 0.89).all() and (covered < 0.99).all()
        assert not result.unresolved


def test_sensors_on_the_middle_line_cannot_tell_a_source_from_its_mirror_image():
    line = [[x, 70] for x in range(20, 200, 32)]
    rises = 30 * Reference([SOURCE | {"at": [90, 40]}]).at(line)
    result = heatvae.infer(board([SOURCE], line), noisy(rises), infer=POSITION)
    assert list(result.unresolved) == ["X.y"]
    assert result["X.y.low"] < 40 and result["X.y.high"] > 100


def test_a_source_beside_a_corner_sensor_is_not_taken_for_one_in_the_corner():
    places = [[26.5, 29.3], [31.1, 25.4], [27.5, 30.7]]
    rises = np.vstack([35 * Reference([SOURCE | {"at": at}], 4).at(GRID) for at in places])
    result = heatvae.infer(board([SOURCE], GRID), noisy(rises, 0), infer=POSITION)
    np.testing.assert_allclose(result.estimates.value[:, 1:3], places, atol=0.1)


def test_a_cold_plate_shows_no_position():
    result = heatvae.infer(board([SOURCE], GRID), noisy(np.zeros((4, 12))), infer=POSITION)
    assert result.unresolved["X.x"] == 4 and result["X.power"].max() < 1


def test_an_approximate_engine_finds_a_named_part():
    probes = [{"name": f"T{x}{y}", "at": [x / 3, y / 3]} for x in (-1, 0, 1) for y in (-1, 1)]
    moved = heatvae.load_case("paper-3", {"probes": probes, "parts.S2.at": [0.1, 0.22]})
    readings = {probe.name: probe.temperature for probe in heatvae.solve(moved).probes}
    case = heatvae.load_case("paper-3", {"probes": probes})
    result = heatvae.infer(case, readings, engine="images", infer=POSITION | {"part": "S2"})
    assert [*result["S2.x"], *result["S2.y"]] == pytest.approx([0.1, 0.22], abs=1e-3)
    assert "S2 gives" in repr(result)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"infer": {"fit": "cooling"}}, "infer.load_case=NAME: motoring, braking"),
        ({"infer": {"fit": "cooling", "load_case": "brakin"}}, "did you mean 'braking'"),
        ({"infer": {"fit": "cooling", "load_case": "braking"}, "model": "any"}, "for one h"),
        ({"infer": POSITION}, "infer.part=NAME"),
        ({"infer": POSITION | {"part": "R2"}}, "no heated part"),
        ({"infer": {"noise": 0}}, "infer.noise"),
    ],
)
def test_what_cannot_be_fitted_is_refused(changes, message):
    with pytest.raises(heatvae.InputError, match=message):
        heatvae.infer("mosfets", {"thermistor": 80}, **changes)
