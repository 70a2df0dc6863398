"""Public exports from real projects, read from the folder in HEATVAE_OUTSIDE_DATA."""

import os
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from heatvae.case.legality import violations
from heatvae.case.load import load_case
from heatvae.case.tables.write_back import rewritten_placement

DATA = Path(os.environ.get("HEATVAE_OUTSIDE_DATA", ""))
pytestmark = pytest.mark.skipif(not DATA.parts, reason="HEATVAE_OUTSIDE_DATA is not set")
LARGE = {"size": [1000, 1000], "origin": [-500, -500]}


@pytest.mark.parametrize(
    ("pattern", "top", "bottom", "name", "millimetres", "rotation"),
    [
        ("kicad_pos/*.pos", 129, 119, "Q2", (3.8, -35.6), 90),
        ("kicad_csv/*.csv", 135, 120, "Q2", (3.8, -35.6), 90),
        ("altium/*.csv", 226, 0, "J1", (386.08, 23.368), 90),
        ("altium/*.txt", 226, 0, "J1", (386.08, 23.368), 90),
        ("easyeda/*.csv", 32, 15, "DRV8313", (-8.89, -6.35), 270),
    ],
)
def test_placements(board, pattern, top, bottom, name, millimetres, rotation):
    case = load_case(board(plate=LARGE), placement=sorted((DATA / "placement").glob(pattern)))
    sides = [part.side for part in case.parts]
    assert (sides.count("top"), sides.count("bottom")) == (top, bottom)
    (part,) = (part for part in case.parts if part.name == name)
    assert (part.at[0] * 1e3, part.at[1] * 1e3, part.rotation) == approx((*millimetres, rotation))


def test_hotspot(board):
    files = {"parts": DATA / "hotspot/gcc.ptrace", "placement": DATA / "hotspot/ev6.flp"}
    mean = load_case(board(plate={"size": [16, 16]}), **files)
    assert (len(mean.parts), violations(mean)) == (30, [])
    assert sum(part.power[0] for part in mean.parts) == approx(40.207, abs=1e-3)
    rows = load_case(board(plate={"size": [16, 16]}), **files, trace_load_cases=True)
    totals = np.sum([part.power for part in rows.parts], axis=0)
    assert (len(totals), totals.max()) == approx((100, 59.142), abs=1e-3)


@pytest.mark.parametrize("pattern", ["*/kicad_pos/*.pos", "*/kicad_csv/*.csv", "hotspot/*.flp"])
def test_round_trip(board, file, pattern):
    paths = sorted(DATA.glob(pattern))
    assert paths
    for path in paths:
        before = load_case(board(plate=LARGE), placement=path)
        assert rewritten_placement(path, before, before) == path.read_bytes()
        at = np.array([part.at for part in before.parts])
        at[::7] += 1e-3 / 3
        after = before.placed(at, [part.rotation for part in before.parts])
        written = rewritten_placement(path, before, after)
        lines = zip(written.splitlines(), path.read_bytes().splitlines(), strict=True)
        assert sum(new != old for new, old in lines) == len(at[::7])
        again = load_case(board(plate=LARGE), placement=file(path.name, written))
        assert np.array([part.at for part in again.parts]) == approx(at, abs=1e-10)
