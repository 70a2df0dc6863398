import os
import signal

import pytest
import torch

import heatvae
from experiments.bench.random_cases import crowded_case, paper_discs
from heatvae.case.legality import violations
from heatvae.search.task import LayoutTask

QUICK = {"steps": 60, "starts": 12}


@pytest.mark.parametrize(
    ("count", "best"), [(3, 18.8609), (4, 18.9913), (5, 19.5188), (6, 20.1014)]
)
def test_the_papers_discs_reach_the_best_known_peak(count, best):
    result = heatvae.optimize(paper_discs(count), seed=count)
    assert result.peak.rise < best + 0.001
    # The closed form, summed over images, must agree that the layout is this cool.
    assert heatvae.solve(result.case, engine="images").peak.rise == pytest.approx(
        result.peak.rise, abs=3e-4
    )
    assert result.search.bound <= result.objective
    assert count > 3 or result.search.bound > 0.98 * result.objective


@pytest.mark.parametrize(("name", "target"), [("paper-3", 18.865), ("paper-4", 18.995)])
def test_the_shipped_model_alone_beats_the_paper(name, target):
    result = heatvae.optimize(name, engine="surrogate")
    assert (result.engine, result.search.engine) == ("series", "surrogate")
    assert result.peak.rise < target
    assert 0 < abs(result.search.predicted - result.search.objective) < 0.01


@pytest.mark.parametrize("engine", ["series", "surrogate"])
def test_the_papers_search_parts_sources_that_start_on_one_spot(engine):
    result = heatvae.optimize("paper-3", engine=engine, search={"method": "paper", "steps": 120})
    steps, peaks = zip(*result.detail.trace, strict=True)
    assert steps == tuple(range(1, 121))
    assert abs(result.detail.iterates).max() <= 0.4 + 1e-12
    assert abs(result.detail.iterates[0]) == pytest.approx(0.25, abs=0.01)  # Adam's first step
    assert result.objective == pytest.approx(min(peaks), abs=1e-4)
    assert result.objective < 19.5


def test_a_seed_repeats_a_search_and_leaves_the_callers_generator_alone():
    state = torch.get_rng_state()
    first, again, other = (
        heatvae.optimize(crowded_case(1, 5), seed=s, search=QUICK) for s in (3, 3, 4)
    )
    assert first.case == again.case != other.case
    assert torch.equal(state, torch.get_rng_state())


def test_a_legal_start_is_never_made_worse():
    good = heatvae.optimize("chiplets")
    again = heatvae.optimize(good.case, search={"steps": 1, "starts": 1, "polish": False})
    assert again.objective <= good.objective == again.search.initial


def test_bodies_on_seventy_per_cent_of_the_plate_are_placed():
    result = heatvae.optimize(crowded_case(5, 12, cover=0.7), search={"steps": 180, "starts": 32})
    assert not violations(result.case)


def test_the_bound_is_close_on_a_dozen_parts_with_resistances():
    result = heatvae.optimize(
        crowded_case(7, 12, 0.12, resistances=True), search={"steps": 120, "starts": 24}
    )
    assert 0 < result.objective - result.search.bound < 0.07 * (result.objective - 25)
    assert all(objective >= result.objective for objective, _ in result.detail.runners_up)


def test_ctrl_c_keeps_the_best_legal_layout(monkeypatch):
    select = LayoutTask.select

    def interrupted(task):
        select(task)
        os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(LayoutTask, "select", interrupted)
    result = heatvae.optimize("mosfets", search={"seconds": 1e4})
    assert result.search.status == "interrupted"
    assert result.objective < result.search.initial
    assert not violations(result.case)


def _two_parts(rules, **options):
    parts = [{"name": name, "size": [30, 30], "power": 5, **options} for name in "AB"]
    plate = {"size": [100, 100], "layers": [{"thickness": 2, "k": 170}], "cooling": {"bottom": 200}}
    return {"units": "mm", "ambient": 25, "plate": plate, "parts": parts, "rules": rules}


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (_two_parts({"keepouts": [{"at": [50, 50], "size": [60, 60]}]}), r"\(proved\).*keepouts"),
        (
            _two_parts({"max_distance": [{"between": ["A", "B"], "distance": 20}]}),
            r"\(proved\).*max_distance",
        ),
        (
            _two_parts({"nets": [{"parts": ["A", "B"]}], "max_wirelength": 25}),
            r"\(proved\).*max_wirelength",
        ),
        (_two_parts({}, within={"at": [50, 50], "size": [40, 40]}), r"\(proved\).*within"),
        (_two_parts({"margin": 23}), r"not proved.*overlap"),
        (_two_parts({"lattice": [4, 4], "clearance": 1}), r"lattice \(proved\)"),
    ],
)
def test_an_impossible_case_names_its_rules_and_says_what_is_proved(case, message):
    with pytest.raises(heatvae.NoLayoutError, match=message):
        heatvae.optimize(case, search=QUICK)


def test_a_part_that_fits_only_when_turned_is_turned_into_its_slot():
    case = _two_parts({})
    case["parts"][0] |= {
        "size": [40, 10],
        "rotatable": True,
        "within": {"at": [20, 50], "size": [10, 40]},
    }
    part = heatvae.optimize(case, search=QUICK).parts[0]
    assert (part.rotation, part.at) == (90, pytest.approx((20, 50)))
