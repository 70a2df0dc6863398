"""The plate's stack and the model's assumptions, as the report states them."""

from collections.abc import Iterator
from dataclasses import dataclass

from heatvae.case.model import Case, Side
from heatvae.report.result import Result
from heatvae.report.wording import counted, number, shortened


@dataclass(frozen=True)
class Band:
    """One layer of the stack's drawing; `height` is in pixels."""

    height: float
    colour: str
    text: str


def stack_bands(case: Case) -> Iterator[Band]:
    thickest = max(layer.thickness for layer in case.plate.layers)
    for layer in case.plate.layers:
        k = f"k {number(layer.k_in_plane, 3)}"
        if abs(layer.k_through / layer.k_in_plane - 1) > 0.01:
            k += f" in plane, {number(layer.k_through, 3)} through"
        size = f"{number(layer.thickness / case.unit_length)} {case.units}"
        text = ", ".join(filter(None, [size, shortened(layer.label, 24), k]))
        colour = (
            "#c98545" if layer.k_in_plane > 30 else "#b9b39a" if layer.k_in_plane > 3 else "#8db596"
        )
        yield Band(18 + 26 * layer.thickness / thickest, colour, text)


def face_cooling(case: Case, side: Side) -> str:
    h = getattr(case.plate, side).h
    text = f"{side}: " + (f"h = {number(h)} W/(m² K)" if h else "not cooled")
    patches = sum(patch.face == side for patch in case.plate.patches)
    return text + f", but for {counted(patches, 'patched area')}" * (patches > 0)


def assumptions(result: Result) -> Iterator[str]:
    case, plate = result.case, result.case.plate
    yield "Steady state: every power has been constant for long enough that nothing still warms up."
    yield (
        "Conductivities, powers and cooling coefficients do not change with temperature. "
        "Radiation counts only as far as h includes it."
    )
    yield (
        f"The air or coolant is at {number(case.ambient)} °C everywhere"
        + ", except where a patch has its own" * any(patch.rise for patch in plate.patches)
        + ": it does not warm up along its way."
    )
    yield (
        "Each part heats its footprint evenly, and all its heat enters the plate. A face's cooling "
        "also acts under its parts."
    )
    yield "A junction is at its footprint's mean temperature plus its power times its resistance."
    if plate.model == "thin":
        yield "The plate is thin: both faces have one temperature. Small parts then read too cool."
    else:
        yield "Heat is conducted through the thickness, and the layers are in perfect contact."
    yield (
        "No heat leaves through the plate's edges"
        + ", except those marked" * bool(plate.edges)
        + "."
    )
    if case.load_cases:
        yield "Each part and probe is listed in its own worst load case."
    if result.solution.loads.limit is not None and any(
        p.heated and p.limit is None for p in case.parts
    ):
        yield "A heated part with no limit of its own takes the highest limit in the case."
    if not result.solution.engine.exact:
        yield f"These numbers come from the {result.engine} engine, which is not exact."
