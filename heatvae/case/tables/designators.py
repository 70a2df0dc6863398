"""The names in a cell such as `R1, R2` or `Q2-Q7`."""

import re
from collections.abc import Container

from heatvae.case.limits import MAX_PARTS
from heatvae.case.text import tidy_name

_DESIGNATOR = re.compile(r"[A-Za-z_]+\d+[A-Za-z]?")
_RANGE = re.compile(r"([A-Za-z_]+)(\d{1,6}) ?(?:-|–|\.{2,3}|…|~|to) ?(\1)?(\d{1,6})", re.IGNORECASE)


def clean_name(cell: str) -> str:
    """Less stray spaces, and the apostrophe that keeps a spreadsheet from seeing a formula."""
    name = tidy_name(cell)
    return name[1:] if name.startswith(("'=", "'+", "'-", "'@")) else name


def designators(cell: str, known: Container[str]) -> list[str]:
    """`known` holds case-folded names, which are never split, whatever they look like."""
    name = clean_name(cell)
    if name.isalnum() or name.casefold() in known:
        return [name]
    names: list[str] = []
    for item in filter(None, map(str.strip, re.split("[,;]", name))):
        words = re.split("[ /]+", item)
        is_list = all(_DESIGNATOR.fullmatch(word) or _RANGE.fullmatch(word) for word in words)
        for word in words if is_list and item.casefold() not in known else [item]:
            names += _expanded(word, known)
            if len(names) > MAX_PARTS:
                raise ValueError(f"names over {MAX_PARTS:,} parts; check the range")
    return names


def _expanded(word: str, known: Container[str]) -> list[str]:
    match = _RANGE.fullmatch(word)
    if not match or word.casefold() in known or int(match[4]) <= int(match[2]):
        return [word]
    prefix, first, repeated, last = match.groups()
    # U1-2 may well be one part's name, so it is a range only when U1 is a known part.
    if not repeated and (prefix + first).casefold() not in known:
        return [word]
    numbers = range(int(first), int(last) + 1)[: MAX_PARTS + 1]
    return [f"{prefix}{number:0{len(first)}}" for number in numbers]
