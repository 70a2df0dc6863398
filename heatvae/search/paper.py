"""The paper's search: Adam on the largest grid node, from the plate's centre, with no rules."""

from contextlib import nullcontext
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn

from heatvae import devices
from heatvae.case.model import Case
from heatvae.physics.engine import Engine
from heatvae.physics.peaks import find_peaks
from heatvae.physics.temperatures import grid_nodes
from heatvae.search.budget import Budget
from heatvae.search.hottest import Hottest
from heatvae.search.layouts import Layouts
from heatvae.search.objective import Objective
from heatvae.settings import Settings
from heatvae.surrogate.domain import NODES
from heatvae.surrogate.engine import SurrogateEngine

RATE, DECAY, DECAY_EVERY = 0.25, 0.6, 100
# The steps and the rate's floor: for up to three sources, and for more.
FEW, MANY = (1000, 4e-3), (2000, 8e-3)
JITTER = 1e-3


class PaperTask(LightningModule):
    """Positions are in plate lengths from its centre, which on the paper's plate is in metres."""

    middle: Tensor
    extent: Tensor
    limit: Tensor
    x: Tensor
    y: Tensor

    def __init__(self, objective: Objective, starts: int, floor: float, budget: Budget) -> None:
        super().__init__()
        self.objective, self.floor, self.budget = objective, floor, budget
        case = objective.case
        x, y = grid_nodes(case.plate, NODES, NODES)
        extent = x.new_tensor(case.plate.size)
        bodies = [part.turned(part.body or part.size) for part in case.parts if not part.fixed]
        limit = 0.5 - (x.new_tensor(bodies) / 2 + case.rules.margin) / extent
        buffers = {"x": x, "y": y, "middle": x.new_tensor(case.plate.centre), "extent": extent}
        for name, value in (buffers | {"limit": limit}).items():
            self.register_buffer(name, value)
        # Only noise can part sources that start on one spot: the latent's, or else a jitter.
        noise = 0 if isinstance(objective.engine, SurrogateEngine) else JITTER
        self.place = nn.Parameter(noise * torch.randn(starts, objective.count, 2).to(x))
        self.faces = sorted(set(objective.side.tolist()) & set(objective.engine.faces())) or [0]
        self.visited: list[Tensor] = []

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam([self.place], RATE)
        rates = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: max(DECAY ** (step // DECAY_EVERY), self.floor / RATE)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": rates, "interval": "step"}}

    def training_step(self, *_: Any) -> Tensor:
        objective, at = self.objective, self.middle + self.place * self.extent
        parts = objective.footprints(Layouts(at, torch.zeros_like(at[..., 0], dtype=torch.bool)))
        heated = torch.cat([objective.moving_heat, objective.standing_heat])
        sources, power = parts.pick(slice(None), heated), objective.power[:, heated]
        fields = [objective.engine.field(sources, power, self.x, self.y, f) for f in self.faces]
        return torch.cat(fields, 1).nan_to_num(-torch.inf).flatten(1).max(1).values.sum()

    def on_train_batch_end(self, *_: Any) -> None:
        with torch.no_grad():
            self.place.clamp_(-self.limit, self.limit)
            self.visited.append(self.middle + self.place * self.extent)
        self.trainer.should_stop = self.budget.spent(0.8)


def paper_iterates(case: Case, engine: Engine, settings: Settings, budget: Budget) -> Tensor:
    """[steps, starts, N, 2] the movable parts' positions after each step."""
    objective, search = Hottest(case, engine), settings.search
    steps, floor = FEW if objective.count <= 3 else MANY
    task = PaperTask(objective, search.starts or 1, search.lr_floor or floor, budget)
    trainer = devices.quiet_trainer(
        settings.trainer, devices=1, max_epochs=1, logger=False, enable_progress_bar=False
    )
    sampling = engine.sampled() if isinstance(engine, SurrogateEngine) else nullcontext()
    with sampling:
        trainer.fit(task, range(search.steps or steps))
    return torch.stack(task.visited).cpu()


def exact_peaks(case: Case, exact: Engine, at: Tensor) -> Tensor:
    """[B] the continuous peak rise of each layout `at`, [B, N, 2], over all load cases."""
    objective = Hottest(case, exact)
    heated, peaks = objective.power.any(0), []
    for batch in at.split(256):
        parts = objective.footprints(Layouts(batch, torch.zeros(batch.shape[:2], dtype=torch.bool)))
        sources = parts.pick(slice(None), heated)
        by_load = [
            find_peaks(exact, sources, watts, sources)[0] for watts in objective.power[:, heated]
        ]
        peaks.append(torch.cat(by_load, 1).amax(1))
    return torch.cat(peaks)
