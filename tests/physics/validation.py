"""Outside results and independent references. Run as a module, it prints the validation page."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

import heatvae
from heatvae.physics.series import Series
from heatvae.physics.temperatures import heat_sources, temperatures
from tests.builders import random_stack_case
from tests.physics.reference_series import ReferenceSeries


class Check(NamedTuple):
    what: str
    expected: float
    measured: float
    digits: int


def _squares(size, layers, h, side, sources, model="layered"):
    return {
        "units": "mm",
        "ambient": 25,
        "plate": {
            "size": [size, size],
            "model": model,
            "layers": [{"thickness": thickness, "k": k} for thickness, k in layers],
            "cooling": {"bottom": h},
        },
        "parts": [
            {"name": f"S{k}", "size": [side, side], "at": at, "power": power}
            for k, (power, at) in enumerate(sources)
        ],
        "probes": [at for _, at in sources],
    }


def muzychka():
    two = [(10, [90, 90]), (15, [210, 210])]
    four = [(10, [12.5, 12.5]), (25, [37.5, 12.5]), (20, [12.5, 37.5]), (15, [37.5, 37.5])]
    cases = [
        ("1a", (300, [(10, 10)], 10, 25, two), [85.45, 109.15], [79.97, 100.99]),
        ("1b", (300, [(2, 350), (10, 10)], 10, 25, two), [56.57, 59.97], [56.19, 59.54]),
        (
            "2",
            (50, [(10, 150)], 400, 10, four),
            [97.39, 103.80, 101.26, 99.92],
            [94.42, 98.20, 96.55, 96.07],
        ),
    ]
    for name, geometry, layered, thin in cases:
        for model, values in (("layered", layered), ("thin", thin)):
            result = heatvae.solve(_squares(*geometry, model))
            for number, (value, probe) in enumerate(zip(values, result.probes, strict=True), 1):
                yield Check(
                    f"{name}, {model}, centre of source {number}", value, probe.temperature, 2
                )
    result = heatvae.solve(_squares(*cases[0][1]))
    for number, (value, part) in enumerate(zip([80.71, 102.02], result.parts, strict=True), 1):
        yield Check(f"1a, layered, mean of source {number}", value, part.mean, 2)


def lee():
    places = [
        ("centre", [50, 50], 0.6637),
        ("mid-edge", [50, 12.5], 1.2799),
        ("corner", [12.5, 12.5], 2.27),
    ]
    for name, at, value in places:
        result = heatvae.solve(_squares(100, [(1.3, 200)], 100, 25, [(1, at)], "thin"))
        yield Check(name, value, result.peak.rise - 1 / (100 * 0.1**2), 4)


def celsius(folder, name):
    """The mean and the largest difference on the top face, in K."""
    milliwatts = np.loadtxt(folder / "celsius" / f"{name}.txt", skiprows=2).T  # A row is one y.
    nodes = np.loadtxt(folder / "celsius" / f"{name}-temperature.csv", delimiter=",", skiprows=1)
    top = nodes[nodes[:, 2] == 0.5]
    tiles = [
        (milliwatts[i, j] / 1e3, [(i + 0.5) / 20, (j + 0.5) / 20])
        for i, j in np.argwhere(milliwatts)
    ]
    case = _squares(1, [(0.5, 0.1)], 500, 0.05, tiles) | {"probes": top[:, :2].tolist()}
    ours = np.array([probe.temperature for probe in heatvae.solve(case).probes])
    difference = np.abs(ours + 273.15 - top[:, 4])
    return difference.mean(), difference.max()


def random_stack(seed):
    """Our largest error in a mean or a peak, the reference's own change when its resolution is
    doubled, and by how much a dense grid exceeds our peaks: all relative to each rise."""
    case = random_stack_case(seed)
    sources, power = heat_sources(case)
    engine = Series(case.plate, sources)
    found = temperatures(engine, case)
    coarse, fine = (
        ReferenceSeries(case.plate, case.parts, level).means_and_points(found.maximum_at[0].numpy())
        for level in (1, 2)
    )
    ours = np.stack([found.mean[0], found.maximum[0]], 1)
    missed = 0.0
    for part, side, peak in zip(case.parts, sources.side[0].tolist(), ours[:, 1], strict=True):
        steps = torch.linspace(-0.5, 0.5, 121, dtype=torch.float64)
        x, y = (part.at[k] + steps * part.size[k] for k in (0, 1))
        inside = (steps**2 + steps[:, None] ** 2 <= 0.25) | (not part.disc)
        missed = max(
            missed, float(engine.field(sources, power, x, y, side)[0, 0][inside].max()) / peak - 1
        )
    return np.abs(ours / fine - 1).max(), np.abs(coarse / fine - 1).max(), missed


def _table(first, checks):
    rows = (
        f"| {c.what} | {c.expected:.{c.digits}f} | {c.measured:.{c.digits + 2}f} |" for c in checks
    )
    return "\n".join([f"| {first} | Reference | heatvae |", "|---|---|---|", *rows])


def page(stacks=24):
    folder = Path(os.environ["HEATVAE_OUTSIDE_DATA"])
    maps = "\n".join(
        "| {} | {:.3f} K | {:.3f} K |".format(name, *celsius(folder, name))
        for name in ("map_c2", "map_c4")
    )
    error, change, missed = np.max([random_stack(seed) for seed in range(stacks)], 0)
    return f"""# Validation of the series engine

`make validation` writes this page from the cases in `tests/physics/validation.py`, which the tests
also assert. It needs the Celsius files below in `$HEATVAE_OUTSIDE_DATA/celsius`.
[The mesh engine](mesh.md) has its own checks.

## Muzychka, Culham and Yovanovich (2003)

The cases are from J. Electron. Packag. 125, 178, seen second-hand in the tests of
github.com/silvapmm/pcb-thermal-lab. The references are an independent converged solution of them,
in °C; the values printed there are up to 0.7 K from it. The thin rows show
what `model: thin` loses.

{_table("Case", muzychka())}

## Lee (1998)

A 25 mm square on a 100 x 100 x 1.3 mm plate, from the same second-hand source: the peak less the
plate's mean, in K/W. The references are converged solutions of the thin-plate equation.

{_table("Source at", lee())}

## Cadence Celsius

Top faces of a 1 x 1 x 0.5 mm block under 20 x 20 power maps, from a commercial 3-D solver
(github.com/Cadence-Celsius/DeepOHeat). The block's k = 0.1 and h = 500 were inferred from the data.

| Map | Mean difference | Largest |
|---|---|---|
{maps}

## Random stacks

{stacks} plates of 1 to 25 layers, with h from 5 to 50,000 and four rectangles or discs on either
face, from 1/200 of the plate to all of it. The reference, `tests/physics/reference_series.py`,
shares no code with the engine. Each figure is the worst over all parts, as a share of its rise.

| Figure | Worst |
|---|---|
| Error of a mean or a peak | {error:.1e} |
| Change of the reference when its resolution is doubled | {change:.1e} |
| Excess of a 121 x 121 grid on the footprint over the reported peak | {missed:.1e} |"""


if __name__ == "__main__":
    print(page())
