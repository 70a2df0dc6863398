"""Running one stage: rounds of steps, checkpoints, resume, and the guards on a bad run."""

import logging
import math
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.strategies import DDPStrategy
from torch.multiprocessing.spawn import ProcessException

from heatvae import devices
from heatvae.errors import HeatvaeError, InputError
from heatvae.files import remove_partial_files, replacing
from heatvae.settings import Settings, StageSettings
from heatvae.surrogate.data import FieldData
from heatvae.surrogate.stages import LOG_EVERY, Stage

# A validation costs about ten steps, so rounds are not made shorter than this.
SHORTEST_ROUND = 40
# An AE has stalled if it cannot beat the mean field by this factor after this many steps.
STALL_SHARE, STALL_STEPS = 0.5, 1000


def budgeted(schedule: StageSettings, budget: float) -> StageSettings:
    """The schedule with its steps scaled, to a whole number of rounds."""
    steps = max(1, round(schedule.steps * budget))
    return replace(schedule, steps=steps - steps % _rounds(steps, schedule.epochs))


def _rounds(steps: int, epochs: int) -> int:
    return max(1, min(epochs, steps // SHORTEST_ROUND))


def steps_per_round(schedule: StageSettings) -> int:
    most = _rounds(schedule.steps, schedule.epochs) + 1
    return schedule.steps // next(n for n in range(most, 0, -1) if schedule.steps % n == 0)


def precision(settings: Settings) -> Any:
    """The fast recipe needs five digits, and bf16 has under three."""
    if settings.trainer.precision != "auto":
        return settings.trainer.precision
    native = devices.has_bf16(devices.accelerator(settings.trainer))
    return "bf16-mixed" if native and settings.model.architecture == "paper" else "32-true"


def diverged(stage: Stage) -> bool:
    return bool(stage.history) and not math.isfinite(stage.history[-1]["loss"])


def stalled(stage: Stage, variance: float) -> bool:
    """Whether the loss is no better than that of a constant field, with time enough to be."""
    due = min(STALL_STEPS, stage.schedule.steps)
    last = stage.history[-1]
    return (
        due >= 4 * SHORTEST_ROUND and last["step"] >= due and last["mse"] > STALL_SHARE * variance
    )


def _ended(stage: Stage, stall_variance: float | None) -> bool:
    if not stage.history or diverged(stage):
        return False
    stuck = stall_variance is not None and stalled(stage, stall_variance)
    return stuck or stage.history[-1]["step"] == stage.schedule.steps


class Checkpoints(Callback):
    """Keeps the last good state whole, and ends a run that has diverged or stalled."""

    def __init__(self, path: Path, seconds: float, variance: float | None) -> None:
        self.path, self.seconds, self.variance = path, seconds, variance
        self.saved = time.monotonic()

    def on_train_epoch_end(self, trainer: Trainer, stage: LightningModule) -> None:
        assert isinstance(stage, Stage)
        if diverged(stage):
            trainer.should_stop = True
            return
        trainer.should_stop = self.variance is not None and stalled(stage, self.variance)
        due = trainer.strategy.broadcast(time.monotonic() - self.saved >= self.seconds)
        if due or trainer.should_stop or trainer.global_step == trainer.max_steps:
            with replacing(self.path) as partial:
                trainer.save_checkpoint(partial, weights_only=False)
            self.saved = time.monotonic()


class StageBar(TQDMProgressBar):
    """One bar for a whole stage."""

    def on_train_epoch_start(self, trainer: Trainer, *_: Any) -> None:
        self.train_progress_bar.total = trainer.max_steps
        self.train_progress_bar.set_description(str(trainer.lightning_module.prefix).upper())

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.train_progress_bar.update(trainer.global_step - self.train_progress_bar.n)

    def init_validation_tqdm(self) -> Any:
        bar = super().init_validation_tqdm()
        bar.close()
        return bar

    def get_metrics(self, trainer: Trainer, stage: LightningModule) -> dict[str, Any]:
        return {name.split("_", 1)[1]: v for name, v in trainer.progress_bar_metrics.items()}


class SpawnedRanks(DDPStrategy):
    """Spawned ranks leave the parent in charge, so DDP works in a sweep and in a notebook too."""

    def __init__(self) -> None:
        super().__init__(start_method="spawn")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A new rank unpickles this first; it has none of the parent's filters."""
        super().__setstate__(state)
        logging.disable(logging.WARNING)
        warnings.filterwarnings("ignore", module=r"lightning\.")


def fit(
    stage: Stage,
    data: FieldData,
    settings: Settings,
    checkpoint: Path,
    loggers: Sequence[Logger] = (),
    callbacks: Sequence[Callback] = (),
    stall_variance: float | None = None,
) -> None:
    """Train `stage` to the end of its schedule, going on from `checkpoint` if that exists."""
    checkpoint = checkpoint.absolute()  # Lightning would expand a leading tilde.
    _restore(stage, checkpoint)
    if _ended(stage, stall_variance):
        return
    remove_partial_files(checkpoint.parent)
    options = settings.trainer
    stage.compiled = options.compile is True
    stage.replayed = data.left_to_step = devices.replays(options)
    if settings.model.architecture == "paper":
        stage.to(memory_format=torch.channels_last)
    bars = [StageBar()] if devices.shows_progress(options) else []
    trainer = devices.quiet_trainer(
        options,
        devices=options.devices,
        strategy=SpawnedRanks() if options.devices > 1 else "auto",
        precision=precision(settings),
        max_steps=stage.schedule.steps,
        max_epochs=-1,
        logger=list(loggers) or False,
        log_every_n_steps=LOG_EVERY,
        enable_progress_bar=bool(bars),
        callbacks=[
            Checkpoints(checkpoint, options.checkpoint_seconds, stall_variance),
            *bars,
            *callbacks,
        ],
    )
    resume = checkpoint if checkpoint.exists() else None
    try:
        trainer.fit(stage, datamodule=data, ckpt_path=resume, weights_only=True)
    except ProcessException as error:
        reason = str(error).strip().splitlines()[-1].rstrip(".")
        raise HeatvaeError(
            f"DDP rank {error.error_index} stopped: {reason}. Run it again to resume; "
            "trainer=single shows where an error arises."
        ) from error
    # The checkpoint is all that comes back from spawned ranks, and a diverged state is not saved.
    _restore(stage, checkpoint)
    if not _ended(stage, stall_variance):
        kept = f" The last good checkpoint is {checkpoint}." if checkpoint.exists() else ""
        raise HeatvaeError(
            f"Training diverged: the loss is no longer a number.{kept} "
            f"Lower train.{stage.prefix}.lr and train again."
        )


def _restore(stage: Stage, checkpoint: Path) -> None:
    if not checkpoint.exists():
        return
    try:
        state = torch.load(checkpoint, "cpu", weights_only=True)
        stage.load_state_dict(state["state_dict"])
        stage.on_load_checkpoint(state)
    except Exception:
        raise InputError(
            f"{checkpoint} is damaged or is not this run's checkpoint. Delete it to train that "
            "stage again."
        ) from None
