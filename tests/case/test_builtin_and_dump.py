import json
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import jsonschema
import pytest
import yaml

from heatvae.case import builtin
from heatvae.case.dump import layout_yaml
from heatvae.case.legality import violations
from heatvae.case.load import load_case
from heatvae.case.materials import MATERIALS
from heatvae.case.schema import json_schema

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = (DOCS / "case-file.md").read_text(encoding="utf-8")


def leaves(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("document", "notes")]
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def assert_round_trip(case, file):
    again = load_case(file("layout.yaml", layout_yaml(case)))
    assert leaves(asdict(again)) == [
        pytest.approx(leaf, rel=1e-12, abs=1e-16) if isinstance(leaf, float) else leaf
        for leaf in leaves(asdict(case))
    ]


@pytest.mark.parametrize("name", builtin.names())
def test_built_in_cases_start_legal_and_survive_writing(name, file):
    case = load_case(name)
    assert violations(case) == []
    assert_round_trip(case, file)
    jsonschema.validate(yaml.safe_load(builtin.text(name)), json_schema())


def test_the_reference_example_survives_moving_and_writing(file):
    case = load_case(file("example.yaml", re.search(r"```yaml\n(.*?)```", REFERENCE, re.S)[1]))
    moved = [(x + 1e-3 / 3, y - 1e-3 / 7) for x, y in (part.at for part in case.parts)]
    assert_round_trip(case.placed(moved, [90] * len(moved)), file)


def test_imported_parts_and_awkward_names_survive_writing(imported, file):
    names = ["null", "007", "=1+1", "a: b", "散热", "REF**", "1e3"]
    rows = "".join(
        f"{name},{10 * n + 5},9,33,top,{'C0603' * (n % 2)}\n" for n, name in enumerate(names)
    )
    case = imported(placement="Ref,X,Y,Rot,Side,Package\n" + rows)
    assert [part.name for part in case.parts] == names
    assert_round_trip(case, file)


def test_listing_cases_imports_nothing_heavy():
    script = "import sys; from heatvae.case import builtin; builtin.names(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pydantic", "shapely", "torch", "yaml"} & set(loaded.stdout.split())


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "case.schema.json").read_text(encoding="utf-8"))
    assert published == json_schema(), "see docs/case-file.md for the command that rewrites it"


def test_the_reference_lists_every_material_and_built_in_case():
    assert [name for name in (*MATERIALS, *builtin.names()) if f"`{name}`" not in REFERENCE] == []
