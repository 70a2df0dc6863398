"""Many jobs through a Hydra launcher. Each records its own end, so a rerun skips what is done."""

import io
import json
import re
import shlex
import sys
import traceback
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, open_dict, read_write

from heatvae.case.tables.write import csv_text
from heatvae.cli.config import Point, quoted
from heatvae.cli.job import Job
from heatvae.cli.output_folder import output_folder
from heatvae.errors import HeatvaeError
from heatvae.files import is_disk_full, write_atomic

RECORD, TABLE, PAGE = "job.json", "sweep.csv", "summary.html"


def _record(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / RECORD).read_text())
    except (OSError, ValueError):
        return {}


@dataclass(frozen=True)
class Entry:
    job: Job
    key: str
    folder: Path
    varied: dict[str, Any]

    def outcome(self) -> dict[str, Any]:
        record = _record(self.folder)
        status = record.get("status") if record.get("key") == self.key else None
        if status == "failed" or (status == "done" and (self.folder / "result.json").exists()):
            return record
        return {"status": "failed", "message": "It did not finish.", "exit_status": 1}

    def starts(self) -> int:
        record = _record(self.folder)
        return record.get("starts", 0) if record.get("key") == self.key else 0

    def run(self) -> None:
        # A worker can outlive a killed sweep. The next sweep waits for it, and takes its result.
        with output_folder(self.folder, self.job.command, wait=True):
            if self.outcome()["status"] != "done":
                self._attempt()

    def _attempt(self) -> None:
        record = {"key": self.key, "varied": self.varied, "starts": self.starts() + 1}
        write_atomic(self.folder / RECORD, json.dumps(record | {"status": "started"}, indent=1))
        (self.folder / "error.txt").unlink(missing_ok=True)
        try:
            case = self.job.inputs.load() if self.job.inputs.case is not None else None
            record |= {"status": "done", "metrics": self.job.run(case, self.folder).headline()}
        except HeatvaeError as error:
            record |= {"status": "failed", "message": str(error), "exit_status": error.exit_status}
        except Exception as error:  # Most likely in a researcher's own code, so keep the trace.
            if is_disk_full(error):
                raise
            write_atomic(self.folder / "error.txt", traceback.format_exc())
            message = f"{type(error).__name__}: {error} (see error.txt)"
            record |= {"status": "failed", "message": message, "exit_status": 1}
        write_atomic(self.folder / RECORD, json.dumps(record, indent=1))
        note = f": {record['message']}" if "message" in record else ""
        print(f"{record['status']:7}{self.folder.name}{note}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class _Task:
    """What the launcher calls, perhaps in another process."""

    entries: list[Entry]

    def __call__(self, config: DictConfig) -> None:
        self.entries[config.entry].run()


class Sweep:
    def __init__(
        self, template: Job, points: list[Point], models: dict[str, str | None], folder: Path
    ) -> None:
        self.folder, self.entries = folder, []
        earlier = {_record(each).get("key"): each for each in folder.iterdir()}
        planned = [
            self._plan(template, point, *model) for model in models.items() for point in points
        ]
        keyed = {job.key(): (job, varied) for job, varied in planned}
        taken = {earlier[key] for key in keyed if key in earlier}
        for key, (job, varied) in keyed.items():
            name = re.sub(r"[^\w.=,+-]", "_", ",".join(f"{k}={v}" for k, v in varied.items()))[:150]
            place = folder / (name or "job")
            place = earlier.get(key) or (folder / f"{name}-{key}" if place in taken else place)
            taken.add(place)
            self.entries.append(Entry(job, key, place, varied))

    def _plan(
        self, template: Job, point: Point, name: str, model: str | None
    ) -> tuple[Job, dict[str, Any]]:
        settings, varied = point.settings, point.varied
        settings = replace(
            settings,
            train=replace(
                settings.train, cache=settings.train.cache or str(self.folder / "autoencoders")
            ),
            logger=replace(
                settings.logger, group=settings.logger.group or self.folder.resolve().name
            ),
        )
        if name and model:  # A model from a sweep brings the settings that set it apart.
            trained = _record(Path(model).parent).get("varied") or {"model": name}
            varied = {
                (f"model's {k}" if k in varied else k): v for k, v in trained.items()
            } | varied
        inputs = replace(template.inputs, model=model, case_edits=point.case_edits)
        return Job(template.command, inputs, settings, in_sweep=True), varied

    def run(self, master: DictConfig) -> int:
        """The exit status: 0 if every job is done or has shown that no layout is legal."""
        first = self.entries[0]
        first.job.spare_inputs(self.folder, TABLE, PAGE)
        if first.job.inputs.case and not any(key.startswith("case.") for key in first.varied):
            first.job.inputs.load()  # A bad case is one message, not one for each job.
        waiting = [entry for entry in self.entries if entry.outcome()["status"] != "done"]
        # A job that takes its process down, for want of memory say, must not block the rest.
        waiting.sort(key=Entry.starts)
        done = len(self.entries) - len(waiting)
        print(f"{len(self.entries)} jobs in {self.folder}; {done} already done", file=sys.stderr)
        try:
            if waiting:
                self._launch(waiting, master)
        finally:
            outcomes = self._summarise()
        statuses = {outcome.get("exit_status", 0) for outcome in outcomes}
        return max(statuses - {3}, default=3)

    def _launch(self, waiting: list[Entry], master: DictConfig) -> None:
        from hydra._internal.callbacks import Callbacks

        folder = str(self.folder.resolve())
        with read_write(master.hydra), open_dict(master.hydra):
            master.hydra.mode = RunMode.MULTIRUN
            master.hydra.sweep.dir = folder.replace("${", r"\${")
            master.hydra.overrides.hydra.append(f"hydra.sweep.dir={quoted(folder)}")
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(master))
        launcher = Plugins.instance().instantiate_launcher(context, _Task(waiting), master)
        try:
            jobs = launcher.launch([[f"+entry={k}"] for k in range(len(waiting))], 0)
            with redirect_stderr(io.StringIO()):  # Hydra names `+entry` before it raises.
                _ = [job.return_value for job in jobs]
        except Exception as error:
            if isinstance(error, HeatvaeError) or is_disk_full(error):
                raise
            reason = " ".join(str(error).split())[:400].rstrip(".")
            raise HeatvaeError(
                f"The launcher stopped: {reason}. Run the sweep again to go on."
            ) from None

    def _summarise(self) -> list[dict[str, Any]]:
        from heatvae.report.sweep_page import write_sweep_page

        outcomes = [entry.outcome() for entry in self.entries]
        rows = [
            {"job": entry.folder.name, "status": outcome["status"], **entry.varied}
            | outcome.get("metrics", {})
            | {"message": outcome.get("message", "")}
            for entry, outcome in zip(self.entries, outcomes, strict=True)
        ]
        columns = sorted(dict.fromkeys(key for row in rows for key in row), key="message".__eq__)
        table = csv_text(columns, ([row.get(column) for column in columns] for row in rows))
        write_atomic(self.folder / TABLE, table)
        write_sweep_page(self.folder, rows, list(self.entries[0].varied))
        done = sum(row["status"] == "done" for row in rows)
        print(f"{done} of {len(rows)} jobs done\nTable: {self.folder / TABLE}")
        print(f"Summary: {self.folder / PAGE}")
        if any(self.folder.glob("*/wandb/offline-run-*")):
            print(f"To upload: wandb sync {shlex.quote(str(self.folder))}/*/wandb/offline-run-*")
        return outcomes
