"""A training step's fields, losses and gradients as one CUDA graph."""

from collections.abc import Callable

from lightning import LightningModule
from torch import Tensor

from heatvae.devices import full_precision
from heatvae.replay import Replayed
from heatvae.surrogate.data import Batch, Drawn, FieldData
from heatvae.surrogate.domain import Samples

Losses = dict[str, Tensor]


class ReplayedStep:
    def __init__(
        self, stage: LightningModule, losses: Callable[[Batch], Losses], data: FieldData
    ) -> None:
        self.weights, self.losses, self.data = list(stage.parameters()), losses, data
        self.graph = Replayed(self._work, stage.device)

    def __call__(self, drawn: Drawn) -> Losses:
        given = (each for each in (drawn.noise, drawn.fields) if each is not None)
        losses, self.gradients = self.graph(*drawn.samples, *given)
        return losses

    def set_gradients(self) -> None:
        """Lightning clears them between the forward and the backward pass."""
        for weight, gradient in zip(self.weights, self.gradients, strict=True):
            weight.grad = gradient

    def _work(self, *tensors: Tensor) -> tuple[Losses, list[Tensor | None]]:
        count = len(Samples._fields)
        with full_precision(tensors[0]):
            batch = self.data.completed(Drawn(Samples(*tensors[:count]), *tensors[count:]))
        losses = self.losses(batch)
        for weight in self.weights:
            weight.grad = None
        with full_precision(tensors[0]):
            losses["loss"].backward()
        gradients = [weight.grad for weight in self.weights]
        return {name: value.detach() for name, value in losses.items()}, gradients
