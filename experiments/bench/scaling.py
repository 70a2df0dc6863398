"""Each command and function at a usual size and at ten times that. The time of a Python call leaves
out the imports, so it shows the growth more plainly."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

import heatvae
from experiments.bench.measure import Row, Run, command, fresh_seed, seconds
from experiments.bench.random_cases import crowded_case, placed_case

ROWS, PARTS = "15x", "100x"
SHORT = "train.budget=0.02", "data.test=50"


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        yield from _rows(Path(name))


def _rows(folder: Path) -> Iterator[Row]:
    def board(count: int, probes: int = 0) -> dict[str, Any]:
        case = placed_case(fresh_seed(), count)
        sites = [part["at"] for part in case["parts"]][:probes]
        return case | {"probes": [{"name": f"T{k}", "at": at} for k, at in enumerate(sites)]}

    def log(count: int) -> Path:
        readings, names = np.random.default_rng().normal(70, 2, (count, 10)), range(10)
        header = ",".join(f"T{k}" for k in names)
        np.savetxt(folder / "log.csv", readings, "%.2f", ",", header=header, comments="")
        return folder / "log.csv"

    def table(count: int) -> Path:
        places = np.random.default_rng().uniform(2, 138, (count, 2))
        lines = [f"R{k},{x:.3f},{y:.3f},1,0.5,0.01\n" for k, (x, y) in enumerate(places)]
        (folder / "parts.csv").write_text("".join(["Ref,X,Y,Width,Height,Power (W)\n", *lines]))
        return folder / "parts.csv"

    def short_search(count: int) -> Run:
        return command("optimize", crowded_case(fresh_seed(), count))

    sweep = "solve", board(20), "-m"
    yield _commands("solve", "parts", 50, PARTS, lambda n: command("solve", board(n)))
    yield _commands("optimize", "parts", 6, PARTS, short_search)
    yield _commands(
        "sensors", "parts", 5, PARTS, lambda n: command("sensors", board(n), f"{n + 4}")
    )
    yield _commands(
        "infer", "rows", 20_000, ROWS, lambda n: command("infer", board(10, 10), log(n))
    )
    yield _commands(
        "train", "in a batch", 48, ROWS, lambda n: command("train", *SHORT, f"data.batch={n}")
    )
    yield _commands(
        "evaluate", "positions", 500, ROWS, lambda n: command("evaluate", f"data.test={n}")
    )
    yield _commands(
        "solve -m", "jobs", 3, ROWS, lambda n: command(*sweep, f"case.ambient=range({n})")
    )

    model, sensed = heatvae.Surrogate.load(), heatvae.load_case(board(10, 10))
    yield _calls("solve", "parts", 50, PARTS, lambda n: heatvae.load_case(board(n)), heatvae.solve)
    yield _calls(
        "load_case", "rows", 1000, ROWS, table, lambda t: heatvae.load_case(board(1), parts=t)
    )
    yield _calls("infer", "rows", 20_000, ROWS, log, lambda file: heatvae.infer(sensed, file))
    yield _calls("Surrogate", "positions", 256, ROWS, lambda n: 0.8 * torch.rand(n, 2) - 0.4, model)


def _commands(name: str, what: str, size: int, aim: str, run: Callable[[int], Run]) -> Row:
    usual, large = run(size), run(10 * size)
    growth = f"{large.seconds / usual.seconds:.1f}x, {large.megabytes / usual.megabytes:.1f}x"
    return f"`heatvae {name}`, {size:,} {what}", f"{usual}, then {large}: {growth}", aim


def _calls(name: str, what: str, size: int, aim: str, make: Callable, call: Callable) -> Row:
    def timed(count: int) -> float:
        given = make(count)
        return 1e3 * seconds(lambda: call(given), 3)

    usual, large = timed(size), timed(10 * size)
    return (
        f"`{name}()`, {size:,} {what}",
        f"{usual:,.1f} ms, then {large:,.1f} ms: {large / usual:.1f}x",
        aim,
    )
