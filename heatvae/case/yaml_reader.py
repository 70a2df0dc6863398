"""YAML as dicts, lists and strings.

Scalars stay text until the schema says what they are, so `1e-3` becomes a number while a part
named `NO` or `007` keeps its name. Tags are never acted on, so no file can run code.
"""

import re
from typing import Any

import yaml

from heatvae.case.limits import MAX_YAML_DEPTH, MAX_YAML_VALUES
from heatvae.case.refusal import quoted
from heatvae.errors import InputError

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NOTHING = {"", "~", "null"}
_WHOLE_NUMBER = re.compile(r"[+-]?\d+")
_DECIMALS = re.compile(r"\d+([eE][+-]?\d+)?")


def parse_yaml(text: str, source: str) -> Any:
    try:
        # Text copied from a web page has no-break spaces, which YAML takes for letters.
        return _Builder(text.replace("\u00a0", " "), source).document()
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{source}{line}: not valid YAML ({error.problem}); check brackets, colons and "
            "quotes there and on the line above, and indent with spaces"
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{source}: holds control characters; save it as UTF-8 text") from None


class _Builder:
    """Works from the parser's events, so that limits apply before anything large is built."""

    def __init__(self, text: str, source: str) -> None:
        self.events = yaml.parse(text, Loader=_Loader)
        self.source = source
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0

    def document(self) -> Any:
        documents: list[Any] = []
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self.value(event, 0)
                if value is not None and documents:
                    raise self.refusal(event, "a second document starts; keep one case to a file")
                documents += [] if value is None else [value]
        return documents[0] if documents else None

    def refusal(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self.source} line {event.start_mark.line + 1}: {problem}")

    def value(self, event: Any, depth: int) -> Any:
        before = self.values
        self.values += 1
        if self.values > MAX_YAML_VALUES:
            raise self.refusal(event, f"over {MAX_YAML_VALUES:,} values; put parts in a table")
        if depth > MAX_YAML_DEPTH:
            raise self.refusal(event, f"nested over {MAX_YAML_DEPTH} deep; check the brackets")
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event)
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            raise self.refusal(event, f"the tag {quoted(event.tag)} has no meaning; remove it")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NOTHING else event.value
        else:
            children = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                children.append((child, self.value(child, depth + 1)))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            value = _sequence(children) if is_list else self.mapping(children)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before
        return value

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self.refusal(event, f"*{event.anchor} is unknown; define &{event.anchor} above")
        value, size = self.anchors[event.anchor]
        self.values += size
        if self.values > MAX_YAML_VALUES:
            raise self.refusal(event, f"aliases expand to over {MAX_YAML_VALUES:,} values")
        return value

    def mapping(self, children: list[tuple[Any, Any]]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for index in range(0, len(children), 2):
            (event, key), (_, value) = children[index : index + 2]
            if not isinstance(key, str):
                raise self.refusal(event, "a key must be a plain word; check the brackets")
            if value is None and own and _split_number(children[index - 1], children[index]):
                own[next(reversed(own))] = f"{children[index - 1][1]},{key}"
            elif key == "<<":
                for base in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise self.refusal(event, "<< takes the alias of a mapping")
                    merged |= base
            elif key in own:
                raise self.refusal(event, f"{quoted(key)} is given twice; keep one")
            else:
                own[key] = value
        return merged | own


def _split_number(left: tuple[Any, Any], right: tuple[Any, Any]) -> bool:
    """Whether two neighbours could be one number that YAML cut at its decimal comma."""
    return bool(
        right[0].start_mark.index - left[0].end_mark.index == 1
        and isinstance(left[1], str)
        and isinstance(right[1], str)
        and _WHOLE_NUMBER.fullmatch(left[1])
        and _DECIMALS.fullmatch(right[1])
    )


def _sequence(children: list[tuple[Any, Any]]) -> list[Any]:
    """`[1,5; 2,5]` and `[1,5, 2,5]` are two numbers with decimal commas; `[1,5]` is 1 and 5."""
    values = [value for _, value in children]
    if not all(isinstance(value, str) for value in values):
        return values
    if any(re.search(r"\d ?; ?[-+\d]", value) for value in values):
        return [value.strip() for value in ",".join(values).split(";")]
    split = list(map(_split_number, children, children[1:]))
    if all(split):
        return values
    joined = values[:1]
    for value, continues in zip(values[1:], split, strict=True):
        joined.append(f"{joined.pop()},{value}" if continues else value)
    return joined
