"""Making arrays, and moving their axes."""

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.reader.formula import axes, linear, scene
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.axes import Index, Length, Part, Shape
from drotheory.verify.kernel.reader.formula.reductions import position
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Tensor,
    numbers,
    plain,
    tensor,
    truths,
    whole,
    whole_term,
)
from drotheory.verify.kernel.reader.objects import original

_KINDS = {np.dtype(bool): Kind.TRUTH, np.dtype(np.int64): Kind.WHOLE, np.dtype(float): Kind.REAL}


def fixed(n: SupportsIndex) -> int:
    return operator.index(n)


def made(x: Tensor) -> Tensor:
    """What NumPy gives as an array even if it has no axes."""
    scene.active.get().note_cells(made=not x.shape)
    return x


def kind_of(dtype: object) -> Kind:
    if (kind := _KINDS.get(np.dtype(original(dtype)))) is None:
        refuse(f"{np.dtype(original(dtype))} has no formula: write int, float or bool")
    return kind


def converted(x: object, kind: Kind) -> Tensor:
    if kind is Kind.TRUTH:
        return truths(x)
    if (x := numbers(x)).kind > kind:  # towards 0
        return E.where(E.compare(B.ge, x, 0), E.floor(x, kind), E.ceil(x, kind))
    return Tensor(x.shape, kind, x.at)


def array(x: object, dtype: object = None) -> Tensor:
    return made(tensor(x) if dtype is None else converted(x, kind_of(dtype)))


def length_of(n: object) -> Length:
    axes.require((), lambda: B.ge(whole_term(n), 0))
    return axes.length(whole_term(n))


def shape_of(shape: object) -> Shape:
    return tuple(map(length_of, shape if isinstance(shape, tuple | list) else [shape]))


def _spread(x: Tensor, shape: Shape) -> Tensor:
    if not axes.are_same(axes.broadcast(shape, x.shape), shape):
        refuse("this array cannot be broadcast to that shape")
    return made(Tensor(shape, x.kind, lambda *i: x.spread(i)))


def full(shape: object, fill_value: object, dtype: object = None) -> Tensor:
    x = tensor(fill_value) if dtype is None else converted(fill_value, kind_of(dtype))
    return _spread(x, shape_of(shape))


def full_like(x: object, fill_value: object, dtype: object = None) -> Tensor:
    x, value = tensor(x), tensor(fill_value)
    # Either kind may be the other in NumPy: a sum of no integers is a float.
    if dtype is None and value.kind is Kind.REAL:
        t = x.at(*(axes.arbitrary(axis)[0] for axis in x.shape))
        while t.op == "entry":
            t = t.args[0]
        if t.op != "variable" or t.is_whole or not x.shape or x.kind is not Kind.REAL:
            refuse("np.full_like cuts off fractions in an array of integers: give dtype=float")
    return _spread(converted(value, x.kind if dtype is None else kind_of(dtype)), x.shape)


def eye(N: object, M: object = None, k: object = 0, dtype: object = float) -> Tensor:
    shape, above = shape_of((N, N if M is None else M)), whole_term(k)
    return array(Tensor(shape, Kind.TRUTH, lambda i, j: B.eq(B.add(i, above), j)), dtype)


def triangle(side: Callable[[Term, Term], Term], x: object, k: object = 0) -> Tensor:
    x, above = tensor(x), whole_term(k)
    if len(x.shape) != 2 or x.kind is Kind.TRUTH:
        refuse("np.triu and np.tril have a formula for a matrix of numbers")
    shape = tuple(map(plain, x.shape))
    return E.where(Tensor(shape, Kind.TRUTH, lambda i, j: side(j, B.add(i, above))), x, 0)


def arange(*ends: Any, dtype: object = None) -> Tensor:
    start, stop, step = (0, *ends, 1) if len(ends) == 1 else (*ends, 1)[:3]
    if len(ends) > 3 or fixed(step) not in (1, -1):
        refuse("a range has a formula with a step of 1 or -1: multiply its entries instead")
    a, b = (B.mul(fixed(step), whole_term(x)) for x in (start, stop))
    found = _between(a, b)
    found = found if fixed(step) == 1 else E.negative(found)
    return found if dtype is None else array(found, dtype)


