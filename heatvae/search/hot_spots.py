"""The readings that a thermal search follows while it explores, corrected for the draft's error."""

from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn

from heatvae.physics.engine import Footprints
from heatvae.physics.peaks import into_footprint
from heatvae.search.layouts import Layouts
from heatvae.search.objective import Cost

if TYPE_CHECKING:
    from heatvae.search.hottest import Hottest

FIXED_HOT_SPOTS = 32
CLIMB = (0.2, 0.01)  # a hot spot's first and last step, in half sizes of its part
FLOOR = -20


class Watched(NamedTuple):
    """M readings that ride on parts."""

    part: Tensor  # [M] the movable parts are counted first, then the fixed ones
    is_point: Tensor  # [M] a point on the plate, or else the part's junction
    place: Tensor  # [B, M, 2] a point's offset, in shares of the part's half size
    shift: Tensor  # [C, M] what turns the site's rise into the objective's terms

    def pick(self, index: Tensor) -> "Watched":
        return Watched(
            self.part[index], self.is_point[index], self.place[:, index], self.shift[:, index]
        )

    def join(self, other: "Watched") -> "Watched":
        return Watched(*map(torch.cat, zip(self, other, strict=True), (0, 0, 1, 1)))


class HotSpotCost(Cost):
    """The hot spots ride on their parts and climb as the parts descend, so the peak is read where
    it lies, not at a grid's nodes."""

    objective: "Hottest"
    part: Tensor
    is_point: Tensor
    shift: Tensor

    def __init__(self, guide: "Hottest", watched: Watched, rise: float, starts: int) -> None:
        super().__init__(guide)
        self.rise = rise
        self.place = nn.Parameter(torch.zeros_like(watched.place).repeat(starts, 1, 1))
        for name in ("part", "is_point", "shift"):
            self.register_buffer(name, getattr(watched, name))

    @property
    def watched(self) -> Watched:
        return Watched(self.part, self.is_point, self.place, self.shift)

    def forward(self, layouts: Layouts, softness: Tensor) -> tuple[Tensor, Tensor]:
        readings = self.objective(layouts, self.watched).flatten(1)
        top = readings.detach().amax(1, keepdim=True)
        below = (readings - top) / (self.rise * softness)
        # Under this floor a reading keeps a trace of slope, so that its hot spot still climbs.
        below = below + (FLOOR - below.detach()).clamp_min(0)
        return top[:, 0] / self.rise + softness * below.exp().sum(1).log(), top[:, 0]

    def follow(self, progress: Tensor) -> None:
        assert self.place.grad is not None
        step = CLIMB[0] * (CLIMB[1] / CLIMB[0]) ** progress * self.place.grad.sign()
        self.place.copy_(into_footprint(self.place + step, self.objective.disc[self.part]))
        self.place.grad = None


@torch.no_grad()
def readings_to_watch(
    judge: "Hottest", guide: "Hottest", samples: Layouts
) -> tuple[Watched, float]:
    """The readings that can be the largest, and a typical rise."""
    scored = judge.score(samples.pick(slice(1)))
    watched, values = judge.watch(scored.layout, scored.found)
    rise, values, fixed = scored.scale, values.amax(0), watched.part >= judge.count
    watched = watched._replace(place=watched.place * fixed[:, None])
    hottest_fixed = values[fixed].sort(descending=True).values[:FIXED_HOT_SPOTS]
    watched = watched.pick(~fixed | (values >= (hottest_fixed[-1] if fixed.any() else 0)))
    if judge.loads.limit is None:
        watched = watched.pick(~_outdone(judge, scored.layout, watched, rise))
    if type(guide.engine) is not type(judge.engine):
        error = _steady_share(judge, samples, watched) - _steady_share(guide, samples, watched)
        watched = watched._replace(shift=watched.shift + error.median(0).values)
    return watched, rise


def _own_rise(objective: "Hottest", layouts: Layouts, watched: Watched) -> Tensor:
    """[B, M] per watt, what each reading gets from the part that it rides on."""
    parts, engine = objective.footprints(layouts), objective.engine
    heated = objective.power.any(0)[watched.part]
    own = parts.at.new_zeros(len(layouts.at), len(heated))
    if heated.any():
        hosts, sites = (
            Footprints(*(member[:, heated].flatten(0, 1)[:, None] for member in shapes))
            for shapes in (parts.pick(slice(None), watched.part), objective.sites(parts, watched))
        )
        rise = engine.rise(hosts, own.new_ones(1, 1), sites)[:, 0] - engine.background(sites)
        own[:, heated] = rise.view(len(own), -1)
    return own


def _steady_share(objective: "Hottest", layouts: Layouts, watched: Watched) -> Tensor:
    """[B, C, M] the share of each reading that hardly changes with the layout, which is where a
    draft errs: a movable part's own heat, and all fixed parts' heat on a fixed one."""
    fixed = watched.part >= objective.count
    share = _own_rise(objective, layouts, watched)[:, None] * objective.power[:, watched.part]
    if fixed.any() and len(objective.standing_heat):
        parts, heat = objective.footprints(layouts.pick(slice(1))), objective.standing_heat
        sites = objective.sites(parts, watched.pick(fixed))
        sources = parts.pick(slice(None), heat)
        share[..., fixed] = objective.engine.rise(sources, objective.power[:, heat], sites)
    return share


def _outdone(judge: "Hottest", layout: Layouts, watched: Watched, rise: float) -> Tensor:
    """[M] the junctions that are surely cooler than their own part's hot spot, and the reverse."""
    centre, mean = (
        _own_rise(
            judge, layout, watched._replace(is_point=torch.full_like(watched.is_point, point))
        )[0]
        for point in (True, False)
    )
    crown, resistance = centre - mean, judge.loads.resistance[judge.order][watched.part]
    junction_leads = judge.power.amax(0)[watched.part] * (resistance - 2 * crown) > 0.03 * rise
    outdone = torch.where(watched.is_point, junction_leads, resistance < 0.5 * crown)
    return outdone & (watched.part < judge.count)
