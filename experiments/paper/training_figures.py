"""Figures 11 to 14, from the sweeps and the chosen model."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from experiments.paper import drawing, measures
from experiments.paper.drawing import BLUE, GREEN, GREY, ORANGE, WIDTH, panels
from experiments.paper.measures import PAPER_BETA, SQUARES, jobs_by_value
from experiments.paper.plate import AXIS, REACH, exact, fields, percent_off
from experiments.paper.records import Results

RATIO = "Predicted / true peak − 1 (%)"


def density_maps(results: Results) -> Figure:
    first = {grid: jobs[0] for grid, jobs in jobs_by_value(results["density"]).items()}
    figure, rows = panels(len(SQUARES), len(first), 5.9, squeeze=False)
    for row, side in zip(rows, SQUARES, strict=True):
        maps = [measures.central(job.excess, side) for job in first.values()]
        for axes, (grid, job), values in zip(row, first.items(), maps, strict=True):
            title = f"{grid} × {grid} positions, seed {job.seed}\n{side:g} m square"
            image = drawing.picture(axes, values, title, side / 2, **drawing.error_scale(*maps))
            if side == 2 * REACH:
                inner = SQUARES[-1]
                axes.add_patch(
                    Rectangle((-inner / 2, -inner / 2), inner, inner, fill=False, ls=":")
                )
        drawing.colour_bar(image, row[-1], RATIO)
    return figure


def latent_sizes(results: Results) -> Figure:
    groups = jobs_by_value(results["latent"])
    figure, (curves, finals) = panels(1, 2, 3.9, width_ratios=(3, 2))
    for (size, jobs), colour in zip(
        groups.items(), drawing.ordered_colours(len(groups)), strict=True
    ):
        steps, mse = jobs[0].history["ae"]["step"], np.array([j.history["ae"]["mse"] for j in jobs])
        curves.plot(steps, np.median(mse, 0), ".-", color=colour, label=f"z = {size}")
        curves.fill_between(steps, mse.min(0), mse.max(0), color=colour, alpha=0.15, linewidth=0)
        finals.plot([size] * len(jobs), mse[:, -1], "o", color=colour)
    curves.set(title="(a) Median and range over seeds", xlabel="Step")
    curves.legend(ncols=3)
    finals.set_xscale("log", base=2)
    finals.set_xticks(list(groups), list(map(str, groups)), size=8)
    finals.set(title="(b) At the last step, a dot for each seed", xlabel="Latent size z")
    for axes in (curves, finals):
        axes.set(yscale="log", ylabel="Validation MSE of the AE (K²)")
    return figure


def betas(results: Results) -> Figure:
    groups = jobs_by_value(results["beta"])
    figure = Figure((WIDTH, 6.2), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=(3, 2)).flat
    losses, histogram = top.subplots(1, 2)

    shown = PAPER_BETA if PAPER_BETA in groups else next(iter(groups))
    for job in groups[shown]:
        history, first = job.history["vae"], job is groups[shown][0]
        terms = history["loss"], history["mse"], shown * np.array(history["kl"])
        styles = ("Total", GREY, "-"), ("MSE", BLUE, "--"), ("β × KL", ORANGE, ":")
        for term, (name, colour, line) in zip(terms, styles, strict=True):
            losses.plot(history["step"], term, line, color=colour, label=name if first else None)
    losses.set(title=f"(a) β = {shown:g}, a line for each seed", yscale="log")
    losses.set(xlabel="Step", ylabel="Validation loss (K²)")
    losses.legend()

    pooled = {beta: np.ravel([job.excess for job in jobs]) for beta, jobs in groups.items()}
    bins = np.histogram_bin_edges(np.concatenate(list(pooled.values())), 120)
    colours = drawing.ordered_colours(len(groups))
    for (beta, values), colour in zip(pooled.items(), colours, strict=True):
        shares = 100 * np.histogram(values, bins)[0] / len(values)
        histogram.stairs(shares, bins, color=colour, linewidth=1.2, label=f"β = {beta:g}")
    histogram.axvline(0, color=GREY, linewidth=0.6)
    histogram.set(title="(b) All seeds, over the 0.8 m square", xlabel=RATIO)
    histogram.set(ylabel="Share of positions (%)")
    histogram.legend()

    row = bottom.subplots(1, len(groups), squeeze=False, sharey=True)[0]
    for axes, (beta, (job, *_)) in zip(row, groups.items(), strict=True):
        matrix = np.asarray(job.correlation, float)
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
        title = f"β = {beta:g}\nmean |R| = {measures.latent_correlation(job):.2f}"
        axes.set(title=title, xlabel="Latent index")
    row[0].set_ylabel("Latent index")
    drawing.colour_bar(image, row[-1], "Correlation R")
    bottom.suptitle(
        f"(c) Correlation of the latent means over positions, seed {job.seed}", size=9.5
    )
    return figure


def predictions(results: Results) -> Figure:
    arrays = results["predictions"].arrays
    at, predicted = arrays["shown_at"], arrays["shown"]
    true = fields(exact(), at[:, None])
    error, percent = predicted - true, percent_off(predicted, true)
    figure, rows = panels(3, len(at), 8.0, sharex=True, sharey=True)
    for axes, (x, y), values in zip(rows[0], at, predicted, strict=True):
        title = f"Source at ({x:g}, {y:g}) m"
        rise = drawing.picture(axes, values, title, **drawing.rise_scale(predicted))
    for axes, values in zip(rows[1], error, strict=True):
        title = f"At most {np.abs(values).max():.4f} K"
        absolute = drawing.picture(axes, values, title, **drawing.error_scale(error))
    # Far from the source the true rise is almost nothing, so the share spans many decades.
    scale = drawing.decades_scale(np.abs(percent))
    for axes, values, rises in zip(rows[2], np.abs(percent), true, strict=True):
        title = f"At most {values[rises > 1].max():.2f} % inside the 1 K line"
        relative = drawing.picture(axes, values.clip(1e-12), title, **scale)
        axes.contour(AXIS, AXIS, rises, [1], colors=GREEN, linewidths=1)
    drawing.colour_bar(rise, rows[0, -1], "Predicted rise (K)")
    drawing.colour_bar(absolute, rows[1, -1], "Predicted − exact (K)")
    drawing.colour_bar(relative, rows[2, -1], "Error (% of local rise)", extend="min")
    for axes in rows.flat:
        axes.label_outer()
    return figure
