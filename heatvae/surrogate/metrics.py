"""torchmetrics for predicted fields [B, Y, X] against true ones, and for latents."""

import torch
from torch import Tensor
from torchmetrics import Metric, MetricCollection


class _Spread(Metric):
    """The mean, lowest and highest of one number per field."""

    total: Tensor
    count: Tensor
    lowest: Tensor
    highest: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("total", torch.tensor(0.0), "sum")
        self.add_state("count", torch.tensor(0), "sum")
        self.add_state("lowest", torch.tensor(torch.inf), "min")
        self.add_state("highest", torch.tensor(-torch.inf), "max")

    @staticmethod
    def each(predicted: Tensor, true: Tensor) -> Tensor:
        raise NotImplementedError

    def update(self, predicted: Tensor, true: Tensor) -> None:
        values = self.each(predicted, true)
        self.total, self.count = self.total + values.sum(), self.count + len(values)
        self.lowest = torch.minimum(self.lowest, values.min())
        self.highest = torch.maximum(self.highest, values.max())


class PeakError(_Spread):
    """The difference of the two maxima, in K."""

    @staticmethod
    def each(predicted: Tensor, true: Tensor) -> Tensor:
        return (predicted.amax((1, 2)) - true.amax((1, 2))).abs()

    def compute(self) -> dict[str, Tensor]:
        return {"peak_error_mean": self.total / self.count, "peak_error_max": self.highest}


class PeakRatio(_Spread):
    """The predicted maximum over the true one."""

    @staticmethod
    def each(predicted: Tensor, true: Tensor) -> Tensor:
        return predicted.amax((1, 2)) / true.amax((1, 2))

    def compute(self) -> dict[str, Tensor]:
        return {
            "peak_ratio_mean": self.total / self.count,
            "peak_ratio_min": self.lowest,
            "peak_ratio_max": self.highest,
        }


class FieldError(_Spread):
    """The worst pixel, and the root mean square over all pixels, in K."""

    squares: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("squares", torch.tensor(0.0), "sum")

    @staticmethod
    def each(predicted: Tensor, true: Tensor) -> Tensor:
        return (predicted - true).abs().amax((1, 2))

    def update(self, predicted: Tensor, true: Tensor) -> None:
        super().update(predicted, true)
        self.squares = self.squares + (predicted - true).square().mean((1, 2)).sum()

    def compute(self) -> dict[str, Tensor]:
        return {"field_rmse": (self.squares / self.count).sqrt(), "field_error_max": self.highest}


def field_metrics() -> MetricCollection:
    return MetricCollection([PeakError(), PeakRatio(), FieldError()], compute_groups=False)


def kl_divergence(mean: Tensor, log_variance: Tensor, reduction: str) -> Tensor:
    """[B] from the unit normal, summed or averaged over the latent."""
    mean, log_variance = mean.float(), log_variance.float()
    each = (mean.square() + log_variance.exp() - 1 - log_variance) / 2
    return each.sum(1) if reduction == "sum" else each.mean(1)


class LatentCorrelation(Metric):
    """The mean absolute correlation between different latent coordinates."""

    sums: Tensor
    products: Tensor
    count: Tensor

    def __init__(self, latent: int) -> None:
        super().__init__()
        self.add_state("sums", torch.zeros(latent, dtype=torch.float64), "sum")
        self.add_state("products", torch.zeros(latent, latent, dtype=torch.float64), "sum")
        self.add_state("count", torch.tensor(0), "sum")

    def update(self, latent: Tensor) -> None:
        latent = latent.double()
        self.sums, self.count = self.sums + latent.sum(0), self.count + len(latent)
        self.products = self.products + latent.T @ latent

    def matrix(self) -> Tensor:
        mean = self.sums / self.count
        covariance = self.products / self.count - torch.outer(mean, mean)
        spread = covariance.diagonal().clamp_min(1e-24).sqrt()
        return (covariance / torch.outer(spread, spread)).clamp(-1, 1)

    def compute(self) -> Tensor:
        matrix = self.matrix().abs()
        return (matrix.sum() - matrix.trace()) / (len(matrix) * (len(matrix) - 1))
