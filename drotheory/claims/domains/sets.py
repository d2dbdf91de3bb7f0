"""Every symmetric set of weights, as a domain.

On numbers a set is one of the library's, so a claim tests their code. Any symmetric set is a union
of sets P(v), and P(k) and the balls are there as the paper uses them. In a proof it is any compact
symmetric set.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np

import drotheory as dro
from drotheory import verify as v
from drotheory.verify.extending import Continuum, Unprovable, domain_maker, parsed, written_as
from drotheory.weights import symbolic

#: How far from 0 the search takes a weight or a radius, until it is told to go farther.
NEAR, FAR = 12, 10**4
TOP_K, PERMUTAHEDRON = 0, 1
#: The kinds that follow those two: a ball's order, and whether the simplex cuts it.
BALLS = [(p, nonnegative) for nonnegative in (True, False) for p in (2, 1, math.inf)]


class WeightSets(Continuum):
    """A set's coordinates are its kind, its k or its radius, and the entries of a vertex."""

    def __init__(self, m: Any, signed: bool, has_balls: bool) -> None:
        self.m, self.signed, self.has_balls = m, signed, has_balls
        self._kinds = 2 + has_balls * (6 if signed else 3)
        self._limit = NEAR
        if isinstance(m, Integral):  # and not a symbol
            if m < 1:
                raise ValueError(f"a weight set has 1 weight or more, not {m}")
            super().__init__((int(m) + 2,), -math.inf if signed else 0, math.inf)
        elif isinstance(m, Real):
            raise ValueError(f"m must be a whole number, not {m}")

    def _vertices(self, limit: float) -> Any:
        lo, hi = (-limit, limit) if self.signed else (0, 1)
        return v.vectors(self.m, lo, hi, total=1)

    def reach(self) -> tuple[float, float]:
        return -self._limit if self.signed else 0, max(self._limit, self.m)

    def farther(self) -> "WeightSets":
        far = WeightSets(self.m, self.signed, self.has_balls)
        far._limit = FAR
        return far

    def sample(self, rng: np.random.Generator) -> Any:
        is_ball = self.has_balls and rng.random() < 0.3
        kind = int(rng.integers(2, self._kinds) if is_ball else rng.integers(2))
        if rng.random() < 0.05:
            return self._made(TOP_K, self.m, None)  # the uniform weights alone
        if kind == PERMUTAHEDRON:
            return self._made(kind, 0, self._vertex(rng))
        return self._made(kind, self._sizes(kind).sample(rng), None)

    def _vertex(self, rng: np.random.Generator) -> Any:
        """Often of two levels, as extreme cases are."""
        box = self._vertices(self._limit)
        if self.m == 1 or rng.random() < 0.6:
            return box.sample(rng)
        few = 1 if rng.random() < 0.5 else int(rng.integers(1, self.m))
        level = rng.uniform(*box.reach()) / few
        return box.fit(np.repeat([level, (1 - few * level) / (self.m - few)], [few, self.m - few]))

    def _sizes(self, kind: int) -> Any:
        if kind == TOP_K:
            return v.integers(1, self.m)
        return v.reals(0, 2 if BALLS[kind - 2][1] else self._limit)

    def step(self, value: Any, rng: np.random.Generator, keep_sum: bool = False) -> Any:
        if rng.random() < 0.2:
            return self.sample(rng)
        kind, size, vertex = self._parts(value)
        if kind == PERMUTAHEDRON:
            return [kind, size, *self._vertices(self._limit).step(np.array(vertex, float), rng)]
        sizes = self._sizes(kind)
        return [kind, sizes.fit(sizes.step(size, rng)), *vertex]

    def coordinates(self, value: Any) -> Any:
        kind, size, vertex = self._parts(value)
        return np.array([kind, size, *vertex], dtype=object)

    def _parts(self, value: Any) -> tuple[int, Any, Any]:
        """Of a set, of its record, or of coordinates, for this m."""
        if isinstance(value, Mapping):
            value = {"call": value.get("call"), "arguments": parsed(value.get("arguments"))}
        uniform = [Fraction(1, self.m)] * self.m
        match getattr(value, "_written", value):
            case {"call": "TopK", "arguments": [_, k]}:
                k = min(max(round(k), 1), self.m)
                return TOP_K, k, [Fraction(1, k)] * k + [0] * (self.m - k)
            case {"call": "Permutahedron", "arguments": [vertex]}:
                return PERMUTAHEDRON, 0, np.resize(np.array(vertex, object), self.m)
            case {
                "call": "LpBall",
                "arguments": [_, 1 | 2 | math.inf | "inf" as p, radius, nonnegative],
            }:
                kind = 2 + BALLS.index((float(p), nonnegative or not self.signed))
                return min(kind, self._kinds - 1), radius, uniform
            case np.ndarray() | list() if np.shape(value) == self.shape:
                return min(max(round(value[0]), 0), self._kinds - 1), value[1], value[2:]
        if isinstance(value, dro.WeightSet):
            return self._parts(_call_of(value))
        return TOP_K, self.m, uniform

    def fit(self, value: Any) -> Any:
        return value if self._has(value) else self._nearest(value, is_exact=False)

    def _has(self, value: Any) -> bool:
        """Whether `fit` made it: a descent fits every variable at each step."""
        return getattr(value, "_fitted", None) == self._key()

    def _key(self) -> tuple[Any, ...]:
        return self.m, self.signed, self.has_balls, self._limit

    def rational(self, value: Any) -> Any:
        return self._nearest(value, is_exact=True)

    def _nearest(self, value: Any, is_exact: bool) -> Any:
        kind, size, vertex = self._parts(value)
        if kind == PERMUTAHEDRON:
            box = self._vertices(math.inf if is_exact else self._limit)
            vertex = box.rational(list(vertex)) if is_exact else box.fit(np.array(vertex, float))
        elif kind == TOP_K:
            size = v.integers(1, self.m).fit(size)
        else:
            size = max(Fraction(size), 0) if is_exact else min(max(float(size), 0.0), self._limit)
        return self._made(kind, size, vertex, is_exact)

    def _made(self, kind: int, size: Any, vertex: Any, is_exact: bool = False) -> Any:
        if kind == TOP_K:
            P = written_as(dro.TopK, self.m, size)
        elif kind == PERMUTAHEDRON:
            P = written_as(dro.Permutahedron, vertex)
        else:
            p, nonnegative = BALLS[kind - 2]
            P = written_as(dro.LpBall, self.m, p, size, nonnegative)
        P._fitted = None if is_exact else self._key()
        return P

    def exact(self, value: Any) -> Any:
        """A new set, which has kept nothing from a run. With a whole k, roots would be floats."""
        if isinstance(value, dro.TopK):
            return dro.TopK(self.m, Fraction(value.k))
        return type(value)(*value._written["arguments"])

    def generic(self, unknowns: Any) -> Any:
        raise Unprovable("a claim over every set is proved only from its formula: see v.formula")

    def symbolic(self, variable: Any) -> Any:
        return symbolic.any_set(variable, self.m, self.signed)

    def __repr__(self) -> str:
        name = "weight_sets" if self.has_balls else "polytopes"
        return f"{name}({self.m}{', signed=True' * self.signed})"


