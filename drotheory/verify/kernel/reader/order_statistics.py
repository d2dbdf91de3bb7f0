"""Quantiles and partitions."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.real import is_infinite, real
from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.reader import arrays
from drotheory.verify.kernel.reader.arithmetic import WHOLES, array, checked, lifted
from drotheory.verify.kernel.reader.objects import Foreign
from drotheory.verify.language.errors import Undefined

Function = Callable[..., Any]


def _plotting(numerator: int, denominator: int, beta: int | None = None) -> Function:
    """Hyndman and Fan's position with parameters α and β. They are equal unless β is given."""
    a = real(numerator) / denominator
    return lambda n, q: (n + 1 - a - (a if beta is None else beta)) * q + a - 1


def _half_way(h: Any) -> Any:
    return real(math.floor(h) + math.ceil(h)) / 2


def _nearest(h: Any) -> Any:
    return round((_half_way(2 * h) / 2).fraction())


#: The position of the quantile q among n sorted values, counted from 0.
_POSITIONS: dict[str, Function] = {
    "linear": lambda n, q: (n - 1) * q,
    "lower": lambda n, q: math.floor((n - 1) * q),
    "higher": lambda n, q: math.ceil((n - 1) * q),
    "midpoint": lambda n, q: _half_way((n - 1) * q),
    "nearest": lambda n, q: _nearest((n - 1) * q),
    "inverted_cdf": lambda n, q: math.ceil(n * q) - 1,
    "averaged_inverted_cdf": lambda n, q: real(math.ceil(n * q) - 1 + math.floor(n * q)) / 2,
    "interpolated_inverted_cdf": _plotting(0, 1, beta=1),
    "hazen": _plotting(1, 2),
    "weibull": _plotting(0, 1),
    "median_unbiased": _plotting(1, 3),
    "normal_unbiased": _plotting(3, 8),
}
#: These pick an entry, so a whole number stays whole.
_PICKING = ("lower", "higher", "nearest", "inverted_cdf")


def _quantile(x: Any, q: Any, method: str, weights: np.ndarray | None) -> Any:
    if not 0 <= q <= 1:
        raise Undefined("a quantile outside [0, 1]")
    if weights is not None:
        order = np.argsort(x, kind="stable")
        below = np.cumsum(weights[order])
        return next(y for y, w in zip(x[order], below, strict=True) if w > 0 and w >= q * below[-1])
    x, h = sorted(x), min(max(_POSITIONS[method](len(x), q), 0), len(x) - 1)
    i = math.floor(h)
    return x[i] if h == i else x[i] + (h - i) * (x[i + 1] - x[i])


def quantile(
    a: object,
    q: object,
    axis: Any = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
    weights: object = None,
) -> Any:
    a, q = array(a), array(q)
    if method not in _PICKING and {*map(type, a.flat), *map(type, q.flat)} <= WHOLES:
        raise Unread("NumPy may give integers for whole quantiles of integers: write 0.0 or 1.0")
    if method not in _PICKING and any(map(is_infinite, a.flat)):
        raise Unread("NumPy may give NaN for a quantile among infinities: write method='lower'")
    q = lifted(q)
    if method not in _POSITIONS or isinstance(axis, tuple) or not a.size or a.dtype == bool:
        raise Unread(f"a quantile is read along one axis of numbers, by {', '.join(_POSITIONS)}")
    rows = a.ravel() if axis is None else np.moveaxis(a, axis, -1)
    rows = rows if method in _PICKING else lifted(rows)
    if weights is not None:
        weights = array(weights)
        if method != "inverted_cdf" or a.ndim != 1 or weights.shape != a.shape:
            raise Unread("weights are read for a vector, with method='inverted_cdf'")
        if min(weights) < 0 or not sum(weights) > 0:
            raise Undefined("weights that are negative, or all zero")
    found = np.empty(q.shape + rows.shape[:-1], dtype=object)
    for i in np.ndindex(found.shape):
        found[i] = _quantile(rows[i[q.ndim :]], q[i[: q.ndim]], method, weights)
    if keepdims:
        kept = (1 if axis is None or k == axis % a.ndim else n for k, n in enumerate(a.shape))
        found = found.reshape(*q.shape, *kept)
    return checked(found)[()]


def percentile(a: object, q: object, axis: object = None, **named: Any) -> Any:
    return quantile(a, lifted(array(q)) / 100, axis, **named)


def median(a: object, axis: object = None, *, keepdims: bool = False) -> Any:
    return quantile(a, real(1) / 2, axis, keepdims=keepdims)


def middle(data: Iterable[Any]) -> Any:
    """`statistics.median`, which gives an entry itself where there is one in the middle."""
    xs = sorted(data)
    return xs[len(xs) // 2] if len(xs) % 2 else median(xs)


class Partition(Foreign):
    """A vector whose order is open between its cuts. Only what no order changes can be asked."""

    __slots__ = ("__cuts__",)

    def __init__(self, entries: np.ndarray, cuts: set[int]) -> None:
        super().__init__(
            None, "partition leaves the order open: take a whole side of it, or write np.sort"
        )
        self.__cuts__ = (entries, cuts)

    def __len__(self) -> int:
        return len(self.__cuts__[0])

    def __neg__(self) -> "Partition":
        return Partition(-self.__cuts__[0], self.__cuts__[1])

    def __getitem__(self, index: Any) -> Any:
        entries, cuts = self.__cuts__
        places = range(len(entries))[index] if type(index) in (int, slice) else self.__refuse__()
        span = range(places, places + 1) if isinstance(places, int) else places
        if span.step != 1 or (span and not {span.start, span.stop} <= cuts):
            self.__refuse__()
        if isinstance(places, int):
            return entries[index]
        return _within(entries[index], {cut - span.start for cut in cuts})

    def __getattr__(self, name: str) -> Any:
        if name in ("sum", "prod", "mean", "var", "std", "max", "min"):
            return lambda: arrays.METHODS[name](self.__cuts__[0])
        return super().__getattr__(name)


def _within(entries: np.ndarray, cuts: set[int]) -> np.ndarray | Partition:
    return entries if cuts >= set(range(len(entries))) else Partition(entries, cuts)


def partition(a: object, kth: object, axis: int = -1) -> Any:
    a = array(a)
    if a.ndim != 1 or axis not in (0, -1, None):
        raise Unread("partition is read for a vector: write np.sort")
    places = [range(len(a))[operator.index(k)] for k in array(kth).flat]
    return _within(np.sort(a), {0, len(a), *places, *(k + 1 for k in places)})


def in_any_order(function: Function) -> Function:
    """A function whose value does not depend on the order of its first argument's entries."""

    def meaning(*given: object, **named: object) -> Any:
        if len(given) == 1 and not named and type(given[0]) is Partition:
            return function(given[0].__cuts__[0])
        return function(*given, **named)

    return meaning
