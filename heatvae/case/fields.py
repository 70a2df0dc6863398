"""The kinds of value in a case file, and the base of its sections."""

import re
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from heatvae.case import limits
from heatvae.case.materials import material_name
from heatvae.case.numbers import parse_number
from heatvae.case.refusal import quoted, suggestion
from heatvae.case.text import tidy_name

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Section(BaseModel):
    """Keys are read in any letter case, an empty value is an absent one, and others are refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        known = _keys(cls)
        if not isinstance(given, dict):
            raise ValueError(f"got {quoted(given)}; give keys and values: {', '.join(known)}")
        values = {str(key).strip().lower(): value for key, value in given.items()}
        if len(values) < len(given):
            raise ValueError("a key is given twice, in different letter case; keep one")
        for key in values:
            if key not in known:
                raise ValueError(f"unknown key {quoted(key)}; {suggestion(key, known)}")
        return {key: value for key, value in values.items() if value is not None}

    def exactly_one(self, *keys: str) -> None:
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of {', '.join(keys)}")


@cache
def _keys(section: type[Section]) -> tuple[str, ...]:
    return tuple(field.alias or name for name, field in section.model_fields.items())


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{value} is not a number; write digits")
    return parse_number(value) if isinstance(value, str) else value


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _mirrors(value: Any) -> Any:
    word = _word(value)
    return word == "mirror" if word in ("mirror", "none") else word


def _unit(value: Any) -> Any:
    word = _word(value)
    return "um" if word in ("µm", "μm") else word


def _name(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return value
    if _CONTROL.search(name := tidy_name(value)):
        raise ValueError(f"{quoted(value)} holds control characters; remove them")
    return name


def _two(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError(f"got {quoted(value)}; give two values in brackets, such as [10, 2.5]")
    return value


def _one_or_two(value: Any) -> Any:
    return _two(value) if isinstance(value, list | tuple) else [value, value]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _points(value: Any) -> Any:
    nested = isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple)
    return value if nested else [value]


def _by_load_case(value: Any) -> Any:
    if not isinstance(value, dict):
        return {"": value}
    named = {str(_name(name)): power for name, power in value.items()}
    if "" in named or len(named) < len(value):
        raise ValueError("give each load case a name of its own, such as {idle: 1, full: 12}")
    return named


def _zero_or_sizeable(h: float) -> float:
    if 0 < h < limits.COEFFICIENT_RANGE[0]:
        raise ValueError(f"{h:g} is too small to cool anything; give 0 or a real coefficient")
    return h


def _multiple_of_90(angle: float) -> float:
    if angle % 90:
        raise ValueError(f"{angle:g} is not a multiple of 90; use 0, 90, 180 or 270")
    return angle % 360


_NUMBER = BeforeValidator(_number)
_TWO = BeforeValidator(_two)
_K_MIN, _K_MAX = limits.CONDUCTIVITY_RANGE
_T_MIN, _T_MAX = limits.TEMPERATURE_RANGE

Number = Annotated[float, _NUMBER]
Positive = Annotated[float, Field(gt=0), _NUMBER]
NonNegative = Annotated[float, Field(ge=0), _NUMBER]
Fraction = Annotated[float, Field(ge=0, le=1), _NUMBER]
Weight = Annotated[float, Field(ge=0, le=limits.MAX_WEIGHT), _NUMBER]
Index = Annotated[int, Field(ge=0), _NUMBER]
Count = Annotated[int, Field(ge=1, le=limits.MAX_PARTS), _NUMBER]
Angle = Annotated[Number, AfterValidator(_multiple_of_90)]
Temperature = Annotated[float, Field(ge=_T_MIN, le=_T_MAX), _NUMBER]
Coefficient = Annotated[
    float, Field(ge=0, le=limits.COEFFICIENT_RANGE[1]), _NUMBER, AfterValidator(_zero_or_sizeable)
]
Flag = Annotated[bool, BeforeValidator(_word)]
Order = Annotated[float, Field(ge=0, le=limits.MAX_BEAM_ORDER), _NUMBER]
Walls = Annotated[
    bool, BeforeValidator(_mirrors, json_schema_input_type=bool | Literal["mirror", "none"])
]
Name = Annotated[
    str,
    Field(min_length=1, max_length=limits.MAX_NAME_LENGTH),
    BeforeValidator(_name, json_schema_input_type=str | float),
]
Material = Annotated[str, AfterValidator(material_name)]
Units = Annotated[Literal["m", "mm", "um", "mil", "in"], BeforeValidator(_unit)]
Face = Annotated[Literal["top", "bottom"], BeforeValidator(_word)]
PlateModel = Annotated[Literal["layered", "thin"], BeforeValidator(_word)]

Position = Annotated[tuple[Number, Number], _TWO]
Size = Annotated[tuple[Positive, Positive], _TWO]
NamePair = Annotated[tuple[Name, Name], _TWO]
Corners = Annotated[list[Position], Field(min_length=3, max_length=limits.MAX_CORNERS)]
Positions = Annotated[
    list[Position], BeforeValidator(_points, json_schema_input_type=Position | list[Position])
]

_Cells = Annotated[int, Field(ge=1, le=limits.MAX_LATTICE), _NUMBER]
Lattice = Annotated[tuple[_Cells, _Cells], _TWO]

_K = Annotated[float, Field(ge=_K_MIN, le=_K_MAX), _NUMBER]
Conductivity = Annotated[
    tuple[_K, _K], BeforeValidator(_one_or_two, json_schema_input_type=_K | tuple[_K, _K])
]

_Resistance = Annotated[float, Field(ge=0, le=limits.MAX_RESISTANCE), _NUMBER]
Resistances = Annotated[
    list[_Resistance],
    Field(min_length=1),
    BeforeValidator(_listed, json_schema_input_type=_Resistance | list[_Resistance]),
]

_Watts = Annotated[float, Field(ge=0, le=limits.MAX_POWER), _NUMBER]
# A single power is held under the empty name.
Powers = Annotated[
    dict[str, _Watts],
    Field(min_length=1, max_length=limits.MAX_LOAD_CASES),
    BeforeValidator(_by_load_case, json_schema_input_type=_Watts | dict[str, _Watts]),
]
