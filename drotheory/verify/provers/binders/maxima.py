"""The expectation of a maximum, by Massart's way or by Cauchy–Schwarz."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.ranges import REALS
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.bounding import HALF, root_mean_square, with_bound
from drotheory.verify.provers.binders.definitions import one_term
from drotheory.verify.provers.binders.generating import (
    Expected,
    SubGaussian,
    chained,
    rates,
    sub_gaussian,
)
from drotheory.verify.provers.binders.spreading import expectations
from drotheory.verify.provers.binders.state import Goal, Hint, State
from drotheory.verify.provers.binders.unwrapping import by_cases, slope_signs


def by_maximal_inequality(goal: Goal) -> Theorem | None:
    state, nf = goal.state, goal.state.nf
    has_log = any(a.op == "log" for a in goal.atoms)
    for a in goal.atoms if goal.depth else ():
        for x, inside in expectations(state, a) if slope_signs(nf, goal.poly, a) == {-1} else ():
            most = P.product_term(inside)
            if most.op == "max" and most.args[0].op == "below":
                soft = chain(_softly(goal, x, most), _maximal(state, x, most))
                for hint in soft if has_log else _by_lengths(state, x, most):
                    if found := with_bound(replace(goal, state=hint.state), a, hint, 1):
                        return found
    return None


def _by_lengths(state: State, x: Term, most: Term) -> Iterator[Hint]:
    """Cauchy–Schwarz, for the inner product of what h chooses and what chance does."""
    nf, h = state.nf, state.point(most.args[0], most, letter="h")
    for view in nf.views(g) if (g := P.lone_atom(nf.poly(most.at(h)))) else ():
        j = state.point(view.args[0], view, letter="j")
        w, z = map(P.product_term, P.parted(next(iter(nf.poly(view.at(j))), P.UNIT), h))
        if x not in w.points and view.op == "sum" and w.op == "entry":
            longest = B.power(bind("max", h, bind("sum", j, B.mul(w, w))), HALF)
            length = B.power(bind("sum", j, B.mul(z, z)), HALF)
            signs = state.summed(state.context.by("square", z), j)
            rms = root_mean_square(state.learning(state.context.generalise(signs, x)), x, length)
            known, gap = rms.state, B.sub(B.mul(longest, length), most)
            prove = partial(known.means.show, known, B.le(0, gap), 2)
            each = Hint(known, known.nf.poly(gap), "le", prove)
            yield each.summed(x).plus(rms.scaled(known.nf.poly(longest)))


def _softly(goal: Goal, x: Term, most: Term) -> Iterator[Hint]:
    """λ E max ≤ ln Σ E exp(λg), at each rate that the goal has."""
    state, h = goal.state, goal.state.point(most.args[0], most, letter="h")
    for rate in dict.fromkeys(rates(state, Expected(x, g := most.at(h)), goal.gap)):
        count = bind("mean", x, bind("sum", h, B.exp(B.mul(rate, g))))
        sides = B.mul(rate, bind("mean", x, most)), B.log(count)
        prove = partial(_in_logarithms, state, Expected(x, most), h, rate, sides)
        yield Hint(state, state.nf.poly(B.sub(*sides[::-1])), "le", prove)


def _in_logarithms(
    state: State, of: Expected, h: Term, rate: Term, sides: tuple[Term, Term]
) -> Theorem | None:
    found = _soft_maximum(state, of, h, [of.f.at(h)], rate)
    return found and state.plainly(B.le(*sides), found, state.context.by("rises", *sides))


def _soft_maximum(
    state: State, of: Expected, h: Term, terms: list[Term], rate: Term
) -> Theorem | None:
    """exp(λ E max) ≤ E exp(λ max) ≤ Σ E exp(λg)."""
    by, (x, most) = state.context.by, of
    top, best = B.exp(B.mul(rate, most)), term("argmax", *most.args)
    count = bind("sum", h, B.add(*(B.exp(B.mul(rate, g)) for g in terms)))
    attained = _turned(state, by("substituted", by("attained", most), B.neg(top)))
    inner, f = (
        B.le(B.exp(B.mul(rate, most.at(best))), count.at(best)),
        replaced(terms[0], {h: best}),
    )
    there = (
        by_cases(state, inner, B.le(0, f), 1) if terms[1:] else state.means.show(state, inner, 1)
    )
    if not there:
        return None
    each = by("added", by("added", there, one_term(state, count, best)), attained)
    jensen = state.summed(by("tangent", B.mul(rate, B.sub(most, of.mean))), x)
    first = state.plainly(B.le(B.exp(B.mul(rate, of.mean)), bind("mean", x, top)), jensen)
    return by("added", first, state.summed(each, x))


def _maximal(state: State, x: Term, most: Term) -> Iterator[Hint]:
    nf, h = state.nf, state.point(most.args[0], most, letter="h")
    g = nf.value(most.at(h))
    sides = (g.args[0], B.neg(g.args[0])) if g.op == "abs" else (g,)
    for bounds in zip(*(sub_gaussian(state, Expected(x, f)) for f in sides), strict=False):
        centre = bounds[0].centre
        if h in centre.points or any(b.centre is not centre for b in bounds):
            continue
        variance = nf.value(bind("max", h, bounds[0].variance))
        whole = SubGaussian(centre, variance, bounds[0].at)
        size = B.log(B.mul(len(sides), most.args[0].args[0]))
        away = B.sub(bind("mean", x, most), centre)
        if sign := state.means.show(state, B.le(0, variance), 1):
            known = state.learning(sign)
            gap = B.sub(B.power(B.mul(2, variance, size), HALF), away)
            prove = partial(
                _massart,
                known,
                Expected(x, most),
                h,
                list(zip(sides, bounds, strict=True)),
                whole,
                size,
            )
            yield Hint(known, known.nf.poly(gap), "le", prove)


def _massart(
    state: State,
    of: Expected,
    h: Term,
    sides: list[tuple[Term, SubGaussian]],
    whole: SubGaussian,
    size: Term,
) -> Theorem | None:
    """For every λ, the logarithm of the soft maximum is at most a quadratic."""
    by, rate = state.context.by, state.point(REALS, of.f, letter="r")
    if not (total := _soft_maximum(state, of, h, [f for f, _ in sides], rate)):
        return None
    for f, bound in sides:
        first, mean = bound.at(state, rate), bind("mean", of.x, B.exp(B.mul(rate, f)))
        if not (
            each := first and chained(state, mean, bound.value(rate), whole.value(rate), first)
        ):
            return None
        total = by("added", total, state.summed(each, h))
    small, large = B.mul(rate, of.mean), B.add(size, whole.value(rate).args[0])
    every = state.context.generalise(
        state.plainly(term("le", small, large), total, by("rises", small, large)), rate
    )
    away = B.sub(of.mean, whole.centre)
    minor = by("discriminant", every, B.div(whole.variance, 2), B.div(away, -2), size)
    root = B.power(B.mul(2, whole.variance, size), HALF)
    return state.plainly(
        B.le(away, root), minor, by("roots", state.plainly(term("le", B.ZERO, root)), away)
    )


def _turned(state: State, equation: Theorem) -> Theorem:
    return state.plainly(term("le", *equation.truth.args), equation)
