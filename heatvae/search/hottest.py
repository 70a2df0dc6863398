"""The thermal objective, as the largest of many smooth readings: junctions and hot spots."""

from functools import partial

import torch
from torch import Tensor

from heatvae.physics.engine import Footprints
from heatvae.physics.peaks import into_footprint
from heatvae.physics.temperatures import Temperatures, temperatures
from heatvae.search.bounds import lower_bound
from heatvae.search.hot_spots import FIXED_HOT_SPOTS, HotSpotCost, Watched, readings_to_watch
from heatvae.search.layouts import Layouts
from heatvae.search.objective import Objective, Readings, Scored

# Readings further than this share of the rise below the top are left out of a polish.
BAND = 0.3
STENCIL = 0.15  # in half sizes of a part


class Hottest(Objective):
    def score(self, layout: Layouts) -> Scored:
        spots = self.count + FIXED_HOT_SPOTS if self.loads.limit is None else 1
        found = temperatures(self.engine, layout.placed(self.case), spots)
        return Scored(layout, found.objective, found.hottest, found)

    def cost(self, guide: "Hottest", samples: Layouts, starts: int) -> HotSpotCost:
        return HotSpotCost(guide, *readings_to_watch(self, guide, samples), starts)

    def near(self, start: Scored, guide: "Hottest") -> Readings:
        watched, values = self.watch(start.layout, start.found)
        ranked = values.flatten().argsort(descending=True)[: 2 * self.count + 10]
        ranked = ranked[values.flatten()[ranked] > values.max() - BAND * start.scale]
        load, which = ranked // values.shape[1], ranked % values.shape[1]
        slopes = partial(guide.linearised, watched=watched.pick(which), load=load)
        return Readings(values[load, which], torch.zeros_like(load), slopes)

    def bound(self) -> float:
        return lower_bound(self.case, self.engine)

    def sites(self, parts: Footprints, watched: Watched) -> Footprints:
        return _riding(parts.pick(slice(None), watched.part), watched.is_point, watched.place)

    def rise(self, parts: Footprints, sites: Footprints) -> Tensor:
        """[B, C, M]; the fixed parts are the same in every layout, so they are solved once."""
        moving, standing = self.moving_heat, self.standing_heat
        total = -self.engine.background(sites)[:, None] if len(moving) and len(standing) else 0
        if len(moving):
            sources = parts.pick(slice(None), moving)
            total = total + self.engine.rise(sources, self.power[:, moving], sites)
        if len(standing):
            sources = parts.pick(slice(1), standing)
            sources = sources._replace(at=sources.at.detach())
            flat = Footprints(*(member.flatten(0, 1)[None] for member in sites))
            rise = self.engine.rise(sources, self.power[:, standing], flat)[0]
            total = total + rise.unflatten(1, sites.side.shape).transpose(0, 1)
        return torch.as_tensor(total)

    def forward(self, layouts: Layouts, watched: Watched) -> Tensor:
        """[B, C, M] every reading."""
        parts = self.footprints(layouts)
        return self.rise(parts, self.sites(parts, watched)) + watched.shift

    def summits(self, layouts: Layouts, watched: Watched) -> Tensor:
        """[B, C, M] the same, with each hot spot followed to the top of a parabola."""
        parts = self.footprints(layouts)
        hosts = parts.pick(slice(None), watched.part)
        return self._summits(parts, hosts, watched.is_point, watched.place) + watched.shift

    def _summits(
        self, parts: Footprints, hosts: Footprints, is_point: Tensor, place: Tensor
    ) -> Tensor:
        if not is_point.any():
            return self.rise(parts, hosts)
        middle = place.clamp(STENCIL - 1, 1 - STENCIL)
        cross = STENCIL * middle.new_tensor([[0, 0], [-1, 0], [0, -1], [1, 0], [0, 1]])
        fivefold = hosts.pick(slice(None), torch.arange(hosts.at.shape[1])[:, None].expand(-1, 5))
        sites = _riding(fivefold, is_point[..., None], middle[:, :, None] + cross)
        rise = self.rise(parts, Footprints(*(member.flatten(1, 2) for member in sites)))
        centre, low, high = rise.unflatten(-1, (-1, 5)).split([1, 2, 2], -1)
        slope, bend = (high - low) / (2 * STENCIL), (2 * centre - low - high) / STENCIL**2
        vertex = (slope / bend.clamp_min(1e-12)).clamp(-3 * STENCIL, 3 * STENCIL)
        step = into_footprint(middle[:, None] + vertex, hosts.disc[:, None]) - middle[:, None]
        return centre[..., 0] + (step * (slope - bend * step / 2)).sum(-1)

    def linearised(self, layout: Layouts, watched: Watched, load: Tensor) -> tuple[Tensor, Tensor]:
        """[M] one layout's summits, each in load case `load[m]`, and their slopes [M, 2 N].

        Each reading gets its own copy of the layout, so one backward pass gives every slope.
        """
        rows = torch.arange(len(load))
        with torch.enable_grad():
            at = layout.at.repeat(len(rows), 1, 1).requires_grad_()
            parts = self.footprints(Layouts(at, layout.turned.expand(len(rows), -1)))
            hosts = parts.pick(rows[:, None], watched.part[:, None])
            own = watched.is_point[:, None], watched.place.transpose(0, 1)
            values = self._summits(parts, hosts, *own)[rows, load, 0]
            (slopes,) = torch.autograd.grad(values.sum(), at)
        return values.detach() + watched.shift[load, rows], slopes.flatten(1)

    def watch(self, layout: Layouts, found: Temperatures) -> tuple[Watched, Tensor]:
        """Every part's junction and hot spot that counts, and [C, M] their values in `found`."""
        order, loads, ambient = self.order, self.loads, self.case.ambient
        everyone = torch.arange(len(order))
        shift = (loads.power * loads.resistance)[:, order] + ambient
        junction = found.junction[:, order] + ambient
        parts = self.footprints(layout)
        junctions = Watched(everyone, everyone < 0, torch.zeros_like(parts.at), shift)
        if loads.limit is not None:
            limit = loads.limit[order]
            counts = limit.isfinite()
            return junctions._replace(shift=shift - limit).pick(counts), (junction - limit)[
                :, counts
            ]
        worst_load = found.maximum[:, order].argmax(0)
        offset = found.maximum_at[worst_load, order] - parts.at
        place = offset / (parts.size / 2).clamp_min(1e-300)
        points = Watched(everyone, everyone >= 0, place, torch.full_like(shift, ambient))
        heated = self.power.any(0)
        counts = torch.cat([heated & (loads.resistance[order] > 0), heated])
        values = torch.cat([junction, found.maximum[:, order] + ambient], 1)
        return junctions.join(points).pick(counts), values[:, counts]


def _riding(hosts: Footprints, is_point: Tensor, place: Tensor) -> Footprints:
    """Each host's footprint, or a point at `place` on it."""
    at = hosts.at + place * (hosts.size * is_point[..., None] / 2)
    return Footprints(at, hosts.size * ~is_point[..., None], hosts.disc & ~is_point, hosts.side)
