import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from heatvae.cli.output_folder import output_folder
from heatvae.surrogate.stages import Autoencoder
from tests.cli.runs import TINY, snapshot

TRAIN = ["train", *TINY, "logger=csv", "--out", "out"]


@contextmanager
def files_up_to(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_full_disk_leaves_the_earlier_result_whole(heatvae):
    assert heatvae("solve", "paper-3", "--out", "out")[0] == 0
    before = snapshot(Path("out").iterdir())
    with files_up_to(20_000):
        status, error = heatvae("solve", "paper-4", "--out", "out")
    assert (status, "Free some space" in error) == (1, True)
    assert snapshot(Path("out").iterdir()) == before


def test_two_runs_do_not_share_a_folder(heatvae, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "the-same-second")
    with output_folder(None, "solve") as one, output_folder(None, "solve") as other:
        assert one != other
        status, error = heatvae("solve", "paper-3", "--out", one)
    assert (status, "Another run is writing" in error) == (2, True)


def test_a_diverged_run_ends_with_a_message(heatvae):
    status, error = heatvae(*TRAIN, "train.vae.lr=1e9")
    assert (status, "Lower train.vae.lr" in error) == (1, True)
    assert not Path("out/surrogate.safetensors").exists()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_training_is_not_a_success(heatvae, monkeypatch, request, sent):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    monkeypatch.setattr(Autoencoder, "on_train_epoch_start", lambda _: signal.raise_signal(sent))
    status, error = heatvae(*TRAIN)
    assert (status, "interrupted" in error) == (128 + sent, True)


class TouchesAFile:
    def __reduce__(self):
        return Path.touch, (Path("touched"),)


def test_a_checkpoint_or_model_file_runs_no_code(heatvae):
    assert heatvae(*TRAIN, "train.vae.lr=1e9")[0] == 1  # The quickest way to an AE's checkpoint.
    (checkpoint,) = Path("out").glob("autoencoders/*/*.ckpt")
    torch.save(torch.load(checkpoint) | {"extra": TouchesAFile()}, checkpoint)
    for command in (TRAIN, ["evaluate", checkpoint]):
        status, error = heatvae(*command)
        assert (status, checkpoint.name in error) == (2, True)
    assert not Path("touched").exists()
