"""Bounds on the population robust loss R_g that tighten as the sample grows.

They are ours, and docs/derivations.md derives them.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from drotheory.bounds.arguments import WIDEN, ends, failure_rate, loss_within
from drotheory.bounds.arithmetic import alike, log, log_count, sqrt
from drotheory.bounds.certificate import class_size
from drotheory.bounds.classes import Sample, are_losses, upper_complexity
from drotheory.bounds.distortion import enclosing_permutahedron, in_simplex, polytope
from drotheory.bounds.result import Bound
from drotheory.weights import Risk, WeightSet
from drotheory.weights.scalars import Number


def finite_class(
    robust_loss: Any,
    P: WeightSet | Risk,
    *,
    loss_range: tuple[Number, Number],
    hypotheses: int | None = None,
    delta: Number = 0.05,
) -> Bound | Any:
    """R_g for each of a number of hypotheses at once, with probability 1 − δ.

    P is P(k), or P(v) with v >= 0. The losses themselves, in place of `robust_loss`, give a bound
    for each hypothesis, and P may then be any set or risk. On those, `held_out` is sharper.

    R_g is that of the smallest P(v) that contains P, so with a number and another set, pass
    `enclosing_permutahedron(P)`. For a risk's own population value, use `held_out`.

    >>> from drotheory import TopK
    >>> finite_class(0.25, TopK(50_000, 25_000), loss_range=(0, 1))
    Bound(0.260947 = robust_loss 0.25 + confidence 0.0109467)
    """
    if are_losses(robust_loss):
        sample = Sample(robust_loss, loss_range)
        count = class_size(hypotheses, len(sample.rows))
        return _of_sample(finite_class, sample, P, hypotheses=count, delta=delta)
    loss, kappa, delta, m, width, high = _common(robust_loss, P, delta, loss_range)
    band = _band(m, class_size(hypotheses, 1), delta)
    return Bound({"robust_loss": loss, "confidence": width * kappa * band}, trivial=high)


def any_class(
    robust_loss: Any,
    P: WeightSet | Risk,
    *,
    complexity: Any = None,
    loss_range: tuple[Number, Number],
    delta: Number = 0.05,
) -> Bound | Any:
    """R_g for every hypothesis of any class at once, with probability 1 − δ.

    `complexity` is the class's *plain* Rademacher complexity on the sample, or more, in the units
    of the losses: a number or an `Estimate`. P is P(k), or P(v) with v >= 0.

    The losses themselves, in place of `robust_loss`, give a bound for each hypothesis. P may then
    be any set or risk, and the complexity is by default that of those hypotheses.

    >>> from drotheory import TopK
    >>> round(any_class(0.25, TopK(50_000, 25_000), complexity=0, loss_range=(0, 1)).value, 6)
    0.295386
    """
    if are_losses(robust_loss):
        sample = Sample(robust_loss, loss_range)
        known = sample.complexity(None, delta) if complexity is None else complexity
        return _of_sample(any_class, sample, P, complexity=known, delta=delta)
    complexity, delta = upper_complexity(complexity, delta, polytope(P).m, None)
    loss, kappa, delta, m, width, high = _common(robust_loss, P, delta, loss_range)
    terms = {
        "robust_loss": loss,
        "complexity": 2 * kappa * complexity,
        "threshold": width * kappa / sqrt(m),
        "confidence": 3 * width * kappa * sqrt((log_count(2, like=m) - log(delta)) / (2 * m)),
    }
    return Bound(terms, trivial=high)


def _of_sample(bound: Callable[..., Bound], sample: Sample, P: Any, **options: Any) -> Any:
    """The bound for each hypothesis, over the least P(v) that holds P."""
    own = sample.weights(P)
    outer = enclosing_permutahedron(own)
    # That is the population's own risk only up to the grain of m examples, so the result says so.
    scope = None if outer is P else f"on R_g, for the least P(v) that holds P at m = {own.m}"
    options["loss_range"] = sample.low, sample.high

    def widened(loss: float, larger: float) -> Bound:
        found = bound(larger, outer, **options)
        apart = {} if outer is own else {"robust_loss": loss, "enclosure": larger - loss}
        return replace(found, terms={**apart, **found.terms, **apart}, scope=scope)

    return sample.each(widened, own, outer)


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
