import pytest

from heatvae.case.load import load_case
from heatvae.errors import InputError

CASE = """\
# 25 °C, résumé
units: mm
plate:
  size: [100.5, 80.5]
  layers:
    - {thickness: 1.6, k: 170}
  cooling: {bottom: 200}
parts:
  - &first {name: NO, size: [2, 3], power: 1e-3}
  - {<<: *first, name: 007}
  - name: Ué
    diameter: 2.5
    power: 0.5
"""


def test_scalars_mean_what_their_key_needs(file):
    case = load_case(file("my board.yaml", CASE))
    assert case.name == "my board"
    assert [(p.name, *p.power) for p in case.parts] == [("NO", 1e-3), ("007", 1e-3), ("Ué", 0.5)]


@pytest.mark.parametrize(
    "content",
    [
        CASE.encode("utf-8-sig"),
        CASE.encode("utf-16"),
        CASE.encode("cp1252"),
        CASE.replace("\n", "  \r\n\r\n"),
        CASE.replace("units: mm", "Units:  MM").replace("power", "POWER"),
        CASE.replace(".", ","),
        CASE.replace("100.5, 80.5", "100,5; 80,5"),
        f"---\n{CASE}...\n",
    ],
    ids=range(8),
)
def test_how_a_file_was_saved_does_not_matter(file, content):
    clean = load_case(file("case.yaml", CASE))
    assert load_case(file("case.yaml", content)) == clean


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CASE + "units: m\n", "line 14: 'units' is given twice"),
        (CASE + "---\n" + CASE, "second document"),
        (CASE.replace("80.5]", "80.5"), "line 5: not valid YAML"),
        ("units: !!python/object/apply:math.sqrt [4]", "tag .* has no meaning"),
        ("units: " + "[" * 50 + "]" * 50, "nested over 20 deep"),
        (ALIAS_BOMB, "aliases expand"),
        ("units: &a [*a]", r"\*a is unknown"),
        ("#" * (9 << 20), "over the limit of 8 MB"),
        ("", "not a case file"),
        (b"\x81\x8d\xff", "save it as UTF-8"),
    ],
    ids=range(10),
)
def test_broken_files_are_refused_by_name(file, content, message):
    with pytest.raises(InputError, match=rf"case\.yaml.*{message}"):
        load_case(file("case.yaml", content))
