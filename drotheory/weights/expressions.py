"""The robust loss of a cvxpy expression. Importing this loads cvxpy.

Each is the dual of the maximum over the weights: a minimum over new variables, which join the
caller's problem. Where the weights are not negative, that rises with every loss, so is convex for
convex losses.
"""

import math
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.wraps import Wrap

from drotheory.arrays import Array
from drotheory.weights.ball import LpBall
from drotheory.weights.base import WeightSet
from drotheory.weights.examples import beside, proportions, read_groups, read_sample_weight
from drotheory.weights.permutahedron import Permutahedron
from drotheory.weights.risks.base import Divergence, Risk
from drotheory.weights.risks.chi_square import ChiSquare
from drotheory.weights.risks.cvar import CVaR
from drotheory.weights.risks.kl import KL, KLBall
from drotheory.weights.topk import TopK
from drotheory.weights.weighing import pooling, weighing

_MOST_REPEATS, _MOST_CONSTRAINTS = 100_000, 10**7


class RobustLoss(Wrap):  # type: ignore[misc]
    """To a solver, the dual. Its `value` is the robust loss of the losses' own value, which the
    dual matches only where it is minimised."""

    def __init__(self, dual: Any, losses: Any, evaluate: Any) -> None:
        self._losses, self._evaluate = losses, evaluate
        super().__init__(dual)

    def get_data(self) -> list[Any]:
        return [self._losses, self._evaluate]

    def copy(self, args: Any = None, id_objects: Any = None) -> Any:
        """cvxpy rebuilds a tree with new arguments on its way to a solver. It gets the dual."""
        return self if args is None else args[0]

    def name(self) -> str:
        return f"robust_loss({self._losses.name()})"

    def _value_impl(self) -> Any:
        losses = self._losses.value
        if losses is None:
            return None
        return self._evaluate(losses) if np.isfinite(losses).all() else np.full(self.shape, np.nan)


def expression(
    losses: Any, P: WeightSet | Risk, axis: int, sample_weight: Any, groups: Any, evaluate: Any
) -> Any:
    if losses.ndim > 2 or losses.is_complex():
        raise ValueError(f"losses has shape {losses.shape}; pass a real vector or matrix.")
    if not losses.is_convex():
        raise ValueError(
            f"The losses are {losses.curvature.lower()} by cvxpy's rules; "
            "pass a convex or affine expression."
        )
    m = losses.shape[axis]
    weights = read_sample_weight(sample_weight, m)
    weighing(P, m, weights, None)  # which refuses weights for a set
    weights = np.ones(m) if weights is None else beside(weights, None)
    labels = None if groups is None else beside(read_groups(groups, m), None, as_floats=False)
    pool, masses = pooling(weights, labels)
    rows = [losses] if losses.ndim == 1 else list(losses if axis % 2 else losses.T)
    is_plain = labels is None and len(masses) == m
    duals = [_dual(x if is_plain else pool @ x, P, masses) for x in rows]
    return RobustLoss(duals[0] if losses.ndim == 1 else cp.hstack(duals), losses, evaluate)


def _dual(x: Any, P: WeightSet | Risk, masses: Array) -> Any:
    if isinstance(P, Divergence) and P._extreme is not None:
        P = CVaR(P._extreme)
    q = proportions(masses)
    if isinstance(P, CVaR):
        return _cvar(x, q, float(P.alpha))
    if isinstance(P, ChiSquare):
        return _chi_square(x, q, P)
    if isinstance(P, KL):
        return _kl(x, q, P)
    if isinstance(P, Risk) and (q == q[0]).all():
        return _of_set(x, P.at(len(q)))
    if (masses % 1).any() or (isinstance(P, Risk) and masses.sum() > _MOST_REPEATS):
        raise ValueError(
            "A spectral risk is a cvxpy expression only for whole sample weights that sum to at "
            f"most {_MOST_REPEATS:,}; round them, or add up multiples of CVaR."
        )
    m = int(masses.sum())
    repeated = x if m == len(q) else x[np.arange(len(q)).repeat(masses.astype(int))]
    return _of_set(repeated, P.at(m) if isinstance(P, Risk) else P)


