"""The CUDA path, as far as it can be tried without a GPU. The `meta` device holds no data, so a
step that reads a value back to the host, or mixes in a CPU tensor, fails on it."""

import pytest
import torch
from lightning.pytorch.utilities import move_data_to_device
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import heatvae
from heatvae.api.engines import as_settings, named_engine
from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.evenness import Evenness
from heatvae.search.explore import build_task
from heatvae.search.hottest import Hottest
from heatvae.search.moves import Moves
from heatvae.search.paper import PaperTask
from tests.search.test_irregular_plates import board
from tests.search.test_random_rules import random_rules_case
from tests.surrogate.test_training import training


class NothingFromTheHost(TorchDispatchMode):
    """torch would quietly copy an index that was made on the CPU, which a CUDA graph forbids."""

    def __torch_dispatch__(self, operation, _, arguments=(), options=None):
        tensors = [each for each in tree_leaves((arguments, options)) if torch.is_tensor(each)]
        assert all(each.is_meta or not each.ndim for each in tensors), operation
        return operation(*arguments, **(options or {}))


def _case(name):
    if isinstance(name, int):
        return random_rules_case(name)
    return board({"margin": 1}) if name == "mesh" else heatvae.load_case(name)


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
    drawn = move_data_to_device(data.draw(0), "meta")
    data.completed(drawn)  # The first batch moves the tables.
    for stage in stages:
        stage.to("meta")
        with NothingFromTheHost():
            stage.losses(data.completed(drawn))["loss"].backward()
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
        ("mesh", "auto"),
        ("paper-3", "images"),
        ("paper-3", "surrogate"),
    ],
)
def test_a_search_round_stays_on_its_device(case, engine):
    case, settings = _case(case), as_settings(None, {"engine": engine, "search": {"starts": 4}})
    judge = (Evenness if case.plate.light else Hottest)(case, named_engine(case, settings, None))
    task = build_task(judge, judge.draft(), Constraints(case), settings, Budget()).to("meta")
    task.adam = torch.optim.SGD([task.at])  # Fused Adam does not run on `meta`.
    task.adam.step = lambda: None
    with NothingFromTheHost():
        task.load(task.moves.jumped(task.moves.scattered(4)))
        task.relax(2, 1.0)
    task.select()
    assert task.parents[0].at.is_meta


@pytest.mark.parametrize(
    ("case", "engine"),
    [("paper-3", "series"), ("paper-3", "images"), ("paper-3", "surrogate"), (6, "series")],
)
def test_the_papers_search_makes_nothing_on_the_default_device(case, engine):
    """The series reads values back, so here it is the stray tensors that go to `meta`."""
    case, settings = _case(case), as_settings(None, {"engine": engine})
    task = PaperTask(Hottest(case, named_engine(case, settings, None)), 1, 1e-3, Budget())
    with torch.device("meta"):
        task.training_step().backward()
    assert task.place.grad.isfinite().all()


def test_a_trainer_finds_nothing_of_the_mesh_to_move():
    engine = named_engine(_case("mesh"), as_settings(None, {}), None)
    assert not engine.state_dict() and not list(engine.buffers())


def test_a_gpus_branch_of_the_mesh_draft_agrees_with_the_cpus(monkeypatch):
    case = _case("mesh")
    guide = Hottest(case, named_engine(case, as_settings(None, {}), None)).draft()
    parts = guide.footprints(Moves(case, Constraints(case)).scattered(30))
    here = guide.rise(parts, parts)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    torch.testing.assert_close(guide.rise(parts, parts), here, rtol=1e-4, atol=0)
