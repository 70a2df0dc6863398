"""Each part's power, its junction and the plate's peak, from the readings alone."""

from functools import lru_cache

import numpy as np

from heatvae.case.model import Case
from heatvae.inverse.estimates import (
    UNRESOLVED,
    Column,
    Estimates,
    Fit,
    Flags,
    Floats,
    Interval,
    temperature_columns,
)
from heatvae.inverse.gain import CEILING_DEVIATIONS, Gain
from heatvae.inverse.hot_spots import HotSpots, response_table
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.temperatures import Loads, heat_sources, probe_sites

# The stated powers may be far too low, so a power that warms a part by this much is credible too.
CREDIBLE_RISE = 30.0


class PowerFit(Fit):
    def __init__(self, case: Case, engine: Engine, noise: float) -> None:
        super().__init__(case, noise)
        sources, power = heat_sources(case)
        heated = Loads.of(case).heated.tolist()
        self.stated, self.unknowns = power.amax(0).numpy(), len(heated)
        self.sensors = response_table(engine, sources, probe_sites(case))
        junctions = response_table(engine, sources, Footprints.of(case.parts))
        own = heated, range(len(heated))
        self.scale = np.maximum(2 * self.stated, CREDIBLE_RISE / junctions[own])
        junctions[own] += [case.parts[k].resistance for k in heated]
        self.hot_spots = HotSpots(engine, sources)
        self.gain = lru_cache(maxsize=max(16, 10**7 // self.sensors.size // 4))(self._gain)

        names = [case.parts[k].name for k in heated]
        self.columns = [Column(name, "power", "W") for name in names] + temperature_columns(case)
        totals = []
        for group in self._groups():
            self.groups[len(self.columns)] = group
            self.columns.append(Column("+".join(names[k] for k in group), "total", "W"))
            totals.append(np.isin(np.arange(len(names) + 1), group))
        loads = np.append(self.stated, 1)[None]
        summits = [self.hot_spots.under(tile, loads)[0] for tile in range(len(names))]
        # Each row of `sums` weighs the powers, and ends with a background.
        self.sums = np.vstack([np.eye(len(names), len(names) + 1), junctions, *totals, summits])
        self.cells_per_row = max(400, self.unknowns * max(self.unknowns, len(self.sensors)))

    def _gain(self, present: bytes) -> Gain:
        response = self.sensors[np.frombuffer(present, bool), :-1]
        return Gain(response, self.noise, self.stated, self.scale)

    def _unresolved(self, power: Interval) -> Flags:
        return (power.high - power.low) / 2 > UNRESOLVED * np.maximum(power.value, self.stated)

    def _groups(self) -> list[list[int]]:
        """The parts that all the sensors together cannot tell apart, at the stated powers."""
        gain = self.gain(np.ones(len(self.sensors), bool).tobytes())
        rises = (gain.response @ self.stated)[None]
        power = gain.interval(
            np.eye(self.unknowns), rises, *gain.powers(rises), gain.ceilings(rises)
        )
        vague = np.flatnonzero(self._unresolved(power))
        if len(vague) < 2:
            return []
        from scipy.sparse.csgraph import connected_components

        trade = -gain.correlation[np.ix_(vague, vague)]
        count, label = connected_components(trade > np.maximum(trade.max(1) / 2, 0.02), False)
        groups = [vague[label == each].tolist() for each in range(count)]
        return [group for group in groups if len(group) > 1]

    def estimate(self, rises: Floats) -> Estimates:
        surely_reached = np.nanmax(rises, 1) - CEILING_DEVIATIONS * self.noise
        present, rises = ~np.isnan(rises), rises - self.sensors[:, -1]
        changes = np.flatnonzero((present[1:] != present[:-1]).any(1)) + 1
        runs = list(map(slice, [0, *changes], [*changes, len(rises)]))
        gains = [self.gain(present[run.start].tobytes()) for run in runs]
        read = [rises[run][:, present[run.start]] for run in runs]
        powers = [gain.powers(each) for gain, each in zip(gains, read, strict=True)]
        best = np.vstack([each[1] for each in powers])
        hottest = self.hot_spots(best)

        ends, leverage = np.empty((3, len(rises), len(self.sums) + 1)), np.zeros_like(rises)
        for run, gain, each, power in zip(runs, gains, read, powers, strict=True):
            known = each, *power, gain.ceilings(each)
            ends[:, run, :-1] = gain.interval(self.sums[:, :-1], *known)
            ends[:, run, -1:] = gain.interval(hottest[run, None, :-1], *known)
            leverage[run, present[run.start]] = gain.leverage
        ends[:, :, :-1] += self.sums[:, -1]
        ends[:, :, -1] += hottest[:, -1]
        # Within the interval, another part may be the hottest.
        ends[2, :, -1] = ends[2, :, -1 - self.unknowns :].max(1)
        ends[1, :, -1] = surely_reached.clip(ends[1, :, -1], ends[0, :, -1])
        peak = self.unknowns + len(self.case.parts)
        found = Interval(*ends[:, :, [*range(peak), -1, *range(peak, len(self.columns) - 1)]])

        residual = rises - best @ self.sensors[:, :-1].T
        # A power that is held at zero no longer follows the noise.
        following = (best > 0).sum(1, keepdims=True)
        leverage *= np.minimum(1, following / leverage.sum(1, keepdims=True).clip(1e-9))
        unresolved = self._unresolved(found.pick(slice(self.unknowns)))
        return self.judged(found, unresolved, residual, leverage)
