import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def outside_data():
    if not (folder := os.environ.get("HEATVAE_OUTSIDE_DATA")):
        pytest.skip("HEATVAE_OUTSIDE_DATA is not set")
    return Path(folder)
