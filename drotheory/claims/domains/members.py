"""The weights in a set, and those in its convex hull, as domains."""

import math
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from numbers import Integral, Real
from typing import Any

import numpy as np

import drotheory as dro
from drotheory import verify as v
from drotheory.verify.extending import Continuum, Undecided, domain_maker, given, rational_range
from drotheory.weights import symbolic

#: How much nearer to the uniform weights a rational point may go, to be sure of lying inside.
MARGINS = (0, Fraction(1, 10**12), Fraction(1, 10**6), Fraction(1, 100), 1)
MOST_BATCHES = 100


def _floats(x: Any) -> Any:
    """An exact run has numbers of its own, which refuse to be floats."""
    return np.array([float(y.fraction() if hasattr(y, "fraction") else y) for y in x])


class Members(Continuum):
    """In an exact run, P is the reader's copy of a set. So its class is known only by name."""

    def __init__(self, P: Any, in_hull: bool) -> None:
        self.P, self.in_hull = P, in_hull
        if isinstance(P, symbolic.Set):
            return
        kind = type(P).__name__
        if kind not in ("TopK", "Permutahedron", "LpBall"):
            raise ValueError(
                f"P is of type {kind}: give a TopK, a Permutahedron, an LpBall, a variable of "
                "weight_sets, or risk.at(m)"
            )
        self._is_finite = kind == "TopK" and not in_hull
        self._vertex = None if kind == "LpBall" else _floats(P.v)
        if self._vertex is None:
            self._radius = min(_floats([P.radius])[0], 2 if P.nonnegative else math.inf)
            lo, hi = 1 / P.m - self._radius, 1 / P.m + self._radius
            lo, hi = (max(lo, 0), min(hi, 1)) if P.nonnegative else (lo, hi)
        else:
            lo, hi = self._vertex[-1], self._vertex[0]
        super().__init__((P.m,), float(lo), float(hi))
        self._plane: Any = v.vectors(P.m, -math.inf, math.inf, total=1)

    def _furthest(self, direction: Any) -> Any:
        if self._vertex is None:
            return self.P.maximiser(direction)
        return self._vertex[_ranks(direction)]

    def sample(self, rng: np.random.Generator) -> Any:
        a, b = (self._furthest(x) for x in rng.standard_normal((2, self.count)))
        return self.fit(a if rng.random() < 0.6 else a + rng.random() * (b - a))

    def step(self, value: Any, rng: np.random.Generator, keep_sum: bool = False) -> Any:
        if rng.random() < 0.3:
            return self._furthest(value if rng.random() < 0.5 else rng.permutation(value))
        return super().step(value, rng, keep_sum=True)

    def _share(self, x: Any) -> float:
        """How much of the way from the uniform weights to x lies in the hull."""
        away = x - 1 / self.count
        if self._vertex is None:
            cut = self.count * -away.min() if self.P.nonnegative else 0
            limits = [(np.linalg.norm(away, self.P.p), self._radius), (cut, 1)]
        else:
            sums = (np.cumsum(y)[:-1] for y in (-np.sort(-away), self._vertex - 1 / self.count))
            limits = list(zip(*sums, strict=True))
        return min((max(most, 0) / size for size, most in limits if size > max(most, 0)), default=1)

    def fit(self, value: Any) -> Any:
        x = self._plane.fit(value)
        if self._is_finite:
            return self._furthest(x)
        share = self._share(x)
        x = x if share > 1 - 1e-15 else 1 / self.count + share * (x - 1 / self.count)
        return x.clip(self.lo, self.hi)

    @cached_property
    def _exact_set(self) -> Any:
        """Where witnesses lie. Like a range, a hull is kept clear of an edge that looks rounded."""
        if type(P := self.P) is dro.TopK and isinstance(P.k, float):
            return dro.TopK(P.m, rational_range(P.k, P.m)[0] if self.in_hull else given(P.k))
        if type(P) is dro.LpBall and isinstance(P.radius, float):
            return dro.LpBall(P.m, P.p, rational_range(0, P.radius)[1], P.nonnegative)
        return P

    def rational(self, value: Any) -> Any:
        P, x = self._exact_set, self._plane.rational(value)
        if self._is_finite:
            return self._plane.rational([_fraction(y) for y in P.v[_ranks(x)]])
        if P.contains(x):
            return x
        centre, share = Fraction(1, self.count), Fraction(self._share(_floats(x)))
        for margin in MARGINS:
            y = centre + share.limit_denominator(10**14) * (1 - margin) * (x - centre)
            if P.contains(y):
                return y
        raise Undecided

    def members(self) -> list[Any] | None:
        """The batches of P(k), where they are few enough to go through."""
        if isinstance(self.P, symbolic.Set) or not self._is_finite:
            return None
        m, k = self.count, int(np.count_nonzero(np.asarray(self._vertex)))
        if self.P.k != k or math.comb(m, k) > MOST_BATCHES:
            return None
        places, is_exact = np.arange(m), hasattr(self.P.v[0], "fraction")
        vertex = self.P.v if is_exact else _floats(self.P.v)
        return [vertex[np.where(np.isin(places, b), 0, -1)] for b in combinations(places, k)]

    def exact(self, value: Any) -> Any:
        """`contains` is exact for a ball only if its order is whole."""
        if self._vertex is None and self.P.p not in (1, 2, math.inf):
            raise Undecided
        is_rounded = self._is_finite and value.dtype == float  # as `members` gives a batch
        return self.rational(value) if is_rounded else value

    def symbolic(self, variable: Any) -> Any:
        return symbolic.any_member(variable, self.P, self.in_hull)

    def __repr__(self) -> str:
        return f"{'hull' if self.in_hull else 'points'}({self.P!r})"


