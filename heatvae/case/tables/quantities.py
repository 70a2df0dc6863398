"""Units in headings and cells."""

import re
import unicodedata
from functools import lru_cache

from heatvae.case.model import METRES_PER_UNIT
from heatvae.case.numbers import parse_number
from heatvae.case.refusal import quoted

# Each unit's (factor, offset) to SI and degrees C. Letter case is ignored: no part makes megawatts.
Units = dict[str, tuple[float, float]]
_MORE_LENGTHS = {"cm": 1e-2, "mils": 25.4e-6, "thou": 25.4e-6, "inch": 25.4e-3, "inches": 25.4e-3}
LENGTH: Units = {name: (metres, 0) for name, metres in (METRES_PER_UNIT | _MORE_LENGTHS).items()}
POWER: Units = {"w": (1, 0), "watt": (1, 0), "watts": (1, 0)}
POWER |= {"mw": (1e-3, 0), "uw": (1e-6, 0), "kw": (1e3, 0)}
RESISTANCE: Units = {"k/w": (1, 0), "c/w": (1, 0), "k/kw": (1e-3, 0), "mk/w": (1e-3, 0)}
TEMPERATURE: Units = {"c": (1, 0), "k": (1, -273.15), "f": (5 / 9, -160 / 9)}
ANGLE: Units = {"deg": (1, 0), "degree": (1, 0), "degrees": (1, 0)}
_ALL = LENGTH | POWER | RESISTANCE | TEMPERATURE | ANGLE | {"ohm": (1, 0), "ω": (1, 0)}

_BRACKETED = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_TRAILING = re.compile(r"(?:\sin\s|[\s_/,-])\s*([^\s_/,-]+(?:/k?w)?)$", re.IGNORECASE)
_NUMBER_THEN_UNIT = re.compile(r"([^A-DF-Za-df-z]{0,60}[\d.,])((?:[^\W\d]|[\s°℃/]){0,20})")


@lru_cache(maxsize=1024)
def unit_name(text: str) -> str:
    """`°C/W`, `degC/W` and `℃/W` are all `c/w`."""
    name = re.sub(r"\s", "", text.lower().replace("℃", "c"))
    name = re.sub("[µμ]", "u", name).replace("º", "°")
    return "deg" if name == "°" else re.sub(r"^(°|deg_?)(?=[cfk])", "", name)


def is_unit(text: str) -> bool:
    return unit_name(text[:20].strip("()[]")) in _ALL


def split_heading(heading: str) -> tuple[str, str]:
    """A heading's words and its unit, from `Power (mW)`, `Power [mW]`, `Power / mW` and so on."""
    text = " ".join(unicodedata.normalize("NFKC", heading[:200]).split())
    for match in (*_BRACKETED.finditer(text), _TRAILING.search(text)):
        if match and unit_name(match[1]) in _ALL:
            return (text[: match.start()] + text[match.end() :]).strip(), unit_name(match[1])
    return text, ""


def cell_unit(cell: str) -> str:
    match = _NUMBER_THEN_UNIT.fullmatch(cell)
    return unit_name(match[2]) if match else ""


def quantity(cell: str, units: Units, default: str, decimal_mark: str) -> float:
    """In SI. The cell's own unit comes before `default`, and no unit at all means SI."""
    match = _NUMBER_THEN_UNIT.fullmatch(cell)
    unit = (unit_name(match[2]) if match else "") or default
    value = parse_number(match[1] if match else cell, decimal_mark)
    if unit and unit not in units:
        remedy = f"use {', '.join(units)}" if units else "give a plain number"
        raise ValueError(f"{quoted(cell)} has an unknown unit; {remedy}")
    factor, offset = units.get(unit, (1, 0))
    return value * factor + offset
