"""Normal forms, which are equal to their terms wherever what is known holds.

Two terms with one normal form are equal. The converse often holds, and nothing rests on it.
A `Normaliser` only dispatches and remembers: the reasons are in the modules that it calls.
"""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import reduce, wraps
from typing import TypeVar, cast

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import NUMBER, RANGE, TRUTH, Term, term
from drotheory.verify.kernel.logic import arrays, binders, functions, ranges, signs, sums, truths
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.known import Known, learn
from drotheory.verify.kernel.logic.polynomials import Exponent, Monomial, Poly
from drotheory.verify.kernel.numbers.facts import ANY, POSITIVE, Signs
from drotheory.verify.language.errors import Unprovable

F = TypeVar("F", bound=Callable[..., object])
_NONE = object()


def _remembered(meanwhile: object = _NONE) -> Callable[[F], F]:
    """`meanwhile` is the answer, which must claim nothing, to a question that leads to itself."""

    def decorate(method: F) -> F:
        @wraps(method)
        def ask(self: "Normaliser", *arguments: object) -> object:
            key = (method, *(frozenset(x.items()) if type(x) is dict else x for x in arguments))
            if (found := self._memo.get(key, _NONE)) is not _NONE:
                return found
            if key in self._open and meanwhile is not _NONE:
                return meanwhile
            self.spend(4)
            self._open.add(key)
            try:
                found = self._memo[key] = method(self, *arguments)
            except RecursionError:
                raise Unprovable("a term is nested too deeply") from None
            finally:
                self._open.discard(key)
            return found

        return cast(F, ask)

    return decorate


class Normaliser:
    """It keeps the polynomials that it returns, so nothing may change one."""

    def __init__(self, spend: Callable[[float], None], known: Known | None = None) -> None:
        self.spend, self.known = spend, known or Known()
        self._memo: dict[Hashable, object] = {}
        self._open: set[Hashable] = set()

    def knowing(self, truth: Term) -> "Normaliser":
        return Normaliser(self.spend, learn(self, self.known, self.truth(truth)))

    def local(self, over: Term, *around: Term) -> Term:
        """A point with which to open a binder, and which none of these terms holds."""
        levels = (x.data for t in (over, *around) for x in t.points if type(x.data) is int)
        return term("point", over, data=1 + max(levels, default=0))

    @_remembered()
    def value(self, t: Term) -> Term:
        """Of any sort."""
        if t.sort in (NUMBER, TRUTH):
            return P.to_term(self.poly(t)) if t.sort == NUMBER else self.truth(t)
        return ranges.normal(self, t) if t.sort == RANGE else arrays.normal(self, t)

    @_remembered()
    def poly(self, t: Term) -> Poly:
        if t.loose or t.sort != NUMBER:
            raise TypeError(f"{t} is not a number")
        t = self.head(t)
        return _NUMBERS[t.op](self, t) if t.op in _NUMBERS else self.atom(t)

    @_remembered()
    def head(self, t: Term) -> Term:
        return arrays.head(self, t)

    @_remembered()
    def truth(self, t: Term) -> Term:
        return truths.normal(self, t)

    @_remembered(None)
    def decide(self, t: Term) -> bool | None:
        return truths.decide(self, t)

    def holds(self, t: Term) -> bool:
        return self.decide(self.truth(t)) is True

    def atom(self, a: Term) -> Poly:
        return P.atom(a) if (c := self.value_of(a)) is None else P.constant(c)

    def value_of(self, a: Term) -> Fraction | None:
        return next(self.known.values.of(a, self), None)

    def times(self, *ps: Poly) -> Poly:
        return reduce(lambda p, q: functions.times(self, p, q), ps) if ps else P.constant(1)

    def raised(self, a: Term, e: Exponent) -> Poly:
        return functions.raised(self, a, e)

    @_remembered()
    def primitive(self, p: Poly) -> Poly:
        """A positive multiple of p, with no denominator or common factor that is positive."""
        shared = [(a, -e) for a, e in P.common(p) if self.atom_signs(a) == POSITIVE]
        if not shared:
            return P.scaled(p, 1 / P.content(p))
        cleared = self.times(p, {frozenset(shared): Fraction(1)})
        # A sum that has come up from a denominator is still to be multiplied out.
        parts = ([P.constant(c), *(self.raised(a, e) for a, e in m)] for m, c in cleared.items())
        found = P.total(self.times(*factors) for factors in parts)
        has_sum = any(a.op == "add" and e >= 1 for a, e in shared)
        return self.primitive(found) if has_sum else P.scaled(found, 1 / P.content(found))

    @_remembered()
    def summed(self, x: Term, inside: Monomial) -> Poly:
        return sums.of_monomial(self, x, inside)

    @_remembered()
    def views(self, a: Term) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(sums.views(self, a)))

    @_remembered(ANY)
    def signs(self, p: Poly) -> Signs:
        return signs.of_polynomial(self, p)

    @_remembered(ANY)
    def atom_signs(self, a: Term) -> Signs:
        return signs.of_atom(self, a)

    @_remembered(False)
    def is_sign(self, a: Term) -> bool:
        return ranges.range_of(self, a) is build.SIGN

    @_remembered(False)
    def is_whole(self, p: Poly) -> bool:
        is_plain = all(c.denominator == 1 for c in p.values())
        is_plain = is_plain and all(type(e) is int and e > 0 for m in p for _, e in m)
        return is_plain and all(ranges.is_whole(self, a) for a in P.atoms(p))

    @_remembered(False)
    def contains(self, over: Term, t: Term) -> bool:
        return ranges.contains(self, over, t)

    @_remembered(False)
    def is_inhabited(self, over: Term) -> bool:
        return ranges.is_inhabited(self, self.value(over))

    @_remembered(False)
    def is_proper(self, binder: Term) -> bool:
        return binders.is_proper(self, binder)


def _conditional(nf: Normaliser, t: Term) -> Poly:
    test, a, b = t.args
    change = P.minus(nf.poly(a), nf.poly(b))
    return P.plus(nf.poly(b), nf.times(truths.indicator(nf, nf.truth(test)), change))


def _larger(nf: Normaliser, t: Term) -> Poly:
    return nf.poly(build.div(build.add(*t.args, term("abs", build.sub(*t.args))), 2))


def _function(nf: Normaliser, t: Term) -> Poly:
    if written := functions.hyperbolic(t.name, t.args[0]):
        return nf.poly(written)
    return P.atom(term("function", nf.value(t.args[0]), data=t.data))


def _least(nf: Normaliser, t: Term) -> Poly:
    return P.scaled(nf.poly(term("max", t.args[0], term("mul", build.number(-1), t.args[1]))), -1)


_NUMBERS: dict[str, Callable[[Normaliser, Term], Poly]] = {
    "number": lambda _, t: P.constant(t.value),
    "add": lambda nf, t: P.total(map(nf.poly, t.args)),
    "mul": lambda nf, t: functions.cancelled(nf, nf.times(*map(nf.poly, t.args))),
    "power": lambda nf, t: functions.power(nf, *map(nf.poly, t.args)),
    "abs": lambda nf, t: functions.absolute(nf, nf.poly(t.args[0])),
    "exp": lambda nf, t: functions.exp(nf, nf.poly(t.args[0])),
    "log": lambda nf, t: functions.log(nf, nf.poly(t.args[0])),
    "if": _conditional,
    "larger": _larger,
    "function": _function,
    "sum": sums.normal,
    "mean": sums.normal,
    "product": binders.product,
    "max": binders.maximum,
    "min": _least,
}
