"""Ten random boards of 200 x 140 x 2 mm with 8 parts, a sensor under each and 4 more, a 50 K peak
rise and 0.1 K of noise. Readings come from an independent finite-element model,
`experiments/bench/inverse_reference.py`."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

import heatvae
from experiments.bench.inverse_reference import (
    AMBIENT,
    BOTTOM,
    SIZE,
    Reference,
    board,
    random_parts,
)
from experiments.bench.measure import Row

NOISE, BOARDS, ROWS, LOG_ROWS, STREAMED_ROWS = 0.1, 10, 400, 100_000, 2000
SOURCES, RANDOM_PLACINGS = 30, 5
COMMAND = [sys.executable, "-m", "heatvae", "infer"]


def rows() -> list[Row]:
    random = np.random.default_rng()
    boards = [random_parts(random) for _ in range(BOARDS)]
    return [
        *_powers(random, boards),
        _cooling(random, boards),
        _position(random),
        *_speed(random, boards[0]),
        *_suggestions(random, boards),
    ]


def _usual_sensors(random: np.random.Generator, parts: list[dict[str, Any]]) -> NDArray:
    """One under each part, and four anywhere."""
    return np.vstack([[part["at"] for part in parts], random.uniform(0, SIZE, (4, 2))])


def _readings(random: np.random.Generator, rises: NDArray) -> dict[str, NDArray]:
    noisy = AMBIENT + rises + random.normal(0, NOISE, rises.shape)
    return {f"T{k + 1}": column for k, column in enumerate(noisy.T)}


def _powers(random: np.random.Generator, boards: list[list[dict[str, Any]]]) -> Iterator[Row]:
    good, covered, changes = [], [], []
    for parts in boards:
        model, sensors = Reference(parts), _usual_sensors(random, parts)
        power = model.powers(random, ROWS)
        rises = power @ model.at(sensors)
        changes.append(abs(power @ Reference(parts, 1.0).at(sensors) / rises - 1).max())
        result = heatvae.infer(board(parts, sensors), _readings(random, rises))
        warm = AMBIENT + np.column_stack([power @ model.junctions, model.peaks(power)])
        found, truth = result.estimates, np.hstack([power, warm])
        close = (abs(found.value[:, : len(parts)] / power - 1) <= 0.03).all(1)
        good.append((close & (abs(result["peak"] - truth[:, -1]) <= 0.3)).mean())
        inside = (found.low <= truth) & (truth <= found.high)
        covered.append([each.mean() for each in np.split(inside, [len(parts), -1], axis=1)])
    yield "The reference's change on a mesh twice as fine", f"{max(changes):.3%}", "at most 0.1%"
    measured = f"{np.mean(good):.1%}; worst of {BOARDS} boards {min(good):.1%}"
    yield "Rows with all 8 powers within 3% and the peak within 0.3 K", measured, "at least 95%"
    for name, shares in zip(("power", "junction", "peak"), np.transpose(covered), strict=True):
        measured = f"{shares.mean():.1%}; boards {shares.min():.1%} to {shares.max():.1%}"
        yield f"Truth within the 95% interval: {name}", measured, "90 to 99%"


def _cooling(random: np.random.Generator, boards: list[list[dict[str, Any]]]) -> Row:
    errors = []
    for parts in boards:
        sensors = _usual_sensors(random, parts)
        rises = np.array([part["power"] for part in parts]) @ Reference(parts).at(sensors)
        case = board(parts, sensors, bottom=BOTTOM * 3 ** random.uniform(-1, 1))
        readings = _readings(random, np.tile(rises, (ROWS, 1)))
        result = heatvae.infer(case, readings, infer={"fit": "cooling"})
        errors.append(abs(result["bottom.h"] / BOTTOM - 1).max())
    return f"h from one row, worst of {BOARDS * ROWS:,}", f"{max(errors):.2%}", "within 1%"


def _position(random: np.random.Generator) -> Row:
    grid = [((x + 0.5) * SIZE[0] / 4, (y + 0.5) * SIZE[1] / 3) for x in range(4) for y in range(3)]
    misses = []
    for side in (4, 10, 20):
        source = {"name": "X", "size": [side, side], "power": 10}
        places = random.uniform(25, np.subtract(SIZE, 25), (SOURCES, 2)).round(2)
        models = [Reference([source | {"at": at}], cell=3) for at in places]
        rises = np.vstack([model.powers(random, 1) @ model.at(grid) for model in models])
        case, readings = board([source], grid), _readings(random, rises)
        result = heatvae.infer(case, readings, infer={"fit": "position"})
        misses += np.hypot(result["X.x"] - places[:, 0], result["X.y"] - places[:, 1]).tolist()
    measured = f"{np.less(misses, 1).sum()} of {len(misses)} within 1 mm; "
    measured += f"median {np.median(misses):.2f} mm, worst {max(misses):.2f} mm"
    return "A source of unknown power, from 4 x 3 sensors", measured, "within 1 mm"


def _speed(random: np.random.Generator, parts: list[dict[str, Any]]) -> Iterator[Row]:
    """A hard log: a quarter of the powers are zero, and one reading in fifty is missing."""
    sensors, shape = _usual_sensors(random, parts), (LOG_ROWS, len(parts))
    power = random.uniform(5, 20, shape) * (random.random(shape) > 0.25)
    readings = _readings(random, power @ Reference(parts).at(sensors))
    table = np.column_stack([np.arange(LOG_ROWS), *readings.values()])
    table[:, 1:][random.random((LOG_ROWS, len(sensors))) < 0.02] = np.nan
    with tempfile.TemporaryDirectory() as folder:
        case, log = Path(folder, "board.yaml"), Path(folder, "log.csv")
        case.write_text(yaml.safe_dump(board(parts, sensors)))
        np.savetxt(log, table, "%.3f", ",", header=",".join(["time", *readings]), comments="")
        started, before = time.perf_counter(), _processor_time()
        command = [*COMMAND, str(case), str(log), "--out", f"{folder}/out"]
        subprocess.run(command, check=True, capture_output=True)
        measured = f"{time.perf_counter() - started:.1f} s ({_processor_time() - before:.1f} s CPU)"
        yield f"{LOG_ROWS:,} rows, the whole command", measured, "at most 10 s"
        waits = 1e3 * _round_trips(case, log.read_text().splitlines(True)[: 1 + STREAMED_ROWS])[1:]
    measured = f"median {np.median(waits):.2f} ms, 99% within {np.quantile(waits, 0.99):.2f} ms"
    yield "A streamed row, in and out through pipes", measured, "at most 5 ms"


def _processor_time() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _round_trips(case: Path, lines: list[str]) -> NDArray:
    waits, pipe = [], subprocess.PIPE
    with subprocess.Popen(
        [*COMMAND, str(case), "-"], stdin=pipe, stdout=pipe, stderr=pipe, text=True, bufsize=1
    ) as process:
        assert process.stdin and process.stdout
        for line in lines:
            started = time.perf_counter()
            process.stdin.write(line)
            if not process.stdout.readline():
                raise RuntimeError(f"The stream ended early: {process.communicate()[1]}")
            waits.append(time.perf_counter() - started)
    return np.array(waits)


def _suggestions(random: np.random.Generator, boards: list[list[dict[str, Any]]]) -> Iterator[Row]:
    ratios = []
    for parts in boards:
        model = Reference(parts)
        power = model.powers(random, ROWS)
        peak, noise = AMBIENT + model.peaks(power), random.integers(2**32)
        suggested = [probe.at for probe in heatvae.sensors(board(parts), 12).probes]
        errors = []
        for sensors in (
            suggested,
            *(_usual_sensors(random, parts) for _ in range(RANDOM_PLACINGS)),
        ):
            readings = _readings(np.random.default_rng(noise), power @ model.at(sensors))
            result = heatvae.infer(board(parts, sensors), readings)
            shares = result.estimates.value[:, : len(parts)] / power - 1
            errors.append([np.mean(shares**2), np.mean((result["peak"] - peak) ** 2)])
        ratios.append(np.sqrt(errors[0] / np.mean(errors[1:], 0)))
    for name, each in zip(("power", "peak"), np.transpose(ratios), strict=True):
        what = f"Rms {name} error of 12 suggested sensors, over one a part plus 4 at random"
        yield what, f"{each.mean():.2f}; worst of {BOARDS} boards {each.max():.2f}", "at most 1"
