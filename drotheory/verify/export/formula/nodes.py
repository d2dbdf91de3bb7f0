"""What a formula needs and sympy lacks. `subs` and `doit` work them out at concrete sizes."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

Outcomes = list[tuple[Any, Any]]


class Node(sp.Expr):  # type: ignore[misc]
    is_commutative, is_number = True, False


class Vector(Node):
    """Its arguments are its entries."""


class Entry(Node):
    """Of an array, at an index. It is 0 outside the array."""

    def __new__(cls, array: Any, i: Any) -> Any:
        if isinstance(array, sp.Tuple | sp.NDimArray):
            array = Vector(*array)
        if isinstance(array, Vector) and i.is_Number:
            return array.args[i] if i.is_Integer and 0 <= i < len(array.args) else sp.S.Zero
        if isinstance(array, Family) and (inside := In(i, array.args[1])) in (sp.true, sp.false):
            return array.at(i) if inside else sp.S.Zero
        return sp.S.Zero if array is sp.S.Zero else super().__new__(cls, array, i)


class If(Node):
    """Piecewise would move a test out of the binder of its variable."""

    def __new__(cls, test: Any, a: Any, b: Any) -> Any:
        return a if test is sp.true else b if test is sp.false else super().__new__(cls, test, a, b)


class Iterate(Node):
    """From a start, the state after so many of the steps, which are functions of the state."""

    def doit(self, **hints: Any) -> Any:
        start, steps, count = self.args
        state, count = start.doit(**hints), count.doit(**hints)
        if not count.is_Number:
            return self
        for i in range(math.ceil(count)):
            state = Entry(Entry(steps, sp.Integer(i)), state).doit(**hints)
        return state


class Range(sp.Basic):  # type: ignore[misc]
    """The name of a range or a law, as in `terms`, and then its arguments.

    A "law" has a name, a size, atoms and masses. Its points are its atoms, and not their indices.
    """

    @property
    def kind(self) -> Any:
        return self.args[0].name

    def outcomes(self) -> Outcomes | None:
        """Each point with its mass, if they can be listed."""
        match self.kind, *self.args[1:]:
            case "weighted", sp.Number() as n, masses:
                return [(i, _entry(masses, i)) for i in _whole(0, math.ceil(n))]
            case "law", _, sp.Integer() as n, atoms, masses:
                return [(_entry(atoms, i), _entry(masses, i)) for i in _whole(0, n)]
            case "iid" | "arrays", one, sp.Integer() as n if (draws := one.outcomes()) is not None:
                return [
                    (Vector(*(x for x, _ in row)), sp.Mul(*(p for _, p in row)))
                    for row in itertools.product(draws, repeat=int(n))
                ]
            case "below", sp.Number() as n:
                xs = [*_whole(0, math.ceil(n))]
            case "integers", lo, hi if all(x.is_Number and x.is_finite for x in (lo, hi)):
                xs = [*_whole(math.ceil(lo), math.floor(hi) + 1)]
            case ("sign",):
                xs = [sp.S.NegativeOne, sp.S.One]
            case "subsets", sp.Integer() as m, sp.Integer() as k:
                xs = [Vector(*x) for x in itertools.permutations(_whole(0, m), int(k))]
            case _:
                return None
        return [(x, sp.Rational(1, len(xs))) for x in xs]


def _whole(start: int, stop: int) -> Iterator[Any]:
    return map(sp.Integer, range(start, stop))


class In(Boolean):  # type: ignore[misc]
    def __new__(cls, x: Any, over: Range, *, evaluate: bool = True) -> Any:
        if evaluate and over.kind == "anything":
            return sp.true
        if evaluate and x.is_number and over.kind in ("reals", "integers"):
            whole = over.kind == "reals" or sp.Eq(x, sp.floor(x))
            return sp.And(over.args[1] <= x, x <= over.args[2], whole)
        if evaluate and x.is_number and over.kind in ("below", "weighted"):
            return sp.And(x >= 0, x < over.args[1], sp.Eq(x, sp.floor(x)))
        return super().__new__(cls, x, over)

    def doit(self, **hints: Any) -> Any:
        x, over = (part.doit(**hints) for part in self.args)
        if over.kind in ("arrays", "iid") and over.args[2].is_Integer:
            entries = (_entry(x, i) for i in _whole(0, over.args[2]))
            fits = not isinstance(x, Vector) or len(x.args) == over.args[2]
            return sp.And(fits, *(In(y, over.args[1]).doit(**hints) for y in entries))
        if (x.is_number or isinstance(x, Vector)) and (outcomes := over.outcomes()) is not None:
            return sp.sympify(any(x == y for y, _ in outcomes))
        return In(x, over)


def _entry(x: Any, i: Any) -> Any:
    if isinstance(x, sp.Indexed):
        return x.base[(*x.indices, i)]
    return x[i] if isinstance(x, sp.IndexedBase) else Entry(x, i)


class Holds(Boolean):  # type: ignore[misc]
    """A domain's own predicate, at some values."""


class Binder(sp.Basic):  # type: ignore[misc]
    """A variable, its range and a body. No variable around it or within it has the same name."""

    @property
    def free_symbols(self) -> set[Any]:
        x, over, body = self.args
        inner = {y for y in body.free_symbols if x not in y.free_symbols}
        return inner | set(over.free_symbols)

    def _eval_subs(self, old: Any, new: Any) -> Any:
        x, over, body = self.args
        return self.func(x, over._subs(old, new), body) if x in old.free_symbols else None

    def at(self, value: Any) -> Any:
        return self.args[2].xreplace({self.args[0]: value})

    def doit(self, **hints: Any) -> Any:
        x, over, body = self.args
        outcomes = (over := over.doit(**hints)).outcomes()
        if outcomes is not None:
            found = self.of(outcomes, [self.at(y).doit(**hints) for y, _ in outcomes])
            if found is not None:
                return found
        return self.func(x, over, body)

    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        """Its value, from the body's at each point, or None if that is still open."""


class Total(Binder, Node):
    """A sum that is 0 over an empty range. Sum negates one whose ends have crossed."""

    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        return sp.Add(*values)


class Times(Binder, Node):
    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        return sp.Mul(*values)


class Mean(Binder, Node):
    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        return sp.Add(*(mass * y for (_, mass), y in zip(outcomes, values, strict=True)))


class Most(Binder, Node):
    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        return sp.Max(*values) if values else sp.S.Zero


class Least(Binder, Node):
    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        return sp.Min(*values) if values else sp.S.Zero


class ArgMax(Binder, Node):
    """The first point at which the body is greatest."""

    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        if not all(y.is_number for y in values):
            x, over, _ = self.args
            return ArgMax(x, over, Entry(Vector(*values), x)) if over.kind == "below" else None
        return outcomes[values.index(max(values))][0] if values else sp.S.Zero


class Family(Binder, Node):
    """The array, or the function, whose entries the body gives."""

    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        return Vector(*values) if self.args[1].kind == "below" else None


class ForAll(Binder, Boolean):  # type: ignore[misc]
    def of(self, outcomes: Outcomes, values: list[Any]) -> Any:
        return sp.And(*values)


def named_range(kind: str, *arguments: Any) -> Range:
    return Range(Str(kind), *arguments)
