"""The `parts` section as Parts: copies made, load cases aligned, bodies found."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from heatvae.case.limits import MAX_LOAD_CASES, MAX_PARTS, MAX_POWERS
from heatvae.case.model import Part, Plate, Point
from heatvae.case.packages import standard_body
from heatvae.case.refusal import BadKeyError, Key, listing
from heatvae.case.scale import Scale
from heatvae.case.schema import CaseSpec, PartSpec


@dataclass
class PartList:
    """`entries` holds each part's index in the `parts` section; `by_name` also knows the name
    that copies share."""

    load_cases: tuple[str, ...]
    parts: list[Part] = field(default_factory=list)
    entries: list[int] = field(default_factory=list)
    by_name: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def build_parts(spec: CaseSpec, plate: Plate, angles: Mapping[int, float]) -> PartList:
    """`angles` holds, by entry, a placement file's angle where it is no multiple of 90."""
    total = sum(entry.count for entry in spec.parts)
    if total > MAX_PARTS:
        raise BadKeyError(("parts",), f"there are {total:,}; the limit is {MAX_PARTS:,}")
    result = PartList(_load_cases(spec.parts, total))
    builder = _PartBuilder(spec, plate, result.load_cases)
    for index, entry in enumerate(spec.parts):
        part = builder.part(entry, index, angles.get(index))
        copies = _copies(part, entry, builder.scale, ("parts", index))
        first = len(result.parts)
        names = {part.name: list(range(first, first + len(copies)))}
        names |= {copy.name: [first + offset] for offset, copy in enumerate(copies)}
        if taken := [name for name in names if name in result.by_name]:
            problem = f"two parts are named {taken[0]}; rename one, or use count"
            raise BadKeyError(("parts", index, "name"), problem)
        result.by_name |= names
        result.parts += copies
        result.entries += [index] * len(copies)
    result.notes += builder.notes()
    return result


def _load_cases(entries: list[PartSpec], total: int) -> tuple[str, ...]:
    names = tuple({name: None for entry in entries for name in entry.power or () if name})
    if len(names) > MAX_LOAD_CASES or len(names) * total > MAX_POWERS:
        raise BadKeyError(
            ("parts",),
            f"{len(names):,} load cases on {total:,} parts are over the limits of "
            f"{MAX_LOAD_CASES:,} load cases and {MAX_POWERS:,} powers; keep the hottest",
        )
    return names


def _copies(part: Part, entry: PartSpec, scale: Scale, key: Key) -> list[Part]:
    centres: list[Point | None] = [scale.point(at, (*key, "at")) for at in entry.at or ()]
    if len(centres) not in (0, 1, entry.count):
        problem = f"has {len(centres)} centres but count is {entry.count}; give one, or one each"
        raise BadKeyError((*key, "at"), problem)
    if entry.fixed and not centres:
        raise BadKeyError((*key, "at"), "is missing on a fixed part; add it, or remove fixed")
    if len(centres) < entry.count:
        centres = (centres or [None]) * entry.count
    if entry.count == 1:
        return [replace(part, at=centres[0])]
    return [replace(part, name=f"{part.name}.{n}", at=at) for n, at in enumerate(centres, 1)]


