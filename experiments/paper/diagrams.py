"""Figures 6 to 8. The sizes in them are read from the recipes."""

from collections.abc import Sequence
from functools import cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

import heatvae
from experiments.paper.drawing import GREY, panels
from experiments.paper.records import Results
from heatvae.settings import Settings
from heatvae.surrogate.domain import NODES
from heatvae.surrogate.paper_networks import SMALLEST_MAP, STAGES

DATA, NETWORK, LATENT, STEP = "#fde3cf", "#d6e8f5", "#d5efe4", "#eeeeee"
FIELD = f"{NODES} × {NODES}\nin K"
GAP = 0.2


@cache
def recipe(name: str) -> Settings:
    return heatvae.configure(f"recipe={name}")


def _chain(axes: Axes, title: str, boxes: Sequence[tuple[str, str, str]]) -> None:
    """Boxes of (colour, heading, text) from left to right."""
    for place, (colour, heading, text) in enumerate(boxes):
        corner, shape = (place + GAP / 2, 0.05), "round,pad=0.02"
        axes.add_patch(FancyBboxPatch(corner, 1 - GAP, 0.9, shape, fc=colour, ec=GREY, lw=0.7))
        axes.text(place + 0.5, 0.8, heading, ha="center", va="center", weight="bold", size=8.5)
        axes.text(place + 0.5, 0.38, text, ha="center", va="center", size=8)
        if place:
            head, tail = (place + GAP / 2, 0.5), (place - GAP / 2, 0.5)
            axes.annotate("", head, tail, arrowprops={"arrowstyle": "->", "color": GREY})
    axes.set(xlim=(0, len(boxes)), ylim=(0, 1))
    axes.set_title(title, loc="left")
    axes.axis("off")


def workflow(_: Results) -> Figure:
    figure, (learn, use) = panels(2, 1, 3.3)
    _chain(learn, "Learn one source's field", [
        (DATA, "Fields", "one source at\neach position"),
        (NETWORK, "Autoencoder", "field to latent to field;\nchoose the latent's size"),
        (NETWORK, "RFCNN-βVAE", "position to field, on the\nAE's decoder; choose β"),
        (STEP, "Test", "peak and field errors\nat new positions"),
    ])  # fmt: skip
    _chain(use, "Place several sources", [
        (DATA, "Positions", "all start at\nthe centre"),
        (NETWORK, "Surrogate", "one field for each source,\nand their sum"),
        (STEP, "Adam, repeated", "lower the hottest node;\nkeep centres in bounds"),
        (STEP, "Score", "each iterate by\nexact physics"),
    ])  # fmt: skip
    return figure


def _decoders() -> tuple[str, str]:
    paper, fast = recipe("paper").model, recipe("fast").model
    return (
        f"linear to {SMALLEST_MAP}×{SMALLEST_MAP}×{paper.channels};\n{STAGES} transposed\n"
        "convolutions",
        f"an MLP per axis;\n{fast.rank} row × column\nproducts, summed",
    )


def autoencoder(_: Results) -> Figure:
    figure, rows = panels(2, 1, 3.5)
    paper, fast = recipe("paper").model, recipe("fast").model
    encoders = (
        f"{STAGES} residual blocks of\nstride 2, down to\n"
        f"{SMALLEST_MAP}×{SMALLEST_MAP}×{paper.channels}; linear",
        f"sums along each axis;\nan MLP of width\n{fast.width} for each",
    )
    for axes, name, encoder, decoder in zip(
        rows, ("paper", "fast"), encoders, _decoders(), strict=True
    ):
        _chain(axes, f"recipe={name}: loss = MSE", [
            (DATA, "Field", FIELD),
            (NETWORK, "Encoder", encoder),
            (LATENT, "Latent", f"z = {recipe(name).model.latent}"),
            (NETWORK, "Decoder", decoder),
            (DATA, "Reconstruction", FIELD),
        ])  # fmt: skip
    return figure


def variational_autoencoder(_: Results) -> Figure:
    figure, rows = panels(2, 1, 3.5)
    paper, fast = recipe("paper").model, recipe("fast").model
    encoders = (
        f"{1 + paper.depth} residual linear\nlayers of width\n{paper.width}, ReLU",
        f"{fast.harmonics} harmonics and an\nMLP of width {fast.width}\nper axis, GELU",
    )
    for axes, name, encoder, decoder in zip(
        rows, ("paper", "fast"), encoders, _decoders(), strict=True
    ):
        model = recipe(name).model
        _chain(axes, f"recipe={name}: loss = MSE + {model.beta:g} × KL" + _extra_terms(name), [
            (DATA, "Position", "x and y\nin m"),
            (NETWORK, "RFCNN", encoder),
            (LATENT, "Latent", f"μ and log σ²,\n{model.latent} of each;\nsample μ + σε"),
            (NETWORK, "The AE's decoder", decoder),
            (DATA, "Field", FIELD),
        ])  # fmt: skip
    return figure


def _extra_terms(name: str) -> str:
    train = recipe(name).train
    weights = {"the peak": train.peak_weight, "the worst pixels": train.pixel_weight}
    return "".join(f" + {weight:g} × MSE at {place}" for place, weight in weights.items() if weight)
