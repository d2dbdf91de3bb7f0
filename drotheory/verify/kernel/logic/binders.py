"""The normal forms of products and maxima over a range, and what all binders share."""

from typing import TYPE_CHECKING

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term, bind, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.kernel.logic.polynomials import Poly
from drotheory.verify.kernel.numbers.facts import NONNEGATIVE, POSITIVE, Signs

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser


def is_proper(nf: "Normaliser", t: Term) -> bool:
    """Whether the rules hold of a binder: its range has points, and a maximum is attained."""
    over = nf.value(t.args[0])
    if t.op == "mean":
        return ranges.is_law(nf, over)
    if over.op in ("points", "hull") and t.op in ("max", "min", "argmax"):
        return is_affine(nf, nf.poly(t.at(x := nf.local(over, t))), x)
    return over.op in ranges.FINITE and nf.is_inhabited(over)


def is_affine(nf: "Normaliser", p: Poly, x: Term) -> bool:
    def is_linear(a: Term) -> bool:
        if a.op in ("sum", "mean") and x not in a.args[0].points and nf.is_proper(a):
            return is_affine(nf, nf.poly(a.at(nf.local(a.args[0], a))), x)
        return a.op == "entry" and a.args[0] is x and x not in a.args[1].points

    insides = (P.parted(m, x)[0] for m in p)
    return all(len(m) <= 1 and all(e == 1 and is_linear(a) for a, e in m) for m in insides)


def written_out(nf: "Normaliser", t: Term, over: Term) -> list[Term] | None:
    """The body at each point of a short range; or else all but the last of n + 1, and the last."""
    if (points := ranges.listed(nf, over)) is not None:
        return [t.at(x) for x, _ in points]
    if over.op != "below" or (n := nf.poly(over.args[0])).get(P.UNIT, 0) < 1:
        return None
    fewer = build.below(last := P.to_term(P.minus(n, P.constant(1))))
    if P.value(n) is not None or n[P.UNIT] > ranges.MOST_LISTED or not nf.is_inhabited(fewer):
        return None
    return [term(t.op, fewer, t.args[1]), t.at(last)]


def product(nf: "Normaliser", t: Term) -> Poly:
    over = ranges.support(nf.value(t.args[0]))
    if (parts := written_out(nf, t, over)) is not None:
        return nf.poly(build.mul(*parts))
    if not nf.is_proper(t):
        return P.atom(t)
    body = nf.poly(t.at(x := nf.local(over, t)))
    inside = P.to_term(body)
    if nf.signs(body) == POSITIVE:
        return nf.poly(build.exp(bind("sum", x, build.log(inside))))
    if over.op == "below" and x not in inside.points:
        return nf.poly(build.power(inside, over.args[0]))
    return P.atom(bind("product", x, inside))


def maximum(nf: "Normaliser", t: Term) -> Poly:
    over = ranges.support(nf.value(t.args[0]))
    if parts := written_out(nf, t, over):
        found = parts[0]
        for part in parts[1:]:
            found = term("larger", found, part)
        return nf.poly(found)
    if not nf.is_proper(t):
        return P.atom(t)
    x = nf.local(over, t)
    fixed, factor, varying = _split(nf, nf.poly(t.at(x)), x, NONNEGATIVE)
    if not varying:
        return fixed
    return P.plus(fixed, nf.times(factor, P.atom(bind("max", x, P.to_term(varying)))))


def argmax(nf: "Normaliser", t: Term) -> Term:
    """Which of several maximisers it is depends only on which points are maximisers."""
    if not nf.is_proper(t):
        return t
    x = nf.local(ranges.support(nf.value(t.args[0])), t)
    return bind("argmax", x, P.to_term(_split(nf, nf.poly(t.at(x)), x, POSITIVE)[2]))


def _split(nf: "Normaliser", p: Poly, x: Term, signs: Signs) -> tuple[Poly, Poly, Poly]:
    """p = fixed + factor × varying, where the factor is fixed too, and has one of these signs."""
    varying = {m: c for m, c in p.items() if P.parted(m, x)[0]}
    shared = {a: e for a, e in P.common(varying) if x not in a.points and nf.atom_signs(a) <= signs}
    unit = P.content(varying)
    rest = P.total(
        nf.times(P.constant(c / unit), *(nf.raised(a, e) for a, e in _less(m, shared)))
        for m, c in varying.items()
    )
    return P.minus(p, varying), {frozenset(shared.items()): unit}, rest


def _less(m: P.Monomial, shared: dict[Term, P.Exponent]) -> list[tuple[Term, P.Exponent]]:
    own = dict(m)
    return [(a, own.get(a, 0) - shared.get(a, 0)) for a in own | shared]
