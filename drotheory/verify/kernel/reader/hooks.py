"""What rewritten code calls: one function for each kind of syntax that `rewrite` changes."""

import dis
import operator
import sys
from contextlib import nullcontext, suppress
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NoReturn

import numpy as np

from drotheory.verify.kernel.numbers.real import Real, real
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader import arithmetic
from drotheory.verify.kernel.reader.arithmetic import NUMBERS, Subscripts, invert, text
from drotheory.verify.kernel.reader.arrays import attribute
from drotheory.verify.kernel.reader.objects import OURS, Sealed, asked_by_us, is_read, is_twin
from drotheory.verify.kernel.reader.open_order import distinct
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.errors import Undefined

__all__ = ["distinct", "invert", "text"]

_BINARY = {
    "Add": operator.add, "Sub": operator.sub, "Mult": operator.mul, "Div": operator.truediv,
    "Pow": operator.pow, "FloorDiv": operator.floordiv, "Mod": operator.mod,
    "MatMult": operator.matmul, "LShift": operator.lshift, "RShift": operator.rshift,
    "BitAnd": operator.and_, "BitOr": operator.or_, "BitXor": operator.xor,
}  # fmt: skip
_ORDER = {
    "Eq": operator.eq, "NotEq": operator.ne, "Lt": operator.lt, "LtE": operator.le,
    "Gt": operator.gt, "GtE": operator.ge,
}  # fmt: skip
_COMPARISONS: dict[str, Any] = {
    **{name: partial(arithmetic.compare, op) for name, op in _ORDER.items()},
    "Is": arithmetic.is_same,
    "IsNot": lambda a, b: not arithmetic.is_same(a, b),
    "In": lambda a, b: a in b,
    "NotIn": lambda a, b: a not in b,
}
_BY_ZERO = ("ZeroDivisionError", "ArithmeticError", "Exception")


def refuse(reason: str, *_: Any) -> NoReturn:
    raise Unread(reason)


def step() -> None:
    current.get().step()


@lru_cache(maxsize=4096)
def decimal(written: str, value: str) -> Real:
    with suppress(ValueError):
        if float(written) == float(value) and len(written.lower().partition("e")[2]) < 6:
            return real(Fraction(written.replace("_", "")))
    raise Unread(f"the text of {value} was not found: name it on a line of its own")


def binary(name: str, a: object, b: object) -> Any:
    return arithmetic.apply(_BINARY[name], a, b)


def update(name: str, a: object, b: object) -> Any:
    """`a += b` changes an array or a list in place."""
    op = _BINARY[name]
    if isinstance(a, np.ndarray):
        Subscripts(a)[...] = arithmetic.apply(op, a, b)
        return a
    in_place = getattr(type(a), f"__i{op.__name__.rstrip('_')}__", None)
    is_asked = in_place and (is_twin(type(a)) or not isinstance(b, np.ndarray))
    if in_place and is_asked and (changed := in_place(a, b)) is not NotImplemented:
        return changed
    return arithmetic.apply(op, a, b)


def compare(name: str, a: object, b: object) -> Any:
    return _COMPARISONS[name](a, b)


def at(x: Any) -> Any:
    return Subscripts(x) if type(x) in (np.ndarray, np.flatiter) else x


def changing(x: object) -> Any:
    if type(x) is np.flatiter:
        raise Unread("writing through .flat is not read: index the array, or use np.fill_diagonal")
    return at(x)


class _Attributes:
    __slots__ = ("__of",)

    def __init__(self, x: object) -> None:
        self.__of = x

    def __getattribute__(self, name: str) -> Any:
        x = object.__getattribute__(self, "_Attributes__of")
        if isinstance(x, Sealed):
            return x.attribute(name)
        if type(x) is not str:
            return attribute(x, name)
        if name.startswith("format"):
            return lambda *a, **k: x.format(*map(text, a), **{n: text(y) for n, y in k.items()})
        return getattr(x, name)


def of(x: Any) -> Any:
    """What to take an attribute from. Twins and containers hold only what was let in."""
    kind = type(x)
    if kind is np.ndarray or kind is str or (kind in NUMBERS and not asked_by_us()):
        return _Attributes(x)
    if issubclass(kind, Sealed):
        return _Attributes(x)
    if issubclass(kind, Domain):
        raise Unread("a domain's attributes are not read: name its ends instead")
    return x


def settable(x: object) -> Any:
    if type(x) is np.ndarray or type(x) in NUMBERS:
        raise Unread("setting an array's attribute is not read: make a new array")
    return of(x)


def manager(x: object) -> Any:
    if type(x) is not nullcontext:
        raise Unread("this `with` could hide an error: leave it out")
    return x


def ending() -> None:
    """A `finally` is read only if no error is on its way, which a premise there could replace."""
    error = sys.exception()
    if error is None or isinstance(error, GeneratorExit):
        return
    if not isinstance(error, Exception):
        raise error
    if not asked_by_us():
        raise Unread("a `finally` is not read after an error: test for the case with `if`")


def caught(named: str) -> None:
    """Exact numbers and floats raise different errors, so few may be caught."""
    error = sys.exception()
    if not isinstance(error, Exception):
        raise
    if isinstance(error, LookupError | StopIteration) or asked_by_us():
        return
    # Python raises on a division by zero, where NumPy would not.
    is_by_zero = isinstance(error, Undefined) and str(error) == "division by zero"
    if is_by_zero and named in _BY_ZERO and not current.get().has_arrays:
        return
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    is_users = last and is_read(frame := last.tb_frame) and not frame.f_builtins[OURS]
    if last and is_users and dis.opname[frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS":
        return
    raise Unread(f"catching {type(error).__name__} is not read: test for the case with `if`")
