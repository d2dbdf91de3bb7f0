"""Markov's bound: on a power, or on a function whose mean the goal or a premise has."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.events import Event, Way
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.spreading import expectations
from drotheory.verify.provers.binders.state import Hint, State, ratio


def is_positive(state: State, x: Term) -> Theorem | None:
    return state.means.show(state, term("lt", B.ZERO, x), 1)


def by_moments(event: Event, *, splits: bool) -> Iterator[Way]:
    state, nf, (f, t) = event.state, event.state.nf, event.parted()
    away, gap, corners = B.sub(f, event.mean(f)), B.sub(t, event.mean(f)), []
    is_flat = not nf.poly(event.mean(B.mul(away, away)))
    if not nf.poly(t) and event.test.op == "lt":
        yield from almost_surely(event, f)
        if nf.holds(B.le(0, f)):
            yield from almost_surely(event, B.power(f, Fraction(1, 2)))
    for g, level, powers in ((f, t, (1, 2, 4)), (away, gap, (2, 4))):
        if sign := is_positive(state, level):
            known = event._replace(state=state.learning(sign))
            yield from (_by_a_power(known, B.div(g, level), p) for p in powers)
        elif (splits or is_flat) and not state.means.is_false(state, B.le(0, level)):
            corners.append(B.lt(0, nf.value(level)))
    if sign:  # Cantelli's shift
        variance = event.mean(B.mul(away, away))
        if spread := state.means.show(state, B.le(0, variance), 0):
            known = event._replace(state=state.learning(sign).learning(spread))
            scale = B.add(B.mul(gap, gap), variance)
            if size := is_positive(known.state, scale):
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


def almost_surely(event: Event, f: Term, *reasons: Theorem) -> Iterator[Hint]:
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


def by_a_stated_function(event: Event, allowed: Term) -> Iterator[Hint]:
    """Scaled so that its mean is what the goal allows the probability."""
    state, nf = event.state, event.state.nf
    stated = [(a, a) for a in P.atoms(nf.poly(allowed))]
    for hint in (p.fact for p in premises(state) if isinstance(p.fact, Hint) and not p.free):
        for a in P.atoms(hint.poly):
            parts = P.linear_in(hint.poly, a)
            if parts and nf.signs(parts[0]) == {-1} and nf.signs(parts[1]) == {1}:
                stated.append((a, B.div(B.neg(P.to_term(parts[1])), P.to_term(parts[0]))))
    for a, most in stated:
        for x, inside in expectations(state, a):
            is_plain = all(b.op != "if" and (b.op != "entry" or e > 4) for b, e in inside)
            if x.args[0] is event.x.args[0] and is_plain and nf.poly(allowed):
                g = replaced(P.product_term(inside), {x: event.x})
                f = B.mul(ratio(nf, allowed, most), g)
                if not state.means.is_false(state, B.le(B.indicator(event.test), f)):
                    yield event.below(f, partial(_at_least, f))


def _at_least(f: Term, state: State, is_within: bool) -> Theorem | None:
    return state.means.show(state, term("le", B.number(int(is_within)), f), 1)
