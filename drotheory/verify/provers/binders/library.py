"""The facts that bear on an atom: premises and steps at its indices, and what defines it."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced, term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.matching import matches
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.definitions import Defining, definitions, one_term
from drotheory.verify.provers.binders.ground import unknowns
from drotheory.verify.provers.binders.premises import Pattern, pattern, premises
from drotheory.verify.provers.binders.state import (
    BOUND,
    Hint,
    State,
    by_rule,
    outer_atoms,
    places,
)

MOST_INSTANCES, MOST_PLACES = 12, 8


class Library:
    """It learns of the atoms of a goal, and of those of every fact that it hands out."""

    def __init__(self, state: State, *terms: Term) -> None:
        self.state, self._nf = state, state.nf
        self._patterns = list(premises(state))
        self._met: set[Term] = set()
        self._found: dict[Term, tuple[int, list[Hint | Theorem]]] = {}
        self.places = list(dict.fromkeys(places(*terms)))[:MOST_PLACES]
        for x in self.places:
            if x.op == "argmax":
                self.meet(P.atoms(self._nf.poly(term("max", *x.args))))
        for p in premises(state):
            self.meet((a for a in p.atoms if a.op == "max"), p.free)

    def meet(self, atoms: Iterable[Term], free: tuple[Term, ...] = ()) -> None:
        """Take in what defines these atoms, and those under their binders."""
        state, nf = self.state, self._nf
        for a in atoms:
            if a in self._met:
                continue
            self._met.add(a)
            self._patterns += (pattern(state, free, hint) for hint in definitions(state, a))
            if a.op in BOUND and nf.is_proper(a):
                over = a.args[0]
                wide = term("hull", *over.args) if over.op == "points" else over
                x = state.point(wide, a, *free, letter="g")
                if a.op == "max":
                    hint = by_rule(state, B.sub(a, a.at(x)), "le", "bounded", a, x)
                    self._patterns.append(pattern(state, (*free, x), hint))
                    self._patterns += (pattern(state, free, y) for y in _at_members(state, a))
                if a.op == "sum" and -1 not in nf.atom_signs(a):
                    hint = Hint(
                        state, nf.poly(B.sub(a, a.at(x))), "le", partial(one_term, state, a, x)
                    )
                    self._patterns.append(replace(pattern(state, (*free, x), hint), atoms=(a,)))
                self.meet(outer_atoms(nf, nf.poly(a.at(x))), (*free, x))

    def about(self, a: Term, around: Iterable[Term] = ()) -> list[Hint | Theorem]:
        """Points that the atom leaves open are taken from the goal, and from `around`."""
        self.meet([a])
        done, found = self._found.get(a, (0, []))
        known = {x.truth for x in found}
        for p in self._patterns[done:]:
            for fact in itertools.islice(self._instances(p, a, around), MOST_INSTANCES):
                if fact.truth not in known and not (isinstance(fact, Hint) and not fact.poly):
                    known.add(fact.truth)
                    found.append(fact)
        self._found[a] = len(self._patterns), found
        return found

    def at_the_places(self) -> list[Hint | Theorem]:
        """The premises, at the points of the goal."""
        patterns = [p for p in premises(self.state) if isinstance(p.fact, Hint)]
        cases = ((p, x) for p in patterns for x in self.completed(p.free, {}, self.places))
        return [self.at(p, x) for p, x in itertools.islice(cases, 4 * MOST_INSTANCES)]

    def hints(self, a: Term, around: Iterable[Term] = ()) -> list[Hint]:
        return [fact for fact in self.about(a, around) if isinstance(fact, Hint)]

    def _instances(self, p: Pattern, a: Term, around: Iterable[Term]) -> Iterator[Hint | Theorem]:
        if not p.free:
            yield from [p.fact] * (a in p.atoms)
            return
        free = frozenset(p.free)
        for b in p.atoms:
            # A set's norm bounds each of its points, and holds none of them.
            if b.op != a.op or (free.isdisjoint(b.points) and b.op not in BOUND | {"apply"}):
                continue
            for match in matches(b, a, free, {}):
                pool = list(dict.fromkeys([*around, *places(a), *self.places]))
                for values in self.completed(p.free, dict(match), pool):
                    with suppress(Unprovable):
                        yield self.at(p, values)

    def completed(
        self, free: tuple[Term, ...], values: dict[Term, Term], pool: list[Term]
    ) -> Iterator[dict[Term, Term]]:
        if not free:
            yield values
            return
        x, over = free[0], replaced(free[0].args[0], values)
        for y in [values[x]] if x in values else pool:
            if y.sort == x.sort and self._nf.contains(over, y):
                yield from self.completed(free[1:], values | {x: y}, pool)

    def at(self, p: Pattern, values: dict[Term, Term]) -> Hint | Theorem:
        context = self.state.context
        if not p.free:
            return p.fact

        def prove() -> Theorem:
            theorem = p.fact.theorem if isinstance(p.fact, Hint) else p.fact
            for x in reversed(p.free):
                theorem = context.generalise(theorem, x)
            for x in p.free:
                theorem = context.by("instance", theorem, values[x])
            return theorem

        if not isinstance(p.fact, Hint):
            return prove()
        return replace(
            p.fact, poly=self._nf.poly(replaced(p.fact.truth.args[1], values)), prove=prove
        )

    def near(self, atoms: Iterable[Term], rounds: int, most: int) -> list[Hint | Theorem]:
        """For a solver, which is told by itself what defines a function."""
        nf, seen, found = self._nf, set(waiting := list(atoms)), dict[Term, Hint | Theorem]()
        self.meet(waiting)
        for turn in range(rounds + 1):
            new = {f.truth: f for a in waiting for f in self.about(a) if f.truth not in found}
            waiting = []
            for fact in sorted(new.values(), key=lambda f: f.truth.size):
                fresh = sorted(unknowns(nf, nf.truth(fact.truth)) - seen, key=P.order)
                is_cheap = all(a.op in ("variable", "number") for a in fresh)
                is_allowed = len(seen) + len(fresh) <= most and (turn < rounds or is_cheap)
                if not isinstance(fact, Defining) and (not fresh or is_allowed):
                    found[fact.truth] = fact
                    seen.update(fresh)
                    waiting += fresh
        return list(found.values())


def _at_members(state: State, most: Term) -> Iterator[Hint]:
    """A supremum is at least its value at weights that are written out, such as equal ones."""
    for x, over in (fact.truth.args for fact in state.facts if fact.truth.op == "in"):
        if x.op == "array" and over.op == "hull" and state.nf.value(over).args == most.args[0].args:
            yield by_rule(state, B.sub(most, most.at(x)), "le", "bounded", most, x)
