"""Whole numbers that a run's cost grows with: a vector's length, or a loop's."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from drotheory.verify.kernel.numbers.run import Run, Unread
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.box import Box
from drotheory.verify.language.domains.continuum import MOST_ENTRIES, Continuum
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.space import Space, Values
from drotheory.verify.language.errors import Rejected, TooLong, Undecided, Unprovable
from drotheory.verify.search import sums

#: The search goes as far as this many entries, turns or terms in a whole case, and seldom.
LARGE, LARGE_SHARE = 5000, 0.06
LEAST, SMALL, SMALL_OF_SEVERAL, PROBE, MOST_STEPS = 2, 10, 5, 16, 30_000
#: Stands for the degree of a cost that grows too fast to be measured.
STEEP = 4
MOST_DRAWS, SEEDS = 1000, 6


class Sizes(Integers):
    """The same numbers, of which the search mostly tries the first `small` and none past `most`."""

    def __init__(self, lo: int, hi: int, most: int, small: int = SMALL) -> None:
        super().__init__(lo, hi)
        self._most, self._small = max(most, lo + small), small

    def reach(self) -> tuple[int, int]:
        return self.lo, min(self.hi, self._most)

    def fit(self, value: Any) -> int:
        return min(super().fit(value), self._most)

    def strategy(self) -> st.SearchStrategy[int]:
        return st.integers(self.lo, min(self.lo + self._small, self.hi))

    def sample(self, rng: np.random.Generator) -> int:
        kind, u = rng.random(), rng.random()
        if kind > LARGE_SHARE:
            return self.fit(int(self.lo + u * u * self._small))
        return self.fit(int(self.lo - 1 + (self._most - self.lo + 1) ** min(1.2 * u, 1)))

    def step(self, value: int, rng: np.random.Generator) -> int:
        moved = round(value * math.exp(rng.normal(0, 0.4))) + int(rng.integers(-1, 2))
        return min(max(moved, self.lo), self.reach()[1])


class Cost:
    """A case costs about the product of a power of each size. Each gets what those before leave."""

    def __init__(self) -> None:
        self.degrees: dict[str, int] = {}
        #: The sizes with no end in reach, and the largest that each may be when it is alone.
        self.most: dict[str, int] = {}
        #: What a start asks for is allowed, whatever it costs.
        self.given: dict[str, int] = {}
        #: The sizes that say how many draws an exact sum takes.
        self.draws: set[str] = set()
        self._is_least = False

    @contextmanager
    def least(self) -> Iterator[None]:
        """A step in which each size with no end takes only its first few values."""
        self._is_least = True
        try:
            yield
        finally:
            self._is_least = False

    def of(self, values: Mapping[str, Any]) -> int:
        sizes = (max(int(values.get(name, 1)), 1) ** k for name, k in self.degrees.items())
        return math.prod(sizes)

    def excess(self, values: Mapping[str, Any]) -> int:
        """By how much a case costs more than the small ones."""
        is_small = all(values[name] <= SMALL + 1 for name in self.most)
        return 0 if is_small else min(self.of(values), LARGE) - SMALL - 1

    def limit(self, name: str, domain: Domain, earlier: Mapping[str, Any]) -> Domain:
        if name not in self.degrees or not isinstance(domain, Integers):
            return domain
        names = list(self.degrees)
        before = {k: earlier[k] for k in names[: names.index(name)]}
        if not all(type(n) is int for n in (domain.lo, *before.values())):  # in a proof
            return domain
        if self._is_least and name in self.most:
            return Sizes(domain.lo, domain.hi, self.given.get(name, 0), LEAST)
        room = LARGE / self.of(before)
        most = max(int(room ** (1 / self.degrees[name])), self.given.get(name, 0))
        small = 1 if room < SMALL else SMALL if len(self.most) == 1 else SMALL_OF_SEVERAL
        if name in self.most:
            return Sizes(domain.lo, domain.hi, min(most, self.most[name]), small)
        is_crowded = room * (SMALL + 1) < LARGE and domain.hi > max(most, domain.lo + SMALL)
        return Sizes(domain.lo, domain.hi, most) if is_crowded else domain


def mark_sizes(reader: Reader, space: Space, starts: Sequence[Mapping[str, Any]] = ()) -> Cost:
    """Find the ranges that are sizes, by what a run costs at a few of their values."""
    cost, ranges = Cost(), _ranges(space)
    long = [name for name, domain in ranges.items() if domain.hi > MOST_ENTRIES]
    for name in ranges if long else ():
        probe = PROBE if _is_within_limits(space, name, 4 * PROBE) else PROBE // 2
        degree = _degree(partial(_entries, space, name), probe)
        # A loop with a bounded range is searched to its end, however slowly.
        if name in long and _is_drawn(reader.claim, space, name):
            cost.draws.add(name)
            degree = max(degree, 1)
        elif name in long and (degree or ranges[name].hi == math.inf):
            steps = partial(_steps, reader, space, name)
            degree = max(degree, _degree(steps, PROBE // 4 if degree else PROBE, bool(degree)))
        if degree:
            cost.degrees[name] = degree
            cost.given[name] = max([0, *(n for x in starts if type(n := x.get(name)) is int)])
        if degree and name in long:
            most = int(LARGE ** (1 / degree)) if probe == PROBE else 4 * probe
            most = min(most, max(MOST_DRAWS, 2 * ranges[name].lo)) if name in cost.draws else most
            cost.most[name] = max(most, cost.given[name])
    if cost.most:
        space.limit = cost.limit
    return cost


def _is_drawn(claim: Claim, space: Space, name: str) -> bool:
    """Whether a sum's outcomes grow with it. Their limit then keeps a run short."""

    def widest(n: int, seed: int) -> int:
        run = sums.Run()
        with suppress(Rejected, Undecided, Exception):
            run.watch(lambda: claim.evaluate(_case(space, name, n, seed)), sums.FEW_OUTCOMES)
        return run.widest

    probes = ((n, seed) for seed in range(SEEDS) for n in (3, 4 * PROBE))
    return any(0 < widest(n, seed) < widest(n + 1, seed) for n, seed in probes)


