"""A probability is flat between its jumps, and a bound on it is tightest at one of them."""

import math
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected, TooManyOutcomes
from drotheory.verify.search.projection import Entry, entry_of, with_entry
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.coordinates import boxes
from drotheory.verify.search.tactics.descent import Descent, Floats, Objective
from drotheory.verify.search.trial import Trial

SECANT_STEPS, MOST_TRIED, MOST_MOVED = 6, 3, 12
#: A descent ends at sides this close, at steps this short, and at gains below this share.
TIE, FINEST, GAIN = 1e-4, 0.2, 0.003
#: A case is put this share of its number to one side of a jump, clear of rounding.
BESIDE = 1e-9


class AlongJump(Descent):
    """A descent in which one number follows the others, so that an outcome stays at its jump."""

    def __init__(
        self, search: Search, start: Trial, objective: Objective, kept: Collection[str]
    ) -> None:
        super().__init__(search, start, objective, kept)
        #: The number that follows, if a jump has been found.
        self._entry: Entry | None = None
        #: The outcome that is tied, among how many, and the slope of its gap in that number.
        self._outcome, self._count, self._slope = 0, 0, 0.0
        #: 1 if its event is to hold, and else −1.
        self._side = 1
        #: How many times in a row that slope led straight to the jump.
        self._hits, self._is_log = 0, False

    def find(self, spread: float = 0.0) -> bool:
        """Go to the better side of a jump: the nearest, or one about `spread` jumps away."""
        values = self.best.values
        gaps = self._gaps(values)
        for entry in self._entries()[:MOST_TRIED] if gaps.size else ():
            if self._aim(values, entry, gaps, int(spread * self.search.rng.exponential())):
                return self._take_a_side(self._tied(values, gaps))
        return False

    def settle(self, first: float) -> None:
        """Move one number at a time, or the tied outcome. Runs are too dear for a gradient."""
        tied = self._entry and self._entry[::2]
        free = [entry for entry in self._entries() if entry[::2] != tied]
        steps: dict[Entry | None, float] = dict.fromkeys([None, *free] if tied else free, first)
        while steps and not 0 <= self.objective(self.best) < TIE:
            for entry, step in list(steps.items()):
                if gained := self._stride(entry, step) or self._stride(entry, -step):
                    steps[entry] = gained
                elif abs(step) < FINEST or (entry and self._is_at_an_end(entry)):
                    del steps[entry]
                else:
                    steps[entry] = step / 4

    def _stride(self, entry: Entry | None, step: float) -> float:
        """Go on in one direction, twice as far each time. The last step that paid, or 0."""
        paid = 0.0
        while abs(step) < 100:
            height = self.objective(self.best)
            if not self._step(entry, step) < height - GAIN * abs(height):
                break
            paid, step = step, 2 * step
        return paid

    def _step(self, entry: Entry | None, step: float) -> float:
        before, outcome = self.best, self._outcome
        if entry:
            x = _stepped(entry_of(before.values, entry), *entry[1].reach(), step)
            is_same = x == entry_of(before.values, entry)
            return (
                math.inf if is_same else self.attempt(lambda: self._moved(before.values, entry, x))
            )
        self._outcome += round(step * self._count**0.5)
        is_other = outcome != self._outcome and 0 <= self._outcome < self._count
        height = self.attempt(before.values.copy) if is_other else math.inf
        if self.best is before:
            self._outcome = outcome
        return height

    def _is_at_an_end(self, entry: Entry) -> bool:
        return entry_of(self.best.values, entry) in (0, *entry[1].reach())

    def _entries(self) -> list[Entry]:
        """In random order, but mostly a single number first, since that is what a threshold is."""
        rng, values, entries = self.search.rng, self.best.values, list[Entry]()
        for name, box in boxes(self.search.space, values, self.free).items():
            indices = list(np.ndindex(box.shape))
            if isinstance(box, Laws):  # neither its spare atoms, nor the mass that makes up the sum
                atoms = np.flatnonzero(masses := box.flat(values[name])[box.most :]).tolist()
                lighter = [box.most + j for j in atoms if j != masses.argmax()]
                indices = [(j,) for j in atoms + lighter]
            entries += [(name, box, index) for index in indices]
        ends = self.search.space.parents
        ranks = [rng.random() + 0.9 * bool(index or name in ends) for name, _, index in entries]
        return [entries[i] for i in np.argsort(ranks)[:MOST_MOVED]]

    def _aim(self, values: Values, entry: Entry, gaps: Floats, skipped: int) -> bool:
        """Choose among the outcomes that this number can bring to a jump within its range."""
        x, box = entry_of(values, entry), entry[1]
        step = (abs(x) or 1e-3) * (-1e-6 if x >= box.hi else 1e-6)
        if (moved := self._gaps(self._moved(values, entry, x + step))).size != gaps.size:
            return False
        self._is_log = self._bends(values, entry, gaps, (moved - gaps) / step)
        slopes = (moved - gaps) / (step / x if self._is_log else step)
        roots, (lo, hi) = self._ahead(x, -gaps / slopes), box.reach()
        inside = np.flatnonzero((lo <= roots) & (roots <= hi) & (roots != 0))
        if inside.size:
            i = inside[np.argsort(abs(roots - x)[inside])[skipped % inside.size]]
            self._entry, self._outcome, self._count, self._slope = entry, i, gaps.size, slopes[i]
        return bool(inside.size)

    def _bends(self, values: Values, entry: Entry, gaps: Floats, slopes: Floats) -> bool:
        """Whether the gaps follow this number's logarithm, as a width does that of δ."""
        x = entry_of(values, entry)
        if not x or (half := self._gaps(self._moved(values, entry, x / 2))).size != gaps.size:
            return False
        straight, bent = (abs(half - gaps + slopes * x * a) for a in (0.5, math.log(2)))
        return bool(np.median(bent) < np.median(straight))

    def _ahead(self, x: float, step: Any) -> Any:
        return x * np.exp(np.clip(step, -50, 50)) if self._is_log else x + step

    def _take_a_side(self, tied: Values | None) -> bool:
        """The jump itself is tried too, for a claim that fails only with an atom on it."""
        found: dict[int, Trial] = {}
        for side in (1, -1, 0):
            if tied and (trial := self.search.measure(partial(self._beside, tied, side))):
                found[side] = trial
        found.pop(0, None)
        if found:
            self._side, self.best = min(found.items(), key=lambda item: self.objective(item[1]))
        else:
            self._entry = None
        return bool(found)

    def attempt(self, build: Callable[[], Values]) -> float:
        if self._entry is None:
            return super().attempt(build)
        before = self.best
        jump = self._entry, self._outcome, self._count, self._slope, self._is_log
        height = super().attempt(lambda: self._followed(build()))
        if self.best is before:
            self._entry, self._outcome, self._count, self._slope, self._is_log = jump
        return height

    def _followed(self, values: Values) -> Values:
        """Another size has other outcomes, of which the nearest is tied."""
        assert self._entry
        name, before, index = self._entry
        box = boxes(self.search.space, values, [name]).get(name)
        if box is None or box.shape != before.shape or not (gaps := self._gaps(values)).size:
            return values
        self._entry = name, box, index
        if gaps.size != self._count and not self._aim(values, self._entry, gaps, 0):
            return values
        return self._beside(tied, self._side) if (tied := self._tied(values, gaps)) else values

    def _beside(self, values: Values, side: int) -> Values:
        assert self._entry
        x = entry_of(values, self._entry)
        step = side * math.copysign(BESIDE * (x or 1.0), self._slope * (x if self._is_log else 1))
        return self._moved(values, self._entry, x + step)

    def _tied(self, values: Values, gaps: Floats) -> Values | None:
        """By secants."""
        assert self._entry
        entry, i = self._entry, self._outcome
        for turn in range(SECANT_STEPS):
            x, gap = entry_of(values, entry), gaps[i]
            if not math.isfinite(step := -gap / self._slope):
                return None
            values = self._moved(values, entry, self._ahead(x, step))
            if abs(step) <= 100 * BESIDE * (1 if self._is_log else abs(x)):
                self._hits = self._hits + turn if turn < 2 else 0
                break
            if self._hits >= 3 or (now := entry_of(values, entry)) in (x, 0):
                break
            step = math.log(abs(now / x)) if self._is_log and x else now - x
            if (gaps := self._gaps(values)).size != self._count:
                return None
            self._slope = (gaps[i] - gap) / step or self._slope
        return values

    def _moved(self, values: Values, entry: Entry, x: float) -> Values:
        with suppress(Rejected, TooManyOutcomes):
            return self.search.space.fit(with_entry(values, entry, float(x)))
        return values

    def _gaps(self, values: Values) -> Floats:
        self.search.spend()
        return self.search.graded(values).gaps


def _stepped(x: float, lo: float, hi: float, step: float) -> float:
    """By a factor of its distance from 0 or the nearer end, which a long step reaches."""
    origin = min((lo, hi, min(max(0.0, lo), hi)), key=lambda end: abs(x - end))
    if x == origin:
        return min(max(x + step * min(hi - lo, 1.0) / 8, lo), hi)
    return origin if step <= -8 else min(max(origin + (x - origin) * math.exp(step), lo), hi)
