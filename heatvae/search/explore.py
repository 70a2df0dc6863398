"""Running the layout task, and picking distinct candidates from what it met."""

import copy
import itertools
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from heatvae import devices
from heatvae.case.model import Case
from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.layouts import Layouts, kinds
from heatvae.search.moves import Moves
from heatvae.search.objective import Objective
from heatvae.search.task import STEPS_PER_ROUND, LatticeTask, LayoutTask
from heatvae.settings import Settings

# Two layouts are distinct when some part's distances differ by this share of the plate's length.
DISTINCT = 0.03


class Explored(NamedTuple):
    candidates: Layouts  # the best first
    trace: list[tuple[int, float]]  # the step, and the objective of that round's best layout


def effort(judge: Objective, guide: Objective, settings: Settings) -> tuple[int, int]:
    """How many starts, and how many rounds."""
    count = judge.count
    starts = max(
        4, min(80, max(32, 8 * count), 1300 // count, 200_000 // (count * len(judge.order)))
    )
    rounds = min(2 * count - 2, max(22, 2 * count - 26), 60)
    if not judge.case.plate.plain:  # An irregular plate has more basins.
        rounds *= 3
    if guide is judge:  # With no cheaper draft, every start costs far more.
        starts, rounds = max(4, starts // 3), rounds // 2
    search = settings.search
    rounds = search.steps // STEPS_PER_ROUND if search.steps else rounds
    return search.starts or starts, max(1, rounds)


def build_task(
    judge: Objective, guide: Objective, constraints: Constraints, settings: Settings, budget: Budget
) -> LayoutTask:
    case, moves = judge.case, Moves(judge.case, constraints)
    count, rounds = effort(judge, guide, settings)
    cost = judge.cost(guide.own_copy(), moves.scattered(3), count)
    starts, given = moves.scattered(count), Layouts.of(case)
    on_lattice = case.rules.lattice is not None
    if not on_lattice and count > 1:
        stated = torch.tensor([part.at is not None for part in case.parts if not part.fixed])
        starts.at[0, stated] = given.at[0, stated]
        starts.turned[0, stated & constraints.fits(given.turned)[0]] = False
    task = (LatticeTask if on_lattice else LayoutTask)(
        cost, copy.deepcopy(constraints), moves, starts, rounds=rounds, budget=budget
    )
    # A draft is good to three digits at best, so single precision loses nothing.
    return task if on_lattice or guide.engine.exact else task.float()


def explore(
    judge: Objective, guide: Objective, constraints: Constraints, settings: Settings, budget: Budget
) -> Explored:
    task = build_task(judge, guide, constraints, settings, budget)
    if settings.trainer.compile is True:
        task.step_costs = torch.compile(task.costs, dynamic=False)
    task.replayed = devices.replays(replace(settings.trainer, devices=1))
    endless = budget.timed and settings.search.steps is None
    trainer = devices.quiet_trainer(
        settings.trainer, devices=1, max_epochs=1, logger=False, enable_progress_bar=False
    )
    trainer.fit(task, itertools.count() if endless else range(task.rounds))
    assert task.kept is not None and task.parents is not None
    met = Layouts.joined([task.kept[0], task.parents[0]])
    candidates = Layouts(met.at.cpu().double(), met.turned.cpu())
    values = torch.cat(task.trace).tolist()
    trace = [((number + 1) * STEPS_PER_ROUND, value) for number, value in enumerate(values)]
    return Explored(candidates.pick(distinct(judge.case, candidates)), trace)


def distinct(case: Case, layouts: Layouts) -> list[int]:
    """The layouts unlike all before them, where mirror images and swaps of twins are alike."""
    at = (layouts.at - layouts.at.new_tensor(case.plate.centre)) / max(case.plate.size)
    kind = at.new_tensor(kinds(case))
    to_others = torch.stack([torch.cdist(each, each).mean(1) for each in at])
    features: list[Tensor] = [at.norm(dim=-1), at.abs().amax(-1), 2 * to_others]
    signature = torch.cat([(each + 10 * kind).sort().values for each in features], 1)
    apart = torch.cdist(signature, signature, p=torch.inf) > DISTINCT
    chosen: list[int] = []
    for index in range(len(at)):
        if apart[index, chosen].all():
            chosen.append(index)
    return chosen
