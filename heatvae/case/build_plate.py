"""The `plate` section as a Plate that is in one piece and can lose heat."""

import math
from dataclasses import replace

import shapely

from heatvae.case.geometry import plate_polygon, shape_polygon, tolerance
from heatvae.case.limits import COEFFICIENT_RANGE, PLATE_SIZE_RANGE
from heatvae.case.materials import MATERIALS, partial_copper
from heatvae.case.model import SIDES, Cooling, Edge, Layer, Patch, Plate, Region, Shape
from heatvae.case.refusal import BadKeyError, Key
from heatvae.case.scale import Scale
from heatvae.case.schema import EdgeSpec, FaceSpec, LayerSpec, MaterialSpec, PlateSpec, RegionSpec

# The ends of an edge on a slanted side are typed with few digits.
_EDGE_TOLERANCES = 1000


def build_plate(spec: PlateSpec, scale: Scale, ambient: float) -> Plate:
    plate = _bare_plate(spec, scale)
    plate = replace(plate, holes=_holes(spec, plate, scale))
    surface = plate_polygon(plate)

    def on_plate(shape: Shape, key: Key) -> Shape:
        _require_overlap(shape, surface, key)
        return shape

    regions, patches = [], []
    for index, region in enumerate(spec.regions):
        key: Key = ("plate", "regions", index)
        shape = on_plate(scale.shape(region, key), key)
        regions.append(Region(shape, *_conductivity(region), _region_layers(region, plate, key)))
    for index, patch in enumerate(spec.patches):
        key = ("plate", "patches", index)
        shape = on_plate(scale.shape(patch, key), key)
        rise = 0.0 if patch.ambient is None else patch.ambient - ambient
        patches.append(Patch(shape, patch.face, patch.h, rise))
    top, bottom = (
        _cooling(getattr(spec.cooling, side, None), plate, scale, ("plate", "cooling", side))
        for side in SIDES
    )
    plate = replace(
        plate,
        top=top,
        bottom=bottom,
        regions=tuple(regions),
        patches=tuple(patches),
        edges=_edges(spec.edges, plate, scale, ambient),
    )
    return plate


def _bare_plate(spec: PlateSpec, scale: Scale) -> Plate:
    layers = tuple(_layer(layer, scale, index) for index, layer in enumerate(spec.layers))
    origin = scale.point(spec.origin or (0, 0), ("plate", "origin"))
    size = spec.size and scale.size(spec.size, ("plate", "size"), PLATE_SIZE_RANGE)
    if spec.outline is None:
        if size is None:
            raise BadKeyError(("plate", "size"), "is missing; add it, or an outline")
        return Plate(size, origin, layers, model=spec.model)
    key = ("plate", "outline")
    outline = scale.polygon(spec.outline, key)
    corner = min(x for x, _ in outline.polygon), min(y for _, y in outline.polygon)
    plate = Plate(outline.size, corner, layers, model=spec.model, outline=outline.polygon)
    if min(outline.size) < PLATE_SIZE_RANGE[0]:
        raise BadKeyError(key, "is under a micrometre across; check the corners and units")
    stated = zip(origin, size or (), corner, outline.size, strict=False)
    if any(max(o - c, c + w - o - s) > tolerance(plate) for o, s, c, w in stated):
        box = f"origin: {scale.show(corner)} and size: {scale.show(outline.size)}"
        raise BadKeyError(key, f"reaches beyond origin and size; remove those, or set {box}")
    return plate


def _conductivity(spec: MaterialSpec) -> tuple[float, float]:
    if spec.copper is not None:
        return partial_copper(spec.copper)
    return spec.k or MATERIALS[spec.material or ""]


def _layer(spec: LayerSpec, scale: Scale, index: int) -> Layer:
    thickness = scale.length(spec.thickness, ("plate", "layers", index, "thickness"))
    made_of = spec.material or ("" if spec.copper is None else f"{spec.copper:.0%} copper")
    return Layer(thickness, *_conductivity(spec), label=spec.name or made_of)


def _require_overlap(shape: Shape, surface: shapely.Polygon, key: Key) -> None:
    if not surface.intersection(shape_polygon(shape)).area > 0:
        raise BadKeyError(key, "lies off the plate; check its position: every at is a centre")


