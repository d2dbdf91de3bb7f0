"""From truths in normal form to a polynomial obligation, in which each atom is a symbol.

What is said of a symbol here holds of its atom by the definition of that function alone.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction

from flint import arb, fmpq

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.kernel.logic.known import comparison
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.numbers.expression import ONE
from drotheory.verify.kernel.numbers.facts import (
    ANY,
    MOST_SYMBOLS,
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
    sign_of,
)
from drotheory.verify.kernel.numbers.path import Definition
from drotheory.verify.kernel.numbers.precision import precision
from drotheory.verify.kernel.obligation import Obligation
from drotheory.verify.language.errors import Unprovable

#: A numerator, and a denominator that is positive.
Ratio = tuple[Polynomial, Polynomial]

MOST_CLAUSES, MOST_POWER, MOST_ROOT, BITS = 400, 6, 12, 100


def obligation(nf: Normaliser, facts: Sequence[Term], goal: Term) -> Obligation:
    """That the facts cannot hold while the goal fails."""
    lowering = Lowering(nf)
    failure = lowering.clauses(nf.truth(build.negated(goal)))
    given = [clause for fact in facts for clause in lowering.clauses(nf.truth(fact))]
    last = failure.pop()[0] if failure and len(failure[-1]) == 1 else TRUE
    known = tuple(dict.fromkeys([*lowering.defining, *given, *failure]))
    return Obligation(known, last, lowering.squares, lowering.definitions)


def _rational(c: P.Exponent) -> fmpq:
    return fmpq(c.numerator, c.denominator)


class Lowering:
    def __init__(self, nf: Normaliser) -> None:
        self._nf = nf
        #: The symbol for a power of an atom, or for a truth that has no polynomial form.
        self._symbols: dict[tuple[Term, P.Exponent], Polynomial] = {}
        self.defining: list[Clause] = []
        self.squares: dict[int, Polynomial] = {}
        self.definitions: dict[int, Definition] = {}

    def clauses(self, t: Term) -> list[Clause]:
        if said := comparison(t):
            fact = Fact.of(self._ratio(self._nf.poly(said[0]))[0], said[1])
            if fact.symbols:
                return [(fact,)]
            t = (
                build.TRUE
                if sign_of(fact.polynomial.leading_coefficient()) in fact.signs
                else build.FALSE
            )
        if t.op in ("true", "false"):
            return [(~TRUE,)] * (t.op == "false")
        if t.op == "and":
            return [clause for part in t.args for clause in self.clauses(part)]
        if t.op == "or":
            parts = list(map(self.clauses, t.args))
            if math.prod(map(len, parts)) > MOST_CLAUSES:
                raise Unprovable("a condition has too many cases")
            return [tuple(itertools.chain(*row)) for row in itertools.product(*parts)]
        inner = t.args[0] if t.op == "not" else t
        if (inner, 1) not in self._symbols:
            self._new(inner, 1)
        return [(Fact.of(self._symbols[inner, 1], NONPOSITIVE if t.op == "not" else POSITIVE),)]

    def _say(self, *either: tuple[Polynomial, Signs]) -> None:
        if all(signs != ANY for _, signs in either):
            self.defining.append(tuple(Fact.of(f, signs) for f, signs in either))

    def _new(self, a: Term, e: P.Exponent, name: str = "", x: Ratio | None = None) -> Polynomial:
        if (i := len(self._symbols)) == MOST_SYMBOLS:
            raise Unprovable(f"a step has more than {MOST_SYMBOLS} unknowns")
        if x:
            common = x[0].gcd(x[1]) * x[1].leading_coefficient()
            self.definitions[i] = name, Quotient(x[0] / common, x[1] / common)
        self._symbols[a, e] = RING.gen(i)
        return RING.gen(i)

    def _ratio(self, p: P.Poly) -> Ratio:
        self._nf.spend(3 * len(p))
        terms = [(p[m], [self._power(a, e) for a, e in P.factors(m)]) for m in P.monomials(p)]
        below = ONE
        for _, parts in terms:
            own = math.prod((g for _, g in parts), start=ONE)
            if not divmod(below, own)[1].is_zero():
                below = self._multiple(below, [g for _, g in parts])
        above = RING.constant(0)
        for c, parts in terms:
            top, own = (math.prod((part[k] for part in parts), start=ONE) for k in (0, 1))
            above += _rational(c) * top * (below / own)
        return above, below

    @staticmethod
    def _multiple(below: Polynomial, factors: list[Polynomial]) -> Polynomial:
        """A multiple of `below` and of the product of the factors, made of positive ones alone."""
        rest = below
        for g in factors:
            quotient, remainder = divmod(rest, g)
            below, rest = (below, quotient) if remainder.is_zero() else (below * g, rest)
        return below

    def _power(self, a: Term, e: P.Exponent) -> Ratio:
        if a.op == "exp":
            unit = (
                Fraction(1, e.denominator) if abs(e.numerator) <= MOST_POWER else abs(Fraction(e))
            )
            base, n = (self._exponential(a, unit), ONE), int(e / unit)
        elif e.denominator > 1:
            base, n = (self._root(a, e.denominator), ONE), e.numerator
        else:
            base, n = self._atom(a), int(e)
        above, below = base[0] ** abs(n), base[1] ** abs(n)
        if n > 0:
            return above, below
        self._say((base[0], ANY - ZERO))
        signs = self._nf.atom_signs(a)
        if n % 2 == 0 or e.denominator > 1 or -1 not in signs:
            return below, above
        return (-below, -above) if 1 not in signs else (below * above, above * above)

    def _atom(self, a: Term) -> Ratio:
        if a.op in ("add", "mul", "number"):
            above, below = self._ratio(self._nf.poly(a))
            self._say((above, self._nf.atom_signs(a)))
            return above, below
        if (a, 1) not in self._symbols:
            y = getattr(self, f"_of_{a.op}", self._unknown)(a)
            self._say((y, self._nf.atom_signs(a)))
        return self._symbols[a, 1], ONE

    def _unknown(self, a: Term) -> Polynomial:
        ends = [None if end is None else self._ratio(end) for end in ranges.ends(self._nf, a)]
        y = self._new(a, 1)
        for end, signs in zip(ends, (NONNEGATIVE, NONPOSITIVE), strict=True):
            if end:
                self._say((y * end[1] - end[0], signs))
        if self._nf.is_sign(a):
            self._say((y - 1, ZERO), (y + 1, ZERO))
        return y

    def _argument(self, a: Term) -> Ratio:
        x = self._nf.poly(a.args[0])
        above, below = self._ratio(x)
        if not above.is_constant():
            self._say((above, self._nf.signs(x)))
        return above, below

    def _root(self, a: Term, degree: int) -> Polynomial:
        if degree > MOST_ROOT:
            raise Unprovable(f"a root is above the {MOST_ROOT}th")
        if (key := (a, Fraction(1, degree))) not in self._symbols:
            above, below = x = self._atom(a)
            y = self._new(*key, f"root {degree}", x)
            self._say((y, POSITIVE if 0 not in self._nf.atom_signs(a) else NONNEGATIVE))
            self._say((y**degree * below - above, ZERO))
            if degree == 2 and below.is_one():
                self.squares[len(self._symbols) - 1] = above
        return self._symbols[key]

    def _of_abs(self, a: Term) -> Polynomial:
        above, below = x = self._argument(a)
        y = self._new(a, 1, "abs", x)
        sides = y * below - above, y * below + above
        for side in sides:
            self._say((side, NONNEGATIVE))
        self._say(*((side, ZERO) for side in sides))
        if below.is_one():
            self.squares[len(self._symbols) - 1] = above * above
        return y

    def _exponential(self, a: Term, unit: P.Exponent) -> Polynomial:
        if (a, unit) not in self._symbols:
            above, below = self._argument(a)
            others = [(e / Fraction(unit), y) for (b, e), y in self._symbols.items() if b is a]
            y = self._new(a, unit, "exp", x := (above * _rational(unit), below))
            self._say((y, POSITIVE))
            self._on_the_exponential(x, (y, ONE))
            self._enclosed(y, "exp", x)
            for k, other in others:
                if max(k.numerator, k.denominator) <= 2 * MOST_POWER:
                    self._say((y**k.numerator - other**k.denominator, ZERO))
        return self._symbols[a, unit]

    def _of_log(self, a: Term) -> Polynomial:
        x = self._argument(a)
        if self._nf.signs(self._nf.poly(a.args[0])) != POSITIVE:
            self._on_the_exponential((y := self._new(a, 1), ONE), x, (x[0], NONPOSITIVE))
        else:
            self._on_the_exponential((y := self._new(a, 1, "log", x), ONE), x)
            self._enclosed(y, "log", x)
        return y

    def _on_the_exponential(self, x: Ratio, y: Ratio, *unless: tuple[Polynomial, Signs]) -> None:
        """y = exp(x) lies above its tangent at 0, as does 1/y."""
        self._say(*unless, (y[0] * x[1] - y[1] * (x[1] + x[0]), NONNEGATIVE))
        self._say(*unless, (y[0] * (x[1] - x[0]) - y[1] * x[1], NONPOSITIVE))

    def _enclosed(self, y: Polynomial, name: str, x: Ratio) -> None:
        if x[0].is_constant() and x[1].is_constant():
            with precision(BITS):
                at = arb(x[0].leading_coefficient() / x[1].leading_coefficient())
                ball = arb.pi() if name == "pi" else getattr(at, name)()
                if 2.0**-500 < abs(ball) < 2.0**500:
                    self._say((y - ball.lower().fmpq(), NONNEGATIVE))
                    self._say((y - ball.upper().fmpq(), NONPOSITIVE))

    def _of_pi(self, a: Term) -> Polynomial:
        self._enclosed(y := self._new(a, 1), "pi", (ONE, ONE))
        return y

    def _of_function(self, a: Term) -> Polynomial:
        if a.data != "floor":
            return self._new(a, 1)
        above, below = self._argument(a)
        y = self._new(a, 1)
        self._say((above - y * below, NONNEGATIVE))
        self._say((above - (y + 1) * below, NEGATIVE))
        return y

    def _of_power(self, a: Term) -> Polynomial:
        """One whose base may be 0 or negative."""
        e = P.value(self._nf.poly(a.args[1]))
        if e is None or not (e == -1 or (e > 0 and max(e.numerator, e.denominator) <= MOST_ROOT)):
            return self._new(a, 1)
        above, below = self._argument(a)
        y = self._new(a, 1)
        if e == -1:
            self._say((above, ZERO), (y * above - below, ZERO))
            self._say((above, ANY - ZERO), (y, ZERO))
        else:
            is_power = y**e.denominator * below**e.numerator - above**e.numerator, ZERO
            self._say((above, NEGATIVE), is_power)
        return y

    def _of_if(self, a: Term) -> Polynomial:
        """An indicator."""
        test = self._nf.truth(a.args[0])
        holds, fails = self.clauses(test), self.clauses(self._nf.truth(build.negated(test)))
        y = self._new(a, 1)
        self.defining += [(Fact.of(y, ZERO), *clause) for clause in holds]
        self.defining += [(Fact.of(y - 1, ZERO), *clause) for clause in fails]
        self._say((y, ZERO), (y - 1, ZERO))
        self._say((y - 1, NONPOSITIVE))
        return y
