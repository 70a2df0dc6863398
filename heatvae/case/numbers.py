"""Numbers as people write them: with a decimal comma, grouped thousands or a typeset minus."""

import math
import re
from collections.abc import Iterable

from heatvae.case.refusal import quoted

# Dashes, narrow spaces, and full-width signs. Full-width digits are digits already.
_TYPESET = str.maketrans("\u2212\u2013－\u00a0\u202f\u2009．，", "---   .,")
_USUAL = re.compile(r"-?\d{1,15}(\.\d*)?")
_PLAIN = re.compile(r"[+-]?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ’_])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


def parse_number(text: str, decimal_mark: str = "") -> float:
    """`decimal_mark` is the one that the rest of the file uses, where that is known."""
    if _USUAL.fullmatch(text) and decimal_mark != ",":
        return float(text)
    digits = text.translate(_TYPESET).strip()
    if either_way := _EITHER_WAY.fullmatch(digits):
        mark = either_way[1]
        if mark != (decimal_mark or "."):
            raise ValueError(
                f"{quoted(text)} is ambiguous; write {digits.replace(mark, '')} "
                f"or {digits.replace(mark, decimal_mark or '.')}0"
            )
    elif grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
    if not _PLAIN.fullmatch(digits) or not math.isfinite(value := float(digits.replace(",", "."))):
        raise ValueError(f"{quoted(text)} is not a number; write digits, such as 1.5 or 2e-3")
    return value


def decimal_mark_of(numbers: Iterable[str]) -> str:
    """The mark shown by those of `numbers` that read only one way; empty if they do not agree."""
    marks: set[str] = set()
    for text in numbers:
        if _PLAIN.fullmatch(text) and not _EITHER_WAY.fullmatch(text):
            marks.update(mark for mark in ".," if mark in text)
    return marks.pop() if len(marks) == 1 else ""
