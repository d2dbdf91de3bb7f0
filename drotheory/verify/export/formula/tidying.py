"""A step of a proof as one would write it. Each change keeps the term's value."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache

from drotheory.verify.export.formula import laws
from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import BINDERS, Term, bind, term


def tidied(whole: Term) -> Term:
    """Rules leave 0 ≤ b − a for a ≤ b, terms that cancel, and an expectation as a sum."""

    @cache
    def tidy(t: Term) -> Term:
        if t.op in ("point", "variable") or not t.args:
            return t
        if t.op in BINDERS:
            return _binder(t.op, x := build.point(t.args[0]), tidy(t.at(x)))
        xs = [*map(tidy, t.args)]
        if t.op == "entry" and xs[0].op == "array" and _is_point_of(xs[1], xs[0].args[0]):
            return tidy(xs[0].at(xs[1]))
        if t.op == "mul":
            return _product(xs)
        return _sum(xs) if t.op == "add" else _balanced(term(t.op, *xs, data=t.data))

    return tidy(whole)


def _is_point_of(x: Term, over: Term) -> bool:
    return x.op == "point" and x.args[0] is over


def _parts(op: str, t: Term) -> tuple[Term, ...]:
    return t.args if t.op == op else (t,)


def _binder(op: str, x: Term, body: Term) -> Term:
    if op in ("sum", "mean") and body is build.ZERO:
        return body
    over, factors = x.args[0], list(_parts("mul", body))
    for mass in factors if op == "sum" and over.op == "below" else ():
        if mass.op == "entry" and mass.args[1] is x and x not in mass.args[0].points:
            law = term("weighted", over.args[0], mass.args[0])
            if laws.drawn_from(law):
                factors.remove(mass)
                return term("mean", law, bind(op, x, build.mul(*factors)).args[1])
    return bind(op, x, body)


def _product(xs: Iterable[Term]) -> Term:
    """Quotients by the same term are taken together."""
    factors = _parts("mul", build.mul(*xs))
    for y in dict.fromkeys(factors):
        is_quotient = y.op == "power" and y.args[1] in (build.number(-1), build.number(-2))
        if is_quotient and (times := factors.count(y)) > 1:
            joined = build.power(y.args[0], build.mul(times, y.args[1]))
            factors = (*(x for x in factors if x is not y), joined)
    if len(factors) == 2 and factors[0] is build.number(-1) and factors[1].op == "add":
        return build.add(*map(build.neg, factors[1].args))
    return build.mul(*factors)


def _sum(xs: Iterable[Term]) -> Term:
    """With like terms put together."""
    found: dict[tuple[Term, ...], tuple[Fraction, Term]] = {}
    for part in _parts("add", build.add(*xs)):
        first, *rest = factors = _parts("mul", part)
        c, others = (first.value, rest) if first.op == "number" else (Fraction(1), [*factors])
        key = tuple(sorted(others, key=lambda x: x.digest))
        before, written = found.get(key, (Fraction(0), build.mul(*others)))
        found[key] = before + c, written
    return build.add(*(build.mul(c, x) for c, x in found.values()))


def _balanced(t: Term) -> Term:
    if t.op not in ("le", "lt", "eq") or t.args[0] is not build.ZERO:
        return t
    left, right = _sides(t.args[1])
    return t if left is build.ZERO else term(t.op, left, right)


def _sides(gap: Term) -> tuple[Term, Term]:
    """What is subtracted, and what from."""
    if gap.op in ("sum", "mean"):
        left, right = _sides(gap.at(x := build.point(gap.args[0])))
        return _binder(gap.op, x, left), _binder(gap.op, x, right)
    parts = gap.args if gap.op == "add" else ()
    subtracted = build.add(*(build.neg(x) for x in parts if _is_negative(x)))
    return subtracted, build.add(*(x for x in parts if not _is_negative(x))) if parts else gap


def _is_negative(t: Term) -> bool:
    first = _parts("mul", t)[0]
    return first.op == "number" and first.value < 0
