"""Line charts in pixels, for a template to draw as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from heatvae.report.colours import round_values
from heatvae.report.wording import shortened

# Okabe and Ito's colours, which stay apart for the colour-blind.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
GREY = "#7b8794"
LOG_RATIO = 15  # Positive values that span more than this may get a logarithmic axis.


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


@dataclass(frozen=True)
class Dot:
    x: Any
    y: float
    note: str = ""
    link: str = ""


@dataclass(frozen=True)
class Curve:
    name: str
    colour: str
    line: Sequence[tuple[Any, float]] = ()
    dots: Sequence[Dot] = ()
    dashed: bool = False


class Axis:
    """Linear, logarithmic, or one slot for each value where some are not numbers."""

    def __init__(self, values: Sequence[Any], start: float, end: float, may_log: bool) -> None:
        self.start, self.end, self.values = start, end, list(dict.fromkeys(values))
        self.named = not all(map(is_number, values))
        self.log = may_log and not self.named and 0 < LOG_RATIO * min(values) < max(values)
        self.low, self.high = (end(map(self._position, values)) for end in (min, max))
        span = self.high - self.low
        pad = (
            0.5
            if self.named
            else 0.07 * span
            if span > 1e-7 * abs(self.low)
            else 0.01 * abs(self.low) or 1
        )
        self.low, self.high = self.low - pad, self.high + pad

    def _position(self, value: Any) -> float:
        return self.values.index(value) if self.named else math.log10(value) if self.log else value

    def __call__(self, value: Any) -> float:
        share = (self._position(value) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    def ticks(self, at_values: bool = False) -> list[tuple[float, str]]:
        if self.named:
            most = max(5, 60 // len(self.values))
            return [(self(value), shortened(str(value), most)) for value in self.values]
        if not self.log:
            values = round_values(self.low, self.high, 7)
        elif at_values and len(self.values) < 10:
            values = self.values
        else:
            decades = range(
                math.floor(self.low), math.ceil(self.high), 1 + int(self.high - self.low) // 7
            )
            steps = (1, 2, 5) if self.high - self.low < 2.5 else (1,)
            values = [step * 10.0**decade for decade in decades for step in steps]
            values = [value for value in values if self.low <= math.log10(value) <= self.high]
        return [(self(value), f"{value:.8g}") for value in values]


@dataclass
class Chart:
    """`failures` are crosses along the top, where a value of x gave no y."""

    title: str
    x_label: str
    curves: Sequence[Curve]
    failures: Sequence[Dot] = field(default_factory=list)
    log_x: bool = False
    log_y: bool = False

    width, height, left, right, top, bottom = 520, 300, 62, 510, 24, 254

    def __post_init__(self) -> None:
        points = [(dot.x, dot.y) for curve in self.curves for dot in curve.dots]
        points += [point for curve in self.curves for point in curve.line]
        across = [x for x, _ in points] + [dot.x for dot in self.failures]
        across.sort(key=lambda x: (0, x) if is_number(x) else (1, 0))
        self.x = Axis(across, self.left, self.right, self.log_x)
        self.y = Axis([y for _, y in points], self.bottom, self.top, self.log_y)

    def path(self, curve: Curve) -> str:
        return " ".join(f"{self.x(x):.1f},{self.y(y):.1f}" for x, y in curve.line)
