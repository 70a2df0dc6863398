"""What a surrogate was trained for: one plate, and a range of parts on it."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import shapely
import torch
from torch import Tensor

from heatvae.case.model import SIDES, Case, Plate, Point
from heatvae.errors import InputError
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.temperatures import grid_nodes, heat_sources

NODES = 128
# The loss is in K^2, so the recipes suit peaks of about this many kelvin.
USUAL_PEAK = 20.0
# A map of the unit square onto itself that mixes it well and keeps its area.
SCRAMBLE, REDRAWS = ((13.0, 8.0), (8.0, 5.0)), 200


class Samples(NamedTuple):
    """B single parts, and the face on which each one's field is read."""

    at: Tensor  # [B, 2]
    size: Tensor  # [B, 2]
    disc: Tensor  # [B]
    side: Tensor  # [B]
    face: Tensor  # [B]

    def pick(self, index: Any) -> "Samples":
        return Samples(*(member[index] for member in self))

    def footprints(self) -> Footprints:
        """B layouts of one part."""
        return Footprints(self.at.double(), self.size.double(), self.disc, self.side).pick(
            slice(None), None
        )


@dataclass(frozen=True)
class Domain:
    """Footprints run from `smallest` to `largest`; `discs` and `sides` list what was seen."""

    plate: Plate
    power: float
    smallest: Point
    largest: Point
    discs: tuple[bool, ...]
    sides: tuple[int, ...]

    @staticmethod
    def of(case: Case, engine: Engine, size_range: float = 1.0) -> "Domain":
        sources, power = heat_sources(case)
        if not power.numel():
            raise InputError(f"{case.name}: no part has power, so there is no field to learn.")
        turning = [part.size for part in case.parts if part.heated and part.rotatable]
        turned = sources.size.new_tensor(turning + [size[::-1] for size in turning]).reshape(-1, 2)
        sizes = torch.cat([sources.size[0], turned])
        smallest = sizes.amin(0) / size_range
        largest = torch.minimum(sizes.amax(0) * size_range, sizes.new_tensor(case.plate.size))
        if not torch.equal(smallest, largest):  # Any size in the range may then be turned.
            smallest, largest = smallest.min().expand(2), largest.max().expand(2)
        strongest = sources.pick(slice(None), power.amax(0).argmax()[None])
        strongest = strongest.moved(sizes.new_tensor([[case.plate.centre]]))
        per_watt = float(
            engine.response(strongest, Footprints.points(strongest.at, strongest.side))
        )
        watts = float(power.max())
        if not USUAL_PEAK / 2 <= watts * per_watt <= USUAL_PEAK * 2:
            watts = float(f"{USUAL_PEAK / per_watt:.2g}")
        return Domain(
            case.plate,
            watts,
            (float(smallest[0]), float(smallest[1])),
            (float(largest[0]), float(largest[1])),
            tuple(sources.disc.unique().tolist()),
            tuple(sorted(case.used_faces)),
        )

    @property
    def one_size(self) -> bool:
        return self.smallest == self.largest

    @property
    def conditions(self) -> int:
        """How many inputs follow the position."""
        return 2 * (not self.one_size) + (len(self.discs) > 1) + 2 * (len(self.sides) > 1)

    def grid(self) -> tuple[Tensor, Tensor]:
        return grid_nodes(self.plate, NODES, NODES)

    def extremes(self) -> Footprints:
        """The smallest and largest parts on each side, which set an exact engine's resolution."""
        count = 2 * len(self.sides)
        size = torch.tensor([[self.smallest, self.largest] * len(self.sides)], dtype=torch.float64)
        at = size.new_tensor(self.plate.centre).expand(1, count, 2)
        side = torch.tensor([self.sides]).repeat_interleave(2, 1)
        return Footprints(at, size, torch.full((1, count), self.discs[0]), side)

    def samples(self, draws: Tensor, spill: float = 0.0) -> Samples:
        """Parts from [B, 7] numbers. The first two run from 0 to 1 as a part slides from edge to
        edge; the others, in [0, 1), choose its size, shape, side and face. A part that
        leaves the outline by more than `spill` of its size is sent elsewhere."""
        smallest, largest = draws.new_tensor(self.smallest), draws.new_tensor(self.largest)
        size = smallest * (largest / smallest) ** draws[:, 2:4]
        disc = torch.tensor(self.discs)[(draws[:, 4] * len(self.discs)).long()]
        side, face = torch.tensor(self.sides)[(draws[:, 5:7] * len(self.sides)).long()].unbind(1)
        extent = draws.new_tensor(self.plate.size)
        size = torch.minimum(size, extent)
        size = torch.where(disc[:, None], size[:, :1].clamp_max(extent.min()), size)
        origin, place = draws.new_tensor(self.plate.origin), draws[:, :2]
        at = origin + size / 2 + (extent - size) * place
        for _ in range(REDRAWS if self.plate.outline else 0):
            astray = ~self._holds(at, size * (1 - 2 * spill))
            if not astray.any():
                break
            place = (place @ place.new_tensor(SCRAMBLE) + draws[:, 5:]) % 1
            at = torch.where(astray[:, None], origin + size / 2 + (extent - size) * place, at)
        return Samples(at, size, disc, side, face)

    def _holds(self, at: Tensor, size: Tensor) -> Tensor:
        origin = at.new_tensor(self.plate.origin)
        box = origin, origin + at.new_tensor(self.plate.size)
        low, high = ((at + sign * size / 2).clamp(*box).T.numpy() for sign in (-1, 1))
        return torch.from_numpy(
            shapely.Polygon(self.plate.outline).covers(shapely.box(*low, *high))
        )

    def check_plate(self, plate: Plate, model: str) -> None:
        ours, theirs = asdict(self.plate), asdict(plate)
        for key in reversed(ours):
            if not _alike(ours[key], theirs[key]):
                name = f"plate.cooling.{key}" if key in SIDES else f"plate.{key}"
                name = name.replace("plate.light", "light")
                raise InputError(
                    f"{model} was trained for another plate: {name} differs. Train one for "
                    "this case with `heatvae train --case CASE`, or use engine=auto."
                )

    def check_parts(self, sources: Footprints, model: str) -> None:
        size = sources.size
        low, high = size.new_tensor(self.smallest), size.new_tensor(self.largest)
        outside = ((size < low * (1 - 1e-6)) | (size > high * (1 + 1e-6))).any(-1)
        sides = range(2) if self.plate.model == "thin" else self.sides
        if outside.any():
            span = _millimetres(self.smallest)
            if not self.one_size:
                span += f" to {_millimetres(self.largest)}"
            cause = f"footprints of {span}, not {_millimetres(size[outside][0].tolist())}"
        elif not set(sources.disc.unique().tolist()) <= set(self.discs):
            cause = "discs only" if self.discs[0] else "rectangles only"
        elif not set(sources.side.unique().tolist()) <= set(sides):
            cause = f"the {SIDES[self.sides[0]]} side only"
        else:
            return
        raise InputError(
            f"{model} was trained for {cause}. Train one for this case with "
            "`heatvae train --case CASE`, or use engine=auto."
        )


def _millimetres(size: Sequence[float]) -> str:
    return f"{size[0] * 1e3:.4g} x {size[1] * 1e3:.4g} mm"


def _alike(ours: Any, theirs: Any) -> bool:
    """Equal but for labels and the rounding that a change of unit brings."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return all(_alike(ours[key], theirs[key]) for key in ours if key != "label")
    if isinstance(ours, tuple) and isinstance(theirs, tuple):
        return len(ours) == len(theirs) and all(map(_alike, ours, theirs))
    if isinstance(ours, int | float) and isinstance(theirs, int | float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-15)
    return bool(ours == theirs)
