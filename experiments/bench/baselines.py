"""The fast recipe beside three baselines, each given its training time and its kind of data."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

import heatvae
from experiments.bench.eager import paper_training
from experiments.bench.measure import seconds
from heatvae.files import write_atomic
from heatvae.surrogate.domain import NODES, Samples
from heatvae.surrogate.holdout import border_draws, random_draws
from heatvae.surrogate.metrics import field_metrics
from heatvae.surrogate.training import Training

Predictor = Callable[[Samples], Tensor]
REACH = 0.4


def network(*overrides: str) -> tuple[Predictor, float, float]:
    """The predictor, its size in MB, and the processor time that it took."""
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        model = paper_training(heatvae.configure(*overrides), Path(folder)).run()
    return lambda samples: model(samples.at), _megabytes(model), time.process_time() - started


def interpolation(training: Training, count: int) -> tuple[Predictor, float, float]:
    """Cubic interpolation in position between `count` x `count` stored fields."""
    started, line = time.process_time(), torch.linspace(0, 1, count, dtype=torch.float64)
    draws = nn.functional.pad(torch.cartesian_prod(line, line), (0, 5))
    stored = torch.cat([training.fields(training.domain.samples(d)) for d in draws.split(256)])
    stored = stored.view(count, count, -1)

    def predict(samples: Samples) -> Tensor:
        place = (samples.at.float() / REACH + 1) / 2 * (count - 1)
        nodes = (place.floor() - 1).clamp(0, count - 4)[..., None] + torch.arange(4)
        gaps = nodes[..., None] - nodes[..., None, :]
        ratios = (place[..., None, None] - nodes[..., None, :]) / gaps
        across, up = torch.where(gaps == 0, 1, ratios).prod(-1).unbind(1)  # Lagrange's weights
        near = stored[nodes[:, 0, :, None].long(), nodes[:, 1, None].long()]
        return torch.einsum("bi,bj,bijp->bp", across, up, near).view(-1, NODES, NODES)

    return predict, stored.nbytes / 1e6, time.process_time() - started


def fno(training: Training, allowed: float) -> tuple[Predictor, float, float]:
    """From the source's map to its field. It is small, since a larger one gets too few steps."""
    from neuralop.models import FNO

    torch.manual_seed(0)
    model = FNO((16, 16), 1, 1, hidden_channels=12, n_layers=3, domain_padding=0.1)
    nodes, data = torch.linspace(-0.5, 0.5, NODES), training.vae()[1]

    def predict(samples: Samples) -> Tensor:
        across, up = (nodes - samples.at.float()[..., None]).unbind(1)
        inside = (0.1 - torch.hypot(across[:, None], up[..., None])) * (NODES - 1) + 0.5
        return training.field_scale * model(inside.clamp(0, 1)[:, None])[:, 0]

    optimizer, started, step = torch.optim.Adam(model.parameters()), time.process_time(), 0
    while (done := (time.process_time() - started) / allowed) < 1:
        samples, step = data.draw(step).samples.pick(slice(4)), step + 1
        optimizer.param_groups[0]["lr"] = 1e-2 * min(step / 50, 1 - done)
        optimizer.zero_grad()
        nn.functional.mse_loss(predict(samples), training.fields(samples)).backward()
        optimizer.step()
    return predict, _megabytes(model), time.process_time() - started


def _megabytes(model: nn.Module) -> float:
    return sum(weight.nbytes for weight in model.parameters()) / 1e6


@torch.no_grad()
def measured(training: Training, predict: Predictor) -> dict[str, float]:
    samples = training.domain.samples(torch.cat([random_draws("test", 2000), border_draws()]))
    errors, first = field_metrics(), samples.pick(slice(256))
    for batch in map(samples.pick, torch.arange(len(samples.at)).split(32)):
        errors.update(predict(batch), training.fields(batch))
    timing = {"batch_seconds": seconds(lambda: predict(first), 3)}
    return {name: float(value) for name, value in errors.compute().items()} | timing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("outputs/baselines.json"))
    out = parser.parse_args().out
    torch.set_num_threads(1)
    training, ours = paper_training(heatvae.configure()), network()
    steps = training.settings.train.ae.steps + training.settings.train.vae.steps
    plain = "model.beta=0", "train.pretrain=false", f"train.vae.steps={steps}"
    contenders: dict[str, Callable[[], tuple[Predictor, float, float]]] = {
        "AE, then βVAE": lambda: ours,
        "The same network, β = 0, no AE": lambda: network(*plain),
        "Interpolation, 6 x 6 fields": lambda: interpolation(training, 6),
        "Interpolation, 128 x 128 fields": lambda: interpolation(training, 128),
        "FNO": lambda: fno(training, ours[2]),
    }
    print("| Model | Size | Training | Peak error, mean | Worst | Worst pixel | 256 fields |")
    print("|---" * 7 + "|")
    results = {}
    for name, make in contenders.items():
        predict, size, spent = make()
        row = results[name] = measured(training, predict) | {"megabytes": size, "seconds": spent}
        errors = (row[key] for key in ("peak_error_mean", "peak_error_max", "field_error_max"))
        cells = [f"{size:,.1f} MB", f"{spent:.0f} s", *(f"{error:.2g} K" for error in errors)]
        print(
            f"| {name} | {' | '.join(cells)} | {row['batch_seconds'] * 1e3:,.0f} ms |", flush=True
        )
        write_atomic(out, json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
