"""Real numbers, vectors and matrices with entries in a range, and optionally a fixed sum."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.language.domains import patterns
from drotheory.verify.language.domains.base import (
    Domain,
    EmptyDomain,
    Unknowns,
    Variable,
    maybe_empty,
)
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.ends import check_ends, given, rational, rational_range
from drotheory.verify.language.errors import Undecided, Unprovable
from drotheory.verify.language.notation import Declaration


class Box(Continuum):
    def __init__(self, shape: tuple[int, ...], lo: Any, hi: Any, total: Any = None) -> None:
        if any(hasattr(n, "is_symbolic") for n in shape):
            raise Unprovable("an array of any length is proved only from a formula")
        check_ends(lo, hi)
        super().__init__(shape, lo, hi)
        self.total = total
        is_plain = {type(lo), type(hi), type(total)} <= {int, float}
        if total is not None and not (is_plain and self.count * lo < total < self.count * hi):
            least, most = (self.count and self.count * given(end) for end in (lo, hi))
            # On floats the three numbers are rounded, and the search may go a hair outside.
            room = abs(given(total)) / 2**50 if float in map(type, (lo, hi, total)) else 0
            if not least - room <= given(total) <= most + room:
                raise EmptyDomain(f"{self.count} entries from {lo} to {hi} cannot sum to {total}")

    def _distance(self) -> float:
        return self._far + abs(float(self.total or 0))

    def sample(self, rng: np.random.Generator) -> Any:
        lo, hi = self.reach()
        x = patterns.sample(self.count, lo, hi, rng)
        return self.scaled(x) if self.total is not None and rng.random() < 0.5 else self.fit(x)

    def scaled(self, x: NDArray[Any]) -> Any:
        """A member with the proportions of `x`, which the shift in `fit` would not keep."""
        lo = self.reach()[0]
        if self.total is not None and (x - lo).sum() > 1e-100:
            x = lo + (x - lo) * ((float(self.total) - self.count * lo) / (x - lo).sum())
        return self.fit(x)

    def step(self, value: Any, rng: np.random.Generator, keep_sum: bool = False) -> Any:
        return super().step(value, rng, keep_sum=self.total is not None)

    def _entries(self, value: Any, dtype: type) -> NDArray[Any]:
        """`value` cut or repeated to this shape, flat. Anything but numbers becomes zeros."""
        if not isinstance(value, np.ndarray | list | float | int | Fraction):
            value = 0
        x: NDArray[Any] = np.array(value, dtype=dtype)
        if x.ndim == len(self.shape) == 2 and x.shape != self.shape and x.size:
            x = x[np.ix_(*(np.arange(n) % k for n, k in zip(self.shape, x.shape, strict=True)))]
        return x.ravel() if x.size == self.count else np.resize(x, self.count)

    def _shaped(self, x: NDArray[Any]) -> Any:
        return x.reshape(self.shape) if self.shape else x.item()

    def fit(self, value: Any) -> Any:
        lo, hi = self._reach
        if not self.shape and type(value) is float:
            return lo if value < lo else hi if value > hi else value
        is_flat = (
            type(value) is np.ndarray and value.shape == (self.count,) and value.dtype == float
        )
        x = np.minimum(np.maximum(value if is_flat else self._entries(value, float), lo), hi)
        return self._shaped(x if self.total is None else _with_sum(x, lo, hi, float(self.total)))

    def rational(self, value: Any) -> Any:
        lo, hi = rational_range(self.lo, self.hi)
        if lo > hi:
            raise Undecided
        x = [min(max(Fraction(entry), lo), hi) for entry in self._entries(value, object)]
        if self.total is not None:
            missing = rational(self.total) - sum(x)
            # The least simple entries take up the difference, so that neat ones stay neat.
            for i in sorted(range(self.count), key=lambda i: -x[i].denominator):
                entry = min(max(x[i] + missing, lo), hi)
                missing, x[i] = missing - (entry - x[i]), entry
            if missing:
                raise Undecided
        return self._shaped(np.array(x, dtype=object))

    def exact(self, value: Any) -> Any:
        x = np.array(value, dtype=object).ravel()
        if not getattr(self.total, "is_exact", True):
            # An irrational sum: the entry with the most room carries its uncertainty.
            lo, hi = rational_range(self.lo, self.hi)
            i = max(range(self.count), key=lambda i: min(x[i] - lo, hi - x[i]))
            x[i] += self.total - sum(x)
            if not lo <= rational(x[i], -1) <= rational(x[i], 1) <= hi:
                raise Undecided
        return self._shaped(x)

    def generic(self, unknowns: Unknowns) -> Any:
        lo, hi, has_total = given(self.lo), given(self.hi), self.total is not None
        x = [unknowns.real(lo, hi) for _ in range(self.count - has_total)]
        if has_total and self.count:
            x.append(unknowns.real(lo, hi, given(self.total) - sum(x)))
        return self._shaped(np.array(x, dtype=object))

    def symbolic(self, variable: Variable) -> Any:
        return variable.numbers(self.shape, self.lo, self.hi, self.total)

    def declaration(self) -> Declaration:
        total = () if self.total is None else (self.total,)
        return (reals, vectors, matrices)[len(self.shape)], (*self.shape, self.lo, self.hi, *total)

    def contains(self, value: Any) -> bool:
        x, lo, hi = np.array(value, dtype=object), given(self.lo), given(self.hi)
        if x.shape != self.shape or any(entry in (math.inf, -math.inf) for entry in x.flat):
            return False
        is_within = all(lo <= entry <= hi for entry in x.flat)
        return is_within and (self.total is None or x.sum() == given(self.total))

    def __repr__(self) -> str:
        name = ("reals", "vectors", "matrices")[len(self.shape)]
        total = "" if self.total is None else f", total={self.total}"
        return f"{name}({', '.join(map(str, (*self.shape, self.lo, self.hi)))}{total})"


def _with_sum(x: NDArray[Any], lo: float, hi: float, total: float) -> NDArray[Any]:
    """Shift entries until they sum to `total`; those on a face move last, so faces are kept."""
    for _ in range(2 * len(x)):
        missing = total - x.sum()
        if abs(missing) <= 2.3e-16 * np.abs(x).sum():
            break
        movable = (x > lo) & (x < hi)
        if not np.count_nonzero(movable):
            movable = x < hi if missing > 0 else x > lo
        share = missing / max(np.count_nonzero(movable), 1)
        x = np.minimum(np.maximum(x + movable * share, lo), hi)
    return x


@maybe_empty
def reals(lo: Any, hi: Any) -> Domain:
    """The real numbers from `lo` to `hi`, both included. Either may be infinite.

    With no end, a proof covers all, and the search reaches 10⁶, or 10⁵⁰ at its last. An end that is
    a rounded float, such as `1 / 3`, is taken bit for bit, and the search keeps 8 ulp inside it.
    For an exact third, write `Fraction(1, 3)` or `lambda: v.reals(1 / 3, 1)`.
    """
    return Box((), lo, hi)


@maybe_empty
def vectors(n: int, lo: Any, hi: Any, total: Any = None) -> Domain:
    """NumPy vectors of `n` entries from `lo` to `hi`, which sum to `total` if it is given."""
    return Box((n,), lo, hi, total)


@maybe_empty
def matrices(rows: int, columns: int, lo: Any, hi: Any) -> Domain:
    """NumPy matrices with entries from `lo` to `hi`."""
    return Box((rows, columns), lo, hi)
