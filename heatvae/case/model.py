"""A validated case. Lengths are in metres, temperatures in degrees C, all else SI."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

Point = tuple[float, float]
Side = Literal["top", "bottom"]
SIDES: tuple[Side, Side] = ("top", "bottom")
METRES_PER_UNIT = {"m": 1.0, "mm": 1e-3, "um": 1e-6, "mil": 25.4e-6, "in": 25.4e-3}


@dataclass(frozen=True)
class Shape:
    """A rectangle, a disc or a polygon. `at` and `size` always give the bounding box."""

    at: Point
    size: Point
    disc: bool = False
    polygon: tuple[Point, ...] = ()


@dataclass(frozen=True)
class Layer:
    thickness: float
    k_in_plane: float
    k_through: float
    label: str = field(default="", compare=False)


@dataclass(frozen=True)
class Cooling:
    """One face's coefficient. With `source`, `h` is 1 / (R x area) of a datasheet resistance
    that still includes the spreading under a centred source of that size."""

    h: float = 0.0
    source: Point | None = None


@dataclass(frozen=True)
class Region:
    """Other material inside the plate; `layers` are indices from the top, starting at 0."""

    shape: Shape
    k_in_plane: float
    k_through: float
    layers: tuple[int, ...]


@dataclass(frozen=True)
class Patch:
    """Local cooling; `rise` is its own ambient less the case's."""

    shape: Shape
    face: Side
    h: float
    rise: float = 0.0


@dataclass(frozen=True)
class Edge:
    """A stretch of the outline, cooled by `h` towards `rise` above ambient, or held there."""

    start: Point
    end: Point
    h: float | None
    rise: float = 0.0


@dataclass(frozen=True)
class Light:
    """LEDs of a Lambertian `order` face a parallel `target`, `height` above them."""

    height: float
    order: float
    walls: bool
    target: Shape

    @property
    def beam(self) -> float:
        """The width of one LED's patch of light: the deviation of the Gaussian that it is like."""
        return self.height / math.sqrt(self.order + 3)


class Box(NamedTuple):
    origin: Point
    size: Point


@dataclass(frozen=True)
class Plate:
    """`origin` and `size` give the bounding box; `layers` run from the top face down."""

    size: Point
    origin: Point
    layers: tuple[Layer, ...]
    top: Cooling = Cooling()
    bottom: Cooling = Cooling()
    model: Literal["layered", "thin"] = "layered"
    outline: tuple[Point, ...] = ()
    holes: tuple[Shape, ...] = ()
    regions: tuple[Region, ...] = ()
    patches: tuple[Patch, ...] = ()
    edges: tuple[Edge, ...] = ()
    light: Light | None = None

    @property
    def window(self) -> Box:
        """Where fields are given: the bounding box, widened to hold a lit target."""
        if self.light is None:
            return Box(self.origin, self.size)
        at, size = self.light.target.at, self.light.target.size
        x, y = (min(self.origin[k], at[k] - size[k] / 2) for k in (0, 1))
        right, top = (max(self.origin[k] + self.size[k], at[k] + size[k] / 2) for k in (0, 1))
        return Box((x, y), (right - x, top - y))

    @property
    def boundary_rises(self) -> list[float]:
        return [edge.rise for edge in self.edges] + [patch.rise for patch in self.patches]

    @property
    def plain(self) -> bool:
        """Whether this is a uniform rectangle with adiabatic edges."""
        return not (self.outline or self.holes or self.regions or self.patches or self.edges)

    @property
    def centre(self) -> Point:
        return self.origin[0] + self.size[0] / 2, self.origin[1] + self.size[1] / 2

    @property
    def sheet_conductance(self) -> float:
        """In-plane conductivity times thickness over all layers, in W/K."""
        return sum(layer.k_in_plane * layer.thickness for layer in self.layers)


@dataclass(frozen=True)
class Part:
    """`size` is the heated footprint and `body` the space taken, both before rotation.

    `power` has one value per load case. An imported part with no power may have size (0, 0),
    and its `body` is None while nothing says how large it is.
    """

    name: str
    size: Point
    power: tuple[float, ...]
    body: Point | None
    disc: bool = False
    round_body: bool = False
    at: Point | None = None
    rotation: int = 0
    side: Side = "top"
    resistance: float = 0.0
    limit: float | None = None
    through: bool = False
    fixed: bool = False
    rotatable: bool = False
    within: Shape | None = None
    package: str = ""

    @property
    def heated(self) -> bool:
        return any(self.power)

    def turned(self, size: Point) -> Point:
        """`size` along the plate's axes at this part's rotation."""
        return (size[1], size[0]) if self.rotation % 180 else size


@dataclass(frozen=True)
class Keepout:
    """`side` None keeps both sides clear."""

    shape: Shape
    side: Side | None = None


@dataclass(frozen=True)
class MaxDistance:
    """`between` holds indices into the case's parts."""

    between: tuple[int, int]
    distance: float


@dataclass(frozen=True)
class Net:
    """`parts` holds indices into the case's parts."""

    parts: tuple[int, ...]
    weight: float = 1.0


@dataclass(frozen=True)
class Rules:
    clearance: float = 0.0
    margin: float = 0.0
    keepouts: tuple[Keepout, ...] = ()
    max_distance: tuple[MaxDistance, ...] = ()
    nets: tuple[Net, ...] = ()
    max_wirelength: float | None = None
    lattice: tuple[int, int] | None = None


@dataclass(frozen=True)
class Probe:
    at: Point
    side: Side = "top"
    name: str | None = None


@dataclass(frozen=True)
class Case:
    """`load_cases` is empty when every part has one power. `notes` tell the user how their
    files were read, and `document` is the case as a file would hold it, in its own unit."""

    name: str
    units: str
    ambient: float
    plate: Plate
    parts: tuple[Part, ...]
    load_cases: tuple[str, ...] = ()
    rules: Rules = Rules()
    probes: tuple[Probe, ...] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)
    document: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def unit_length(self) -> float:
        """Metres in the case's unit."""
        return METRES_PER_UNIT[self.units]

    @property
    def used_faces(self) -> set[int]:
        """The indices of the faces on which a field is read."""
        sides = {part.side for part in self.parts} | {probe.side for probe in self.probes}
        one_field = self.plate.model == "thin" or self.plate.light
        return {0} if one_field else set(map(SIDES.index, sides))

    def placed(self, at: Sequence[Sequence[float]], rotation: Sequence[int]) -> "Case":
        """This case with its parts at other positions, in metres, and rotations."""
        parts = (
            replace(part, at=(float(x), float(y)), rotation=int(angle))
            for part, (x, y), angle in zip(self.parts, at, rotation, strict=True)
        )
        return replace(self, parts=tuple(parts))
