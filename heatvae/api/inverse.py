"""Estimates from sensors, and where the sensors should go."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count as numbers
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatvae.api.engines import CaseLike, as_case, as_settings, named_engine, scoring_engine
from heatvae.case.model import Case, Side
from heatvae.case.refusal import listing
from heatvae.errors import InputError
from heatvae.inverse.cooling import CoolingFit
from heatvae.inverse.estimates import DEVIATIONS, Fit
from heatvae.inverse.knowns import known_case, named_probes
from heatvae.inverse.placement import best_probes
from heatvae.inverse.position import PositionFit
from heatvae.inverse.powers import PowerFit
from heatvae.inverse.readings import Probes, Readings, read_readings
from heatvae.physics.temperatures import heat_sources, probe_sites
from heatvae.report.inference import Inference
from heatvae.report.wording import number
from heatvae.settings import Settings

if TYPE_CHECKING:
    from heatvae.report.sensors import SensorPlan
    from heatvae.surrogate.model import Surrogate

MOST_SENSORS = 500


def thermal_case(given: CaseLike) -> Case:
    if (case := as_case(given)).plate.light:
        raise InputError(f"{case.name}: light: sensors read temperatures. Give a thermal case.")
    return case


class Estimator:
    """A case and the names of the probes that are read, ready for any number of readings."""

    def __init__(
        self,
        case: Case,
        sensors: Sequence[str],
        model: "Surrogate | str | Path | None",
        settings: Settings,
    ) -> None:
        options, by_name = settings.infer, {probe.name: probe for probe in case.probes}
        unread = [name for name in named_probes(case) if name not in sensors]
        case, sought, notes = known_case(case, options)
        case = replace(case, probes=tuple(by_name[name] for name in sensors))
        self.kind, self.notes = options.fit, [*case.notes, *notes]
        if unread:
            self.notes.append(f"The readings have no column for {listing(unread)}.")
        if options.fit == "cooling" and (model is not None or settings.engine == "surrogate"):
            raise InputError(
                "infer.fit=cooling cannot use a surrogate, which was trained for one h. "
                "Leave out --model, or use engine=auto."
            )
        self.engine = named_engine(case, settings, model)
        self.fit: Fit
        if options.fit == "cooling":
            face = _cooled_face(case, options.face)
            self.fit = CoolingFit(
                case, lambda c: named_engine(c, settings, None), options.noise, face
            )
        elif options.fit == "position":
            self.fit = PositionFit(case, self.engine, options.noise, sought)
        else:
            self.fit = PowerFit(case, self.engine, options.noise)
        if (error := self._engine_error(case, settings)) > DEVIATIONS * options.noise:
            self.notes.append(
                f"At the stated powers the {self.engine.name} engine may be {number(error, 2)} K "
                "off, which the intervals leave out. Raise infer.noise to allow for it."
            )

    def _engine_error(self, case: Case, settings: Settings) -> float:
        if self.engine.name == "series":
            return 0.0
        sources, power = heat_sources(case)
        if self.engine.exact:
            hottest = float(self.engine.rise(sources, power, sources).abs().max())
            return hottest * (self.engine.error(sources, power) or 0.0)
        engines = self.engine, scoring_engine(case, self.engine, settings)
        own, exact = (engine.rise(sources, power, probe_sites(case)) for engine in engines)
        return float((own - exact).abs().max())

    def __call__(self, readings: Readings) -> Inference:
        estimates = self.fit(readings.values)
        return Inference(self.kind, self.fit, self.engine, readings, estimates, self.notes)


def _cooled_face(case: Case, wanted: str) -> Side:
    stronger = "top" if case.plate.top.h > case.plate.bottom.h else "bottom"
    return "top" if (stronger if wanted == "auto" else wanted) == "top" else "bottom"


def infer(
    case: CaseLike,
    readings: str | Path | Mapping[str, Any],
    model: "Surrogate | str | Path | None" = None,
    settings: Settings | None = None,
    **changes: Any,
) -> Inference:
    """Powers, junctions and the peak for each row of `readings`: a table's path, or a mapping of
    probe name to degrees C. Keywords change settings: `infer={"noise": 0.2, "fit": "cooling"}`."""
    case, settings = thermal_case(case), as_settings(settings, changes)
    table = read_readings(readings, Probes(named_probes(case)))
    return Estimator(case, table.sensors, model, settings)(table)


def sensors(
    case: CaseLike,
    count: int,
    model: "Surrogate | str | Path | None" = None,
    settings: Settings | None = None,
    **changes: Any,
) -> "SensorPlan":
    """Where `count` sensors tell the most about the parts' powers and the plate's peak."""
    from heatvae.report.sensors import SensorPlan

    case, settings = thermal_case(case), as_settings(settings, changes)
    if count not in range(1, MOST_SENSORS + 1):
        raise InputError(f"N: {count} sensors cannot be placed. Give 1 to {MOST_SENSORS}.")
    if settings.infer.fit != "power":
        raise InputError("sensors are placed to find powers. Leave out infer.fit.")
    kept = tuple(probe for probe in case.probes if probe.name and settings.sensors.keep)
    known = replace(known_case(case, settings.infer)[0], probes=kept)
    engine = named_engine(known, settings, model)
    # Parts with no power and the keep-outs are still in a sensor's way.
    obstacles = [p for p in case.parts if p.at and p.name not in {k.name for k in known.parts}]
    crowded = replace(known, parts=(*known.parts, *(replace(p, power=(0.0,)) for p in obstacles)))
    found = best_probes(
        replace(crowded, rules=case.rules), engine, int(count), settings.infer.noise,
        settings.sensors.under_parts,
    )  # fmt: skip
    free = (f"T{k}" for k in numbers(1) if f"T{k}" not in {probe.name for probe in kept})
    probes = (*kept, *(replace(p, name=name) for p, name in zip(found, free, strict=False)))

    planned = replace(case, probes=probes)
    names = named_probes(planned)
    estimator = Estimator(planned, names, model, settings)
    if len(case.probes) > len(kept):
        estimator.notes.append("These replace the case's probes; sensors.keep=true adds to them.")
    rises = engine.rise(*heat_sources(known), probe_sites(planned))[0].numpy()
    return SensorPlan(planned, estimator(Readings(case.name, names, case.ambient + rises)))
