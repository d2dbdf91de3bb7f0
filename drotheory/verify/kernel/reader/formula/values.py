"""What an arbitrary turn may give: numbers, arrays, relations, and tuples and lists of these."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced
from drotheory.verify.kernel.reader.formula import axes, scene
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.axes import Axis, Index, Part
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    ONE_BY_ONE,
    Kind,
    Symbolic,
    Tensor,
    everywhere,
    is_number,
    scalar,
    tensor,
)
from drotheory.verify.language.blame import Place

T = TypeVar("T")


class Relation(Symbolic):
    """What `v.le` and its like give."""

    what = "a relation"

    def __init__(self, truth: Term, place: Place, **sides: object) -> None:
        """One that is joined or moved has no sides."""
        self.truth, self.place, self._sides = truth, place, sides

    def attribute(self, name: str) -> Any:
        return self._sides[name] if name in self._sides else self.refuse()


class Items(Symbolic):
    """A list or a range of any length."""

    what = "a list of any length"

    def __init__(self, axis: Axis, item: Callable[[Index], object]) -> None:
        self.axis, self.item = axis, item

    def as_tensor(self) -> Tensor:
        if axes.is_empty(self.axis):
            return tensor([])
        index, points, _ = axes.arbitrary(self.axis)
        row = tensor(self.item(index))
        if row.shape and not _has_entries(self.axis):
            refuse("a list of arrays that may be empty has no one shape: use np.where")
        return Tensor(
            (self.axis, *row.shape),
            row.kind,
            lambda i, *rest: replaced(row.at(*rest), matched(points, i)),
        )

    def __iter__(self) -> Iterator[Any]:
        if not isinstance(self.axis, int):
            refuse(ONE_BY_ONE)
        return (self.item(B.number(i)) for i in range(self.axis))


def truth_of(said: Any) -> Term:
    """Of a relation, a truth, or a list of them that must all hold."""
    if type(said) is Relation:
        return said.truth
    if type(said) is Items and not isinstance(said.axis, int):
        if axes.is_empty(said.axis):
            return B.TRUE
        index, points, keeps = axes.arbitrary(said.axis)
        return axes.closed("all", points, B.implies(keeps, truth_of(said.item(index))))
    if type(said) in (list, tuple, Items):
        return B.both(*map(truth_of, said))
    if not is_number(known(said)) or tensor(said).kind is not Kind.TRUTH:
        refuse("this must give a relation, a truth or a list of them")
    return everywhere(tensor(said))


def _has_entries(axis: Axis) -> bool:
    if not isinstance(axis, Part):
        return True
    return axis.keeps(axes.arbitrary(axis)[0]) is B.TRUE or scene.is_evident(
        B.ge(axes.size(axis), 1)
    )


def matched(points: tuple[Term, ...], index: Index) -> dict[Term, Term]:
    return dict(zip(points, index if isinstance(index, tuple) else [index], strict=True))


class Unknown(Symbolic):
    """In place of a value that has no formula. It stops the reading only if it is used."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


NO_VALUE = "only numbers, arrays and relations have a formula from turn to turn"


def frozen(x: Any) -> Any:
    """A value that nothing can change, or Unknown."""
    if x is None or is_number(x) or type(x) in (Relation, Items, Unknown):
        return x
    if type(x) not in (tuple, list, range):
        return Unknown(NO_VALUE)
    scene.active.get().note_copied(x)
    parts = tuple(map(frozen, x))
    if any(type(part) is Unknown for part in parts):
        return Unknown(NO_VALUE)
    return parts if type(x) is tuple else Items(len(parts), lambda i: _listed(parts, i))


def _listed(parts: tuple[object, ...], i: Term) -> Any:
    if i.op == "number" and i.value in range(len(parts)):
        return parts[int(i.value)]
    found = parts[-1]
    for k in reversed(range(len(parts) - 1)):
        found = joined(B.eq(i, k), parts[k], found)
    return known(found)


def known(x: T) -> T:
    if isinstance(x, Unknown):
        refuse(x.reason)
    return x


def joined(test: Term, a: object, b: object) -> Any:
    """One value that is a where the test holds, and b elsewhere."""
    if a is b or type(a) is Unknown or type(b) is Unknown:
        return b if type(b) is Unknown else a
    if is_number(a) and is_number(b):
        a, b = tensor(a), tensor(b)
        if axes.are_same(a.shape, b.shape) and (a.kind is Kind.TRUTH) == (b.kind is Kind.TRUTH):
            return E.where(scalar(test, Kind.TRUTH), a, b)
    elif type(a) is type(b) is Relation:
        return Relation(E.chosen(test, a.truth, b.truth), a.place)
    elif type(a) is type(b) is Items and axes.is_same(a.axis, b.axis):
        return Items(a.axis, lambda i: known(joined(test, a.item(i), b.item(i))))
    elif type(a) is type(b) is tuple and len(a) == len(b):
        return frozen(tuple(joined(test, x, y) for x, y in zip(a, b, strict=True)))
    return Unknown("the two sides of a test give values of different shapes or kinds")


def moved(x: Any, to: Mapping[Term, Term]) -> Any:
    """A frozen value, with terms put for its points."""
    if type(x) is tuple:
        return tuple(moved(part, to) for part in x)
    if type(x) is Relation:
        return Relation(replaced(x.truth, to), x.place)
    if type(x) not in (Tensor, Items):
        return x
    shape = x.shape if type(x) is Tensor else (x.axis,)
    if any(isinstance(axis, Part) and not axis.key.points.isdisjoint(to) for axis in shape):
        refuse("entries whose length changes from turn to turn have no formula: sum each of them")
    if type(x) is Items:
        return Items(x.axis, lambda i: moved(x.item(i), to))
    return Tensor(x.shape, x.kind, lambda *i: replaced(x.at(*i), to))
