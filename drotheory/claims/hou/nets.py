"""Upper bounds on the covering numbers in Theorem 4, on any kind of number.

A covering number that is too large makes the theorem's right side too large. So with these, a
refutation is sound, whether nets are internal or external.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

import drotheory as dro

#: A finite set with more points than this is counted, not covered.
MOST_POINTS = 12


def greedy_cover(points: Any, epsilon: Any, order: float) -> int:
    """The size of an internal ε-net that always adds the centre which covers the most."""
    covers = np.linalg.norm(points[:, None] - points, order, axis=2) <= epsilon
    size = 0
    while covers.size:
        covers = covers[:, ~covers[covers.sum(axis=1).argmax()]]
        size += 1
    return size


def arrangements(counts: Counter[Any], places: int) -> Iterator[tuple[Any, ...]]:
    """The distinct ways to fill some places from a multiset."""
    if places == 0:
        yield ()
        return
    for first in counts:
        for rest in arrangements(counts - Counter([first]), places - 1):
            yield (first, *rest)


def count_arrangements(counts: Sequence[int], places: int) -> int:
    """How many `arrangements` there are."""
    return _count_arrangements(tuple(sorted(counts)), places)


@lru_cache(maxsize=4096)
def _count_arrangements(counts: tuple[int, ...], places: int) -> int:
    """Add one kind of entry at a time."""
    ways = [1] + [0] * places
    for count in counts:
        ways = [
            sum(ways[n - j] * math.comb(n, j) for j in range(min(count, n) + 1))
            for n in range(places + 1)
        ]
    return ways[places]


def weighted_cover(losses: Any, P: Any, epsilon: Any, order: float) -> int:
    """At least N(Θ(S, P), ‖·‖, ε). A polytope stands for its vertices: P(k), or σ(v)."""
    if isinstance(P, dro.LpBall):
        return _ball_cover(losses, P, epsilon, order)
    counts = Counter(P.v)
    # Where a loss is 0, the weight makes no difference to the point.
    supports = [np.flatnonzero(row != 0) for row in losses]
    size = sum(count_arrangements(list(counts.values()), len(s)) for s in supports)
    if size > MOST_POINTS:
        return size
    points = []
    for row, support in zip(losses, supports, strict=True):
        for weights in arrangements(counts, len(support)):
            points.append(row.copy())
            points[-1][support] *= P.m * np.array(weights, dtype=row.dtype)
    return greedy_cover(np.array(points), epsilon, order)


def _ball_cover(losses: Any, P: Any, epsilon: Any, order: float) -> int:
    """Each hypothesis gives points within `reach` of its own, in m − 1 dimensions.

    By volume, at most (1 + 2·reach/ε)^(m − 1) of them are more than ε apart.
    """
    reach = P.m * P.outer_radius(order) * abs(losses).max()
    if reach <= epsilon:
        return len(losses)
    return int(len(losses) * math.ceil(1 + 2 * reach / epsilon) ** (P.m - 1))
