import re

import pytest

import heatvae
from heatvae.report.chart import Axis
from heatvae.report.sweep_page import write_sweep_page


def page(folder, rows, varied):
    write_sweep_page(folder, rows, varied)
    return (folder / "summary.html").read_text("utf-8")


def done(job, **values):
    return {"job": job, "status": "done", "message": "", **values}


def test_the_trade_off_falls_and_marks_where_no_layout_is_legal(board, tmp_path):
    key = "case.rules.max_wirelength"
    parts = [{"name": name, "size": [120, 120], "power": 1} for name in "AB"]
    with pytest.raises(heatvae.NoLayoutError) as refusal:
        heatvae.optimize(board(parts), search={"steps": 30, "starts": 2})
    rows = [done(f"{key}={n}", objective=80 + 900 / n, **{key: n}) for n in (400, 100, 200)]
    rows.append({"job": "short", "status": "failed", "message": str(refusal.value), key: 50})
    html = page(tmp_path, rows, [key])
    line = re.search(r'points="([^"]+)"', html)[1].split()
    x, y = zip(*(map(float, point.split(",")) for point in line), strict=True)
    assert x[0] < x[1] < x[2] and y[0] < y[1] < y[2]  # Pixels count downwards.
    assert float(re.search(r'class="failure" d="M([\d.]+)', html)[1]) < x[0]
    assert "<title>no legal layout</title>" in html
    assert 'href="./case.rules.max_wirelength%3D400/report.html"' in html


def test_seeds_are_dots_about_one_line(tmp_path):
    rows = [
        done(f"{z}-{seed}", latent=z, seed=seed, kl=z + seed) for z in (4, 8) for seed in range(3)
    ]
    html = page(tmp_path, rows, ["latent", "seed"])
    assert (html.count("<svg"), html.count("<polyline"), html.count("<circle")) == (1, 1, 6)


def test_values_of_any_kind_stay_text(tmp_path):
    values = [None, 32, True, "<b>", [1, 2], 0]
    rows = [done(f"<i>{k}", grid=v, kl=k or float("nan")) for k, v in enumerate(values)]
    html = page(tmp_path, rows, ["grid"])
    assert "&lt;b&gt;" in html and "<b>" not in html and "<i>" not in html
    assert html.count("<circle") == 5


def test_a_sweep_with_nothing_done_lists_the_reasons(tmp_path):
    rows = [{"job": "a", "status": "failed", "message": "out of memory"}]
    assert "a: out of memory" in page(tmp_path, rows, [])


@pytest.mark.parametrize(
    ("values", "log"), [([4, 1024], True), ([32, 64], False), ([0, 1e-6, 1], False), ([7], False)]
)
def test_an_axis_is_logarithmic_only_over_a_wide_positive_range(values, log):
    axis = Axis(values, 0, 100, may_log=True)
    assert axis.log == log
    assert all(0 < axis(value) < 100 for value in values)
    assert len(axis.ticks()) > 1
