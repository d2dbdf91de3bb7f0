"""A goal as a positive combination of facts, each times a monomial and perhaps under a sum.

Working back from each monomial that has to be cancelled gives the candidates, and a linear program
chooses among them. The combination is then made exact, and checked by its normal form.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce

import numpy as np
from flint import fmpq, fmpq_mat
from scipy.optimize import linprog
from scipy.sparse import coo_array

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.polynomials import Monomial, Poly
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.ground import exponent
from drotheory.verify.provers.binders.library import Library
from drotheory.verify.provers.binders.state import (
    Goal,
    Hint,
    State,
    by_rule,
    evident,
    has_binder,
    tangent,
)

MOST_HINTS, MOST_OPENED, MOST_WANTED, MOST_PAIRED = 500, 3, 60, 12
SOLVE_WORK = 300
#: The least weight that a strict goal gives to what is strict.
STRICT = 1e-4


def quotient(nf: Normaliser, m: Monomial, f: Monomial, *, freely: bool = False) -> Poly | None:
    """m/f, if it is a monomial. Only a positive atom gets a new negative exponent."""
    powers = dict(m)
    for a, e in f:
        if a.op == "abs" and a not in powers and powers.get(a.args[0], 0) >= 2:
            powers[a.args[0]] -= 2
            powers[a] = 2
        left = powers.get(a, 0) - e
        is_new = left < 0 <= powers.get(a, 0)
        if is_new and not (nf.atom_signs(a) == {1} and (freely or a.op != "entry")):
            return None
        powers[a] = left
    return nf.times(*(nf.raised(a, e) for a, e in powers.items()))


def openings(
    state: State, m: Monomial, points: tuple[Term, ...] = ()
) -> Iterator[tuple[Monomial, tuple[Term, ...]]]:
    """The monomial itself, and what it is the sum of over some points."""
    nf = state.nf
    yield m, points
    for a, e in P.factors(m) if len(points) < MOST_OPENED else ():
        if e >= 1 and (not points or points[-1] in a.points):
            rest = nf.times({m - {(a, e)}: Fraction(1)}, nf.raised(a, e - 1))
            for view in nf.views(a):
                x = state.point(view.args[0], P.product_term(m), *points)
                inner = nf.times(rest, nf.poly(view.at(x)))
                if list(inner.values()) == [1]:
                    yield from openings(state, next(iter(inner)), (*points, x))


class Candidates:
    def __init__(self, library: Library, extra: Sequence[Hint] = (), opens: bool = True) -> None:
        self._opens = opens
        self._library, self._state, self._nf = library, library.state, library.state.nf
        self._extra = extra
        self.hints: dict[Term, Hint] = {}
        self._done: set[tuple[Monomial, int]] = set()

    def widen(self, wanted: Sequence[tuple[Monomial, int]]) -> list[tuple[Monomial, int]]:
        """Add the hints with these monomials and signs. Returns those that they call for."""
        more: dict[tuple[Monomial, int], None] = {}
        for m, sign in [w for w in wanted if w not in self._done][:MOST_WANTED]:
            self._done.add((m, sign))
            for hint in self.having(m, sign):
                if len(self.hints) < MOST_HINTS and self.add(hint):
                    more |= dict.fromkeys(needs(P.scaled(hint.poly, -1)))
        return sorted((w for w in more if w not in self._done), key=lambda w: self._is_slack(*w))

    def _is_slack(self, m: Monomial, sign: int) -> bool:
        return -sign not in self._nf.signs({m: Fraction(1)})

    def add(self, hint: Hint) -> bool:
        self._nf.spend(2 + 2 * len(hint.poly))
        key = term(hint.op, B.ZERO, P.to_term(P.scaled(hint.poly, 1 / P.content(hint.poly))))
        return bool(hint.poly) and self.hints.setdefault(key, hint) is hint

    def having(self, m: Monomial, sign: int) -> Iterator[Hint]:
        for inner, points in openings(self._state, m) if self._opens else [(m, ())]:
            for hint in self._at_a_point(inner, sign, points):
                with suppress(Unprovable):
                    yield hint.summed(*points) if points else hint

    def _facts(self, m: Monomial, points: tuple[Term, ...]) -> list[Hint]:
        atoms = [a for a, _ in P.factors(m) if not points or points[-1] in a.points]
        found = [hint for a in atoms for hint in self._library.hints(a, points)]
        found += [
            x for x in self._extra if not points and not set(atoms).isdisjoint(P.atoms(x.poly))
        ]
        return list(dict.fromkeys(found))

    def _at_a_point(self, m: Monomial, sign: int, points: tuple[Term, ...]) -> Iterator[Hint]:
        state, nf, atoms = self._state, self._nf, {a for a, _ in m}
        facts = self._facts(m, points)
        if (u := exponent(m)) is not None:
            facts.append(tangent(state, u))
        for fact in facts:
            for f, c in fact.poly.items():
                if atoms.isdisjoint(
                    a.args[0] if a.op == "abs" and a not in atoms else a for a, _ in f
                ):
                    continue
                if q := quotient(nf, m, f):
                    q = P.scaled(q, sign if c > 0 else -sign)
                    if fact.op == "eq" or -1 not in nf.signs(q):
                        yield fact.scaled(q)
                    elif 1 in nf.signs(q):
                        yield from self._by_size(fact, q)
        if len(nf.signs({m: Fraction(1)}) - {0}) > 1 and not has_binder(P.product_term(m)):
            x = B.mul(-sign, P.product_term(m))
            yield by_rule(state, B.sub(term("abs", x), x), "le", "size", x)

    def _by_size(self, fact: Hint, q: Poly) -> Iterator[Hint]:
        """From |u| − u, for a factor of no fixed sign: |qu| − qu."""
        for a in P.atoms(fact.poly):
            for u in (a.args[0], B.neg(a.args[0])) if a.op == "abs" else ():
                if fact.poly == self._nf.poly(B.sub(a, u)):
                    x = B.mul(P.to_term(q), u)
                    yield by_rule(self._state, B.sub(term("abs", x), x), "le", "size", x)

    def products(self, m: Monomial, sign: int, pool: set[Term]) -> Iterator[Hint]:
        """Of two facts, where that brings in no other sum than those of the pool."""
        nf = self._nf
        for inner, points in openings(self._state, m):
            facts = [f for f in self._facts(inner, points) if f.op != "eq" and 1 < len(f.poly) < 6]
            for a, b in itertools.combinations(facts[:10], 2):
                both = a.times(b)
                for f, c in both.poly.items():
                    q = quotient(nf, inner, f, freely=True)
                    if q and -1 not in nf.signs(q := P.scaled(q, sign if c > 0 else -sign)):
                        with suppress(Unprovable):
                            hint = both.scaled(q).summed(*points)
                            if pool.issuperset(
                                x for x in P.atoms(hint.poly) if x.op in ("sum", "mean")
                            ):
                                yield hint


def needs(p: Poly) -> list[tuple[Monomial, int]]:
    return [(m, 1 if p[m] > 0 else -1) for m in P.monomials(p) if m]


def _written_tangents(goal: Goal) -> Iterator[Hint]:
    """A normal form parts the exponential of a sum, or the logarithm of a product."""
    for t in (t for t in subterms(goal.gap) if t.op in ("exp", "log") and not t.loose):
        if len(goal.state.nf.poly(u := t.args[0] if t.op == "exp" else t)) > 1:
            yield tangent(goal.state, u)


def by_combining(
    goal: Goal, rounds: int, extra: Sequence[Hint] = (), *, pairs: bool = False, opens: bool = True
) -> Theorem | None:
    library = Library(goal.state, P.to_term(goal.poly))
    library.meet(goal.atoms)
    extra = [*extra, *_written_tangents(goal)]
    candidates, wanted = Candidates(library, extra, opens), needs(goal.poly)
    for hint in extra:
        candidates.add(hint)
    for turn in range(rounds):
        wanted, last = candidates.widen(wanted), wanted
        pool = {a for hint in candidates.hints.values() for a in P.atoms(hint.poly)}
        for m, sign in last[:MOST_PAIRED] if pairs and turn < 2 else ():
            for hint in candidates.products(m, sign, pool.union(goal.atoms)):
                candidates.add(hint)
        if found := combined(goal, list(candidates.hints.values())):
            return found
        if not wanted:
            break
    return None


def combined(goal: Goal, hints: Sequence[Hint]) -> Theorem | None:
    state, nf = goal.state, goal.state.nf
    hints = [x for x in hints if goal.op != "eq" or x.op == "eq"]
    hints += [x.scaled(P.constant(-1)) for x in hints if x.op == "eq"]
    rows = list(dict.fromkeys([P.UNIT, *goal.poly, *(m for x in hints for m in x.poly)]))
    for m, side in itertools.product(rows, (1, -1) if goal.op != "eq" else ()):
        if -1 not in nf.signs(p := {m: Fraction(side)}):
            hints.append(evident(state, p))
    state.means.work.spend(SOLVE_WORK + 2 * len(hints))
    weights = _weights(goal, hints, {m: i for i, m in enumerate(rows)}) if hints else None
    if weights is None:
        return None
    with suppress(Unprovable):
        parts = [x.scaled(P.constant(c)).theorem for x, c in weights if c]
        return goal.by(*[reduce(lambda a, b: state.context.by("added", a, b), parts)][: len(parts)])
    return None


def _weights(
    goal: Goal, hints: list[Hint], rows: dict[Monomial, int]
) -> list[tuple[Hint, Fraction]] | None:
    cells = [(rows[m], j, float(c)) for j, x in enumerate(hints) for m, c in x.poly.items()]
    i, j, values = zip(*cells, strict=True)
    target = [goal.poly.get(m, Fraction(0)) for m in rows]
    strict = {"A_ub": [[-float(x.op == "lt") for x in hints]], "b_ub": [-STRICT]}
    answer = linprog(
        [len(x.poly) - 0.9 for x in hints],
        A_eq=coo_array((values, (i, j)), (len(rows), len(hints))),
        b_eq=np.array(target, float),
        method="highs-ds",
        **(strict if goal.op == "lt" else {}),
    )
    if not answer.success or not (used := [k for k, x in enumerate(answer.x) if x > 1e-10]):
        return None
    columns = [*([hints[k].poly.get(m, Fraction(0)) for m in rows] for k in used), target]
    weights = _exactly(columns, [Fraction(answer.x[k]).limit_denominator(10**6) for k in used])
    is_sound = weights is not None and min(weights) >= 0
    return list(zip((hints[k] for k in used), weights or (), strict=True)) if is_sound else None


def _exactly(columns: list[list[Fraction]], guess: list[Fraction]) -> list[Fraction] | None:
    """The weights of the other columns that give the last. Any that are free keep their guess."""
    matrix = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in c] for c in columns]).transpose()
    reduced, rank = matrix.rref()
    for row in reversed(reduced.tolist()[:rank]):
        *left, right = (Fraction(int(x.p), int(x.q)) for x in row)
        if (pivot := next((k for k, x in enumerate(left) if x), None)) is None:
            return None
        guess[pivot] = right - sum(
            x * w for x, w in zip(left[pivot + 1 :], guess[pivot + 1 :], strict=True)
        )
    return guess
