"""What the paper does with its chosen model: predictions at new positions, and two searches."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

import heatvae
from experiments.paper import benchmark
from experiments.paper.plate import AXIS, POWER, REACH, exact, fields
from experiments.paper.records import Record
from heatvae.surrogate.model import SHIPPED, Surrogate

SHOWN = ((0.013, -0.021), (0.283, 0.117), (-0.391, 0.372))
TEST_POSITIONS = 500


def _runs(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Each training run that the weights went through, the first one first."""
    steps = {stage: rows[-1]["step"] for stage, rows in record["history"].items()}
    run = {key: record[key] for key in ("recipe", "seed", "data", "train")} | {"steps": steps}
    return [*(_runs(record["continues"]) if "continues" in record else []), run]


def model_config(file: Path) -> dict[str, Any]:
    model = Surrogate.load(file)
    first, *later = _runs(model.record)
    return first | {
        "later_runs": later,
        "model": asdict(model.settings),
        "shipped": file == SHIPPED,
        "sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
    }


def predictions(file: Path, seed: int) -> Record:
    model = Surrogate.load(file)
    at = np.random.default_rng(seed).uniform(-REACH, REACH, (TEST_POSITIONS, 2))
    error = model(torch.from_numpy(at)).numpy() - fields(exact(), at[:, None])
    column, row = np.abs(at[..., None] - AXIS).argmin(-1).T
    arrays = {
        "shown_at": np.array(SHOWN),
        "shown": model(torch.tensor(SHOWN)).numpy(),
        "centre_error": error[np.arange(len(at)), row, column].astype(np.float32),
    }
    return Record(model_config(file), [seed], {}, arrays)


def searches(file: Path, seeds: Sequence[int], control_seeds: Sequence[int]) -> Record:
    """The control is the same search on exact fields: it tells the network's part in an outcome
    from the procedure's. Arrays are [seed, step, ...]."""
    arrays = {}
    for engine, chosen in (("surrogate", seeds), ("series", control_seeds)):
        for count in (3, 4):
            runs = [_search(count, file if engine == "surrogate" else None, s) for s in chosen]
            for key in runs[0]:
                arrays[f"{engine}_{count}_{key}"] = np.stack([run[key] for run in runs])
    return Record(model_config(file), list(seeds), {"control_seeds": list(control_seeds)}, arrays)


def _search(count: int, file: Path | None, seed: int) -> dict[str, np.ndarray]:
    result = heatvae.optimize(f"paper-{count}", file, seed=seed, search={"method": "paper"})
    at, peaks = result.detail.iterates, [peak for _, peak in result.detail.trace]
    node_peaks = POWER * benchmark.peak_per_watt(at, benchmark.on_nodes)
    found = {"at": at, "peak": peaks} | ({"node_peak": node_peaks} if count == 3 else {})
    return {key: np.asarray(values, np.float32) for key, values in found.items()}
