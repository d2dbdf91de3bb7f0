"""Arithmetic, comparisons and functions, entry by entry, each with what it needs to be defined."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, term
from drotheory.verify.kernel.reader.formula import axes, scene
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Tensor,
    entrywise,
    is_infinite,
    numbers,
    quantities,
    require,
    tensor,
    truths,
)

HALF = Fraction(1, 2)


def operands(a: object, b: object) -> tuple[Tensor, Tensor, Kind]:
    a, b = tensor(a), tensor(b)
    if a.kind is b.kind is Kind.TRUTH:
        refuse("True + True is 2 in Python and True in NumPy: write 1 * a + b, or & and |")
    return numbers(a), numbers(b), max(a.kind, b.kind)


def _closed(function: Callable[[Term, Term], Term], a: object, b: object) -> Tensor:
    a, b, kind = operands(a, b)
    return entrywise(function, kind, a, b)


add, subtract = partial(_closed, B.add), partial(_closed, B.sub)


def multiply(a: object, b: object) -> Tensor:
    a, b = tensor(a), tensor(b)
    if a.kind is b.kind is Kind.TRUTH and (a.shape or b.shape):  # an array is surely NumPy's
        return both(a, b)
    return _closed(B.mul, a, b)


def _is_not_zero(t: Term) -> Term:
    return B.negated(B.eq(t, 0))


def divide(a: object, b: object) -> Tensor:
    a, b, _ = operands(a, b)
    require(_is_not_zero, b)
    return entrywise(B.div, Kind.REAL, a, b)


def _floor(t: Term) -> Term:
    return B.number(t.value // 1) if t.op == "number" else term("function", t, data="floor")


def floor(x: Any, kind: Kind | None = None) -> Tensor:
    x = quantities(x)
    return x if x.kind is Kind.WHOLE else entrywise(_floor, kind or x.kind, x)


def ceil(x: object, kind: Kind | None = None) -> Tensor:
    return negative(floor(negative(x), kind))


def floor_divide(a: object, b: object) -> Tensor:
    return floor(divide(a, b), operands(a, b)[2])


def remainder(a: object, b: object) -> Tensor:
    return subtract(a, multiply(b, floor_divide(a, b)))


def power(a: object, b: object, *, is_numpys: bool = False) -> Tensor:
    """NumPy has no negative power of an integer, and keeps a power of truths in 8 bits."""
    a, b, kind = operands(quantities(a), b)
    is_integral = kind is Kind.WHOLE and bool(is_numpys or a.shape or b.shape)

    def is_defined(base: Term, exponent: Term) -> Term:
        if is_integral:
            return B.ge(exponent, 0)
        if b.kind is Kind.WHOLE or (exponent.op == "number" and exponent.value.denominator == 1):
            return B.either(B.ge(exponent, 0), _is_not_zero(base))
        if exponent.op == "number":
            return (B.ge if exponent.value > 0 else B.gt)(base, 0)
        return B.either(B.gt(base, 0), B.both(B.ge(base, 0), B.ge(exponent, 0)))

    require(is_defined, a, b)
    # A kind must hold on both sides of a turn's tests, since lemmas and axioms stand outside them.
    is_whole = kind is Kind.WHOLE and axes.is_evident(
        b.shape, lambda *i: B.ge(b.at(*i), 0), everywhere=True
    )
    return entrywise(B.power, Kind.WHOLE if is_whole else Kind.REAL, a, b)


def negative(x: object) -> Tensor:
    return entrywise(B.neg, (x := quantities(x)).kind, x)


def _absolute(t: Term) -> Term:
    return B.number(abs(t.value)) if t.op == "number" else term("abs", t)


def absolute(x: object) -> Tensor:
    return entrywise(_absolute, (x := quantities(x)).kind, x)


def sign(x: object) -> Tensor:
    def one(t: Term) -> Term:
        return B.sub(B.indicator(B.gt(t, 0)), B.indicator(B.lt(t, 0)))

    return entrywise(one, (x := quantities(x)).kind, x)


def real(function: Callable[[Term], Term], x: object) -> Tensor:
    """A function that is defined wherever it is taken here."""
    return entrywise(function, Kind.REAL, quantities(x))


def root(t: Term) -> Term:
    return B.power(t, HALF)


def sqrt(x: object) -> Tensor:
    return power(quantities(x), HALF)


exp = partial(real, B.exp)


def log(x: object) -> Tensor:
    require(lambda t: B.gt(t, 0), quantities(x))
    return real(B.log, x)


def named(name: str) -> Callable[[Any], Tensor]:
    """One of `math`'s that has a value everywhere."""
    return partial(real, lambda t: term("function", t, data=name))


