"""Checks that parts and probes are on the plate, without which there is no temperature."""

from collections.abc import Sequence

import numpy as np

from heatvae.case.gaps import Floats, Solids
from heatvae.case.geometry import body_shape, outline_shape, tolerance
from heatvae.case.model import METRES_PER_UNIT, Part, Plate, Probe, Shape
from heatvae.case.refusal import BadKeyError, listing
from heatvae.case.scale import Scale


def check_parts(parts: Sequence[Part], entries: Sequence[int], plate: Plate, scale: Scale) -> None:
    """A heated footprint must lie on the plate. Any other part may overhang, as a connector does,
    so only its centre must be in the plate's bounding box."""
    near = tolerance(plate)
    for part, entry in zip(parts, entries, strict=True):
        if part.heated and not _fits(part, plate):
            raise BadKeyError(
                ("parts", entry, "diameter" if part.disc else "size"),
                f"{scale.show(part.turned(part.size))} is larger than the plate, "
                f"{scale.show(plate.size)}; check both, the rotation and units",
            )
    placed = [(part, entry) for part, entry in zip(parts, entries, strict=True) if part.at]
    footprints = Solids.of([_footprint(part) for part, _ in placed])
    off = np.flatnonzero(footprints.gaps_inside(Shape(plate.centre, plate.size), near) < -near)
    if off.size:
        names = [placed[index][0].name for index in off]
        bodies = Solids.of([body_shape(p) if p.body else _footprint(p) for p, _ in placed])
        raise BadKeyError(
            ("parts", placed[off[0]][1], "at"),
            f"{listing(names)} {'is' if off.size == 1 else 'are'} off the plate; every at is a "
            f"centre. Move {'it' if off.size == 1 else 'them'}, or set plate "
            f"{_box_holding(bodies, scale)}, which holds all parts",
        )
    for border, gaps in _borders(footprints, plate):
        for index in np.flatnonzero(gaps < -near):
            part, entry = placed[index]
            if part.heated:
                raise BadKeyError(("parts", entry, "at"), f"{part.name} is {border}; move it")


def check_probes(probes: Sequence[Probe], plate: Plate) -> None:
    names = set()
    for index, probe in enumerate(probes):
        if probe.name in names:
            raise BadKeyError(("probes", index), f"two probes are named {probe.name}; rename one")
        names |= {probe.name} - {None}
    if plate.light and not plate.light.walls:  # They lie in the target's plane, which has no edge.
        return
    near = tolerance(plate)
    # A probe may sit on the rim, so it is a small disc that need only reach the plate.
    points = Solids.of([Shape(probe.at, (0, 0)) for probe in probes])
    specks = Solids.of([Shape(probe.at, (4 * near, 4 * near), disc=True) for probe in probes])
    off = specks.gaps_outside(outline_shape(plate), near) > 0
    for hole in plate.holes:
        off |= points.gaps_inside(hole, near) > near
    if off.any():
        raise BadKeyError(("probes", int(off.argmax())), "is off the plate or in a hole; move it")


def _fits(part: Part, plate: Plate) -> bool:
    size = part.turned(part.size)
    width, height = (length + tolerance(plate) for length in plate.size)
    may_turn = part.rotatable and part.at is None
    return any(w <= width and h <= height for w, h in ([size, size[::-1]] if may_turn else [size]))


def _footprint(part: Part) -> Shape:
    size = part.turned(part.size) if part.heated else (0, 0)
    return Shape(part.at or (0, 0), size, part.disc)


def _borders(solids: Solids, plate: Plate) -> list[tuple[str, Floats]]:
    near = tolerance(plate)
    return [
        ("not wholly inside plate.outline", solids.gaps_inside(outline_shape(plate), near)),
        *(
            (f"over plate.holes.{index}", solids.gaps_outside(hole, near))
            for index, hole in enumerate(plate.holes)
        ),
    ]


def _box_holding(solids: Solids, scale: Scale) -> str:
    """Rounded outwards to about three digits, so that the printed numbers do hold the parts."""
    reach = solids.half + solids.radius[:, None]
    low, high = (solids.at - reach).min(axis=0), (solids.at + reach).max(axis=0)
    unit = METRES_PER_UNIT[scale.units]
    extent = max((high - low).max(), 1e-3 * np.abs(high).max(), 1e-6)
    step = unit * 10 ** (np.floor(np.log10(extent / unit)) - 2)
    low, high = np.floor(low / step + 1e-9), np.ceil(high / step - 1e-9)
    size = np.maximum(high - low, 1)
    return f"origin: {scale.show(low * step + 0.0)} and size: {scale.show(size * step)}"
