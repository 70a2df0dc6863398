"""docs/benchmarks.md, from the stored results."""

import json
import os
import platform
import re
from pathlib import Path
from typing import Any

import torch

from heatvae.devices import has_bf16
from heatvae.files import write_atomic

RESULTS = Path(__file__).with_name("results")
PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
GROUPS = {
    "solving": "Solving",
    "searching": "Searching",
    "surrogate": "The surrogate on the paper's plate",
    "training": "Training on the paper's plate",
    "any_board": "A surrogate for the L-shaped board",
    "inverse": "Sensors",
    "scaling": "Ten times the input",
}
HEADER = """# Benchmarks

`make bench` measures every table here on fresh random inputs, in about an hour;
`make bench ONLY=solving` measures one, and `ONLY=--store` rewrites this page. A command's time
is that of the whole process, imports and report included, and its memory is the peak resident size.
No figure was measured on a GPU. [Search](search.md#against-general-optimisers) and
[the surrogate](surrogate.md#against-baselines) have longer comparisons of their own.
"""


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = f"{named[1] if named else platform.machine()}{', bf16' * has_bf16('cpu')}"
    return f"{os.cpu_count()} cores ({processor}), torch {torch.__version__}"


def section(group: str, record: dict[str, Any]) -> str:
    rows = "".join(f"| {' | '.join(row)} |\n" for row in record["rows"])
    return (
        f"## {GROUPS[group]}\n\n{record['method'].strip()}\n\n"
        f"| What | Measured | Aim |\n|---|---|---|\n{rows}\n"
        f"`ONLY={group}`, on {record['machine']}.\n"
    )


def write_page() -> None:
    files = {group: RESULTS / f"{group}.json" for group in GROUPS}
    sections = [section(k, json.loads(v.read_text())) for k, v in files.items() if v.exists()]
    write_atomic(PAGE, "\n".join([HEADER, *sections]))
