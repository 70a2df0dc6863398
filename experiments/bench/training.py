"""Errors are against exact fields at 2,000 random positions, the edges and the corners. The paper's
networks run 200 steps of each stage, the VAE on an untrained decoder; the plain loop gets the same
weights and batches. Losses are means over the first and the last 20 steps."""

from collections.abc import Iterator

from experiments.bench.eager import eager, ours, short_run
from experiments.bench.measure import Row, command, fresh_seed


def rows() -> Iterator[Row]:
    yield from paper_rows()
    for seed in (fresh_seed() % 1000 for _ in range(3)):
        run = command("train", "recipe=fast", f"seed={seed}")
        errors = run.result["errors"]
        measured = (
            f"peak {errors['peak_error_mean']:.4f} K mean, {errors['peak_error_max']:.4f} K worst; "
            f"pixel {errors['field_error_max']:.3f} K; {run}"
        )
        yield f"`heatvae train recipe=fast seed={seed}`", measured, "0.003, 0.01, 0.05 K; 300 s"


def paper_rows() -> Iterator[Row]:
    settings = short_run("paper", 200, f"seed={fresh_seed()}")
    for stage in ("autoencoder", "vae"):
        fast, plain = ours(settings, stage), eager(settings, stage)
        times = f"{fast.step_seconds * 1e3:.0f} ms a step against {plain.step_seconds * 1e3:.0f}"
        measured = f"{plain.step_seconds / fast.step_seconds:.1f}x: {times}"
        yield f"`recipe=paper` {stage}, against plain eager fp32", measured, "2x with bf16"
        falls = (
            f"{c.losses[:20].mean():.3g} to {c.losses[-20:].mean():.3g}" for c in (fast, plain)
        )
        yield "Its loss, and the plain loop's", ", and ".join(falls), "falling, and alike"
