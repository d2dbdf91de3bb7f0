"""Samples from a law on two or three points, told apart only by how often each point is drawn.

Every estimator here commutes with shifts and scalings. So the points are 0, 1 and perhaps a third
between them, which stands for every such law.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from drotheory import verify as v


def _size(atoms: int) -> Any:
    """integers from 1: to 128 for two atoms, to 16 for three"""
    return v.integers(1, 128 if atoms == 2 else 16)


def _points(between: Any, masses: Any) -> Any:
    one = masses[0] ** 0  # in the run's own kind of number, so that dividing by n stays exact
    return np.array([0 * one, one, *between])


def _between(atoms: int) -> Any:
    """vectors(atoms - 2, 0, 1)"""
    return v.vectors(atoms - 2, 0, 1)


def _masses(atoms: int) -> Any:
    """vectors(atoms - 1, 0, 1), with a sum of at most 1. The rest is on 0"""
    return v.vectors(atoms - 1, 0, 1)


def _law(masses: Any) -> Any:
    v.assume(masses.sum() <= 1)
    return np.array([1 - masses.sum(), *masses])


SAMPLE = {
    "atoms": v.choices(2, 3),
    "n": _size,
    "between": _between,
    "masses": _masses,
    "points": v.derived(_points),
    "law": v.derived(_law),
}


@cache
def _tallies(atoms: int, n: int, dtype: Any) -> tuple[Any, Any]:
    if atoms == 1:
        return np.array([[n]]), np.ones(1, dtype)
    counts, orders = [], []
    for last in range(n + 1):
        rest, ways = _tallies(atoms - 1, n - last, dtype)
        counts.append(np.column_stack([rest, np.full(len(rest), last)]))
        orders.append(ways * np.array([math.comb(n, last)], dtype))
    return np.vstack(counts), np.hstack(orders)


def tallies(atoms: int, n: int) -> Any:
    """A row for each way to share n draws among the atoms."""
    return _tallies(atoms, n, np.dtype(float))[0]


def probability(law: Any, n: int, event: Any) -> Any:
    """The mean of `event`, which has a bool or a conditional probability for each tally."""
    counts, orders = _tallies(len(law), n, law.dtype)
    rows = np.flatnonzero(event)
    chances = orders[rows] * (law ** counts[rows].astype(law.dtype)).prod(axis=1)
    return (chances * event[rows]).sum()


def moments(points: Any, law: Any) -> tuple[Any, Any]:
    """The mean and σ. A constant is left out: nothing deviates from it."""
    mean = law @ points
    variance = law @ (points - mean) ** 2
    v.assume(variance > 0)
    return mean, v.sqrt(variance)
