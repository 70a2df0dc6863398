import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
# A shell starts background jobs with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def outside_data():
    if not (folder := os.environ.get("HEATVAE_OUTSIDE_DATA")):
        pytest.skip("HEATVAE_OUTSIDE_DATA is not set")
    return Path(folder)
