"""Properties over random plates, parts and rules."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import heatvae
from heatvae.case.dump import layout_yaml
from heatvae.case.geometry import lattice_centres
from heatvae.case.legality import violations
from heatvae.physics.series import Series
from heatvae.physics.temperatures import heat_sources, temperatures
from heatvae.search.bounds import lower_bound
from heatvae.search.constraints import Constraints
from heatvae.search.layouts import Layouts
from heatvae.search.legalise import shortfall
from heatvae.search.moves import Moves

seeds = st.integers(0, 10**6)


def _shape(random, size):
    at = random.uniform(0.3, 0.7, 2) * [120, 90]
    kind = random.integers(3)
    if kind == 2:  # A notched, tilted polygon.
        angle = np.arange(6) * np.pi / 3 + random.random()
        reach = size * np.array([0.6, 0.55, 0.3, 0.6, 0.5, 0.6])
        return {"polygon": (at + (reach * [np.cos(angle), np.sin(angle)]).T).tolist()}
    return {"at": at.tolist(), **[{"size": [size, 0.8 * size]}, {"diameter": size}][kind]}


def random_rules_case(seed, count=5):
    random = np.random.default_rng(seed)

    def sometimes(odds=0.4):
        return random.random() < odds

    limits, load_cases, parts = sometimes(), sometimes(), []
    for index in range(count):
        size = random.uniform(5, 18, 2)
        part = {
            "name": f"P{index}",
            "side": "bottom" if sometimes(0.25) else "top",
            "through": sometimes(0.2),
        }
        part |= (
            {"diameter": size[0]}
            if sometimes(0.3)
            else {"size": size.tolist(), "rotatable": sometimes()}
        )
        watts = random.uniform(0.5, 8, 2) * (index < 2 or not sometimes(0.2))
        part["power"] = {"a": watts[0], "b": watts[1]} if load_cases else watts[0]
        part["resistance"] = random.uniform(0, 1) * sometimes(0.6)
        if limits and (index == 0 or sometimes()):
            part["limit"] = random.uniform(80, 100)
        if sometimes(0.2):
            part["body"] = (size.max() + random.uniform(0, 4, 2)).tolist()
        if index == count - 1 and sometimes():
            part |= {"fixed": True, "at": [100, 70]}
        elif sometimes(0.25):
            part["within"] = _shape(random, 70)
        parts.append(part)
    rules = {"clearance": 3.0 * sometimes(), "margin": 4.0 * sometimes()}
    rules["keepouts"] = [_shape(random, 20) for _ in range(random.integers(3))]
    if sometimes():
        rules["max_distance"] = [{"between": ["P0", f"P{count - 1}"], "distance": 40}]
    if sometimes():
        nets = [{"parts": ["P0", "P1", "P2"], "weight": 2}, {"parts": ["P1", f"P{count - 1}"]}]
        rules |= {"nets": nets, "max_wirelength": 170}
    layers = [{"thickness": random.uniform(0.05, 2), "k": k} for k in random.uniform(5, 300, 2)]
    plate = {
        "size": [120, 90],
        "layers": layers,
        "cooling": {"top": 10, "bottom": random.uniform(30, 2000)},
    }
    plate["model"] = "thin" if sometimes(0.2) else "layered"
    return heatvae.load_case(
        {"units": "mm", "ambient": 30, "plate": plate, "parts": parts, "rules": rules}
    )


def _objective(case):
    return temperatures(Series(case.plate, heat_sources(case)[0]), case).objective


@settings(max_examples=10)
@given(seeds)
def test_every_result_is_legal_repeatable_and_above_the_bound(seed):
    result = heatvae.optimize(
        random_rules_case(seed), seed=seed, search={"steps": 60, "starts": 16}
    )
    assert not violations(result.case)
    assert result.search.bound <= result.objective
    solved = heatvae.solve(yaml.safe_load(layout_yaml(result.case)))
    assert not solved.violations
    assert solved.objective == pytest.approx(result.objective, abs=1e-6)
    assert [p.junction for p in solved.parts] == pytest.approx(
        [p.junction for p in result.parts], abs=1e-6
    )
    for objective, other in result.detail.runners_up:
        assert not violations(other)
        assert objective >= result.objective


@settings(max_examples=15)
@given(seeds)
def test_the_searchs_geometry_agrees_with_the_independent_check(seed):
    case = random_rules_case(seed, 3)
    constraints = Constraints(case)
    torch.manual_seed(seed)
    for layout in Moves(case, constraints).scattered(20).each():
        layout = layout._replace(at=layout.at + 0.004 * torch.randn_like(layout.at))
        assert (shortfall(constraints, layout) > 0) == bool(violations(layout.placed(case)))


@settings(max_examples=12)
@given(seeds)
def test_one_part_at_the_centre_is_not_under_the_bound(seed):
    """This is where the bound is tightest."""
    case = random_rules_case(seed)
    alone = replace(
        case, parts=(replace(case.parts[0], at=case.plate.centre),), rules=type(case.rules)()
    )
    bound, objective = lower_bound(alone, Series(case.plate)), _objective(alone)
    assert objective - 0.2 * heatvae.solve(alone).peak.rise < bound <= objective


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_lattice_proof_agrees_with_enumeration(seed):
    case = random_rules_case(seed, 3)
    parts = tuple(replace(part, fixed=False, at=None, within=None) for part in case.parts)
    case = replace(case, parts=parts, rules=replace(case.rules, lattice=(3, 2), keepouts=()))
    centres, objectives = torch.tensor(lattice_centres(case)), []
    turns = itertools.product(*([False, True][: 1 + part.rotatable] for part in parts))
    for turned, cells in itertools.product(turns, itertools.permutations(range(6), 3)):
        if cells[0] < 2:  # The other cells give mirror images of these.
            placed = Layouts(centres[None, list(cells)], torch.tensor([turned])).placed(case)
            objectives += [] if violations(placed) else [_objective(placed)]
    if not objectives:
        with pytest.raises(heatvae.NoLayoutError, match=r"\(proved\)"):
            heatvae.optimize(case, search={"steps": 1, "starts": 1})
        return
    result = heatvae.optimize(case, search={"steps": 1, "starts": 1})
    assert result.search.status == "optimal"
    assert result.objective == pytest.approx(min(objectives), abs=1e-3)
    assert result.search.bound <= min(objectives) + 1e-6
