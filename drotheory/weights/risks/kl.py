"""The Kullback–Leibler ball and penalty."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from drotheory.arrays import Array
from drotheory.weights.ball import LpBall
from drotheory.weights.ball.surds import to_float
from drotheory.weights.base import WeightSet
from drotheory.weights.formulations import require_shape
from drotheory.weights.inputs import read_vector, tolerance
from drotheory.weights.norms import float_norm
from drotheory.weights.risks import tilting
from drotheory.weights.risks.base import Divergence
from drotheory.weights.risks.cvar import CVaR
from drotheory.weights.scalars import Number, norm_order


class KL(Divergence):
    """The weights with Σ p ln(p/q) <= rho, or that divergence charged at `penalty`.

    The ball gives the entropic value at risk, which is the maximum once rho reaches −ln of the
    greatest loss's base weight. The penalty gives penalty · ln Σ q exp(loss / penalty).

    >>> from drotheory import robust_loss
    >>> round(robust_loss([0, 1], KL(0.1)), 6), robust_loss([0, 1], KL(0.7))
    (0.719795, 1.0)
    """

    def _set(self, m: int) -> WeightSet:
        if self._extreme is not None or m == 1:
            return CVaR(self._extreme or 0).at(m)
        return KLBall(m, self.rho)

    def maximiser(self, losses: Array, q: Array) -> Array:
        if self._extreme is not None:
            return CVaR(self._extreme).maximiser(losses, q)
        if self.coherent:
            return tilting.ball_maximiser(losses, q, _radius(self.rho))
        return tilting.penalised_maximiser(losses, q, to_float(self.penalty))

    def value(self, losses: Array, q: Array) -> Array:
        if self._extreme is not None:
            return CVaR(self._extreme).value(losses, q)
        if self.coherent:
            return tilting.ball_value(losses, q, _radius(self.rho))
        return tilting.penalised_value(losses, q, to_float(self.penalty))

    def exact_maximiser(self, losses: list[Number], q: list[Number]) -> list[Number] | None:
        """Only the mean and the maximum are rational."""
        if self._extreme is not None:
            return CVaR(self._extreme).exact_maximiser(losses, q)
        top = max(losses)
        mass = sum(share for x, share in zip(losses, q, strict=True) if x == top)
        if mass == 1 or (self.coherent and _surely_reaches(self.rho, mass)):
            return CVaR(0).exact_maximiser(losses, q)
        return None


class KLBall(WeightSet):
    """`KL(rho).at(m)`, for m > 1 and 0 < rho < ∞. Radii and norms are exact for orders 1 and ∞,
    except the inner radius. The rest are bounds, on the safe side."""

    shares_ties = True
    _in_threads = True

    def __init__(self, m: int, rho: Number) -> None:
        super().__init__(m)
        self.rho = rho

    @property
    def _curved(self) -> bool:
        return True

    @property
    def nonnegative(self) -> bool:
        return True

    def maximiser(self, losses: Array) -> Array:
        return tilting.ball_maximiser(losses, None, _radius(self.rho))

    def value(self, losses: Array) -> Array:
        return tilting.ball_value(losses, None, _radius(self.rho))

    def exact_maximiser(self, losses: list[Number]) -> list[Number] | None:
        return KL(self.rho).exact_maximiser(losses, [Fraction(1, self.m)] * self.m)

    def outer_radius(self, p: Number) -> float:
        p, deviations = float(norm_order(p)), self._envelope - 1 / self.m
        bound = float_norm(deviations, p)
        if p in (1, math.inf):
            return bound
        # Each term of the divergence is at least (p − q)² / (2 max(p, q)). Then Hölder.
        length = math.sqrt(2 * _radius(self.rho) * self._envelope[0])
        end = 1 if p < 2 else math.inf
        share = (1 / p - 1 / end) / (1 / 2 - 1 / end)
        return min(bound, float(length**share * float_norm(deviations, end) ** (1 - share)))

    def inner_radius(self, p: Number) -> float:
        """That of a χ² ball inside, since the divergence is at most ln(1 + m ‖p − q‖²)."""
        square = math.expm1(min(_radius(self.rho), math.log(self.m))) / self.m
        return float(LpBall(self.m, 2, math.sqrt(square)).inner_radius(p))

    def norm(self, p: Number) -> Number:
        p = float(norm_order(p, zero=True))
        if p in (0, 1):
            return 1 if p else self.m
        uniform, reach = self.m ** (1 / p - 1), self.outer_radius(p)
        by_radius = math.hypot(uniform, reach) if p == 2 else uniform + reach
        return min(float_norm(self._envelope, p), by_radius)

    def contains(self, weights: Any) -> bool:
        """Membership up to rounding, for Fractions too."""
        from scipy.special import kl_div

        w, slack = read_vector(weights, "weights", self.m).astype(float), tolerance(weights)
        if abs(w.sum() - 1) > slack or w.min() < -slack * w.max():
            return False
        # A step of `slack` towards the centre absorbs rounding, whatever the radius.
        divergence = kl_div(1 + (1 - slack) * (self.m * w.clip(0, None) - 1), 1).mean()
        return bool(divergence <= _radius(self.rho) + slack**2 + 1e-15)

    def constraints(self, weights: Any) -> list[Any]:
        import cvxpy as cp

        require_shape(weights, self.m)
        entropy = cp.sum(cp.entr(self.m * weights)) / self.m
        return [cp.sum(weights) == 1, weights >= 0, entropy >= -_radius(self.rho)]

    @cached_property
    def _envelope(self) -> Array:
        """Weights that majorise the ball's: the first k hold as much as any k can."""
        base = np.arange(1, self.m) / self.m
        return np.diff(most_mass(base, _radius(self.rho)), prepend=0, append=1).clip(0, None)


def most_mass(base: Array, rho: float) -> Array:
    """The most weight that the ball can put on events of these base weights, in (0, 1).

    The divergence of two points is convex, so Newton's method comes down on its root from above.
    """
    rest = 1 - base
    is_full = -np.log(base) <= rho * (1 + 1e-13)
    room = rest * (1 - 2.0**-50)
    gain = np.minimum(math.sqrt(rho / 2), room)  # Pinsker's inequality
    active = np.flatnonzero(~is_full)
    while len(active):
        g, b, r = gain[active], base[active], rest[active]
        up, down = np.log1p(g / b), np.log1p(-g / r)
        step = (((b + g) * up + (r - g) * down - rho) / (up - down)).clip(0, g / 2)
        gain[active] = g - step
        active = active[step > 1e-14 * (b + g)]
    return np.where(is_full, 1, base + gain)


def _radius(rho: Number) -> float:
    """Past 1,000 every ball about weights in floats is the simplex."""
    return min(max(to_float(rho), 1e-300), 1000.0)


def _surely_reaches(rho: Number, mass: Number) -> bool:
    """Whether rho > −ln mass, by more than floats could be wrong."""
    return _radius(rho) > 1e-12 - math.log(max(float(mass), 1e-300)) and float(mass) > 1e-300
