"""`heatvae train --case l-board`, tried on 100 random legal layouts of its 20 parts. A
field is 128 x 128 nodes on one face, from engines that are already built; the mesh is factorised
and at its default tolerance. The thin plate is timed with the same network."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch

import heatvae
from experiments.bench.measure import Row, command, fresh_seed, seconds
from heatvae.case.model import Case
from heatvae.physics.engine import Engine
from heatvae.physics.mesh import Mesh
from heatvae.physics.temperatures import heat_sources, temperatures
from heatvae.search.constraints import Constraints
from heatvae.search.legalise import legalised
from heatvae.search.moves import Moves
from heatvae.surrogate.engine import SurrogateEngine


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        run = command("train", "--case", "l-board", "--out", folder, out=False)
        yield "Training, with its evaluation", str(run), "900 s"
        yield from model_rows(Path(folder, "surrogate.safetensors"), run.seconds)


def model_rows(file: Path, training_seconds: float) -> Iterator[Row]:
    case, model = heatvae.load_case("l-board"), heatvae.Surrogate.load(file)
    sources = heat_sources(case)[0]
    network, mesh = SurrogateEngine(model, case.plate).double(), Mesh(case.plate, sources)
    errors = []
    for layout in islice(_legal_layouts(case), 100):
        guess, exact = (temperatures(engine, layout, 5) for engine in (network, mesh))
        errors.append([guess.hottest / exact.hottest - 1, float(guess.peak / exact.peak) - 1])
    for name, each in zip(("hottest rise", "plate's peak"), np.abs(errors).T, strict=True):
        yield (
            f"Error of the {name}",
            f"{each.mean():.2%} mean, {each.max():.2%} worst",
            "0.5 %, 2 %",
        )

    found = [heatvae.optimize(case, each, seed=fresh_seed()) for each in (model, None)]
    rises, times = [f.objective - case.ambient for f in found], [f.search.seconds for f in found]
    measured = (
        f"{rises[0] / rises[1] - 1:+.2%} of the rise; {times[0]:.0f} s against {times[1]:.0f} s"
    )
    yield "Its layout by exact score, against the mesh search's", measured, "1 %"

    thin = Mesh(replace(case.plate, model="thin"), sources)
    ours = _field_seconds(network, case, model)
    for name, engine, aim in (("three layers", mesh, "5x"), ("a thin plate", thin, "")):
        theirs = _field_seconds(engine, case, model)
        pays = (
            f"after {training_seconds / (theirs - ours):,.0f} fields" if theirs > ours else "never"
        )
        measured = f"{theirs / ours:.1f}x: {ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms"
        yield (
            f"A 20-part field against the mesh, {name}",
            f"{measured}; training pays off {pays}",
            aim,
        )


def _legal_layouts(case: Case) -> Iterator[Case]:
    torch.manual_seed(fresh_seed())
    constraints = Constraints(case)
    for layout in Moves(case, constraints).scattered(1000).each():
        if legal := legalised(constraints, layout):
            yield legal.placed(case)


@torch.no_grad()
def _field_seconds(engine: Engine, case: Case, model: heatvae.Surrogate) -> float:
    """On a new layout at each call, since the mesh remembers its last one."""
    layouts = iter([heat_sources(each) for each in islice(_legal_layouts(case), 21)])
    return seconds(lambda: engine.field(*next(layouts), model.x, model.y), 20)
