"""The CUDA path, as far as it can be tried without a GPU. The `meta` device holds no data, so a
step that reads a value back to the host, or mixes in a CPU tensor, fails on it."""

import pytest
import torch
from lightning.pytorch.utilities import move_data_to_device

import heatvae
from heatvae.api.engines import as_settings, named_engine
from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.evenness import Evenness
from heatvae.search.explore import build_task
from heatvae.search.hottest import Hottest
from tests.search.test_random_rules import random_rules_case
from tests.surrogate.test_training import training


def _stages(tmp_path, recipe):
    small = heatvae.configure(
        f"recipe={recipe}", "model.width=16", "model.channels=16", "data.batch=2"
    )
    run = training(tmp_path, base=small)
    (ae, _), (vae, data) = run.autoencoder(), run.vae()
    vae.peak_weight = vae.pixel_weight = 0.01
    return data, [ae, vae]


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_a_training_step_stays_on_its_device(tmp_path, recipe):
    data, stages = _stages(tmp_path, recipe)
    batch = data.completed(move_data_to_device(data.draw(0), "meta"))
    for stage in stages:
        stage.to("meta").losses(batch)["loss"].backward()
        assert all(weight.grad.is_meta for weight in stage.model.decoder.parameters())


def test_a_training_step_compiles_as_one_graph(tmp_path):
    data, (_, vae) = _stages(tmp_path, "fast")
    batch = data.completed(data.draw(0))
    compiled = torch.compile(vae.losses, fullgraph=True, backend="eager")
    assert compiled(batch)["loss"] == vae.losses(batch)["loss"]


def test_the_papers_decoder_keeps_its_output_in_fp32_under_bf16(tmp_path):
    data, (_, vae) = _stages(tmp_path, "paper")
    batch = data.completed(data.draw(0))
    with torch.autocast("cpu", torch.bfloat16):
        fields, latent = vae.predict(batch)
    assert (fields.dtype, latent.dtype) == (torch.float32, torch.bfloat16)


@pytest.mark.parametrize(
    ("case", "engine"),
    [
        ("mosfets", "auto"),
        ("backlight", "auto"),
        (6, "auto"),
        ("paper-3", "images"),
        ("paper-3", "surrogate"),
    ],
)
def test_a_search_round_stays_on_its_device(case, engine):
    case = heatvae.load_case(case) if isinstance(case, str) else random_rules_case(case)
    settings = as_settings(None, {"engine": engine, "search": {"starts": 4}})
    judge = (Evenness if case.plate.light else Hottest)(case, named_engine(case, settings, None))
    task = build_task(judge, judge.draft(), Constraints(case), settings, Budget()).to("meta")
    task.load(task.moves.jumped(task.moves.scattered(4)))
    task.adam = torch.optim.SGD([task.at])  # Fused Adam does not run on `meta`.
    task.adam.step = lambda: None
    task.relax(2, 1.0)
    task.select()
    assert task.parents[0].at.is_meta
