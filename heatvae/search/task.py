"""The layout task: many starts as one batch, each relaxed by gradient between jumps."""

import math
from collections.abc import Callable
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn

from heatvae.replay import Replayed
from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.layouts import Layouts
from heatvae.search.moves import Moves
from heatvae.search.objective import Cost

STEPS_PER_ROUND = 30
FIRST_ROUND = 3  # times as long as the others
# From the first step of a round to its last: the step in mean spacings, the softness of the
# maximum as a share of the objective's scale, and the cost of overlap.
RATE, SOFTNESS, STIFFNESS = (0.12, 0.004), (0.01, 0.002), (0.3, 20.0)
WARMTH = 3e-3, 1e-5  # of the jumps on a lattice, likewise
KEPT = 256
# The share of a time budget that goes to exploring; the rest is for the polish.
EXPLORING = 0.65


def _between(ends: tuple[float, float], share: Any) -> Any:
    return ends[0] * (ends[1] / ends[0]) ** share


class LayoutTask(LightningModule):
    """Its parameters are the positions. One training step is one round: jump, relax, select."""

    turned: Tensor

    def __init__(
        self,
        cost: Cost,
        constraints: Constraints,
        moves: Moves,
        starts: Layouts,
        *,
        rounds: int,
        budget: Budget,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.cost, self.constraints, self.moves = cost, constraints, moves
        self.rounds, self.budget = rounds, budget
        self.spacing = constraints.length / math.sqrt(max(4, constraints.count))
        self.at = nn.Parameter(starts.at.clone())
        self.register_buffer("turned", starts.turned.clone())
        self.parents: tuple[Layouts, Tensor] | None = None
        self.kept: tuple[Layouts, Tensor] | None = None
        self.trace: list[Tensor] = []
        self.step_costs: Callable[[Tensor], tuple[Tensor, Tensor, Tensor]] = self.costs
        self.replayed = False

    def configure_optimizers(self) -> Any:
        # The small epsilon lets a part that is far from the hottest one still move away from it.
        self.adam = torch.optim.Adam([self.at], betas=(0.7, 0.95), eps=1e-12, fused=True)
        return self.adam

    def on_train_start(self) -> None:
        if self.replayed:
            self.step = Replayed(self.step, self.device)  # type: ignore[method-assign]

    def costs(self, softness: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[B] each: the smooth cost, the penalty for broken rules, and the objective."""
        layouts = Layouts(self.at, self.turned)
        soft, objective = self.cost(layouts, softness)
        return soft, self.constraints.penalty(layouts), objective

    def relax(self, steps: int, boldness: float) -> None:
        for moment in self.adam.state[self.at].values():
            moment.zero_()
        bounds = torch.stack(self.constraints.bounds(self.turned))
        rate = boldness * RATE[0] * self.spacing, RATE[1] * self.spacing
        shares = torch.linspace(0, 1, steps, device=self.at.device)
        courses = [_between(ends, shares) for ends in (rate, SOFTNESS, STIFFNESS)]
        for step, course in enumerate(torch.stack([*courses, shares], 1)):
            if self.budget.spent(EXPLORING) and (self.kept or step > STEPS_PER_ROUND):
                break
            self.step(course, bounds)

    def step(self, *inputs: Tensor) -> Any:
        """One gradient step. All that differs between steps comes in as tensors, for replay."""
        (rate, softness, stiffness, share), (low, high) = inputs
        soft, penalty, _ = self.step_costs(softness.to(self.at))
        self.at.grad = None
        (soft + stiffness * penalty).sum().backward()
        capturing = self.at.is_cuda and torch.cuda.is_current_stream_capturing()
        self.adam.param_groups[0] |= {"lr": rate, "capturable": capturing}
        self.adam.step()
        with torch.no_grad():
            self.at.clamp_(low, high)
            self.cost.follow(share)

    def score(self) -> tuple[Tensor, Tensor]:
        """[B] to first order what each layout costs once legal, and its present objective."""
        soft, penalty, top = self.costs(self.at.new_full((), SOFTNESS[1]))
        return soft + 2 * STIFFNESS[1] * penalty, top

    def training_step(self, *_: Any) -> None:
        self.round()
        self.trainer.should_stop = self.budget.spent(EXPLORING)

    def round(self) -> None:
        if self.parents is None:
            self.relax(FIRST_ROUND * STEPS_PER_ROUND, 2.0)
        else:
            children = self.parents[0]
            for _ in range(1 + self.constraints.count // 40):
                children = self.moves.jumped(children)
            self.load(children)
            self.relax(STEPS_PER_ROUND, 1.0)
        self.select()

    @torch.no_grad()
    def load(self, layouts: Layouts) -> None:
        self.at.copy_(self.constraints.clamped(layouts))
        self.turned.copy_(layouts.turned)

    @torch.no_grad()
    def select(self) -> None:
        """A child replaces its parent if it is better, and the leaders replace the laggards."""
        score, top = self.score()
        children = Layouts(self.at.detach().clone(), self.turned.clone())
        self.trace.append(top[score.argmin(0, keepdim=True)])
        self.keep(children, score)
        parents, old = self.parents or (children, score)
        rows = torch.arange(len(score), device=score.device)
        survivors = Layouts.joined([parents, children]).pick(rows + len(rows) * (score < old))
        score = torch.minimum(score, old)
        progress = len(self.trace) / self.rounds
        if self.budget.timed:
            progress = self.budget.elapsed / (EXPLORING * self.budget.seconds)
        leaders = max(1, round(len(rows) * _between((1, 0.06), min(1, progress))))
        order = score.argsort()[rows % leaders]
        self.parents = survivors.pick(order), score[order]

    def keep(self, layouts: Layouts, score: Tensor) -> None:
        if self.kept is not None:
            layouts, score = (
                Layouts.joined([self.kept[0], layouts]),
                torch.cat([self.kept[1], score]),
            )
        best = score.argsort()[:KEPT]
        self.kept = layouts.pick(best), score[best]


class LatticeTask(LayoutTask):
    """On a lattice there is no slope to follow, so a round is a run of annealed jumps."""

    def score(self) -> tuple[Tensor, Tensor]:
        soft, penalty, top = self.costs(self.at.new_full((), SOFTNESS[1]))
        layouts = Layouts(self.at, self.turned)
        everyone = self.cost.objective.footprints(layouts).at
        shared = ((self.at[:, :, None] - everyone[:, None]).abs() < self.moves.pitch / 100).all(-1)
        outside = (self.at - self.constraints.clamped(layouts)).abs().sum((1, 2)) / self.spacing
        broken = penalty.sqrt() + outside
        return soft + shared.sum((1, 2)) - self.at.shape[1] + broken + (broken > 1e-4), top

    @torch.no_grad()
    def round(self) -> None:
        if self.parents:
            self.load(self.parents[0])
        score = self.score()[0]
        shares = torch.arange(2 * STEPS_PER_ROUND, device=score.device) / (2 * STEPS_PER_ROUND)
        for warmth in _between(WARMTH, shares):
            score = self.step(score, warmth)
        self.select()

    def step(self, *inputs: Tensor) -> Tensor:
        """One jump, taken or undone; it gives the new scores."""
        score, warmth = inputs
        current = Layouts(self.at.clone(), self.turned.clone())
        trial = self.moves.jumped(current)
        self.load(trial)
        new = self.score()[0]
        taken = new < score + warmth * torch.empty_like(new).exponential_()
        rows = torch.arange(len(new), device=new.device)
        self.load(Layouts.joined([current, trial]).pick(rows + len(rows) * taken))
        return torch.where(taken, new, score)

    def load(self, layouts: Layouts) -> None:
        self.at.copy_(layouts.at)
        self.turned.copy_(layouts.turned)
