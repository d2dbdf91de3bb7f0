"""Robust gradient descent: each step follows a robust mean of the per-example gradients."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from drotheory.arrays import Array
from drotheory.heavytails.m_estimate import robust_mean
from drotheory.weights.inputs import read, require_finite
from drotheory.weights.scalars import whole_number

_OVERFLOW = 1e150  # beyond this, an estimator could not square a gradient
_GROWTH = 10


@dataclass(frozen=True, eq=False)
class Descent:
    """`path[t]` holds the weights after t steps. `diverged` has a bool for each trial."""

    path: Array
    diverged: Array

    @property
    def weights(self) -> Array:
        """The final weights."""
        return self.path[-1]


def robust_gradient_descent(
    gradients: Callable[[Array], Array],
    start: Array,
    *,
    estimator: Callable[[Array], Array] = robust_mean,
    step: float | Callable[[int], float],
    steps: int,
) -> Descent:
    """w ← w − step · estimator(gradients(w)), `steps` times, on NumPy arrays.

    `gradients(w)` is n × d, a row for each example, and `estimator` removes its first axis.
    Leading axes of `start` are independent trials: for T × d weights, gradients are n × T × d.
    `step` is a number, or a function of t = 0, 1, ….

    A trial has diverged if it overflows, in which case it stays at its last finite weights, or if
    its last estimate is its largest, and over ten times every example's gradient at the start.
    That also gives a RuntimeWarning.

    A descent that cycles, or has not yet arrived, is not flagged: look at its `path`.

    >>> x = np.array([[1.0], [2], [6]])
    >>> median = lambda gradients: np.median(gradients, axis=0)
    >>> robust_gradient_descent(lambda w: w - x, [0], estimator=median, step=0.5, steps=2).path
    array([[0. ],
           [1. ],
           [1.5]])
    """
    w, rates = _read_start(start), _rates(step, whole_number(steps, "steps"))
    path, sizes = [w], []
    overflowed = np.zeros(w.shape[:-1], dtype=bool)
    for t, rate in enumerate(rates):
        G = _per_example(gradients, w)
        largest = abs(G).max(0).max(-1)
        if t == 0:
            require_finite(G, "gradients(start)")
            at_start = largest
        overflowed = overflowed | ~(largest < _OVERFLOW)
        if overflowed.any():  # the other trials go on, so the estimator must not see NaN
            G = np.where(overflowed[..., None], 0, G)
        g = _estimate(estimator, G)
        with np.errstate(over="ignore", invalid="ignore"):
            moved = w - rate * g
        overflowed = overflowed | ~np.isfinite(moved).all(-1)
        w = np.where(overflowed[..., None], w, moved)
        path.append(w)
        sizes.append(abs(g).max(-1))
    growing = (sizes[-1] >= np.max(sizes, axis=0)) & (sizes[-1] / _GROWTH > at_start)
    diverged = overflowed | growing
    if diverged.any():
        message = f"{diverged.sum()} of {diverged.size} descents diverged; pass a smaller step."
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return Descent(np.stack(path), diverged)


def _read_start(start: Array) -> Array:
    w = np.asarray(read(start, "start"), dtype=np.float64)
    if w.ndim == 0 or w.size == 0:
        raise ValueError(f"start has shape {w.shape}; pass d weights, or a row of them a trial.")
    require_finite(w, "start")
    return w


def _rates(step: float | Callable[[int], float], steps: int) -> list[float]:
    rates = [step(t) if callable(step) else step for t in range(steps)]
    for rate in rates:
        if not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
            raise ValueError(f"step is {rate!r}; pass a positive, finite number.")
    return [float(rate) for rate in rates]


def _per_example(gradients: Callable[[Array], Array], w: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):  # reported once, as divergence
        G = np.asarray(gradients(w), dtype=np.float64)
    if G.shape[1:] != w.shape or not len(G):
        raise ValueError(
            f"gradients(w) has shape {G.shape}; return one gradient for each of n examples, "
            f"in shape (n, {', '.join(map(str, w.shape))})."
        )
    return G


def _estimate(estimator: Callable[[Array], Array], G: Array) -> Array:
    g = np.asarray(estimator(G))
    if g.shape != G.shape[1:]:
        raise ValueError(
            f"The estimator turned shape {G.shape} into {g.shape}; "
            "pass one that removes the first axis, such as lambda G: G.mean(axis=0)."
        )
    return g
