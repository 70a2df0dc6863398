"""Place heat sources on a cooled plate so that the hottest point is as cool as it can be."""

from importlib import import_module
from typing import Any

# Resolved on first use, so that `heatvae --help` does not wait for torch.
_HOMES = {
    "load_case": "heatvae.case.load",
    "solve": "heatvae.api.layouts",
    "optimize": "heatvae.api.layouts",
    "infer": "heatvae.api.inverse",
    "sensors": "heatvae.api.inverse",
    "train": "heatvae.api.models",
    "evaluate": "heatvae.api.models",
    "configure": "heatvae.cli.config",
    "Settings": "heatvae.settings",
    "Surrogate": "heatvae.surrogate.model",
    "HeatvaeError": "heatvae.errors",
    "InputError": "heatvae.errors",
    "NoLayoutError": "heatvae.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'heatvae' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
