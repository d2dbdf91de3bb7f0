"""The robust loss and the weights that attain it, for every set, risk and kind of array."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from drotheory import arrays
from drotheory.arrays import HEADROOM, Array
from drotheory.weights import examples
from drotheory.weights.base import Weighing, WeightSet, in_formula
from drotheory.weights.inputs import is_exact, read, require_finite, to_exact
from drotheory.weights.risks.base import Risk
from drotheory.weights.ties import shared_exact_maximiser, shared_maximiser
from drotheory.weights.weighing import weighing


def robust_loss(
    losses: Any,
    P: WeightSet | Risk,
    axis: int | None = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
) -> Any:
    """The maximum of p · losses over p in P, along `axis`. P is a weight set or a risk.

    By default the examples lie along the last axis, but in a data frame they are the rows.

    `sample_weight` gives a risk its base weights: whole ones act as repeats, and 0 leaves a loss
    out, even a NaN. With `groups`, one label for each loss, each loss stands for its group's mean.

    The result is of the kind that came in: NumPy, torch, list or Fraction. Its gradient in torch
    is `worst_case_weights`. NaN or ±inf raises ValueError, except on a device
    other than the CPU, where looking would stall it: there the row's result is not finite.
    A convex cvxpy expression gives a convex expression.

    - Types. Floats keep their type and device, and are computed in float64 on the CPU and in at
      least float32 elsewhere. Integers give float64. With Fractions, a float parameter is read as
      written: 0.3 is 3/10. Fractions stay exact for polytopes, CVaR, the χ² penalty and a
      distortion that keeps them, and for the χ² ball where its root is rational. Numbers of another
      class, such as intervals, keep that class. A risk or groups keep a pandas object's labels.
    - Accuracy is 1e-11 relative, or relative to Σ|pᵢℓᵢ| where terms of both signs cancel.
    - Gradients work in both modes and under `torch.func`, and none flows to `sample_weight`. Second
      derivatives are exact for polytopes, which a set of your own is taken to be. Round balls, χ²
      and KL refuse them: to hold the weights constant, use
      `(worst_case_weights(losses, P) * losses).sum()`. `torch.compile` breaks its graph here.
    - Weights and groups are matched by position. Labels may be numbers, strings or tuples. A
      positive weight counts as at least 1e-250 of the total, or 1e-30 in float32 on a device.
      There, weights that would be refused give NaN.
    - Masked entries are refused. So is a column of shape (n, 1), unless `axis` says that it is
      meant.
    - In cvxpy the duals add variables. `Spectral` and `Permutahedron` take m constraints for each
      distinct weight, up to 10⁷, and whole sample weights that sum to at most 100,000. Clarabel
      stalls on a few KL problems in 100. A set of your own is written from its `constraints`.

    >>> from fractions import Fraction
    >>> from drotheory import CVaR, TopK
    >>> robust_loss([[1, 2, 3, 4], [10, 20, 30, 40]], TopK(4, 2))
    [3.5, 35.0]
    >>> robust_loss([Fraction(1, 3), 1, 0], CVaR(0.5), sample_weight=[2, 1, 1])
    Fraction(2, 3)
    """
    if eager := _uncompiled(robust_loss):
        return eager(losses, P, axis, sample_weight=sample_weight, groups=groups)
    axis = _axis(losses, axis)
    if _is_expression(losses):
        from drotheory.weights.expressions import expression

        _require_set(P)
        _require_shape(losses, P, axis)
        numeric = partial(
            robust_loss, P=P, axis=axis % losses.ndim, sample_weight=sample_weight, groups=groups
        )
        return expression(losses, P, axis, sample_weight, groups, numeric)
    rows, weigher = _rows(losses, P, axis, sample_weight, groups)
    result = _exact_values(rows, weigher) if is_exact(rows) else None
    if result is None:
        value, weights = (partial(part, P=weigher, axis=axis) for part in (_values, _weights))
        refusal = partial(_refuse_curvature, P) if P._curved else None
        result = arrays.map_rows(value, rows, weights, refusal)
    if _keeps_labels(losses, P, groups) and losses.ndim == 2:
        return sys.modules["pandas"].Series(result, losses.axes[1 - axis % 2])
    return _like(losses, result)


def worst_case_weights(
    losses: Any,
    P: WeightSet | Risk,
    axis: int | None = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
) -> Any:
    """The p that attains `robust_loss`, in the shape of `losses`.

    Equal losses get equal weights, or weights in proportion to `sample_weight`, and so do the
    members of a group. In torch the result is a constant, with no gradient.

    >>> from drotheory import TopK
    >>> worst_case_weights([3, 1, 2, 2], TopK(4, 2))
    [0.5, 0.0, 0.25, 0.25]
    """
    if eager := _uncompiled(worst_case_weights):
        return eager(losses, P, axis, sample_weight=sample_weight, groups=groups)
    axis = _axis(losses, axis)
    rows, weigher = _rows(losses, P, axis, sample_weight, groups)
    result = _exact_weights(rows, weigher) if is_exact(rows) else None
    if result is None:
        result = arrays.map_rows(partial(_weights, P=weigher, axis=axis), rows)
    result = _move(result, -1, axis)
    if _keeps_labels(losses, P, groups):
        pandas = sys.modules["pandas"]
        return (pandas.Series if losses.ndim == 1 else pandas.DataFrame)(result, *losses.axes)
    return _like(losses, result)


robust_loss._in_formula = worst_case_weights._in_formula = in_formula  # type: ignore[attr-defined]


def _uncompiled(function: Callable[..., Any]) -> Callable[..., Any] | None:
    """Under torch.compile, which cannot trace NumPy's side, the function outside the graph."""
    torch = sys.modules.get("torch")
    return torch.compiler.disable(function) if torch and torch.compiler.is_compiling() else None


