"""A surrogate's errors and training curves, as PNG."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator
from torch import Tensor

from heatvae.surrogate.evaluation import Evaluation

_MAPS = {
    "peak_error": "Peak error ({})",
    "field_error": "Worst pixel's error ({})",
    "kl": "KL divergence",
    "posterior_spread": "Posterior spread",
}
_STAGES = {"ae": "AE", "vae": "VAE"}
_CURVES = {
    "mse": "Mean squared error ({}²)",
    "peak_error_max": "Worst peak error ({})",
    "kl": "KL divergence",
}


def errors_png(model: Any, evaluation: Evaluation) -> bytes:
    """One dot for each test position, with the largest values on top."""
    figure = Figure((10, 8))
    at = evaluation.at.numpy() * 1e3
    for k, (key, title) in enumerate(_MAPS.items()):
        values = getattr(evaluation, key).numpy()
        order = values.argsort()
        axes = _plate_axes(
            figure,
            (0.08 + k % 2 * 0.49, 0.57 - k // 2 * 0.49, 0.31, 0.38),
            title.format(model.unit),
        )
        dots = axes.scatter(
            at[order, 0], at[order, 1], c=values[order], s=min(60, 3e4 / len(at)), linewidths=0,
            vmin=0 if key.endswith("error") else None,
        )  # fmt: skip
        left, right, low, high = _extent(model)
        axes.set(xlim=(left, right), ylim=(low, high), aspect="equal", ylabel="y (mm)")
        figure.colorbar(
            dots,
            figure.add_axes((0.4 + k % 2 * 0.49, 0.57 - k // 2 * 0.49, 0.014, 0.38)),
            ticks=MaxNLocator(4),
        )
    return _png(figure)


def fields_png(model: Any, true: Tensor, predicted: Tensor) -> bytes:
    """The two fields on one colour scale, and their difference."""
    off_plate = model.background[0].isnan().cpu().numpy()
    exact, guess = (
        np.where(off_plate, np.nan, field.detach().float().cpu().numpy())
        for field in (true, predicted)
    )
    hottest, worst = (float(np.nan_to_num(abs(each)).max()) for each in (exact, guess - exact))
    panels = (
        (0.07, exact, "Exact", "inferno", 0, hottest),
        (0.34, guess, "Predicted", "inferno", 0, hottest),
        (0.68, guess - exact, "Predicted − exact", "RdBu_r", -worst, worst),
    )
    figure = Figure((12, 3.7))
    for k, (left, values, title, colours, low, high) in enumerate(panels):
        axes = _plate_axes(figure, (left, 0.14, 0.23, 0.75), f"{title} ({model.unit})")
        image = axes.imshow(
            values,
            colours,
            vmin=low,
            vmax=high,
            origin="lower",
            extent=_extent(model),
            interpolation="nearest",
        )
        if k:
            axes.tick_params(labelleft=False)
            figure.colorbar(
                image, figure.add_axes((left + 0.24, 0.14, 0.012, 0.75)), ticks=MaxNLocator(4)
            )
        else:
            axes.set_ylabel("y (mm)")
    return _png(figure)


def training_png(history: Mapping[str, Sequence[Mapping[str, float]]], unit: str) -> bytes:
    """Validation curves, with the second stage's steps following the first's."""
    figure = Figure((12, 3.5))
    for k, (key, title) in enumerate(_CURVES.items()):
        axes = figure.add_axes((0.06 + k * 0.325, 0.15, 0.265, 0.74))
        start = 0.0
        for colour, (stage, label) in enumerate(_STAGES.items()):
            if not (rows := history.get(stage)):
                continue
            if key in rows[0]:
                steps = [start + row["step"] for row in rows]
                axes.plot(steps, [row[key] for row in rows], f"C{colour}.-", label=label)
            start += rows[-1]["step"]
        values = [value for line in axes.lines for value in np.asarray(line.get_ydata())]
        if values and 0 < 30 * min(values) < max(values):
            axes.set_yscale("log")
            # Plain labels: typesetting powers of ten takes longer than the rest of the picture.
            axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.yaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.set_xlabel("Step")
        axes.set_title(title.format(unit), y=1)
        axes.grid(color="0.9")
        if k == 0:
            axes.legend(loc="upper right", frameon=False)
    return _png(figure)


def _extent(model: Any) -> tuple[float, float, float, float]:
    (left, low), (width, height) = model.domain.plate.window
    return 1e3 * left, 1e3 * (left + width), 1e3 * low, 1e3 * (low + height)


def _plate_axes(figure: Figure, box: tuple[float, float, float, float], title: str) -> Axes:
    """Placed by hand, title included: an automatic layout would triple the drawing time."""
    axes = figure.add_axes(box)
    axes.set_title(title, y=1)
    axes.set_xlabel("x (mm)")
    axes.locator_params(nbins=3)
    return axes


def _png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=100, pil_kwargs={"compress_level": 3})
    return content.getvalue()
