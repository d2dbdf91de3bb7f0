"""What is evident of a comparison: it is a sum of a few known ones, read as linear."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term

#: Coefficients, by the terms that are no sums. That of `ONE` is the constant.
Form = dict[Term, Fraction]

MOST_ADDED = 3


class Bound(NamedTuple):
    """The form is at least 0, or above it."""

    form: Form
    is_strict: bool = False


def form(t: Term) -> Form:
    if t.op == "number":
        return {B.ONE: t.value} if t.value else {}
    if t.op == "mul" and t.args[0].op == "number":
        return _plus({}, t.args[0].value, form(B.mul(*t.args[1:])))
    if t.op != "add":
        return {t: Fraction(1)}
    total: Form = {}
    for part in t.args:
        total = _plus(total, Fraction(1), form(part))
    return total


def _plus(f: Form, c: Fraction, g: Form) -> Form:
    return {x: a for x in {**f, **g} if (a := f.get(x, 0) + c * g.get(x, 0))}


def collected(t: Term) -> Term:
    """With like terms put together, so that n − (n − 1) is 1."""
    parts = sorted(form(t).items(), key=lambda part: (part[1] < 0, part[0].digest))
    return B.add(*(B.mul(c, x) for x, c in parts))


def range_of(x: Term) -> Term | None:
    """One that a term lies in, or else it is 0, as an entry outside its array is."""
    if x.op in ("point", "argmax"):
        return x.args[0]
    whole = range_of(x.args[0]) if x.op == "entry" else None
    if whole is None or whole.op not in ("iid", "subsets"):
        return None
    return whole.args[0] if whole.op == "iid" else B.below(whole.args[0])


def count(x: Term) -> Term | None:
    """The n of which a term is, by its shape, one of 0, …, n − 1."""
    if x.op == "if":
        return n if (n := count(x.args[1])) is count(x.args[2]) else None
    over = range_of(x)
    return over.args[0] if over and over.op in ("below", "weighted") else None


def _is_index(x: Term) -> bool:
    return count(x) is not None


def _is_whole(x: Term) -> bool:
    return x is B.ONE or _is_index(x) or (x.op == "variable" and x.is_whole)


def _below(a: Term, b: Term, is_strict: bool) -> Bound:
    gap = form(B.sub(b, a))
    if is_strict and all(_is_whole(x) and c.denominator == 1 for x, c in gap.items()):
        return Bound(_plus(gap, Fraction(-1), form(B.ONE)))
    return Bound(gap, is_strict)


def bounds(truth: Term) -> Iterator[Bound]:
    """Some that follow from a truth."""
    if truth.op == "and":
        for part in truth.args:
            yield from bounds(part)
    elif truth.op in ("le", "lt"):
        yield _below(truth.args[0], truth.args[1], truth.op == "lt")
    elif truth.op == "eq":
        yield from (_below(a, b, False) for a, b in (truth.args, truth.args[::-1]))
    elif truth.op == "not" and (inner := truth.args[0]).op in ("le", "lt"):
        yield _below(inner.args[1], inner.args[0], inner.op == "le")


def _of_atom(x: Term) -> list[Bound]:
    return [] if (n := count(x)) is None else [Bound(form(x)), _below(x, n, True)]


def _follows(goal: Bound, known: Sequence[Bound], depth: int) -> bool:
    x = max(goal.form.keys() - {B.ONE}, key=lambda x: (len(x.points), x.digest), default=None)
    if x is None:
        constant = goal.form.get(B.ONE, 0)
        return constant > 0 if goal.is_strict else constant >= 0
    for f, is_strict in (*_of_atom(x), *known) if depth else ():
        if x in f and (c := goal.form[x] / f[x]) > 0:
            rest = Bound(_plus(goal.form, -c, f), goal.is_strict and not is_strict)
            if _follows(rest, known, depth - 1):
                return True
    return False


def is_evident(truth: Term, known: Sequence[Bound]) -> bool:
    if truth.op in ("and", "or"):
        return (all if truth.op == "and" else any)(is_evident(x, known) for x in truth.args)
    if truth.op == "not" and truth.args[0].op == "eq":
        a, b = truth.args[0].args
        return is_evident(B.either(B.lt(a, b), B.lt(b, a)), known)
    needed = list(bounds(truth))  # of a comparison, these say all that it does
    return all(_follows(x, known, MOST_ADDED) for x in needed) if needed else truth is B.TRUE


def furthest(t: Term, side: int) -> Term | None:
    """The greatest (1) or least (−1) value of a term that is linear in its indices."""
    parts = []
    for x, c in form(t).items():
        if x.points and not (x.op == "point" and _is_index(x)):
            return None
        end = x if not x.points else B.sub(x.args[0].args[0], 1) if c * side > 0 else B.ZERO
        parts.append(B.mul(c, end))
    return collected(B.add(*parts))
