"""The L_p ball about the uniform weights: its parameters, and which shape serves them."""

import math
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeAlias, final

from drotheory.arrays import Array
from drotheory.weights.ball import membership
from drotheory.weights.ball.distortion import EXACT_ORDERS, distortion, squared_ratio, transfer
from drotheory.weights.ball.exact_euclidean import ExactEuclideanBall
from drotheory.weights.ball.polytopes import CrossPolytope, Cube, Polytope
from drotheory.weights.ball.round import RoundBall
from drotheory.weights.ball.surds import Surd, to_float
from drotheory.weights.base import WeightSet
from drotheory.weights.inputs import is_exact, read_vector, to_exact, tolerance
from drotheory.weights.scalars import Number, as_written, is_opaque, norm_order, real_number

_Shape: TypeAlias = Polytope | RoundBall | ExactEuclideanBall


@final
class LpBall(WeightSet):
    """The weights that sum to 1 and lie within `radius` of the uniform ones, in the L_p norm.

    With `nonnegative` they also lie in the simplex. The default radius is the largest at which
    the whole ball does. For p = 1, 2 and ∞, Fractions stay exact wherever the answer is rational.

    In float64 the robust loss agrees with its dual bound to 1e-12 of the losses, at any scale. For
    p = 2, differences below about 1e-290 of a row's largest entry count as ties. For p other than
    1, 2 and ∞, a root is searched for in floats, which makes the host wait for a device, and
    `constraints` uses power cones. `contains` tests Fractions exactly if p is ∞ or whole up to
    1,000, except at the default radius of those other p.

    `inner_radius(q)` is always exact. `outer_radius(q)` is if p is 1 or ∞, if q is 1, p or ∞, if
    the ball is not cut, or if m <= 200. `norm(q)` is if p is 1 or ∞, if q is 0, 1 or ∞, if q = 2
    and `outer_radius(2)` is, or if p = 2 and no weight is negative. Some of these come from a
    search along one curve, which is accurate to rounding but no certificate. The rest are upper
    bounds: the least of Hölder's interpolation, a majorising vector's length, and what the uncut
    ball or the triangle inequality gives.

    For p = 1, 2 and ∞, the losses and radius may be of any ordered class that mixes with Fraction,
    and has `** Fraction`, `abs`, floor and ceiling.

    >>> from drotheory import robust_loss, worst_case_weights
    >>> robust_loss([1, 2, 3, 6], LpBall(4, math.inf))  # the mean of the larger half
    4.5
    >>> worst_case_weights([0, 0, 1, 1], LpBall(4, 2, radius=0.75))
    [0.0, 0.0, 0.5, 0.5]
    >>> LpBall(4, 2, Fraction(1, 4)).outer_radius(1)
    Fraction(1, 2)
    """

    shares_ties = True
    _in_threads = True

    def __init__(
        self, m: int, p: Number, radius: Number | None = None, nonnegative: bool = True
    ) -> None:
        super().__init__(m)
        if nonnegative not in (True, False):
            raise ValueError(f"nonnegative is {nonnegative!r}; pass True or False.")
        self.p = _order(p)
        self._nonnegative = bool(nonnegative)
        self._is_default, self._is_root = radius is None, isinstance(radius, Surd)
        if radius is None:
            self.radius = _default_radius(self.m, self.p)
        elif isinstance(radius, Surd):  # a χ² ball's, of which only the square is rational
            self._surd, self.radius = radius, radius.value()
        else:
            self.radius = _checked_radius(radius, self._nonnegative)

    @property
    def nonnegative(self) -> bool:
        """Whether the weights are confined to the simplex. A small ball is inside it anyway."""
        return self._nonnegative

    def maximiser(self, losses: Array) -> Array:
        weights = self._shape.maximiser(losses)
        # Where the ball touches a facet, rounding may leave a weight just below 0.
        return weights.clip(0, None) if self._nonnegative else weights

    def value(self, losses: Array) -> Array:
        return self._shape.value(losses)

    def exact_maximiser(self, losses: list[Number]) -> list[Number] | None:
        return self._as_written()._shape.exact_maximiser(losses)

    def exact_value(self, losses: list[Number]) -> Number | None:
        return self._as_written()._shape.exact_value(losses)

    def outer_radius(self, p: Number) -> Number:
        """RAD_p: the greatest L_p distance from the uniform weights.

        It is exact, with one exception: if m > 200 and the simplex cuts a ball with 1 < p < ∞,
        orders other than 1, ∞ and the ball's own may give an upper bound.
        """
        return self._typed(self._shape.outer_radius(_order(p)))

    def inner_radius(self, p: Number) -> Number:
        """rad_p: the radius of the largest L_p ball that the set contains. It is always exact."""
        q, m = _order(p), self.m
        if m == 1:
            return self._typed(Fraction(0))
        if self._nonnegative and self.radius >= 2:
            return self._typed(_simplex_inner_radius(m, q, like=self.radius))
        if q in EXACT_ORDERS and self.p in EXACT_ORDERS:
            inner = self._surd.times_root(1 / squared_ratio(m, q, self.p))
            if self._nonnegative:
                inner = min(inner, _simplex_inner_surd(m, q), key=lambda surd: surd.square)
            return self._typed(inner.value(like=self.radius))
        uncut = to_float(self.radius) / distortion(m, q, self.p).ratio
        return min(uncut, float(_simplex_inner_radius(m, q))) if self._nonnegative else uncut

    def norm(self, p: Number) -> Number:
        """‖P‖_p: the greatest L_p norm in the set. For p = 0 it is m.

        It is exact for orders 1 and ∞, for order 2 where `outer_radius(2)` is, for L₁ and L∞
        balls, and for L₂ balls inside the simplex. Otherwise it is an upper bound.
        """
        q = _order(p, zero=True)
        return self.m if q == 0 else self._typed(self._shape.norm(q))

    def contains(self, weights: Any) -> bool:
        """Whether one vector is in the set: up to rounding, or exactly for Fractions if p is a
        whole number or ∞."""
        vector = read_vector(weights, "weights", self.m)
        is_whole = self.p == math.inf or (self.p <= 1000 and self.p % 1 == 0)
        is_irrational = self._is_default and self.p not in EXACT_ORDERS
        if (is_exact(vector) or self._opaque) and is_whole and not is_irrational:
            p = self.p if self.p == math.inf else int(self.p)
            exact, radius = list(to_exact(vector)), self._as_written()._surd
            return membership.contains_exactly(exact, p, radius, self._nonnegative)
        size, slack = to_float(self.radius), tolerance(weights)
        return membership.contains_floats(vector, self.p, size, self._nonnegative, slack)

    def constraints(self, weights: Any) -> list[Any]:
        """cvxpy constraints on a variable of shape (m,): power cones unless p is 1, 2 or ∞."""
        radius = to_float(self.radius)
        return membership.constraints(weights, self.m, self.p, radius, self._nonnegative)

    def __repr__(self) -> str:
        fields = f"m={self.m}, p={self.p}, radius={self.radius!r}, nonnegative={self._nonnegative}"
        return f"LpBall({fields})"

    @property
    def _curved(self) -> bool:
        return bool(1 < self.p < math.inf)

    @property
    def _opaque(self) -> bool:
        return self.p in EXACT_ORDERS and is_opaque(self.radius)

    @property
    def _is_rounded(self) -> bool:
        """Whether the caller gave the radius as a float that may stand for some other number."""
        is_given = not (self._is_default or self._is_root)
        return isinstance(self.radius, float) and self.radius < math.inf and is_given

    def _typed(self, result: Number) -> Number:
        return to_float(result) if self._is_rounded else result

    def _as_written(self) -> "LpBall":
        if not self._is_rounded:
            return self
        return LpBall(self.m, self.p, as_written(self.radius), self._nonnegative)

    @cached_property
    def _surd(self) -> Surd:
        """The radius, exactly."""
        if self._is_default and self.m > 1 and self.p in EXACT_ORDERS:
            return _simplex_inner_surd(self.m, self.p)
        if is_opaque(self.radius):
            return Surd(self.radius)
        # No two points of the simplex are further apart than 2.
        return Surd(Fraction(min(self.radius, 2) if self._nonnegative else self.radius))

    @cached_property
    def _shape(self) -> _Shape:
        m, p = self.m, self.p
        if m == 1 or self.radius == 0:
            return Cube(m, self._rational(0), cut=False)
        if m == 2 and self._is_default:
            return self._simplex()
        if p in (1, math.inf):
            return self._polytope()
        return self._euclidean() if p == 2 and not self._is_rounded else self._round()

    def _rational(self, x: Number) -> Number:
        """x, in the radius's own class if that is opaque, so that its roots are not floats."""
        return self.radius * 0 + x if self._opaque else Fraction(x)

    def _simplex(self) -> Polytope:
        return Cube(self.m, self._rational(Fraction(self.m - 1, self.m)), cut=True)

    def _polytope(self) -> Polytope:
        radius = self.radius if self._is_default else self._surd.factor
        spike = self.m * (radius / 2 if self.p == 1 else radius)
        if self._nonnegative and spike >= self.m - 1:
            return self._simplex()
        shape = CrossPolytope if self.p == 1 else Cube
        return shape(self.m, radius, cut=self._nonnegative and bool(spike > 1))

    def _euclidean(self) -> _Shape:
        m, square = self.m, self._surd.square
        if self._nonnegative and m * square >= m - 1:
            return self._simplex()
        cut = self._nonnegative and bool(m * (m - 1) * square > 1)
        return ExactEuclideanBall(m, self._surd, cut)

    def _round(self) -> _Shape:
        m, radius = self.m, to_float(self.radius)
        spike = m * radius * transfer(m, self.p, 1)
        if self._nonnegative and spike >= m - 1:
            return self._simplex()
        return RoundBall(
            m, self.p, radius, self._nonnegative and not self._is_default and spike > 1
        )


