"""Bounds on the probability of an event: Markov's and its kin, Chernoff's, and the union bound."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import NamedTuple, Protocol

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.bounding import with_bound
from drotheory.verify.provers.binders.definitions import SIDE_WORK, one_term
from drotheory.verify.provers.binders.generating import (
    DEPTH,
    Expected,
    SubGaussian,
    chained,
    expectations,
    rates,
    sub_gaussian,
)
from drotheory.verify.provers.binders.pointwise import over_one_range
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.state import Goal, Hint, State, has_binder
from drotheory.verify.provers.binders.unwrapping import by_cases, slope_signs

MOST_JOINED = 3


class Event(NamedTuple):
    """A truth in normal form, about a point of a law."""

    state: State
    x: Term
    test: Term

    def mean(self, f: Term) -> Term:
        return bind("mean", self.x, f)

    def parted(self) -> tuple[Term, Term]:
        """f and a fixed t, such that a comparison says f ≥ t."""
        u = self.state.nf.poly(self.test.args[1])
        varying = {m: c for m, c in u.items() if P.parted(m, self.x)[0]}
        return P.to_term(varying), P.to_term(P.minus(varying, u))

    def below(self, f: Term, inside: "Cases") -> Hint:
        """Pr ≤ E f, given why f ≥ 1 within the event, and why f ≥ 0 outside it."""
        gap = B.sub(f, B.indicator(self.test))

        def prove() -> Theorem | None:
            context, found = self.state.context, []
            for case, is_within in ((self.test, True), (B.negated(self.test), False)):
                state = self.state.supposing(case)
                if not (why := inside(state, is_within)):
                    return None
                found.append(context.discharge(state.plainly(B.le(0, gap), why), case))
            return self.state.summed(self.state.plainly(term("le", B.ZERO, gap), *found), self.x)

        return Hint(self.state, self.state.nf.poly(self.mean(gap)), "le", prove)


class Cases(Protocol):
    def __call__(self, state: State, is_within: bool, /) -> Theorem | None: ...


def by_tail_bounds(goal: Goal) -> Theorem | None:
    is_exponential = any(t.op in ("exp", "log") for t in subterms(goal.gap))
    for a, event in _events(goal):
        corner = _corner(event) if goal.depth else None
        for hint in () if corner else _bounds(event, goal.gap, is_exponential):
            if found := with_bound(goal, a, hint, 0):
                return found
        if corner:
            return by_cases(goal.state, goal.truth, corner, goal.depth - 1)
    return None


def by_each_event(goal: Goal) -> Theorem | None:
    """A sum of probabilities, from a bound on each."""
    state, nf = goal.state, goal.state.nf
    for view in (view for a in goal.atoms for view in nf.views(a) if view.args[0].op == "below"):
        h = state.point(view.args[0], goal.gap)
        each = Goal(state, view.at(h), "le", 0)
        if any(event.x.args[0].op != "below" for _, event in _events(each)):
            return over_one_range(goal, view.args[0])
    return None


def _by_known_events(event: Event) -> Iterator[Hint]:
    """The union bound, over events that a premise, a step or a lemma shows to be rare."""
    state = event.state
    facts = (p.fact for p in premises(state) if isinstance(p.fact, Hint) and not p.free)
    known = (x for fact in facts for _, x in _events(Goal(state, fact.truth.args[1], "le", 0)))
    tests = [replaced(x.test, {x.x: event.x}) for x in known if x.x.args[0] is event.x.args[0]]
    tests = [test for test in reversed(tests) if test is not event.test]
    for n in reversed(range(1, min(len(tests), MOST_JOINED) + 1)):
        for some in itertools.combinations(tests, n):
            if not state.means.is_false(state, B.implies(event.test, B.either(*some))):
                yield _by_its_parts(event, *some)


def _events(goal: Goal) -> Iterator[tuple[Term, Event]]:
    """The atoms that are probabilities, each with the event that the goal wants to be rare."""
    nf = goal.state.nf
    for a in goal.atoms:
        for found in expectations(goal.state, a):
            factors = [b for b, _ in found.inside]
            signs = slope_signs(nf, goal.poly, a) if factors else set()
            if all(b.op == "if" for b in factors) and len(signs) == 1:
                test = B.both(*(b.args[0] for b in factors))
                yield (
                    a,
                    Event(goal.state, found.x, nf.truth(test if -1 in signs else B.negated(test))),
                )


def _bounds(event: Event, gap: Term, is_exponential: bool) -> Iterator[Hint]:
    """A goal with no exponential has no use for Chernoff's bound, and one with some seldom less."""
    ways: list[Callable[[Event], Iterator[Hint]]] = [_by_known_events, _by_union]
    if event.test.op in ("le", "lt"):
        centre = event.state.nf.value(event.mean(event.test.args[1]))
        is_centred, is_exponential = not has_binder(centre), is_exponential or centre is B.ZERO
        place = 0 if is_centred else 1 + is_exponential
        ways.insert(place, _by_chernoff if is_exponential else _by_moments)
        ways = [partial(_at_known_rates, gap), *ways, _by_moments] if is_exponential else ways
    return (hint for way in ways for hint in way(event))


