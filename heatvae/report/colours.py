"""Colour scales, with no need for matplotlib, which is slow to import."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# Matplotlib's perceptually uniform "inferno", and ColorBrewer's "RdBu" reversed.
HEAT = (
    "000004 0a0722 1e0c45 380962 510e6c 69166e 801f6c 982766 b0315b "
    "c63d4d d94d3d e9612b f47918 fa9407 fcb014 f8cd37 f2ea69 fcffa4"
)
DIFFERENCE = "053061 2166ac 4393c3 92c5de d1e5f0 f7f7f7 fddbc7 f4a582 d6604d b2182b 67001f"


def round_values(low: float, high: float, most: float) -> list[float]:
    """Up to about `most` multiples of 1, 2 or 5 times a power of ten, from `low` to `high`."""
    least = (high - low) / max(most, 1)
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * k for k in (1, 2, 5, 10) if decade * k >= least * (1 - 1e-9))
    return [
        k * step for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    label: str
    colours: str = HEAT

    @property
    def stops(self) -> list[str]:
        return [f"#{colour}" for colour in self.colours.split()]

    def share(self, values: NDArray | float) -> NDArray:
        return np.clip((values - self.low) / (self.high - self.low), 0, 1)

    def ticks(self) -> list[tuple[float, str]]:
        """The share of the bar's length at which each label stands."""
        values = round_values(self.low, self.high, 7)
        return [(float(self.share(value)), f"{value:.10g}") for value in values]

    def image(self, values: NDArray, size: tuple[int, int] | None = None) -> Image.Image:
        """`values[y, x]` with y up: a pixel for each node, or `size` from end node to end node."""
        levels = Image.fromarray((255 * self.share(_spread(values))[::-1]).round().astype(np.uint8))
        if size:
            box = 0.5, 0.5, levels.width - 0.5, levels.height - 0.5
            levels = levels.resize(size, Image.Resampling.BILINEAR, box)
        stops = np.frombuffer(bytes.fromhex(self.colours), np.uint8).reshape(-1, 3)
        along, known = np.linspace(0, 1, 256), np.linspace(0, 1, len(stops))
        palette = np.stack([np.interp(along, known, channel) for channel in stops.T], 1)
        levels.putpalette(palette.round().astype(np.uint8).tobytes())
        return levels


def _spread(values: NDArray) -> NDArray:
    """Nodes just off the plate take a neighbour's value, so that the outline can cut cleanly."""
    for axis in (0, 1, 0, 1) if np.isnan(values).any() else ():
        count = values.shape[axis]
        for step in (-1, 1):
            beside = values.take(np.clip(np.arange(count) + step, 0, count - 1), axis)
            values = np.where(np.isnan(values), beside, values)
    return np.nan_to_num(values)
