"""Cases made directly from the model's classes."""

import numpy as np

from heatvae.case.model import Case, Cooling, Layer, Part, Plate

PAPER_PLATE = Plate(
    (1, 1), (-0.5, -0.5), (Layer(1e-3, 201, 201),), Cooling(10), Cooling(10), "thin"
)


def part(at, size, power=1.0, **options):
    disc = np.isscalar(size)
    size = (size, size) if disc else tuple(size)
    name = options.pop("name", f"P{at[0]:.4g},{at[1]:.4g}")
    return Part(name, size, (power,), size, disc=disc, round_body=disc, at=tuple(at), **options)


def case_of(plate, parts, ambient=0.0, **options):
    return Case("test", "m", ambient, plate, tuple(parts), **options)


def paper_case(positions, power=29.36):
    return case_of(PAPER_PLATE, [part(at, 0.2, power) for at in positions])


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def random_stack_case(seed, smallest=1 / 200, count=4):
    """1-25 layers, h from 5 to 50,000, and parts that may overlap, on both faces."""
    rng = np.random.default_rng(seed)
    size = log_uniform(rng, 0.02, 0.3) * np.array([1, rng.uniform(0.5, 1)])
    layers = []
    for _ in range(rng.integers(1, 26)):
        k = log_uniform(rng, 0.2, 400)
        layers.append(Layer(log_uniform(rng, 2e-5, 2e-3), k * rng.choice([1, 1, 5, 50]), k))
    top, bottom = log_uniform(rng, 5, 50_000, 2) * [rng.integers(2), 1]
    plate = Plate(tuple(size), (0.01, -0.02), tuple(layers), Cooling(top), Cooling(bottom))
    parts = []
    for index in range(count):
        share = smallest if index == 0 else min(1, log_uniform(rng, smallest, 1.5))
        extent = size * np.clip(share * rng.uniform(1, 1.5, 2), 0, 1)
        disc = rng.random() < 0.4
        extent = np.full(2, extent.min()) if disc else extent
        at = plate.origin + extent / 2 + (size - extent) * rng.uniform(-0.1, 1.1, 2).clip(0, 1)
        side = "top" if rng.random() < 0.6 else "bottom"
        power = rng.uniform(0.5, 2) * share * 20
        parts.append(part(at, extent[0] if disc else extent, power, side=side, name=f"P{index}"))
    return case_of(plate, parts)
