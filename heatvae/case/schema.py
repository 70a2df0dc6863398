"""The keys of a case file. Lengths are still in the file's own unit."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from heatvae.case import fields as f
from heatvae.case import limits
from heatvae.case.fields import Section


def _key(description: str, default: Any = None, **constraints: Any) -> Any:
    return Field(default, description=description, **constraints)


def _list(description: str, most: int) -> Any:
    return Field(default_factory=list, description=description, max_length=most)


class ShapeSpec(Section):
    """at + size, at + diameter, or polygon."""

    at: f.Position | None = _key("Centre.")
    size: f.Size | None = _key("Width and height of a rectangle.")
    diameter: f.Positive | None = _key("Diameter of a disc.")
    polygon: f.Corners | None = _key("Corners, in order.")

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        self.exactly_one("size", "diameter", "polygon")
        if (self.at is None) == (self.polygon is None):
            raise ValueError("a shape is at + size, at + diameter, or polygon alone")
        return self


class MaterialSpec(Section):
    k: f.Conductivity | None = _key("W/(m K): a number, or [in-plane, through].")
    material: f.Material | None = _key("A name from the table of materials.")
    copper: f.Fraction | None = _key("Fraction covered by copper; the rest is FR-4.")

    @model_validator(mode="after")
    def _one_material(self) -> Self:
        self.exactly_one("k", "material", "copper")
        return self


class LayerSpec(MaterialSpec):
    """One layer of the stack."""

    thickness: f.Positive
    name: f.Name | None = _key("A label for the report.")


class RegionSpec(ShapeSpec, MaterialSpec):
    """Other material inside the plate: an insert, a pour or a via field."""

    layers: list[f.Index] | None = _key("Indices, 0 at the top; default all.", min_length=1)


class PatchSpec(ShapeSpec):
    """Cooling that replaces the face's own over a shape."""

    face: f.Face
    h: f.Coefficient = _key("W/(m2 K).", ...)
    ambient: f.Temperature | None = _key("The coolant's temperature, if not the case's ambient.")


class EdgeSpec(Section):
    """A straight stretch of the outline that is held at a temperature or cooled."""

    start: f.Position = Field(alias="from")
    end: f.Position = Field(alias="to")
    temperature: f.Temperature | None = _key("Holds the edge at this temperature.")
    h: f.Coefficient | None = _key("W/(m2 K).")
    ambient: f.Temperature | None = _key("What h cools towards, if not the case's ambient.")

    @model_validator(mode="after")
    def _held_or_cooled(self) -> Self:
        if self.temperature is not None and (self.h is not None or self.ambient is not None):
            raise ValueError("give temperature alone to hold the edge, or h with an ambient")
        self.exactly_one("temperature", "h")
        return self


class FaceSpec(Section):
    """Cooling of one whole face."""

    h: f.Coefficient | None = _key("W/(m2 K).")
    resistance: f.Positive | None = _key("Face to ambient, K/W.")
    source: f.Size | None = _key("Size of the centred source of a datasheet resistance.")

    @model_validator(mode="after")
    def _h_or_resistance(self) -> Self:
        self.exactly_one("h", "resistance")
        if self.source and self.resistance is None:
            raise ValueError("source describes a resistance; give resistance, or remove source")
        return self


FaceCooling = Annotated[
    FaceSpec,
    BeforeValidator(
        lambda value: value if isinstance(value, dict) else {"h": value},
        json_schema_input_type=f.Coefficient | FaceSpec,
    ),
]


class CoolingSpec(Section):
    """Each face's h in W/(m2 K), or its resistance. An absent face is insulated."""

    top: FaceCooling | None = None
    bottom: FaceCooling | None = None


class PlateSpec(Section):
    """The board, spreader or heat sink base."""

    size: f.Size | None = _key("Width and height; optional with an outline.")
    origin: f.Position | None = _key("The lower-left corner, [0, 0] by default; y points up.")
    model: f.PlateModel = _key("thin ignores gradients through the thickness.", "layered")
    layers: list[LayerSpec] = _list(
        "Top face first; a lighting case needs none.", limits.MAX_LAYERS
    )
    cooling: CoolingSpec | None = None
    outline: f.Corners | None = _key("Corners of a plate that is not a rectangle.")
    holes: list[ShapeSpec] = _list("Cut through all layers.", limits.MAX_SHAPES)
    regions: list[RegionSpec] = _list("Inserts, pours and via fields.", limits.MAX_SHAPES)
    patches: list[PatchSpec] = _list("Local cooling.", limits.MAX_SHAPES)
    edges: list[EdgeSpec] = _list("Edges not listed are adiabatic.", limits.MAX_SHAPES)


