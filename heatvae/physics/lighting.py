"""A lit target's darkest and brightest points, mean and uniformity, from any engine."""

import math
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

from heatvae.case.model import Case, Plate, Shape
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.peaks import into_footprint
from heatvae.physics.quadrature import SiteRule
from heatvae.physics.temperatures import heat_sources, picture_nodes, probe_sites

NODES_PER_BEAM = 2
FEWEST_NODES = 17
ZOOMS = 20
MOST_CLIMBED = 1500
# A share of the brightest point that counts as no light at all.
DARK = 1e-12


class Extremes(NamedTuple):
    """`bright` and `dark` hold points [K, 2] of the target, the most extreme first."""

    low: float
    high: float
    dark: Tensor
    bright: Tensor

    @property
    def uniformity(self) -> float:
        return max(0.0, self.low / self.high) if self.high > 0 else 0.0


def _target(plate: Plate) -> Shape:
    assert plate.light is not None
    return plate.light.target


def target_nodes(plate: Plate, fineness: int = 1) -> tuple[Tensor, Tensor, Tensor]:
    """x and y over the target's box, and [Y, X] the nodes on it or within half a step."""
    assert plate.light is not None
    target = plate.light.target
    across, up = (
        torch.linspace(-1, 1, fineness * max(FEWEST_NODES, 1 + math.ceil(steps))).double()
        for steps in (NODES_PER_BEAM * side / plate.light.beam for side in target.size)
    )
    inside = torch.hypot(up[:, None], across) <= (1 + 1 / len(up) if target.disc else 2)
    x, y = (target.at[k] + each * target.size[k] / 2 for k, each in enumerate((across, up)))
    return x, y, inside


@torch.no_grad()
def extremes(engine: Engine, sources: Footprints, power: Tensor) -> Extremes:
    """Every local extreme of a fine grid is followed between the nodes, edges included."""
    target, (x, y, inside) = _target(engine.plate), target_nodes(engine.plate, 2)
    centre, half = x.new_tensor(target.at), x.new_tensor(target.size) / 2
    disc, grid = torch.tensor(target.disc), engine.field(sources, power, x, y)[0, 0]
    places = into_footprint(
        (torch.stack(torch.meshgrid(x, y, indexing="xy"), -1) - centre) / half, disc
    )
    stencil = torch.cartesian_prod(*[x.new_tensor([0, -1, 1])] * 2)
    # No row of nodes follows a disc's rim, so it gets a ring of its own.
    turn = torch.arange(4 * len(x) * target.disc).double() * math.tau / (4 * len(x))
    ring = torch.stack([turn.cos(), turn.sin()], 1)

    def lux(place: Tensor) -> Tensor:
        points = Footprints.points((centre + half * place).view(1, -1, 2))
        return engine.rise(sources, power, points)[0, 0]

    on_ring, ends = lux(ring) if target.disc else turn, []
    for sign in (-1, 1):
        signed = (sign * grid).masked_fill(~inside, -torch.inf)
        local = inside & (signed == max_pool2d(signed[None], 3, 1, 1)[0])
        rim = sign * on_ring
        on_rim = (rim >= rim.roll(1)) & (rim >= rim.roll(-1))
        first = torch.cat([signed[local], rim[on_rim]]).argsort(descending=True)[:MOST_CLIMBED]
        place = torch.cat([places[local], ring[on_rim]])[first]
        step = 1 / x.new_tensor([len(x), len(y)])
        for zoom in range(ZOOMS):
            trial = into_footprint(place[:, None] + step * 0.7**zoom * stencil, disc)
            best, which = (sign * lux(trial)).view(-1, 9).max(1)
            place = trial[torch.arange(len(trial)), which]
        # The nodes that come close follow, as they may be the next extremes.
        values = torch.cat([best, signed[::2, ::2].flatten()])
        order = values.argsort(descending=True, stable=True)[: int(values.isfinite().sum())]
        order = torch.cat([order[order < len(best)], order[order >= len(best)]])
        ranked = torch.cat([place, places[::2, ::2].flatten(0, 1)])[order]
        ends.append((sign * float(best.max()), centre + half * ranked))
    (low, dark), (high, bright) = ends
    return Extremes(low, high, dark, bright)


class Lighting:
    """Everything that can be asked of one layout of LEDs, in lux."""

    def __init__(self, case: Case, engine: Engine) -> None:
        self.case, self.engine = case, engine
        self.sources, self.power = heat_sources(case)
        self.extremes = extremes(engine, self.sources, self.power)

    @property
    def objective(self) -> float:
        return -self.extremes.uniformity

    @cached_property
    def mean(self) -> float:
        target, (x, y, _) = _target(self.case.plate), target_nodes(self.case.plate)
        whole = Footprints.points(x.new_tensor([[target.at]]))
        whole = whole._replace(size=x.new_tensor([[target.size]]), disc=whole.disc | target.disc)
        at, weights = SiteRule(max(len(x), len(y)) + 8).spread(whole)
        return float(torch.cat([*map(self._at, at[0].split(4096, 1))]) @ weights[0, 0])

    @cached_property
    def probes(self) -> Tensor:
        return self._at(probe_sites(self.case).at) if self.case.probes else self.power.new_zeros(0)

    def _at(self, points: Tensor) -> Tensor:
        return self.engine.rise(self.sources, self.power, Footprints.points(points))[0, 0]

    @cached_property
    def field(self) -> tuple[Tensor, Tensor, Tensor]:
        """x, y and the illuminance [Y, X] in the target's plane, over the board and the target."""
        x, y = picture_nodes(self.case.plate)
        return x, y, self.engine.field(self.sources, self.power, x, y)[0, 0]
