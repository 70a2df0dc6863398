import itertools

import numpy as np
import pytest

from experiments.paper import benchmark
from experiments.paper.plate import PLATE, POWER, THREE_SOURCES, field
from heatvae.physics.images import Images


@pytest.mark.parametrize("reading", [benchmark.at_centres, benchmark.on_nodes])
def test_pruning_and_symmetry_lose_no_layout(reading):
    every = np.array(list(itertools.combinations_with_replacement(benchmark.positions(6), 3)))
    peak, layout = benchmark.whole_plate(reading, count=6)
    assert peak == pytest.approx(benchmark.peak_per_watt(every, reading).min(), rel=1e-9)
    assert benchmark.peak_per_watt(layout[None], reading)[0] == peak


def test_the_fine_search_tries_all_of_each_square():
    start, grid = np.array(THREE_SOURCES), benchmark.positions(17)
    squares = [grid[np.abs(grid - at).max(1) <= 0.1] for at in start]
    every = np.array(list(itertools.product(*squares)))
    peak, _ = benchmark.around(start, benchmark.on_nodes, count=17)
    assert peak == pytest.approx(benchmark.peak_per_watt(every, benchmark.on_nodes).min(), rel=1e-9)


def test_nodes_near_the_sources_hold_the_whole_fields_maximum():
    layout = np.array([[0.268, 0.142], [-0.236, 0.236], [-0.079, -0.274]])
    peak = POWER * benchmark.peak_per_watt(layout[None], benchmark.on_nodes)[0]
    assert peak == pytest.approx(field(Images(PLATE), layout).max(), abs=2e-6)
