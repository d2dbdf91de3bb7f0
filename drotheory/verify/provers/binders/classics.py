"""Hints by Cauchy–Schwarz and by Jensen, for the sums that a goal has."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.polynomials import Poly
from drotheory.verify.kernel.logic.ranges import REALS
from drotheory.verify.kernel.logic.sums import closed
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.combining import openings, quotient
from drotheory.verify.provers.binders.ground import exponent
from drotheory.verify.provers.binders.library import Library
from drotheory.verify.provers.binders.spreading import weights
from drotheory.verify.provers.binders.state import (
    Goal,
    Hint,
    State,
    evident,
    hoped,
    places,
    tangent,
)

MOST_ROOTS, MOST_MINORS = 14, 24
Points = tuple[Term, ...]


def sums_in(p: Poly) -> set[Term]:
    return {a for a in P.atoms(p) if a.op in ("sum", "mean")}


def pool_of(goal: Goal) -> list[Term]:
    """The sums of the goal, and of the premises."""
    facts = Library(goal.state, P.to_term(goal.poly)).at_the_places()
    stated = (a for fact in facts if isinstance(fact, Hint) for a in P.atoms(fact.poly))
    return [a for a in dict.fromkeys([*goal.atoms, *stated]) if a.op in ("sum", "mean")]


def bodies(goal: Goal, pool: Sequence[Term]) -> dict[Points, list[Poly]]:
    """What is summed, by the points that it is summed over: in normal form, and as written."""
    state, nf, found = goal.state, goal.state.nf, dict[Points, list[Poly]]()
    names: dict[tuple[int, Term], Term] = {}

    def note(body: Term, points: Points) -> None:
        for order in itertools.islice(itertools.permutations(points), 2):
            named = tuple(
                names.setdefault((k, x.args[0]), state.point(x.args[0], goal.gap, letter="jkl"[k]))
                for k, x in enumerate(order)
            )
            p = nf.poly(replaced(body, dict(zip(order, named, strict=True))))
            if p not in found.setdefault(named, []):
                found[named].append(p)

    for a in pool:
        for m, points in openings(state, frozenset([(a, 1)])):
            if points and not any(x.args[0].points & set(points) for x in points):
                note(P.product_term(m), points)
    for t in [*subterms(goal.gap), *_gathered(goal)]:
        if t.op in ("sum", "mean") and not t.loose and nf.is_proper(t):
            over = nf.value(t.args[0])
            x = state.point(B.below(over.args[0]) if over.op == "weighted" else over, goal.gap)
            note(B.mul(t.at(x), B.entry(over.args[1], x) if over.op == "weighted" else 1), (x,))
    return found


def _gathered(goal: Goal) -> Iterator[Term]:
    """Sums with one range and one factor, as one sum again: it may be of a square."""
    nf, groups = goal.state.nf, dict[tuple[Term, int, P.Monomial], list[Term]]()
    for k, p in enumerate([goal.poly, *(nf.poly(a) for a in goal.atoms if a.op == "add")]):
        for m in P.monomials(p):
            for a in (a for a, e in P.factors(m) if a.op == "sum" and e == 1):
                groups.setdefault((a.args[0], k, m - {(a, 1)}), []).append(B.mul(p[m], a.args[1]))
    for (over, *_), parts in groups.items():
        if len(parts) > 2:
            yield term("sum", over, B.add(*parts))


def _root(nf: Normaliser, p: Poly, points: Points) -> Poly | None:
    """A polynomial whose square is a fixed multiple of p."""
    parts = []
    for f, n in P.factored(p)[1] if p else ():
        if P.to_term(f).points.isdisjoint(points):
            continue
        if n % 2 and -1 in nf.signs(f):
            return None
        parts.append(B.power(P.to_term(f), Fraction(n) / 2))
    return nf.poly(B.mul(*parts))


class Gram:
    """Inner products Σ fg, over some points."""

    def __init__(
        self, goal: Goal, points: Points, summed: list[Poly], pool: set[Term], loosely: bool
    ) -> None:
        """Loosely, they may bring in sums that are not of the pool."""
        self._loosely = loosely
        self._goal, self._points, self._pool, self._nf = goal, points, pool, goal.state.nf
        nf, (x, *others) = self._nf, points
        units = weights(goal.state, P.total(summed), x) if not others else [B.ONE]
        self._units = [r for w in units if (r := _root(nf, nf.poly(w), points))]
        roots = [*self._units, *filter(None, (_root(nf, p, points) for p in summed))]
        for p, r in itertools.product(summed, list(roots)):
            if len(p) == len(r) == 1 and (q := quotient(nf, *p, *r, freely=True)):
                is_plain = loosely and all(e == 1 for m in q for _, e in m)
                roots += [q] * (is_plain or self._is_known(q, q))
        for t in places(P.to_term(goal.poly)) if x.args[0].op == "below" and not others else ():
            if t.sort == x.sort and nf.contains(x.args[0], t):
                roots.append(nf.poly(B.indicator(B.eq(x, t))))
        self._roots = list({P.to_term(r): r for r in roots}.values())[:MOST_ROOTS]

    def _inner(self, f: Poly, g: Poly) -> Poly:
        return self._nf.poly(closed(self._points, P.to_term(self._nf.times(f, g))))

    def _is_known(self, f: Poly, g: Poly) -> bool:
        with suppress(Unprovable):
            return self._pool >= sums_in(self._inner(f, g))
        return False

    def minors(self) -> Iterator[Hint]:
        nf = self._nf
        for f, g in itertools.combinations(self._roots, 2):
            is_known = self._is_known(f, g)
            if not is_known and not self._loosely:
                continue
            yield self._minor(f, g)
            for u in self._units if is_known else ():
                if u not in (f, g) and self._is_known(u, f) and self._is_known(u, g):
                    size = self._inner(u, u)
                    centred = (
                        P.minus(nf.times(size, h), nf.times(self._inner(u, h), u)) for h in (f, g)
                    )
                    yield self._minor(*centred)

    def _minor(self, f: Poly, g: Poly) -> Hint:
        state, nf = self._goal.state, self._nf
        a, b, c = self._inner(f, f), self._inner(f, g), self._inner(g, g)

        def prove() -> Theorem:
            t = state.point(REALS, self._goal.gap, letter="t")
            square = state.context.by("square", B.add(B.mul(P.to_term(f), t), P.to_term(g)))
            every = state.context.generalise(state.summed(square, *self._points), t)
            return state.context.by("discriminant", every, *map(P.to_term, (a, b, c)))

        return Hint(state, nf.primitive(P.minus(nf.times(a, c), nf.times(b, b))), "le", prove)


def cauchy_schwarz(goal: Goal, *, loosely: bool = False) -> list[Hint]:
    pool, found = pool_of(goal), dict[Term, Hint]()
    for points, summed in bodies(goal, pool).items():
        with suppress(Unprovable):
            for hint in Gram(goal, points, summed, set(pool), loosely).minors():
                if len(hint.poly) > 1 and not set(goal.atoms).isdisjoint(P.atoms(hint.poly)):
                    found.setdefault(hint.truth, hint)
    return sorted(found.values(), key=lambda x: len(x.poly))[:MOST_MINORS]


def jensen(goal: Goal) -> Iterator[tuple[Term, Hint]]:
    """For a sum of the goal, a bound by the tangent at the mean of what a function is taken of."""
    state, nf = goal.state, goal.state.nf
    for a in goal.atoms:
        for view in nf.views(a):
            x = state.point(view.args[0], goal.gap)
            body = nf.poly(view.at(x))
            for w in weights(state, body, x) if len(body) == 1 else ():
                share, m = nf.poly(w), next(iter(body))
                f = quotient(nf, m, P.parted(next(iter(share)), x)[0]) if len(share) == 1 else None
                if f and len(f) == 1 and -1 not in nf.signs(share):
                    with suppress(Unprovable):
                        for hint in _tangents(state, next(iter(f)), w, x):
                            yield a, hint.times(evident(state, share)).summed(x)


def _tangents(state: State, m: P.Monomial, w: Term, x: Term) -> Iterator[Hint]:
    def mean(u: Term) -> Term:
        return state.nf.value(closed([x], B.mul(w, u)))

    if m and all(a.op == "exp" for a, _ in m) and (y := exponent(m)):
        yield tangent(state, B.sub(y, mean(y))).times(evident(state, state.nf.poly(B.exp(mean(y)))))
    elif len(m) == 1:
        ((a, e),) = m
        if a.op == "log" and e == 1 and state.nf.signs(state.nf.poly(u := a.args[0])) == {1}:
            yield tangent(state, B.sub(a, B.log(mean(u))))
        elif e not in (1, 2) and (e > 1 or state.nf.atom_signs(a) == {1}):
            centre = mean(a)
            line = B.add(B.power(centre, e), B.mul(e, B.power(centre, e - 1), B.sub(a, centre)))
            gap = B.mul(-1 if 0 < e < 1 else 1, B.sub(B.power(a, e), line))
            if not state.means.is_false(state, term("le", B.ZERO, gap)):
                yield hoped(state, gap)
