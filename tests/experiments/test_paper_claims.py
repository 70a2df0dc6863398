import copy
from dataclasses import asdict

import numpy as np
import pytest

import heatvae
from experiments.paper import claims, measures
from experiments.paper.claims_page import claims_page
from experiments.paper.plate import FOUR_SOURCES
from experiments.paper.records import ROOT, STORED, load_results
from experiments.paper.verdicts import Verdict, best, bound, trend, value


@pytest.fixture
def results():
    return load_results(STORED)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (value("", "7.558", 7.5587), Verdict.HOLDS),
        (value("", "7.558", 7.561), Verdict.FAILS),
        (bound("", "≤ 1.21", 1.214), Verdict.HOLDS),
        (bound("", "≤ 1.21", 1.216), Verdict.FAILS),
        (bound("", "≤ 1.21", float("nan")), Verdict.FAILS),
        (bound("", "≥ 73.4", [10, 74, 90]), Verdict.HOLDS),
        (bound("", "≥ 73.4", [70, 71, 99]), Verdict.FAILS),
        (best("", 512, {64: [1, 3], 512: [2, 4]}), Verdict.HOLDS),
        (best("", 512, {64: [1, 2], 512: [3, 4]}), Verdict.FAILS),
        (best("", 512, {64: [1, 2]}), Verdict.NOT_TESTED),
        (trend("", True, {3: [5], 1: [1, 2, 9], 2: [3]}), Verdict.HOLDS),
        (trend("", False, {1: [3], 2: [1], 3: [2]}), Verdict.FAILS),
    ],
)
def test_rules(claim, verdict):
    assert claim.verdict is verdict


def test_the_page_in_the_docs_is_what_the_stored_results_give(results):
    assert (ROOT / "docs/claims.md").read_text(encoding="utf-8") == claims_page(results)


def test_a_changed_result_changes_the_verdict(results):
    changed = copy.deepcopy(results)
    changed["physics"].values["compensated_power"] = 30.0
    assert "| Compensated power (W) | 29.36 | 30.0000 | **fails** |" in claims_page(changed)


@pytest.mark.parametrize(
    ("overrides", "tested"),
    [
        (["recipe=fast", "train.budget=1000"], False),
        (["recipe=paper", "train.budget=0.5"], False),
        (["recipe=paper", "model.channels=64"], False),
        (["recipe=paper"], True),
    ],
)
def test_only_the_papers_networks_at_full_size_test_its_claims(results, overrides, tested):
    settings = asdict(heatvae.configure(*overrides))
    for name in ("latent", "beta", "predictions"):
        results[name].config |= {key: settings[key] for key in ("model", "train")}
    assert {claim.tested for claim in claims.about_networks(results)} == {tested}


def test_sources_are_matched_to_the_optimum_in_any_order():
    iterates = np.array([FOUR_SOURCES] * 2)[:, [2, 0, 3, 1]]
    iterates[0, 0, 0] -= 0.01
    expected = np.zeros((4, 2))
    expected[2, 0] = 2
    np.testing.assert_allclose(measures.coordinate_deviation(iterates), expected, atol=1e-9)
