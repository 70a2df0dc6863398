"""Compare CUDA's results with the CPU's, then time training and search against plain eager fp32."""

import sys
import time
from collections.abc import Iterator

import torch
from lightning.pytorch.utilities import move_data_to_device

import heatvae
from experiments.bench.eager import eager, ours, paper_training, short_run
from experiments.bench.random_cases import crowded_case

Check = tuple[str, str, bool]
SPEED_UP = 4


def agreement(device: str) -> Iterator[Check]:
    for recipe in ("fast", "paper"):
        stage, data = paper_training(heatvae.configure(f"recipe={recipe}")).vae()
        found = []
        for where in ("cpu", device):
            batch = data.on_after_batch_transfer(move_data_to_device(data.draw(0), where), 0)
            found.append((batch.fields.cpu(), stage.to(where).losses(batch)["loss"].item()))
        (fields, loss), (other_fields, other_loss) = found
        gap, share = float((fields - other_fields).abs().max()), abs(other_loss / loss - 1)
        yield f"{recipe}: training fields", f"{gap:.1e} K apart", gap < 1e-4
        yield f"{recipe}: loss", f"{share:.1e} apart", share < 1e-2
    for case, engine in (("paper-3", "auto"), ("paper-3", "surrogate"), ("backlight", "auto")):
        here, there = (
            heatvae.optimize(case, engine=engine, trainer={"accelerator": where}).objective
            for where in ("cpu", device)
        )
        yield f"{case} by engine={engine}", f"{here:.4f}, {there:.4f}", abs(here - there) < 0.01


def speed(device: str, steps: int = 300) -> Iterator[Check]:
    for recipe in ("fast", "paper"):
        settings = short_run(recipe, steps, f"trainer.accelerator={device}")
        ratio = eager(settings, "vae").step_seconds / ours(settings, "vae").step_seconds
        yield f"{recipe}: a training step", f"{ratio:.1f}x", ratio >= SPEED_UP
    ratio = _step_seconds(device, False, steps) / _step_seconds(device, True, steps)
    yield "A search step, 256 starts of 20 parts", f"{ratio:.1f}x", ratio >= SPEED_UP


def _step_seconds(device: str, compiled: bool, steps: int) -> float:
    """The difference of two searches, which leaves out their setting up."""
    times = []
    for count in (steps, steps, 5 * steps):
        started = time.perf_counter()
        heatvae.optimize(
            crowded_case(0, 20),
            search={"starts": 256, "steps": count, "polish": False},
            trainer={"accelerator": device, "compile": compiled},
        )
        times.append(time.perf_counter() - started)
    return (times[2] - times[1]) / (4 * steps)


def main() -> int:
    if not torch.cuda.is_available():
        print("torch sees no CUDA device, so nothing was checked.", file=sys.stderr)
        return 1
    print(torch.cuda.get_device_name())
    failed = False
    for checks in (agreement("cuda"), speed("cuda")):
        for what, measured, passed in checks:
            print(f"{'ok' if passed else 'FAILED':7}{what}: {measured}", flush=True)
            failed |= not passed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
