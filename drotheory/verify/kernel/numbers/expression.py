"""A real number in symbols. Comparing two of them forks the path that the body is on."""

import math
import numbers
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np
from flint import fmpq

from drotheory.verify.kernel.numbers.facts import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    RING,
    TRUE,
    ZERO,
    Clause,
    Fact,
    Polynomial,
    Quotient,
    Signs,
    flipped,
)
from drotheory.verify.kernel.numbers.path import Path
from drotheory.verify.kernel.numbers.real import Real, is_infinite, real
from drotheory.verify.language.errors import Undefined, Unprovable
from drotheory.verify.language.relations import Comparison

MOST_ROOT, MOST_POWER = 12, 200
MOST_PRODUCT = 200_000
ONE = RING.constant(1)

Operator = Callable[["Expression", object], "Expression"]


def expression(x: object, path: Path) -> "Expression":
    if isinstance(x, Expression):
        return x
    x = real(x)
    if isinstance(x.value, fmpq):
        return Expression(RING.constant(x.value), ONE, path)
    return _enclosed(x, path)


def symbol(path: Path) -> "Expression":
    return Expression(path.symbol(), ONE, path)


def _enclosed(x: Real, path: Path) -> "Expression":
    """A constant that is known only to lie in a ball."""
    if not 2.0**-1000 < x.ball.abs_upper() < 2.0**1000:
        raise Unprovable("this constant is too large or too small for a proof: scale it")
    ends = x.ball.lower().fmpq(), x.ball.upper().fmpq()
    if x.key not in path.defined:
        path.defined[x.key] = y = symbol(path)
        path.definitions[path.symbols - 1] = ("enclosure", x)
        path.learn(Fact.of(y.above - ends[0], NONNEGATIVE))
        path.learn(Fact.of(y.above - ends[1], NONPOSITIVE))
        path.is_exact = False
    return path.defined[x.key]  # type: ignore[no-any-return]


def _times(f: Polynomial, g: Polynomial, path: Path) -> Polynomial:
    if len(f) * len(g) > MOST_PRODUCT:
        raise Unprovable("this product has too many terms: state a lemma for v.use")
    path.guide.spend(1 + len(f) * len(g) / 100)
    return f * g


def _ratio(above: Polynomial, below: Polynomial, path: Path) -> "Expression":
    if not below.is_one():
        path.guide.spend(len(above) + len(below))
        common = above.gcd(below) * below.leading_coefficient()
        above, below = above / common, below / common
    return Expression(above, below, path)


def _add(a: "Expression", b: "Expression") -> "Expression":
    if a.below == b.below:
        a.path.guide.spend(1)
        return _ratio(a.above + b.above, a.below, a.path)
    above = _times(a.above, b.below, a.path) + _times(b.above, a.below, a.path)
    return _ratio(above, _times(a.below, b.below, a.path), a.path)


def _multiply(a: "Expression", b: "Expression") -> "Expression":
    return _ratio(_times(a.above, b.above, a.path), _times(a.below, b.below, a.path), a.path)


def _divide(a: "Expression", b: "Expression") -> "Expression":
    if a.path.sign(b.above) == 0:
        raise Undefined("division by zero")
    return _ratio(_times(a.above, b.below, a.path), _times(a.below, b.above, a.path), a.path)


def _power(base: "Expression", exponent: "Expression") -> "Expression":
    if not exponent.is_constant:
        if base > 0:
            return _growth(base, exponent)
        if base == 0 and exponent >= 0:
            return expression(int(exponent == 0), base.path)
        raise Unprovable("a power with a symbol for its exponent needs a base that is not negative")
    n = exponent.fraction()
    if n.denominator > MOST_ROOT or abs(n.numerator) > MOST_POWER:
        raise Unprovable(f"the exponent {n} is too long for a proof: write it with exp and log")
    factor = base if n.denominator == 1 else _root(base, n.denominator)
    power = math.prod([factor] * abs(n.numerator), start=expression(1, base.path))
    return power if n >= 0 else _divide(expression(1, base.path), power)


