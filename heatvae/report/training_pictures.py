"""What W&B gets while a model trains: metrics, and pictures of its fields."""

import io
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import WandbLogger

from heatvae.surrogate.data import Batch
from heatvae.surrogate.stages import Stage


class RunLogger(WandbLogger):
    """Logs to a run that is already open, from this process or from a spawned rank."""

    def __init__(self, run: Any) -> None:
        super().__init__(experiment=run)
        self._attach_id, self.run_root = run.id, run.settings.root_dir

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with suppress(ConnectionError):  # W&B's process is gone, which the run reports at its end.
            super().log_metrics(metrics, step)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_experiment": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # An attached run forgets its folder, and would put pictures where no sync finds them.
        os.environ["WANDB_DIR"] = self.run_root


class FieldPictures(Callback):
    """Logs the exact, predicted and error fields of one validation sample. It draws at the last
    step, and after each earlier third of the stage if `seconds` have passed since the last."""

    def __init__(self, seconds: float = 20.0, pictures: int = 3) -> None:
        self.seconds, self.pictures = seconds, pictures
        self.drawn_at, self.share_drawn = 0.0, 0

    def on_train_start(self, trainer: Trainer, stage: LightningModule) -> None:
        self.drawn_at, self.share_drawn = time.monotonic(), self._share(trainer)

    def _share(self, trainer: Trainer) -> int:
        return trainer.global_step * self.pictures // trainer.max_steps

    def _due(self, trainer: Trainer) -> bool:
        rested = time.monotonic() - self.drawn_at >= self.seconds
        last = trainer.global_step >= trainer.max_steps
        return last or (rested and self._share(trainer) > self.share_drawn)

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        stage: LightningModule,
        outputs: object,
        batch: Batch,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        loggers = [logger for logger in trainer.loggers if isinstance(logger, WandbLogger)]
        if batch_idx or not (trainer.is_global_zero and loggers and self._due(trainer)):
            return
        from PIL import Image

        from heatvae.report.model_pictures import fields_png

        assert isinstance(stage, Stage)
        true, predicted = batch.fields[0], stage.predict(batch)[0][0]
        picture = Image.open(io.BytesIO(fields_png(stage.get_submodule("model"), true, predicted)))
        for logger in loggers:
            logger.log_image(f"{stage.prefix}/fields", [picture], step=trainer.global_step)
        self.drawn_at, self.share_drawn = time.monotonic(), self._share(trainer)
