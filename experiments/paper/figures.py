"""Draw the paper's figures and tables, and write the claims page."""

import argparse
import io
import sys
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from PIL import Image

from experiments.paper import diagrams, physics_figures, search_figures, tables, training_figures
from experiments.paper.claims_page import claims_page
from experiments.paper.drawing import GREY, STYLE
from experiments.paper.provenance import DIAGRAM, PHYSICS, describe
from experiments.paper.records import OUT, ROOT, Results, load_results
from heatvae.files import write_atomic

DOCS = ROOT / "docs"
DPI, DOCS_WIDTH = 150, 900
FOOTER_COLUMNS, FOOTER_LINE = 150, 0.15  # characters; inches


class Sheet(NamedTuple):
    title: str
    source: str
    draw: Callable[[Results], Figure]


SHEETS = {
    "1": Sheet("The plate and its sources", PHYSICS, physics_figures.layout_sketch),
    "2": Sheet("Images in place of edges", PHYSICS, physics_figures.image_placement),
    "3": Sheet("The mirror method", PHYSICS, physics_figures.mirror_method),
    "4": Sheet("The equivalent-source method", PHYSICS, physics_figures.equivalent_method),
    "5": Sheet("One disc's profile", PHYSICS, physics_figures.radial_profile),
    "6": Sheet("The workflow", DIAGRAM, diagrams.workflow),
    "7": Sheet("The autoencoder", DIAGRAM, diagrams.autoencoder),
    "8": Sheet("The RFCNN-βVAE", DIAGRAM, diagrams.variational_autoencoder),
    "9": Sheet("One source, by mesh and by formula", PHYSICS, physics_figures.one_source),
    "10": Sheet("Three sources, by mesh and by formula", PHYSICS, physics_figures.three_sources),
    "11": Sheet("The peak's error by source position", "density", training_figures.density_maps),
    "12": Sheet("The AE's loss by latent size", "latent", training_figures.latent_sizes),
    "13": Sheet("The effect of β", "beta", training_figures.betas),
    "14": Sheet("Predictions at new positions", "predictions", training_figures.predictions),
    "15": Sheet("The search for three sources", "search", search_figures.three_source_search),
    "16": Sheet("The search for four sources", "search", search_figures.four_source_search),
    "table1": Sheet(
        "Predicted over true peak: median and range over seeds",
        "density",
        lambda results: tables.density(results).drawn(),
    ),
    "table2": Sheet(
        "Four sources: the mean layout of each search's second half",
        "search",
        lambda results: tables.four_sources(results).drawn(),
    ),
}


def file_stem(key: str) -> str:
    return f"figure-{key:0>2}" if key.isdigit() else key.replace("table", "table-")


def finished(key: str, results: Results) -> Figure:
    """The drawing with its title above and its provenance below."""
    sheet = SHEETS[key]
    figure = sheet.draw(results)
    name = f"Figure {key}" if key.isdigit() else key.replace("table", "Table ")
    footer = textwrap.wrap(describe(sheet.source, results), FOOTER_COLUMNS)
    above, below = 0.35, 0.1 + FOOTER_LINE * len(footer)
    height = figure.get_figheight() + above + below
    figure.set_figheight(height)
    figure.set_layout_engine(
        "constrained", rect=(0, below / height, 1, 1 - (above + below) / height)
    )
    figure.text(0.01, 1 - 0.08 / height, f"{name}. {sheet.title}", va="top", size=11, weight="bold")
    figure.text(0.01, 0.05 / height, "\n".join(footer), va="bottom", size=7.5, color=GREY)
    return figure


def save(figure: Figure, stem: Path) -> None:
    figure.savefig(stem.with_suffix(".png"), dpi=DPI)
    figure.set_layout_engine("none")  # The layout is done, and is half the cost of a drawing.
    figure.savefig(stem.with_suffix(".pdf"), dpi=DPI, metadata={"CreationDate": None})


def _copy_small(png: Path, folder: Path) -> None:
    with Image.open(png) as image:
        size = DOCS_WIDTH, round(image.height * DOCS_WIDTH / image.width)
        small = image.convert("RGB").resize(size, Image.Resampling.LANCZOS)
    content = io.BytesIO()
    small.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(content, "PNG", optimize=True)
    write_atomic(folder / png.name, content.getvalue())


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*SHEETS, "claims"], help="draw just this one")
    parser.add_argument("--results", type=Path, help="what it lacks comes from the stored results")
    parser.add_argument("--out", type=Path, default=OUT / "figures")
    parser.add_argument("--docs", action="store_true", help="also replace the copies in docs/")
    arguments = parser.parse_args(argv)
    if arguments.results and not any(arguments.results.glob("*.json")):
        parser.error(f"{arguments.results} holds no results. Give a study's `results` folder.")
    results = load_results(arguments.results or OUT / "results")
    arguments.out.mkdir(parents=True, exist_ok=True)

    for key in SHEETS:
        if arguments.only in (None, key):
            stem = arguments.out / file_stem(key)
            with matplotlib.rc_context(STYLE):
                save(finished(key, results), stem)
            if arguments.docs:
                _copy_small(stem.with_suffix(".png"), DOCS / "images/paper")
    if arguments.only in (None, "claims"):
        page = claims_page(results)
        for folder in [arguments.out] + [DOCS] * arguments.docs:
            write_atomic(folder / "claims.md", page)
        print(f"Claims: {arguments.out / 'claims.md'}")
    print(f"Figures: {arguments.out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
