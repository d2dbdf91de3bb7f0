"""The shapes that NumPy's rows in the table take, and the attributes of arrays and numbers."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.real import Real, real
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader.arithmetic import (
    NARROW,
    REALS,
    WHOLES,
    Subscripts,
    apply,
    array,
    as_objects,
    check_kinds_are_known,
    check_not_all_truths,
    checked,
    indices,
    lifted,
    reals,
)
from drotheory.verify.kernel.reader.objects import UNKNOWN, Foreign, asked_by_us, original
from drotheory.verify.language.errors import Undefined

Function = Callable[..., Any]

#: Filled by the table: NumPy's functions that are methods of an array too.
METHODS: dict[str, Function] = {}
_OF_WHOLES = ("bit_length", "bit_count")
_OF_RATIONALS = ("numerator", "denominator")


def typed(x: np.ndarray, dtype: Any) -> np.ndarray:
    """A new array of the entries of `x`, as whole numbers, reals or bools."""
    kind = np.dtype(original(dtype))
    if kind == np.float64 and asked_by_us() and x.size:
        raise Unread("this function computes in floats: give the claim a tolerance")
    if kind == np.float64:
        return reals(x)
    if kind == np.int64:
        # An array's dtype is told from its entries, and floats may all have come out whole.
        if type(dtype) is Foreign and not {*map(type, x.flat)} <= WHOLES and not asked_by_us():
            raise Unread("this dtype would cut off fractions: write int or float")
        return np.asarray(np.frompyfunc(int, 1, 1)(x), dtype=object)
    if kind.kind not in "bO":
        raise Unread(NARROW.format(kind))
    if kind.kind == "b":
        return x.astype(bool)
    as_objects(x)
    return array(checked(x.copy()))


def _is_object(dtype: Any) -> bool:
    return bool(np.dtype(original(dtype)).kind == "O")


def _options(named: dict[str, Any]) -> dict[str, Any]:
    if named.pop("out", None) is not None or "casting" in named:
        raise Unread("out= is not read: assign the result")
    return named


def _read_only(x: Any) -> Any:
    """So that NumPy cannot take it for `out`, and write to it unseen."""
    return np.broadcast_to(x, x.shape) if isinstance(x, np.ndarray) else x


def _promoted(given: Sequence[Any]) -> list[Any]:
    """Arrays of one kind, as NumPy makes them: among numbers a bool is one, and [] is of reals."""
    held = [x if x is None else array(x) for x in given]
    kinds = [(x.dtype != bool) + _is_real(x) for x in held if x is not None]
    most = 2 if any(type(x) in (list, tuple) and not x for x in given) else max(kinds, default=0)
    if most == min(kinds, default=0):
        return held
    change: Function = lifted if most == 2 else lambda x: typed(x, int) if x.dtype == bool else x
    return [x if x is None or _is_real(x) else change(x) for x in held]


def _is_real(x: np.ndarray) -> bool:
    return x.size > 0 and type(x.flat[0]) not in WHOLES


def moving(function: Function, data: int = 1, *, mixes: bool = True) -> Function:
    """A function that only moves, compares, adds and multiplies its first `data` arguments."""

    def meaning(*arguments: object, dtype: object = None, **named: object) -> Any:
        given = arguments[:data]
        held = _promoted(given) if mixes and data > 1 else [*map(array, given)]
        if dtype is not None:
            if data != 1 or np.dtype(original(dtype)).kind == "b":
                raise Unread("this dtype= is not read: convert with .astype")
            held = [typed(x, dtype) for x in held]
        if (
            type(named.get("initial", 0)) in REALS
            and held[0].size
            and kind_of(held[0]) is not float
        ):
            raise Unread("NumPy cuts initial= to an integer here: make the array float")
        named = {k: x if k in ("prepend", "append") else indices(x) for k, x in named.items()}
        others = (_read_only(indices(x)) for x in arguments[data:])
        return checked(function(*held, *others, **_options(named)))

    return meaning


def joining(function: Function) -> Function:
    """A function of a list of arrays."""

    def meaning(parts: Any, *rest: object, dtype: object = None, **named: object) -> Any:
        joined = moving(partial(function, _promoted([*parts])), 0)(*rest, **named)
        return joined if dtype is None else typed(joined, dtype)

    return meaning


def making(function: Function) -> Function:
    """A function that makes an array of zeros and ones, which are real unless it is told."""

    def meaning(shape: object, *rest: object, dtype: object = float, **named: object) -> Any:
        if rest and function in (np.zeros, np.ones, np.identity):
            dtype, *rest = rest  # type: ignore[assignment]
        made = checked(function(indices(shape), *rest, **named, dtype=int))
        if np.dtype(original(dtype)) == np.float64:
            return lifted(made)
        return typed(lifted(made) if _is_object(dtype) else made, dtype)

    return meaning


def unfilled(zeros: Function) -> Function:
    """`empty` or `empty_like`, for our own numerics, which write each entry before they read it."""

    def meaning(*given: object, **named: object) -> Any:
        if not asked_by_us():
            raise Unread("an empty array holds whatever its memory did: write np.zeros")
        return zeros(*given, **named)

    return meaning


class Entrywise:
    """A ufunc, from its meaning on single numbers."""

    methods = ("reduce", "accumulate", "outer", "at", "reduceat")

    def __init__(self, function: Function, arity: int = 1, identity: Any = None) -> None:
        named = {} if identity is None else {"identity": identity}
        self._function, self._ufunc = function, np.frompyfunc(function, arity, 1, **named)
        self._identity = identity

    def __call__(self, *arguments: object, out: Any = None) -> Any:
        if len(arguments) != self._ufunc.nin:
            raise Unread("an output is read only by its name: write out=")
        value = checked(self._ufunc(*map(array, arguments)))
        if out is not None:
            Subscripts(out)[...] = value
        return value if out is None else out

    def _folded(self, x: Any) -> np.ndarray:
        """A fold may give its first entry unchanged, so NumPy casts all of them beforehand."""
        return (array(x).astype(bool) if type(self._identity) is bool else array(x)).astype(object)

    def reduce(self, x: object, axis: object = 0) -> Any:
        first = {} if self._identity is None else {"initial": self._identity}
        return checked(self._ufunc.reduce(self._folded(x), axis, **first))

    def accumulate(self, x: Any, axis: int = 0) -> Any:
        return checked(self._ufunc.accumulate(self._folded(x), axis))

    def reduceat(self, x: object, starts: object, axis: int = 0) -> Any:
        return checked(self._ufunc.reduceat(self._folded(x), indices(starts), axis))

    def outer(self, a: object, b: object) -> Any:
        return checked(self._ufunc.outer(array(a), array(b)))

    def at(self, x: np.ndarray, index: object, values: object) -> None:
        changed = x.astype(object)
        self._ufunc.at(changed, indices(index), array(values))
        Subscripts(x)[...] = changed


class Analytic(Entrywise):
    """A ufunc that gives floats, which are of half precision if it is given only bools."""

    def __call__(self, *arguments: object, out: object = None) -> Any:
        check_not_all_truths(*map(array, arguments))
        return super().__call__(*arguments, out=out)

    def _folded(self, x: Any) -> np.ndarray:
        check_not_all_truths(array(x))
        return reals(array(x))

    def outer(self, a: object, b: object) -> Any:
        check_not_all_truths(array(a), array(b))
        return super().outer(a, b)


class OfIntegers(Entrywise):
    """A ufunc that takes neither reals nor bools."""

    def __call__(self, *arguments: object, out: object = None) -> Any:
        return super().__call__(*map(self._folded, arguments), out=out)

    def _folded(self, x: Any) -> np.ndarray:
        if set(map(type, array(x).flat)) != {int}:
            raise Unread("NumPy does this only to integers: write .astype(int)")
        return array(x)

    def outer(self, a: object, b: object) -> Any:
        return super().outer(self._folded(a), self._folded(b))


class Test(Entrywise):
    """A ufunc that gives bools, even of an empty array."""

    def __call__(self, *arguments: object, out: object = None) -> Any:
        value = super().__call__(*arguments, out=out)
        return value.astype(bool) if out is None and isinstance(value, np.ndarray) else value


class Operator(Entrywise):
    """A ufunc that is one of Python's operators, which differ on arrays of bools."""

    def __init__(self, op: Function, identity: Any = None) -> None:
        super().__init__(partial(apply, op), 2, identity)
        self._ufunc, self._op = np.frompyfunc(self._on_wholes, 2, 1, identity=identity), op

    def _on_wholes(self, a: Any, b: Any) -> Any:
        a, b = (int(x) if type(x) in WHOLES else x for x in (a, b))
        return apply(self._op, array(a) if self._op is operator.pow else a, b)

    def _folded(self, x: Any) -> np.ndarray:
        if self._op is operator.pow:
            raise Unread("NumPy's fold of powers differs from one processor to another: use a loop")
        if self._identity is None:  # only sums and products are widened
            check_not_all_truths(array(x))
        return typed(array(x), int) if array(x).dtype == bool else array(x)

    def outer(self, a: object, b: object) -> Any:
        a, b = array(a), array(b)
        return self(a.reshape(a.shape + (1,) * b.ndim), b)

    def __call__(self, *arguments: object, out: Any = None) -> Any:
        value = apply(self._op, *map(array, arguments))
        if out is not None:
            Subscripts(out)[...] = value
        return value if out is None else out


