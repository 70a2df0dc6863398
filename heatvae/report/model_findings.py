"""What a surrogate's evaluation says, in the words that the terminal and the report share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from heatvae.report.wording import Fact, number

if TYPE_CHECKING:
    from heatvae.report.model_result import ModelResult


def model_verdict(result: "ModelResult") -> str:
    peak, pixel = (number(result.metrics[key], 2) for key in ("peak_error_max", "field_error_max"))
    unit = result.model.unit
    return (
        f"Against exact physics at {len(result.evaluation.at):,} unseen positions, the peak is at "
        f"most {peak} {unit} off and no pixel more than {pixel} {unit}."
    )


def error_facts(result: "ModelResult") -> Iterator[Fact]:
    shown = {key: number(value, 3) for key, value in result.metrics.items()}
    unit = result.model.unit
    low, high = (number(result.metrics[f"peak_ratio_{end}"], 5) for end in ("min", "max"))
    yield (
        "Peak error",
        f"{shown['peak_error_mean']} {unit} mean, {shown['peak_error_max']} {unit} worst",
    )
    yield "Peak ratio", f"{low} to {high}, predicted over exact"
    yield (
        "Field error",
        f"{shown['field_rmse']} {unit} RMS, {shown['field_error_max']} {unit} worst pixel",
    )
    yield "KL", f"{shown['kl']}, as the {result.model.settings.kl} over the latent"
    yield "Posterior spread", f"{shown['posterior_spread']}, where the prior's is 1"
    yield "Latent correlation", f"{shown['latent_correlation']} mean absolute"


def model_facts(result: "ModelResult") -> Iterator[Fact]:
    model, settings, record = result.model, result.model.settings, result.model.record
    domain = model.domain
    plate, smallest, largest = (
        " × ".join(number(1e3 * side) for side in size) + " mm"
        for size in (domain.plate.size, domain.smallest, domain.largest)
    )
    power = f"{number(model.power)} {'lm' if domain.plate.light else 'W'}"
    sizes = smallest if domain.one_size else f"{smallest} to {largest}"
    yield (
        "Plate",
        f"{plate}; parts of {sizes}; errors are at {power}",
    )
    weights = sum(weight.numel() for weight in model.parameters())
    network = settings.decoder.get("_target_") or settings.architecture
    decoder = "frozen" if settings.freeze_decoder else "fine-tuned"
    latent = f"latent {settings.latent}, beta {settings.beta:g}"
    yield "Network", f"{network}, {weights:,} weights, {latent}, decoder {decoder}"
    training = [f"{key} {record[key]}" for key in ("recipe", "seed") if key in record]
    if result.seconds is not None:
        training.append(f"{result.seconds:.0f} s")
    if training:
        yield "Training", ", ".join(training)
