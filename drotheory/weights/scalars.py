"""Single numbers of any kind: floats, rationals, and opaque numbers.

An opaque number is one of a class unknown here, such as an interval. It is only ever combined
with ints and Fractions, through arithmetic, comparisons, floor and ceil, and never made a float.
"""

import math
import operator
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

Number: TypeAlias = Any

FLOATS = (float, np.floating)
INTEGERS = (int, np.integer, np.bool_)
RATIONALS = (*INTEGERS, Fraction)


def is_opaque(x: Number) -> bool:
    return not isinstance(x, FLOATS) and not isinstance(x, RATIONALS)


def whole_number(x: Any, name: str) -> int:
    """x as an int, which must be at least 1."""
    try:
        n = operator.index(x)
    except TypeError:
        n = 0
    if n < 1 or isinstance(x, bool):
        raise ValueError(f"{name} is {x!r}; pass an int that is at least 1.")
    return n


def real_number(x: Any, name: str) -> Number:
    """x as an int, a Fraction, a float (possibly infinite) or an opaque number."""
    if isinstance(x, INTEGERS):
        return int(x)
    if isinstance(x, FLOATS):
        if not math.isnan(x):
            # Through its digits, so that float32(0.07) means 0.07.
            return float(x) if isinstance(x, float) else float(str(x))
    elif isinstance(x, Decimal):
        return Fraction(x) if x.is_finite() else real_number(float(x), name)
    elif getattr(x, "ndim", None) == 0 and hasattr(x, "item"):
        return real_number(x[()] if isinstance(x, np.ndarray) else x.item(), name)
    elif isinstance(x, complex) or type(x).__name__ == "NAType":  # pandas.NA has __abs__ too
        pass
    elif hasattr(x, "__abs__") and not getattr(x, "ndim", 0):
        return x
    raise ValueError(f"{name} is {x!r}; pass a real number, such as a float or a Fraction.")


def norm_order(p: Any, *, zero: bool = False) -> Number:
    """The p of an L_p norm, checked."""
    p = real_number(p, "p")
    if not (p >= 1 or (zero and p == 0)):
        remedy = "pass 1 <= p <= math.inf" + (", or 0 for the size of the support" if zero else "")
        raise ValueError(f"p is {p}, which gives no norm; {remedy}.")
    return p


def as_written(x: Number) -> Number:
    """The Fraction that a finite float stands for: 0.3 is 3/10, and 1 / 3 is 1/3.

    Ints become Fractions too, so that they divide exactly. Other numbers are left alone.
    """
    if isinstance(x, INTEGERS):
        return Fraction(int(x))
    if not isinstance(x, FLOATS):
        return x
    simple = Fraction(float(x)).limit_denominator(10**6)
    return simple if float(simple) == x else Fraction(str(x))


def snap(count: Number, total: int) -> Number:
    """A share of `total`, moved to the nearest whole number if only rounding keeps it away.

    The share was a float near 1 at some point, as in (1 - 0.9) * 20, so its error scales with
    the total. A positive share never becomes 0.
    """
    if not isinstance(count, float) or not math.isfinite(count):
        return count
    nearest = round(count)
    return float(nearest) if nearest and abs(count - nearest) <= total * 2.0**-50 else count
