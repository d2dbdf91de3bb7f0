"""The sets Θ(S) and Θ(S, P) that Theorem 4 covers."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from drotheory.arrays import Array, widen
from drotheory.complexity.inputs import read_losses
from drotheory.weights import Permutahedron, Risk, TopK, WeightSet
from drotheory.weights.inputs import is_exact, to_exact
from drotheory.weights.scalars import as_written

_MOST_ENTRIES = 2**23
_MOST_EXACT_ENTRIES = 2**19


def loss_vectors(losses: Any, P: WeightSet | Risk | None = None) -> Array:
    """The distinct points of Θ(S), or with P those of Θ(S, P) = {m·pᵢℓᵢ}, over P's vertices.

    For P(k) that is the paper's set. The paper's P(v) is a hull, so for a `Permutahedron` these
    are a subset, with the same Rademacher complexity but perhaps a smaller covering number.

    The list may have up to 2²³ entries, or 2¹⁹ exact ones.

    >>> loss_vectors([[1, 3], [1, 0]], TopK(2, 1)).tolist()
    [[0.0, 0.0], [0.0, 6.0], [2.0, 0.0]]
    """
    matrix, P = read_losses(losses, P)
    exact = is_exact(matrix) or (P is not None and P._opaque)
    points = to_exact(matrix) if exact else widen(matrix)
    if P is not None:
        vertices = _vertices(P, exact, matrix.size)
        points = (points[:, None] * (P.m * vertices)).reshape(-1, P.m)
    if not exact:
        return np.unique(points + 0.0, axis=0)  # which makes −0 and 0 one number
    rows = sorted(points.tolist())
    return np.array([row for i, row in enumerate(rows) if not i or row != rows[i - 1]], object)


def log_vertices(v: Array) -> float:
    """The logarithm of the number of distinct orders of the sorted weights v."""
    return math.lgamma(len(v) + 1) - sum(math.lgamma(n + 1) for n in _runs(v)[1])


def _runs(v: Array) -> tuple[list[int], list[int]]:
    """Where each run of equal weights starts, and its length."""
    starts = [i for i in range(len(v)) if not i or v[i] != v[i - 1]]
    return starts, np.diff([*starts, len(v)]).tolist()


def _vertices(P: WeightSet, exact: bool, entries_each: int) -> Array:
    if not isinstance(P, TopK | Permutahedron):
        raise ValueError(
            f"The vertices of a {type(P).__name__} are not known, so Θ(S, P) cannot be listed; "
            "pass a TopK or a Permutahedron."
        )
    if exact:
        v = P._exact if isinstance(P, Permutahedron) else list(TopK(P.m, as_written(P.k)).v)
    else:
        v = widen(P.v)
    starts, counts = _runs(v)
    most = _MOST_EXACT_ENTRIES if exact else _MOST_ENTRIES
    if log_vertices(v) + math.log(entries_each) > math.log(most):
        raise ValueError(
            f"P has about 10^{log_vertices(v) / math.log(10):.0f} vertices, so Θ(S, P) would pass "
            f"{most:,} entries; use fewer examples or hypotheses. bounds.theorem_4 needs no list: "
            "pass it the losses."
        )
    levels = np.array([v[i] for i in starts], dtype=object if exact else float)
    return levels[np.array(list(_arrangements(counts)))]


def _arrangements(counts: list[int]) -> Iterator[Array]:
    """Every distinct order of counts[0] zeros, counts[1] ones, and so on."""
    *rest, last = counts
    if not rest:
        yield np.zeros(last, dtype=int)
        return
    for inner in _arrangements(rest):
        for places in combinations(range(sum(counts)), len(inner)):
            labels = np.full(sum(counts), len(rest))
            labels[list(places)] = inner
            yield labels
