"""Covering numbers of finite sets, bracketed by a packing and a cover."""

import math
from dataclasses import dataclass, field
from typing import Any

from drotheory.arrays import Array, widen
from drotheory.complexity.distances import within
from drotheory.complexity.external import external_net
from drotheory.complexity.inputs import read_matrix, size
from drotheory.complexity.set_cover import set_cover
from drotheory.weights.inputs import is_exact, to_exact
from drotheory.weights.scalars import Number, as_written, is_opaque, norm_order

_MOST_POINTS = 10_000
_MOST_DIFFERENCES = 2**36
_MOST_EXACT_DIFFERENCES = 2**22


@dataclass(frozen=True, eq=False)
class Covering:
    """No net has fewer than `low` centres, and the rows of `centres` are a net of `high`.

    The centres of an `internal` net are points of the set, and those of an external one are free.
    """

    low: int
    high: int
    internal: bool
    centres: Array = field(repr=False)
    #: The radius of the balls, and the order of their norm.
    epsilon: Number | None = field(default=None, repr=False)
    p: Number | None = field(default=None, repr=False)

    @property
    def exact(self) -> bool:
        return self.low == self.high


def covering_number(points: Any, epsilon: Number, p: Number = 2, internal: bool = True) -> Covering:
    """The fewest closed L_p balls of radius epsilon that cover the rows of `points`.

    A vector is points on a line. A float distance within 1e-12 of epsilon, relatively, is inside.

    Fractions and like numbers are compared exactly if p is whole or ∞. Up to 150 points for an
    internal net, and 60 for an external one, a least cover is sought by `milp`. The external
    candidates are complete for p = ∞, on a line, and for p = 2 in floats. The searches stop after
    200 nodes, 500 cliques or 2,000 enclosing balls, so even a small set may leave a gap. Larger
    sets get a greedy packing and cover. There may be up to 10,000 points, with n²d at most 2³⁶, or
    2²² for exact numbers.

    >>> line = [0, 1, 2, 3]
    >>> covering_number(line, 1)
    Covering(low=2, high=2, internal=True)
    >>> covering_number(line, 1.5, internal=False).centres.tolist()
    [[1.5]]
    """
    if internal not in (True, False):
        raise ValueError(f"internal is {internal!r}; pass True or False.")
    x, epsilon, p = _read(points, size(epsilon, "epsilon"), norm_order(p))
    low, chosen = set_cover(within(x, x, epsilon, p))
    centres = x[chosen]
    if not internal:
        low, centres = external_net(x, centres, epsilon, p)
    return Covering(low, len(centres), bool(internal), centres, epsilon, p)


def _read(points: Any, epsilon: Number, p: Number) -> tuple[Array, Number, Number]:
    """The arguments, all exact or all floats."""
    x = read_matrix(points, "points", "points × coordinates", vector_is_column=True)
    is_infinite = isinstance(p, float) and p == math.inf
    exact = is_exact(x) or is_opaque(epsilon)
    most = _MOST_EXACT_DIFFERENCES if exact else _MOST_DIFFERENCES
    most = min(_MOST_POINTS, math.isqrt(most // x.shape[1]))
    if len(x) > most:
        raise ValueError(
            f"There are {len(x):,} points, and every pair is compared; pass at most {most:,}."
        )
    if not exact:
        return widen(x), float(epsilon), float(p)
    return to_exact(x), as_written(epsilon), p if is_infinite else as_written(p)
