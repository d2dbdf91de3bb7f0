"""The union bound, and other ways to put an event within simpler ones."""

import itertools
from collections.abc import Iterator
from functools import partial, reduce

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.definitions import SIDE_WORK, one_term
from drotheory.verify.provers.binders.events import Event, events
from drotheory.verify.provers.binders.generating import (
    DEPTH,
)
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.state import Goal, Hint, State, places, ratio
from drotheory.verify.provers.binders.unwrapping import slope_signs

MOST_JOINED = 3


def by_known_events(event: Event) -> Iterator[Hint]:
    """The union bound, over events that a premise, a step or a lemma shows to be rare."""
    state = event.state
    facts = (p.fact for p in premises(state) if isinstance(p.fact, Hint) and not p.free)
    known = (x for fact in facts for _, x in events(Goal(state, fact.truth.args[1], "le", 0)))
    tests = [replaced(x.test, {x.x: event.x}) for x in known if x.x.args[0] is event.x.args[0]]
    tests = [test for test in reversed(tests) if test is not event.test]
    for n in reversed(range(1, min(len(tests), MOST_JOINED) + 1)):
        for some in itertools.combinations(tests, n):
            if not state.means.is_false(state, B.implies(event.test, B.either(*some))):
                yield _by_its_parts(event, *some)


def by_union(event: Event) -> Iterator[Hint]:
    state, test = event.state, event.test
    if test.op == "or":
        yield _by_its_parts(event, *test.args)
    if test.op == "not" and (every := test.args[0]).op == "all" and every.args[0].op == "below":
        h = state.point(every.args[0], test, letter="h")
        worst = state.context.by("counterexample", every)
        at = B.binder("argmax", every.args[0], lambda i: B.indicator(B.negated(every.at(i))))
        yield from _at_some_point(event, h, B.negated(every.at(h)), at, worst)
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
    if test.op in ("le", "lt"):
        yield from _over_the_choices(event)
        yield from _of_the_largest_draw(event)
    if test.op in ("le", "eq"):
        yield from _at_every_draw(event)


def _at_every_draw(event: Event) -> Iterator[Hint]:
    """Terms that are not negative and sum to 0, as the mistakes on a sample, are each 0."""
    nf = event.state.nf
    for i, y, g in event.terms() if event.parted()[1] is B.ZERO else ():
        size = replaced(B.neg(g) if nf.holds(B.le(g, 0)) else g, {y: B.entry(event.x, i)})
        if nf.holds(B.le(0, size)) and (event.test.op == "eq" or nf.holds(B.le(g, 0))):
            yield event.within(bind("all", i, B.le(size, 0)), partial(_is_zero, i, size))


def _of_the_largest_draw(event: Event) -> Iterator[Hint]:
    """It is small just if every draw is, and their probabilities multiply."""
    state, test, law = event.state, event.test, event.x.args[0]
    for a in P.atoms(u := state.nf.poly(test.args[1])) if law.op == "iid" else ():
        if a.op == "max" and a.args[0] is B.below(law.args[1]):
            i = state.point(a.args[0], test, letter="h")
            each = replaced(test, {a: a.at(i)})
            if slope_signs(state.nf, u, a) == {-1}:
                every = bind("all", i, each)
                yield event.within(every, partial(state.means.show, truth=every, depth=0))
            else:
                never = bind("all", i, B.negated(each))
                yield event.within(B.negated(never), partial(_at_the_largest, never, a))


def _at_the_largest(never: Term, most: Term, state: State) -> Theorem | None:
    context = state.context
    there = context.by("instance", context.suppose(never), term("argmax", *most.args))
    facts = state.facts[-1], context.by("attained", most), context.discharge(there, never)
    return state.means.settle(state, B.negated(never), facts, SIDE_WORK)


def _is_zero(i: Term, size: Term, state: State) -> Theorem | None:
    facts = state.facts[-1], one_term(state, bind("sum", i, size), i)
    found = state.means.settle(state, B.le(size, 0), facts, SIDE_WORK)
    return found and state.context.generalise(found, i)


def _at_some_point(
    event: Event, h: Term, each: Term, at: Term, *reasons: Theorem
) -> Iterator[Hint]:
    """Within the event, `each` holds at the point `at`. So it does of the maximum."""
    test = event.state.nf.truth(each)
    if event.has_a_complexity and test.op in ("le", "lt"):
        most = bind("max", h, test.args[1])
        wider, facts = (
            term(test.op, B.ZERO, most),
            [*reasons, event.state.context.by("bounded", most, at)],
        )
        yield event.within(
            wider, lambda x: x.means.settle(x, wider, [x.facts[-1], *facts], SIDE_WORK)
        )
    yield _over_a_range(event, h, each, at, *reasons)


def _over_the_choices(event: Event) -> Iterator[Hint]:
    """Where the sample chooses an index, as by the least loss, that beats any fixed one."""
    state, nf, by = event.state, event.state.nf, event.state.context.by
    u, reasons = event.test.args[1], list[Theorem]()
    for a in P.atoms(nf.poly(u)):
        if a.op == "max" and event.x not in a.points and nf.is_proper(a):
            reasons.append(by("attained", a))
            u = nf.value(replaced(u, {a: reasons[-1].truth.args[0]}))
    indices = list(places(u))
    for best in (x for x in indices if x.op == "argmax" and event.x in x.points):
        if (over := best.args[0]).op != "below":
            continue
        h, most = state.point(over, u, letter="h"), term("max", *best.args)
        each, facts = replaced(u, {best: h}), [*reasons, by("attained", most)]
        fixed = (x for x in indices if x.sort == h.sort and event.x not in x.points)
        if rival := next((x for x in fixed if nf.contains(over, x)), None):
            # So much of the lead is added as leaves the mean the same for every index.
            lead = B.sub(best.at(h), best.at(rival))
            means = (nf.poly(event.mean(f)) for f in (B.neg(each), lead))
            sides = [P.to_term({m: c for m, c in p.items() if P.parted(m, h)[0]}) for p in means]
            if B.ZERO not in sides:
                each = B.add(each, B.mul(ratio(state.nf, *sides), lead))
                facts.append(by("bounded", most, rival))
        yield from _at_some_point(event, h, term(event.test.op, B.ZERO, each), best, *facts)


def _by_its_parts(event: Event, *parts: Term) -> Hint:
    """Within the event, one of the parts holds."""
    count = B.add(*map(B.indicator, parts))

    def why(state: State, is_within: bool) -> Theorem | None:
        if not is_within:
            signs = [state.means.show(state, B.le(0, B.indicator(x)), 0) for x in parts]
            return reduce(partial(state.context.by, "added"), signs) if all(signs) else None
        none = reduce(State.supposing, map(B.negated, parts), event.state)
        never = B.negated(event.test)
        one = state.means.settle(event.state, never, none.facts[-len(parts) :], SIDE_WORK)
        if not (one := one or state.means.show(none, none.nf.truth(never), DEPTH)):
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


def _over_a_range(event: Event, h: Term, each: Term, at: Term, *reasons: Theorem) -> Hint:
    """Within the event, `each` holds at the point `at`."""
    count = bind("sum", h, B.indicator(each))

    def why(state: State, is_within: bool) -> Theorem | None:
        if not is_within:
            return state.summed(state.plainly(term("le", B.ZERO, B.indicator(each))), h)
        there = replaced(each, {h: at})
        found = state.means.settle(state, there, [state.facts[-1], *reasons], SIDE_WORK)
        return found and state.knowing(found).plainly(B.le(1, count), one_term(state, count, at))

    return event.below(count, why)
