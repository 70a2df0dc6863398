"""field.png, drawn with Pillow: matplotlib's import alone would take a quarter of a solve."""

import io
import math
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from heatvae.case.model import Point
from heatvae.report.frame import Mark
from heatvae.report.plan import LABEL_SIZE, SPOTS, STYLES, Panel, Plan, Style
from heatvae.report.wording import is_wide

# Pillow does not smooth lines, so they are drawn this much larger and the picture is then halved.
ZOOM = 2.5
TITLE, FOOTER, NARROWEST = 24, 92, 520
INK, FAINT = "#1f2933", "#616e7c"
_WIDE_FONTS = (
    "NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "msyh.ttc", "PingFang.ttc", "Arial Unicode.ttf",
)  # fmt: skip


def field_png(plan: Plan) -> bytes:
    # A page scrolls, but four panels in one column make an unwieldy picture.
    frame, columns = plan.frame, 2 if len(plan.panels) > 2 else plan.columns
    rows = math.ceil(len(plan.panels) / columns)
    cell = max(frame.width, NARROWEST / columns, 340), frame.height + TITLE
    width, height = cell[0] * columns, cell[1] * rows
    image = Image.new("RGB", (round(width * ZOOM), round((height + FOOTER) * ZOOM)), "white")
    for k, panel in enumerate(plan.panels):
        row, column = divmod(k, columns)
        _panel(_Pen(image, (column * cell[0], row * cell[1] + TITLE)), plan, panel)
    _footer(_Pen(image, (frame.left, height)), plan, width - 2 * frame.left)
    content = io.BytesIO()
    image.reduce(2).save(content, "png", compress_level=2)
    return content.getvalue()


@cache
def _font(size: int, wide: bool) -> Any:
    """Matplotlib's own font, or one of the system's for Chinese, Japanese and Korean."""
    spec = find_spec("matplotlib")
    bundled = Path((spec and spec.origin) or "").parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    for name in (*_WIDE_FONTS * wide, str(bundled)):
        with suppress(OSError):
            return ImageFont.truetype(name, size * ZOOM)
    return ImageFont.load_default(size * ZOOM)


class _Pen:
    """Draws in the plan's pixels, from `corner`."""

    def __init__(self, image: Image.Image, corner: Point) -> None:
        self.image, self.draw, self.corner = image, ImageDraw.Draw(image), corner

    def at(self, x: float, y: float) -> tuple[int, int]:
        return round((self.corner[0] + x) * ZOOM), round((self.corner[1] + y) * ZOOM)

    def text(
        self, x: float, y: float, text: str, anchor: str, size: int = 11, **look: Any
    ) -> float:
        font = _font(size, any(map(is_wide, text)))
        look.setdefault("fill", FAINT)
        self.draw.text(self.at(x, y), text, font=font, anchor=anchor, **look)
        return float(font.getlength(text)) / ZOOM

    def line(self, points: list[Point], colour: str, width: int = 2) -> None:
        self.draw.line([self.at(*point) for point in points], colour, width)

    def fill(self, mark: Mark, colour: str | int) -> None:
        self.draw.polygon([self.at(*point) for point in _corners(mark)], colour)

    def outline(self, mark: Mark, style: Style) -> None:
        corners = _corners(mark)
        closed = [*corners, corners[0]]
        if mark.kind in (*SPOTS, "lattice"):
            self.fill(mark, style.colour)
            self.line(closed, style.colour if mark.kind == "lattice" else INK)
        elif style.dashed and mark.box[2] - mark.box[0] + mark.box[3] - mark.box[1] > 16:
            for dash in _dashes(closed):
                self.line(dash, style.colour)
        else:
            if mark.kind in ("footprint", "over"):  # The hottest colours are nearly white.
                self.line(closed, "#55505a", 5)
            self.line(closed, style.colour, {"edge": 10, "over": 5}.get(mark.kind, 3))


