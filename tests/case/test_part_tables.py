import io

import numpy as np
import openpyxl
import pytest
from pytest import approx

from heatvae.case.load import load_case
from heatvae.case.numbers import parse_number
from heatvae.case.tables.dialect import find_header
from heatvae.case.tables.table import read_table
from heatvae.errors import InputError

CLEAN = """\
Ref,Power (mW),Width (mm),Height (mm),Rth (°C/W),Tj max,X,Y
Q1,1900.5,5,6.25,1.125,150,10.5,20
Ué2,0.25,3,1.5,20,125,30,40
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SIZED = "Ref,Size,Power\n"


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_columns_give_the_part_keys(imported):
    part = imported(CLEAN).parts[0]
    assert (*part.power, *part.size, *part.at) == approx((1.9005, 5e-3, 6.25e-3, 0.0105, 0.02))
    assert (part.name, part.resistance, part.limit, part.fixed) == ("Q1", 1.125, 150, False)


@pytest.mark.parametrize(
    "content",
    [
        GERMAN,
        ("sep=;\n" + GERMAN).encode("cp1252"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", "\r\n,,,\r\n\r\n"),
        "Power by part and package\nRevision,3\n\n" + CLEAN + "Total,1900.75\n",
        CLEAN.replace(",", " , ").replace("Q1", ' "Q1" '),
        CLEAN.replace("Ref,Power (mW)", "DESIGNATOR,PD [MW]").replace("Tj max", "tj_max / °C"),
        CLEAN.replace(" (mW)", "").replace("1900.5", "1900.5 mW").replace("0.25", "0.25mW"),
        CLEAN.replace(" (mW)", "").replace("Y\n", "Y\n,mW,mm,mm,,,-,-\n"),
        CLEAN.replace("1900.5", '"1,900.5"').replace("é", "e\u0301"),
        workbook([["Notes"]], [["Budget"], [], *(row.split(",") for row in CLEAN.splitlines())]),
        workbook([row.split(";") for row in GERMAN.splitlines()]),
    ],
    ids=range(14),
)
def test_how_a_table_was_saved_does_not_matter(imported, content):
    assert imported(content) == imported(CLEAN)


def test_a_workbooks_numbers_are_never_ambiguous(imported):
    case = imported(workbook([["Ref", "Size", "Power"], ["A", "1x1", 1.125], ["B", "1x1", "0,5"]]))
    assert [part.power for part in case.parts] == [(1.125,), (0.5,)]


def test_a_table_updates_parts_by_name_and_adds_others(imported):
    sections = {"parts": [{"name": "Q1", "size": [2, 2], "power": 1, "resistance": 3}]}
    case = imported("Name,Pd,Size\nq1,5,\nQ2,7,0.1 x 0.2 in\n", sections=sections)
    assert [(p.name, *p.power, p.resistance) for p in case.parts] == [("Q1", 5, 3), ("Q2", 7, 0)]
    assert case.parts[1].size == approx((2.54e-3, 5.08e-3))


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ('"R1, R2,R5"', ["R1", "R2", "R5"]),
        ("R1 R2", ["R1", "R2"]),
        ("Q8-Q10", ["Q8", "Q9", "Q10"]),
        ("U1-2", ["U1-2"]),
        ("Fan motor 1", ["Fan motor 1"]),
        ("#1", ["#1"]),
    ],
)
def test_a_row_may_name_several_parts(imported, cell, names):
    case = imported(f"{SIZED}{cell},1x1,2\n")
    assert [(part.name, part.power) for part in case.parts] == [(name, (2,)) for name in names]


@pytest.mark.parametrize("heading", ["RthJA", "θJA (°C/W)", "Rth (j-a)", "R_thJA [K/W]"])
def test_junction_to_ambient_is_never_a_resistance(imported, heading):
    case = imported(f"Ref,Size,Power,{heading},RθJC,Rth CS\nQ1,1x1,2,62,1.5,0.5\n")
    assert case.parts[0].resistance == 2
    assert any("junction-to-ambient" in note for note in case.notes)


def test_power_columns_with_names_are_load_cases(imported):
    case = imported("Ref,Size,Power idle (mW),Power (full)\nQ1,1x1,500,4\n")
    assert (case.load_cases, case.parts[0].power) == (("idle", "full"), (0.5, 4))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (SIZED + "Q1,1x1,1\n\nQ1,1x1,2\n", "row 4: Q1 is also in row 2"),
        (SIZED + "Q1,1x1,\n", "row 2: Power: is empty"),
        (SIZED + ",1x1,3\n", "row 2: Ref: is empty"),
        (SIZED + 'Q1,1x1,"1,200"\n', "row 2: Power: '1,200' is ambiguous"),
        (SIZED + "Q1,1x1,1,200\n", "row 2: has 4 cells under 3 headings"),
        (SIZED + "Q1,1x1,3 V\n", "row 2: Power: '3 V' has an unknown unit"),
        (SIZED + "Q1,1x1,-3\n", "row 2: parts.Q1.power: got -3"),
        (SIZED + '"Q1,1x1,3\nQ2,1x1,4\n', "row 2: a quotation mark"),
        ("Ref,Power\nQ1,3\n", "row 2: parts.Q1.size: is missing"),
        ("Ref,Size,Power,Tj max,RthJA\nQ1,1x1,3,125,40\n", "row 2: parts.Q1.resistance"),
        ("Ref,Size,Power rating\nQ1,1x1,3\n", "cannot tell whether 'Power rating'"),
        ("Ref,Size,Power,Pd\nQ1,1x1,3,4\n", "both give the power"),
        ("Ref,Size,Power,Qty\nR1 R2,1x1,3,5\n", "Qty: is 5 but the row names 2"),
        ("Q1,3\n", "no header row"),
        (b"PK\x03\x04 cut off", "not a readable workbook"),
        (workbook(*[[["Ref", "Power"], ["Q1", 1]]] * 2), "each hold a table"),
    ],
    ids=range(16),
)
def test_power_is_never_dropped_or_guessed(board, file, table, message):
    with pytest.raises(InputError, match=rf"powers\.csv.*{message}"):
        load_case(board(), parts=file("powers.csv", table))


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [("1,2", "", 1.2), ("0,200", "", 0.2), ("1,200", ",", 1.2), ("1.200", "", 1.2),
     ("1.234,5", "", 1234.5), ("1\u00a0200", "", 1200), ("\u22122e-3", "", -2e-3)],
)  # fmt: skip
def test_numbers_as_people_write_them(text, mark, value):
    assert parse_number(text, mark) == value


@pytest.mark.parametrize("text", ["1,200", "1,2,3", "10²", "1e999", "nan", ""])
def test_doubtful_numbers_are_refused(text):
    with pytest.raises(ValueError, match=r"ambiguous|not a number"):
        parse_number(text)


def test_a_numeric_log_reads_whole_or_line_by_line(file):
    lines = ["Logger 7", "time;T1;T2", "0;20,5;21,125", "", "1;;−3"]

    def score(header):
        return len({"T1", "T2"} & set(header))

    table = read_table(file("log.csv", "\n".join(lines)), score, "the probes' names")
    np.testing.assert_array_equal(table.numbers([1, 2]), [[20.5, 21.125], [np.nan, -3]])
    assert table.row_numbers == [3, 5]
    index, dialect = find_header(lines[:2], score)
    assert [dialect.cells(line + "\r\n") for line in lines[index + 1 :]] == [
        table.rows[0],
        [],
        table.rows[1],
    ]
