"""Comprehensions, and Python's functions of sequences, where a length is a symbol."""

import builtins
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term, replaced
from drotheory.verify.kernel.reader.formula import (
    axes,
    indexing,
    reductions,
    scene,
    shaping,
    turns,
)
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.axes import Axis, Index, Part
from drotheory.verify.kernel.reader.formula.operators import binary
from drotheory.verify.kernel.reader.formula.purity import seen
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    ONE_BY_ONE,
    Kind,
    Symbolic,
    Tensor,
    is_infinite,
    is_number,
    plain,
    quantities,
    scalar,
    tensor,
    whole,
    whole_term,
)
from drotheory.verify.kernel.reader.formula.values import (
    Items,
    frozen,
    joined,
    known,
    matched,
    moved,
)

Function = Callable[..., Any]


class Lazy(Symbolic):
    """A generator, a zip or a map of any length. It is run when it is taken, which is once."""

    what = "a generator of any length"

    def __init__(self, make: Callable[[], Items]) -> None:
        self._make: Callable[[], Items] | None = make
        self._frame = scene.active.get().frames[-1]

    def taken(self) -> Items:
        make, self._make = self._make, None
        if make is None or self._frame is not scene.active.get().frames[-1]:
            refuse("a generator is used up by its first use: make it a list")
        return make()

    def __iter__(self) -> Iterator[Any]:
        refuse(ONE_BY_ONE)


def is_long(x: Any) -> bool:
    """Whether it is a sequence that Python cannot go through."""
    axis = x.axis if type(x) is Items else x.shape[0] if type(x) is Tensor and x.shape else 0
    return type(x) is Lazy or not isinstance(axis, int)


def items(x: Any) -> Items:
    if type(x) is Tensor and x.shape:
        return Items(x.shape[0], x.row)
    if type(x) in (list, tuple, range):
        x = known(frozen(list(x)))
    if type(x) not in (Lazy, Items):
        refuse(f"a {type(x).__name__} has no formula beside a sequence of any length")
    return x.taken() if type(x) is Lazy else x


def _joined_entries(test: Term, a: tuple[Term, object], b: tuple[Term, object]) -> tuple[Term, Any]:
    """Of whether there is an entry, and the entry."""
    entry = b[1] if a[0] is B.FALSE else a[1] if b[0] is B.FALSE else joined(test, a[1], b[1])
    return E.chosen(test, a[0], b[0]), entry


def _comprehended(comprehension: Function, over: object, has_more: bool) -> Items:
    source = items(over)
    if axes.is_empty(source.axis):
        return Items(0, lambda _: 0)
    index, points, guard = axes.arbitrary(source.axis)

    def turn() -> tuple[Term, Any]:
        for entry in comprehension([source.item(index)]):
            if has_more:
                entry = items(entry if is_long(entry) else list(entry))
            return B.TRUE, frozen(entry)
        return B.FALSE, 0

    keeps, entry = turns.at_arbitrary(points, turn, guard, _joined_entries)
    keeps, lengths = B.both(guard, keeps), _lengths(source.axis)
    if keeps is B.FALSE:
        return Items(0, lambda _: 0)
    if has_more:
        inner, more, is_kept = axes.arbitrary(known(entry).axis)
        if axes.is_empty(entry.axis):
            return Items(0, lambda _: 0)
        points, lengths = points + more, lengths + _lengths(entry.axis)
        keeps, entry = B.both(keeps, is_kept), entry.item(inner)
    moved(known(entry), matched(points, points))  # which refuses here, at its own line
    part = Part(lengths, lambda i: replaced(keeps, matched(points, i)))
    axis = source.axis if keeps is guard and not has_more else part
    return Items(axis, lambda i: moved(entry, matched(points, i)))


def _lengths(axis: Axis) -> tuple[axes.Length, ...]:
    return axis.lengths if isinstance(axis, Part) else (axis,)


def each(comprehension: Function, over: object, is_lazy: bool, has_more: bool) -> Any:
    """One `for` of a comprehension. With `has_more`, each entry is what the later ones give."""
    if is_long(over):
        make = partial(_comprehended, comprehension, over, has_more)
        return Lazy(make) if is_lazy else make()
    found = comprehension(over)
    found = (x for inner in found for x in inner) if has_more else found
    return found if is_lazy else list(found)


