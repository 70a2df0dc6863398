"""The coefficient behind a datasheet resistance."""

import math
from dataclasses import replace

from heatvae.case.model import SIDES, Case, Cooling, Part, Plate, Side
from heatvae.errors import InputError
from heatvae.physics.engine import Footprints
from heatvae.physics.series import Series


def without_spreading(case: Case) -> Case:
    """The case with a plain h on every face."""
    plain = {side: _plain(case.plate, side) for side in SIDES if getattr(case.plate, side).source}
    return replace(case, plate=replace(case.plate, **plain)) if plain else case  # type: ignore[arg-type]


def _plain(plate: Plate, side: Side) -> Cooling:
    """The h that gives the stated resistance from a centred source's mean temperature to the air,
    with the source on the other face and no other cooling."""
    from scipy.optimize import brentq

    stated: Cooling = getattr(plate, side)
    assert stated.source is not None
    area = math.prod(plate.size)
    resistance = 1 / (stated.h * area)
    other = SIDES[1 - SIDES.index(side)]
    source = Footprints.of([Part("", stated.source, (1.0,), None, at=plate.centre, side=other)])
    bare = Plate(plate.size, plate.origin, plate.layers, model=plate.model)

    def excess(film_share: float) -> float:
        cooled = replace(bare, **{side: Cooling(stated.h / film_share)})  # type: ignore[arg-type]
        return float(Series(cooled, source).response(source, source)) - resistance

    least = 1e-4
    if excess(least) >= 0:
        raise InputError(
            f"plate.cooling.{side}.resistance: {resistance:.4g} K/W is less than the "
            f"{excess(least) + resistance:.4g} K/W of this plate's own conduction under that "
            "source. Check the resistance, the source's size and the layers."
        )
    return Cooling(stated.h / brentq(excess, least, 1 + 1e-5, xtol=1e-12))
