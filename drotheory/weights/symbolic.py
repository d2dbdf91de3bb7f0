"""The robust loss in a claim's formula: a supremum over a set, and what is taken as known of sets.

The engine hands each function here its `regions`, which makes terms and takes lines, so this
imports nothing of it. Every axiom below is trusted by the proofs that use it.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from types import FunctionType
from typing import Any, TypeAlias

import numpy as np

from drotheory.weights import loss
from drotheory.weights.base import WeightSet
from drotheory.weights.risks.chi_square import ChiSquare
from drotheory.weights.risks.cvar import CVaR
from drotheory.weights.topk import TopK

Term: TypeAlias = Any


class Region:
    """What a set's term means on numbers. The points of P(k) are its vertices."""

    def __init__(self, P: WeightSet) -> None:
        self.P = P

    def maximiser(self, direction: Any) -> Any:
        direction = np.array(direction, dtype=float)
        if not isinstance(self.P, TopK):
            return self.P.maximiser(direction)
        return self.P.v.astype(float)[np.argsort(np.argsort(-direction))]

    def holds(self, x: Any, in_hull: bool) -> bool:
        x = np.array(x, dtype=float)
        if in_hull or not isinstance(self.P, TopK):
            return self.P.contains(x)
        return bool(abs(x - self.maximiser(x)).max() <= 1e-9)


