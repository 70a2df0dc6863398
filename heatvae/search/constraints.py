"""A case's rules as differentiable spare lengths: a layout is legal where none is negative."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from heatvae.case.geometry import body_shape
from heatvae.case.model import SIDES, Case, Part, Shape
from heatvae.search import distances
from heatvae.search.layouts import Layouts, movable


class Bodies(NamedTuple):
    """One body for each row of a rule."""

    at: Tensor  # [K, 2, B]
    core: Tensor  # [K, 2, B] the half size of its box
    radius: Tensor  # [K, 1]


class Rule(nn.Module):
    """Row k holds between bodies `first[k]` and `second[k]`, with a length `value[k]`."""

    first: Tensor
    second: Tensor
    value: Tensor

    def __init__(self, rows: np.ndarray | list) -> None:
        super().__init__()
        table = torch.tensor(np.reshape(rows, (-1, 3)), dtype=torch.float64)
        self.register_buffer("first", table[:, 0].long())
        self.register_buffer("second", table[:, 1].long())
        self.register_buffer("value", table[:, 2:].contiguous())


class Apart(Rule):
    def forward(self, one: Bodies, other: Bodies) -> Tensor:
        gap = distances.to_box(one.at - other.at, one.core + other.core)
        return gap - (one.radius + other.radius + self.value)


class Near(Rule):
    def forward(self, one: Bodies, other: Bodies) -> Tensor:
        return self.value - distances.length(one.at - other.at)


class InDisc(Rule):
    """Four rows to a part, one for each corner."""

    corners: Tensor

    def __init__(self, rows: list) -> None:
        super().__init__([row for row in rows for _ in range(4)])
        corners = torch.tensor([[1, 1], [1, -1], [-1, 1], [-1, -1]]).repeat(len(rows), 1)
        self.register_buffer("corners", corners[..., None])

    def forward(self, one: Bodies, other: Bodies) -> Tensor:
        corner = one.at + one.core * self.corners
        return other.radius - one.radius - distances.length(corner - other.at)


class ByPolygon(Rule):
    """One row for each part and edge; the parts stay `inside` the polygon, or outside it."""

    start: Tensor
    along: Tensor

    def __init__(self, parts: list[int], polygon: Shape, gap: float, inside: bool) -> None:
        corners = torch.tensor(polygon.polygon, dtype=torch.float64)
        corners = corners[(corners != corners.roll(-1, 0)).any(1)]
        super().__init__([(part, part, gap) for part in parts for _ in corners])
        self.inside, self.edges = inside, len(corners)
        self.register_buffer("start", corners.repeat(len(parts), 1)[..., None])
        self.register_buffer(
            "along", (corners.roll(-1, 0) - corners).repeat(len(parts), 1)[..., None]
        )

    def forward(self, one: Bodies, _: Bodies) -> Tensor:
        gap = distances.box_to_segment(one.at, one.core, self.start, self.along)
        from_centre = distances.to_segment(one.at, self.start, self.along)
        crossings = distances.crosses_ray(one.at, self.start, self.along)
        enclosed = crossings.unflatten(0, (-1, self.edges)).sum(1, keepdim=True) % 2 == 1
        by_part = from_centre.detach().unflatten(0, (-1, self.edges))
        nearest = by_part == by_part.amin(1, keepdim=True)
        astray = (enclosed != self.inside).expand_as(nearest).flatten(0, 1)
        # From the wrong side only the nearest edge pulls, and the others let go.
        way_back = torch.where(nearest.flatten(0, 1), -from_centre - one.core.amin(1), 1e3)
        return torch.where(astray, way_back, gap) - (one.radius + self.value)


class Constraints(nn.Module):
    """Bodies 0 to `count` - 1 are the movable parts; fixed parts and obstacles follow."""

    standing: Tensor  # [S, 2, 1] where the others are
    core: Tensor  # [count + S, 2, 1]
    radius: Tensor  # [count + S, 1]
    area: Tensor  # [2, count, 2] the corners of the box that holds each movable body
    pins: Tensor  # [nets, most pins] bodies, padded by repeating the first
    weights: Tensor  # [nets] summing to 1

    def __init__(self, case: Case) -> None:
        super().__init__()
        order = movable(case)
        self.count, self.length = len(order), math.sqrt(math.prod(case.plate.size))
        order += [index for index, part in enumerate(case.parts) if part.fixed]
        parts, body_of = [case.parts[i] for i in order], {part: k for k, part in enumerate(order)}
        placed = case.placed(
            [part.at or (0, 0) for part in case.parts], [p.rotation for p in case.parts]
        )
        self.shapes = [body_shape(placed.parts[index]) for index in order]
        near = [
            (*sorted(body_of[i] for i in r.between), r.distance) for r in case.rules.max_distance
        ]
        rules = [*self._placement_rules(case, parts), Near([r for r in near if r[0] < self.count])]
        self.rules = nn.ModuleList(rule for rule in rules if len(rule.first))

        at = torch.tensor([shape.at for shape in self.shapes], dtype=torch.float64)
        half = at.new_tensor([shape.size for shape in self.shapes]) / 2
        radius = half[:, :1] * torch.tensor([[shape.disc] for shape in self.shapes])
        self.size = float((2 * half[: self.count].mean(1) + case.rules.clearance).median())
        self.size = max(self.size, self.length / 200)
        self.register_buffer("standing", at[self.count :, :, None])
        self.register_buffer("core", (half - radius)[..., None])
        self.register_buffer("radius", radius)
        areas = np.array([_area(case, part) for part in parts[: self.count]])
        self.register_buffer("area", torch.tensor(areas).transpose(0, 1))

        nets = [
            net for net in case.rules.nets if net.weight and case.rules.max_wirelength is not None
        ]
        if not any(body_of[index] < self.count for net in nets for index in net.parts):
            nets = []
        most, total = max((len(net.parts) for net in nets), default=0), sum(n.weight for n in nets)
        pins = [[body_of[i] for i in (net.parts + net.parts[:1] * most)[:most]] for net in nets]
        self.register_buffer("pins", torch.tensor(pins, dtype=torch.long))
        self.register_buffer("weights", at.new_tensor([net.weight / total for net in nets]))
        self.wire_limit = (case.rules.max_wirelength or 0) / total if nets else 0.0

    def _placement_rules(self, case: Case, parts: list[Part]) -> Iterator[Rule]:
        takes = np.array([[p.through or p.side == side for side in SIDES] for p in parts])
        first, second = np.nonzero(np.triu(takes[: self.count] @ takes.T, 1))
        apart = np.column_stack([first, second, np.full(len(first), case.rules.clearance)]).tolist()
        everyone = list(range(self.count))
        obstacles = [(hole, everyone, case.rules.margin) for hole in case.plate.holes]
        for keepout in case.rules.keepouts:
            barred = [
                k for k in everyone if not keepout.side or takes[k, SIDES.index(keepout.side)]
            ]
            obstacles.append((keepout.shape, barred, 0.0))
        for shape, barred, gap in obstacles:
            if shape.polygon:
                yield ByPolygon(barred, shape, gap, inside=False)
            else:
                apart += [(k, len(self.shapes), gap) for k in barred]
                self.shapes.append(shape)
        yield Apart(apart)
        if case.plate.outline:
            outline = Shape(case.plate.centre, case.plate.size, polygon=case.plate.outline)
            yield ByPolygon(everyone, outline, case.rules.margin, inside=True)
        in_discs = []
        for within in dict.fromkeys(part.within for part in parts[: self.count] if part.within):
            held = [k for k in everyone if parts[k].within == within]
            if within.polygon:
                yield ByPolygon(held, within, 0.0, inside=True)
            elif within.disc:
                in_discs += [(k, len(self.shapes), 0.0) for k in held]
                self.shapes.append(within)
        yield InDisc(in_discs)

    def bounds(self, turned: Tensor) -> tuple[Tensor, Tensor]:
        """[B, count, 2] the lowest and highest centres; they cross where a body does not fit."""
        half = self.core[: self.count, :, 0] + self.radius[: self.count]
        half = torch.where(turned[..., None], half.flip(-1), half)
        return self.area[0] + half, self.area[1] - half

    def fits(self, turned: Tensor) -> Tensor:
        low, high = self.bounds(turned)
        return (low <= high + 1e-9 * self.length).all(-1)

    def clamped(self, layouts: Layouts) -> Tensor:
        return torch.clamp(layouts.at, *self.bounds(layouts.turned))

    def centres(self, at: Tensor) -> Tensor:
        return torch.cat([at.permute(1, 2, 0), self.standing.expand(-1, -1, len(at))])

    def rows(self, layouts: Layouts) -> Iterator[tuple[Rule, Bodies, Bodies]]:
        at, core = self.centres(layouts.at), self.core[: self.count]
        core = torch.where(layouts.turned.T[:, None], core.flip(1), core)
        core = torch.cat([core, self.core[self.count :].expand(-1, -1, len(layouts.at))])
        for rule in self.rules:
            assert isinstance(rule, Rule)
            one, other = (
                Bodies(*(member.index_select(0, index) for member in (at, core, self.radius)))
                for index in (rule.first, rule.second)
            )
            yield rule, one, other

    def wire_spare(self, at: Tensor) -> Tensor:
        """[B] per unit of weight, so that it is a distance whatever the weights count."""
        pins = self.centres(at)[self.pins]
        return self.wire_limit - self.weights @ (pins.amax(1) - pins.amin(1)).sum(1)

    def spares(self, layouts: Layouts) -> list[Tensor]:
        """[K, B] for each kind of rule but the bounds."""
        spares = [rule(one, other) for rule, one, other in self.rows(layouts)]
        return [*spares, self.wire_spare(layouts.at)[None]] if len(self.pins) else spares

    def penalty(self, layouts: Layouts) -> Tensor:
        """[B] the summed squares of all shortfalls, in typical body sizes."""
        total = layouts.at.new_zeros(len(layouts.at))
        for spare in self.spares(layouts):
            total = total + spare.clamp_max(0).square().sum(0)
        return total / self.size**2

    def own_shortfall(self, layouts: Layouts) -> Tensor:
        """[B, count] each part's shortfall on the rules that involve no other movable part."""
        low, high = self.bounds(layouts.turned)
        total = torch.maximum(low - layouts.at, layouts.at - high).clamp_min(0).sum(-1).T
        for rule, one, other in self.rows(layouts):
            alone = (rule.second >= self.count) | (rule.second == rule.first)
            total = total.index_add(0, rule.first, -rule(one, other).clamp_max(0) * alone[:, None])
        return total.T

    def linearised(self, layout: Layouts) -> tuple[np.ndarray, sparse.csr_array]:
        """One layout's spares, without the wires, and their slopes against the flat positions."""
        spares, slopes = [np.zeros(0)], [sparse.csr_array((0, 2 * self.count))]
        for rule, one, other in self.rows(layout):
            with torch.enable_grad():
                ends = one.at.requires_grad_(), other.at.requires_grad_()
                spare = rule(one, other)[:, 0]
                gradients = torch.autograd.grad(spare.sum(), ends, materialize_grads=True)
            columns = 2 * torch.stack([rule.first, rule.second], 1)[..., None] + torch.arange(2)
            entries = torch.stack(gradients, 1).flatten().numpy(), columns.flatten().numpy()
            shape = len(spare), 2 * len(self.core)
            matrix = sparse.csr_array((*entries, np.arange(len(spare) + 1) * 4), shape)
            spares.append(spare.detach().numpy())
            slopes.append(matrix[:, : 2 * self.count])
        return np.concatenate(spares), sparse.vstack(slopes, "csr")


def _area(case: Case, part: Part) -> tuple[np.ndarray, np.ndarray]:
    low = np.add(case.plate.origin, case.rules.margin)
    high = np.add(case.plate.origin, case.plate.size) - case.rules.margin
    if part.within is None:
        return low, high
    at, half = np.array(part.within.at), np.array(part.within.size) / 2
    return np.maximum(low, at - half), np.minimum(high, at + half)
