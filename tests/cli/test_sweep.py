import json
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from joblib.externals.loky import get_reusable_executor

from heatvae.cli.job import Job
from heatvae.cli.main import run
from heatvae.report.dashboard import workspace
from tests.cli.runs import (
    QUICK_SEARCH,
    TINY,
    logged_columns,
    offline_runs,
    snapshot,
    start,
    table,
)

SWEEP = ["train", "-m", "model.latent=4,16", "model.beta=1e-3,1e-5", "data.grid=32", *TINY]
JOBS = [f"model.latent={z},model.beta={beta}" for z in (4, 16) for beta in (0.001, 1e-05)]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Killed once its second job has a checkpoint, and then run again by two joblib workers."""
    folder = tmp_path_factory.mktemp("sweep")
    with start(*SWEEP, "--out", folder) as process:
        while not any((folder / JOBS[1]).glob("checkpoints/*.ckpt")) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    patterns = ("autoencoders/*/*.ckpt", f"{JOBS[0]}/*", "*/checkpoints/*.ckpt")
    finished = snapshot(file for pattern in patterns for file in folder.glob(pattern))
    status = run([*SWEEP, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "--out", str(folder)])
    get_reusable_executor(reuse=True).shutdown()
    return SimpleNamespace(folder=folder, finished=finished, status=status)


def test_a_killed_sweep_completes_and_redoes_nothing(sweep):
    assert sweep.status == 0
    rows = table(sweep.folder / "sweep.csv")
    assert [(row["job"], row["status"]) for row in rows] == [(job, "done") for job in JOBS]
    assert len(list(sweep.folder.glob("autoencoders/*"))) == 2
    assert len({file.read_bytes() for file in sweep.folder.glob("*/surrogate.safetensors")}) == 4
    assert sweep.folder / JOBS[0] / "result.json" in sweep.finished
    assert snapshot(sweep.finished) == sweep.finished


def test_parallel_jobs_train_their_shared_autoencoder_once(sweep):
    jobs = [logged_columns(sweep.folder / job) for job in JOBS[2:]]
    assert sorted("ae/val_mse" in columns for columns in jobs) == [False, True]
    assert all("vae/val_mse" in columns for columns in jobs)


@pytest.mark.filterwarnings("ignore:Pydantic V1 style")
def test_wandb_has_one_run_for_each_job_and_all_that_the_dashboard_names(sweep, heatvae):
    jobs = [offline_runs(sweep.folder / job) for job in JOBS]
    # The killed attempt's file may end before its header, but its name holds the id.
    ids = [{each.folder.name.rpartition("-")[2] for each in attempts} for attempts in jobs]
    assert [len(each) for each in ids] == [1] * 4
    assert len(set.union(*ids)) == 4
    for *_, last in jobs[:2]:
        assert (last.header["run_group"], last.exit_code) == (sweep.folder.name, 0)
        assert [artifact["type"] for artifact in last.of_type("artifact")] == ["model"]
    assert jobs[1][-1].header["config"]["update"]["model"]["beta"] == 1e-5

    assert heatvae("optimize", "paper-3", "-m", *QUICK_SEARCH, "--out", "search")[0] == 0
    named = set()
    for section in workspace("someone", "heatvae").sections:
        for panel in section.panels:
            for key in ("x", "y", "metrics", "media_keys"):
                value = getattr(panel, key, None) or []
                named.update(value if isinstance(value, list) else [value])
    assert len(named) > 15
    assert named <= jobs[0][0].metrics | offline_runs(Path("search/job"))[0].metrics


def test_evaluate_and_optimize_run_each_model_of_a_sweep(sweep, heatvae):
    Path("two").mkdir()
    for job in JOBS[1:3]:
        Path("two", job).symlink_to(sweep.folder / job)
    commands = {"peak_error_max": ["evaluate"], "objective": ["optimize", "paper-3", "--model"]}
    for column, command in commands.items():
        command += ["two", "data.test=4", "logger=csv", *QUICK_SEARCH]
        assert heatvae(*command, "--out", "two")[0] == 2
        assert heatvae(*command, "--out", column)[0] == 0
        rows = table(Path(column, "sweep.csv"))
        assert sorted(int(row["model.latent"]) for row in rows) == [4, 16]
        assert all(float(row[column]) > 0 for row in rows)


def test_a_failed_job_is_listed_and_the_others_are_kept(heatvae):
    command = ["optimize", "paper-3", "-m", "logger=csv", *QUICK_SEARCH, "--out", "out"]
    assert heatvae(*command, "case.rules.clearance=9,-1,0")[0] == 2
    rows = table(Path("out/sweep.csv"))
    assert [row["status"] for row in rows] == ["failed", "failed", "done"]
    assert "no legal layout" in rows[0]["message"]
    status, error = heatvae(*command, "case.rules.clearance=9,0")
    assert (status, "1 already done" in error) == (0, True)


def test_a_job_that_ends_the_process_does_not_block_the_rest(heatvae, monkeypatch):
    usual = Job.run

    def fatal(job, case, folder):
        return signal.raise_signal(signal.SIGINT) if case.ambient == 1 else usual(job, case, folder)

    monkeypatch.setattr(Job, "run", fatal)
    command = ["solve", "paper-3", "-m", "case.ambient=1,2", "logger=csv", "--out", "out"]
    assert [heatvae(*command)[0] for _ in range(2)] == [130, 130]
    assert json.loads(Path("out/case.ambient=2/job.json").read_text())["status"] == "done"
