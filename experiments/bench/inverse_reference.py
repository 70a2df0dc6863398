"""Sensor readings from a three-dimensional finite-element model that shares no code with the
engines: triquadratic bricks on one uniform layer, with parts and sensors on top.

The mesh is a product of three lines, so each line's eigenvectors solve the whole system exactly.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from skfem import Basis, ElementLineP2, LinearForm, MeshLine
from skfem.models.poisson import laplace, mass

SIZE, THICKNESS, K, TOP, BOTTOM, AMBIENT = (200.0, 140.0), 2.0, 170.0, 8.0, 220.0, 25.0
PEAK_NODES = 61


def board(parts: list[dict[str, Any]], sensors: Any = (), bottom: float = BOTTOM) -> dict[str, Any]:
    """The case file, in millimetres."""
    layers, cooling = [{"thickness": THICKNESS, "k": K}], {"top": TOP, "bottom": bottom}
    return {
        "units": "mm",
        "ambient": AMBIENT,
        "plate": {"size": list(SIZE), "layers": layers, "cooling": cooling},
        "parts": parts,
        "probes": [{"name": f"T{k + 1}", "at": [*map(float, at)]} for k, at in enumerate(sensors)],
    }


def random_parts(random: np.random.Generator, count: int = 8) -> list[dict[str, Any]]:
    """Rectangles that do not touch, with powers within a factor of 2 and a 50 K peak rise."""
    boxes: list[tuple[NDArray, NDArray]] = []
    while len(boxes) < count:
        size = random.uniform(8, 20, 2).round(1)
        at = random.uniform(size / 2 + 2, SIZE - size / 2 - 2).round(1)
        if all((abs(at - there) > (size + other) / 2 + 2).any() for there, other in boxes):
            boxes.append((at, size))
    parts = [
        {"name": f"Q{k + 1}", "at": at.tolist(), "size": size.tolist(), "resistance": 0.5}
        for k, (at, size) in enumerate(boxes)
    ]
    power = Reference(parts).powers(random, 1)[0]
    return [part | {"power": float(watts)} for part, watts in zip(parts, power, strict=True)]


class Reference:
    """`cell` is the largest brick's width in millimetres. Responses are in K/W."""

    def __init__(self, parts: list[dict[str, Any]], cell: float = 2.0) -> None:
        at, size = (np.array([part[key] for part in parts], float) for key in ("at", "size"))
        self.lines = [_Line(SIZE[k], at[:, k], size[:, k], cell) for k in range(2)]
        depth = Basis(MeshLine(np.linspace(0, THICKNESS, 4) * 1e-3), ElementLineP2())
        top, bottom = depth.probes(np.array([[0, THICKNESS * 1e-3]])).toarray()
        skin = TOP * np.outer(top, top) + BOTTOM * np.outer(bottom, bottom)
        rates, shapes = eigh(
            K * laplace.assemble(depth).toarray() + skin, mass.assemble(depth).toarray()
        )
        x, y = self.lines
        in_plane = K * (x.rates[:, None] + y.rates)
        impedance = ((top @ shapes) ** 2 / (in_plane[..., None] + rates)).sum(-1)
        self.fields = x.means[:, :, None] * impedance * y.means[:, None]

        self.junctions = self._read(x.means, y.means) + np.diag(
            [p.get("resistance", 0) for p in parts]
        )
        span = np.linspace(-0.5, 0.5, PEAK_NODES)
        grids = [
            x.at(centre[0] + span * sides[0]) @ self.fields @ y.at(centre[1] + span * sides[1]).T
            for centre, sides in zip(at, size, strict=True)
        ]
        self.under_parts = np.hstack([grid.reshape(len(parts), -1) for grid in grids])

    def _read(self, across: NDArray, up: NDArray) -> NDArray:
        return ((across @ self.fields) * up).sum(-1)

    def at(self, points: Any) -> NDArray:
        """[parts, points]"""
        return self._read(*(line.at(np.asarray(points)[:, k]) for k, line in enumerate(self.lines)))

    def peaks(self, powers: NDArray) -> NDArray:
        return np.array([(watts @ self.under_parts).max() for watts in powers])

    def powers(self, random: np.random.Generator, rows: int) -> NDArray:
        """Rows of powers within a factor of 2, each with a 50 K peak rise."""
        powers = random.uniform(1, 2, (rows, len(self.fields)))
        return powers * 50 / self.peaks(powers)[:, None]


class _Line:
    """Quadratic elements along one side, with nodes on every part's borders."""

    def __init__(self, length: float, at: NDArray, size: NDArray, cell: float) -> None:
        breaks = np.unique(np.concatenate([[0, length], at - size / 2, at + size / 2]).round(2))
        stretches = [np.linspace(a, b, 2 + int((b - a) / cell))[1:] for a, b in pairwise(breaks)]
        self.basis = Basis(MeshLine(np.concatenate([[0], *stretches]) * 1e-3), ElementLineP2())
        matrices = (form.assemble(self.basis).toarray() for form in (laplace, mass))
        self.rates, self.shapes = eigh(*matrices)
        within = LinearForm(lambda v, w: v * (abs(w.x[0] - w.middle) < w.half))
        loads = np.array(
            [
                within.assemble(self.basis, middle=middle * 1e-3, half=width / 2e3)
                for middle, width in zip(at, size, strict=True)
            ]
        )
        self.means = loads / loads.sum(1, keepdims=True) @ self.shapes

    def at(self, places: NDArray) -> NDArray:
        return self.basis.probes(np.asarray(places, float)[None] * 1e-3) @ self.shapes