def _growth(base: "Expression", exponent: "Expression") -> "Expression":
    """A power of a positive number. Each is tied to those that are a few steps from it."""
    others = base.path.defined.setdefault(("powers", str(base.above), str(base.below)), [])
    for other, y in others:
        if (steps := exponent - other).is_constant and steps.is_whole:
            return _multiply(y, _power(base, steps))
    others.append((exponent, y := expression((exponent * base.log()).exp(), base.path)))
    return y


def _root(x: "Expression", degree: int) -> "Expression":
    if x < 0:
        raise Undefined("a root of a negative number")
    if x.is_constant:
        c = x.above.leading_coefficient()
        if (root := fmpq(c.p.root(degree), c.q.root(degree))) ** degree == c:
            return Expression(RING.constant(root), ONE, x.path)
    y = x.define(f"root {degree}", lambda y: [y.has(NONNEGATIVE), (y**degree - x).has(ZERO)])
    return _with_square(y, x) if degree == 2 else y


def _with_square(y: "Expression", square: "Expression") -> "Expression":
    if square.below.is_one():
        y.path.squares[y.above.degrees().index(1)] = square.above
    return y


def _arithmetic(
    combine: Callable[["Expression", "Expression"], "Expression"],
) -> tuple[Operator, Operator]:
    """The forward and the reflected method of one operator."""

    def forward(a: "Expression", b: object) -> Any:
        return combine(a, expression(b, a.path)) if _is_number(b) else NotImplemented

    def reflected(a: "Expression", b: object) -> Any:
        return combine(expression(b, a.path), a) if _is_number(b) else NotImplemented

    return forward, reflected


def _is_number(x: object) -> bool:
    return isinstance(x, numbers.Real | np.bool_)


def _comparison(signs: Signs) -> Callable[["Expression", object], bool]:
    def method(a: "Expression", b: object) -> Any:
        if not _is_number(b):
            return NotImplemented
        if isinstance(b, float) and math.isinf(b):
            return (-1 if b > 0 else 1) in signs
        difference = a - b
        return a.path.decide(difference.above, difference.signs_above(signs))

    return method


