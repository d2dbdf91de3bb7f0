"""Taking a truth apart, and the order in which tactics meet a comparison."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders import (
    bounding,
    chances,
    factors,
    generating,
    maxima,
    pointwise,
    solving,
    symmetry,
    unwrapping,
)
from drotheory.verify.provers.binders.combining import by_combining
from drotheory.verify.provers.binders.ground import Ground
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.state import Goal, Hint, State, has_binder, places
from drotheory.verify.provers.binders.trials import Trials
from drotheory.verify.provers.work import Work

Tactic = Callable[[Goal], Theorem | None]
Attempt = Callable[[], Theorem | None]

#: The share of the work that is left which one tactic may take.
SHARE = 0.6
MOST_NESTED = 24
#: Enough to see that a probability lies between 0 and 1.
GLANCE_WORK = 4_000


def _from_the_steps(goal: Goal) -> Theorem | None:
    """With no sum opened, where facts speak of the goal's expectations."""
    means = {a for a in goal.atoms if a.op == "mean"}
    is_known = any(not means.isdisjoint(p.atoms) for p in premises(goal.state))
    return by_combining(goal, 6, opens=False) if is_known else None


def _briefly(goal: Goal) -> Theorem | None:
    return by_combining(goal, 2)


def _at_a_glance(goal: Goal) -> Theorem | None:
    with goal.state.means.work.at_most(GLANCE_WORK):
        return by_combining(goal, 2)
    return None


def _at_length(goal: Goal) -> Theorem | None:
    return by_combining(goal, 5)


def _to_the_end(goal: Goal) -> Theorem | None:
    return by_combining(goal, 10)


def _by_a_choice(goal: Goal) -> Theorem | None:
    """An index that is chosen by one table and read in another links them by a long chain."""
    chosen = (x for x in places(goal.gap) if x.op == "argmax" and x.args[0].op == "below")
    is_nested = any(t.op == "max" for x in chosen for t in subterms(x))
    return _to_the_end(goal) if is_nested and not unwrapping.lossless(goal) else None


def _solver(goal: Goal) -> Theorem | None:
    return solving.by_a_solver(goal.state, goal.truth)


def _from_both_sides(goal: Goal) -> Theorem | None:
    up = goal.show(goal.gap, op="le") if goal.op == "eq" else None
    down = up and goal.show(B.neg(goal.gap), op="le")
    return (
        up and down and goal.state.means.settle(goal.state, goal.truth, [up, down], solving.QUICK)
    )


#: For a comparison with no binder, and for one with some. Only a thorough try takes the dear ones.
PLAIN: list[Tactic] = [
    pointwise.at_each_value,
    _briefly,
    pointwise.by_a_logarithm,
    _solver,
    unwrapping.without_a_weight,
    factors.by_factors,
    unwrapping.by_logarithms,
]
PLAIN_DEAR: list[Tactic] = [_at_length, unwrapping.by_each_sign]
#: These know a goal by its shape, and so seldom start in vain.
BY_SHAPE: list[Tactic] = [
    chances.by_each_event,
    chances.by_equal_shares,
    chances.by_tail_bounds,
    generating.by_generating_functions,
    maxima.by_maximal_inequality,
    symmetry.by_symmetry,
    symmetry.by_a_ghost_sample,
    bounding.by_witnesses,
    factors.by_factors,
    _by_a_choice,
]
#: These look at the goal as it was written, or at facts that are about its very atoms.
FIRST: list[Tactic] = [pointwise.as_written, bounding.by_premises]
QUICK: list[Tactic] = [
    bounding.at_other_points,
    unwrapping.without_a_weight,
    bounding.by_mean_squares,
    pointwise.term_by_term,
    unwrapping.by_squaring,
    unwrapping.by_exponentials,
    unwrapping.by_logarithms,
    solving.by_minors,
    unwrapping.by_each_sign,
    _from_both_sides,
    _solver,
    _at_length,
    pointwise.by_a_logarithm,
    pointwise.by_a_tangent,
    bounding.by_jensen,
    pointwise.pair_by_pair,
    bounding.by_known_bounds,
]
#: These leave a probability as it is.
AROUND: list[Tactic] = [
    unwrapping.without_a_weight,
    _from_both_sides,
    _solver,
    bounding.by_known_bounds,
]
DEAR: list[Tactic] = [solving.by_products, _to_the_end, solving.by_summed_facts]


