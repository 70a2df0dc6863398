"""The data module: parts are drawn per step, and their fields are made on the device."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from lightning import LightningDataModule
from lightning.pytorch.utilities import move_data_to_device
from torch import Tensor, nn

from heatvae.settings import DataSettings
from heatvae.surrogate.domain import Domain, Samples
from heatvae.surrogate.fields import EngineFields
from heatvae.surrogate.holdout import random_draws

# Continuous positions reach this far past the edges, so that an edge is no extrapolation.
OVERSHOOT = 0.015
SPILL = 0.2  # Likewise past an outline, as a share of the part's size.
# Where fields are reused, a batch is drawn from this many of the latest ones.
WINDOW = 1536


class Batch(NamedTuple):
    samples: Samples
    fields: Tensor
    noise: Tensor | None


class Drawn(NamedTuple):
    samples: Samples
    noise: Tensor | None = None
    fields: Tensor | None = None


class FieldData(LightningDataModule):
    """A batch depends only on the seed, the stream, the step and the rank, so a resumed run
    equals an unbroken one and every rank has samples of its own. Where fields are slow to make,
    each is used about `reuse` times."""

    def __init__(
        self,
        domain: Domain,
        fields: nn.Module,
        settings: DataSettings,
        *,
        seed: int = 0,
        stream: str = "",
        steps_per_round: int = 100,
        noise_width: int = 0,
        reuse: int = 1,
        ranks: int = 1,
    ) -> None:
        super().__init__()
        self.domain, self.fields, self.settings = domain, fields, settings
        self.entropy = [seed, zlib.crc32(stream.encode())]
        self.steps_per_round, self.noise_width = steps_per_round, noise_width
        self.reuse, self.ranks, self.made = reuse, ranks, dict[int, Batch]()
        self.left_to_step = False  # A replayed step moves and completes its own batch.

    def draw(self, step: int, rank: int = 0) -> Drawn:
        if self.reuse == 1:
            drawn = self._fresh(step, rank)
            if isinstance(self.fields, EngineFields):  # An engine stays on the CPU.
                return drawn._replace(fields=self.fields(drawn.samples))
            return drawn
        count, first = self.settings.batch, step // self.reuse
        window = range(first, first + min(1 + first, max(1, WINDOW // count)))
        self.made = {k: self.made.get(k) or self._with_fields(k, rank) for k in window}
        random = np.random.default_rng([*self.entropy, step, rank, 1])
        batches, rows = np.divmod(random.choice(len(window) * count, count, replace=False), count)
        picked = [
            (*self.made[first + k].samples.pick(row), self.made[first + k].fields[row])
            for k, row in zip(batches.tolist(), rows.tolist(), strict=True)
        ]
        *samples, fields = map(torch.stack, zip(*picked, strict=True))
        return Drawn(Samples(*samples), self._noise(random, count), fields)

    def _with_fields(self, number: int, rank: int) -> Batch:
        return self.completed(Drawn(self._fresh(number, rank).samples))

    def _fresh(self, step: int, rank: int) -> Drawn:
        """The ranks share out one draw, which covers the plate more evenly than one each."""
        random = np.random.default_rng([*self.entropy, step])
        count, grid = self.settings.batch * self.ranks, self.settings.grid
        strata = random.permuted(np.tile(np.arange(count), (7, 1)), axis=1).T
        draws = (strata + random.random((count, 7))) / count  # A Latin hypercube.
        if grid:
            draws[:, :2] = np.floor(draws[:, :2] * grid) / (grid - 1)
        else:
            draws[:, :2] = draws[:, :2] * (1 + 2 * OVERSHOOT) - OVERSHOOT
        own = slice(rank, None, self.ranks)
        samples = self.domain.samples(torch.from_numpy(draws[own]), SPILL)
        return Drawn(samples, self._noise(random, count)[own])

    def _noise(self, random: np.random.Generator, count: int) -> Tensor:
        shape = count, self.noise_width
        return torch.from_numpy(random.standard_normal(shape, dtype=np.float32))

    def train_dataloader(self) -> "_Round":
        return _Round(self)

    def val_dataloader(self) -> "_Batches":
        return self._held_out("validation", self.settings.validation)

    def test_dataloader(self) -> "_Batches":
        return self._held_out("test", self.settings.test)

    def _held_out(self, name: str, count: int) -> "_Batches":
        parts = (self.domain.samples(draws) for draws in random_draws(name, count).split(64))
        made = (self.completed(Drawn(samples)) for samples in parts)
        return _Batches(Drawn(batch.samples, fields=batch.fields) for batch in made)

    def transfer_batch_to_device(self, batch: Drawn, device: torch.device, _: int) -> Batch | Drawn:
        if self.left_to_step and self.trainer and self.trainer.training:
            return batch
        return self.completed(move_data_to_device(batch, device))

    def completed(self, batch: Drawn) -> Batch:
        if batch.fields is not None:
            return Batch(batch.samples, batch.fields, batch.noise)
        device = batch.samples.at.device
        if next(self.fields.buffers()).device != device:
            self.fields.to(device)
        return Batch(batch.samples, self.fields(batch.samples), batch.noise)


class _Batches:
    """Lightning would take a plain list for several loaders."""

    def __init__(self, batches: Iterator[Drawn]) -> None:
        self.batches = list(batches)

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Drawn]:
        return iter(self.batches)


class _Round:
    """The steps from the trainer's present one to the next validation."""

    def __init__(self, data: FieldData) -> None:
        self.data = data

    def __len__(self) -> int:
        return self.data.steps_per_round

    def __iter__(self) -> Iterator[Drawn]:
        trainer = self.data.trainer
        first, rank = (trainer.global_step, trainer.global_rank) if trainer else (0, 0)
        for step in range(first, first + len(self)):
            yield self.data.draw(step, rank)
