import json
import pickle
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from lightning.pytorch.loggers import WandbLogger

import heatvae
from heatvae.report import model_pictures
from heatvae.report.training_pictures import FieldPictures
from heatvae.settings import StageSettings
from heatvae.surrogate.data import Batch
from heatvae.surrogate.holdout import random_draws
from heatvae.surrogate.stages import BetaVae


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    small = {"latent": 4, "width": 8, "depth": 0, "rank": 2, "harmonics": 2}
    result = heatvae.train(
        out, model=small, data={"batch": 2, "validation": 4, "test": 8},
        train={"ae": {"steps": 2}, "vae": {"steps": 2}}, logger={"wandb": False},
    )  # fmt: skip
    return result, out


def test_the_folder_holds_the_errors_behind_the_summary(trained):
    result, out = trained
    record = json.loads((out / "result.json").read_text())
    with np.load(out / "errors.npz") as errors:
        assert len(errors["at"]) == record["positions"]
        assert errors["peak_error"].max() == pytest.approx(record["errors"]["peak_error_max"])
    assert {"errors.png", "fields.png", "training.png"} < set(record["files"])
    assert (out / "report.html").read_text("utf-8").count("data:image/png;base64,iVBOR") == 3
    assert f"{result.metrics['peak_error_max']:.3g} K worst" in repr(result)


@pytest.mark.parametrize(
    ("seconds", "rank_zero", "steps"),
    [(0, True, [40, 70, 100]), (1e6, True, [100]), (0, False, [])],
)
def test_training_draws_a_few_pictures(trained, monkeypatch, seconds, rank_zero, steps):
    model, picture = trained[0].model, (trained[1] / "fields.png").read_bytes()
    monkeypatch.setattr(model_pictures, "fields_png", lambda *_: picture)
    stage, samples = (
        BetaVae(model, StageSettings(100, 1), 0),
        model.domain.samples(random_draws("test", 1)),
    )
    batch, logger = Batch(samples, model.background, None), Mock(WandbLogger)
    trainer = SimpleNamespace(
        global_step=0, max_steps=100, is_global_zero=rank_zero, loggers=[logger]
    )
    callback = pickle.loads(pickle.dumps(FieldPictures(seconds)))
    callback.on_train_start(trainer, stage)
    for step in range(10, 101, 10):
        trainer.global_step = step
        for index in range(2):
            callback.on_validation_batch_end(trainer, stage, None, batch, index)
    logged = [(call.args[0], call.kwargs["step"]) for call in logger.log_image.call_args_list]
    assert logged == [("vae/fields", step) for step in steps]
