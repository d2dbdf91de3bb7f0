"""The long search: several tactics take turns, each with its share of the evaluations."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.domains.structures import ripple, structured
from drotheory.verify.language.errors import ClaimError, Rejected, TooManyOutcomes
from drotheory.verify.language.margin import NO_RATIO
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics import integer_sweep
from drotheory.verify.search.tactics.coordinates import Chart, boxes
from drotheory.verify.search.tactics.descent import Descent, Objective, by_gap, by_ratio
from drotheory.verify.search.tactics.exploration import explore, rounds
from drotheory.verify.search.tactics.integer_steps import follow
from drotheory.verify.search.tactics.line_scan import scan
from drotheory.verify.search.tactics.near_ties import is_blind, polish
from drotheory.verify.search.tactics.tails import Tails
from drotheory.verify.search.trial import Trial

#: A smaller budget is too little to share out, and goes to `explore` alone.
LEAST_BUDGET = 10_000
#: From this budget on, a claim with many real numbers, or with none, gets a multiple of it.
FULL_BUDGET, MOST_STRETCH, SWEEP_STRETCH = 40_000, 4, 7
#: The evolution strategy moves this many entries at most, since its cost grows as their square.
MOST_EVOLVED = 40
MOST_ENDS = 60

Tactic = Callable[[], None]


def pursue(search: Search, seen: Sequence[Trial], best: Sequence[Trial]) -> None:
    """Search until the budget is used, given the cases drawn and the best that they led to."""
    if (search.budget < LEAST_BUDGET and not has_sums(search)) or search.tried.sampled:
        with search.limited(search.budget - search.used):
            explore(search, seen, {})
        return
    seen = [*seen, *best]
    pursuit = Pursuit(search, seen)
    with search.limited(search.budget * pursuit.stretch() - search.used):
        pursuit.take_turns(pursuit.shares())
    if pursuit.is_unbounded() and search.claim.tolerance is None and not search.spent:
        _go_far(search, seen)


def glance(search: Search, seen: Sequence[Trial], evaluations: int) -> list[Trial]:
    """Before the provers: the tactics for sums alone, since no other finds a jump."""
    pursuit = Pursuit(search, seen)
    with search.limited(evaluations):
        pursuit.take_turns(pursuit.for_sums())
    return pursuit.tails.ends


def has_sums(search: Search) -> bool:
    return search.sums.are_seen and not (search.space.pinned or search.tried.sampled)


def _go_far(search: Search, seen: Sequence[Trial]) -> None:
    """Far out in a range with no end, floats overflow. Only a witness counts there."""
    suspect, search.space.is_far = search.found.suspect, True
    pursuit = Pursuit(search, seen)
    try:
        with search.limited(search.budget // 10):
            pursuit.take_turns({pursuit.restart: 1, pursuit.scan: 1}, search.budget // 200)
    except ClaimError as error:
        if not isinstance(error.__cause__, OverflowError | FloatingPointError):
            raise
    search.found.suspect, search.space.is_far = suspect, search.found.simplest is not None


class Pursuit:
    def __init__(self, search: Search, seen: Sequence[Trial]) -> None:
        self.search, self.space, self.rng, self.seen = search, search.space, search.rng, seen
        self.free = [name for name in self.space.variables if name not in self.space.pinned]
        #: Where descents ended: one for each height and size, so that ties crowd out nothing.
        self.ends: dict[tuple[float, int], Trial] = {}
        self._rounds, self._sweeps = rounds(search, seen, {}), self._sweep_by_sweep()
        self.tails = Tails(search, seen[-3:] if has_sums(search) else [])
        self._polished: set[tuple[float, int]] = set()
        self._points = search.budget // 20
        for trial in seen[-3:]:
            self._keep(trial)
        cases = [trial.values for trial in (*self._draws(30, 1), *seen[-100:])]
        if not cases:  # a sweep may yet meet premises that no draw has met
            with suppress(Rejected, TooManyOutcomes):
                cases = [self.space.sample(self.rng, {})]
        self.largest = max(cases, key=self._reals, default=None)

    def _reals(self, values: Values) -> int:
        return sum(box.count for box in boxes(self.space, values, self.free).values())

    def _discrete(self) -> float:
        return math.prod(integer_sweep.extents(self.space, self.largest)) if self.largest else 1

    def is_unbounded(self) -> bool:
        reals = boxes(self.space, self.largest, self.free) if self.largest else {}
        return any(box.hi - box.lo == math.inf for box in reals.values())

    def stretch(self) -> float:
        if self.search.budget < FULL_BUDGET or self.largest is None or self.search.sums.are_seen:
            return 1
        if reals := self._reals(self.largest):
            return min(
                1.3 + (reals + len(integer_sweep.extents(self.space, self.largest))) / 5,
                MOST_STRETCH,
            )
        return min(1 + 1.2 * self._discrete() / self.search.budget, SWEEP_STRETCH)

    def shares(self) -> dict[Tactic, float]:
        if self.largest is None:
            return {self.explore: 1}
        if not (reals := self._reals(self.largest)):
            return {self.explore: 1, self.sweep: 10, self.follow: 1}
        shares: dict[Tactic, float] = {
            self.restart: 4.5,
            self.hop: 2,
            self.polish: 0.7,
            self.evolve: 2.5 if reals > 1 else 0.2,
            self.scan: 12 / reals**2 + 0.2,
            self.follow: 1.5 / reals**0.5,
            self.sweep: 1 if self._discrete() > 50 else 0.05,
            self.explore: 1.5,
        }
        if not has_sums(self.search):
            return shares
        weight = 6 if self.search.sums.has_events else 1
        return {tactic: weight * share for tactic, share in self.for_sums().items()} | shares

    def for_sums(self) -> dict[Tactic, float]:
        return self.tails.shares(is_sized=self._discrete() > 1)

    def take_turns(self, shares: dict[Tactic, float], points: int | None = None) -> None:
        """The turn goes to the tactic that is furthest behind its share."""
        used, self._points = dict.fromkeys(shares, 0.0), points or self._points
        while not self.search.spent:
            tactic, before = min(used, key=used.__getitem__), self.search.used
            is_focused = tactic == self.restart and self.rng.random() < 0.6
            self.search.focus = int(self.rng.integers(10**9)) if is_focused else None
            try:
                tactic()
            finally:
                self.search.focus = None
            used[tactic] += max(self.search.used - before, 30) / shares[tactic]

    def _keep(self, trial: Trial) -> None:
        ratio = trial.margin.ratio
        key = (0.0 if is_blind(trial) else float(f"{ratio:.5g}"), self._reals(trial.values))
        is_record = all(ratio < end.margin.ratio for end in self.ends.values())
        if is_record or trial.violated or key not in self.ends:
            self.search.examine(trial)
        self.ends[key] = trial
        if len(self.ends) > MOST_ENDS:
            del self.ends[max(self.ends)]

    def _parent(self) -> Trial | None:
        """One of the lowest ends. Among ties the largest come first, as they have most ways out."""
        keys = sorted(self.ends, key=lambda key: (key[0], -key[1]))
        return self.ends[keys[int(len(keys) * self.rng.random() ** 4)]] if keys else None

    def _draws(self, n: int, largest: float) -> list[Trial]:
        """Cases of one size, which is one of the largest with this probability."""
        rng, sizes = self.rng, dict[str, Any]()
        base = self.seen[int(rng.integers(len(self.seen)))].values if self.seen else {}
        is_largest, is_regular = rng.random() < largest, rng.random() < 0.7

        def choose(name: str, domain: Domain) -> Any:
            if name in self.space.pinned and name in base:
                return base[name]
            if isinstance(domain, Integers) and name in self.space.parents:
                if name not in sizes:
                    top = domain.fit(domain.reach()[1] - int(5 * rng.random() ** 2.5))
                    sizes[name] = top if is_largest else domain.sample(rng)
                return domain.fit(sizes[name])
            if isinstance(domain, Continuum) and domain.count and is_regular and rng.random() < 0.8:
                return domain.scaled(structured(domain.shape, *domain.reach(), rng))
            return domain.sample(rng)

        trials: list[Trial] = []
        with self.search.limited(20 * n):
            while len(trials) < n:
                trials += filter(None, [self.search.measure(lambda: self.space.build(choose))])
        return trials

    def _fresh(self) -> Trial | None:
        """The best of a few draws. The best of many would nearly always be a mere equality."""
        trials = self._draws(int(30 ** self.rng.random()), largest=0.6)
        return min([t for t in trials if not is_blind(t)] or trials, key=by_ratio, default=None)

    def _descent(self, start: Trial) -> Descent:
        has_ratio = start.margin.ratio < NO_RATIO / 2
        objective: Objective = by_ratio if has_ratio and self.rng.random() < 0.8 else by_gap
        return Descent(self.search, start, objective, ())

    def _chart(self, descent: Descent, is_log: bool, most: float = math.inf) -> Chart:
        """A gap is closed most easily by shrinking all to a point, so some entries are held."""
        values, rng = descent.best.values, self.rng
        reals = boxes(self.space, values, descent.free)
        held: dict[str, set[int]] = {name: set() for name in reals}
        size, kind = self._reals(descent.best.values), rng.random()
        if size > 1 and kind < (0.7 if descent.objective is by_gap else 0.1):
            for name, box in reals.items():
                x = box.flat(values[name])
                if x.size > 1 or rng.random() < 0.35:
                    ends = (x.argmin(), x.argmax()) if kind < 0.2 else (np.abs(x).argmax(),)
                    held[name] |= set(map(int, ends))
        if size > most:
            for name, box in reals.items():
                held[name] |= set(np.flatnonzero(rng.random(box.count) > most / size).tolist())
        return Chart(self.space, values, descent.free, held, is_log)

    def _settle(self, start: Trial | None) -> None:
        """Slide for as long as that pays, on one scale and then on the other."""
        if start is None:
            return
        descent, size = self._descent(start), self._reals(start.values)
        is_log = self.rng.random() < (0.7 if self.space.is_far else 0.3)
        with self.search.limited(min(200 * (size + 1), self.search.budget // 8)):
            descent.slide(self._chart(descent, is_log), is_patient=False)
            descent.slide(self._chart(descent, not is_log), is_patient=False)
        with self.search.limited(10 + 3 * size):
            descent.climb()
        self._keep(descent.best)

    def explore(self) -> None:
        for trial in next(self._rounds):
            self._keep(trial)

    def restart(self) -> None:
        self._settle(self._fresh())

    def hop(self) -> None:
        """Descend again from beside an end: along a set of ties, or at the next size."""
        if parent := self._parent():
            self._settle(self.search.measure(lambda: self._kicked(parent.values)))

    def _kicked(self, values: Values) -> Values:
        rng, strength = self.rng, 10 ** (-2 * self.rng.random() ** 2)

        def choose(name: str, domain: Domain) -> Any:
            value = domain.fit(values[name])
            if name in self.space.pinned:
                return value
            if isinstance(domain, Integers):
                step = int(rng.integers(-3, 4)) * (rng.random() < 0.5)
                return domain.fit(value + step if rng.random() < 0.9 else domain.step(value, rng))
            if not isinstance(domain, Continuum) or not domain.count:
                return domain.sample(rng) if rng.random() < 0.2 else value
            x, kind = domain.flat(value), rng.random()
            if kind < 0.3:
                return domain.fit(domain.step(domain.step(value, rng), rng))
            if kind < 0.5:  # further from the mean, until entries reach a face
                x = x + (x - x.mean()) * 10 ** (2 * rng.random())
            size = np.abs(x) if kind > 0.75 else np.abs(x).max() or 1.0
            return domain.member(x + 0.3 * strength * size * ripple(x.size, rng))

        return self.space.build(choose)

    def evolve(self) -> None:
        rng = self.rng
        start = self._parent() if rng.random() < 0.5 else self._fresh()
        if start is None or (is_blind(start) and not (start := self._fresh())):
            return
        descent = self._descent(start)
        chart = self._chart(descent, rng.random() < 0.2, MOST_EVOLVED)
        with self.search.limited(self.search.budget * self.stretch() / 6):
            descent.evolve(chart, 10 ** (-0.3 - rng.random() ** 2), crowd=8 ** rng.random() ** 3)
        self._keep(descent.best)

    def scan(self) -> None:
        if start := self._parent() if self.rng.random() < 0.5 else self._fresh():
            descent, size = self._descent(start), max(self._reals(start.values), 1)
            with self.search.limited(math.inf):
                scan(descent, max(int(self._points * 4 ** self.rng.random()) // size**2, 50))
            self._settle(descent.best)

    def polish(self) -> None:
        blind = [t for t in self.ends.values() if is_blind(t)]
        new = {(t.margin.gap, self._reals(t.values)): t for t in blind}
        keys = sorted(new.keys() - self._polished)
        if keys and self.search.claim.tolerance is None:
            key = keys[self.rng.integers(len(keys))]
            self._polished.add(key)
            with self.search.limited(self.search.budget // 8):
                polish(self.search, new[key], self.free)

    def follow(self) -> None:
        rng, start = self.rng, self._parent() if self.rng.random() < 0.6 else self._fresh()
        whole = [*self.space.free(Integers, start.values)] if start and len(self.free) > 1 else []
        if start and whole:
            with self.search.limited(self.search.budget // 16):
                name = whole[rng.integers(len(whole))]
                start = follow(self.search, start, name, 1 if rng.random() < 0.5 else -1)
            self._settle(start)

    def sweep(self) -> None:
        for trial in next(self._sweeps):
            (self._settle if self._reals(trial.values) else self._keep)(trial)

    def _sweep_by_sweep(self) -> Iterator[list[Trial]]:
        """Small blocks first, in case the body is slow, and then as large a one as fits."""
        largest, budget = self.largest, self.search.budget
        assert largest is not None

        def block(start: Trial | None, pick: integer_sweep.Pick | None, size: float) -> list[Trial]:
            base = start.values if start else largest
            return integer_sweep.sweep(
                self.search, base, pick or integer_sweep.around(base), int(size)
            )

        yield block(self._parent(), integer_sweep.special, budget / 20)
        yield block(self._parent(), integer_sweep.smallest, budget / 20)
        most = budget / 8 if self._reals(largest) else budget * (self.stretch() - 0.6)
        if self._discrete() > budget / 20:
            yield block(
                self._parent(),
                integer_sweep.smallest,
                most * (1 if self._discrete() <= most else 0.75),
            )
        while True:
            yield block(
                self._parent() if self.rng.random() < 0.5 else self._fresh(), None, budget / 40
            )
