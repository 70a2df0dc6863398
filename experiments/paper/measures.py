"""What the figures, tables and claims read off the results, defined once."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from experiments.paper.plate import FOUR_SOURCES, REACH
from experiments.paper.records import Record

# Set by the paper, which judges the second half of each search against this rise.
PAPER_BENCHMARK = 18.86737
PAPER_LATENT, PAPER_BETA = 512, 1e-3
SQUARES = (0.8, 0.6)


class Job(NamedTuple):
    seed: int
    history: dict[str, dict[str, list[float]]]
    errors: dict[str, float]
    excess: NDArray  # The peak's ratio less one, in per cent, over the allowed square.
    correlation: NDArray | None


def jobs_by_value(sweep: Record) -> dict[Any, list[Job]]:
    groups: dict[Any, list[Job]] = {}
    for index, job in enumerate(sweep.values["jobs"]):
        excess = np.asarray(sweep.arrays.get(f"excess_{index}", ()), float)
        correlation = sweep.arrays.get(f"correlation_{index}")
        entry = Job(job["seed"], job["history"], job.get("errors", {}), excess, correlation)
        groups.setdefault(job["value"], []).append(entry)
    return groups


def over_seeds(sweep: Record, measure: Callable[[Job], float]) -> dict[Any, list[float]]:
    return {value: [*map(measure, jobs)] for value, jobs in jobs_by_value(sweep).items()}


def final_ae_mse(job: Job) -> float:
    return job.history["ae"]["mse"][-1]


def peak_error_percent(job: Job) -> float:
    return float(np.abs(job.excess).mean())


def latent_correlation(job: Job) -> float:
    return job.errors["latent_correlation"]


def central(values: NDArray, side: float) -> NDArray:
    """The cells of a map over the allowed square that lie in a centred square of this side."""
    border = round(len(values) * (1 - side / (2 * REACH)) / 2)
    return values[border : len(values) - border, border : len(values) - border]


def late(search: Record, engine: str, count: int, key: str) -> NDArray:
    """[seed, step, ...] the second half of each search."""
    values = search.arrays[f"{engine}_{count}_{key}"].astype(float)
    return values[:, values.shape[1] // 2 :]


def percent_below(peaks: NDArray, benchmark: float) -> NDArray:
    return 100 * (peaks < benchmark).mean(-1)


def in_optimum_order(iterates: NDArray) -> NDArray:
    """One search's [step, 4, 2], with each source matched to a place of the known optimum."""
    distance = np.linalg.norm(np.array(FOUR_SOURCES)[:, None] - iterates.mean(0), axis=-1)
    return iterates[:, linear_sum_assignment(distance)[1]]


def coordinate_deviation(iterates: NDArray) -> NDArray:
    """[4, 2] how far each mean coordinate is from the optimum's, in per cent of that."""
    return 100 * np.abs(in_optimum_order(iterates).mean(0) / FOUR_SOURCES - 1)


def median_seed(scores: NDArray) -> int:
    return int(np.argsort(scores, kind="stable")[(len(scores) - 1) // 2])


def spread(values: Iterable[float], style: str = ".3g") -> str:
    """The median, and the range where there are several values."""
    numbers = np.array(list(values))
    middle = format(np.median(numbers), style)
    if len(numbers) == 1:
        return middle
    return f"{middle} ({numbers.min():{style}} to {numbers.max():{style}})"
