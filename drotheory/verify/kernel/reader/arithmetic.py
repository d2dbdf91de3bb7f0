"""Python's operators over the reals and the unbounded integers, on numbers and on arrays.

A whole number is an int, and any other a Real or an Expression. The only floats are ±∞. An array
holds bools, or such numbers as objects, so that NumPy neither rounds nor overflows.
"""

import operator
from collections import deque
from collections.abc import Callable
from functools import partial
from types import FunctionType, GeneratorType
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.expression import Expression
from drotheory.verify.kernel.numbers.real import Real, is_infinite, is_whole, real, with_infinity
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader.objects import Foreign, Known, Sealed, asked_by_us, is_twin
from drotheory.verify.language.errors import TooLong, Undefined, Unprovable

Binary = Callable[[Any, Any], Any]

REALS = frozenset({Real, Expression})
TRUTHS = frozenset({bool, np.bool_})
WHOLES = TRUTHS | {int}
NUMBERS = REALS | WHOLES | {float}
MOST_BITS = 1_000_000
NARROW = "{} rounds or overflows: write int or float"

_LOGICAL = (operator.add, operator.mul, operator.and_, operator.or_, operator.xor, operator.matmul)
_CLOSED = (operator.add, operator.sub, operator.mul)


def is_narrow(kind: np.dtype[Any]) -> bool:
    """Only int64 stands for the integers, and float64 for the reals. A uint8 has 0 − 1 = 255."""
    return kind.kind == "u" or (kind.kind in "if" and kind.itemsize < 8)


def _check_is_wide(kind: np.dtype[Any]) -> None:
    if is_narrow(kind):
        raise Unread(NARROW.format(kind))


def lifted(x: object) -> Any:
    """A number, or each entry of an array, as a real rather than a whole number."""
    if isinstance(x, np.ndarray):
        return reals(x)
    return real(x) if type(x) in WHOLES else x


def reals(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.frompyfunc(lifted, 1, 1)(x), dtype=object)


def checked(x: Any) -> Any:
    """What NumPy or Python computed, if no float came of it, with machine integers widened."""
    if isinstance(x, np.ndarray):
        return _checked_array(x)
    if isinstance(x, np.integer | np.bool_):
        _check_is_wide(x.dtype)
        return x.item()
    if isinstance(x, float | complex | np.generic) and not is_infinite(x):
        raise Unread("NumPy computes this in floats")
    if isinstance(x, tuple | list):
        return (list if isinstance(x, list) else tuple)(map(checked, x))
    return x


def _checked_array(x: np.ndarray) -> np.ndarray:
    run = current.get()
    run.has_arrays, run.steps = True, run.steps + x.size
    if x.dtype.kind != "O":
        _check_is_wide(x.dtype)
        if x.size and x.dtype.kind not in "biu":
            raise Unread("NumPy computes this in floats, or on text")
        return x if x.dtype == bool else x.astype(object)
    kinds = set(map(type, x.flat))
    if kinds <= REALS or kinds == {int}:
        return x
    if kinds <= TRUTHS:
        return x.astype(bool)
    # As in NumPy, one real entry makes all of them real.
    same = int if kinds <= WHOLES else lambda entry: lifted(checked(entry))
    x = x if x.flags.writeable else x.copy()
    np.frompyfunc(same, 1, 1)(x, out=x)
    return x


def array(x: Any) -> np.ndarray:
    if isinstance(x, np.ndarray):
        return x
    if isinstance(x, GeneratorType | map | filter | zip):
        raise Unread("NumPy takes a generator for one object, which is true: make it a list")
    made = _checked_array(np.array(x, dtype=object))
    if made.dtype == bool:
        _check_truths_are_sure()
    return made


def counting_truths(function: Callable[..., object]) -> Callable[..., Any]:
    """A function to which True and 1 are the same in its first argument."""

    def meaning(*given: object, **named: object) -> Any:
        if given and type(given[0]) in (list, tuple, bool) and current.get().has_unsure_truths:
            given = (_checked_array(np.array(given[0], dtype=object)), *given[1:])
        return function(*given, **named)

    return meaning


def _check_truths_are_sure() -> None:
    if current.get().has_unsure_truths and not asked_by_us():
        raise Unread("True * True is 1 in Python and True in NumPy: write int(a) * b, or &")


