"""Guesses that put a bound in the place of an atom, and go on if the goal still seems true."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import VECTOR, Term, bind, replaced, subterms, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.classics import jensen
from drotheory.verify.provers.binders.combining import by_combining
from drotheory.verify.provers.binders.library import Library
from drotheory.verify.provers.binders.premises import premises
from drotheory.verify.provers.binders.spreading import expectations, weights
from drotheory.verify.provers.binders.state import BOUND, Goal, Hint, State, has_binder, places
from drotheory.verify.provers.binders.unwrapping import slope_signs

MOST_POINTS, MOST_WITNESSES = 8, 3
LINK_WORK = 5_000
HALF = Fraction(1, 2)


def with_bound(goal: Goal, a: Term, hint: Hint, cost: int) -> Theorem | None:
    """The hint is linear in the atom, and so bounds it."""
    nf = goal.state.nf
    parts = P.linear_in(hint.poly, a)
    if not parts or len(signs := nf.signs(parts[0])) != 1 or 0 in signs:
        return None
    if hint.op != "eq" and not signs & slope_signs(nf, goal.poly, a):
        return None
    bound = nf.value(B.div(B.neg(P.to_term(parts[1])), P.to_term(parts[0])))
    if any(x is a for x in subterms(bound)):
        return None
    with suppress(Unprovable):
        easier = nf.value(replaced(P.to_term(goal.poly), {a: bound}))
        if found := goal.show(easier, cost):
            return _in_one_step(goal, found, a, bound, hint.theorem) or linked(goal, found, hint)
    return None


def _in_one_step(
    goal: Goal, easier: Theorem, a: Term, bound: Term, fact: Theorem
) -> Theorem | None:
    """Where the goal is linear in the atom, or in its logarithm."""
    state, by = goal.state, goal.state.context.by
    is_logged = B.log(a) in goal.atoms
    parts = P.linear_in(goal.poly, B.log(a) if is_logged else a)
    signs = state.nf.signs(parts[0]) - {0} if parts else set()
    if not parts or len(signs) != 1:
        return None
    sides = (a, bound)[:: -min(signs)]
    with suppress(Unprovable):
        step = state.plainly(term("le", *sides), fact)
        if is_logged:
            logs = [B.log(x) for x in sides]
            step = state.plainly(term("le", *logs), step, by("rises", *logs))
        slope = state.plainly(term("le", B.ZERO, B.mul(min(signs), P.to_term(parts[0]))))
        return goal.by(by("added", easier, by("product", slope, step)))
    return None


def linked(goal: Goal, easier: Theorem, hint: Hint) -> Theorem | None:
    """The goal, from a like one and the bound that joins them."""
    state = goal.state
    change = B.sub(P.to_term(goal.poly), easier.truth.args[1])
    link = Goal(state, change, "le", 0)
    found = by_combining(link, 2, [hint]) if link.poly else None
    if found:
        return goal.by(state.context.by("added", easier, found))
    if found := state.means.settle(state, goal.truth, [easier, hint], LINK_WORK / 5):
        return found
    known = state.knowing(hint.theorem)
    if found := state.means.show(known, link.truth, 0):
        return goal.by(state.context.by("added", easier, found))
    return state.means.settle(state, goal.truth, [easier, hint], LINK_WORK)


def at_other_points(goal: Goal) -> Theorem | None:
    """A maximum that the goal wants large is at least its value at any point that is about."""
    nf = goal.state.nf
    for a in goal.atoms:
        if a.op == "max" and nf.is_proper(a) and 1 in slope_signs(nf, goal.poly, a):
            for hint in _below_a_maximum(goal, a):
                if found := with_bound(goal, a, hint, 0):
                    return found
    return None


def _below_a_maximum(goal: Goal, most: Term) -> Iterator[Hint]:
    """Its values, and then their means under the weights that the goal has."""
    state, nf, over = goal.state, goal.state.nf, most.args[0]

    def at(x: Term) -> Hint:
        return Hint(
            state, nf.poly(B.sub(most, most.at(x))), "le", partial(_bounded, state, most, x)
        )

    yield from map(at, list(dict.fromkeys(_points(goal, over)))[:MOST_POINTS])
    x, terms = state.point(over, goal.gap), subterms(goal.gap) if over.op == "below" else ()
    entries = B.add(*(B.entry(t, x) for t in terms if t.op == "variable" and t.sort == VECTOR))
    for w in weights(state, nf.poly(entries), x):
        if x in w.points and nf.holds(B.le(0, w)):
            yield at(x).scaled(nf.poly(w)).summed(x)


def _points(goal: Goal, over: Term) -> Iterator[Term]:
    state, nf, gap = goal.state, goal.state.nf, P.to_term(goal.poly)
    near = list(places(gap, *(f.truth for f in state.facts[::-1])))
    if over.op not in ("points", "hull"):
        yield from (
            x for x in [*near, B.ZERO] if x.sort == B.point(over).sort and nf.contains(over, x)
        )
        return
    hull = term("hull", *over.args)
    vectors = [x for x in dict.fromkeys(subterms(gap)) if x.sort == VECTOR and not x.loose]
    vectors = [x for x in vectors if x.op in ("argmax", "point", "variable", "apply")]
    yield from (x for x in vectors if nf.contains(hull, x))
    yield from (x.truth.args[0] for x in _members(state, hull, vectors))
    i = state.point(B.below(over.args[1]), goal.gap)
    entries = [B.entry(x, i) for x in vectors if not nf.contains(hull, x)]
    for entry in [*entries, *_factors(goal.gap, i)]:
        if not state.means.is_false(state, B.within(x := bind("array", i, entry), hull)):
            yield x


def _factors(gap: Term, i: Term) -> Iterator[Term]:
    """Weights that the author wrote out, in a sum over i."""
    for t in subterms(gap):
        if t.op == "sum" and t.args[0] is i.args[0] and t.args[1].op == "mul" and not t.loose:
            yield from (f for f in t.at(i).args if f.op == "add")


def _members(state: State, hull: Term, vectors: list[Term]) -> Iterator[Theorem]:
    """The facts that put a vector in the hull, some of them made from a point of it."""
    nf = state.nf
    for fact in state.facts:
        cases = [fact]
        if fact.truth.op == "all" and fact.truth.args[0].op in ("points", "hull"):
            inside = (x for x in vectors if nf.contains(fact.truth.args[0], x))
            cases = [state.context.by("instance", fact, x) for x in inside]
        for case in cases:
            if case.truth.op == "in" and nf.value(case.truth.args[1]).args == hull.args:
                state.memo.setdefault("members", {})[case.truth.args[0]] = case
                yield case


def _bounded(state: State, most: Term, x: Term) -> Theorem | None:
    bound = state.context.by("bounded", most, x)
    if bound.truth.op != "or":
        return bound
    truth, member = B.le(most.at(x), most), bound.truth.args[0].args[0]
    found = state.memo.get("members", {}).get(x) or state.means.show(state, member, 1)
    return found and state.plainly(truth, bound, found)


def by_witnesses(goal: Goal) -> Theorem | None:
    """A premise that some maximum is large gives a point at which its body is: a net's centre."""
    state, nf, by = goal.state, goal.state.nf, goal.state.context.by
    known, inner = {nf.truth(x.truth) for x in state.facts}, state
    if not goal.depth or not any(a.op == "max" for p in premises(state) for a in p.atoms):
        return None
    found = {x for x in places(*known) if x.op == "argmax"}  # which need no witness in their turn
    facts = Library(state, P.to_term(goal.poly)).at_the_places()
    for hint in (x for x in facts if isinstance(x, Hint) and x.op != "eq"):
        if not found.isdisjoint(places(hint.truth)):
            continue
        for a in (a for a in P.atoms(hint.poly) if a.op == "max" and a not in goal.atoms):
            if nf.is_proper(a) and slope_signs(nf, hint.poly, a) == {1}:
                same = by("substituted", by("attained", a), hint.truth.args[1])
                there = nf.truth(term(hint.op, B.ZERO, same.truth.args[0]))
                if there not in known and len(inner.facts) < len(state.facts) + MOST_WITNESSES:
                    turned = state.plainly(term("eq", *same.truth.args[::-1]), same)
                    inner = inner.knowing(state.plainly(there, by("added", hint.theorem, turned)))
                break
    return None if inner is state else state.means.show(inner, goal.truth, goal.depth)


