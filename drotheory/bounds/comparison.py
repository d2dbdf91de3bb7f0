"""The difference between two hypotheses' robust losses, measured on the same examples."""

import math
from dataclasses import dataclass
from typing import Any, final

import numpy as np

from drotheory.arrays import Array
from drotheory.bounds.arguments import failure_rate
from drotheory.bounds.certificate import float_range, held_out, read_labels
from drotheory.bounds.population import are_bools, read_losses
from drotheory.bounds.printing import interval
from drotheory.bounds.resampling import resampled
from drotheory.bounds.result import NoBound, Side
from drotheory.bounds.rules import scope
from drotheory.bounds.symmetry import require_symmetric
from drotheory.weights import CVaR, Risk, TopK, WeightSet, robust_loss
from drotheory.weights.examples import is_pandas, read_sample_weight, require_same_order
from drotheory.weights.scalars import Number

NO_CERTIFICATE = "no certificate: a rare large loss that the sample lacks can make it wrong"


@final
@dataclass(frozen=True, repr=False)
class Difference:
    """The first robust loss less the second: on the sample, and an interval for the population."""

    value: float
    low: float
    high: float
    #: True if the interval holds at every sample size. False if it is a bootstrap's.
    exact: bool
    #: Why the sample gives no interval, so that the ends are infinite.
    reason: str | None = None
    #: What it is an interval on, if that leaves out the groups not seen.
    scope: str | None = None

    def __repr__(self) -> str:
        if self.reason:
            return f"Difference({self.value:.4g}; no interval, as {self.reason}: pass loss_range)"
        kind = "exact" if self.exact else f"by the bootstrap, {NO_CERTIFICATE}"
        notes = "; ".join(filter(None, (kind, self.scope)))
        return f"Difference({self.value:.4g}, in {interval(self.low, self.high)}; {notes})"


def compare(
    first: Any,
    second: Any,
    P: WeightSet | Risk,
    *,
    loss_range: tuple[Number, Number] | None = None,
    delta: Number = 0.05,
    sample_weight: Any = None,
    groups: Any = None,
    seed: int = 0,
) -> Difference:
    """An interval for the robust loss of `first` less that of `second`, at the level 1 − δ.

    They are two hypotheses' losses on the same held-out examples, in the same order. With a
    `loss_range` the interval is exact, and needs what `held_out` needs. Without one it is a paired
    bootstrap's, which guesses the range from the sample. That is no certificate: its level is
    measured, and fails where a large loss is too rare to be in the sample.

    A bootstrap's ends are infinite, with a `reason`, if one example can carry over a tenth of the
    robust loss (as in a worst group of under ten), neither model's losses vary, the fitted tail
    makes the risk infinite, the risk is a KL penalty, or δ is below 0.0005. Only the last applies
    to 0-1 errors: bools, or numbers among which 0 and 1 both occur, and nothing else.

    >>> errors = np.arange(2000) < 300
    >>> found = compare(errors, np.arange(2000) < 100, CVaR(0.5), loss_range=(0, 1))
    >>> round(found.value, 6), found.low > 0, found.exact
    (0.2, True, True)
    """
    a, b = (np.asarray(read_losses(x), dtype=float) for x in (first, second))
    if a.ndim != 1 or a.shape != b.shape:
        raise ValueError(
            f"The losses have shapes {a.shape} and {b.shape}; pass two vectors of one length."
        )
    if is_pandas(first) or is_pandas(second):
        index, of = (first.index, "first") if is_pandas(first) else (second.index, "second")
        for name, x in {"second": second, "groups": groups, "sample_weight": sample_weight}.items():
            require_same_order(index, x, name, of)
    pair, rate = np.stack([a, b]), float(failure_rate(delta))
    examples = {"sample_weight": sample_weight, "groups": groups}
    value = float(np.subtract(*robust_loss(pair, P, 1, **examples)))
    if loss_range is None:
        return _bootstrap(value, pair, P, rate, seed, are_bools([first, second]), **examples)
    low, high = float_range(loss_range, pair)
    most, least = (_at_most(*two, P, low, high, rate / 2, examples) for two in ((a, b), (b, a)))
    labels = None if groups is None else read_labels(groups, len(a))
    return Difference(value, -least, most, exact=True, scope=scope(P, labels))


def _at_most(
    a: Array, b: Array, P: Any, low: float, high: float, delta: float, examples: dict[str, Any]
) -> float:
    """R(a) − R(b) is at most the gap between their own bounds. A coherent R has R(a − b) too."""
    bets = isinstance(P, TopK | CVaR) and examples["groups"] is None
    options: dict[str, Any] = {
        "delta": delta / 3,
        "method": "betting" if bets else "band",
    } | examples

    def bound(x: Array, within: tuple[float, float], side: Side = "upper") -> float:
        return float(held_out(x, P, loss_range=within, side=side, **options).value)

    apart = bound(a, (low, high)) - bound(b, (low, high), "lower")
    if isinstance(P, Risk) and not P.coherent:
        return apart
    return min(apart, bound(a - b, (low - high, high - low)))


def _bootstrap(
    value: float,
    pair: Array,
    P: WeightSet | Risk,
    delta: float,
    seed: int,
    are_bools: bool,
    sample_weight: Any,
    groups: Any,
) -> Difference:
    if isinstance(P, WeightSet):
        require_symmetric(P, pair)
    rng, m = np.random.default_rng(seed), pair.shape[1]
    weights = np.ones(m)
    if sample_weight is not None:
        weights = read_losses(read_sample_weight(sample_weight, m)).astype(float)
    kept = weights > 0
    labels = None if groups is None else read_labels(groups, m)[kept]
    try:
        ends = resampled(pair[:, kept], P, delta, rng, weights[kept], labels, are_bools=are_bools)
    except NoBound as refusal:
        return Difference(value, -math.inf, math.inf, exact=False, reason=refusal.reason)
    return Difference(value, *ends, exact=False, scope=scope(P, labels))
