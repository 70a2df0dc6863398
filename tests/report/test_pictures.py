import io
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from PIL import Image

import heatvae
from heatvae.report.colours import Scale
from heatvae.report.field_picture import TITLE, ZOOM, field_png
from heatvae.report.heat_plan import heat_plan
from heatvae.report.plan import LABEL_SIZE


def pixel(plan, at):
    """The colour of the first panel at a place given in mm."""
    x, y = plan.frame.point((at[0] / 1e3, at[1] / 1e3))
    picture = Image.open(io.BytesIO(field_png(plan)))
    return picture.getpixel((round(x * ZOOM / 2), round((y + TITLE) * ZOOM / 2)))


def test_the_colours_are_inferno():
    levels = np.linspace(0, 1, 256)
    ours = np.asarray(Scale(0, 1, "").image(levels[None]).convert("RGB"))[0] / 255
    assert abs(ours - matplotlib.colormaps["inferno"](levels)[:, :3]).max() < 0.04


def test_the_picture_shows_the_temperature_at_its_place(awkward):
    plan, probe = heat_plan(awkward), awkward.probes[0]
    expected = plan.scale.image(np.array([[probe.temperature]])).convert("RGB").getpixel((0, 0))
    assert pixel(plan, (probe.at[0] + 3, probe.at[1])) == pytest.approx(expected, abs=8)


def test_what_is_off_the_plate_is_blank(board):
    case = board([{"name": "A", "size": [20, 20], "power": 5, "at": [40, 40]}])
    outline = [[0, 0], [200, 0], [200, 70], [100, 70], [100, 140], [0, 140]]
    case["plate"] |= {"model": "thin", "outline": outline}
    case["plate"]["holes"] = [{"at": [150, 35], "size": [20, 20]}]
    plan = heat_plan(heatvae.solve(case))
    assert [panel.title for panel in plan.panels] == ["Plate"]
    assert pixel(plan, (150, 110)) == pixel(plan, (150, 35)) == (255, 255, 255)
    assert max(pixel(plan, (180, 35))) < 100


def test_before_and_after_share_a_scale_that_holds_both(searched):
    plan = heat_plan(searched)
    assert [panel.title.split(":")[0] for panel in plan.panels] == ["Before", "After"] * 2
    assert plan.scale.low == min(panel.values.min() for panel in plan.panels)
    assert plan.scale.high >= max(panel.values.max() for panel in plan.panels)


@pytest.mark.parametrize("across", [True, False])
def test_labels_on_a_long_strip_do_not_hide_each_other(board, across):
    order = 1 if across else -1
    parts = [
        {"name": f"LED{k}", "size": [3, 3], "power": 1, "at": [10 + 8 * k, 5][::order]}
        for k in range(30)
    ]
    labels = heat_plan(heatvae.solve(board(parts, (600, 10)[::order]))).panels[0].labels
    assert len(labels) > 5
    for one, other in combinations(labels, 2):
        assert abs(one.x - other.x) > 2.5 * LABEL_SIZE or abs(one.y - other.y) > LABEL_SIZE