def as_objects(x: object) -> None:
    """Notes that the body keeps `x` in an array of objects, where only numbers are read."""
    if not asked_by_us():
        current.get().has_objects = True
        if not TRUTHS.isdisjoint(map(type, np.array(x, dtype=object).flat)):
            raise Unread("bools in an array of objects are not read: convert them with int")


def _of_wholes(op: Binary, a: int, b: int) -> Any:
    if op is operator.truediv:
        return real(a) / b
    if op is operator.pow and (b < 0 or (abs(a).bit_length() - 1) * b > MOST_BITS):
        return real(a) ** b
    if op in (operator.floordiv, operator.mod) and not b:
        raise Undefined("division by zero")
    if (op is operator.lshift and b > MOST_BITS) or a.bit_length() > 4 * MOST_BITS:
        raise TooLong
    if type(a) is bool is type(b) and op in _LOGICAL and current.get().has_arrays:
        if op(a, b) == 2:
            raise Unread("True + True is 2 in Python and True in NumPy: write int(a) + b, or |")
        current.get().has_unsure_truths |= op in _CLOSED and not asked_by_us()
        return bool(op(a, b))
    return op(a, b)


def check_kinds_are_known() -> None:
    if current.get().has_wholes and not asked_by_us():
        raise Unprovable("this depends on which arrays hold integers: make a new array of floats")


def _takes_whole_array(op: Binary, a: object, b: object) -> bool:
    """A class on the left is asked first. One on the right can ask NumPy to stand back."""
    if is_twin(type(b)) and any(name.startswith("__array") for name in dir(type(b))):
        raise Unread("a class that overrides NumPy is not read: call its method by name")
    return is_twin(type(a)) and type(getattr(type(a), _method_name(op), None)) is FunctionType


def _method_name(op: Binary) -> str:
    return f"__{op.__name__.rstrip('_')}__"


def _by_own_method(op: Binary, a: object, b: object) -> Any:
    found = getattr(a, _method_name(op))(b)
    if found is NotImplemented:
        raise Unread("this class leaves the operator to NumPy: call a method by name")
    return found


def check_not_all_truths(*arrays: np.ndarray) -> None:
    if all(x.dtype == bool and x.size for x in arrays):
        raise Unread("NumPy does this to bools in 8 or 16 bits, or not at all: write 1 * x")


def _check_powers(base: np.ndarray, exponent: np.ndarray) -> None:
    if not (base.size and type(base.flat[0]) in WHOLES) or current.get().has_objects:
        return
    if base.dtype == bool and not exponent.ndim and type(exponent.flat[0]) is int:
        check_not_all_truths(base)  # its square is of int8
    if any(type(n) is int and n < 0 for n in exponent.flat) and not asked_by_us():
        raise Unread("NumPy has no negative power of an integer: make the base float")


def _of_arrays(op: Binary, a: object, b: object) -> Any:
    a, b = array(a), array(b)
    if op not in (*_LOGICAL, operator.truediv):
        check_not_all_truths(a, b)
    if op is operator.pow:
        _check_powers(a, b)
    if not (a.dtype == b.dtype == bool and op in _LOGICAL):
        a, b = (x.astype(int).astype(object) if x.dtype == bool else x for x in (a, b))
        if op not in (*_CLOSED, operator.matmul):
            op = np.frompyfunc(partial(apply, op), 2, 1)
    return checked(op(a, b))


def apply(op: Binary, a: Any, b: Any) -> Any:
    current.get().step()
    first, second = type(a), type(b)
    if first in NUMBERS and second in NUMBERS:
        if first is float or second is float:
            return with_infinity(op, checked(a), checked(b))
        a, b = (bool(a) if first is np.bool_ else a), (bool(b) if second is np.bool_ else b)
        return op(a, b) if first in REALS or second in REALS else _of_wholes(op, a, b)
    if first is np.ndarray or second is np.ndarray:
        return (_by_own_method if _takes_whole_array(op, a, b) else _of_arrays)(op, a, b)
    if op is operator.or_ and (isinstance(a, type | Known) or isinstance(b, type | Known)):
        return (a, b)  # a union of classes, for isinstance
    for x in (a, b):
        if isinstance(x, Foreign):
            x.__refuse__()
    if first is str and op is operator.mod:
        b = tuple(map(text, b)) if second is tuple else text(b)
    return op(a, b)


