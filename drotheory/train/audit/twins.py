"""Whether more test examples have a twin in the training data than independent samples would.

Twins are two points that are much nearer to each other than to any third. Independent samples of
any two laws have at most about 2√(ab) pairs of twins across them, if one has a pairs within itself
and the other b. So a shifted or an augmented law raises no alarm, and a copy does.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from drotheory.arrays import Array

#: Noise on one side parts its own twins √2 times as far as those across, so these count as further.
_MARGIN = 1.5
#: Ratios of a pair's distance to the next. Near 1, one side's offset would decide a lattice's ties.
_TIGHT, _TIED = 0.5, 0.9
#: This many twins across, all nearer than any within a side, need no other evidence.
_FEWEST = 7
#: The chance of a false alarm from greater numbers, and the fewest pairs that can meet it.
_LEVEL, _FIRST = 0.001, 18
#: Neighbours are sought within each leaf, of at most this many points, of this many random trees.
_LEAF, _TREES = 2048, 4


class Sample(NamedTuple):
    """A row for each distinct example, and whether it comes again in this sample or the other."""

    points: Array
    is_repeated: NDArray[np.bool_]
    is_shared: NDArray[np.bool_]


def unexplained(train: Sample, test: Sample, rng: np.random.Generator) -> int:
    """How many twins across the samples are beyond chance, or 0. Equal examples are left out."""
    n = len(train.points)
    i, j, ratios = _pairs(np.vstack([train.points, test.points]), rng)
    is_new = ~np.append(train.is_shared, test.is_shared)[j]
    across = ratios[(i < n) & (j >= n) & is_new & (ratios < _TIED)]
    kinds = [
        _within(train, ratios[j < n], rng),
        _within(test, ratios[i >= n], rng),
        _MARGIN * across / np.sqrt(1 + (_MARGIN**2 - 1) * across**2),
    ]
    order = np.argsort(np.concatenate(kinds), kind="stable")
    # Of the k nearest pairs, how many are in the training data, in the test data, and across.
    counts = np.eye(3, dtype=int)[np.repeat(range(3), list(map(len, kinds)))[order]].cumsum(0)
    leading = int((counts[:, :2].sum(1) == 0).sum())
    sizes = np.unique(np.geomspace(_FIRST, max(len(order), _FIRST), 16).astype(int))
    rows = [counts[k - 1] for k in sizes if k <= len(order)]
    log_chance, found = min(((_log_chance(*row), int(row[2])) for row in rows), default=(0, 0))
    is_beyond = log_chance < np.log(_LEVEL / len(sizes))
    return max(found if is_beyond else 0, leading if leading >= _FEWEST else 0)


def _log_chance(a: int, b: int, across: int) -> float:
    """Of so many pairs across, were their members paired at random: Hardy and Weinberg's test."""
    k, tested, swaps = a + b + across, 2 * b + across, np.arange(min(a, b) + 1)
    mixed = across + 2 * swaps
    ways = (
        gammaln(k + 1)
        + mixed * np.log(2)
        - gammaln([a - swaps + 1, b - swaps + 1, mixed + 1]).sum(0)
    )
    total = gammaln(2 * k + 1) - gammaln(tested + 1) - gammaln(2 * k - tested + 1)
    return float(np.logaddexp.reduce(ways) - total)


def _within(sample: Sample, pooled: Array, rng: np.random.Generator) -> Array:
    """The ratios of one sample's pairs. An example that comes again is a pair at 0.

    Tight ones are sought in this sample alone, since a point of the other may lie between them.
    """
    alone = _pairs(sample.points, rng)[2]
    repeats = np.zeros(sample.is_repeated.sum())
    return np.concatenate([repeats, alone[alone < _TIGHT], pooled[pooled >= _TIGHT]])


def _pairs(points: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The i < j that are each other's nearest, and their distance over that to the next point."""
    n = len(points)
    nearest, (first, second) = np.arange(n), np.full((2, n), np.inf)
    for _ in range(_TREES if n > _LEAF else int(n > 2)):
        for leaf in _leaves(points, rng.permutation(n), rng):
            index, one, two = _two_nearest(points[leaf].astype(float))
            other = np.where(leaf[index] == nearest[leaf], np.inf, np.maximum(one, first[leaf]))
            second[leaf] = np.minimum.reduce([second[leaf], two, other])
            nearest[leaf] = np.where(one < first[leaf], leaf[index], nearest[leaf])
            first[leaf] = np.minimum(one, first[leaf])
    i = np.flatnonzero((nearest[nearest] == np.arange(n)) & (nearest > np.arange(n)))
    apart = np.minimum(second[i], second[nearest[i]])
    return i, nearest[i], np.divide(first[i], apart, out=np.ones(len(i)), where=apart > 0)


def _leaves(points: Array, rows: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Halved along random directions, which seldom part twins."""
    if len(rows) <= _LEAF:
        yield rows
        return
    along = points[rows] @ rng.standard_normal(points.shape[1], np.float32)
    is_low = np.zeros(len(rows), bool)
    is_low[np.argsort(along, kind="stable")[: len(rows) // 2]] = True
    for half in (rows[is_low], rows[~is_low]):  # still in a random order, which breaks ties
        yield from _leaves(points, half, rng)


def _two_nearest(x: Array) -> tuple[Array, Array, Array]:
    """Each row's nearest other row, and its distances to the nearest two."""
    x -= x.mean(0)
    closeness, rows = x @ x.T, np.arange(len(x))
    closeness -= (x * x).sum(1) / 2
    closeness[rows, rows] = -np.inf
    first = closeness.argmax(1)
    closeness[rows, first] = -np.inf
    one, two = (np.linalg.norm(x - x[to], axis=1) for to in (first, closeness.argmax(1)))
    return first, one, two
