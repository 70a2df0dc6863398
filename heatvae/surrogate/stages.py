"""The two stages of training, as LightningModules."""

from collections.abc import Callable
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional
from torchmetrics import MeanMetric, MetricCollection

from heatvae.settings import StageSettings
from heatvae.surrogate.data import Batch, Drawn
from heatvae.surrogate.metrics import LatentCorrelation, field_metrics, kl_divergence
from heatvae.surrogate.model import Surrogate
from heatvae.surrogate.replayed_step import ReplayedStep
from heatvae.surrogate.rim import with_rim
from heatvae.surrogate.soap import Soap

LOG_EVERY = 25
WARM_UP = 50
WORST_PIXELS = 4


def rate_factor(schedule: StageSettings, step: int) -> float:
    done = min(1, step / schedule.steps)
    if schedule.decay == "step":
        return 0.7 ** (step * schedule.epochs // schedule.steps // 10)
    return min(1, (step + 1) / min(WARM_UP, 1 + schedule.steps / 5)) * (1 - done) ** 1.5


class Stage(LightningModule):
    """What both stages share. `history` holds one row of metrics per validation."""

    prefix: str
    on_plate: Tensor | None

    def __init__(self, schedule: StageSettings, latent: int, background: Tensor) -> None:
        super().__init__()
        self.schedule, self.compiled, self.replayed = schedule, False, False
        self.history: list[dict[str, float]] = []
        on_plate = with_rim(~background[0].isnan())
        self.register_buffer("on_plate", None if on_plate.all() else on_plate, persistent=False)
        self.errors = field_metrics()
        self.correlation = LatentCorrelation(latent)
        self.means = MetricCollection(
            {name: MeanMetric(nan_strategy="disable") for name in self.terms()},
            compute_groups=False,
        )

    def terms(self) -> tuple[str, ...]:
        return "loss", "mse"

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        raise NotImplementedError

    def predict(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The fields, and the latents that they were decoded from."""
        raise NotImplementedError

    def masked(self, fields: Tensor) -> Tensor:
        return fields if self.on_plate is None else fields * self.on_plate

    def on_train_start(self) -> None:
        self.step_losses: Callable[[Any], dict[str, Tensor]] = self.losses
        if self.compiled:
            self.step_losses = torch.compile(self.losses, dynamic=False)
        if self.replayed:
            data = self.trainer.datamodule  # type: ignore[attr-defined]
            self.step_losses = self.replay = ReplayedStep(self, self.step_losses, data)

    def backward(self, loss: Tensor, *_: Any, **__: Any) -> None:
        if self.replayed:
            self.replay.set_gradients()
        else:
            loss.backward()

    def training_step(self, batch: Batch | Drawn, _: int) -> Tensor:
        losses = self.step_losses(batch)
        if (self.global_step + 1) % LOG_EVERY == 0:
            self.log_dict({f"{self.prefix}/{name}": value for name, value in losses.items()})
        return losses["loss"]

    def validation_step(self, batch: Batch, _: int) -> None:
        predicted, latent = self.predict(batch)
        self.errors.update(predicted.float(), batch.fields)
        self.correlation.update(latent)
        for name, value in self.losses(batch).items():
            self.means[name].update(value, len(latent))

    def on_validation_epoch_end(self) -> None:
        scores = {**self.errors.compute(), "latent_correlation": self.correlation.compute()}
        scores |= self.means.compute()
        for metric in (self.errors, self.correlation, self.means):
            metric.reset()
        row = {name: float(value) for name, value in scores.items()}
        self.history.append({"step": self.global_step, **row})
        shown = {"mse", "peak_error_max"}
        for name, value in row.items():
            # Every rank validates on the same parts, so there is nothing to gather.
            key = f"{self.prefix}/val_{name}"
            self.log(key, value, prog_bar=name in shown, rank_zero_only=True)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]

    def configure_optimizers(self) -> Any:
        weights = [weight for weight in self.parameters() if weight.requires_grad]
        optimizer: torch.optim.Optimizer
        if self.schedule.optimizer == "soap":
            optimizer = Soap(weights, self.schedule.lr, self.replayed)
        else:
            optimizer = torch.optim.Adam(weights, self.schedule.lr, fused=True)
        rates = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: rate_factor(self.schedule, step)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": rates, "interval": "step"}}


class Autoencoder(Stage):
    """Fields to a latent and back. Its decoder is what the second stage starts from."""

    prefix = "ae"

    def __init__(self, encoder: nn.Module, model: Surrogate, schedule: StageSettings) -> None:
        super().__init__(schedule, model.settings.latent, model.background)
        self.encoder, self.model = encoder, model
        model.encoder.requires_grad_(False)

    def predict(self, batch: Batch) -> tuple[Tensor, Tensor]:
        latent = self.encoder(batch.fields / self.model.field_scale)
        return self.masked(self.model.decode(latent)), latent

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        mse = functional.mse_loss(self.predict(batch)[0], batch.fields)
        return {"loss": mse, "mse": mse}


class BetaVae(Stage):
    """The RFCNN-beta-VAE. Validation decodes the latent mean; training decodes a sample."""

    prefix = "vae"

    def __init__(
        self,
        model: Surrogate,
        schedule: StageSettings,
        peak_weight: float = 0.0,
        pixel_weight: float = 0.0,
    ) -> None:
        super().__init__(schedule, model.settings.latent, model.background)
        self.model, self.peak_weight, self.pixel_weight = model, peak_weight, pixel_weight
        if model.settings.freeze_decoder:
            model.decoder.requires_grad_(False).eval()

    def terms(self) -> tuple[str, ...]:
        return "loss", "mse", "kl"

    def predict(self, batch: Batch) -> tuple[Tensor, Tensor]:
        latent, _ = self.model.encode(batch.samples)
        return self.masked(self.model.decode(latent)), latent

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        settings = self.model.settings
        latent, log_variance = self.model.encode(batch.samples)
        kl = kl_divergence(latent, log_variance, settings.kl).mean()
        if batch.noise is not None and settings.beta > 0:
            latent = latent + batch.noise * (log_variance / 2).exp()
        predicted, true = self.masked(self.model.decode(latent)).flatten(1), batch.fields.flatten(1)
        mse = functional.mse_loss(predicted, true)
        loss = mse + settings.beta * kl
        if self.peak_weight:
            peak, where = true.max(1, keepdim=True)
            loss = loss + self.peak_weight * functional.mse_loss(predicted.gather(1, where), peak)
        if self.pixel_weight:
            worst = (predicted - true).detach().abs().topk(WORST_PIXELS, sorted=False).indices
            miss = functional.mse_loss(predicted.gather(1, worst), true.gather(1, worst))
            loss = loss + self.pixel_weight * miss
        return {"loss": loss, "mse": mse, "kl": kl}