def _is_positive(state: State, x: Term) -> Theorem | None:
    return state.means.show(state, term("lt", B.ZERO, x), 1)


def _by_moments(event: Event) -> Iterator[Hint]:
    state, nf, (f, t) = event.state, event.state.nf, event.parted()
    away, gap = B.sub(f, event.mean(f)), B.sub(t, event.mean(f))
    if not nf.poly(t) and event.test.op == "lt":
        yield from _almost_surely(event, f)
    for g, level, powers in ((f, t, (1, 2, 4)), (away, gap, (2, 4))):
        if sign := _is_positive(state, level):
            known = event._replace(state=state.knowing(sign))
            yield from (_by_a_power(known, B.div(g, level), p) for p in powers)
    if sign:  # Cantelli's shift
        variance = event.mean(B.mul(away, away))
        if spread := state.means.show(state, B.le(0, variance), 0):
            known = event._replace(state=state.knowing(sign).knowing(spread))
            scale = B.add(B.mul(gap, gap), variance)
            if size := _is_positive(known.state, scale):
                known = event._replace(state=known.state.knowing(size))
                yield _by_a_power(known, B.div(B.add(B.mul(gap, away), variance), scale), 2)


def _by_a_power(event: Event, y: Term, p: int) -> Hint:
    """Where y ≥ 1 within the event."""

    def why(state: State, is_within: bool) -> Theorem | None:
        by = state.context.by
        if not is_within:
            return (
                by("square", B.power(y, p // 2))
                if p > 1
                else state.means.show(state, B.le(0, y), 0)
            )
        found = state.means.show(state, term("le", B.ONE, y), 0)
        for _ in range(p // 2):  # (y − 1)(y + 1)
            found = found and by(
                "product", found, by("added", found, state.plainly(term("le", B.ZERO, B.number(2))))
            )
        return found

    return event.below(B.power(y, p), why)


def _almost_surely(event: Event, f: Term, *reasons: Theorem) -> Iterator[Hint]:
    """What has no mean square is 0. For the reasons given, f is positive within the event."""
    state, inside = event.state, B.indicator(B.negated(B.eq(f, 0)))

    def why(inner: State, is_within: bool) -> Theorem:
        if is_within:
            inner = inner.knowing(inner.plainly(B.lt(0, f), inner.facts[-1], *reasons))
        return inner.plainly(term("le", B.number(int(is_within)), inside))

    if none := state.means.show(state, B.le(event.mean(B.mul(f, f)), 0), 0):
        rare, rule = event.mean(inside), state.context.by("vanishing", event.mean(f))
        prove = partial(state.plainly, B.le(rare, 0), rule, none)
        yield event.below(inside, why).plus(Hint(state, state.nf.poly(B.neg(rare)), "le", prove))


def _corner(event: Event) -> Term | None:
    """A root in the threshold may be 0, or a scale that multiplies one."""
    nf = event.state.nf
    t = nf.poly(event.parted()[1]) if event.test.op in ("le", "lt") else {}
    rooted = (m for m in t if any(e.denominator > 1 for _, e in m))
    factors = [a for a in P.atoms(rooted) if nf.atom_signs(a) == {0, 1}]
    # Chernoff's method needs no case for a logarithm, whose root is its rate.
    scales = [a for a in factors if all(x.op != "log" for x in subterms(a))]
    return next((B.lt(0, a) for a in scales), None)


def _by_chernoff(event: Event) -> Iterator[Hint]:
    state, nf, u = event.state, event.state.nf, event.test.args[1]
    for bound in sub_gaussian(state, Expected(event.x, u)):
        if not (spread := _is_positive(state, bound.variance)):
            yield from _with_no_spread(event, bound)
            continue
        whole = nf.poly(B.neg(bound.centre))
        plain = {m: c for m, c in whole.items() if not any(a.op in ("sum", "mean") for a, _ in m)}
        rooted = {m: c for m, c in plain.items() if any(e.denominator > 1 for _, e in m)}
        for gap in dict.fromkeys(map(P.to_term, (rooted or whole, whole, plain))):
            signs = B.both(B.le(0, gap), B.le(gap, P.to_term(whole)))
            if known := state.means.show(state, signs, 2):
                yield _chernoff(
                    event._replace(state=state.knowing(spread).knowing(known)), bound, gap
                )


def _with_no_spread(event: Event, bound: SubGaussian) -> Iterator[Hint]:
    """If E exp(λu) ≤ 1 at λ = ±2, then sinh u has no mean square."""
    state, u = event.state, event.test.args[1]
    flat = B.both(B.le(bound.variance, 0), B.eq(bound.centre, 0))
    if event.test.op == "lt" and (known := state.means.show(state, flat, 0)):
        state = state.knowing(known)
        for rate in map(B.number, (2, -2)):
            first, mean = bound.at(state, rate), event.mean(B.exp(B.mul(rate, u)))
            if not (found := first and chained(state, mean, bound.value(rate), B.ONE, first)):
                return
            state = state.knowing(found)
        sinh, rises = B.sub(B.exp(u), B.exp(B.neg(u))), state.context.by("rises", B.neg(u), u)
        yield from _almost_surely(event._replace(state=state), sinh, rises)


def _at_known_rates(gap: Term, event: Event) -> Iterator[Hint]:
    state = event.state
    for rate in dict.fromkeys(rates(state, Expected(event.x, event.test.args[1]), gap)):
        if sign := state.means.show(state, term("le", B.ZERO, rate), 1):
            yield _tilted(event._replace(state=state.knowing(sign)), rate)


def _tilted(event: Event, rate: Term) -> Hint:
    """Pr[u ≥ 0] ≤ E exp(λu), where the last facts show that λ ≥ 0."""
    u = event.test.args[1]
    tilted = B.exp(B.mul(rate, u))

    def why(inner: State, is_within: bool) -> Theorem:
        by = inner.context.by
        if not is_within:
            return inner.plainly(B.le(0, tilted))
        facts = inner.facts[-1], *event.state.facts[-2:]
        signs = (inner.plainly(term("le", B.ZERO, x), *facts) for x in (rate, u))
        return by("added", by("tangent", B.mul(rate, u)), by("product", *signs))

    return event.below(tilted, why)


def _chernoff(event: Event, bound: SubGaussian, gap: Term) -> Hint:
    """With the best rate, where the mean of what is compared with 0 is at most −gap."""
    state = event.state
    rate = state.nf.value(B.div(gap, bound.variance))
    tail = B.exp(B.div(B.mul(-1, gap, gap), B.mul(2, bound.variance)))
    mean = event.mean(B.exp(B.mul(rate, event.test.args[1])))

    def prove() -> Theorem | None:
        first = bound.at(state, rate)
        return first and chained(state, mean, bound.value(rate), tail, first)

    return _tilted(event, rate).plus(Hint(state, state.nf.poly(B.sub(tail, mean)), "le", prove))


def _by_union(event: Event) -> Iterator[Hint]:
    state, test = event.state, event.test
    if test.op == "or":
        yield _by_its_parts(event, *test.args)
    if test.op == "not" and (every := test.args[0]).op == "all" and every.args[0].op == "below":
        h = state.point(every.args[0], test, letter="h")
        worst = state.context.by("counterexample", every)
        at = B.binder("argmax", every.args[0], lambda i: B.indicator(B.negated(every.at(i))))
        yield _over_a_range(event, h, B.negated(every.at(h)), at, worst)
    for a in P.atoms(state.nf.poly(test.args[1])) if test.op in ("le", "lt") else ():
        if event.x in a.points and slope_signs(state.nf, state.nf.poly(test.args[1]), a) == {1}:
            if a.op == "abs":
                sides = (replaced(test, {a: B.mul(side, a.args[0])}) for side in (1, -1))
                yield _by_its_parts(event, *sides)
            if a.op == "max" and a.args[0].op == "below":
                h, by = state.point(a.args[0], test, letter="h"), state.context.by
                same = by("substituted", by("attained", a), test.args[1])
                yield _over_a_range(
                    event, h, replaced(test, {a: a.at(h)}), term("argmax", *a.args), same
                )


def _by_its_parts(event: Event, *parts: Term) -> Hint:
    """Within the event, one of the parts holds."""
    count = B.add(*map(B.indicator, parts))

    def why(state: State, is_within: bool) -> Theorem | None:
        if not is_within:
            signs = [state.means.show(state, B.le(0, B.indicator(x)), 0) for x in parts]
            return reduce(partial(state.context.by, "added"), signs) if all(signs) else None
        none = reduce(State.supposing, map(B.negated, parts), event.state)
        if not (one := state.means.show(none, none.nf.truth(B.negated(event.test)), DEPTH)):
            return None
        for x in parts:
            one = state.context.discharge(one, B.negated(x))
        cases = []
        for x in parts:
            inner = state.supposing(x)
            if not (found := inner.means.show(inner, B.le(1, count), 0)):
                return None
            cases.append(state.context.discharge(found, x))
        return state.plainly(B.le(1, count), one, *cases)

    return event.below(count, why)


def _over_a_range(event: Event, h: Term, each: Term, at: Term, reason: Theorem) -> Hint:
    """Within the event, `each` holds at the point `at`."""
    count = bind("sum", h, B.indicator(each))

    def why(state: State, is_within: bool) -> Theorem | None:
        if not is_within:
            return state.summed(state.plainly(term("le", B.ZERO, B.indicator(each))), h)
        there = replaced(each, {h: at})
        found = state.means.settle(state, there, [state.facts[-1], reason], SIDE_WORK)
        return found and state.knowing(found).plainly(B.le(1, count), one_term(state, count, at))

    return event.below(count, why)
