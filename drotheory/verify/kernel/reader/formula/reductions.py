"""Sums, maxima and the like along some axes of an array."""

import operator
from collections.abc import Callable
from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.reader.formula import axes
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.axes import Index, Part
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Tensor,
    entrywise,
    is_infinite,
    numbers,
    plain,
    quantities,
    scalar,
    tensor,
    truths,
)


def position(axis: Any, count: int) -> int:
    if type(axis) is bool or not -count <= (k := operator.index(axis)) < count:
        refuse(f"an array of {count} axes has no axis {axis}")
    return k % count


def _positions(x: Tensor, axis: Any) -> list[int]:
    if axis is None:
        return list(range(len(x.shape)))
    found = sorted(position(k, len(x.shape)) for k in (axis if type(axis) is tuple else [axis]))
    if len(set(found)) < len(found):
        refuse("an axis is named twice")
    return found


def along(
    x: Tensor, axis: object, keepdims: object, kind: Kind, close: Callable[[Any, Any], Term]
) -> Tensor:
    """`close` makes one term of the axes that go, and of the entries as a function of those."""
    gone, keeps = _positions(x, axis), bool(keepdims)
    left = [k for k in range(len(x.shape)) if keeps or k not in gone]

    def entry(*outer: Index) -> Term:
        def inner(*index: Index) -> Term:
            at = dict(zip(left, outer, strict=True)) | dict(zip(gone, index, strict=True))
            return x.at(*(at[k] for k in range(len(x.shape))))

        return close([x.shape[k] for k in gone], inner)

    return Tensor(tuple(1 if k in gone else x.shape[k] for k in left), kind, entry)


def _reduction(op: str, take: Callable[[object], Tensor]) -> Callable[..., Tensor]:
    def meaning(x: object, axis: Any = None, *, keepdims: Any = False) -> Tensor:
        x = take(x)
        if op in ("max", "min"):
            axes.require_entries([x.shape[k] for k in _positions(x, axis)])
        return along(x, axis, keepdims, x.kind, lambda shape, f: axes.over(op, shape, f))

    return meaning


total, product = _reduction("sum", numbers), _reduction("product", numbers)
greatest, least = _reduction("max", quantities), _reduction("min", quantities)
every = _reduction("all", truths)


def some(x: object, axis: object = None, *, keepdims: object = False) -> Tensor:
    return E.logical(B.negated, every(E.logical(B.negated, x), axis, keepdims=keepdims))


def count_nonzero(x: object, axis: object = None, *, keepdims: object = False) -> Tensor:
    return total(truths(x), axis, keepdims=keepdims)


def ptp(x: object, axis: object = None, *, keepdims: object = False) -> Tensor:
    return E.subtract(greatest(x, axis, keepdims=keepdims), least(x, axis, keepdims=keepdims))


def _count(x: Tensor, axis: object) -> Term:
    shape = [x.shape[k] for k in _positions(x, axis)]
    axes.require_entries(shape)
    return B.mul(*map(axes.size, shape))


def mean(x: object, axis: object = None, *, keepdims: object = False) -> Tensor:
    n = _count(x := numbers(x), axis)
    return E.real(lambda t: B.div(t, n), total(x, axis, keepdims=keepdims))


def average(
    x: object, axis: object = None, weights: object = None, *, keepdims: object = False
) -> Tensor:
    if weights is None:
        return mean(x, axis, keepdims=keepdims)
    x, w = numbers(x), numbers(weights)
    if len(w.shape) == 1 < len(x.shape) and axis is not None:
        k = position(axis, len(x.shape))
        axes.common(x.shape[k], w.shape[0])
        w = Tensor(x.shape, w.kind, lambda *i, along=w: along.at(i[k]))
    if not axes.are_same(x.shape, w.shape):
        refuse("the weights of np.average must have the shape of the array, or of its axis")
    return E.divide(*(total(y, axis, keepdims=keepdims) for y in (E.multiply(w, x), w)))


def freedom(x: Tensor, axis: object, ddof: object) -> Term:
    """What a sum of squares about the mean is divided by."""
    if (lost := quantities(ddof)).shape:
        refuse("ddof must be one number")
    n = B.sub(_count(x, axis), lost.at())
    if lost.constant != 0:
        axes.require((), lambda: B.gt(n, 0))
    return n


