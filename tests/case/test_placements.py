import csv
import math

import pytest
from pytest import approx

from heatvae.case.legality import violations
from heatvae.case.load import load_case
from heatvae.case.packages import standard_body
from heatvae.case.tables.write import csv_text, moves_csv
from heatvae.case.tables.write_back import rewritten_placement
from heatvae.errors import InputError

KICAD = """\
### Footprint positions ###
## Unit = mm, Angle = deg.
# Ref     Val       Package                PosX       PosY       Rot  Side
C1        100nF     C_0603_1608Metric   25.4000    12.7000  -90.0000  top
U1        LDO       SOT-223             50.8000    25.4000    0.0000  bottom
## End
"""
KICAD_CSV = """\
Ref,Val,Package,PosX,PosY,Rot,Side
"C1","100nF, 5%","C_0603_1608Metric",25.400000,12.700000,-90.000000,top
"U1","LDO","SOT-223",50.800000,25.400000,0.000000,bottom
"""
ALTIUM_TEXT = """\
Units used: mil

Designator Comment   Layer       Footprint Center-X(mil) Center-Y(mil) Rotation Description
C1         100 nF 5% TopLayer    0603      1000.000      500.000       270      "a b"
U1                   BottomLayer SOT-223   2000.000      1000.000      360      ""
"""
EASYEDA = """\
Designator\tFootprint\tMid X\tMid Y\tRef X\tRef Y\tLayer\tRotation
"C1"\t"C0603"\t"25.4mm"\t"500mil"\t"1mm"\t"1mm"\t"T"\t"270"
"U1"\t"SOT-223"\t"50.8mm"\t"25.4mm"\t"1mm"\t"1mm"\t"B"\t"0"
"""
POWERS = "Ref,Power,Fixed\nU1,2,no\n"
FLOORPLAN = """\
# name width height left bottom
core\t0.001667\t0.002000\t0.000000\t0.000000
cache\t0.003000\t0.002000\t0.001666\t0.000000
"""
TRACE = "cache\tcore\n1\t10\n2\t30\n"


def moved(case, name, dx, turn=0):
    at = [(p.at[0] + dx * (p.name == name), p.at[1]) for p in case.parts]
    return case.placed(at, [(p.rotation + turn * (p.name == name)) % 360 for p in case.parts])


@pytest.mark.parametrize(
    "export",
    [KICAD, KICAD_CSV, ALTIUM_TEXT, EASYEDA.encode("utf-16")],
    ids=["kicad", "kicad-csv", "altium", "easyeda"],
)
def test_every_export_gives_the_same_parts(imported, export):
    case = imported(POWERS, export)
    ldo, capacitor = case.parts
    assert (*capacitor.at, *capacitor.body) == approx((0.0254, 0.0127, 1.6e-3, 0.8e-3))
    assert (capacitor.rotation, capacitor.side, capacitor.fixed) == (270, "top", True)
    assert (*ldo.at, *ldo.size, *ldo.power) == approx((0.0508, 0.0254, 7e-3, 7e-3, 2))
    assert (ldo.rotation, ldo.side, ldo.fixed) == (0, "bottom", False)
    assert "Placed parts: 2 (1 top, 1 bottom); with no power: 1; free to move: 1." in case.notes
    assert any("states no unit" in note for note in case.notes) == (export == KICAD_CSV)


def test_a_mirrored_bottom_is_read_and_written_negated(imported, tmp_path):
    case = imported(POWERS, KICAD.replace(" 50.8", "-50.8"), mirrored_bottom=True)
    assert [part.at[0] for part in case.parts] == approx([0.0508, 0.0254])
    written = rewritten_placement(tmp_path / "board.pos", case, moved(case, "U1", 1e-3), True)
    assert written.decode() == KICAD.replace(" 50.8", "-51.8")


def test_a_slant_is_boxed_on_an_obstacle_and_refused_on_a_heated_part(imported):
    slanted = KICAD.replace("-90.0000", " 45.0000").replace("  0.0000", " 30.0000")
    assert imported(placement=slanted).parts[0].body == approx((2.4e-3 / math.sqrt(2),) * 2)
    with pytest.raises(InputError, match=r"board\.pos row 5: parts\.U1\.rotation: 30 is not"):
        imported(POWERS, slanted)
    assert imported("Ref,Power,Rotation\nU1,2,0\n", slanted).parts[0].rotation == 0