def subscripted(x: Items, subscript: Any) -> Any:
    if isinstance(subscript, slice):
        pick = indexing.sliced(x.axis, subscript)
        return Items(pick.shape[0], lambda i: x.item(*pick.taken(i)))
    return x.item(*indexing.places(x.axis, scalar(whole_term(subscript), Kind.WHOLE)).taken())


def range_of(*ends: Any) -> Any:
    if all(type(x) is not Tensor or x.constant is not None for x in ends):
        return range(*ends)
    return items(shaping.arange(*ends))


def length(x: object) -> Any:
    return whole(axes.size(items(x).axis)) if is_long(x) and type(x) is not Lazy else _len(x)


def _len(x: Any) -> int:
    return x.axis if type(x) is Items else len(x)  # type: ignore[return-value]


def listed(x: Any = ()) -> Any:
    return items(x) if is_long(x) else list(x)


def backwards(x: Any) -> Any:
    if type(x) not in (Items, Tensor):
        return reversed(x)
    found = subscripted(items(x), slice(None, None, -1))
    return Lazy(lambda: found) if is_long(found) else iter(found)


def zipped(*columns: object, strict: Any = False) -> Any:
    if not any(map(is_long, columns)):
        return zip(*columns, strict=strict)

    def make() -> Items:
        with scene.skipping(scene.MAY_STOP):
            found = [items(column) for column in columns]
        axis = reduce(axes.common if strict else _shorter, (x.axis for x in found))
        return Items(axis, lambda i: tuple(x.item(i) for x in found))

    return Lazy(make)


def _shorter(a: Axis, b: Axis) -> Axis:
    if axes.is_same(a, b):
        return a
    return b if scene.decide(B.le(plain(b), plain(a)), everywhere=True) else a


def enumerated(x: Any, start: Any = 0) -> Any:
    if not is_long(x):
        return enumerate(x, start)

    def make() -> Items:
        found, first = items(x), whole_term(start)
        run = found.axis.run if isinstance(found.axis, Part) else None
        if not run:
            plain(found.axis)

        def item(i: Index) -> tuple[Any, Any]:
            return whole(B.add(first, B.sub(i[0], run[0]) if run else i)), found.item(i)

        return Items(found.axis, item)

    return Lazy(make)


def mapped(function: Function, *columns: Any) -> Any:
    if not any(map(is_long, columns)):
        return map(function, *columns)
    return each(lambda rows: (seen(function)(*row) for row in rows), zipped(*columns), True, False)


def _is_whole_array(x: object) -> bool:
    return is_long(x) or type(x) is Tensor


def _vector(x: object) -> Tensor:
    if len((found := tensor(items(x))).shape) != 1:
        refuse("Python cannot compare or test whole rows: use NumPy, with axis=")
    return found


def total(x: Any, start: object = 0) -> Any:
    if not _is_whole_array(x):
        return reduce(partial(binary, "Add"), x, start)
    if axes.is_empty((rows := items(x)).axis):
        return start
    if not is_number(start) or tensor(start).kind is Kind.TRUTH:
        refuse("a sum of any length must start from a number")
    return E.add(start, reductions.total(rows, 0))


def product(x: Any, *, start: object = 1) -> Any:
    if not _is_whole_array(x):
        return reduce(partial(binary, "Mult"), x, start)
    return E.multiply(quantities(start), reductions.product(_vector(x)))


def quantified(name: str, x: object) -> Any:
    """`all` or `any`."""
    if not _is_whole_array(x):
        return getattr(builtins, name)(x)
    with scene.skipping(scene.MAY_STOP):
        return (reductions.every if name == "all" else reductions.some)(_vector(x))


def extreme(side: int, *xs: Any, **named: Any) -> Any:
    """`max` or `min`."""
    native = max if side > 0 else min
    if len(xs) == 1 and _is_whole_array(xs[0]) and not named:
        return (reductions.greatest if side > 0 else reductions.least)(_vector(xs[0]))
    if named or not xs:
        return native(*xs, **named)
    found = list(xs[0] if len(xs) == 1 else xs)
    are_scalars = all(is_infinite(x) or (is_number(x) and not tensor(x).shape) for x in found)
    if not (are_scalars and Tensor in map(type, found)):
        return native(found)
    found = [x for x in found if not (is_infinite(x) and x * side < 0)]
    return reduce(partial(E.extreme, side), found)
