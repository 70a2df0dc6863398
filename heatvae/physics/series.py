"""The exact engine for uniform rectangles, thin or layered.

A plain cosine series converges slowly for a small part. The impedance is therefore split: its
narrow Gaussians are summed in real space, and the smooth remainder needs few modes.
"""

import math

import torch
from torch import Tensor

from heatvae.case.model import SIDES, Plate
from heatvae.errors import InputError
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.modes import Modes
from heatvae.physics.near import NearField
from heatvae.physics.series_draft import SeriesDraft
from heatvae.physics.stack import impedance

MAX_ASPECT = 2000
# The finest Gaussian, as a share of the smallest footprint.
FINEST_BLUR = 2e-3
MODE_COUNTS = (32, 48, 64, 96, 128, 192, 256, 384, 512)
# Measured costs of one near pair in the peak search, in units of one mode of one part.
NEAR_PAIR_COST = 2500


class Series(Engine):
    """`shapes` sets the resolution; without it, parts down to 1/1000 of the plate are served."""

    name = "series"

    def __init__(
        self,
        plate: Plate,
        shapes: Footprints | None = None,
        tolerance: float = 1e-6,
        modes: int | None = None,
    ) -> None:
        super().__init__(plate)
        if not plate.plain:
            raise InputError(
                "engine=series covers uniform rectangles only, and this plate has an outline, "
                "holes, regions, patches or edges. Use engine=auto."
            )
        if max(plate.size) > MAX_ASPECT * min(plate.size):
            raise InputError(
                f"plate.size: one side is over {MAX_ASPECT} times the other. Check both values."
            )
        self.tolerance = tolerance
        digits = math.log(1 / tolerance)
        self.mode_count = modes or _cheapest_mode_count(plate, shapes, digits)
        # The second term keeps the near field's reach within the plate, so first images suffice.
        cutoff = max(
            math.pi * self.mode_count / math.sqrt(math.prod(plate.size)),
            2 * digits / min(plate.size),
        )
        sizes = shapes.size[shapes.size > 0].tolist() if shapes else []
        self.smallest = min(sizes, default=min(plate.size) / 1000)
        finest = (FINEST_BLUR * self.smallest) ** 2
        self.near = NearField(plate, digits / cutoff**2, finest, tolerance)
        self.far = Modes(plate, cutoff)
        near = self.near.impedance(self.far.along_x, self.far.along_y).numpy()
        self.far.set_impedance(impedance(plate, self.far.squared.numpy()) - near)

    def check(self, sources: Footprints) -> None:
        if (sources.size < self.smallest / 4).any():
            raise InputError("A part is smaller than this engine was built for; pass its shape.")

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        return self.far.response(sources, sites) + self.near.response(sources, sites)

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        return self.far.rise(sources, power, sites) + self.near.rise(sources, power, sites)

    def field(
        self, sources: Footprints, power: Tensor, x: Tensor, y: Tensor, side: int = 0
    ) -> Tensor:
        far = self.far.field(sources, power, x, y, side)
        return far + self.near.field(sources, power, x, y, side)

    def draft(self, sources: Footprints) -> Engine:
        return SeriesDraft(self.plate, sources)

    def error(self, sources: Footprints, power: Tensor) -> float | None:
        """The change under another split and a tighter tolerance, at the strongest parts."""
        if not power.numel():
            return None
        strongest = sources.pick(slice(None), power.amax(0).argsort(descending=True)[:64])
        sites = strongest.join(Footprints.points(strongest.at, strongest.side))
        finer = Series(self.plate, sources, self.tolerance / 30, self.mode_count * 5 // 4)
        rise, better = self.rise(sources, power, sites), finer.rise(sources, power, sites)
        return max(self.tolerance, 2 * float((rise - better).abs().max() / better.max()))

    def heat_out(self, sources: Footprints, power: Tensor) -> dict[str, Tensor]:
        plate = self.plate
        at, size = (sources.at.new_tensor([[pair, pair]]) for pair in (plate.centre, plate.size))
        faces = Footprints.points(at, torch.tensor([[0, 1]]))._replace(size=size)
        watts = self.rise(sources, power, faces)[0] * math.prod(plate.size)
        return {side: getattr(plate, side).h * watts[:, face] for face, side in enumerate(SIDES)}


def _cheapest_mode_count(plate: Plate, shapes: Footprints | None, digits: float) -> int:
    """More modes shorten the near field's reach, which pays where parts crowd."""
    if shapes is None or shapes.side.shape[1] < 50:
        return MODE_COUNTS[1]
    at, size = shapes.at[0], shapes.size[0]
    sample = at[:: max(1, len(at) // 100), None]
    gaps = ((sample - at).abs() - size / 2).amax(-1)

    def cost(modes: int) -> float:
        reach = 2 * digits * math.sqrt(math.prod(plate.size)) / (math.pi * modes)
        neighbours = float((gaps < reach).sum()) / len(sample)
        return modes**2 * (1 + len(at) / 400) + NEAR_PAIR_COST * neighbours

    return min(MODE_COUNTS, key=cost)
