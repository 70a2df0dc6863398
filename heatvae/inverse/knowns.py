"""What each fit takes as known: the case, cut down to the parts and powers that it uses."""

from dataclasses import replace

from heatvae.case.model import Case, Rules
from heatvae.case.refusal import listing, suggestion
from heatvae.errors import InputError
from heatvae.settings import InferSettings

# The table of responses that finds the peak grows with the square of this.
MOST_HEATED_PARTS = 500


def named_probes(case: Case) -> list[str]:
    if not (names := [probe.name for probe in case.probes if probe.name]):
        raise InputError(
            f"{case.name}: probes: none has a name, so no column can belong to one. Add "
            "`{name: T1, at: [x, y]}` for each sensor, or let `heatvae sensors` place them."
        )
    return names


def known_case(case: Case, options: InferSettings) -> tuple[Case, int, list[str]]:
    """The parts with a power or a limit, in one load case; the index of the part whose position
    is sought, or -1; and what the user should know about these choices."""
    notes, parts = [], case.parts
    sized = [part for part in parts if any(part.size)]
    if options.fit != "cooling" and sized and not any(part.heated for part in parts):
        parts = tuple(replace(p, power=(1.0,) * len(p.power)) if any(p.size) else p for p in parts)
        notes.append("The case states no power, so every part with a footprint may have one.")
    elif options.fit == "power" and (idle := [part.name for part in sized if not part.heated]):
        notes.append(f"Taken as unheated, since the case gives them no power: {listing(idle)}.")
    if not any(part.heated for part in parts):
        raise InputError(f"{case.name}: parts: none has power. Give each heat source its `power`.")
    case = replace(
        case, parts=tuple(p for p in parts if p.heated or (p.at and p.limit is not None))
    )

    if (heated := sum(part.heated for part in case.parts)) > MOST_HEATED_PARTS:
        raise InputError(
            f"{case.name}: parts: {heated:,} have power, and sensors can follow at most "
            f"{MOST_HEATED_PARTS}. Merge neighbours into larger parts, or leave out the weakest."
        )
    sought, load = _sought(case, options), _load_case(case, options)
    if unplaced := [p.name for k, p in enumerate(case.parts) if p.at is None and k != sought]:
        raise InputError(
            f"{case.name}: parts.{unplaced[0]}.at: the sensors' readings depend on where "
            f"{listing(unplaced)} sit. Give `at: [x, y]`, or find one with infer.fit=position."
        )
    parts = tuple(
        replace(
            part,
            at=part.at or case.plate.centre,
            power=(max(part.power) if load is None or k == sought else part.power[load],),
        )
        for k, part in enumerate(case.parts)
    )
    if not any(part.heated for part in parts):
        raise InputError(f"infer.load_case={options.load_case}: no part has power. Give another.")
    return replace(case, parts=parts, load_cases=(), rules=Rules()), sought, notes


def _sought(case: Case, options: InferSettings) -> int:
    if options.fit != "position":
        if options.part is not None:
            raise InputError("infer.part names a source to find. Add infer.fit=position.")
        return -1
    heated = {part.name: k for k, part in enumerate(case.parts) if part.heated}
    if options.part is not None:
        if options.part not in heated:
            remedy = suggestion(options.part, heated)
            raise InputError(f"infer.part={options.part}: no heated part has this name; {remedy}")
        return heated[options.part]
    choices = [name for name, k in heated.items() if case.parts[k].at is None] or list(heated)
    if len(choices) > 1:
        raise InputError(
            f"{case.name}: infer.fit=position finds one source, and it could be any of "
            f"{listing(choices)}. Name it with infer.part=NAME, and give the others their `at`."
        )
    return heated[choices[0]]


def _load_case(case: Case, options: InferSettings) -> int | None:
    """None stands for each part's highest power."""
    if options.load_case is not None:
        if options.load_case not in case.load_cases:
            remedy = suggestion(options.load_case, case.load_cases)
            raise InputError(f"infer.load_case={options.load_case}: no such load case; {remedy}")
        return case.load_cases.index(options.load_case)
    known_powers = sum(part.heated for part in case.parts) > (options.fit == "position")
    if options.fit != "power" and known_powers and len(case.load_cases) > 1:
        raise InputError(
            f"{case.name}: infer.fit={options.fit} needs known powers. Say which load case ran, "
            f"with infer.load_case=NAME: {listing(case.load_cases)}."
        )
    return None
