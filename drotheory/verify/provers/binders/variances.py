"""Chernoff's method for a sum of independent terms, where their means or variances are small.

Each bound puts a line or a parabola above exp, at the rate that the textbook takes.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.ranges import REALS
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.ceilings import ends, known
from drotheory.verify.provers.binders.chernoff import chernoff
from drotheory.verify.provers.binders.events import Event, Way
from drotheory.verify.provers.binders.generating import chained
from drotheory.verify.provers.binders.ground import DEAR
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.state import (
    Goal,
    Hint,
    State,
    has_binder,
    hoped,
    ratio,
    tangent,
)


class Sum(NamedTuple):
    """The event is that Σᵢ g reaches the level, where g reads the i-th draw as y."""

    event: Event
    i: Term
    y: Term
    g: Term
    level: Term

    def mean(self, f: Term) -> Term:
        return self.event.state.nf.value(bind("mean", self.y, f))

    def total(self, f: Term) -> Term:
        return self.event.state.nf.value(bind("sum", self.i, self.mean(f)))

    def bound(self, roof: "Roof", state: State, r: Term, *, is_exact: bool = False) -> Theorem:
        """On E exp(λu), draw by draw. Unless it is exact, each factor 1 + x is raised to exp x."""
        by, each, below = state.context.by, B.exp(B.mul(r, self.g)), roof.at(state, r)
        small, large = bind("mean", self.y, each), bind("mean", self.y, roof.value(r))
        signs = state.summed(state.plainly(term("le", B.ZERO, each)), self.y)
        order = state.plainly(B.le(small, large), state.summed(below.theorem, self.y))
        if not is_exact:
            rule = by("tangent", B.sub(large, 1))
            order = state.plainly(B.le(small, rule.truth.args[1]), by("added", order, rule))
        facts = state.plainly(term("le", B.ZERO, small), signs), order
        products = by("multiplied", *(state.context.generalise(x, self.i) for x in facts))
        scale = B.exp(B.mul(-1, r, self.level))
        truth = B.le(*(B.mul(scale, side) for side in products.truth.args))
        return state.plainly(truth, by("product", state.plainly(B.le(0, scale)), products))


class Roof(NamedTuple):
    """What is above exp(λg) at every draw, and why, for a given λ."""

    value: Callable[[Term], Term]
    at: Callable[[State, Term], Hint]


def by_means(event: Event, goal: Goal) -> Iterator[Way]:
    for of, _ in _stated(event, goal, 1):
        yield from _by_a_chord(of, _has_log(goal))


def by_variances(event: Event, goal: Goal) -> Iterator[Way]:
    for of, _ in _stated(event, goal, 2):
        yield from _by_a_parabola(of, _has_log(goal))


def has_a_variance(event: Event, goal: Goal) -> bool:
    return any(has_binder(moment) for _, moment in _stated(event, goal, 2))


def _has_log(goal: Goal) -> bool:
    return any(a.op == "log" and a.args[0].op == "add" for a in goal.atoms)


def _stated(event: Event, goal: Goal, power: int) -> Iterator[tuple[Sum, Term]]:
    """Only where the goal or a premise speaks of this moment."""
    stated = {*goal.atoms, *(a for p in premises(event.state) if not p.free for a in p.atoms)}
    with suppress(Unprovable):
        for of in (Sum(event, *x, event.parted()[1]) for x in event.terms()):
            moment = of.total(B.power(of.g, power))
            if stated.issuperset(P.atoms(event.state.nf.poly(moment))):
                yield of, moment


def _by_a_chord(of: Sum, has_log: bool) -> Iterator[Hint]:
    """The multiplicative bounds and that by relative entropy, for terms between 0 and b."""
    state, nf = of.event.state, of.event.state.nf
    span = [nf.value(x) for x in ends(state, nf.poly(of.g), frozenset([of.i, of.y])) or ()]
    if span.count(B.ZERO) != 1 or (mean := of.total(of.g)) is B.ZERO or of.level is B.ZERO:
        return
    b, n = B.add(*span), of.i.args[0].args[0]
    times, roof = ratio(nf, of.level, mean), _chord(of.g, b)
    rest = [B.sub(n, B.div(x, b)) for x in (mean, of.level)]
    tilts = [(B.log(times), False)] * nf.holds(B.lt(0, times))
    if tilts and has_log and all(nf.holds(B.lt(0, x)) for x in rest):
        tilts.append((B.log(B.mul(times, B.div(*rest))), True))
    for w, is_exact in [*tilts, (B.sub(times, 1), False)]:
        factor = of.mean(roof.value(rate := nf.value(B.div(w, b))))
        growth = bind("sum", of.i, B.log(factor) if is_exact else B.sub(factor, 1))
        if not state.means.is_false(state, B.le(0, rate)):
            tail = B.exp(B.sub(growth, B.mul(rate, of.level)))
            yield chernoff(of.event, rate, tail, partial(of.bound, roof, is_exact=is_exact))


def _chord(g: Term, b: Term) -> Roof:
    share = B.div(g, b)

    def at(state: State, r: Term) -> Hint:
        """By the tangent at λg, which passes below both ends."""
        up = tangent(state, B.mul(r, B.sub(b, g))).times(hoped(state, share))
        down = tangent(state, B.mul(-1, r, g)).times(hoped(state, B.sub(1, share)))
        return up.plus(down).scaled(state.nf.poly(B.exp(B.mul(r, g))))

    return Roof(lambda r: B.add(1, B.mul(share, B.sub(B.exp(B.mul(r, b)), 1))), at)


def _by_a_parabola(of: Sum, has_log: bool) -> Iterator[Way]:
    """Bernstein's bound and Bennett's, for terms that pass their means by at most b."""
    nf = of.event.state.nf
    away, t = nf.value(B.sub(of.g, of.mean(of.g))), nf.value(B.sub(of.level, of.total(of.g)))
    b, variance = _reach(of), of.total(B.mul(away, away))
    if not (b and nf.holds(B.both(B.le(0, t), B.lt(0, b)))):
        return
    if not nf.holds(B.lt(0, variance)):
        yield B.lt(0, variance)
        return
    of = of._replace(g=away, level=t)
    if has_log:
        rate = nf.value(B.div(w := B.log(B.add(1, B.div(B.mul(b, t), variance))), b))
        tail = B.exp(B.sub(B.div(B.mul(variance, _excess(w)), B.mul(b, b)), B.mul(rate, t)))
        hint = chernoff(
            of.event, rate, tail, partial(of.bound, _bennett(away, b)), partial(B.lt, 0)
        )
        yield hint if nf.holds(B.lt(0, t)) else B.lt(0, t)
    yield _at_half_the_rate(of, b, B.add(variance, B.div(B.mul(b, t), 3)))


def _at_half_the_rate(of: Sum, b: Term, scale: Term) -> Hint:
    """Pr ≤ exp(−λt/2), up to λ = t/(σ² + bt/3)."""

    def tail(r: Term) -> Term:
        return B.exp(B.div(B.mul(r, of.level), -2))

    def bound(state: State, r: Term) -> Theorem | None:
        first = of.bound(_bernstein(of.g, b), state, r)
        mean, most = first.truth.args
        found = chained(state, mean, most, tail(r), first)
        return found and state.plainly(B.le(mean, tail(r)), found)

    def guard(r: Term) -> Term:
        return B.both(B.le(B.mul(r, scale), of.level), B.lt(B.mul(r, b), 3))

    rate = of.event.state.nf.value(B.div(of.level, scale))
    return chernoff(of.event, rate, tail(rate), bound, guard)


def _reach(of: Sum) -> Term | None:
    """How far a term can pass its mean, with no sum in it."""
    state, nf, free = of.event.state, of.event.state.nf, frozenset([of.i, of.y])
    (m, c), *others = nf.poly(of.g).items()
    tops = [] if others else known(state, P.product_term(m), free, 1 if c > 0 else -1)
    guesses = [B.sub(B.mul(c, top), of.mean(of.g)) for top in tops]
    span = ends(state, nf.poly(of.g), free)
    guesses += [B.sub(span[1], span[0])] if span else []
    return next(
        (b for b in map(nf.value, guesses) if not has_binder(b) and b.points.isdisjoint(free)), None
    )


def _excess(z: Term) -> Term:
    return B.sub(B.exp(z), B.add(1, z))


def _of_every_number(state: State, truth: Callable[..., Term], *values: Term) -> Theorem:
    """A fact about exp, shown by its derivatives of unknowns that are in rising order."""
    xs = [state.point(REALS, *values, letter="z")]
    xs += [
        state.point(term("reals", xs[0], B.infinity(1)), *values, letter="w") for _ in values[1:]
    ]
    if not (found := state.means.settle(state, truth(*xs), (), 2 * DEAR)):
        raise Unprovable("a fact about exp is not shown")
    for x in reversed(xs):
        found = state.context.generalise(found, x)
    for value in values:
        found = state.context.by("instance", found, value)
    return found


def _bernstein(g: Term, b: Term) -> Roof:
    def room(z: Term) -> Term:
        return B.sub(1, B.div(z, 3))

    def gap(z: Term) -> Term:
        return B.sub(B.div(B.mul(z, z), 2), B.mul(room(z), _excess(z)))

    def at(state: State, r: Term) -> Hint:
        nf, z = state.nf, B.mul(r, g)
        less = hoped(state, B.sub(b, g)).scaled(nf.poly(B.div(r, 3))).times(tangent(state, z))
        prove = partial(_of_every_number, state, lambda x: B.le(0, gap(x)), z)
        return less.plus(Hint(state, nf.poly(gap(z)), "le", prove))

    def value(r: Term) -> Term:
        return B.add(1, B.mul(r, g), B.div(B.mul(r, r, g, g), B.mul(2, room(B.mul(r, b)))))

    return Roof(value, at)


def _bennett(g: Term, b: Term) -> Roof:
    def gap(z: Term, w: Term) -> Term:
        return B.sub(B.mul(z, z, _excess(w)), B.mul(w, w, _excess(z)))

    def at(state: State, r: Term) -> Hint:
        z, w = B.mul(r, g), B.mul(r, b)
        lemma = _of_every_number(
            state, lambda x, y: B.implies(B.le(0, y), B.le(0, gap(x, y))), z, w
        )
        order = hoped(state, B.sub(b, g)).scaled(state.nf.poly(r)).theorem
        prove = partial(state.plainly, B.le(0, gap(z, w)), lemma, order)
        return Hint(state, state.nf.poly(gap(z, w)), "le", prove)

    def value(r: Term) -> Term:
        return B.add(1, B.mul(r, g), B.div(B.mul(g, g, _excess(B.mul(r, b))), B.mul(b, b)))

    return Roof(value, at)
