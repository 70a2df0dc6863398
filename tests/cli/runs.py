"""Tiny runs, and readers of what they leave."""

import csv
import json
import os
import subprocess
import sys
from functools import cached_property
from pathlib import Path

TINY = [
    *("model.width=8", "model.depth=0", "model.rank=2", "model.harmonics=4"),
    *("data.batch=4", "data.validation=4", "data.test=4", "trainer.accelerator=cpu"),
    "train.budget=0.005",  # 3 steps of the AE and 30 of the VAE
]
QUICK_SEARCH = ["search.starts=2", "search.steps=5", "search.polish=false"]


def start(*arguments):
    """The command in a process of its own, on this checkout."""
    paths = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
    environment.pop("WANDB_SERVICE", None)  # That service would keep a killed run open.
    command = [sys.executable, "-m", "heatvae", *map(str, arguments)]
    return subprocess.Popen(command, env=environment)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def logged_columns(folder):
    logs = folder.glob("logs/*/metrics.csv")
    return {name for file in logs for row in table(file) for name in row}


def snapshot(files):
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in files if file.is_file()}


class OfflineRun:
    """One attempt's W&B file, as W&B's own reader sees it."""

    def __init__(self, file):
        self.file, self.folder = file, file.parent

    @cached_property
    def records(self):
        command = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", str(self.file)]
        environment = os.environ | {"WANDB_ERROR_REPORTING": "false"}
        return list(map(json.loads, subprocess.check_output(command, env=environment).splitlines()))

    def of_type(self, kind):
        return [record[kind] for record in self.records if record["type"] == kind]

    @property
    def header(self):
        return self.of_type("run")[0]

    @property
    def exit_code(self):
        return self.of_type("exit")[-1]["exit_code"]

    @property
    def metrics(self):
        rows = self.of_type("history")
        return {name.removesuffix("._type") for row in rows for name in row["item"]}

    @property
    def pictures(self):
        sent = [file["path"] for record in self.of_type("files") for file in record["files"]]
        return [self.folder / "files" / path for path in sent if path.endswith(".png")]


def offline_runs(folder):
    return [OfflineRun(file) for file in sorted(folder.glob("wandb/offline-run-*/*.wandb"))]
