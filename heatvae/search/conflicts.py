"""Proofs that no legal layout exists."""

import math
from collections.abc import Iterator

import shapely

from heatvae.case.geometry import body_polygon, plate_polygon, shape_polygon
from heatvae.case.model import SIDES, Case, Part

# Discs are drawn as polygons, so a proof must hold with this much to spare.
ROUNDING = 0.998


def proved_conflict(case: Case) -> str | None:
    """Why no layout can be legal, where a simple argument shows it."""
    return next(_conflicts(case), None)


def _conflicts(case: Case) -> Iterator[str]:
    moving = [part for part in case.parts if not part.fixed]
    if (lattice := case.rules.lattice) and len(moving) > math.prod(lattice):
        yield f"rules.lattice has {math.prod(lattice)} cells for {len(moving)} parts"
    barriers = {side: _barriers(case, side) for side in SIDES}
    unlike = {(part.body, part.within, part.side, part.through): part for part in moving}
    for part in unlike.values():
        yield from _no_room(case, part, barriers)
    for side in SIDES:
        yield from _too_full(
            case, [p for p in moving if p.through or p.side == side], side, barriers
        )
    yield from _too_far(case)


def _barriers(case: Case, side: str) -> dict[str, shapely.Geometry]:
    keepouts = [shape_polygon(k.shape) for k in case.rules.keepouts if k.side in (None, side)]
    fixed = [body_polygon(p) for p in case.parts if p.fixed and (p.through or p.side == side)]
    return {
        "rules.keepouts": shapely.union_all(keepouts),
        "the fixed parts with their clearance": shapely.union_all(fixed).buffer(
            case.rules.clearance
        ),
    }


def _usable(case: Case) -> shapely.Geometry:
    return plate_polygon(case.plate).buffer(-case.rules.margin)


def _body(part: Part) -> tuple[float, float]:
    return part.turned(part.body or part.size)


def _no_room(case: Case, part: Part, barriers: dict) -> Iterator[str]:
    room, named = _usable(case), ["rules.margin" if case.rules.margin else "the plate's edges"]
    if part.within:
        grown = shape_polygon(part.within).buffer(
            part.within.disc * (1 - ROUNDING) * part.within.size[0]
        )
        room, named = room.intersection(grown), [*named, "its `within` area"]
    steps = [("", shapely.Polygon())]
    steps += [
        step
        for side in SIDES
        if part.through or part.side == side
        for step in barriers[side].items()
    ]
    width, height = _body(part)
    for name, barrier in steps:
        if name and not barrier.intersects(room):
            continue
        room, named = room.difference(barrier), [*named, name]
        left, low, right, high = room.bounds
        spans = [(width, height), (height, width)][: 1 + part.rotatable]
        boxed = any(w * ROUNDING <= right - left and h * ROUNDING <= high - low for w, h in spans)
        if not boxed or room.buffer(-ROUNDING * min(width, height) / 2).is_empty:
            rules = " and ".join(dict.fromkeys(filter(None, named)))
            yield f"{part.name} has no room, given {rules}"


def _too_full(case: Case, parts: list[Part], side: str, barriers: dict) -> Iterator[str]:
    """Bodies grown by half the clearance cannot overlap, and lie in the room grown likewise."""
    half = case.rules.clearance / 2
    free = _usable(case).difference(shapely.union_all(list(barriers[side].values())))
    for within in dict.fromkeys([None, *(part.within for part in parts)]):
        group = [part for part in parts if within in (None, part.within)]
        room = (free.intersection(shape_polygon(within)) if within else free).buffer(half).area
        needed = sum(
            math.pi * (w / 2 + half) ** 2
            if p.round_body
            else w * h + 2 * half * (w + h) + math.pi * half**2
            for p in group
            for w, h in [_body(p)]
        )
        if needed * ROUNDING > room:
            where = f"the `within` area of {group[0].name}" if within else f"the {side} side"
            yield (
                f"the bodies, with rules.clearance, need {needed / max(room, 1e-30):.0%} of the "
                f"room that rules.margin, rules.keepouts and the fixed parts leave on {where}"
            )


def _closest(case: Case, one: Part, other: Part) -> float:
    """No legal layout has these two centres nearer."""
    regions = [
        shapely.Point(p.at or (0, 0))
        if p.fixed
        else shape_polygon(p.within)
        if p.within
        else _usable(case)
        for p in (one, other)
    ]
    closest = ROUNDING * regions[0].distance(regions[1])
    meet = one.through or other.through or one.side == other.side
    if meet and one is not other and not (one.fixed and other.fixed):
        closest = max(closest, (min(_body(one)) + min(_body(other))) / 2 + case.rules.clearance)
    return closest * (1 - 1e-8)


def _too_far(case: Case) -> Iterator[str]:
    def length(metres: float) -> str:
        return f"{metres / case.unit_length:,.6g} {case.units}"

    for rule in case.rules.max_distance:
        one, other = (case.parts[index] for index in rule.between)
        if (
            not (one.fixed and other.fixed)
            and (closest := _closest(case, one, other)) > rule.distance
        ):
            yield (
                f"rules.max_distance wants {one.name} within {length(rule.distance)} of "
                f"{other.name}, but their bodies, rules.clearance and areas keep them "
                f"{length(closest)} apart"
            )
    nets = [(net.weight, [case.parts[i] for i in net.parts]) for net in case.rules.nets]
    if case.rules.max_wirelength is not None and any(not p.fixed for _, on in nets for p in on):
        shortest = sum(weight * max(_closest(case, on[0], p) for p in on) for weight, on in nets)
        if shortest > case.rules.max_wirelength:
            yield (
                f"rules.max_wirelength is {length(case.rules.max_wirelength)}, but the bodies and "
                f"rules.clearance make the nets at least {length(shortest)} long"
            )
