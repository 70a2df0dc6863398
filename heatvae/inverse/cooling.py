"""One face's cooling coefficient, from readings at known powers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from heatvae.case.model import SIDES, Case, Cooling, Side
from heatvae.inverse.descent import descend
from heatvae.inverse.estimates import (
    UNRESOLVED,
    Column,
    Estimates,
    Fit,
    Floats,
    Interval,
    temperature_columns,
)
from heatvae.inverse.lattice import Lattice
from heatvae.physics.engine import Engine
from heatvae.physics.temperatures import heat_sources, probe_sites, temperatures

STILL_AIR = 10.0  # W/(m2 K), the start for a face that the case does not cool
FACTORS = 2.0 ** np.arange(10, -10.5, -0.5)


class CoolingFit(Fit):
    """The unknown is the film resistance 1 / (h + the other face's h), in which temperatures
    are nearly linear. `engine_for` builds an engine for the case with another h."""

    def __init__(
        self, case: Case, engine_for: Callable[[Case], Engine], noise: float, face: Side
    ) -> None:
        super().__init__(case, noise)
        self.engine_for, self.face, self.unknowns = engine_for, face, 1
        self.other = getattr(case.plate, SIDES[1 - SIDES.index(face)]).h
        films = 1 / ((getattr(case.plate, face).h or STILL_AIR) * FACTORS + self.other)
        self.start, self.bounds = films[len(films) // 2], films[[0, -1], None]
        self.table = Lattice([films], lambda at: np.array([self._solved(f) for f in at[:, 0]]))
        self.columns = [Column(face, "h", "W/(m2 K)"), *temperature_columns(case)]

    def cooled(self, h: float) -> Case:
        return replace(self.case, plate=replace(self.case.plate, **{self.face: Cooling(h)}))  # type: ignore[arg-type]

    def _solved(self, film: float) -> Floats:
        case = self.cooled(1 / film - self.other)
        engine = self.engine_for(case)
        rises = temperatures(engine, case)
        sensors = engine.rise(*heat_sources(case), probe_sites(case))[0, 0]
        return torch.cat([sensors, rises.junction[0], rises.peak]).detach().numpy()

    def estimate(self, rises: Floats, noise: Floats | None = None) -> Estimates:
        sensors, start = rises.shape[1], np.full((len(rises), 1), self.start)
        found = descend(
            lambda film: self.table(film)[..., :sensors],
            rises, self.noise if noise is None else noise, start, self.bounds,
        )  # fmt: skip
        spread = found.spread(np.ones((len(rises), 1, 1)))
        film = Interval.around(found.unknowns, spread).clipped(*self.bounds)
        h = Interval(*(1 / each - self.other for each in (film.value, film.high, film.low)))
        warm = self.table(found.unknowns)[..., sensors:]
        at_a_bound = (film.low <= self.bounds[0]) | (film.high >= self.bounds[1])
        unresolved = at_a_bound | ((h.high - h.low) / 2 > UNRESOLVED * h.value)
        every = h.join(Interval.around(warm[:, 0], found.spread(warm[:, 1:])))
        return self.judged(every, unresolved, found.residual, found.leverage)

    def pooled(self, readings: Floats) -> tuple[float, float, float]:
        """One h for all these rows, and its interval if their noise is independent."""
        counts = (~np.isnan(readings)).sum(0, keepdims=True)
        means = np.nansum(readings, 0) / np.where(counts, counts, np.nan) - self.case.ambient
        found = self.estimate(means, self.noise / np.sqrt(counts.clip(1)))
        return float(found.value[0, 0]), float(found.low[0, 0]), float(found.high[0, 0])
