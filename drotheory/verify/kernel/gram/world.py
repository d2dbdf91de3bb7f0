"""The few library functions that have a meaning on vectors of any dimension."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from drotheory.verify.kernel.gram.values import (
    CONSTANTS,
    Agreement,
    Dimension,
    Norm,
    Point,
    Products,
    Scalar,
    Scene,
    form_of,
    square_of,
)
from drotheory.verify.kernel.numbers.real import is_infinite
from drotheory.verify.kernel.reader import table
from drotheory.verify.kernel.reader.objects import Sealed
from drotheory.verify.kernel.reader.world import World
from drotheory.verify.language import functions
from drotheory.verify.language.domains.box import Box, vectors
from drotheory.verify.language.domains.classes import Functions, convex, smooth

Function = Callable[..., Any]


class Everywhere(Box):
    """All vectors of some dimension. Leaving out their bounds only makes a proof cover more."""

    def __init__(self, size: Dimension) -> None:
        super().__init__((1,), -math.inf, math.inf)
        self.size = size


def _on(kind: type, meaning: Function, count: int = 1) -> Function:
    """A meaning for exactly `count` arguments of one kind."""

    def row(*xs: object, **named: object) -> Any:
        fits = len(xs) == count and not named and all(type(x) is kind for x in xs)
        return meaning(*xs) if fits else NotImplemented

    return row


def _class(make: Function, *given: object, **named: object) -> Any:
    d, rest = (given[0], given[1:]) if given else (named.pop("d", None), ())
    if type(d) is not Dimension:
        return NotImplemented
    made = make(1, *rest, **named)
    return Functions(d, made.mu, made.L, made.lipschitz) if type(made) is Functions else made


def _vectors(n: object, lo: object, hi: object, total: object = None) -> Any:
    return Everywhere(n) if type(n) is Dimension else NotImplemented


def _extreme(sign: int, takes_several: bool, *given: Any, **named: object) -> Any:
    if named or not given or (len(given) > 1 and not takes_several):
        return NotImplemented
    entries = given if len(given) > 1 else given[0]
    if not takes_several and type(entries) not in (list, tuple, np.ndarray):
        return NotImplemented
    entries = list(entries)
    kept = [x for x in entries if not (is_infinite(x) and sign * x < 0)]
    for kind, terms in ((Scalar, form_of), (Norm, square_of)):
        first = next((x for x in kept if type(x) is kind), None)
        if first is not None and all(type(x) in (kind, *CONSTANTS) for x in kept):
            if kind is Norm and any(type(x) is not Norm and x < 0 for x in kept):
                break
            return kind(first.scene, first.scene.extreme(sign, [terms(x) for x in kept]))
    # An iterator has been used up, so the builtin is called here.
    return (max if sign > 0 else min)(entries) if takes_several else NotImplemented


def _stacked(is_mean: bool, *given: Any, **named: object) -> Any:
    """The sum or the mean of a list of vectors, along axis 0."""
    if len(given) + len(named) != 2 or not given or type(xs := given[0]) not in (list, tuple):
        return NotImplemented
    axis = given[1] if len(given) == 2 else named.get("axis")
    if not (xs and all(type(x) is Point for x in xs) and type(axis) is int and axis == 0):
        return NotImplemented
    return reduce(Point.__add__, xs) / (len(xs) if is_mean else 1)


def _norm(*given: Any, **named: object) -> Any:
    order = [*given[1:], *named.values()]
    is_euclidean = not order or (len(order) == 1 and type(order[0]) is int and order[0] == 2)
    fits = given and type(given[0]) is Point and is_euclidean and named.keys() <= {"ord"}
    return given[0].norm() if fits else NotImplemented


def _same(x: object) -> Any:
    return x


_ROWS: list[tuple[tuple[Any, ...], Function]] = [
    ((convex,), partial(_class, convex)),
    ((smooth,), partial(_class, smooth)),
    ((vectors,), _vectors),
    ((np.dot, np.inner, np.vdot, np.matmul), _on(Point, Point.dot, 2)),
    ((np.linalg.norm,), _norm),
    ((np.square,), _on(Point, lambda x: x * x)),
    ((np.sum, sum), _on(Products, Products.sum)),
    ((np.sum,), partial(_stacked, False)),
    ((np.mean,), partial(_stacked, True)),
    ((np.all, all), _on(Agreement, Agreement.all)),
    ((np.array_equal,), _on(Point, lambda x, y: (x == y).all(), 2)),
    ((np.array, np.copy), _on(Point, Point.copy)),
    ((np.asarray,), _on(Point, _same)),
    ((np.zeros_like,), _on(Point, lambda x: x * 0)),
    ((len,), _on(Point, lambda x: x.size)),
    ((float,), _on(Scalar, _same)),
    ((float,), _on(Norm, _same)),
    ((math.sqrt, np.sqrt, functions.sqrt), _on(Scalar, Scalar.root)),
    ((max,), partial(_extreme, 1, True)),
    ((min,), partial(_extreme, -1, True)),
    ((np.max, np.amax), partial(_extreme, 1, False)),
    ((np.min, np.amin), partial(_extreme, -1, False)),
]


#: Their functions take no array, though the usual meanings would add and scale vectors.
_OF_NUMBERS = ("math", "statistics")


def _of_numbers(meaning: Function, *given: object, **named: object) -> Any:
    value = meaning(*given, **named)
    return value.refuse() if type(value) in (Point, Products) else value


class _Overlaid:
    """Tries each row, and then the usual meaning, which refuses what it cannot take apart."""

    def __init__(self, rows: list[Function], usual: Function) -> None:
        self._rows, self._usual = rows, usual

    def __call__(self, *given: object, **named: object) -> Any:
        for row in self._rows:
            if (value := row(*given, **named)) is not NotImplemented:
                return value
        return self._usual(*given, **named)


class GramWorld(World):
    def __init__(self, scene: Scene, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._scene = scene

    def _new(self, x: object) -> Any:
        return x if isinstance(x, Sealed) else super()._new(x)

    def _origin(self, *given: Any, **named: object) -> Any:
        shape = given[0] if len(given) == 1 and type(given[0]) is tuple else given
        fits = len(shape) == 1 and type(shape[0]) is Dimension and not named
        return Point(self._scene, shape[0], {}) if fits else NotImplemented

    def _row(self, x: Any) -> Any:
        usual = super()._row(x)
        rows = [row for names, row in _ROWS if any(x is name for name in names)]
        if x is np.zeros:
            rows = [self._origin]
        if usual not in (None, table.SAME) and getattr(x, "__module__", "") in _OF_NUMBERS:
            usual = partial(_of_numbers, usual)
        return _Overlaid(rows, x if usual is table.SAME else usual) if rows else usual
