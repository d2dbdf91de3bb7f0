"""`v.forall`: a domain's own way to make a variable, with a bound point for that variable."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import Role
from drotheory.verify.kernel.formula.terms import Term, term
from drotheory.verify.kernel.reader.effects import without_effects
from drotheory.verify.kernel.reader.formula import axes, scene, turns
from drotheory.verify.kernel.reader.formula.draws import Law
from drotheory.verify.kernel.reader.formula.purity import seen
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import Kind, is_infinite, numbers, scalar
from drotheory.verify.kernel.reader.formula.values import Relation, truth_of
from drotheory.verify.kernel.reader.formula.variables import Variable
from drotheory.verify.language.copies import as_it_stands
from drotheory.verify.language.domains.base import Domain

_DOMAINS = "v.forall has a formula over numbers, arrays, choices, a law, points(P) and hull(P)"


class Bound(Variable):
    """Its range always has points. What else the domain asks of it becomes a guard."""

    def __init__(self, admit: Callable[[object], object]) -> None:
        super().__init__("", admit)
        self.point: Term | None = None
        self.options: Sequence[Any] = ()
        #: What its range says of it, and what must be said besides.
        self.facts, self.guards = list[Term](), list[Term]()

    def term(self, *_: object, **__: object) -> NoReturn:
        refuse(_DOMAINS)

    def state(self, truth: Term, role: Role = Role.DOMAIN) -> None:
        self.guards.append(truth)

    def inside(self, over: Term) -> Term:
        if self.point is not None:
            refuse(_DOMAINS)
        self.point = B.point(over)
        return self.point

    def boxed(
        self, shape: axes.Shape, lo: object, hi: object, attribute: str, is_whole: bool
    ) -> Term:
        a, b = (_end(x, side, is_whole) for x, side in ((lo, -1), (hi, 1)))
        is_finite = "infinity" not in (a.op, b.op)
        has_points = not is_finite or scene.is_evident(B.le(a, b))
        over = term("integers" if is_whole else "reals", a, b if has_points else B.infinity(1))
        if is_whole and is_finite and has_points and a is B.ZERO and not b.points:
            over = B.below(axes.length(B.add(b, 1)))
        for axis in reversed(shape):
            over = term("arrays", over, axes.size(axis))
        x = self.inside(over)
        above, below = self.between(x, shape, lo, hi)
        self.facts.append(above)
        (self.facts if has_points else self.guards).append(below)
        return x

    def one_of(self, options: Sequence[object]) -> None:
        self.options = [*map(self._admit, options)]


def _end(x: Any, side: int, is_whole: bool) -> Term:
    if is_infinite(x) and x * side > 0:
        return B.infinity(side)
    if is_whole and numbers(x).kind is not Kind.WHOLE:
        refuse("the ends of v.integers must be whole numbers")
    return numbers(x).at()


def forall(domain: object, f: Any) -> Relation:
    place, bound = scene.place(), Bound(scene.active.get().admit)
    if isinstance(domain, Law):
        value = domain.value(bound.inside(domain.over))
    elif isinstance(domain, Domain):
        value = domain.symbolic(bound)
    else:
        refuse(_DOMAINS)

    def at_the_point() -> Any:
        scene.active.get().frames[-1].learn(B.both(*bound.facts))
        return scalar(truth_of(seen(seen(f)(value))), Kind.TRUTH)

    with scene.skipping("a premise within v.forall has no formula: write `if`, and give [] else"):
        if bound.point is None:
            at = without_effects(seen(f), "forall")
            said = [truth_of(seen(at(as_it_stands(x)))) for x in bound.options]
            return Relation(B.both(*said), place)
        guard = B.both(*bound.guards)
        found = turns.at_arbitrary([bound.point], at_the_point, guard)
    return Relation(axes.closed("all", [bound.point], B.implies(guard, found.at())), place)
