"""Compare CUDA's results with the CPU's, then time training and search against plain eager fp32."""

import sys
import time
from collections.abc import Iterator
from typing import Any

import torch
from lightning.pytorch.utilities import move_data_to_device

import heatvae
from experiments.bench.eager import eager, ours, paper_training, short_run
from experiments.bench.random_cases import crowded_case
from heatvae.api.engines import as_settings
from heatvae.physics.series import Series
from heatvae.physics.temperatures import heat_sources
from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.explore import explore
from heatvae.search.hottest import Hottest

Check = tuple[str, str, bool]
SPEED_UP = 4
STEPS = 600
SEARCHES = (
    ("paper-3", "images"),
    ("paper-3", "surrogate"),
    ("six-layer", "auto"),
    ("l-board", "auto"),
    ("backlight", "auto"),
)


def same_losses() -> Iterator[Check]:
    for recipe in ("fast", "paper"):
        stage, data = paper_training(heatvae.configure(f"recipe={recipe}")).vae()
        found = []
        for device in ("cpu", "cuda"):
            batch = data.completed(move_data_to_device(data.draw(0), device))
            found.append((batch.fields.cpu(), stage.to(device).losses(batch)["loss"].item()))
        (fields, loss), (other_fields, other_loss) = found
        gap, share = float((fields - other_fields).abs().max()), abs(other_loss / loss - 1)
        yield f"{recipe}: training fields", f"{gap:.1e} K apart", gap < 1e-4
        yield f"{recipe}: loss", f"{share:.1e} apart", share < 1e-3


def _searched(case: Any, device: str, **changes: Any) -> Any:
    return heatvae.optimize(case, trainer={"accelerator": device}, **changes)


def same_layouts() -> Iterator[Check]:
    here, there = (_searched("paper-4", device).objective for device in ("cpu", "cuda"))
    yield "paper-4: a whole search", f"{here:.4f}, {there:.4f}", abs(here - there) < 1e-3
    for case, engine in SEARCHES:  # The first round has the same starts on either device.
        here, there = (
            _searched(case, device, engine=engine, search={"steps": 30, "polish": False}).objective
            for device in ("cpu", "cuda")
        )
        alike = abs(there / here - 1) < 0.01
        yield f"{case}, engine={engine}: one round", f"{here:.4f}, {there:.4f}", alike


def training_speed() -> Iterator[Check]:
    for recipe in ("fast", "paper"):
        settings = short_run(recipe, STEPS, "trainer.accelerator=cuda")
        for stage in ("autoencoder", "vae"):
            plain, fast = eager(settings, stage), ours(settings, stage)
            yield _speed_up(
                f"{recipe}: a step of the {stage}", plain.step_seconds, fast.step_seconds
            )
            ends = [float(each.losses[-STEPS // 10 :].mean()) for each in (plain, fast)]
            yield (
                f"{recipe}: its last losses",
                "{:.3g}, {:.3g}".format(*ends),
                ends[1] < 1.5 * ends[0],
            )


def search_speed() -> Iterator[Check]:
    for parts, starts in ((20, 64), (20, 1024), (100, 64)):
        plain, fast = (_search_step_seconds(parts, starts, each) for each in (False, "auto"))
        yield _speed_up(f"A search step, {starts} starts of {parts} parts", plain, fast)


def _search_step_seconds(parts: int, starts: int, compiled: Any) -> float:
    """The difference of two explorations, which leaves out their setting up."""
    case = heatvae.load_case(crowded_case(0, parts))
    judge = Hottest(case, Series(case.plate, heat_sources(case)[0]))
    guide, constraints, times = judge.draft(), Constraints(case), []
    for steps in (30, 30, 30 + STEPS):
        changes = {"search": {"starts": starts, "steps": steps}, "trainer": {"compile": compiled}}
        started = time.perf_counter()
        explore(judge, guide, constraints, as_settings(None, changes), Budget())
        times.append(time.perf_counter() - started)
    return (times[2] - times[1]) / STEPS


def _speed_up(what: str, plain: float, fast: float) -> Check:
    measured = f"{fast * 1e3:.2f} ms against {plain * 1e3:.2f} ms, {plain / fast:.1f}x"
    return what, measured, plain / fast >= SPEED_UP


def main() -> int:
    if not torch.cuda.is_available():
        print("torch sees no CUDA device, so nothing was checked.", file=sys.stderr)
        return 1
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    failed = False
    for checks in (same_losses, same_layouts, training_speed, search_speed):
        for what, measured, passed in checks():
            print(f"{'ok' if passed else 'FAILED':7}{what}: {measured}", flush=True)
            failed |= not passed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
