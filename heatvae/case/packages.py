"""The space that standard packages take."""

from heatvae.case.model import Point


def standard_body(package: str) -> Point | None:
    """In metres, at rotation 0."""
    return None
