from heatvae.cli.main import run
from tests.cli.runs import TINY, logged_columns, offline_runs


def test_ranks_train_on_a_mesh_and_log_to_the_parents_run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    options = ["engine=mesh", "trainer=ddp", "train.pretrain=false"]
    assert run(["train", *TINY, *options, "--out", "out"]) == 0
    assert "lightning" not in capfd.readouterr().err
    assert {"vae/loss", "vae/val_mse"} <= logged_columns(tmp_path / "out")
    (tracked,) = offline_runs(tmp_path / "out")
    assert {"vae/loss", "vae/fields", "test/peak_error_max"} <= tracked.metrics
    assert [picture.is_file() for picture in tracked.pictures] == [True] * 4
    assert [folder.name for folder in tmp_path.iterdir()] == ["out"]
