"""The look that all figures share."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.typing import ArrayLike, NDArray

from experiments.paper.plate import AXIS, HALF, RADIUS

WIDTH = 9.0
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#555555"
# A node lies in the middle of its pixel.
NODE_EDGE = HALF + (AXIS[1] - AXIS[0]) / 2


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, Any]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def ordered_colours(count: int) -> NDArray:
    return colormaps["viridis"](np.linspace(0, 0.9, count))


def plate_axes(axes: Axes, title: str, half: float = HALF) -> None:
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)", aspect="equal")
    axes.set(xlim=(-half, half), ylim=(-half, half))
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])


def outline_discs(axes: Axes, layout: ArrayLike, **style: Any) -> None:
    for x, y in np.asarray(layout):
        axes.add_patch(Circle((x, y), RADIUS, **({"fill": False, "linewidth": 0.7} | style)))


def picture(axes: Axes, values: NDArray, title: str, half: float = NODE_EDGE, **scale: Any) -> Any:
    extent = (-half, half, -half, half)
    image = axes.imshow(values, origin="lower", extent=extent, interpolation="nearest", **scale)
    plate_axes(axes, title, min(half, HALF))
    return image


def rise_scale(*shown: NDArray) -> dict[str, Any]:
    """From zero to the hottest of the panels that share it."""
    return {"cmap": "inferno", "vmin": 0, "vmax": max(float(each.max()) for each in shown)}


def error_scale(*shown: NDArray) -> dict[str, Any]:
    """White is zero, and nothing is clipped."""
    largest = max(float(np.abs(each).max()) for each in shown)
    return {"cmap": "RdBu_r", "vmin": -largest, "vmax": largest}


def decades_scale(shown: NDArray, decades: int = 6) -> dict[str, Any]:
    largest = float(shown.max())
    return {"cmap": "magma_r", "norm": LogNorm(largest / 10**decades, largest)}


def colour_bar(image: Any, beside: Axes, label: str, **style: Any) -> None:
    """As tall as the panel that it stands beside."""
    beside.figure.colorbar(image, cax=beside.inset_axes((1.04, 0, 0.05, 1)), label=label, **style)


def rise_map(axes: Axes, values: NDArray, title: str) -> None:
    colour_bar(picture(axes, values, title, **rise_scale(values)), axes, "Rise (K)")


def error_map(axes: Axes, values: NDArray, title: str, label: str) -> None:
    colour_bar(picture(axes, values, title, **error_scale(values)), axes, label)
