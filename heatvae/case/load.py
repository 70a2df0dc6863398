"""From what the user wrote to a validated Case."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from heatvae.case import builtin
from heatvae.case.build_parts import build_parts
from heatvae.case.build_plate import build_plate
from heatvae.case.build_rules import build_rules
from heatvae.case.dump import case_document
from heatvae.case.limits import MAX_CASE_BYTES
from heatvae.case.model import Case, Probe
from heatvae.case.on_plate import check_parts, check_probes
from heatvae.case.overrides import apply_override, key_in, name_of, plain_copy
from heatvae.case.refusal import BadKeyError, Key, suggestion
from heatvae.case.scale import Scale
from heatvae.case.schema import CaseSpec
from heatvae.case.text import decode, read_bytes
from heatvae.case.validate import validate
from heatvae.case.yaml_reader import parse_yaml
from heatvae.errors import InputError


def load_case(
    source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> Case:
    """`source` is a YAML file, a built-in name or a mapping with the case file's keys.
    `overrides` maps dotted keys, such as `parts.Q1.power`, to values."""
    label = "case" if isinstance(source, Mapping) else str(source)
    document: dict[str, Any] = {}
    try:
        document = _read(source)
        for dotted, value in (overrides or {}).items():
            apply_override(document, dotted, value)
        return _build(validate(document), Path(label).stem, {})
    except BadKeyError as error:
        where = ": ".join(filter(None, [label, _dotted(error.key, document)]))
        raise InputError(f"{where}: {error.problem}") from None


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


def _build(spec: CaseSpec, name: str, skews: Mapping[int, float]) -> Case:
    scale = Scale(spec.units)
    plate = build_plate(spec.plate, scale, spec.ambient)
    listed = build_parts(spec, plate, skews)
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
        notes=tuple(listed.notes),
    )
    return replace(case, document=case_document(case))


def _dotted(key: Key, document: Any) -> str:
    """The key as the user wrote it: parts by name, and no deeper than their own value goes."""
    steps, node = [], document
    for step in key:
        if isinstance(node, dict):
            node = node.get(key_in(node, str(step)))
        elif isinstance(node, list) and isinstance(step, int) and step < len(node):
            node = node[step]
            step = name_of(node) or step if steps == ["parts"] else step
        elif node is not None:
            break
        steps.append(str(step)[:60])
    return ".".join(steps)
