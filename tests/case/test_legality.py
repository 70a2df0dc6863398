import itertools

import numpy as np
import pytest
from pytest import approx

from heatvae.case.geometry import body_polygon, lattice_centres, plate_polygon, shape_polygon
from heatvae.case.legality import binding, require_bodies, violations, wirelength
from heatvae.case.load import load_case
from heatvae.errors import InputError

TRIANGLE = {"polygon": [[60, 40], [80, 40], [60, 60]]}
L_SHAPE = [[0, 0], [100, 0], [100, 40], [50, 40], [50, 80], [0, 80]]


def square(name, x, y, **keys):
    return {"name": name, "size": [10, 10], "power": 0, "at": [x, y], **keys}


def disc(name, x, y, **keys):
    return {"name": name, "diameter": 10, "power": 0, "at": [x, y], **keys}


@pytest.mark.parametrize(
    ("parts", "rules", "broken"),
    [
        ([square("A", 5, 5), square("B", 15, 5)], {}, []),
        ([square("A", 5, 5), square("B", 14.9999, 5)], {}, ["overlap"]),
        ([square("A", 5, 5), square("B", 9, 5, side="bottom")], {}, []),
        ([square("A", 5, 5, through=True), square("B", 9, 5, side="bottom")], {}, ["overlap"]),
        ([disc("A", 10, 10), disc("B", 16, 18)], {}, []),
        ([disc("A", 10, 10), disc("B", 16, 17.9999)], {}, ["overlap"]),
        ([disc("A", 10, 10, body=[10, 10]), disc("B", 16, 18)], {}, ["overlap"]),
        ([square("A", 5, 5), square("B", 18, 19)], {"clearance": 5}, []),
        ([square("A", 5, 5), square("B", 18, 18.999)], {"clearance": 5}, ["clearance"]),
        ([square("A", 5, 15, body=[30, 10], rotation=90)], {}, []),
        ([square("A", 6, 15)], {"margin": 1.001}, ["margin"]),
        ([square("A", 55, 45), square("B", 75, 55)], {"keepouts": [TRIANGLE]}, []),
        ([square("A", 74.999, 55)], {"keepouts": [TRIANGLE]}, ["keepouts"]),
        ([disc("A", 57, 36)], {"keepouts": [TRIANGLE], "clearance": 3}, []),
        ([square("A", 65, 45)], {"keepouts": [TRIANGLE | {"side": "bottom"}]}, []),
        ([square("A", 65, 45, within=TRIANGLE)], {}, []),
        ([square("A", 65.001, 45, within=TRIANGLE)], {}, ["within"]),
        ([disc("A", 23, 24, within={"at": [20, 20], "diameter": 20})], {}, []),
        ([square("A", 20, 20, within={"at": [20, 20], "diameter": 14})], {}, ["within"]),
        ([square("A", 5, 5), square("B", 25, 15)], {"lattice": [10, 8]}, []),
        ([square("A", 6, 5)], {"lattice": [10, 8]}, ["lattice"]),
        ([square("A", 5, 5), square("B", 5, 5, side="bottom")], {"lattice": [10, 8]}, ["lattice"]),
        ([square("A", 5, 5) | {"at": None}], {}, ["at"]),
        ([square("A", 5, 5) | {"size": None}], {}, ["body"]),
    ],
)
def test_rules_hold_up_to_touching(board, parts, rules, broken):
    assert [v.rule for v in violations(load_case(board(parts=parts, rules=rules)))] == broken


def test_distances_wires_and_what_binds(board):
    def case(limit):
        rules = {
            "max_distance": [{"between": ["A", "B"], "distance": limit}],
            "nets": [{"parts": ["A", "B"], "weight": 2}],
            "max_wirelength": 2.8 * limit,
        }
        return load_case(board(parts=[square("A", 20, 20), square("B", 50, 60)], rules=rules))

    assert wirelength(case(50)) == approx(0.14)
    assert violations(case(50)) == binding(case(51), 1e-4) == binding(case(49), 1e-4) == []
    assert [v.rule for v in binding(case(50), 1e-4)] == ["max_distance", "max_wirelength"]
    assert [v.message for v in violations(case(49))] == [
        "A and B are 50 mm apart; the limit is 49 mm",
        "the nets are 140 mm long; the limit is 137.2 mm",
    ]


def test_rules_among_fixed_parts_are_listed_but_flagged(board):
    parts = [square("A", 9, 9, fixed=True), square("B", 17, 9, fixed=True), square("C", 25, 9)]
    found = {v.parts: v.fixed_only for v in violations(load_case(board(parts=parts)))}
    assert found == {("A", "B"): True, ("C", "B"): False}


def test_random_layouts_agree_with_polygon_arithmetic(board):
    rng = np.random.default_rng(0)
    parts = [
        {"power": 0, "at": rng.uniform(1, 79, 2), "rotation": 90 * (n % 4)}
        | ({"size": rng.uniform(2, 12, 2)} if n % 3 else {"diameter": rng.uniform(2, 12)})
        for n in range(150)
    ]
    plate = {"outline": L_SHAPE, "holes": [{"at": [25, 25], "diameter": 12}]}
    rules = {"clearance": 1.5, "margin": 2, "keepouts": [{"polygon": [[5, 50], [40, 55], [9, 70]]}]}
    case = load_case(board(plate=plate, parts=parts, rules=rules))
    bodies = {part.name: body_polygon(part) for part in case.parts}
    surface, keepout = plate_polygon(case.plate), shape_polygon(case.rules.keepouts[0].shape)
    expected = {
        ("overlap" if bodies[a].intersects(bodies[b]) else "clearance", (a, b))
        for a, b in itertools.combinations(bodies, 2)
        if bodies[a].distance(bodies[b]) < 1.5e-3
    }
    for name, body in bodies.items():
        if not surface.contains(body) or body.distance(surface.boundary) < 2e-3:
            expected.add(("margin", (name,)))
        if body.intersects(keepout):
            expected.add(("keepouts", (name,)))
    assert {(v.rule, v.parts) for v in violations(case)} == expected


def test_lattice_cells_run_along_x_first(board):
    centres = lattice_centres(
        load_case(board(plate={"origin": [10, 0]}, rules={"lattice": [5, 2]}))
    )
    assert centres[[0, 1, 5]] * 1e3 == approx(np.array([[20, 20], [40, 20], [20, 60]]))


def test_unknown_packages_are_listed(board):
    parts = [{"name": "J1", "package": "USB-C", "power": 0}]
    with pytest.raises(InputError, match="USB-C: J1"):
        require_bodies(load_case(board(parts=parts)))
    for known in ({"packages": {"usb-c": [9, 7]}}, {"rules": {"default_body": [9, 7]}}):
        case = load_case(board(parts=parts, **known))
        require_bodies(case)
        assert case.parts[0].body == approx((0.009, 0.007))
