"""Laws on finitely many points: one by its atoms, independent draws, and draws of indices."""

import itertools
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.language.notation import Declaration
from drotheory.verify.language.outcomes import check_room

#: On floats, masses may miss a sum of 1 by this much.
ROUNDING = 1e-9
#: A count beyond every limit. The true one may be too long to compute.
COUNTLESS = 10**30
Indices = NDArray[np.intp]
#: How a law was made, outermost first, such as ("iid", "sign").
Kind = tuple[str, ...]
#: The samples by counts are kept as one table if it has no more entries.
MOST_KEPT = 50_000
MOST_COUNTS = 5_000_000


class Law(ABC):
    """`atoms[j]` has the probability `masses[j]`. Both hold floats, or the numbers of an exact run.

    A sum runs over `outcomes`. With `by_counts` it takes one for all the orders of the same draws.
    """

    #: How many numbers make up one outcome.
    width: int
    kind: Kind

    @property
    @abstractmethod
    def atoms(self) -> NDArray[Any]: ...

    @property
    @abstractmethod
    def masses(self) -> NDArray[Any]: ...

    @abstractmethod
    def count(self, by_counts: bool = False) -> int: ...

    @abstractmethod
    def outcomes(self, by_counts: bool = False) -> Iterable[Any]:
        """Each is new, so a function may change it."""

    @abstractmethod
    def weights(self, by_counts: bool = False) -> NDArray[Any]:
        """In floats, the probability of each outcome."""

    @abstractmethod
    def declaration(self) -> Declaration:
        """The call that makes it."""

    def __repr__(self) -> str:
        make, arguments = self.declaration()
        shown = (x.tolist() if isinstance(x, np.ndarray) else x for x in arguments)
        return f"{make.__name__}({', '.join(map(repr, shown))})"

    def support(self) -> "Law":
        """The same law in floats, without its atoms of mass 0."""
        return self

    def at(self, point: Any) -> Any:
        """The outcome that a point of this law's range in a formula stands for."""
        return point


class Atoms(Law):
    """`given` has the masses, or is None for a uniform law."""

    kind: Kind = ("atoms",)

    def __init__(self, atoms: NDArray[Any], given: NDArray[Any] | None) -> None:
        self._atoms, self.given, self.width = atoms, given, atoms.size // len(atoms)

    @property
    def atoms(self) -> NDArray[Any]:
        return self._atoms.copy()

    @property
    def masses(self) -> NDArray[Any]:
        return self.weights() if self.given is None else self.given.copy()

    @property
    def size(self) -> int:
        return len(self._atoms)

    def at(self, point: Any) -> Any:
        return self._atoms[point]

    def count(self, by_counts: bool = False) -> int:
        return len(self._atoms)

    def outcomes(self, by_counts: bool = False) -> Iterable[Any]:
        return self._atoms.tolist() if self._atoms.ndim == 1 else self.atoms

    def weights(self, by_counts: bool = False) -> NDArray[Any]:
        k = len(self._atoms)
        return np.full(k, 1 / k) if self.given is None else np.asarray(self.given, dtype=float)

    @cached_property
    def shares(self) -> list[float]:
        """The weights, for a short sum, to which NumPy would add more time than it saves."""
        return list(self.weights().tolist())

    @cached_property
    def mean(self) -> float | None:
        """Of a law of numbers. An event often asks for it at every outcome."""
        if self._atoms.ndim > 1:
            return None
        return float(sum(map(operator.mul, self.shares, self._atoms.tolist())) / sum(self.shares))

    def support(self) -> "Atoms":
        atoms = self._atoms.astype(float) if self._atoms.dtype == object else self._atoms
        if all(self.shares):
            return self if atoms is self._atoms else Atoms(atoms, self.given)
        return Atoms(atoms[kept := self.weights() != 0], self.masses[kept])

    @property
    def _written(self) -> dict[str, Any]:
        """How a witness prints and stores it."""
        return {"call": "law", "arguments": [x.tolist() for x in self.declaration()[1]]}

    def declaration(self) -> Declaration:
        return law, (self.atoms,) if self.given is None else (self.atoms, self.masses)


