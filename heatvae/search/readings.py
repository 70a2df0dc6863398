"""Which readings an exploration follows, and their correction for the draft's error."""

import torch
from torch import Tensor

from heatvae.physics.engine import Footprints
from heatvae.search.layouts import Layouts
from heatvae.search.objective import Objective, Watched
from heatvae.search.polish import FIXED_HOT_SPOTS, Scored


@torch.no_grad()
def readings_to_watch(
    judge: Objective, guide: Objective, samples: Layouts
) -> tuple[Watched, float]:
    """The readings that can be the largest, and a typical rise."""
    scored = Scored.by(judge, samples.pick(slice(1)))
    watched, values = judge.watch(*scored)
    rise, values, fixed = scored.found.hottest, values.amax(0), watched.part >= judge.count
    watched = watched._replace(place=watched.place * fixed[:, None])
    hottest_fixed = values[fixed].sort(descending=True).values[:FIXED_HOT_SPOTS]
    watched = watched.pick(~fixed | (values >= (hottest_fixed[-1] if fixed.any() else 0)))
    if judge.loads.limit is None:
        watched = watched.pick(~_outdone(judge, scored.layout, watched, rise))
    if guide is not judge:
        error = _steady_share(judge, samples, watched) - _steady_share(guide, samples, watched)
        watched = watched._replace(shift=watched.shift + error.median(0).values)
    return watched, rise


def _own_rise(objective: Objective, layouts: Layouts, watched: Watched) -> Tensor:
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


def _steady_share(objective: Objective, layouts: Layouts, watched: Watched) -> Tensor:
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


def _outdone(judge: Objective, layout: Layouts, watched: Watched, rise: float) -> Tensor:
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