def _call_of(P: Any) -> dict[str, Any]:
    """Of a set that a user gives as a witness."""
    if isinstance(P, dro.LpBall) and P.p in (1, 2, math.inf):
        return {"call": "LpBall", "arguments": [P.m, P.p, P.radius, P.nonnegative]}
    if isinstance(P, dro.TopK) and P.k % 1 == 0:
        return {"call": "TopK", "arguments": [P.m, P.k]}
    if isinstance(P, dro.TopK | dro.Permutahedron):
        return {"call": "Permutahedron", "arguments": [P.v]}
    raise ValueError(f"{P!r} has no exact form: give a polytope, or a ball with p = 1, 2 or inf")


@domain_maker
def weight_sets(m: int, signed: bool = False) -> WeightSets:
    """Every compact symmetric set of m weights that sum to 1: in the simplex, unless `signed`.

    >>> @v.claim(m=v.integers(2, 4), P=lambda m: weight_sets(m), x=lambda m: v.vectors(m, 0, 1))
    ... def below_the_mean(P, x):
    ...     return v.le(dro.robust_loss(x, P), x.mean())
    >>> v.check(below_the_mean).witness["P"]
    TopK(m=2, k=1)
    """
    return WeightSets(m, bool(signed), has_balls=True)


@domain_maker
def polytopes(m: int, signed: bool = False) -> WeightSets:
    """The sets P(k) and P(v) alone."""
    return WeightSets(m, bool(signed), has_balls=False)