class Expression:
    """`above / below`, where the path knows the sign of every factor of `below`."""

    __slots__ = ("above", "below", "path")
    imag = 0
    is_symbolic = True

    def __init__(self, above: Polynomial, below: Polynomial, path: Path) -> None:
        self.above, self.below, self.path = above, below, path

    @property
    def real(self) -> "Expression":
        return self

    @property
    def is_constant(self) -> bool:
        return bool(self.below.is_one() and self.above.is_constant())

    @property
    def is_whole(self) -> bool:
        return bool(self.below.is_one() and self.path.is_whole(self.above))

    def fraction(self) -> Fraction:
        if not self.is_constant:
            raise Unprovable("a fixed number is needed here, and this is a symbol")
        c = self.above.leading_coefficient()
        return Fraction(int(c.p), int(c.q))

    def signs_above(self, signs: Signs) -> Signs:
        """The signs of `above` that give the whole one of these."""
        return signs if self.below.is_one() or self.path.sign(self.below) > 0 else flipped(signs)

    def has(self, signs: Signs) -> Fact:
        return self.path.simplified(self.above, self.signs_above(signs))

    def define(
        self, name: str, facts: Callable[["Expression"], Sequence[Fact | Clause]]
    ) -> "Expression":
        """A function of this number, as a symbol that meets some facts, or one fact of a tuple."""
        key = (name, str(self.above), str(self.below))
        if key not in self.path.defined:
            self.path.defined[key] = y = symbol(self.path)
            self.path.definitions[self.path.symbols - 1] = (name, Quotient(self.above, self.below))
            for fact in facts(y):
                self.path.learn(*(fact if isinstance(fact, tuple) else [fact]))
        return self.path.defined[key]  # type: ignore[no-any-return]

    __add__, __radd__ = _arithmetic(_add)
    __sub__, __rsub__ = _arithmetic(lambda a, b: _add(a, -b))
    __mul__, __rmul__ = _arithmetic(_multiply)
    __truediv__, __rtruediv__ = _arithmetic(_divide)
    __pow__, __rpow__ = _arithmetic(_power)
    __floordiv__, __rfloordiv__ = _arithmetic(lambda a, b: expression(math.floor(a / b), a.path))
    __mod__, __rmod__ = _arithmetic(lambda a, b: a - b * (a // b))

    __lt__, __le__ = _comparison(NEGATIVE), _comparison(NONPOSITIVE)
    __gt__, __ge__ = _comparison(POSITIVE), _comparison(NONNEGATIVE)
    __eq__, __ne__ = _comparison(ZERO), _comparison(ANY - ZERO)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __pos__(self) -> "Expression":
        return self

    def __neg__(self) -> "Expression":
        return Expression(-self.above, self.below, self.path)

    def __abs__(self) -> "Expression":
        """A symbol, since a sum of m absolute values would make 2^m paths."""
        for x in (self, -self):
            if self.path.settled(x.has(NONNEGATIVE)):
                return x
        x = self if self.above.leading_coefficient() > 0 else -self
        size = x.define(
            "abs",
            lambda y: [
                (y - x).has(NONNEGATIVE),
                (y + x).has(NONNEGATIVE),
                ((y - x).has(ZERO), (y + x).has(ZERO)),
            ],
        )
        return _with_square(size, x * x)

    def __floor__(self) -> int:
        if self.is_constant:
            return math.floor(self.fraction())
        n = 0
        while self < n:
            n -= 1
        while self >= n + 1:
            n += 1
        return n

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __int__(self) -> int:
        return math.ceil(self) if self < 0 else math.floor(self)

    __trunc__ = __int__

    def __float__(self) -> NoReturn:
        raise Unprovable("this needs floats: write it with arithmetic, math or NumPy")

    def __hash__(self) -> NoReturn:
        # A set or a dict would take unequal hashes for unequal numbers.
        raise Unprovable("a symbol cannot be a key of a dict or a set: use a list")

    def __deepcopy__(self, _: object) -> "Expression":
        return self

    def __str__(self) -> str:
        return "a symbol"

    def conjugate(self) -> "Expression":
        return self

    def sqrt(self) -> "Expression":
        return _root(self, 2)

    def exp(self) -> "Expression | Real":
        if self.is_constant:
            return real(self.fraction()).exp()
        self.path.is_exact = False
        return self.define("exp", lambda y: _on_the_exponential(self, y))

    def log(self) -> "Expression | Real":
        if self <= 0:
            raise Undefined("the logarithm of a number that is not positive")
        if self.is_constant:
            return real(self.fraction()).log()
        self.path.is_exact = False
        return self.define("log", lambda y: _on_the_exponential(y, self))

    def expm1(self) -> "Expression | Real":
        return self.exp() - 1

    def cosh(self) -> "Expression | Real":
        return (self.exp() + 1 / self.exp()) / 2

    def sinh(self) -> "Expression | Real":
        return (self.exp() - 1 / self.exp()) / 2

    def tanh(self) -> "Expression | Real":
        return self.sinh() / self.cosh()

    def log1p(self) -> "Expression | Real":
        return (self + 1).log()

    def log_to(self, base: object) -> "Expression | Real":
        return self.log() / expression(base, self.path).log()


def _on_the_exponential(x: Expression, y: Expression) -> list[Fact]:
    """All that a proof knows of y = exp(x): it lies above its tangent at 0, as does 1/y."""
    return [
        y.has(POSITIVE),
        (y - 1 - x).has(NONNEGATIVE),
        (y * (1 - x) - 1).has(NONPOSITIVE),
    ]


def failure_of(comparison: Comparison, path: Path) -> Fact:
    """The fact that a comparison fails."""
    low, high = comparison.ordered()
    if is_infinite(low) or is_infinite(high):
        holds = low == high if comparison.sign == "==" else low <= high
        return TRUE if not holds or (comparison.is_strict and low == high) else ~TRUE
    small, large = (expression(side, path) for side in comparison.ordered())
    signs = ANY - ZERO if comparison.sign == "==" else NEGATIVE
    gap = large - small
    return Fact.of(gap.above, gap.signs_above(NONPOSITIVE if comparison.is_strict else signs))


numbers.Real.register(Expression)
