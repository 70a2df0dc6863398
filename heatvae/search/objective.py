"""The objective as the largest of many smooth readings: junctions, and points near hot spots."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from heatvae.case.model import Case
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.peaks import into_footprint
from heatvae.physics.temperatures import Loads, Temperatures
from heatvae.search.layouts import Layouts, movable, oriented

STENCIL = 0.15  # in half sizes of a part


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


class Objective(nn.Module):
    standing: Tensor
    size: Tensor
    disc: Tensor
    side: Tensor
    power: Tensor
    moving_heat: Tensor
    standing_heat: Tensor

    def __init__(self, case: Case, engine: Engine) -> None:
        super().__init__()
        self.case, self.engine, self.loads = case, engine, Loads.of(case)
        order = movable(case)
        self.count = len(order)
        self.order = torch.tensor(order + [i for i, part in enumerate(case.parts) if part.fixed])
        parts = Footprints.of(case.parts).pick(0, self.order)
        power = self.loads.power[:, self.order]
        heated = power.any(0).nonzero()[:, 0]
        buffers = {
            "standing": parts.at[self.count :],
            "size": parts.size,
            "disc": parts.disc,
            "side": parts.side,
            "power": power,
            "moving_heat": heated[heated < self.count],
            "standing_heat": heated[heated >= self.count],
        }
        for name, value in buffers.items():
            self.register_buffer(name, value)

    def footprints(self, layouts: Layouts) -> Footprints:
        count = len(layouts.at)
        at = torch.cat([layouts.at, self.standing.expand(count, -1, -1)], 1)
        turned = nn.functional.pad(layouts.turned, (0, len(self.standing)))
        disc, side = self.disc.expand(count, -1), self.side.expand(count, -1)
        return Footprints(at, oriented(self.size, turned), disc, side)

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
