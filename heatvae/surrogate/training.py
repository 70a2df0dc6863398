"""Both stages in order, with the first one cached."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from lightning import Callback
from lightning.pytorch.loggers import Logger

from heatvae.errors import HeatvaeError, InputError
from heatvae.physics.engine import Engine
from heatvae.settings import Settings, StageSettings
from heatvae.surrogate import fitting
from heatvae.surrogate.data import FieldData
from heatvae.surrogate.domain import Domain
from heatvae.surrogate.fields import EngineFields, fastest_fields
from heatvae.surrogate.holdout import random_draws
from heatvae.surrogate.model import Surrogate, make_field_encoder
from heatvae.surrogate.plugin import source_digest
from heatvae.surrogate.stages import Autoencoder, BetaVae

# Raise this when a change to the networks or the data makes cached stages unfit for use.
STAGE_VERSION = 1
# How often a field is trained on, where an exact engine has to make each one.
REUSE = 6
SECOND_STAGE_ONLY = ("beta", "kl", "freeze_decoder", "harmonics")


def first_stage_key(domain: Domain, settings: Settings) -> str:
    """A hash of all that affects the AE."""
    target = settings.model.decoder.get("_target_")
    model = {k: v for k, v in asdict(settings.model).items() if k not in SECOND_STAGE_ONLY}
    data = {k: v for k, v in asdict(settings.data).items() if k != "test"}
    schedule = fitting.budgeted(settings.train.ae, settings.train.budget)
    return _digest(
        STAGE_VERSION, asdict(domain), settings.seed, settings.engine, asdict(settings.series),
        model, data, asdict(schedule), target and source_digest(target),
        fitting.precision(settings), settings.trainer.devices,
    )  # fmt: skip


def run_key(domain: Domain, settings: Settings) -> str:
    """A hash of all that affects the trained model."""
    train = {k: v for k, v in asdict(settings.train).items() if k != "cache"}
    if settings.train.init and Path(settings.train.init).is_file():
        train["init"] = hashlib.sha256(Path(settings.train.init).read_bytes()).hexdigest()
    return _digest(first_stage_key(domain, settings), asdict(settings.model), train)


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@dataclass
class Training:
    """One model's training. `folder` takes its checkpoints, and `cache` the shared AEs."""

    domain: Domain
    engine: Engine
    settings: Settings
    folder: Path
    cache: Path
    loggers: Sequence[Logger] = ()
    callbacks: Sequence[Callback] = ()

    def __post_init__(self) -> None:
        exact = EngineFields(self.domain, self.engine)
        self.background, self.fields = exact.background, fastest_fields(self.domain, exact)
        self.slow_fields = self.fields is exact and not self.domain.plate.light
        typical = self.fields(self.domain.samples(random_draws("scale", 64)))
        self.variance = float(typical.var(0).mean())
        peak = float(f"{typical.amax((1, 2)).median():.2g}")
        self.field_scale = peak if self.settings.model.scale_fields else 1.0

    def run(self) -> Surrogate:
        model, history = self._new_model("vae"), {}
        options = self.settings.train
        if options.init:
            self._continue(model, options.init)
        elif options.pretrain:
            autoencoder = self._first_stage()
            model.decoder.load_state_dict(autoencoder.model.decoder.state_dict())
            history["ae"] = autoencoder.history
        vae, data = self.vae(model)
        checkpoint = self.folder / "checkpoints" / f"vae-{run_key(self.domain, self.settings)}.ckpt"
        fitting.fit(vae, data, self.settings, checkpoint, self.loggers, self.callbacks)
        model.record["history"] = history | {"vae": vae.history}
        return model.cpu().eval().requires_grad_(False)

    def autoencoder(self, attempt: int = 0) -> tuple[Autoencoder, FieldData]:
        """The first stage, untrained, and its data."""
        schedule = fitting.budgeted(self.settings.train.ae, self.settings.train.budget)
        model = self._new_model(f"ae{attempt}")
        self._seed(f"encoder{attempt}")
        stage = Autoencoder(make_field_encoder(self.settings.model), model, schedule)
        return stage, self._data(f"ae{attempt}", schedule, 0)

    def vae(self, model: Surrogate | None = None) -> tuple[BetaVae, FieldData]:
        """The second stage, by default on an untrained decoder, and its data."""
        model, options = model or self._new_model("vae"), self.settings.train
        schedule = fitting.budgeted(options.vae, options.budget)
        stage = BetaVae(model, schedule, options.peak_weight, options.pixel_weight)
        return stage, self._data("vae", schedule, self.settings.model.latent)

    def _continue(self, model: Surrogate, path: str) -> None:
        earlier = Surrogate.load(path, self.settings.model.decoder.get("_target_"))
        earlier.domain.check_plate(self.domain.plate, path)
        shapes = ({k: v.shape for k, v in each.state_dict().items()} for each in (model, earlier))
        if next(shapes) != next(shapes) or not torch.allclose(model.bounds, earlier.bounds):
            raise InputError(
                f"train.init: {path} has another network or other parts. Use its settings."
            )
        model.load_state_dict(earlier.state_dict())
        model.record["continues"] = earlier.record

    def _first_stage(self) -> Autoencoder:
        """The cached AE. Whoever holds the lock trains or resumes it, and the others wait."""
        folder = self.cache / first_stage_key(self.domain, self.settings)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            for attempt in range(self.settings.train.restarts + 1):
                stage, data = self.autoencoder(attempt)
                checkpoint = folder / f"attempt-{attempt}.ckpt"
                fitting.fit(stage, data, self.settings, checkpoint, self.loggers, (), self.variance)
                if not fitting.stalled(stage, self.variance):
                    return stage
        raise HeatvaeError(
            f"The autoencoder stalled in each of {attempt + 1} attempts. Raise train.budget or "
            "train.restarts, or change train.ae.lr."
        )

    def _seed(self, stream: str) -> None:
        torch.manual_seed(int(_digest(self.settings.seed, stream), 16))

    def _new_model(self, stream: str) -> Surrogate:
        self._seed(stream)
        model = Surrogate(self.domain, self.settings.model, self.field_scale)
        model.background.copy_(self.background)
        return model

    def _data(self, stream: str, schedule: StageSettings, noise_width: int) -> FieldData:
        return FieldData(
            self.domain,
            self.fields,
            self.settings.data,
            seed=self.settings.seed,
            stream=stream,
            steps_per_round=fitting.steps_per_round(schedule),
            noise_width=noise_width,
            ranks=self.settings.trainer.devices,
            reuse=self.settings.data.reuse or (REUSE if self.slow_fields else 1),
        )
