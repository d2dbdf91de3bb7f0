"""The few primitives that differ between NumPy and torch. All work along the last axis.

Nothing here imports torch unless it is handed a tensor, changes its argument, or makes the host
wait for a device.
"""

import sys
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from drotheory.threads import CACHE, slices, spread

Array: TypeAlias = Any  # a NumPy array or a torch tensor, whose types share no protocol
RowFunction: TypeAlias = Callable[[Array], Array]

HEADROOM = 2.0**64  # what to divide by after an overflow: a power of two, which does not round
_BLOCK = 4096  # long sums go block by block, so that rounding does not grow with their length
_LONG = 2**16  # a row from this length on repays a sample
_STRIDE = 127  # between sampled entries: a prime, so that few periodic inputs mislead


def is_tensor(x: object) -> bool:
    if type(x) is np.ndarray:  # first, since isinstance is slow for torch's classes
        return False
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(x, torch.Tensor)


def on_host(x: Array) -> bool:
    """Whether the entries of x can be read, and branched on, without waiting for a device."""
    return not is_tensor(x) or x.device.type == "cpu"


def namespace(x: Array) -> Any:
    """The Array API functions for x."""
    if not is_tensor(x):
        return np
    import array_api_compat.torch

    return array_api_compat.torch


def widen(x: Array) -> Array:
    """x, cut off from autograd, in the form in which it is worked on. It may share x's memory.

    On the host that is a NumPy float64 array, for tensors too: NumPy sorts several times faster.
    On a device, where float64 is slow, floats are widened only as far as float32.
    """
    if not is_tensor(x):
        try:
            return x.astype(np.float64, copy=False)
        except OverflowError as error:
            raise ValueError(
                "An entry is beyond the range of floats, 1.8e308, and this needs them; rescale it."
            ) from error
    wide = x.detach().to(wide_type(x))
    return wide.numpy(force=True) if on_host(x) else wide


def wide_type(tensor: Array) -> Any:
    """The torch type in which a tensor is summed."""
    torch = sys.modules["torch"]
    short = tensor.is_floating_point() and tensor.element_size() < 8
    return torch.float32 if short and not on_host(tensor) else widest_type(tensor)


def widest_type(tensor: Array) -> Any:
    """float64 where the tensor's device is known to have it, and otherwise float32, as on MPS."""
    torch = sys.modules["torch"]
    is_known = tensor.dtype == torch.float64 or tensor.device.type in ("cpu", "cuda", "meta")
    return torch.float64 if is_known else torch.float32


def binade(x: Array) -> Array:
    """The greatest power of two up to x, or the least normal number. NaN for NaN or inf."""
    xp = namespace(x)
    x = x.clip(float(xp.finfo(x.dtype).smallest_normal), None)
    if not is_tensor(x):
        return x / (2 * np.frexp(x)[0])
    # The exponent's bits, since MPS has no frexp.
    bits, exponent = (xp.int64, 0x7FF << 52) if x.dtype == xp.float64 else (xp.int32, 0xFF << 23)
    return (x.view(bits) & exponent).view(x.dtype) + 0 * x


def narrow(result: Array, like: Array) -> Array:
    """Undo `widen`: the result in the library and float type of `like`. Integers give floats."""
    if not is_tensor(like):
        return result.astype(like.dtype, copy=False) if like.dtype.kind == "f" else result
    if not is_tensor(result):
        result = sys.modules["torch"].from_numpy(np.require(result, requirements=["C", "W"]))
    return result.to(like.dtype) if like.is_floating_point() else result


def constant(values: Array, like: Array) -> Array:
    """A NumPy array in the library, type and device of the widened array `like`."""
    if not is_tensor(like):
        return values
    tensor = sys.modules["torch"].from_numpy(values.copy()).to(like.dtype)
    # CUDA stages unpinned memory before it returns. MPS may read it later, once it is freed.
    return tensor.to(like.device, non_blocking=like.device.type == "cuda")


def sort(x: Array) -> Array:
    """A new array, sorted upwards with NaN last. Not stable."""
    if is_tensor(x):
        return x.sort(dim=-1).values
    ascending = x.copy()  # in C order, so that each row is contiguous whatever the axis was
    ascending.sort()
    return ascending


def argsort(x: Array) -> Array:
    """The indices that sort x upwards. Not stable."""
    return x.argsort(-1)


