"""Figures 1 to 5, 9 and 10, which need no network."""

from functools import cache

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from experiments.paper import drawing
from experiments.paper.drawing import BLUE, GREY, ORANGE, outline_discs, panels, plate_axes
from experiments.paper.plate import (
    AXIS,
    FIN_HEAT,
    HALF,
    ONE_SOURCE,
    PLATE,
    POWER,
    RADIUS,
    REACH,
    THREE_SOURCES,
    discs,
    exact,
    field,
    percent_off,
)
from experiments.paper.records import Results
from heatvae.physics.annular_fin import compensated_power, fin_rise, inside_polynomial
from heatvae.physics.disc import disc_rise, fin_parameter
from heatvae.physics.engine import Engine
from heatvae.physics.images import EQUIVALENT, MIRROR, Images

MESH_TOLERANCE = 1e-4
LIMITS = (1, 3)  # The errors, in per cent, by which the paper rates the mirror method.


def _square(axes: Axes, half: float, **style: object) -> None:
    axes.add_patch(Rectangle((-half, -half), 2 * half, 2 * half)).set(**style)


def layout_sketch(_: Results) -> Figure:
    figure, (plan, notes) = panels(1, 2, 4.0)
    _square(plan, HALF, facecolor="#eef2f5", edgecolor="black", linewidth=2)
    _square(plan, REACH, fill=False, edgecolor=BLUE, linestyle="--", label="Where centres may lie")
    outline_discs(plan, THREE_SOURCES, fill=True, facecolor=ORANGE)
    for number, (x, y) in enumerate(THREE_SOURCES, 1):
        plan.text(x, y, f"$P_{number}$", ha="center", va="center", color="white")
    plan.text(0, HALF + 0.03, "No heat crosses an edge", ha="center")
    plan.legend(loc="lower center", borderaxespad=0)
    plate_axes(plan, "", HALF + 0.1)
    (layer,) = PLATE.layers
    lines = [
        r"$k\,t\,\nabla^2\theta - 2h\,\theta + q = 0$, for the rise $\theta$",
        f"Plate: {PLATE.size[0]:g} m square, $t$ = {layer.thickness * 1e3:g} mm",
        f"Conductivity: $k$ = {PLATE.sheet_conductance / layer.thickness:g} W/(m K)",
        f"Cooling: $h$ = {PLATE.top.h:g} W/(m² K) on each face",
        f"Sources: discs of radius {RADIUS:g} m, {POWER:g} W each",
        f"Decay length: {1 / fin_parameter(PLATE):.4f} m",
        "Goal: the lowest peak of the rise",
    ]
    notes.text(0, 0.5, "\n\n".join(lines), va="center", fontsize=10)
    notes.axis("off")
    return figure


def image_placement(_: Results) -> Figure:
    figure, both = panels(1, 2, 4.6)
    titles = "(a) Mirror method: four images", "(b) Equivalent sources: eight images"
    for axes, pattern, title in zip(both, (MIRROR, EQUIVALENT), titles, strict=True):
        engine = Images(PLATE, pattern)
        at = (engine.shifts + engine.signs * engine.signs.new_tensor(ONE_SOURCE)).numpy()
        _square(axes, HALF, facecolor="#eef2f5", edgecolor="black", linewidth=1.5)
        for edge in (-HALF, HALF):
            axes.axhline(edge, color=GREY, linewidth=0.6, linestyle=":")
            axes.axvline(edge, color=GREY, linewidth=0.6, linestyle=":")
        groups = at[:1], at[1 : len(MIRROR)], at[len(MIRROR) :]
        colours, names = (ORANGE, BLUE, drawing.GREEN), ("Source", "Edge image", "Corner image")
        for group, colour, name in zip(groups, colours, names, strict=True):
            outline_discs(axes, group, fill=True, facecolor=colour)
            axes.plot([], [], "o", color=colour, label=name)
        plate_axes(axes, title, 3 * HALF)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def _images_against_series(pattern: tuple[tuple[int, int], ...]) -> Figure:
    figure, (left, right) = panels(1, 2, 3.9)
    rise = field(Images(PLATE, pattern), ONE_SOURCE)
    error = -percent_off(rise, field(exact(), ONE_SOURCE))
    drawing.rise_map(left, rise, f"(a) One source and {len(pattern) - 1} images")
    title = f"(b) Shortfall: at most {error.max():.2f} %"
    image = drawing.picture(right, error, title, cmap="Blues", vmin=0)
    drawing.colour_bar(image, right, "Below exact (% of local rise)")
    if error.max() > max(LIMITS):  # Else the contours hug an edge, with no room for labels.
        lines = right.contour(AXIS, AXIS, error, LIMITS, colors=ORANGE, linewidths=0.8)
        right.clabel(lines, fmt="%g %%", fontsize=8)
    shares = ", ".join(f"{100 * (error < each).mean():.1f} % within {each} %" for each in LIMITS)
    right.set_title(f"{title}\nNodes: {shares}")
    outline_discs(right, ONE_SOURCE)
    return figure


