"""The sentence under each figure that says what it was made from."""

from collections.abc import Iterable

from experiments.paper.diagrams import recipe
from experiments.paper.records import Record, Results

PHYSICS, DIAGRAM = "physics", "diagram"


def _listed(seeds: Iterable[int]) -> str:
    return ", ".join(map(str, seeds))


def _steps(steps: dict[str, float]) -> str:
    return " + ".join(f"{count:,.0f} {stage.upper()}" for stage, count in steps.items()) + " steps"


def _training(record: Record, steps: dict[str, float]) -> str:
    config = record.config
    model = config["model"]
    fixed = {"model.latent": f"z = {model['latent']}", "model.beta": f"β = {model['beta']:g}"}
    fixed.pop(config.get("swept", ""), None)
    shape = f"{model['architecture']} networks of width {model['width']}"
    later = "".join(
        f", then a finishing run of {_steps(run['steps'])}" for run in config.get("later_runs", ())
    )
    return (
        f"recipe {config['recipe']} ({', '.join([shape, *fixed.values()])}), "
        f"budget {config['train']['budget']:g} ({_steps(steps)}){later}; "
        f"KL: {model['kl']} over the latent"
    )


def describe(source: str, results: Results) -> str:
    if source == PHYSICS:
        return "Physics only: no network is involved, so no recipe, budget or KL applies."
    if source == DIAGRAM:
        each = (
            f"{name}: budget {settings.train.budget:g} is {settings.train.ae.steps:,} AE + "
            f"{settings.train.vae.steps:,} VAE steps, KL: {settings.model.kl} over the latent."
            for name, settings in ((name, recipe(name)) for name in ("paper", "fast"))
        )
        return "A diagram; nothing was trained for it. Recipe " + " Recipe ".join(each)
    record = results[source]
    origin = f"Seeds: {_listed(record.seeds)}. Commit {record.commit}."
    if "jobs" in record.values:
        history = record.values["jobs"][0]["history"]
        stages = ["ae"] if source == "latent" else list(history)
        training = _training(record, {stage: history[stage]["step"][-1] for stage in stages})
        return f"{training[0].upper()}{training[1:]}. {origin}"
    model = "The shipped model" if record.config["shipped"] else "The study's model"
    return f"{model}: {_training(record, record.config['steps'])}. {origin}"
