"""Model files: safetensors weights with a JSON header, so that opening one runs no code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from heatvae.errors import InputError
from heatvae.files import write_atomic
from heatvae.settings import ModelSettings
from heatvae.surrogate.domain import Domain

FORMAT = "1"


@dataclass
class Header:
    domain: Domain
    settings: ModelSettings
    record: dict[str, Any]


def write(path: Path, header: Header, weights: dict[str, Tensor]) -> None:
    metadata = {"format": FORMAT, "heatvae": TypeAdapter(Header).dump_json(header).decode()}
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in weights.items()}
    write_atomic(path, safetensors.torch.save(tensors, metadata))


def read(path: Path) -> tuple[Header, dict[str, Tensor]]:
    remedy = "Give the surrogate.safetensors that `heatvae train` wrote"
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. {remedy}.")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            weights = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError):
        raise InputError(f"{path} is cut off or is not a model file. {remedy}.") from None
    if "heatvae" in metadata and metadata.get("format") != FORMAT:
        raise InputError(f"{path} comes from a newer heatvae. Upgrade heatvae to open it.")
    try:
        header = TypeAdapter(Header).validate_json(metadata.get("heatvae", ""))
    except ValidationError:
        raise InputError(f"{path} is not a heatvae model. {remedy}.") from None
    if not all(value.isfinite().all() for name, value in weights.items() if name != "background"):
        raise InputError(f"{path} is damaged: some weights are not numbers. Train it again.")
    return header, weights