class Set:
    """A compact symmetric set of m weights that sum to 1. Its public methods are a WeightSet's."""

    def __init__(self, regions: Any, term: Term, m: Term, signed: bool) -> None:
        self._regions, self._term, self._m, self._signed = regions, term, m, signed
        self._B = B = regions.build
        self._points, self._hull = (B.term(op, term, m) for op in ("points", "hull"))
        self._uniform = B.div(1, m)
        self._parts = {"_region": term}

    @property
    def m(self) -> Any:
        return self._regions.value(self._m, is_whole=True)

    def _sum(self, body: Callable[[Term], Term]) -> Term:
        return self._B.binder("sum", self._B.below(self._m), body)

    def _each(self, body: Callable[[Term], Term]) -> Term:
        return self._B.binder("all", self._B.below(self._m), body)

    def _vector(self, body: Callable[[Term], Term]) -> Term:
        return self._B.binder("array", self._B.below(self._m), body)

    def _sums_to_one(self, p: Term) -> Term:
        return self._B.eq(self._sum(partial(self._B.entry, p)), 1)

    def _is_nonnegative(self, p: Term) -> Term:
        return self._each(lambda i: self._B.le(0, self._B.entry(p, i)))

    def _of_hull(self, truth: Callable[[Term], Term]) -> None:
        self._regions.axiom(self._B.binder("all", self._hull, truth))

    def _suffices(self, *conditions: Callable[[Term], Term]) -> None:
        B = self._B

        def is_inside(q: Term) -> Term:
            premises = (condition(q) for condition in (self._sums_to_one, *conditions))
            return B.implies(B.both(*premises), B.within(q, self._hull))

        vectors = B.term("arrays", B.term("reals", B.infinity(-1), B.infinity(1)), self._m)
        self._regions.axiom(B.binder("all", vectors, is_inside))

    def _state(self) -> "Set":
        """The hull holds every average of a point's permutations, such as these two."""
        B, m = self._B, self._m

        def others(p: Term) -> Term:
            mean = self._vector(lambda i: B.div(B.sub(1, B.entry(p, i)), B.sub(m, 1)))
            return B.within(mean, self._hull)

        self._of_hull(self._sums_to_one)
        self._regions.axiom(B.within(self._vector(lambda _: self._uniform), self._hull))
        if self._signed:
            self._regions.axiom(B.implies(B.le(2, m), B.binder("all", self._hull, others)))
        else:
            self._of_hull(self._is_nonnegative)
        return self

    def _exactly(self, condition: Callable[[Term], Term]) -> "Set":
        """The hull is the part of the simplex that meets this."""
        self._state()._of_hull(condition)
        self._suffices(self._is_nonnegative, condition)
        return self

    def _size(self, name: str, order: Any) -> Term:
        def meaning(region: Region) -> Any:
            return float(getattr(region.P, name)(order))

        size = self._regions.apply(f"{name}_{order}", meaning, self._term)
        # Weights that sum to 1 are not all 0.
        self._regions.axiom((self._B.lt if name == "norm" else self._B.le)(0, size))
        return size

    def _within(self, p: Term, centre: Any, order: Any, size: Term) -> list[Term]:
        """That ‖p − centre‖ ≤ size, which is not negative, in each of its useful forms."""
        B = self._B

        def away(i: Term) -> Term:
            return B.sub(B.entry(p, i), centre)

        if order == math.inf:
            return [self._each(lambda i: B.le(B.term("abs", away(i)), size))]
        total = self._sum(
            lambda i: B.power(away(i) if order == 2 else B.term("abs", away(i)), order)
        )
        root = B.le(B.power(total, 1 / Fraction(order)), size)
        return [root] if order == 1 else [B.le(total, B.power(size, order)), root]

    def _bounding(self, name: str, centre: Any, order: Any) -> Any:
        size = self._size(name, order)
        for form in range(1 if order in (1, math.inf) else 2):
            self._of_hull(lambda p, form=form: self._within(p, centre, order, size)[form])  # type: ignore[misc]
        return self._regions.value(size)

    def _order(self, p: Any, *others: int) -> Any:
        order = self._regions.constant(p)
        if not (order >= 1 or order in others):
            raise ValueError(f"p is {order}, which gives no norm; pass 1 <= p <= math.inf.")
        return order

    def norm(self, p: Any) -> Any:
        B, order = self._B, self._order(p, 0)
        if order:
            return self._bounding("norm", 0, order)
        size = self._size("norm", 0)

        def is_sparse(p: Term) -> Term:
            return B.le(self._sum(lambda i: B.indicator(B.negated(B.eq(B.entry(p, i), 0)))), size)

        self._regions.axiom(B.binder("all", self._points, is_sparse))
        return self._regions.value(size)

    def outer_radius(self, p: Any) -> Any:
        return self._bounding("outer_radius", self._uniform, self._order(p))

    def inner_radius(self, p: Any) -> Any:
        size = self._size("inner_radius", order := self._order(p))
        self._suffices(lambda q: self._within(q, self._uniform, order, size)[0])
        return self._regions.value(size)

    def _supremum(self, losses: Term) -> Term:
        return self._B.binder("max", self._points, partial(self._dot, losses))

    def _dot(self, losses: Term, p: Term) -> Term:
        return self._sum(lambda i: self._B.mul(self._B.entry(p, i), self._regions.entry(losses, i)))

    def _worst(self, losses: Term) -> Term:
        p = self._regions.apply("worst_case_weights", _worst, losses, self._term, sort="vector")
        self._regions.axiom(self._B.within(p, self._hull))
        self._regions.axiom(self._B.eq(self._dot(losses, p), self._supremum(losses)))
        return p

    def _at(self, m: Term) -> "Set":
        self._regions.defined(self._B.eq(m, self._m))
        return self


class _Risk:
    """It has a set for each m."""

    def __init__(self, regions: Any, make: Callable[..., Set], name: str, parameter: Term) -> None:
        self._regions, self._at = regions, partial(make, regions, parameter)
        setattr(self, name, regions.value(parameter))

    def at(self, m: Any) -> Set:
        return self._at(_count(self._regions, m))


def _worst(losses: Any, region: Region) -> Any:
    return tuple(loss.worst_case_weights(np.array(losses, dtype=float), region.P))


def _count(regions: Any, m: Any) -> Term:
    m = regions.whole(m)
    regions.defined(regions.build.le(1, m))
    return m


def _named(regions: Any, make: Callable[..., WeightSet], name: str, *parameters: Term) -> Term:
    def meaning(*values: Any) -> Region:
        try:
            return Region(make(*values))
        except ValueError:  # every term has a value, and no axiom speaks of this one
            return Region(TopK(max(int(values[0]), 1), 1))

    return regions.apply(name, meaning, *parameters, sort="set")


def _capped(P: Set, k: Term) -> Set:
    """No weight is above 1/k."""
    B = P._B
    return P._exactly(lambda p: P._each(lambda i: B.le(B.mul(k, B.entry(p, i)), 1)))


