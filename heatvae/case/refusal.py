"""A bad value and the key that holds it. The loader adds the file or row that it came from."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from heatvae.errors import InputError

Key = tuple[str | int, ...]


class BadKeyError(InputError):
    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem


def suggestion(word: str, known: Iterable[str]) -> str:
    """A remedy for an unknown word: the near spelling, or else the choices."""
    by_lower_case = {choice.lower(): choice for choice in known}
    if near := get_close_matches(word.lower()[:100], by_lower_case, n=1):
        return f"did you mean '{by_lower_case[near[0]]}'?"
    choices = list(by_lower_case.values())
    return f"use one of {listing(choices, 20)}" if choices else "none is defined"


def listing(names: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
