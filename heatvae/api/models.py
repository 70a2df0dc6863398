"""Training a surrogate, and measuring one."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatvae.api.engines import CaseLike, as_case, as_model, as_settings, exact_engine
from heatvae.errors import InputError
from heatvae.physics.images import Images
from heatvae.physics.temperatures import heat_sources
from heatvae.report.model_result import ModelResult
from heatvae.settings import MODEL_FILE, Settings
from heatvae.surrogate import evaluation
from heatvae.surrogate.domain import Domain

if TYPE_CHECKING:
    from heatvae.surrogate.model import Surrogate


# A model file is passed around, so it records no folder of the user's.
PATHS = ("cache", "init")


def train(
    out: str | Path, case: CaseLike = "paper-3", settings: Settings | None = None, **changes: Any
) -> ModelResult:
    """Train the AE and then the VAE for a case's plate and parts. Checkpoints, logs and the model
    go into `out`; called again with the same settings, it goes on where it stopped."""
    from heatvae.report.tracking import tracked
    from heatvae.report.training_pictures import FieldPictures
    from heatvae.surrogate.training import Training

    out, case, settings = Path(out), as_case(case), as_settings(settings, changes)
    if settings.engine not in ("auto", "series", "mesh"):
        raise InputError(f"train takes no engine={settings.engine}; see data.fields.")
    if settings.train.init and Path(settings.train.init).resolve() == (out / MODEL_FILE).resolve():
        raise InputError(
            f"train.init: the new model would replace {out / MODEL_FILE}. Give another --out."
        )
    started = time.monotonic()
    exact = exact_engine(case.plate, heat_sources(case)[0], settings)
    domain = Domain.of(case, exact, settings.data.size_range)
    if settings.data.size_range > 1:
        exact = exact_engine(case.plate, domain.extremes(), settings)
    if case.plate.light and settings.data.fields == "images":
        raise InputError("data.fields=images is for heat. Use data.fields=exact for light.")
    teacher = Images(case.plate) if settings.data.fields == "images" else exact
    teacher.check(domain.extremes())
    cache = Path(settings.train.cache) if settings.train.cache else out / "autoencoders"

    with tracked(out, settings, "train", wanted=True) as run:
        callbacks = [FieldPictures()] if run.active else []
        model = Training(domain, teacher, settings, out, cache, run.loggers(), callbacks).run()
        seconds = time.monotonic() - started
        measured = evaluation.evaluate(model, exact, settings.data.test)
        model.record |= {
            "recipe": settings.recipe_name,
            "seed": settings.seed,
            "data": asdict(settings.data),
            "train": {key: v for key, v in asdict(settings.train).items() if key not in PATHS},
            "errors": measured.metrics,
        }
        model.save(out / MODEL_FILE)
        result = ModelResult(model, measured, seconds)
        result.save(out)
        run.log_model(result, out)
    return result


def evaluate(
    model: "Surrogate | str | Path | None" = None, settings: Settings | None = None, **changes: Any
) -> ModelResult:
    """A model's errors against exact physics; None stands for the shipped model."""
    settings = as_settings(settings, changes)
    model = as_model(model, settings)
    exact = exact_engine(model.domain.plate, model.domain.extremes(), settings)
    return ModelResult(model, evaluation.evaluate(model, exact, settings.data.test))
