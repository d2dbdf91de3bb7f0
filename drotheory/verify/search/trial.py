"""One run of a body on floats."""

import math
from dataclasses import dataclass
from typing import Any

from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.margin import Margin
from drotheory.verify.language.relations import Comparison

#: A float violation smaller than this share of its sides waits for the end of its descent.
ROUNDING = 1e-14


@dataclass(slots=True)
class Trial:
    values: Values
    comparison: Comparison
    margin: Margin
    violated: bool
    #: About how many outcomes its exact sums had.
    work: int = 0


class Infinite(FloatingPointError):
    """A relation holds by an infinite side. It may be an overflow, so exact numbers go first."""

    def __init__(self, trial: Trial) -> None:
        super().__init__("a side is infinite")
        self.trial = trial


def in_floats(
    values: Values, entries: list[Comparison], tolerance: float | None, focus: int | None = None
) -> Trial:
    """The comparison that comes closest to failing, or else the one that `focus` picks."""
    if len(entries) == 1:
        closest = _compare(values, entries[0], tolerance)
        trials = [closest]
    else:
        trials = [_compare(values, comparison, tolerance) for comparison in entries]
        closest = min(trials, key=lambda t: (not t.violated, t.margin.slack))
    if tolerance is None and any(t.margin.gap == math.inf for t in trials):
        raise Infinite(closest)
    is_clear = closest.violated and closest.margin.slack < -ROUNDING
    return closest if focus is None or is_clear else trials[focus % len(trials)]


def as_float(side: Any) -> float:
    """SciPy's roots of a nearly singular matrix can have a tiny imaginary part."""
    if isinstance(side, complex):
        return side.real if abs(side.imag) <= 1e-6 * max(1.0, abs(side.real)) else math.nan
    return float(side)


def _compare(values: Values, comparison: Comparison, tolerance: float | None) -> Trial:
    small, large = map(as_float, comparison.ordered())
    gap = 0.0 if small == large else large - small
    is_open = comparison.sign == "==" or (comparison.is_strict and small == large)
    if tolerance is None and (large == math.inf or small == -math.inf) and gap >= 0 and not is_open:
        return Trial(values, comparison, Margin.between(small, large, math.inf), False)
    if math.isnan(gap) or (tolerance is None and math.isinf(max(abs(small), abs(large)))):
        raise FloatingPointError(f"the sides are {comparison.left} and {comparison.right}")
    if comparison.size is not None:
        small, large = small + comparison.size, large + comparison.size
    if comparison.sign == "==":
        gap = -abs(gap)
    if tolerance is None:
        violated = gap <= 0 if comparison.is_strict else gap < 0
        return Trial(values, comparison, Margin.between(small, large, gap), violated)
    violated = gap == -math.inf or gap < -tolerance * max(1.0, abs(small), abs(large))
    # Sides this close to the tolerance have no meaningful ratio.
    noise = 0.0 if violated else min(1000 * tolerance, 1e-3)
    return Trial(values, comparison, Margin.between(small, large, gap, noise), violated)
