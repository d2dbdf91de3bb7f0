"""Cases that the user gives the search to start from."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.discrete import Drawn
from drotheory.verify.language.errors import ClaimError, Rejected, TooManyOutcomes
from drotheory.verify.language.notation import parsed
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.exploration import deepen, explore
from drotheory.verify.search.trial import Trial

Starts = Sequence[Mapping[str, Any]]


def check_starts(claim: Claim, starts: Any) -> None:
    if not isinstance(starts, Sequence) or not all(isinstance(x, Mapping) for x in starts):
        raise ValueError('starts must be a list of cases, such as [{"x": 0.5}]')
    for name in {name for start in starts for name in start} - claim.variables.keys():
        known = ", ".join(claim.variables)
        raise ValueError(f"a start gives {name}, but the variables of {claim.id} are {known}")


def from_starts(search: Search, starts: Starts) -> list[Trial]:
    """Each start, moved into the domain with the rest drawn at random, and a descent from it."""
    seen: list[Trial] = []
    for start in starts:
        given = {name: parsed(x) for name, x in start.items()}
        with search.limited(max(search.budget // 10, 100)), suppress(Rejected, TooManyOutcomes):
            values = search.space.build(partial(_value, search, given))
            with search.sums.allowing():
                search.certify(values | given)  # as it was typed, which floats may not hold
                trial = search.measure(values.copy)
            if trial:
                search.sums.allow(trial.work)
                seen.append(trial if search.found.simplest else deepen(search, trial))
                search.examine(seen[-1])
            if given.keys() < values.keys() and not search.found.simplest:
                seen += explore(search, [], {name: values[name] for name in given})
    return seen


def _value(search: Search, given: Mapping[str, Any], name: str, domain: Domain) -> Any:
    if isinstance(domain, Drawn):
        raise ClaimError(f"starts cannot be used, since only Hypothesis knows what {name} may be")
    return domain.fit(given[name]) if name in given else domain.sample(search.rng)
