"""The layout search against general optimisers, on random crowded cases. It takes about an hour.

Each peer works on the search's own draft evaluator and penalty, a whole population at a call where
it can, for 20 times the search's time. Its layout is then made legal and scored exactly, and once
more after the search's own polish, which is more than the peer could do by itself.
"""

import argparse
import json
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import optimize

import heatvae
from experiments.bench.random_cases import crowded_case
from heatvae.devices import torch_threads
from heatvae.files import write_atomic
from heatvae.physics.series import Series
from heatvae.physics.temperatures import heat_sources
from heatvae.search.budget import Budget
from heatvae.search.constraints import Constraints
from heatvae.search.explore import build_task
from heatvae.search.hot_spots import HotSpotCost
from heatvae.search.hottest import Hottest
from heatvae.search.layouts import Layouts
from heatvae.search.legalise import legalised
from heatvae.search.objective import Readings, Scored
from heatvae.search.polish import Descent, polished
from heatvae.settings import Settings

COUNTS = (10, 11, 12, 14, 16, 18, 20, 22, 25, 30)
TIME_FACTOR, SLSQP_STARTS = 20, 200
OVERLAP_COST = 3.0


class TimeIsUp(Exception):
    pass


class Problem:
    """A case as a function on the unit cube: positions, then one number for each turn."""

    def __init__(self, seed: int, count: int, seconds: float) -> None:
        torch.manual_seed(seed)
        self.seed, case = seed, heatvae.load_case(crowded_case(seed, count))
        self.judge = Hottest(case, Series(case.plate, heat_sources(case)[0]))
        self.guide, self.constraints = self.judge.draft(), Constraints(case)
        self.task = task = build_task(
            self.judge, self.guide, self.constraints, Settings(), Budget()
        )
        cost = task.cost
        assert isinstance(cost, HotSpotCost)
        self.draft, self.rise = cost.objective, cost.rise
        self.watched = cost.watched._replace(place=cost.place.detach()[:1])
        self.count, self.size = count, 2 * count + int(task.moves.may_turn.sum())
        self.best: tuple[float, Layouts] = (np.inf, task.moves.scattered(1))
        self.evaluations, self.deadline = 0, time.process_time() + seconds

    @torch.inference_mode()
    def __call__(self, points: np.ndarray) -> np.ndarray:
        if time.process_time() > self.deadline:
            raise TimeIsUp
        task, cube = self.task, torch.tensor(np.atleast_2d(points), dtype=torch.float32)
        turned = torch.zeros(len(cube), self.count, dtype=torch.bool)
        turned[:, task.moves.may_turn] = cube[:, 2 * self.count :] > 0.5
        low, high = task.constraints.bounds(turned)
        layouts = Layouts(low.lerp(high, cube[:, : 2 * self.count].view_as(low)), turned)
        hottest = self.draft.summits(layouts, self.watched).amax((1, 2))
        cost = hottest / self.rise + OVERLAP_COST * task.constraints.penalty(layouts)
        self.evaluations += len(cube)
        if cost.min() < self.best[0]:
            self.best = float(cost.min()), layouts.pick(cost.argmin()[None])
        return cost.double().numpy()

    def scored(self, layout: Layouts) -> Scored | None:
        legal = legalised(self.constraints, Layouts(layout.at.double(), layout.turned.clone()))
        return self.judge.score(legal) if legal else None

    def finished(self, start: Scored) -> float:
        guided = polished(start, self.judge, self.guide, self.constraints, Budget(), 6, 80)
        return polished(guided, self.judge, self.judge, self.constraints, Budget(), 1, 20).value


def differential_evolution(problem: Problem, restart: int) -> None:
    # A small population and a high crossover rate converge within the time allowed.
    optimize.differential_evolution(
        lambda columns: problem(columns.T), [(0, 1)] * problem.size, popsize=4, maxiter=10**9,
        mutation=(0.4, 0.8), recombination=0.9, tol=1e-6, polish=False, vectorized=True,
        updating="deferred", rng=restart,
    )  # fmt: skip


def dual_annealing(problem: Problem, restart: int) -> None:
    def slope(point: np.ndarray) -> np.ndarray:
        steps = 5e-4 * np.eye(len(point))
        ahead, behind = np.split(problem(np.vstack([point + steps, point - steps])), 2)
        return (ahead - behind) / 1e-3

    bounds = [(0, 1)] * problem.size
    local = {"method": "L-BFGS-B", "jac": slope, "bounds": bounds, "options": {"maxiter": 100}}
    optimize.dual_annealing(
        lambda point: float(problem(point)[0]), bounds, minimizer_kwargs=local, rng=restart
    )