def new_array(x: object, dtype: object = None, *, copy: object = True, **layout: Any) -> np.ndarray:
    if dtype is not None and _is_object(dtype):
        as_objects(x)  # before any bool among numbers is made a number
    made = np.array(array(x), copy=bool(copy) or None, **layout)
    is_as_due = dtype is None or (not asked_by_us() and _has(made, dtype))
    return made if is_as_due else typed(made, dtype)


def _has(x: np.ndarray, dtype: Any) -> bool:
    """Whether no conversion is due, so that `asarray` gives the very array."""
    return not current.get().has_wholes and np.dtype(original(dtype)) == np.dtype(kind_of(x))


def kind_of(x: np.ndarray) -> type:
    if x.dtype == bool:
        return bool
    check_kinds_are_known()
    return int if x.size and type(x.flat[0]) is int else float


def full(shape: object, fill_value: object, dtype: object = None) -> np.ndarray:
    return new_array(np.broadcast_to(array(fill_value), indices(shape)), dtype, order="C")


def full_like(x: object, fill_value: object, dtype: object = None) -> np.ndarray:
    x = array(x)
    if current.get().has_wholes and type(fill_value) is int and x.dtype != bool and dtype is None:
        return full(x.shape, fill_value, float)
    kind = dtype or (x.dtype if asked_by_us() else kind_of(x))
    made: np.ndarray = making(np.zeros)(x.shape, dtype=kind, order="F" if x.flags.fnc else "C")
    Subscripts(made)[...] = fill_value
    return made


