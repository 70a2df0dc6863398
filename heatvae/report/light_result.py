"""A lighting result. Lengths are in the case's unit, and illuminance in lux."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from heatvae.case.model import Point
from heatvae.physics.lighting import Lighting
from heatvae.report.layout_result import LayoutResult


@dataclass(frozen=True)
class Illuminance:
    """Over the target; `min` and `max` are continuous, not those of a grid."""

    min: float
    max: float
    mean: float
    min_at: Point
    max_at: Point


@dataclass(frozen=True)
class LedResult:
    name: str
    at: Point
    rotation: int
    side: str
    power: float


@dataclass(frozen=True)
class LitProbe:
    name: str | None
    at: Point
    illuminance: float


class LightField(NamedTuple):
    x: NDArray
    y: NDArray
    illuminance: NDArray


class LightResult(LayoutResult[Lighting]):
    def __repr__(self) -> str:
        from heatvae.report.summary import light_summary

        return light_summary(self)

    @property
    def uniformity(self) -> float:
        return -self.objective

    @property
    def power(self) -> float:
        return float(self.solution.power.sum())

    @cached_property
    def illuminance(self) -> Illuminance:
        low, high, dark, bright = self.solution.extremes
        places = self._point(dark[0]), self._point(bright[0])
        return Illuminance(max(0.0, low), high, self.solution.mean, *places)

    @property
    def parts(self) -> list[LedResult]:
        return [
            LedResult(part.name, self._point(part.at), part.rotation, part.side, part.power[0])
            for part in self.case.parts
        ]

    @property
    def probes(self) -> list[LitProbe]:
        pairs = zip(self.case.probes, self.solution.probes.tolist(), strict=True)
        return [LitProbe(probe.name, self._point(probe.at), lux) for probe, lux in pairs]

    @property
    def field(self) -> LightField:
        x, y, lux = (each.numpy() for each in self.solution.field)
        return LightField(x / self.case.unit_length, y / self.case.unit_length, lux)

    def headline(self) -> dict[str, float]:
        light = {"uniformity": self.uniformity, "illuminance": self.illuminance.mean}
        return super().headline() | light

    def save(self, folder: str | Path) -> None:
        """Write the output folder that the command writes."""
        from heatvae.report.folder import write_light_result

        write_light_result(self, Path(folder))

    def _answers(self) -> dict[str, Any]:
        return {
            "power": self.power,
            "uniformity": self.uniformity,
            "illuminance": asdict(self.illuminance),
            "parts": [*map(asdict, self.parts)],
            "probes": [*map(asdict, self.probes)],
        }
