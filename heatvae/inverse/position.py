"""Where one source is and how strong, with the other parts as the case states them."""

import math
from dataclasses import replace

import numpy as np
import torch

from heatvae.case.geometry import plate_polygon
from heatvae.case.limits import MAX_POWER
from heatvae.case.model import Case
from heatvae.inverse.descent import Descent, descend
from heatvae.inverse.estimates import (
    DEVIATIONS,
    UNRESOLVED,
    Column,
    Estimates,
    Fit,
    Floats,
    Interval,
    temperature_columns,
)
from heatvae.inverse.hot_spots import summit, tiles
from heatvae.inverse.lattice import Lattice
from heatvae.inverse.survey import Survey
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.temperatures import Loads, probe_sites, temperatures

NODES_PER_FOOTPRINT, FEWEST_NODES, MOST_NODES = 10, 160, 1500
TILE_NODES = 7
SITES_AT_ONCE = 4096
# A position is unresolved when half its interval is over this share of the plate's length.
VAGUE_POSITION = 0.05


class PositionFit(Fit):
    """The unknowns are the power, x and y of `case.parts[source]`."""

    def __init__(self, case: Case, engine: Engine, noise: float, source: int) -> None:
        super().__init__(case, noise)
        self.engine, self.source, self.unknowns = engine, source, 3
        name, loads = case.parts[source].name, Loads.of(case)
        self.columns = [Column(name, "power", "W"), *(Column(name, k, case.units) for k in "xy")]
        self.columns += temperature_columns(case)
        self.parts, self.heated = Footprints.of(case.parts), loads.heated
        self.others = loads.heated[loads.heated != source]
        self.power, self.resistance = loads.power[0], loads.resistance.numpy()

        axes = self._axes()
        self.bounds = np.array([[0, MAX_POWER], *(axis[[0, -1]] for axis in axes)]).T
        self.sensors = Lattice(axes, self._at_sensors)
        self.warmth = Lattice(axes, self._at_parts, taps=2)
        self.quiet = self._without_source(probe_sites(case))[0]
        rest = replace(case, parts=case.parts[:source] + case.parts[source + 1 :])
        warm = len(self.others) or not case.plate.plain
        self.least_peak = float(temperatures(engine, rest).peak) if warm else 0.0
        self.survey = Survey(self.sensors, plate_polygon(case.plate))
        self.cells_per_row = max(4 * len(self.survey.at), 10 * TILE_NODES**2 * len(self.heated))

    def _axes(self) -> list[Floats]:
        """Every centre that keeps the footprint within the plate's bounding box."""
        plate, size = self.case.plate, self.parts.size[0, self.source].tolist()
        length = max(plate.size)
        step = np.clip(min(size) / NODES_PER_FOOTPRINT, length / MOST_NODES, length / FEWEST_NODES)
        rooms = [max(a - b, 1e-6 * a) for a, b in zip(plate.size, size, strict=True)]
        return [
            middle + np.linspace(-room, room, max(4, math.ceil(room / step) + 1)) / 2
            for middle, room in zip(plate.centre, rooms, strict=True)
        ]

    @torch.no_grad()
    def _per_watt(self, points: Floats, sites: Footprints) -> Floats:
        source = self.parts.pick(slice(None), [self.source]).moved(torch.tensor(points)[:, None])
        return self.engine.response(source, sites)[..., 0].numpy()

    @torch.no_grad()
    def _without_source(self, sites: Footprints) -> Floats:
        flat = Footprints(*(member.flatten(0, 1)[None] for member in sites))
        if len(self.others):
            others = self.parts.pick(slice(None), self.others)
            rise = self.engine.rise(others, self.power[None, self.others], flat)
        else:
            rise = self.engine.background(flat)
        return rise.reshape(sites.side.shape).numpy()

    def _batches(self, points: Floats, sites: int) -> list[Floats]:
        return np.array_split(points, min(len(points), 1 + len(points) * sites // SITES_AT_ONCE))

    def _at_sensors(self, points: Floats) -> Floats:
        sites = probe_sites(self.case)
        return np.vstack(
            [
                self._per_watt(some, sites.moved(sites.at.expand(len(some), -1, 2)))
                for some in self._batches(points, max(16, len(self.case.probes)))
            ]
        )

    def _at_parts(self, points: Floats) -> Floats:
        """Each part's mean and a tile on each heated one: per watt, then without the source."""
        blocks = []
        for some in self._batches(points, TILE_NODES**2 * len(self.heated)):
            at = self.parts.at.repeat(len(some), 1, 1)
            at[:, self.source] = torch.tensor(some)
            parts = self.parts.moved(at)
            sites = parts.join(tiles(parts.pick(slice(None), self.heated), TILE_NODES))
            blocks.append(np.hstack([self._per_watt(some, sites), self._without_source(sites)]))
        return np.vstack(blocks)

    def _model(self, unknowns: Floats) -> Floats:
        return _with_power(self.sensors(unknowns[:, 1:]), unknowns[:, 0])

    def _temperatures(self, found: Descent) -> Interval:
        per_watt, rest = np.split(self.warmth(found.unknowns[:, 1:]), 2, axis=-1)
        count, rows = len(self.case.parts), np.arange(len(rest))[:, None]
        per_watt[:, 0, self.source] += self.resistance[self.source]
        rest[:, 0, self.others] += (self.power.numpy() * self.resistance)[self.others]
        warm = _with_power(per_watt, found.unknowns[:, 0])
        warm[:, [0, 2, 3]] += rest
        grids = warm[:, 0, count:].reshape(-1, TILE_NODES**2)
        nodes, weights = summit(grids)
        tops = (np.take_along_axis(grids, nodes, 1) * weights).sum(1).reshape(len(rest), -1)
        tile = tops.argmax(1)[:, None]
        hottest = count + tile * TILE_NODES**2 + nodes[:, 0].reshape(tops.shape)[rows, tile]
        slopes = np.dstack([warm[:, 1:, :count], warm[rows, 1:, hottest].mT])
        value = np.column_stack([warm[:, 0, :count], tops.max(1).clip(self.least_peak)])
        return Interval.around(value, found.spread(slopes))

    def estimate(self, rises: Floats) -> Estimates:
        rises = rises - self.quiet
        rows, start = self.survey.starts(rises)
        ends = descend(self._model, rises[rows], self.noise, start.clip(*self.bounds), self.bounds)
        # Another minimum that fits about as well as its row's best widens that row's intervals.
        order = np.lexsort([ends.cost, rows])
        best = order[np.searchsorted(rows, rows)]
        gap = abs(ends.unknowns[order] - ends.unknowns[best])
        other = (gap > ends.spread(np.eye(3))[best] / 4).any(1)
        kept = order[(order == best) | other & (ends.cost[order] < ends.cost[best] + DEVIATIONS**2)]
        found, first = Descent(*(m[kept] for m in ends)), np.unique(rows[kept], True)[1]
        own = Interval.around(found.unknowns, found.spread(np.eye(3))).clipped(*self.bounds)
        each = own.join(self._temperatures(found))
        low, high = np.minimum.reduceat(each.low, first), np.maximum.reduceat(each.high, first)
        every = Interval(each.value[first], low, high)

        sizes = np.full((len(rises), 3), VAGUE_POSITION * max(self.case.plate.size))
        sizes[:, 0] = UNRESOLVED * every.value[:, 0].clip(float(self.power[self.source]))
        unresolved = (high - low)[:, :3] / 2 > sizes
        for member in every:
            member[:, 1:3] /= self.case.unit_length
        return self.judged(every, unresolved, found.residual[first], found.leverage[first])


def _with_power(per_watt: Floats, power: Floats) -> Floats:
    """From [R, 3, Q] values and slopes per watt to [R, 4, Q], with the slope in power second."""
    scaled = per_watt * power[:, None, None]
    return np.concatenate([scaled[:, :1], per_watt[:, :1], scaled[:, 1:]], 1)
