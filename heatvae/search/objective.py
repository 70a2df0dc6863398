"""What a search asks of its physics. The rules, the moves and the polish need nothing more."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from heatvae.case.model import Case
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.temperatures import Loads
from heatvae.search.layouts import Layouts, movable, oriented


class Scored(NamedTuple):
    layout: Layouts
    value: float  # lower is better
    scale: float  # what tolerances on the value are shares of
    found: Any  # whatever the objective wants back in `near`


class Readings(NamedTuple):
    """M smooth readings near one layout. But for a constant, the objective is the sum over the
    groups of each one's largest reading."""

    values: Tensor  # [M] at that layout
    group: Tensor  # [M] from 0
    linearised: Callable[[Layouts], tuple[Tensor, Tensor]]  # values, and slopes [M, 2 N]


class Cost(nn.Module):
    """The objective of a batch of layouts, made smooth so that gradients can relax them."""

    def __init__(self, objective: "Objective") -> None:
        super().__init__()
        self.objective = objective

    def forward(self, layouts: Layouts, softness: Tensor) -> tuple[Tensor, Tensor]:
        """[B] each: the smooth cost, in shares of the scale, and the objective itself."""
        raise NotImplementedError

    def follow(self, progress: Tensor) -> None:
        """Called after each backward pass, for a cost that has parameters of its own."""


class Objective(nn.Module, ABC):
    """A case on one engine. The movable parts are counted first, then the fixed ones."""

    polishing = 1  # scales how many layouts are polished, and for how long
    standing: Tensor
    size: Tensor
    disc: Tensor
    side: Tensor
    power: Tensor
    moving_heat: Tensor
    standing_heat: Tensor

    def __init__(self, case: Case, engine: Engine) -> None:
        super().__init__()
        self.case, self.engine, self.loads = case, engine, Loads.of(case)
        order = movable(case)
        self.count = len(order)
        self.order = torch.tensor(order + [i for i, part in enumerate(case.parts) if part.fixed])
        parts = Footprints.of(case.parts).pick(0, self.order)
        power = self.loads.power[:, self.order]
        heated = power.any(0).nonzero()[:, 0]
        buffers = {
            "standing": parts.at[self.count :],
            "size": parts.size,
            "disc": parts.disc,
            "side": parts.side,
            "power": power,
            "moving_heat": heated[heated < self.count],
            "standing_heat": heated[heated >= self.count],
        }
        for name, value in buffers.items():
            self.register_buffer(name, value)

    def footprints(self, layouts: Layouts) -> Footprints:
        count = len(layouts.at)
        at = torch.cat([layouts.at, self.standing.expand(count, -1, -1)], 1)
        turned = nn.functional.pad(layouts.turned, (0, len(self.standing)))
        disc, side = self.disc.expand(count, -1), self.side.expand(count, -1)
        return Footprints(at, oriented(self.size, turned), disc, side)

    def draft(self) -> Self:
        """The same on the engine's draft, where it has one."""
        parts = [part for part in self.case.parts if part.heated or part.limit is not None]
        draft = self.engine.draft(Footprints.of(parts))
        return self if draft is self.engine else type(self)(self.case, draft)

    def own_copy(self) -> Self:
        """A copy for a trainer to cast and move. An exact engine may be large, and is shared."""
        engine = self.engine
        return type(self)(self.case, engine if engine.exact else copy.deepcopy(engine))

    @abstractmethod
    def score(self, layout: Layouts) -> Scored:
        """One layout's value, as well as this engine can tell."""

    @abstractmethod
    def cost(self, guide: Self, samples: Layouts, starts: int) -> Cost:
        """For batches of `starts` layouts on `guide`; `samples` are a few typical ones."""

    @abstractmethod
    def near(self, start: Scored, guide: Self) -> Readings:
        """The readings that matter around `start`, with slopes from `guide`."""

    @abstractmethod
    def bound(self) -> float:
        """A value that no legal layout can beat."""
