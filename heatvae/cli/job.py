"""One command on one case, with one set of settings, into one folder."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from heatvae.case.load import load_case
from heatvae.case.model import Case
from heatvae.errors import InputError
from heatvae.files import write_atomic
from heatvae.settings import Settings

if TYPE_CHECKING:
    from heatvae.report.inference import Inference
    from heatvae.report.model_result import ModelResult
    from heatvae.report.result import Result
    from heatvae.report.sensors import SensorPlan

    Outcome = Result | ModelResult | Inference | SensorPlan

CONFIG_FILE = "config.yaml"


@dataclass(frozen=True)
class Inputs:
    """The user's files, and how to read them."""

    case: str | None
    model: str | None = None
    parts: tuple[str, ...] = ()
    placement: tuple[str, ...] = ()
    mirrored_bottom: bool = False
    trace_load_cases: bool = False
    case_edits: dict[str, Any] = field(default_factory=dict)
    readings: str | None = None
    sensors: int | None = None

    def load(self) -> Case:
        assert self.case is not None
        return load_case(
            self.case, self.case_edits, self.parts, self.placement, self.mirrored_bottom,
            self.trace_load_cases,
        )  # fmt: skip

    def files(self) -> list[Path]:
        named = (self.case, self.model, self.readings, *self.parts, *self.placement)
        return [Path(name) for name in named if name and Path(name).is_file()]


@dataclass(frozen=True)
class Job:
    command: str
    inputs: Inputs
    settings: Settings
    in_sweep: bool = False

    def key(self) -> str:
        """A hash of all that decides this job's results."""
        settings, inputs = asdict(self.settings), asdict(self.inputs)
        del settings["logger"], settings["train"]["cache"]
        del settings["trainer"]["progress"], settings["trainer"]["checkpoint_seconds"]
        digest = hashlib.sha256(
            json.dumps([self.command, settings, inputs], sort_keys=True).encode()
        )
        init = [Path(name) for name in [self.settings.train.init] if name and Path(name).is_file()]
        for file in self.inputs.files() + init:
            digest.update(file.read_bytes())
        if target := self.settings.model.decoder.get("_target_"):
            from heatvae.surrogate.plugin import source_digest

            digest.update(source_digest(target).encode())
        return digest.hexdigest()[:16]

    def run(self, case: Case | None, folder: Path) -> "Outcome":
        self.spare_inputs(folder)
        result: Outcome
        if self.command == "train":
            from heatvae.api.models import train

            assert case is not None
            result = train(folder, case, self.settings)
        else:
            from heatvae.report.tracking import tracked

            inputs = asdict(self.inputs)
            with tracked(folder, self.settings, self.command, self.in_sweep, inputs) as run:
                if case is None:
                    from heatvae.api.models import evaluate

                    result = evaluate(self.inputs.model, self.settings)
                    result.save(folder)
                    run.log_model(result, folder)
                elif self.command in ("infer", "sensors"):
                    result = self._inverse(case, folder)
                    run.log_values(result.headline(), folder)
                else:
                    result = self._layout(case, folder)
                    run.log_layout(result, folder)
        write_atomic(folder / CONFIG_FILE, self.resolved())
        return result

    def _layout(self, case: Case, folder: Path) -> "Result":
        from heatvae.api import layouts

        result = getattr(layouts, self.command)(case, self.inputs.model, self.settings)
        result.save(folder)
        for name in self.inputs.placement if result.search else ():
            from heatvae.case.tables.write_back import rewritten_placement

            content = rewritten_placement(name, case, result.case, self.inputs.mirrored_bottom)
            if content is not None:
                write_atomic(folder / Path(name).name, content)
        return result

    def _inverse(self, case: Case, folder: Path) -> "Inference | SensorPlan":
        from heatvae.api import inverse

        given = self.inputs.readings if self.command == "infer" else self.inputs.sensors
        result = getattr(inverse, self.command)(case, given, self.inputs.model, self.settings)
        result.save(folder)
        return result

    def spare_inputs(self, folder: Path, *also_written: str) -> None:
        from heatvae.report.folder import RESULT_FILES

        written = [*RESULT_FILES, CONFIG_FILE, *also_written]
        if self.command == "optimize":
            exports = [Path(name).name for name in self.inputs.placement]
            if clash := [name for name in exports if [*written, *exports].count(name) > 1]:
                raise InputError(f"{clash[0]}: two outputs would get this name. Rename the export.")
            written += exports
        for file in self.inputs.files():
            if any((folder / name).exists() and file.samefile(folder / name) for name in written):
                raise InputError(
                    f"{file} is an input, and the results would replace it. Give another --out."
                )

    def resolved(self) -> str:
        inputs = {key: value for key, value in asdict(self.inputs).items() if value}
        content = {"command": self.command, "inputs": inputs, **asdict(self.settings)}
        return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
