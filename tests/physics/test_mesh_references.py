"""The mesh engine against published values and an independent three-dimensional model."""

from dataclasses import replace

import pytest
import torch

from heatvae.case.geometry import lattice_centres
from heatvae.case.load import load_case
from heatvae.case.model import Cooling, Edge, Layer, Part, Patch, Plate, Region, Shape
from heatvae.physics.engine import Footprints
from heatvae.physics.mesh import Mesh
from heatvae.physics.peaks import find_peaks
from tests.physics.reference_3d import extrapolated

MM = 1e-3
COPPER, PREPREG = Layer(35e-6, 300, 300), Layer(0.5 * MM, 0.8, 0.3)


def box(x, y, width, height):
    return Shape((x * MM, y * MM), (width * MM, height * MM))


def part(x, y, width, height, power, side="top"):
    shape = box(x, y, width, height)
    return Part("", shape.size, (power,), shape.size, at=shape.at, side=side)


def l_plate(*layers, **features):
    corners = [(0, 0), (100, 0), (100, 40), (50, 40), (50, 80), (0, 80)]
    outline = tuple((x * MM, y * MM) for x, y in corners)
    return Plate((0.1, 0.08), (0, 0), layers, Cooling(10), Cooling(10), outline=outline, **features)


BOARDS = {
    "metal core, a hole and a cold patch": (
        l_plate(
            Layer(70e-6, 310, 310),
            Layer(150e-6, 1.5, 1.5),
            Layer(1.5 * MM, 167, 167),
            holes=(box(25, 55, 10, 10),),
            patches=(Patch(box(75, 20, 30, 20), "bottom", 1500, rise=-5),),
        ),
        [part(45, 35, 10, 10, 3), part(60, 20, 10, 20, 4), part(25, 45, 10, 10, 1, "bottom")],
    ),
    "five layers, vias, a pour and a held edge": (
        l_plate(
            *[COPPER, PREPREG, COPPER, PREPREG, COPPER],
            regions=(
                Region(box(25, 20, 10, 10), 1, 20, (1, 3)),
                Region(box(75, 20, 20, 10), 390, 390, (0,)),
            ),
            edges=(Edge((0, 80 * MM), (50 * MM, 80 * MM), None, rise=5),),
        ),
        [part(25, 20, 10, 10, 2), part(65, 20, 10, 10, 1), part(25, 75, 10, 10, 2)],
    ),
    "a copper coin in bare laminate": (
        l_plate(
            Layer(1.6 * MM, 0.8, 0.3),
            regions=(Region(box(25, 20, 10, 10), 390, 390, (0,)),),
            patches=(Patch(box(25, 20, 10, 10), "bottom", 3000),),
        ),
        [part(25, 20, 10, 10, 2), part(75, 20, 10, 10, 0.05)],
    ),
    "aluminium, an insert and a cooled edge": (
        l_plate(
            Layer(5 * MM, 170, 170),
            regions=(Region(box(30, 20, 20, 20), 390, 390, (0,)),),
            patches=(Patch(box(75, 20, 30, 20), "bottom", 8000),),
            edges=(Edge((0, 0), (0, 40 * MM), 2000),),
        ),
        [part(40, 20, 10, 10, 30), part(22, 20, 4, 4, 20), part(5, 20, 10, 10, 20)],
    ),
}


def solved(plate, parts):
    """Each part's mean and peak rise, then the engine and its arguments."""
    sources = Footprints.of(parts)
    power = torch.tensor([[each.power[0] for each in parts]], dtype=torch.float64)
    mesh = Mesh(plate, sources)
    peaks, _ = find_peaks(mesh, sources, power[0], sources)
    return (
        mesh.rise(sources, power, sources)[0, 0].numpy(),
        peaks.flatten().numpy(),
        mesh,
        sources,
        power,
    )


@pytest.mark.parametrize("name", BOARDS)
def test_irregular_layered_boards_match_the_3d_model(name):
    means, peaks, *_ = solved(*BOARDS[name])
    reference = extrapolated(*BOARDS[name], cell=8 * MM, refine=(2, 3))
    assert means == pytest.approx(reference.means, rel=3e-3)
    assert peaks == pytest.approx(reference.peaks, rel=1e-2)


@pytest.mark.parametrize("model", ["thin", "layered"])
def test_nafems_t4(model):
    held = Edge((0, 0), (0.6, 0), None, rise=100)
    edges = held, Edge((0.6, 0), (0.6, 1), 750), Edge((0.6, 1), (0, 1), 750)
    plate = Plate((0.6, 1), (0, 0), (Layer(0.01, 52, 52),), model=model, edges=edges)
    probe = Footprints.points(torch.tensor([[[0.6, 0.2]]], dtype=torch.float64))
    nothing, no_power = Footprints.of([]), torch.zeros(1, 0, dtype=torch.float64)
    mesh = Mesh(plate, nothing)
    assert mesh.rise(nothing, no_power, probe).item() == pytest.approx(18.2538, abs=2e-3)
    assert mesh.response(nothing, probe).shape == (1, 1, 0)
    assert mesh.error(nothing, no_power) < 5e-3
    field = mesh.field(nothing, no_power, *probe.at[0].T)
    assert field.item() == pytest.approx(18.2538, abs=2e-3)


def test_the_best_volume_to_point_layout():
    case = load_case("volume-to-point")
    cells = [*range(2, 10), *range(13, 19), *range(24, 28), 35, 36]
    case = case.placed(lattice_centres(case)[[cell - 1 for cell in cells]], [0] * 20)
    _, peaks, mesh, sources, power = solved(case.plate, case.parts)
    assert peaks.max() == pytest.approx(28.65, rel=1e-3)
    assert mesh.error(sources, power) < 3e-3


def test_a_layered_board_is_not_solved_as_a_thin_one():
    plate, parts = BOARDS["metal core, a hole and a cold patch"]
    layered, thin = (solved(replace(plate, model=model), parts)[0] for model in ("layered", "thin"))
    assert layered[0] > 1.1 * thin[0]
