"""Dotted keys such as `plate.cooling.top` or `parts.Q1.power`, set in a document."""

from collections.abc import Mapping
from typing import Any

from heatvae.case.limits import MAX_YAML_DEPTH
from heatvae.case.refusal import BadKeyError, Key, suggestion


def plain_copy(value: Any, depth: int = 0) -> Any:
    """Dicts and lists that share nothing with `value`, nor with each other."""
    if isinstance(value, str | float | None):
        return value
    if depth > MAX_YAML_DEPTH:
        raise BadKeyError((), f"is nested over {MAX_YAML_DEPTH} deep; check the brackets")
    if isinstance(value, Mapping):
        return {key: plain_copy(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_copy(item, depth + 1) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def key_in(section: Mapping[Any, Any], key: str) -> Any:
    """`key` as this section spells it."""
    if key in section:
        return key
    return next((own for own in section if str(own).strip().lower() == key.lower()), key)


def name_of(item: Any) -> str | None:
    name = item.get(key_in(item, "name")) if isinstance(item, dict) else None
    return None if name is None else " ".join(str(name).split())


def apply_override(document: dict[str, Any], dotted: str, value: Any) -> Key:
    """Returns the key that was set, with list items by index."""
    steps = dotted.replace("[", ".").replace("]", "").split(".")
    if not all(steps) or len(steps) > MAX_YAML_DEPTH:
        raise BadKeyError((dotted,), "is not a key to override; write it as plate.cooling.top")
    node: Any = document
    key: Key = ()
    while True:
        step, used = (key_in(node, steps[0]), 1) if isinstance(node, dict) else _item(node, steps)
        if step is None:
            names = [name for item in node if (name := name_of(item))]
            remedy = suggestion(steps[0], names or map(str, range(len(node))))
            raise BadKeyError(key, f"has no '{steps[0]}' for the override {dotted}; {remedy}")
        key, steps = (*key, step.lower() if isinstance(step, str) else step), steps[used:]
        if not steps:
            node[step] = plain_copy(value)
            return key
        child = node.get(step) if isinstance(node, dict) else node[step]
        if not isinstance(child, dict | list):
            node[step] = child = {}
        node = child


def _item(items: list[Any], steps: list[str]) -> tuple[int | None, int]:
    """The item named or numbered by the first steps, and how many that took: names hold dots."""
    names = [name_of(item) for item in items]
    for used in range(len(steps), 0, -1):
        if (name := ".".join(steps[:used])) in names:
            return names.index(name), used
    numbered = steps[0].isdecimal() and int(steps[0]) < len(items)
    return int(steps[0]) if numbered else None, 1
