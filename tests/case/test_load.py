import math

import numpy as np
import pytest
from pytest import approx

from heatvae.case.load import load_case
from heatvae.case.model import Edge
from heatvae.errors import InputError

Q1 = {"name": "Q1", "size": [10, 15], "power": 12, "at": [40, 40]}
L_SHAPE = [[0, 0], [100, 0], [100, 40], [50, 40], [50, 80], [0, 80]]


@pytest.mark.parametrize(("units", "metres"), [("m", 1), ("um", 1e-6), ("mil", 25.4e-6)])
def test_lengths_come_out_in_metres(board, units, metres):
    case = load_case(board(units=units, parts=[Q1], rules={"clearance": 2}, probes=[[3, 4]]))
    assert case.plate.size == approx((100 * metres, 80 * metres))
    assert case.plate.layers[0].thickness == approx(2 * metres)
    assert case.parts[0].body == case.parts[0].size == approx((10 * metres, 15 * metres))
    assert case.rules.clearance == approx(2 * metres)
    assert case.probes[0].at == approx((3 * metres, 4 * metres))


def test_layers_take_a_pair_a_material_or_a_copper_fraction(board):
    made_of = [{"k": [20, 0.4]}, {"material": "Aluminum 6061"}, {"copper": 0}, {"copper": 0.5}]
    layers = load_case(
        board(plate={"layers": [{"thickness": 1, **m} for m in made_of]})
    ).plate.layers
    found = [k for layer in layers for k in (layer.k_in_plane, layer.k_through)]
    assert found == approx([20, 0.4, 167, 167, 1.059, 0.343, 196.0295, 195.6715])


def test_a_face_resistance_is_spread_over_the_real_area(board):
    cooling = {"bottom": {"resistance": 0.5, "source": [20, 10]}}
    holes = [{"at": [20, 20], "size": [10, 10]}]
    plate = load_case(board(plate={"cooling": cooling, "outline": L_SHAPE, "holes": holes})).plate
    assert plate.bottom.h == approx(1 / (0.5 * 5900e-6))
    assert plate.bottom.source == approx((0.02, 0.01))


def test_edges_and_patches_are_held_as_rises(board):
    edges = [
        {"from": [0, 0], "to": [50, 0], "temperature": 30},
        {"from": [50, 0], "to": [100, 0], "h": 750},
    ]
    patches = [{"at": [9, 9], "diameter": 5, "face": "top", "h": 90, "ambient": 5}]
    plate = load_case(board(ambient=20, plate={"edges": edges, "patches": patches})).plate
    assert plate.edges == (Edge((0, 0), (0.05, 0), None, 10), Edge((0.05, 0), (0.1, 0), 750, 0))
    assert plate.patches[0].rise == -15


def test_copies_load_cases_and_resistance_lists(board):
    copies = Q1 | {"count": 2, "at": [[20, 20], [60, 20]], "resistance": [0.5, 0.25], "power": 3}
    parts = [copies, {"name": "U", "diameter": 4, "power": {"idle": 1, "full": 5}}]
    rules = {
        "nets": [{"parts": ["Q1", "U"]}],
        "max_distance": [{"between": ["U", "Q1"], "distance": 9}],
    }
    case = load_case(board(parts=parts, rules=rules))
    assert [part.name for part in case.parts] == ["Q1.1", "Q1.2", "U"]
    assert case.load_cases == ("idle", "full")
    assert [part.power for part in case.parts] == [(3, 3), (3, 3), (1, 5)]
    assert (case.parts[1].at, case.parts[1].resistance) == ((0.06, 0.02), 0.75)
    assert (case.parts[2].at, case.parts[2].round_body) == (None, True)
    assert case.rules.nets[0].parts == (0, 1, 2)
    assert [rule.between for rule in case.rules.max_distance] == [(2, 0), (2, 1)]


def test_overrides_reach_by_name_index_and_wildcard_and_leave_the_source_alone(board):
    document = board(parts=[dict(Q1), Q1 | {"name": "U.2"}])
    overrides = {
        "parts.0.power": 1,
        "parts.U.2.at": np.array([20.0, 30.0]),
        "parts.*.fixed": True,
        "plate.cooling.top": 7,
        "rules.margin": "1e-1",
    }
    case = load_case(document, overrides)
    assert [(part.power, part.fixed) for part in case.parts] == [((1,), True), ((12,), True)]
    assert case.parts[1].at == approx((0.02, 0.03))
    assert (case.plate.top.h, case.rules.margin) == approx((7, 1e-4))
    assert document == board(parts=[Q1, Q1 | {"name": "U.2"}])


