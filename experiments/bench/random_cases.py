"""Fresh random cases, as the mappings that `load_case` takes."""

import math
from typing import Any

import numpy as np


def crowded_case(
    seed: int, count: int, cover: float = 0.35, fixed: int = 0, resistances: bool | None = None
) -> dict[str, Any]:
    """Unequal parts whose bodies take `cover` of a cooled plate, among `fixed` small ones."""
    random = np.random.default_rng(seed)
    width, height = 200.0, round(random.uniform(120, 200))
    if resistances is None:
        resistances = bool(random.random() < 0.5)
    sides = random.uniform(1, 2, (count, 1)) * random.uniform(0.75, 1.33, (count, 2))
    sides *= math.sqrt(cover * width * height / sides.prod(1).sum())
    parts: list[dict[str, Any]] = []
    for index, size in enumerate(sides):
        part = {"name": f"P{index}", "power": round(random.uniform(1, 3) * 100 / count, 3)}
        if random.random() < 0.2:
            part["diameter"] = round(2 * math.sqrt(size.prod() / math.pi), 3)
        else:
            part |= {"size": size.round(3).tolist(), "rotatable": bool(random.random() < 0.5)}
        if resistances:
            part["resistance"] = round(random.uniform(0.005, 0.015) * count, 4)
        parts.append(part)
    # The fixed parts fill a band along the lower edge, as a block of small components would.
    for index in range(fixed):
        row, column = divmod(index, 40)
        at, power = [2.5 + 5 * column, 2.5 + 5 * row], round(random.uniform(0.01, 0.2), 3)
        parts.append({"name": f"F{index}", "size": [3, 2], "at": at, "power": power, "fixed": True})
    layers = [{"thickness": round(random.uniform(1.5, 5), 2), "k": round(random.uniform(100, 220))}]
    cooling = {"top": 8, "bottom": round(random.uniform(150, 900))}
    plate = {"size": [width, height], "layers": layers, "cooling": cooling}
    return {"units": "mm", "ambient": 25, "plate": plate, "parts": parts}


def placed_case(seed: int, count: int) -> dict[str, Any]:
    """A three-layer board with `count` parts, one to a cell of a grid, ready for `solve`."""
    random = np.random.default_rng(seed)
    across = math.ceil(math.sqrt(count * 1.2))
    pitch = np.array([200, 140]) / across
    parts = []
    for index, cell in enumerate(random.permutation(across**2)[:count]):
        size = pitch * random.uniform(0.2, 0.5, 2)
        at = (np.array(divmod(cell, across)) + random.uniform(0.3, 0.7, 2)) * pitch
        power = random.uniform(1, 3) * 50 / count
        parts.append(
            {"name": f"P{index}", "size": size.tolist(), "at": at.tolist(), "power": power}
            | {"resistance": 0.02 * count, "limit": 125}
        )
    layers = [{"thickness": 0.07, "k": 390}, {"thickness": 0.1, "k": 2}, {"thickness": 2, "k": 170}]
    plate = {"size": [200, 140], "layers": layers, "cooling": {"top": 8, "bottom": 220}}
    return {"units": "mm", "ambient": 25, "plate": plate, "parts": parts}


def paper_discs(count: int) -> dict[str, Any]:
    plate = {"size": [1, 1], "origin": [-0.5, -0.5], "model": "thin"}
    stack = {"layers": [{"thickness": 0.001, "k": 201}], "cooling": {"top": 10, "bottom": 10}}
    parts = [{"name": "S", "count": count, "diameter": 0.2, "power": 29.36}]
    return {"units": "m", "ambient": 0, "plate": plate | stack, "parts": parts}
