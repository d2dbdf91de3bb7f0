"""Whole numbers, a list of options, and Hypothesis strategies."""

import math
import numbers
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from drotheory.verify.language.domains.base import (
    Domain,
    EmptyDomain,
    Unknowns,
    Variable,
    maybe_empty,
)
from drotheory.verify.language.domains.ends import check_ends, given, rational
from drotheory.verify.language.errors import Rejected
from drotheory.verify.language.notation import Declaration, plain

#: How far the search goes into a range that has no end.
FAR = 10**6


def _whole(end: Any, inward: Callable[[Any], int]) -> Any:
    if isinstance(end, int) or hasattr(end, "is_symbolic") or end in (-math.inf, math.inf):
        return end
    return inward(given(end))


def _is_finite(x: Any) -> bool:
    return isinstance(x, numbers.Real) and x not in (math.inf, -math.inf) and x == x


class Integers(Domain):
    def __init__(self, lo: Any, hi: Any) -> None:
        check_ends(lo, hi)
        self.lo, self.hi = _whole(lo, math.ceil), _whole(hi, math.floor)
        check_ends(self.lo, self.hi)

    def reach(self) -> tuple[int, int]:
        lo = self.lo if self.lo != -math.inf else min(self.hi, 0) - FAR
        return lo, self.hi if self.hi != math.inf else max(self.lo, 0) + FAR

    @property
    def simplest(self) -> int:
        return int(min(max(0, self.lo), self.hi))

    def strategy(self) -> st.SearchStrategy[int]:
        return st.integers(*self.reach())

    def sample(self, rng: np.random.Generator) -> int:
        lo, hi = self.reach()
        kind, u = rng.random(), rng.random()
        if kind < 0.15:
            return lo if u < 0.5 else hi
        if kind < 0.6:
            return lo + ((hi - lo + 1) * int(u * 2**53) >> 53)
        distance = int(min(hi - lo + 2, 1e300) ** u) - 1
        downwards = self.simplest == hi or (self.simplest > lo and rng.random() < 0.5)
        return self.fit(self.simplest + (-distance if downwards else distance))

    def step(self, value: int, rng: np.random.Generator) -> int:
        if rng.random() < 0.15:
            return self.sample(rng)
        lo, hi = self.reach()
        distance = int(min(hi - lo + 1, 1e300) ** (rng.random() ** 2))
        return min(max(value + (distance if rng.random() < 0.5 else -distance), lo), hi)

    def fit(self, value: Any) -> int:
        if type(value) is int and self.lo <= value <= self.hi:
            return value
        if isinstance(value, float | Fraction | np.integer):
            value = round(value)
        return int(min(max(value, self.lo), self.hi)) if isinstance(value, int) else self.simplest

    def members(self) -> Sequence[int] | None:
        is_finite = self.lo > -math.inf and self.hi < math.inf
        return range(self.lo, self.hi + 1) if is_finite else None

    def generic(self, unknowns: Unknowns) -> Any:
        return unknowns.whole(self.lo, self.hi)

    def symbolic(self, variable: Variable) -> Any:
        return variable.numbers((), self.lo, self.hi, is_whole=True)

    def contains(self, value: Any) -> bool:
        is_whole = type(value) is int or getattr(value, "is_whole", False)
        return bool(is_whole and self.lo <= value <= self.hi)

    def declaration(self) -> Declaration:
        return integers, (self.lo, self.hi)

    def __repr__(self) -> str:
        return f"integers({self.lo}, {self.hi})"


class Choices(Domain):
    def __init__(self, options: tuple[Any, ...]) -> None:
        if not options:
            raise EmptyDomain("choices needs at least one option")
        self.options = options

    def strategy(self) -> st.SearchStrategy[Any]:
        return st.sampled_from(self.options)

    def sample(self, rng: np.random.Generator) -> Any:
        return self.options[int(rng.random() * len(self.options))]

    def fit(self, value: Any) -> Any:
        if any(option is value for option in self.options):
            return value
        # A recorded witness holds a copy of its choice, or only its text.
        for option in self.options:
            if plain(option) == plain(value):
                return option
        # A function of earlier variables gives floats to the search, and rationals to the kernel.
        reals = [x for x in self.options if _is_finite(x)]
        if reals and _is_finite(value):
            return min(reals, key=lambda x: abs(rational(x) - rational(value)))
        return self.options[0]

    def members(self) -> Sequence[Any]:
        return self.options

    def generic(self, unknowns: Unknowns) -> Any:
        return unknowns.one_of(self.options)

    def symbolic(self, variable: Variable) -> Any:
        return variable.one_of(self.options)

    def contains(self, value: Any) -> bool:
        return any(
            x is value or (type(x) is type(value) in (int, str) and x == value)
            for x in self.options
        )

    def declaration(self) -> Declaration:
        return choices, self.options

    def __repr__(self) -> str:
        return f"choices({', '.join(map(repr, self.options))})"


class Drawn(Domain):
    """A Hypothesis strategy. Membership cannot be tested, so only Hypothesis makes its values."""

    def __init__(self, source: st.SearchStrategy[Any]) -> None:
        self.source = source

    def strategy(self) -> st.SearchStrategy[Any]:
        return self.source

    def sample(self, rng: np.random.Generator) -> Any:
        raise Rejected  # only Hypothesis draws from a strategy

    def fit(self, value: Any) -> Any:
        return value

    def exact(self, value: Any) -> Any:
        if isinstance(value, float | np.floating) and math.isfinite(value):
            return Fraction(float(value))
        if isinstance(value, np.ndarray) and value.dtype.kind in "fO":
            return np.frompyfunc(self.exact, 1, 1)(value)
        if type(value) in (list, tuple):
            return type(value)(map(self.exact, value))
        return {k: self.exact(x) for k, x in value.items()} if type(value) is dict else value

    def __repr__(self) -> str:
        return repr(self.source)


@maybe_empty
def integers(lo: Any, hi: Any) -> Domain:
    """The whole numbers from `lo` to `hi`, both included. Either may be infinite.

    With no end, a proof covers all, and the search reaches 10⁶. If it is a vector's length or a
    loop's, the search mostly tries the first ten values, and goes as far as 5,000 entries or turns.
    """
    return Integers(lo, hi)


@maybe_empty
def choices(*options: Any) -> Domain:
    """One of these values, simplest first. Unlike a strategy, it can be enumerated."""
    return Choices(options)
