"""Shorthand for making terms. It folds constants, and otherwise keeps a term as it was written."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import count
from typing import TypeAlias

from drotheory.verify.kernel.formula.terms import NUMBER, Sort, Term, bind, term

Like: TypeAlias = Term | Fraction | int

TRUE, FALSE, SIGN = term("true"), term("false"), term("sign")
_names = count()


def number(x: Like) -> Term:
    return x if isinstance(x, Term) else term("number", data=Fraction(x))


ZERO, ONE = number(0), number(1)


def infinity(side: int) -> Term:
    """Only as an end of `reals` or `integers`."""
    return term("infinity", data=side)


def variable(name: str, sort: Sort = NUMBER, *, is_whole: bool = False) -> Term:
    """One of a claim's. `is_whole` promises that it is, or that its entries are."""
    return term("variable", data=(name, sort, is_whole))


def point(over: Term, name: str | None = None) -> Term:
    """An arbitrary point of a range. Without a name it is a new one, and must be bound."""
    return term("point", over, data=name or f"_{next(_names)}")


def binder(op: str, over: Term, body: Callable[[Term], Like]) -> Term:
    return bind(op, x := point(over), number(body(x)))


def below(n: Like) -> Term:
    """0, 1, …, n − 1. As a law, they are equally likely."""
    return term("below", number(n))


def _gathered(op: str, xs: tuple[Like, ...]) -> tuple[list[Fraction], list[Term]]:
    parts = [y for x in map(number, xs) for y in (x.args if x.op == op else (x,))]
    return [x.value for x in parts if x.op == "number"], [x for x in parts if x.op != "number"]


def add(*xs: Like) -> Term:
    constants, others = _gathered("add", xs)
    parts = [*others, number(c)] if (c := sum(constants)) or not others else others
    return parts[0] if len(parts) == 1 else term("add", *parts)


def mul(*xs: Like) -> Term:
    constants, others = _gathered("mul", xs)
    if not (c := math.prod(constants)):
        return ZERO
    parts = [number(c), *others] if c != 1 or not others else others
    return parts[0] if len(parts) == 1 else term("mul", *parts)


def neg(x: Like) -> Term:
    return mul(-1, x)


def sub(a: Like, b: Like) -> Term:
    return add(a, neg(b))


def power(base: Like, exponent: Like) -> Term:
    b, e = number(base), number(exponent)
    if b.op == e.op == "number" and b.value and e.value.denominator == 1 and abs(e.value) <= 64:
        return number(b.value ** int(e.value))
    return b if e is ONE else term("power", b, e)


def div(a: Like, b: Like) -> Term:
    return mul(a, power(b, -1))


def exp(x: Like) -> Term:
    return term("exp", number(x))


def log(x: Like) -> Term:
    return term("log", number(x))


def entry(array: Term, *indices: Like) -> Term:
    for i in map(number, indices):
        is_listed = array.op == "list" and i.op == "number" and i.value in range(len(array.args))
        array = array.args[int(i.value)] if is_listed else term("entry", array, i)
    return array


def choose(test: Term, a: Like, b: Like) -> Term:
    a, b = number(a), number(b)
    return a if test is TRUE or a is b else b if test is FALSE else term("if", test, a, b)


def indicator(test: Term) -> Term:
    return choose(test, 1, 0)


def _compared(op: str, a: Like, b: Like, is_turned: bool | None = None) -> Term:
    a, b = number(a), number(b)
    if a.op == b.op == "number":
        return TRUE if (op != "lt" if a is b else op != "eq" and a.value < b.value) else FALSE
    return term(op, a, b, data=is_turned)


def le(a: Like, b: Like) -> Term:
    return _compared("le", a, b)


def lt(a: Like, b: Like) -> Term:
    return _compared("lt", a, b)


def eq(a: Like, b: Like) -> Term:
    return _compared("eq", a, b)


def ge(a: Like, b: Like) -> Term:
    """b ≤ a, with a mark that it is printed from right to left."""
    return _compared("le", b, a, True)


def gt(a: Like, b: Like) -> Term:
    return _compared("lt", b, a, True)


def negated(x: Term) -> Term:
    if x is TRUE or x is FALSE:
        return FALSE if x is TRUE else TRUE
    return x.args[0] if x.op == "not" else term("not", x)


def _joined(op: str, xs: tuple[Term, ...], idle: Term) -> Term:
    flat = (y for x in xs for y in (x.args if x.op == op else (x,)))
    parts = [x for x in dict.fromkeys(flat) if x is not idle]
    if negated(idle) in parts:
        return negated(idle)
    return term(op, *parts) if len(parts) > 1 else parts[0] if parts else idle


def both(*xs: Term) -> Term:
    return _joined("and", xs, TRUE)


def either(*xs: Term) -> Term:
    return _joined("or", xs, FALSE)


def implies(premise: Term, conclusion: Term) -> Term:
    return either(negated(premise), conclusion)


def within(x: Like, over: Term) -> Term:
    return term("in", number(x), over)
