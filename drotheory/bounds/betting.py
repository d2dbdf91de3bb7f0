"""Bounds on CVaR at one level α, by betting on the mean of t + (ℓ − t)⁺/α.

Losses are in [0, 1] and sorted downwards. A bettor's wealth has a mean of at most 1 if μ is the
true CVaR, so a μ at which it reaches e^surprise is ruled out. docs/derivations.md has more.
"""

import math
from collections.abc import Callable

import numpy as np

from drotheory.arrays import Array

#: Thresholds whose chance is this far below the greatest, in nats, are not bet on.
_NEGLIGIBLE = 8
_NEWTON_STEPS = 4
#: The lower bound searches a grid of this many times √m thresholds, this many times.
_THRESHOLDS, _REFINEMENTS = 24, 3


def upper(losses: Array, alpha: float, surprise: float) -> float:
    """The least μ that is ruled out, or 1.

    The threshold t is the r-th largest of k examples that are set aside. On each other example a
    bet multiplies the wealth by (a − max(ℓ, t)) / (a − t − α(μ − t)), for a pole a > 1. The wealth
    is averaged over every choice of the k, so the order of the examples plays no part.
    """
    if alpha * len(losses) < 1e-6:
        return 1.0
    n, logs, room, pole = _numerators(1 - losses, alpha, surprise)
    # With x = α(1 − μ), each bet's denominator is pole + (1 − α)(1 − t) + x.
    rest = np.broadcast_to((1 - alpha) * room, pole.shape)
    x = _break_even(logs.ravel() - surprise, n, pole.ravel(), rest.ravel())
    return float(1 - x / alpha)


def _break_even(logs: Array, n: int, pole: Array, rest: Array | float) -> Array:
    """The x at which Σ e^logs / (1 + (rest + x)/pole)^n, down the first axis, is 1; or 0."""
    logs = logs - 1e-12 * (n + abs(logs))  # more than a sum of n logarithms can round by
    # Start where the best bet alone is enough. The log of the sum is convex in x, so Newton's
    # steps from there never pass the root.
    x = np.maximum((pole * np.expm1(logs / n) - rest).max(axis=0), 0)
    for _ in range(_NEWTON_STEPS):
        wealth = np.exp(logs - n * np.log1p((rest + x) / pole))
        total = np.maximum(wealth.sum(axis=0), 1)
        slope = n * (wealth / (pole + rest + x)).sum(axis=0)
        x = x + np.log(total) * total / np.maximum(slope, 1e-300)
    return x


def _numerators(gaps: Array, alpha: float, surprise: float) -> tuple[int, Array, Array, Array]:
    """From each 1 − ℓ: the number n of examples bet on, and three arrays by bet and threshold.

    They are the log of its capital × Π (a − max(ℓ, t))/(a − 1), then 1 − t, and a − 1.
    """
    r, k, ranks, chances = _thresholds(len(gaps), alpha)
    room, n = gaps[ranks] if k else np.ones(1), len(gaps) - k
    octaves, weights = _bets(alpha * len(gaps) / surprise)
    # Each a − 1 is a power of 2, so that thresholds can share its running sum.
    powers = np.round(np.log2(np.maximum(room, 2.0**-60))) + octaves[:, None]
    above = np.empty(powers.shape)
    for power in np.unique(powers):
        sums = np.append(0, np.cumsum(np.log1p(gaps[: ranks[-1]] / 2**power)))
        np.copyto(above, sums[ranks], where=powers == power)
    # Which of the larger losses were set aside is averaged in the logarithm, which can only lose.
    kept, pole = ranks - (r - 1), np.exp2(powers)
    logs = above * kept / np.maximum(ranks, 1) + (n - kept) * np.log1p(room / pole)
    return n, logs + chances + np.log(weights)[:, None], room, pole


