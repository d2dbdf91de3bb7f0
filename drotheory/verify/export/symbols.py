"""An obligation's polynomials in LaTeX, under the names that the claim gave to its variables."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from drotheory.verify.export.latex import SIGNS
from drotheory.verify.export.names import spelt
from drotheory.verify.kernel.numbers.expression import Expression
from drotheory.verify.kernel.numbers.facts import Clause, Fact, Polynomial
from drotheory.verify.kernel.numbers.real import Real
from drotheory.verify.kernel.obligation import Obligation
from drotheory.verify.kernel.stored import relation

MOST_DIGITS, MOST_TERMS = 24, 60
_RELATIONS = SIGNS | {"=": "=", "!=": r"\ne"}
_FORMS = {"abs": "|@|", "step": r"[@ \ge 0]", "product": r"(\prod_i (@))"}


class TooLongToRead(Exception):
    pass


def number(c: Any) -> str:
    if max(abs(c.numerator), c.denominator) >= 10**MOST_DIGITS:
        raise TooLongToRead
    above, below = abs(c.numerator), c.denominator
    return "-" * bool(c < 0) + (str(above) if below == 1 else rf"\frac{{{above}}}{{{below}}}")


def added(terms: Iterable[str]) -> str:
    return " + ".join(terms).replace("+ -", "- ") or "0"


def _places(name: str, x: Any) -> Iterator[tuple[int, str]]:
    """The symbols that a variable's value consists of."""
    if isinstance(x, np.ndarray):
        base = f"({name})" if "_" in name else f"{{{name}}}"
        for index, entry in np.ndenumerate(x):
            yield from _places(f"{base}_{{{','.join(map(str, index))}}}", entry)
    elif isinstance(x, Expression) and x.below.is_one() and x.above.total_degree() == 1:
        i = x.above.degrees().index(1)
        if (shift := x.above - x.above.context().gen(i)).is_constant():
            c = shift.leading_coefficient()
            yield i, f"({added([name, number(-c)])})" if c else name


class Symbols:
    """Functions are written out in place, unless that would be long."""

    def __init__(self, obligation: Obligation, names: dict[int, str] | None = None) -> None:
        self.obligation = obligation
        values = reversed(list(obligation.values.items()))
        places = (_places(spelt(name, obligation.values), x) for name, x in values)
        self.names = {i: s for found in places for i, s in found}
        self.names |= names or {}

    def within(self, obligation: Obligation, names: dict[int, str] | None = None) -> "Symbols":
        return Symbols(obligation, self.names | (names or {}))

    def symbol(self, i: int) -> str:
        if i in self.names:
            return self.names[i]
        name, x = self.obligation.definitions.get(i, ("", None))
        if isinstance(x, Real):
            return self._constant(x, 3) or rf"\langle{x.approximate():.12g}\ldots\rangle"
        if x is None:
            return rf"\xi_{{{i}}}"
        u, degree = self.ratio(x.above, x.below), name.removeprefix("root ")
        if degree != name:
            return rf"\sqrt{f'[{degree}]' * (degree != '2')}{{{u}}}"
        return _FORMS.get(name, rf"\mathrm{{{name}}}(@)").replace("@", u)

    def _constant(self, x: Real, depth: int) -> str | None:
        if x.is_exact:
            return number(x.value)
        if not (x.origin and depth):
            return None
        how, operands = x.origin
        parts = [self._constant(part, depth - 1) for part in operands]
        if None in parts:
            return None
        forms = {"add": "({} + {})", "sub": "({} - ({}))", "mul": r"({} \cdot {})"}
        if isinstance(how, str):
            return rf"\mathrm{{{how}}}({parts[0]})"
        return forms.get(how.__name__, r"\frac{{{}}}{{{}}}").format(*parts)

    def _monomial(self, powers: Iterable[int]) -> str:
        used = ((self.symbol(i), n) for i, n in enumerate(powers) if n)
        return r"\,".join(s if n == 1 else f"{{{s}}}^{{{n}}}" for s, n in used)

    def polynomial(self, f: Polynomial) -> str:
        if len(f) > MOST_TERMS:
            raise TooLongToRead
        return added(self.times(c, self._monomial(powers)) for powers, c in f.terms())

    def times(self, c: Any, rest: str) -> str:
        if not rest:
            return number(c)
        return "-" * (c < 0) + rest if abs(c) == 1 else rf"{number(c)}\,{rest}"

    def factor(self, f: Polynomial) -> str:
        is_bare = len(f) == 1 and f.leading_coefficient() == 1
        return self.polynomial(f) if is_bare else f"({self.polynomial(f)})"

    def ratio(self, above: Polynomial, below: Polynomial) -> str:
        if below.is_one():
            return self.polynomial(above)
        is_letter = len(below) == 1 == below.total_degree() == below.leading_coefficient()
        under = self.polynomial(below)
        return f"{self.factor(above)}/{under if is_letter else f'({under})'}"

    def fact(self, fact: Fact) -> str:
        f, sign = fact.polynomial, _RELATIONS[relation(fact)]
        if len(f) == 2 and not any(f.monomial(1)):
            c = f.coefficient(1)
            if c.height_bits() > 60:  # an end of an enclosure
                return rf"${self.polynomial(f - c)} {sign} {float(-c):.17f}\ldots$"
            return f"${self.polynomial(f - c)} {sign} {number(-c)}$"
        return f"${self.polynomial(f)} {sign} 0$"

    def clause(self, clause: Clause) -> str:
        return " or ".join(map(self.fact, clause))
