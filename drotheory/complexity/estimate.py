"""A Rademacher complexity, with how far it can be trusted."""

from dataclasses import dataclass, field

from drotheory.weights import WeightSet
from drotheory.weights.scalars import Number


@dataclass(frozen=True, slots=True)
class Estimate:
    """The complexity lies in [low, high] with probability at least `confidence`.

    Each end is wrong with probability at most (1 − `confidence`)/2, unless `lower_estimate`.
    If `exact`, all signs were enumerated: low == value == high, `draws` is 0 and `confidence` 1.
    If `lower_estimate`, the supremum was searched for and may have been missed: `value` errs
    downwards by an unknown amount, `low` still holds, and `high` is only a trivial bound.
    """

    value: Number
    low: Number
    high: Number
    exact: bool
    draws: int
    confidence: float
    lower_estimate: bool = False
    #: The sample size and the set, for the bounds to check. Only a trivial `high` may have none.
    m: int | None = field(default=None, repr=False, compare=False)
    P: WeightSet | None = field(default=None, repr=False, compare=False)


def exactly(value: Number) -> Estimate:
    return Estimate(value, value, value, exact=True, draws=0, confidence=1.0)
