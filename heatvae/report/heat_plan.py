"""The plans of a thermal result."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from heatvae.case.model import SIDES
from heatvae.report.colours import DIFFERENCE, Scale
from heatvae.report.plan import Plan, View, arranged, on_face
from heatvae.report.result import Result
from heatvae.report.wording import shortened


def heat_plan(result: Result, faces: tuple[str, ...] = SIDES) -> Plan:
    """Every known face, and for a search each one before and after."""
    stages = {"After: ": result} if result.detail else {"": result}
    if result.detail and result.detail.before:
        stages = {"Before: ": Result(result.detail.before), **stages}
    views = [
        (stage + title, each, face, values)
        for face in faces
        for stage, each in stages.items()
        for title, values in _face(each, face)
    ]
    low = min(float(np.nanmin(values)) for *_, values in views)
    high = max(float(np.nanmax(values)) for *_, values in views)
    high = max(high, *(each.shown_peak.temperature for each in stages.values()))
    pad = 0.5 * (high - low < 1e-6)
    return _arranged(views, Scale(low - pad, high + pad, "Temperature (°C)"), "°C")


def error_plan(result: Result) -> Plan | None:
    """An approximate engine's field less the exact one."""
    if not result.comparison:
        return None
    guess, exact = map(Result, result.comparison)
    if guess.solution.worst_load != exact.solution.worst_load:
        return None
    views = [
        (title, exact, face, values - true)
        for face in SIDES
        for title, values in _face(guess, face)
        for _, true in _face(exact, face)
    ]
    worst = max(1e-9, *(float(np.nanmax(abs(values))) for *_, values in views))
    scale = Scale(-worst, worst, f"{guess.engine.capitalize()} − exact (K)", DIFFERENCE)
    return _arranged(views, scale, "K")


def _face(result: Result, face: str) -> Iterator[tuple[str, NDArray]]:
    """The face's title and temperatures, if it has a known field of its own."""
    thin, grid = result.case.plate.model == "thin", result.field
    values = grid.temperature if face == "top" else grid.temperature_bottom
    if not (np.isnan(values).all() or (thin and face == "bottom")):
        title = (
            "plate" if thin else "top face" if face == "top" else "bottom face, seen from the top"
        )
        load = result.shown_peak.load_case
        yield title + (f" ({shortened(load, 24)})" if load else ""), values


def _arranged(views: Sequence[tuple[str, Result, str, NDArray]], scale: Scale, unit: str) -> Plan:
    def view(title: str, result: Result, face: str, values: NDArray) -> View:
        peak, parts = result.shown_peak, result.parts
        spots = {"peak": peak.at} if on_face(result.case, peak.side, face) else {}
        caption = f"peak {peak.temperature:.1f} °C" if spots else ""
        urgency = [part.junction if part.power else -math.inf for part in parts]
        over = [k for k, part in enumerate(parts) if (part.margin or 0) < 0]
        return View(title, caption, result.case, face, values, urgency, spots, over)

    return arranged([view(*each) for each in views], scale, unit)
