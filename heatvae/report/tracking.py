"""One W&B run and one CSV log for each job. Nothing leaves the machine unless asked."""

import hashlib
import json
import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatvae.errors import HeatvaeError, InputError
from heatvae.files import write_atomic
from heatvae.settings import Settings

if TYPE_CHECKING:
    from lightning.pytorch.loggers import Logger

    from heatvae.report.layout_result import LayoutResult
    from heatvae.report.model_result import ModelResult


@dataclass
class Tracker:
    folder: Path
    run: Any = None

    @property
    def active(self) -> bool:
        return self.run is not None

    def loggers(self) -> "list[Logger]":
        from lightning.pytorch.loggers import CSVLogger

        from heatvae.report.training_pictures import RunLogger

        to_csv = CSVLogger(self.folder.resolve(), name="logs")
        return [to_csv, RunLogger(self.run)] if self.active else [to_csv]

    def log_model(self, result: "ModelResult", folder: Path) -> None:
        self._log({f"test/{name}": value for name, value in result.metrics.items()}, folder)
        for file in folder.glob("*.safetensors") if self.active else ():
            import wandb

            artifact = wandb.Artifact(f"surrogate-{self.run.id}", "model", metadata=result.metrics)
            # Kept in place: a staged copy would live outside the folder that the user syncs.
            artifact.add_file(str(file.resolve()), skip_cache=True, policy="immutable")
            self.run.log_artifact(artifact)

    def log_layout(self, result: "LayoutResult", folder: Path) -> None:
        for step, objective in result.detail.trace if self.active and result.detail else ():
            self.run.log({"search/step": step, "search/trace": objective})
        self.log_values(result.headline(), folder)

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
def tracked(
    folder: Path,
    settings: Settings,
    job_type: str,
    wanted: bool,
    inputs: Mapping[str, Any] | None = None,
) -> Iterator[Tracker]:
    """`wanted` decides for `logger.wandb=auto`. A job that raises is marked as failed."""
    options = settings.logger
    if not (wanted or options.mode == "online" if options.wandb == "auto" else options.wandb):
        yield Tracker(folder)
        return
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    config = asdict(settings) | ({"inputs": inputs} if inputs else {})
    mark = _unfinished_mark(folder, job_type, config)
    if not mark.exists():
        write_atomic(mark, secrets.token_hex(6))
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
            dir=folder.resolve(),
            id=mark.read_text(),
            name=folder.resolve().name,
            mode="online" if options.mode == "online" else "offline",
            project=options.project,
            entity=options.entity,
            group=options.group,
            job_type=job_type,
            config=config,
            resume="allow",
            reinit="create_new",
            settings=quiet,
        )
    except wandb.errors.Error as error:
        if options.mode == "offline":
            raise HeatvaeError(f"W&B did not start: {error} logger=csv does without it.") from None
        raise InputError(
            f"W&B did not start: {error} Run `wandb login`, or use logger.mode=offline."
        ) from None
    try:
        yield Tracker(folder, run)
    except BaseException:
        _finish(run, exit_code=1)
        raise
    _finish(run, exit_code=0)
    mark.unlink(missing_ok=True)


def _finish(run: Any, exit_code: int) -> None:
    """W&B's own process can die first, as it does when Slurm pre-empts a job. That must not hide
    how the job ended: a pre-empted job that seemed to have failed would not be waited for."""
    try:
        run.finish(exit_code=exit_code)
    except Exception as error:
        print(f"heatvae: the W&B log is cut short ({type(error).__name__}).", file=sys.stderr)


def _unfinished_mark(folder: Path, job_type: str, config: Mapping[str, Any]) -> Path:
    """The file that holds a run's id until it succeeds, so that a resumed job stays one run."""
    digest = hashlib.sha256(json.dumps([job_type, config], sort_keys=True).encode())
    return folder / "wandb" / f"unfinished-{digest.hexdigest()[:16]}"
