"""Tactics for claims with exact sums: descents along a jump, and on to more and more draws."""

import math
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from typing import Any

from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.margin import NO_RATIO
from drotheory.verify.search.state import Search
from drotheory.verify.search.sums import MANY_OUTCOMES, evaluations
from drotheory.verify.search.tactics.coordinates import lengths, stretched
from drotheory.verify.search.tactics.descent import Objective, by_ratio
from drotheory.verify.search.tactics.jumps import AlongJump
from drotheory.verify.search.trial import Trial, as_float

#: A size grows by this factor at a time.
GROWTH = 3.5
#: A logarithm below this is mostly rounding.
FLAT = 1e-9


def by_exponent(trial: Trial, is_from_below: bool = False) -> float:
    """The log of the ratio of the sides' logarithms.

    The ratio of the sides is least where both are 1, which is true of any tail bound. This is
    least where the constant in the exponent is tested, and falls with n if the limit tests it.
    """
    small, large = map(as_float, trial.comparison.ordered())
    if trial.violated:
        return trial.margin.ratio
    if is_from_below:
        small, large = 1 - large, 1 - small
    if min(small, large) > 0 and max(small, large) < math.inf:
        a, b = math.log(small), math.log(large)
        if a * b > 0 and min(abs(a), abs(b)) > FLAT:
            return abs(math.log(a / b))
    return NO_RATIO + math.asinh(large)


