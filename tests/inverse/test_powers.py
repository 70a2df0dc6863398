from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls

import heatvae
from experiments.bench.inverse_reference import AMBIENT, Reference, board
from heatvae.inverse import nonnegative


def test_powers_peak_and_intervals_agree_with_finite_elements(rig):
    power = rig.model.powers(np.random.default_rng(2), 1500)
    result = heatvae.infer(rig.case, rig.read(power, noise=0.1))
    peak, found = AMBIENT + rig.model.peaks(power), result.estimates
    close = (abs(found.value[:, :8] / power - 1) < 0.03).all(1) & (abs(result["peak"] - peak) < 0.3)
    assert close.mean() > 0.95
    truth = np.column_stack([power, AMBIENT + power @ rig.model.junctions, peak])
    covered = ((found.low <= truth) & (truth <= found.high)).mean(0)
    assert (covered > 0.92).all() and (covered < 0.98).all()
    assert len(result.unexplained) <= 2 and not result.unresolved


def test_the_peak_is_the_plates_own_and_not_the_hottest_sensors():
    parts = [
        {"name": "A", "at": [60, 70], "size": [30, 8], "power": 20},
        {"name": "B", "at": [68, 79], "size": [6, 8], "power": 9},
    ]
    sensors, model = [[30, 70], [75, 95], [60, 50]], Reference(parts, 1)
    power = np.array([[25.0, 2], [20, 6], [3, 12]])
    readings = AMBIENT + power @ model.at(sensors)
    named = dict(zip(["T1", "T2", "T3"], readings.T, strict=True))
    result = heatvae.infer(board(parts, sensors), named)
    assert result["peak"] == pytest.approx(AMBIENT + model.peaks(power), abs=0.02)
    assert (result["peak"] > readings.max(1) + 10).all()


def test_parts_that_are_off_get_no_negative_power(rig):
    power = rig.power * (np.random.default_rng(3).random((400, 8)) > 0.4)
    result = heatvae.infer(rig.case, rig.read(power, noise=0.1))
    low, high = result.estimates.low[:, :8], result.estimates.high[:, :8]
    assert low.min() == 0 and result.estimates.value[:, :8].min() == 0
    assert ((low <= power) & (power <= high)).mean() > 0.94
    assert len(result.unexplained) <= 2


@pytest.mark.parametrize("rounds", [0, nonnegative.ROUNDS])
def test_the_batched_solver_matches_scipy(rounds, monkeypatch):
    monkeypatch.setattr(nonnegative, "ROUNDS", rounds)
    random = np.random.default_rng(4)
    matrix, free = random.random((12, 9)), random.normal(0.3, 1, (200, 9))
    expected = [nnls(matrix, matrix @ row)[0] for row in free]
    found = nonnegative.nearest_nonnegative(matrix.T @ matrix, free)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_twins_are_named_and_only_their_total_is_claimed():
    places = {"A": [60, 50], "B": [60, 90], "C": [150, 70]}
    parts = [{"name": k, "at": at, "size": [10, 10], "power": 10} for k, at in places.items()]
    sensors, model = [[x, 70] for x in (20, 60, 100, 150)], Reference(parts)
    power = np.array([[19.0, 1, 7], [0, 20, 7]])
    readings = {f"T{k + 1}": AMBIENT + v for k, v in enumerate((power @ model.at(sensors)).T)}
    result = heatvae.infer(board(parts, sensors), readings)
    assert result.indistinguishable == [["A", "B"]]
    assert result["A+B.total"] == pytest.approx(20, abs=0.05)
    assert result["C.power"] == pytest.approx(7, abs=0.05)
    assert (result["A+B.total.high"] < 21).all() and (result["A.power.high"] < 22).all()
    for name, truth in (("A.power", power[:, 0]), ("peak", AMBIENT + model.peaks(power))):
        assert (result[f"{name}.low"] <= truth).all() and (truth <= result[f"{name}.high"]).all()
    assert "cannot tell A, B apart" in repr(result)


def test_too_few_sensors_give_wide_intervals_that_hold(rig):
    power = rig.power * np.random.default_rng(5).uniform(0, 2, (200, 8))
    readings = rig.read(power, noise=0.1)
    result = heatvae.infer(rig.case, {name: readings[name] for name in ("T1", "T2", "T9")})
    truth = np.column_stack([power, AMBIENT + power @ rig.model.junctions])
    truth = np.column_stack([truth, AMBIENT + rig.model.peaks(power)])
    low, high = result.estimates.low[:, :17], result.estimates.high[:, :17]
    assert ((low <= truth) & (truth <= high)).mean(0).min() > 0.94
    assert len(result.unresolved) >= 5 and "peak is anywhere from" in repr(result)


def test_a_missing_reading_costs_only_itself_and_a_wrong_one_is_flagged(rig):
    readings = rig.read(np.tile(rig.power, (4, 1)))
    readings["T10"][1], readings["T11"][2] = np.nan, readings["T11"][2] + 2
    for column in readings.values():
        column[3] = np.nan
    result = heatvae.infer(rig.case, readings)
    np.testing.assert_allclose(result.estimates.value[:2, :8], [rig.power] * 2, rtol=2e-3)
    assert result.unexplained.tolist() == [2] and "T11" in repr(result)
    assert np.isnan(result["peak"]).tolist() == [False, False, False, True]


def test_a_held_edge_is_background_and_can_be_the_peak():
    parts = [
        {"name": k, "at": [x, 70], "size": [20, 20], "power": 30}
        for k, x in (("A", 60), ("B", 150))
    ]
    document = board(parts, [[60, 60], [140, 70], [20, 100]])
    document["plate"] |= {
        "model": "thin",
        "edges": [{"from": [0, 0], "to": [0, 140], "temperature": 55}],
    }
    case = heatvae.load_case(document)
    for power in ([40, 10], [1, 2]):
        loaded = tuple(replace(p, power=(w,)) for p, w in zip(case.parts, power, strict=True))
        solved = heatvae.solve(replace(case, parts=loaded))
        result = heatvae.infer(case, {probe.name: probe.temperature for probe in solved.probes})
        assert result.estimates.value[0, :2] == pytest.approx(power, rel=1e-6)
        assert result["peak"] == pytest.approx(solved.peak.temperature, abs=0.01)
    assert result["peak"] == pytest.approx(55, abs=0.05)


def test_a_case_without_powers_has_them_all_estimated(rig):
    case = rig.case | {"parts": [part | {"power": 0} for part in rig.parts]}
    result = heatvae.infer(case, rig.read(rig.power))
    np.testing.assert_allclose(result.estimates.value[0, :8], rig.power, rtol=2e-3)