def _ranges(space: Space) -> dict[str, Integers]:
    """The whole numbers that are never negative. A range that depends on others is a sample."""
    found, rng = dict(space.variables), np.random.default_rng(0)

    def choose(name: str, domain: Domain) -> Any:
        found[name] = domain
        return domain.fit(PROBE) if isinstance(domain, Integers) else domain.sample(rng)

    with suppress(Rejected, Undecided, Exception):
        space.build(choose)
    return {k: d for k, d in found.items() if type(d) is Integers and d.lo >= 0}


def _degree(cost: Callable[[int], int], n: int, may_be_steep: bool = False) -> int:
    """The power of n that a cost grows as, from its values at n, 2n and 4n. 0 if it is slower."""
    first, second, third = cost(n), cost(2 * n), cost(4 * n)
    if may_be_steep and third > MOST_STEPS:
        return STEEP
    is_growing = third - second >= 1.5 * (second - first) >= 1.5 * n
    return round(math.log2((third - second) / (second - first))) if is_growing else 0


def _case(space: Space, name: str, n: int, seed: int = 0) -> Values:
    rng = np.random.default_rng(seed)

    def choose(key: str, domain: Domain) -> Any:
        if key == name:
            return n
        if isinstance(domain, Box) and domain.total is not None:
            return domain.member(np.zeros(domain.count))  # a sum passes over masses of 0
        return domain.fit(2) if isinstance(domain, Integers) else domain.sample(rng)

    return space.build(choose)


def _is_within_limits(space: Space, name: str, n: int) -> bool:
    """A symmetric matrix may have fewer rows than the search would otherwise ask for."""
    try:
        _case(space, name, n)
    except (Rejected, Undecided, Exception) as stop:
        return not isinstance(stop, ValueError)
    return True


def _entries(space: Space, name: str, n: int) -> int:
    with suppress(Rejected, Undecided, Exception):
        case = _case(space, name, n)
        return sum(_count(space.domain(k, case), x) for k, x in case.items())
    return 0


def _count(domain: Domain, value: Any) -> int:
    """A value that is no array, such as a set of weights, may have coordinates all the same."""
    if isinstance(value, np.ndarray):
        return value.size
    return domain.count if isinstance(domain, Continuum) else 0


def _steps(reader: Reader, space: Space, name: str, n: int) -> int:
    """Of an exact run, on a case that meets the premises if one of a few does."""
    for seed in range(SEEDS):
        run = Run(most_steps=MOST_STEPS)
        try:
            with run.active(64):
                reader.read(partial(_exactly, _case(space, name, n, seed), name), {})
        except Rejected:
            continue
        except (Undecided, Unprovable, Unread, TooLong, Exception):
            pass
        break
    return run.steps


def _exactly(values: Values, size: str, name: str, domain: Domain) -> Any:
    """The size may lie below its range."""
    return values[name] if name == size else domain.rational(values[name])
