"""Properties of the mesh engine and its draft on a board with every feature."""

from dataclasses import replace

import pytest
import torch

from heatvae.case.load import load_case
from heatvae.case.model import Cooling, Layer, Plate, Shape
from heatvae.errors import InputError
from heatvae.physics.engine import Footprints
from heatvae.physics.mesh import Mesh


def board(units="mm", model="layered"):
    return load_case(
        {
            "units": units,
            "ambient": 20,
            "plate": {
                "model": model,
                "outline": [[0, 0], [90, 0], [90, 30], [50, 40], [40, 70], [0, 70]],
                "layers": [{"thickness": 0.5, "k": [40, 2]}, {"thickness": 2, "k": 150}],
                "cooling": {"top": 10, "bottom": 40},
                "holes": [
                    {"at": [12, 50], "diameter": 6},
                    {"polygon": [[70, 5], [80, 5], [76, 12]]},
                ],
                "regions": [{"at": [25, 15], "size": [14, 12], "k": 60, "layers": [0]}],
                "patches": [
                    {"at": [70, 20], "diameter": 30, "face": "bottom", "h": 900, "ambient": 10}
                ],
                "edges": [
                    {"from": [10, 70], "to": [30, 70], "temperature": 25},
                    {"from": [90, 30], "to": [50, 40], "h": 500},
                ],
            },
            "parts": [
                {"name": "A", "size": [8, 6], "power": 3, "at": [44.1, 31.3]},
                {"name": "B", "diameter": 7, "power": 2, "at": [5.2, 33.1]},
                {"name": "C", "size": [9, 9], "power": 4, "at": [52.3, 19.4], "side": "bottom"},
                {"name": "D", "size": [6, 8], "power": 1, "at": [31.7, 16.2]},
            ],
        }
    )


CASE = board()
PARTS = Footprints.of(CASE.parts)
POWER = torch.tensor([[3.0, 2, 4, 1], [0, 1, 0, 5]], dtype=torch.float64)
SITES = PARTS.join(Footprints.points(PARTS.at + 1e-3, PARTS.side))


@pytest.fixture(scope="module")
def mesh():
    return Mesh(CASE.plate, PARTS)


def test_rise_is_the_background_plus_the_responses(mesh):
    summed = (mesh.response(PARTS, SITES) @ POWER.T).mT + mesh.background(SITES)[:, None]
    torch.testing.assert_close(mesh.rise(PARTS, POWER, SITES), summed)


def test_a_batch_gives_each_layout_its_own_answer(mesh):
    at = torch.cat([PARTS.at, PARTS.at.flip(1)])
    both = mesh.rise(PARTS.moved(at), POWER, PARTS.moved(at))
    for index in range(2):
        alone = PARTS.moved(at[[index]])
        torch.testing.assert_close(both[[index]], mesh.rise(alone, POWER, alone))


@pytest.mark.parametrize("side", [0, 1])
def test_the_field_is_the_rise_at_its_nodes_and_nan_off_the_plate(mesh, side):
    x, y = torch.linspace(0, 0.09, 16).double() * 0.999, torch.linspace(0, 0.07, 8).double() * 0.999
    layouts = PARTS.moved(torch.cat([PARTS.at, PARTS.at.flip(1)]))
    field = mesh.field(layouts, POWER, x, y, side)
    nodes = Footprints.points(torch.cartesian_prod(y, x).flip(-1).expand(2, -1, 2), side)
    rise = mesh.rise(layouts, POWER, nodes).view_as(field)
    assert field[..., -1, -1].isnan().all() and field[..., 5, 2].isnan().all()
    assert not field[..., 0, :].isnan().any() and rise.isfinite().all()
    torch.testing.assert_close(
        field, rise.where(field.isfinite(), field), rtol=0, atol=1e-3, equal_nan=True
    )


def test_all_heat_leaves_even_from_a_part_over_a_hole(mesh):
    at = PARTS.at.clone()
    at[0, 0] = torch.tensor([0.014, 0.05])
    paths = mesh.heat_out(PARTS.moved(at), POWER)
    assert set(paths) == {"top", "bottom", "patches", "edges"}
    torch.testing.assert_close(sum(paths.values()), POWER.sum(1))


def test_reciprocity(mesh):
    response = mesh.response(PARTS, PARTS)[0]
    torch.testing.assert_close(response, response.T, rtol=1e-3, atol=0)


def test_gradients_in_both_positions(mesh):
    def rise(source_mm, site_mm):
        return mesh.rise(PARTS.moved(source_mm / 1e3), POWER[:1], SITES.moved(site_mm / 1e3))

    places = [(each.at * 1e3).requires_grad_() for each in (PARTS, SITES)]
    assert torch.autograd.gradcheck(rise, places, eps=1e-5)


