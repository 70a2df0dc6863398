"""A stage trained by heatvae, and by a plain eager fp32 loop on the same batches."""

import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import torch
from lightning import Callback
from lightning.pytorch.utilities import move_data_to_device

import heatvae
from heatvae.api.engines import exact_engine
from heatvae.devices import accelerator
from heatvae.physics.images import Images
from heatvae.physics.temperatures import heat_sources
from heatvae.settings import Settings
from heatvae.surrogate import fitting
from heatvae.surrogate.domain import Domain
from heatvae.surrogate.stages import rate_factor
from heatvae.surrogate.training import Training

WARM_UP = 20  # steps left out of the time, as they may compile


class Curve(NamedTuple):
    step_seconds: float
    losses: torch.Tensor


def paper_training(settings: Settings, folder: Path = Path()) -> Training:
    case = heatvae.load_case("paper-3")
    exact = exact_engine(case.plate, heat_sources(case)[0], settings)
    teacher = Images(case.plate) if settings.data.fields == "images" else exact
    return Training(Domain.of(case, exact), teacher, settings, folder, folder)


class _Recorder(Callback):
    def __init__(self) -> None:
        self.losses: list[torch.Tensor] = []
        self.marks: list[float] = []

    def note(self, loss: torch.Tensor, steps: int) -> None:
        self.losses.append(loss.detach().clone())
        if len(self.losses) in (WARM_UP, steps):
            loss.item()  # Waits for the device.
            self.marks.append(time.perf_counter())

    def on_train_batch_end(self, trainer: Any, stage: Any, outputs: Any, *_: Any) -> None:
        self.note(outputs["loss"], trainer.max_steps)

    def curve(self) -> Curve:
        timed = len(self.losses) - WARM_UP
        return Curve((self.marks[1] - self.marks[0]) / timed, torch.stack(self.losses).cpu())


def ours(settings: Settings, stage_name: str) -> Curve:
    (stage, data), recorder = getattr(paper_training(settings), stage_name)(), _Recorder()
    with tempfile.TemporaryDirectory() as folder:
        fitting.fit(stage, data, settings, Path(folder, "stage.ckpt"), callbacks=[recorder])
    return recorder.curve()


def eager(settings: Settings, stage_name: str) -> Curve:
    (stage, data), recorder = getattr(paper_training(settings), stage_name)(), _Recorder()
    device, schedule = accelerator(settings.trainer), stage.schedule
    weights = [weight for weight in stage.to(device).parameters() if weight.requires_grad]
    plain_adam = schedule.optimizer == "adam"
    optimizer = (
        torch.optim.Adam(weights) if plain_adam else stage.configure_optimizers()["optimizer"]
    )
    for step in range(schedule.steps):
        batch = data.completed(move_data_to_device(data.draw(step), device))
        optimizer.param_groups[0]["lr"] = schedule.lr * rate_factor(schedule, step)
        optimizer.zero_grad()
        loss = stage.losses(batch)["loss"]
        loss.backward()
        optimizer.step()
        recorder.note(loss, schedule.steps)
    return recorder.curve()


def short_run(recipe: str, steps: int, *overrides: str) -> Settings:
    """Both stages cut to `steps`, in one round."""
    lengths = [f"train.{s}.{k}" for s in ("ae", "vae") for k in (f"steps={steps}", "epochs=1")]
    return heatvae.configure(f"recipe={recipe}", *lengths, "trainer.progress=false", *overrides)
