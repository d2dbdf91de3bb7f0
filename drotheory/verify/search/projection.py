"""Moving a case onto premises that random draws do not meet: equalities, and thin sets."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.real import real
from drotheory.verify.kernel.numbers.run import Run, Unread
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.space import Dependent, Space, Values
from drotheory.verify.language.errors import Rejected, TooLong, Undecided
from drotheory.verify.language.relations import Comparison
from drotheory.verify.search.premises import Miss, latest, measuring

#: Premises are thin once this many cases have been drawn, and fewer than this share met them.
PATIENCE, THIN = 200, 0.1
SECANT_STEPS = 10
#: How many entries are moved, and how many are tried to find those that the premise depends on.
MOST_MOVED, MOST_TRIED = 3, 8

#: A variable, its domain, and an index into its coordinates.
Entry = tuple[str, Continuum, tuple[int, ...]]


class Projection:
    def __init__(self, reader: Reader, space: Space) -> None:
        self._reader, self._space, body = reader, space, reader.claim.body
        self._claim = replace(reader.claim, body=Dependent(measuring(body.function), body.names))
        self.is_on = self.has_equality = False
        self._rejections = 0
        #: For each shape of the real variables, the first case that met the premises exactly.
        self._anchors: dict[Any, Values] = {}

    def note_valid(self, rationals: Values | None) -> None:
        if rationals is not None:
            self._anchors.setdefault(_shapes(rationals), rationals)

    def note_rejection(self, values: Values, valid: int) -> None:
        """Turn on for an equality, or for thin premises. Other claims pay a few runs for this."""
        self._rejections += 1
        is_thin = self._rejections >= PATIENCE and valid < THIN * self._rejections
        is_probe = self._rejections & (self._rejections - 1) == 0  # a power of two
        if self._claim.tolerance is None and not self.has_equality and is_probe:
            miss = self._miss(values)
            self.has_equality = bool(miss and miss.is_equality)
            self.is_on |= self.has_equality or (is_thin and miss is not None)

    def evaluate(self, arguments: Values) -> list[Comparison]:
        """Run the body, with premises that measure their misses."""
        latest.set(None)
        return self._claim.evaluate(arguments)

    def _miss(self, arguments: Values) -> Miss | None:
        try:
            self.evaluate(arguments)
        except Rejected:
            return latest.get()
        except Exception:  # it is reported if the search runs this case
            return None
        return None

    def _entries(self, values: Values) -> list[Entry]:
        """The real numbers of a case, those with the most room first."""
        rooms: dict[Entry, float] = {}
        for name, domain in self._space.continua(values).items():
            lo, hi = domain.reach()
            for index, x in np.ndenumerate(domain.flat(values[name]).reshape(domain.shape)):
                rooms[name, domain, index] = min(x - lo, hi - x)
        return sorted(rooms, key=lambda entry: -rooms[entry])

    def in_floats(self, values: Values, spend: Callable[[], None]) -> Values:
        """`values`, with a few entries moved to where the premises hold, if secants find that."""
        if (miss := latest.get()) is None:  # left by the run that rejected these values
            raise Rejected
        moved = 0
        for entry in self._entries(values)[:MOST_TRIED]:
            values, after = self._secants(values, miss, entry, spend)
            if after is None:
                return values
            moved, miss = moved + (after != miss), after
            if moved == MOST_MOVED:
                break
        raise Rejected

    def _secants(
        self, values: Values, miss: Miss, entry: Entry, spend: Callable[[], None]
    ) -> tuple[Values, Miss | None]:
        x, now = entry_of(values, entry), miss
        step = -1e-3 * (abs(x) or -1.0)
        for _ in range(SECANT_STEPS):
            spend()
            moved = self._space.fit(with_entry(values, entry, x + step))
            if not (step := entry_of(moved, entry) - x):
                break
            after = self._miss(moved)
            if after is None or after.where != now.where:
                return moved, after
            if after.residual == now.residual:
                break
            # An inequality is overshot a little, so that rounding leaves the case inside.
            reach = 1 if now.is_equality else 1 + 1e-9
            values, x = moved, x + step
            step, now = reach * step * after.residual / (now.residual - after.residual), after
            if not math.isfinite(step):
                break
        return values, now

    def in_rationals(self, values: Values) -> Values | None:
        """A case next to `values` that meets an equality exactly, if one has rational entries."""
        with suppress(Rejected, Undecided, Unread, TooLong, Exception):
            start, residual = self._residual(values)
            for near in self._roots(start, residual) if residual else ():
                near, left = self._residual(near)
                if left == 0:
                    return near
        return None

    def _roots(self, start: Values, residual: Fraction) -> Iterator[Values]:
        roots = (self._root(start, residual, entry) for entry in self._entries(start)[:MOST_TRIED])
        yield from itertools.islice(filter(None, roots), MOST_MOVED)
        if (chord := self._chord(start)) is not None:  # right if it is quadratic, as on a sphere
            half = 2 * self._residual(chord(Fraction(1, 2)))[1]
            yield chord(1 - residual / (2 * (residual - half)))

    def _root(self, start: Values, r0: Fraction, entry: Entry) -> Values | None:
        """Exact if the residual is (r0 + a t) / (1 + b t) in this entry, as 1/p + 1/q − 1 is."""
        x = entry_of(start, entry)
        step = -(x or Fraction(-1)) / 1000
        r1, r2 = (self._residual(with_entry(start, entry, x + t * step))[1] for t in (1, 2))
        if r1 in (r0, r2):
            return None
        b = ((r2 - r0) / 2 - (r1 - r0)) / (r1 - r2)
        return with_entry(start, entry, x - step * r0 / (r1 - r0 + b * r1))

    def _chord(self, start: Values) -> Callable[[Fraction], Values] | None:
        """The line from the anchor to `start`. A quadric meets it again at a rational point."""
        reals = self._space.continua(start)
        anchor = self._on_an_axis(start, reals) or self._anchors.get(_shapes(start))
        if anchor is None:
            return None
        ends = [(k, d, d.coordinates(anchor[k]), d.coordinates(start[k])) for k, d in reals.items()]
        return lambda t: start | {k: d.at(a + t * (b - a)) for k, d, a, b in ends}

    def _on_an_axis(self, start: Values, reals: dict[str, Continuum]) -> Values | None:
        """A point with one whole entry and zeros elsewhere, if it meets the equality."""
        norm = math.hypot(*(x for name, d in reals.items() for x in d.flat(start[name])))
        zeros = self._space.mapped(start, lambda x: x * 0)
        for entry in self._entries(start)[:1]:
            point, residual = self._residual(with_entry(zeros, entry, Fraction(round(norm))))
            if residual == 0:
                return point
        return None

    def _residual(self, values: Values) -> tuple[Values, Fraction]:
        """The case in rationals, and by how much it misses the equality that rejects it."""
        rationals: Values = {}
        with (run := Run()).active(128):
            try:
                self._reader.read(lambda name, domain: domain.rational(values[name]), rationals)
            except Rejected:
                if len(rationals) < len(values):
                    raise
                if run.equality:
                    return rationals, (real(run.equality[0]) - run.equality[1]).fraction()
        return rationals, Fraction(0)


def _shapes(values: Values) -> tuple[Any, ...]:
    return tuple(getattr(x, "shape", ()) for x in values.values())


def entry_of(values: Values, entry: Entry) -> Any:
    name, domain, index = entry
    x = domain.coordinates(values[name])
    return x[index] if index else x


def with_entry(values: Values, entry: Entry, x: Any) -> Values:
    name, domain, index = entry
    if index:
        x, new = domain.coordinates(values[name]).copy(), x
        x[index] = new
    return values | {name: domain.at(x)}
