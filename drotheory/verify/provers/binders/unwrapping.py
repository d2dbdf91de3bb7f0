"""Steps that bring a sum or a maximum out from under a function, and lose nothing."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.polynomials import Poly
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.provers.binders.state import Goal, State, has_binder

#: A square with more terms than this leads nowhere, and slowly.
MOST_SQUARED = 30


def slope_signs(nf: Normaliser, p: Poly, a: Term) -> set[int]:
    """The signs of the change in p as the atom rises, as far as that is plain."""
    found = set[int]()
    slope, rest = P.linear_in(p, a) or ({}, p)
    is_plain = len(slope) > 1 and not any(_through(nf, b, a) for b in P.atoms(slope))
    if is_plain and len(signs := nf.signs(slope) - {0}) == 1:  # though its terms differ in sign
        found, p = set(signs), rest
    for m, c in p.items():
        for b, e in m:
            inner = {1} if b is a else _through(nf, b, a)
            if inner:
                others = nf.signs({m - {(b, e)}: c * e}) - {0}
                own = {1} if e % 2 == 1 else nf.atom_signs(b) - {0}
                found |= {x * y * z for x in inner for y in others for z in own}
    return found


def _through(nf: Normaliser, f: Term, a: Term) -> set[int]:
    if f.op in ("exp", "log", "add", "mul"):
        return slope_signs(nf, nf.poly(f if f.op in ("add", "mul") else f.args[0]), a)
    if f.op == "if" and f.args[0].op == "le":
        return slope_signs(nf, nf.poly(f.args[0].args[1]), a)
    return {1, -1} if f.op in ("abs", "power") and slope_signs(nf, nf.poly(f.args[0]), a) else set()


def lossless(goal: Goal) -> Callable[[], Theorem | None] | None:
    """The way on, if the goal wants a maximum or the size of a sum to be small."""
    nf = goal.state.nf
    for a in goal.atoms:
        is_open = a.op == "max" and nf.is_proper(a)
        if (is_open or (a.op == "abs" and has_binder(a))) and slope_signs(nf, goal.poly, a) == {-1}:
            return partial(_at_the_maximiser if is_open else _by_both_signs, goal, a)
    return None


def _at_the_maximiser(goal: Goal, most: Term) -> Theorem | None:
    by = goal.state.context.by
    same = by("substituted", by("attained", most), P.to_term(goal.poly))
    found = goal.show(same.truth.args[0])
    return found and goal.by(by("added", found, same))


def _by_both_signs(goal: Goal, size: Term) -> Theorem | None:
    context, u, cases = goal.state.context, size.args[0], []
    for side, case in ((1, B.le(0, u)), (-1, B.lt(u, 0))):
        if not (found := goal.show(replaced(P.to_term(goal.poly), {size: B.mul(side, u)}))):
            return None
        inner = context.knowing(context.suppose(case))
        cases.append(context.discharge(inner.conclude(goal.truth, [found]), case))
    return goal.by(*cases)


def by_cases(state: State, truth: Term, test: Term, depth: int) -> Theorem | None:
    found = []
    for case in (test, B.negated(test)):
        if not (theorem := state.means.show(state.supposing(case), truth, depth)):
            return None
        found.append(state.context.discharge(theorem, case))
    return state.plainly(truth, *found)


def by_each_sign(goal: Goal) -> Theorem | None:
    """Of an absolute value, or of a test."""
    for a in goal.atoms:
        if a.op in ("abs", "if") and goal.depth:
            test = B.le(0, a.args[0]) if a.op == "abs" else a.args[0]
            return by_cases(goal.state, goal.truth, test, goal.depth - 1)
    return None


def _sides(goal: Goal) -> Iterator[tuple[Poly, Poly]]:
    """Ways to write the gap as large − small."""
    p, nf = goal.poly, goal.state.nf
    large = {m: c for m, c in p.items() if -1 not in nf.signs({m: c})}
    yield large, P.minus(large, p)
    for a in P.atoms(p):
        if rooted := {m: c for m, c in p.items() if dict(m).get(a, 0) % 1 == Fraction(1, 2)}:
            yield rooted, P.minus(rooted, p)
            yield P.minus(p, rooted), P.scaled(rooted, -1)


def _roots(p: Poly) -> int:
    return sum(any(e.denominator > 1 and a.op != "exp" for a, e in m) for m in p)


def by_squaring(goal: Goal) -> Theorem | None:
    state, nf, tried = goal.state, goal.state.nf, []
    for large, small in _sides(goal) if _roots(goal.poly) and goal.op != "eq" else ():
        squared = P.minus(nf.times(large, large), nf.times(small, small))
        is_simpler = _roots(squared) < _roots(goal.poly) and len(squared) <= MOST_SQUARED
        if large and small and is_simpler and squared not in tried:
            sign = term("le", B.ZERO, P.to_term(large))
            if not state.means.is_false(state, sign):
                tried.append(squared)
                found = goal.show(P.to_term(squared))
                if found and (is_positive := goal.show(P.to_term(large), op="le")):
                    return goal.by(found, state.context.by("roots", is_positive, P.to_term(small)))
    return None


def by_exponentials(goal: Goal) -> Theorem | None:
    """Of both sides, where the logarithm of a sum is a term."""
    nf = goal.state.nf
    for a in P.atoms(goal.poly):
        parts = P.linear_in(goal.poly, a) if a.op == "log" and has_binder(a) else None
        if parts and len(signs := nf.signs(parts[0])) == 1 and 0 not in signs:
            gap = nf.poly(B.div(P.to_term(goal.poly), B.mul(min(signs), P.to_term(parts[0]))))
            large = {m: c for m, c in gap.items() if c > 0}
            return _by_rising(goal, P.to_term(P.minus(large, gap)), P.to_term(large), to_exp=True)
    return None


def is_of_exponentials(goal: Goal) -> bool:
    """With no sum or logarithm above which a premise might bound as it stands."""
    has_raised = any(a.op == "log" and has_binder(a) for a in goal.atoms)
    return all(a.op == "exp" for a in P.atoms(goal.poly)) and not has_raised


def by_logarithms(goal: Goal) -> Theorem | None:
    """Of both sides, where each is one positive term."""
    nf, (large, small) = goal.state.nf, next(_sides(goal))
    has_exp = any(a.op == "exp" for a in P.atoms(goal.poly))
    if has_exp and len(large) == len(small) == 1 and nf.signs(large) == nf.signs(small) == {1}:
        return _by_rising(goal, B.log(P.to_term(small)), B.log(P.to_term(large)), to_exp=False)
    return None


def _by_rising(goal: Goal, small: Term, large: Term, *, to_exp: bool) -> Theorem | None:
    gap = B.sub(B.exp(large), B.exp(small)) if to_exp else B.sub(large, small)
    found = goal.show(goal.state.nf.value(gap)) if goal.op != "eq" else None
    return found and goal.by(found, goal.state.context.by("rises", small, large))


def without_a_weight(goal: Goal) -> Theorem | None:
    """A common factor that is not negative."""
    state, nf = goal.state, goal.state.nf
    shared = [(a, e) for a, e in P.common(goal.poly) if e > 0 and -1 not in nf.atom_signs(a)]
    shared = [(a, e) for a, e in shared if a.op != "if"]
    if not shared or goal.op == "lt" or len(goal.poly) < 2:
        return None
    less = frozenset(shared)
    rest = {
        frozenset((a, P.tidy(e - dict(less).get(a, 0))) for a, e in m if (a, e) not in less): c
        for m, c in goal.poly.items()
    }
    if found := goal.show(P.to_term(rest)):
        sign = state.plainly(term("le", B.ZERO, P.product_term(less)))
        return goal.by(state.context.by("product", sign, found))
    return None
