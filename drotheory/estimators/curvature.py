"""Solving with a point's Hessian: by its factors where it is small, and else by products alone."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve, pinvh
from scipy.sparse.linalg import LinearOperator, cg

from drotheory.arrays import Array
from drotheory.estimators.frames import Frame
from drotheory.estimators.problem import Point, Problem

_PRODUCTS = 500  # the most in one solve
_LOOSE, _TIGHT = 0.1, 1e-3  # of the residual: for a step, and for a point of the dual


class Factored:
    """Vectors are in the frame's basis, where the Hessian is I + shifting."""

    stalled = False

    def __init__(self, problem: Problem, point: Point, frame: Frame) -> None:
        self.frame, self._shape = frame, point.theta.shape
        self.gradient = point.gradient.ravel() @ frame.basis
        self._shifting, self.drift = problem.shifting(point, frame.basis)

    def solve(self, vector: Array, cut: float = 1.0) -> Array:
        """At `cut` times the price. The diagonal is nudged by the size of its rounding."""
        shifting = self._shifting / cut
        hessian = shifting + np.diag(1 + 1e-14 * len(vector) * shifting.diagonal())
        return cho_solve(cho_factor(hessian), vector) if len(vector) else vector

    def move(self, vector: Array) -> Array:
        return (self.frame.basis @ vector).reshape(self._shape)


class Implicit:
    """By conjugate gradients, for a problem with a ridge. Vectors are flattened coefficients."""

    def __init__(self, problem: Problem, point: Point) -> None:
        self._problem, self._point = problem, point
        self.gradient = point.gradient.ravel()
        self.stalled = False  # whether a solve ran out of products

    @property
    def drift(self) -> Array:
        problem, point = self._problem, self._point
        forces = problem.shift(point, point.local.values)[:, None] * point.local.slopes
        return (problem.features.T @ forces).ravel()

    def solve(self, vector: Array, cut: float = 1.0) -> Array:
        return self._solve(self.move(vector), 1 / cut, _LOOSE).ravel()

    def move(self, vector: Array) -> Array:
        return vector.reshape(self._point.theta.shape)

    def newton_step(self, gradient: Array) -> Array:
        """With the weights held still. It is exact in the intercepts, which no ridge takes up."""
        problem, point = self._problem, self._point
        step = -self._solve(gradient, 0, _TIGHT)
        left = (gradient + problem.hessian_times(point, step, 0))[-1]
        step[-1] -= pinvh(problem.loss.total_curvature(point.local, point.p)) @ left
        return step

    def _solve(self, vector: Array, shifting: float, rtol: float) -> Array:
        scales = self._diagonal(shifting) ** -0.5

        def times(x: Array) -> Array:
            product = self._problem.hessian_times(self._point, scales * self.move(x), shifting)
            return (scales * product).ravel()

        return scales * self.move(self._run(times, (scales * vector).ravel(), rtol))

    def _run(self, times: Callable[[Array], Array], vector: Array, rtol: float) -> Array:
        hessian = LinearOperator((len(vector),) * 2, times, dtype=float)
        with np.errstate(all="ignore"):  # curvature that underflows gives no step
            x, unfinished = cg(hessian, vector, rtol=rtol, maxiter=_PRODUCTS)
        self.stalled |= bool(unfinished)
        return x if np.isfinite(x).all() else np.zeros_like(x)

    def _diagonal(self, shifting: float) -> Array:
        """About the Hessian's, for the stiffest features, and a multiple of the ridge for the rest.

        Beyond the span of the examples the Hessian is the ridge. That is one eigenvalue, which
        costs one product, unless each feature has a scale of its own.
        """
        problem, point = self._problem, self._point
        rates = np.zeros(len(problem.q))
        rates[point.weights.free] = shifting * point.weights.rates
        rates = rates if problem.pool is None else rates @ problem.pool.power(2)
        rows = point.p * problem.loss.trace(point.local) + rates * (point.local.slopes**2).sum(1)
        ridge = problem.ridge[:, 0]
        diagonal = problem.squares.T @ rows / problem.loss.k + ridge
        if (rest := len(ridge) - 1 - len(rows) // 10) > 0:
            floor = np.partition(diagonal[:-1] / ridge[:-1], rest - 1)[rest - 1]
            diagonal = np.maximum(diagonal, floor * ridge)
        return np.where(diagonal > 1e-290, diagonal, 1)[:, None]
