"""The known facts as patterns, to be matched with the atoms of a goal."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.logic import polynomials as P
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.ground import unknowns
from drotheory.verify.provers.binders.state import (
    Hint,
    State,
    by_rule,
    evident,
    has_binder,
)


@dataclass(frozen=True, eq=False)
class Pattern:
    """A hint, or a truth that is no comparison, which holds at every value of the free points."""

    free: tuple[Term, ...]
    fact: Hint | Theorem
    atoms: tuple[Term, ...]


def pattern(state: State, free: Iterable[Term], fact: Hint | Theorem) -> Pattern:
    nf = state.nf
    atoms = P.atoms(fact.poly) if isinstance(fact, Hint) else unknowns(nf, nf.truth(fact.truth))
    free = tuple(x for x in free if x in fact.truth.points)
    return Pattern(free, fact, tuple(sorted(atoms, key=P.order)))


def premises(state: State) -> list[Pattern]:
    if "premises" not in state.memo:
        state.memo["premises"] = found = list[Pattern]()
        for theorem in state.facts:
            with suppress(Unprovable):
                found += _opened(state, theorem, ())
    return state.memo["premises"]  # type: ignore[no-any-return]


def _both_sides(hint: Hint) -> Iterator[Hint]:
    """A bound on the size of a difference bounds it from above and from below."""
    state, sizes = hint.state, [a for a in P.atoms(hint.poly) if a.op == "abs"]
    if len(sizes) == 1 and hint.op == "le" and (u := sizes[0].args[0]).op == "add":
        parts = P.linear_in(hint.poly, sizes[0])
        if parts and state.nf.signs(parts[0]) == {-1}:
            for x in (u, B.neg(u)):
                size = by_rule(state, B.sub(sizes[0], x), "le", "size", x)
                yield hint.plus(size.scaled(P.scaled(parts[0], -1)))


def _squared(hint: Hint) -> Iterator[Hint]:
    """A bound on the root of a sum, such as a norm, bounds the sum."""
    rooted = {m: c for m, c in hint.poly.items() if any(e % 1 and has_binder(a) for a, e in m)}
    is_root = all(e % 1 in (0, 0.5) and a.op != "exp" for m in rooted for a, e in m)
    if len(rooted) == 1 and is_root and hint.op != "eq" and len(hint.poly) == 2:
        twice = P.scaled(rooted, -2)
        if -1 not in hint.state.nf.signs(twice):
            yield hint.times(hint.plus(evident(hint.state, twice)))


def _opened(state: State, theorem: Theorem, free: tuple[Term, ...]) -> Iterator[Pattern]:
    nf, truth = state.nf, state.nf.truth(theorem.truth)
    if truth.op in ("le", "lt", "eq"):
        hint = Hint(state, nf.poly(truth.args[1]), truth.op, lambda: theorem)
        yield from (pattern(state, free, x) for x in (hint, *_both_sides(hint), *_squared(hint)))
    elif truth.op == "and":
        for part in truth.args:
            yield from _opened(state, state.plainly(part, theorem), free)
    elif truth is not B.TRUE:
        yield pattern(state, free, theorem)
    if truth.op == "all" and truth.args[0].op != "arrays" and nf.is_inhabited(truth.args[0]):
        x = state.point(truth.args[0], truth, *free, letter="g")
        case = state.context.by("instance", state.plainly(truth, theorem), x)
        yield from _opened(state, case, (*free, x))
