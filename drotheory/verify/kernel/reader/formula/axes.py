"""The axes of an array, and the binders that run over them.

No range depends on a bound variable, and none is empty. What would is a `Part` of one that is not.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeAlias

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import Role
from drotheory.verify.kernel.formula.terms import Term, bind, subterms, term
from drotheory.verify.kernel.reader.formula import linear, scene
from drotheory.verify.kernel.reader.formula.scene import refuse

Length: TypeAlias = int | Term
#: A term, or along a `Part` a tuple of one term for each of its lengths.
Index: TypeAlias = Any

#: A binder over no more listed entries than this is written out.
MOST_WRITTEN = 64


@dataclass(frozen=True, eq=False)
class Part:
    """The places of a grid at which `keeps` holds, in order: a mask, a prefix or a filter."""

    lengths: tuple[Length, ...]
    keeps: Callable[[Index], Term]
    #: If the places are known to be consecutive: the first, and how many they are.
    run: tuple[Term, Term] | None = None

    @cached_property
    def key(self) -> Term:
        """The same for parts that are written alike."""
        index, points, _ = arbitrary(self)
        return closed("all", points, self.keeps(index))


Axis: TypeAlias = Length | Part
Shape: TypeAlias = tuple[Axis, ...]


def length(n: Term) -> Length:
    """How many whole numbers are from 0 to below n. The body forks if there may be none."""
    if (n := linear.collected(n)).points:
        refuse("a length that changes from turn to turn has no formula: slice a longer array")
    if n.op == "number":
        return max(int(n.value), 0)
    return n if scene.decide(B.ge(n, 1), everywhere=True) else 0


def arbitrary(axis: Axis) -> tuple[Index, tuple[Term, ...], Term]:
    """A new index, the points in it, and whether it is on the axis."""
    if not isinstance(axis, Part):
        return (i := B.point(B.below(axis))), (i,), B.TRUE
    points = tuple(B.point(B.below(n)) for n in axis.lengths)
    return points, points, axis.keeps(points)


def closed(op: str, points: Sequence[Term], body: Term) -> Term:
    for x in reversed(points):
        body = bind(op, x, body)
    return body


def is_empty(axis: Axis) -> bool:
    return 0 in (axis.lengths if isinstance(axis, Part) else (axis,))


def size(axis: Axis) -> Term:
    if not isinstance(axis, Part):
        return B.number(axis)
    return axis.run[1] if axis.run else over("sum", [axis], lambda _: B.ONE)


def is_same(a: Axis, b: Axis) -> bool:
    if isinstance(a, Part) or isinstance(b, Part):
        return isinstance(a, Part) and isinstance(b, Part) and a.key is b.key
    return a == b or scene.is_evident(B.eq(a, b), everywhere=True)


def are_same(a: Shape, b: Shape) -> bool:
    return len(a) == len(b) and all(map(is_same, a, b))


def common(a: Axis, b: Axis) -> Axis:
    if not is_same(a, b):
        a, b = ("a selection" if isinstance(x, Part) else x for x in (a, b))  # type: ignore[assignment]
        refuse(f"the lengths {a} and {b} are not known to be equal: declare both by one size")
    return a


def broadcast(*shapes: Shape) -> Shape:
    found: list[Axis] = []
    for k in range(-max(map(len, shapes), default=0), 0):
        long = [shape[k] for shape in shapes if len(shape) >= -k and shape[k] != 1]
        found.append(reduce(common, long) if long else 1)
    return tuple(found)


def smaller(a: Term, b: Term) -> Term:
    return B.neg(larger(B.neg(a), B.neg(b)))


def larger(a: Term, b: Term) -> Term:
    if a.op == b.op == "number":
        return a if a.value >= b.value else b
    return term("larger", a, b)


_WRITTEN: dict[str, Callable[..., Term]] = {
    "sum": B.add,
    "product": B.mul,
    "all": B.both,
    "max": lambda *xs: reduce(larger, xs) if xs else B.ZERO,
    "min": lambda *xs: reduce(smaller, xs) if xs else B.ZERO,
}


def over(op: str, shape: Sequence[Axis], body: Callable[..., Term]) -> Term:
    """A sum, product, max, min or all, of a function of one index for each axis."""
    if not shape:
        return body()
    first, *others = shape

    def inner(i: Index) -> Term:
        return over(op, others, lambda *rest: body(i, *rest))

    if isinstance(first, Part):
        return _over_part(op, first, inner)
    if first not in (0, 1):
        found = inner(i := B.point(B.below(first)))
        if op == "all" and found is B.TRUE:
            return found
        if not (isinstance(first, int) and first <= MOST_WRITTEN and _is_listed(found, i)):
            return bind(op, i, found)
    return _WRITTEN[op](*(inner(B.number(k)) for k in range(first)))


def _is_listed(t: Term, i: Term) -> bool:
    entries = (x.args for x in subterms(t) if x.op == "entry")
    return any(array.op == "list" and i in index.points for array, index in entries)


def _over_part(op: str, part: Part, body: Callable[[Index], Term]) -> Term:
    if op == "all":
        return over(op, part.lengths, lambda *i: B.implies(part.keeps(i), body(i)))
    if op in ("max", "min"):  # the other extreme changes nothing, if any place is kept
        idle = over("min" if op == "max" else "max", part.lengths, lambda *i: body(i))
    else:
        idle = B.ONE if op == "product" else B.ZERO
    return over(op, part.lengths, lambda *i: B.choose(part.keeps(i), body(i), idle))


def is_evident(shape: Shape, truth: Callable[..., Term], *, everywhere: bool = False) -> bool:
    """At every index."""
    if any(map(is_empty, shape)):
        return True
    return scene.is_evident(truth(*(arbitrary(axis)[0] for axis in shape)), everywhere=everywhere)


def require(shape: Shape, truth: Callable[..., Term]) -> None:
    """What the body does next has a meaning only if this holds at every index."""
    if not is_evident(shape, truth):
        scene.add(Role.DEFINED, over("all", shape, truth))


def require_entries(shape: Sequence[Axis]) -> None:
    for axis in shape:
        if isinstance(axis, Part) and not axis.run:
            scene.add(Role.DEFINED, B.negated(over("all", [axis], lambda _: B.FALSE)))
        elif not scene.is_evident(has_some := B.ge(size(axis), 1)):
            scene.add(Role.DEFINED, has_some)