class Rows(Continuum):
    """Matrices whose rows are members."""

    def __init__(self, each: Members, rows: Any) -> None:
        self.each, self.rows = each, rows
        if isinstance(rows, Real) and not (isinstance(rows, Integral) and int(rows) >= 1):
            raise ValueError(f"count must be a whole number, 1 or more, not {rows}")
        if isinstance(rows, Integral) and not isinstance(each.P, symbolic.Set):
            super().__init__((int(rows), each.count), each.lo, each.hi)

    def _rows(self, value: Any) -> Any:
        """As many as there should be, of whatever length they have."""
        x = np.asarray(value)
        x = x.reshape(self.shape) if x.size == self.count else np.atleast_2d(x)
        return x[np.arange(self.rows) % len(x)]

    def sample(self, rng: np.random.Generator) -> Any:
        return np.array([self.each.sample(rng) for _ in range(self.rows)])

    def step(self, value: Any, rng: np.random.Generator, keep_sum: bool = False) -> Any:
        x, i = np.array(value, dtype=float), rng.integers(self.rows)
        x[i] = self.each.step(x[i], rng)
        return x

    def fit(self, value: Any) -> Any:
        return np.array([self.each.fit(row) for row in self._rows(value)])

    def rational(self, value: Any) -> Any:
        return np.array([self.each.rational(row) for row in self._rows(value)])

    def exact(self, value: Any) -> Any:
        return self.each.exact(value)

    def symbolic(self, variable: Any) -> Any:
        return symbolic.any_member(variable, self.each.P, self.each.in_hull, self.rows)

    def __repr__(self) -> str:
        return f"{repr(self.each)[:-1]}, {self.rows})"


def _ranks(x: Any) -> Any:
    """0 for the largest."""
    return np.argsort(np.argsort(-x, kind="stable"))


def _fraction(x: Any) -> Fraction:
    if not getattr(x, "is_exact", True):
        raise Undecided
    return x.fraction() if hasattr(x, "fraction") else Fraction(x)


@domain_maker
def points(P: Any, count: int | None = None) -> Members | Rows:
    """The weights in P. Those of P(k) are its vertices, and the other sets are convex.

    With a `count`, the matrices of that many rows, each of which is in P.
    """
    each = Members(P, in_hull=False)
    return each if count is None else Rows(each, count)


@domain_maker
def hull(P: Any) -> Members:
    """The weights in the convex hull of P."""
    return Members(P, in_hull=True)
