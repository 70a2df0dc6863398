import pytest

import heatvae


@pytest.fixture(scope="session")
def board():
    """Makes a plain case that holds these parts."""

    def make(parts, size=(200, 140), **keys):
        layers = [{"thickness": 2, "k": 170}]
        plate = {"size": list(size), "layers": layers, "cooling": {"top": 8, "bottom": 200}}
        return {"units": "mm", "ambient": 25, "plate": plate, "parts": parts, **keys}

    return make


@pytest.fixture(scope="session")
def awkward_names():
    return ["<b>", "</script><script>window.hit=1</script>", "$x$", "散热", "=1+1", '"&{{ 7*7 }}']


@pytest.fixture(scope="session")
def awkward(board, awkward_names):
    """The last part is over its limit, and the first is in a keep-out."""
    parts = [
        {"name": name, "size": [12, 12], "power": {"低": 2, "<u>": 8 + k}, "resistance": 3,
         "limit": 83, "at": [30 + 28 * k, 40 + k % 2 * 50]}
        for k, name in enumerate(awkward_names)
    ]  # fmt: skip
    probes = [{"name": "<img src=x>", "at": [100, 120]}]
    rules = {"keepouts": [{"at": [20, 40], "size": [30, 20]}]}
    return heatvae.solve(board(parts, probes=probes, rules=rules))


@pytest.fixture(scope="session")
def searched():
    return heatvae.optimize("mosfets", search={"steps": 60, "starts": 8})
