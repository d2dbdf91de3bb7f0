"""Whether a function changes what it reaches from outside.

The engine chooses how often, and in what order, it calls the function of a sum, a forall or a
trial. So a statement has no meaning if one call leaves something behind for the next.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CellType, FunctionType, MethodType
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader.objects import OURS, Foreign, Sealed, is_twin
from drotheory.verify.kernel.reader.source import global_names
from drotheory.verify.kernel.reader.state import held_by, is_ours


def _is_users(cls: Any) -> bool:
    return is_twin(cls) and not is_ours({"__name__": cls.__module__})


def _parts_of_function(f: Any) -> Iterator[object]:
    yield from (f.__closure__, f.__defaults__, f.__kwdefaults__)
    if hasattr(f, "cache_clear"):
        yield current.get().cached.setdefault(f, {})
    if (names := f.__builtins__).get(OURS) is False:
        yield f.__globals__  # it holds only what `global` has assigned
        # A twin's builtins admit each global when it is first asked for.
        yield from (names[x] for x in sorted(global_names(f.__code__)) if x in names.namespace)


def _fixed_parts(x: Any) -> Iterable[object]:
    if (kind := type(x)) is FunctionType:
        return _parts_of_function(x)
    if kind is MethodType:
        return x.__func__, x.__self__
    if kind is partial:
        return x.func, x.args, x.keywords
    if kind in (staticmethod, classmethod, property):
        return [x.fget if kind is property else x.__func__]
    if hasattr(kind, "__world__"):  # a module
        twin = x.__world__.globals(vars(x.__original__))
        return () if twin["__builtins__"][OURS] else (twin, twin["__builtins__"])
    classes = kind.__mro__ if _is_users(kind) else x.__mro__ if _is_users(x) else ()
    return *classes, *(x if isinstance(x, tuple) else ())


def _contents(x: Any) -> Any:
    """None if it cannot change. Our own objects only fill in what they would compute again."""
    kind = type(x)
    if kind is CellType:
        with suppress(ValueError):  # an empty cell
            return [x.cell_contents]
    if kind in (np.ndarray, list):
        return x.copy()
    if kind in (set, deque):
        return list(x)
    if issubclass(kind, dict):
        if "__builtins__" in x or OURS in x:  # a twin's globals, in which these names are ours
            return [y for name, y in x.items() if not name.startswith("__")]
        return list(x.values())
    is_users = _is_users(kind) or _is_users(x)
    is_vector = issubclass(kind, Sealed) and hasattr(kind, "__iadd__")
    return list(held_by(x).values()) if is_users or is_vector else None


def _is_unchanged(x: Any, then: Any) -> bool:
    """A new key or attribute comes last, and is taken for a memo's."""
    if type(x) is np.ndarray:
        return bool(x.tobytes() == then.tobytes())
    now = _contents(x) or []
    is_as_long = len(now) == len(then) if type(x) in (list, set, deque) else len(now) >= len(then)
    return is_as_long and all(map(operator.is_, now, then))


class Surroundings:
    """What a function of an exact run reaches by its closure and its globals, as it stands now."""

    def __init__(self, f: object) -> None:
        self._f, self._has_grown = f, False
        #: An iterator is used up by the first call, and shows no sign of that.
        self.has_iterator = False
        self._look()

    def _look(self) -> None:
        self._held: list[tuple[object, Any]] = []
        waiting, met = [self._f], set[int]()
        while waiting:
            if id(x := waiting.pop()) not in met:
                met.add(id(x))
                self.has_iterator |= isinstance(x, Iterator) and not isinstance(x, Sealed | Foreign)
                waiting += _fixed_parts(x)
                if (held := _contents(x)) is not None:
                    self._held.append((x, held))
                    waiting += () if isinstance(x, np.ndarray | Sealed) else held

    def have_changed(self) -> bool:
        if not all(_is_unchanged(x, then) for x, then in self._held):
            return True
        # What a memo or a module first gains is watched too. Each later entry would cost too much.
        tables = ((x, then) for x, then in self._held if isinstance(x, dict))
        if not self._has_grown and any(len(_contents(x)) > len(then) for x, then in tables):
            self._has_grown = True
            self._look()
        return False


def without_effects(f: Callable[[Any], Any], name: str) -> Callable[[Any], Any]:
    around = Surroundings(f)
    if around.has_iterator:
        raise Unread(f"the function of v.{name} would use up an iterator at once: make it a list")

    def called(x: object) -> Any:
        try:
            return f(x)
        finally:  # a premise may have failed because of the change
            if around.have_changed():
                raise Unread(
                    f"the function of v.{name} changes a value that its next call sees: "
                    "work on a copy, or write x = x + y"
                )

    return called
