import pytest

import heatvae
from heatvae.report.findings import Findings
from heatvae.report.summary import MOST_ROWS, summary
from heatvae.report.wording import columns_taken, harmless


def test_it_says_what_is_broken(awkward):
    text, worst = summary(awkward), awkward.parts[-1]
    assert f"1 limit broken. The worst is {worst.name} (<u>), {-worst.margin:.2f} K too hot" in text
    assert "<b> overlaps rules.keepouts.0" in text
    flagged = [line.split("  ")[0] for line in text.splitlines() if line.endswith("OVER")]
    assert flagged == [worst.name, "<u>"]


def test_columns_line_up_beside_wide_characters(awkward):
    table = summary(awkward).split("\n\n")[2].replace("  OVER", "").splitlines()
    assert len(table) == 7
    assert len(set(map(columns_taken, table))) == 1


def test_the_shares_add_up_to_each_junction(awkward):
    for *_, junction, _, own, neighbours in Findings(awkward).parts().rows:
        assert 25 + float(own) + float(neighbours) == pytest.approx(float(junction), abs=0.016)


def test_control_characters_are_spelt_out():
    assert harmless("Q\x1b[2J\n\u202e散热") == r"Q\x1b[2J\n\u202e散热"


def test_long_lists_keep_the_worst(board):
    parts = [
        {"name": f"U{k}", "size": [2, 2], "power": 1, "resistance": k, "at": [5 + 9 * k, 70]}
        for k in range(20)
    ]
    lines = summary(heatvae.solve(board(parts))).splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("U")]
    assert listed == [f"U{19 - k}" for k in range(MOST_ROWS)]
    assert "... and 5 more, in the report" in lines


def test_a_search_is_told_in_margins(searched):
    search, facts = searched.search, dict(Findings(searched).search())
    assert facts["Before"] == f"smallest margin {-search.initial:.3f} K"
    assert facts["After"].endswith(f"{search.initial - search.objective:.3f} K better")
    assert f"at most {search.objective - search.bound:.3f} K is left" in facts["Bound"]


def test_an_approximate_engine_is_set_against_the_exact_one():
    rough, exact = heatvae.solve("paper-3", engine="images"), heatvae.solve("paper-3")
    text = summary(rough)
    assert "images, an approximation" in text
    assert f"{exact.objective:.3f} °C, by the series engine" in text
    assert rough.to_dict()["comparison"]["exact"]["objective"] == pytest.approx(exact.objective)
