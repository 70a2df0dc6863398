"""Random parts on a three-layer board. The finite-element model is `tests/physics/reference_3d.py`,
on the coarsest of its graded meshes that puts every part's mean and peak within 0.5 %."""

import time
from collections.abc import Iterator

import numpy as np

import heatvae
from experiments.bench.measure import Row, command, fresh_seed, seconds
from experiments.bench.random_cases import placed_case
from tests.physics.reference_3d import solve_3d


def rows() -> Iterator[Row]:
    for name in ("--help", "cases"):
        yield f"`heatvae {name}`", str(command(name, out=False)), "0.5 s"
    for count, aim in ((20, "3 s"), (1000, "15 s, 2 GB")):
        run = command("solve", placed_case(fresh_seed(), count))
        yield f"`heatvae solve`, {count:,} parts", str(run), aim
    yield "`heatvae solve l-board`", str(command("solve", "l-board")), "10 s"
    for count in (5, 20):
        yield _against_finite_elements(count)


def _against_finite_elements(count: int) -> Row:
    given = placed_case(fresh_seed(), count)
    for part in given["parts"]:  # Edges that nearly line up would give the mesh slivers.
        part |= {key: np.round(part[key]).tolist() for key in ("at", "size")}
    case = heatvae.load_case(given)
    ours, exact = seconds(lambda: heatvae.solve(case), 15), heatvae.solve(case).solution.rises
    for cell in np.geomspace(0.04, 0.001, 17):
        started = time.perf_counter()
        means, peaks, unknowns = solve_3d(case.plate, case.parts, cell)
        theirs = time.perf_counter() - started
        error = np.abs([means / exact.mean.numpy() - 1, peaks / exact.maximum.numpy() - 1]).max()
        if error <= 0.005 or theirs > 1000 * ours:
            break
    return (
        f"Warm Python `solve` against scikit-fem in 3-D, {count} parts",
        f"{theirs / ours:,.0f}x: {ours * 1e3:.0f} ms against {theirs:.1f} s "
        f"({unknowns:,} unknowns, {error:.2%} off)",
        "100x",
    )
