"""Where to start the mean value theorem from, and what to divide by first."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from flint import fmpq

from drotheory.verify.kernel.algebra import ONE, oriented
from drotheory.verify.kernel.numbers.facts import RING, Polynomial, Quotient, symbols_of
from drotheory.verify.kernel.slopes import Slope
from drotheory.verify.provers.analysis.sketch import Sketch, needs

Ratio = tuple[Polynomial, Polynomial]

STOPS, MOST_FACTORED = 9, 20


class Line:
    """The goal's polynomial as a function of one free symbol."""

    def __init__(self, sketch: Sketch, t: int) -> None:
        self._sketch, self._t = sketch, t
        self._f = -oriented(sketch.obligation.goal)
        self._used = needs(sketch.obligation, sketch.obligation.goal.symbols)
        moving = [i for i in sorted(self._used - {t}) if self._moves(RING.gen(i))]
        self.functions = [i for i in moving if sketch.name(i) in ("exp", "log")]

    def _moves(self, f: Polynomial) -> bool:
        return self._t in needs(self._sketch.obligation, symbols_of(f))

    def slopes(self) -> Iterator[tuple[tuple[int, ...], Slope]]:
        """The plans that the points do not rule out, each with a rank: less is more promising."""
        starts = {str(p): (p, self._start(p)) for p in self._pivots()}.values()
        usable: list[tuple[tuple[Ratio, ...], bool]]
        usable = [((p,), is_tight) for p, is_tight in starts if is_tight is not None]
        if any(is_tight for _, is_tight in usable):
            usable = [(pivots, is_tight) for pivots, is_tight in usable if is_tight]
        ends = tuple((side[-1], ONE) for side in self._sketch.ends(self._t) if side)
        if len(ends) == 2 and None not in (tight := [self._start(end) for end in ends]):
            usable.append((ends, any(tight)))
        is_strict = 0 in self._sketch.obligation.goal.signs
        for order, (left, divisor) in enumerate(self._divisors()):
            for pivots, is_tight in usable:
                if self._rises(pivots, divisor):
                    slope = Slope(self._t, pivots, divisor, is_strict and not is_tight)
                    yield (left, not is_tight, len(pivots), order), slope

    def _pivots(self) -> Iterator[Ratio]:
        sketch, defined = self._sketch, self._sketch.obligation.definitions.items()
        definitions = {i: (name, x) for i, (name, x) in defined if isinstance(x, Quotient)}
        for i in self.functions:
            name, x = definitions[i]
            yield from self._zeros(x.above if name == "exp" else x.above - x.below)
        yield from ((end, ONE) for side in sketch.ends(self._t) for end in side[-1:])
        yield from ((RING.constant(c), ONE) for c in (0, 1, fmpq(1, 2), -1, 2))
        for y in map(RING.gen, sorted(self._used)):
            if not self._moves(y):
                yield from ((y, ONE), (-y, ONE), (ONE, y), (ONE - y, ONE))
        for i in self.functions:
            name, x = definitions[i]
            yield from self._zeros(self._f - self._f.derivative(i) * RING.gen(i))
            yield from self._zeros(x.above - x.below)
            for other, z in (definitions[j] for j in sorted(self._used & definitions.keys())):
                if other == name:
                    yield from self._zeros(x.above * z.below - z.above * x.below)

    def _zeros(self, f: Polynomial) -> Iterator[Ratio]:
        """Of the factors that are linear in t."""
        for factor, _ in f.factor()[1] if len(f) <= MOST_FACTORED else ():
            c = factor.derivative(self._t)
            rest, lead = c * RING.gen(self._t) - factor, c.leading_coefficient()
            if lead and not (self._moves(c) or self._moves(rest)):
                yield rest / lead, c / lead

    def _at(self, pivot: Ratio) -> Any:
        above, below = (self._sketch.value(f, self._sketch.points) for f in pivot)
        return np.broadcast_to(above / below, self._sketch.count)

    def _start(self, pivot: Ratio) -> bool | None:
        """Whether f is 0 at the pivot. None if it may be negative there, or undefined."""
        at = self._sketch.moved(self._t, self._at(pivot))
        signs = self._sketch.signs(self._f, at)
        has_logs = any(np.isinf(at[i]).all() for i in self.functions if i in at)
        if has_logs or (signs < 0).any() or np.isnan(signs).mean() > 0.2:
            return None
        return not (signs > 0).any()

    def _divisors(self) -> Iterator[tuple[int, Polynomial]]:
        """Each with the number of functions that the derivative is likely to keep."""
        f, sketch = self._f, self._sketch
        logs = [i for i in self.functions if sketch.name(i) == "log"]
        exps = [i for i in self.functions if i not in logs and not f.derivative(i).is_zero()]
        options = [ONE, *(f.derivative(i) for i in logs)]
        # Denominators, which the goal has been cleared of.
        known = (c[0] for c in sketch.obligation.known if len(c) == 1 and 0 not in c[0].signs)
        options += [g.polynomial for g in known if g.symbols <= self._used and len(g.symbols) > 1]
        for i in exps:
            options += [f - f.derivative(i) * RING.gen(i), f.derivative(i) * RING.gen(i)]
        for divisor in {str(d): d for d in map(self._moving_part, options)}.values():
            signs = sketch.signs(divisor, sketch.points)
            if not ((signs < 0).any() and (signs > 0).any()):
                yield self._left(divisor, logs, exps), -divisor if (signs < 0).any() else divisor

    def _moving_part(self, f: Polynomial) -> Polynomial:
        return math.prod((g**n for g, n in f.factor()[1] if self._moves(g)), start=ONE)

    def _left(self, divisor: Polynomial, logs: list[int], exps: list[int]) -> int:
        """Logarithms whose coefficient varies stay. So do all exponentials, or all but one."""
        slopes = (self._f.derivative(i) for i in logs)
        kept = sum(not c.is_zero() and self._moving_part(c) != divisor for c in slopes)
        for i in exps:
            rest = self._f - self._f.derivative(i) * RING.gen(i)
            if divisor in map(self._moving_part, (rest, self._f - rest)) and len(rest):
                return kept + len(exps) - 1
        return kept + len(exps) - (divisor.total_degree() > 0 and self._splits(divisor, exps))

    def _splits(self, divisor: Polynomial, exps: list[int]) -> bool:
        """Whether f/divisor is a polynomial in t, plus a function of the exponentials alone."""
        slope = self._f.derivative(self._t)
        return bool(exps) and not slope.is_zero() and (slope % divisor).is_zero()

    def _rises(self, pivots: tuple[Ratio, ...], divisor: Polynomial) -> bool:
        """Whether f/divisor rises from one pivot to each point, or is concave between two."""
        sketch, share = self._sketch, np.linspace(0, 1, STOPS)[:, None]
        start = self._at(pivots[0])
        end = self._at(pivots[1]) if len(pivots) == 2 else self._at((RING.gen(self._t), ONE))
        at = sketch.moved(self._t, start + share * (end - start))
        (f, noise), below = sketch.rough(self._f, at), sketch.value(divisor, at)
        if np.any(below < 0) or np.mean(np.broadcast_to(below, f.shape)[0] == 0) > 0:
            return False
        steps, noise = np.diff(f / below, len(pivots), axis=0), (noise / below).max(axis=0)
        return not ((steps if len(pivots) == 1 else -steps) < -4 * noise).any()
