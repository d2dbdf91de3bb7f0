"""Breeding the cases of a sampled statement: the riskiest so far have neighbours tried beside them.

These samples only choose cases. A witness is always tested on fresh ones.
"""

from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.space import Values
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.descent import neighbour
from drotheory.verify.search.tactics.tally import Tally

GENERATIONS, PARENTS = 12, 6
#: The first generation has many cases with few samples each, and the last has few with many.
FIRST_BROOD, LAST_BROOD = 200, 30


def scout(search: Search, known: list[Tally], samples: int) -> list[Tally]:
    """The riskiest cases that this many samples find, riskiest first."""
    parents, share = known, samples // GENERATIONS
    for generation in range(GENERATIONS):
        late = generation / (GENERATIONS - 1)
        size = int(FIRST_BROOD * (LAST_BROOD / FIRST_BROOD) ** late)
        brood = _brood(search, parents, size, strangers=0.8 * (1 - late) ** 3)
        for keep in (len(brood) // 4 + 1, PARENTS):
            brood = _riskiest(search, brood, share // 3, keep)
        parents = _riskiest(search, brood + parents, share // 3, PARENTS) or parents
    return parents


def _riskiest(search: Search, tallies: list[Tally], samples: int, keep: int) -> list[Tally]:
    for tally in tallies:
        tally.sample(search, max(samples // len(tallies), 2))
    ranked = sorted((t for t in tallies if t.n), key=lambda t: -t.risk)
    return list(islice((t for t in ranked if not t.is_rounding(search)), keep))


def _brood(search: Search, parents: list[Tally], size: int, strangers: float) -> list[Tally]:
    before, rng = len(search.tried.sampled), search.rng
    with search.limited(10 * size, until=lambda: len(search.tried.sampled) >= before + size):
        while True:
            first, second = (parents[int(len(parents) * u**2)].values for u in rng.random(2))
            if rng.random() < strangers:
                kept = {name: first[name] for name in search.space.pinned}
                search.measure(partial(search.space.sample, rng, kept))
            elif rng.random() < 0.5:
                search.measure(partial(_mutant, search, first))
            else:
                search.measure(partial(_cross, search, first, second))
    return [Tally(*case) for case in search.tried.sampled[before:]]


def _mutant(search: Search, parent: Values) -> Values:
    """A few moves at once, since samples cannot show what one small move gains."""
    free = [name for name in parent if name not in search.space.pinned]
    for _ in range(1 + search.rng.integers(3)):
        parent = neighbour(search, parent, free)
    return parent


def _cross(search: Search, first: Values, second: Values) -> Values:
    """Near the middle of two cases, where the luck of each partly cancels."""

    def choose(name: str, domain: Domain) -> Any:
        if not isinstance(domain, Continuum) or not domain.count:
            return domain.fit(first[name])
        a, b = (domain.flat(domain.fit(case[name])) for case in (first, second))
        size = np.abs(a - b) / 2 + np.abs(a).max() * 10 ** (-0.7 - search.rng.random())
        return domain.member((a + b) / 2 + size * search.rng.standard_normal(a.size))

    return search.space.build(choose)
