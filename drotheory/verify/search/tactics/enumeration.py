"""Trying every case of a finite domain."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

from drotheory.verify.kernel.exhaustion import exhaust
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.space import Space, Values
from drotheory.verify.language.errors import TooManyOutcomes, Unprovable
from drotheory.verify.language.results import Decision
from drotheory.verify.provers.strategy import Attempt
from drotheory.verify.search.simplicity import simplicity
from drotheory.verify.search.state import Search
from drotheory.verify.search.trial import Trial

SMALLEST, SCATTERED = 64, 32
#: In a larger domain, a witness that floats find ends the check.
MANY_CASES = 1000


def _members(domain: Domain) -> Iterable[Any]:
    if (members := domain.members()) is None:
        raise Unprovable
    return members


def first_cases(space: Space, n: int) -> list[Values] | None:
    """The first `n` cases, or all if there are fewer. None if a domain cannot be enumerated."""
    try:
        return list(itertools.islice(space.walk(_members), n))
    except (Unprovable, TooManyOutcomes):
        return None


def spread(cases: list[Values]) -> list[Values]:
    """The smallest cases, then some from all over, then the rest: time may run out before all."""
    scattered = range(len(cases) - 1, SMALLEST, -max(len(cases) // SCATTERED, 1))
    order = dict.fromkeys([*range(min(SMALLEST, len(cases))), *scattered, *range(len(cases))])
    return [cases[i] for i in order]


def try_all(search: Search, cases: list[Values]) -> Attempt | None:
    """Every case on floats, and then exactly. Short of a proof, a note that all were tried."""

    def go_on(decision: Decision) -> bool:
        search.record(decision)
        return not search.spent

    tried, proof = _in_floats(search, cases), None
    is_whole = tried == len(cases) and not search.sums.left_out
    search.tried.note_walk(is_whole=is_whole)
    is_exact = search.claim.tolerance is None and not search.tried.sampled
    if is_exact and not (search.found.simplest and len(cases) > MANY_CASES):
        proof = exhaust(search.certifier, go_on)
    if proof:
        return Attempt(proof, f"all {proof.parts:,} cases, exactly")
    note = "every case was tried" if search.tried.is_complete else "its v.forall was only probed"
    return Attempt(None, note) if is_whole and search.tried.valid else None


def _in_floats(search: Search, cases: list[Values]) -> int:
    """How many cases there was time for."""
    trials: list[Trial | None] = []
    with search.limited(math.inf):
        for values in spread(cases):
            trials.append(search.measure(values.copy))
    valid = sorted(filter(None, trials), key=lambda trial: trial.margin.slack)
    violated = [trial for trial in valid if trial.violated]
    for order in (lambda trial: simplicity(trial.values), lambda trial: trial.margin.gap):
        any(search.examine(trial).fails for trial in sorted(violated, key=order)[:MANY_CASES])
    for trial in valid[len(violated) :][:1]:
        search.examine(trial)
    return len(trials)