def centred(x: Tensor, axis: object) -> Tensor:
    return E.subtract(x, mean(x, axis, keepdims=True))


def variance(
    x: object, axis: object = None, *, ddof: object = 0, keepdims: object = False
) -> Tensor:
    n = freedom(x := numbers(x), axis, ddof)
    squares = total(E.power(centred(x, axis), 2), axis, keepdims=keepdims)
    return E.real(lambda t: B.div(t, n), squares)


def deviation(
    x: object, axis: object = None, *, ddof: object = 0, keepdims: object = False
) -> Tensor:
    return E.real(E.root, variance(x, axis, ddof=ddof, keepdims=keepdims))


def argmax(x: object, axis: object = None, *, keepdims: object = False) -> Tensor:
    x = numbers(x)
    if len(gone := _positions(x, axis)) != 1 or type(axis) is tuple:
        refuse("argmax and argmin have a formula along one axis: give axis=")
    if (n := plain(x.shape[gone[0]])) == 0:
        axes.require_entries([n])
        n = 1
    return along(x, axis, keepdims, Kind.WHOLE, lambda _, f: B.binder("argmax", B.below(n), f))


def argmin(x: object, axis: object = None, *, keepdims: object = False) -> Tensor:
    return argmax(E.negative(numbers(x)), axis, keepdims=keepdims)


def _running(op: str) -> Callable[..., Tensor]:
    def meaning(x: object, axis: object = None) -> Tensor:
        x = numbers(x)
        if len(gone := _positions(x, axis)) != 1:
            refuse("a running sum or product has a formula along one axis: give axis=")
        n = plain(x.shape[k := gone[0]])

        def entry(*i: Index) -> Term:
            so_far = Part((n,), lambda j: B.le(j[0], i[k]))
            return axes.over(op, [so_far], lambda j: x.at(*i[:k], j[0], *i[k + 1 :]))

        return Tensor(x.shape, x.kind, entry)

    return meaning


cumsum, cumprod = _running("sum"), _running("product")


def norm(x: object, ord: Any = None, axis: object = None, keepdims: object = False) -> Tensor:
    x = numbers(x)
    count = len(_positions(x, axis))
    is_frobenius = count == 2 and type(ord) is str and ord == "fro"
    if not (is_frobenius or count == 1 or (ord is None and (axis is None or count == 2))):
        refuse("of a matrix only the Frobenius norm has a formula: write its sums and maxima")
    where = {"axis": axis, "keepdims": keepdims}
    if is_infinite(ord):
        if ord > 0 and any(isinstance(n, Part) or n == 0 for n in x.shape):
            refuse("NumPy's versions differ on this norm of no entries: write abs(x).max()")
        return E.real(lambda t: t, (greatest if ord > 0 else least)(E.absolute(x), **where))
    p = scalar(2) if ord is None or is_frobenius else quantities(ord)
    if p.shape:
        refuse("the order of a norm must be one number")
    if p.constant == 2:
        return E.real(E.root, total(E.power(x, 2), **where))
    if p.constant == 1:
        return E.real(lambda t: t, total(E.absolute(x), **where))
    if not E.compare(B.gt, p, 0):
        if not E.compare(B.ge, p, 0):
            refuse("a norm of negative order has no formula: write its sum")
        return E.real(lambda t: t, count_nonzero(x, **where))
    powers = entrywise(B.power, Kind.REAL, E.absolute(x), p)
    return E.real(lambda t: B.power(t, B.div(1, p.at())), total(powers, **where))


def logsumexp(a: object, axis: object = None, b: object = None, keepdims: object = False) -> Tensor:
    if b is not None or any(isinstance(n, Part) or n == 0 for n in tensor(a).shape):
        E.may_be_infinite()
        return E.log(total(E.multiply(1 if b is None else b, E.exp(a)), axis, keepdims=keepdims))
    return E.real(B.log, total(E.exp(a), axis, keepdims=keepdims))


def softmax(x: object, axis: object = None) -> Tensor:
    _count(x := quantities(x), axis)
    return entrywise(B.div, Kind.REAL, E.exp(x), total(E.exp(x), axis, keepdims=True))


def log_softmax(x: object, axis: object = None) -> Tensor:
    return E.subtract(x, logsumexp(x, axis, keepdims=True))
