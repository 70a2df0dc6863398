"""The lighting objective: minus the least illuminance on the target over the greatest."""

from functools import partial

import torch
from torch import Tensor

from heatvae.physics.engine import Footprints
from heatvae.physics.lighting import DARK, Extremes, extremes, target_nodes
from heatvae.search.layouts import Layouts
from heatvae.search.objective import Cost, Objective, Readings, Scored

# A polish follows this many of the brightest points for each part, and as many of the darkest.
POINTS_PER_PART = 5
NUDGE = 1e-5  # in plate lengths


class Evenness(Objective):
    polishing = 3  # Its polish is cheap, and gains a hundredth where that of heat gains far less.

    def sources(self, layouts: Layouts) -> tuple[Footprints, Tensor]:
        lit = torch.cat([self.moving_heat, self.standing_heat])
        return self.footprints(layouts).pick(slice(None), lit), self.power[:, lit]

    def score(self, layout: Layouts) -> Scored:
        found = extremes(self.engine, *self.sources(layout))
        return Scored(layout, -found.uniformity, max(found.uniformity, DARK), found)

    def cost(self, guide: "Evenness", samples: Layouts, starts: int) -> Cost:
        return _Contrast(guide)

    def near(self, start: Scored, guide: "Evenness") -> Readings:
        """The logarithms of the brightest points, and minus those of the darkest. Times the
        uniformity, a change in their sum is a change in the objective."""
        found: Extremes = start.found
        most = 20 + POINTS_PER_PART * self.count
        bright, dark = found.bright[:most], found.dark[:most]
        group = (torch.arange(len(bright) + len(dark)) >= len(bright)).long()
        points = Footprints.points(torch.cat([bright, dark])[None])
        slopes = partial(self._linearised, points, start.scale * (1 - 2 * group))
        return Readings(slopes(start.layout)[0], group, slopes)

    @torch.no_grad()
    def _linearised(
        self, points: Footprints, weight: Tensor, layout: Layouts
    ) -> tuple[Tensor, Tensor]:
        """A source's response depends on its own position alone, so nudging all of them at once
        gives every slope."""
        step = NUDGE * max(self.case.plate.size)
        nudges = step * layout.at.new_tensor([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
        nudged = Layouts(layout.at + nudges[:, None], layout.turned.expand(5, -1))
        sources, power = self.sources(nudged)
        shares = self.engine.response(sources, points.moved(points.at.expand(5, -1, -1))) * power
        lux = shares[0].sum(1)
        lux = lux.clamp_min(DARK * lux.max())
        slopes = lux.new_zeros(len(lux), self.count, 2)
        moving = (shares[1:3] - shares[3:])[..., : len(self.moving_heat)]
        slopes[:, self.moving_heat] = moving.permute(1, 2, 0) / (2 * step)
        return weight * lux.log(), (weight / lux)[:, None] * slopes.flatten(1)

    def bound(self) -> float:
        return -1.0


class _Contrast(Cost):
    """The logarithm of the brightest node over the darkest."""

    objective: Evenness
    x: Tensor
    y: Tensor
    inside: Tensor

    def __init__(self, guide: Evenness) -> None:
        super().__init__(guide)
        x, y, inside = target_nodes(guide.case.plate)
        buffers = {"x": x, "y": y, "inside": inside.flatten().nonzero()[:, 0]}
        for name, value in buffers.items():
            self.register_buffer(name, value)

    def forward(self, layouts: Layouts, softness: Tensor) -> tuple[Tensor, Tensor]:
        field = self.objective.engine.field(*self.objective.sources(layouts), self.x, self.y)
        lux = field.flatten(1).index_select(1, self.inside)
        level = lux.clamp_min(DARK * lux.detach().amax(1, keepdim=True)).log()
        ends = torch.stack([level, -level])
        top = ends.detach().amax(2, keepdim=True)
        soft = top[..., 0] + softness * ((ends - top) / softness).clamp_min(-20).exp().sum(2).log()
        return soft.sum(0), -(-top.sum((0, 2))).exp()
