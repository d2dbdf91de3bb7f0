"""Compact sets of vectors in a formula, for the code of this package to say what it means by them.

A function, a class or an instance of ours may have `_in_formula(itself, regions)`, which gives what
stands for it here, or None. `regions` is this module. A domain finds it as `variable.regions`.
A user's code cannot reach it, since it states axioms.
"""

import math
import sys
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.statement import Line, Role
from drotheory.verify.kernel.formula.terms import NUMBER, SET, VECTOR, Term, replaced, term
from drotheory.verify.kernel.reader.formula import axes, constants, reductions, scene, turns
from drotheory.verify.kernel.reader.formula import tensor as T
from drotheory.verify.kernel.reader.formula.purity import Pure
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import Kind, Symbolic, Tensor
from drotheory.verify.kernel.reader.objects import Known
from drotheory.verify.language.domains.base import Domain

_SORTS = {"number": NUMBER, "vector": VECTOR, "set": SET}


class _Held(Symbolic):
    """An object of our own in a body's hands, which may read only its public attributes."""

    what = "a set in symbols"

    def __init__(self, held: object) -> None:
        self._held = held

    def attribute(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self._held, name):
            refuse(f".{name} of a set has no formula")
        return held(getattr(self._held, name))

    def parts(self) -> Mapping[str, Term]:
        return getattr(self._held, "_parts", {})


def held(x: Any) -> Any:
    """What a body gets for an object of ours."""

    def bare(y: object) -> Any:
        return y._held if type(y) is _Held else y

    def call(*arguments: object, **named: object) -> Any:
        return held(x(*map(bare, arguments), **{k: bare(y) for k, y in named.items()}))

    if isinstance(x, FunctionType | MethodType | partial):
        return Pure(call)
    return x if isinstance(x, Symbolic | Domain | int) else _Held(x)


def stand_in(x: object) -> Any:
    """For an object that says what it means in a formula. None for any other."""
    owner = x if isinstance(x, type | FunctionType) else type(x)
    if str(owner.__module__).partition(".")[0] != __name__.partition(".")[0]:
        return None
    if getattr(owner, "_makes_a_domain", False):
        return Known(x, held(x))
    hook = getattr(owner, "_in_formula", None)
    if hook is None or (found := hook(x, sys.modules[__name__])) is None:
        return None
    return Known(x, held(found)) if owner is x else held(found)


def _read(x: object) -> Any:
    """An instance that was made before the claim ran holds Python's own numbers."""
    return constants.of_number(x) if isinstance(x, float | Fraction) else x


def number(x: Any) -> Term:
    if (found := T.quantities(_read(x))).shape:
        refuse("a set's parameter must be one number")
    return found.at()


whole = T.whole_term


def is_whole(x: object) -> bool:
    return T.tensor(_read(x)).kind is Kind.WHOLE


def constant(x: Any) -> Any:
    """An int, a Fraction or ±∞."""
    if T.is_infinite(x):
        return x
    if (found := T.quantities(x).constant) is None:
        refuse("this has a formula only for a fixed number: declare it with v.choices")
    return int(found) if found.denominator == 1 else found


def value(t: Term, *, is_whole: bool = False) -> int | Tensor:
    """What a body gets for the term of a number."""
    return T.whole(t) if is_whole else T.scalar(t)


def entry(vector: Term, i: Term) -> Term:
    return vector.at(i) if vector.op == "array" else build.entry(vector, i)


def apply(
    name: str, meaning: Callable[..., object], *arguments: Term, sort: str = "number"
) -> Term:
    """A proof knows of this only what the axioms say."""
    scene.active.get().functions[name] = meaning
    return term("apply", *arguments, data=(name, _SORTS[sort]))


def defined(truth: Term) -> None:
    """What a parameter must meet. The axioms that follow may rest on it."""
    if not scene.is_evident(truth, everywhere=True):
        scene.add(Role.DEFINED, truth)


def axiom(truth: Term) -> None:
    """It is stated once, and outside all turns unless it may rest on one."""
    frames = scene.active.get().frames
    inner = [x for frame in frames[1:] for x in frame.events if isinstance(x, Line)]
    is_local = truth.points or any(x.role is Role.DEFINED for x in inner)
    if not scene.is_evident(truth, everywhere=not is_local):
        frame = frames[-1 if is_local else 0]
        frame.events.append(Line(Role.AXIOM, truth, scene.place()))
        frame.learn(truth)


def unknown(variable: Any, attribute: str) -> Term:
    """The set that a variable holds. On numbers, that attribute of its value is the `Region`."""
    if not variable.name:
        refuse("v.forall over sets has no formula: make the set a variable of the claim")
    x = build.variable(variable.name, SET)
    scene.active.get().variables[variable.name] = {attribute: x}
    return x


def member(variable: Any, over: Term, rows: object = None) -> Tensor:
    """A variable in the points or the hull of a set, or a matrix with so many rows that are."""
    m = axes.length(over.args[1])
    if rows is None:
        return T.of_term(variable.inside(over), (m,), Kind.REAL)
    x: Tensor = variable.numbers((rows, value(over.args[1], is_whole=True)), -math.inf, math.inf)

    def is_member(j: Term) -> Term:
        return build.within(Tensor((m,), Kind.REAL, partial(x.at, j)).as_term(), over)

    variable.state(build.binder("all", build.below(axes.size(x.shape[0])), is_member))
    return x


def along(array: object, axis: object, of_row: Callable[[Term, Term], Term]) -> Tensor:
    """`of_row` takes each vector along an axis, and its length. It gives a number or a vector."""
    x = T.numbers(array)
    k = reductions.position(-1 if axis is None else axis, len(x.shape))
    shape = tuple(map(T.plain, x.shape))
    others = shape[:k] + shape[k + 1 :]
    points = [axes.arbitrary(n)[0] for n in others]
    row = Tensor((shape[k],), x.kind, lambda i: x.at(*points[:k], i, *points[k:]))
    find = partial(of_row, row.as_term(), build.number(shape[k]))
    found = turns.at_arbitrary(points, find) if points else find()

    def at(*index: Term) -> Term:
        return replaced(found, dict(zip(points, index, strict=True)))

    if found.sort == NUMBER and not points:
        return T.scalar(found)
    if type(array) is not Tensor:
        refuse("this gives a list for a list, which has no formula: pass np.array of it")
    if found.sort == NUMBER:
        return Tensor(others, Kind.REAL, at)
    return Tensor(shape, Kind.REAL, lambda *i: build.entry(at(*i[:k], *i[k + 1 :]), i[k]))
