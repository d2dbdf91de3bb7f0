"""Chernoff's method for a sum of independent terms, where their means or variances are small.

Each bound puts a line or a parabola above exp, at the rate that the textbook takes.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.ranges import REALS
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.ceilings import ends, known
from drotheory.verify.provers.binders.events import Event, Way, tilt
from drotheory.verify.provers.binders.generating import chained
from drotheory.verify.provers.binders.ground import DEAR
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.spreading import terms_of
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

    def tail(
        self, rate: Term, roof: "Roof", most: Term, *, is_exact: bool = False
    ) -> Iterator[Hint]:
        """Pr ≤ exp(most). Unless it is exact, each factor 1 + x is rounded up to exp x."""
        show = partial(self.event.state.means.show, self.event.state, depth=1)
        if not (sign := show(B.lt(0, rate)) or show(B.le(0, rate))):
            return
        event = self.event._replace(state=(state := self.event.state.learning(sign)))
        mean, by = event.mean(B.exp(B.mul(rate, event.test.args[1]))), state.context.by

        def prove() -> Theorem | None:
            each, scale = B.exp(B.mul(rate, self.g)), B.exp(B.mul(-1, rate, self.level))
            small, large = bind("mean", self.y, each), bind("mean", self.y, roof.value)
            signs = state.summed(state.plainly(term("le", B.ZERO, each)), self.y)
            order = state.plainly(B.le(small, large), state.summed(roof.why(state).theorem, self.y))
            if not is_exact:
                rule = by("tangent", B.sub(large, 1))
                order = state.plainly(B.le(small, rule.truth.args[1]), by("added", order, rule))
            facts = state.plainly(term("le", B.ZERO, small), signs), order
            products = by("multiplied", *(state.context.generalise(x, self.i) for x in facts))
            first = by("product", state.plainly(B.le(0, scale)), products)
            return chained(state, mean, B.mul(scale, products.truth.args[1]), B.exp(most), first)

        gap = state.nf.poly(B.sub(B.exp(most), mean))
        yield tilt(event, rate).plus(Hint(state, gap, "le", prove))


class Roof(NamedTuple):
    """What is above exp(λg) at every draw."""

    value: Term
    why: Callable[[State], Hint]


def by_means(event: Event, goal: Goal) -> Iterator[Way]:
    return (way for of, _ in _stated(event, goal, 1) for way in _by_a_chord(of, _has_log(goal)))


def by_variances(event: Event, goal: Goal) -> Iterator[Way]:
    return (way for of, _ in _stated(event, goal, 2) for way in _by_a_parabola(of, _has_log(goal)))


def has_a_variance(event: Event, goal: Goal) -> bool:
    return any(has_binder(moment) for _, moment in _stated(event, goal, 2))


def _has_log(goal: Goal) -> bool:
    return any(a.op == "log" and a.args[0].op == "add" for a in goal.atoms)


def _stated(event: Event, goal: Goal, power: int) -> Iterator[tuple[Sum, Term]]:
    """Only where the goal or a premise speaks of this moment."""
    stated = {*goal.atoms, *(a for p in premises(event.state) if not p.free for a in p.atoms)}
    with suppress(Unprovable):
        for of in _sums(event):
            if stated.issuperset(
                P.atoms(event.state.nf.poly(moment := of.total(B.power(of.g, power))))
            ):
                yield of, moment


def _sums(event: Event) -> Iterator[Sum]:
    state, s = event.state, event.x
    if s.args[0].op == "iid":
        (law, n), (f, level) = s.args[0].args, event.parted()
        i = state.point(B.below(n), event.test, letter="c")
        y = state.point(law, event.test, i, letter="c")
        for h, _ in terms_of(state, state.nf.poly(f), i):
            if s not in (g := state.nf.value(replaced(P.to_term(h), {B.entry(s, i): y}))).points:
                yield Sum(event, i, y, g, level)


def _by_a_chord(of: Sum, has_log: bool) -> Iterator[Hint]:
    """The multiplicative bounds and that by relative entropy, for terms between 0 and b."""
    state, nf = of.event.state, of.event.state.nf
    span = [nf.value(x) for x in ends(state, nf.poly(of.g), frozenset([of.i, of.y])) or ()]
    if span.count(B.ZERO) != 1 or (mean := of.total(of.g)) is B.ZERO or of.level is B.ZERO:
        return
    b, n = B.add(*span), of.i.args[0].args[0]
    share, times = B.div(of.g, b), ratio(state.nf, of.level, mean)

    def at(w: Term, *, is_exact: bool = False) -> Iterator[Hint]:
        z, rise = B.mul(share, w), B.mul(share, B.sub(B.exp(w), 1))

        def why(state: State) -> Hint:
            """By the tangent at z, which passes below both ends."""
            up = tangent(state, B.sub(w, z)).times(hoped(state, share))
            down = tangent(state, B.neg(z)).times(hoped(state, B.sub(1, share)))
            return up.plus(down).scaled(nf.poly(B.exp(z)))

        growth = B.log(B.add(1, of.mean(rise))) if is_exact else of.mean(rise)
        most = nf.value(B.sub(bind("sum", of.i, growth), B.mul(w, B.div(of.level, b))))
        return of.tail(nf.value(B.div(w, b)), Roof(B.add(1, rise), why), most, is_exact=is_exact)

    rest = [B.sub(n, B.div(x, b)) for x in (mean, of.level)]
    if nf.holds(B.lt(0, times)):
        yield from at(B.log(times))
        if has_log and all(nf.holds(B.lt(0, x)) for x in rest):
            yield from at(B.log(B.mul(times, B.div(*rest))), is_exact=True)
    yield from at(B.sub(times, 1))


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
        w = B.log(B.add(1, B.div(B.mul(b, t), variance)))
        rate, bend = nf.value(B.div(w, b)), B.div(_excess(w), B.mul(b, b))
        most = B.sub(B.mul(variance, bend), B.mul(rate, t))
        yield from of.tail(rate, _parabola(of, b, rate, bend, _bennett), nf.value(most))
    rate = nf.value(B.div(t, B.add(variance, B.div(B.mul(b, t), 3))))
    bend, most = B.div(B.mul(rate, t), B.mul(2, variance)), nf.value(B.div(B.mul(rate, t), -2))
    yield from of.tail(rate, _parabola(of, b, rate, bend, _bernstein), most)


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


def _parabola(of: Sum, b: Term, rate: Term, bend: Term, why: Callable[..., Hint]) -> Roof:
    z = B.mul(rate, of.g)
    return Roof(B.add(1, z, B.mul(bend, of.g, of.g)), lambda state: why(state, of.g, b, rate))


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


def _bernstein(state: State, g: Term, b: Term, rate: Term) -> Hint:
    def remainder(z: Term) -> Term:
        return B.le(B.mul(B.sub(1, B.div(z, 3)), _excess(z)), B.div(B.mul(z, z), 2))

    nf, z, room = state.nf, B.mul(rate, g), B.sub(1, B.div(B.mul(rate, b), 3))
    less = hoped(state, B.sub(b, g)).scaled(nf.poly(B.div(rate, 3))).times(tangent(state, z))
    fact = _of_every_number(state, remainder, z)
    lemma = Hint(state, nf.poly(B.sub(*fact.truth.args[::-1])), "le", lambda: fact)
    return less.plus(lemma).scaled(nf.poly(B.div(1, room)))


def _bennett(state: State, g: Term, b: Term, rate: Term) -> Hint:
    def gap(z: Term, w: Term) -> Term:
        return B.sub(B.mul(z, z, _excess(w)), B.mul(w, w, _excess(z)))

    def rises(z: Term, w: Term) -> Term:
        return B.implies(B.le(0, w), B.le(0, gap(z, w)))

    nf, z, w = state.nf, B.mul(rate, g), B.mul(rate, b)
    facts = (
        _of_every_number(state, rises, z, w),
        hoped(state, B.sub(b, g)).scaled(nf.poly(rate)).theorem,
    )
    lemma = Hint(state, nf.poly(gap(z, w)), "le", lambda: state.plainly(B.le(0, gap(z, w)), *facts))
    return lemma.scaled(nf.poly(B.power(w, -2)))
