"""Replayed steps on the CPU, with a stand-in that keeps a CUDA graph's rules: only the recorded
operations run again, on the same tensors, and none may pass a value to or from the host."""

from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import heatvae
from heatvae import devices, replay
from heatvae.replay import Replayed
from tests.search.test_irregular_plates import board
from tests.surrogate.test_training import TINY, same, training

WAITS = {"_local_scalar_dense", "nonzero", "masked_select", "_unique2", "equal", "bincount"}


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.steps, self.replays = [], 0

    def __torch_dispatch__(self, operation, _, arguments=(), options=None):
        name = operation.overloadpacket.__name__
        assert name not in WAITS, f"{name} waits for the device"
        assert name != "lift_fresh" or not arguments[0].ndim, "this copies from the host"
        if name in ("index", "index_put_", "index_put"):
            assert all(k is None or k.dtype != torch.bool for k in arguments[1]), "a mask waits"
        result = operation(*arguments, **(options or {}))
        if not operation.is_view and torch.Tag.inplace_view not in operation.tags:
            self.steps.append((operation, *_pinned((arguments, options or {}, result))))
        return result

    @torch.no_grad()
    def replay(self):
        self.replays += 1
        if self.replays == 1:  # Unlike a real capture, this one has done the work once.
            return
        with torch.autocast("cpu", enabled=False):
            for operation, arguments, options, kept in self.steps:
                fresh = operation(*arguments, **options)
                for old, new in zip(tree_leaves(kept), tree_leaves(fresh), strict=True):
                    if isinstance(old, torch.Tensor):
                        old.copy_(new)


def _pinned(values):
    """The tensors' memory and shapes as they are now, out of autograd's sight."""
    return torch.utils._pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.data, values)


@contextmanager
def replaying():
    graphs = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "CUDAGraph", lambda: graphs.append(Graph()) or graphs[-1])
        patch.setattr(torch.cuda, "graph", lambda graph, stream: graph)
        patch.setattr(torch.cuda, "stream", nullcontext)
        patch.setattr(torch.cuda, "current_stream", Mock())
        patch.setattr(torch.cuda, "Stream", Mock())
        patch.setattr(devices, "replays", lambda _: True)
        yield graphs


def test_the_stand_in_freezes_python_and_refuses_to_wait():
    factor, cpu = [2], torch.device("cpu")
    with replaying():
        frozen, waiting = Replayed(lambda x: x * factor[0], cpu), Replayed(float, cpu)
        for _ in range(replay.WARM_UP + 1):
            frozen(torch.ones(()))
        factor[0] = 3
        assert frozen(torch.tensor(5.0)) == 10
        with pytest.raises(AssertionError, match="waits"):
            for _ in range(replay.WARM_UP + 1):
                waiting(torch.ones(()))


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_replayed_training_equals_plain_training(recipe, tmp_path):
    small = "model.channels=16", "model.width=8", "model.latent=4", "data.batch=2"
    base = TINY if recipe == "fast" else heatvae.configure("recipe=paper", *small)
    changes = {
        "train": {"ae": {"steps": 6}, "vae": {"steps": 25 if recipe == "fast" else 5}},
        "data": {"validation": 2},
        "trainer": {"accelerator": "cpu"},
    }
    plain = training(tmp_path / "plain", base=base, **changes).run()
    with replaying() as graphs:
        replayed = training(tmp_path / "replayed", base=base, **changes).run()
    assert sum(graph.replays > 1 for graph in graphs) >= 2
    assert same(plain, replayed)


@pytest.mark.parametrize(
    ("case", "engine"),
    [
        ("paper-3", "images"),
        ("paper-3", "surrogate"),
        ("six-layer", "auto"),
        ("chiplets", "auto"),
        ("mosfets", "auto"),
        ("mesh", "auto"),
        ("backlight", "auto"),
        ("lattice", "auto"),
    ],
)
def test_a_replayed_search_equals_a_plain_one(case, engine, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)  # Takes a GPU's branches.
    if case == "mesh":
        case = board({"margin": 1})
    if case == "lattice":
        case = heatvae.load_case("paper-3", {"rules.lattice": [3, 3]})
    options = {"engine": engine, "trainer": {"accelerator": "cpu"}}
    search = {"steps": 60, "starts": 2, "polish": False}
    plain = heatvae.optimize(case, search=search, **options)
    with replaying() as graphs:
        replayed = heatvae.optimize(case, search=search, **options)
    assert graphs[0].replays > 60
    assert replayed.detail.trace == plain.detail.trace
