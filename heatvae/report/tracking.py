"""One W&B run and one CSV log for each job. Nothing leaves the machine unless asked."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatvae.errors import InputError
from heatvae.settings import Settings

if TYPE_CHECKING:
    from lightning.pytorch.loggers import Logger

    from heatvae.report.model_result import ModelResult
    from heatvae.report.result import Result


@dataclass
class Tracker:
    folder: Path
    run: Any = None

    @property
    def active(self) -> bool:
        return self.run is not None

    def loggers(self) -> "list[Logger]":
        from lightning.pytorch.loggers import CSVLogger, WandbLogger

        to_csv = CSVLogger(self.folder, name="logs")
        return [to_csv, WandbLogger(experiment=self.run)] if self.active else [to_csv]

    def log_model(self, result: "ModelResult", folder: Path) -> None:
        self._log({f"test/{name}": value for name, value in result.metrics.items()}, folder)
        for file in folder.glob("*.safetensors") if self.active else ():
            import wandb

            artifact = wandb.Artifact(f"surrogate-{self.run.id}", "model", metadata=result.metrics)
            # Kept in place: a staged copy would live outside the folder that the user syncs.
            artifact.add_file(str(file.resolve()), skip_cache=True, policy="immutable")
            self.run.log_artifact(artifact)

    def log_layout(self, result: "Result", folder: Path) -> None:
        for step, objective in result.detail.trace if self.active and result.detail else ():
            self.run.log({"search/step": step, "search/trace": objective})
        values = {"result/peak": result.peak.temperature, "result/objective": result.objective}
        if result.search:
            values |= {
                "result/bound": result.search.bound,
                "result/predicted": result.search.predicted,
            }
        self._log(values, folder)

    def log_values(self, values: Mapping[str, float], folder: Path) -> None:
        self._log({f"result/{name}": value for name, value in values.items()}, folder)

    def _log(self, values: Mapping[str, float], folder: Path) -> None:
        if self.active:
            import wandb

            pictures = {
                f"pictures/{file.stem}": wandb.Image(str(file)) for file in folder.glob("*.png")
            }
            self.run.log({**values, **pictures})


@contextmanager
def tracked(folder: Path, settings: Settings, job_type: str, wanted: bool) -> Iterator[Tracker]:
    """`wanted` decides for `logger.wandb=auto`. A job that raises is marked as failed."""
    options = settings.logger
    if not (wanted or options.mode == "online" if options.wandb == "auto" else options.wandb):
        yield Tracker(folder)
        return
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    folder.mkdir(parents=True, exist_ok=True)
    quiet = wandb.Settings(
        console="off",
        silent=options.mode == "offline",
        disable_git=True,
        x_disable_meta=True,
        x_disable_stats=True,
        x_save_requirements=False,
    )
    try:
        run = wandb.init(
            dir=folder,
            id=_run_id(folder),
            name=folder.resolve().name,
            mode="online" if options.mode == "online" else "offline",
            project=options.project,
            entity=options.entity,
            group=options.group,
            job_type=job_type,
            config=asdict(settings),
            resume="allow" if options.mode == "online" else None,
            reinit="create_new",
            settings=quiet,
        )
    except wandb.errors.Error as error:
        raise InputError(
            f"W&B did not start: {error} Run `wandb login`, or use logger.mode=offline."
        ) from None
    try:
        yield Tracker(folder, run)
    except BaseException:
        run.finish(exit_code=1)
        raise
    run.finish(exit_code=0)


def _run_id(folder: Path) -> str | None:
    """A resumed job stays one run: it takes the id of its unfinished attempt."""
    attempts = sorted(folder.glob("wandb/*run-*/run-*.wandb"))
    unfinished = attempts and not (folder / "result.json").exists()
    return attempts[-1].stem.removeprefix("run-") if unfinished else None
