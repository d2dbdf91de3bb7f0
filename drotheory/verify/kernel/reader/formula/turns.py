"""Running code once for an arbitrary point of a range, which stands for every point.

That is sound because such a turn changes nothing outside itself, which `purity` sees to.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import Line, Role
from drotheory.verify.kernel.formula.terms import Term, bind
from drotheory.verify.kernel.reader.formula import axes, scene
from drotheory.verify.kernel.reader.formula.scene import Frame, Test, refuse
from drotheory.verify.kernel.reader.formula.tensor import Kind, Tensor, numbers, tensor
from drotheory.verify.kernel.reader.formula.values import joined

T = TypeVar("T")
Join = Callable[[Term, Any, Any], Any]
_Path = tuple[list[Line | Test], Any]


class Turn:
    """Iterating gives each path through a turn. Set `outcome` on each, and then call `joined`."""

    def __init__(self, guard: Term = B.TRUE) -> None:
        """The turn is taken only where `guard` holds."""
        self._guard = guard
        self._paths: list[_Path] = []
        self.outcome: Any = None

    def __iter__(self) -> Iterator[None]:
        frames = scene.active.get().frames
        for forks in scene.every_path():
            frames.append(frame := Frame(forks))
            frame.learn(self._guard)
            yield
            if frames.pop() is not frame:
                refuse("an error within a loop was passed over: test for the case with `if`")
            self._paths.append((frame.events, self.outcome))

    def joined(self, join: Join = joined) -> tuple[list[Line], Any]:
        """The lines of all paths, each under its tests, and their outcomes as one."""
        lines, outcome = _merged(self._paths, 0, join)
        return _under(self._guard, lines), outcome


def _under(test: Term, lines: list[Line]) -> list[Line]:
    """A lemma holds at any values, so it needs no test."""
    return [
        x if x.role is Role.LEMMA else replace(x, truth=B.implies(test, x.truth)) for x in lines
    ]


def _merged(paths: list[_Path], start: int, join: Join) -> tuple[list[Line], Any]:
    """The paths agree on their first `start` events, and so on all up to their next test."""
    events, outcome = paths[0]
    k = next((k for k in range(start, len(events)) if isinstance(events[k], Test)), len(events))
    shared = [x for x in events[start:k] if isinstance(x, Line)]
    if k == len(events):
        return shared, outcome
    test = events[k].truth
    (yes, a), (no, b) = (
        _merged([path for path in paths if path[0][k] == Test(test, answer)], k + 1, join)
        for answer in (True, False)
    )
    after: list[Line] = []
    while yes and no and yes[-1] == no[-1]:
        after.insert(0, yes.pop())
        no.pop()
    return [*shared, *_under(test, yes), *_under(B.negated(test), no), *after], join(test, a, b)


def for_all(points: Sequence[Term], lines: Sequence[Line]) -> None:
    for line in lines:
        truth = line.truth
        for x in reversed(points):  # no range is empty
            truth = bind("all", x, truth) if x in truth.points else truth
        scene.record(replace(line, truth=truth))


def at_arbitrary(
    points: Sequence[Term], body: Callable[[], T], guard: Term = B.TRUE, join: Join = joined
) -> T:
    """What `body` gives, in terms of the points. Its lines are stated for all of them."""
    turn = Turn(guard)
    for _ in turn:
        turn.outcome = body()
    outcome: T
    lines, outcome = turn.joined(join)
    for_all(points, lines)
    return outcome


def binder(op: str, over: Term, body: Callable[[Term], Any]) -> Tensor:
    """A binder over any range that is not empty. If `body` gives an array, one for each entry."""
    x = B.point(over)
    found = tensor(at_arbitrary([x], lambda: body(x)))
    found = found if op == "all" else numbers(found)
    if any(isinstance(axis, axes.Part) and x in axis.key.points for axis in found.shape):
        refuse("arrays whose length changes from point to point have no formula")
    kind = Kind.REAL if op == "mean" else Kind.WHOLE if op == "argmax" else found.kind
    return Tensor(found.shape, kind, lambda *i: bind(op, x, found.at(*i)))
