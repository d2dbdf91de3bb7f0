"""The two tests by which samples may refute a claim. Each draws its own, so they are fresh.

Both hold their level at every sample size, for every law that the statement allows. An expectation
with no declared range has no such test: any samples at all may hide a rare, huge value.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainccinv, logsumexp

from drotheory.verify.language.relations import Comparison, Expectation, Probability

Floats = NDArray[np.float64]

#: The shares of its wealth that each of 16 gamblers may lose on one draw.
STAKES = 0.9 * 0.5 ** np.arange(16)
#: A draw may pass an end of its range by this share of it, which is rounding.
ROUNDING = 1e-12


def draws(
    source: Probability | Expectation, rng: np.random.Generator, n: int, is_late: Callable[[], bool]
) -> Floats:
    """From 1 to `n` samples of a probability's trial, or of an expectation's draw."""
    if isinstance(source, Probability):
        outcomes = [source.trial(rng)]
        while len(outcomes) < min(n, 50) and not is_late():
            outcomes.append(source.trial(rng))
        if wrong := [x for x in outcomes if not isinstance(x, bool | np.bool_)]:
            raise TypeError(f"a trial must return a bool, not {wrong[0]!r}")
        return np.array(outcomes, dtype=float)
    n = min(n, 2000)
    x = np.asarray(source.draw(rng, n), dtype=float)
    if x.shape != (n,) or not np.isfinite(x).all():
        raise ValueError(f"draw(rng, {n}) must return {n} finite numbers")
    lo, hi = map(float, source.within)
    outside = (x < lo - ROUNDING * abs(lo)) | (x > hi + ROUNDING * abs(hi))
    if outside.any():
        raise ValueError(f"a draw is {x[outside][0]}, outside the declared within=({lo:g}, {hi:g})")
    return np.asarray(np.clip(x, lo, hi))


class Bets:
    """Wealth that is won by betting against a statement about a mean.

    If X ≥ lo and EX ≤ t, then 1 + s(X − t)/(t − lo) is positive with mean at most 1, for any stake
    s in (0, 1). By Ville's inequality, the average over stakes of the products of these factors
    ever reaches 1/α with probability at most α. So EX ≤ t needs only the lower end to be finite,
    and EX ≥ t only the upper.
    """

    def __init__(self, comparison: Comparison, slack: float) -> None:
        (lo, hi), target = map(float, comparison.left.within), float(comparison.right)
        #: For each way to be wrong: its sign, t, and t − lo, all as for a claim that EX ≤ t.
        self.sides = [
            (sign, sign * target + slack, max(sign * (target - end) + slack, slack))
            for sign, end, denies in ((1, lo, "<="), (-1, hi, ">="))
            if comparison.sign[0] in denies and math.isfinite(end) and math.isfinite(target)
        ]
        self._logs = np.zeros((len(self.sides), len(STAKES)))

    def add(self, x: Floats) -> None:
        for logs, (sign, target, room) in zip(self._logs, self.sides, strict=True):
            logs += np.log1p(np.outer(STAKES, (sign * x - target) / room)).sum(axis=1)

    @property
    def log_wealth(self) -> float:
        return float(logsumexp(self._logs)) - math.log(self._logs.size) if self.sides else -math.inf


def refutes(
    comparison: Comparison,
    n: int,
    rng: np.random.Generator,
    *,
    alpha: float,
    slack: float,
    is_late: Callable[[], bool],
    show: Callable[[Floats], None],
) -> bool:
    """Whether `n` new samples refute the statement. If it holds, that has probability ≤ `alpha`.

    It must fail by more than `slack` > 0, since its right side is a float. `show` gets the samples.
    """
    source = comparison.left
    bets = None if isinstance(source, Probability) else Bets(comparison, slack)
    drawn, total = 0, 0.0
    while drawn < n and not is_late():
        x = draws(source, rng, n - drawn, is_late)
        drawn, total = drawn + len(x), total + float(x.sum())
        if bets:
            bets.add(x)
        show(x)
    if bets:
        return bets.log_wealth >= -math.log(alpha)
    successes = round(total)
    if successes == drawn:
        return False
    # Where time runs out may depend on the outcomes, so all those places share half of the level.
    level = alpha / 2 if drawn == n else alpha / (2 * n)
    return upper_limit(successes, drawn, level) < float(comparison.right) - slack


def upper_limit(successes: int, n: int, alpha: float) -> float:
    """Clopper and Pearson's, for a probability."""
    return float(betainccinv(successes + 1, n - successes, alpha)) if successes < n else 1.0