def cma_es(problem: Problem, restart: int) -> None:
    import cma

    start = np.random.default_rng(restart).random(problem.size)
    options = {"bounds": [0, 1], "popsize": 48 << restart, "tolfun": 1e-4, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(start, 0.25, options | {"seed": restart + 1})
    while not strategy.stop():
        points = strategy.ask()
        strategy.tell(points, problem(np.array(points)).tolist())


PEERS: dict[str, Callable[[Problem, int], None]] = {
    "differential_evolution": differential_evolution,
    "dual_annealing": dual_annealing,
    "cma": cma_es,
}


def many_slsqp(problem: Problem) -> dict[str, Any]:
    """SLSQP with exact Jacobians from random starts; the best three are polished to the end."""
    task, watched = problem.task, problem.watched
    watched = watched._replace(place=watched.place.double(), shift=watched.shift.double())
    load, reach, ends = torch.zeros_like(watched.part), problem.constraints.length * 2, []
    for start in task.moves.scattered(SLSQP_STARTS).each():
        start = start._replace(at=start.at.double())
        slopes = partial(problem.guide.linearised, watched=watched, load=load)
        readings = Readings(slopes(start)[0], load, slopes)
        descent = Descent(start, readings, problem.constraints, problem.rise, reach)
        layout, _ = descent.run(60, Budget())
        if problem.constraints.penalty(layout) < 1e-3:
            ends.append((float(problem.guide.summits(layout, watched).max()), layout))
    ends.sort(key=lambda end: end[0])
    scored = [each for _, layout in ends[:3] if (each := problem.scored(layout))]
    return {"objective": min(map(problem.finished, scored)), "legal_starts": len(ends)}


def run_peer(name: str, seed: int, count: int, seconds: float) -> dict[str, Any]:
    torch.set_num_threads(1)
    problem = Problem(seed, count, seconds)
    if name == "slsqp":
        return many_slsqp(problem)
    try:
        for restart in range(1000):
            PEERS[name](problem, restart)
    except TimeIsUp:
        pass
    scored = problem.scored(problem.best[1])
    return {
        "objective": scored and scored.value,
        "after_our_polish": scored and problem.finished(scored),
        "evaluations": problem.evaluations,
    }


def run_ours(seed: int, count: int) -> dict[str, Any]:
    """On one thread and in processor time, as the peers are."""
    heatvae.optimize(crowded_case(seed, 2))  # Leaves the imports out of the time.
    with torch_threads(1):
        started = time.process_time()
        result = heatvae.optimize(crowded_case(seed, count))
        seconds = round(time.process_time() - started, 2)
    rise = result.objective - result.case.ambient
    return {"objective": result.objective, "rise": rise, "seconds": seconds}


def table(cases: list[dict[str, Any]]) -> str:
    """How much hotter each peer's layout runs, as a share of our rise."""
    names = [*PEERS, "slsqp"]
    lines = ["| Parts | Our rise | Our time | " + " | ".join(names) + " |", "|---" * 7 + "|"]
    for case in cases:
        ours = case["ours"]

        def excess(value: float | None, ours: dict[str, float] = ours) -> str:
            return (
                "not legal"
                if value is None
                else f"{(value - ours['objective']) / ours['rise']:+.2%}"
            )

        cells = [excess(case[name]["objective"]) for name in names]
        cells[:-1] = (
            f"{cell} ({excess(case[n]['after_our_polish'])})"
            for cell, n in zip(cells, PEERS, strict=False)
        )
        own = [str(case["count"]), f"{ours['rise']:.2f} K", f"{ours['seconds']:.1f} s"]
        lines.append(f"| {' | '.join(own + cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("outputs/peers.json"), help="resumed if there"
    )
    parser.add_argument("--seed", type=int, default=100, help="of the first case")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.out.exists():
        cases = json.loads(arguments.out.read_text())
    else:
        seeded = enumerate(COUNTS, arguments.seed)
        cases = [{"seed": s, "count": n, "ours": run_ours(s, n)} for s, n in seeded]
    write_atomic(arguments.out, json.dumps(cases, indent=1))
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        runs = [
            (
                case,
                name,
                pool.submit(
                    run_peer,
                    name,
                    case["seed"],
                    case["count"],
                    TIME_FACTOR * case["ours"]["seconds"],
                ),
            )
            for case in cases
            for name in ("slsqp", *PEERS)
            if name not in case
        ]
        for case, name, future in runs:
            case[name] = future.result()
            write_atomic(arguments.out, json.dumps(cases, indent=1))
    print(table(cases))


if __name__ == "__main__":
    main()
