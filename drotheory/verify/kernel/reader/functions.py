"""The meanings in the table that take more than a line."""

import math
import numbers
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.expression import Expression
from drotheory.verify.kernel.numbers.real import Real, is_infinite, real
from drotheory.verify.kernel.numbers.run import Unread, current
from drotheory.verify.kernel.reader.arithmetic import (
    NUMBERS,
    REALS,
    TRUTHS,
    WHOLES,
    apply,
    array,
    check_kinds_are_known,
    checked,
    indices,
    lifted,
)
from drotheory.verify.kernel.reader.arrays import Test, variance
from drotheory.verify.kernel.reader.objects import Foreign, Known, Sealed, asked_by_us, original
from drotheory.verify.kernel.reader.open_order import Distinct
from drotheory.verify.kernel.reader.rewrite import is_hidden
from drotheory.verify.language import relations
from drotheory.verify.language.errors import TooLong, Unprovable

Function = Callable[..., Any]

MOST_FACTORIAL = 100_000
_AT_INFINITY = {("exp", 1): math.inf, ("exp", -1): 0, ("sqrt", 1): math.inf, ("log", 1): math.inf}


def _number(x: object) -> Any:
    x = x.item() if isinstance(x, np.ndarray) else x
    if type(x) not in NUMBERS:
        raise Unread(f"a {type(original(x)).__name__} is not read as a number")
    return x


def on_numbers(function: Function) -> Function:
    return lambda *xs: function(*map(_number, xs))


def analytic(name: str) -> Function:
    """A function that each kind of real number has as a method."""

    def meaning(x: object) -> Any:
        x = lifted(_number(x))
        if is_infinite(x) and (name, math.copysign(1, x)) in _AT_INFINITY:
            return lifted(_AT_INFINITY[name, int(math.copysign(1, x))])
        if not hasattr(x, name):
            if type(x) is Expression:
                raise Unprovable(f"no prover knows {name} of a symbol: bound it by a polynomial")
            raise Unread(f"{name} of infinity is not read")
        return getattr(x, name)()

    return meaning


def log(x: object, base: object = None) -> Any:
    if base is None:
        return analytic("log")(x)
    x, base = lifted(_number(x)), lifted(_number(base))
    return x.log_to(base) if type(base) is Real else x.log() / base.log()


def cube_root(x: Any) -> Any:
    root = lifted(abs(x)) ** (real(1) / 3)
    return -root if x < 0 else root


def whole(x: object = 0, *base: int) -> int:
    return int(x, *base) if isinstance(x, str) else int(_number(x))


def real_number(x: object = 0) -> Any:
    if isinstance(x, str):
        return float(x) if "inf" in x.lower() else ratio(x)
    if type(x) in REALS and asked_by_us():
        raise Unread("this function computes in floats: give the claim a tolerance")
    return lifted(_number(x))


def ratio(above: object = 0, below: object = 1) -> Any:
    if isinstance(above, str):
        return real(Fraction(above))
    if is_infinite(above) or is_infinite(below):
        raise Unread("infinity is no fraction")
    return apply(operator.truediv, _number(above), _number(below))


def rounded(x: object, ndigits: int | None = None) -> Any:
    x = _number(x)
    if type(x) is Expression:
        raise Unprovable("a symbol is not rounded in a proof: write math.floor(x + 1 / 2)")
    return round(int(x) if type(x) in WHOLES else x, ndigits)


def keeping_kind(function: Function) -> Function:
    """NumPy's floor of a real is a real."""

    def meaning(x: object) -> Any:
        if type(x) in TRUTHS:
            raise Unread("NumPy's versions differ on what this is of a bool: write 1 * x")
        return function(x) if type(x) is int else lifted(function(x))

    return meaning


def real_part(x: object) -> Any:
    if type(x) in TRUTHS:
        raise Unread("Python's bool has the real part 1, and NumPy's has True: write 1 * x")
    return x if type(x) is np.ndarray else array(x)[()]


def of_one_kind(function: Function) -> Function:
    def meaning(a: object, b: object) -> Any:
        kinds, x = {type(a), type(b)}, function(a, b)
        return x if kinds <= TRUTHS else int(x) if kinds <= WHOLES else lifted(x)

    return meaning


def in_kind_of_data(function: Function) -> Function:
    """`statistics` gives an int where it can, if it was given only ints."""

    def meaning(data: Any) -> Any:
        xs, may_be_numpy = list(data), current.get().has_arrays
        x = function(xs)
        if may_be_numpy:
            check_kinds_are_known()
        if not {*map(type, xs)} <= WHOLES:
            return x
        if x == math.floor(x):
            return math.floor(x)
        if may_be_numpy:
            raise Unread("statistics cuts this off for NumPy's integers: write np.mean or np.var")
        return x

    return meaning


def deviation(ddof: int, data: Any) -> Any:
    """`statistics.stdev` or `pstdev`."""
    xs = list(data)
    if current.get().has_arrays and set(map(type, xs)) == {int}:
        raise Unread("statistics cannot do this with NumPy's integers: write np.std")
    return variance(xs, ddof=ddof).sqrt()


