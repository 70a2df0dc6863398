"""What every engine supplies. The problem is linear, so a layout's field is a background plus
the sum of its parts' responses; everything else is written once, above this interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from heatvae.case.model import SIDES, Part, Plate


class Footprints(NamedTuple):
    """B layouts of N shapes, in metres. Rotation is folded into `size`; size 0 is a point."""

    at: Tensor  # [B, N, 2]
    size: Tensor  # [B, N, 2]; a disc has its diameter twice
    disc: Tensor  # [B, N] bool
    side: Tensor  # [B, N] long: 0 top, 1 bottom

    @staticmethod
    def of(parts: Sequence[Part]) -> "Footprints":
        """One layout; a part with no position yet is put at the coordinates' zero."""
        at = [part.at or (0.0, 0.0) for part in parts]
        size = [part.turned(part.size) for part in parts]
        return Footprints(
            torch.tensor(at, dtype=torch.float64).reshape(1, -1, 2),
            torch.tensor(size, dtype=torch.float64).reshape(1, -1, 2),
            torch.tensor([[part.disc for part in parts]], dtype=torch.bool),
            torch.tensor([[SIDES.index(part.side) for part in parts]], dtype=torch.long),
        )

    @staticmethod
    def points(at: Tensor, side: Tensor | int = 0) -> "Footprints":
        face = torch.as_tensor(side, device=at.device).expand(at.shape[:-1])
        return Footprints(at, torch.zeros_like(at), torch.zeros_like(face, dtype=torch.bool), face)

    def pick(self, *index: Any) -> "Footprints":
        """Index the leading [B, N] axes of every member alike."""
        return Footprints(*(member[index] for member in self))

    def moved(self, at: Tensor) -> "Footprints":
        """The same shapes at `at`, which may hold more layouts than this does."""
        return Footprints(at, *(member.expand(len(at), *member.shape[1:]) for member in self[1:]))

    def join(self, other: "Footprints") -> "Footprints":
        return Footprints(*(torch.cat(pair, 1) for pair in zip(self, other, strict=True)))


class Engine(nn.Module, ABC):
    """Rises above ambient on one plate. Tensors live in buffers, so `.to(device)` moves them."""

    name: str
    exact = True

    def __init__(self, plate: Plate) -> None:
        super().__init__()
        self.plate = plate

    def check(self, sources: Footprints) -> None:
        """Raise InputError for shapes that this engine cannot answer accurately."""

    def faces(self) -> tuple[int, ...]:
        """The faces with a field of their own that this engine gives; a thin plate has one."""
        return (0,) if self.plate.model == "thin" else (0, 1)

    def background(self, sites: Footprints) -> Tensor:
        """[B, M] mean rise over each site with all parts off."""
        return sites.at.new_zeros(sites.side.shape)

    @abstractmethod
    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        """[B, M, N] mean rise over each site per watt of each source, differentiable in both
        positions."""

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        """[B, C, M] mean rise over each site under C load cases, with `power` [C, N]."""
        heated = torch.einsum("bmn,cn->bcm", self.response(sources, sites), power)
        return heated + self.background(sites)[:, None]

    def field(
        self, sources: Footprints, power: Tensor, x: Tensor, y: Tensor, side: int = 0
    ) -> Tensor:
        """[B, C, Y, X] rise at the nodes of a grid on one face; NaN off the plate."""
        nodes = torch.cartesian_prod(y, x).flip(-1).expand(len(sources.at), -1, 2)
        rise = self.rise(sources, power, Footprints.points(nodes, side))
        return rise.unflatten(-1, (len(y), len(x)))

    def draft(self, sources: Footprints) -> "Engine":
        """A cheaper engine, good to about 1 % for these shapes, to explore many layouts with."""
        return self

    def error(self, sources: Footprints, power: Tensor) -> float | None:
        """Estimated error for one layout as a fraction of its hottest rise, where known."""
        return None

    def heat_out(self, sources: Footprints, power: Tensor) -> dict[str, Tensor]:
        """[C] watts that leave one layout by each path, integrated from its temperatures."""
        return {}
