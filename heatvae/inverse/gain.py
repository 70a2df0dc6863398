"""Powers as a linear function of one set of sensors, and how wrong that function can be."""

from functools import cached_property

import numpy as np

from heatvae.inverse.estimates import DEVIATIONS, Floats, Interval
from heatvae.inverse.nonnegative import nearest_nonnegative

# A reading bounds the powers from above; this many deviations make the bound all but certain.
CEILING_DEVIATIONS = 4.0


class Gain:
    """`response` is [P, N] in K/W. A mix of powers that noise leaves open by more than `scale`
    is blind: there the estimate follows the proportions of the `stated` powers."""

    def __init__(self, response: Floats, noise: float, stated: Floats, scale: Floats) -> None:
        self.response, self.noise, self.scale = response, noise, scale
        seen = response * scale / noise
        strength, mixes = np.linalg.eigh(seen.T @ seen)
        blind = mixes[:, strength < 1]
        self.blind = blind.shape[1]
        # Rounding in the strongest mix must not swamp the blind ones.
        prior = max(1.0, 1e-10 * strength[-1]) * blind @ blind.T
        self.precision = seen.T @ seen + prior
        expected = response @ stated
        proportional = np.outer(stated / scale, expected / (expected @ expected + noise**2))
        pull = seen.T / noise + prior @ proportional
        self.matrix = scale[:, None] * np.linalg.solve(self.precision, pull)
        self.leverage = (response * self.matrix.T).sum(1)

    def powers(self, rises: Floats) -> tuple[Floats, Floats]:
        """[R, N] the best powers of any sign, and the best that are not negative."""
        free = rises @ self.matrix.T
        return free, nearest_nonnegative(self.precision, free / self.scale) * self.scale

    def ceilings(self, rises: Floats) -> Floats:
        """[R, N] no part cools, so none can give more heat than alone explains any one sensor."""
        most = rises.clip(0) + CEILING_DEVIATIONS * self.noise
        return (most[:, :, None] / self.response.clip(1e-30)).min(1)

    def interval(
        self, weights: Floats, rises: Floats, free: Floats, best: Floats, ceilings: Floats
    ) -> Interval:
        """[R, Q] sums of powers, with `weights` [Q, N], or [R, 1, N] for one sum a row."""
        value, low = _sums(weights, best), _sums(weights, free)
        high = low
        if self.blind:
            unseen = weights - weights @ self.matrix @ self.response
            low = low - self._at_most(-unseen, rises, ceilings)
            high = high + self._at_most(unseen, rises, ceilings)
        spread = DEVIATIONS * self.noise * np.linalg.norm(weights @ self.matrix, axis=-1)
        ends = Interval(value, np.minimum(low, value) - spread, np.maximum(high, value) + spread)
        return ends.clipped(0.0, _sums(weights, ceilings))

    def _at_most(self, weights: Floats, rises: Floats, ceilings: Floats) -> Floats:
        """With every part at its ceiling, or with all that the sensors show in the worst part."""
        shown = rises.sum(1).clip(0) + CEILING_DEVIATIONS * self.noise * len(self.response) ** 0.5
        worst = (weights.clip(0) / self.response.sum(0).clip(1e-30)).max(-1)
        return np.minimum(_sums(weights.clip(0), ceilings), shown[:, None] * worst)

    @cached_property
    def correlation(self) -> Floats:
        """[N, N] of the powers' errors; near -1 where two parts can stand in for each other."""
        covariance = np.linalg.inv(self.precision)
        deviation = np.sqrt(np.diag(covariance))
        return covariance / np.outer(deviation, deviation)


def _sums(weights: Floats, powers: Floats) -> Floats:
    return powers @ weights.T if weights.ndim == 2 else (weights * powers[:, None]).sum(-1)
