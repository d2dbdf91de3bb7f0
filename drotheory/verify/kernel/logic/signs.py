"""The signs that a polynomial may have, as far as they are plain with no solver."""

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

from drotheory.verify.kernel.formula.terms import Term, bind
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.kernel.logic.known import offset_form
from drotheory.verify.kernel.numbers.facts import (
    ANY,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Signs,
    sign_of,
)

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser


def _added(a: Signs, b: Signs) -> Signs:
    return ANY if any(x * y < 0 for x in a for y in b) else frozenset(x or y for x in a for y in b)


def _multiplied(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


def of_polynomial(nf: "Normaliser", p: P.Poly) -> Signs:
    found = ANY
    for signs in _reasons(nf, p):
        if len(found := found & signs) <= 1:
            break
    # Where the facts clash anything follows, but little use would come of it.
    return found or ANY


def _reasons(nf: "Normaliser", p: P.Poly) -> Iterator[Signs]:
    yield reduce(_added, (_of_monomial(nf, m, sign_of(c)) for m, c in p.items()), ZERO)
    yield from _listed(nf, p)
    if (plain := nf.primitive(p)) != p:
        yield from _listed(nf, plain)
    yield from _by_ends(nf, plain)
    c, parts = P.factored(plain) if len(plain) > 1 else (0, [])
    if len(parts) > 1 or any(n != 1 for _, n in parts):
        powers = (nf.signs(f) if n % 2 == 1 else frozenset(map(abs, nf.signs(f))) for f, n in parts)
        yield reduce(_multiplied, powers, frozenset({sign_of(c)}))


def _listed(nf: "Normaliser", p: P.Poly) -> Iterator[Signs]:
    part, offset = offset_form(p)
    for other, signs in nf.known.signs.of(part, nf):
        yield _added(signs, frozenset({sign_of(offset - other)}))


def _by_ends(nf: "Normaliser", p: P.Poly) -> Iterator[Signs]:
    """With a point at the ends of its range. One whose range holds others goes first."""
    for a in sorted(P.atoms(p), key=lambda a: -a.size):
        ends, parts = ranges.ends(nf, a), P.linear_in(p, a)
        if any(end is not None for end in ends) and parts and (c := P.value(parts[0])):
            for end, side in zip(ends[:: sign_of(c)], (NONNEGATIVE, NONPOSITIVE), strict=True):
                if end is not None:
                    yield _added(nf.signs(P.plus(parts[1], P.scaled(end, c))), side)
            return


def _of_monomial(nf: "Normaliser", m: P.Monomial, sign: int) -> Signs:
    found = frozenset({sign})
    for a, e in m:
        signs = nf.atom_signs(a) - (ZERO if e < 0 else frozenset())
        found = _multiplied(found, signs if e % 2 == 1 else frozenset(map(abs, signs)))
    return found


def of_atom(nf: "Normaliser", a: Term) -> Signs:
    if a.op in ("add", "mul", "number"):
        return nf.signs(nf.poly(a))
    found = _by_its_kind(nf, a)
    for signs in (*_listed(nf, P.atom(a)), *_by_ends(nf, P.atom(a))) if len(found) > 1 else ():
        found &= signs
    return found or ANY


def _by_its_kind(nf: "Normaliser", a: Term) -> Signs:
    if a.op in ("exp", "pi", "if"):
        return NONNEGATIVE if a.op == "if" else POSITIVE
    if a.op in ("abs", "log", "power"):
        return _of_a_function(nf, a, nf.poly(a.args[0]))
    if a.op in ("sum", "mean", "max", "product") and nf.is_proper(a):
        return _of_a_binder(nf, a)
    return ANY - ZERO if nf.is_sign(a) else ANY


def _of_a_binder(nf: "Normaliser", a: Term) -> Signs:
    body = nf.poly(a.at(x := nf.local(a.args[0], a)))
    inside = nf.signs(body)
    if a.op == "sum" and inside == NONNEGATIVE and list(body.values()) == [1]:
        # Weights that have a positive sum are not all 0.
        weights = frozenset(f for f in next(iter(body)) if nf.atom_signs(f[0]) != POSITIVE)
        total = bind("sum", x, P.product_term(weights))
        if total is not a and nf.signs(nf.poly(total)) == POSITIVE:
            return POSITIVE
    return inside if inside <= NONNEGATIVE or (a.op != "product" and inside <= NONPOSITIVE) else ANY


def _of_a_function(nf: "Normaliser", a: Term, x: P.Poly) -> Signs:
    inside = nf.signs(x)
    if a.op == "abs":
        return frozenset(map(abs, inside))
    if a.op == "log":
        return nf.signs(P.minus(x, P.constant(1))) if inside == POSITIVE else ANY
    e = P.value(nf.poly(a.args[1]))
    if e == -1:
        return inside
    return NONNEGATIVE if inside <= NONNEGATIVE or (e and e.denominator > 1) else ANY
