"""The search for the tightest case. Unlike a check, it goes on after the claim has failed."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from drotheory.verify.along.edges import Edges, Reading
from drotheory.verify.along.point import Point, height
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.box import Box
from drotheory.verify.language.domains.laws import Laws
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected, TooManyOutcomes
from drotheory.verify.language.margin import NO_RATIO
from drotheory.verify.language.relations import Comparison
from drotheory.verify.language.results import Case, Decision, Outcome
from drotheory.verify.search.judge import uncertified
from drotheory.verify.search.simplicity import rounded
from drotheory.verify.search.state import CHEAP_SUMS, Search
from drotheory.verify.search.tactics.coordinates import Chart, stretched
from drotheory.verify.search.tactics.descent import Descent, by_gap, by_ratio
from drotheory.verify.search.tactics.enumeration import first_cases
from drotheory.verify.search.tactics.hypothesis_draws import draw
from drotheory.verify.search.tactics.jumps import AlongJump
from drotheory.verify.search.tactics.pursuit import Pursuit
from drotheory.verify.search.trial import Trial, as_float

#: A case is run exactly if it promises to lower the height by this much.
GAIN = 1e-5
#: A side that changes by a smaller share of itself is constant.
ROUNDING = 1e-9
#: A smaller side has too few digits for a ratio.
UNDERFLOW = 1e-290


class Tightening(Search):
    """Floats lead the way, but the best case is chosen by exact runs, so rounding cannot win."""

    def __init__(self, claim: Claim, seed: int, budget: int, deadline: float) -> None:
        super().__init__(claim, seed, budget, deadline)
        self.certifier.deadline = deadline
        self.best: Decision | None = None
        self.height = math.inf
        self._lowest: Trial | None = None
        self._first_sides: list[float] = []
        self._varies = [False, False]

    def measure(self, build: Callable[[], Values]) -> Trial | None:
        if trial := super().measure(build):
            sides = [as_float(trial.comparison.left), as_float(trial.comparison.right)]
            if self.best and any(0 < abs(x) < UNDERFLOW for x in sides):
                return None
            self._first_sides = self._first_sides or sides
            for i, (x, first) in enumerate(zip(sides, self._first_sides, strict=True)):
                self._varies[i] |= not math.isclose(x, first, rel_tol=ROUNDING)
            if not self._lowest or height(trial.margin) < height(self._lowest.margin):
                self._lowest = trial
        return trial

    def consider(self, trial: Trial) -> None:
        self.examine(trial)

    def examine(self, trial: Trial) -> Decision:
        is_first_failure = trial.violated and not self.found.simplest
        if is_first_failure or (self.promises(trial) and trial.work <= CHEAP_SUMS):
            return super().examine(trial)
        if self.promises(trial) and not trial.violated:  # an exact sum is too dear for each gain
            self.record(uncertified(trial, Outcome.HOLDS, trial.values))
        return Decision(Outcome.UNDECIDED)

    def promises(self, trial: Trial) -> bool:
        return height(trial.margin) < self.height - GAIN

    def record(self, new: Decision) -> None:
        super().record(new)
        is_decided = new.case and new.outcome is not Outcome.UNDECIDED
        if is_decided and (new.fails or not self.found.simplest):
            is_first_failure = new.fails and not (self.best and self.best.fails)
            if is_first_failure or self.best is None or height(new.margin) <= self.height + 1e-12:
                self.best, self.height = new, height(new.margin)

    def collect(self) -> None:
        """Decide the lowest case that floats have seen since the last time, however dear."""
        if (trial := self._lowest) and self.promises(trial):
            (super().examine if trial.violated else self.examine)(trial)
        self._lowest = None

    def point(self) -> Point:
        self.collect()
        found = Point(varies=(self._varies[0], self._varies[1]), cut_short=self.cut_short)
        if not (self.best and self.best.case):
            return replace(found, is_sampled=bool(self.tried.sampled))
        trivial, self.used = None, 0
        with suppress(Rejected, TooManyOutcomes), self.limited(math.inf):
            if not _is_moderate(self.best.case):
                self._prefer_moderate()
            values = self.best.case.values
            trial = self.measure(lambda: self.space.fit(values))
            trivial = trial.comparison.trivial if trial else None
            if trial and trial.work <= CHEAP_SUMS and not self.tried.is_complete:
                self.certify(rounded(self.space, trial.values, 100))  # as tight, and shorter?
        return replace(
            found,
            case=self.best.case,
            height=self.height,
            trivial=math.nan if trivial is None else float(trivial),
            fails=self.best.fails,
            is_complete=self.tried.is_complete,
        )

    def _prefer_moderate(self) -> None:
        """Where the ratio ignores the scale, a case as tight may have sides that one can read."""
        for trial in filter(None, (self.measure(values.copy) for values in self.tried.first)):
            if _is_moderate(trial.comparison) and height(trial.margin) <= self.height + ROUNDING:
                self.certify(trial.values)
                return


def _is_moderate(sides: Case | Comparison) -> bool:
    return 1e-4 < max(abs(as_float(sides.left)), abs(as_float(sides.right))) < 1e4


def from_nothing(search: Tightening) -> None:
    """Every case if there are few, and else the tactics of a check."""
    cases, seen = first_cases(search.space, search.budget + 1), list[Trial]()
    if cases is not None and len(cases) <= search.budget:
        with search.limited(math.inf), search.sums.allowing():
            for values in cases:
                search.measure(values.copy)
            search.tried.note_walk(is_whole=not search.sums.left_out)
        with search.sums.allowing():
            search.collect()
        return
    with search.limited(search.budget // 10, until=lambda: bool(search.tried.sampled)):
        while not search.space.pinned:
            seen += filter(None, [search.measure(partial(search.space.sample, search.rng, {}))])
    if search.space.pinned:
        seen += draw(search, search.budget // 20 + 25, shrinks=0)
    search.collect()
    if not search.tried.sampled and search.space.variables.keys() - search.space.pinned:
        with search.limited(
            search.budget * (0.3 if search.tried.missed > search.tried.met else 0.6)
        ):
            pursuit = Pursuit(search, sorted(seen, key=by_ratio, reverse=True))
            pursuit.take_turns(pursuit.shares())
        search.collect()
        if search.tried.missed:
            _from_outside(search, search.budget * 0.5)
        if search.best and search.best.case:
            from_cases(search, [search.best.case.values], search.budget * 0.3)


def _from_outside(search: Tightening, evaluations: float) -> None:
    """Draws that meet thin premises are seldom near the worst, so others are moved onto them."""
    edges, rng, near = Edges(search), search.rng, list[Reading]()
    with search.limited(evaluations / 3):
        while True:
            search.spend()
            with suppress(Rejected, TooManyOutcomes):
                drawn = search.space.build(partial(_with_two_atoms, rng))
                drawn = _scaled(
                    search, drawn, 10 ** (-6 * rng.random()) if rng.random() < 0.7 else 1
                )
                near += filter(None, [edges.read(drawn)])
    sloped = [x for x in near if abs(x.trial.margin.ratio) < NO_RATIO / 2] or near
    with search.limited(evaluations):
        for start in sorted(sloped, key=_distance):
            if end := edges.descend(start.trial.values, evaluations / 2):
                search.examine(end)


def _with_two_atoms(rng: np.random.Generator, _: str, domain: Domain) -> Any:
    """A draw. A law often has one atom on each side of 0, of which one is rare and far."""
    if not isinstance(domain, Laws) or rng.random() < 0.5:
        return domain.sample(rng)
    rare, far = 10 ** (-4 * rng.random()), rng.choice([-1, 1]) * 10 ** (6 * rng.random())
    return domain.fit([-far * rare, far * (1 - rare), 1 - rare, rare])


def _distance(start: Reading) -> float:
    """From the premises and from tightness, with a preference for laws of few atoms."""
    return start.miss + max(start.trial.margin.ratio, 0) + math.log1p(start.gaps.size) * 5


def _scaled(search: Search, case: Values, factor: float) -> Values:
    """The case with its real numbers multiplied, but for the masses of its laws."""
    reals = search.space.continua(values := search.space.fit(case))
    return search.space.fit(values | {k: stretched(d, values[k], factor) for k, d in reals.items()})


def from_cases(
    search: Tightening,
    cases: Sequence[Values],
    evaluations: float,
    grown: Sequence[tuple[Values, Any]] = (),
) -> None:
    """Fit each case to this claim's sizes in several ways, and descend from the best two.

    `grown` gives cases with the factor by which the variable has grown, as they may have to.
    """
    builds = [
        partial(_fitted, search, case, fit)
        for case in cases
        for fit in (_FITS if _is_resized(search, case) else _FITS[:1])
    ]
    scaled = [partial(_scaled, search, case, 1.00001 * float(by)) for case, by in grown]
    starts: dict[float, Trial] = {}
    edges, outside = Edges(search), list[Reading]()
    for build in builds + scaled:
        with search.limited(math.inf), suppress(Rejected, TooManyOutcomes):
            if trial := search.measure(build):
                starts[round(height(trial.margin), 6)] = trial
            if not trial or (search.tried.missed and build in scaled):
                outside += filter(None, [edges.read(build())])
    for start in sorted(outside, key=_distance)[:2]:
        with search.limited(math.inf):
            if trial := edges.descend(start.trial.values, evaluations / 2):
                starts[round(height(trial.margin), 6)] = trial
    search.collect()
    best = sorted(starts)[:2]
    for key in best:
        _descend(search, starts[key], evaluations / len(best))
        search.collect()


def _descend(search: Tightening, start: Trial, evaluations: float) -> None:
    objective = by_ratio if abs(start.margin.ratio) < NO_RATIO / 2 else by_gap
    with search.limited(math.inf):
        end = Edges(search).descend(start.values, evaluations)
        start = min(filter(None, [start, end]), key=objective)
    if search.sums.has_events:
        jumps, limit = AlongJump(search, start, objective, ()), search.used + evaluations / 2
        for spread in (0, 1, 3):
            with search.limited(limit - search.used):
                jumps.find(spread)
                jumps.settle(0.5)
        start, evaluations = jumps.best, evaluations / 2
    descent = Descent(search, start, objective, ())

    def slide(method: str, is_log: bool = False) -> None:
        chart = Chart(search.space, descent.best.values, descent.free, is_log=is_log)
        descent.slide(chart, method)

    for share, move in (
        (0.4, partial(slide, "L-BFGS-B")),
        (0.2, descent.climb),
        (0.2, partial(slide, "L-BFGS-B", True)),
        (0.2, partial(slide, "Nelder-Mead")),
    ):
        with search.limited(share * evaluations):
            move()


def _is_resized(search: Search, case: Values) -> bool:
    with suppress(Rejected, TooManyOutcomes):
        fitted = search.space.fit(case)
        arrays = (name for name, x in fitted.items() if isinstance(x, np.ndarray))
        return any(np.shape(case[name]) != fitted[name].shape for name in arrays)
    return False


def _repeated(x: Any, n: int) -> Any:
    return x[np.arange(n) % len(x)]


def _spread(x: Any, n: int) -> Any:
    return x[((np.arange(n) + 0.5) * len(x) / n).astype(int)]


def _padded(x: Any, n: int) -> Any:
    """A few entries stand out, and the rest are alike."""
    sizes = np.abs(x - np.median(x, axis=0)).reshape(len(x), -1).sum(axis=1)
    order = np.argsort(-sizes, kind="stable")
    return x[np.r_[np.sort(order[:n]), [order[-1]] * (n - len(x))].astype(int)]


_FITS = (_repeated, _spread, _padded)


def _fitted(search: Search, case: Values, fit: Callable[[Any, int], Any]) -> Values:
    def choose(name: str, domain: Domain) -> Any:
        x = case[name]
        if not (isinstance(domain, Box) and np.ndim(x) == len(domain.shape) > 0 and np.size(x)):
            return domain.fit(x)
        x = np.array(x, dtype=float)
        for axis, n in enumerate(domain.shape):
            x = fit(x.swapaxes(0, axis), n).swapaxes(0, axis)
        return domain.scaled(x) if fit is not _padded else domain.fit(x)

    return search.space.build(choose)
