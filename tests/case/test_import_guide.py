import re
from pathlib import Path

import pytest
from pytest import approx

import heatvae
from heatvae.case.legality import require_bodies, violations

GUIDE = (Path(__file__).parents[2] / "docs" / "import.md").read_text(encoding="utf-8")
BRIDGES = ["Q2", "Q3", "Q4", "Q5", "Q6", "Q7"]


@pytest.fixture
def guided(file):
    """Loads the guide's own board and table with the given placement."""
    table, board = (re.search(rf"```{kind}\n(.*?)```", GUIDE, re.S)[1] for kind in ("csv", "yaml"))
    return lambda placement: heatvae.load_case(
        file("board.yaml", board), parts=file("powers.csv", table), placement=placement
    )


def test_the_guides_files_load_together(guided, file):
    names = [*BRIDGES, "U6", "U9", "U10", "U11", "U15", "J10", "J11"]
    rows = "".join(f"{name} Custom {10 + 2 * n} -20 0 top\n" for n, name in enumerate(names))
    header = "## Unit = mm\n# Ref Package PosX PosY Rot Side\n"
    case = guided(file("board-top.pos", header + rows))
    require_bodies(case)
    assert sum(part.power[0] for part in case.parts) == approx(8.4)
    assert [part.name for part in case.parts if not part.fixed] == BRIDGES


def test_the_real_export_gives_the_guides_numbers(guided, outside_data):
    case = guided(sorted((outside_data / "placement/kicad_pos").glob("*.pos")))
    hottest = max(part.junction for part in heatvae.solve(case).parts if part.power)
    assert f"| Hottest junction | {hottest:.1f} °C |" in GUIDE
    assert len(violations(case)) == 3