def _corners(mark: Mark) -> list[Point]:
    if mark.points:
        return mark.points
    left, top, right, bottom = mark.box
    x, y, radius = (left + right) / 2, (top + bottom) / 2, (right - left) / 2
    count = min(96, 12 + int(2 * radius))
    turns = (2 * math.pi * k / count for k in range(count))
    return [(x + radius * math.cos(turn), y + radius * math.sin(turn)) for turn in turns]


def _dashes(points: list[Point]) -> list[list[Point]]:
    along = np.cumsum([0, *(math.dist(*pair) for pair in pairwise(points))])
    # A keep-out may reach far beyond the picture.
    ends = np.linspace(0, along[-1], 2 * min(2000, max(2, round(along[-1] / 6))), endpoint=False)
    x, y = (np.interp(ends, along, axis) for axis in zip(*points, strict=True))
    return np.stack([x, y], 1).reshape(-1, 2, 2).tolist()


def _panel(pen: _Pen, plan: Plan, panel: Panel) -> None:
    frame = plan.frame
    left, top, bottom = frame.left, frame.top, frame.top + frame.up
    size = max(1, round(frame.across * ZOOM)), max(1, round(frame.up * ZOOM))
    # Marks are drawn on the plate's own picture, which cuts off what reaches beyond it.
    plate, mask = plan.scale.image(panel.values, size).convert("RGB"), Image.new("1", size)
    on_plate, cutter = _Pen(plate, (-left, -top)), _Pen(mask, (-left, -top))
    cutter.fill(frame.field_area, 1)
    for hole in frame.field_gaps:
        cutter.fill(hole, 0)
    for mark in panel.marks:
        if mark.kind not in (*SPOTS, "edge"):
            on_plate.outline(mark, STYLES[mark.kind])
    pen.image.paste(plate, pen.at(left, top), mask)
    for mark in panel.marks:
        if mark.kind in (*SPOTS, "edge"):
            pen.outline(mark, STYLES[mark.kind])
    for label in panel.labels:
        look = {"fill": "white", "stroke_width": 3, "stroke_fill": INK}
        pen.text(label.x, label.y, label.text, "mm", LABEL_SIZE, **look)
    pen.text(left, -6, ", ".join(filter(None, [panel.title, panel.caption])), "lm", 13, fill=INK)
    for x, text in frame.ticks(0):
        pen.line([(x, bottom + 2), (x, bottom + 6)], FAINT)
        pen.text(x, bottom + 15, text, "mm")
    for y, text in frame.ticks(1):
        pen.line([(left - 6, y), (left - 2, y)], FAINT)
        pen.text(left - 9, y, text, "rm")
    pen.text(left + frame.across / 2, bottom + 31, f"x, y ({frame.case.units})", "mm")


def _footer(pen: _Pen, plan: Plan, room: float) -> None:
    scale, length = plan.scale, min(room - 120, 440)
    ramp = np.tile(np.linspace(scale.low, scale.high, 256), (2, 1))
    pen.image.paste(scale.image(ramp, (round(length * ZOOM), round(12 * ZOOM))), pen.at(0, 6))
    for share, text in scale.ticks():
        pen.line([(share * length, 18), (share * length, 22)], FAINT)
        pen.text(share * length, 30, text, "mm")
    pen.text(length + 12, 12, scale.label, "lm", 12, fill=INK)
    x, y = 0.0, 54
    for kind, style in plan.styles.items():
        if x > room - 100:
            x, y = 0, y + 16
        pen.draw.rectangle([pen.at(x, y - 6), pen.at(x + 20, y + 6)], "#3b1a54")
        if kind in (*SPOTS, "lattice"):
            pen.outline(Mark(kind, (x + 7, y - 3, x + 13, y + 3), []), style)
        else:
            for start, end in ((3, 8), (12, 17)) if style.dashed else ((3, 17),):
                pen.line([(x + start, y), (x + end, y)], style.colour, 3)
        x += 40 + pen.text(x + 25, y, style.meaning, "lm")
