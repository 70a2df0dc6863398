"""The sensor positions that leave the least doubt about the powers and the peak."""

import numpy as np
import shapely
import torch

from heatvae.case.geometry import body_polygon, plate_polygon, shape_polygon
from heatvae.case.model import SIDES, Case, Probe
from heatvae.errors import InputError
from heatvae.inverse.estimates import Floats
from heatvae.inverse.hot_spots import HotSpots, response_table, tiles
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.temperatures import grid_nodes, heat_sources, probe_sites

GRID_NODES = 41  # along the longer side
# Three sites across a footprint span this share of it, which keeps them within a disc.
UNDER_SPAN = 0.5
# The peak counts as this share of all the powers together.
PEAK_WEIGHT = 0.25
MAX_EXCHANGES = 20


def best_probes(
    case: Case, engine: Engine, count: int, noise: float, under_parts: bool
) -> list[Probe]:
    """`count` unnamed probes to add to the case's own."""
    sources, power = heat_sources(case)
    stated, sites = power.amax(0).numpy(), _candidates(case, engine, under_parts)
    if count > sites.side.shape[1]:
        raise InputError(f"N: this plate has room for {sites.side.shape[1]} sensors. Give fewer.")
    # Powers are in shares of the stated ones, each as uncertain as it is large before any reading.
    seen = response_table(engine, sources, sites.join(probe_sites(case)))[:, :-1] * stated / noise
    seen, kept = np.split(seen, [sites.side.shape[1]])
    peak = HotSpots(engine, sources)(stated[None])[0, :-1] * stated
    peak /= max(float(np.linalg.norm(peak)), 1e-100)
    weights = np.eye(len(stated)) / len(stated) + PEAK_WEIGHT * np.outer(peak, peak)
    chosen = _exchanged(seen, np.eye(len(stated)) + kept.T @ kept, weights, count)
    return [Probe(tuple(sites.at[0, k].tolist()), SIDES[sites.side[0, k]]) for k in sorted(chosen)]


def _exchanged(seen: Floats, prior: Floats, weights: Floats, count: int) -> list[int]:
    """Adds the best site `count` times, then moves each to the best one until none moves."""

    def gains(others: list[int]) -> Floats:
        spread = seen @ np.linalg.inv(prior + seen[others].T @ seen[others])
        fall = ((spread @ weights) * spread).sum(1) / (1 + (spread * seen).sum(1))
        fall[others] = -1
        return fall

    chosen: list[int] = []
    for _ in range(count):
        chosen.append(int(gains(chosen).argmax()))
    for _ in range(MAX_EXCHANGES):
        before = chosen.copy()
        for slot in range(count):
            fall = gains(chosen[:slot] + chosen[slot + 1 :])
            if fall.max() > fall[chosen[slot]] * (1 + 1e-6):
                chosen[slot] = int(fall.argmax())
        if chosen == before:
            break
    return chosen


def _candidates(case: Case, engine: Engine, under_parts: bool) -> Footprints:
    """Nine sites at each heated part and a grid, on each face, where a sensor can go."""
    sources, _ = heat_sources(case)
    across, up = (
        max(3, round(GRID_NODES * side / max(case.plate.size))) for side in case.plate.size
    )
    x, y = ((nodes[1:] + nodes[:-1]) / 2 for nodes in grid_nodes(case.plate, across, up))
    near = tiles(sources._replace(size=sources.size * UNDER_SPAN), 3).at[0]
    grid = torch.cartesian_prod(x, y)
    footprints = [body_polygon(part) for part in case.parts if part.heated and part.body]
    grid = grid[~shapely.intersects_xy(shapely.union_all(footprints), grid.numpy())]
    at = torch.cat([near, grid])
    # Four digits of the plate's length are all that anyone can glue a sensor to.
    step = case.unit_length * 10 ** np.floor(np.log10(max(case.plate.size) / case.unit_length) - 3)
    at = ((at / step).round() * step).unique(dim=0)
    taken = {(probe.side, probe.at) for probe in case.probes}

    sites = Footprints.points(at[None, :0])
    for face in range(2) if case.plate.model == "thin" else engine.faces():
        side = SIDES[face]
        blocked = [shape_polygon(k.shape) for k in case.rules.keepouts if k.side in (None, side)]
        blocked += [shapely.Point(point).buffer(step) for where, point in taken if where == side]
        blocked += [
            body_polygon(part)
            for part in case.parts
            if part.at and part.body and (part.side == side or part.through)
            if not (under_parts and part.heated)
        ]
        room = plate_polygon(case.plate).difference(shapely.union_all(blocked))
        free = shapely.contains_xy(room, at.numpy())
        if case.plate.model == "thin":  # Both faces read alike, so the bottom is a second choice.
            taken |= {("bottom", tuple(point)) for point in at[free].tolist()}
        sites = sites.join(Footprints.points(at[None, free], face))
    return sites
