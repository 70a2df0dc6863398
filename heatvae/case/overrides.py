"""Dotted keys such as `plate.cooling.top` or `parts.Q1.power`, set in a document."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from heatvae.case.limits import MAX_YAML_DEPTH
from heatvae.case.refusal import BadKeyError, Key, suggestion
from heatvae.case.text import tidy_name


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
    return None if name is None else tidy_name(name)


def apply_override(document: dict[str, Any], dotted: str, value: Any) -> list[Key]:
    """A step `*` stands for every item of a list. Returns the keys set, with items by index."""
    steps = dotted.replace("[", ".").replace("]", "").split(".")
    if not all(steps) or len(steps) > MAX_YAML_DEPTH:
        raise BadKeyError((dotted,), "is not a key to override; write it as plate.cooling.top")
    return list(_set(document, (), steps, value))


def _set(node: Any, key: Key, steps: list[str], value: Any) -> Iterator[Key]:
    targets: Iterable[Any]
    if isinstance(node, dict):
        targets, used = [key_in(node, steps[0])], 1
    elif steps[0] == "*":
        targets, used = range(len(node)), 1
    else:
        index, used = _item(node, key, steps)
        targets = [index]
    for target in targets:
        deeper = (*key, target.strip().lower() if isinstance(target, str) else target)
        if not steps[used:]:
            node[target] = plain_copy(value)
            yield deeper
            continue
        if not isinstance(
            node.get(target) if isinstance(node, dict) else node[target], dict | list
        ):
            node[target] = {}
        yield from _set(node[target], deeper, steps[used:], value)


def _item(items: list[Any], key: Key, steps: list[str]) -> tuple[int, int]:
    """The item named or numbered by the first steps, and how many that took: names hold dots."""
    names = [name_of(item) for item in items]
    for used in range(len(steps), 0, -1):
        if (name := ".".join(steps[:used])) in names:
            return names.index(name), used
    if steps[0].isdecimal() and len(steps[0]) < 10 and int(steps[0]) < len(items):
        return int(steps[0]), 1
    remedy = suggestion(steps[0], list(filter(None, names)) or map(str, range(len(items))))
    raise BadKeyError(key, f"has no '{steps[0]}' to override; {remedy}")
