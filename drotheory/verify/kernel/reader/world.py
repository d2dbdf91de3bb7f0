"""What stands for each of the user's names and objects in one exact run."""

import builtins
import functools
import math
import sys
from fractions import Fraction
from types import (
    BuiltinMethodType,
    MethodType,
    ModuleType,
)
from typing import Any, TypeVar

import numpy as np

from drotheory.verify.kernel.numbers.expression import Expression
from drotheory.verify.kernel.numbers.real import Real, real
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader import (
    functions,
    hooks,
    laws,
    quantifiers,
    table,
    twins,
)
from drotheory.verify.kernel.reader.arithmetic import NARROW, is_narrow
from drotheory.verify.kernel.reader.objects import OURS, Foreign, Known, asked_by_us, is_twin
from drotheory.verify.kernel.reader.rewrite import HOOKS, Rewrite, is_hidden
from drotheory.verify.kernel.reader.state import MOST_ENTRIES, State, is_large, is_ours
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.discrete import choices
from drotheory.verify.language.domains.ends import given
from drotheory.verify.language.forall import forall
from drotheory.verify.language.laws import Law

T = TypeVar("T")
_ATOMS = {int, bool, str, type(None), type(...), type(NotImplemented), range, Real, Expression}
_NATIVE = ("builtins", "numpy")


class _Names(dict[str, Any]):
    """The builtins of a module's twin. A global is looked up here the first time."""

    world: "World"
    namespace: dict[str, Any]

    def __missing__(self, name: str) -> Any:
        state = self.world.state
        if self[OURS]:
            held = self.namespace
        elif state.has_seen(self.namespace) and (name in state.names or is_hidden(name)):
            held = state.contents(self.namespace)
        else:
            raise Unread(f"{name} may hold what a run on floats left there: import it at the top")
        self[name] = twin = self.world.admit(held[name] if name in held else vars(builtins)[name])
        return twin


class Module:
    __slots__ = ("__original__", "__world__")

    def __init__(self, world: "World", module: ModuleType) -> None:
        object.__setattr__(self, "__world__", world)
        object.__setattr__(self, "__original__", module)

    def __getattr__(self, name: str) -> Any:
        world, module = self.__world__, self.__original__
        if not world.state.is_readable(module.__name__) or is_ours(vars(module)):
            # Our numerics look there for torch, whose tensors no exact run holds.
            is_modules = module is sys and name == "modules" and asked_by_us()
            return {} if is_modules else world.admit(getattr(module, name))
        twin = world.globals(vars(module))
        return twin[name] if name in twin else twin["__builtins__"][name]

    def __setattr__(self, name: str, value: object) -> None:
        raise Unread("setting a module's attribute is not read: pass the value as an argument")


class World:
    #: What rewritten code calls.
    hooks: Any = hooks
    rewrite: type[Rewrite] = Rewrite
    #: What `isinstance` is to this package's own numerics.
    our_isinstance: Any = staticmethod(functions.is_our_instance)

    def __init__(self, state: State) -> None:
        """A world serves one run, so that nothing computed on one path is read on another."""
        self.state = state
        self.made: dict[int, Any] = {}
        self._originals: dict[int, Any] = {}
        #: So that no id in `made` is given to another object.
        self._alive: list[Any] = []
        self._globals: dict[int, dict[str, Any]] = {}

    def admit(self, x: object) -> Any:
        """What stands for an object of the user's in this run."""
        if type(x) in _ATOMS:
            return x
        if id(x) in self.made:
            return self.made[id(x)]
        if isinstance(x, float | np.floating | np.integer | np.bool_ | Fraction):
            if isinstance(x, np.generic) and (run := current.get(None)):
                run.has_arrays = True  # it divides by zero, and adds truths, as an array does
            return _number(x)
        return self.pair(x, self._new(x))

    def pair(self, x: object, twin: T) -> T:
        """Done before a twin is filled, since what it holds may hold it."""
        self.made[id(x)] = twin
        self._originals[id(twin)] = x
        self._alive.append(x)
        return twin

    def outside(self, x: Any) -> Any:
        """An object of this run, as a witness shows it. Admitting that gives `x` again."""
        if type(x) is Real and x.is_exact:
            return x.fraction()
        if type(x) in _ATOMS or id(x) in self._originals:
            return x if type(x) in _ATOMS else self._originals[id(x)]
        if type(x) in (tuple, list):
            return type(x)(map(self.outside, x))
        return self.pair(x, x)

    def _new(self, x: Any) -> Any:
        if isinstance(x, ModuleType):
            return Module(self, x)
        if callable(x) and (meaning := self._row(x)) is not None:
            return x if meaning is table.SAME else Known(x, meaning)
        if isinstance(x, Law):  # it is made again, as the body would make it
            make, arguments = self.admit(x.declaration())
            return make(*arguments)
        if law := laws.family_of(x):
            return law(*self.admit(x.args), **self.admit(x.kwds))
        if isinstance(x, MethodType) and isinstance(owner := self.admit(x.__self__), Known):
            return getattr(owner, x.__name__)
        if is_large(x):
            return Foreign(x, f"a global of more than {MOST_ENTRIES:,} entries is not read")
        for kinds, twin in twins.BY_KIND:
            if type(x) in kinds:
                return twin(self, x)
        if isinstance(x, Domain | np.dtype) or twins.is_plain_enum(x):
            return Foreign(x) if isinstance(x, np.dtype) else x
        return (twins.of_class if isinstance(x, type) else twins.of_instance)(self, x)

    def _row(self, x: object) -> Any:
        if x is choices:
            return lambda *options: choices(*map(self.outside, options))
        if x is forall:
            return functools.partial(quantifiers.forall, self.admit)
        if x in (type, callable, repr) if isinstance(x, type | BuiltinMethodType) else False:
            return functools.partial(self._introspect, x)
        return table.meaning(x)

    def _introspect(self, function: Any, x: object) -> Any:
        if not asked_by_us() and (function is repr or not is_twin(type(x))):
            raise Unread(f"{function.__name__} asks about Python, not numbers: compare values")
        answer = function(x)
        return self.admit(answer) if getattr(answer, "__module__", "") in _NATIVE else answer

    def globals(self, namespace: dict[str, object]) -> dict[str, Any]:
        def imported(name: str, _: object, __: object, names: Any, level: int) -> Any:
            return self.admit(__import__(name, namespace, None, names, level))

        if id(namespace) not in self._globals:
            names = _Names({HOOKS: self.hooks, OURS: is_ours(namespace), "__import__": imported})
            if names[OURS]:
                names["isinstance"] = self.our_isinstance
            names["__build_class__"] = builtins.__build_class__
            names.world, names.namespace = self, namespace
            self._globals[id(namespace)] = {"__builtins__": names}
        return self._globals[id(namespace)]


def _number(x: Any) -> Any:
    if isinstance(x, np.generic) and is_narrow(x.dtype):
        return Foreign(x, NARROW.format(x.dtype))
    if isinstance(x, np.integer | np.bool_):
        return x.item()
    if id(x) in table.CONSTANTS:
        return table.CONSTANTS[id(x)][1]()
    if isinstance(x, Fraction) or math.isfinite(x):
        return real(given(x))
    return float(x) if math.isinf(x) else Foreign(x, "NaN is not a real number")
