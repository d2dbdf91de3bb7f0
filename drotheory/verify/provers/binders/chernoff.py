"""Chernoff's method, and its rate for what is sub-Gaussian or sub-exponential."""

from collections.abc import Callable, Iterator

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.events import Event, Way
from drotheory.verify.provers.binders.generating import (
    Expected,
    SubGaussian,
    any_rate,
    chained,
    rates,
    sub_gaussian,
)
from drotheory.verify.provers.binders.moments import almost_surely, is_positive
from drotheory.verify.provers.binders.state import (
    Hint,
    State,
)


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


def chernoff(
    event: Event,
    rate: Term,
    tail: Term,
    bound: Callable[[State, Term], Theorem | None],
    guard: Callable[[Term], Term] = lambda _: B.TRUE,
) -> Hint:
    """Pr ≤ tail, where `bound` gives a bound on E exp(λu) for each λ ≥ 0 that passes the guard."""
    state, chance = event.state, event.mean(B.indicator(event.test))

    def prove() -> Theorem | None:
        r, context = any_rate(state, event.test), state.context
        inner = state.supposing(guard(r)) if guard(r) is not B.TRUE else state
        passes = state.means.show(state, B.both(B.le(0, rate), guard(rate)), 1)
        if not (first := passes and bound(inner, r)):
            return None
        steps = inner.context.by("added", _tilted(event._replace(state=inner), r).theorem, first)
        found = inner.plainly(B.le(chance, most := first.truth.args[1]), steps)
        every = context.generalise(context.discharge(found, guard(r)), r)
        most = replaced(most, {r: rate})
        found = state.plainly(B.le(chance, most), context.by("instance", every, rate), passes)
        return chained(state, chance, most, tail, found)

    return Hint(state, state.nf.poly(B.sub(tail, chance)), "le", prove)


def by_sub_gaussian_tails(event: Event) -> Iterator[Way]:
    state, nf, u = event.state, event.state.nf, event.test.args[1]
    for bound in sub_gaussian(state, Expected(event.x, u)):
        if not (spread := is_positive(state, bound.variance)):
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
        yield _at_a_rate(event, bound, gap, best)
    elif bound.limit and state.nf.holds(B.le(0, bound.limit)):
        yield _at_a_rate(event, bound, gap, bound.limit)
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
        yield from almost_surely(event._replace(state=state), sinh, rises)


def at_known_rates(event: Event, gap: Term) -> Iterator[Hint]:
    state = event.state
    for rate in dict.fromkeys(rates(state, Expected(event.x, event.test.args[1]), gap)):
        if sign := state.means.show(state, term("le", B.ZERO, rate), 1):
            yield _tilted(event._replace(state=state.learning(sign)), rate)


def _at_a_rate(event: Event, bound: SubGaussian, gap: Term, rate: Term) -> Hint:
    def at(state: State, r: Term) -> Theorem | None:
        mean, found = event.mean(B.exp(B.mul(r, event.test.args[1]))), bound.at(state, r)
        return found and state.plainly(B.le(mean, bound.value(r)), found)

    tail = B.exp(B.mul(rate, B.sub(B.div(B.mul(rate, bound.variance), 2), gap)))
    return chernoff(
        event, rate, tail, at, lambda r: B.le(r, bound.limit) if bound.limit else B.TRUE
    )