def take(x: Array, indices: Array) -> Array:
    """The entries of each row at that row's indices."""
    if is_tensor(x):
        return x.gather(-1, indices)
    return x[indices] if x.ndim == 1 else np.take_along_axis(x, indices, -1)


def unsort(values: Array, order: Array) -> Array:
    """The inverse of `take` for a permutation: values[..., i] goes to place order[..., i]."""
    if is_tensor(values):
        return values.new_empty(order.shape).scatter_(-1, order, values.expand(order.shape))
    result = np.empty(order.shape, values.dtype)
    if order.ndim == 1:
        result[order] = values
    else:
        np.put_along_axis(result, order, values, -1)
    return result


def select(x: Array, rank: int) -> tuple[Array, Array]:
    """The `rank`-th largest entry of each row, and the sum of the rank - 1 that come before it."""
    if is_tensor(x):
        top = x.topk(rank, dim=-1, sorted=False).values
        least, place = top.min(-1, keepdim=True)
        return least[..., 0], top.scatter(-1, place, 0).sum(-1)
    is_long = x.ndim == 1 and len(x) >= _LONG
    if (is_long and rank <= len(x) // 8) or _is_tied_below(x, rank):
        return _select_by_sample(x, rank) if is_long else _top(sort(x), rank)
    return _partitioned(x.copy(), rank)


def _is_tied_below(x: Array, rank: int) -> bool:
    """Whether many entries seem to be equal at or below a rank. That makes NumPy's vectorised
    `partition` up to 30 times slower, while its `sort` gets faster."""
    if x.size <= 1024:
        return False
    sample = np.sort(x.flat[:: x.size // 256 | 1])
    lower = sample[: len(sample) - len(sample) * rank // x.shape[-1] + 12]
    return bool((lower[8:] == lower[:-8]).any())


def _partitioned(scratch: Array, rank: int) -> tuple[Array, Array]:
    scratch.partition(-rank)
    return _top(scratch, rank)


def _top(parted: Array, rank: int) -> tuple[Array, Array]:
    cut = parted.shape[-1] - rank
    return parted[..., cut], parted[..., cut + 1 :].sum(-1)


def _select_by_sample(x: Array, rank: int) -> tuple[Array, Array]:
    """A sample gives a threshold that is nearly always at or just below the answer."""
    sample, expected = np.sort(x[::_STRIDE]), rank / _STRIDE
    threshold = sample[max(len(sample) - int(expected + 4 * expected**0.5 + 4), 0)]
    # In pieces, since the pages of a long mask and of its indices cost more than the work.
    pieces = [x[piece] for piece in slices(len(x), 2)]
    kept = np.concatenate([piece.compress(piece > threshold) for piece in pieces])
    if len(kept) >= rank:
        return _top(sort(kept), rank) if _is_tied_below(kept, rank) else _partitioned(kept, rank)
    lacking = rank - len(kept)
    if any(n >= lacking for n in accumulate(np.count_nonzero(p == threshold) for p in pieces)):
        return threshold, kept.sum() + (lacking - 1) * threshold
    return _top(sort(x), rank)


def tied_prefix(ascending: Array) -> int:
    """How many leading columns can go, so that each sorted row still starts with its least entry.

    It is 0 where that would gain little, and on a device, which would have to be waited for.
    """
    m = ascending.shape[-1]

    def rises(column: int) -> bool:
        return not (ascending[..., column] == ascending[..., 0]).all()

    if is_tensor(ascending) or ascending.size < _LONG // 4 or rises(m // 4):
        return 0
    return bisect_left(range(m), True, lo=m // 4, key=rises) - 1


def offset(least: Array, greatest: Array) -> Array:
    """The point of [least, greatest] nearest to 0. Subtracting it makes no entry larger."""
    return least * (least > 0) + greatest * (greatest < 0)


def dot(x: Array, vector: Array) -> Array:
    """Each row of x times a vector. A NaN or ±inf spoils its row, even when multiplied by 0."""
    if is_tensor(x):
        return (x * vector).sum(-1)  # a matrix product might be rounded to TF32 or half precision
    if len(vector) <= _BLOCK:
        return np.vecdot(x, vector)
    whole = len(vector) // _BLOCK * _BLOCK
    blocks = x[..., :whole].reshape(*x.shape[:-1], -1, _BLOCK)
    sums = np.vecdot(blocks, vector[:whole].reshape(-1, _BLOCK))
    return sums.sum(-1) + np.vecdot(x[..., whole:], vector[whole:])


def running_sum(vector: Array) -> Array:
    """The cumulative sum of a NumPy float vector, right to 1e-12 even for 10⁷ terms."""
    if len(vector) <= _BLOCK:
        return vector.cumsum()
    whole = len(vector) // _BLOCK * _BLOCK
    sums = np.empty(len(vector))
    blocks = sums[:whole].reshape(-1, _BLOCK)
    vector[:whole].reshape(-1, _BLOCK).cumsum(axis=1, out=blocks)
    blocks[1:] += blocks[:-1, -1].cumsum()[:, None]
    sums[whole:] = vector[whole:].cumsum() + sums[whole - 1]
    return sums


def average_over_ties(values: Array, ascending: Array) -> Array:
    """Replace `values` by their mean over each run of equal entries of `ascending`.

    The result broadcasts to the shape of `ascending`. Each run is summed by itself: differences
    of one cumulative sum would lose the small values.
    """
    xp = namespace(ascending)
    starts = xp.ones_like(ascending, dtype=xp.bool)
    starts[..., 1:] = ascending[..., 1:] != ascending[..., :-1]
    if is_tensor(ascending):
        # torch adds the terms one by one, which in float32 is out by 0.1% after 10⁵ of them.
        wide = values.to(widest_type(values))
        run = starts.cumsum(-1) - 1
        means = wide.new_zeros(run.shape).scatter_reduce_(
            -1, run, wide.expand(run.shape), "mean", include_self=False
        )
        return means.gather(-1, run).to(values.dtype)
    if starts.all():
        return values
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=starts.size)
    sums = np.add.reduceat(np.broadcast_to(values, starts.shape).ravel(), first)
    return np.repeat(sums / lengths, lengths).reshape(starts.shape)


def are_finite(tensor: Array) -> Array:
    """Whether each row is free of NaN and ±inf, in one pass that writes nothing."""
    least, greatest = tensor.aminmax(dim=-1)
    return least.isfinite() & greatest.isfinite()


def in_blocks(function: RowFunction, x: Array) -> Array:
    """function(x) for NumPy rows, a few at a time and on all cores. The blocks stay in cache."""
    m = x.shape[-1]
    if is_tensor(x) or x.size <= max(m, 2 * CACHE):
        return function(x)
    rows = x.reshape(-1, m)
    parts = spread(lambda block: function(rows[block]), slices(len(rows), m, 2 * CACHE), x.size)
    return np.concatenate(parts).reshape(*x.shape[:-1], *parts[0].shape[1:])


def map_rows(
    function: RowFunction,
    x: Array,
    gradient: RowFunction | None = None,
    refusal: RowFunction | None = None,
) -> Array:
    """function(x), where `function` treats the rows of x separately and is opaque to autograd.

    If it maps each row to a number, `gradient` gives the derivative, which is computed only when
    asked for. Otherwise the result is a constant. So is the gradient, unless there is a `refusal`
    to raise an error for whoever differentiates it.
    """
    if not is_tensor(x):
        return function(x)
    compiler = sys.modules["torch"].compiler
    if compiler.is_compiling():  # which cannot trace NumPy's side, so the graph breaks here
        return compiler.disable(map_rows)(function, x, gradient, refusal)
    return _row_map().apply(x if gradient else x.detach(), function, gradient, refusal)


@cache
def _row_map() -> Any:
    """The autograd function behind `map_rows`, defined late because it needs torch."""
    import torch

    def gradient(ctx: Any) -> Array:
        return map_rows(ctx.gradient, ctx.saved_tensors[0], ctx.refusal)

    class RowMap(torch.autograd.Function):
        @staticmethod
        def forward(x: Array, function: RowFunction, gradient: Any, refusal: Any) -> Array:
            return function(x)

        @staticmethod
        def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
            x, _, ctx.gradient, ctx.refusal = inputs
            ctx.save_for_backward(x)
            ctx.save_for_forward(x)

        @staticmethod
        def backward(ctx: Any, *upstream: Array) -> tuple[Array, None, None, None]:
            return upstream[0][..., None] * gradient(ctx), None, None, None

        @staticmethod
        def jvp(ctx: Any, *tangents: Array) -> Array:
            return (tangents[0] * gradient(ctx)).sum(-1)

        @staticmethod
        def vmap(info: Any, in_dims: tuple[Any, ...], *inputs: Any) -> tuple[Array, int]:
            x, function, *derivatives = inputs
            return map_rows(function, x.movedim(in_dims[0], 0), *derivatives), 0

    return RowMap
