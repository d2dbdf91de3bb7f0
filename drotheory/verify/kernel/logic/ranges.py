"""Ranges: their normal form, their points, and which terms are known to lie in them."""

import itertools
import math
from fractions import Fraction
from typing import TYPE_CHECKING

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term, bind, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.numbers.facts import NONNEGATIVE

if TYPE_CHECKING:
    from drotheory.verify.kernel.logic.normal import Normaliser

REALS = term("reals", build.infinity(-1), build.infinity(1))
FINITE = frozenset({"below", "weighted", "sign", "iid", "subsets"})
#: A binder over no more points than this is written out.
MOST_LISTED = 8


def normal(nf: "Normaliser", over: Term) -> Term:
    if over.op != "weighted":
        return term(over.op, *map(nf.value, over.args), data=over.data)
    i = nf.local(build.below(n := nf.value(over.args[0])), over)
    return term("weighted", n, nf.value(bind("array", i, build.entry(over.args[1], i))))


def support(over: Term) -> Term:
    return build.below(over.args[0]) if over.op == "weighted" else over


def _is_count(nf: "Normaliser", n: Term, least: int) -> bool:
    return nf.is_whole(nf.poly(n)) and nf.signs(nf.poly(build.sub(n, least))) <= NONNEGATIVE


def is_inhabited(nf: "Normaliser", over: Term) -> bool:
    """Whether it surely has a point. A size must be whole, and a law's masses are not looked at."""
    op, args = over.op, over.args
    if op in ("below", "weighted"):
        return _is_count(nf, args[0], 1)
    if op in ("iid", "arrays"):
        return is_inhabited(nf, args[0]) and _is_count(nf, args[1], 1)
    if op == "subsets":
        return _is_count(nf, args[1], 1) and _is_count(nf, build.sub(*args), 0)
    if op in ("reals", "integers"):
        finite = [end for end in args if end.op != "infinity"]
        is_open = all(
            x.data == side for x, side in zip(args, (-1, 1), strict=True) if x not in finite
        )
        return is_open and (not finite or contains(nf, over, finite[0]))
    return True


def is_law(nf: "Normaliser", law: Term) -> bool:
    """Whether its masses are surely those of a law."""
    if not is_inhabited(nf, law):
        return False
    if law.op != "weighted":
        return law.op != "iid" or is_law(nf, law.args[0])
    i = nf.local(support(law), law)
    mass = build.entry(law.args[1], i)
    return (
        nf.holds(bind("all", i, build.le(0, mass))) and P.value(nf.poly(bind("sum", i, mass))) == 1
    )


def listed(nf: "Normaliser", over: Term) -> list[tuple[Term, Term]] | None:
    """Each point of a short range, with its mass if that is a law."""
    if over.op == "sign":
        return [(build.number(x), build.number(Fraction(1, 2))) for x in (-1, 1)]
    size = over.args[over.op == "iid"] if over.op in ("below", "weighted", "iid") else None
    if size is None or size.op != "number" or size.value not in range(MOST_LISTED + 1):
        return None
    n = int(size.value)
    if over.op == "below":
        return [(build.number(i), build.number(Fraction(1, n))) for i in range(n)]
    if over.op == "weighted":
        return [(build.number(i), build.entry(over.args[1], i)) for i in range(n)]
    one = listed(nf, over.args[0])
    if not (one and n and math.pow(len(one), n) <= 2 * MOST_LISTED):
        return None
    draws = itertools.product(one, repeat=n)
    return [(term("list", *(x for x, _ in d)), build.mul(*(p for _, p in d))) for d in draws]


def range_of(nf: "Normaliser", t: Term) -> Term | None:
    """The range that a term in normal form lies in by its very shape."""
    if t.op == "point" or (t.op == "argmax" and nf.is_proper(t)):
        return nf.value(t.args[0])
    if t.op == "entry" and (whole := range_of(nf, t.args[0])):
        is_drawn = whole.op in ("iid", "arrays", "subsets")
        if is_drawn and nf.contains(build.below(whole.args[1]), t.args[1]):
            return build.below(whole.args[0]) if whole.op == "subsets" else whole.args[0]
    return None


def ends(nf: "Normaliser", a: Term) -> list[P.Poly | None]:
    """The least and the greatest that an atom can be, by its range or as an indicator."""
    over = range_of(nf, a)
    if over is None:
        return [{}, P.constant(1)] if a.op == "if" else [None, None]
    if over.op in ("below", "weighted") and nf.is_whole(n := nf.poly(over.args[0])):
        return [{}, P.minus(n, P.constant(1))]
    if over.op in ("reals", "integers"):
        return [None if end.op == "infinity" else nf.poly(end) for end in over.args]
    return [P.constant(-1), P.constant(1)] if over.op == "sign" else [None, None]


def conditions(nf: "Normaliser", over: Term, x: Term) -> Term | None:
    """Comparisons that hold just if a number lies in the range."""
    if over.op == "sign":
        return build.eq(build.mul(x, x), 1)
    if over.op not in ("reals", "integers", "below", "weighted"):
        return None
    if over.op != "reals" and not nf.is_whole(nf.poly(x)):
        return None
    if over.op in ("below", "weighted"):
        return build.both(build.le(0, x), build.lt(x, over.args[0]))
    lo, hi = over.args
    return build.both(
        build.le(lo, x) if lo.op != "infinity" else build.le(lo.side, 0),
        build.le(x, hi) if hi.op != "infinity" else build.le(0, hi.side),
    )


def contains(nf: "Normaliser", over: Term, t: Term) -> bool:
    over, t = support(nf.value(over)), nf.head(t)
    if t.op == "if":
        return all(nf.contains(over, x) for x in t.args[1:])
    if over.op == "anything":
        return True
    x = nf.value(t)
    wider = [over, term("points", *over.args)] if over.op == "hull" else [over]
    if (own := range_of(nf, x)) and support(own) in wider:
        return True
    if any(True in nf.known.truths.of(build.within(x, r), nf) for r in wider):
        return True
    if over.op == "arrays" and own and own.op in ("points", "hull"):
        return over.args == (REALS, own.args[1])
    if over.op in ("iid", "arrays") and t.op == "array":
        i = nf.local(length := nf.value(t.args[0]), t, over)
        return length is build.below(over.args[1]) and nf.contains(over.args[0], t.at(i))
    return (test := conditions(nf, over, x)) is not None and nf.holds(test)


def is_whole(nf: "Normaliser", a: Term) -> bool:
    """Of an atom."""
    if a.op in ("sum", "max", "product"):
        is_finite = a.args[0].op in FINITE
        return is_finite and nf.is_whole(nf.poly(a.at(nf.local(a.args[0], a))))
    if a.op in ("if", "abs"):
        return a.op == "if" or nf.is_whole(nf.poly(a.args[0]))
    if over := range_of(nf, a):
        return over.op in ("below", "weighted", "integers", "sign")
    while a.op == "entry":
        a = a.args[0]
    return bool(a.op == "variable" and a.is_whole) or (a.op == "function" and a.data == "floor")
