import shutil
from dataclasses import replace

import pytest
import torch
from lightning import Callback

import heatvae
from heatvae.api.engines import as_settings
from heatvae.physics.images import Images
from heatvae.physics.series import Series
from heatvae.surrogate import fitting
from heatvae.surrogate.data import FieldData
from heatvae.surrogate.domain import Domain
from heatvae.surrogate.holdout import random_draws
from heatvae.surrogate.stages import rate_factor
from heatvae.surrogate.training import Training, first_stage_key
from tests.builders import PAPER_PLATE

DOMAIN = Domain(PAPER_PLATE, 29.36, (0.2, 0.2), (0.2, 0.2), (True,), (0,))
TINY = as_settings(
    None,
    {
        "model": {"latent": 8, "width": 16, "depth": 1, "rank": 2, "harmonics": 4},
        "data": {"batch": 4, "validation": 8, "test": 8},
        "train": {"ae": {"steps": 12}, "vae": {"steps": 80}},
        "trainer": {"checkpoint_seconds": 0, "accelerator": "cpu"},
    },
)


def training(folder, callbacks=(), base=TINY, **changes):
    engine = Images(PAPER_PLATE) if base.data.fields == "images" else Series(PAPER_PLATE)
    return Training(
        DOMAIN, engine, as_settings(base, changes), folder, folder / "ae", (), callbacks
    )


def same(one, other):
    return all(torch.equal(a, b) for a, b in zip(one.parameters(), other.parameters(), strict=True))


class Killed(Exception):
    pass


