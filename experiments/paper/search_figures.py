"""Figures 15 and 16: the paper's two searches."""

import numpy as np
from matplotlib.figure import Figure

from experiments.paper import drawing, measures
from experiments.paper.drawing import BLUE, GREEN, GREY, ORANGE, WIDTH, panels
from experiments.paper.measures import PAPER_BENCHMARK, late, percent_below
from experiments.paper.plate import FOUR_SOURCES
from experiments.paper.records import Results


def three_source_search(results: Results) -> Figure:
    search, physics = results["search"], results["physics"].values
    peaks, node_peaks = (late(search, "surrogate", 3, key) for key in ("peak", "node_peak"))
    run = measures.median_seed(np.median(peaks, 1))
    whole = search.arrays["surrogate_3_peak"]
    steps = np.arange(1, whole.shape[1] + 1)
    late_steps = steps[-peaks.shape[1] :]
    figure, (everything, close) = panels(1, 2, 4.2, width_ratios=(2, 3))

    others = np.delete(whole, run, 0) - physics["optimum_3"]
    everything.plot(steps, others.T, color="#cccccc", linewidth=0.4)
    everything.plot([], [], color="#cccccc", label="Other seeds")
    name = f"Seed {search.seeds[run]}, the median"
    everything.plot(steps, whole[run] - physics["optimum_3"], color=BLUE, lw=0.6, label=name)
    everything.set(title="(a) The whole search", xlabel="Step", yscale="log")
    everything.set_ylabel(f"Exact peak above the best known, {physics['optimum_3']:.4f} K (K)")
    everything.legend()

    for values, colour, name in ((peaks, BLUE, "True peak"), (node_peaks, ORANGE, "Hottest node")):
        label = f"{name}: {percent_below(values[run], PAPER_BENCHMARK):.1f} % below the paper's"
        close.plot(late_steps, values[run], ".", color=colour, markersize=3, label=label)
    for level, colour, line, name in (
        (PAPER_BENCHMARK, "black", "-", "The paper's benchmark"),
        (physics["optimum_3"], GREEN, "--", "Best known true peak"),
        (physics["benchmark_nodes"]["peak"], GREY, ":", "Our benchmark, by nodes"),
    ):
        close.axhline(level, color=colour, linestyle=line, lw=1, label=f"{name}: {level:.4f} K")
    close.set(title=f"(b) The second half of seed {search.seeds[run]}", xlabel="Step")
    close.set_ylabel("Exact rise (K)")
    close.ticklabel_format(useOffset=False)
    figure.legend(*close.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def four_source_search(results: Results) -> Figure:
    search = results["search"]
    runs = np.stack([*map(measures.in_optimum_order, late(search, "surrogate", 4, "at"))])
    figure = Figure((WIDTH, 4.7), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False).flat
    plan = left.subplots()
    drawing.outline_discs(plan, FOUR_SOURCES, linestyle="--")
    zooms = right.subplots(2, 2, sharex=True, sharey=True)[::-1].ravel()
    offsets = 1e3 * (runs - FOUR_SOURCES)
    for seed, run, offset in zip(search.seeds, runs, offsets, strict=True):
        (dots,) = plan.plot(*run.reshape(-1, 2).T, ".", ms=1, label=f"Seed {seed}", rasterized=True)
        for axes, each in zip(zooms, offset.swapaxes(0, 1), strict=True):
            axes.plot(*each.T, ".", color=dots.get_color(), ms=1, alpha=0.4, rasterized=True)
            axes.plot(*each.mean(0), "o", color=dots.get_color(), ms=5, mec="black", zorder=3)
    plan.plot(*np.transpose(FOUR_SOURCES), "k+", markersize=4, label="Optimum")
    drawing.plate_axes(plan, f"(a) The last {runs.shape[1]:,} iterates of each search")
    plan.legend(loc="center", ncols=3, markerscale=3, columnspacing=0.8, handletextpad=0)
    reach = 1.05 * np.abs(offsets).max()
    for axes, (x, y) in zip(zooms, FOUR_SOURCES, strict=True):
        axes.plot(0, 0, "k+", markersize=12, zorder=4)
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        axes.set(title=f"({x:g}, {y:g})", xlabel="Δx (mm)", ylabel="Δy (mm)")
        axes.label_outer()
    right.suptitle("(b) Offsets from the optimum; large dots are means", size=9.5)
    return figure
