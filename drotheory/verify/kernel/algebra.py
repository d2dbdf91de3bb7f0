"""Certificates that polynomial arithmetic alone can check."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from drotheory.verify.kernel.numbers.facts import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    RING,
    ZERO,
    Fact,
    Polynomial,
    Rational,
    symbols_of,
)
from drotheory.verify.kernel.obligation import Obligation, certificate

Spend = Callable[[float], None]
ONE = RING.constant(1)


def oriented(fact: Fact) -> Polynomial:
    """A polynomial that the fact makes ≥ 0, and > 0 if it rules out 0."""
    f = fact.polynomial
    if fact.signs <= NONNEGATIVE or fact.signs <= NONPOSITIVE:
        return -f if -1 in fact.signs else f
    return f * f


@dataclass(frozen=True)
class Summand:
    """weight · base² · the product of some facts' oriented polynomials."""

    weight: Rational
    base: Polynomial
    facts: tuple[Fact, ...] = ()


@certificate
@dataclass(frozen=True)
class Identity:
    """Summands that are ≥ 0, one of them > 0, and multiples of zeros, which add up to 0."""

    summands: tuple[Summand, ...]
    multiples: tuple[tuple[Polynomial, Fact], ...] = ()

    @property
    def symbols(self) -> frozenset[int]:
        named = [*(s.base for s in self.summands), *(factor for factor, _ in self.multiples)]
        return frozenset[int]().union(*map(symbols_of, named))  # its facts must be the obligation's

    def shows(self, obligation: Obligation, spend: Spend) -> bool:
        given = {clause[0] for clause in obligation.clauses if len(clause) == 1}
        total, is_positive = RING.constant(0), False
        for s in self.summands:
            if not (s.weight > 0 and given.issuperset(s.facts)):
                return False
            spend(len(s.base) ** 2 / 100)
            total += math.prod(map(oriented, s.facts), start=s.weight * s.base * s.base)
            is_strict = all(0 not in fact.signs for fact in s.facts)
            is_positive |= is_strict and s.base.is_constant() and not s.base.is_zero()
        for factor, fact in self.multiples:
            if fact not in given or fact.signs != ZERO:
                return False
            total += factor * fact.polynomial
        return bool(is_positive and total.is_zero())


@certificate
@dataclass(frozen=True)
class Coefficients:
    """The goal's polynomial, over `square`², has one sign in a basis that is ≥ 0 on the ranges.

    A symbol's range is the first bounds that are known of it in terms of earlier symbols.
    """

    square: Polynomial

    @property
    def symbols(self) -> frozenset[int]:
        return symbols_of(self.square)

    def shows(self, obligation: Obligation, spend: Spend) -> bool:
        goal = obligation.goal
        f, rest = divmod(goal.polynomial, self.square * self.square)
        is_strict = 0 in goal.signs
        if not rest.is_zero() or (is_strict and not self.square.is_one()):
            return False
        basis = _Basis(obligation, spend)
        sides = [side for side in (1, -1) if side not in goal.signs]
        return any(basis.is_positive(side * f, is_strict) for side in sides)


class _Basis:
    def __init__(self, obligation: Obligation, spend: Spend) -> None:
        self._spend = spend
        self._ends: dict[tuple[int, bool], Polynomial] = {}
        for fact, *others in obligation.known:
            if fact.symbols and not others and fact.signs in _ONE_SIDED:
                i, g = max(fact.symbols), oriented(fact)
                if (slope := g.derivative(i)).is_constant():
                    c = slope.leading_coefficient()
                    self._ends.setdefault((i, c > 0), RING.gen(i) - g / c)

    def is_positive(self, f: Polynomial, is_strict: bool) -> bool:
        """Expand in the last symbol, and ask the same of each coefficient."""
        self._spend(1 + len(f) / 10)
        if f.is_constant():
            return bool(f.leading_coefficient() > 0 or (f.is_zero() and not is_strict))
        last = max(symbols_of(f))
        return all(self.is_positive(c, is_strict and end) for c, end in self._expanded(f, last))

    def _expanded(self, f: Polynomial, i: int) -> Iterator[tuple[Polynomial, bool]]:
        """Each coefficient, and whether it is all that remains of f at some point of the range."""
        t, lo, hi = RING.gen(i), self._ends.get((i, True)), self._ends.get((i, False))
        degree = int(f.degrees()[i])
        # Each substitution maps t ≥ 0 onto the range. With two ends this is Bernstein's basis.
        if lo is not None and hi is not None:
            maps, ends = [(lo + hi * t, ONE + t)], (0, degree)
        elif lo is not None:
            maps, ends = [(lo + t, ONE)], (0, 0)
        elif hi is not None:
            maps, ends = [(hi - t, ONE)], (0, 0)
        else:
            maps, ends = [(t, ONE), (-t, ONE)], (0, 0)
        *lower, top = _by_power(f, t, degree)
        for above, below in maps:
            g, scale = top, ONE
            for c in reversed(lower):
                self._spend(1 + (len(g) * len(above) + len(c) * len(scale)) / 10)
                scale *= below
                g = g * above + c * scale
            for power, c in enumerate(_by_power(g, t, degree)):
                yield c, power in ends


def _by_power(f: Polynomial, t: Polynomial, degree: int) -> Iterator[Polynomial]:
    for _ in range(degree + 1):
        f, c = divmod(f, t)
        yield c


_ONE_SIDED = (POSITIVE, NEGATIVE, ANY - POSITIVE, ANY - NEGATIVE)
