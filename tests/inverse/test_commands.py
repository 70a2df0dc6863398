import csv
import io
import json
import sys

import numpy as np
import pytest
import shapely

import heatvae
from experiments.bench.inverse_reference import board
from heatvae.case.geometry import body_polygon
from heatvae.cli.main import run


def log_lines(rig, times):
    readings = rig.read(rig.power)
    cells = ",".join(f"{column[0]:.4f}" for column in readings.values())
    return [f"time,peak,{','.join(readings)}\n", *(f"{time},mine,{cells}\n" for time in times)]


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_infer_writes_its_folder_and_keeps_text_as_text(rig, case_file, tmp_path, capsys):
    log, out = tmp_path / "log.csv", tmp_path / "out"
    log.write_text("".join(log_lines(rig, ["-0.50", "=1+1", '"a,b"'])))
    assert run(["infer", str(case_file), str(log), "--out", str(out), "case.name='<i>x'"]) == 0
    rows = table((out / "estimates.csv").read_text())
    assert [row["time"] for row in rows] == ["-0.50", "'=1+1", "a,b"]
    assert (rows[0]["peak (input)"], rows[0]["status"]) == ("mine", "ok")
    assert float(rows[0]["Q3.power"]) == pytest.approx(rig.power[2], rel=2e-3)
    assert float(rows[0]["peak.low"]) < 75 < float(rows[0]["peak.high"])
    assert json.loads((out / "result.json").read_text())["rows"] == 3
    assert "<i>x" not in (out / "report.html").read_text()
    assert "steady state" in capsys.readouterr().out

    before = (out / "estimates.csv").read_bytes()
    assert run(["infer", str(case_file), str(out / "estimates.csv"), "--out", str(out)]) == 2
    assert (out / "estimates.csv").read_bytes() == before


def test_a_junction_over_its_limit_is_named(rig):
    case = heatvae.load_case(rig.case, {"parts.Q3.limit": 30})
    summary = repr(heatvae.infer(case, rig.read([rig.power, rig.power, 0 * rig.power])))
    assert "Q3 is over its limit of 30 °C in 2 rows" in summary


def test_a_stream_answers_each_line_before_it_reads_the_next(
    rig, case_file, tmp_path, capsys, monkeypatch
):
    lines, answers = log_lines(rig, [1, 2]), []
    lines[2:2] = ["\n", "3,mine,4x1\n", "4" + ",1" * 20 + "\n"]

    def logger():
        yield "Logger export, channel T1 first\n"
        for line in lines:
            yield line
            answers.append(capsys.readouterr().out)

    monkeypatch.setattr(sys, "stdin", logger())
    assert run(["infer", str(case_file), "-", "--out", str(tmp_path / "out")]) == 0
    assert [answer.count("\n") for answer in answers] == [1] * len(lines)
    rows = table("".join(answers))
    assert [row["status"] for row in rows] == [
        "ok",
        "no readings",
        "unreadable",
        "unreadable",
        "ok",
    ]
    assert "row 5: T1" in rows[2]["note"]
    assert table((tmp_path / "out" / "estimates.csv").read_text())[-1]["peak"] == rows[-1]["peak"]


def test_suggested_sensors_are_ready_for_infer_and_beat_the_usual_ones(rig, case_file, tmp_path):
    assert run(["sensors", str(case_file), "12", "--out", str(tmp_path / "out")]) == 0
    probes = json.loads((tmp_path / "out" / "result.json").read_text())["probes"]
    readings = {probe["name"]: probe["temperature"] for probe in probes}
    suggested = heatvae.infer(tmp_path / "out" / "layout.yaml", readings).estimates
    usual = heatvae.infer(rig.case, rig.read(rig.power)).estimates
    np.testing.assert_allclose(suggested.value[0, :8], rig.power, rtol=1e-6)
    ours, theirs = (((each.high - each.low) / each.value)[0] for each in (suggested, usual))
    assert np.linalg.norm(ours[:8]) < np.linalg.norm(theirs[:8]) and ours[-1] < theirs[-1]


def test_sensors_can_stay_clear_of_parts_and_add_to_those_fitted(rig):
    case = board(rig.parts, [[5, 5]])
    case["plate"]["model"] = "thin"
    plan = heatvae.sensors(case, 9, sensors={"under_parts": False, "keep": True})
    assert [probe.name for probe in plan.probes] == [f"T{k}" for k in range(1, 11)]
    assert plan.probes[0].at == (5, 5) and len({probe.at for probe in plan.probes}) == 10
    bodies = shapely.union_all([body_polygon(part) for part in plan.case.parts])
    assert not any(p.side == "top" and shapely.contains_xy(bodies, *p.at) for p in plan.case.probes)


def test_too_few_sensors_say_so(rig):
    assert "not the power of" in repr(heatvae.sensors(rig.case, 3))
    with pytest.raises(heatvae.InputError, match="Give 1 to"):
        heatvae.sensors(rig.case, 0)
