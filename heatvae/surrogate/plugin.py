"""A researcher's own decoder, named by `model.decoder._target_`."""

import hashlib
import inspect
import pkgutil
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import nn

from heatvae.errors import InputError
from heatvae.surrogate.domain import NODES

INSTALLED = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]


def _resolve(target: str) -> Any:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(str(target))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"model.decoder._target_={target} cannot be imported ({error}). Give module.Class, "
            "with the module installed or in the working folder."
        ) from None


def build_decoder(config: Mapping[str, Any], latent: int) -> nn.Module:
    """`target(latent=latent, **options)`, checked to map [B, latent] to [B, 128, 128]."""
    options = {key: value for key, value in config.items() if key != "_target_"}
    target = _resolve(config["_target_"])
    try:
        inspect.signature(target).bind(latent=latent, **options)
    except TypeError as error:
        raise InputError(
            f"model.decoder: {config['_target_']} {error}. It must take `latent` and the other "
            "keys under model.decoder."
        ) from None
    decoder = target(latent=latent, **options)
    with torch.no_grad():
        shape = tuple(decoder.eval()(torch.zeros(2, latent)).shape)
    if shape != (2, NODES, NODES):
        raise InputError(
            f"model.decoder: {config['_target_']} gave the shape {shape} for two latents. "
            f"It must give (2, {NODES}, {NODES})."
        )
    return decoder.train()


def source_digest(target: str) -> str:
    """A hash of the decoder's module, and of every module of the user's that it refers to."""
    seen: dict[str, bytes] = {}

    def visit(module: ModuleType | None, wanted: bool = False) -> None:
        file = getattr(module, "__file__", None)
        if module is None or file is None or module.__name__ in seen:
            return
        if wanted or not any(Path(file).is_relative_to(folder) for folder in INSTALLED):
            seen[module.__name__] = Path(file).read_bytes() if Path(file).is_file() else b""
            for member in list(vars(module).values()):
                visit(inspect.getmodule(member))

    visit(inspect.getmodule(_resolve(target)), wanted=True)
    return hashlib.sha256(b"".join(seen[name] for name in sorted(seen))).hexdigest()