def _thresholds(m: int, alpha: float) -> tuple[int, int, Array, Array]:
    """r and k; the ranks from 0 that the threshold may have; and the log of each one's chance."""
    from scipy.special import gammaln

    # A poor threshold costs about 1/r of the tail, and setting examples aside about r/(αm).
    r = math.ceil(math.sqrt(alpha * m) / 2)
    k = max(r, round(min((r - 0.25) / alpha, m / 4)))
    if alpha == 1 or k >= m:
        return 1, 0, np.array([m]), np.zeros(1)  # nothing is set aside, and t is 0

    def log_choose(n: Array, i: int) -> Array:
        return gammaln(n + 1) - gammaln(i + 1) - gammaln(n - i + 1)

    ranks = np.arange(r - 1, m - k + r)
    chances = log_choose(ranks, r - 1) + log_choose(m - 1 - ranks, k - r) - log_choose(m, k)
    likely = chances > chances.max() - _NEGLIGIBLE
    return r, k, ranks[likely], chances[likely]


def _bets(evidence: float) -> tuple[Array, Array]:
    """log₂ of (a − 1)/(1 − t) for each bet, and its share of the capital.

    The boldest suits a tail that is far below the top of the range. The most timid suits a tail
    that is all at the top, which has the greatest variance.
    """
    timid = math.sqrt(evidence / 2) - 1
    octaves = np.array([-6, -1, *range(math.ceil(math.log2(max(timid, 0.5))) + 1)], float)
    weights = np.append(3.5, np.ones(len(octaves) - 1))
    return octaves, weights / weights.sum()


def lower(losses: Array, alpha: float, surprise: float) -> float:
    """The least, over every t, of t + (a lower bound on the mean of (ℓ − t)⁺)/α.

    Only the bound at the population's own best t has to hold, so the search costs no confidence.
    """
    if alpha == 0:
        return float(losses[0])
    if alpha == 1:
        return 1 - upper(1 - losses[::-1], 1, surprise)
    excess, start, stop = _mean_excess(losses, alpha, surprise), 0.0, float(losses[0])
    least = stop
    for _ in range(_REFINEMENTS):
        t = np.linspace(start, stop, _THRESHOLDS * math.isqrt(len(losses)))
        rest = excess(t) / alpha
        floors = t[:-1] + rest[1:]  # the excess falls as t rises, so this holds between two t
        (open_,) = np.nonzero(floors <= max((t + rest).min(), floors.min()))
        start, stop = t[open_[0]], t[open_[-1] + 1]
        least = np.delete(floors, open_).min(initial=least)
    return float(min(least, floors.min()))


def _mean_excess(losses: Array, alpha: float, surprise: float) -> Callable[[Array], Array]:
    """A lower bound on the mean ν of Y = (ℓ − t)⁺, by bets (s + Y)/(s + ν) for a few s."""
    m, steps = len(losses), -np.diff(losses)
    # ΣY and ΣY² where t is each loss, from positive terms alone, so that nothing cancels.
    counts = np.arange(1, m)
    sums = np.append(0, np.cumsum(counts * steps))
    squares = np.append(0, np.cumsum(steps * (2 * sums[:-1] + counts * steps)))
    # The best s is √(ΣY²/(2·surprise)), and ΣY² is at most about αm.
    s = math.sqrt(alpha * m / (2 * surprise)) * 3.0 ** -np.arange(8)[:, None]
    weights = np.array([3, 3, 3, 3, 2, 1, 0.5, 0.5])[:, None] / 16

    def bound(t: Array) -> Array:
        n = np.searchsorted(-losses, -t, side="right")  # at least 1
        drop, total = losses[n - 1] - t, sums[n - 1]
        first, second = total + n * drop, squares[n - 1] + drop * (2 * total + n * drop)
        # Of all Y ≥ 0 with these two sums, Σ ln(1 + Y/s) is least if they take one value besides 0.
        y = np.maximum(second / np.maximum(first, 1e-150), 1e-150)
        logs = np.where(first > 1e-140, first / y * np.log1p(y / s), 0) + np.log(weights)
        return _break_even(logs - surprise, m, s, 0.0)

    return bound
