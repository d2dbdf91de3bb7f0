"""The expectation of a maximum of sub-Gaussian terms, by Massart's way."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.ranges import REALS
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.bounding import with_bound
from drotheory.verify.provers.binders.definitions import one_term
from drotheory.verify.provers.binders.generating import (
    Expected,
    SubGaussian,
    chained,
    sub_gaussian,
)
from drotheory.verify.provers.binders.spreading import expectations
from drotheory.verify.provers.binders.state import Goal, Hint, State
from drotheory.verify.provers.binders.unwrapping import slope_signs


def by_maximal_inequality(goal: Goal) -> Theorem | None:
    state, nf = goal.state, goal.state.nf
    has_log = any(a.op == "log" for a in goal.atoms)
    for a in goal.atoms if goal.depth and has_log else ():
        for x, inside in expectations(state, a) if slope_signs(nf, goal.poly, a) == {-1} else ():
            most = P.product_term(inside)
            if most.op == "max" and most.args[0].op == "below":
                for hint in _maximal(state, x, most):
                    if found := with_bound(goal, a, hint, 1):
                        return found
    return None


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
            gap = B.sub(B.power(B.mul(2, variance, size), Fraction(1, 2)), away)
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
    """For every λ, exp(λ E max) ≤ E exp(λ max) ≤ Σ E exp(λg), and the logarithm is a quadratic."""
    by, (x, most) = state.context.by, of
    rate = state.point(REALS, most, letter="r")

    def tilted(f: Term) -> Term:
        return B.exp(B.mul(rate, f))

    count = bind("sum", h, B.add(*(tilted(f) for f, _ in sides)))
    best = term("argmax", *most.args)
    attained = by("substituted", by("attained", most), B.neg(tilted(most)))
    inner = B.le(tilted(most.at(best)), count.at(best))
    if not (there := state.means.show(state, inner, 1)):
        return None
    steps = [
        state.summed(
            by("added", by("added", there, one_term(state, count, best)), _turned(state, attained)),
            x,
        )
    ]
    for f, bound in sides:
        first = bound.at(state, rate)
        if not (
            each := first
            and chained(
                state, bind("mean", x, tilted(f)), bound.value(rate), whole.value(rate), first
            )
        ):
            return None
        steps.append(state.summed(each, h))
    jensen = state.summed(by("tangent", B.mul(rate, B.sub(most, of.mean))), x)
    total = state.plainly(B.le(tilted(of.mean), bind("mean", x, tilted(most))), jensen)
    for step in steps:
        total = by("added", total, step)
    small, large = B.mul(rate, of.mean), B.add(size, whole.value(rate).args[0])
    every = state.context.generalise(
        state.plainly(term("le", small, large), total, by("rises", small, large)), rate
    )
    away = B.sub(of.mean, whole.centre)
    minor = by("discriminant", every, B.div(whole.variance, 2), B.div(away, -2), size)
    root = B.power(B.mul(2, whole.variance, size), Fraction(1, 2))
    return state.plainly(
        B.le(away, root), minor, by("roots", state.plainly(term("le", B.ZERO, root)), away)
    )


def _turned(state: State, equation: Theorem) -> Theorem:
    return state.plainly(term("le", *equation.truth.args), equation)