class AtStep(Callback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_train_batch_start(self, trainer, stage, *_):
        if trainer.global_step == self.step:
            self.action(stage)


def kill(_):
    raise Killed


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return folder, training(folder).run()


def test_a_seed_repeats_a_run(unbroken, tmp_path):
    assert same(training(tmp_path / "a").run(), unbroken[1])
    assert not same(training(tmp_path / "b", seed=1).run(), unbroken[1])


def test_a_resumed_run_equals_an_unbroken_one(unbroken, tmp_path):
    with pytest.raises(Killed):
        training(tmp_path, [AtStep(55, kill)]).run()
    resumed = training(tmp_path, [AtStep(10, kill)]).run()  # It must not pass step 10 again.
    assert same(resumed, unbroken[1])
    assert resumed.record["history"] == unbroken[1].record["history"]


def test_a_frozen_decoder_keeps_the_autoencoders_weights(unbroken, tmp_path):
    shutil.copytree(unbroken[0] / "ae", tmp_path / "ae")
    frozen = training(tmp_path, model={"freeze_decoder": True})
    model, pretrained = frozen.run(), frozen._first_stage().model
    assert same(model.decoder, pretrained.decoder)
    assert not same(unbroken[1].decoder, pretrained.decoder)
    assert not same(model.encoder, frozen._new_model("vae").encoder)
    assert len(list((tmp_path / "ae").iterdir())) == 1


def test_a_diverged_run_stops_and_keeps_its_last_good_checkpoint(tmp_path):
    poison = AtStep(45, lambda stage: next(stage.model.encoder.parameters()).data.fill_(torch.nan))
    with pytest.raises(heatvae.HeatvaeError, match="diverged"):
        training(tmp_path, [poison]).run()
    state = torch.load(next(tmp_path.glob("checkpoints/*.ckpt")), weights_only=True)
    assert state["global_step"] == 40
    assert all(weight.isfinite().all() for weight in state["state_dict"].values())


def test_a_run_goes_on_from_a_model_file_of_the_same_network(unbroken, tmp_path):
    unbroken[1].save(file := tmp_path / "earlier.safetensors")
    barely = {"init": str(file), "vae": {"steps": 2, "lr": 1e-30}}
    later = training(tmp_path, train=barely).run()
    at = torch.tensor([[0.1, -0.2]])
    torch.testing.assert_close(later(at), unbroken[1](at))
    with pytest.raises(heatvae.InputError, match="another network"):
        training(tmp_path, train=barely, model={"rank": 3}).run()


def test_reused_fields_belong_to_their_parts_and_depend_only_on_the_step(tmp_path):
    source = training(tmp_path, data={"reuse": 3})
    walked, resumed = source.vae()[1], source.vae()[1]
    drawn = [walked.draw(step) for step in range(8)][-1]
    assert torch.equal(drawn.fields, resumed.draw(7).fields)
    torch.testing.assert_close(drawn.fields, source.fields(drawn.samples))


def test_a_stalled_autoencoder_is_restarted(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "SHORTEST_ROUND", 2)
    stuck = {"ae": {"steps": 8, "lr": 1e-12, "epochs": 1}, "restarts": 2}
    with pytest.raises(heatvae.HeatvaeError, match="stalled in each of 3"):
        training(tmp_path, train=stuck).run()
    starts = [
        torch.load(file, weights_only=True)["state_dict"] for file in tmp_path.glob("ae/*/*.ckpt")
    ]
    assert len({float(state["model.decoder.up.basis"].sum()) for state in starts}) == 3


def test_the_autoencoders_key_holds_what_affects_it_and_nothing_else():
    def key(**changes):
        return first_stage_key(DOMAIN, as_settings(TINY, changes))

    assert key() == key(model={"beta": 1, "freeze_decoder": True}, train={"vae": {"lr": 1}})
    changes = [
        {"seed": 1},
        {"model": {"latent": 4}},
        {"data": {"grid": 32}},
        {"train": {"budget": 2}},
    ]
    keys = {
        key(),
        first_stage_key(replace(DOMAIN, power=1), TINY),
        *(key(**each) for each in changes),
    }
    assert len(keys) == 6


def test_the_paper_recipe_has_the_papers_size_and_schedule():
    settings = heatvae.configure("recipe=paper")
    with torch.device("meta"):
        weights = sum(w.numel() for w in heatvae.Surrogate(DOMAIN, settings.model).parameters())
    assert weights == pytest.approx(20.6e6, rel=0.01)
    ae, vae = settings.train.ae, settings.train.vae
    assert (ae.steps * 32, vae.steps * 32) == (51 * 16_384, 151 * 212_992)
    assert [rate_factor(ae, epoch * 512) for epoch in (9, 10, 50)] == pytest.approx(
        [1, 0.7, 0.7**5]
    )


def test_the_papers_networks_learn_in_both_stages(tmp_path):
    small = [
        "model.channels=32",
        "model.width=32",
        "model.latent=16",
        "data.batch=4",
        "data.validation=8",
    ]
    short = [
        f"train.{stage}.{key}"
        for stage in ("ae", "vae")
        for key in ("steps=80", "lr=3e-3", "epochs=2")
    ]
    model = training(tmp_path, base=heatvae.configure("recipe=paper", *small, *short)).run()
    for first, last in model.record["history"].values():
        assert last["loss"] < first["loss"]


@pytest.mark.parametrize("grid", [32, 64, 128])
def test_training_positions_lie_on_the_grid_and_held_out_ones_do_not(grid):
    data = FieldData(DOMAIN, None, replace(TINY.data, grid=grid, batch=64))

    def off_grid(samples):
        node = (samples.at + 0.4) / 0.8 * (grid - 1)
        return (node - node.round()).abs().amax(1)

    assert off_grid(data.draw(3).samples).max() < 1e-9
    for name in ("validation", "test"):
        assert off_grid(DOMAIN.samples(random_draws(name, 2000))).min() > 1e-4


def test_each_rank_and_step_has_samples_of_its_own():
    data = FieldData(DOMAIN, None, TINY.data, noise_width=4, ranks=2)
    draws = [data.draw(step, rank) for step in (0, 1) for rank in (0, 1)]
    assert len({float(each.samples.at.sum()) for each in draws}) == 4
    assert len({float(each.noise.sum()) for each in draws}) == 4


def test_two_processes_train_as_one_does_on_both_their_batches(tmp_path):
    train = {"pretrain": False, "vae": {"optimizer": "adam"}}  # SOAP would magnify the rounding.
    one = training(tmp_path / "one", train=train).run()
    two = training(tmp_path / "two", train=train, data={"batch": 2}, trainer={"devices": 2}).run()
    first, last = two.record["history"]["vae"]
    assert last["step"] == 80
    assert last["mse"] < first["mse"]
    torch.testing.assert_close(two.state_dict(), one.state_dict(), atol=1e-3, rtol=0)
