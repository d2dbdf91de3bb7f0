"""Bounds on the population robust loss R_g that tighten as the sample grows.

They are ours, and docs/bounds.md derives them.
"""

import math
from typing import Any

from drotheory.bounds.arguments import WIDEN, complexity_of, ends, failure_rate, loss_within
from drotheory.bounds.arithmetic import alike, log, log_count, sqrt
from drotheory.bounds.distortion import in_simplex, polytope
from drotheory.bounds.result import Bound
from drotheory.weights import WeightSet
from drotheory.weights.scalars import Number, whole_number


def finite_class(
    robust_loss: Number,
    P: WeightSet,
    *,
    loss_range: tuple[Number, Number],
    hypotheses: int = 1,
    delta: Number = 0.05,
) -> Bound:
    """R_g for each of a number of hypotheses at once, with probability 1 − δ.

    P is P(k), or P(v) with v >= 0. With the losses themselves at hand, `held_out` is sharper.

    >>> from drotheory import TopK
    >>> finite_class(0.25, TopK(50_000, 25_000), loss_range=(0, 1))
    Bound(0.260947 = robust_loss 0.25 + confidence 0.0109467)
    """
    loss, kappa, delta, m, width, high = _common(robust_loss, P, delta, loss_range)
    band = _band(m, whole_number(hypotheses, "hypotheses"), delta)
    return Bound({"robust_loss": loss, "confidence": width * kappa * band}, trivial=high)


def any_class(
    robust_loss: Number,
    P: WeightSet,
    *,
    complexity: Number,
    loss_range: tuple[Number, Number],
    delta: Number = 0.05,
) -> Bound:
    """R_g for every hypothesis of any class at once, with probability 1 − δ.

    `complexity` is the class's *plain* Rademacher complexity on the sample, or more, in the units
    of the losses. P is P(k), or P(v) with v >= 0.

    >>> from drotheory import TopK
    >>> round(any_class(0.25, TopK(50_000, 25_000), complexity=0, loss_range=(0, 1)).value, 6)
    0.295386
    """
    loss, kappa, delta, m, width, high = _common(robust_loss, P, delta, loss_range)
    terms = {
        "robust_loss": loss,
        "complexity": 2 * kappa * complexity_of(complexity),
        "threshold": width * kappa / sqrt(m),
        "confidence": 3 * width * kappa * sqrt((log_count(2, like=m) - log(delta)) / (2 * m)),
    }
    return Bound(terms, trivial=high)


def _band(m: Number, hypotheses: int, delta: Number) -> Number:
    """How far below the true survival function the sample's may lie, for any of the hypotheses."""
    # Massart's constant for the one-sided DKW inequality holds at levels up to ½.
    exponent = max(log_count(hypotheses, like=m) - log(delta), log_count(2, like=m))
    return sqrt(exponent / (2 * m))


def _common(loss: Any, P: Any, delta: Any, loss_range: Any) -> list[Number]:
    """The robust loss, κ, δ, m, and the width and top of the range."""
    peak = in_simplex(polytope(P)).norm(math.inf)
    low, high = ends(loss_range)
    loss = loss_within(loss, "robust_loss", low, high, WIDEN)
    return alike(loss, P.m * peak, failure_rate(delta), P.m, high - low, high)
