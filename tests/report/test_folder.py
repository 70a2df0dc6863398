import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import heatvae
from heatvae.report.folder import RESULT_FILES

SOLVE_FILES = {"result.json", "report.html", "field.npz", "field.png", "parts.csv"}


def names(path):
    return {file.name for file in path.iterdir()}


def record(path):
    return json.loads((path / "result.json").read_text(), parse_constant=pytest.fail)


def test_a_solve_writes_its_numbers(awkward, awkward_names, tmp_path):
    awkward.save(tmp_path)
    assert names(tmp_path) == SOLVE_FILES
    assert [part["name"] for part in record(tmp_path)["parts"]] == awkward_names
    with np.load(tmp_path / "field.npz") as field:
        assert field["temperature_bottom"].shape == (len(field["y"]), len(field["x"]))
        assert field["x"][-1] == pytest.approx(200)
        assert field["temperature"].max() == pytest.approx(awkward.peak.temperature, abs=0.05)
    rows = list(csv.DictReader((tmp_path / "parts.csv").read_text("utf-8").splitlines()))
    assert rows[4]["name"] == "'=1+1"
    assert float(rows[5]["margin (K)"]) == pytest.approx(awkward.parts[5].margin)


def test_a_search_writes_layouts_that_solve_to_its_numbers(searched, tmp_path):
    searched.save(tmp_path)
    search = record(tmp_path)["search"]
    assert {"moves.csv", "runner-up-1.yaml"} < names(tmp_path) <= set(RESULT_FILES)
    assert heatvae.solve(tmp_path / "layout.yaml").objective == pytest.approx(search["objective"])
    second = heatvae.solve(tmp_path / "runner-up-1.yaml")
    assert second.objective == pytest.approx(search["runners_up"][0])


def test_only_our_own_stale_files_go(searched, awkward, tmp_path):
    (tmp_path / "errors.png").write_text("mine")
    searched.save(tmp_path)
    later = (tmp_path / "result.json").stat().st_mtime + 5
    os.utime(tmp_path / "moves.csv", (later, later))
    awkward.save(tmp_path)
    assert names(tmp_path) == SOLVE_FILES | {"errors.png", "moves.csv"}


def test_a_layout_solved_into_its_own_folder_stays(searched, tmp_path):
    searched.save(tmp_path)
    heatvae.solve(tmp_path / "layout.yaml").save(tmp_path)
    assert names(tmp_path) == SOLVE_FILES | {"layout.yaml"}


def test_a_full_disk_leaves_the_earlier_result_whole(awkward, searched, tmp_path, monkeypatch):
    searched.save(tmp_path)
    before, write = {file: file.read_bytes() for file in tmp_path.iterdir()}, Path.write_bytes

    def fills_up(path, content):
        if "report.html" in path.name:
            raise OSError(28, "No space left on device")
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fills_up)
    with pytest.raises(OSError, match="No space"):
        awkward.save(tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("parts", [[], [{"name": "J1", "body": [4, 4], "power": 0, "at": [9, 9]}]])
def test_a_plate_with_no_heat_has_a_report(board, parts, tmp_path):
    heatvae.solve(board(parts)).save(tmp_path)
    assert record(tmp_path)["peak"]["temperature"] == 25
    assert "The plate peaks at 25.00 °C." in (tmp_path / "report.html").read_text("utf-8")


def test_a_solve_imports_nothing_slow(tmp_path):
    script = (
        "import heatvae, sys; result = heatvae.solve('mosfets'); result.save(sys.argv[1]); "
        "repr(result); print(*{'matplotlib', 'scipy', 'lightning', 'wandb'} & set(sys.modules))"
    )
    ran = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, check=True)
    assert ran.stdout.split() == []


def test_the_manual_names_every_key_and_file(searched, tmp_path):
    def keys(value):
        for key, each in value.items() if isinstance(value, dict) else ():
            yield key
            if key not in ("heat_out", "neighbours", "load_cases"):
                yield from keys(each[0] if isinstance(each, list) and each else each)

    searched.save(tmp_path)
    manual = (Path(__file__).parents[2] / "docs/results.md").read_text("utf-8")
    files = [name for name in RESULT_FILES if not name.startswith("runner-up")]
    assert [key for key in (*keys(record(tmp_path)), *files) if f"`{key}`" not in manual] == []
