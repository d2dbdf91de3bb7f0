"""The order of work in a check."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from drotheory.verify.conclusion import ENOUGH_CASES, conclude, disputed, interrupted
from drotheory.verify.deadline import run_until
from drotheory.verify.guards import blaming, check_arguments
from drotheory.verify.kernel.witness import TOO_LONG
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected
from drotheory.verify.provers.estimation.strategy import Estimation, dimensions
from drotheory.verify.provers.strategy import Attempt
from drotheory.verify.proving import Proving, replayed
from drotheory.verify.result import Result
from drotheory.verify.search.state import Search
from drotheory.verify.search.sums import FEW_OUTCOMES
from drotheory.verify.search.tactics.enumeration import SMALLEST, first_cases, try_all
from drotheory.verify.search.tactics.exploration import deepen, explore
from drotheory.verify.search.tactics.hypothesis_draws import draw
from drotheory.verify.search.tactics.pursuit import glance, has_sums, pursue
from drotheory.verify.search.tactics.sampling import MOST_CASES, race
from drotheory.verify.search.tactics.shrink import shrink, tidy_worst
from drotheory.verify.search.tactics.starts import Starts, check_starts, from_starts
from drotheory.verify.search.trial import Trial
from drotheory.verify.second_opinion.dispute import second_opinion

#: The share of the time that is kept back for simplifying a witness found late.
RESERVE = 0.1
#: Among functions, the search has few dimensions, turns and evaluations, since each is dear.
MORE_DIMENSIONS, MORE_TURNS, SHORT_SEARCH = 2, 50, 100
#: The evaluations that a proof may always have, to find enough cases that meet its premises.
FOR_CASES = 5000


def check(
    claim: Claim,
    seed: int = 0,
    seconds: float = 60,
    *,
    effort: float = 1,
    false_alarm: float = 1e-6,
    starts: Starts = (),
) -> Result:
    """Try to refute a claim, and to prove it.

    The search counts evaluations, in proportion to `effort`, so one seed gives one result.
    `seconds` is only a limit, held wherever Python can be interrupted; the result says if it was
    reached. `false_alarm` bounds the chance that sampling refutes a true statement. `starts` are
    cases to search from, each a dict with some or all of the variables.

    Raises ClaimError if the body raises on a case that meets its premises.
    """
    check_arguments(claim, seed, seconds, effort)
    check_starts(claim, starts)
    if not 0 < false_alarm < 1:
        raise ValueError(f"false_alarm must lie between 0 and 1, not {false_alarm!r}")
    budget = math.ceil(claim.budget * effort)
    return check_within(claim, seed, seconds, budget, Proving(budget), false_alarm, starts)


def check_within(
    claim: Claim,
    seed: int,
    seconds: float,
    budget: int,
    proving: Proving,
    false_alarm: float,
    starts: Starts,
) -> Result:
    """A check with a budget for the search, and another for the provers."""
    end = time.monotonic() + seconds
    search = Search(claim, seed, budget, end - RESERVE * seconds if seconds < math.inf else end)
    search.certifier.deadline = end
    result = run_until(end, lambda: _settle(search, proving, int(seed), false_alarm, starts))
    return result if isinstance(result, Result) else interrupted(search, proving, int(seed), result)


def _settle(
    search: Search, proving: Proving, seed: int, false_alarm: float, starts: Starts
) -> Result:
    budget = search.budget
    with blaming(search.claim):
        if (sizes := dimensions(search.claim)) is None:
            search.find_sizes(starts)
        started = from_starts(search, starts)
        cases = first_cases(search.space, budget + 1)
        if sizes is not None:
            proof = _over_classes(search, proving, sizes, started)
        elif cases is not None and len(cases) <= budget:
            with search.sums.allowing():
                proof = try_all(search, cases)
            # No walk covers a forall over infinitely many points.
            if search.tried.has_probes and not (search.found.simplest or _is_unread(search)):
                proof = proving.attempt(search) or proof
        else:
            proof = _search(search, proving, cases or [], started)
            proof = None if proof and proof.proof and _is_unread(search) else proof
        is_sampled = search.tried.sampled and not search.found.simplest
        sampled = race(search, false_alarm) if is_sampled else None
        if proof and proof.proof and proof is not proving.accepted:
            proving.compare(search, proof.proof)
        dispute = second_opinion(search, is_proved=bool(proof and proof.proof))
    if dispute:
        return disputed(search, seed, dispute.reason)
    if proving.dispute and not search.found.simplest:
        return disputed(search, seed, proving.dispute)
    if proving.objection:
        return conclude(search, seed, None, sampled, proving.objection)
    return conclude(search, seed, proof, sampled, proving.unproved)


def _is_unread(search: Search) -> bool:
    """Symbols hide some of what stops a run on numbers, so they do not vouch for such a body."""
    unread = search.found.tightest.unread if search.found.tightest else None
    return bool(unread and not unread.endswith(TOO_LONG))


def _over_classes(
    search: Search, proving: Proving, sizes: list[str], started: list[Trial]
) -> Attempt | None:
    """Sampled functions are seldom the worst, so semidefinite programs come before any search."""
    attempt, is_spent = Attempt(), False
    if search.claim.tolerance is None:
        estimation = Estimation(search.certifier, sizes, proving.budget / search.claim.budget)
        attempt = replayed(search, estimation.decide())
        search.note_lateness(attempt.ran_out_of_time)
        for decision in filter(None, [attempt.witness, *estimation.tight]):
            search.record(decision)
            search.tried.valid.add(len(search.tried.valid))
        is_spent = estimation.is_spent
    if search.found.simplest or attempt.in_doubt or (attempt.proof and search.found.tightest):
        return attempt
    narrow_among_functions(search, sizes)
    search.cut_budget(SHORT_SEARCH * (1 if is_spent else 5 if attempt.proof else 20))
    _search(search, Proving(0), [], started)
    if attempt.evidence and not attempt.proof and len(search.tried.valid) < ENOUGH_CASES:
        attempt.evidence += f"; only {len(search.tried.valid)} cases met the premises"
        attempt.in_doubt = True
    return attempt if attempt.evidence and search.tried.valid else None


def narrow_among_functions(search: Search, sizes: list[str]) -> None:
    for name, n in search.claim.variables.items():
        more = MORE_DIMENSIONS if name in sizes else MORE_TURNS
        if isinstance(n, Integers) and (name in sizes or (n.lo >= 0 and n.hi == math.inf)):
            search.space.narrow(name, Integers(n.simplest, min(n.hi, n.simplest + more)))


def _search(
    search: Search, proving: Proving, smallest: list[Values], started: list[Trial]
) -> Attempt | None:
    def enough() -> bool:
        return search.found.simplest is not None or len(search.tried.sampled) >= 4 * MOST_CASES

    reserve = (search.deadline - time.monotonic()) * RESERVE
    seen = started + _draws(search, smallest)
    proof = None
    if _can_explore(search, seen):
        # Most false claims fall at once.
        best = _first_look(search, seen, enough)
        proof = None if enough() else proving.attempt(search)
        if proof and proof.proof:
            _after_a_proof(search, proving, proof, seen, best)
        elif not enough():
            with search.limited(math.inf, until=enough):
                pursue(search, seen, best)
    if search.found.simplest:
        search.release_reserve(reserve)
        if search.sums.are_seen:  # each run is dear, and a witness is in hand
            search.cut_budget(search.budget / 5)
        shrink(search)
        if search.found.witness_work <= FEW_OUTCOMES:
            _worsen(search, seen)
    # Premises that cannot be met prove anything, so a proof needs cases that meet them.
    return proof if proof and (proof.in_doubt or len(search.tried.valid) >= ENOUGH_CASES) else None


def _first_look(search: Search, seen: list[Trial], enough: Callable[[], bool]) -> list[Trial]:
    """The least sizes come first: a few long cases would use up a brief step."""
    best, evaluations = list[Trial](), _brief(search)
    if search.cost.most and not search.tried.sampled:
        with search.cost.least(), search.briefly(evaluations, until=enough):
            best = explore(search, [], {}) if not search.space.pinned else []
        evaluations //= 2
    with search.briefly(evaluations, until=enough):
        best = explore(search, [*seen, *best], {})
    if has_sums(search):
        with search.limited(math.inf, until=enough):
            best += glance(search, best, search.budget // (3 if search.sums.has_events else 10))
    return best


def _brief(search: Search) -> int:
    """The evaluations before a proof, and after one. Cases with sizes are dearer."""
    return search.budget // (30 if search.cost.most else 10)


def _after_a_proof(
    search: Search, proving: Proving, proof: Attempt, seen: list[Trial], best: list[Trial]
) -> None:
    """All that is left to find is enough cases that meet the premises, and the tightness."""

    def is_met() -> bool:
        return len(search.tried.valid) >= ENOUGH_CASES

    if not is_met():
        with search.limited(math.inf, until=is_met):
            pursue(search, seen, best)
    if not is_met():  # a few long cases can use up a small budget
        with search.limited(max(search.budget, FOR_CASES), until=is_met):
            explore(search, [], {})
    if is_met() and proof.proof:
        proving.compare(search, proof.proof)
    if proving.objection:  # then the claim may well be false
        with search.limited(math.inf, until=lambda: search.found.simplest is not None):
            pursue(search, seen, best)
    elif is_met():
        proving.accepted = proof
        search.leave_out_steps()
        with search.briefly(_brief(search)):
            explore(search, [*seen, *best], {})


def hunt(search: Search, near: Values | None = None) -> None:
    """Look for a witness, from `near` first, and make it fail by more. Prove and shrink nothing."""
    if search.claim.tolerance is None and (sizes := dimensions(search.claim)) is not None:
        if found := Estimation(search.certifier, sizes, 1).refute():
            search.record(found)
        search.note_lateness(search.certifier.is_late())
        return
    search.find_sizes()
    with search.limited(
        search.budget, until=lambda: bool(search.found.simplest or search.tried.sampled)
    ):
        seen = []
        if near and (start := search.measure(lambda: search.space.fit(near))):
            seen.append(deepen(search, start))
        if not near or search.space.pinned:
            seen += _draws(search, first_cases(search.space, search.budget) or [])
        if _can_explore(search, seen):
            pursue(search, seen, [])
    if search.found.worst and (values := search.found.worst.rationals) is not None:
        with search.limited(search.budget):
            if start := search.measure(lambda: search.space.fit(values)):
                deepen(search, start)


def _can_explore(search: Search, seen: list[Trial]) -> bool:
    free = search.space.variables.keys() - search.space.pinned
    return bool(free) and bool(seen or search.tried.sampled or not search.space.pinned)


def _draws(search: Search, smallest: list[dict[str, Any]]) -> list[Trial]:
    seen: list[Trial] = []
    with search.limited(search.budget // 10, until=lambda: search.found.simplest is not None):
        for values in _with_far_cases(search, smallest):
            seen += filter(None, [search.measure(values.copy)])
    seen += draw(search, min(search.budget // 40 + 5, 80), shrinks=min(search.budget // 20, 60))
    if search.space.pinned:
        seen += draw(search, search.budget // 25 + 25, shrinks=search.budget // 40)
    for trial in sorted(seen, key=lambda t: t.margin.ratio)[:3] + seen[-5:]:
        search.examine(trial)
    return seen


def _with_far_cases(search: Search, smallest: list[Values]) -> Iterator[Values]:
    """Random cases come early, since a slow body may spend all its time on the smallest."""
    for i, values in enumerate(smallest):
        yield values
        if SMALLEST <= i < 2 * SMALLEST:
            with suppress(Rejected):
                yield search.space.sample(search.rng, {})


def _worsen(search: Search, seen: list[Trial]) -> None:
    assert search.found.worst and search.found.worst.rationals is not None  # noqa: PT018
    values = search.found.worst.rationals
    with search.briefly(search.budget // 6):
        start = search.measure(lambda: search.space.fit(values))
        explore(search, [*seen, start] if start else seen, {})
    tidy_worst(search)
