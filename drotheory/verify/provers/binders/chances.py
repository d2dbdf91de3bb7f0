"""The order in which bounds on the probability of an event are tried."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, subterms
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.bounding import with_bound
from drotheory.verify.provers.binders.chernoff import at_known_rates, by_sub_gaussian_tails
from drotheory.verify.provers.binders.events import Event, Way, events
from drotheory.verify.provers.binders.moments import by_a_stated_function, by_moments
from drotheory.verify.provers.binders.pointwise import over_one_range
from drotheory.verify.provers.binders.state import (
    Goal,
    Hint,
    has_binder,
)
from drotheory.verify.provers.binders.unions import by_known_events, by_union
from drotheory.verify.provers.binders.unwrapping import by_cases
from drotheory.verify.provers.binders.variances import by_means, by_variances, has_a_variance


def by_tail_bounds(goal: Goal) -> Theorem | None:
    for a, event in events(goal):
        with goal.state.means.work.limited(0.5):
            if not _is_centred(event) and (found := _by_any(goal, a, by_known_events(event))):
                return found
        if goal.depth and (corner := _case(goal) or _corner(event)):
            return by_cases(goal.state, goal.truth, corner, goal.depth - 1)
        if found := _by_any(goal, a, _ways(event, goal, a)):
            return found
    return None


def _by_any(goal: Goal, a: Term, ways: Iterator[Way]) -> Theorem | None:
    found = (
        with_bound(replace(goal, state=x.state), a, x, 0)
        if isinstance(x, Hint)
        else _split(goal, x)
        for x in ways
    )
    return next(filter(None, found), None)


def by_equal_shares(goal: Goal) -> Theorem | None:
    """Two probabilities, as of two tails, each get half of what the goal allows."""
    nf, chances = goal.state.nf, [a for a, _ in events(goal)]
    parts = [P.linear_in(goal.poly, a) for a in chances]
    if len(chances) != 2 or not all(parts):
        return None
    terms = [nf.times(part[0], P.atom(a)) for a, part in zip(chances, parts, strict=True) if part]
    if parts[0] and parts[1] and parts[0][0] == parts[1][0]:
        halves = [P.to_term(P.plus(goal.poly, P.minus(*terms[::side]))) for side in (1, -1)]
        if not any(goal.state.means.is_false(goal.state, B.le(0, half)) for half in halves):
            first = goal.show(halves[0])
            second = first and goal.show(halves[1])
            return first and second and goal.by(goal.state.context.by("added", first, second))
    return None


def count(goal: Goal) -> int:
    """Of its events about a sample. To open their sums seldom helps."""
    return sum(event.x.args[0].op == "iid" for _, event in events(goal))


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


def _is_centred(event: Event) -> bool:
    """Whether it compares a function with its mean."""
    is_comparison = event.test.op in ("le", "lt")
    return is_comparison and not has_binder(event.state.nf.value(event.mean(event.test.args[1])))


def _ways(event: Event, goal: Goal, a: Term) -> Iterator[Way]:
    """A goal with no exponential has no use for Chernoff's bound, and one with some seldom less."""
    state = event.state
    if event.test.op not in ("le", "lt"):
        return by_union(event)
    centre = state.nf.value(event.mean(event.test.args[1]))
    facts = (x.truth for x in state.facts if x.truth.op in ("le", "lt"))
    is_exponential = centre is B.ZERO or any(
        t.op in ("exp", "log") for t in subterms(goal.gap, *facts)
    )
    moments, ways = (
        by_moments(event, splits=not is_exponential),
        list[Iterator[Way]]([by_union(event)]),
    )
    ways += [by_known_events(event)] * _is_centred(event)
    place = not _is_centred(event) and is_exponential and not event.has_a_complexity
    ways.insert(place, by_sub_gaussian_tails(event) if is_exponential else moments)
    if is_exponential:
        ways = [at_known_rates(event, goal.gap), *ways, by_means(event, goal), moments]
        # A variance that is spoken of is there to be used.
        ways.insert(1 if has_a_variance(event, goal) else -1, by_variances(event, goal))
    if event.x.args[0].op != "iid" and (allowed := _allowed(goal, a)):
        ways.insert(is_exponential, by_a_stated_function(event, allowed))
    return itertools.chain(*ways)


def _allowed(goal: Goal, a: Term) -> Term | None:
    """How likely the goal lets the rare event be."""
    slope, rest = P.linear_in(goal.poly, a) or ({}, {})
    if (signs := goal.state.nf.signs(slope)) not in ({1}, {-1}):
        return None
    share = B.div(P.to_term(rest), P.to_term(slope))
    return B.add(1, share) if 1 in signs else B.neg(share)


def _case(goal: Goal) -> Term | None:
    """Of a bound that has two regimes."""
    tests = (
        B.le(0, a.args[0]) if a.op == "abs" else a.args[0]
        for a in goal.atoms
        if a.op in ("abs", "if")
    )
    return next((x for x in tests if all(t.op != "mean" for t in subterms(x))), None)


def _corner(event: Event) -> Term | None:
    """A root in the threshold may be 0, or a scale that multiplies one."""
    nf = event.state.nf
    t = nf.poly(event.parted()[1]) if event.test.op in ("le", "lt") else {}
    rooted = (m for m in t if any(e.denominator > 1 for _, e in m))
    factors = [a for a in P.atoms(rooted) if nf.atom_signs(a) == {0, 1}]
    # Chernoff's method needs no case for a logarithm, whose root is its rate.
    scales = [a for a in factors if all(x.op != "log" for x in subterms(a))]
    return next((B.lt(0, a) for a in scales), None)