class Sign(Atoms):
    kind = ("sign",)

    def at(self, point: Any) -> Any:
        return point


class _OfArrays(Law):
    """A law whose outcomes are listed only when they are asked for."""

    @property
    def atoms(self) -> NDArray[Any]:
        check_room(self.count(), self.width)
        return np.array(self.outcomes())

    @property
    def masses(self) -> NDArray[Any]:
        check_room(self.count(), self.width)
        return self.weights()


class Draws(_OfArrays):
    def __init__(self, of: Law, n: int) -> None:
        self.of, self.n, self.width = of, n, n * of.width
        self.kind = ("iid", *of.kind)

    def count(self, by_counts: bool = False) -> int:
        k, n = self.of.count(), self.n
        if by_counts:
            ways = _ways(n + k - 1, n)
            # Each row of counts has an entry for every atom, so many atoms go by orders.
            return ways if ways * k <= MOST_COUNTS else self.count()
        return COUNTLESS if n > 100 and k > 1 else min(int(k**n), COUNTLESS)

    @cached_property
    def _each(self) -> NDArray[Any]:
        return self.of.atoms

    def outcomes(self, by_counts: bool = False) -> Iterable[Any]:
        atoms = self._each
        if not by_counts:
            return atoms[orders(len(atoms), self.n)]
        if len(table := counts(len(atoms), self.n)) * self.n <= MOST_KEPT:
            return atoms[_sorted_orders(len(atoms), self.n)]
        return (atoms.repeat(row, axis=0) for row in table)

    def weights(self, by_counts: bool = False) -> NDArray[Any]:
        masses = self.of.weights()
        if not by_counts:
            return np.asarray(masses[orders(len(masses), self.n)].prod(axis=1))
        table, ways = counts(len(masses), self.n), _multinomials(len(masses), self.n)
        if self.n <= _FEW_DRAWS:
            return np.asarray(ways * (masses**table).prod(axis=1))
        return np.asarray(np.exp(ways + table @ np.log(np.maximum(masses, 5e-324))))

    def at(self, point: Any) -> Any:
        return [self.of.at(x) for x in point]

    def support(self) -> "Draws":
        return self if (of := self.of.support()) is self.of else Draws(of, self.n)

    def declaration(self) -> Declaration:
        return (signs, (self.n,)) if type(self.of) is Sign else (iid, (self.of, self.n))


class Subsets(_OfArrays):
    kind = ("subsets",)

    def __init__(self, m: int, k: int) -> None:
        self.m, self.k, self.width = m, k, k

    def count(self, by_counts: bool = False) -> int:
        if by_counts:
            return _ways(self.m, self.k)
        return COUNTLESS if self.k > 30 else min(math.perm(self.m, self.k), COUNTLESS)

    def outcomes(self, by_counts: bool = False) -> Iterable[Any]:
        return _batches(self.m, self.k, by_counts).copy()

    def weights(self, by_counts: bool = False) -> NDArray[Any]:
        return np.full(count := self.count(by_counts), 1 / count)

    def declaration(self) -> Declaration:
        return subsets, (self.m, self.k)


def _ways(n: int, k: int) -> int:
    return COUNTLESS if min(k, n - k) > 100 else min(math.comb(n, k), COUNTLESS)


@lru_cache(maxsize=64)
def orders(k: int, n: int) -> Indices:
    """A row for each way to draw n times among k atoms."""
    return np.arange(k**n)[:, None] // k ** np.arange(n)[::-1] % k


@lru_cache(maxsize=64)
def counts(k: int, n: int) -> Indices:
    """A row for each way to share n draws among k atoms."""
    bars = _batches(n + k - 1, k - 1, True) if k > 1 else np.zeros((1, 0), dtype=np.intp)
    return np.diff(bars, prepend=-1, append=n + k - 1) - 1


@lru_cache(maxsize=64)
def _sorted_orders(k: int, n: int) -> Indices:
    table = counts(k, n)
    return np.tile(np.arange(k), len(table)).repeat(table.ravel()).reshape(len(table), n)


@lru_cache(maxsize=64)
def _batches(m: int, k: int, are_sets: bool) -> Indices:
    each = itertools.combinations if are_sets else itertools.permutations
    return np.array(list(each(range(m), k)), dtype=np.intp)


