"""Tables 1 and 2, and one table for each other sweep."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from experiments.paper import measures
from experiments.paper.drawing import panels
from experiments.paper.measures import SQUARES, jobs_by_value, spread
from experiments.paper.physics import continuous_peak
from experiments.paper.records import Record, Results


class Table(NamedTuple):
    heading: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.heading, ["---"] * len(self.heading), *self.rows]
        return "\n".join(f"| {' | '.join(line)} |".replace("\n", " ") for line in lines)

    def drawn(self) -> Figure:
        figure, axes = panels(1, 1, 1.3 + 0.3 * len(self.rows))
        widths = [
            2 + max(len(line) for cell in column for line in cell.split("\n"))
            for column in zip(self.heading, *self.rows, strict=True)
        ]
        shares = list(np.array(widths) / sum(widths))
        table = axes.table(
            self.rows, colLabels=self.heading, colWidths=shares, cellLoc="center", loc="center"
        )
        table.auto_set_font_size(False)
        table.set_fontsize(8.5)
        for (row, _), cell in table.get_celld().items():
            cell.set(height=(1 if row else 1.7) / (len(self.rows) + 1.7), edgecolor="#bbbbbb")
            cell.set_facecolor("white" if row else "#eef2f5")
        axes.axis("off")
        return figure


def density(results: Results) -> Table:
    rows = []
    for grid, jobs in jobs_by_value(results["density"]).items():
        for side in SQUARES:
            maps = np.array([measures.central(job.excess, side).ravel() for job in jobs])
            columns = np.abs(maps).mean(1), maps.min(1), maps.max(1)
            rows.append([f"{grid} × {grid}", f"{side:g}", *(spread(c, ".3f") for c in columns)])
    measured = ["Mean of abs(ratio − 1)\n(%)", "Lowest ratio − 1\n(%)", "Highest ratio − 1\n(%)"]
    return Table(["Training\npositions", "Square\n(m)", *measured], rows)


def four_sources(results: Results) -> Table:
    search, optimum = results["search"], results["physics"].values["symmetric_4"]
    rows = []
    for seed, run in zip(search.seeds, measures.late(search, "surrogate", 4, "at"), strict=True):
        mean = measures.in_optimum_order(run).mean(0)
        places = [f"{x:.4f}, {y:.4f}" for x, y in mean]
        deviation, excess = (
            measures.coordinate_deviation(run).max(),
            continuous_peak(mean) - optimum,
        )
        rows.append([str(seed), *places, f"{deviation:.2f}", f"{excess:.4f}"])
    sources = [f"Source {number}:\nmean x, y (m)" for number in range(1, 5)]
    return Table(["Seed", *sources, "Worst\noffset (%)", "Peak above\noptimum (K)"], rows)


def latent_sizes(sweep: Record) -> Table:
    finals = measures.over_seeds(sweep, measures.final_ae_mse)
    rows = [[str(size), spread(values, ".2e")] for size, values in finals.items()]
    return Table(["`model.latent`", "The AE's last validation MSE (K²)"], rows)


def accuracy(sweep: Record) -> Table:
    rows = [
        [
            str(value).lower(),
            spread(map(measures.peak_error_percent, jobs)),
            spread(job.errors["field_rmse"] for job in jobs),
            spread(map(measures.latent_correlation, jobs)),
        ]
        for value, jobs in jobs_by_value(sweep).items()
    ]
    measured = ["Mean peak error (%)", "Field RMSE (K)", "Mean latent correlation"]
    return Table([f"`{sweep.config['swept']}`", *measured], rows)