def arange(*ends: Any, dtype: object = None) -> Any:
    if len(ends) == 4:
        return arange(*ends[:3], dtype=ends[3])
    start, stop, step = (0, *ends, 1) if len(ends) == 1 else (*ends, 1)[:3]
    count = math.ceil(apply(operator.truediv, stop - start, step))
    made = checked(start + step * np.arange(max(count, 0)).astype(object))
    if dtype and np.dtype(original(dtype)).kind != "f" and not {*map(type, ends)} <= WHOLES:
        raise Unread("arange cuts its start and step to this dtype: write .astype(int)")
    return typed(made, dtype) if dtype else made if {*map(type, ends)} <= WHOLES else lifted(made)


def linspace(start: object, stop: object, num: int = 50, endpoint: bool = True) -> Any:
    if num < 0:
        raise Undefined("a negative number of points")
    shares = lifted(arange(operator.index(num))) / max(num - endpoint, 1)
    return checked(array(start) + np.multiply.outer(shares, array(stop) - array(start)))


def vectorised(function: Function, otypes: Any = None) -> Function:
    def meaning(*xs: object) -> Any:
        found = np.asarray(np.frompyfunc(function, len(xs), 1)(*map(array, xs)), dtype=object)
        if otypes is not None:
            (kind,) = otypes
            return typed(found, kind)
        check_kinds_are_known()
        first = type(found.flat[0])
        if first in WHOLES and set(map(type, found.flat)) != {first}:
            raise Unread("vectorize cuts each value to the first one's type: give otypes=[float]")
        return checked(found)

    return meaning


def giving_objects(function: Function, arity: int, _: int) -> Entrywise:
    """`np.frompyfunc`."""

    def meaning(*xs: Any) -> Any:
        as_objects(value := function(*xs))
        return value

    return Entrywise(meaning, arity)


def sort_in_place(x: np.ndarray, axis: int = -1, **named: Any) -> None:
    Subscripts(x)[...] = np.sort(x, axis, **named)


