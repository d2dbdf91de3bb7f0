"""An arbitrary turn reads only what it cannot change, and changes only its own names.

Whatever a name, an attribute or a call gives it must be on the list here. Functions are values
too, so it can call only read code, whose effects are seen, and functions that have none.
"""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import partial
from types import FunctionType, MethodType
from typing import Any, TypeVar

from drotheory.verify.kernel.reader.formula import scene
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import METHODS, Symbolic
from drotheory.verify.kernel.reader.formula.values import known
from drotheory.verify.kernel.reader.objects import Foreign, Known, is_twin, original
from drotheory.verify.kernel.reader.rewrite import HOOKS
from drotheory.verify.kernel.reader.world import Module
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain

T = TypeVar("T")
_ATOMS = (int, bool, float, str, range, type(None), type(...), Foreign, Module)
_IDLE = ("__repr__", "__getnewargs__")
_PURE = (tuple, bool, slice, sorted)


class Pure:
    """A meaning that changes nothing, and calls nothing but what it is given."""

    def __init__(self, meaning: Callable[..., object], **methods: Callable[..., object]) -> None:
        self._meaning, self.methods = meaning, tuple(methods)
        vars(self).update({name: Pure(method) for name, method in methods.items()})

    def __call__(self, /, *arguments: object, **named: object) -> Any:
        return self._meaning(*arguments, **named)


def _parts(x: Any) -> Iterable[object] | None:
    """What else must be on the list for `x` to be. None if it is not."""
    kind = type(x)
    if kind in _ATOMS or kind is Pure or isinstance(x, Symbolic | Enum | Domain):
        return ()
    if kind in (tuple, list, frozenset, dict):
        return [*x, *x.values()] if kind is dict else x
    if kind is Known:
        return () if type(x.__meaning__) is Pure or type(original(x)) is Claim else None
    if kind is FunctionType:
        return () if dict.__contains__(x.__builtins__, HOOKS) else None
    if kind is MethodType:
        return () if isinstance(x.__self__, Symbolic) else (x.__func__, x.__self__)
    if kind is partial:
        is_method = any(x.func is method for method in METHODS.values())
        return (*(() if is_method else [x.func]), x.args, x.keywords)
    if is_twin(kind):  # its attributes are looked at as they are read
        return (kind, *(tuple.__iter__(x) if isinstance(x, tuple) else ()))
    if is_twin(x):
        return [f for base in x.__mro__ if is_twin(base) for f in _members(base)]
    is_own = id(x) in scene.active.get().frames[-1].iterators
    return () if is_own or any(x is f for f in _PURE) else None


def _members(cls: type) -> Iterator[Any]:
    """What Python may call with no name in the source. A dataclass's own code only moves values."""
    for name, member in vars(cls).items():
        f = member.__func__ if type(member) in (staticmethod, classmethod) else member
        is_written = type(f) is FunctionType and f.__code__.co_filename == "<string>"
        if type(f) is property:
            yield f.fget
        elif callable(f) and name.startswith("__") and name not in _IDLE and not is_written:
            yield f


def seen(x: T) -> T:
    """What a name or an attribute gave."""
    if not scene.in_a_turn():
        scene.active.get().require_unchanged()
    waiting: list[object] = [known(x)] if scene.in_a_turn() else []
    met: dict[int, object] = {}
    while waiting:
        if id(y := waiting.pop()) not in met:
            met[id(y)] = y
            if (parts := _parts(y)) is None:
                name = getattr(y, "__name__", None) or f"a {type(y).__name__}"
                refuse(
                    f"{name} may change or keep something, so it has no formula in a loop of any "
                    "length: use numbers, arrays and plain functions there"
                )
            waiting += parts
    return known(x)


def given(x: T) -> T:
    """What a call or a generator expression gave. All that went into it was seen."""
    if scene.in_a_turn() and isinstance(x, Iterator) and type(type(x)) is type:
        scene.active.get().frames[-1].iterators[id(x)] = x
    return seen(x)


def effect() -> None:
    if scene.in_a_turn():
        refuse("a loop of any length may change only its own names: assign, or use a comprehension")
