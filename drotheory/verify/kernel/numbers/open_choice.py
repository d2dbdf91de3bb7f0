"""A number that depends on a choice which a library leaves open, such as an eigenvector's sign.

A choice is an unknown orthogonal matrix G, and the number a polynomial in its entries. As a ball it
encloses the value under every choice. Sums and products keep the polynomial, so that the ball is
narrow again wherever GGᵀ = GᵀG = I cancels the choice, as it does in U diag(w) Uᵀ.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from flint import arb, arf, fmpq, fmpz

#: Past these, a product forgets its polynomial and keeps its ball.
MOST_TERMS, MOST_DEGREE = 5000, 4

_choices = itertools.count()


class Entry(NamedTuple):
    choice: int
    size: int
    row: int
    column: int


Term = tuple[tuple[Entry, ...], arb]
#: What Arb's arithmetic takes.
Operand = arb | arf | fmpq | fmpz | int | float


def new_choice(size: int) -> list[list[Entry]]:
    choice = next(_choices)
    return [[Entry(choice, size, i, j) for j in range(size)] for i in range(size)]


def polynomial(terms: Iterable[Term]) -> arb:
    """The sum of the terms: a plain ball, if the choice has cancelled."""
    summed: dict[tuple[Entry, ...], arb] = {}
    for factors, c in terms:
        summed[factors] = summed.get(factors, 0) + c
    constant = arb(summed.pop((), 0))
    # No entry of an orthogonal matrix lies outside [−1, 1].
    constant += sum(arb(0, c.abs_upper()) for c in summed.values() if c.contains(0))
    kept = [(factors, c) for factors, c in summed.items() if not c.contains(0)]
    if not kept:
        return constant
    x = Open(constant + sum(arb(0, c.abs_upper()) for _, c in kept))
    x.terms = [((), constant), *kept]
    return x


def _terms(x: Operand) -> list[Term]:
    return x.terms if type(x) is Open else [((), arb(x))]


def _reduced(factors: tuple[Entry, ...], c: arb) -> Iterator[Term]:
    """The same term, with no two factors from the last column of one G, nor from its last row."""
    for (i, a), (j, b) in itertools.combinations(enumerate(factors), 2):
        for along, across in (("column", "row"), ("row", "column")):
            if a.choice == b.choice and getattr(a, along) == getattr(b, along) == a.size - 1:
                rest = factors[:i] + factors[i + 1 : j] + factors[j + 1 :]
                if getattr(a, across) == getattr(b, across):
                    yield from _reduced(rest, c)
                for k in range(a.size - 1):
                    yield from _reduced((*rest, *(x._replace(**{along: k}) for x in (a, b))), -c)
                return
    yield tuple(sorted(factors)), c


class Open(arb):
    """Whatever is not defined here sees only the ball."""

    terms: list[Term]

    def __add__(self, other: Operand) -> Any:
        return polynomial([*self.terms, *_terms(other)])

    def __mul__(self, other: Operand) -> Any:
        pairs = len(self.terms) * len(_terms(other))
        degree = sum(max(len(factors) for factors, _ in _terms(x)) for x in (self, other))
        if pairs > MOST_TERMS or degree > MOST_DEGREE:
            return arb(self) * arb(other)
        products = ((f + g, c * d) for f, c in self.terms for g, d in _terms(other))
        return polynomial(term for product in products for term in _reduced(*product))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Operand) -> Any:
        return self + other * -1

    def __rsub__(self, other: Operand) -> Any:
        return self * -1 + other

    def __truediv__(self, other: Operand) -> Any:
        return self * (1 / arb(other))

    def __pow__(self, n: Operand, _: object = None) -> Any:
        return self * self if type(n) is int and n == 2 else arb(self) ** n
