"""How each method of `held_out` turns losses into the value of a bound."""

import math
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from drotheory.arrays import Array
from drotheory.bounds import bands, betting, binomial
from drotheory.bounds.distortion import distort, distort_by_ball
from drotheory.bounds.result import NoBound, Side
from drotheory.weights import CVaR, LpBall, Permutahedron, Risk, TopK, robust_loss

Method: TypeAlias = Literal["band", "dkw", "betting", "binomial"]
#: What a population has a robust loss under. Each never falls as a loss rises.
Monotone: TypeAlias = TopK | Permutahedron | Risk
#: From one hypothesis's losses, and the ends of their range, to the bound's value.
Rule: TypeAlias = Callable[[Array, float, float], float]

#: A risk is computed to a tenth of this, as a share of the range.
_ROUNDING = 1e-10


def for_examples(P: Monotone, m: int, surprise: float, method: Method, side: Side) -> Rule:
    """The rule that fails with probability at most e^(−surprise)."""
    if method == "betting":
        return _by_betting(_level(P), surprise, side)
    if method == "binomial":
        return _by_count(P, surprise, side)
    return of_band(P, band(m, surprise, method, side), side)


def band(m: int, surprise: float, method: Method, side: Side) -> Array:
    return {"dkw": bands.dkw, "band": bands.mixture}[method](m, surprise, side)


def of_band(P: Monotone | LpBall, band: Array, side: Side) -> Rule:
    """The band has an entry for each gap between the losses, from the top of their range down."""
    return _of_extreme_law(P, band, side) if isinstance(P, Risk) else _by_band(P, band, side)


def for_groups(P: Monotone, labels: Array, surprise: float, method: Method, side: Side) -> Rule:
    """Half of δ bounds every group's mean. The other half bounds how common the groups are."""
    if method == "betting":
        raise NoBound(
            'method="betting" takes no groups; use method="band".', "betting takes no groups"
        )
    order = np.argsort(labels, kind="stable")
    _, sizes = np.unique(labels, return_counts=True)
    each = surprise + math.log(2 * len(sizes))
    if method == "binomial":  # the groups' means take any values, so their shares need the band
        of_mean, method = _by_count(CVaR(1), each, side), "band"
    else:
        of_mean = _by_betting(1, each, side)
    of_shares = for_examples(P, len(labels), surprise + math.log(2), method, side)

    def rule(losses: Array, low: float, high: float) -> float:
        groups = np.split(losses[order], sizes.cumsum()[:-1])
        means = np.array([of_mean(group, low, high) for group in groups])
        if is_maximum(P):  # the worst of these groups, whatever its share
            return float(means.max())
        return of_shares(means.repeat(sizes), low, high)

    return rule


def is_maximum(P: object) -> bool:
    """With groups this is the worst of those seen. Any other P allows for groups not seen."""
    return isinstance(P, CVaR) and bool(P.alpha == 0)


def scope(P: object, labels: Array | None) -> str | None:
    """What a result must say when it is printed, if it leaves out the groups not seen."""
    if labels is None or not is_maximum(P):
        return None
    count = len(np.unique(labels))
    return f"on the worst of the {count:,} groups seen" if count > 1 else "on the 1 group seen"


def _descending(losses: Array) -> Array:
    return np.sort(losses)[::-1]


def _by_band(P: TopK | Permutahedron | LpBall, band: Array, side: Side) -> Rule:
    heights = distort_by_ball(P, band) if isinstance(P, LpBall) else distort(P, band)

    def rule(losses: Array, low: float, high: float) -> float:
        # Between the i-th largest loss and the next, i of the losses lie above t.
        steps = -np.diff(_descending(losses), prepend=high, append=low)
        # Measured from the trivial bound, so that one which says nothing equals it exactly.
        return float(high - steps @ (1 - heights) if side == "upper" else low + steps @ heights)

    return rule


def _of_extreme_law(risk: Risk, band: Array, side: Side) -> Rule:
    """The risk of the law whose survival function is the band itself."""
    masses = np.diff(band, prepend=0, append=1)

    def rule(losses: Array, low: float, high: float) -> float:
        atoms = np.concatenate([[high], _descending(losses), [low]])
        value, trivial = robust_loss(atoms, risk, sample_weight=masses), atoms[-(side == "lower")]
        return float(trivial if abs(value - trivial) <= _ROUNDING * (high - low) else value)

    return rule


def _by_count(P: Monotone, surprise: float, side: Side) -> Rule:
    """For losses at the ends of their range. The band is one share, with no loss between."""

    def rule(losses: Array, low: float, high: float) -> float:
        share = binomial.share(int((losses > low).sum()), len(losses), surprise, side)
        return of_band(P, np.array([share]), side)(np.empty(0), low, high)

    return rule


def _level(P: Monotone) -> float:
    if isinstance(P, TopK):
        return float(max(P.k, 1)) / P.m
    if isinstance(P, CVaR):
        return float(P.alpha)
    raise NoBound(
        'method="betting" is for one level of CVaR; pass CVaR or TopK, or use method="band".',
        "betting is for CVaR",
    )


def _by_betting(alpha: float, surprise: float, side: Side) -> Rule:
    def rule(losses: Array, low: float, high: float) -> float:
        scaled = (_descending(losses) - low) / (high - low)
        if side == "upper":
            return high - (high - low) * (1 - betting.upper(scaled, alpha, surprise))
        return low + (high - low) * betting.lower(scaled, alpha, surprise)

    return rule
