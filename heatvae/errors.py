"""The failures that a user can act on. Each message gives the cause and the remedy."""


class HeatvaeError(Exception):
    """A run that cannot go on."""

    exit_status = 1


class InputError(HeatvaeError, ValueError):
    """A file, key or value is wrong, or an engine cannot answer the case accurately."""

    exit_status = 2


class NoLayoutError(HeatvaeError):
    """The search has no layout that obeys the rules."""

    exit_status = 3