#: Up to here factorials are floats, and no weight that matters underflows on the way.
_FEW_DRAWS = 22


@lru_cache(maxsize=64)
def _multinomials(k: int, n: int) -> NDArray[np.float64]:
    """How many orders each row of `counts` has; for more than a few draws, its logarithm."""
    if n <= _FEW_DRAWS:
        factorials = np.array([float(math.factorial(i)) for i in range(n + 1)])
        return np.asarray(factorials[n] / factorials[counts(k, n)].prod(axis=1))
    logs = np.vectorize(math.lgamma)(counts(k, n) + 1.0)
    return np.asarray(math.lgamma(n + 1) - logs.sum(axis=1))


def check_is_law(X: Any, name: str) -> None:
    if not isinstance(X, Law):
        hint = "v.law, v.iid, v.signs or v.subsets, or a variable of v.laws"
        raise TypeError(f"v.{name} takes a law first, not a {type(X).__name__}: use {hint}")


def check_shapes(atoms: NDArray[Any], masses: NDArray[Any] | None) -> None:
    if not atoms.ndim or not len(atoms):
        raise ValueError("v.law takes a list, an array or a range of at least one atom")
    if masses is not None and masses.shape != (len(atoms),):
        raise ValueError(
            f"v.law takes one mass for each of its {len(atoms)} atoms, not shape {masses.shape}"
        )


def _numbers(given: Any, what: str) -> NDArray[Any]:
    try:
        x = np.array(given)
        is_sound = x.dtype.kind in "biufO" and np.isfinite(np.asarray(x, dtype=float)).all()
    except (TypeError, ValueError):
        is_sound = False
    if not is_sound:
        kinds = "numbers, or rows of one length" if what == "atoms" else "numbers"
        raise ValueError(f"the {what} of a law must be finite {kinds}")
    return x if x.dtype.kind == "O" else x.astype(float if x.dtype.kind == "f" else int)


def _size(n: Any, what: str) -> int:
    if not hasattr(n, "__index__") or isinstance(n, bool):
        raise TypeError(f"{what} must be a whole number, not {n!r}")
    if n < 0:
        raise ValueError(f"{what} must be 0 or more, not {n}")
    return operator.index(n)


def law(atoms: Any, masses: Any = None) -> Law:
    """The law that gives `atoms[j]` the probability `masses[j]`. It is uniform by default.

    Atoms are numbers, rows, or a range of indices. Draws of whole numbers can index an array.

    Masses are 0 or more, and sum to 1: within 10⁻⁹ on floats, and exactly in a certified run. So
    write `[1/3] * 3` in the body, where it is exact. Sums pass over atoms of mass 0.
    """
    if isinstance(atoms, range):
        check_room(len(atoms), 1)
    atoms, masses = _numbers(atoms, "atoms"), None if masses is None else _numbers(masses, "masses")
    check_shapes(atoms, masses)
    if masses is None:
        return Atoms(atoms, None)
    if masses.min() < -ROUNDING or abs(masses.sum() - 1) > ROUNDING:
        raise ValueError(
            "the masses of a law must be 0 or more and sum to 1, "
            f"but the least is {masses.min()} and the sum is {masses.sum()}"
        )
    return Atoms(atoms, masses if masses.dtype == object else np.maximum(masses, 0.0))


def iid(X: Law, n: int) -> Law:
    """The law of an array of `n` independent draws from `X`, along its first axis."""
    check_is_law(X, "iid")
    return Draws(X, _size(n, "the number of draws"))


def signs(n: int) -> Law:
    """The law of an array of `n` independent signs, each −1.0 or 1.0 with probability 1/2."""
    return iid(Sign(np.array([-1.0, 1.0]), None), n)


def subsets(m: int, k: int) -> Law:
    """The law of an array of `k` indices below `m`, drawn without replacement."""
    m, k = _size(m, "the number of indices"), _size(k, "the number of draws")
    if k > m:
        raise ValueError(f"v.subsets(m, k) cannot draw {k} different indices among {m}")
    return Subsets(m, k)