def fill_diagonal(x: np.ndarray, value: Any) -> None:
    rows, columns = x.shape
    Subscripts(x)[np.diag_indices(min(rows, columns))] = value


def covariance(x: object, y: object = None, rowvar: bool = True, bias: bool = False) -> Any:
    parts = [array(part) for part in (x, y) if part is not None]
    if not rowvar and any(part.ndim == 2 and len(part) == 1 for part in parts):
        raise Unread("NumPy's versions differ on one observation: transpose it yourself")
    rows = lifted(np.vstack([part if rowvar else part.T for part in parts]))
    away = rows - mean(rows, 1, keepdims=True)
    return apply(operator.truediv, away @ away.T, rows.shape[1] - (not bias)).squeeze()


def mean(
    x: object, axis: Any = None, dtype: object = None, *, keepdims: bool = False, ddof: int = 0
) -> Any:
    if dtype is not None and np.dtype(original(dtype)) != np.float64:
        raise Unread("a mean in this dtype rounds: write float")
    x = array(x)
    total = checked(np.sum(x, axis, keepdims=keepdims))
    count = x.size // max(np.size(total), 1)
    return apply(operator.truediv, total, max(count - ddof, 0))


def variance(x: object, axis: object = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    away = apply(operator.sub, array(x), mean(x, axis, keepdims=True))
    return mean(away * away, axis, keepdims=keepdims, ddof=ddof)


def average(x: object, axis: Any = None, weights: object = None) -> Any:
    if weights is None:
        return mean(x, axis)
    x, weights = reals(array(x)), reals(array(weights))
    if x.shape != weights.shape:
        x, axis = np.moveaxis(x, axis, -1), -1
    return apply(operator.truediv, checked((x * weights).sum(axis)), checked(weights.sum(axis)))


def power(x: object, p: object) -> Any:
    return apply(operator.pow, x, p)


def norm(x: object, ord: object = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = reals(array(x))
    if ord is None or (isinstance(ord, str) and ord == "fro" and x.ndim > 1):
        return power(checked(np.sum(x * x, axis, keepdims=keepdims)), real(1) / 2)
    if isinstance(axis, tuple) or (axis is None and x.ndim != 1):
        raise Unread(f"this norm of a matrix has no exact meaning here: {UNKNOWN}")
    if ord in (math.inf, -math.inf):
        return checked((np.max if ord > 0 else np.min)(abs(x), axis, keepdims=keepdims))
    terms = x != 0 if ord == 0 else power(x if ord == 2 else abs(x), ord)
    total = lifted(checked(np.sum(terms, axis, keepdims=keepdims)))
    return total if ord == 0 else power(total, 1 / lifted(ord))


def _rational(x: Any) -> Any:
    if type(x) in WHOLES or (type(x) is Real and x.is_exact):
        return real(x).fraction()
    raise Unread("only a rational number has a numerator and a denominator")


def _scalar(x: Any) -> Any:
    return x.item() if isinstance(x, np.ndarray) and not x.ndim else x


def _of_number(x: Any, name: str) -> Any:
    """NumPy lets a number act as an array of no axes, whose methods give numbers."""
    if name in _OF_RATIONALS or (name in _OF_WHOLES and type(x) is int):
        return getattr(_rational(x) if name in _OF_RATIONALS else x, name)
    if name == "is_integer":
        return lambda: x == math.floor(x)
    if name == "astype":
        return lambda dtype: _scalar(typed(array(x), dtype))
    found = attribute(array(x), name)
    if name in METHODS:
        return lambda *given, **named: _scalar(found(*given, **named))
    return _scalar(found)


def attribute(x: Any, name: str) -> Any:
    """An attribute of an array or a number."""
    if not isinstance(x, np.ndarray):
        return _of_number(x, name)
    if name in ("shape", "ndim", "size", "T") or (name in ("dtype", "flags") and asked_by_us()):
        return getattr(x, name)
    if name == "dtype":
        return Foreign(kind_of(x), "a dtype may be passed on, but not asked about")
    if name in ("real", "flat"):
        return x if name == "real" else _read_only(x).flat
    if name not in METHODS:
        if asked_by_us() and not hasattr(x, name):
            raise AttributeError(name)
        raise Unread(f".{name} has no exact meaning here: {UNKNOWN}")
    return partial(METHODS[name], x)
