from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from experiments.bench.inverse_reference import AMBIENT, SIZE, Reference, board, random_parts


@pytest.fixture(scope="session")
def rig():
    """Eight parts, a sensor under each and four more, and an independent model of them."""
    random = np.random.default_rng(0)
    parts = random_parts(random)
    sensors = np.vstack([[part["at"] for part in parts], random.uniform(0, SIZE, (4, 2))])
    model = Reference(parts)
    response = model.at(sensors)

    def read(power, noise=0.0):
        values = AMBIENT + np.atleast_2d(power) @ response
        values += np.random.default_rng(1).normal(0, noise, values.shape)
        return {f"T{k + 1}": column for k, column in enumerate(values.T)}

    power = np.array([part["power"] for part in parts])
    case = board(parts, sensors)
    return SimpleNamespace(
        parts=parts, sensors=sensors, model=model, case=case, power=power, read=read
    )


@pytest.fixture
def case_file(rig, tmp_path):
    path = tmp_path / "board.yaml"
    path.write_text(yaml.safe_dump(rig.case))
    return path
