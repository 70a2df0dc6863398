"""A case written out as a case file that loads back to the same case."""

from collections.abc import Iterable
from typing import Any

import yaml

from heatvae.case.geometry import plate_polygon
from heatvae.case.model import Case, Cooling, Edge, Layer, Light, Part, Region, Shape

_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def layout_yaml(case: Case) -> str:
    """The whole case, with its parts where they now are and one part to a line."""
    return "\n".join(_lines(case_document(case), "")) + "\n"


def case_document(case: Case) -> dict[str, Any]:
    """Plain dicts and lists in the case's unit, with defaults left out."""
    return _Writer(case).document()


def _lines(section: dict[str, Any], indent: str) -> Iterable[str]:
    for key, value in section.items():
        if key in ("plate", "rules"):
            yield f"{key}:"
            yield from _lines(value, "  ")
        elif isinstance(value, list) and isinstance(value[0], dict):
            yield f"{indent}{key}:"
            yield from (f"{indent}  - {_inline(item)}" for item in value)
        else:
            yield f"{indent}{key}: {_inline(value)}"


def _inline(value: Any) -> str:
    options = {"default_flow_style": True, "sort_keys": False, "allow_unicode": True}
    return yaml.dump([value], Dumper=_Dumper, width=2**30, **options).strip()[1:-1]  # type: ignore[call-overload]


def _tidy(value: float) -> float:
    """Without the last digits, which only a change of unit has touched."""
    rounded = float(f"{value:.14g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def _stated(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}


def _k(material: Layer | Region) -> Any:
    in_plane, through = _tidy(material.k_in_plane), _tidy(material.k_through)
    return in_plane if in_plane == through else [in_plane, through]


class _Writer:
    def __init__(self, case: Case) -> None:
        self.case = case

    def length(self, metres: float) -> float:
        return _tidy(metres / self.case.unit_length)

    def pair(self, metres: Iterable[float] | None) -> list[float]:
        return [self.length(value) for value in metres or ()]

    def temperature(self, rise: float) -> float:
        return _tidy(self.case.ambient + rise)

    def extent(self, size: tuple[float, float], disc: bool) -> dict[str, Any]:
        return {"diameter": self.length(size[0])} if disc else {"size": self.pair(size)}

    def shape(self, shape: Shape) -> dict[str, Any]:
        if shape.polygon:
            return {"polygon": [self.pair(corner) for corner in shape.polygon]}
        return {"at": self.pair(shape.at), **self.extent(shape.size, shape.disc)}

    def document(self) -> dict[str, Any]:
        case = self.case
        return _stated(
            name=case.name,
            units=case.units,
            ambient=_tidy(case.ambient),
            plate=self.plate(),
            light=case.plate.light and self.light(case.plate.light),
            parts=[self.part(part) for part in case.parts],
            rules=self.rules(),
            probes=[_stated(name=p.name, at=self.pair(p.at), side=p.side) for p in case.probes],
        )

    def plate(self) -> dict[str, Any]:
        plate = self.case.plate
        return _stated(
            size=self.pair(plate.size),
            origin=self.pair(plate.origin),
            model=plate.model,
            layers=[
                _stated(name=layer.label, thickness=self.length(layer.thickness), k=_k(layer))
                for layer in plate.layers
            ],
            cooling=_stated(top=self.cooling(plate.top), bottom=self.cooling(plate.bottom)),
            outline=[self.pair(corner) for corner in plate.outline],
            holes=[self.shape(hole) for hole in plate.holes],
            regions=[
                {**self.shape(region.shape), "k": _k(region), "layers": list(region.layers)}
                for region in plate.regions
            ],
            patches=[
                _stated(
                    **self.shape(patch.shape),
                    face=patch.face,
                    h=_tidy(patch.h),
                    ambient=self.temperature(patch.rise) if patch.rise else None,
                )
                for patch in plate.patches
            ],
            edges=[self.edge(edge) for edge in plate.edges],
        )

    def light(self, light: Light) -> dict[str, Any]:
        beam = {"height": self.length(light.height), "order": _tidy(light.order)}
        return beam | {"walls": light.walls, "target": self.shape(light.target)}

    def cooling(self, face: Cooling) -> Any:
        if face.source is None:
            return _tidy(face.h) or None
        resistance = 1 / (face.h * plate_polygon(self.case.plate).area)
        return {"resistance": _tidy(resistance), "source": self.pair(face.source)}

    def edge(self, edge: Edge) -> dict[str, Any]:
        ends = {"from": self.pair(edge.start), "to": self.pair(edge.end)}
        if edge.h is None:
            return {**ends, "temperature": self.temperature(edge.rise)}
        ambient = self.temperature(edge.rise) if edge.rise else None
        return _stated(**ends, h=_tidy(edge.h), ambient=ambient)

    def power(self, part: Part) -> Any:
        # The first part names the load cases even if none of them differ.
        varies = len(set(part.power)) > 1 or part is self.case.parts[0]
        if self.case.load_cases and varies:
            return dict(zip(self.case.load_cases, map(_tidy, part.power), strict=True))
        return _tidy(part.power[0])

    def part(self, part: Part) -> dict[str, Any]:
        own_body = not part.round_body and (part.body != part.size or part.disc or part.package)
        has_junction = part.resistance or part.limit is not None
        return _stated(
            name=part.name,
            at=self.pair(part.at),
            rotation=part.rotation or None,
            side=part.side,
            power=self.power(part),
            **(self.extent(part.size, part.disc) if any(part.size) else {}),
            body=self.pair(part.body) if own_body else None,
            package=part.package,
            resistance=_tidy(part.resistance) if has_junction else None,
            limit=None if part.limit is None else _tidy(part.limit),
            through=part.through or None,
            fixed=part.fixed or None,
            rotatable=part.rotatable or None,
            within=part.within and self.shape(part.within),
        )

    def rules(self) -> dict[str, Any]:
        rules, names = self.case.rules, [part.name for part in self.case.parts]
        longest = rules.max_wirelength
        return _stated(
            clearance=self.length(rules.clearance) or None,
            margin=self.length(rules.margin) or None,
            keepouts=[_stated(**self.shape(k.shape), side=k.side) for k in rules.keepouts],
            max_distance=[
                {
                    "between": [names[i] for i in rule.between],
                    "distance": self.length(rule.distance),
                }
                for rule in rules.max_distance
            ],
            nets=[
                {"parts": [names[i] for i in net.parts], "weight": _tidy(net.weight)}
                for net in rules.nets
            ],
            max_wirelength=None if longest is None else self.length(longest),
            lattice=list(rules.lattice or ()),
        )
