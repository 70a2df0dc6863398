"""Everything that can be asked of one layout. Each answer is worked out when first wanted."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from heatvae.case.model import SIDES, Case, Cooling, Side
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.series import Series
from heatvae.physics.temperatures import (
    Loads,
    Temperatures,
    heat_sources,
    picture_nodes,
    probe_sites,
    temperatures,
)

NEIGHBOURS = 5
# Coefficients past these are as good as none, and as good as a held face.
LEAST_H, MOST_H = 1e-3, 1e8


@dataclass(frozen=True)
class Influence:
    """Where each part's mean rise comes from, in K, in its worst load case."""

    own: Tensor  # [N]
    neighbours: Tensor  # [N, K] the parts that add most, strongest first
    added: Tensor  # [N, K]
    background: Tensor  # [N]


@dataclass(frozen=True)
class Field:
    """Rises on a grid in the worst load case; NaN off the plate."""

    x: Tensor
    y: Tensor
    top: Tensor
    bottom: Tensor


class Solution:
    def __init__(self, case: Case, engine: Engine) -> None:
        self.case, self.engine, self.loads = case, engine, Loads.of(case)
        self.sources, self.power = heat_sources(case)
        self.rises: Temperatures = temperatures(engine, case)

    @property
    def objective(self) -> float:
        return self.rises.objective

    @cached_property
    def worst_load(self) -> int:
        """The load case that sets the objective."""
        rises, limit = self.rises, self.loads.limit
        if limit is not None:
            return int((rises.junction - limit).amax(1).argmax())
        return int(torch.cat([rises.peak[:, None], rises.junction], 1).amax(1).argmax())

    @cached_property
    def probes(self) -> Tensor:
        """[C, P]"""
        if not self.case.probes:
            return self.power.new_zeros(len(self.power), 0)
        return self.engine.rise(self.sources, self.power, probe_sites(self.case))[0]

    @cached_property
    def error(self) -> float | None:
        return self.engine.error(self.sources, self.power)

    @cached_property
    def heat_out(self) -> dict[str, float]:
        paths = self.engine.heat_out(self.sources, self.power[self.worst_load, None])
        return {path: float(watts) for path, watts in paths.items()}

    @cached_property
    def background(self) -> Tensor:
        """[N]"""
        parts = Footprints.of(self.case.parts)
        return self.engine.background(parts)[0] if self.case.parts else self.loads.resistance

    @cached_property
    def influence(self) -> Influence:
        parts, heated = Footprints.of(self.case.parts), self.loads.heated
        kept = min(NEIGHBOURS, len(heated))
        own, added = (
            torch.zeros_like(self.background),
            self.power.new_zeros(len(self.case.parts), kept),
        )
        neighbours, worst = added.long(), self.rises.junction.argmax(0)
        for rows in torch.arange(len(own)).split(2048) if kept else ():
            shares = self.engine.response(self.sources, parts.pick(slice(None), rows))[0]
            shares, itself = shares * self.power[worst[rows]], rows[:, None] == heated
            own[rows] = (shares * itself).sum(1)
            added[rows], columns = (shares * ~itself).topk(kept)
            neighbours[rows] = heated[columns]
        return Influence(own, neighbours, added, self.background)

    @cached_property
    def power_factor(self) -> float | None:
        """By how much all powers can be multiplied before the first limit is met."""
        limit, heating = self.loads.limit, self.rises.junction - self.background
        if limit is None or not len(self.loads.heated):
            return None
        factor = float(
            ((limit - self.case.ambient - self.background) / heating.clamp_min(1e-12)).min()
        )
        return max(0.0, factor)

    @property
    def main_face(self) -> Side:
        return "top" if self.case.plate.top.h > self.case.plate.bottom.h else "bottom"

    @cached_property
    def weakest_cooling(self) -> float | None:
        """The least h on the main face that meets all limits, the other face staying as it is.
        It is infinite where none does, and None without limits or the series engine."""
        if (
            self.loads.limit is None
            or not isinstance(self.engine, Series)
            or not self.power.numel()
        ):
            return None
        # The excess is close to linear in the film's resistance, so secants need few solves.
        other = getattr(self.case.plate, SIDES[1 - SIDES.index(self.main_face)]).h

        def excess(film: float) -> float:
            return self._excess(max(1 / film - other, LEAST_H))

        now = 1 / (getattr(self.case.plate, self.main_face).h + other), self.rises.objective
        far = 1 / (other + (LEAST_H if now[1] < 0 else MOST_H))
        ends = [now, (far, excess(far))]
        if ends[0][1] * ends[1][1] > 0:
            return 0.0 if now[1] < 0 else math.inf
        for _ in range(60):  # The Illinois rule; importing SciPy's would add a fifth to a solve.
            (new, at_new), (old, at_old) = ends
            film = (new * at_old - old * at_new) / (at_old - at_new)
            value = excess(film)
            if abs(value) < 1e-5 * self.rises.hottest:
                break
            ends = [(film, value), (old, at_old / 2) if value * at_new > 0 else (new, at_new)]
        return max(1 / film - other, 0.0)

    def _excess(self, h: float) -> float:
        assert isinstance(self.engine, Series) and self.loads.limit is not None
        plate = replace(self.case.plate, **{self.main_face: Cooling(h)})  # type: ignore[arg-type]
        engine = Series(plate, self.sources, self.engine.tolerance, self.engine.mode_count)
        mean = engine.rise(self.sources, self.power, Footprints.of(self.case.parts))[0]
        junction = self.case.ambient + mean + self.loads.power * self.loads.resistance
        return float((junction - self.loads.limit).max())

    @cached_property
    def field(self) -> Field:
        x, y = picture_nodes(self.case.plate)
        power = self.power[self.worst_load, None]
        grids = {
            face: self.engine.field(self.sources, power, x, y, face)[0, 0]
            for face in self.engine.faces()
        }
        known = next(iter(grids.values()))
        other = known if self.case.plate.model == "thin" else torch.full_like(known, torch.nan)
        return Field(x, y, grids.get(0, other), grids.get(1, other))
