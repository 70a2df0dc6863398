"""Numbers and users' text, made fit to show."""

import math
import unicodedata
from dataclasses import dataclass

Fact = tuple[str, str]
# Joiners shape Persian, Indic and emoji text; the other invisible characters can only mislead.
_JOINERS = "\u200c\u200d"


@dataclass(frozen=True)
class Table:
    """The first `text_columns` columns hold words, and the others numbers."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    alarming: frozenset[int] = frozenset()


def harmless(text: str) -> str:
    """With line breaks, terminal escapes and direction marks spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in text)


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since names in a series differ at the end."""
    text, half = harmless(text), (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


def columns_taken(text: str) -> int:
    return sum(1 + is_wide(c) for c in text if not unicodedata.combining(c))


def number(value: float, digits: int = 4) -> str:
    """Significant digits, with no exponent for values of an everyday size."""
    rounded = float(f"{value:.{digits}g}") + 0.0
    return f"{rounded:.{max(digits, 9)}g}"


def fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:.{decimals}f}"


def decimals_for(size: float) -> int:
    """The decimals that give a value of this size four digits."""
    return min(8, max(1, 3 - math.floor(math.log10(size)))) if size > 1e-9 else 2


def percent(share: float) -> str:
    return f"{number(100 * share, 2)} %"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