def test_a_small_part_does_not_feel_the_triangles():
    """Far from the edges of a well cooled plate, its rise cannot depend on its place."""
    plate = Plate((0.15, 0.15), (0, 0), (Layer(1.6e-3, 20, 0.3),), Cooling(200), Cooling(200))
    plate = replace(plate, holes=(Shape((0.01, 0.01), (0.004, 0.004), disc=True),))
    at = torch.linspace(0.065, 0.085, 40, dtype=torch.float64)[:, None, None].expand(-1, 1, 2)
    parts = Footprints.points(at)._replace(size=torch.full_like(at, 2e-3))
    own = Mesh(plate, parts).response(parts, parts)
    assert own.max() / own.min() < 1.002


def test_a_site_off_the_plate_reads_about_the_nearest_rim(mesh):
    at = torch.tensor([[[0.06, 0], [0.06, -0.002], [0.015, 0.05], [0.0145, 0.05]]]).double()
    rim, outside, hole_rim, in_hole = mesh.rise(PARTS, POWER, Footprints.points(at))[0, 0].tolist()
    assert outside == pytest.approx(rim, rel=0.02) and in_hole == pytest.approx(hole_rim, rel=0.02)


def test_the_error_estimate_covers_the_error(mesh):
    coarse, fine = Mesh(CASE.plate, PARTS, tolerance=0.04), mesh.rise(PARTS, POWER, SITES)
    error = (coarse.rise(PARTS, POWER, SITES) - fine).abs().max() / fine.max()
    assert error <= coarse.error(PARTS, POWER) < 0.1


def test_the_same_board_a_thousand_times_smaller():
    """With h a thousand times larger, so is every rise per watt."""
    large, small = board("mm", "thin"), board("um", "thin")
    plate = replace(
        small.plate,
        top=Cooling(1e4),
        bottom=Cooling(4e4),
        patches=tuple(replace(patch, h=1e3 * patch.h) for patch in small.plate.patches),
        edges=tuple(replace(edge, h=edge.h and 1e3 * edge.h) for edge in small.plate.edges),
    )
    tiny = Footprints.of(small.parts)
    expected = 1e3 * Mesh(large.plate, PARTS).response(PARTS, PARTS)
    torch.testing.assert_close(Mesh(plate, tiny).response(tiny, tiny), expected, rtol=1e-3, atol=0)


def test_the_draft_follows_the_mesh_in_single_precision():
    case = load_case("l-board")
    parts = Footprints.of(case.parts)
    power = torch.tensor([[part.power[0] for part in case.parts]], dtype=torch.float64)
    mesh = Mesh(case.plate, parts)
    turned = parts._replace(size=parts.size.flip(-1))

    def rise_and_slope(engine, dtype):
        sources = turned._replace(
            at=turned.at.to(dtype, copy=True).requires_grad_(), size=turned.size.to(dtype)
        )
        rise = engine.rise(sources, power.to(dtype), sources.join(Footprints.points(sources.at)))
        return rise.double(), torch.autograd.grad(rise.mean(), sources.at)[0].double()

    rise, slope = rise_and_slope(mesh, torch.float64)
    draft_rise, draft_slope = rise_and_slope(mesh.draft(parts).float(), torch.float32)
    assert (draft_rise - rise).abs().max() < 0.015 * rise.max()
    assert (draft_slope - slope).norm() < 0.1 * slope.norm()


def test_the_draft_on_both_faces_with_a_background():
    plate = replace(CASE.plate, regions=(), layers=(Layer(2e-3, 20, 20),))
    mesh = Mesh(plate, PARTS, tolerance=0.04)
    draft = mesh.draft(PARTS)
    for answer in (lambda e: e.response(PARTS, SITES), lambda e: e.rise(PARTS, POWER, SITES)):
        assert (answer(draft) - answer(mesh)).abs().max() < 0.03 * answer(mesh).max()


def test_it_refuses_a_part_far_smaller_than_it_was_built_for(mesh):
    mesh.check(PARTS)
    with pytest.raises(InputError, match="too small"):
        mesh.check(PARTS._replace(size=PARTS.size / 100))


def test_it_refuses_too_many_unknowns():
    with pytest.raises(InputError, match="limit is 250,000"):
        Mesh(CASE.plate, PARTS, tolerance=1e-6)


def test_it_refuses_a_piece_that_cannot_lose_heat():
    cut = Shape((0.045, 0.035), (0.002, 0.1))
    plate = replace(CASE.plate, top=Cooling(), bottom=Cooling(), edges=(), holes=(cut,))
    with pytest.raises(InputError, match="heat cannot leave"):
        Mesh(plate, PARTS)
