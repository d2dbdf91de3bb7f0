"""An array's subscripts: whole numbers, slices, None, one array of indices, or a mask."""

from collections.abc import Callable
from typing import Any, NamedTuple

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.reader.formula import axes, linear, scene, shaping
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.axes import Axis, Index, Part, Shape
from drotheory.verify.kernel.reader.formula.reductions import position
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Tensor,
    entrywise,
    plain,
    require,
    tensor,
    whole_term,
)


class Pick(NamedTuple):
    """What one part of a subscript does: the axes that it gives, and the indices that it takes."""

    shape: Shape
    taken: Callable[..., tuple[Index, ...]]


def places(axis: Axis, i: Tensor) -> Pick:
    """Python counts a negative index from the end."""
    if i.kind is not Kind.WHOLE:
        refuse("an index must be a whole number")
    run = axis.run if isinstance(axis, Part) else None
    n = run[1] if run else B.number(plain(axis))
    if axes.is_evident(i.shape, lambda *j: B.ge(i.at(*j), 0)):
        require(lambda k: B.lt(k, n), i)
        at = i
    elif axes.is_evident(i.shape, lambda *j: B.lt(i.at(*j), 0)):
        require(lambda k: B.ge(k, 0), at := entrywise(lambda k: B.add(n, k), i.kind, i))
    else:
        require(lambda k: B.both(B.le(B.neg(n), k), B.lt(k, n)), i)
        at = entrywise(lambda k: B.choose(B.lt(k, 0), B.add(n, k), k), i.kind, i)
    return Pick(i.shape, lambda *j: ((B.add(run[0], at.at(*j)),) if run else at.at(*j),))


def _end(given: object, n: Term, default: Term) -> Term:
    """Within 0 to n, unless it depends on a turn."""
    if given is None:
        return default
    end = whole_term(given)
    is_fixed = not (shorter := linear.collected(end)).points
    end = shorter if is_fixed and end.points else end  # the turn cancels, as in i − (i + k)
    if not scene.decide(B.ge(end, 0), everywhere=is_fixed):
        end = linear.collected(B.add(n, end))
        return B.ZERO if is_fixed and not scene.decide(B.ge(end, 0), everywhere=True) else end
    return n if is_fixed and not scene.decide(B.le(end, n), everywhere=True) else end


def sliced(axis: Axis, cut: slice) -> Pick:
    step = 1 if cut.step is None else shaping.fixed(cut.step)
    if cut.start is None and cut.stop is None and step == 1:
        return Pick((axis,), lambda i: (i,))
    n = B.number(length := plain(axis))
    if cut.start is None and cut.stop is None and step == -1:
        return Pick((axis,), lambda i: (B.sub(B.sub(n, 1), i),))
    if step != 1:
        if not isinstance(length, int):
            refuse("a slice has a formula with a step of 1, or as [::-1]: index by np.arange")
        kept = range(length)[cut]
        return Pick((len(kept),), lambda i: (B.add(kept.start, B.mul(step, i)),))
    a, b = _end(cut.start, n, B.ZERO), _end(cut.stop, n, n)
    if length == 0 or not (a.points or b.points):
        return Pick((length and axes.length(B.sub(b, a)),), lambda i: (B.add(a, i),))
    return Pick((shaping.consecutive(length, a, b),), lambda i: i)


def _masked(shape: Shape, mask: Tensor) -> Pick:
    if not mask.shape or not axes.are_same(shape, mask.shape):
        refuse("a mask must have the shape of the axes that it selects from")
    if len(shape) == 1 and isinstance(part := shape[0], Part):
        return Pick(
            (Part(part.lengths, lambda i: B.both(part.keeps(i), mask.at(i))),), lambda i: (i,)
        )
    return Pick((Part(tuple(map(plain, shape)), lambda i: mask.at(*i)),), lambda i: i)


def _width(part: object) -> int:
    """How many axes it takes."""
    if isinstance(part, Tensor) and part.kind is Kind.TRUTH:
        return len(part.shape)
    return int(part is not None and part is not ...)


def _spelled_out(x: Tensor, subscript: object) -> list[Any]:
    given = subscript if isinstance(subscript, tuple) else (subscript,)
    parts = [p if p is None or p is ... or isinstance(p, slice) else tensor(p) for p in given]
    chosen = [k for k, p in enumerate(parts) if isinstance(p, Tensor)]
    has_array = any(isinstance(p, Tensor) and p.shape for p in parts)
    if has_array and chosen[-1] - chosen[0] >= len(chosen):
        refuse("NumPy moves axes for indices that stand apart: index in two steps")
    dots = [k for k, p in enumerate(parts) if p is ...]
    if (missing := len(x.shape) - sum(map(_width, parts))) < 0 or len(dots) > 1:
        refuse("this subscript has more indices than the array has axes")
    scene.active.get().note_cells(made=bool(dots) and not missing)
    k = dots[0] if dots else len(parts)
    return [*parts[:k], *[slice(None)] * missing, *parts[k + 1 :]]


def _together(picks: list[Pick]) -> Pick:
    """Indices that stand side by side are broadcast against each other."""
    shape = axes.broadcast(*(pick.shape for pick in picks))

    def taken(*index: Index) -> tuple[Index, ...]:
        found: tuple[Index, ...] = ()
        for pick in picks:
            own = zip(pick.shape, index[len(index) - len(pick.shape) :], strict=True)
            found += pick.taken(*(B.ZERO if axis == 1 else i for axis, i in own))
        return found

    return Pick(shape, taken)


def subscripted(x: Tensor, subscript: Any) -> Tensor:
    if not x.shape:
        refuse("a number has no entries")
    picks: list[Pick] = []
    k, follows_an_index = 0, False
    for part in _spelled_out(x, subscript):
        if part is None:
            picks.append(Pick((1,), lambda _: ()))
        elif isinstance(part, slice):
            picks.append(sliced(x.shape[k], part))
        else:
            is_mask = part.kind is Kind.TRUTH
            pick = (
                _masked(x.shape[k:][: _width(part)], part) if is_mask else places(x.shape[k], part)
            )
            picks.append(_together([picks.pop(), pick]) if follows_an_index else pick)
        k, follows_an_index = k + _width(part), isinstance(part, Tensor)

    def entry(*index: Index) -> Term:
        rest = iter(index)
        return x.at(*(i for pick in picks for i in pick.taken(*(next(rest) for _ in pick.shape))))

    return Tensor(tuple(axis for pick in picks for axis in pick.shape), x.kind, entry)


def _along(x: Tensor, axis: object, part: object) -> Tensor:
    return subscripted(x, (*[slice(None)] * position(axis, len(x.shape)), part))


def diff(x: object, *, axis: object = -1) -> Tensor:
    x = tensor(x)
    return E.subtract(_along(x, axis, slice(1, None)), _along(x, axis, slice(-1)))


def flip(x: object, axis: object = None) -> Tensor:
    x = tensor(x)
    for k in range(len(x.shape)) if axis is None else [axis]:
        x = _along(x, k, slice(None, None, -1))
    return x
