"""What a claim's globals, closures and objects held before the engine ran it on floats.

A run on floats may fill a memo or a table with rounded values. An exact run must not find them
there, in this check or a later one, so what the engine's runs wrote is remembered and left out.
"""

import dis
import functools
import importlib.util
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from drotheory.verify.kernel.reader.source import PACKAGE, is_installed, nested

#: A larger global array or container is not converted for each run.
MOST_ENTRIES = 200_000
Contents = dict[Any, Any]

_ABSENT = object()
_ATOMS = (int, float, str, bytes, type(None), np.generic)
_WRAPPERS = (
    *(MethodType, BuiltinMethodType, property, staticmethod, classmethod, np.vectorize),
    *(functools.partial, functools.cached_property, type(functools.cache(len))),
)
_WRAPPED = ("__func__", "__self__", "__wrapped__", "func", "args", "keywords", "fget", "pyfunc")

#: For each object that a run wrote to: by key, what it held before, and what the run left.
_written: dict[int, tuple[Any, dict[Any, tuple[Any, Any]]]] = {}
_watching: list["State"] = []


def held_by(x: object) -> Contents:
    """What an object holds now, by key."""
    if isinstance(x, dict | MappingProxyType):
        return dict(x)
    if isinstance(x, list | deque):
        return dict(enumerate(x))
    if isinstance(x, set):
        return dict.fromkeys(x, True)
    if isinstance(x, np.ndarray):
        return {0: x.copy()}
    if isinstance(x, CellType):
        with suppress(ValueError):  # an empty cell
            return {0: x.cell_contents}
    held = dict(getattr(x, "__dict__", {}))
    for base in () if isinstance(x, type | FunctionType | CellType) else type(x).__mro__:
        for name, slot in vars(base).items():
            if isinstance(slot, MemberDescriptorType):
                with suppress(AttributeError):
                    held[name] = slot.__get__(x)
    return held


def _is_same(owner: object, a: Any, b: Any) -> bool:
    return bool(a.tobytes() == b.tobytes()) if isinstance(owner, np.ndarray) else a is b


def _given(x: Any, present: Contents) -> Contents:
    given = dict(present)
    for key, (before, after) in _written.get(id(x), (x, {}))[1].items():
        if _is_same(x, present.get(key, _ABSENT), after):
            given[key] = before
    return {key: value for key, value in given.items() if value is not _ABSENT}


def is_large(x: object) -> bool:
    size = len(x) if isinstance(x, dict | list | tuple | set | deque) else 0
    return (x.size if isinstance(x, np.ndarray) else size) > MOST_ENTRIES


