"""The files of an output folder."""

import io
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from heatvae.case.dump import layout_yaml
from heatvae.case.model import Case
from heatvae.case.tables.write import csv_text, moves_csv
from heatvae.files import writing_together
from heatvae.report.field_picture import field_png
from heatvae.report.heat_plan import heat_plan
from heatvae.report.layout_page import layout_page
from heatvae.report.layout_result import MOST_RUNNERS_UP, LayoutResult, runner_up_file
from heatvae.report.light_page import light_page, light_plan
from heatvae.report.light_result import LightResult
from heatvae.report.model_findings import error_facts, model_facts, model_verdict
from heatvae.report.pages import png_address, render
from heatvae.report.plan import Plan
from heatvae.report.result import Result

if TYPE_CHECKING:
    from heatvae.report.model_result import ModelResult

RECORD = "result.json"
RESULT_FILES = (
    RECORD, "report.html", "field.npz", "field.png", "parts.csv", "layout.yaml", "moves.csv",
    *map(runner_up_file, range(MOST_RUNNERS_UP)),
    "errors.npz", "errors.png", "fields.png", "training.png", "estimates.csv",
)  # fmt: skip


def write_result(result: Result, folder: Path) -> None:
    plan = heat_plan(result)
    _write_layout(
        result, folder, vars(result.field), plan, _parts_csv(result), layout_page(result, plan)
    )


def write_light_result(result: LightResult, folder: Path) -> None:
    plan, unit = light_plan(result), result.case.units
    header = ["name", "side", f"x ({unit})", f"y ({unit})", "rotation", "power (lm)"]
    parts = csv_text(header, ([p.name, p.side, *p.at, p.rotation, p.power] for p in result.parts))
    _write_layout(result, folder, result.field._asdict(), plan, parts, light_page(result, plan))


def _write_layout(
    result: LayoutResult, folder: Path, field: Mapping[str, Any], plan: Plan, parts: str, page: str
) -> None:
    files: dict[str, str | bytes] = {
        "field.npz": _npz(field),
        "field.png": field_png(plan),
        "parts.csv": parts,
        "report.html": page,
    }
    if result.detail:
        files["layout.yaml"] = layout_yaml(result.case)
        files["moves.csv"] = moves_csv(result.detail.given, result.case)
        for k, (_, case) in enumerate(result.detail.runners_up[:MOST_RUNNERS_UP]):
            files[runner_up_file(k)] = layout_yaml(case)
    write_folder(folder, files, result.to_dict(), result.case)


def write_model_result(result: "ModelResult", folder: Path) -> None:
    from heatvae.report.model_pictures import errors_png, fields_png, training_png

    model, evaluation = result.model, result.evaluation
    pictures = {
        "errors.png": errors_png(model, evaluation),
        "fields.png": fields_png(model, evaluation.worst_true, evaluation.worst_predicted),
    }
    if history := model.record.get("history"):
        pictures["training.png"] = training_png(history, model.unit)
    page = render(
        "model.html",
        title="Surrogate",
        verdict=model_verdict(result),
        errors=list(error_facts(result)),
        model=list(model_facts(result)),
        pictures={name: png_address(content) for name, content in pictures.items()},
    )
    arrays = {key: value.numpy() for key, value in vars(evaluation).items() if key != "metrics"}
    write_folder(
        folder, {**pictures, "errors.npz": _npz(arrays), "report.html": page}, result.to_dict()
    )


def write_folder(
    folder: Path, files: Mapping[str, str | bytes], record: dict[str, Any], case: Case | None = None
) -> None:
    """The record goes first and comes back last, so that it vouches only for a whole folder."""
    content = _finite(record) | {"files": sorted(files)}
    text = json.dumps(content, indent=1, allow_nan=False)
    stale = [name for name in _written_before(folder) if name not in files]
    with writing_together(folder, {**files, RECORD: text + "\n"}):
        (folder / RECORD).unlink(missing_ok=True)
        for name in stale:
            file = folder / name
            # A layout that is solved again into its own folder is this result's input.
            if not (
                case and file.suffix == ".yaml" and file.read_bytes() == layout_yaml(case).encode()
            ):
                file.unlink()


def _written_before(folder: Path) -> list[str]:
    """The files that the earlier record lists, less any that were edited since."""
    try:
        listed = json.loads((folder / RECORD).read_bytes())["files"]
        recorded = (folder / RECORD).stat().st_mtime_ns
        found = [folder / name for name in RESULT_FILES if name in listed]
        return [
            file.name for file in found if file.is_file() and file.stat().st_mtime_ns <= recorded
        ]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    return [_finite(each) for each in value] if isinstance(value, list | tuple) else value


def _npz(arrays: Mapping[str, Any]) -> bytes:
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()


def _parts_csv(result: Result) -> str:
    unit = result.case.units
    header = ["name", "side", f"x ({unit})", f"y ({unit})", "rotation", "power (W)", "mean (C)"]
    header += ["max (C)", "junction (C)", "limit (C)", "margin (K)", "load case"]
    rows = (
        [
            p.name,
            p.side,
            *p.at,
            p.rotation,
            p.power,
            p.mean,
            p.max,
            p.junction,
            p.limit,
            p.margin,
            p.load_case,
        ]
        for p in result.parts
    )
    return csv_text(header, rows)
