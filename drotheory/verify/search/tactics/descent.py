"""Pushing the margin down from one start: by random moves, and by scipy's optimisers."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.space import Values
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.cma_es import Population, evolve
from drotheory.verify.search.tactics.coordinates import Chart
from drotheory.verify.search.trial import Trial

Floats = NDArray[np.float64]
Objective = Callable[[Trial], float]

STEP = 1e-7
#: A simplex holds the square of this many numbers.
MOST_CORNERS = 1000
#: A slide has stalled when this many steps gain less than this share of the margin.
PATIENCE, STALL = 5, 0.002


def by_gap(trial: Trial) -> float:
    return trial.margin.gap


def by_ratio(trial: Trial) -> float:
    return trial.margin.ratio


def neighbour(search: Search, values: Values, free: Sequence[str]) -> Values:
    """A random move in one or two of the free variables."""
    rng = search.rng
    first, second = (free[int(u * len(free))] for u in rng.random(2))
    kind = rng.random()

    def choose(name: str, domain: Domain) -> Any:
        if name == first and kind < 0.05 and isinstance(domain, Continuum):
            return domain.fit(values[second])  # a tie between two variables
        value = domain.fit(values[name])
        moves = name == first or (name == second and kind > 0.75)
        return domain.fit(domain.step(value, rng)) if moves else value

    return search.space.build(choose)


class Descent:
    def __init__(
        self, search: Search, start: Trial, objective: Objective, kept: Collection[str]
    ) -> None:
        self.search, self.best, self.objective = search, start, objective
        held = {*kept, *search.space.pinned}
        self.free = [name for name, x in start.values.items() if name not in held and x is not None]

    def run(self, evaluations: int, method: str) -> Trial:
        """Random moves find the face and the ties; scipy then slides along what is smooth."""
        for share, step in (
            (0.3, self.climb),
            (
                0.45,
                lambda: self.slide(Chart(self.search.space, self.best.values, self.free), method),
            ),
            (0.25, self.climb),
        ):
            with self.search.limited(share * evaluations):
                step()
        return self.best

    def attempt(self, build: Callable[[], Values]) -> float:
        trial = self.search.measure(build)
        if trial is None:
            return math.inf
        height = self.objective(trial)
        if height <= self.objective(self.best):
            self.best = trial
        return height

    def climb(self) -> None:
        while self.free:
            before = self.best
            if self.attempt(
                partial(neighbour, self.search, before.values, self.free)
            ) < self.objective(before):
                self._extend(before)

    def _extend(self, before: Trial) -> None:
        """A move that helped is repeated, twice as far each time, while it helps."""
        for _ in range(30):
            now = self.best
            further = dict(now.values)
            for name in self.free:
                old, new = before.values[name], now.values[name]
                if type(old) is type(new) and isinstance(new, int | float | np.ndarray):  # noqa: SIM102
                    if np.shape(old) == np.shape(new):
                        further[name] = 2 * new - old
            if self.attempt(lambda: self.search.space.fit(further)) >= self.objective(now):  # noqa: B023
                return

    def evolve(self, chart: Chart, sigma: float, crowd: float) -> None:
        """`crowd` multiplies the usual population, which then sees past more local minima."""
        if n := chart.start.size:
            population = Population(chart.start, sigma, int(crowd * (4 + 3 * math.log(n))))

            def height(u: Floats) -> float:
                return self.attempt(lambda: chart.values(u))

            evolve(height, population, chart.bounds, self.search.rng)

    def _stall_watch(self) -> Callable[[Floats], None]:
        """A callback that stops scipy once its steps have no prospect of reaching 0."""
        heights = [self.objective(self.best)]

        def watch(_: Floats) -> None:
            heights.append(now := self.objective(self.best))
            if len(heights) > PATIENCE and heights[-1 - PATIENCE] - now <= STALL * abs(now):
                raise StopIteration

        return watch

    def slide(self, chart: Chart, method: str = "L-BFGS-B", *, is_patient: bool = True) -> None:
        origin = self.objective(self.best)
        if not chart.start.size or not math.isfinite(origin):
            return
        unit = abs(origin) or 1.0

        def height(u: Floats) -> float:
            if not np.isfinite(u).all():
                return 1e3
            # Capped, so that a broken premise is a wall and not a NaN.
            return min((self.attempt(lambda: chart.values(u)) - origin) / unit, 1e3)

        def with_slope(u: Floats) -> tuple[float, Floats]:
            here, slope = height(u), np.zeros(len(u))
            for i in range(len(u) if here < 1e3 else 0):
                moved = u.copy()
                moved[i] += STEP if u[i] + STEP <= chart.bounds[i, 1] else -STEP
                there = height(moved)
                slope[i] = (there - here) / (moved[i] - u[i] or STEP) if there < 1e3 else 0.0
            return here, slope

        if method == "Nelder-Mead" and chart.start.size <= MOST_CORNERS:
            options = {
                "xatol": 1e-15,
                "fatol": 0,
                "adaptive": chart.start.size > 2,
                "maxfev": 10**9,
            }
            minimize(height, chart.start, method=method, bounds=chart.bounds, options=options)
        else:
            options = {"ftol": 1e-15, "gtol": 1e-12}
            minimize(
                with_slope,
                chart.start,
                jac=True,
                method="L-BFGS-B",
                bounds=chart.bounds,
                options=options,
                callback=None if is_patient else self._stall_watch(),
            )
