"""Orders that NumPy and Python leave open: of ties in `argsort`, and of a set.

On symbols, each order is a path of its own. On numbers, one that is allowed is taken.
"""

import itertools
from collections.abc import Iterable, Iterator
from functools import cmp_to_key
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.expression import Expression
from drotheory.verify.kernel.numbers.path import Path
from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.reader.arithmetic import REALS, array, checked
from drotheory.verify.kernel.reader.objects import Sealed, asked_by_us
from drotheory.verify.language.errors import Undecided, Unprovable
from drotheory.verify.language.relations import assume

MOST_PERMUTED = 6


def _path_of(entries: Iterable[object]) -> Path | None:
    if any(isinstance(x, Sealed) for x in entries):
        raise Unread('the order of ties is open here: write kind="stable"')
    return next((x.path for x in entries if type(x) is Expression), None)


def argsort(a: object, axis: Any = -1, kind: object = None, *, stable: object = None) -> Any:
    a = array(a)
    # Our own numerics do not rely on the order of ties.
    if stable or kind in ("stable", "mergesort") or asked_by_us() or not a.size:
        return checked(np.argsort(a, axis, kind="stable"))
    a, axis = (a.ravel(), 0) if axis is None else (a, axis)
    return checked(np.apply_along_axis(_sorting, axis, a, kind))


def _sorting(x: np.ndarray, kind: Any) -> np.ndarray:
    if (path := _path_of(x)) is None:
        return np.argsort(_ranks(x), kind=kind)

    def either(i: int, j: int) -> int:
        is_before = path.forks.choose("order", lambda: [True, False])
        assume(x[i] <= x[j] if is_before else x[j] <= x[i])
        return -1 if is_before else 1

    return np.array(sorted(range(len(x)), key=cmp_to_key(either)))


def _ranks(x: np.ndarray) -> np.ndarray:
    """Machine numbers in the same order, whose ties NumPy breaks as it does in a run on floats."""
    if x.dtype == bool:
        return x
    order = np.argsort(x, kind="stable")
    ranks = np.empty(len(x), int if type(x[0]) is int else float)
    ranks[order] = np.cumsum([0, *(bool(a < b) for a, b in itertools.pairwise(x[order]))])
    return ranks


class Distinct:
    """A set of numbers that have no hash, since only a comparison can tell if they are equal."""

    def __init__(self, entries: list[object]) -> None:
        self.__kept = [x for i, x in enumerate(entries) if not any(x == y for y in entries[:i])]
        self.__is_ordered = False

    def __len__(self) -> int:
        return len(self.__kept)

    def __contains__(self, x: object) -> bool:
        return any(x == y for y in self.__kept)

    def __iter__(self) -> Iterator[object]:
        if not self.__is_ordered and (path := _path_of(self.__kept)) is not None:
            if len(self) > MOST_PERMUTED:
                raise Unprovable(f"a set of more than {MOST_PERMUTED} symbols: use a list")
            orders = list(itertools.permutations(range(len(self))))
            order = path.forks.choose("set", lambda: orders)
            self.__kept, self.__is_ordered = [self.__kept[i] for i in order], True
        return iter(self.__kept)

    def __eq__(self, _: object) -> bool:
        raise Undecided


def distinct(entries: Iterable[object] = ()) -> Distinct | set[object]:
    entries = list(entries)
    is_unsure = any(type(x) in REALS and not getattr(x, "is_exact", False) for x in entries)
    return Distinct(entries) if is_unsure else set(entries)
