"""The templates, and how values get into them as text."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from heatvae.report.wording import harmless


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def png_address(content: bytes) -> Markup:
    return Markup(f"data:image/png;base64,{base64.b64encode(content).decode()}")


def _shown(value: Any) -> Any:
    if isinstance(value, float):  # Only coordinates reach a template unformatted.
        return round(value, 2)
    return harmless(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
