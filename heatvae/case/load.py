"""From what the user wrote to a validated Case."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from heatvae.case import builtin
from heatvae.case.build_light import check_leds, lit_plate
from heatvae.case.build_parts import PartList, build_parts
from heatvae.case.build_plate import build_plate, require_heat_path
from heatvae.case.build_rules import build_rules
from heatvae.case.dump import case_document
from heatvae.case.limits import MAX_CASE_BYTES
from heatvae.case.model import Case, Probe
from heatvae.case.on_plate import check_parts, check_probes
from heatvae.case.overrides import apply_override, key_in, name_of, plain_copy
from heatvae.case.refusal import BadKeyError, Key, suggestion
from heatvae.case.scale import Scale
from heatvae.case.schema import CaseSpec
from heatvae.case.tables.hotspot import is_trace
from heatvae.case.tables.merge import Merger
from heatvae.case.text import decode, read_bytes
from heatvae.case.validate import validate
from heatvae.case.yaml_reader import parse_yaml
from heatvae.errors import InputError

Paths = str | Path | Sequence[str | Path]


def load_case(
    source: str | Path | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    parts: Paths = (),
    placement: Paths = (),
    mirrored_bottom: bool = False,
    trace_load_cases: bool = False,
) -> Case:
    """`source` is a YAML file, a built-in name or a mapping with the case file's keys.

    `parts` are tables or power traces and `placement` exports or floorplans, joined by name.
    `overrides` maps dotted keys, such as `parts.Q1.power`, to values that win over every file.
    `mirrored_bottom` reads exports whose bottom side has x negated, and `trace_load_cases`
    makes each row of a power trace a load case.
    """
    label = "case" if isinstance(source, Mapping) else str(source)
    tables, placements = _paths(parts), _paths(placement)
    if mirrored_bottom and not placements:
        raise InputError("--mirrored-bottom describes a placement file; add --placement FILE")
    if trace_load_cases and not any(map(is_trace, tables)):
        raise InputError("--trace-load-cases needs a power trace; add --parts FILE.ptrace")
    on_parts = {k: v for k, v in (overrides or {}).items() if re.match(r"(?i)parts[.\[]", k)}
    document: dict[str, Any] = {}
    merger = Merger([], "m", label)
    try:
        document = _read(source)
        for dotted, value in (overrides or {}).items():
            if dotted not in on_parts:
                apply_override(document, dotted, value)
        if tables or placements:
            merger = _merger(document, label)
            merger.merge(tables, placements, mirrored_bottom, trace_load_cases)
            document[key_in(document, "parts")] = merger.parts
        for dotted, value in on_parts.items():
            for key in apply_override(document, dotted, value):
                if len(key) > 2 and isinstance(key[1], int):
                    merger.origins[key[1]][str(key[2])] = f"the override {dotted}"
        return _build(validate(document), Path(label).stem, merger)
    except BadKeyError as error:
        where = [_origin(error.key, merger) or label, _dotted(error.key, document)]
        raise InputError(": ".join(filter(None, [*where, error.problem]))) from None


def _paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else [Path(path) for path in given]


def _merger(document: dict[str, Any], label: str) -> Merger:
    spec = validate(document)
    return Merger(document[key_in(document, "parts")] if spec.parts else [], spec.units, label)


def _origin(key: Key, merger: Merger) -> str | None:
    if len(key) < 2 or key[0] != "parts" or not isinstance(key[1], int):
        return None
    origins = merger.origins[key[1]]
    own = str(key[2]) if len(key) > 2 else ""
    from_case_file = own not in (*origins, "name") and own in (merger.parts[key[1] :] or [{}])[0]
    return None if from_case_file else origins.get(own) or origins.get("")


def _read(source: str | Path | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return plain_copy(source)
    path, names = Path(source), builtin.names()
    if str(source) in names and not path.is_file():
        text = builtin.text(str(source))
    elif not path.suffix and len(path.parts) == 1 and not path.exists():
        problem = f"is neither a file nor a built-in case; {suggestion(str(source), names)}"
        raise BadKeyError((), problem)
    else:
        text, _ = decode(read_bytes(path, MAX_CASE_BYTES), path)
    document = parse_yaml(text, str(source))
    if not isinstance(document, dict):
        problem = "is not a case file, with units, plate and parts; see heatvae cases mosfets"
        raise BadKeyError((), problem)
    return plain_copy(document)


def _build(spec: CaseSpec, name: str, merger: Merger) -> Case:
    scale = Scale(spec.units)
    plate = build_plate(spec.plate, scale, spec.ambient)
    if spec.light:
        plate = lit_plate(spec.light, plate, scale)
    else:
        require_heat_path(plate)
    listed = build_parts(spec, plate, merger.angles)
    if spec.light:
        check_leds(listed, plate)
    check_parts(listed.parts, listed.entries, plate, scale)
    probes = tuple(
        Probe(scale.point(probe.at, ("probes", index)), probe.side, probe.name)
        for index, probe in enumerate(spec.probes)
    )
    check_probes(probes, plate)
    case = Case(
        name=spec.name or name,
        units=spec.units,
        ambient=spec.ambient,
        plate=plate,
        parts=tuple(listed.parts),
        load_cases=listed.load_cases,
        rules=build_rules(spec.rules, scale, listed.by_name),
        probes=probes,
        notes=(*merger.notes, *_placed_note(listed, merger), *listed.notes),
    )
    return replace(case, document=case_document(case))


def _placed_note(listed: PartList, merger: Merger) -> list[str]:
    pairs = zip(listed.parts, listed.entries, strict=True)
    placed = [part for part, entry in pairs if entry in merger.placed]
    if not placed:
        return []
    on_top = sum(part.side == "top" for part in placed)
    return [
        f"Placed parts: {len(placed)} ({on_top} top, {len(placed) - on_top} bottom); "
        f"with no power: {sum(not part.heated for part in placed)}; "
        f"free to move: {sum(not part.fixed for part in placed)}."
    ]


def _dotted(key: Key, document: Any) -> str:
    """The key as the user wrote it: parts by name, and no deeper than their own value goes."""
    steps: list[str] = []
    node = document
    for step in key:
        if isinstance(node, dict):
            node = node.get(key_in(node, str(step)))
        elif isinstance(node, list) and isinstance(step, int) and step < len(node):
            node = node[step]
            step = (name_of(node) or step) if steps == ["parts"] else step
        elif node is not None:
            break
        steps.append("".join(filter(str.isprintable, str(step)[:60])))
    return ".".join(steps)
