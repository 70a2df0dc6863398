"""A surrogate's errors against exact physics, at positions that it was not trained on."""

from dataclasses import dataclass

import torch
from torch import Tensor

from heatvae.physics.engine import Engine
from heatvae.surrogate.fields import EngineFields
from heatvae.surrogate.holdout import border_draws, random_draws
from heatvae.surrogate.metrics import (
    FieldError,
    LatentCorrelation,
    PeakError,
    PeakRatio,
    field_metrics,
    kl_divergence,
)
from heatvae.surrogate.model import Surrogate


@dataclass(frozen=True)
class Evaluation:
    """`metrics` sums up the other members, which hold one value per test position."""

    metrics: dict[str, float]
    at: Tensor
    peak_error: Tensor
    peak_ratio: Tensor
    field_error: Tensor
    kl: Tensor
    posterior_spread: Tensor
    correlation: Tensor  # [latent, latent]
    worst_true: Tensor  # The field with the worst pixel, and its prediction.
    worst_predicted: Tensor


@torch.no_grad()
def evaluate(model: Surrogate, engine: Engine, count: int = 2000) -> Evaluation:
    """On `count` random positions, 50 along each edge, and the corners."""
    samples = model.domain.samples(torch.cat([random_draws("test", count), border_draws()]))
    exact = EngineFields(model.domain, engine)
    on_plate = ~exact.background[0].isnan()
    errors = field_metrics()
    correlation = LatentCorrelation(model.settings.latent)
    rows = []
    for batch in map(samples.pick, torch.arange(len(samples.at)).split(64)):
        mean, log_variance = model.encode(batch)
        predicted, true = model.decode(mean) * on_plate, exact(batch) * on_plate
        errors.update(predicted, true)
        correlation.update(mean)
        each = [metric.each(predicted, true) for metric in (PeakError, PeakRatio, FieldError)]
        kl = kl_divergence(mean, log_variance, model.settings.kl)
        rows.append(torch.stack([*each, kl, (log_variance / 2).exp().mean(1)]))
    peak_error, peak_ratio, field_error, kl, spread = torch.cat(rows, 1)
    scores = {
        **errors.compute(),
        "kl": kl.mean(),
        "posterior_spread": spread.mean(),
        "latent_correlation": correlation.compute(),
    }
    worst = samples.pick(field_error.argmax()[None])
    return Evaluation(
        {name: float(value) for name, value in scores.items()},
        samples.at, peak_error, peak_ratio, field_error, kl, spread, correlation.matrix(),
        exact(worst)[0], model.decode(model.encode(worst)[0])[0] * on_plate,
    )  # fmt: skip
