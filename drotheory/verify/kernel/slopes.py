"""The mean value theorem, which settles a claim up to where it is tight, and out to infinity."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from drotheory.verify.kernel.algebra import ONE, Spend, oriented
from drotheory.verify.kernel.numbers.calculus import Point
from drotheory.verify.kernel.numbers.expression import Expression, expression, symbol
from drotheory.verify.kernel.numbers.facts import (
    MOST_SYMBOLS,
    NEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Fact,
    Polynomial,
    symbols_of,
)
from drotheory.verify.kernel.numbers.path import Path, every_path
from drotheory.verify.kernel.numbers.run import Run
from drotheory.verify.kernel.obligation import Certificate, Obligation, certificate, is_shown
from drotheory.verify.language.errors import Undecided, Undefined, Unprovable

BITS = 128


@certificate
@dataclass(frozen=True)
class Slope:
    """Let the goal say that f < 0, and let g = f/`divisor`, as a function of one symbol t.

    If g ≥ 0 at a pivot and is defined from there to t, it falls somewhere on the way. So it is
    enough that it cannot. With a pivot on each side, it is enough that the two slopes towards t
    cannot have a negative sum, as where g is concave.
    """

    symbol: int
    #: Each is a numerator and a denominator.
    pivots: tuple[tuple[Polynomial, Polynomial], ...]
    divisor: Polynomial
    #: Whether g > 0 at the pivots, which matters if the goal is that f ≤ 0.
    starts_positive: bool = False
    #: A certificate, or nothing, for each question that `follows` asks.
    answers: tuple[Certificate | None, ...] = ()

    @property
    def symbols(self) -> frozenset[int]:
        named = (self.divisor, *(f for pivot in self.pivots for f in pivot))
        return frozenset({self.symbol}).union(*map(symbols_of, named))

    def shows(self, obligation: Obligation, spend: Spend) -> bool:
        answers = iter(self.answers)
        return self.follows(obligation, lambda o: is_shown(o, next(answers, None), spend), spend)

    def follows(
        self, obligation: Obligation, is_absurd: Callable[[Obligation], bool], spend: Spend
    ) -> bool:
        if len(obligation.goal.signs - ZERO) != 1 or not self.pivots:
            return False
        for path in every_path(_Guide(is_absurd, spend)):
            self._resume(obligation, path)
            try:
                with Run(lift=partial(expression, path=path)).active(BITS):
                    for fact in self._absurdities(obligation.goal, path):
                        if path.settled(fact) is not False and not is_absurd(_asking(path, fact)):
                            return False
            except (Undefined, Undecided, Unprovable):
                return False
        return True

    def _resume(self, obligation: Obligation, path: Path) -> None:
        for clause in obligation.known:
            path.learn(*clause)
        path.squares |= obligation.squares
        path.definitions |= obligation.definitions
        path.symbols = min(max(obligation.symbols | self.symbols) + 1, MOST_SYMBOLS)

    def _absurdities(self, goal: Fact, path: Path) -> Iterator[Fact]:
        """If the goal holds, so does one of these, for some values of the new symbols."""
        f, here = -oriented(goal), Point(path)
        fails = NONPOSITIVE if 0 in goal.signs else NEGATIVE
        t, slopes = here.of_symbol(self.symbol)[0], expression(0, path)
        yield here.ratio(self.divisor, ONE)[0].has(NONPOSITIVE)
        for above, below in self.pivots:
            pivot = here.ratio(above, below)[0]
            start = Point(path, self.symbol, pivot).ratio(f, self.divisor)[0]
            if not (side := 1 if t > pivot else -1 if t < pivot else 0):
                yield start.has(fails)
                return
            yield start.has(NONPOSITIVE if self.starts_positive else NEGATIVE)
            between = _between(*(pivot, t)[::side])
            slopes += side * Point(path, self.symbol, between, 1).ratio(f, self.divisor)[1]
        yield slopes.has(NEGATIVE if self.starts_positive else fails)


def _between(lo: Expression, hi: Expression) -> Expression:
    x = symbol(lo.path)
    for gap in (x - lo, hi - x):
        x.path.learn(gap.has(POSITIVE))
    return x


@dataclass(frozen=True)
class _Guide:
    is_absurd: Callable[[Obligation], bool]
    spend: Spend

    def may_hold(self, path: Path, fact: Fact) -> bool:
        return not self.is_absurd(_asking(path, fact, is_fork=True))


def _asking(path: Path, goal: Fact, *, is_fork: bool = False) -> Obligation:
    return Obligation(tuple(path.known), goal, dict(path.squares), dict(path.definitions), is_fork)
