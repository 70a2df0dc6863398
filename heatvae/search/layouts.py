"""Batches of layouts of a case's movable parts."""

from typing import Any, NamedTuple

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from heatvae.case.model import Case, Part


class Layouts(NamedTuple):
    at: Tensor  # [B, N, 2] in metres
    turned: Tensor  # [B, N]: a quarter turn from the rotation that the case states

    @staticmethod
    def of(case: Case) -> "Layouts":
        """The case's own layout; a part with no position is put at the plate's centre."""
        at = [part.at or case.plate.centre for part in case.parts if not part.fixed]
        places = torch.tensor(at, dtype=torch.float64).reshape(1, -1, 2)
        return Layouts(places, torch.zeros(1, len(at), dtype=torch.bool))

    @staticmethod
    def joined(batches: "list[Layouts]") -> "Layouts":
        return Layouts(*(torch.cat(members) for members in zip(*batches, strict=True)))

    def pick(self, index: Any) -> "Layouts":
        return Layouts(self.at[index], self.turned[index])

    def each(self) -> "list[Layouts]":
        return [self.pick(slice(index, index + 1)) for index in range(len(self.at))]

    def least_moved(self, case: Case) -> "Layouts":
        """The same layout, with twins trading places so that they move least from the case's."""
        kind, order = torch.tensor(kinds(case)), torch.arange(self.at.shape[1])
        distance = torch.cdist(Layouts.of(case).at[0], self.at[0])
        for number in kind.unique():
            twins = (kind == number).nonzero()[:, 0]
            order[twins] = twins[linear_sum_assignment(distance[twins[:, None], twins])[1]]
        return Layouts(self.at[:, order], self.turned[:, order])

    def placed(self, case: Case) -> Case:
        """The case with its movable parts where the first layout has them."""
        at, rotation = [part.at or (0, 0) for part in case.parts], [p.rotation for p in case.parts]
        moves = zip(movable(case), self.at[0].tolist(), self.turned[0].tolist(), strict=True)
        for index, place, turned in moves:
            at[index], rotation[index] = place, (rotation[index] + 90 * turned) % 360
        return case.placed(at, rotation)


def movable(case: Case) -> list[int]:
    return [index for index, part in enumerate(case.parts) if not part.fixed]


def oriented(size: Tensor, turned: Tensor) -> Tensor:
    return torch.where(turned[..., None], size.flip(-1), size)


def can_turn(part: Part) -> bool:
    """Whether a quarter turn is allowed and changes anything."""
    return part.rotatable and any(size and size[0] != size[1] for size in (part.size, part.body))


def kinds(case: Case) -> list[int]:
    """For each movable part, a number shared by the parts that it could trade places with at no
    change to any temperature or rule."""
    rules = case.rules
    tied = {index for rule in rules.max_distance for index in rule.between}
    if rules.max_wirelength is not None:
        tied |= {index for net in rules.nets for index in net.parts}
    numbers: dict[tuple, int] = {}

    def number(index: int, part: Part) -> int:
        shape = part.size, part.disc, part.body, part.round_body, part.rotation % 180
        heat = part.power, part.resistance, part.limit, part.side
        freedom = part.through, part.rotatable, part.within, index if index in tied else None
        return numbers.setdefault((shape, heat, freedom), len(numbers))

    return [number(index, case.parts[index]) for index in movable(case)]
