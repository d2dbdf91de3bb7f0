"""A comparison of sums, from one of their terms."""

import itertools
from collections.abc import Iterator

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.polynomials import Poly
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.spreading import ranges_of, terms_of, weights
from drotheory.verify.provers.binders.state import (
    Goal,
    Hint,
    State,
    evident,
    listed,
    ratio,
    tangent,
)


def by_its_squares(goal: Goal) -> Theorem | None:
    """What is written as a sum of squares, which may not factor again once it is multiplied out."""
    found = _of_squares(goal.state, goal.gap) if goal.op == "le" else None
    return found and goal.by(found)


def _of_squares(state: State, t: Term) -> Theorem | None:
    by = state.context.by
    if t.op == "power" and t.args[1] is B.number(2):
        return by("square", t.args[0])
    if t.op in ("sum", "mean") and state.nf.is_proper(t):
        each = _of_squares(state, t.at(x := state.point(t.args[0], t)))
        return each and state.summed(each, x)
    rest = [x for x in t.args if not state.nf.holds(B.lt(0, x))] if t.op == "mul" else []
    return _of_squares(state, rest[0]) if len(rest) == 1 else None


def as_written(goal: Goal) -> Theorem | None:
    """The author's own sums often hold what a normal form loses, such as a centred square."""
    state, nf = goal.state, goal.state.nf
    sums = (t for t in subterms(goal.gap) if t.op in ("sum", "mean") and not t.loose)
    for op, over in list(dict.fromkeys((t.op, nf.value(t.args[0])) for t in sums))[:3]:
        if not nf.is_proper(term(op, over, B.ONE)) or (op == "sum") != (over.op == "below"):
            continue
        x = state.point(over, goal.gap)
        inside, rest = _linear(nf, goal.gap, op, x)
        shares = weights(state, nf.poly(inside), x) if nf.poly(rest) else [B.ONE]
        for w in shares if inside is not B.ZERO else ():
            if found := goal.show(B.add(inside, B.mul(rest, w))):
                return goal.by(state.summed(found, x))
    return None


def _linear(nf: Normaliser, t: Term, op: str, x: Term) -> tuple[Term, Term]:
    """f and c such that t = Σ f + c."""
    if t.op == op and nf.value(t.args[0]) is x.args[0]:
        return t.at(x), B.ZERO
    if t.op == "add":
        insides, rests = zip(*(_linear(nf, y, op, x) for y in t.args), strict=True)
        return B.add(*insides), B.add(*rests)
    for k, factor in enumerate(t.args if t.op == "mul" else ()):
        inside, rest = _linear(nf, factor, op, x)
        if inside is not B.ZERO:
            others = (*t.args[:k], *t.args[k + 1 :])
            return B.mul(*others, inside), B.mul(*others, rest)
    return B.ZERO, t


def at_each_value(goal: Goal) -> Theorem | None:
    """Of an index into a short list, such as a die's faces."""
    state, gap = goal.state, P.to_term(goal.poly)
    if not (first := next(listed(state.nf, gap), None)):
        return None
    a, over = first[0], B.below(len(first[1]))
    every = B.binder("all", over, lambda x: term(goal.op, B.ZERO, replaced(gap, {a: x})))
    found = state.means.show(state, state.nf.truth(every), goal.depth)
    return found and goal.by(state.context.by("instance", state.plainly(every, found), a))


def term_by_term(goal: Goal) -> Theorem | None:
    found = (over_one_range(goal, over) for over in ranges_of(goal.state.nf, goal.poly))
    return next(filter(None, found), None)


def over_one_range(goal: Goal, over: Term) -> Theorem | None:
    x = goal.state.point(over, goal.gap)
    for h, _ in terms_of(goal.state, goal.poly, x):
        if found := goal.show(P.to_term(h)):
            return goal.by(goal.state.summed(found, x))
    return None


def pair_by_pair(goal: Goal) -> Theorem | None:
    """As in Lagrange's identity: the terms at (i, j) and at (j, i) go together."""
    state = goal.state
    for over in ranges_of(state.nf, goal.poly):
        x = state.point(over, goal.gap)
        y = state.point(over, goal.gap, x)
        for h, _ in itertools.islice(terms_of(state, goal.poly, x), 2):
            pairs = terms_of(state, h, y) if over in ranges_of(state.nf, h) else iter(())
            for g in (P.to_term(g) for g, _ in itertools.islice(pairs, 2)):
                if found := goal.show(B.add(g, replaced(g, {x: y, y: x}))):
                    return goal.by(state.summed(found, x, y))
    return None


def by_a_tangent(goal: Goal) -> Theorem | None:
    """Gibbs's way with logarithms: Σ wL ≥ Σ w(1 − exp(−L))."""
    state, nf = goal.state, goal.state.nf
    for over in ranges_of(nf, goal.poly):
        x = state.point(over, goal.gap)
        for h, _ in terms_of(state, goal.poly, x):
            for hint in _tangents(state, h):
                lower = hint.summed(x)
                if found := goal.show(P.to_term(P.minus(goal.poly, lower.poly)), cost=1):
                    return goal.by(state.context.by("added", found, lower.theorem))
    return None


def _tangents(state: State, h: Poly) -> Iterator[Hint]:
    nf = state.nf
    logs = [a for a in P.atoms(h) if a.op == "log"]
    factors = [parts[0] for a in logs if (parts := P.linear_in(h, a))]
    for c in {P.to_term(c): c for f in factors for c in (f, P.scaled(f, -1))}.values():
        if nf.signs(c) - {0} == {1}:  # a mass may be 0
            groups = [*({m: x for m, x in h.items() if (a, 1) in m} for a in logs)]
            groups.append(P.minus(h, P.total(groups)))
            shares = (ratio(nf, P.to_term(g), P.to_term(c)) for g in groups if g)
            u = nf.value(B.neg(B.add(*shares)))
            yield tangent(state, u).times(evident(state, c))


def by_a_logarithm(goal: Goal) -> Theorem | None:
    """log x ≥ 1 − 1/x, for the product x that the goal's logarithms make together."""
    logs = {m: c for m, c in goal.poly.items() if any(a.op == "log" for a, _ in m)}
    for hint in _tangents(goal.state, logs):
        rest = P.minus(goal.poly, hint.poly)
        if all(a.op not in ("log", "exp") for a in P.atoms(rest)) and (
            found := goal.show(P.to_term(rest))
        ):
            return goal.by(goal.state.context.by("added", found, hint.theorem))
    return None
