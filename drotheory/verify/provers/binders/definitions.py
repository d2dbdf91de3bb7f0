"""What holds of an atom by the very function or binder that it is."""

import itertools
from collections.abc import Iterator
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.kernel.logic.sums import closed
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.spreading import ranges_of, terms_of
from drotheory.verify.provers.binders.state import (
    Hint,
    State,
    by_rule,
    evident,
)

SIDE_WORK = 2_000


class Defining(Hint):
    """One that the kernel tells a solver anyway."""


def definitions(state: State, a: Term) -> Iterator[Hint]:
    nf = state.nf

    def side(gap: Term, op: str = "le") -> Hint:
        prove = partial(state.means.settle, state, term(op, B.ZERO, gap), (), SIDE_WORK)
        return Defining(state, nf.poly(gap), op, prove)

    if a.op == "abs":
        for u in (a.args[0], B.neg(a.args[0])):
            yield Defining(state, nf.poly(B.sub(a, u)), "le", partial(state.context.by, "size", u))
        yield from _triangle(state, a)
    elif a.op == "if":
        yield from (side(*x) for x in _of_an_indicator(a))
    elif a.op == "log" and nf.signs(nf.poly(a.args[0])) == {1}:
        for u in (a, B.neg(a)):
            gap = nf.poly(B.sub(B.exp(u), B.add(1, u)))
            yield Defining(state, gap, "le", partial(state.context.by, "tangent", u))
    elif a.op == "add" and 0 not in nf.atom_signs(a):
        yield side(B.sub(B.mul(a, P.to_term(P.atom(a, -1))), 1), "eq")
    elif a.op == "max" and nf.is_proper(a):
        yield by_rule(state, B.sub(a, a.at(term("argmax", *a.args))), "eq", "attained", a)
    elif a.op in ("point", "argmax"):
        yield from _within_its_ends(state, a)
    yield from _as_squares(state, a)


def one_term(state: State, total: Term, at: Term) -> Theorem:
    """Of terms that are plainly not negative, one is at most their sum."""
    x, by = state.point(total.args[0], total, at, letter="u"), state.context.by
    others = B.sub(1, B.indicator(B.eq(x, at)))
    is_weight = by("square", others)
    rest = state.summed(by("product", is_weight, state.plainly(term("le", B.ZERO, total.at(x)))), x)
    return state.plainly(term("le", total.at(at), total), rest)


def _as_squares(state: State, a: Term) -> Iterator[Hint]:
    """A nest of sums may show its sign in another order, as the squared length of a mean does."""
    is_open = a.op == "sum" and -1 in state.nf.atom_signs(a)
    for view in state.nf.views(a)[1:] if is_open else ():
        x = state.point(view.args[0], a, letter="u")
        if -1 not in state.nf.signs(each := state.nf.poly(view.at(x))):
            yield evident(state, each).summed(x)


def _triangle(state: State, a: Term) -> Iterator[Hint]:
    """|Σu| ≤ Σ|u|."""
    inside = state.nf.poly(a.args[0])
    for over in ranges_of(state.nf, inside):
        x = state.point(over, a, letter="u")
        for h, _ in itertools.islice(terms_of(state, inside, x), 1):
            u = P.to_term(h)
            gap = B.sub(closed([x], term("abs", u)), a)
            yield Hint(state, state.nf.poly(gap), "le", partial(_by_both_signs, state, gap, u, x))


def _by_both_signs(state: State, gap: Term, u: Term, x: Term) -> Theorem | None:
    sides = [state.summed(state.context.by("size", y), x) for y in (u, B.neg(u))]
    return state.means.settle(state, B.le(0, gap), sides, SIDE_WORK)


def _within_its_ends(state: State, a: Term) -> Iterator[Hint]:
    for end, sign in zip(ranges.ends(state.nf, a), (1, -1), strict=True):
        if end is not None:
            yield Defining(state, P.scaled(P.minus(P.atom(a), end), sign), "le", lambda: None)


def _of_an_indicator(y: Term) -> Iterator[tuple[Term, str]]:
    test = y.args[0]
    yield B.sub(1, y), "le"
    if test.op == "le":
        yield B.mul(y, test.args[1]), "le"
        yield B.mul(B.sub(y, 1), test.args[1]), "le"
    if test.op == "eq":
        yield B.mul(y, test.args[1]), "eq"
        yield B.mul(y, term("abs", test.args[1])), "eq"