class TargetSpec(Section):
    """The area to light evenly."""

    at: f.Position | None = _key("Centre; by default the plate's.")
    size: f.Size | None = _key("Width and height of a rectangle.")
    diameter: f.Positive | None = _key("Diameter of a disc.")

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        self.exactly_one("size", "diameter")
        return self


Target = Annotated[
    TargetSpec,
    BeforeValidator(
        lambda value: value if isinstance(value, dict) else {"size": value},
        json_schema_input_type=f.Size | TargetSpec,
    ),
]


class LightSpec(Section):
    """Makes this a lighting case: each part is an LED, and its power is in lumens."""

    height: f.Positive = _key("From the LEDs to the target.", ...)
    order: f.Order = _key("Intensity falls as cos^order of the angle off the axis.", 1.0)
    walls: f.Walls = _key("Perfect mirrors around the plate, up to the target.", False)
    target: Target | None = _key("By default the plate's bounding box.")


class PartSpec(Section):
    """A heat source, or with no power an obstacle."""

    name: f.Name | None = _key("P1, P2 ... by default.")
    size: f.Size | None = _key("The heated footprint, before rotation.")
    diameter: f.Positive | None = _key("Of a round footprint.")
    power: f.Powers | None = _key("Watts, or watts by load case.")
    at: f.Positions | None = _key("Centre; with count, one centre for all or one for each.")
    rotation: f.Angle = _key("Degrees anticlockwise, a multiple of 90.", 0)
    side: f.Face | None = _key("top by default; required when only the top is cooled.")
    resistance: f.Resistances | None = _key("Junction to plate in K/W, or a list to add up.")
    limit: f.Temperature | None = _key("Highest junction temperature allowed.")
    body: f.Size | None = _key("The space taken, where larger than the footprint.")
    package: f.Name | None = _key("Gives the body, from packages or the standard list.")
    through: f.Flag = _key("Takes its space on both sides.", False)
    fixed: f.Flag = _key("The search may not move it.", False)
    rotatable: f.Flag = _key("The search may turn it by 90 degrees.", False)
    within: ShapeSpec | None = _key("Holds the whole body.")
    count: f.Count = _key("Copies, named NAME.1 to NAME.n.", 1)


class KeepoutSpec(ShapeSpec):
    """A shape that no body may overlap."""

    side: f.Face | None = _key("Both sides by default.")


class MaxDistanceSpec(Section):
    """A limit from centre to centre."""

    between: f.NamePair
    distance: f.NonNegative


class NetSpec(Section):
    """Connected parts; the length is half the perimeter of the box around their centres."""

    parts: list[f.Name] = Field(min_length=1)
    weight: f.Weight = 1.0


class RulesSpec(Section):
    """What a layout must obey."""

    clearance: f.NonNegative = _key("Between bodies on one side.", 0.0)
    margin: f.NonNegative = _key("From a body to the plate's edge and holes.", 0.0)
    default_body: f.Size | None = _key("For parts of unknown size.")
    keepouts: list[KeepoutSpec] = _list("Shapes to keep clear.", limits.MAX_SHAPES)
    max_distance: list[MaxDistanceSpec] = _list("Parts to keep close.", limits.MAX_CONNECTIONS)
    nets: list[NetSpec] = _list("Wires between parts.", limits.MAX_CONNECTIONS)
    max_wirelength: f.NonNegative | None = _key("Limit on the weighted length of all nets.")
    lattice: f.Lattice | None = _key("Cell counts; parts sit on cell centres, one to a cell.")


class ProbeSpec(Section):
    """A point whose temperature is reported."""

    at: f.Position
    name: f.Name | None = None
    side: f.Face = "top"


ProbeOrPoint = Annotated[
    ProbeSpec,
    BeforeValidator(
        lambda value: value if isinstance(value, dict) else {"at": value},
        json_schema_input_type=f.Position | ProbeSpec,
    ),
]


class CaseSpec(Section):
    """A heatvae case. Every length is in `units`; all else is SI and degrees C."""

    name: f.Name | None = _key("The file's name by default.")
    units: f.Units = _key("One of m, mm, um, mil, in.", ...)
    ambient: f.Temperature = _key("Degrees C.", 25.0)
    plate: PlateSpec
    light: LightSpec | None = None
    parts: list[PartSpec] = _list("Heat sources and obstacles.", limits.MAX_PARTS)
    packages: dict[f.Name, f.Size] = Field(default_factory=dict, description="Bodies by package.")
    rules: RulesSpec = Field(default_factory=RulesSpec)
    probes: list[ProbeOrPoint] = _list("Points to report.", limits.MAX_PROBES)


def json_schema() -> dict[str, Any]:
    """For editors that complete and check a case file."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **CaseSpec.model_json_schema(),
        "title": "heatvae case",
    }
