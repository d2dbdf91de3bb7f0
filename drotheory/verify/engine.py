"""The order of work in a check."""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from numbers import Integral
from typing import Any

import numpy as np

from drotheory.verify.agreement.proofs import objection
from drotheory.verify.conclusion import ENOUGH_CASES, conclude, disputed, interrupted
from drotheory.verify.deadline import run_until
from drotheory.verify.kernel.obligation import Proof
from drotheory.verify.kernel.reader.orders import free_of_order
from drotheory.verify.kernel.reader.state import watching
from drotheory.verify.kernel.recheck import recheck, vouched
from drotheory.verify.kernel.witness import TOO_LONG
from drotheory.verify.language import outcomes
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import ClaimError, Rejected, Spent, Unprovable
from drotheory.verify.language.notation import parsed, plain
from drotheory.verify.language.relations import is_sampled
from drotheory.verify.language.results import Case, Decision, Outcome
from drotheory.verify.provers.estimation.strategy import Estimation, dimensions
from drotheory.verify.provers.strategy import Attempt, Strategy
from drotheory.verify.result import Result
from drotheory.verify.search.judge import Judge
from drotheory.verify.search.sizes import mark_sizes
from drotheory.verify.search.state import MOST_FIRST, Search
from drotheory.verify.search.sums import FEW_OUTCOMES
from drotheory.verify.search.tactics.enumeration import SMALLEST, first_cases, try_all
from drotheory.verify.search.tactics.exploration import deepen, explore
from drotheory.verify.search.tactics.hypothesis_draws import draw
from drotheory.verify.search.tactics.pursuit import glance, has_sums, pursue
from drotheory.verify.search.tactics.sampling import MOST_CASES, race
from drotheory.verify.search.tactics.shrink import shrink, tidy_worst
from drotheory.verify.search.tactics.starts import Starts, check_starts, from_starts
from drotheory.verify.search.trial import Trial
from drotheory.verify.second_opinion.dispute import dispute_at, is_exact_on_floats, second_opinion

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
    return check_within(claim, seed, seconds, (budget, budget), false_alarm, starts)


def check_within(
    claim: Claim,
    seed: int,
    seconds: float,
    budgets: tuple[int, int],
    false_alarm: float,
    starts: Starts,
    floor: float = 1,
) -> Result:
    """A check with one budget for the search, and one for the provers, which may be 0."""
    end = time.monotonic() + seconds
    search = Search(claim, seed, budgets[0], end - RESERVE * seconds if seconds < math.inf else end)
    search.certifier.deadline, search.for_provers, search.floor = end, budgets[1], floor
    result = run_until(end, lambda: _settle(search, int(seed), false_alarm, starts))
    return result if isinstance(result, Result) else interrupted(search, int(seed), result)


def _settle(search: Search, seed: int, false_alarm: float, starts: Starts) -> Result:
    budget = search.budget
    with blaming(search.claim):
        if (sizes := dimensions(search.claim)) is None:
            search.cost = mark_sizes(search.certifier.reader, search.space, starts)
        started = from_starts(search, starts)
        cases = first_cases(search.space, budget + 1)
        if sizes is not None:
            proof = _over_classes(search, sizes, started)
        elif cases is not None and len(cases) <= budget:
            with search.sums.allowing():
                proof = try_all(search, cases)
        else:
            proof = _search(search, cases or [], started)
            proof = None if proof and proof.proof and _is_unread(search) else proof
        sampled = race(search, false_alarm) if search.sampled and not search.simplest else None
        if proof and proof.proof and proof is not search.proved:
            _compare(search, proof.proof)
        dispute = second_opinion(search, is_proved=bool(proof and proof.proof))
    if reason := dispute.reason if dispute else None if search.simplest else search.objection:
        return disputed(search, seed, reason)
    return conclude(search, seed, proof, sampled)


def _compare(search: Search, proof: Proof) -> None:
    if not (search.simplest or search.objection):
        search.objection = _objection(search.claim, proof, search.deadline, search.first)


