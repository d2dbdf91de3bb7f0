"""Symmetrisation: two samples of one law swap draws at random, and so bring in signs."""

from collections.abc import Iterator
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, bind, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.sums import closed
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.bounding import linked
from drotheory.verify.provers.binders.state import Goal, Hint, State
from drotheory.verify.provers.binders.unwrapping import slope_signs


def by_symmetry(goal: Goal) -> Theorem | None:
    """Where the goal has signs too. A maximum over both samples is split into one for each."""
    state, nf = goal.state, goal.state.nf
    has_signs = B.SIGN in subterms(goal.gap)
    for pair in _pairs(goal.gap) if goal.depth and has_signs else ():
        equal = state.context.by("symmetrised", pair)
        f, points = equal.truth.args[1], list[Term]()
        for _ in range(3):
            points.append(state.point(f.args[0], pair, *points, letter="s"))
            f = f.at(points[-1])
        f = nf.value(f)
        for most in (B.add(*(_without(state, f, s) for s in points[:2])), f):
            if state.means.is_false(state, B.le(f, most)):
                continue
            bound = closed(points, most)
            if easier := goal.show(replaced(goal.gap, {pair: bound}), 1):
                prove = partial(_bounded, state, equal, term("le", f, most), points, goal.depth)
                return linked(goal, easier, Hint(state, nf.poly(B.sub(bound, pair)), "le", prove))
    return None


def by_a_ghost_sample(goal: Goal) -> Theorem | None:
    """E sup (f − E f) is at most the expected supremum of f less its value on a second sample."""
    state, nf = goal.state, goal.state.nf
    if not goal.depth or B.SIGN not in subterms(goal.gap) or any(_pairs(goal.gap)):
        return None
    for a in (a for a in goal.atoms if a.op == "mean" and a.args[0].op == "iid"):
        if B.SIGN not in subterms(a) and slope_signs(nf, goal.poly, a) == {-1}:
            s = state.point(a.args[0], a, letter="s")
            z = state.point(a.args[0], a, s, letter="s")
            ghost = closed([s, z], _less_a_copy(state, a.at(s), s, z))
            gap = replaced(P.to_term(goal.poly), {a: ghost})
            if easier := goal.show(gap, 1):
                prove = partial(state.means.show, state, term("le", a, ghost), goal.depth)
                return linked(goal, easier, Hint(state, nf.poly(B.sub(ghost, a)), "le", prove))
    return None


def _less_a_copy(state: State, f: Term, s: Term, z: Term) -> Term:
    if f.op == "max":
        x = state.point(f.args[0], f, z)
        return bind("max", x, _less_a_copy(state, f.at(x), s, z))
    if f.op == "abs":
        return term("abs", _less_a_copy(state, f.args[0], s, z))
    return B.sub(f, replaced(f, {s: z}))


def _pairs(gap: Term) -> Iterator[Term]:
    for t in subterms(gap):
        if t.op == "mean" and t.args[1].op == "mean" and not t.loose:
            law = t.args[0]
            if law is t.args[1].args[0] and law.op == "iid" and law.args[0] is not B.SIGN:
                yield t


def _without(state: State, f: Term, s: Term) -> Term:
    """A guess: f with no term that reads the sample s, within maxima and bars too."""
    if s not in f.points:
        return f
    if f.op == "max":
        x = state.point(f.args[0], f)
        return bind("max", x, _without(state, state.nf.value(f.at(x)), s))
    if f.op in ("abs", "add", "mul"):
        return P.to_term(state.nf.poly(term(f.op, *(_without(state, g, s) for g in f.args))))
    return B.ZERO


def _bounded(
    state: State, equal: Theorem, each: Term, points: list[Term], depth: int
) -> Theorem | None:
    found = state.means.show(state, each, depth)
    mixed = state.plainly(term("le", *equal.truth.args), equal)
    return found and state.context.by("added", mixed, state.summed(found, *points))
