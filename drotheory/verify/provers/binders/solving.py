"""What to tell a solver of a goal: few facts first, since one that is given all of them drowns."""

from collections.abc import Iterator

from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.classics import cauchy_schwarz, pool_of, sums_in
from drotheory.verify.provers.binders.combining import Candidates, by_combining
from drotheory.verify.provers.binders.ground import DEAR, unknowns
from drotheory.verify.provers.binders.library import Library
from drotheory.verify.provers.binders.state import Goal, Hint, State

QUICK, MOST_SUMMED, FEW_MINORS = 2_500, 30, 8


def by_a_solver(state: State, truth: Term) -> Theorem | None:
    """With sums taken for mere numbers."""
    nf, normal = state.nf, state.nf.truth(truth)
    atoms = sorted(unknowns(nf, normal), key=P.order)
    library, means = Library(state, normal), state.means
    has_sums = any(a.op in ("sum", "mean") for a in atoms)
    units = 2 * DEAR if means.is_thorough and not has_sums else QUICK
    for rounds, most in ((0, 40), (1, 14), (3, 24))[: 2 + means.is_thorough]:
        if found := means.settle(state, truth, library.near(atoms, rounds, most), units):
            return found
    return None


def by_minors(goal: Goal) -> Theorem | None:
    minors = cauchy_schwarz(goal)
    if not minors or (found := by_combining(goal, 2, minors)):
        return found if minors else None
    outer = Library(goal.state, P.to_term(goal.poly)).near([*goal.atoms, *pool_of(goal)], 0, 40)
    return goal.state.means.settle(goal.state, goal.truth, [*outer, *minors[:FEW_MINORS]], QUICK)


def by_products(goal: Goal) -> Theorem | None:
    return by_combining(goal, 3, cauchy_schwarz(goal, loosely=True), pairs=True)


def by_summed_facts(goal: Goal) -> Theorem | None:
    for plan in _plans(goal):
        if found := goal.state.means.settle(goal.state, goal.truth, plan, DEAR - 1):
            return found
    return None


def _plans(goal: Goal) -> Iterator[list[Hint | Theorem]]:
    library, pool = Library(goal.state, P.to_term(goal.poly)), pool_of(goal)
    outer = library.near([*goal.atoms, *pool], 0, 40)
    candidates, minors = Candidates(library), cauchy_schwarz(goal)
    wanted = [(frozenset([(a, 1)]), sign) for a in pool for sign in (1, -1)]

    def within(more: int) -> list[Hint]:
        hints = (x for x in candidates.hints.values() if len(x.poly) > 1)
        return [x for x in hints if len(sums_in(x.poly) - set(pool)) <= more][:MOST_SUMMED]

    further = candidates.widen(wanted)
    yield [*outer, *minors]
    yield [*outer, *within(0)]
    for m, sign in wanted:
        for hint in candidates.products(m, sign, set(pool)):
            candidates.add(hint)
    yield [*outer, *within(0)]
    for minor in minors[:6] if len(minors) > 1 else ():
        yield [*outer, *within(0), minor]
    yield [*outer, *within(0), *minors]
    loose = cauchy_schwarz(goal, loosely=True)
    for minor in loose:  # with one more sum, and what bounds that
        if len(new := sums_in(minor.poly) - set(pool)) == 1:
            bounds = Candidates(library)
            bounds.widen([(frozenset([(a, 1)]), sign) for a in new for sign in (1, -1)])
            known = [x for x in bounds.hints.values() if sums_in(x.poly) <= {*pool, *new}]
            yield [*outer, *known, *minors[:1], minor]
    candidates.widen(further)
    yield [*outer, *within(1), *loose[:8]]
