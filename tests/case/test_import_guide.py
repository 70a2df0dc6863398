import re
from pathlib import Path

from pytest import approx

from heatvae.case.legality import require_bodies
from heatvae.case.load import load_case

GUIDE = (Path(__file__).parents[2] / "docs" / "import.md").read_text(encoding="utf-8")


def test_the_guides_files_load_together(file):
    table, board = (re.search(rf"```{kind}\n(.*?)```", GUIDE, re.S)[1] for kind in ("csv", "yaml"))
    names = ["Q2", "Q3", "Q4", "Q5", "Q6", "Q7", "U6", "U9", "U10", "U11", "U15", "J1"]
    rows = "".join(f"{name} Custom {10 + 2 * n} -20 0 top\n" for n, name in enumerate(names))
    placement = file("board-top.pos", "## Unit = mm\n# Ref Package PosX PosY Rot Side\n" + rows)
    case = load_case(
        file("board.yaml", board), parts=file("powers.csv", table), placement=placement
    )
    require_bodies(case)
    assert sum(part.power[0] for part in case.parts) == approx(8.4)
    assert [part.name for part in case.parts if part.fixed] == ["U6", "U11", "U15", "J1"]
