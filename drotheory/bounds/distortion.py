"""The distortion g of a set P(v): g(i/m) is the most weight that any i examples can carry."""

import math
from typing import Any

import numpy as np

from drotheory.arrays import Array, running_sum
from drotheory.bounds.arguments import require_set
from drotheory.bounds.result import NoBound
from drotheory.bounds.symmetry import in_any_order
from drotheory.weights import LpBall, Permutahedron, TopK, WeightSet
from drotheory.weights.inputs import is_exact
from drotheory.weights.scalars import as_written

_BLOCK = 2**20
#: The weights are differences of masses near 1, so their error is absolute.
_ROUNDING = 1e-14


def polytope(P: Any) -> TopK | Permutahedron:
    """P, which must be one of the sets that a distortion describes."""
    require_set(P)
    if not isinstance(P, TopK | Permutahedron):
        raise ValueError(
            f"P is {P!r}, but this is defined only for TopK and Permutahedron; "
            "pass enclosing_permutahedron(P), which contains it."
        )
    return P


def in_simplex(P: TopK | Permutahedron) -> TopK | Permutahedron:
    if not P.nonnegative:
        raise NoBound(
            "P has negative weights, for which there is no such bound: its robust loss can fall "
            "as a loss rises. Pass a set inside the simplex; for WSGD, take r >= 0.",
            "it has negative weights",
        )
    return P


def distort(P: TopK | Permutahedron, shares: Array) -> Array:
    """g at shares from 0 to 1. For P(k) it bends at k/m even if k is fractional, as CVaR does."""
    exact, places = is_exact(shares), shares * P.m
    if isinstance(P, TopK):
        k = as_written(max(P.k, 1)) if exact else float(max(P.k, 1))
        return np.minimum(places, k) / k
    g = knots(P, exact=exact)
    whole = np.frompyfunc(math.floor, 1, 1)(places) if exact else places
    i = np.minimum(whole.astype(int), P.m - 1)
    return g[i] + (places - i) * (g[i + 1] - g[i])


def distort_by_ball(P: LpBall, shares: Array) -> Array:
    """g of `enclosing_permutahedron(P)`, in no time that grows with m.

    A ball's masses are concave in j, being a power of a mean of j and m − j, so they are its knots.
    """
    places = shares * P.m
    j = np.unique([np.floor(places), np.ceil(places)])
    j = j[(j > 0) & (j < P.m)]
    return np.interp(places, np.r_[0, j, P.m], np.r_[0, _ball_masses(P, j), 1])


def knots(P: TopK | Permutahedron, *, exact: bool = False) -> Array:
    """g(0), g(1/m), …, g(1)."""
    if isinstance(P, TopK):
        k = as_written(max(P.k, 1)) if exact else float(max(P.k, 1))
        return np.minimum(np.arange(P.m + 1, dtype=object if exact else float), k) / k
    if exact:
        sums = np.cumsum([as_written(x) for x in (0, *P.v)])
    else:
        sums = np.append(0.0, running_sum(np.asarray(P.v, dtype=float)))
    return sums / sums[-1]


def enclosing_permutahedron(P: WeightSet) -> TopK | Permutahedron:
    """The smallest P(v) that contains P. `TopK` and `Permutahedron` come back unchanged.

    It takes O(m) time for an `LpBall`, and 3m robust losses for a set of your own.

    >>> enclosing_permutahedron(LpBall(4, 1, radius=0.25))
    Permutahedron([0.375, 0.25, 0.25, 0.125])
    """
    require_set(P)
    if isinstance(P, TopK | Permutahedron):
        return P
    from scipy.optimize import isotonic_regression

    inside = _ball_masses(P, np.arange(1.0, P.m)) if isinstance(P, LpBall) else _masses(P)
    # Pooling the increments gives the least concave majorant of the masses.
    v = isotonic_regression(np.diff(inside, prepend=0.0, append=1.0), increasing=False).x
    if v[-1] > -_ROUNDING or P.nonnegative:
        v = np.maximum(v, 0)
    return Permutahedron(v)


def _ball_masses(P: LpBall, j: Array) -> Array:
    """The most that j weights can carry, for 0 < j < m: spread what moves evenly on both sides."""
    few, many, p = np.minimum(j, P.m - j), np.maximum(j, P.m - j), float(P.p)
    moved = few if p == math.inf else few / (few + few * (few / many) ** (p - 1)) ** (1 / p)
    masses = j / P.m + float(P.radius) * moved
    return np.minimum(masses, 1) if P.nonnegative else masses


def _masses(P: WeightSet) -> Array:
    """The same for any set, as the robust loss of j ones."""
    blocks = np.array_split(np.arange(1, P.m), math.ceil(P.m * P.m / _BLOCK))
    return np.concatenate([in_any_order(1.0 * (np.arange(P.m) < j[:, None]), P) for j in blocks])
