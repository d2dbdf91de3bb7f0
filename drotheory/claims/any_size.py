"""Domains with no limit on a vector's length, on which the provers reason for every m at once.

`for_every_m` is for a claim that is reduced by hand. A robust loss is p·ℓ for some p in P, and at
least q·ℓ for every q in P, so such a claim takes those few points as variables. It meets a premise
a ≤ b by construction: b is a plus some `room`, which is any number from 0 up.
"""

from collections.abc import Callable
from math import inf
from typing import Any

from drotheory import verify as v

SIZE = v.integers(1, inf)
NONNEGATIVE = v.reals(0, inf)
REAL = v.reals(-inf, inf)
ORDER = v.choices(2, 1, inf)
#: Evaluations of a body. The search only has to show that the premises can be met.
BUDGET = 300


def real(m: int) -> Any:
    """vectors(m, -inf, inf)"""
    return v.vectors(m, -inf, inf)


def nonnegative(m: int) -> Any:
    """vectors(m, 0, inf)"""
    return v.vectors(m, 0, inf)


def unit(m: int) -> Any:
    """vectors(m, 0, 1)"""
    return v.vectors(m, 0, 1)


def signs(m: int) -> Any:
    """vectors(m, -1, 1)"""
    return v.vectors(m, -1, 1)


def hyperplane(m: int) -> Any:
    """vectors(m, -inf, inf, total=1)"""
    return v.vectors(m, -inf, inf, total=1)


def simplex(m: int) -> Any:
    """vectors(m, 0, 1, total=1)"""
    return v.vectors(m, 0, 1, total=1)


def for_every_m(id: str, **domains: Any) -> Callable[[Callable[..., Any]], v.Claim]:
    """`v.claim` with an unbounded m, for a statement that must be proved."""
    return v.claim(id, **{"m": SIZE, "expect": "proved", "budget": BUDGET} | domains)