def counting(function: Function) -> Function:
    def meaning(n: Any, *k: Any) -> Any:
        if min((n, *k, *(n - i for i in k if function is math.comb))) > MOST_FACTORIAL:
            raise TooLong
        return function(n, *k)

    return meaning


def is_close(a: object, b: object, rtol: object = None, atol: object = None) -> Any:
    rtol, atol = (
        real(1) / 10**5 if rtol is None else rtol,
        real(1) / 10**8 if atol is None else atol,
    )

    def one(a: Any, b: Any, rtol: Any, atol: Any) -> bool:
        return bool(a == b if float in (type(a), type(b)) else abs(a - b) <= atol + rtol * abs(b))

    return Test(one, 4)(*(lifted(array(x)) for x in (a, b, rtol, atol)))


def are_close(a: Any, b: Any, *, rel_tol: object = Fraction(1, 10**9), abs_tol: Any = 0) -> bool:
    """`math.isclose`, which is symmetric."""
    if float in (type(a), type(b)):
        return bool(a == b)
    return bool(a == b or abs(a - b) <= max(lifted(max(abs(a), abs(b))) * rel_tol, abs_tol))


def dtype(kind: Any) -> Foreign:
    return Foreign(np.dtype(original(kind)).type, "a dtype may be passed on, but not asked about")


def smallest_first(x: object, _: int, axis: int = -1) -> Any:
    """`argpartition`, for our own numerics, which do not rely on the order that it leaves open."""
    if not asked_by_us():
        raise Unread("argpartition leaves the order open: write argsort")
    return checked(np.argsort(array(x), axis, kind="stable"))


def relating(relation: Function) -> Function:
    def side(x: object) -> Any:
        return array(x) if isinstance(x, list | tuple) else x

    return lambda left, right, **named: relation(side(left), side(right), **named)


def use(claim: object, /, **values: object) -> None:
    relations.use(original(claim), **values)
    if take_for_known := current.get().use:
        take_for_known(original(claim), values)


def is_instance(x: object, classes: object) -> bool:
    """Whether a number is an int, a float or NumPy's own depends on how it was computed."""
    classes = original(classes)
    if isinstance(classes, tuple):
        return any(is_instance(x, one) for one in classes)
    if isinstance(x, Sealed) and classes in (list, tuple, dict, str):
        return False
    is_numeric = issubclass(classes, numbers.Number | np.generic) or issubclass(float, classes)
    is_unsure = type(x) in NUMBERS and is_numeric and classes not in (numbers.Number, numbers.Real)
    if isinstance(x, Foreign | Known | Distinct | Sealed) or (is_unsure and not asked_by_us()):
        raise Unread("this asks for a number's type: compare its value instead")
    return isinstance(x, classes)


def is_our_instance(x: object, classes: object) -> bool:
    """`isinstance`, for our own numerics, which ask it of every entry."""
    if type(x) not in NUMBERS and type(x) is not np.ndarray:
        return is_instance(x, classes)
    return isinstance(x, original(classes))


def asking(function: Function, of: Function, x: object, name: str, *default: object) -> Any:
    """`getattr` or `hasattr`."""
    if asked_by_us():
        return function(x if function is hasattr else of(x), name, *default)
    is_plain = function is getattr and not default
    if is_hidden(name) or not (is_plain or type(x) not in NUMBERS | {np.ndarray}):
        raise Unread("this asks for a number's type: compare its value instead")
    return function(of(x), name, *default)


def key(x: Any) -> Any:
    """Equal keys mean equal arguments. An enclosure or a symbol is equal only to itself."""
    if type(x) is tuple:
        return tuple(map(key, x))
    if type(x) is Foreign and isinstance(original(x), type):  # a dtype
        return Foreign, original(x)
    if type(x) in REALS:
        return type(x), x.key if type(x) is Real else (str(x.above), str(x.below))
    return x


def cache(function: object = None, maxsize: object = None, typed: object = None) -> Any:
    if not callable(function):
        return cache

    def cached(*arguments: object, **named: object) -> Any:
        current.get().step()
        found = current.get().cached.setdefault(cached, {})
        if (k := key((arguments, tuple(named.items())))) not in found:
            found[k] = function(*arguments, **named)
        return found[k]

    cached.cache_clear = lambda: current.get().cached.pop(cached, None)  # type: ignore[attr-defined]
    return cached


class Seeded:
    """NumPy's generator with a given seed. Each float that it draws stands for itself."""

    def __init__(self, seed: object = None) -> None:
        if seed is None:
            raise Unread("a generator with no seed differs from run to run: give it one")
        self.__rng = np.random.default_rng(indices(seed))

    def __getattr__(self, name: str) -> Function:
        def draw(*arguments: Any, **named: object) -> Any:
            drawn = getattr(self.__rng, name)(*indices(arguments), **named)
            if name in ("random", "standard_normal"):
                return np.frompyfunc(lambda x: real(Fraction(x)), 1, 1)(drawn)
            return checked(drawn)

        if name not in (
            "integers",
            "permutation",
            "permuted",
            "choice",
            "random",
            "standard_normal",
        ):
            raise Unread(f"{name} rounds as it draws: scale rng.random or rng.standard_normal")
        return draw