def mirror_method(_: Results) -> Figure:
    return _images_against_series(MIRROR)


def equivalent_method(_: Results) -> Figure:
    return _images_against_series(EQUIVALENT)


def radial_profile(_: Results) -> Figure:
    figure, (profile, residual) = panels(1, 2, 3.6)
    power = compensated_power(PLATE, RADIUS, FIN_HEAT)
    coefficients, rmse = inside_polynomial(PLATE, RADIUS, power)
    quartic = np.polynomial.Polynomial(coefficients.numpy())
    r = torch.linspace(0, 4 * RADIUS, 401, dtype=torch.float64)
    inside, outside = r[r <= RADIUS + 1e-12], r[r >= RADIUS - 1e-12]
    per_watt = disc_rise(PLATE, r.new_tensor(RADIUS), r).numpy()
    profile.plot(r, power * per_watt, "k", label=f"Closed form, {power:.2f} W in the disc")
    profile.plot(r, FIN_HEAT * per_watt, ":", color=GREY, label=f"The same with {FIN_HEAT:g} W")
    fitted, fin = quartic(inside.numpy()), FIN_HEAT * fin_rise(PLATE, RADIUS, outside)
    profile.plot(inside, fitted, "o", color=ORANGE, ms=4, markevery=14, label="Quartic, inside")
    label = f"Annular fin that carries {FIN_HEAT:g} W"
    profile.plot(outside, fin, "s", color=BLUE, ms=4, markevery=20, label=label)
    profile.axvspan(0, RADIUS, color=ORANGE, alpha=0.08, linewidth=0)
    profile.set(title="(a) One disc on an endless plate", ylabel="Rise (K)", ylim=(0, None))
    profile.legend()
    residual.plot(inside, 1e3 * (fitted - power * per_watt[: len(inside)]), color=ORANGE)
    residual.axhline(0, color=GREY, linewidth=0.6)
    residual.set(title=f"(b) The fit: RMSE {rmse:.3e} K", ylabel="Quartic − closed form (mK)")
    for axes in (profile, residual):
        axes.set_xlabel("Distance from the centre (m)")
        axes.margins(x=0)
    return figure


@cache
def _mesh() -> Engine:
    from heatvae.physics.mesh import Mesh

    return Mesh(PLATE, discs([THREE_SOURCES]), MESH_TOLERANCE)


def _formula_against_mesh(layout: tuple[tuple[float, float], ...]) -> Figure:
    figure, (left, middle, right) = panels(1, 3, 3.1, sharey=True)
    numerical, formula = field(_mesh(), layout), field(Images(PLATE), layout)
    scale = drawing.rise_scale(numerical, formula)
    for axes, rise, name in ((left, numerical, "(a) Mesh"), (middle, formula, "(b) Formula")):
        image = drawing.picture(axes, rise, f"{name}\nhottest node {rise.max():.3f} K", **scale)
    drawing.colour_bar(image, middle, "Rise (K)")
    error = percent_off(formula, numerical)
    own = np.abs(percent_off(numerical, field(exact(), layout))).max()
    title = f"(c) Difference: up to {np.abs(error).max():.3f} %\nmesh's own error: {own:.3f} %"
    drawing.error_map(right, error, title, "Formula − mesh (% of local rise)")
    outline_discs(right, layout)
    for axes in (middle, right):
        axes.set_ylabel("")
    return figure


def one_source(_: Results) -> Figure:
    return _formula_against_mesh(ONE_SOURCE)


def three_sources(_: Results) -> Figure:
    return _formula_against_mesh(THREE_SOURCES)
