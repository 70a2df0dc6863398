from dataclasses import replace

import numpy as np
import pytest
import torch

import heatvae
from experiments.bench.scipy_images import image_sum
from heatvae.case.model import Cooling
from heatvae.physics.images import Images
from heatvae.physics.series import Series
from heatvae.surrogate.domain import Domain
from heatvae.surrogate.fields import EngineFields, TabulatedFields, fastest_fields
from heatvae.surrogate.holdout import border_draws, random_draws
from heatvae.surrogate.metrics import LatentCorrelation, field_metrics, kl_divergence
from heatvae.surrogate.model import SHIPPED
from tests.builders import PAPER_PLATE, case_of, paper_case, part


@pytest.fixture(scope="module")
def shipped():
    return heatvae.Surrogate.load()


@pytest.mark.parametrize(("engine", "rings"), [(Series, 2), (Images, 1)])
def test_training_fields_match_scipys_image_sums(shipped, engine, rings):
    fields = fastest_fields(shipped.domain, EngineFields(shipped.domain, engine(PAPER_PLATE)))
    assert isinstance(fields, TabulatedFields)
    samples = shipped.domain.samples(torch.cat([random_draws("any", 4), border_draws()[-2:]]))
    expected = np.array([image_sum(at, rings) for at in samples.at.numpy()])
    assert np.abs(fields(samples).numpy() - expected).max() < 5e-4


def test_the_shipped_model_meets_its_recorded_errors(shipped):
    assert SHIPPED.stat().st_size < 5e6
    assert shipped.settings.beta >= 1e-6
    measured, recorded = heatvae.evaluate(data={"test": 100}).metrics, shipped.record["errors"]
    assert measured["peak_error_max"] <= recorded["peak_error_max"] + 2e-5 <= 0.003
    assert measured["field_error_max"] <= recorded["field_error_max"] + 2e-5 <= 0.02


def test_fields_are_indexed_by_y_then_x(shipped):
    field = shipped(torch.tensor([[0.3, -0.1]]))
    assert field.shape == (1, 128, 128)
    row, column = divmod(int(field.argmax()), 128)
    assert (shipped.x[column], shipped.y[row]) == pytest.approx((0.3, -0.1), abs=0.01)
    assert shipped.power == 29.36


def test_a_saved_model_opens_unchanged(shipped, tmp_path):
    shipped.save(tmp_path / "copy.safetensors")
    copy, at = heatvae.Surrogate.load(tmp_path / "copy.safetensors"), torch.tensor([[0.1, 0.2]])
    assert torch.equal(copy(at), shipped(at))
    assert (copy.domain, copy.record) == (shipped.domain, shipped.record)


def test_any_number_of_parts_and_powers_is_served(shipped):
    case = case_of(
        PAPER_PLATE, [part((x, x / 2), 0.2, 50 * abs(x) + 3) for x in (-0.4, -0.1, 0.15, 0.38)]
    )
    guess, exact = heatvae.solve(case, shipped), heatvae.solve(case)
    assert guess.engine == "surrogate"
    assert [p.mean for p in guess.parts] == pytest.approx([p.mean for p in exact.parts], abs=0.02)
    assert guess.peak.rise == pytest.approx(exact.peak.rise, abs=0.01)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (
            replace(paper_case([(0, 0)]), plate=replace(PAPER_PLATE, top=Cooling(11))),
            "another plate: plate.cooling.top",
        ),
        (case_of(PAPER_PLATE, [part((0, 0), 0.1)]), "not 100 x 100 mm"),
        (case_of(PAPER_PLATE, [part((0, 0), (0.2, 0.2))]), "discs only"),
    ],
)
def test_a_model_refuses_what_it_was_not_trained_for(shipped, case, message):
    with pytest.raises(heatvae.InputError, match=message):
        heatvae.solve(case, shipped)


def test_positions_off_the_plate_are_refused(shipped):
    with pytest.raises(heatvae.InputError, match="metres"):
        shipped(torch.tensor([[300.0, 0.0]]))


def test_a_domain_covers_a_cases_sizes_shapes_and_sides():
    case = heatvae.load_case("six-layer")
    domain = Domain.of(case, Series(case.plate))
    samples = domain.samples(random_draws("any", 200))
    domain.check_parts(samples.footprints(), "The model")
    assert len(set(zip(samples.side.tolist(), samples.face.tolist(), strict=True))) == 4
    assert (samples.at - samples.size / 2 >= 0).all()


def test_metrics_against_their_definitions():
    torch.manual_seed(0)
    true, noise, latent = torch.rand(6, 4, 4) + 1, 0.1 * torch.randn(6, 4, 4), torch.randn(50, 3)
    metrics, correlation = field_metrics(), LatentCorrelation(3)
    for rows in (slice(2), slice(2, None)):
        metrics.update((true + noise)[rows], true[rows])
        correlation.update(latent[rows])
    peaks, scores = ((true + noise).amax((1, 2)), true.amax((1, 2))), metrics.compute()
    assert scores["peak_error_mean"] == pytest.approx((peaks[0] - peaks[1]).abs().mean())
    assert scores["peak_ratio_min"] == pytest.approx((peaks[0] / peaks[1]).min())
    assert scores["field_rmse"] == pytest.approx(float(noise.square().mean().sqrt()), rel=1e-5)
    assert scores["field_error_max"] == pytest.approx(float(noise.abs().max()), rel=1e-5)
    assert correlation.matrix().numpy() == pytest.approx(np.corrcoef(latent.T), abs=1e-6)
    posterior = torch.distributions.Normal(latent, (latent.flip(0) / 2).exp())
    expected = torch.distributions.kl_divergence(posterior, torch.distributions.Normal(0, 1)).sum(1)
    torch.testing.assert_close(kl_divergence(latent, latent.flip(0), "sum"), expected)
