"""From a user's arguments to a case, settings and engines."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatvae.case.load import load_case
from heatvae.case.model import Case, Plate
from heatvae.errors import InputError
from heatvae.physics.cooling import without_spreading
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.images import Images
from heatvae.physics.series import Series
from heatvae.physics.temperatures import heat_sources
from heatvae.settings import Settings, checked

if TYPE_CHECKING:
    from heatvae.surrogate.model import Surrogate

CaseLike = Case | str | Path | Mapping[str, Any]


def as_case(case: CaseLike) -> Case:
    return without_spreading(case if isinstance(case, Case) else load_case(case))


def as_settings(settings: Settings | None, changes: Mapping[str, Any]) -> Settings:
    def merged(base: Any, change: Any) -> Any:
        if not (isinstance(base, dict) and isinstance(change, Mapping)):
            return change
        return base | {key: merged(base.get(key), value) for key, value in change.items()}

    return checked(merged(asdict(settings or Settings()), changes))


def as_model(model: "Surrogate | str | Path | None", settings: Settings) -> "Surrogate":
    from heatvae.surrogate.model import Surrogate

    if isinstance(model, Surrogate):
        return model
    return Surrogate.load(model, settings.model.decoder.get("_target_"))


def exact_engine(plate: Plate, shapes: Footprints, settings: Settings) -> Engine:
    if plate.light:
        if settings.engine not in ("auto", "surrogate"):
            raise InputError(f"engine={settings.engine} is for heat; light takes engine=auto.")
        from heatvae.physics.light import light_engine

        return light_engine(plate, shapes)
    if settings.engine == "series" or (plate.plain and settings.engine != "mesh"):
        return Series(plate, shapes, settings.series.tolerance)
    from heatvae.physics.mesh import Mesh

    return Mesh(plate, shapes)


def named_engine(case: Case, settings: Settings, model: "Surrogate | str | Path | None") -> Engine:
    """The engine that the settings ask for, checked against the case. A model implies its own."""
    sources, _ = heat_sources(case)
    if model is not None and settings.engine not in ("auto", "surrogate"):
        raise InputError(f"engine={settings.engine} takes no model. Leave out one of the two.")
    engine: Engine
    if model is not None or settings.engine == "surrogate":
        from heatvae.surrogate.engine import SurrogateEngine

        engine = SurrogateEngine(as_model(model, settings), case.plate).double()
        engine.check_faces(case.used_faces)
    elif settings.engine == "images" and not case.plate.light:
        engine = Images(case.plate)
    else:
        engine = exact_engine(case.plate, sources, settings)
    if sources.side.numel():
        engine.check(sources)
    elif not engine.exact:
        raise InputError(f"{case.name}: no part has power, so use engine=auto.")
    return engine


def scoring_engine(case: Case, engine: Engine, settings: Settings) -> Engine:
    return engine if engine.exact else exact_engine(case.plate, heat_sources(case)[0], settings)
