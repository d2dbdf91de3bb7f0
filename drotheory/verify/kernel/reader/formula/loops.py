"""A `for` of any length. What it adds up becomes a sum, and what else it carries an `iterate`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import Line, Role
from drotheory.verify.kernel.formula.terms import NUMBER, Term, bind, replaced, term
from drotheory.verify.kernel.reader.formula import axes, sequences, turns
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.axes import Part
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Tensor,
    is_number,
    of_term,
    tensor,
)
from drotheory.verify.kernel.reader.formula.values import Unknown, joined, moved

_NOT_CARRIED = (
    "{} has no formula from turn to turn: start it as a finite number, or as an array of the "
    "shape that it keeps"
)


class Loop:
    """Rewritten code tells it each name's value before the loop and after a turn, and asks back."""

    def __init__(self, over: Any, is_plain: bool) -> None:
        """`is_plain` says that each turn only assigns names, and that none ends the loop."""
        self._over, self.is_long = over, is_plain and sequences.is_long(over)
        self._before: dict[str, Any] = {}
        #: The start of each name that may be carried, and a point for its value at any turn.
        self._starts: dict[str, Tensor] = {}
        self._states: dict[str, Term] = {}
        self._ends: dict[str, Any] = {}

    def start(self, name: str, x: Any) -> None:
        self._before[name] = x
        if is_number(x) and _can_be_carried(x := tensor(x)):
            self._starts[name] = x
            self._states[name] = B.point(term("anything", data=(NUMBER,) * len(x.shape)))

    def meanwhile(self, name: str) -> Any:
        """A generator that the loop runs over would see the name change from turn to turn."""
        return Unknown(f"what the loop runs over reads {name}, which it assigns: make that a list")

    def entering(self, name: str) -> Any:
        if (start := self._starts.get(name)) is None:
            return Unknown(_NOT_CARRIED.format(name))
        return of_term(self._states[name], start.shape, start.kind)

    def leaving(self, name: str, x: Any) -> None:
        self._ends[name] = x if is_number(x) else Unknown(_NOT_CARRIED.format(name))

    def after(self, name: str) -> Any:
        return self._ends.get(name, Unknown(f"{name} has no value after a loop of no turns"))

    def __iter__(self) -> Iterator[Any]:
        return self._turns() if self.is_long else iter(self._over)

    def _turns(self) -> Iterator[Any]:
        source = sequences.items(self._over)
        if axes.is_empty(source.axis):
            self._ends = self._before
            return
        index, points, guard = axes.arbitrary(source.axis)
        if len(points) > 1:
            refuse("a loop over a flattened array has no formula: write one loop for each axis")
        while True:
            turn = turns.Turn(guard)
            for _ in turn:
                turn.outcome = self._ends = {}
                yield source.item(index)
            lines, ends = turn.joined(lambda t, a, b: {k: joined(t, a[k], b[k]) for k in a})
            if self._is_settled(ends):
                break
        for name in ends if isinstance(source.axis, Part) else ():  # a turn may be passed over
            ends[name] = joined(guard, ends[name], self.entering(name))
        self._close(points[0], lines, ends)

    def _is_settled(self, ends: dict[str, Any]) -> bool:
        """Whether each name ends a turn as it began it. If not, less is assumed of it next time."""
        is_settled = True
        for name, start in list(self._starts.items()):
            end = tensor(ends[name]) if is_number(ends[name]) else None
            if end is None or end.kind is Kind.TRUTH or not axes.are_same(start.shape, end.shape):
                del self._starts[name]
                is_settled = False
            elif end.kind > start.kind:
                self._starts[name] = Tensor(start.shape, end.kind, start.at)
                is_settled = False
        return is_settled

    def _close(self, t: Term, lines: list[Line], ends: dict[str, Any]) -> None:
        states = {name: self._states[name] for name in self._starts}
        steps = {name: tensor(ends[name]).as_term() for name in states}
        stated = frozenset[Term]().union(*(line.truth.points for line in lines))
        sums = {
            name: added
            for name, s in states.items()
            if s not in stated
            and not any(s in step.points for other, step in steps.items() if other != name)
            and (added := _added(tensor(ends[name]), s)) is not None
        }
        read = stated.union(*(step.points for step in steps.values()))
        slots = [name for name, s in states.items() if s in read and name not in sums]
        state = _State(t, [(states[k], self._starts[k].as_term(), steps[k]) for k in slots])
        now, count = state.at(t), t.args[0].args[0]
        _state_lines(t, lines, now)
        last = {t: B.sub(count, 1), **state.at(B.sub(count, 1))}
        totals = {k: E.add(self._starts[k], _summed(t, moved(x, now))) for k, x in sums.items()}
        last |= {
            states[k]: E.subtract(totals[k], moved(x, last)).as_term() for k, x in sums.items()
        }
        lost, self._ends = set(self._states.values()) - last.keys(), {}
        for name, end in ends.items():
            if name in sums:
                self._ends[name] = totals[name]
            elif name in slots:
                start = self._starts[name]
                self._ends[name] = of_term(state.at(count)[states[name]], start.shape, start.kind)
            elif _is_free(end, lost):
                self._ends[name] = moved(end, last)
            else:
                self._ends[name] = Unknown(_NOT_CARRIED.format(name))


