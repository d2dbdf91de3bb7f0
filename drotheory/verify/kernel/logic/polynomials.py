"""Sums of products of powers of terms, which are the atoms. Nothing here knows what they mean.

An atom has a negative exponent only if it is not 0, and a fractional one only if it is not
negative. So exponents add. A sum or a number is an atom where it has such an exponent.
"""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias
from weakref import WeakKeyDictionary

from flint import fmpq, fmpq_mpoly_ctx

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term, term

Exponent: TypeAlias = int | Fraction
Monomial: TypeAlias = frozenset[tuple[Term, Exponent]]
Poly: TypeAlias = dict[Monomial, Fraction]

UNIT: Monomial = frozenset()
MOST_FACTORED, MOST_DEGREE = 40, 24
_orders: "WeakKeyDictionary[Term, tuple[int, tuple[int, ...]]]" = WeakKeyDictionary()


def tidy(e: Exponent) -> Exponent:
    return e.numerator if e.denominator == 1 else e


def constant(c: Exponent) -> Poly:
    return {UNIT: Fraction(c)} if c else {}


def atom(a: Term, e: Exponent = 1) -> Poly:
    return {frozenset([(a, tidy(e))]): Fraction(1)}


def value(p: Poly) -> Fraction | None:
    """Of a constant."""
    return p.get(UNIT, Fraction(0)) if p.keys() <= {UNIT} else None


def lone_atom(p: Poly) -> Term | None:
    """The atom that is all of p."""
    found = next(iter(atoms(p)), None)
    return found if found is not None and p == atom(found) else None


def atoms(p: Iterable[Monomial]) -> list[Term]:
    return sorted({a for m in p for a, _ in m}, key=order)


def total(ps: Iterable[Poly]) -> Poly:
    found: Poly = {}
    for p in ps:
        for m, c in p.items():
            found[m] = found[m] + c if m in found else c
    return {m: c for m, c in found.items() if c}


def plus(*ps: Poly) -> Poly:
    return total(ps)


def scaled(p: Poly, c: Exponent) -> Poly:
    return {m: c * x for m, x in p.items()} if c else {}


def minus(p: Poly, q: Poly) -> Poly:
    return plus(p, scaled(q, -1))


def parted(m: Monomial, *xs: Term) -> tuple[Monomial, Monomial]:
    """The factors that hold one of these points, and the others."""
    inside = frozenset(f for f in m if not f[0].points.isdisjoint(xs))
    return inside, m - inside


def linear_in(p: Poly, a: Term) -> tuple[Poly, Poly] | None:
    """c and d such that p = c·a + d, if no other power of `a` occurs."""
    if any(b is a and e != 1 for m in p for b, e in m):
        return None
    slope = {m - {(a, 1)}: c for m, c in p.items() if (a, 1) in m}
    return slope, {m: c for m, c in p.items() if (a, 1) not in m}


def _shape(t: Term) -> tuple[int, tuple[int, ...]]:
    if (found := _orders.get(t)) is None:
        parts = [_shape(x) for x in t.args]
        levels = tuple(i for _, some in parts for i in some)[:12]
        if t.op == "point" and type(t.data) is int:  # a local one
            levels = (t.data,)
        label = hash((len(t.op), *map(ord, t.op), *(shape for shape, _ in parts)))
        found = _orders[t] = (label if levels else t.digest), levels
    return found


def order(t: Term) -> tuple[int, tuple[int, ...], int]:
    """An order that depends on which of two opened variables is the outer, but not on its depth."""
    return (*_shape(t), t.digest)


def product_term(m: Monomial) -> Term:
    parts = [a if e == 1 else term("power", a, build.number(e)) for a, e in factors(m)]
    return term("mul", *parts) if len(parts) > 1 else parts[0] if parts else build.ONE


def factors(m: Monomial) -> list[tuple[Term, Exponent]]:
    return sorted(m, key=lambda factor: order(factor[0]))


def monomials(p: Poly) -> list[Monomial]:
    """In order, with the constant last."""
    return sorted(p, key=lambda m: (not m, [(order(a), e) for a, e in factors(m)]))


def to_term(p: Poly) -> Term:
    parts = [build.mul(p[m], product_term(m)) for m in monomials(p)]
    return term("add", *parts) if len(parts) > 1 else parts[0] if parts else build.ZERO


def content(p: Poly) -> Fraction:
    """The positive rational that leaves whole coefficients with no common factor."""
    above = math.gcd(*(c.numerator for c in p.values()))
    return Fraction(above or 1, math.lcm(*(c.denominator for c in p.values())))


def common(p: Poly) -> Iterator[tuple[Term, Exponent]]:
    """Each atom's least exponent, where that is not 0."""
    powers = [dict(m) for m in p]
    for a in atoms(p):
        if least := min(m.get(a, 0) for m in powers):
            yield a, least


def factored(p: Poly) -> tuple[Fraction, list[tuple[Poly, Exponent]]]:
    """p as a rational times powers of atoms and of sums, each with a positive first term."""
    shared = dict(common(p))
    names = atoms(p)
    rows = {tuple(dict(m).get(a, 0) - shared.get(a, 0) for a in names): c for m, c in p.items()}
    units = [math.lcm(*(row[i].denominator for row in rows)) for i in range(len(names))]
    whole = {tuple(int(e * u) for e, u in zip(r, units, strict=True)): c for r, c in rows.items()}
    c, found = Fraction(1), [(atom(a), e) for a, e in shared.items()]
    for part, times in _irreducible(whole, len(names)):
        f = {_monomial(names, row, units): x for row, x in part.items()}
        lead = content(f) * (1 if f[monomials(f)[0]] > 0 else -1)
        c *= lead**times
        found += [(scaled(f, 1 / lead), times)] * (value(f) is None)
    return c, found


def _monomial(names: list[Term], row: tuple[int, ...], units: list[int]) -> Monomial:
    powers = zip(names, row, units, strict=True)
    return frozenset((a, tidy(Fraction(int(e), unit))) for a, e, unit in powers if e)


_Dense: TypeAlias = dict[tuple[int, ...], Fraction]


def _irreducible(p: _Dense, symbols: int) -> list[tuple[_Dense, int]]:
    if not (1 < len(p) <= MOST_FACTORED and 1 < max(map(sum, p)) <= MOST_DEGREE):
        return [(p, 1)]
    ring = fmpq_mpoly_ctx.get(("a", symbols), "lex")
    c, parts = ring.from_dict({r: fmpq(x.numerator, x.denominator) for r, x in p.items()}).factor()
    return [
        ({tuple(r): Fraction(int(x.p), int(x.q)) for r, x in f.terms()}, int(times))
        for f, times in [(ring.constant(c), 1), *parts]
    ]
