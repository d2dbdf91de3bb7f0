"""Bounds on a moment generating function: by bounded differences, or by a premise."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.ranges import REALS
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.bounding import linked, with_bound
from drotheory.verify.provers.binders.differences import bounded_differences
from drotheory.verify.provers.binders.ground import exponent
from drotheory.verify.provers.binders.library import Library
from drotheory.verify.provers.binders.pointwise import over_one_range
from drotheory.verify.provers.binders.premises import Pattern, premises
from drotheory.verify.provers.binders.state import Goal, Hint, State, places, ratio
from drotheory.verify.provers.binders.unwrapping import by_logarithms

DEPTH = 3


class Expected(NamedTuple):
    """The expectation of f over the point x of a law."""

    x: Term
    f: Term

    @property
    def mean(self) -> Term:
        return bind("mean", self.x, self.f)


class SubGaussian(NamedTuple):
    """E exp(λf) ≤ exp(λ·centre + λ²·variance/2), which `at` proves for a given λ."""

    centre: Term
    variance: Term
    at: Callable[[State, Term], Theorem | None]
    #: The greatest λ for which it holds, if there is one.
    limit: Term | None = None

    def value(self, rate: Term) -> Term:
        return B.exp(
            B.add(B.mul(rate, self.centre), B.mul(Fraction(1, 2), rate, rate, self.variance))
        )


def chained(state: State, small: Term, middle: Term, large: Term, first: Theorem) -> Theorem | None:
    """small ≤ large, where `first` shows that small ≤ middle."""
    second = state.means.show(state, term("le", middle, large), DEPTH)
    return second and state.context.by(
        "added", state.plainly(term("le", small, middle), first), second
    )


def sub_gaussian(state: State, of: Expected) -> Iterator[SubGaussian]:
    for source in (_by_premises, _by_differences):
        with suppress(Unprovable):
            if found := source(state, of):
                yield found


def _by_differences(state: State, of: Expected) -> SubGaussian | None:
    nf, (x, f) = state.nf, of
    if x.args[0].op in ("below", "weighted", "sign"):  # one draw is a sample of one
        s = state.point(term("iid", x.args[0], B.ONE), f, letter="s")
        x, f = s, replaced(f, {x: B.entry(s, 0)})
    if x.args[0].op != "iid":
        return None
    c, premise = bounded_differences(state, x, f)
    mean = bind("mean", x, f)
    spread = B.binder("sum", c.args[0], lambda i: B.power(B.entry(c, i), 2))

    def at(inner: State, rate: Term) -> Theorem | None:
        return inner.context.by("concentration", premise(), mean, c, rate)

    return SubGaussian(nf.value(mean), nf.value(B.div(spread, 4)), at)


def _by_premises(state: State, of: Expected) -> SubGaussian | None:
    """The premises bound each factor of the function. That must come to exp of a quadratic."""
    if not _rated(state):
        return None
    end = next(x.args[0].args[1] for x in _rated(state)[-1].free if x.args[0].op == "reals")
    limit = None if end.op == "infinity" else end
    rate = any_rate(state, of.f)
    state = state.supposing(B.le(rate, limit)) if limit else state
    nf = state.nf
    tilted = nf.value(bind("mean", of.x, B.exp(B.mul(rate, of.f))))
    bound = nf.poly(B.log(_with_bounds(state, tilted)))
    linear, square = (
        {m - {(rate, e)}: c for m, c in bound.items() if (rate, e) in m} for e in (1, 2)
    )
    centre, variance = P.to_term(linear), P.to_term(P.scaled(square, 2))
    if (
        not square
        or len(linear) + len(square) < len(bound)
        or rate in centre.points | variance.points
    ):
        return None

    def at(inner: State, x: Term) -> Theorem | None:
        truth = B.le(bind("mean", of.x, B.exp(B.mul(x, of.f))), found.value(x))
        return inner.means.show(inner, truth, DEPTH)

    return (found := SubGaussian(centre, variance, at, limit))


def any_rate(state: State, f: Term) -> Term:
    """Normal forms of exponentials match for an arbitrary rate, and seldom for a quotient."""
    return state.point(term("reals", B.ZERO, B.infinity(1)), f, letter="r")


def _rated(state: State) -> list[Pattern]:
    """The premises that hold for every real number in a range."""
    patterns = (p for p in premises(state) if isinstance(p.fact, Hint))
    return [p for p in patterns if any(x.args[0].op == "reals" for x in p.free)]


def _with_bounds(state: State, t: Term) -> Term:
    """A guess: the term with a premise's bound for each generating function in it."""
    for hint in at_its_rate(state, t) if t.op in ("sum", "mean") else ():
        if parts := P.linear_in(hint.poly, t):
            return B.div(B.neg(P.to_term(parts[1])), P.to_term(parts[0]))
    if t.op == "sum":
        x = state.point(t.args[0], t)
        return bind("sum", x, _with_bounds(state, state.nf.value(t.at(x))))
    if t.op in ("add", "mul", "power", "exp", "log"):
        return term(t.op, *(_with_bounds(state, x) for x in t.args))
    return t


