"""Twins of functions, classes, objects and containers.

A twin of a function runs rewritten code among twins of its globals. Any other twin holds twins. So
whatever calls back, as `sorted` and `sum` do, stays exact.
"""

import enum
import functools
from abc import ABC, ABCMeta
from collections import Counter, OrderedDict, defaultdict, deque
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    UnionType,
)
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from drotheory.verify.kernel.reader import chances, functions, hooks, table
from drotheory.verify.kernel.reader.arithmetic import NARROW, as_objects, checked, is_narrow
from drotheory.verify.kernel.reader.members import Member
from drotheory.verify.kernel.reader.objects import Foreign, Known, Twin, is_twin
from drotheory.verify.kernel.reader.rewrite import is_hidden
from drotheory.verify.kernel.reader.source import recompiled
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.ends import given
from drotheory.verify.language.domains.interpolant import Interpolant
from drotheory.verify.language.domains.tables import Table

if TYPE_CHECKING:
    from drotheory.verify.kernel.reader.world import World

_CACHED = type(functools.cache(len))
_NO_SOURCE = "the source of {} is not to be had, or has changed: define it in a file or a notebook"
#: What a class holds that is Python's own bookkeeping, and is made again or not needed.
_REMADE = ("__dict__", "__weakref__", "_abc_impl", "__abstractmethods__", "__init_subclass__")
_OF_NAMED_TUPLES = ("_make", "_replace", "_asdict", "_fields", "__getnewargs__")


def of_function(world: "World", f: FunctionType) -> FunctionType | Foreign:
    code, home = f.__code__, str(f.__globals__.get("__name__"))
    # What dataclass and namedtuple write only moves and compares its arguments.
    if code.co_qualname.startswith("__create_fn__") or home.startswith("namedtuple_"):
        changed, names = code, f.__globals__
    elif not world.state.is_readable(home, code.co_filename):
        return Foreign(f)
    elif (changed := recompiled(code, code.co_filename, world.rewrite)) is None:  # type: ignore[assignment]
        return Foreign(f, _NO_SOURCE.format(f.__name__))
    else:
        names = world.globals(f.__globals__)
    cells = f.__closure__ or ()
    new = [(cell, world.pair(cell, CellType())) for cell in cells if id(cell) not in world.made]
    closure = tuple(world.made[id(cell)] for cell in cells)
    twin = world.pair(f, FunctionType(changed, names, f.__name__, None, closure))
    for cell, empty in new:
        for value in world.state.contents(cell).values():
            empty.cell_contents = world.admit(value)
    twin.__defaults__ = world.admit(f.__defaults__)
    twin.__kwdefaults__ = world.admit(f.__kwdefaults__)
    vars(twin).update(_attributes(world, f))
    return twin


def _attributes(world: "World", x: object) -> dict[str, Any]:
    held = world.state.contents(x).items()
    return {name: world.admit(value) for name, value in held if name != "__signature__"}


def of_cached(world: "World", f: Any) -> Any:
    """A cache starts empty in each run: what it held may have come of an impossible path."""
    return functions.cache(lambda *xs, **named: world.admit(f.__wrapped__)(*xs, **named))


def of_container(world: "World", x: object) -> Any:
    held = world.state.contents(x)
    if isinstance(x, dict | MappingProxyType):
        factory = [world.admit(x.default_factory)] if isinstance(x, defaultdict) else []
        twin = world.pair(x, (dict if type(x) is MappingProxyType else type(x))(*factory))
        for key, value in held.items():
            twin[world.admit(key)] = world.admit(value)
        return twin
    if isinstance(x, set):
        return set(map(world.admit, held))
    if sorted(held) != list(range(len(held))):
        return Foreign(x, "this list holds what a run on floats left there: empty it")
    row: deque[object] | list[object] = deque(maxlen=x.maxlen) if isinstance(x, deque) else []
    world.pair(x, row).extend(world.admit(held[i]) for i in range(len(held)))
    return row


def of_array(world: "World", x: np.ndarray) -> np.ndarray | Foreign:
    held, is_global = world.state.contents(x)[0], world.state.has_seen(x)
    if held.dtype.kind not in "biufO":
        return Foreign(x)
    if is_narrow(held.dtype):
        return Foreign(x, NARROW.format(held.dtype))
    if is_global and held.dtype == object:
        as_objects(held)
    twin: np.ndarray = checked(np.asarray(np.frompyfunc(world.admit, 1, 1)(held), dtype=object))
    # Twins share no memory, so a write to one would not show in the other.
    twin.flags.writeable = not (is_global and world.state.shares_memory(x))
    return twin


def of_vectorised(world: "World", f: np.vectorize) -> Any:
    if f.excluded or f.signature:
        return Foreign(f)
    return table.MEANINGS["numpy.vectorize"](world.admit(f.pyfunc), f.otypes)