def cosh(t: Term) -> Term:
    return B.div(B.add(B.exp(t), B.exp(B.neg(t))), 2)


def sinh(t: Term) -> Term:
    return B.div(B.sub(B.exp(t), B.exp(B.neg(t))), 2)


def tanh(t: Term) -> Term:
    return B.div(B.sub(B.exp(B.mul(2, t)), 1), B.add(B.exp(B.mul(2, t)), 1))


def expit(t: Term) -> Term:
    return B.div(1, B.add(1, B.exp(B.neg(t))))


def logaddexp(a: object, b: object) -> Tensor:
    return real(B.log, add(exp(a), exp(b)))


def may_be_infinite() -> None:
    scene.active.get().has_infinities = True


def _times_log(
    inner: Callable[[Term, Term], Term],
    is_finite: Callable[[Term, Term], Term],
    x: object,
    y: object,
) -> Tensor:
    """x log(…), which is 0 at x = 0 in SciPy as it is in a formula."""
    x, y = quantities(x), quantities(y)
    may_be_infinite()
    require(is_finite, x, y)
    return entrywise(lambda a, b: B.mul(a, B.log(inner(a, b))), Kind.REAL, x, y)


xlogy = partial(_times_log, lambda _, b: b, lambda a, b: B.either(B.gt(b, 0), B.eq(a, 0)))
rel_entr = partial(
    _times_log,
    B.div,
    lambda a, b: B.both(B.ge(a, 0), B.ge(b, 0), B.either(B.gt(b, 0), B.eq(a, 0))),
)


def entr(x: object) -> Tensor:
    return negative(_times_log(lambda a, _: a, lambda a, _: B.ge(a, 0), x, x))


def huber(delta: object, r: object) -> Tensor:
    def one(d: Term, t: Term) -> Term:
        size = _absolute(t)
        line = B.mul(d, B.sub(size, B.div(d, 2)))
        return B.choose(B.le(size, d), B.div(B.power(t, 2), 2), line)

    delta, r = quantities(delta), quantities(r)
    may_be_infinite()
    require(lambda d: B.ge(d, 0), delta)
    return entrywise(one, Kind.REAL, delta, r)


def extreme(side: int, a: Any, b: Any) -> Tensor:
    """The larger (1) or the smaller (−1)."""
    for x, other in ((a, b), (b, a)):
        if is_infinite(x) and x * side < 0:
            return entrywise(lambda t: t, Kind.REAL, quantities(other))
    a, b = quantities(a), quantities(b)
    return entrywise(axes.larger if side > 0 else axes.smaller, max(a.kind, b.kind), a, b)


def clip(x: object, min: object = None, max: object = None) -> Tensor:
    above = quantities(x) if min is None else extreme(1, x, min)
    return above if max is None else extreme(-1, above, max)


def compare(relation: Callable[[Term, Term], Term], a: Any, b: Any) -> Tensor:
    if is_infinite(a) or is_infinite(b):
        ends = (B.number((1 if x > 0 else -1) if is_infinite(x) else 0) for x in (a, b))
        answer = relation(*ends)
        finite = (tensor(x) for x in (a, b) if not is_infinite(x))
        return entrywise(lambda *_: answer, Kind.TRUTH, *finite)
    return entrywise(relation, Kind.TRUTH, numbers(a), numbers(b))


def unequal(a: Term, b: Term) -> Term:
    return B.negated(B.eq(a, b))


def either_but_not_both(a: Term, b: Term) -> Term:
    return B.either(B.both(a, B.negated(b)), B.both(B.negated(a), b))


def logical(function: Callable[..., Term], *xs: object) -> Tensor:
    return entrywise(function, Kind.TRUTH, *map(truths, xs))


def bitwise(function: Callable[..., Term], *xs: object) -> Tensor:
    if any(tensor(x).kind is not Kind.TRUTH for x in xs):
        refuse("&, |, ^ and ~ have a formula only on truths: compare first")
    return logical(function, *xs)


both = partial(bitwise, B.both)


def chosen(test: Term, a: Term, b: Term) -> Term:
    """`if`, of two numbers or of two truths."""
    if a.sort != B.TRUE.sort or a is b:
        return B.choose(test, a, b)
    a, b = B.TRUE if a is test else a, B.FALSE if b is test else b
    if a is B.TRUE or b is B.TRUE:
        return B.either(test, b) if a is B.TRUE else B.implies(test, a)
    return B.either(B.both(test, a), B.both(B.negated(test), b))


def where(test: object, a: object, b: object) -> Tensor:
    a, b = tensor(a), tensor(b)
    if (kind := max(a.kind, b.kind)) is not Kind.TRUTH:
        a, b = numbers(a), numbers(b)
    return entrywise(chosen, kind, truths(test), a, b)
