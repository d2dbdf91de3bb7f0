"""An obligation in floats, at random points: a cheap way to see which proofs cannot work."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from drotheory.verify.kernel.algebra import Spend
from drotheory.verify.kernel.boxes import ends
from drotheory.verify.kernel.numbers.calculus import is_function
from drotheory.verify.kernel.numbers.facts import ZERO, Fact, Polynomial, Quotient, symbols_of
from drotheory.verify.kernel.obligation import Obligation

POINTS = 400
#: A sum that is smaller than this share of its terms has no sign that floats can tell.
NOISE = 1e-9

#: Each symbol's value at every point.
Values = dict[int, Any]


def needs(obligation: Obligation, symbols: Iterable[int]) -> set[int]:
    """These symbols, and all those that they are functions of."""
    found = set(symbols)
    for i, (_, x) in sorted(obligation.definitions.items(), reverse=True):
        if i in found and isinstance(x, Quotient):
            found |= symbols_of(x.above) | symbols_of(x.below)
    return found


class Sketch:
    def __init__(self, obligation: Obligation, spend: Spend) -> None:
        self.obligation, self._spend = obligation, spend
        self._rng = np.random.default_rng(0)
        self._terms: dict[str, list[tuple[float, list[tuple[int, int]]]]] = {}
        self._facts = [c[0] for c in obligation.known if len(c) == 1 and c[0].symbols]
        symbols = needs(
            obligation, obligation.goal.symbols.union(*(f.symbols for f in self._facts))
        )
        self.free = [i for i in sorted(symbols) if not is_function(self.name(i))]
        self.points: Values = {}
        for i in self.free:
            self.points[i] = self._drawn(i)
        meets = np.ones(POINTS, bool)
        for fact in self._facts:
            signs = self.signs(fact.polynomial, self.points)
            meets &= np.isin(signs, [0, *fact.signs])
            if 0 not in fact.signs and fact.is_linear:
                meets &= self.value(fact.polynomial, self.points) != 0
        self.points = {i: self.points[i][meets] for i in self.free}
        self.count = int(meets.sum())

    def name(self, i: int) -> str:
        return self.obligation.definitions.get(i, ("",))[0]

    def ends(self, i: int) -> tuple[list[Polynomial], list[Polynomial]]:
        return ends(self.obligation, i)

    def range(self, i: int) -> tuple[Any, Any]:
        los, his = ([self.value(f, self.points) for f in side] for side in self.ends(i))
        lo = np.max(np.broadcast_arrays(-math.inf, *los), axis=0)
        return lo, np.min(np.broadcast_arrays(math.inf, *his), axis=0)

    def _drawn(self, i: int) -> Any:
        """Uniform, or at or near an end, or near 0, on many scales."""
        lo, hi = self.range(i)
        u, kind = self._rng.random(POINTS), self._rng.integers(4, size=POINTS)
        step = np.exp(self._rng.normal(0, 2, POINTS))
        inward = np.minimum(step, (hi - lo) * u**4) * (u > 0.1)
        x = np.choose(kind, [lo + (hi - lo) * u, lo + inward, hi - inward, np.sign(u - 0.5) * step])
        spare = np.where(np.isfinite(lo), lo + inward, hi - inward)
        spare = np.where(np.isfinite(spare), spare, np.sign(u - 0.5) * step)
        return np.where(np.isfinite(x) & (lo <= x) & (x <= hi), x, spare)

    def _parts(self, f: Polynomial, at: Values) -> list[Any]:
        if (name := str(f)) not in self._terms:
            self._terms[name] = [
                (float(c), [(i, int(n)) for i, n in enumerate(p) if n]) for p, c in f.terms()
            ]
        self._spend(3 + len(f))
        return [
            math.prod((self._symbol(i, at) ** n for i, n in powers), start=np.float64(c))
            for c, powers in self._terms[name]
        ]

    def value(self, f: Polynomial, at: Values) -> Any:
        return sum(self._parts(f, at), np.float64(0))

    def rough(self, f: Polynomial, at: Values) -> tuple[Any, Any]:
        """The value, and the rounding that it may hold."""
        parts = self._parts(f, at)
        return sum(parts, np.float64(0)), NOISE * (sum(map(abs, parts)) + 1e-4)

    def signs(self, f: Polynomial, at: Values) -> Any:
        """0 where floats cannot tell, and NaN where f is not defined."""
        value, noise = self.rough(f, at)
        return np.where((abs(value) <= noise) | np.isinf(noise), 0, np.sign(value))

    def _symbol(self, i: int, at: Values) -> Any:
        if i not in at:
            name, x = self.obligation.definitions.get(i, ("", None))
            if not isinstance(x, Quotient):
                return np.float64(math.nan)
            u = self.value(x.above, at) / self.value(x.below, at)
            degree = name.partition(" ")[2]
            at[i] = u ** (1 / int(degree)) if degree else getattr(np, name)(u)
        return at[i]

    def moved(self, i: int, to: Any) -> Values:
        return {j: self.points[j] for j in self.free} | {i: to}

    def meets(self, fact: Fact) -> bool:
        """Whether some point clearly meets the fact, and all that is known."""
        signs = self.signs(fact.polynomial, self.points)
        return self.count > 0 and bool(np.isin(signs, list(fact.signs - ZERO)).any())
