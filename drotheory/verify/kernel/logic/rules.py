"""The only place where a fact about a binder is made, other than by its normal form.

A rule takes truths that are proved, and then any terms, and gives a truth. It raises Unprovable
if a side condition is not plain.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeVar

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, term
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.ranges import REALS
from drotheory.verify.language.errors import Unprovable

F = TypeVar("F", bound=Callable[..., Term])


class Rule(NamedTuple):
    apply: Callable[..., Term]
    premises: int
    #: How a proof words it.
    reason: str
    #: Whether it is a textbook's theorem, which the evidence names.
    is_cited: bool


RULES: dict[str, Rule] = {}


def rule(reason: str, premises: int = 0, *, is_cited: bool = False) -> Callable[[F], F]:
    def register(function: F) -> F:
        RULES[function.__name__] = Rule(function, premises, reason, is_cited)
        return function

    return register


def require(condition: object) -> None:
    if not condition:
        raise Unprovable("a rule does not apply")


def _gap(comparison: Term) -> Term:
    require(comparison.op in ("le", "lt", "eq"))
    return B.sub(*comparison.args[::-1])


@rule("a case of what holds for all", 1)
def instance(nf: Normaliser, every: Term, x: Term) -> Term:
    require(every.op == "all")
    is_inside = nf.contains(every.args[0], x)
    return B.implies(B.TRUE if is_inside else B.within(x, every.args[0]), every.at(x))


@rule("what fails, fails somewhere")
def counterexample(nf: Normaliser, every: Term) -> Term:
    require(every.op == "all" and nf.is_proper(every))
    worst = B.binder("argmax", every.args[0], lambda x: B.indicator(B.negated(every.at(x))))
    return B.implies(every.at(worst), every)


@rule("a product of signs", 2)
def product(nf: Normaliser, a: Term, b: Term) -> Term:
    op = "eq" if "eq" in (a.op, b.op) else "lt" if a.op == b.op == "lt" else "le"
    return term(op, B.ZERO, B.mul(_gap(a), _gap(b)))


@rule("a sum of signs", 2)
def added(nf: Normaliser, a: Term, b: Term) -> Term:
    op = "lt" if "lt" in (a.op, b.op) else "eq" if a.op == b.op == "eq" else "le"
    return term(op, B.ZERO, B.add(_gap(a), _gap(b)))


@rule("equals for equals", 1)
def substituted(nf: Normaliser, equation: Term, x: Term) -> Term:
    require(equation.op == "eq")
    return B.eq(replaced(x, {equation.args[1]: equation.args[0]}), x)


@rule("squares keep their order", 1)
def roots(nf: Normaliser, sign: Term, x: Term) -> Term:
    y = _gap(sign)
    return B.both(*(B.implies(test(B.mul(x, x), B.mul(y, y)), test(x, y)) for test in (B.le, B.lt)))


@rule("a multiple of an equation", 1)
def multiple(nf: Normaliser, equation: Term, x: Term) -> Term:
    require(equation.op == "eq")
    return B.eq(0, B.mul(_gap(equation), x))


@rule("a square is not negative")
def square(nf: Normaliser, x: Term) -> Term:
    return B.le(0, B.mul(x, x))


@rule("the triangle inequality")
def size(nf: Normaliser, x: Term) -> Term:
    return B.le(x, term("abs", x))


@rule("a tangent of exp")
def tangent(nf: Normaliser, x: Term) -> Term:
    return B.le(B.add(1, x), B.exp(x))


@rule("exp rises")
def rises(nf: Normaliser, x: Term, y: Term) -> Term:
    signs = ((test(x, y), test(B.exp(x), B.exp(y))) for test in (B.le, B.lt))
    return B.both(*(B.both(B.implies(a, b), B.implies(b, a)) for a, b in signs))


@rule("sums and expectations are monotone", 1)
def monotone(nf: Normaliser, every: Term) -> Term:
    require(every.op == "all" and every.args[1].op in ("le", "lt", "eq"))
    over, comparison = every.args
    require(over.op in ranges.FINITE)
    sides = [term("sum" if over.op == "below" else "mean", over, x) for x in comparison.args]
    require(nf.is_proper(sides[0]))
    return term(comparison.op, *sides)


@rule("products of what is not negative are monotone", 2)
def multiplied(nf: Normaliser, signs: Term, every: Term) -> Term:
    require(every.op == "all" and every.args[1].op == "le" and nf.is_proper(every))
    over, (small, large) = every.args[0], every.args[1].args
    require(signs is term("all", over, term("le", B.ZERO, small)))
    return B.le(term("product", over, small), term("product", over, large))


@rule("Cauchy–Schwarz", 1)
def discriminant(nf: Normaliser, every: Term, a: Term, b: Term, c: Term) -> Term:
    """If at² + 2bt + c is never negative, b² ≤ ac."""
    require(every.op == "all" and every.args[0] is REALS and every.args[1].op == "le")
    t = B.point(REALS)
    require(not nf.poly(B.sub(_gap(every.at(t)), B.add(B.mul(a, t, t), B.mul(2, b, t), c))))
    return B.both(B.le(B.mul(b, b), B.mul(a, c)), B.le(0, a), B.le(0, c))


@rule("a maximum is attained")
def attained(nf: Normaliser, most: Term) -> Term:
    require(most.op == "max" and nf.is_proper(most))
    return B.eq(most.at(term("argmax", *most.args)), most)


@rule("a maximum is at least each value")
def bounded(nf: Normaliser, most: Term, x: Term) -> Term:
    """Over a set, the body is affine, so its hull holds nothing greater."""
    require(most.op == "max" and nf.is_proper(most))
    over = term("hull", *most.args[0].args) if most.args[0].op == "points" else most.args[0]
    return B.implies(B.TRUE if nf.contains(over, x) else B.within(x, over), B.le(most.at(x), most))


@rule("induction")
def induction(nf: Normaliser, every: Term) -> Term:
    require(every.op == "all" and every.args[0].op == "below")

    def step(t: Term) -> Term:
        known = B.both(B.lt(B.add(t, 1), every.args[0].args[0]), every.at(t))
        return B.implies(known, every.at(B.add(t, 1)))

    return B.implies(B.both(every.at(B.ZERO), B.binder("all", every.args[0], step)), every)


@rule("a batch holds no index twice", 1)
def distinct(nf: Normaliser, every: Term, batch: Term) -> Term:
    law = ranges.range_of(nf, nf.value(batch))
    require(every.op == "all" and every.args[1].op == "le" and law and law.op == "subsets")
    m, k = law.args  # type: ignore[union-attr]
    require(nf.value(every.args[0]) is B.below(m))
    drawn = B.binder("sum", B.below(k), lambda i: _gap(every.at(B.entry(batch, i))))
    return B.le(drawn, B.binder("sum", B.below(m), lambda i: _gap(every.at(i))))


@rule("what has no mean square is 0")
def vanishing(nf: Normaliser, mean: Term) -> Term:
    require(mean.op == "mean" and nf.is_proper(mean))
    square = B.binder("mean", mean.args[0], lambda x: B.mul(mean.at(x), mean.at(x)))
    chance = B.binder("mean", mean.args[0], lambda x: B.indicator(B.negated(B.eq(mean.at(x), 0))))
    return B.implies(B.le(square, 0), B.le(chance, 0))


def swapped(test: Callable[[Term], Term], s: Term, other: Callable[[Term], Term]) -> Term:
    """The sample s, with another draw at each place that passes the test."""
    places = B.below(s.args[0].args[1])
    return B.binder("array", places, lambda j: B.choose(test(j), other(j), B.entry(s, j)))


@rule("independent samples may swap draws at random")
def symmetrised(nf: Normaliser, outer: Term) -> Term:
    require(outer.op == "mean" and outer.args[0].op == "iid" and nf.is_proper(outer))
    law = outer.args[0]
    s, ghost = B.point(law), B.point(law)
    require((inner := outer.at(s)).op == "mean" and inner.args[0] is law)

    def mixed(sigma: Term) -> Term:
        def swap(a: Term, b: Term) -> Term:
            return swapped(lambda j: B.lt(B.entry(sigma, j), 0), a, lambda j: B.entry(b, j))

        return outer.at(swap(s, ghost)).at(swap(ghost, s))

    found = B.binder("mean", term("iid", B.SIGN, law.args[1]), mixed)
    return B.eq(outer, bind("mean", s, bind("mean", ghost, found)))


def differences(mean: Term, c: Term) -> Term:
    """That a new draw at place i raises what is under the expectation by at most cᵢ."""
    law = mean.args[0]
    s, i, x = (B.point(r) for r in (law, B.below(law.args[1]), ranges.support(law.args[0])))
    change = B.sub(mean.at(swapped(lambda j: B.eq(j, i), s, lambda _: x)), mean.at(s))
    return bind("all", s, bind("all", i, bind("all", x, B.le(change, B.entry(c, i)))))


@rule("bounded differences bound the moment generating function", 1, is_cited=True)
def concentration(nf: Normaliser, premise: Term, mean: Term, c: Term, rate: Term) -> Term:
    """E exp λ(f − E f) ≤ exp(λ² Σcᵢ²/8), for independent draws and any real λ."""
    require(mean.op == "mean" and mean.args[0].op == "iid" and nf.is_proper(mean))
    require(premise is differences(mean, c))
    law = mean.args[0]
    spread = B.binder("sum", B.below(law.args[1]), lambda i: B.power(B.entry(c, i), 2))
    tilted = B.binder("mean", law, lambda s: B.exp(B.mul(rate, B.sub(mean.at(s), mean))))
    return B.le(tilted, B.exp(B.mul(Fraction(1, 8), rate, rate, spread)))
