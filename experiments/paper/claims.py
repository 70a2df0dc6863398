"""Each number that the paper claims, beside ours."""

from dataclasses import replace

import numpy as np

from experiments.paper import measures
from experiments.paper.diagrams import recipe
from experiments.paper.measures import PAPER_BENCHMARK, late, over_seeds, percent_below
from experiments.paper.physics import continuous_peak
from experiments.paper.records import Record, Results
from experiments.paper.verdicts import Claim, best, bound, trend, value


def about_physics(results: Results) -> list[Claim]:
    ours, stated = results["physics"].values, str(PAPER_BENCHMARK)
    mirror, equivalent = "Mirror method: share of the plate", "Equivalent sources: largest error"
    benchmark = "Three-source benchmark, read"
    return [
        value("Rim rise with 20 W in the disc (K)", "7.558", ours["rim_rise"]),
        value("Rim rise with 20 W leaving the disc (K)", "11.096", ours["fin_rim_rise"]),
        value("Compensated power (W)", "29.36", ours["compensated_power"]),
        bound("RMSE of the polynomial (K)", "≤ 2.526e-4", ours["polynomial_rmse"], ".3e"),
        bound("Rise at the centre over that at 4 radii", "≥ 50", ours["centre_over_four_radii"]),
        bound(f"{mirror} within 3 % (%)", "≥ 85.3", ours["mirror_within_3"]),
        bound(f"{mirror} within 1 % (%)", "≥ 64.5", ours["mirror_within_1"]),
        bound(f"{equivalent}, as simulated (%)", "≤ 1.24", ours["equivalent_error"]),
        bound(f"{equivalent}, by the formula (%)", "≤ 1.21", ours["equivalent_error"]),
        bound(f"{equivalent}, three sources (%)", "≤ 0.05", ours["three_source_error"]),
        value(f"{benchmark} at source centres (K)", stated, ours["benchmark_centres"]["peak"]),
        value(f"{benchmark} on field nodes (K)", stated, ours["benchmark_nodes"]["peak"]),
        bound(
            "Four sources at (±0.25, ±0.25): peak above the best found (K)",
            "≤ 0.0000",
            max(0, ours["symmetric_4"] - ours["optimum_4"]),
            ".4f",
        ),
    ]


def about_searches(results: Results, engine: str) -> list[Claim]:
    search, physics = results["search"], results["physics"].values
    peaks, node_peaks = (late(search, engine, 3, key) for key in ("peak", "node_peak"))
    runs, optimum = late(search, engine, 4, "at"), physics["symmetric_4"]
    excess = np.array([continuous_peak(run.mean(0)) for run in runs]) - optimum
    deviations = [measures.coordinate_deviation(run).max() for run in runs]
    below = "Three sources: iterates"
    shares = {
        f"{below} whose true peak is below {PAPER_BENCHMARK} K": (peaks, PAPER_BENCHMARK),
        f"{below} whose hottest node is below {PAPER_BENCHMARK} K": (node_peaks, PAPER_BENCHMARK),
        f"{below} that beat our benchmark, both read on nodes": (
            node_peaks,
            physics["benchmark_nodes"]["peak"],
        ),
    }
    worst = 100 * (peaks.max(1) / PAPER_BENCHMARK - 1)
    return [
        *(bound(f"{s} (%)", "≥ 73.4", percent_below(*pair), ".1f") for s, pair in shares.items()),
        bound(
            f"Three sources: worst true peak above {PAPER_BENCHMARK} K (%)", "≤ 0.2", worst, ".3f"
        ),
        bound("Four sources: worst mean coordinate's offset (%)", "≤ 2.6", deviations, ".2f"),
        bound("Four sources: mean layout above the optimum (K)", "≤ 0.004", excess, ".4f"),
        bound("The same, as a share (%)", "≤ 0.021", 100 * excess / optimum, ".3f"),
    ]


def at_full_size(record: Record, stages: tuple[str, ...] = ("ae", "vae")) -> bool:
    """Whether these are the paper's networks, trained for as long as it trains them."""
    paper, model, train = recipe("paper"), record.config["model"], record.config["train"]
    shape = ("architecture", "width", "depth", "channels", "decoder")
    return all(model[key] == getattr(paper.model, key) for key in shape) and all(
        train["budget"] * train[stage]["steps"] >= getattr(paper.train, stage).steps
        for stage in stages
    )


def about_networks(results: Results) -> list[Claim]:
    latent, beta, predictions = results["latent"], results["beta"], results["predictions"]
    mse = over_seeds(latent, measures.final_ae_mse)
    errors = over_seeds(beta, measures.peak_error_percent)
    correlations = over_seeds(beta, measures.latent_correlation)
    centre = np.median(np.abs(predictions.arrays["centre_error"]))
    by_latent = best("Best latent size, by the AE's MSE (K²)", measures.PAPER_LATENT, mse)
    by_beta = [
        best("Best β, by the mean peak error (%)", measures.PAPER_BETA, errors),
        trend("Mean peak error as β grows (%)", True, errors),
        trend("Mean latent correlation as β grows", False, correlations),
    ]
    by_centre = bound("Error at the source's centre, median (K)", "≤ 0.010", centre, ".4f")
    tried = [
        (by_latent, at_full_size(latent, ("ae",))),
        *((claim, at_full_size(beta)) for claim in by_beta),
        (by_centre, at_full_size(predictions)),
    ]
    return [replace(claim, tested=claim.tested and full) for claim, full in tried]
