"""The `light` section, and what a lighting case may not hold."""

from dataclasses import replace

import shapely

from heatvae.case.build_parts import PartList
from heatvae.case.geometry import plate_polygon, shape_polygon, tolerance
from heatvae.case.model import Light, Plate, Shape
from heatvae.case.refusal import BadKeyError
from heatvae.case.scale import Scale
from heatvae.case.schema import LightSpec, ShapeSpec


def lit_plate(spec: LightSpec, plate: Plate, scale: Scale) -> Plate:
    target = Shape(plate.centre, plate.size)
    if given := spec.target:
        shape = ShapeSpec(
            at=given.at or (0, 0), size=given.size, diameter=given.diameter, polygon=None
        )
        target = scale.shape(shape, ("light", "target"))
        target = target if given.at else replace(target, at=plate.centre)
    if spec.walls and plate.outline:
        raise BadKeyError(("light", "walls"), "need a rectangular plate; remove its outline")
    walled = plate_polygon(replace(plate, holes=())).buffer(tolerance(plate))
    if spec.walls and not shapely.covers(walled, shape_polygon(target)):
        raise BadKeyError(("light", "target"), "reaches beyond the walls; keep it over the plate")
    height = scale.length(spec.height, ("light", "height"))
    return replace(plate, light=Light(height, spec.order, spec.walls, target))


def check_leds(listed: PartList, plate: Plate) -> None:
    for part, entry in zip(listed.parts, listed.entries, strict=True):
        if listed.load_cases:
            problem = "a lighting case has no load cases; give one number, in lumens"
            raise BadKeyError(("parts", entry, "power"), problem)
        if part.limit is not None:
            problem = "a lighting case has no temperatures; remove limit"
            raise BadKeyError(("parts", entry, "limit"), problem)
        if part.heated and part.side != "top":
            problem = "an LED on the bottom faces away from the target; put it on top"
            raise BadKeyError(("parts", entry, "side"), problem)
    if not any(part.heated for part in listed.parts):
        raise BadKeyError(("parts",), "no part gives light; give power, in lumens")
    if plate.layers or plate.top.h or plate.bottom.h or any(p.resistance for p in listed.parts):
        listed.notes.append("Layers, cooling and resistances play no part in a lighting case.")
