"""What users stored with a release opens in every later one. The files are never made again."""

import json
import shutil
from pathlib import Path

import pytest

import heatvae

RELEASES = sorted(Path(__file__).with_name("formats").iterdir())
pytestmark = pytest.mark.parametrize("stored", RELEASES, ids=lambda folder: folder.name)
TRAINED_WITH = (
    "model.latent=2", "model.width=2", "model.depth=0", "model.rank=1", "model.harmonics=1",
    "data.batch=2", "data.validation=2", "data.test=2", "train.ae.steps=2", "train.vae.steps=80",
    "train.ae.optimizer=adam", "train.vae.lr=0.03", "trainer.checkpoint_seconds=0",
    "train.pixel_weight=0", "trainer.accelerator=cpu", "logger=csv",
)  # fmt: skip


def assert_holds(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        for key in old.keys() - {"files", "error_estimate"}:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for each in zip(new, old, strict=True):
            assert_holds(*each)
    else:
        assert new == (pytest.approx(old, rel=0.01, abs=0.01) if isinstance(old, float) else old)


@pytest.mark.parametrize("name", ["heat", "light"])
def test_a_case_gives_its_stored_result(stored, name):
    result = json.loads(json.dumps(heatvae.solve(stored / f"{name}.yaml").to_dict()))
    assert_holds(result, json.loads((stored / f"{name}.json").read_text()))


def test_a_model_gives_its_stored_errors(stored):
    model = heatvae.Surrogate.load(stored / "surrogate.safetensors")
    assert_holds(heatvae.evaluate(model, data={"test": 2}).metrics, model.record["errors"])


def test_a_checkpoint_resumes_to_the_stored_model(stored, tmp_path):
    shutil.copytree(stored / "halfway", tmp_path, dirs_exist_ok=True)
    before = sorted(tmp_path.rglob("*.ckpt"))
    resumed = heatvae.train(tmp_path, settings=heatvae.configure(*TRAINED_WITH)).model
    assert sorted(tmp_path.rglob("*.ckpt")) == before, "training did not find its checkpoints"
    stored_model = heatvae.Surrogate.load(stored / "surrogate.safetensors")
    (half, end), (stored_half, stored_end) = (
        each.record["history"]["vae"] for each in (resumed, stored_model)
    )
    assert half == stored_half
    # SOAP magnifies another processor's rounding, so the weights need not agree.
    assert end["mse"] - half["mse"] == pytest.approx(stored_end["mse"] - half["mse"], rel=0.3)
