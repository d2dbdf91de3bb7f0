"""Theorem 3: the robust loss on a fresh sample, from the robust Rademacher complexity."""

import math
from functools import partial
from typing import Any

from drotheory.bounds.arguments import (
    WIDEN,
    Form,
    Range,
    assumed_range,
    finite,
    loss_within,
    require_form,
    require_set,
)
from drotheory.bounds.arithmetic import alike, log, log_count, sqrt
from drotheory.bounds.classes import (
    Sample,
    are_losses,
    measurable,
    upper_complexity,
)
from drotheory.bounds.result import Bound
from drotheory.weights import Risk, WeightSet
from drotheory.weights.scalars import Number

_SCALE = "scale the losses to [0, 1], or pass their loss_range"


def theorem_3(
    robust_loss: Any,
    P: WeightSet | Risk,
    *,
    complexity: Any = None,
    loss_range: Range | None = None,
    delta: Number = 0.05,
    form: Form = "repaired",
) -> Bound | Any:
    """The mean robust loss on a fresh sample, for every hypothesis, with probability 1 − δ.

    `complexity` is the class's *robust* Rademacher complexity on the sample, or more: a number or
    an `Estimate`. The sharper form has ln(1/δ) for ln(2/δ). No form vanishes as m grows:
    `held_out` does.

    The losses themselves, in place of `robust_loss` and with a `loss_range`, give a bound for each
    hypothesis. The complexity is then by default that of those hypotheses.

    That complexity is of the losses less the bottom of their range. It is exact on a small class,
    and otherwise the upper end from 200 seeded draws, which takes a tenth of δ. The trivial bound
    is (1 + ‖P‖₁)/2.

    >>> from drotheory import TopK
    >>> round(theorem_3(0, TopK(50_000, 128), complexity=0).terms["confidence"], 1)
    7.1
    """
    require_form(form)
    if are_losses(robust_loss):
        return _theorem_3_of(Sample(robust_loss, loss_range), P, complexity, delta, form)
    P = require_set(P)
    low, high, scope = assumed_range(loss_range)
    loss, complexity, delta, m, l1, peak, low, width = alike(
        finite(robust_loss, "robust_loss"),
        *upper_complexity(complexity, delta, P.m, P),
        P.m,
        P.norm(1),
        P.norm(math.inf),
        low,
        high - low,
    )
    largest = low + width * (1 + l1) / 2  # Lemma 6
    loss_within(loss, "robust_loss", low, largest, WIDEN if scope is None else _SCALE)
    # Gap minus complexity has bounded differences itself, so one use of McDiarmid is enough.
    events = 1 if form == "sharper" else 2
    confidence = 3 * width * peak * sqrt(m * (log_count(events, like=m) - log(delta)) / 2)
    terms = {"robust_loss": loss, "complexity": 2 * complexity, "confidence": confidence}
    return Bound(terms, largest, scope=scope)


def _theorem_3_of(sample: Sample, P: Any, complexity: Any, delta: Number, form: Form) -> Any:
    own = sample.weights(P)
    known = sample.complexity(own, delta) if complexity is None else complexity
    outer = measurable(own)
    known, rest = upper_complexity(known, delta, own.m, own)
    span = sample.low, sample.high
    bound = partial(theorem_3, P=outer, complexity=known, loss_range=span, delta=rest, form=form)
    return sample.each(bound, own)
