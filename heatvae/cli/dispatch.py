"""From parsed arguments to one job, or to a sweep of them."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from heatvae.cli.job import Inputs, Job
from heatvae.cli.output_folder import output_folder
from heatvae.errors import InputError
from heatvae.settings import MODEL_FILE, Settings


def dispatch(arguments: argparse.Namespace) -> int:
    if arguments.command == "dashboard":
        from heatvae.report.dashboard import publish

        print(publish(arguments.entity, arguments.project))
        return 0
    models, out = _models(arguments.model), arguments.out
    if "" not in models and out and out.resolve() == Path(arguments.model).resolve():
        raise InputError(
            f"{out} is the sweep to read, and the results would replace its own. "
            "Give another --out."
        )
    inputs = Inputs(
        arguments.case,
        next(iter(models.values())),
        tuple(arguments.parts),
        tuple(arguments.placement),
        arguments.mirrored_bottom,
        arguments.trace_load_cases,
        readings=arguments.readings,
        sensors=arguments.count,
    )
    job = Job(arguments.command, inputs, Settings())
    # Hydra takes a third of a second, which the defaults can do without.
    if arguments.overrides or arguments.multirun or "" not in models:
        from heatvae.cli.config import hydra_session, sweep_points

        with hydra_session():
            points, master = sweep_points(arguments.overrides, arguments.multirun)
            if inputs.case is None and points[0].case_edits:
                raise InputError("evaluate uses the model's own plate, so it takes no case.KEY=.")
            sweeping = arguments.multirun or len(points) > 1 or "" not in models
            # A run that was meant for Slurm must not start on the login node for want of -m.
            sweeping |= master.hydra.runtime.choices["hydra/launcher"] != "basic"
            if sweeping and inputs.readings == "-":
                raise InputError("A sweep cannot share one stream. Save the readings to a file.")
            if sweeping and not arguments.show_config:
                from heatvae.cli.sweep import Sweep

                with output_folder(out, f"{job.command}-sweep") as folder:
                    return Sweep(job, points, models, folder).run(master)
        job = Job(job.command, replace(inputs, case_edits=points[0].case_edits), points[0].settings)
    if arguments.show_config:
        print(job.resolved(), end="")
        return 0
    if inputs.readings == "-":
        from heatvae.cli.inverse import run_stream

        return run_stream(job, out)
    return _run_one(job, out)


def _run_one(job: Job, out: Path | None) -> int:
    case = job.inputs.load() if job.inputs.case is not None else None
    with output_folder(out, job.command) as folder:
        if job.command == "train":
            print(
                f"Training in {folder}; with --out {folder} a broken run resumes.", file=sys.stderr
            )
        print(repr(job.run(case, folder)))
    if job.command == "train":
        print(f"\nModel: {folder / MODEL_FILE}", end="")
    print(f"\nReport: {folder / 'report.html'}")
    return 0


def _models(given: str | None) -> dict[str, str | None]:
    """The model file, under an empty name; or for a sweep's folder, each job's by its name."""
    if given is None or Path(given).is_file():
        return {"": given}
    if Path(given, MODEL_FILE).is_file():
        return {"": str(Path(given, MODEL_FILE))}
    if files := sorted(Path(given).glob(f"*/{MODEL_FILE}")):
        return {file.parent.name: str(file) for file in files}
    problem = f"it holds no {MODEL_FILE}" if Path(given).is_dir() else "there is no such model file"
    raise InputError(f"{given}: {problem}. Give a model, or a folder that `heatvae train` wrote.")
