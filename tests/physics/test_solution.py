"""The engineer's questions, each checked by solving the case that its answer describes."""

import pytest

import heatvae


def _solve(name="mosfets", **edits):
    return heatvae.solve(heatvae.load_case(name, edits))


def test_all_powers_times_the_factor_just_meet_the_first_limit():
    result = _solve("six-layer")
    factor = result.to_dict()["power_factor"]
    scaled = {
        f"parts.{k}.power": part.power[0] * factor for k, part in enumerate(result.case.parts)
    }
    margins = [
        part.margin for part in _solve("six-layer", **scaled).parts if part.margin is not None
    ]
    assert min(margins) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("ambient", [40, 70])
def test_the_weakest_cooling_just_meets_the_limits(ambient):
    cooling = _solve(ambient=ambient).weakest_cooling
    weakened = _solve(
        ambient=ambient, **{"plate.cooling.bottom": {"resistance": cooling.resistance}}
    )
    assert weakened.objective == pytest.approx(0, abs=2e-3)


def test_no_cooling_helps_where_the_resistances_alone_break_a_limit():
    assert _solve(ambient=110).weakest_cooling.h is None


def test_a_rise_is_the_sum_of_its_causes():
    result = _solve("six-layer")
    alone = {f"parts.{k}.power": 0 for k in range(1, len(result.parts))}
    causes = result.rise_sources[0]
    assert _solve("six-layer", **alone).parts[0].mean - 35 == pytest.approx(causes.own, rel=1e-5)
    total = causes.resistance + causes.own + sum(causes.neighbours.values()) + causes.others
    assert 35 + total == pytest.approx(result.parts[0].junction)


def test_each_entry_holds_its_worst_load_case():
    content = _solve().to_dict()
    for k, entry in enumerate(content["parts"]):
        junctions = {
            name: each["parts"][k]["junction"] for name, each in content["load_cases"].items()
        }
        assert entry["junction"] == max(junctions.values()) == junctions[entry["load_case"]]
    assert {entry["load_case"] for entry in content["parts"]} == {"motoring", "braking"}


def test_a_datasheet_resistance_is_met_under_its_own_source():
    plate = {"size": [100, 80], "layers": [{"thickness": 4, "k": 200}]}
    part = {"name": "Q", "size": [20, 25], "at": [50, 40], "power": 10}

    def case(resistance):
        cooling = {"bottom": {"resistance": resistance, "source": [20, 25]}}
        return {"units": "mm", "ambient": 0, "plate": plate | {"cooling": cooling}, "parts": [part]}

    assert heatvae.solve(case(0.9)).parts[0].mean == pytest.approx(9, rel=1e-5)
    with pytest.raises(heatvae.InputError, match="own conduction"):
        heatvae.solve(case(0.01))