#: These set no further goal, so a second try would end as the first did.
FINAL = {"_briefly", "_at_length", "_to_the_end", "by_minors", "by_products", "by_summed_facts"}


def _unless_tried(tactic: Tactic, goal: Goal) -> Theorem | None:
    tried = goal.state.memo.setdefault((tactic, goal.op), set())
    if (key := P.to_term(goal.poly)) in tried:
        return None
    goal.state.nf.spend(key.size / 15)
    if not (found := tactic(goal)) and tactic.__name__ in FINAL:
        tried.add(key)
    return found


class Prover:
    def __init__(self, work: Work, ground: Ground, trials: Trials) -> None:
        self.work, self._ground, self._trials = work, ground, trials
        self.is_thorough = False
        self._open: list[tuple[State, Term]] = []

    def is_false(self, state: State, truth: Term) -> bool:
        if (key := ("is_false", truth, self._trials.count)) not in state.memo:
            state.memo[key] = self._trials.is_false(truth, state.context.suppositions)
        return state.memo[key]  # type: ignore[no-any-return]

    def settle(
        self, state: State, truth: Term, facts: Sequence[Hint | Theorem], units: float
    ) -> Theorem | None:
        return self._ground.settle(state, truth, facts, units)

    def show(self, state: State, truth: Term, depth: int) -> Theorem | None:
        """A theorem with just this truth. `depth` is how many guesses may be made in a row."""
        with suppress(Unprovable):
            normal = state.nf.truth(truth)
            for facts in [(), *((x,) for x in state.facts if state.nf.truth(x.truth) is normal)]:
                if state.context.is_plain(truth, facts):
                    return state.plainly(truth, *facts)
            found = self._once(state, truth, normal, depth)
            return found and (found if found.truth is truth else state.plainly(truth, found))
        return None

    def _once(self, state: State, truth: Term, normal: Term, depth: int) -> Theorem | None:
        """A goal is not tried again with no more means, nor on the way to itself."""
        if found := state.memo.get(("shown", normal)):
            return found  # type: ignore[no-any-return]
        failure = ("failed", normal, self.is_thorough)
        if (state, normal) in self._open or len(self._open) > MOST_NESTED:
            return None
        if state.memo.get(failure, -1) >= depth:
            return None
        if truth.op != "all" and self.is_false(state, truth):  # its body is tried in turn
            return None
        # A quantifier's normal form may be that of its body, which is still to be tried.
        self._open.append((state, truth if truth.op == "all" else normal))
        try:
            found = self._taken_apart(state, truth, depth)
        finally:
            self._open.pop()
        state.memo["shown", normal], state.memo[failure] = found, depth
        return found

    def _taken_apart(self, state: State, truth: Term, depth: int) -> Theorem | None:
        if truth.op in ("le", "lt", "eq"):
            return self._compared(Goal(state, B.sub(*truth.args[::-1]), truth.op, depth))
        if truth.op == "and":
            return self._in_turn(state, truth, depth)
        if truth.op == "all":
            return self._for_all(state, truth, depth)
        if (normal := state.nf.truth(truth)) is not truth and truth.op != "or":
            return self._taken_apart(state, normal, depth)
        return self._first(self._alternatives(state, truth, depth))

    def _first(self, attempts: Iterable[Attempt], share: float = SHARE) -> Theorem | None:
        for attempt in attempts:
            with self.work.limited(share), suppress(Unprovable):
                if found := attempt():
                    return found
            self.work.spend(1)
        return None

    def _compared(self, goal: Goal) -> Theorem | None:
        def by(tactics: Sequence[Tactic], share: float = SHARE) -> Theorem | None:
            return self._first((partial(_unless_tried, tactic, goal) for tactic in tactics), share)

        if unwrapping.is_of_exponentials(goal) and (found := by([unwrapping.by_logarithms], 0.9)):
            return found
        if not has_binder(P.to_term(goal.poly)):
            return by(PLAIN + PLAIN_DEAR * self.is_thorough)
        count = chances.count(goal)
        brief = [pointwise.by_its_squares, _from_the_steps, _at_a_glance if count else _briefly]
        if found := by(brief) or by(BY_SHAPE, 0.9) or by(FIRST):
            return found
        if count == 1 and not unwrapping.lossless(goal):
            return by([_briefly, *AROUND])
        if step := unwrapping.lossless(goal):
            found = self._first([step], 0.8 if self.is_thorough else 1)
            return found or by([_solver, *DEAR] * self.is_thorough)
        return by([_briefly] * bool(count) + QUICK + DEAR * self.is_thorough)

    def _in_turn(self, state: State, truth: Term, depth: int) -> Theorem | None:
        inner, found = state, []
        for part in truth.args:
            if not (theorem := self.show(inner, part, depth)):
                return None
            found.append(theorem)
            inner = inner.knowing(theorem) if part is not truth.args[-1] else inner
        return state.plainly(truth, *found)

    def _for_all(self, state: State, truth: Term, depth: int) -> Theorem | None:
        def directly() -> Theorem | None:
            found = self.show(state, truth.at(x := state.point(truth.args[0], truth)), depth)
            return found and state.context.generalise(found, x)

        attempts = [directly]
        if truth.args[0] is B.below(1):
            return self.show(state, truth.at(B.ZERO), depth)
        if truth.args[0].op == "below" and any(
            t.op == "iterate" and t.loose for t in subterms(truth)
        ):
            attempts.insert(0, partial(self.by_induction, state, truth, depth))
        return self._first(attempts, SHARE if attempts[1:] else 1)

    def by_induction(self, state: State, every: Term, depth: int) -> Theorem | None:
        rule = state.context.by("induction", every)
        t = state.point(every.args[0], every, letter="t")
        known = B.lt(B.add(t, 1), every.args[0].args[0]), every.at(t)
        if not (base := self.show(state, every.at(B.ZERO), depth)):
            return None
        inner = state.supposing(known[0]).supposing(known[1])
        if not (step := self.show(inner, every.at(B.add(t, 1)), depth)):
            return None
        for truth in reversed(known):
            step = state.context.discharge(step, truth)
        return state.plainly(every, rule, base, state.context.generalise(step, t))

    def over_a_size(self, state: State, truth: Term, n: Term, depth: int) -> Theorem | None:
        """By induction, with the premises as they stand for the whole size."""
        every = B.binder("all", B.below(n), lambda t: replaced(truth, {n: B.add(t, 1)}))
        if self.is_false(state, every) or not (found := self.by_induction(state, every, depth)):
            return None
        return state.plainly(truth, state.context.by("instance", found, B.sub(n, 1)))

    def _alternatives(self, state: State, truth: Term, depth: int) -> Iterator[Attempt]:
        def through(easier: Term, *facts: Theorem) -> Theorem | None:
            found = self.show(state, easier, depth)
            return found and self.settle(state, truth, [found, *facts], solving.QUICK)

        if truth.op == "or":
            for part in reversed(truth.args):
                yield partial(self._otherwise, state, truth, part, depth)
        if truth.op == "not" and truth.args[0].op == "eq":
            for sides in (truth.args[0].args, truth.args[0].args[::-1]):
                yield partial(through, term("lt", *sides))
        if truth.op == "not" and truth.args[0].op == "all":
            yield partial(self._absurd, state, truth.args[0], depth)
        for fact in state.facts if truth.op == "in" else ():
            if fact.truth.op == "all" and fact.truth.args[0].op == "arrays":
                case = state.context.by("instance", fact, truth.args[0])
                rest = [x for x in case.truth.args if state.nf.truth(x) is not truth]
                if case.truth.op == "or" and len(rest) < len(case.truth.args):
                    yield partial(through, B.both(*map(B.negated, rest)), case)
        yield partial(solving.by_a_solver, state, truth)

    def _otherwise(self, state: State, truth: Term, part: Term, depth: int) -> Theorem | None:
        others = [B.negated(x) for x in truth.args if x is not part]
        inner = state
        for other in others:
            inner = inner.supposing(other)
        if not (found := self.show(inner, part, depth)):
            return None
        for other in reversed(others):
            found = state.context.discharge(found, other)
        return found

    def _absurd(self, state: State, every: Term, depth: int) -> Theorem | None:
        """If a comparison held at every point, it would hold of the sums."""
        inner = state.supposing(every)
        if every.args[1].op not in ("le", "lt"):
            return None
        summed = inner.context.by("monotone", inner.facts[-1])
        found = self.show(state, B.negated(summed.truth), depth)
        return found and state.context.discharge(inner.plainly(B.FALSE, found, summed), every)