def _between(a: Term, b: Term) -> Tensor:
    """The whole numbers from a to below b."""
    if not (count := linear.collected(B.sub(b, a))).points:
        return Tensor((axes.length(count),), Kind.WHOLE, lambda i: B.add(a, i))
    lo, hi = linear.furthest(a, -1), linear.furthest(b, 1)
    if lo is None or hi is None:
        refuse("the ends of this range must be linear in the indices of the loops around it")
    if (n := axes.length(B.sub(hi, lo))) == 0:
        return Tensor((0,), Kind.WHOLE, lambda i: i)
    part = consecutive(n, linear.collected(B.sub(a, lo)), linear.collected(B.sub(b, lo)))
    return Tensor((part,), Kind.WHOLE, lambda i: B.add(lo, i[0]))


def consecutive(n: Length, a: Term, b: Term) -> Part:
    """The places below n that are from a to below b."""

    def keeps(i: Index) -> Term:
        return B.both(
            B.TRUE if a is B.ZERO else B.le(a, i[0]),
            B.TRUE if b is B.number(n) else B.lt(i[0], b),
        )

    is_inside = scene.is_evident(B.both(B.le(0, a), B.le(a, b), B.le(b, n)))
    return Part((n,), keeps, (a, linear.collected(B.sub(b, a))) if is_inside else None)


def transpose(x: object, order: Any = None, *more: object) -> Tensor:
    count = len((x := tensor(x)).shape)
    order = (order, *more) if more else range(count)[::-1] if order is None else order
    order = [position(k, count) for k in order]
    if sorted(order) != list(range(count)):
        refuse("a transpose must name each axis once")
    shape = tuple(x.shape[k] for k in order)
    return Tensor(shape, x.kind, lambda *i: x.at(*(i[order.index(k)] for k in range(count))))


def expand_dims(x: object, axis: object) -> Tensor:
    k = position(axis, len((x := tensor(x)).shape) + 1)
    return Tensor((*x.shape[:k], 1, *x.shape[k:]), x.kind, lambda *i: x.at(*i[:k], *i[k + 1 :]))


def ravel(x: object) -> Tensor:
    x = tensor(x)
    if len(long := [n for n in x.shape if n != 1]) <= 1:
        return Tensor((*long,) or (1,), x.kind, lambda i: x.spread([i] * len(x.shape)))
    return Tensor((Part(tuple(map(plain, x.shape)), lambda _: B.TRUE),), x.kind, lambda i: x.at(*i))


def reshape(x: object, *shape: object) -> Tensor:
    """Only where it puts axes of length 1 around a vector."""
    flat = ravel(x)
    wanted = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple | list) else shape
    long = [k for k, n in enumerate(wanted) if whole_term(n) is not B.ONE]
    if len(long) != 1:
        refuse("reshape has a formula only to one long axis: index with None, or use np.einsum")
    if (n := whole_term(wanted[k := long[0]])) is not B.number(-1):
        axes.common(flat.shape[0], length_of(whole(n)))
    found = tuple(flat.shape[0] if j == k else 1 for j in range(len(wanted)))
    return Tensor(found, flat.kind, lambda *i: flat.at(i[k]))


def concatenate(parts: object, axis: object = 0) -> Tensor:
    if not isinstance(parts, list | tuple) or not parts:
        refuse("np.concatenate has a formula for a fixed number of arrays")
    first, *others = map(tensor, parts)
    for other in others:
        first = _followed(first, other, position(axis, len(first.shape)))
    return first


def _followed(a: Tensor, b: Tensor, k: int) -> Tensor:
    before, after = a.shape[:k], a.shape[k + 1 :]
    if len(a.shape) != len(b.shape) or not axes.are_same(
        before + after, b.shape[:k] + b.shape[k + 1 :]
    ):
        refuse("arrays that are joined must agree on their other axes")
    if (kind := max(a.kind, b.kind)) is not Kind.TRUTH:
        a, b = numbers(a), numbers(b)
    n = plain(a.shape[k])

    def entry(*i: Index) -> Term:
        return E.chosen(B.lt(i[k], n), a.at(*i), b.at(*i[:k], B.sub(i[k], n), *i[k + 1 :]))

    return Tensor((*before, axes.length(B.add(n, plain(b.shape[k]))), *after), kind, entry)


def pairs(function: Callable[[object, object], Tensor], a: object, b: object) -> Tensor:
    """A ufunc's `outer`."""
    a, b = tensor(a), tensor(b)
    count = len(a.shape)
    return function(Tensor(a.shape + (1,) * len(b.shape), a.kind, lambda *i: a.at(*i[:count])), b)


def sizes(x: object) -> tuple[int | Tensor, ...]:
    return tuple(whole(axes.size(axis)) for axis in tensor(x).shape)


def size(x: object) -> int | Tensor:
    return whole(B.mul(*map(axes.size, tensor(x).shape)))