def _cvar(x: Any, q: Array, alpha: float) -> Any:
    if alpha == 1:
        return q @ x
    if alpha <= q.min():
        return cp.max(x)
    k = alpha * len(q)
    if (q == q[0]).all() and abs(k - round(k)) <= 1e-15 * k:
        return cp.sum_largest(x, round(k)) / round(k)
    level = cp.Variable()
    return level + (q / alpha) @ cp.pos(x - level)


def _chi_square(x: Any, q: Array, risk: ChiSquare) -> Any:
    level = cp.Variable()
    excess = cp.multiply(np.sqrt(q), cp.pos(x - level))
    if risk.coherent:
        return level + math.sqrt(1 + 2 * risk.rho) * cp.norm(excess, 2)
    price = float(risk.penalty)
    return level + price / 2 + cp.sum_squares(excess) / (2 * price)


def _kl(x: Any, q: Array, risk: KL) -> Any:
    """At the minimum, each of `tilted` is the price times p/q, times `units`.

    With uneven q, both p and p/q span too many digits for a solver. Units of √q halve them.
    """
    if risk.coherent and risk.rho >= -math.log(q.min()):
        return cp.max(x)
    price = cp.Variable() if risk.coherent else float(risk.penalty)
    tilted, units = cp.Variable(len(q)), np.sqrt(q)
    level = cp.max(x + cp.rel_entr(price, tilted) + price * np.log(units))
    return level + (q / units) @ tilted + (float(risk.rho or 0) - 1) * price


def _of_set(x: Any, P: WeightSet) -> Any:
    if isinstance(P, TopK):
        return _cvar(x, np.full(P.m, 1 / P.m), float(P.k / P.m))
    if isinstance(P, KLBall):
        return _kl(x, np.full(P.m, 1 / P.m), KL(P.rho))
    # A small ball is inside the simplex without being told to be.
    is_rising = P.nonnegative or P.value(-np.eye(1, P.m)[0]) <= 1e-12 / P.m
    if not (is_rising or x.is_affine()):
        raise ValueError(
            f"{P!r} has negative weights, so its robust loss of convex losses need not be convex; "
            "pass affine losses, or a set inside the simplex."
        )
    if isinstance(P, Permutahedron):
        return _sorted_product(x, P._ascending.clip(0) if is_rising else P._ascending)
    if not is_rising:
        return _of_affine(x, P)
    above = cp.Variable(P.m)
    return _of_affine(above, P) + cp.max(x - above)


def _sorted_product(x: Any, v: Array) -> Any:
    """A sorting network has fewer constraints, but fills a solver's factors, and is no faster."""
    if len(v) * (levels := len(np.unique(v))) > _MOST_CONSTRAINTS:
        raise ValueError(
            f"{len(v):,} losses × {levels:,} distinct weights is more than {_MOST_CONSTRAINTS:,} "
            "constraints; use fewer distinct weights, or drotheory.estimators for a linear model."
        )
    return cp.dotsort(x, v)


def _of_affine(x: Any, P: WeightSet) -> Any:
    """For a ball, this ignores the simplex: raising the losses first does the cutting."""
    if isinstance(P, LpBall):
        radius = float(min(P.radius, 2) if P.nonnegative else P.radius)
        return cp.mean(x) + (radius * _dual_norm(x - cp.Variable(), P.p) if radius else 0)
    weights = cp.Variable(P.m)
    return cp.suppfunc(weights, P.constraints(weights))(x)


def _dual_norm(x: Any, p: float) -> Any:
    if p in (1, 2, math.inf):
        return cp.norm(x, {1: math.inf, 2: 2, math.inf: 1}[p])
    return cp.pnorm(x, p / (p - 1), approx=False)  # power cones, which do not round p
