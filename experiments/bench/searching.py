"""`heatvae optimize` at default settings. Random cases are `crowded_case` in
`experiments/bench/random_cases.py`: unequal parts whose bodies cover 35 % of the plate."""

from collections.abc import Iterator

import numpy as np

import heatvae
from experiments.bench.measure import Row, Run, command, fresh_seed
from experiments.bench.random_cases import crowded_case, paper_discs

BEST_KNOWN = {3: 18.8609, 4: 18.9913, 5: 19.5188, 6: 20.1014}


def rows() -> Iterator[Row]:
    for count, best in BEST_KNOWN.items():
        run = command("optimize", paper_discs(count), f"seed={fresh_seed()}")
        others = [heatvae.optimize(paper_discs(count), seed=fresh_seed()) for _ in range(9)]
        worst = max(run.result["objective"], *(each.objective for each in others))
        measured = f"{worst:.4f} K at worst; bound {_gap(run):.1%} under it; {run}"
        yield f"{count} of the paper's discs, ten seeds", measured, f"{best} + 0.001 K, 10 s"
    for what, case, aim in (
        ("20 parts", crowded_case(fresh_seed(), 20), "20 s"),
        ("100 parts", crowded_case(fresh_seed(), 100), "120 s"),
        ("20 parts among 300 fixed", crowded_case(fresh_seed(), 20, 0.25, 300), "60 s"),
        ("20 parts that cover 70 %", crowded_case(fresh_seed(), 20, 0.7), "legal"),
    ):
        run = command("optimize", case)
        yield what, f"{run}; {len(run.result['violations'])} rules broken", aim
    dozens = [heatvae.optimize(crowded_case(fresh_seed(), 12, 0.12, 0, True)) for _ in range(10)]
    gaps = [(each.objective - each.search.bound) / (each.objective - 25) for each in dozens]
    measured = f"median {np.median(gaps):.1%}, {min(gaps):.1%} to {max(gaps):.1%}"
    yield "The bound under the rise, ten cases of 12 parts with resistances", measured, "7 %"
    yield from _built_in()


def _built_in() -> Iterator[Row]:
    for what, arguments, aim in (
        ("`volume-to-point`", ["volume-to-point"], "proved, 60 s"),
        (
            "The same off the lattice",
            ["volume-to-point", "case.rules.lattice=null"],
            "bound 28.3 K",
        ),
        ("`volume-to-point-unequal`", ["volume-to-point-unequal"], "29.9 K"),
        ("`l-board`", ["l-board"], "60 s"),
    ):
        run = command("optimize", *arguments)
        search, ambient = run.result["search"], run.result["ambient"]
        rise, bound = (f"{search[key] - ambient:.3f} K" for key in ("objective", "bound"))
        yield what, f"rise {rise}, bound {bound}, {search['status']}; {run}", aim
    yield _backlight()


def _backlight() -> Row:
    runs = [command("optimize", "backlight", f"seed={fresh_seed()}") for _ in range(5)]
    reached = sorted(run.result["uniformity"] for run in runs)
    measured = f"uniformity {reached[0]:.4f} to {reached[-1]:.4f}; at most {max(runs)}"
    return "`backlight`, five seeds", measured, "0.83, 30 s"


def _gap(run: Run) -> float:
    search = run.result["search"]
    return (search["objective"] - search["bound"]) / (search["objective"] - run.result["ambient"])
