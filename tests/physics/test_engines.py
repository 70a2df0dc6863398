"""What holds for every engine."""

from dataclasses import replace

import pytest
import torch

import heatvae
from heatvae.case.model import Cooling, Layer, Plate
from heatvae.physics.engine import Footprints
from heatvae.physics.images import Images
from heatvae.physics.series import Series
from heatvae.physics.temperatures import grid_nodes, heat_sources
from heatvae.surrogate.engine import SurrogateEngine
from tests.builders import PAPER_PLATE, case_of, paper_case, part

DISCS = paper_case([(0.31, -0.12), (0.203, 0.037), (-0.38, 0.39)])
BOARD = Plate(
    (1, 0.6), (-0.5, -0.3), (Layer(0.004, 3, 1), Layer(0.01, 150, 150)), Cooling(8), Cooling(90)
)
MIXED = case_of(
    BOARD,
    [
        part((0.31, -0.12), 0.1),
        part((0.262, -0.071), (0.05, 0.08), 2, side="bottom"),
        part((0.457, -0.133), (0.08, 0.03), 3),
        part((0.33, -0.17), 0.03),
    ],
)
ENGINES = {
    "series, thin": lambda: (DISCS, Series(PAPER_PLATE)),
    "series, layered": lambda: (MIXED, Series(BOARD)),
    "draft": lambda: (MIXED, Series(BOARD).draft(heat_sources(MIXED)[0])),
    "images": lambda: (DISCS, Images(PAPER_PLATE)),
    "surrogate": lambda: (DISCS, SurrogateEngine(heatvae.Surrogate.load(), PAPER_PLATE).double()),
}


@pytest.fixture(params=ENGINES)
def setup(request):
    case, engine = ENGINES[request.param]()
    sources, power = heat_sources(case)
    beside = sources.moved(sources.at + torch.tensor([0.011, -0.007]))
    return case, engine, sources, power, beside.join(Footprints.points(beside.at, beside.side))


def test_gradcheck_in_source_and_site_positions(setup):
    _, engine, sources, _, sites = setup

    def response(source_at, site_at):
        return engine.response(sources.moved(source_at), sites.moved(site_at))

    positions = (sources.at.clone().requires_grad_(), sites.at.clone().requires_grad_())
    assert torch.autograd.gradcheck(response, positions, atol=1e-6, fast_mode=True)


def test_rise_and_field_agree_with_the_response(setup):
    case, engine, sources, power, sites = setup
    power = torch.cat([power, power.flip(1) * 2])
    expected = power @ engine.response(sources, sites)[0].T
    torch.testing.assert_close(engine.rise(sources, power, sites)[0], expected)
    x, y = grid_nodes(case.plate, 23, 17)
    for side in engine.faces():
        nodes = Footprints.points(torch.cartesian_prod(y, x).flip(-1)[None], side)
        on_grid = engine.field(sources, power, x, y, side).flatten(2)
        torch.testing.assert_close(
            on_grid, engine.rise(sources, power, nodes), atol=1e-5, rtol=1e-5
        )


def test_a_batch_equals_its_layouts_one_by_one(setup):
    _, engine, sources, power, sites = setup
    batch = sources.moved(torch.cat([sources.at, sources.at * 0.8]))
    together = engine.rise(batch, power, sites.moved(sites.at.repeat(2, 1, 1)))
    torch.testing.assert_close(together[1:], engine.rise(batch.pick(slice(1, 2)), power, sites))


@pytest.mark.parametrize("size", [(0.2, 0.003), (0.1, 0.0016)])
def test_images_refuse_a_narrow_plate(size):
    length, thickness = size
    plate = replace(
        PAPER_PLATE, size=(length, length), origin=(0, 0), layers=(Layer(thickness, 201, 201),)
    )
    with pytest.raises(heatvae.InputError, match="too cool"):
        heatvae.solve(case_of(plate, [part((length / 2, length / 2), length / 5)]), engine="images")


def test_images_are_within_two_per_cent_wherever_they_answer():
    answered = 0
    for length in (0.25, 0.3, 0.35, 0.4, 0.5):
        plate = replace(PAPER_PLATE, size=(length, length), origin=(0, 0))
        case = case_of(plate, [part((0.02, 0.02), 0.04), part((length - 0.02, 0.1), 0.04)])
        try:
            peak = heatvae.solve(case, engine="images").peak.rise
        except heatvae.InputError:
            continue
        answered += 1
        assert peak == pytest.approx(heatvae.solve(case).peak.rise, rel=0.02)
    assert 0 < answered < 5