def _objection(
    whole: Claim, proof: Proof, deadline: float, met: Sequence[Values] = ()
) -> str | None:
    """What a comparison of its formula with the body has against a proof."""

    def find(claim: Claim) -> Sequence[Values]:
        if met and claim is whole:
            return met
        other = Search(claim, 0, claim.budget, deadline)
        other.cost = mark_sizes(other.certifier.reader, other.space)
        with other.limited(claim.budget // 4, until=lambda: len(other.first) >= MOST_FIRST):
            explore(other, [], {})
        return other.first

    token = outcomes.free_of_order.set(frozenset)  # the claims that it uses are run too
    try:
        return objection(whole, proof, find, is_exact_on_floats)
    finally:
        outcomes.free_of_order.reset(token)


def _is_unread(search: Search) -> bool:
    """Symbols hide some of what stops a run on numbers, so they do not vouch for such a body."""
    unread = search.tightest.unread if search.tightest else None
    return bool(unread and not unread.endswith(TOO_LONG))


def check_arguments(claim: Any, seed: Any, seconds: float, effort: float) -> None:
    if not isinstance(claim, Claim):
        raise ValueError(f"{claim!r} is not a claim: decorate the function with @v.claim(...)")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}")
    if not (seconds > 0 and 0 < effort < math.inf):
        raise ValueError(f"seconds and effort must be positive, not {seconds!r} and {effort!r}")


@contextmanager
def blaming(claim: Claim, but: type[Exception] = ClaimError) -> Iterator[None]:
    """Overflow is routine in a search; an exception from a domain's function is the claim's."""
    token = outcomes.free_of_order.set(cache(partial(free_of_order, claim)))
    try:
        quiet = warnings.catch_warnings(action="ignore", category=RuntimeWarning)  # SciPy's
        with np.errstate(all="ignore"), quiet, watching(claim.parts):
            yield
    except (ClaimError, but):
        raise
    except (Exception, SystemExit) as error:
        raise claim.error(error) from error
    finally:
        outcomes.free_of_order.reset(token)


def _over_classes(search: Search, sizes: list[str], started: list[Trial]) -> Attempt | None:
    """Sampled functions are seldom the worst, so semidefinite programs come before any search."""
    attempt, is_spent = Attempt(), False
    if search.claim.tolerance is None:
        estimation = Estimation(search.certifier, sizes, search.for_provers / search.claim.budget)
        attempt = _replayed(search, estimation.decide())
        search.cut_short |= attempt.ran_out_of_time
        for decision in filter(None, [attempt.witness, *estimation.tight]):
            search.record(decision)
            search.valid.add(len(search.valid))
        is_spent = estimation.is_spent
    if search.simplest or attempt.in_doubt or (attempt.proof and search.tightest):
        return attempt
    narrow_among_functions(search, sizes)
    search.budget = min(
        search.budget, SHORT_SEARCH * (1 if is_spent else 5 if attempt.proof else 20)
    )
    _search(search, [], started, proves=False)
    if attempt.evidence and not attempt.proof and len(search.valid) < ENOUGH_CASES:
        attempt.evidence += f"; only {len(search.valid)} cases met the premises"
        attempt.in_doubt = True
    return attempt if attempt.evidence and search.valid else None


def narrow_among_functions(search: Search, sizes: list[str]) -> None:
    for name, n in search.claim.variables.items():
        more = MORE_DIMENSIONS if name in sizes else MORE_TURNS
        if isinstance(n, Integers) and (name in sizes or (n.lo >= 0 and n.hi == math.inf)):
            search.space.narrow(name, Integers(n.simplest, min(n.hi, n.simplest + more)))