def by_premises(goal: Goal) -> Theorem | None:
    """A premise, a step or a lemma that bounds one of the goal's binders, the latest first."""
    facts = Library(goal.state, P.to_term(goal.poly)).at_the_places() if goal.depth else []
    for hint in reversed(facts):
        for a in goal.atoms if isinstance(hint, Hint) and len(hint.poly) > 1 else ():
            if _is_opaque(a) and (found := with_bound(goal, a, hint, 1)):  # type: ignore[arg-type]
                return found
    return None


def _is_opaque(a: Term) -> bool:
    return a.op in BOUND | {"apply"} or any(t.op == "iterate" for t in subterms(a))


def by_known_bounds(goal: Goal) -> Theorem | None:
    """Any fact that can be matched with one of the goal's binders, or puts one for a variable."""
    library = Library(goal.state, P.to_term(goal.poly))
    for a in sorted(goal.atoms, key=_is_opaque, reverse=True) if goal.depth else ():
        for hint in library.hints(a) if _is_opaque(a) or a.op == "variable" else ():
            if not (_is_opaque(a) or has_binder(hint.truth)):
                continue
            if found := with_bound(goal, a, hint, 1):
                return found
    return None


def by_jensen(goal: Goal) -> Theorem | None:
    for a, hint in jensen(goal) if goal.depth else ():
        if found := with_bound(goal, a, hint, 1):
            return found
    return None


def by_mean_squares(goal: Goal) -> Theorem | None:
    """Where the square does away with a bar or a root."""
    state = goal.state
    for a in goal.atoms if goal.depth else ():
        for x, inside in expectations(state, a):
            is_bent = any(b.op == "abs" or (e % 1 == HALF and b.op != "exp") for b, e in inside)
            if is_bent and slope_signs(state.nf, goal.poly, a) == {-1}:
                hint = root_mean_square(state, x, P.product_term(inside))
                if found := with_bound(replace(goal, state=hint.state), a, hint, 1):
                    return found
    return None


def root_mean_square(state: State, x: Term, g: Term) -> Hint:
    """E g ≤ √(E g²)."""
    by, mean, root = (
        state.context.by,
        bind("mean", x, g),
        B.power(bind("mean", x, B.mul(g, g)), HALF),
    )
    known = state.learning(state.summed(by("square", g), x))

    def prove() -> Theorem:
        spread = state.summed(by("square", B.sub(g, mean)), x)
        order = by("roots", known.plainly(term("le", B.ZERO, root)), mean)
        return known.plainly(B.le(mean, root), spread, order)

    return Hint(known, known.nf.poly(B.sub(root, mean)), "le", prove)
