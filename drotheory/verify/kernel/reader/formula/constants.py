"""Fixed numbers and arrays as terms, and back, so that the exact reader's table can serve them."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import term
from drotheory.verify.kernel.numbers.real import Real, real
from drotheory.verify.kernel.reader.arithmetic import checked
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.shaping import kind_of, made
from drotheory.verify.kernel.reader.formula.tensor import (
    MOST_LISTED,
    Kind,
    Tensor,
    is_infinite,
    numbers,
    scalar,
    tensor,
)
from drotheory.verify.kernel.reader.objects import Foreign, original
from drotheory.verify.language.domains.ends import given

_PI = term("pi")
#: Known by identity, as in an exact run.
_NAMED = {
    **{id(module.pi): _PI for module in (math, np)},
    **{id(module.e): B.exp(1) for module in (math, np)},
    id(math.tau): B.mul(2, _PI),
}
_PLAIN = (int, bool, str, range, type(None))


def of_number(x: object) -> Any:
    """One of the user's, which was made before the claim ran."""
    if isinstance(x, np.generic):
        if x.dtype not in (bool, np.int64, float):
            return Foreign(x, f"{x.dtype} has no formula: write int, float or bool")
        x = x.item()
    if id(x) in _NAMED:
        return scalar(_NAMED[id(x)])
    if x is np.euler_gamma or x != x:
        return Foreign(x, f"{x} has no formula")
    return x if type(x) in (int, bool) or is_infinite(x) else scalar(given(x))


def of_array(x: np.ndarray) -> Tensor | Foreign:
    if x.size > MOST_LISTED or not x.size or x.dtype not in (bool, np.int64, float):
        return Foreign(x, f"a fixed array has a formula with 1 to {MOST_LISTED} ints or floats")
    if not np.isfinite(x).all():
        return Foreign(x, "an array that holds infinity or NaN has no formula")
    found = tensor(np.asarray(np.frompyfunc(given, 1, 1)(x), dtype=object).tolist())
    return made(Tensor(found.shape, kind_of(x.dtype), found.at))


def from_exact(x: Any) -> Any:
    if type(x) is Real:
        if not x.is_exact:
            refuse("this constant has no formula: write it with sqrt, exp and log")
        return scalar(x.fraction())
    if type(x) is np.ndarray and x.size:
        return made(tensor(from_exact(x.tolist())))
    if type(x) in (list, tuple):
        return type(x)(map(from_exact, x))
    if not (type(x) in (*_PLAIN, Tensor) or is_infinite(x)):
        refuse(f"a {type(x).__name__} has no formula")
    return x


def _to_exact(x: Any, reason: str) -> Any:
    if type(x) in (list, tuple):
        return type(x)(_to_exact(part, reason) for part in x)
    if type(x) in _PLAIN or is_infinite(x) or any(original(x) is k for k in (int, float, bool)):
        return x
    if type(x) is not Tensor or not all(isinstance(n, int) and n for n in x.shape):
        refuse(reason)
    if x.shape:
        found = checked(np.array([_to_exact(row, reason) for row in x], dtype=object))
        found.flags.writeable = False
        return found
    value: Fraction | None = numbers(x).constant
    if value is None:
        refuse(reason)
    return real(value) if x.kind is Kind.REAL else int(value) if x.kind else bool(value)


def on_constants(
    meaning: Callable[..., object], reason: str, /, *xs: object, **named: object
) -> Any:
    """An exact meaning, if all that it is given and all that it gives is rational."""
    options = {name: _to_exact(x, reason) for name, x in named.items()}
    return from_exact(meaning(*_to_exact(xs, reason), **options))
