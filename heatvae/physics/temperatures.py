"""A layout's peaks, junctions and objective, from any engine."""

from dataclasses import dataclass

import torch
from torch import Tensor

from heatvae.case.model import SIDES, Case, Plate
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.peaks import find_peaks

BACKGROUND_NODES = 65
PICTURE_CELLS = 256  # along the longer side


@dataclass(frozen=True)
class Loads:
    """A case's numbers as tensors, for C load cases and N parts."""

    power: Tensor  # [C, N]
    resistance: Tensor  # [N]
    limit: Tensor | None  # [N]; a heated part with none takes the highest, an unheated one inf
    heated: Tensor  # indices of the parts that have power

    @staticmethod
    def of(case: Case) -> "Loads":
        parts = case.parts
        power = torch.tensor([part.power for part in parts], dtype=torch.float64)
        power = power.reshape(len(parts), max(1, len(case.load_cases))).T
        limit = None
        if stated := [part.limit for part in parts if part.limit is not None]:
            default = {True: max(stated), False: torch.inf}
            limit = power.new_tensor(
                [default[p.heated] if p.limit is None else p.limit for p in parts]
            )
        resistance = power.new_tensor([part.resistance for part in parts])
        return Loads(power, resistance, limit, power.any(0).nonzero()[:, 0])


@dataclass(frozen=True)
class Temperatures:
    """Rises above ambient in K, for C load cases and N parts."""

    mean: Tensor  # [C, N]
    junction: Tensor  # [C, N]
    maximum: Tensor  # [C, N]
    maximum_at: Tensor  # [C, N, 2]
    peak: Tensor  # [C]
    peak_at: Tensor  # [C, 2]
    peak_side: Tensor  # [C]
    objective: float  # the hottest temperature in C, or minus the smallest margin

    @property
    def hottest(self) -> float:
        """The size of the largest rise, on the plate or in a junction."""
        return float(torch.cat([self.peak, self.junction.flatten()]).abs().max())


def heat_sources(case: Case) -> tuple[Footprints, Tensor]:
    """The heated parts and their powers [C, N]."""
    loads = Loads.of(case)
    return Footprints.of(case.parts).pick(slice(None), loads.heated), loads.power[:, loads.heated]


def probe_sites(case: Case) -> Footprints:
    at = torch.tensor([probe.at for probe in case.probes], dtype=torch.float64).reshape(1, -1, 2)
    sides = [SIDES.index(probe.side) for probe in case.probes]
    return Footprints.points(at, torch.tensor([sides], dtype=torch.long))


def grid_nodes(plate: Plate, across: int, up: int) -> tuple[Tensor, Tensor]:
    """Evenly spaced nodes over the plate's window, edges included."""
    (left, low), (width, height) = plate.window
    return (
        torch.linspace(left, left + width, across, dtype=torch.float64),
        torch.linspace(low, low + height, up, dtype=torch.float64),
    )


def picture_nodes(plate: Plate) -> tuple[Tensor, Tensor]:
    size = plate.window.size
    return grid_nodes(
        plate, *(max(33, 1 + round(PICTURE_CELLS * side / max(size))) for side in size)
    )


@torch.no_grad()
def temperatures(engine: Engine, case: Case, hot_spots: int | None = None) -> Temperatures:
    """With `hot_spots`, only that many of the hottest parts are searched for their maximum, and
    the others report their mean."""
    loads, parts = Loads.of(case), Footprints.of(case.parts)
    sources, power = heat_sources(case)
    mean = engine.rise(sources, power, parts)[0]
    junction = mean + loads.power * loads.resistance

    # By the maximum principle the peak lies under a heated part or where the boundary is warm.
    count, found = len(case.parts), []
    searched = torch.arange(count)
    if hot_spots is not None and hot_spots < count:
        centre = engine.rise(sources, power, Footprints.points(parts.at, parts.side))[0]
        searched = (2 * centre - mean).amax(0).topk(hot_spots).indices
    for watts, means in zip(power, mean, strict=True):
        regions = parts.join(_warm_cells(engine, case, sources, watts))
        chosen = torch.cat([searched, torch.arange(count, regions.side.shape[1])])
        rise, at = (
            torch.cat([means, means.new_zeros(len(chosen) - len(searched))])[None],
            regions.at.clone(),
        )
        rise[:, chosen], at[:, chosen] = find_peaks(
            engine, sources, watts, regions.pick(slice(None), chosen)
        )
        found.append((rise, at, regions.side))
    maximum, at, side = (torch.cat(column) for column in zip(*found, strict=True))
    maximum[:, :count] = torch.maximum(maximum[:, :count], mean)
    peak, hottest = maximum.max(1)
    each = torch.arange(len(power))

    if loads.limit is None:
        objective = case.ambient + float(torch.cat([peak, junction.flatten()]).max())
    else:
        objective = case.ambient + float((junction - loads.limit).max())
    return Temperatures(
        mean, junction, maximum[:, :count], at[:, :count],
        peak, at[each, hottest], side[each, hottest], objective,
    )  # fmt: skip


def _warm_cells(engine: Engine, case: Case, sources: Footprints, watts: Tensor) -> Footprints:
    """The hottest grid node of each face and the hottest point on the edges, as point regions,
    where the plate can be hottest away from its parts."""
    plate = case.plate
    if len(watts) and not any(plate.boundary_rises):
        return Footprints.points(watts.new_zeros(1, 0, 2))
    x, y = grid_nodes(case.plate, BACKGROUND_NODES, BACKGROUND_NODES)
    nodes = torch.cartesian_prod(y, x).flip(-1)
    along = torch.linspace(0, 1, BACKGROUND_NODES, dtype=torch.float64)[:, None]
    marked = [x.new_tensor(e.start).lerp(x.new_tensor(e.end), along) for e in plate.edges]
    marked += [x.new_tensor([patch.shape.at]) for patch in plate.patches]
    best = []
    for side in engine.faces():
        on_plate = ~engine.field(sources, watts[None], x, y, side).flatten().isnan()
        points = Footprints.points(torch.cat([nodes[on_plate], *marked])[None], side)
        best.append(points.at[0, engine.rise(sources, watts[None], points).argmax()])
    return Footprints.points(torch.stack(best)[None], torch.tensor([engine.faces()]))