class State:
    """All that these functions can reach by the names in their code."""

    def __init__(self, functions: list[object]) -> None:
        for other in _watching:
            other.note_writes()
        homes = (getattr(f, "__module__", None) or "" for f in functions)
        self._packages = {PACKAGE, *(home.split(".")[0] for home in homes)} - {"functools"}
        self.is_readable = functools.cache(self._is_readable)
        self._seen: dict[int, tuple[Any, Contents]] = {}
        self._given: dict[int, Contents] = {}
        self._namespaces: list[Contents] = []
        self.names: set[str] = set()
        self._walk(list(functions))

    def _is_readable(self, module: str | None, file: str | None = None) -> bool:
        """Whether code is the user's or ours. Other libraries have a meaning only by the table."""
        if (module or "").split(".")[0] in self._packages or module == "__main__":
            return True
        if file is None and module in sys.modules:
            found = sys.modules[module]
            places = [getattr(found, "__file__", None), *getattr(found, "__path__", ())]
            file = next(filter(None, places), "<frozen>")
        return not is_installed(file or "")

    def contents(self, x: object) -> Contents:
        return self._given[id(x)] if id(x) in self._given else held_by(x)

    def has_seen(self, x: object) -> bool:
        return id(x) in self._given

    def shares_memory(self, x: np.ndarray) -> bool:
        others = (y for y, _ in self._seen.values() if isinstance(y, np.ndarray) and y is not x)
        return any(np.may_share_memory(x, y) for y in others)

    def note_writes(self) -> None:
        for x, then in self._seen.values():
            now = held_by(x)
            for key in [*now, *(then.keys() - now.keys())]:
                old, new = then.get(key, _ABSENT), now.get(key, _ABSENT)
                if not _is_same(x, old, new):
                    before = self._given[id(x)].get(key, _ABSENT)
                    _written.setdefault(id(x), (x, {}))[1][key] = (before, new)

    def _walk(self, waiting: list[object]) -> None:
        met: dict[int, Any] = {}
        while waiting:
            while waiting:
                x = waiting.pop()
                if not (isinstance(x, _ATOMS) or id(x) in met or is_large(x)):
                    met[id(x)] = x
                    waiting += self._parts(x)
            named = (
                space[name] for space in self._namespaces for name in self.names & space.keys()
            )
            waiting = [
                x for x in named if not (isinstance(x, _ATOMS) or id(x) in met or is_large(x))
            ]

    def _keep(self, x: object) -> Contents:
        if id(x) not in self._seen:
            self._seen[id(x)] = (x, present := held_by(x))
            self._given[id(x)] = _given(x, present)
        return self._given[id(x)]

    def _namespace(self, namespace: dict[str, object]) -> None:
        if not (is_ours(namespace) or self.has_seen(namespace)):
            self._namespaces.append(self._keep(namespace))

    def _parts(self, x: object) -> Iterable[Any]:
        if isinstance(x, FunctionType):
            return self._parts_of_function(x)
        if isinstance(x, ModuleType):
            if self.is_readable(x.__name__):
                self._namespace(vars(x))
            return ()
        if isinstance(x, tuple | frozenset):
            return [*x, type(x)]
        if isinstance(x, np.ndarray):
            return list(self._keep(x)[0].flat) if x.dtype == object else self._keep(x) and ()
        if isinstance(x, dict | MappingProxyType | list | deque | set | CellType):
            held = self._keep(x)
            return [*held, *held.values(), getattr(x, "default_factory", None)]
        if isinstance(x, _WRAPPERS):
            return [getattr(x, name, None) for name in _WRAPPED]
        kind = x if isinstance(x, type) else type(x)
        return [*self._keep(x).values(), *kind.__mro__] if self.is_readable(kind.__module__) else ()

    def _parts_of_function(self, f: FunctionType) -> Iterator[Any]:
        yield from (f.__closure__, f.__defaults__, f.__kwdefaults__, *self._keep(f).values())
        home = f.__globals__.get("__name__")
        if self.is_readable(home, f.__code__.co_filename) and not is_ours(f.__globals__):
            self._namespace(f.__globals__)
            for code in nested(f.__code__):
                self.names.update(code.co_names, (c for c in code.co_consts if isinstance(c, str)))
                for step in dis.get_instructions(code):
                    if step.opname == "IMPORT_NAME":
                        yield from self._imported(step.argval, f.__globals__.get("__package__"))

    def _imported(self, name: str, package: str | None) -> Iterator[ModuleType]:
        """An import within a function is made now, before a run can change what it brings."""
        for full in (name, f"{package}.{name}".rstrip(".")):
            with suppress(Exception):
                top = importlib.util.find_spec(full.split(".")[0])
                if (
                    top
                    and self.is_readable(top.name, top.origin or "")
                    and top.origin != "built-in"
                ):
                    yield from (importlib.import_module(full), sys.modules[top.name])


def is_ours(namespace: dict[str, object]) -> bool:
    """Whether a module is one of this package's numerics. Its claims are read as a user's are."""
    parts = str(namespace.get("__name__")).split(".")
    return parts[0] == PACKAGE and parts[1:2] != ["claims"]


@contextmanager
def watching(functions: list[object]) -> Iterator[None]:
    """Whatever is written meanwhile to these functions' state is put down to the engine."""
    _watching.append(state := State(functions))
    try:
        yield
    finally:
        _watching.remove(state)
        state.note_writes()
