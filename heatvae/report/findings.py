"""What a result says, in the words that the terminal and the report share."""

from collections.abc import Iterator
from functools import cached_property

from heatvae.report.entries import PartResult
from heatvae.report.layout_findings import LayoutFindings
from heatvae.report.result import Result
from heatvae.report.wording import Fact, Table, counted, decimals_for, fixed, number, percent


class Findings(LayoutFindings):
    result: Result
    gap_unit = "K"

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.decimals = decimals_for(result.solution.rises.hottest)
        self.limited = result.solution.loads.limit is not None
        self.objective_name = "Smallest margin" if self.limited else "Hottest temperature"
        self.sign, self.unit = (-1, "K") if self.limited else (1, "°C")

    def degrees(self, value: float | None) -> str:
        return "" if value is None else fixed(value, self.decimals)

    @cached_property
    def order(self) -> list[int]:
        """The parts with a power or a limit, worst first."""
        parts = self.result.parts

        def badness(k: int) -> float:
            return parts[k].junction - (parts[k].limit or 0)

        rated = [k for k, p in enumerate(self.case.parts) if p.heated or p.limit is not None]
        return sorted(rated, key=badness, reverse=True)

    @cached_property
    def over_limit(self) -> list[PartResult]:
        parts = (self.result.parts[k] for k in self.order)
        return [part for part in parts if (part.margin or 0) < 0]

    @property
    def tone(self) -> str:
        if self.over_limit:
            return "bad"
        return "warn" if self.result.violations else "good" if self.limited else "plain"

    @property
    def verdict(self) -> str:
        worst, peak = self.result.parts[self.order[0]] if self.order else None, self.result.peak
        if worst and worst.margin is not None:
            where = f"{worst.name}{_during(worst.load_case)}"
            gap = f"{self.degrees(abs(worst.margin))} K"
            if self.over_limit:
                count = counted(len(self.over_limit), "limit")
                text = f"{count} broken. The worst is {where}, {gap} too hot."
            else:
                text = f"Every limit is met. The closest is {where}, with {gap} to spare."
        elif worst and worst.junction > peak.temperature:
            text = f"The hottest junction is {worst.name}{_during(worst.load_case)}, "
            text += f"at {self.degrees(worst.junction)} °C."
        else:
            text = f"The plate peaks at {self.degrees(peak.temperature)} °C."
        return text + self.broken_rules

    @property
    def subtitle(self) -> str:
        case = self.case
        loads = f" at the worst of {len(case.load_cases)} load cases" * (len(case.load_cases) > 1)
        return (
            f"{counted(len(case.parts), 'part')}, {number(self.result.power)} W{loads}, on "
            f"{self.plate_size} at {number(case.ambient)} °C ambient"
        )

    def thermal(self) -> Iterator[Fact]:
        result, peak, solution = self.result, self.result.peak, self.result.solution
        rise = f"{self.degrees(peak.temperature)} °C (rise {self.degrees(peak.rise)} K)"
        where = f"({self.place(peak.at)}) {self.case.units}, {peak.side}{_during(peak.load_case)}"
        yield "Plate peak", f"{rise} at {where}"
        if paths := solution.heat_out:
            ways = ", ".join(f"{path} {number(watts)} W" for path, watts in paths.items() if watts)
            total = fixed(sum(paths.values()), decimals_for(max(map(abs, paths.values()))))
            flow = f"{number(result.power)} W in, {number(float(total))} W out"
            yield "Heat balance", flow + f": {ways}" * bool(ways)
        if (factor := solution.power_factor) is not None:
            room = f"{number(factor, 3)} × every power reaches the first limit"
            yield "Power factor", room if factor else "0: a limit is broken with every part off"
        if result.weakest_cooling:
            yield "Weakest cooling", self._weakest_cooling()
        yield from self.wires()
        kind = "" if solution.engine.exact else ", an approximation"
        if result.error_estimate is not None:
            kind += f"; estimated error {percent(result.error_estimate)} of the hottest rise"
        yield "Engine", result.engine + kind

    def _weakest_cooling(self) -> str:
        cooling = self.result.weakest_cooling
        assert cooling is not None
        if cooling.h is None:
            return f"no cooling of the {cooling.face} face meets the limits"
        if cooling.resistance is None:
            return f"the limits hold with no cooling on the {cooling.face} face"
        now = getattr(self.case.plate, cooling.face).h
        return (
            f"h = {number(cooling.h, 3)} W/(m² K) on the {cooling.face}, or "
            f"{number(cooling.resistance, 3)} K/W, just meets the limits; now h = {number(now, 3)}"
        )

    def comparison(self) -> Iterator[Fact]:
        if not self.result.comparison:
            return
        guess, exact = self.result.comparison
        error = guess.rises.objective - exact.rises.objective
        share = percent(abs(error) / max(exact.rises.hottest, 1e-12))
        off = f"{number(abs(error), 2)} K too {'hot' if error > 0 else 'cool'}, {share} of the rise"
        said = f"{self.objective_name.lower()} {self.objective(guess.rises.objective)}"
        yield f"By the {guess.engine.name}", f"{said}: {off}"
        yield "Exact", f"{self.objective(exact.rises.objective)}, by the {exact.engine.name} engine"
        if guess.worst_load == exact.worst_load:
            faces = guess.field.top - exact.field.top, guess.field.bottom - exact.field.bottom
            worst = max(float(face.nan_to_num().abs().max()) for face in faces)
            yield "Worst point", f"{number(worst, 2)} K off, over the whole field"
        yield self.solve_times()

    def parts(self, wide: bool = False) -> Table:
        """The wide table is the report's, which shows the shares of each rise elsewhere."""
        parts = [self.result.parts[k] for k in self.order]
        columns = {"Part": [part.name for part in parts], "Side": [part.side for part in parts]}
        if self.case.load_cases:
            columns["Load case"] = [part.load_case or "" for part in parts]
        if wide:
            columns[f"x, y ({self.case.units})"] = [self.place(part.at) for part in parts]
            columns["Turn (°)"] = [str(part.rotation) for part in parts]
        columns["Power (W)"] = [number(part.power) for part in parts]
        shown = {"Mean (°C)": "mean", "Max (°C)": "max"} if wide else {}
        shown["Junction (°C)"] = "junction"
        if self.limited:
            shown |= {"Limit (°C)": "limit"} if wide else {}
            shown["Margin (K)"] = "margin"
        for title, key in shown.items():
            columns[title] = [self.degrees(getattr(part, key)) for part in parts]
        if not wide:
            sources = [self.result.rise_sources[k] for k in self.order]
            columns["Own (K)"] = [self.degrees(each.own + each.resistance) for each in sources]
            columns["Neighbours (K)"] = [
                self.degrees(sum(each.neighbours.values()) + each.others) for each in sources
            ]
            if any(each.background for each in sources):
                columns["Boundary (K)"] = [self.degrees(each.background) for each in sources]
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        over = frozenset(range(len(self.over_limit)))
        return Table(list(columns), rows, 2 + bool(self.case.load_cases), over)

    def probes(self) -> Table:
        loads = bool(self.case.load_cases)
        ranked = sorted(enumerate(self.result.probes), key=lambda each: -each[1].temperature)
        rows = [
            [
                probe.name or f"probe {k + 1}",
                probe.side,
                *[probe.load_case or ""] * loads,
                self.place(probe.at),
                self.degrees(probe.temperature),
            ]
            for k, probe in ranked
        ]
        values = [f"x, y ({self.case.units})", "Temperature (°C)"]
        return Table(["Probe", "Side", *["Load case"] * loads, *values], rows, 2 + loads)

    def load_cases(self) -> Table:
        """Worst first; the part named is the one nearest its limit, or else the hottest."""
        solution, ambient = self.result.solution, self.case.ambient
        if not (self.case.load_cases and self.order):
            return Table([], [])
        junction, limit = solution.rises.junction + ambient, solution.loads.limit
        worst, which = (junction if limit is None else junction - limit).max(1)
        ranked = worst.argsort(descending=True, stable=True).tolist()
        rows = [
            [
                self.case.load_cases[load],
                self.case.parts[which[load]].name,
                number(float(solution.loads.power[load].sum())),
                self.degrees(float(solution.rises.peak[load]) + ambient),
                self.degrees(float(junction[load, which[load]])),
                *[self.degrees(-float(worst[load]))] * self.limited,
            ]
            for load in ranked
        ]
        header = ["Load case", "Worst part", "Power (W)", "Plate peak (°C)", "Junction (°C)"]
        over = frozenset(range(int((worst > 0).sum()) * self.limited))
        return Table(header + ["Margin (K)"] * self.limited, rows, 2, over)


def _during(load_case: str | None) -> str:
    return f" ({load_case})" if load_case else ""
