"""The normal form of a truth: comparisons with 0, joined by `and` and `or`, and its indicator."""

from typing import TYPE_CHECKING

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.build import FALSE, TRUE
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, term
from drotheory.verify.kernel.logic import binders, ranges
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.known import comparison

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser


def normal(nf: "Normaliser", t: Term) -> Term:
    """A comparison that is known stays, since a solver may need it. A false alternative goes."""
    if t.op in ("le", "lt", "eq"):
        return _compared(nf, t.op, P.minus(nf.poly(t.args[1]), nf.poly(t.args[0])))
    if t.op == "not":
        return _opposite(nf, t.args[0])
    if t.op in ("and", "or"):
        parts = [x for x in map(nf.truth, t.args) if t.op == "and" or nf.decide(x) is not False]
        return (build.both if t.op == "and" else build.either)(*parts)
    if t.op == "all":
        return _universal(nf, t)
    if t.op == "in":
        x, over = t.args[0], ranges.support(nf.value(t.args[1]))
        if (test := ranges.conditions(nf, over, x)) is not None:
            return nf.truth(test)
        return TRUE if nf.contains(over, x) else build.within(nf.value(x), over)
    return term(t.op, *map(nf.value, t.args), data=t.data)


def _compared(nf: "Normaliser", op: str, p: P.Poly) -> Term:
    p = nf.primitive(p)
    if op == "lt" and nf.is_whole(p):
        op, p = "le", nf.primitive(P.minus(p, P.constant(1)))
    if op == "eq" and p and p[P.monomials(p)[0]] < 0:
        p = P.scaled(p, -1)
    return {"le": build.le, "lt": build.lt, "eq": build.eq}[op](0, P.to_term(p))


def _opposite(nf: "Normaliser", t: Term) -> Term:
    if t.op in ("le", "lt"):
        return nf.truth((build.lt if t.op == "le" else build.le)(*t.args[::-1]))
    if t.op in ("and", "or"):
        return nf.truth(
            (build.either if t.op == "and" else build.both)(*map(build.negated, t.args))
        )
    if t.op == "not":
        return nf.truth(t.args[0])
    x = nf.truth(t)
    return _opposite(nf, x) if x.op in ("le", "lt", "and", "or") else build.negated(x)


def _universal(nf: "Normaliser", t: Term) -> Term:
    over = ranges.support(nf.value(t.args[0]))
    if (parts := binders.written_out(nf, t, over)) is not None:
        return nf.truth(build.both(*parts))
    body = nf.truth(t.at(x := nf.local(over, t)))
    is_inhabited = nf.is_inhabited(over)
    return build.both(
        *(
            bind("all", x, part) if x in part.points or not (is_inhabited or part is TRUE) else part
            for part in (body.args if body.op == "and" else [body])
        )
    )


def decide(nf: "Normaliser", t: Term) -> bool | None:
    """Of a truth in normal form, if that is plain."""
    if t is TRUE or t is FALSE:
        return t is TRUE
    if said := comparison(t):
        signs = nf.signs(nf.poly(said[0]))
        return True if signs <= said[1] else None if signs & said[1] else False
    if t.op == "not":
        return None if (inner := nf.decide(t.args[0])) is None else not inner
    if (listed := next(nf.known.truths.of(t, nf), None)) is not None:
        return listed
    if t.op in ("and", "or"):
        answers, final = set(map(nf.decide, t.args)), t.op == "or"
        return final if final in answers else None if None in answers else not final
    if t.op == "all":
        inner = nf.decide(nf.truth(t.at(nf.local(t.args[0], t))))
        return inner if inner or nf.is_inhabited(t.args[0]) else None
    return None


def indicator(nf: "Normaliser", t: Term) -> P.Poly:
    """Of a truth in normal form."""
    one = P.constant(1)
    if (answer := nf.decide(t)) is not None:
        return one if answer else {}
    if t.op == "and":
        return nf.times(*(indicator(nf, x) for x in t.args))
    if t.op in ("le", "eq") and (linear := _of_a_sign(nf, t)) is not None:
        return linear
    if t.op in ("not", "or", "lt") or (t.op == "le" and _is_turned(nf, nf.poly(t.args[1]))):
        return P.minus(one, indicator(nf, nf.truth(build.negated(t))))
    return P.atom(build.indicator(t))


def _is_turned(nf: "Normaliser", p: P.Poly) -> bool:
    """For whole numbers, p ≥ 0 and its opposite have one form, so one of them is chosen."""
    return nf.is_whole(p) and p[P.monomials(p)[0]] < 0


def _of_a_sign(nf: "Normaliser", t: Term) -> P.Poly | None:
    if not nf.is_sign(s := P.atoms(nf.poly(t.args[1]))[0]):
        return None
    up, down = (nf.truth(replaced(t, {s: build.number(x)})) for x in (1, -1))
    if not {up, down} <= {TRUE, FALSE}:
        return None
    a, b = int(up is TRUE), int(down is TRUE)
    return nf.poly(build.div(build.add(a + b, build.mul(a - b, s)), 2))
