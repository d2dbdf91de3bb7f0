"""Guesses at how large a term can be. A proof comes later."""

from collections.abc import Iterator
from functools import partial, reduce

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.provers.binders.library import Library
from drotheory.verify.provers.binders.state import State, listed

Points = frozenset[Term]
Ends = tuple[Term, Term]


def ceiling(state: State, t: Term, free: Points) -> Term | None:
    """A bound on |t| that holds none of the free points."""
    nf, p = state.nf, state.nf.poly(t)
    if not p or t.points.isdisjoint(free):
        return term("abs", t)
    c, factors = P.factored(p)
    found = [B.number(abs(c))]
    for f, n in factors:
        x = P.to_term(f)
        if x.points.isdisjoint(free) or nf.is_sign(x):
            found.append(B.power(term("abs", x), n))
        elif n > 0 and (most := _largest(state, f, free)):
            found.append(B.power(most, n))
        else:
            return None
    return B.mul(*found)


def _largest(state: State, p: P.Poly, free: Points) -> Term | None:
    nf = state.nf
    if (a := P.lone_atom(p)) and (size := next(known(state, term("abs", a), free, 1), None)):
        return size
    if not (span := ends(state, p, free)):
        return None
    lo, hi = map(nf.value, span)
    return hi if not nf.poly(B.add(lo, hi)) else term("larger", hi, B.neg(lo))


def _among_values(state: State, p: P.Poly, free: Points) -> Ends | None:
    """Where a draw is an index into a short list, the least and the greatest of its values."""
    nf, t = state.nf, P.to_term(p)
    for a, values in (x for x in listed(nf, t) if not x[0].points.isdisjoint(free)):
        found = [
            x for value in values if (x := ends(state, nf.poly(replaced(t, {a: value})), free))
        ]
        if len(found) == len(values):
            larger = partial(reduce, lambda x, y: nf.value(term("larger", x, y)))
            return B.neg(larger([B.neg(lo) for lo, _ in found])), larger([hi for _, hi in found])
    return None


def ends(state: State, p: P.Poly, free: Points) -> Ends | None:
    """Interval arithmetic, on terms that are each a fixed multiple of one atom."""
    if span := _among_values(state, p, free):
        return span
    los, his = list[Term](), list[Term]()
    for m, c in p.items():
        inside, outside = P.parted(m, *free)
        scale = P.to_term({outside: c})
        if not (span := _of_a_product(state, inside, free)):
            return None
        middle, radius = (B.div(B.add(span[1], B.mul(side, span[0])), 2) for side in (1, -1))
        for side, found in ((-1, los), (1, his)):
            found.append(B.add(B.mul(scale, middle), B.mul(side, term("abs", scale), radius)))
    return B.add(*los), B.add(*his)


def _of_a_product(state: State, m: P.Monomial, free: Points) -> Ends | None:
    nf, x = state.nf, P.product_term(m)
    if not m or all(a.op == "if" for a, _ in m):
        return B.number(int(not m)), B.ONE
    if nf.is_sign(x):
        return B.number(-1), B.ONE
    if len(m) == 1 and x.op not in ("power", "abs"):
        lo, hi = (next(known(state, x, free, side), None) for side in (-1, 1))
        if lo and hi:
            return lo, hi
        first, last = ranges.ends(nf, x)  # a coin's draw is its own index
        if first is not None and last is not None:
            span = P.to_term(first), P.to_term(last)
            if all(end.points.isdisjoint(free) for end in span):
                return span
        most = next(known(state, term("abs", x), free, 1), None)
        return (B.neg(most), most) if most else None
    sizes = [
        e > 0
        and (most := _largest(state, nf.poly(a.args[0] if a.op == "abs" else a), free))
        and B.power(most, e)
        for a, e in m
    ]
    if not all(sizes):
        return None
    most = B.mul(*filter(None, sizes))
    return B.ZERO if -1 not in nf.signs(nf.poly(x)) else B.neg(most), most


def known(state: State, x: Term, free: Points, side: int) -> Iterator[Term]:
    """The premises' bounds on an atom, from above or below, the latest first."""
    nf = state.nf
    a = P.lone_atom(nf.poly(x))
    for hint in reversed(Library(state, x).hints(a)) if a else ():
        parts = P.linear_in(hint.poly, a) if a else None
        if parts and nf.signs(parts[0]) == {-side}:
            bound = nf.value(B.div(B.neg(P.to_term(parts[1])), P.to_term(parts[0])))
            if bound.points.isdisjoint(free):
                yield bound
