"""Rerun the paper's whole study, then draw it. Run again, it goes on where it stopped."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

import heatvae
from experiments.paper import physics, sweeps, trials
from experiments.paper.plate import PLATE, POWER, RADIUS
from experiments.paper.records import NAMES, OUT, STORED, SWEEPS, Record, current_commit
from heatvae.errors import HeatvaeError
from heatvae.surrogate.model import SHIPPED, Surrogate

SEED = 0
SEARCH_SEEDS, CONTROL_SEEDS = range(5), range(2)


@dataclass
class Study:
    recipe: str
    out: Path
    overrides: Sequence[str]
    workers: int
    commit: str

    @property
    def results(self) -> Path:
        return self.out / "results"

    def run(self) -> None:
        for name in SWEEPS:
            overrides = sweeps.overrides_for(name, self.recipe, self.overrides)
            sweeps.launch(overrides, self._folder(name), self.workers)
            self._keep(name, sweeps.boil_down(name, overrides, self._folder(name)))
        self._keep("physics", _physics())
        model = self._chosen_model()
        self._once("predictions", model, lambda: trials.predictions(model, SEED))
        self._once("search", model, lambda: trials.searches(model, SEARCH_SEEDS, CONTROL_SEEDS))

    def _folder(self, name: str) -> Path:
        return self.out / self.recipe / name

    def _chosen_model(self) -> Path:
        """The fast study's own models are trained too briefly to search with."""
        if self.recipe == "fast":
            return SHIPPED
        files = sweeps.model_files(self._folder("density"))
        return max(files, key=lambda file: Surrogate.load(file).record["data"]["grid"] or 0)

    def _earlier(self, name: str) -> Record | None:
        return Record.load(self.results, name) if (self.results / f"{name}.json").exists() else None

    def _keep(self, name: str, record: Record) -> None:
        """A result that has not changed keeps the commit that first gave it."""
        earlier = self._earlier(name)
        same = earlier and (earlier.config, earlier.values) == (record.config, record.values)
        commit = earlier.commit if earlier and same else self.commit
        replace(record, commit=commit).save(self.results, name)

    def _once(self, name: str, model: Path, measure: Callable[[], Record]) -> None:
        earlier = self._earlier(name)
        if earlier is None or earlier.config != trials.model_config(model):
            print(f"Measuring: {name}", file=sys.stderr)
            self._keep(name, measure())


def _physics() -> Record:
    config = {
        "plate_size": list(PLATE.size),
        "radius": RADIUS,
        "power": POWER,
        "search": asdict(heatvae.Settings().search),
    }
    return Record(config, [SEED], physics.formula_numbers() | physics.layout_numbers(SEED))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", help="for every sweep, as in logger.wandb=false")
    parser.add_argument("--recipe", choices=list(sweeps.RECIPES), default="fast")
    parser.add_argument("--out", type=Path, default=OUT)
    parser.add_argument("--workers", type=int, help="jobs at a time; by default one for each core")
    parser.add_argument("--store", action="store_true", help="replace stored results and docs")
    arguments = parser.parse_intermixed_args(argv)
    alone = arguments.recipe == "paper" or torch.cuda.is_available()
    workers = arguments.workers or (1 if alone else min(8, os.cpu_count() or 1))
    study = Study(arguments.recipe, arguments.out, arguments.overrides, workers, current_commit())
    started = time.monotonic()
    try:
        study.run()
    except HeatvaeError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    if arguments.store:
        for name in NAMES:
            Record.load(study.results, name).save(STORED, name)

    from experiments.paper import figures

    folders = ["--results", str(study.results), "--out", str(study.out / "figures")]
    status = figures.main(folders + ["--docs"] * arguments.store)
    print(f"The study took {(time.monotonic() - started) / 60:.1f} minutes.")
    return status


if __name__ == "__main__":
    sys.exit(main())
