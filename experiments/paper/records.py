"""Small result files: numbers in JSON with their config, seeds and commit, and arrays beside it."""

import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heatvae.files import replacing, write_atomic

ROOT = Path(__file__).parents[2]
STORED = Path(__file__).with_name("results")
OUT = Path("outputs/paper")
SWEEPS = ("latent", "beta", "density", "decoder")
NAMES = ("physics", *SWEEPS, "predictions", "search")


@dataclass
class Record:
    config: dict[str, Any]
    seeds: list[int]
    values: dict[str, Any]
    arrays: Mapping[str, NDArray] = field(default_factory=dict)
    commit: str = "unknown"

    def save(self, folder: Path, name: str) -> None:
        if self.arrays:
            with replacing(folder / f"{name}.npz") as partial, partial.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **self.arrays)
        content = {key: getattr(self, key) for key in ("commit", "seeds", "config", "values")}
        write_atomic(folder / f"{name}.json", json.dumps(content, indent=1) + "\n")

    @staticmethod
    def load(folder: Path, name: str) -> "Record":
        record = Record(**json.loads((folder / f"{name}.json").read_text()))
        if (folder / f"{name}.npz").exists():
            with np.load(folder / f"{name}.npz") as arrays:
                record.arrays = dict(arrays)
        return record


Results = Mapping[str, Record]


def load_results(folder: Path) -> dict[str, Record]:
    """Each experiment's result from `folder` if it is there, and else the stored one."""
    return {
        name: Record.load(folder if (folder / f"{name}.json").exists() else STORED, name)
        for name in NAMES
    }


def current_commit() -> str:
    """With `-dirty` if tracked files have edits that are not committed."""
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    try:
        return subprocess.check_output(command, cwd=ROOT, text=True, stderr=subprocess.PIPE).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
