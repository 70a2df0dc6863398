"""Running one of `conf/experiment/` through the command line, and boiling its models down."""

import csv
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from experiments.paper.plate import REACH, exact, fields
from experiments.paper.records import Record
from heatvae.errors import HeatvaeError
from heatvae.settings import MODEL_FILE
from heatvae.surrogate.metrics import LatentCorrelation
from heatvae.surrogate.model import Surrogate

SWEPT = {
    "latent": "model.latent",
    "beta": "model.beta",
    "density": "data.grid",
    "decoder": "model.freeze_decoder",
}
RECIPES = {
    # The budget shortens only the VAE: the AE keeps its 600 steps, or freezing it is no fair test.
    "fast": ["train.ae.steps=4000", "data.test=100"],
    "paper": ["train.budget=1"],
}
# The paper chooses the latent's size by the AE's loss alone.
ONLY_FIRST_STAGE = "train.vae.steps=1"
MAP_CELLS = 64


def overrides_for(name: str, recipe: str, extra: Sequence[str]) -> list[str]:
    own = [ONLY_FIRST_STAGE] if name == "latent" else []
    return [f"experiment={name}", f"recipe={recipe}", *RECIPES[recipe], *own, *extra]


def launch(overrides: Sequence[str], folder: Path, workers: int) -> None:
    """Sweeps that lie side by side share their AEs."""
    shared = str(folder.resolve().parent / "autoencoders").replace("'", r"\'")
    options, environment = [f"train.cache='{shared}'"], dict(os.environ)
    if workers > 1 and not any(each.startswith("hydra/launcher=") for each in overrides):
        options += ["hydra/launcher=joblib", f"hydra.launcher.n_jobs={workers}"]
        environment.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // workers)))
    command = [sys.executable, "-m", "heatvae", "train", "-m", *options, *overrides]
    if subprocess.run([*command, "--out", str(folder)], env=environment).returncode:
        raise HeatvaeError(f"The sweep in {folder} did not finish. Run the study again to go on.")


def model_files(folder: Path) -> list[Path]:
    with (folder / "sweep.csv").open(encoding="utf-8-sig", newline="") as table:
        return [folder / row["job"] / MODEL_FILE for row in csv.DictReader(table)]


def map_positions(cells: int) -> NDArray:
    """[y, x, 2] cell centres over the allowed square, none of them on a training grid."""
    axis = ((np.arange(cells) + 0.5) / cells * 2 - 1) * REACH
    return np.stack(np.meshgrid(axis, axis), -1)


@cache
def _true_peaks(cells: int) -> NDArray:
    """One quarter of the map, mirrored."""
    half = cells // 2
    rows = [fields(exact(), row[:half, None]).max((1, 2)) for row in map_positions(cells)[:half]]
    return np.pad(np.array(rows), (0, half), "symmetric")


def peak_excess(model: Surrogate) -> NDArray:
    """The predicted over the true largest node, less one, in per cent, at `map_positions`."""
    peaks = torch.stack(
        [model(row).amax((1, 2)) for row in torch.from_numpy(map_positions(MAP_CELLS))]
    )
    return 100 * (peaks.numpy() / _true_peaks(MAP_CELLS) - 1)


def _correlation(model: Surrogate) -> NDArray:
    metric = LatentCorrelation(model.settings.latent)
    metric.update(
        model.encode(model.samples(torch.from_numpy(map_positions(MAP_CELLS)).flatten(0, 1)))[0]
    )
    return metric.matrix().numpy()


def _settings(model: Surrogate) -> dict[str, Any]:
    return {"model": asdict(model.settings)} | {k: model.record[k] for k in ("data", "train")}


def _columns(history: list[dict[str, float]]) -> dict[str, list[float]]:
    kept = [key for key in ("step", "loss", "mse", "kl") if key in history[0]]
    return {key: [float(f"{row[key]:.7g}") for row in history] for key in kept}


def boil_down(name: str, overrides: Sequence[str], folder: Path) -> Record:
    """A row per job; arrays are named by the row's index. `config` is the first job's."""
    group, key = SWEPT[name].split(".")
    jobs: list[dict[str, Any]] = []
    config: dict[str, Any] = {}
    arrays = {}
    for index, file in enumerate(model_files(folder)):
        model = Surrogate.load(file)
        record, settings = model.record, _settings(model)
        config = config or {"recipe": record["recipe"], "swept": SWEPT[name], **settings}
        job = {"value": settings[group][key], "seed": record["seed"]}
        job["history"] = {stage: _columns(rows) for stage, rows in record["history"].items()}
        if name != "latent":
            job["errors"] = record["errors"]
            arrays[f"excess_{index}"] = peak_excess(model).astype(np.float16)
        if name == "beta" and all(each["value"] != job["value"] for each in jobs):
            arrays[f"correlation_{index}"] = _correlation(model).astype(np.float16)
        jobs.append(job)
    config["overrides"] = [each for each in overrides if not each.startswith("hydra")]
    return Record(config, sorted({job["seed"] for job in jobs}), {"jobs": jobs}, arrays)
