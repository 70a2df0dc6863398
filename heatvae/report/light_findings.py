"""What a lighting result says, in the words that the terminal and the report share."""

import math
from collections.abc import Iterator

from heatvae.report.layout_findings import LayoutFindings
from heatvae.report.light_result import LightResult
from heatvae.report.wording import Fact, Table, counted, number, percent


class LightFindings(LayoutFindings):
    result: LightResult
    objective_name, decimals, sign = "Uniformity", 3, -1

    def __init__(self, result: LightResult) -> None:
        super().__init__(result)
        assert result.case.plate.light is not None
        self.setup = result.case.plate.light

    @property
    def subtitle(self) -> str:
        leds = counted(sum(part.heated for part in self.case.parts), "LED")
        height = f"{number(self.setup.height / self.case.unit_length)} {self.case.units}"
        flux = f"{number(self.result.power)} lm"
        return f"{leds}, {flux}, on {self.plate_size}, {height} from the target"

    @property
    def tone(self) -> str:
        return "warn" if self.result.violations else "plain"

    @property
    def verdict(self) -> str:
        uniformity, mean = self.objective(self.result.objective), self.result.illuminance.mean
        return f"The uniformity is {uniformity}, at a mean of {number(mean)} lx.{self.broken_rules}"

    def light(self) -> Iterator[Fact]:
        lux, target, units = self.result.illuminance, self.setup.target, self.case.units
        yield "Brightest", f"{number(lux.max)} lx at ({self.place(lux.max_at)}) {units}"
        yield "Darkest", f"{number(lux.min)} lx at ({self.place(lux.min_at)}) {units}"
        flux = lux.mean * math.prod(target.size) * (math.pi / 4 if target.disc else 1)
        yield (
            "On the target",
            f"{number(flux)} lm, {percent(flux / self.result.power)} of the light",
        )
        yield from self.wires()
        yield (
            "Engine",
            self.result.engine + ", an approximation" * (not self.result.solution.engine.exact),
        )

    def comparison(self) -> Iterator[Fact]:
        if self.result.comparison:
            guess, exact = self.result.comparison
            yield f"By the {guess.engine.name}", f"uniformity {self.objective(guess.objective)}"
            yield "Exact", f"uniformity {self.objective(exact.objective)}"
            worst = float((guess.field[2] - exact.field[2]).abs().max())
            yield "Worst point", f"{number(worst, 2)} lx off, over the whole field"
            yield self.solve_times()

    def probes(self) -> Table:
        rows = [
            [probe.name or f"probe {k + 1}", self.place(probe.at), number(probe.illuminance)]
            for k, probe in enumerate(self.result.probes)
        ]
        return Table(["Probe", f"x, y ({self.case.units})", "Illuminance (lx)"], rows)

    def assumptions(self) -> Iterator[str]:
        yield "Uniformity is the least illuminance on the target over the greatest, edges included."
        yield (
            f"Each LED faces the target, and its intensity falls as cos^{number(self.setup.order)} "
            "of the angle off its axis."
        )
        yield (
            "Perfect mirrors stand around the plate, up to the target."
            if self.setup.walls
            else "There are no walls: light that misses the target is lost."
        )
        yield "The plate and the target reflect nothing, and no part casts a shadow."
