"""A path's polynomials as functions of one symbol: their values and derivatives elsewhere."""

import math
import operator
from fractions import Fraction

from drotheory.verify.kernel.numbers.expression import ONE, Expression, expression
from drotheory.verify.kernel.numbers.facts import (
    NONNEGATIVE,
    NONPOSITIVE,
    RING,
    ZERO,
    Polynomial,
    Quotient,
    Rational,
    symbols_of,
)
from drotheory.verify.kernel.numbers.path import Path
from drotheory.verify.kernel.numbers.real import Real, real

#: A value, and its derivative.
Dual = tuple[Expression, Expression]

MOST_DEPTH, MOST_FACTORED, MOST_POWER = 5, 10**6, 12


def is_function(name: str) -> bool:
    return name in ("exp", "log", "abs") or name.startswith("root ")


class Point:
    """Where symbol `moved` is `to`, and moves at this `speed`. Other free symbols stay.

    Raises Undefined where a value or, in motion, a derivative does not exist.
    """

    def __init__(
        self, path: Path, moved: int = -1, to: Expression | None = None, speed: int = 0
    ) -> None:
        self._path, self._zero = path, expression(0, path)
        self._known: dict[int, Dual] = {} if to is None else {moved: (to, self._zero + speed)}

    def ratio(self, above: Polynomial, below: Polynomial) -> Dual:
        (a, da), (b, db) = self._of(above), self._of(below)
        return a / b, (da - a / b * db) / b

    def _of(self, f: Polynomial) -> Dual:
        used = {i: self.of_symbol(i) for i in sorted(symbols_of(f))}

        def value(g: Polynomial) -> Expression:
            self._path.guide.spend(len(g) * (2 + len(used)))
            terms = (
                math.prod((used[i][0] for i in used for _ in range(p[i])), start=self._constant(c))
                for p, c in g.terms()
            )
            return sum(terms, self._zero)

        moving = [(i, speed) for i, (_, speed) in used.items() if not speed.above.is_zero()]
        return value(f), sum((value(f.derivative(i)) * speed for i, speed in moving), self._zero)

    def _constant(self, c: Rational) -> Expression:
        return Expression(RING.constant(c), ONE, self._path)

    def of_symbol(self, i: int) -> Dual:
        if i not in self._known:
            name, x = self._path.definitions.get(i, ("", None))
            y, speed = Expression(RING.gen(i), ONE, self._path), self._zero
            if isinstance(x, Quotient):
                u, du = self.ratio(x.above, x.below)
                y = y if (u.above, u.below) == x else self._applied(name, u)
                speed = du if du.above.is_zero() else du * _derivative(name, u, y)
            elif isinstance(x, Real) and x.origin:
                y, enclosed = self._written_out(x, MOST_DEPTH), y
                self._path.learn((y - enclosed).has(ZERO))
            self._known[i] = y, speed
        return self._known[i]

    def _written_out(self, x: Real, depth: int) -> Expression:
        """So that 1/e is known to be the inverse of exp(1)."""
        if not (x.origin and depth):
            return expression(x, self._path)
        how, operands = x.origin
        parts = [self._written_out(part, depth - 1) for part in operands]
        return self._applied(how, *parts) if isinstance(how, str) else how(*parts)

    def _applied(self, name: str, u: Expression) -> Expression:
        if name == "abs":
            return abs(u)
        if name.startswith("root "):
            return expression(u ** Fraction(1, int(name.removeprefix("root "))), self._path)
        return self._exp(u) if name == "exp" else self._log(u)

    def _exp(self, u: Expression) -> Expression:
        """exp(2 log x + 1) is x² e."""
        y = self._zero + 1
        if u.below.is_one() and u.above.total_degree() <= 1:
            for powers, c in u.above.terms():
                if c.q == 1 and abs(c) <= MOST_POWER:
                    base = self._inner(powers.index(1), "log") if any(powers) else self._e()
                    if base is not None:
                        y, u = y * base ** int(c), u - Expression(RING.term(c, powers), ONE, u.path)
        return y if u.above.is_zero() else y * self._named("exp", u)

    def _e(self) -> Expression:
        return self._named("exp", self._zero + 1)

    def _log(self, u: Expression) -> Expression:
        """log(4 exp(x)) is 2 log 2 + x."""
        y = self._zero
        if len(u.above) == 1 == len(u.below):
            for i, n in enumerate(map(operator.sub, u.above.degrees(), u.below.degrees())):
                if n and (inner := self._inner(i, "exp")) is not None:
                    y, u = y + int(n) * inner, u / Expression(RING.gen(i), ONE, u.path) ** int(n)
        c = u.above.leading_coefficient()
        if not (u.is_constant and c > 0 and max(c.p, c.q) < MOST_FACTORED):
            return y + self._named("log", u)
        primes = [*c.p.factor(), *((p, -n) for p, n in c.q.factor())]
        return sum((n * self._named("log", self._constant(p)) for p, n in primes), y)

    def _inner(self, i: int, function: str) -> Expression | None:
        name, x = self._path.definitions.get(i, ("", None))
        return Expression(*x, self._path) if name == function and isinstance(x, Quotient) else None

    def _named(self, name: str, u: Expression) -> Expression:
        """A symbol that keeps its definition, even if it is a constant."""
        for i, (other, x) in self._path.definitions.items():
            if other == name and x == (u.above, u.below):
                return Expression(RING.gen(i), ONE, self._path)
        if not u.is_constant:
            return expression(getattr(u, name)(), self._path)
        ball = getattr(real(u.fraction()), name)()
        lo, hi = ball.fraction(-1), ball.fraction(1)
        return u.define(name, lambda y: [(y - lo).has(NONNEGATIVE), (y - hi).has(NONPOSITIVE)])


def _derivative(name: str, u: Expression, y: Expression) -> Expression:
    if name in ("exp", "log"):
        return y if name == "exp" else 1 / u
    return y / (u * (1 if name == "abs" else int(name.removeprefix("root "))))
