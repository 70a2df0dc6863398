"""What this machine can do, and Lightning trainers that keep quiet about it."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import torch

from heatvae.errors import InputError
from heatvae.settings import TrainerSettings

if TYPE_CHECKING:
    from lightning import Trainer


def accelerator(settings: TrainerSettings) -> str:
    if settings.accelerator == "cuda" and torch.cuda.device_count() < settings.devices:
        raise InputError(
            f"trainer.accelerator=cuda needs {settings.devices} GPU, and torch sees "
            f"{torch.cuda.device_count()}. Use trainer.accelerator=auto."
        )
    if settings.accelerator == "auto":
        return "cuda" if torch.cuda.device_count() >= settings.devices else "cpu"
    return settings.accelerator


def has_bf16(device: str) -> bool:
    """Whether bf16 is native; emulated, it is many times slower than fp32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def full_precision(like: torch.Tensor) -> torch.autocast:
    return torch.autocast("cuda" if like.is_cuda else "cpu", enabled=False)


def replays(settings: TrainerSettings) -> bool:
    """Whether steps are captured as CUDA graphs. DDP needs its own hooks in the backward pass."""
    return (
        settings.compile is not False and accelerator(settings) == "cuda" and settings.devices == 1
    )


@contextmanager
def torch_threads(most: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(min(most, usual))
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def shows_progress(settings: TrainerSettings) -> bool:
    return sys.stderr.isatty() if settings.progress == "auto" else bool(settings.progress)


def quiet_trainer(settings: TrainerSettings, **options: Any) -> "Trainer":
    """A trainer without banners, advice, files of its own or a say in Slurm's requeueing."""
    from lightning import Trainer
    from lightning.pytorch.plugins.environments import LightningEnvironment

    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"lightning\.")
    return Trainer(
        accelerator=accelerator(settings),
        enable_checkpointing=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        plugins=[LightningEnvironment()],
        **options,
    )
