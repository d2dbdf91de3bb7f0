"""Symmetric matrices whose eigenvalues lie in a range."""

import math
import operator
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from drotheory.verify.language.domains import patterns
from drotheory.verify.language.domains.base import Domain, Unknowns, Variable, maybe_empty
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.ends import check_ends, given, rational_range
from drotheory.verify.language.errors import Undecided
from drotheory.verify.language.invariants import MOST_ROWS, expansion
from drotheory.verify.language.notation import Declaration

Floats = NDArray[np.float64]


class Symmetric(Continuum):
    """`lo` and `hi` bound the eigenvalues. The coordinates are the upper triangle."""

    def __init__(self, n: int, lo: Any, hi: Any, name: str) -> None:
        check_ends(lo, hi)
        self.n, self._name = operator.index(n), name
        if not 1 <= self.n <= MOST_ROWS:
            raise ValueError(f"v.{name} takes matrices of 1 to {MOST_ROWS} rows, not {n}")
        super().__init__((self.n * (self.n + 1) // 2,), lo, hi)

    def coordinates(self, value: Any) -> Any:
        return self._square(value, object if np.asarray(value).dtype == object else float)[
            _triangle(self.n)[0]
        ]

    def at(self, x: Any) -> Any:
        return np.ravel(x)[_triangle(self.n)[1]]

    def reach(self) -> tuple[float, float]:
        lo, hi = self._reach
        return min(lo, lo / 2 - hi / 2), max(hi, hi / 2 - lo / 2)

    def sample(self, rng: np.random.Generator) -> Any:
        """Eigenvalues are often tied or at an end. Two matrices often share a basis, or nearly."""
        values, kind = patterns.sample(self.n, *self._reach, rng), rng.random()
        if rng.random() < 0.25:  # of low rank, where the range allows
            values[rng.permutation(self.n)[rng.integers(1, max(self.n, 2)) :]] = np.clip(
                0, *self._reach
            )
        if kind < 0.15:
            return self.fit(np.diag(values))
        if kind < 0.35:
            basis = _common_basis(self.n)
        else:
            noise = rng.standard_normal((self.n, self.n))
            basis = np.linalg.qr(noise + (kind < 0.5) * 10 ** (3 * rng.random()) * np.eye(self.n)).Q
        return self.fit(basis * values @ basis.T)

    def step(self, value: Any, rng: np.random.Generator, keep_sum: bool = False) -> Any:
        """Move the entries, the eigenvalues or the eigenvectors. The last two keep a low rank."""
        if (kind := rng.random()) < 0.3:
            return super().step(value, rng)
        values, basis = np.linalg.eigh(self._square(value, float))
        if kind < 0.65:
            values = patterns.step(values, *self._reach, rng, keep_sum=False)
        else:
            noise = rng.standard_normal(basis.shape) * 10 ** (-4 * rng.random() ** 2)
            basis = np.linalg.qr(basis + noise).Q
        return basis * values @ basis.T

    def _square(self, value: Any, dtype: type) -> NDArray[Any]:
        """`value` cut or repeated to n rows and columns. Anything but numbers becomes zeros."""
        x: NDArray[Any] = np.array(
            value if isinstance(value, np.ndarray | list | float | int | Fraction) else 0, dtype
        )
        if x.ndim != 2 or not x.size:
            return np.diag(np.resize(x, self.n))
        if x.shape != (self.n, self.n):
            x = x[np.ix_(*(np.arange(self.n) % k for k in x.shape))]
        return x

    def fit(self, value: Any) -> Any:
        return _clipped(self._square(value, float), *self._reach)

    def rational(self, value: Any) -> Any:
        lo, hi = rational_range(self.lo, self.hi)
        x: Any = _FRACTIONS(self._square(value, object))
        if _is_member(x := (x + x.T) / 2, lo, hi):
            return x
        x = _FRACTIONS(_clipped(x.astype(float), float(lo), float(hi)))
        centre = np.eye(self.n, dtype=object) * Fraction(min(max(np.trace(x) / self.n, lo), hi))
        for share in (0, Fraction(1, 2**45), Fraction(1, 2**20), 1):
            if _is_member(moved := x + share * (centre - x), lo, hi):
                return moved
        raise Undecided

    def generic(self, unknowns: Unknowns) -> Any:
        lo, hi = given(self.lo), given(self.hi)
        ends = (
            (lo, hi) if i == j else (-math.inf, math.inf)
            for i, j in np.transpose(_triangle(self.n)[0])
        )
        x = self.at(np.array([unknowns.real(*pair) for pair in ends], dtype=object))
        for end, side in ((lo, 1), (hi, -1)):
            if not isinstance(end, float):
                for total in expansion(side * (x - np.eye(self.n, dtype=object) * end))[0][1:]:
                    unknowns.real(0, math.inf, total)
        return x

    def symbolic(self, variable: Variable) -> Any:
        return variable.symmetric(self.n, self.lo, self.hi)

    def declaration(self) -> Declaration:
        return symmetric, (self.n, self.lo, self.hi)

    def __repr__(self) -> str:
        return f"{self._name}({self.n}, {self.lo}, {self.hi})"


_FRACTIONS = np.frompyfunc(Fraction, 1, 1)


@cache
def _triangle(n: int) -> tuple[Any, Any]:
    """The places of the upper triangle, and which of them each entry is."""
    upper, which = np.triu_indices(n), np.zeros((n, n), dtype=int)
    which[upper] = which.T[upper] = np.arange(len(upper[0]))
    return upper, which


@cache
def _common_basis(n: int) -> Any:
    return np.linalg.qr(np.random.default_rng(n).standard_normal((n, n))).Q


def _clipped(x: Floats, lo: float, hi: float) -> Floats:
    """The nearest member, kept so far inside that rounding gives it no eigenvalue outside."""
    x = np.nan_to_num(x / 2 + x.T / 2, posinf=1e100, neginf=-1e100)
    if np.count_nonzero(x) == np.count_nonzero(x.diagonal()):
        return np.diag(x.diagonal().clip(lo, hi))
    values, basis = np.linalg.eigh(x)
    inside = values.clip(lo, hi)
    room = 1e-15 * len(x) * max(-inside[0], inside[-1])
    if lo + room / 2 <= values[0] and values[-1] <= hi - room / 2:
        return x
    if hi - lo <= 2 * room or inside[0] == inside[-1]:
        return np.diag(inside)
    near: Floats = basis * inside.clip(lo + room, hi - room) @ basis.T
    return near / 2 + near.T / 2


def _is_member(x: Any, lo: Any, hi: Any) -> bool:
    """Of a symmetric matrix. Real roots are all ≤ 0 just if no coefficient is negative."""
    for end, side in ((lo, -1), (hi, 1)):
        if not isinstance(end, float):
            away = side * (x - np.eye(len(x), dtype=object) * end)
            exact = fmpq_mat([[fmpq(*y.as_integer_ratio()) for y in row] for row in away])
            if any(c < 0 for c in exact.charpoly().coeffs()):
                return False
    return True


@maybe_empty
def symmetric(n: int, lo: Any, hi: Any) -> Domain:
    """Symmetric NumPy matrices of `n` rows, whose eigenvalues lie from `lo` to `hi`."""
    return Symmetric(n, lo, hi, "symmetric")


@maybe_empty
def psd(n: int, lo: Any, hi: Any) -> Domain:
    """Positive semidefinite matrices of `n` rows, whose eigenvalues lie from `lo` ≥ 0 to `hi`."""
    check_ends(lo, hi)
    if lo < 0:
        raise ValueError(f"v.psd has no negative eigenvalues, but lo is {lo}: write v.symmetric")
    return Symmetric(n, lo, hi, "psd")
