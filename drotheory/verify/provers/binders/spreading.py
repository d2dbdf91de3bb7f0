"""Writing a polynomial in sums as one sum, and a sum as an expectation."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.polynomials import Monomial, Poly
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.state import State

MOST_WAYS = 8


def weights(state: State, inside: Poly, x: Term) -> list[Term]:
    """Terms that sum to 1 over x, with which to spread what stands outside the sum."""
    nf, over = state.nf, x.args[0]
    if over.op != "below":
        return [B.ONE]
    found = []
    stated = (
        a.at(x)
        for p in premises(state)
        for a in p.atoms
        if a.op == "sum" and not p.free and a.args[0] is over
    )
    entries = (t for t in subterms(*P.atoms(inside)) if t.op == "entry" and t.args[1] is x)
    listed = (t for t in entries if t.args[0].op == "variable" and t.sort == x.sort)
    for w in dict.fromkeys([*(a for a in P.atoms(inside) if x in a.points), *stated, *listed]):
        if c := P.value(nf.poly(bind("sum", x, w))):
            found.append(B.div(w, c))
    return [*found, B.div(1, over.args[0])]


def ranges_of(nf: Normaliser, p: Poly) -> list[Term]:
    return list(dict.fromkeys(view.args[0] for a in P.atoms(p) for view in nf.views(a)))


def _ways(nf: Normaliser, m: Monomial, x: Term) -> list[Poly]:
    """Polynomials whose sum over x is the monomial."""
    found = []
    for a, e in P.factors(m):
        for view in nf.views(a) if e >= 1 else ():
            if view.args[0] is x.args[0]:
                rest = {m - {(a, e)}: Fraction(1)}
                found.append(nf.times(rest, nf.raised(a, e - 1), nf.poly(view.at(x))))
    return found


def terms_of(state: State, p: Poly, x: Term) -> Iterator[tuple[Poly, Term]]:
    """Polynomials whose sum over x is p, each with the weight that spread the rest."""
    nf = state.nf
    ways = {m: found for m in P.monomials(p) if (found := _ways(nf, m, x))}
    rest = {m: c for m, c in p.items() if m not in ways}
    counted = {m: c for m, c in rest.items() if any(f == (n, 1) for f in m for n in x.args[0].args)}
    for choice in itertools.islice(itertools.product(*ways.values()), MOST_WAYS):
        inside = P.total(P.scaled(q, p[m]) for m, q in zip(ways, choice, strict=True))
        for w in weights(state, inside, x)[: None if rest else 1]:
            yield P.plus(inside, nf.times(rest, nf.poly(w))), w
            if counted and counted != rest and x in w.points:
                even = nf.times(counted, nf.poly(B.div(1, x.args[0].args[0])))
                yield P.plus(inside, even, nf.times(P.minus(rest, counted), nf.poly(w))), w


class Weighed(NamedTuple):
    """An atom is a fixed multiple of the expectation of `inside`."""

    x: Term
    inside: P.Monomial


def expectations(state: State, a: Term) -> Iterator[Weighed]:
    """The ways to read a sum in normal form as an expectation."""
    nf = state.nf
    for view in nf.views(a):
        x = state.point(over := view.args[0], a, letter="s")
        if len(body := nf.poly(view.at(x))) != 1:
            continue
        m = next(iter(body))
        laws = (
            {
                f: term("weighted", over.args[0], bind("array", x, f[0]))
                for f in m
                if f[1] == 1 and f[0].op == "entry"
            }
            if over.op == "below"
            else {}
        )
        f = next(
            (
                f
                for f in sorted(laws, key=lambda f: P.order(f[0]))
                if ranges.is_law(nf, nf.value(laws[f]))
            ),
            None,
        )
        y = B.point(nf.value(laws[f]), x.name) if f else x
        inside = nf.poly(replaced(P.product_term(m - {f}), {x: y}))
        if len(inside) == 1:
            yield Weighed(y, next(iter(inside)))