class Tails:
    def __init__(self, search: Search, seen: Iterable[Trial]) -> None:
        self.search, self.space, self.rng = search, search.space, search.rng
        #: The lowest ends by their exponents, from which the sizes have not been grown.
        self.ends: list[Trial] = []
        for trial in seen:
            self._keep(trial)

    def _keep(self, trial: Trial) -> None:
        if self._by_exponent(trial) < NO_RATIO / 2:
            self.ends = sorted([*self.ends, trial], key=self._by_exponent)[:3]

    def _by_exponent(self, trial: Trial) -> float:
        return by_exponent(trial, self.search.sums.is_from_below)

    def shares(self, is_sized: bool) -> dict[Callable[[], None], float]:
        if not is_sized:
            return {self.descend: 4, self.scatter: 1}
        return {self.descend: 2, self.scatter: 1, self.grow: 9, self.reach: 1}

    def _draw(self, atoms: int, is_far: bool = False) -> Trial | None:
        is_tame = self.rng.random() < 0.7

        def choose(name: str, domain: Domain) -> Any:
            if (
                isinstance(domain, Integers)
                and is_far
                and name in self._sizes(self.space.variables)
            ):
                lo, hi = domain.reach()
                return domain.fit(int(lo - 1 + (hi - lo + 2) ** min(0.4 + self.rng.random(), 1)))
            value = (
                self._law(domain, atoms) if isinstance(domain, Laws) else domain.sample(self.rng)
            )
            return self._near_one(domain, value) if is_tame else value

        return self.search.measure(lambda: self.space.build(choose))

    def _law(self, domain: Laws, atoms: int) -> Any:
        """Often on the two ends, or with mean 0 exactly, which a premise may ask for."""
        rare, kind = 0.5 ** self.rng.geometric(0.5), self.rng.random()
        masses = [rare, 1 - rare] if self.rng.random() < 0.3 else [1 - rare, rare]
        if kind < 0.4 and domain.hi - domain.lo < math.inf:
            return domain.fit([domain.lo, domain.hi, *masses])
        if kind < 0.6 and domain.lo <= -1 <= 1 <= domain.hi:
            return domain.fit([-masses[1], masses[0], *masses])
        return domain.fit(domain.with_at_most(atoms).sample(self.rng))

    def _near_one(self, domain: Domain, value: Any) -> Any:
        """Far out in a range with no end, an exponential is 0 or overflows. The factor is exact."""
        if not isinstance(domain, Continuum) or domain.hi - domain.lo < math.inf:
            return value
        _, power = math.frexp(float(abs(lengths(domain, value)).max(initial=0.0)))
        factor = 2.0 ** min(int(self.rng.integers(-1, 3)) - power, 1000)
        return domain.fit(stretched(domain, value, factor))

    def _sizes(self, whole: Iterable[str]) -> list[str]:
        return [name for name in whole if name in self.search.cost.draws] or list(whole)

    def _fresh(self, objective: Objective, atoms: int) -> Trial | None:
        """The best of a few draws, but no tie, as from a law of one atom."""
        trials: list[Trial] = []
        sizes = self.search.cost.least() if self.rng.random() < 0.7 else nullcontext()
        with self.search.limited(100), sizes:
            for _ in range(3 + int(12 * self.rng.random())):
                trials += filter(None, [self._draw(atoms)])
        loose = [t for t in trials if FLAT < t.margin.slack < math.inf]
        return min(loose or trials, key=objective, default=None)

    def _descend(
        self, start: Trial, objective: Objective, runs: int, step: float, spread: float = 0
    ) -> Trial:
        search, descent = self.search, AlongJump(self.search, start, objective, ())
        with search.limited(runs * (1 + evaluations(start.work))):
            if search.sums.has_events:
                descent.find(spread)
            if step:
                descent.settle(step)
        search.consider(descent.best)
        return descent.best

    def descend(self) -> None:
        """From a fresh case, along one of its jumps."""
        objective = by_ratio if self.rng.random() < 0.4 else self._by_exponent
        if start := self._fresh(objective, 2 if self.rng.random() < 0.75 else 5):
            end = self._descend(start, objective, 150, 1, self.rng.choice([0.5, 3]))
            self._keep(end)

    def scatter(self) -> None:
        """Jumps all over the domain, since coverage dips at a few n and p with no slope to them."""
        if start := self._draw(2 if self.rng.random() < 0.7 else 5):
            self._descend(start, by_ratio, 10, 0)

    def reach(self) -> None:
        """The same among many draws."""
        with self.search.sums.allowing(MANY_OUTCOMES):
            if start := self._draw(2 if self.rng.random() < 0.6 else 3, is_far=True):
                self._descend(start, by_ratio, min(10, 20_000 // (start.work + 1)), 0)

    def grow(self) -> None:
        """Take the lowest end to larger and larger sizes, for as long as that lowers it."""
        with self.search.limited(self.search.budget // 16):
            while True:
                self.search.spend()
                self.descend()
        if self.ends and (sizes := self._sizes(self.space.free(Integers, self.ends[0].values))):
            with self.search.sums.allowing(MANY_OUTCOMES):
                self._follow(sizes[self.rng.integers(len(sizes))])

    def _follow(self, name: str) -> None:
        """An end stays in its place meanwhile, so that a later step can go on from it."""
        stalls = 0
        while stalls < 2 and (start := self._grown(self.ends[0].values, name)):
            runs = min(80, 12 + 40_000 // (start.work + 1))
            before, self.ends[0] = self.ends[0], self._descend(start, self._by_exponent, runs, 0.5)
            stalls += self._by_exponent(self.ends[0]) > 0.95 * self._by_exponent(before)
        del self.ends[0]

    def _grown(self, values: Values, name: str) -> Trial | None:
        """Where that makes too many outcomes, each law keeps its two heaviest atoms."""

        def choose(atoms: int, key: str, domain: Domain) -> Any:
            if isinstance(domain, Laws):
                fewer = domain.with_at_most(atoms)
                return domain.fit(fewer.fit(fewer.coordinates(values[key])))
            if key == name:
                return domain.fit(math.ceil(GROWTH * max(values[key], 1)))
            return domain.fit(values[key])

        for atoms in (5, 2):
            trial = self.search.measure(partial(self.space.build, partial(choose, atoms)))
            if trial:
                return trial if trial.values[name] > values[name] else None
        return None