def _search(
    search: Search, smallest: list[Values], started: list[Trial], proves: bool = True
) -> Attempt | None:
    def enough() -> bool:
        return search.simplest is not None or len(search.sampled) >= 4 * MOST_CASES

    reserve = (search.deadline - time.monotonic()) * RESERVE
    seen = started + _draws(search, smallest)
    proof = None
    if _can_explore(search, seen):
        # Most false claims fall at once.
        best = _first_look(search, seen, enough)
        if proves and search.for_provers and not enough():
            proof = _attempt(search)
        if proof and proof.proof:
            _after_a_proof(search, proof, seen, best)
        elif not enough():
            with search.limited(math.inf, until=enough):
                pursue(search, seen, best)
    if search.simplest:
        search.deadline += reserve
        if search.sums.are_seen:  # each run is dear, and a witness is in hand
            search.budget = math.ceil(search.budget / 5)
        shrink(search)
        if search.witness_work <= FEW_OUTCOMES:
            _worsen(search, seen)
    # Premises that cannot be met prove anything, so a proof needs cases that meet them.
    return proof if proof and (proof.in_doubt or len(search.valid) >= ENOUGH_CASES) else None


def _first_look(search: Search, seen: list[Trial], enough: Callable[[], bool]) -> list[Trial]:
    """The least sizes come first: a few long cases would use up a brief step."""
    best, evaluations = list[Trial](), _brief(search)
    if search.cost.most and not search.sampled:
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


def _after_a_proof(search: Search, proof: Attempt, seen: list[Trial], best: list[Trial]) -> None:
    """All that is left to find is enough cases that meet the premises, and the tightness."""

    def is_met() -> bool:
        return len(search.valid) >= ENOUGH_CASES

    if not is_met():
        with search.limited(math.inf, until=is_met):
            pursue(search, seen, best)
    if not is_met():  # a few long cases can use up a small budget
        with search.limited(max(search.budget, FOR_CASES), until=is_met):
            explore(search, [], {})
    if is_met() and proof.proof:
        _compare(search, proof.proof)
    if search.objection:  # then the claim may well be false
        with search.limited(math.inf, until=lambda: search.simplest is not None):
            pursue(search, seen, best)
    elif is_met():
        search.proved = proof
        with search.briefly(_brief(search)):
            explore(search, [*seen, *best], {})


def _attempt(search: Search) -> Attempt | None:
    if search.space.pinned or search.sampled or isinstance(search.claim.tolerance, int | float):
        return None
    attempt = Strategy(search.certifier, search.for_provers, search.deadline, search.floor).prove()
    attempt = _replayed(search, attempt)
    search.cut_short |= attempt.ran_out_of_time
    search.unproved = attempt.unproved
    if attempt.witness:
        search.record(attempt.witness)
    return attempt if attempt.evidence else None


def _replayed(search: Search, attempt: Attempt) -> Attempt:
    """A proof counts once the kernel has made it again from what is written of it."""
    if attempt.proof is None:
        return attempt
    try:
        attempt.proof = vouched(search.claim, attempt.proof, search.certifier.deadline)
    except Spent:
        return Attempt(ran_out_of_time=True, unproved="a proof was found too late to be replayed")
    except ValueError as error:
        return Attempt(unproved=f"a proof was found, but {error}")
    return attempt


def hunt(search: Search, near: Values | None = None) -> None:
    """Look for a witness, from `near` first, and make it fail by more. Prove and shrink nothing."""
    if search.claim.tolerance is None and (sizes := dimensions(search.claim)) is not None:
        if found := Estimation(search.certifier, sizes, 1).refute():
            search.record(found)
        search.cut_short |= search.certifier.is_late()
        return
    search.cost = mark_sizes(search.certifier.reader, search.space)
    with search.limited(search.budget, until=lambda: bool(search.simplest or search.sampled)):
        seen = []
        if near and (start := search.measure(lambda: search.space.fit(near))):
            seen.append(deepen(search, start))
        if not near or search.space.pinned:
            seen += _draws(search, first_cases(search.space, search.budget) or [])
        if _can_explore(search, seen):
            pursue(search, seen, [])
    if search.worst and (values := search.worst.rationals) is not None:
        with search.limited(search.budget):
            if start := search.measure(lambda: search.space.fit(values)):
                deepen(search, start)


