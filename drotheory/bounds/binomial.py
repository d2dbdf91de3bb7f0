"""Clopper and Pearson's exact bounds on the chance of an event, from its count in m draws."""

import math

from drotheory.bounds.result import Side


def share(count: int, m: int, surprise: float, side: Side) -> float:
    """The chance at which a count this low (or, from below, this high) has e^(−surprise)."""
    from scipy.special import betainc, betaincc, betainccinv, betaincinv

    trivial, delta = float(side == "upper"), math.exp(-surprise)
    if count == trivial * m or delta < 1e-290:
        return trivial
    tail, inverse, a, b = (
        (betaincc, betainccinv, count + 1, m - count)
        if side == "upper"
        else (betainc, betaincinv, count, m - count + 1)
    )
    # The inverse only proposes. The tail must confirm it, with room for its own rounding.
    found, sign = float(inverse(a, b, delta * (1 - 1e-11))), 1 if side == "upper" else -1
    for outwards in (0, 1e-15, 1e-12, 1e-9, 1e-6):
        end = min(found * (1 + sign * outwards), 1.0)
        if tail(a, b, end) <= delta * (1 - 1e-12):
            return min(end * (1 + sign * 5e-16), 1.0)  # for the rounding of a mean of 0 and 1
    return trivial
