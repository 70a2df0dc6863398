"""A value of the objective that no legal layout can beat."""

from dataclasses import replace

from heatvae.case.model import SIDES, Case, Cooling, Layer, Plate
from heatvae.physics.engine import Engine
from heatvae.physics.temperatures import Loads
from heatvae.search.density_bound import density_bound
from heatvae.search.gaussian_bound import gaussian_bound


def lower_bound(case: Case, engine: Engine) -> float:
    """The best of the bounds that apply. `engine` is exact."""
    plate, loads = case.plate, Loads.of(case)
    coldest = min([0.0, *plate.boundary_rises])
    above = loads.power * loads.resistance - (0 if loads.limit is None else loads.limit)
    bounds = [case.ambient + coldest + float(above.max())]
    if plate.plain:
        bounds.append(gaussian_bound(case, plate))
    elif not plate.edges:
        bounds.append(coldest + gaussian_bound(_junctions_only(case), _better_rectangle(plate)))
    heated = [part for part in case.parts if part.heated]
    apart = all(
        part.body and min(part.body[k] - part.size[k] for k in (0, 1)) >= 0 for part in heated
    )
    if not plate.plain and loads.limit is None and apart:
        bounds.append(density_bound(case, engine))
    return float(max(bounds))


def _better_rectangle(plate: Plate) -> Plate:
    """A uniform plate that conducts and cools at least as well everywhere. By Rayleigh's
    monotonicity law, no power-weighted mean temperature is higher on it."""
    layers = []
    for index, layer in enumerate(plate.layers):
        options = [layer, *(region for region in plate.regions if index in region.layers)]
        k = (max(getattr(each, name) for each in options) for name in ("k_in_plane", "k_through"))
        layers.append(Layer(layer.thickness, *k))
    top, bottom = (
        Cooling(max([getattr(plate, side).h, *(p.h for p in plate.patches if p.face == side)]))
        for side in SIDES
    )
    return Plate(plate.size, plate.origin, tuple(layers), top, bottom, plate.model)


def _junctions_only(case: Case) -> Case:
    """That law says nothing of single points. With limits of zero only junctions count."""
    if any(part.limit is not None for part in case.parts):
        return case
    return replace(case, parts=tuple(replace(p, limit=0.0) if p.heated else p for p in case.parts))