def at_its_rate(state: State, a: Term) -> Iterator[Hint]:
    """The premises on E exp(λg), at the λ that makes this atom of it."""
    nf, library = state.nf, Library(state, a)
    x = state.point(a.args[0], a)
    if (wanted := _exponent(state, a, x)) is None:
        return
    for p in _rated(state):
        rate = next(y for y in p.free if y.args[0].op == "reals")
        others = tuple(y for y in p.free if y is not rate)
        for values in library.completed(others, {}, list(dict.fromkeys(places(a)))):
            for b in p.atoms:
                if b.op == a.op and b.args[0] is a.args[0] and (own := _exponent(state, b, x)):
                    unit = replaced(own, values | {rate: B.ONE})
                    if x not in (found := ratio(state.nf, wanted, unit)).points and nf.contains(
                        rate.args[0], found
                    ):
                        hint = library.at(p, values | {rate: found})
                        yield from [hint] if isinstance(hint, Hint) else ()


def rates(state: State, of: Expected, goal: Term) -> Iterator[Term]:
    """Each λ at which E exp(λf) is made of a generating function in the goal or in a fact."""
    nf, rate = state.nf, state.point(REALS, of.f, letter="r")

    def sums(*terms: Term) -> list[Term]:
        found = (t for t in subterms(*map(nf.value, terms)) if t.op in ("sum", "mean"))
        return [t for t in found if not t.loose and any(x.op == "exp" for x in subterms(t))]

    stated = sums(goal, *(x.truth for x in state.facts if x.truth.op in ("le", "lt")))
    for own in sums(bind("mean", of.x, B.exp(B.mul(rate, of.f)))) if stated else ():
        x = state.point(own.args[0], own, of.x)
        for other in (t for t in stated if t.args[0] is own.args[0]):
            wanted, unit = _exponent(state, other, x), _exponent(state, own, x)
            found = wanted and unit and ratio(state.nf, wanted, replaced(unit, {rate: B.ONE}))
            yield from [found] if found and x not in found.points else ()


def _exponent(state: State, a: Term, x: Term) -> Term | None:
    body = state.nf.poly(a.at(x))
    return exponent(next(iter(body))) if len(body) == 1 else None


def _is_of_logs(a: Term) -> bool:
    """As a sum of independent terms gives."""
    is_sum = a.op == "sum" and a.args[1].op == "log"
    return is_sum and any(t.op == "exp" for t in subterms(a))


def _by_stated_rates(goal: Goal) -> Theorem | None:
    raised = (a for a in goal.atoms if a not in P.atoms(goal.poly))
    is_raised = any(a.op == "log" or _is_of_logs(a) for a in raised)
    if is_raised and (found := by_logarithms(goal)):  # a sample's is a power
        return found
    for a in goal.atoms:
        for hint in at_its_rate(goal.state, a) if a.op in ("sum", "mean") else ():
            if found := with_bound(goal, a, hint, 0):
                return found
        if _is_of_logs(a) and (found := over_one_range(goal, a.args[0])):
            return found
    return None


def by_generating_functions(goal: Goal) -> Theorem | None:
    state, nf = goal.state, goal.state.nf
    if _rated(state) and (found := _by_stated_rates(goal)):
        return found
    # A normal form would have factored these, and lost the sample.
    for t in subterms(goal.gap) if goal.depth else ():
        if t.op == "mean" and not t.loose and t.args[1].op == "exp" and nf.is_proper(t):
            x = state.point(nf.value(t.args[0]), t, letter="s")
            u = t.at(x).args[0]
            factors = u.args if u.op == "mul" else (u,)
            rate, f = (B.mul(*(y for y in factors if (x in y.points) is z)) for z in (False, True))
            for bound in sub_gaussian(state, Expected(x, f)):
                most = bound.value(rate)
                hint = Hint(state, nf.poly(B.sub(most, t)), "le", partial(bound.at, state, rate))
                if easier := goal.show(replaced(goal.gap, {t: most}), 1):
                    return linked(goal, easier, hint)
    return None