def _axis(losses: Any, axis: int | None) -> int:
    if axis is not None:
        return axis
    return 0 if examples.is_frame(losses) else -1


def _refuse_curvature(P: WeightSet | Risk, rows: Array) -> Array:
    raise NotImplementedError(
        f"The weights of {P!r} move with the losses, and that part of the second derivative is not "
        "computed; to hold them constant, use (worst_case_weights(losses, P) * losses).sum()."
    )


def _is_expression(x: Any) -> bool:
    cvxpy = None if type(x) is np.ndarray else sys.modules.get("cvxpy")
    return cvxpy is not None and isinstance(x, cvxpy.Expression)


def _keeps_labels(losses: Any, P: WeightSet | Risk, groups: Any) -> bool:
    """A bare set gives NumPy arrays for pandas, which programs index by position."""
    return examples.is_pandas(losses) and (groups is not None or isinstance(P, Risk))


def _rows(
    losses: Any, P: WeightSet | Risk, axis: int, sample_weight: Any, groups: Any
) -> tuple[Array, Weighing]:
    """The losses as an array whose last axis is the one to weigh, and what weighs it."""
    if _is_expression(losses):
        raise ValueError("losses is a cvxpy expression; solve the problem, and pass losses.value.")
    _require_set(P)
    array = read(losses, "losses")
    _require_shape(array, P, axis)
    rows = _move(array, axis, -1)
    is_plain = sample_weight is None and groups is None
    if is_plain and isinstance(P, WeightSet):
        weigher: Weighing = P
    elif is_plain and isinstance(P, Risk) and P.coherent and not (P._opaque or is_exact(rows)):
        weigher = P.at(rows.shape[-1])
    else:
        if examples.is_pandas(losses):
            examples.require_same_order(losses.axes[axis], sample_weight, "sample_weight")
            examples.require_same_order(losses.axes[axis], groups, "groups")
        weights = examples.read_sample_weight(sample_weight, rows.shape[-1])
        weigher = weighing(P, rows.shape[-1], weights, groups)
        rows = rows if weights is None else examples.without_left_out(rows, weights)
    if weigher._opaque and not is_exact(rows):
        require_finite(_move(rows, -1, axis), "losses")
        rows = to_exact(rows)
    return rows, weigher


def _require_set(P: Any) -> None:
    if not isinstance(P, WeightSet | Risk):
        raise ValueError(
            f"P is of type {type(P).__name__}; pass the losses, then a set such as TopK(m, k) "
            "or a risk such as CVaR(alpha)."
        )


