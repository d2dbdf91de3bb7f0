"""Confidence bands for a survival function S(t) = Pr[loss > t], from m independent losses.

A band is m + 1 shares. Entry i bounds S(t) at every t that exactly i of the losses lie above.
All entries hold together, except with probability e^(−surprise). docs/derivations.md derives them.
"""

import math
from functools import lru_cache

import numpy as np

from drotheory.arrays import Array
from drotheory.bounds.result import Side

_DEGREES_PER_NAT = 3
#: The shares of δ for all quantiles alike, for those near the median, and for the largest loss.
_SHARES = 0.64, 0.29, 0.07
#: The band is solved at this many times √m ranks. The rest take the next, for under 1% of slack.
_RANKS = 100
_NEWTON_STEPS, _BLOCK = 4, 1024


def dkw(m: int, surprise: float, side: Side) -> Array:
    """Dvoretzky, Kiefer and Wolfowitz's band. Massart's constant holds at levels up to ½."""
    width = math.sqrt(max(surprise, math.log(2)) / (2 * m))
    return np.clip(np.arange(m + 1) / m + (width if side == "upper" else -width), 0, 1)


def mixture(m: int, surprise: float, side: Side) -> Array:
    """A band that narrows in the tails, as Berk and Jones's does, and needs no calibration."""
    ranks, s = _boundary(m, surprise, side)
    if side == "upper":
        return np.append(-np.expm1(-s), 1.0).repeat(np.diff(ranks, prepend=-1, append=m))
    # An upper band for the share of losses at or below t.
    return np.append(np.exp(-s), 0.0).repeat(np.diff(ranks, prepend=-1, append=m))[::-1]


@lru_cache(maxsize=32)
def _boundary(m: int, surprise: float, side: Side) -> tuple[Array, Array]:
    """Ranks i, and for each −ln(1 − u), where u bounds the (i + 1)-th least of m uniform draws."""
    angles = np.linspace(0, math.pi / 2, math.ceil(_RANKS * math.sqrt(m)))
    ranks = np.unique(np.round((m - 1) * np.sin(angles) ** 2).astype(int))
    d, w = _degrees(m, surprise, side)
    blocks = np.array_split(m - ranks, len(ranks) // _BLOCK + 1)
    s = np.concatenate([_crossing(m, above[:, None], d, w, surprise) for above in blocks])
    return ranks, np.maximum.accumulate(s)


def _crossing(m: int, R: Array, d: Array, w: Array, surprise: float) -> Array:
    """The −ln(1 − u) at which Σ w_d C(R, d) / (C(m, d) (1 − u)^d) reaches e^surprise.

    If R counts the draws above u, that sum is a martingale in u. It starts at 1, ends at 0 and
    never jumps up, so it gets there with probability exactly e^(−surprise).
    """
    from scipy.special import gammaln

    logs = gammaln(R + 1) - gammaln(np.maximum(R - d + 1, 0))
    logs += np.log(w) - gammaln(m + 1) + gammaln(m - d + 1)
    logs -= surprise + 1e-14 * (1 + surprise + m * math.log(m))  # more than those can round by
    # The sum's logarithm is convex in s, so Newton's steps from above never pass the root.
    s = (-logs / d).min(axis=1)
    for _ in range(_NEWTON_STEPS):
        terms = np.exp(np.maximum(logs + d * s[:, None], -100))
        total = terms.sum(axis=1)
        s -= np.log(total) * total / (terms @ d)
    return s


def _degrees(m: int, surprise: float, side: Side) -> tuple[Array, Array]:
    """The degrees d, and their weights. Any that are fixed before the sample is seen are valid.

    Each degree guards one quantile. Equal weights on this grid give nearly Berk and Jones's
    band. They taper over the smaller half of the losses, which robust losses weigh least.
    """
    d = np.round(m / np.cosh(np.arange(0, math.acosh(2 * m), 1 / _DEGREES_PER_NAT))).clip(1)
    # 0 at the degree that guards the median, and positive towards the largest losses.
    place = np.log(d / math.sqrt((2 * surprise + 3) * m)) * (1 if side == "upper" else -1)
    parts = np.exp(np.minimum(place, 0)), np.exp(-2 * place**2), place == place.max()
    return d, sum(share * part / part.sum() for share, part in zip(_SHARES, parts, strict=True))
