"""SOAP (Vyas et al., 2024): Adam in the eigenbases of each weight's gradient covariances.

The published implementations replace their state as they go and so cannot be captured as a CUDA
graph. This one changes it only in place; a test holds it to `pytorch_optimizer.SOAP`.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from heatvae.replay import Replayed

MEMORY = 0.95
REFRESH_EVERY = 10
LONGEST_AXIS = 256
# The gradients of a loss near 1e-6 K^2 are far below the usual epsilon.
EPSILON = 1e-12


def _rotated(values: Tensor, bases: dict[int, Tensor], back: bool = False) -> Tensor:
    """Into the bases of its axes, counted from the last, or out of them."""
    for axis, basis in bases.items():
        basis = basis.T if back else basis
        if axis == -1:
            values = values @ basis
        else:
            values = (basis.T @ values.flatten(axis + 1)).view(values.shape)
    return values


class Soap(torch.optim.Optimizer):
    """With `replayed`, each gradient must be the same tensor at every step."""

    def __init__(self, weights: list[Any], lr: float, replayed: bool = False) -> None:
        super().__init__(weights, {"lr": lr, "step": 0})
        self.replayed, self.weights = replayed, list[Tensor]()

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        (group,) = self.param_groups
        if not self.weights:
            self._prepare([weight for weight in group["params"] if weight.grad is not None])
        with torch.no_grad():
            if step := group["step"]:
                moments_bias = (1 - MEMORY**step) ** 0.5
                self.rate.fill_(group["lr"] / moments_bias)
                self.update()
            if step % REFRESH_EVERY == 0:  # Never replayed: cuSOLVER does not promise to allow it.
                for weight in self.weights:
                    (self._refresh if step else self._start)(weight)
        group["step"] += 1
        return loss

    def _prepare(self, weights: list[Tensor]) -> None:
        self.weights, self.rate = weights, weights[0].new_zeros(())
        self.update: Callable[[], None] = self._update_all
        if self.replayed:
            self.update = Replayed(self.update, self.rate.device)

    def _update_all(self) -> None:
        for weight in self.weights:
            self._update(weight)

    def _start(self, weight: Tensor) -> None:
        axes = range(-weight.ndim, 0) if weight.ndim > 1 else ()
        sizes = {axis: weight.shape[axis] for axis in axes if weight.shape[axis] <= LONGEST_AXIS}
        state = self.state[weight]
        state["mean"], state["squares"] = (weight.new_zeros(weight.shape) for _ in range(2))
        state["covariances"] = {axis: weight.new_zeros(n, n) for axis, n in sizes.items()}
        self._accumulate(weight)
        state["bases"] = {
            axis: torch.linalg.eigh(covariance.double())[1].flip(1).to(weight).contiguous()
            for axis, covariance in state["covariances"].items()
        }

    def _accumulate(self, weight: Tensor) -> None:
        assert weight.grad is not None
        for axis, covariance in self.state[weight]["covariances"].items():
            rows = weight.grad.movedim(axis, 0).flatten(1)
            covariance.addmm_(rows, rows.T, beta=MEMORY, alpha=1 - MEMORY)

    def _update(self, weight: Tensor) -> None:
        assert weight.grad is not None
        state, bases = self.state[weight], self.state[weight]["bases"]
        mean = _rotated(state["mean"].lerp_(weight.grad, 1 - MEMORY), bases)
        squares = state["squares"].lerp_(_rotated(weight.grad, bases).square(), 1 - MEMORY)
        direction = _rotated(mean / squares.sqrt().add_(EPSILON), bases, back=True)
        weight.addcmul_(direction, self.rate, value=-1)
        self._accumulate(weight)

    def _refresh(self, weight: Tensor) -> None:
        """One round of power iteration, with the largest eigenvalues kept first."""
        state = self.state[weight]
        for axis, basis in state["bases"].items():
            image = state["covariances"][axis] @ basis
            order = (basis * image).sum(0).argsort(descending=True)
            state["squares"].copy_(state["squares"].index_select(axis, order))
            basis.copy_(torch.linalg.qr(image.index_select(1, order))[0])