def _holes(spec: PlateSpec, plate: Plate, scale: Scale) -> tuple[Shape, ...]:
    outline = plate_polygon(plate)
    holes = []
    for index, hole in enumerate(spec.holes):
        holes.append(scale.shape(hole, ("plate", "holes", index)))
        _require_overlap(holes[-1], outline, ("plate", "holes", index))
    rest = plate_polygon(replace(plate, holes=tuple(holes)))
    if rest.is_empty or not isinstance(rest, shapely.Polygon):
        problem = "do not leave the plate in one piece; make them smaller, or use a case per piece"
        raise BadKeyError(("plate", "holes"), problem)
    return tuple(holes)


def _region_layers(spec: RegionSpec, plate: Plate, key: Key) -> tuple[int, ...]:
    count = len(plate.layers)
    layers = sorted(set(spec.layers or range(count)))
    if layers[-1] >= count:
        problem = f"there is no layer {layers[-1]}; count from 0 at the top to {count - 1}"
        raise BadKeyError((*key, "layers"), problem)
    return tuple(layers)


def _cooling(spec: FaceSpec | None, plate: Plate, scale: Scale, key: Key) -> Cooling:
    if spec is None or spec.resistance is None:
        return Cooling(spec.h or 0.0) if spec else Cooling()
    h = 1 / spec.resistance / plate_polygon(plate).area
    if not COEFFICIENT_RANGE[0] <= h <= COEFFICIENT_RANGE[1]:
        problem = f"amounts to h = {h:g} W/(m2 K), which no cooler has; give it in K/W"
        raise BadKeyError((*key, "resistance"), problem)
    source = spec.source and scale.size(spec.source, (*key, "source"))
    if source and any(a > b + tolerance(plate) for a, b in zip(source, plate.size, strict=True)):
        raise BadKeyError((*key, "source"), "is larger than the plate; give a smaller one, or none")
    return Cooling(h, source)


def _edges(specs: list[EdgeSpec], plate: Plate, scale: Scale, ambient: float) -> tuple[Edge, ...]:
    if not specs:
        return ()
    near = _EDGE_TOLERANCES * tolerance(plate)
    rim = plate_polygon(replace(plate, holes=())).exterior.buffer(near)
    shapely.prepare(rim)
    edges: list[Edge] = []
    strips: list[shapely.Polygon] = []
    for index, spec in enumerate(specs):
        key = ("plate", "edges", index)
        start, end = scale.point(spec.start, (*key, "from")), scale.point(spec.end, (*key, "to"))
        line = shapely.LineString([start, end])
        if math.dist(start, end) <= 10 * near or not rim.covers(line):
            problem = "is not a stretch of the outline; give two points on one straight side"
            raise BadKeyError(key, problem)
        for other in shapely.intersects(line, strips).nonzero()[0]:
            if line.intersection(strips[other]).length > 10 * near:
                raise BadKeyError(key, f"overlaps plate.edges.{other}; shorten one of them")
        towards = spec.ambient if spec.temperature is None else spec.temperature
        edges.append(Edge(start, end, spec.h, 0.0 if towards is None else towards - ambient))
        strips.append(line.buffer(near / 100, cap_style="flat"))
    return tuple(edges)


def require_heat_path(plate: Plate) -> None:
    if not plate.layers:
        problem = "is missing; add one, as in layers: [{thickness: 2, k: 170}]"
        raise BadKeyError(("plate", "layers"), problem)
    surface = plate_polygon(plate)
    if any(edge.h != 0 for edge in plate.edges) or any(patch.h for patch in plate.patches):
        return
    for side in SIDES:
        insulated = [shape_polygon(patch.shape) for patch in plate.patches if patch.face == side]
        open_area = surface.difference(shapely.union_all(insulated)).area
        if getattr(plate, side).h and open_area > 1e-9 * surface.area:
            return
    raise BadKeyError(
        ("plate", "cooling"),
        "heat has no path to leave the plate; cool a face, as in cooling: {bottom: 10}, "
        "or add a patch or an edge",
    )
