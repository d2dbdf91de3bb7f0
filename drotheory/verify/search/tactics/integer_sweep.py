"""Whole numbers one after another, since a failure at one may leave no trace at the next."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.discrete import Choices, Integers
from drotheory.verify.language.domains.space import Space, Values
from drotheory.verify.language.errors import Rejected, TooManyOutcomes
from drotheory.verify.search.state import Search
from drotheory.verify.search.trial import Trial

#: From a variable, its domain and a number k, at most k of its values.
Pick = Callable[[str, Integers, int], Iterable[int]]

KEPT = 3


def smallest(_: str, domain: Integers, k: int) -> Iterable[int]:
    return _around(domain.simplest, domain, k)


def around(values: Values) -> Pick:
    return lambda name, domain, k: _around(domain.fit(values[name]), domain, k)


def special(_: str, domain: Integers, k: int) -> Iterable[int]:
    lo, hi = domain.reach()
    signed = (n for size in _special_numbers() for n in (size, -size))
    return itertools.islice((n for n in signed if lo <= n <= hi), k)


def _around(centre: int, domain: Integers, k: int) -> range:
    first = max(min(centre - k // 2, domain.hi - k + 1), domain.lo)
    return range(first, min(first + k - 1, domain.hi) + 1)


@cache
def _special_numbers() -> list[int]:
    """Powers, factorials, numbers with many divisors and Fibonacci's, with their neighbours."""
    numbers = {base**k for base in (2, 3, 5, 6, 7, 10) for k in range(65)}
    numbers |= {math.factorial(k) for k in range(21)}
    numbers |= {j * math.lcm(*range(1, k)) for k in range(2, 44) for j in (1, 2, 3, 4, 6, 12)}
    numbers |= set(itertools.accumulate((2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37), int.__mul__))
    a, b = 1, 2
    while a < 2**64:
        numbers.add(a)
        a, b = b, a + b
    return sorted({n + step for n in numbers for step in (-1, 0, 1)})


def sweep(search: Search, base: Values, pick: Pick, evaluations: int) -> list[Trial]:
    """The best few of a block of whole numbers and choices. The rest of a case stays as `base`."""
    space, best = search.space, list[Trial]()
    with search.limited(evaluations):
        for values in _block(space, base, pick, _side(space, base, evaluations), {}):
            if trial := search.measure(values.copy):
                best.append(trial)
            if len(best) > 1000:
                best = _best(best)
    return _best(best)


def _best(trials: list[Trial]) -> list[Trial]:
    return heapq.nsmallest(KEPT, trials, key=lambda trial: trial.margin.ratio)


def extents(space: Space, values: Values) -> list[float]:
    """How many values each discrete variable has, in this case."""
    domains = (space.domain(name, values) for name in values if name not in space.pinned)
    return [
        len(d.options) if isinstance(d, Choices) else float(min(d.hi - d.lo + 1, 1e100))
        for d in domains
        if isinstance(d, Choices | Integers)
    ]


def _side(space: Space, base: Values, volume: float) -> int:
    """The side of the largest block of this volume. A short range leaves more to the others."""
    sizes = sorted(extents(space, base))
    while len(sizes) > 1 and sizes[0] < volume ** (1 / len(sizes)):
        volume /= sizes.pop(0)
    return max(int(volume ** (1 / max(len(sizes), 1))), 1)


def _block(space: Space, base: Values, pick: Pick, side: int, start: Values) -> Iterator[Values]:
    name = list(base)[len(start)]
    with suppress(Rejected, TooManyOutcomes):
        domain = space.domain(name, start)
        options = [base[name]] if name in space.pinned else _options(name, domain, base, pick, side)
        for value in options:
            values = {**start, name: value}
            if len(values) == len(base):
                yield values
            else:
                yield from _block(space, base, pick, side, values)


def _options(name: str, domain: Domain, base: Values, pick: Pick, side: int) -> Iterable[Any]:
    if isinstance(domain, Integers):
        return [n for n in pick(name, domain, side) if domain.fit(n) == n] or [
            domain.fit(base[name])
        ]
    return domain.options if isinstance(domain, Choices) else [domain.fit(base[name])]