def _order(p: Any, *, zero: bool = False) -> Number:
    """p, checked, as a plain int or float."""
    p = norm_order(p, zero=zero)
    if isinstance(p, int | float):
        return p
    for whole in (0, 1, 2):
        if p == whole:
            return whole
    return to_float(p)


def _checked_radius(radius: Any, nonnegative: bool) -> Number:
    radius = real_number(radius, "radius")
    if radius < 0:
        raise ValueError(
            f"radius is {radius}; pass one that is at least 0, "
            "or None for the largest ball inside the simplex."
        )
    if not nonnegative and isinstance(radius, float) and radius == math.inf:
        raise ValueError(
            "radius is inf with nonnegative=False, which is the whole hyperplane, but a weight set "
            "must be compact; pass a finite radius, or nonnegative=True for the whole simplex."
        )
    return radius


@lru_cache(maxsize=4096)
def _simplex_inner_surd(m: int, p: Number) -> Surd:
    return Surd(Fraction(1, m), 1 / squared_ratio(m, p, math.inf))


@lru_cache(maxsize=4096)
def _default_radius(m: int, p: float) -> Number:
    return _simplex_inner_radius(m, p)


def _simplex_inner_radius(m: int, p: Number, like: Number = 0) -> Number:
    """rad_p of the simplex: the distance to a facet, where one weight has lost all its 1/m."""
    if m == 1:
        return Fraction(0)
    if p in EXACT_ORDERS:
        return _simplex_inner_surd(m, p).value(like)
    return 1 / (m * transfer(m, p, 1))
