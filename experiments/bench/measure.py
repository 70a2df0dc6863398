"""Timing a call or a whole command."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

Row = tuple[str, str, str]  # what, measured, aim


class Run(NamedTuple):
    seconds: float
    megabytes: float
    result: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def fresh_seed() -> int:
    return int(np.random.default_rng().integers(2**31))


def seconds(call: Callable[[], Any], repeats: int = 5) -> float:
    """The median time of a call that has run once before."""
    call()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def command(*arguments: str | Path | Mapping[str, Any], out: bool = True) -> Run:
    """`heatvae ARGUMENTS` in a new process; a mapping is saved as a case file first."""
    with tempfile.TemporaryDirectory() as name:
        case, record = Path(name, "case.yaml"), Path(name, "out", "result.json")
        words = [sys.executable, "-m", "heatvae"]
        for each in arguments:
            if isinstance(each, Mapping):
                case.write_text(yaml.safe_dump(each))
            words.append(str(case if isinstance(each, Mapping) else each))
        words += ["--out", str(record.parent)] * out
        # A small parent in between, since a child's peak memory starts from its parent's.
        launcher = [sys.executable, "-S", "-c", _LAUNCHER]
        done = subprocess.run([*launcher, *words], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(words)} failed: {done.stderr}")
        elapsed, peak = map(float, done.stdout.split())
        result = json.loads(record.read_text()) if record.exists() else {}
    return Run(elapsed, peak / (2**20 if os.uname().sysname == "Darwin" else 2**10), result)


_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
