"""What a proof knows of its polynomials: the signs that each may have."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz

MOST_SYMBOLS = 48
RING = fmpq_mpoly_ctx.get(("x", MOST_SYMBOLS), "degrevlex")

Polynomial: TypeAlias = fmpq_mpoly
#: What FLINT takes for a coefficient.
Rational: TypeAlias = fmpq | fmpz | int
Signs: TypeAlias = frozenset[int]

NEGATIVE, ZERO, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
NONNEGATIVE, NONPOSITIVE = POSITIVE | ZERO, NEGATIVE | ZERO
ANY = NEGATIVE | NONNEGATIVE


class Quotient(NamedTuple):
    above: Polynomial
    below: Polynomial


def symbols_of(f: Polynomial) -> frozenset[int]:
    return frozenset(i for i, degree in enumerate(f.degrees()) if degree > 0)


def flipped(signs: Signs) -> Signs:
    return frozenset(-sign for sign in signs)


def sign_of(x: Rational | Fraction) -> int:
    return int(x > 0) - int(x < 0)


def summed(
    f: Polynomial, entries: Set[int], sum_of: Callable[[tuple[int, ...]], Polynomial]
) -> Polynomial:
    """Σf by linearity, from the sum of each monomial in the symbols that vary with the index."""
    total = RING.constant(0)
    for powers, c in f.terms():
        inner = tuple(int(n) if i in entries else 0 for i, n in enumerate(powers))
        total += RING.term(c, tuple(a - b for a, b in zip(powers, inner, strict=True))) * sum_of(
            inner
        )
    return total


@dataclass(frozen=True)
class Fact:
    """`polynomial` has one of these signs. Made by `of`, equal facts compare equal."""

    polynomial: Polynomial = field(compare=False)
    name: str
    signs: Signs

    @classmethod
    def of(cls, f: Polynomial, signs: Signs) -> "Fact":
        if lead := f.leading_coefficient():
            f, signs = f / lead, signs if lead > 0 else flipped(signs)
        return cls(f, str(f), signs)

    def __invert__(self) -> "Fact":
        return Fact(self.polynomial, self.name, ANY - self.signs)

    @cached_property
    def symbols(self) -> frozenset[int]:
        return symbols_of(self.polynomial)

    @property
    def is_linear(self) -> bool:
        return self.polynomial.total_degree() <= 1


TRUE = Fact.of(RING.constant(1), POSITIVE)

#: One of these facts holds.
Clause: TypeAlias = tuple[Fact, ...]