def _top_k(regions: Any, m: Any, k: Any) -> Set:
    B, m, size = regions.build, _count(regions, m), regions.number(k)
    regions.defined(B.both(B.lt(0, size), B.le(size, m)))
    term = _named(regions, lambda m, k: TopK(int(m), k), "TopK", m, size)
    P = _capped(Set(regions, term, m, signed=False), size)

    def is_batch(p: Term) -> Term:
        return P._each(lambda i: B.eq(B.mul(size, B.power(B.entry(p, i), 2)), B.entry(p, i)))

    if regions.is_whole(k):
        regions.axiom(B.binder("all", P._points, is_batch))
    P.k = regions.value(size, is_whole=regions.is_whole(k))  # type: ignore[attr-defined]
    return P


def _cvar(regions: Any, alpha: Any) -> _Risk:
    B, alpha = regions.build, regions.number(alpha)
    regions.defined(B.both(B.le(0, alpha), B.le(alpha, 1)))
    return _Risk(regions, _cvar_set, "alpha", alpha)


def _cvar_set(regions: Any, alpha: Term, m: Term) -> Set:
    term = _named(regions, lambda m, alpha: CVaR(alpha).at(int(m)), "CVaR", m, alpha)
    return _capped(Set(regions, term, m, signed=False), regions.build.mul(alpha, m))


def _chi_square(regions: Any, rho: Any = None, *, penalty: Any = None) -> _Risk:
    if penalty is not None:
        regions.refuse("a penalty is no supremum over a set: give ChiSquare a radius")
    regions.defined(regions.build.le(0, rho := regions.number(rho)))
    return _Risk(regions, _chi_square_set, "rho", rho)


def _chi_square_set(regions: Any, rho: Term, m: Term) -> Set:
    term = _named(regions, lambda m, rho: ChiSquare(rho).at(int(m)), "ChiSquare", m, rho)
    B, P = regions.build, Set(regions, term, m, signed=False)

    def is_near(p: Term) -> Term:
        squares = P._sum(lambda i: B.power(B.sub(B.entry(p, i), P._uniform), 2))
        return B.le(B.mul(m, squares), B.mul(2, rho))

    return P._exactly(is_near)


def _weighing(
    of: Callable[[Set, Term], Term],
    regions: Any,
    losses: Any,
    P: Any,
    axis: int | None = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
) -> Any:
    if sample_weight is not None or groups is not None or not isinstance(P, Set | _Risk):
        regions.refuse(
            "a robust loss is a supremum over weight_sets, TopK, CVaR and ChiSquare alone, "
            "with no sample_weight or groups"
        )

    def of_row(row: Term, m: Term) -> Term:
        regions.defined(regions.build.le(1, m))
        return of(P._at(m), row)

    return regions.along(losses, axis, of_row)


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    loss.robust_loss: partial(_weighing, Set._supremum),
    loss.worst_case_weights: partial(_weighing, Set._worst),
    TopK: _top_k,
    CVaR: _cvar,
    ChiSquare: _chi_square,
}


def stand_in(x: Any, regions: Any) -> Any:
    """What stands in a formula for one of our functions, classes, sets or risks, or None."""
    if isinstance(x, type | FunctionType):
        return partial(_FUNCTIONS[x], regions) if x in _FUNCTIONS else None
    if type(x) is TopK:
        return _top_k(regions, x.m, x.k)
    return _FUNCTIONS[type(x)](regions, **x._parameters) if type(x) in _FUNCTIONS else None


def any_set(variable: Any, m: Any, signed: bool) -> Any:
    """The value of a variable that ranges over every set."""
    regions = variable.regions
    P = Set(regions, regions.unknown(variable, "_region"), _count(regions, m), signed)
    return regions.held(P._state())


def any_member(variable: Any, P: Any, in_hull: bool, rows: Any = None) -> Any:
    """The value of a variable in the points or the hull of a set, or of so many rows that are."""
    regions = variable.regions
    if not isinstance(P := stand_in(P, regions) or P, Set):
        regions.refuse("points and hull have a formula for weight_sets, TopK and risk.at(m) alone")
    return regions.member(variable, P._hull if in_hull else P._points, rows)
