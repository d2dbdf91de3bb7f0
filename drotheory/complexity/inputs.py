"""Reading matrices and options, without copying a large array."""

import math
from typing import Any

import numpy as np

from drotheory.arrays import Array, is_tensor
from drotheory.weights import Risk, WeightSet
from drotheory.weights.examples import examples_last
from drotheory.weights.inputs import is_exact, read, require_finite
from drotheory.weights.scalars import Number, is_opaque, real_number

_LARGEST = 1e290  # leaves room for sums and differences


def read_matrix(values: Any, name: str, axes: str, *, vector_is_column: bool = False) -> Array:
    """A finite NumPy matrix in the caller's own type and memory."""
    array = read(values, name)
    if array.ndim not in (1, 2) or 0 in array.shape:
        raise ValueError(f"{name} has shape {tuple(array.shape)}; pass a non-empty {axes} matrix.")
    if is_tensor(array):
        array = array.detach().cpu()
        is_short = array.is_floating_point() and array.element_size() < 4
        array = (array.float() if is_short else array).numpy(force=True)
    if not is_exact(array) and not peak(array) <= _LARGEST:
        require_finite(array, name)
        raise ValueError(f"{name} has entries beyond {_LARGEST:g}; divide it by a constant.")
    if array.ndim == 2:
        return array
    return array[:, None] if vector_is_column else array[None]


def read_losses(losses: Any, P: WeightSet | Risk | None) -> tuple[Array, WeightSet | None]:
    matrix = read_matrix(examples_last(losses), "losses", "hypotheses × examples")
    return matrix, read_set(P, matrix.shape[1])


def read_set(P: WeightSet | Risk | None, m: int) -> WeightSet | None:
    """The set for m examples."""
    if P is None:
        return None
    if isinstance(P, Risk):
        return P.at(m)
    if not isinstance(P, WeightSet):
        raise ValueError(
            f"P is of type {type(P).__name__}; pass a set such as TopK(m, k), "
            "a risk such as CVaR(alpha), or None."
        )
    if P.m != m:
        raise ValueError(
            f"There are {m} examples, but the set has m = {P.m}; "
            f"build it with m = {m}, or transpose the matrix."
        )
    return P


def peak(array: Array) -> float:
    """The greatest magnitude, or NaN if there is one."""
    return max(float(array.max()), -float(array.min()))


def has_opaque(array: Array, P: WeightSet | Risk | None = None) -> bool:
    """Whether there is a number that must never be made a float."""
    return (P is not None and P._opaque) or (is_exact(array) and any(map(is_opaque, array.flat)))


def as_floats(array: Array, name: str, P: WeightSet | Risk | None = None) -> Array:
    """Fractions as floats. Other arrays are left alone."""
    if has_opaque(array, P):
        raise ValueError(
            f"{name} or P holds numbers of an unknown class, which only enumeration can keep; "
            "pass floats, or use rademacher with draws=None."
        )
    return array.astype(np.float64) if is_exact(array) else array


def size(x: Any, name: str) -> Number:
    """x, which must be finite and not negative."""
    x = real_number(x, name)
    if x < 0 or (isinstance(x, float) and x == math.inf):
        raise ValueError(f"{name} is {x}; pass a finite number that is at least 0.")
    return x


def require_bounded(losses: Array, bound: float) -> None:
    if peak(losses) > bound:
        raise ValueError(
            f"A loss has magnitude {peak(losses)}, but bound is {bound}; "
            "pass a bound that every possible loss obeys, or clip the losses."
        )
