"""A reference for layered rectangles that shares no code or method with the engines.

Rectangles are summed over 10^10 cosine modes, which a spline of the impedance makes affordable.
Discs take a windowed series, plus Hankel integrals of what the window removes. Doubling `level`
doubles every resolution, which shows how far the values have converged.
"""

import itertools

import numpy as np
from scipy.interpolate import BSpline, CubicSpline, make_interp_spline
from scipy.special import j0, j1

FACE = {"top": 0, "bottom": 1}


def _face_responses(plate, wavenumber):
    """Top-top, top-bottom and bottom-bottom rises per unit flux, from a normalised chain matrix."""
    if plate.model == "thin":
        sheet = sum(layer.k_in_plane * layer.thickness for layer in plate.layers)
        return [1 / (sheet * wavenumber**2 + plate.top.h + plate.bottom.h)] * 3
    chain, log_scale = np.broadcast_to(np.eye(2), (*wavenumber.shape, 2, 2)), 0
    for layer in plate.layers:
        rate = wavenumber * np.sqrt(layer.k_in_plane / layer.k_through)
        sinh = -np.expm1(-2 * rate * layer.thickness) / 2
        stiffness = layer.k_through * rate
        step = np.array([[1 - sinh, sinh / stiffness], [sinh * stiffness, 1 - sinh]])
        chain, log_scale = chain @ step.transpose(2, 0, 1), log_scale + rate * layer.thickness
    (a, b), (c, d) = chain.transpose(1, 2, 0)
    top, bottom = plate.top.h, plate.bottom.h
    total = c + d * bottom + top * (a + b * bottom)
    return [(a + b * bottom) / total, np.exp(-log_scale) / total, (d + b * top) / total]


def _window(share):
    return np.exp(-18 * share**8)


def _disc(argument):
    argument = np.maximum(argument, 1e-9)
    return 2 * j1(argument) / argument


class ReferenceSeries:
    def __init__(self, plate, parts, level=1):
        self.plate, self.parts, self.level = plate, parts, level
        self.least = 1e-6 / max(plate.size)
        logs = np.linspace(np.log(self.least), np.log(1e7 / min(plate.size)), 4000 * level)
        self.splines = [CubicSpline(logs, z) for z in _face_responses(plate, np.exp(logs))]
        self.order = np.arange(2**17 * level)
        self.weight = np.where(self.order > 0, 2, 1) * _window(self.order / len(self.order))

        knots = np.unique(np.geomspace(1, len(self.order) + 1, 200 * level).round() - 1)
        self.coefficients = []
        for z in self._impedances(self._wavenumbers(knots)):
            rows = make_interp_spline(knots, z, k=5)
            self.coefficients.append(make_interp_spline(knots, rows.c.T, k=5).c.T)
        self.basis = BSpline.design_matrix(self.order, rows.t, 5)

        self.few = self.order[: 500 * level]
        self.cutoff = np.pi * len(self.few) / max(plate.size)
        self.low_wavenumbers = self._wavenumbers(self.few)
        window = _window(self.low_wavenumbers / self.cutoff)
        window *= np.outer(*[self.weight[self.few]] * 2) / np.prod(plate.size)
        self.low = [z * window for z in self._impedances(self.low_wavenumbers)]

    def _wavenumbers(self, order):
        width, height = self.plate.size
        return np.pi * np.hypot(order / width, order[:, None] / height)

    def _impedances(self, wavenumber):
        logs = np.log(np.maximum(wavenumber, self.least))
        return [spline(logs) for spline in self.splines]

    def _axis(self, axis, at, width, order):
        phase = order / self.plate.size[axis]
        return np.cos(np.pi * phase * (at - self.plate.origin[axis])) * np.sinc(phase * width / 2)

    def _low_modes(self, at, size, disc):
        x, y = (self._axis(k, at[k], 0 if disc else size[k], self.few) for k in (0, 1))
        return np.outer(y, x) * (_disc(self.low_wavenumbers * size[0] / 2) if disc else 1)

    def _removed(self, part, at, radius, faces):
        """What the window takes from a disc's mean over another disc, or a point."""
        own, reach = part.size[0] / 2, 120 / self.cutoff
        low, high = np.array(self.plate.origin), np.add(self.plate.origin, self.plate.size)
        step = 1 / (own + radius + reach)
        wavenumber = np.arange(1, len(self.order) * np.pi / max(self.plate.size) / step) * step
        kernel = self._impedances(wavenumber)[faces] * wavenumber * step / (2 * np.pi)
        kernel *= _window(wavenumber / wavenumber[-1]) - _window(wavenumber / self.cutoff)
        kernel *= _disc(wavenumber * own) * _disc(wavenumber * radius)
        images = np.transpose([part.at, 2 * low - part.at, 2 * high - part.at])
        distances = [np.hypot(x - at[0], y - at[1]) for x, y in itertools.product(*images)]
        return sum(kernel @ j0(wavenumber * r) for r in distances if r < own + radius + reach)

    def mean(self, at, size=(0, 0), disc=False, side="top"):
        """The mean rise over a rectangle or a disc, or the rise at a point."""
        total = 0.0
        for part in self.parts:
            faces, extent = FACE[side] + FACE[part.side], part.turned(part.size)
            if part.disc or disc:
                modes = self._low_modes(part.at, extent, part.disc) * self._low_modes(
                    at, size, disc
                )
                per_watt = np.vdot(modes, self.low[faces])
                if part.disc and (disc or not any(size)):
                    per_watt += self._removed(part, at, size[0] / 2, faces)
            else:
                x, y = (
                    self._axis(k, part.at[k], extent[k], self.order)
                    * self._axis(k, at[k], size[k], self.order)
                    * self.weight
                    @ self.basis
                    for k in (0, 1)
                )
                per_watt = y @ self.coefficients[faces] @ x / np.prod(self.plate.size)
            total += part.power[0] * per_watt
        return total

    def means_and_points(self, points):
        """[N, 2] each part's mean, and the rise at one point on its face."""
        return np.array(
            [
                [self.mean(p.at, p.turned(p.size), p.disc, p.side), self.mean(at, side=p.side)]
                for p, at in zip(self.parts, points, strict=True)
            ]
        )
