"""Where floats cannot tell the sides apart, the search goes on in exact numbers."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Spent
from drotheory.verify.language.results import Decision
from drotheory.verify.search.simplicity import rounded
from drotheory.verify.search.state import Search
from drotheory.verify.search.tactics.coordinates import boxes
from drotheory.verify.search.trial import Trial

Floats = NDArray[np.float64]

#: An exact run counts as this many runs on floats, and one more for each entry.
COST = 12
#: Sides that agree this closely may be in either order, for all that a descent on floats knows.
BLIND = 1e-11
#: The distances from a tie that are tried, as powers of ten.
DEPTHS = (2, 3, 5, 7, 10, 14, 20, 30)


def is_blind(trial: Trial) -> bool:
    slack, gap = abs(trial.margin.slack), abs(trial.margin.gap)
    return slack < BLIND or (slack >= 1 and gap < BLIND)


def polish(search: Search, trial: Trial, free: list[str]) -> None:
    """Look beside the nearest simple case if that is a tie, and else descend exactly."""
    if not (reals := boxes(search.space, trial.values, free)):
        return
    exact = _Exact(search, reals)
    simple = exact.certify(rounded(search.space, trial.values, 100))
    if simple.rationals and simple.margin.gap == 0:
        exact.probe(simple.rationals)
    best = exact.certify(trial.values)
    if best.rationals and best.margin.gap == 0:
        exact.probe(best.rationals)
    while 0 < best.margin.gap < math.inf:
        before, best = best, exact.descend(best)
        if not _height(best) < _height(before) / 100:
            return


def _height(decision: Decision) -> float:
    """The slack, unless one side is 0 and leaves it no slope."""
    gap, slack, _ = decision.margin
    return gap if slack == 1 else slack


class _Exact:
    def __init__(self, search: Search, reals: dict[str, Continuum]) -> None:
        self.search, self.reals = search, reals
        self.size = sum(domain.count for domain in reals.values())

    def certify(self, values: Values) -> Decision:
        self.search.spend(COST + self.size)
        decision = self.search.certify(values)
        if decision.error or decision.unread:  # the body needs floats
            raise Spent
        return decision

    def _chart(self, values: Values, scale: float) -> Callable[[Floats], Values]:
        exactly = np.frompyfunc(Fraction, 1, 1)
        entries = [np.array(d.coordinates(values[k]), dtype=object) for k, d in self.reals.items()]
        units = [scale * (float(np.max(np.abs(x))) or 1.0) for x in entries]
        cuts = np.cumsum([x.size for x in entries])[:-1]

        def moved(u: Floats) -> Values:
            parts = zip(self.reals.items(), entries, units, np.split(u, cuts), strict=True)
            return values | {
                k: d.at(x + exactly(unit * du.reshape(x.shape))) for (k, d), x, unit, du in parts
            }

        return moved

    def probe(self, tie: Values) -> None:
        """A term of low order with the wrong sign shows only very near, and in some directions."""
        rng = self.search.rng
        directions = [1.0 * (np.arange(self.size) == i) for i in rng.permutation(self.size)[:3]]
        directions += [rng.integers(-2, 3, self.size) / 2] * (self.size > 1)
        for depth in DEPTHS:
            chart = self._chart(tie, 10.0**-depth)
            for direction in directions:
                self.certify(chart(direction))
                self.certify(chart(-direction))

    def descend(self, start: Decision) -> Decision:
        """A smooth minimum is about the root of the height away, so that is the unit of length."""
        assert start.rationals is not None
        found, unit = [start], _height(start)
        if not 0 < unit < math.inf:  # too small or too large for a float
            return start
        chart = self._chart(start.rationals, math.sqrt(min(unit, BLIND)))

        def height(u: Floats) -> float:
            if not np.isfinite(u).all():
                return 1e6
            found.append(self.certify(chart(u)))
            return min(_height(found[-1]) / unit, 1e6)

        options = {
            "eps": 1e-7,
            "ftol": 1e-12,
            "gtol": 1e-7,
            "maxiter": 10 + 3 * self.size,
            "maxls": 8,
        }
        minimize(height, np.zeros(self.size), method="L-BFGS-B", options=options)
        return min(found, key=_height)