def _can_explore(search: Search, seen: list[Trial]) -> bool:
    free = search.space.variables.keys() - search.space.pinned
    return bool(free) and bool(seen or search.sampled or not search.space.pinned)


def _draws(search: Search, smallest: list[dict[str, Any]]) -> list[Trial]:
    seen: list[Trial] = []
    with search.limited(search.budget // 10, until=lambda: search.simplest is not None):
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
    assert search.worst and search.worst.rationals is not None  # noqa: PT018
    values = search.worst.rationals
    with search.briefly(search.budget // 6):
        start = search.measure(lambda: search.space.fit(values))
        explore(search, [*seen, start] if start else seen, {})
    tidy_worst(search)


def recertify(claim: Claim, witness: Mapping[str, Any], *, seconds: float = 60) -> Case:
    """Check a witness again, with no search. It may come from `result.witness` or from JSON.

    Raises ValueError if it lies outside the domain, breaks a premise, or is not shown to fail
    within `seconds`.
    """
    check_arguments(claim, 0, seconds, 1)
    case = run_until(time.monotonic() + seconds, lambda: _recertified(claim, witness))
    if not isinstance(case, Case):
        raise ValueError(f"the witness of {claim.id} was not decided in {seconds:g} seconds")
    return case


def recertify_proof(claim: Claim, proof: Mapping[str, Any], *, seconds: float = 60) -> None:
    """Check `result.to_dict()["proof"]` again, with no search. z3's questions are asked again.

    Raises ValueError if it does not prove the claim, or is not checked within `seconds`.
    """
    check_arguments(claim, 0, seconds, 1)
    end = time.monotonic() + seconds

    def checked() -> Proof | None:
        with suppress(Spent), np.errstate(all="ignore"), watching(claim.parts):
            found = recheck(claim, proof, end)
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                if reason := _objection(claim, found, end):
                    raise ValueError(reason)
            return found
        return None

    try:
        found = run_until(end, checked)
    except ValueError as error:
        raise ValueError(f"the proof of {claim.id} does not stand: {error}") from error
    except (Exception, Unprovable) as error:
        raise ValueError(f"the proof of {claim.id} is damaged: {error!r}") from error
    if not isinstance(found, Proof):
        raise ValueError(f"the proof of {claim.id} was not checked in {seconds:g} seconds")


def _recertified(claim: Claim, witness: Mapping[str, Any]) -> Case:
    if witness.keys() != claim.variables.keys():
        raise ValueError(f"a witness of {claim.id} gives exactly {', '.join(claim.variables)}")
    values = {name: parsed(witness[name]) for name in claim.variables}
    space = claim.space()
    space.is_far = True
    decision, dispute, needs_samples = Decision(Outcome.REJECTED), None, False
    with blaming(claim), suppress(Rejected):
        floats = space.fit(values)  # finds out which domains are strategies
        judge = Judge(claim, space)
        decision = judge(values)
        if decision.error:
            raise claim.error(decision.error, values) from decision.error
        dispute = dispute_at(judge.certifier.reader, space, decision)
        is_open = decision.outcome is Outcome.UNDECIDED and not decision.left_open
        if decision.case is None and is_open:
            needs_samples = is_sampled(claim.evaluate(floats)[0])
    if needs_samples:
        raise ValueError(f"{claim.id} is decided by samples: check it with starts=[witness]")
    if doubt := dispute.reason if dispute else decision.left_open:
        raise ValueError(f"the witness of {claim.id} is in doubt: {doubt}")
    if decision.case is None:
        raise ValueError(f"the witness does not meet the premises of {claim.id} for certain")
    for name, value in decision.case.values.items():
        if plain(value) != plain(witness[name]):
            raise ValueError(f"the witness's {name} is not in {claim.domain[name]}")
    if not decision.fails:
        raise ValueError(f"the witness is not shown to break {claim.id}")
    return decision.case
