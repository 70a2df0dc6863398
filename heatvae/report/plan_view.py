"""A plan as plan.html draws it, with the values that the pointer reads."""

import base64
import io
from itertools import chain
from typing import Any

import numpy as np

from heatvae.report.pages import png_address
from heatvae.report.plan import STYLES, Panel, Plan


def plan_view(plan: Plan, notes: list[str], notes_before: list[str]) -> dict[str, Any]:
    """The notes are a line about each part, for the layout shown and for the one before."""
    return {
        "plan": plan,
        "styles": STYLES,
        "picture": _panel_picture,
        "samples": _panel_samples,
        "pointer_notes": {"now": notes, "before": notes_before},
    }


def _panel_picture(plan: Plan, panel: Panel) -> str:
    content = io.BytesIO()
    plan.scale.image(panel.values).save(content, "png", compress_level=3)
    return png_address(content.getvalue())


def _panel_samples(plan: Plan, panel: Panel) -> dict[str, Any]:
    """What the pointer reads: 16-bit levels of the colour scale, the highest for off the plate."""
    frame, scale, case = plan.frame, plan.scale, plan.frame.case
    levels = np.nan_to_num(scale.share(panel.values) * 65534, nan=65535).round().astype("<u2")
    return {
        "levels": base64.b64encode(levels.tobytes()).decode(),
        "shape": levels.shape,
        "range": [scale.low, scale.high],
        "pixels": [frame.left, frame.top, frame.across, frame.up],
        "plate": [value / case.unit_length for value in chain(*case.plate.window)],
        "units": [case.units, plan.unit],
    }
