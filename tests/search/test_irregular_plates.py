import itertools

import pytest
import torch

import heatvae
from heatvae.case.geometry import lattice_centres
from heatvae.case.legality import violations
from heatvae.physics.mesh import Mesh
from heatvae.physics.temperatures import heat_sources, temperatures
from heatvae.search.bounds import lower_bound
from heatvae.search.layouts import Layouts

BOARD = {
    "outline": [[0, 0], [90, 0], [90, 30], [60, 30], [60, 60], [0, 60]],
    "model": "thin",
    "layers": [{"thickness": 1.5, "k": 40}],
    "cooling": {"bottom": 60},
    "patches": [{"at": [20, 20], "size": [24, 20], "face": "bottom", "h": 300}],
}


def board(rules, **options):
    parts = [
        {"name": name, "size": [14, 14], "power": power, "at": [x, 15], **options}
        for name, power, x in (("A", 4, 15), ("B", 3, 45))
    ]
    case = {"units": "mm", "ambient": 25, "plate": BOARD, "parts": parts, "rules": rules}
    return heatvae.load_case(case)


@pytest.mark.parametrize("options", [{}, {"resistance": 2}, {"resistance": 2, "limit": 90}])
def test_the_search_stays_inside_the_outline_and_above_the_bound(options):
    case = board({"margin": 1}, **options)
    result = heatvae.optimize(case, search={"steps": 60, "starts": 12})
    assert not violations(result.case)
    assert result.search.bound <= result.objective < result.search.initial
    no_plate = 25 + 4 * options.get("resistance", 0) - options.get("limit", 0)
    assert result.search.bound > no_plate + 0.4 * result.peak.rise


def test_the_lattice_proof_agrees_with_enumeration():
    case = board({"lattice": [3, 2]})
    engine, centres = Mesh(case.plate, heat_sources(case)[0]), torch.tensor(lattice_centres(case))
    upright = torch.zeros(1, 2, dtype=torch.bool)
    layouts = (
        Layouts(centres[None, list(cells)], upright).placed(case)
        for cells in itertools.permutations(range(len(centres)), 2)
    )
    best = min(temperatures(engine, each).objective for each in layouts if not violations(each))
    result = heatvae.optimize(case, search={"steps": 1, "starts": 1})
    assert result.search.status == "optimal"
    assert result.objective == pytest.approx(best, abs=1e-3)


def test_the_benchmarks_bound_off_the_lattice_is_just_under_its_best_layout():
    case = heatvae.load_case("volume-to-point", {"rules.lattice": None})
    assert 28.3 <= lower_bound(case, Mesh(case.plate, heat_sources(case)[0])) < 28.65