def _require_shape(array: Array, P: WeightSet | Risk, axis: int) -> None:
    shape = tuple(array.shape)
    if not shape:
        count = f"{P.m} " if isinstance(P, WeightSet) else ""
        raise ValueError(
            f"losses is a single number; pass the {count}losses of the examples "
            '(in torch, use reduction="none").'
        )
    if not isinstance(axis, int | np.integer) or not -array.ndim <= axis < array.ndim:
        raise ValueError(
            f"axis is {axis!r}, but losses has shape {shape}; "
            f"pass an int from {-array.ndim} to {array.ndim - 1}."
        )
    is_column = shape[axis] == 1 and len(shape) > 1 and shape[axis - 1 if axis else 1] > 1
    drop = f"losses has shape {shape}, so drop that axis with losses.squeeze({axis})"
    if isinstance(P, WeightSet):
        if shape[axis] != P.m:
            remedy = drop if is_column else f"build it with m = {shape[axis]}"
            raise ValueError(
                f"There are {shape[axis]} losses along axis {axis}, but the set has m = {P.m}; "
                f"{remedy}, or choose another axis."
            )
    elif shape[axis] == 0:
        raise ValueError(f"There are no losses along axis {axis}; pass at least one.")
    elif is_column and axis == -1:
        raise ValueError(
            f"Each loss would be weighed by itself: {drop}, "
            f"or pass axis={len(shape) - 1} if that is meant."
        )


def _move(x: Array, source: int, destination: int) -> Array:
    if (source - destination) % x.ndim == 0:
        return x
    return arrays.namespace(x).moveaxis(x, int(source), int(destination))


def _like(losses: Any, result: Array) -> Any:
    if arrays.is_tensor(result):
        return result
    return result.tolist() if isinstance(losses, list | tuple | range) else result[()]


def _values(rows: Array, P: Weighing, axis: int) -> Array:
    x = arrays.widen(rows)
    if 0 in x.shape:
        values = x.sum(-1)
    elif not arrays.is_tensor(x):
        values = _checked_values(x, P, axis)
    elif P.propagates_nonfinite:
        values = P.value(x)
    else:
        values = P.value(x).where(arrays.are_finite(x), math.nan)
    return arrays.narrow(values, rows)


def _checked_values(x: Array, P: Weighing, axis: int) -> Array:
    if not P.propagates_nonfinite:
        require_finite(_move(x, -1, axis), "losses")
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.asarray(arrays.in_blocks(P.value, x) if P._in_threads else P.value(x))
    if math.isfinite(values) if x.ndim == 1 else np.isfinite(values).all():
        return values
    require_finite(_move(x, -1, axis), "losses")
    # The losses are finite, so a sum overflowed on the way.
    return np.where(np.isfinite(values), values, P.value(x / HEADROOM) * HEADROOM)


def _weights(rows: Array, P: Weighing, axis: int) -> Array:
    xp = arrays.namespace(rows)
    if 0 in rows.shape:
        return arrays.narrow(arrays.widen(xp.zeros_like(rows)), rows)
    if rows.dtype == xp.int64:  # beyond 2^53, such as times in nanoseconds, floats would tie them
        ends = xp.min(rows, axis=-1, keepdims=True), xp.max(rows, axis=-1, keepdims=True)
        rows = rows - arrays.offset(*ends)
    x = arrays.widen(rows)
    if not arrays.is_tensor(x):
        require_finite(_move(x, -1, axis), "losses")
    weights = shared_maximiser(P, x)
    if arrays.is_tensor(x):
        weights = weights.where(arrays.are_finite(x)[..., None], math.nan)
    return arrays.narrow(weights, rows)


def _exact_values(rows: Array, P: Weighing) -> Array | None:
    values = np.empty(rows.shape[:-1], dtype=object)
    for index in np.ndindex(values.shape):
        values[index] = value = P.exact_value(list(rows[index]))
        if value is None:
            return None
    return values


def _exact_weights(rows: Array, P: Weighing) -> Array | None:
    result = np.empty(rows.shape, dtype=object)
    for index in np.ndindex(rows.shape[:-1]):
        weights = shared_exact_maximiser(P, list(rows[index]))
        if weights is None:
            return None
        result[index] = weights
    return result