def test_the_suggested_origin_and_size_do_hold_the_parts(board):
    parts = [Q1 | {"at": [-33.37, 140.21]}]
    with pytest.raises(InputError, match=r"origin: \[-38.4, 132.7\] and size: \[10.1, 15.1\]"):
        load_case(board(parts=parts))
    assert load_case(board(parts=parts, plate={"origin": [-38.4, 132.7], "size": [10.1, 15.1]}))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"parts.Q1.powr": 1}, "parts.Q1: unknown key 'powr'; did you mean 'power'"),
        ({"stress": {"height": 3}}, "unknown key 'stress'"),
        ({"units": None}, "units: is missing"),
        ({"plate.layers.0.k": -5}, "plate.layers.0.k: got -5"),
        ({"plate.layers.0.material": "copper"}, "exactly one of k, material, copper"),
        ({"plate.layers.0": {"thickness": 1, "material": "coper"}}, "did you mean 'copper'"),
        ({"plate.layers": [{"thickness": 1, "k": 1}] * 101}, "the limit is 100"),
        ({"plate.size": [1e9, 80]}, "plate.size: .* check the value and units"),
        ({"plate.size": [100]}, "give two values"),
        ({"plate.cooling": {}}, "no path to leave"),
        (
            {"plate.patches": [{"at": [0, 0], "size": [300, 300], "face": "bottom", "h": 0}]},
            "no path",
        ),
        ({"plate.cooling": {"top": 10}}, "parts.Q1.side: must be stated"),
        ({"plate.cooling.top": {"resistance": 1, "source": [200, 5]}}, "larger than the plate"),
        ({"plate.outline": [[0, 0], [100, 80], [100, 0], [0, 80]]}, "outline: crosses itself"),
        ({"plate.outline": [[0, 0], [120, 0], [0, 80]]}, "beyond origin and size"),
        ({"plate.outline": L_SHAPE, "parts.0.at": [50, 40]}, "not wholly inside plate.outline"),
        ({"plate.holes": [{"at": [40, 40], "diameter": 3}]}, "Q1 is over plate.holes.0"),
        ({"plate.holes": [{"at": [70, 40], "size": [2, 90]}]}, "in one piece"),
        ({"plate.regions": [{"at": [500, 0], "diameter": 3, "k": 9}]}, "regions.0: lies off"),
        ({"plate.regions": [{"at": [5, 5], "diameter": 3, "k": 9, "layers": [1]}]}, "no layer 1"),
        ({"plate.edges": [{"from": [0, 0], "to": [100, 80], "h": 5}]}, "not a stretch"),
        ({"plate.edges": [{"from": [0, 0], "to": [x, 0], "h": 5} for x in (9, 20)]}, "overlaps"),
        ({"parts.Q1.limit": 125}, "resistance: is missing on a part with a limit"),
        ({"parts.Q1.at": [98, 40]}, "Q1 is off the plate"),
        ({"parts.Q1.size": [10, 90]}, "larger than the plate"),
        ({"parts.Q1.power": math.nan}, "finite"),
        ({"parts.Q1.power": "inf"}, "not a number"),
        ({"parts.Q1.power": True}, "not a number"),
        ({"parts.Q1.power": "1,200"}, "ambiguous"),
        ({"parts.Q1.power": None}, "power: is missing"),
        ({"parts.Q1.rotation": 45}, "multiple of 90"),
        ({"parts.Q1.diameter": 4}, "both size and diameter"),
        ({"parts.Q1.at": None, "parts.Q1.fixed": True}, "missing on a fixed part"),
        ({"parts.Q1.count": 10**6}, "at most 20000"),
        ({"parts.Q2.power": 1}, "has no 'Q2'"),
        ({"parts": [Q1, Q1]}, "two parts are named Q1"),
        ({"parts": [Q1 | {"power": {"a": 1}}, {"size": [1, 1], "power": {"b": 1}}]}, "value for b"),
        ({"rules.nets": [{"parts": ["Q1", "Q11"]}]}, "no part is named Q11; did you mean 'Q1'"),
        ({"rules.max_wirelength": 40}, "no nets"),
        ({"probes": [[101, 0]]}, "probes.0: is off the plate"),
        ({"probes": [{"name": "a", "at": [1, 1]}] * 2}, "two probes are named a"),
    ],
)
def test_bad_input_names_the_key_and_the_remedy(board, overrides, message):
    with pytest.raises(InputError, match=message):
        load_case(board(parts=[Q1]), overrides)


def test_probes_may_sit_on_the_rim(board):
    case = load_case(board(plate={"outline": L_SHAPE}, probes=[[100, 20], [50, 60], [0, 0]]))
    assert len(case.probes) == 3


def test_an_unknown_source_is_named(tmp_path):
    with pytest.raises(InputError, match="did you mean 'paper-3'"):
        load_case("papr-3")
    with pytest.raises(InputError, match=r"gone\.yaml: cannot be read"):
        load_case(tmp_path / "gone.yaml")
