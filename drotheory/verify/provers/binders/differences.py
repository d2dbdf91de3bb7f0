"""Bounded differences: how far one new draw can move a function of a sample, part by part."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import NamedTuple

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic import ranges
from drotheory.verify.kernel.logic.rules import require, swapped
from drotheory.verify.kernel.logic.sums import closed
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.ceilings import ceiling
from drotheory.verify.provers.binders.definitions import SIDE_WORK
from drotheory.verify.provers.binders.library import Library
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.state import Hint, State

DEPTH = 2


class Rise(NamedTuple):
    """A bound, and its proof, which is made only if the bound is of use."""

    most: Term
    prove: Callable[[], Theorem]


def bounded_differences(state: State, s: Term, f: Term) -> Rise:
    """An array, with a bound for each place of the sample s. Raises Unprovable if none is plain."""
    law, n = s.args[0].args
    i = state.point(B.below(n), f, letter="c") if n is not B.ONE else B.ZERO
    x = state.point(ranges.support(law), f, i, letter="c")

    def moved(at: Term) -> Term:
        return swapped(lambda j: B.eq(j, at), s, lambda _: x)

    move = Move(state, s, moved(i), s, frozenset([s, x]))
    stated = _stated(state, B.sub(replaced(f, {s: moved(i)}), f), [s, i, x])
    found = stated or move.rise(state.nf.value(f))
    place = state.point(B.below(n), f, x, letter="c") if i is B.ZERO else i
    c = bind("array", place, state.nf.value(found.most))

    def prove() -> Theorem:
        change = B.sub(replaced(f, {s: moved(place)}), f)
        every = bind("all", place, bind("all", x, B.le(change, B.entry(c, place))))
        here = state.context.generalise(state.plainly(every.at(i).at(x), found.prove()), x)
        whole = here if i is B.ZERO else state.context.generalise(here, i)
        return state.context.generalise(state.plainly(every, whole), s)

    return Rise(c, cache(prove))


def _stated(state: State, change: Term, points: list[Term]) -> Rise | None:
    """By a premise on every sample, place and new draw."""
    nf, library, (s, _, x) = state.nf, Library(state), points
    for p in premises(state):
        if [y.sort for y in p.free] == [y.sort for y in points] and isinstance(p.fact, Hint):
            values = dict(zip(p.free, points, strict=True))
            if all(nf.contains(y.args[0], z) for y, z in values.items()):
                hint = library.at(p, values)
                most = nf.value(B.add(change, hint.truth.args[1]))
                if isinstance(hint, Hint) and most.points.isdisjoint([s, x]):
                    return Rise(most, lambda: hint.theorem)  # noqa: B023
    return None


def _sure(theorem: Theorem | None) -> Theorem:
    require(theorem)
    return theorem  # type: ignore[return-value]


@dataclass(frozen=True)
class Move:
    """From `old` to `new`, as values of the sample s. No bound may hold a `free` point."""

    state: State
    s: Term
    new: Term
    old: Term
    free: frozenset[Term]

    @property
    def _back(self) -> "Move":
        return replace(self, new=self.old, old=self.new)

    def _sides(self, f: Term) -> tuple[Term, Term]:
        return replaced(f, {self.s: self.new}), replaced(f, {self.s: self.old})

    def _truth(self, f: Term, most: Term) -> Term:
        return term("le", B.sub(*self._sides(f)), most)

    def _rising(self, f: Term, most: Term, *facts: Callable[[], Theorem]) -> Rise:
        """By the sum of some facts."""

        def prove() -> Theorem:
            by = self.state.context.by
            total = reduce(lambda a, b: by("added", a, b), (fact() for fact in facts))
            return self.state.plainly(self._truth(f, most), total)

        return Rise(most, prove)

    def _is_bent(self, f: Term) -> bool:
        return any(t.op in ("max", "abs") and self.s in t.points for t in subterms(f))

    def rise(self, f: Term) -> Rise:
        """How far f, which is in normal form, can rise."""
        p = self.state.nf.poly(f)
        bent = [m for m in P.monomials(p) if self._is_bent(P.product_term(m))]
        parts = [self._of_a_product(m, p[m]) for m in bent]
        parts.append(self._directly(P.to_term({m: c for m, c in p.items() if m not in bent})))
        return self._rising(f, B.add(*(x.most for x in parts)), *(x.prove for x in parts))

    def _directly(self, f: Term) -> Rise:
        most = ceiling(self.state, B.sub(*self._sides(f)), self.free)
        require(most)
        truth = self._truth(f, most or B.ZERO)
        normal = term("le", B.ZERO, self.state.nf.value(B.sub(*truth.args[::-1])))
        return Rise(truth.args[1], lambda: _sure(self.state.means.show(self.state, normal, DEPTH)))

    def _of_a_product(self, m: P.Monomial, c: P.Exponent) -> Rise:
        state, (inside, outside) = self.state, P.parted(m, self.s)
        a, k = P.product_term(inside), B.mul(c, P.product_term(outside))
        require(a.op in ("max", "abs", "sum", "mean") and k.points.isdisjoint(self.free))
        signs = state.nf.signs(state.nf.poly(k)) - {0}
        if len(signs) != 1:
            return self._either_way(B.mul(k, a), a, term("abs", k))
        size, found = B.mul(min(signs), k), (self if 1 in signs else self._back)._of_an_atom(a)
        sign = state.plainly(term("le", B.ZERO, size))
        most = B.mul(size, found.most)
        return self._rising(
            B.mul(k, a), most, lambda: state.context.by("product", sign, found.prove())
        )

    def _either_way(self, f: Term, u: Term, size: Term) -> Rise:
        """Where f moves by at most `size` times as much as u, up or down."""
        up, down = self.rise(u), self._back.rise(u)
        truth, state = self._truth(f, most := B.mul(size, up.most)), self.state

        def prove() -> Theorem:
            return _sure(state.means.settle(state, truth, [up.prove(), down.prove()], SIDE_WORK))

        return Rise(most, prove)

    def _of_an_atom(self, a: Term) -> Rise:
        state, by = self.state, self.state.context.by
        if a.op == "abs":
            return self._either_way(a, a.args[0], B.ONE)
        y = state.point(a.args[0], a, self.new, self.old, *self.free, letter="c")
        if a.op != "max":
            each = self.rise(state.nf.value(a.at(y)))
            return self._rising(a, closed([y], each.most), lambda: state.summed(each.prove(), y))
        each = replace(self, free=self.free | {y}).rise(state.nf.value(a.at(y)))
        new, old = self._sides(a)
        best = term("argmax", *new.args)
        return self._rising(
            a,
            each.most,
            lambda: by("instance", state.context.generalise(each.prove(), y), best),
            lambda: state.plainly(B.le(new, new.at(best)), by("attained", new)),
            lambda: by("bounded", old, best),
        )
