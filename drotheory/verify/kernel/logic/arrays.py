"""Reading an entry of an array that is given by a formula, a list, a test or a loop."""

from typing import TYPE_CHECKING

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import NUMBER, Term, bind, term
from drotheory.verify.kernel.logic import binders, ranges
from drotheory.verify.kernel.logic import polynomials as P

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser

#: A loop of no more turns than this is written out.
MOST_TURNS = 3


def head(nf: "Normaliser", t: Term) -> Term:
    """An equal term. If it is an entry, a loop, a maximiser or a function's value, it is normal."""
    if t.op == "entry":
        return _entry(nf, nf.head(t.args[0]), t.args[1])
    if t.op == "if" and (answer := nf.decide(nf.truth(t.args[0]))) is not None:
        return nf.head(t.args[1 if answer else 2])
    if t.op == "iterate":
        return _iterate(nf, *t.args)
    if t.op == "apply":
        return term("apply", *map(nf.value, t.args), data=t.data)
    return binders.argmax(nf, t) if t.op == "argmax" else t


def _entry(nf: "Normaliser", a: Term, i: Term) -> Term:
    if a.op == "if":
        return build.choose(a.args[0], *(build.entry(x, i) for x in a.args[1:]))
    if (i := nf.head(i)).op == "if":
        return build.choose(i.args[0], *(build.entry(a, j) for j in i.args[1:]))
    if a.op == "array":
        if nf.contains(a.args[0], i):
            return nf.head(a.at(i))
        if a.args[1].sort == NUMBER:
            return build.choose(build.within(i, a.args[0]), a.at(i), 0)
    if a.op == "list" and nf.contains(build.below(len(a.args)), i):
        found = a.args[-1]
        for k, x in enumerate(a.args[:-1]):
            found = build.choose(build.eq(nf.value(i), k), x, found)
        return nf.head(found)
    return term("entry", nf.value(a), nf.value(i))


def _iterate(nf: "Normaliser", start: Term, steps: Term, count: Term) -> Term:
    n = nf.poly(count)
    if not n:
        return nf.head(start)
    before = P.to_term(P.minus(n, P.constant(1)))
    is_near = 0 <= n.get(P.UNIT, 0) <= MOST_TURNS and steps.op == "array"
    if is_near and nf.contains(build.below(count), before) and nf.contains(steps.args[0], before):
        return nf.head(build.entry(steps, before, term("iterate", start, steps, before)))
    return term("iterate", start, steps, P.to_term(n))


def normal(nf: "Normaliser", t: Term) -> Term:
    t = nf.head(t)
    if t.op in ("list", "if"):
        return term(t.op, *map(nf.value, t.args))
    if t.op != "array":
        return t
    x = nf.local(over := ranges.support(nf.value(t.args[0])), t)
    body = nf.value(t.at(x))
    if body.op == "entry" and body.args[1] is x and x not in body.args[0].points:
        own = ranges.range_of(nf, body.args[0])  # a point of a range has no entry past its end
        if own and own.op != "anything" and over is build.below(own.args[1]):
            return body.args[0]
    return bind("array", x, body)
