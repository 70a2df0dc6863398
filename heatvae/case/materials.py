"""Conductivities near room temperature, in W/(m K), as (in-plane, through)."""

import re

from heatvae.case.refusal import quoted, suggestion

MATERIALS = {
    # alloyfyi.com, "Thermal Conductivity in Metals and Alloys"
    "copper": (391.0, 391.0),
    "aluminium-1100": (222.0, 222.0),
    "aluminium-6061": (167.0, 167.0),
    "aluminium-6063": (201.0, 201.0),
    "steel-1018": (51.0, 51.0),
    "stainless-304": (16.0, 16.0),
    # engineeringtoolbox.com, "Thermal Conductivity of common Materials and Gases"
    "aluminium": (205.0, 205.0),
    "alumina": (30.0, 30.0),
    "brass": (109.0, 109.0),
    # periodic-table.org, thermal conductivities of the elements
    "silicon": (150.0, 150.0),
    "molybdenum": (139.0, 139.0),
    "indium": (82.0, 82.0),
    # material-properties.org, "Thermal Conductivity of Materials"
    "solder": (50.0, 50.0),
    "glass": (1.05, 1.05),
    # Sarvar, Poole and Witting, J. Electron. Mater. 19, 1345: measured on bare laminate
    "fr4": (1.059, 0.343),
}


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower()).replace("aluminum", "aluminium")


_BY_SPELLING = {_spelling(name): name for name in MATERIALS}


def material_name(name: str) -> str:
    """The table's name for a material, whatever its case, hyphens or side of the Atlantic."""
    if _spelling(name) not in _BY_SPELLING:
        raise ValueError(
            f"unknown material {quoted(name)}; give k, or {suggestion(name, MATERIALS)}"
        )
    return _BY_SPELLING[_spelling(name)]


def partial_copper(fraction: float) -> tuple[float, float]:
    """Copper and FR-4 side by side, mixed by area. In the plane this is an upper bound."""
    copper, (in_plane, through) = MATERIALS["copper"][0], MATERIALS["fr4"]
    return (
        fraction * copper + (1 - fraction) * in_plane,
        fraction * copper + (1 - fraction) * through,
    )
