"""Directions in which a point's Hessian, with the weights held still, is the identity.

They are found afresh at each point: one wild example can be all of the curvature at the start,
and none of it at the optimum.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from drotheory.arrays import Array
from drotheory.estimators.problem import Point, Problem

EPS = float(np.finfo(float).eps)
_LEAST_PIVOT = 1e-9  # of a matrix with a unit diagonal. Below it, rounding has too many digits


class Frame(NamedTuple):
    basis: Array  # (d·k, rank)
    flat: Array  # (d·k, d·k − rank): directions whose curvature is lost in rounding
    spare: Array  # for each of those, the coefficient that it alone moves

    def newton_step(self, gradient: Array) -> Array:
        return -(self.basis @ (gradient.ravel() @ self.basis)).reshape(gradient.shape)


def frame_at(problem: Problem, point: Point) -> Frame:
    """Cholesky's method with pivots, repeated on the directions that it could not resolve."""
    gram = problem.fixed_hessian(point)
    size, k = len(gram), problem.loss.k
    level = [np.sum(point.p * problem.loss.curvature(point.local, a, a)) for a in range(k)]
    noise = EPS * (
        16 * np.sqrt(gram.diagonal()) + np.outer(problem.offsets, np.sqrt(level)).ravel()
    )
    basis, rest, spare = np.empty((size, 0)), np.eye(size), np.arange(size)
    while (seen := np.flatnonzero(gram.diagonal() > (noise @ abs(rest)) ** 2 + 1e-290)).size:
        chosen, inverse = _inverse_root(gram[np.ix_(seen, seen)])
        chosen = seen[chosen]
        basis = np.hstack([basis, rest[:, chosen] @ inverse])
        rest, spare = np.delete(rest, chosen, 1), np.delete(spare, chosen)
        if not spare.size:
            break
        for _ in range(3):  # each takes out the rounding of the last
            rest -= basis @ (basis.T @ problem.fixed_hessian_times(point, rest))
        gram = rest.T @ problem.fixed_hessian_times(point, rest)
    return Frame(basis, rest, spare)


def _inverse_root(gram: Array) -> tuple[Array, Array]:
    """Indices of clearly independent columns, and B such that Bᵀ·gram·B = I on them."""
    scales = gram.diagonal() ** -0.5
    factor, order, rank, _ = lapack.dpstrf(gram * scales * scales[:, None], _LEAST_PIVOT)
    chosen = order[:rank] - 1
    return chosen, scales[chosen, None] * np.triu(lapack.dtrtri(factor[:rank, :rank])[0])
