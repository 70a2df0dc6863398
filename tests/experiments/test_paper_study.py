import re

import numpy as np
import pytest
import torch

from experiments.paper import figures, measures, sweeps
from experiments.paper.plate import exact, field
from experiments.paper.records import NAMES, STORED, Record, load_results
from heatvae.cli.config import hydra_session, sweep_points
from heatvae.errors import HeatvaeError
from heatvae.surrogate.model import Surrogate


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("latent", {2**power for power in range(2, 11)}),
        ("beta", {1e-6, 1e-4, 1e-3, 1e-2, 1e-1}),
        ("density", {32, 64, 128}),
        ("decoder", {False, True}),
    ],
)
def test_each_experiment_sweeps_its_key_at_the_papers_full_size(name, values):
    with hydra_session():
        points, _ = sweep_points(sweeps.overrides_for(name, "paper", ["seed=7"]), True)
    assert {point.varied[sweeps.SWEPT[name]] for point in points} == values
    kinds = {(p.settings.model.architecture, p.settings.train.budget) for p in points}
    assert kinds == {("paper", 1)}


def test_a_sweep_that_fails_stops_the_study(tmp_path):
    with pytest.raises(HeatvaeError, match="did not finish"):
        sweeps.launch(["experiment=none-such"], tmp_path / "sweep", workers=1)


def test_a_sweep_boils_down_to_a_map_of_peak_errors(tmp_path, monkeypatch):
    monkeypatch.setattr(sweeps, "MAP_CELLS", 4)
    model = Surrogate.load()
    model.save(tmp_path / "only/surrogate.safetensors")
    (tmp_path / "sweep.csv").write_text("job,status\nonly,done\n")
    sweeps.boil_down("beta", ["seed=0"], tmp_path).save(tmp_path, "beta")

    ((beta, (job,)),) = measures.jobs_by_value(Record.load(tmp_path, "beta")).items()
    at = [[0.3, -0.1]]  # The last column and second row, whose true peak comes from symmetry.
    ratio = float(model(torch.tensor(at)).max()) / field(exact(), at).max()
    assert job.excess[1, 3] == pytest.approx(100 * (ratio - 1), abs=1e-4)
    assert beta == model.settings.beta
    np.testing.assert_allclose(job.correlation.diagonal(), 1, atol=1e-3)


def test_stored_results_are_small_and_say_where_they_came_from():
    assert sum(file.stat().st_size for file in STORED.iterdir()) < 1.5e6
    for name, record in load_results(STORED).items():
        assert re.match(r"[0-9a-f]{7}", record.commit) and record.seeds and record.config
        assert not re.search(r"[\"'=]/\w", (STORED / f"{name}.json").read_text())


def test_the_users_results_come_before_the_stored_ones(tmp_path):
    Record({}, [9], {}, commit="mine").save(tmp_path, "decoder")
    results = load_results(tmp_path)
    assert [name for name in NAMES if results[name].commit == "mine"] == ["decoder"]


def test_every_figure_says_what_it_was_made_from():
    results = load_results(STORED)
    for key, sheet in figures.SHEETS.items():
        footer = figures.finished(key, results).texts[-1].get_text().replace("\n", " ")
        assert all(word in footer.lower() for word in ("recipe", "budget", "kl"))
        assert ("no network" in footer) == (sheet.source == "physics")


def test_one_figure_is_drawn_as_pdf_and_png(tmp_path):
    assert figures.main(["--only", "table1", "--results", str(STORED), "--out", str(tmp_path)]) == 0
    starts = {file.name: file.read_bytes()[1:4] for file in tmp_path.iterdir()}
    assert starts == {"table-1.pdf": b"PDF", "table-1.png": b"PNG"}
