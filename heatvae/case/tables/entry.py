"""What every reader hands back."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Entry:
    """One part's keys as a case file would give them, and the file and row they came from."""

    name: str
    keys: dict[str, Any]
    where: str


@dataclass
class Entries:
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
