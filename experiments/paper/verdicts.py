"""The rules by which a claim holds or fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from experiments.paper.measures import spread

# The paper gives the power to four digits, which leaves every rise open by about this share.
AGREEMENT = 2e-4

RULES = f"""\
- **A value** holds if ours is within {100 * AGREEMENT:g} % of it, which is about the rounding
  of the paper's own power.
- **A bound** (≤ or ≥) holds if ours meets it when rounded to the digits shown. With several seeds,
  the median decides; the count of seeds that meet it is given too.
- **A best setting** holds unless every seed of some other setting beats every seed of it.
- **A trend** holds if the median moves the stated way at each step of the sweep.
- A claim about the paper's networks is **not tested** unless they were trained with `recipe=paper`
  for the paper's number of steps. What the networks that were trained showed is given beside it."""


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    NOT_TESTED = "not tested"


@dataclass(frozen=True)
class Claim:
    """`met` is the outcome on what was run, and `tested` whether that was the paper's subject."""

    subject: str
    paper: str
    ours: str
    met: bool
    tested: bool = True

    @property
    def verdict(self) -> Verdict:
        if not self.tested:
            return Verdict.NOT_TESTED
        return Verdict.HOLDS if self.met else Verdict.FAILS


def value(subject: str, paper: str, ours: float) -> Claim:
    return Claim(subject, paper, f"{ours:.4f}", abs(ours / float(paper) - 1) <= AGREEMENT)


def bound(subject: str, paper: str, ours: ArrayLike, style: str = ".4g") -> Claim:
    """`paper` is a sign and the number as printed, as in "≤ 2.6"."""
    sign, printed = paper.split()
    limit, values = Decimal(printed), np.atleast_1d(np.asarray(ours, float))

    def meets(number: float) -> bool:
        if not np.isfinite(number):
            return False
        rounded = Decimal(float(number)).quantize(limit)
        return {"≤": rounded <= limit, "≥": rounded >= limit}[sign]

    count = f"; {sum(map(meets, values))} of {len(values)} seeds" if len(values) > 1 else ""
    return Claim(subject, paper, spread(values, style) + count, meets(float(np.median(values))))


def best(subject: str, chosen: Any, errors: Mapping[Any, Sequence[float]]) -> Claim:
    lowest = min(errors, key=lambda setting: float(np.median(errors[setting])))
    ours = f"{lowest:g}, with {spread(errors[lowest])}"
    if chosen not in errors:
        return Claim(subject, f"{chosen:g}", f"{ours}; {chosen:g} was not run", False, False)
    if lowest != chosen:
        ours += f"; {chosen:g} has {spread(errors[chosen])}"
    beaten = any(max(others) < min(errors[chosen]) for others in errors.values())
    return Claim(subject, f"{chosen:g}", ours, not beaten)


def trend(subject: str, rising: bool, values: Mapping[Any, Sequence[float]]) -> Claim:
    medians = [float(np.median(values[setting])) for setting in sorted(values)]
    met = all(b > a if rising else b < a for a, b in pairwise(medians))
    ours = " → ".join(f"{median:.3g}" for median in medians)
    return Claim(subject, "rises" if rising else "falls", ours, met, len(medians) > 1)
