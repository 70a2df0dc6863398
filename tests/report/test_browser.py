import re
import shutil

import pytest

from heatvae.report.heat_plan import heat_plan

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_names_stay_text_and_the_pointer_reads_the_field(awkward, awkward_names, tmp_path):
    awkward.save(tmp_path)
    frame, errors, requests = heat_plan(awkward).frame, [], []
    with sync_api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_viewport_size({"width": 1200, "height": 1200})
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        drawing = page.locator(".view svg").first

        def read(at):
            box, (x, y) = drawing.bounding_box(), frame.point((at[0] / 1e3, at[1] / 1e3))
            zoom = box["width"] / frame.width
            page.mouse.move(box["x"] + x * zoom, box["y"] + y * zoom)
            return page.inner_text("#pointer")

        for part in awkward.parts:
            assert f"{part.name}: {part.power:g} W, junction {part.junction:.2f}" in read(part.at)
        listed = page.locator("table").first.locator("td:first-child").all_inner_texts()
        assert sorted(listed) == sorted(awkward_names)
        assert page.locator("b, u, img").count() == 0
        assert page.evaluate("window.hit") is None

        probe, width = awkward.probes[0], drawing.bounding_box()["width"]
        page.get_by_label("Zoom in").first.click()
        assert drawing.bounding_box()["width"] == pytest.approx(2 * width, abs=1)
        value, *at = map(float, re.findall(r"[\d.]+", read(probe.at)))
        assert value == pytest.approx(probe.temperature, abs=0.05)
        assert at == pytest.approx(probe.at, abs=0.5)
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
