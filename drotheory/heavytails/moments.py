"""Means, medians and products of the rows of a finite array, safe at any magnitude."""

import numpy as np

from drotheory import arrays
from drotheory.arrays import HEADROOM, Array, namespace


def row_dot(a: Array, b: Array) -> Array:
    return (a * b).sum(-1) if arrays.is_tensor(a) else np.vecdot(a, b)


def ends(x: Array) -> tuple[Array, Array]:
    """The least and the greatest entry of each row."""
    return (x.amin(-1), x.amax(-1)) if arrays.is_tensor(x) else (x.min(-1), x.max(-1))


def nonzero(x: Array) -> Array:
    """x with 1 for 0: a divisor for what is 0 whenever x is."""
    return x + (x == 0)


def mean(x: Array) -> Array:
    """The mean, which for a constant row is that constant."""
    xp, n = namespace(x), x.shape[-1]
    result = x.sum(-1) / n
    if not xp.isfinite(result).all():
        result = xp.where(xp.isfinite(result), result, (x / HEADROOM).sum(-1) / n * HEADROOM)
    return xp.where((x == x[..., :1]).all(-1), x[..., 0], result)


def mean_gradient(x: Array) -> Array:
    return namespace(x).full_like(x, 1 / x.shape[-1])


def median(x: Array) -> Array:
    return middle(arrays.sort(x))


def middle(ascending: Array) -> Array:
    """The median of rows that are sorted."""
    below, above = _middle(ascending)
    return namespace(below).where(below == above, below, below / 2 + above / 2)


def median_gradient(x: Array) -> Array:
    """A half for each of the two middle values, shared among the entries that tie with it."""
    xp = namespace(x)
    below, above = (xp.astype(x == value[..., None], x.dtype) for value in _middle(arrays.sort(x)))
    return (below / below.sum(-1)[..., None] + above / above.sum(-1)[..., None]) / 2


def _middle(ascending: Array) -> tuple[Array, Array]:
    n = ascending.shape[-1]
    return ascending[..., (n - 1) // 2], ascending[..., n // 2]
