"""A document checked against the schema, with pydantic's first complaint put in plain words."""

from typing import Any

from pydantic import ValidationError

from heatvae.case.refusal import BadKeyError, Key, quoted
from heatvae.case.schema import CaseSpec

_REMEDIES = {
    "greater_than": "give a value above {gt:g}",
    "greater_than_equal": "give a value of at least {ge:g}",
    "less_than_equal": "give a value of at most {le:g}",
    "finite_number": "give a finite number",
    "float_type": "give one number",
    "int_type": "give a whole number",
    "int_from_float": "give a whole number",
    "bool_parsing": "give true or false",
    "bool_type": "give true or false",
    "literal_error": "use {expected}",
    "list_type": "give a list: [a, b], or one '- item' to a line",
    "dict_type": "give names and values: {{name: value}}",
    "string_type": "give a name",
    "string_too_short": "give a name",
    "string_too_long": "use at most {max_length} characters",
    "too_short": "give at least {min_length}",
}


def validate(document: dict[str, Any]) -> CaseSpec:
    try:
        return CaseSpec.model_validate(document)
    except ValidationError as failure:
        error = failure.errors(include_url=False)[0]
    key: Key = tuple(step for step in error["loc"] if step not in ("", "[key]"))
    context = error.get("ctx", {})
    if error["type"] == "missing":
        problem = "is missing; add it" + (": m, mm, um, mil or in" if key == ("units",) else "")
    elif error["type"] == "value_error":
        problem = str(context["error"])
    elif error["type"] == "too_long":
        problem = f"has too many entries; the limit is {context['max_length']:,}"
    else:
        remedy = _REMEDIES.get(error["type"], "").format(**context) or error["msg"]
        given = error["input"]
        problem = f"got {f'{given:g}' if isinstance(given, float) else quoted(given)}; {remedy}"
    raise BadKeyError(key, problem)
