"""Deciding statements about a probability or an expectation: race the cases, then test afresh."""

import math
import time
from dataclasses import dataclass, field

import numpy as np

from drotheory.verify.language.relations import Comparison, Probability
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.breeding import scout
from drotheory.verify.search.tactics.tally import Tally

MOST_CASES = 64
FINALISTS = 8
#: Samples for each evaluation in the budget: a trial is cheaper than a case.
SAMPLES_PER_EVALUATION = 5
FIRST_ROUND = 2000
#: How many rounds may be added while fresh samples lean against the claim.
MORE_ROUNDS = 3
#: Fresh samples this unlikely under the claim make a suspect, if they do not make a witness.
SUSPICION = 1e-4
LEANING = 0.05
#: The share of `false_alarm` that is kept for a case that was set aside.
LAST_SHARE = 0.01
#: With fewer samples than this, none are spent on looking for riskier cases.
LEAST_TO_SCOUT = 50_000


@dataclass
class Race:
    finalists: list[Tally]
    cases: int
    samples: int = 0
    witness: Tally | None = None
    suspect: Tally | None = None
    #: Whether the last fresh samples lean against the claim enough to be worth another round.
    leans: bool = False
    #: The cases that left the race because they seem to fail by rounding alone.
    set_aside: list[Tally] = field(default_factory=list)


def race(search: Search, false_alarm: float) -> Race:
    """A case made of rounding is tested last, so that it hides no witness and is not forgotten."""
    result = _races(search, (1 - LAST_SHARE) * false_alarm)
    if result.set_aside and not (result.witness or result.suspect):
        riskiest = max(result.set_aside, key=lambda tally: tally.risk)
        _test(search, result, riskiest, max(2 * riskiest.n, FIRST_ROUND), LAST_SHARE * false_alarm)
        result.finalists = result.finalists or [riskiest]
    return result


def _races(search: Search, false_alarm: float) -> Race:
    """Race cases drawn at random. If there are others, race the riskiest that a scout finds."""
    total, cases = search.budget * SAMPLES_PER_EVALUATION, MOST_CASES
    if (affordable := _affordable(search)) < min(total, 4 * FIRST_ROUND):
        total = max(int(affordable), 4)
        search.note_lateness()
        cases = min(max(total // 40, 1), MOST_CASES)
    order = search.rng.permutation(len(search.tried.sampled))
    chosen = sorted(sorted(order, key=lambda i: _is_vacuous(search.tried.sampled[i][1]))[:cases])
    result = Race([Tally(*search.tried.sampled[i]) for i in chosen], len(chosen))
    has_others = len(search.tried.sampled) > cases and len(search.space.pinned) < len(
        search.space.variables
    )
    if total < LEAST_TO_SCOUT or not has_others:
        return _run(search, result, total, false_alarm)
    _run(search, result, total // 2, false_alarm / 2)
    if result.witness or search.spent:
        return result
    before, known = len(search.tried.sampled), result.finalists or result.set_aside
    scouted = [Tally(t.values, t.comparison) for t in scout(search, known, total)]
    second = Race(scouted, result.cases + len(search.tried.sampled) - before, result.samples)
    second.set_aside = result.set_aside
    _run(search, second, total, false_alarm / 2)
    return result if search.cut_short and not second.witness else second


def _is_vacuous(comparison: Comparison) -> bool:
    return isinstance(comparison.left, Probability) and bool(comparison.right <= 0)


def _run(search: Search, result: Race, total: int, false_alarm: float) -> Race:
    """Sample every case, drop the safer half, and test the riskiest on fresh samples; repeat.

    The tests share `false_alarm` equally, with those of the rounds that may be added.
    """
    rounds = max(round(math.log2(total / FIRST_ROUND + 1)), 1)
    alpha = false_alarm / (rounds + MORE_ROUNDS)
    for r in range(rounds + MORE_ROUNDS):
        if search.spent or result.witness or (r >= rounds and not result.leans):
            break
        _round(search, result, total * 2**r // (2**rounds - 1), alpha)
    return result


def _affordable(search: Search) -> float:
    """How many trials fit in the time left, with some to spare. A race must finish a round."""
    values, comparison = search.tried.sampled[0]
    if not isinstance(comparison.left, Probability):
        return math.inf
    rng, fastest = np.random.default_rng(0), math.inf  # the search's own stream is left alone
    for _ in range(3):
        start = time.perf_counter()
        try:
            comparison.left.trial(rng)
        except Exception as error:
            raise search.claim.error(error, values) from error
        fastest = min(fastest, time.perf_counter() - start)
        if search.spent:
            break
    return 0.6 * (search.deadline - time.monotonic()) / max(fastest, 1e-9)


def _round(search: Search, result: Race, samples: int, alpha: float) -> None:
    for tally in result.finalists:
        tally.sample(search, max(samples // (2 * len(result.finalists)), 2))
    tallies = [tally for tally in result.finalists if tally.n]
    if search.spent or not tallies:
        result.finalists = tallies
        return
    ranked = sorted(tallies, key=lambda t: (-max(t.risk, 0), t.margin.slack))
    while ranked and ranked[0].is_rounding(search):
        result.set_aside.append(ranked.pop(0))
    result.finalists = [t for t in tallies if t in ranked[: max(len(ranked) // 2, FINALISTS)]]
    result.samples += samples
    if ranked:
        _test(search, result, ranked[0], max(samples // 2, 2), alpha)


def _test(search: Search, result: Race, case: Tally, samples: int, alpha: float) -> None:
    fresh = Tally(case.values, case.comparison)
    result.witness = fresh if fresh.is_refuted(search, samples, alpha) else None
    if fresh.n:
        tolerance = search.claim.tolerance_at(fresh.values)
        result.suspect = fresh if fresh.excess(SUSPICION, tolerance) > 0 else None
        is_hopeless = fresh.lacks_range and fresh.excess(alpha, tolerance) > 0
        result.leans = fresh.excess(LEANING, tolerance) > 0 and not is_hopeless