def of_class(world: "World", cls: type) -> Any:
    if not world.state.is_readable(cls.__module__):
        return cls if issubclass(cls, Exception) else Foreign(cls)
    bases = tuple(world.admit(base) for base in cls.__bases__ if base not in (ABC, Generic))
    is_plain = all(is_twin(b) or b is object or _is_base(b) for b in bases)
    if not (is_plain and type(cls) in (type, ABCMeta)):
        return Foreign(cls)
    if id(cls) in world.made:  # a base held it
        return world.made[id(cls)]
    held = world.state.contents(cls)
    kept = {name: x for name, x in held.items() if _is_bookkeeping(cls, name, x)}
    twin = world.pair(cls, Twin(cls.__name__, bases, kept))
    for name, x in held.items():
        is_slot = isinstance(x, MemberDescriptorType | GetSetDescriptorType)
        if not (name in kept or name in _REMADE or is_slot):
            setattr(twin, name, member := world.admit(x))
            if isinstance(member, functools.cached_property):
                member.__set_name__(twin, name)
    return twin


def _has_rounded_weights(x: object) -> bool:
    """A class may let floats miss a sum of 1. Its twin would take them as they are."""
    name = getattr(type(x), "_summing_to_one", None)
    return name is not None and sum(map(given, getattr(x, name))) != 1


def of_instance(world: "World", x: object) -> Any:
    if world.state.has_seen(x) and _has_rounded_weights(x):
        return Foreign(x, "the weights of a set must sum to 1 exactly: compute them in the body")
    cls: Any = world.admit(type(x))
    if not is_twin(cls) or isinstance(x, Exception):
        return Foreign(x)
    if id(x) in world.made:  # its class held it
        return world.made[id(x)]
    if isinstance(x, tuple):
        return tuple.__new__(cls, map(world.admit, x))
    twin = world.pair(x, object.__new__(cls))
    for name, value in _attributes(world, x).items():
        object.__setattr__(twin, name, value)
    return twin


def of_bound(world: "World", method: Any) -> Any:
    if isinstance(method.__self__, ModuleType | type | None):
        return Foreign(method)
    return getattr(hooks.of(world.admit(method.__self__)), method.__name__)


def _is_base(cls: object) -> bool:
    return cls is tuple or (isinstance(cls, type) and issubclass(cls, Exception))


def _is_bookkeeping(cls: type, name: str, x: object) -> bool:
    fields = vars(cls).get("_fields") if issubclass(cls, tuple) else None
    if fields is not None and name in (*fields, *_OF_NAMED_TUPLES):
        return True
    is_code = callable(x) or isinstance(x, staticmethod | classmethod | property)
    return is_hidden(name) and name not in _REMADE and not is_code


def is_plain_enum(x: object) -> bool:
    cls = x if isinstance(x, type) else type(x)
    if not issubclass(cls, enum.Enum) or issubclass(cls, int | float):
        return False
    own = (
        name
        for base in cls.__mro__
        if base.__module__ not in ("enum", "builtins")
        for name in vars(base)
    )
    return all(type(m.value) in (int, str) for m in cls) and all(
        name in cls.__members__ or (name[0] == "_" and name in _OF_ENUMS) for name in own
    )


_OF_ENUMS = {*vars(enum.Enum("Plain", "A")), *vars(enum.StrEnum("Text", "A")), "__firstlineno__"}
_OF_ENUMS |= {"__static_attributes__"}


BY_KIND: list[tuple[tuple[type, ...], Any]] = [
    ((FunctionType,), of_function),
    ((np.ndarray,), of_array),
    ((Interpolant,), lambda _, f: Member(f)),
    ((Table,), lambda _, f: chances.ExactTable(f)),
    ((tuple, frozenset), lambda w, x: type(x)(map(w.admit, x))),
    (
        (list, deque, set, dict, defaultdict, OrderedDict, Counter, MappingProxyType),
        of_container,
    ),
    ((slice,), lambda w, x: slice(*w.admit((x.start, x.stop, x.step)))),
    ((MethodType,), lambda w, x: MethodType(w.admit(x.__func__), w.admit(x.__self__))),
    ((BuiltinMethodType,), of_bound),
    ((staticmethod, classmethod), lambda w, x: type(x)(w.admit(x.__func__))),
    ((property,), lambda w, x: property(w.admit(x.fget), w.admit(x.fset))),
    ((functools.cached_property,), lambda w, x: functools.cached_property(w.admit(x.func))),
    (
        (functools.partial,),
        lambda w, x: type(x)(w.admit(x.func), *w.admit(x.args), **w.admit(x.keywords)),
    ),
    ((_CACHED,), of_cached),
    ((np.vectorize,), of_vectorised),
    ((UnionType,), lambda w, x: w.admit(x.__args__)),
    ((Claim,), lambda w, x: Known(x, w.admit(x.body.function))),
]
