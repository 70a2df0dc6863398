"""Hydra overrides on `conf/`, turned into checked settings and the points of a sweep."""

import difflib
import itertools
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from heatvae.cli.arguments import user_path
from heatvae.errors import InputError
from heatvae.settings import Settings, checked

MAX_JOBS = 5000
GROUPS = ("recipe", "search", "trainer", "logger", "experiment")
SET_BY_OUT = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir", "hydra.job.chdir")


@dataclass(frozen=True)
class Point:
    """One job's settings, its edits to the case, and the values that set it apart in a sweep."""

    settings: Settings
    case_edits: dict[str, Any]
    varied: dict[str, Any]


@contextmanager
def hydra_session() -> Iterator[None]:
    """Hydra on the packaged `conf/`, with its errors as one plain message."""
    ConfigStore.instance().store("settings", asdict(Settings()))
    try:
        with initialize_config_module("heatvae_conf", version_base="1.3"):
            yield
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(_explained(str(error))) from None


def _explained(message: str) -> str:
    if unknown := re.search(r"Could not override '([^']+)'", message):
        key, known = unknown[1], [*GROUPS, *_flat(asdict(Settings()))]
        near = difflib.get_close_matches(key, known, 1)
        remedy = f"Did you mean {near[0]}?" if near else "--show-config lists them all."
        if key.startswith("hydra.launcher."):
            remedy = "Choose hydra/launcher=joblib or slurm, and one of that launcher's keys."
        if key.startswith("model.decoder."):
            remedy = f"An option of your own decoder takes a plus: +{key}=..."
        return f"{key} is not a setting. {remedy}"
    return " ".join(message.split("Config search path")[0].split("\nSee http")[0].split())


def _flat(tree: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in tree.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]


def _settings(overrides: Sequence[str]) -> Settings:
    values: Any = OmegaConf.to_container(compose("config", list(overrides)), resolve=True)
    return checked(values)


def configure(*overrides: str) -> Settings:
    """The settings that these overrides give on the command line, such as `"recipe=paper"`."""
    outer = GlobalHydra.instance().hydra  # The caller may be a Hydra program itself.
    GlobalHydra.instance().clear()
    try:
        with hydra_session():
            return _settings(overrides)
    finally:
        GlobalHydra.instance().hydra = outer


def _choices(override: str) -> list[tuple[str, Any]]:
    """Each value of an override, as text and parsed. Keys may hold names that Hydra would refuse,
    so only the value goes through its grammar."""
    key, equals, text = override.partition("=")
    if not equals:
        return [(override, None)]
    if key in SET_BY_OUT:
        raise InputError(f"{key} is not used here. Choose the output folder with --out DIR.")
    if _is_path(key, text):
        return [(f"{key}={quoted(str(user_path(text)))}", text)]
    parser = OverridesParser.create()
    try:
        parsed = parser.parse_overrides([f"key={text}"])[0]
    except HydraException:  # Accents, for one. Whoever needs a number or a list will say so.
        return [(f"{key}={quoted(text)}", text)]
    if not parsed.is_sweep_override():
        return [(override, parsed.value())]
    try:
        texts = list(itertools.islice(parsed.sweep_string_iterator(), MAX_JOBS + 1))
    except (HydraException, ValueError):
        raise InputError(
            f"{override}: list the values, as in {key}=1,2,3 or {key}=range(4)."
        ) from None
    return [(f"{key}={each}", parser.parse_override(f"key={each}").value()) for each in texts]


def _is_path(key: str, text: str) -> bool:
    """Whether commas and brackets belong to a file's name, as they do in a sweep's folders."""
    if key == "train.cache":
        return text not in ("", "null") and not text.startswith(("'", '"', "$"))
    return key == "train.init" and os.access(user_path(text), os.F_OK)


def quoted(text: str) -> str:
    """The override value that means exactly this text."""
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+")


def sweep_points(overrides: Sequence[str], multirun: bool) -> tuple[list[Point], DictConfig]:
    """Every job, and the configuration of the launcher. Call it within `hydra_session`."""
    axes = {_key(override): _choices(override) for override in overrides}
    if not multirun and (swept := [key for key, choices in axes.items() if len(choices) > 1]):
        raise InputError(f"{swept[0]} has several values. Add -m to sweep over them.")
    firsts = [
        choices[0][0] for key, choices in axes.items() if choices and not key.startswith("case.")
    ]
    master = compose("config", firsts, return_hydra_config=True)
    listed = (master.hydra.sweeper.get("params") or {}).items()
    axes = {_key(key): _choices(f"{key}={values}") for key, values in listed} | axes
    if not 0 < (count := math.prod(map(len, axes.values()))) <= MAX_JOBS:
        problem = f"over {MAX_JOBS:,} jobs. Split it" if count else "no jobs. Give each key a value"
        raise InputError(f"This sweep has {problem}.")

    points, composed = [], {}
    for combination in itertools.product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        texts = tuple(text for key, (text, _) in chosen.items() if not key.startswith("case."))
        if texts not in composed:
            composed[texts] = _settings(texts)
        edits = {key[5:]: value for key, (_, value) in chosen.items() if key.startswith("case.")}
        varied = {key: value for key, (_, value) in chosen.items() if len(axes[key]) > 1}
        points.append(Point(composed[texts], edits, varied))
    return points, master
