import json

import numpy as np
import pytest

import heatvae
from heatvae.case.legality import violations
from tests.physics.test_light import lamp

QUICK = {"steps": 90, "starts": 8}


def test_one_led_goes_under_the_middle_of_its_target():
    case = lamp([[10, 10]], target={"at": [120, 50], "size": [60, 40]})
    result = heatvae.optimize(case, search=QUICK)
    assert result.parts[0].at == pytest.approx((120, 50), abs=0.05)
    assert result.uniformity == pytest.approx((1 + (30**2 + 20**2) / 30**2) ** -2, rel=1e-3)


@pytest.mark.parametrize(
    ("walls", "rules"),
    [
        (False, {"keepouts": [{"at": [100, 60], "diameter": 50}], "clearance": 4}),
        (True, {"margin": 10}),
        (False, {"lattice": [8, 5]}),
    ],
)
def test_the_same_rules_hold_and_the_folder_solves_again(walls, rules, tmp_path):
    case = lamp([[12.5 + 25 * k, 12] for k in range(8)], walls=walls, height=50) | {"rules": rules}
    case["parts"][0]["fixed"] = True
    result = heatvae.optimize(case, search=QUICK)
    assert not violations(result.case)
    assert result.uniformity > -2 * result.search.initial
    result.save(tmp_path)
    again = heatvae.solve(tmp_path / "layout.yaml")
    assert again.uniformity == pytest.approx(result.uniformity, abs=1e-7)
    record = json.loads((tmp_path / "result.json").read_text())
    lux = np.load(tmp_path / "field.npz")["illuminance"]
    assert record["uniformity"] == pytest.approx(lux.min() / lux.max(), abs=2e-3)


def test_a_surrogate_learns_light_and_is_scored_exactly(tmp_path):
    case = lamp([[50, 60], [60, 60], [70, 60]], height=50, target=[240, 120])
    small = {"width": 32, "harmonics": 6, "latent": 16, "rank": 4}
    steps = {"ae": {"steps": 10}, "vae": {"steps": 500, "lr": 0.01}}
    data, logger = {"test": 20, "batch": 16}, {"wandb": False}
    trained = heatvae.train(tmp_path, case, model=small, train=steps, data=data, logger=logger)
    assert "lx" in repr(trained)
    found = heatvae.optimize(case, trained.model, search=QUICK)
    assert found.engine == "light"
    assert found.search.predicted != found.objective
    assert "By the surrogate" in repr(heatvae.solve(found.case, trained.model))
    assert found.uniformity > 0.85 * heatvae.optimize(case, search=QUICK).uniformity