def test_only_placeholders_may_repeat(imported):
    logos = KICAD.replace("C1   ", "REF**").replace("U1   ", "REF**")
    assert [part.name for part in imported(placement=logos).parts] == ["REF**", "REF**#2"]
    with pytest.raises(InputError, match=r"row 5: REF\*\* is also in .* row 4"):
        imported("Ref,Power\nREF**,1\n", logos)
    with pytest.raises(InputError, match=r"row 5: C1 is also in .* row 4"):
        imported(placement=KICAD.replace("U1", "C1"))


def test_a_name_with_no_placement_must_have_no_power(imported):
    with pytest.raises(InputError, match="row 3: U11 has power but is in no placement"):
        imported(POWERS + "U11,0.1,\n", KICAD)
    case = imported("Ref,Power\nU11,0\nU1,2\n", KICAD, overrides={"parts.C1.power": 0.5})
    assert [(part.name, *part.power) for part in case.parts] == [("U1", 2), ("C1", 0.5)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "export", [KICAD, KICAD_CSV, KICAD_CSV.replace(",", ";").replace(".", ",")]
)
def test_kicad_files_come_back_with_only_the_moved_row_changed(
    imported, tmp_path, export, encoding
):
    text = export.replace("\n", "\r\n").replace("nF", "µF")
    before = imported(POWERS, text.encode(encoding))
    path, after = tmp_path / "board.pos", moved(before, "U1", 1e-3 / 3, turn=270)
    assert rewritten_placement(path, before, before) == path.read_bytes()
    written = rewritten_placement(path, before, after)
    changed = set(written.decode(encoding).split("\n")) - set(text.split("\n"))
    assert [line.strip('"')[:2] for line in changed] == ["U1"]
    ldo = imported(POWERS, written).parts[0]
    assert (*ldo.at, ldo.rotation) == approx((*after.parts[0].at, 270), abs=1e-11)


@pytest.mark.parametrize("export", [EASYEDA, KICAD_CSV.replace("LDO", "LDO\n")])
def test_other_exports_are_not_rewritten(imported, tmp_path, export):
    case = imported(POWERS, export)
    assert rewritten_placement(tmp_path / "board.pos", case, moved(case, "U1", 1e-3)) is None


def test_a_floorplan_with_its_trace(board, file):
    files = {"parts": file("run.ptrace", TRACE), "placement": file("chip.flp", FLOORPLAN)}
    case = load_case(board(), **files)
    assert [(part.name, *part.power) for part in case.parts] == [("cache", 1.5), ("core", 20)]
    assert (*case.parts[0].at, *case.parts[0].size) == approx((3.166e-3, 1e-3, 3e-3, 2e-3))
    assert violations(case) == []
    assert load_case(board(), **files, trace_load_cases=True).parts[1].power == (10, 30)

    after = case.placed([(0.01, 0.02), case.parts[1].at], [90, 0])
    assert rewritten_placement(files["placement"], case, after).decode() == FLOORPLAN.replace(
        "0.003000\t0.002000\t0.001666\t0.000000", "0.002000\t0.003000\t0.009000\t0.018500"
    )


def test_moves_list_what_moved_and_keep_formulas_as_text(imported):
    case = imported(placement=KICAD.replace("U1  ", "=1+1"))
    moves = moves_csv(case, moved(case, "=1+1", -2e-3, turn=90))
    rows = list(csv.reader(moves.splitlines()))
    assert rows[1:] == [["'=1+1", "bottom", "48.8", "25.4", "90", "50.8", "25.4", "90"]]
    assert imported(placement=moves).parts[0].name == "=1+1"
    assert csv_text(["@a", "b"], [["-x", -1.5]]) == "'@a,b\r\n'-x,-1.5\r\n"


@pytest.mark.parametrize(
    ("package", "millimetres"),
    [
        ("C_0201_0603Metric", (0.6, 0.3)),
        ("R0603", (1.6, 0.8)),
        ("Package_DFN_QFN:QFN-40-1EP_6x6mm_P0.5mm_EP4.6x4.6mm", (6, 6)),
        ("TSSOP-16_4.4x5mm_P0.65mm", (6.5, 5)),
        ("TO-252-2_L6.6-W6.1-P4.57-LS9.9-TL-CW", (9.9, 9.9)),
        ("SOT-23-6", (3, 3)),
        ("D_SMA", (5.2, 2.7)),
        ("SMA_Amphenol_132134", None),
        ("PinHeader_1x02_P1.27mm_Vertical", None),
    ],
)
def test_standard_packages(package, millimetres):
    assert standard_body(package) == (millimetres and approx([v * 1e-3 for v in millimetres]))