class _PartBuilder:
    def __init__(self, spec: CaseSpec, plate: Plate, load_cases: tuple[str, ...]) -> None:
        self.scale = scale = Scale(spec.units)
        self.load_cases = load_cases
        self.packages = {
            name.casefold(): scale.size(size, ("packages", name))
            for name, size in spec.packages.items()
        }
        default = spec.rules.default_body
        self.default_body = default and scale.size(default, ("rules", "default_body"))
        cooled = {patch.face for patch in plate.patches if patch.h}
        cooled |= {side for side in ("top", "bottom") if getattr(plate, side).h}
        self.needs_side = cooled == {"top"}
        self.heated_over_body: list[str] = []
        self.given_default_body: list[str] = []
        self.slanted: list[str] = []

    def notes(self) -> list[str]:
        assumptions = {
            "Placed at a slant, so each takes the upright box around its body": self.slanted,
            "Sized by rules.default_body": [*dict.fromkeys(self.given_default_body)],
            "With no size, so heated over the whole body; a smaller pad runs hotter": (
                self.heated_over_body
            ),
        }
        return [f"{what}: {listing(names, 30)}." for what, names in assumptions.items() if names]

    def part(self, entry: PartSpec, index: int, angle: float | None) -> Part:
        key = ("parts", index)
        name = entry.name or f"P{index + 1}"
        power = self.power(entry, key)
        self.require_stated(entry, any(power), key)
        size = self.footprint(entry, key)
        body = self.body(entry, key)
        if body is None and size is None and self.default_body:
            body = self.default_body
            self.given_default_body.append(entry.package or name)
        if size is None and any(power):
            if body is None:
                lookup = f", or add {entry.package} to packages" if entry.package else ""
                raise BadKeyError((*key, "size"), f"is missing; give size or diameter{lookup}")
            size = body
            self.heated_over_body.append(name)
        rotation = int(entry.rotation)
        if angle is not None:
            rotation = self.squared(entry, angle, any(power), key)
            self.slanted.append(name)
        round_body = entry.diameter is not None and body is None
        if size and body:
            body = max(body[0], size[0]), max(body[1], size[1])
        body = body or size
        if body and angle is not None and not round_body:
            body = _box_around(body, angle - rotation)
        return Part(
            name=name,
            size=size or (0.0, 0.0),
            power=power,
            body=body,
            disc=entry.diameter is not None,
            round_body=round_body,
            rotation=rotation,
            side=entry.side or "top",
            resistance=float(sum(entry.resistance or ())),
            limit=entry.limit,
            through=entry.through,
            fixed=entry.fixed,
            rotatable=entry.rotatable,
            within=self.scale.shape(entry.within, (*key, "within")) if entry.within else None,
            package=entry.package or "",
        )

    def power(self, entry: PartSpec, key: Key) -> tuple[float, ...]:
        if entry.power is None:
            raise BadKeyError((*key, "power"), "is missing; give it in watts, or 0 for an obstacle")
        if "" in entry.power:
            return (entry.power[""],) * max(len(self.load_cases), 1)
        if missing := [name for name in self.load_cases if name not in entry.power]:
            problem = f"has no value for {listing(missing)}; give every load case, or one number"
            raise BadKeyError((*key, "power"), problem)
        return tuple(entry.power[name] for name in self.load_cases)

    def squared(self, entry: PartSpec, angle: float, heated: bool, key: Key) -> int:
        if "rotation" in entry.model_fields_set:
            return int(entry.rotation)
        nearest = 90 * round(angle / 90) % 360
        if heated and entry.diameter is None:
            raise BadKeyError(
                (*key, "rotation"),
                f"{angle:g} is not a multiple of 90, and this part is heated; to model it upright, "
                f"state rotation {nearest} for it in the table or the case, or give it a diameter",
            )
        return nearest

    def require_stated(self, entry: PartSpec, heated: bool, key: Key) -> None:
        if entry.limit is not None and entry.resistance is None:
            problem = "is missing on a part with a limit; give junction to plate in K/W, even as 0"
            raise BadKeyError((*key, "resistance"), problem)
        if self.needs_side and heated and entry.side is None:
            raise BadKeyError(
                (*key, "side"),
                "must be stated when only the top is cooled; give bottom for the face away from "
                "the cooling, or top for the cooled face",
            )

    def footprint(self, entry: PartSpec, key: Key) -> Point | None:
        if entry.diameter is None:
            return entry.size and self.scale.size(entry.size, (*key, "size"))
        if entry.size:
            raise BadKeyError(key, "has both size and diameter; keep one")
        return self.scale.size((entry.diameter, entry.diameter), (*key, "diameter"))

    def body(self, entry: PartSpec, key: Key) -> Point | None:
        if entry.body:
            return self.scale.size(entry.body, (*key, "body"))
        if entry.package:
            return self.packages.get(entry.package.casefold()) or standard_body(entry.package)
        return None


def _box_around(body: Point, degrees: float) -> Point:
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    return body[0] * cos + body[1] * sin, body[0] * sin + body[1] * cos
