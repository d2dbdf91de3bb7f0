"""Domains with no limit on a size, on which the provers reason for every m at once."""

from math import inf
from typing import Any

from drotheory import verify as v

SIZE = v.integers(1, inf)
NONNEGATIVE = v.reals(0, inf)
REAL = v.reals(-inf, inf)
ORDER = v.choices(2, 1, inf)


def real(m: int) -> Any:
    """vectors(m, -inf, inf)"""
    return v.vectors(m, -inf, inf)


def nonnegative(m: int) -> Any:
    """vectors(m, 0, inf)"""
    return v.vectors(m, 0, inf)


def unit(m: int) -> Any:
    """vectors(m, 0, 1)"""
    return v.vectors(m, 0, 1)


def simplex(k: int) -> Any:
    """vectors(k, 0, 1, total=1)"""
    return v.vectors(k, 0, 1, total=1)
