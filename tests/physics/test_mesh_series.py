"""On plain rectangles the mesh must agree with the series."""

import numpy as np
import pytest
import torch

from heatvae.case.model import Cooling, Layer, Plate
from heatvae.physics.engine import Footprints
from heatvae.physics.mesh import Mesh
from heatvae.physics.series import Series


def random_case(seed):
    """A solid stack, a circuit board or a metal-core board, between 1 mm and 1 m long, with six
    parts from 1/200 of it to all of it, some against its edges."""
    rng = np.random.default_rng(seed)

    def between(low, high, shape=None):
        return np.exp(rng.uniform(np.log(low), np.log(high), shape))

    length = between(1e-3, 1) if seed % 3 == 0 else between(0.04, 0.3)
    if seed % 3 == 0:
        ks = between(0.3, 400, rng.integers(1, 26))
        thickness = length * between(0.003, 0.3) / len(ks)
        layers = [Layer(thickness * between(0.3, 2), k, k * between(0.03, 1)) for k in ks]
    elif seed % 3 == 1:
        count = rng.integers(1, 8)
        copper = [Layer(35e-6, k, k) for k in between(40, 390, count + 1)]
        layers = [each for foil in copper for each in (foil, Layer(1.5e-3 / count, 0.8, 0.3))][:-1]
    else:
        layers = [Layer(1e-4, 2, 2), Layer(between(1e-3, 6e-3), 170, 170)]
    size = length * np.array([1, between(0.2, 1)])
    top, bottom = Cooling(rng.integers(2) * between(5, 100)), Cooling(between(5, 5e4))
    model = "thin" if seed % 4 == 3 else "layered"
    plate = Plate(tuple(size), tuple(rng.normal(size=2)), tuple(layers), top, bottom, model)

    disc = rng.random(6) < 0.3
    extent = np.minimum(between(1 / 200, 0.7, (6, 1)) * length * between(1, 2, (6, 2)), size)
    extent[disc] = extent[disc].min(1, keepdims=True)
    at = plate.origin + extent / 2 + (size - extent) * rng.uniform(-0.3, 1.3, (6, 2)).clip(0, 1)
    members = at, extent, disc, rng.integers(2, size=6)
    return plate, Footprints(*(torch.tensor(member)[None] for member in members))


def worst_error(plate, parts):
    """Each part alone: the error of every mean and of 25 points on every part, over its peak."""
    steps = torch.cartesian_prod(*[torch.linspace(-0.3, 0.3, 5)] * 2)
    points = (parts.at[:, :, None] + steps * parts.size[:, :, None]).flatten(1, 2)
    sites = parts.join(Footprints.points(points, parts.side.repeat_interleave(25, 1)))
    mesh, series = (e.response(parts, sites)[0] for e in (Mesh(plate, parts), Series(plate)))
    own = torch.cat([torch.eye(6), torch.eye(6).repeat_interleave(25, 0)]) > 0
    own[:6] = True
    return float((own * (mesh - series).abs() / series.amax(0)).max())


@pytest.mark.parametrize("seed", range(8))
def test_random_plates_are_within_half_a_percent(seed):
    assert worst_error(*random_case(seed)) < 5e-3
