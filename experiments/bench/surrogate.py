"""SciPy's fields are `experiments/bench/scipy_images.py`. The paper's network is built at full size
and timed untrained, in fp32 like the shipped one. Exact physics scores each layout."""

from collections.abc import Iterator

import numpy as np
import torch

import heatvae
from experiments.bench.eager import paper_training
from experiments.bench.measure import Row, fresh_seed, seconds
from experiments.bench.scipy_images import image_sum
from heatvae.surrogate.model import SHIPPED, Surrogate


@torch.no_grad()
def _speed() -> Iterator[Row]:
    training = paper_training(heatvae.configure(f"seed={fresh_seed()}"))
    samples = training.vae()[1].draw(0).samples
    samples = samples._replace(at=samples.at.clamp(-0.4, 0.4))
    at, fields = samples.at.numpy(), training.fields(samples).numpy()
    ours = seconds(lambda: training.fields(samples), 50) / len(at)
    theirs = seconds(lambda: [image_sum(each, 1) for each in at[:8]], 3) / 8
    measured = f"{theirs / ours:.0f}x: {ours * 1e6:.0f} µs against {theirs * 1e3:.1f} ms"
    yield "A training field, against nine images by SciPy", measured, "100x"
    error = max(np.abs(f - image_sum(a, 2)).max() for f, a in zip(fields, at, strict=True))
    yield "Its distance from a 25-image sum", f"{error:.1e} K", "5e-4 K"

    shipped, places = Surrogate.load(), 0.8 * torch.rand(256, 2) - 0.4
    paper = Surrogate(shipped.domain, heatvae.configure("recipe=paper").model).eval()
    ours, theirs = seconds(lambda: shipped(places), 50), seconds(lambda: paper(places))
    measured = f"{theirs / ours:.0f}x: {ours * 1e3:.1f} ms against {theirs * 1e3:.0f} ms"
    yield "256 fields by the shipped model, against the paper's network", measured, "100x"


def rows() -> Iterator[Row]:
    yield from _speed()
    errors = heatvae.evaluate().metrics
    measured = (
        f"peak {errors['peak_error_max']:.4f} K, pixel {errors['field_error_max']:.3f} K, "
        f"{SHIPPED.stat().st_size / 1e6:.1f} MB"
    )
    yield "The shipped model's worst errors, and its size", measured, "0.003 K, 0.02 K, 5 MB"
    for case, aim in (("paper-3", "18.865 K"), ("paper-4", "18.995 K")):
        found = [heatvae.optimize(case, engine="surrogate", seed=fresh_seed()) for _ in range(3)]
        measured = f"{max(each.objective for each in found):.4f} K"
        yield f"`{case}` searched with it alone, worst of three seeds", measured, aim