def absolute(x: Any) -> Any:
    """Of a truth, as of its product with True, Python makes an int and NumPy a bool."""
    return apply(operator.mul, x, True) if type(x) in TRUTHS else abs(x)


def invert(x: Any) -> Any:
    """Of a comparison, ~ is `not`, as it is in NumPy."""
    return not x if type(x) in TRUTHS else ~x


def compare(op: Binary, a: object, b: object) -> Any:
    if type(a) is np.ndarray or type(b) is np.ndarray:
        if _takes_whole_array(op, a, b):
            return _by_own_method(op, a, b)
        return checked(op(array(a), array(b)))
    for x, y in ((a, b), (b, a)):
        is_mixed = isinstance(x, list | tuple | range | deque) and type(y) in NUMBERS
        if is_mixed and current.get().has_arrays and not asked_by_us():
            raise Unread("only NumPy's numbers are compared with each entry: use np.array")
    return op(a, b)


def is_same(a: object, b: object) -> bool:
    if type(a) in TRUTHS and type(b) in TRUTHS:
        if a == b and current.get().has_arrays and not asked_by_us():
            raise Unread("NumPy's True is not Python's: write ==")
        return bool(a == b)
    if any(isinstance(x, Sealed) for x in (a, b)) and not (a is None or b is None):
        raise Unread("`is` asks for an identity: write ==")
    if {type(a), type(b)} <= NUMBERS - TRUTHS and not asked_by_us():
        raise Unread("`is` asks for a number's identity: write ==")
    if type(a) is np.ndarray is type(b):
        check_kinds_are_known()
    return a is b


def text(x: object) -> Any:
    """`x`, if its text is the same however it was computed."""
    if type(x) in (int, str, bool, type(None)):
        return x
    if asked_by_us():
        return repr(x)
    raise Unread("only a whole number has one text: compute with the number itself")


def indices(x: Any) -> Any:
    """Arrays of whole numbers in machine integers, as NumPy needs them for positions."""
    if isinstance(x, tuple | list):
        return (list if isinstance(x, list) else tuple)(map(indices, x))
    is_whole = isinstance(x, np.ndarray) and x.dtype == object and set(map(type, x.flat)) <= {int}
    return x.astype(np.intp) if is_whole else x


class Subscripts:
    """Reading and writing an array's entries."""

    def __init__(self, of: np.ndarray) -> None:
        self._array = of

    @staticmethod
    def _position(index: object) -> Any:
        if type(index) is int or (type(index) is tuple and {*map(type, index)} <= {int, slice}):
            return index
        index = indices(index)
        for part in index if isinstance(index, tuple) else [index]:
            if not isinstance(part, slice | None | type(...)):
                if type(part) in TRUTHS:
                    _check_truths_are_sure()
                part = np.asarray(part)
                if part.size and part.dtype == object:  # else NumPy raises what a body may catch
                    raise Unread("an index must be a whole number")
        return index

    def __getitem__(self, index: Any) -> Any:
        found = self._array[self._position(index)]
        return bool(found) if type(found) is np.bool_ else found

    def __setitem__(self, index: object, value: object) -> None:
        check_kinds_are_known()
        index = self._position(index)
        value = array(value) if isinstance(value, list | tuple | range | Sealed) else value
        old = self._array[index]
        kinds = set(map(type, old.flat)) if type(old) is np.ndarray else {type(old)}
        if type(old) in NUMBERS and isinstance(value, np.ndarray) and value.ndim:
            raise Unread("an array cannot be stored in one entry of another")
        if current.get().has_objects and not kinds <= TRUTHS:
            as_objects(value)
        if kinds == {int} and not asked_by_us():
            value = np.frompyfunc(_whole, 1, 1)(value)
        elif kinds & (REALS | {float}):
            value = lifted(value)
        self._array[index] = value[()] if isinstance(value, np.ndarray) else value


def _whole(x: Any) -> int:
    if type(x) not in WHOLES and not (type(x) is Real and is_whole(x)):
        raise Unread("NumPy cuts off what it stores in an array of integers: make the array float")
    return int(x)
