"""The cases that ship with heatvae. Listing them imports nothing heavy."""

from pathlib import Path

import heatvae_conf

from heatvae.case.refusal import suggestion
from heatvae.errors import InputError


def _files() -> dict[str, Path]:
    paths = (Path(heatvae_conf.__file__).parent / "cases").glob("*.yaml")
    return dict(sorted((path.stem, path) for path in paths))


def names() -> dict[str, str]:
    """Each name with its description, which is its file's first comment line."""
    return {name: text(name).partition("\n")[0].lstrip("# ") for name in _files()}


def text(name: str) -> str:
    files = _files()
    if name not in files:
        raise InputError(f"no built-in case is named '{name}'; {suggestion(name, files)}")
    return files[name].read_text(encoding="utf-8")
