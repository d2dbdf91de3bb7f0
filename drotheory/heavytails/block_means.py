"""The median of the means of blocks of a sample."""

from functools import partial
from typing import Any

import numpy as np

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.heavytails.geometric import geometric_median
from drotheory.heavytails.moments import mean, median, median_gradient
from drotheory.heavytails.samples import estimate, like, read_rows, refuse_nonfinite
from drotheory.weights.scalars import whole_number

_BLOCKS = 20


def median_of_means(
    x: Any,
    axis: int = 0,
    blocks: int | None = None,
    geometric: bool = False,
    *,
    shuffle: bool = True,
) -> Any:
    """The median of the means of `blocks` blocks along `axis`: 20, or n if fewer.

    The blocks are those of `numpy.array_split`, after one fixed shuffle: of sorted data they would
    give the median. With `geometric`, the last of the other axes holds a vector's coordinates, and
    the median is the point with the least total Euclidean distance to the block means.

    >>> median_of_means([1, 3, 2, 4, 5, 1000], blocks=3, shuffle=False)
    3.0
    """
    rows = read_rows(x, axis)
    n = rows.shape[-1]
    k = min(n, _BLOCKS) if blocks is None else whole_number(blocks, "blocks")
    if k > n:
        raise ValueError(f"blocks is {k}, but x has {n} observations; pass at most {n}.")
    if shuffle:
        if not arrays.namespace(rows).isfinite(rows).all():  # while its place is the caller's
            refuse_nonfinite(rows, axis)
        rows = rows[..., np.random.default_rng(0).permutation(n)]
    # On a line, or between two points, the two medians are the same.
    if geometric and k > 2 and rows.ndim > 1 and rows.shape[-2] > 1:
        return like(x, _geometric(rows, axis, k))
    return like(x, estimate(partial(value, k=k), partial(gradient, k=k), rows, axis))


def value(x: Array, k: int) -> Array:
    return median(_means(x, k))


def gradient(x: Array, k: int) -> Array:
    xp, weights = arrays.namespace(x), median_gradient(_means(x, k))
    spread, first = [], 0
    for part in _split(x, k):
        _, count, size = part.shape
        shares = xp.broadcast_to(weights[:, first : first + count, None] / size, part.shape)
        spread.append(shares.reshape(len(x), count * size))
        first += count
    return xp.concat(spread, axis=-1)


def _split(x: Array, k: int) -> list[Array]:
    """The longer blocks and then the shorter, each kind with an axis for the block."""
    *shape, n = x.shape
    size, longer = divmod(n, k)
    cut = longer * (size + 1)
    shorter = x[..., cut:].reshape(*shape, k - longer, size)
    return [x[..., :cut].reshape(*shape, longer, size + 1), shorter] if longer else [shorter]


def _means(x: Array, k: int) -> Array:
    return arrays.namespace(x).concat([mean(part) for part in _split(x, k)], axis=-1)


def _geometric(rows: Array, axis: int, k: int) -> Array:
    xp = arrays.namespace(rows)
    if not xp.isfinite(rows).all():
        refuse_nonfinite(rows, axis)
    # Not `widen`, which would cut the means off from autograd.
    wide = rows.to(arrays.wide_type(rows)) if arrays.is_tensor(rows) else arrays.widen(rows)
    means = xp.concat([(part / part.shape[-1]).sum(-1) for part in _split(wide, k)], axis=-1)
    return arrays.narrow(geometric_median(means.mT), rows)
