"""Bounds on the probability of an event: Markov's and its kin, Chernoff's, and their order."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.bounding import with_bound
from drotheory.verify.provers.binders.events import Event, Way, events, tilt
from drotheory.verify.provers.binders.generating import (
    Expected,
    SubGaussian,
    any_rate,
    chained,
    rates,
    sub_gaussian,
)
from drotheory.verify.provers.binders.pointwise import over_one_range
from drotheory.verify.provers.binders.state import Goal, Hint, State, has_binder
from drotheory.verify.provers.binders.unions import by_known_events, by_union
from drotheory.verify.provers.binders.unwrapping import by_cases
from drotheory.verify.provers.binders.variances import by_means, by_variances, has_a_variance


def by_tail_bounds(goal: Goal) -> Theorem | None:
    for a, event in events(goal):
        if goal.depth and (corner := _corner(event)):
            return by_cases(goal.state, goal.truth, corner, goal.depth - 1)
        for way in _bounds(event, goal):
            if isinstance(way, Hint):
                found = with_bound(replace(goal, state=way.state), a, way, 0)
            else:
                found = _split(goal, way)
            if found:
                return found
    return None


def _split(goal: Goal, test: Term) -> Theorem | None:
    """By a bound that needs the test to hold, and by any means where it fails."""
    state, discharge = goal.state, goal.state.context.discharge
    if not goal.depth or state.nf.decide(state.nf.truth(test)) is not None:
        return None
    first = by_tail_bounds(replace(goal, state=state.supposing(test), depth=goal.depth - 1))
    other = first and state.means.show(state.supposing(B.negated(test)), goal.truth, goal.depth - 1)
    return first and other and goal.by(discharge(first, test), discharge(other, B.negated(test)))


def by_each_event(goal: Goal) -> Theorem | None:
    """A sum of probabilities, from a bound on each."""
    state, nf = goal.state, goal.state.nf
    for view in (view for a in goal.atoms for view in nf.views(a) if view.args[0].op == "below"):
        h = state.point(view.args[0], goal.gap)
        each = Goal(state, view.at(h), "le", 0)
        if any(event.x.args[0].op != "below" for _, event in events(each)):
            return over_one_range(goal, view.args[0])
    return None


def _bounds(event: Event, goal: Goal) -> Iterator[Way]:
    """A goal with no exponential has no use for Chernoff's bound, and one with some seldom less."""
    state = event.state
    sizes = (x.truth for x in state.facts if x.truth.op in ("le", "lt"))
    is_exponential = any(t.op in ("exp", "log") for t in subterms(goal.gap, *sizes))
    ways: list[Callable[[], Iterator[Way]]] = [partial(by_known_events, event)]
    ways.append(partial(by_union, event))
    if event.test.op in ("le", "lt"):
        u = event.test.args[1]
        centre = state.nf.value(event.mean(u))
        is_exponential |= centre is B.ZERO
        moments = partial(_by_moments, event, splits=not is_exponential)
        place = 0 if not has_binder(centre) else 1 + (is_exponential and not event.has_a_complexity)
        ways.insert(place, partial(_by_chernoff, event) if is_exponential else moments)
        if is_exponential:
            ways = [
                partial(_at_known_rates, goal.gap, event),
                *ways,
                partial(by_means, event, goal),
            ]
            # A variance that is spoken of is there to be used.
            ways.insert(
                1 if has_a_variance(event, goal) else len(ways), partial(by_variances, event, goal)
            )
            ways.append(moments)
    return (way for some in ways for way in some())


def _is_positive(state: State, x: Term) -> Theorem | None:
    return state.means.show(state, term("lt", B.ZERO, x), 1)


def _by_moments(event: Event, *, splits: bool) -> Iterator[Way]:
    state, nf, (f, t) = event.state, event.state.nf, event.parted()
    away, gap, corners = B.sub(f, event.mean(f)), B.sub(t, event.mean(f)), []
    is_flat = not nf.poly(event.mean(B.mul(away, away)))
    if not nf.poly(t) and event.test.op == "lt":
        yield from _almost_surely(event, f)
        if nf.holds(B.le(0, f)):
            yield from _almost_surely(event, B.power(f, Fraction(1, 2)))
    for g, level, powers in ((f, t, (1, 2, 4)), (away, gap, (2, 4))):
        if sign := _is_positive(state, level):
            known = event._replace(state=state.learning(sign))
            yield from (_by_a_power(known, B.div(g, level), p) for p in powers)
        elif (splits or is_flat) and not state.means.is_false(state, B.le(0, level)):
            corners.append(B.lt(0, nf.value(level)))
    if sign:  # Cantelli's shift
        variance = event.mean(B.mul(away, away))
        if spread := state.means.show(state, B.le(0, variance), 0):
            known = event._replace(state=state.learning(sign).learning(spread))
            scale = B.add(B.mul(gap, gap), variance)
            if size := _is_positive(known.state, scale):
                known = event._replace(state=known.state.learning(size))
                yield _by_a_power(known, B.div(B.add(B.mul(gap, away), variance), scale), 2)
    yield from dict.fromkeys(corners)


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


def _by_chernoff(event: Event) -> Iterator[Way]:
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
                inner = event._replace(state=state.learning(spread).learning(known))
                yield from _within_the_limit(inner, bound, gap)


def _within_the_limit(event: Event, bound: SubGaussian, gap: Term) -> Iterator[Way]:
    """At the best rate that is allowed, where the mean of what is compared is at most −gap."""
    state, best = event.state, event.state.nf.value(B.div(gap, bound.variance))
    test = B.le(best, bound.limit) if bound.limit else B.TRUE
    if state.nf.holds(test):
        yield _chernoff(event, bound, gap, best)
    elif bound.limit and state.nf.holds(B.le(0, bound.limit)):
        yield _chernoff(event, bound, gap, bound.limit)
        yield test


def _with_no_spread(event: Event, bound: SubGaussian) -> Iterator[Hint]:
    """If E exp(λu) ≤ 1 at λ = ±2, then sinh u has no mean square."""
    state, u = event.state, event.test.args[1]
    flat = B.both(B.le(bound.variance, 0), B.eq(bound.centre, 0))
    if event.test.op == "lt" and (known := state.means.show(state, flat, 0)):
        state = state.learning(known)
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
            yield tilt(event._replace(state=state.learning(sign)), rate)


def _chernoff(event: Event, bound: SubGaussian, gap: Term, rate: Term) -> Hint:
    state, chance = event.state, event.mean(B.indicator(event.test))
    tail = B.exp(B.mul(rate, B.sub(B.div(B.mul(rate, bound.variance), 2), gap)))

    def prove() -> Theorem | None:
        inner, r = any_rate(state, event.test, bound.limit)
        if not (first := bound.at(inner, r)):
            return None
        mean = event.mean(B.exp(B.mul(r, event.test.args[1])))
        steps = (
            tilt(event._replace(state=inner), r).theorem,
            inner.plainly(B.le(mean, bound.value(r)), first),
        )
        found = inner.plainly(B.le(chance, bound.value(r)), inner.context.by("added", *steps))
        most = replaced(found.truth.args[1], {r: rate})
        found = state.context.discharge(found, B.le(r, bound.limit)) if bound.limit else found
        found = state.context.by("instance", state.context.generalise(found, r), rate)
        return chained(state, chance, most, tail, found)

    return Hint(state, state.nf.poly(B.sub(tail, chance)), "le", prove)
