"""A lower bound on the optimum, from a point of the dual problem that is checked to be feasible.

Such a point is weights p in the risk's set, slopes s that the loss can have, and coefficients u
with featuresᵀ(p·s) + ridge·u = 0. Newton's method only proposes it. The check takes products with
the features alone, so a bad proposal gives a weak bound or none, and never a false one.
"""

import math

import numpy as np

from drotheory.arrays import Array
from drotheory.estimators.curvature import Factored, Implicit
from drotheory.estimators.frames import EPS
from drotheory.estimators.losses import Local
from drotheory.estimators.problem import Point, Problem
from drotheory.estimators.smoothing import overweight

_ROUNDING = 64 * EPS  # of a sum, as a share of its terms' sizes
_REFINEMENTS = 6


def lower_bound(problem: Problem, point: Point, hessian: Factored | Implicit, goal: float) -> float:
    """No loss is below 0, so 0 is a bound if no proposal passes. `goal` is the gap sought."""
    bound = _refined(problem, point, hessian, point.local, goal)
    # Examples that a plane separates have errors that only tend to 0, and the dual needs 0.
    faint = point.p * abs(point.local.errors) < 1e-11 * point.linear
    if bound <= 0 and faint.any():
        local = point.local._replace(errors=np.where(faint, 0, point.local.errors))
        bound = _refined(problem, point, hessian, local, goal)
    return bound / (1 + overweight(problem.risk, point.weights.p, problem.q))


def _refined(
    problem: Problem, point: Point, hessian: Factored | Implicit, local: Local, goal: float
) -> float:
    """Newton steps from these errors, with p held still, predict the slopes."""
    errors, u = local.errors, point.theta
    forces = point.p[:, None] * problem.loss.slopes(errors)
    residual = problem.features.T @ forces + problem.ridge * u
    sizes, bound = abs(problem.features), 0.0
    solver = hessian.frame if isinstance(hessian, Factored) else hessian
    for _ in range(_REFINEMENTS):
        step = solver.newton_step(residual)
        errors, u = _predicted(problem, local, errors, step, sizes), u + step
        forces = point.p[:, None] * problem.loss.slopes(errors)
        residual, terms = _imbalance(problem, forces, u, sizes)
        is_rounding = abs(residual) <= _ROUNDING * terms
        if isinstance(solver, Implicit):
            # No flat direction is known, so the ridge pays for its equations' rounding too.
            residual[-1, is_rounding[-1]] = 0
            value = _dual_value(problem, point, errors, u, residual, EPS * terms)
            bound = max(bound, value)
            balanced = _dual_value(problem, point, errors, u, 0 * residual, EPS * terms)
            if value > 0 and abs(balanced - value) <= goal / 20:  # no better solve would help
                break
        else:
            residual[is_rounding] = 0
            residual.flat[solver.spare] = 0  # the flat directions' equations stand for theirs
            if _is_balanced_along(solver.flat, problem, forces, u, sizes):
                bound = max(bound, _dual_value(problem, point, errors, u, residual, 0))
        if not residual.any():
            break
    return bound


def _predicted(problem: Problem, local: Local, errors: Array, step: Array, sizes: Array) -> Array:
    """An example that a coefficient fits alone needs an error of exactly 0, not of rounding."""
    moved = errors + problem.loss.change(local, problem.logits(step))
    reach = problem.loss.rates(local) * (sizes @ abs(step)).max(1)
    return np.where(abs(moved) <= 1e-11 * abs(errors) + _ROUNDING * reach, 0, moved)


def _imbalance(problem: Problem, forces: Array, u: Array, sizes: Array) -> tuple[Array, Array]:
    """The left side of each equation, and the size of its terms."""
    pull = problem.ridge * u
    terms = sizes.T @ abs(forces).sum(1, keepdims=True) + abs(pull)
    return problem.features.T @ forces + pull, terms


def _is_balanced_along(
    flat: Array, problem: Problem, forces: Array, u: Array, sizes: Array
) -> bool:
    """A direction may only seem flat beside wild examples, so their rounding is no excuse."""
    if not flat.size:
        return True
    steps, pull = flat.reshape(*u.shape, -1), problem.ridge * u
    residual = np.tensordot(forces, np.tensordot(problem.features, steps, 1))
    residual += np.tensordot(pull, steps)
    usual = np.array([np.quantile(x[x > 0], 0.25) if x.any() else 0 for x in sizes.T])
    strengths = abs(forces).sum(1)
    terms = strengths @ np.minimum(sizes, 1e6 * usual) + problem.offsets * strengths.sum() / 16
    allowed = _ROUNDING * np.tensordot(terms[:, None] + abs(pull), abs(steps))
    return bool((abs(residual) <= allowed).all())


def _dual_value(
    problem: Problem, point: Point, errors: Array, u: Array, residual: Array, blur: Array
) -> float:
    """The point's own value less the Fenchel–Young gaps. A ridge's u takes up any residual."""
    if residual[problem.ridge[:, 0] == 0].any():
        return -math.inf
    root, kept = np.sqrt(problem.ridge), point.p > 0
    with np.errstate(over="ignore"):
        inverse = (root > 0) / np.where(root > 0, root, 1)
        apart = abs(root * (u - point.theta) - residual * inverse) + blur * inverse
        gap = point.p[kept] @ problem.loss.slack(point.local, errors)[kept] + (apart**2).sum() / 2
    return float(point.linear - gap)