def _can_be_carried(x: Tensor) -> bool:
    return x.kind is not Kind.TRUTH and not any(isinstance(n, Part) or n == 0 for n in x.shape)


def _is_free(x: Any, points: set[Term]) -> bool:
    """Whether it is a number or a whole array that holds none of these."""
    if not is_number(x) or any(isinstance(n, Part) or n == 0 for n in tensor(x).shape):
        return False
    return tensor(x).as_term().points.isdisjoint(points)


def _summed(t: Term, x: Tensor) -> Tensor:
    return Tensor(x.shape, x.kind, lambda *i: bind("sum", t, x.at(*i)))


def _added(end: Tensor, state: Term) -> Tensor | None:
    """What a turn adds to a name, if it does nothing else with it."""
    index = [axes.arbitrary(axis)[0] for axis in end.shape]
    if (
        found := _increment(end.at(*index), B.entry(state, *index))
    ) is None or state in found.points:
        return None
    return Tensor(end.shape, end.kind, lambda *i: replaced(found, dict(zip(index, i, strict=True))))


def _increment(new: Term, old: Term) -> Term | None:
    if new is old:
        return B.ZERO
    if new.op == "if":
        a, b = (_increment(x, old) for x in new.args[1:])
        return None if a is None or b is None else B.choose(new.args[0], a, b)
    for k, part in enumerate(new.args if new.op == "add" else ()):
        if (found := _increment(part, old)) is not None:
            return B.add(*new.args[:k], found, *new.args[k + 1 :])
    return None


class _State:
    """The carried names as one list, whose slots are padded to one sort."""

    def __init__(self, t: Term, slots: list[tuple[Term, Term, Term]]) -> None:
        """Each slot has a point for its value before a turn, its start, and its value after."""
        self._points = [point for point, _, _ in slots]
        self._depth = max((len(point.sort) for point in self._points), default=0)
        if slots:
            self._start = self._packed([start for _, start, _ in slots])
            s = B.point(term("anything", data=self._start.sort))
            step = replaced(self._packed([end for _, _, end in slots]), self._unpacked(s))
            self._steps = bind("array", t, bind("array", s, step))

    def _packed(self, values: list[Term]) -> Term:
        for k in range(len(values)):
            while len(values[k].sort) < self._depth:
                values[k] = term("list", values[k])
        return term("list", *values)

    def _unpacked(self, state: Term) -> dict[Term, Term]:
        return {
            point: B.entry(state, k, *[0] * (self._depth - len(point.sort)))
            for k, point in enumerate(self._points)
        }

    def at(self, count: Term) -> dict[Term, Term]:
        """What each point is after this many turns."""
        if not self._points:
            return {}
        return self._unpacked(term("iterate", self._start, self._steps, count))


def _ahead_of_the_shown(lines: list[Line], now: dict[Term, Term]) -> Iterator[Line]:
    """The other lines, so worded that none helps to show a condition that it rests on."""
    has_conditions, passed = any(x.role is Role.DEFINED for x in lines), B.TRUE
    for x in lines:
        is_early = passed is B.TRUE and x.truth.points.isdisjoint(now)
        if x.role is Role.PREMISE and has_conditions and not is_early:
            refuse("this premise in a loop may rest on what is undefined: state it before")
        if x.role is Role.DEFINED:
            passed = B.both(passed, x.truth)
        elif x.role is not Role.STEP:
            yield replace(x, truth=B.implies(passed, x.truth)) if x.role is Role.AXIOM else x


def _state_lines(t: Term, lines: list[Line], now: dict[Term, Term]) -> None:
    """What a turn must show is one line, so that an induction can carry all of it."""
    shown = [x for x in lines if x.role in (Role.DEFINED, Role.STEP)]
    if now or any(x.role is Role.STEP for x in shown):
        lines = list(_ahead_of_the_shown(lines, now))
        if shown:
            first = next((x for x in shown if x.role is Role.STEP), shown[0])
            lines.append(Line(Role.STEP, B.both(*(x.truth for x in shown)), first.place))
    turns.for_all([t], [replace(x, truth=replaced(x.truth, now)) for x in lines])
