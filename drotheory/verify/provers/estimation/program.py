"""A system in floats, and the semidefinite program that asks by how much it can be met."""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from drotheory.verify.kernel.gram.linear import ONE, is_rational
from drotheory.verify.kernel.gram.system import Condition, System
from drotheory.verify.provers.conic import solved

Floats = NDArray[np.float64]

MOST_TRACE = 1000


@dataclass(frozen=True)
class Solution:
    margin: float
    #: The unknowns, in the order of the program's keys, and a multiplier for each row.
    z: Floats
    y: Floats


def rational(c: Any) -> Any:
    return c if type(c) is fmpq else c.mid().fmpq()


class Program:
    """The constant 1 is an unknown too, so that the conditions are a cone. The last row is 1 > 0.

    A vector or a number that only repeats others, as a shift of all points does, is taken as 0.
    """

    def __init__(self, system: System) -> None:
        self.conditions = [*system.conditions, Condition({(): ONE}, is_strict=True)]
        forms = [{key: float(x) for key, x in c.form.items()} for c in self.conditions]
        #: Each row is divided by this power of 2.
        self.powers = [math.frexp(max(map(abs, f.values()), default=1))[1] for f in forms]
        keys = {key for form in forms for key in form}
        n = 1 + max((i for key in keys if len(key) == 2 for i in key), default=0)
        k = 1 + max((key[0] for key in keys if len(key) == 1), default=0)
        grams, linear = np.zeros((n, len(forms), n)), np.zeros((k, len(forms)))
        for row, (form, power) in enumerate(zip(forms, self.powers, strict=True)):
            for key, x in form.items():
                if len(key) == 2:
                    grams[key[0], row, key[1]] += math.ldexp(x, -power)
                    grams[key[1], row, key[0]] += math.ldexp(x, -power)
                elif key:
                    linear[key[0], row] = math.ldexp(x, -power)
        self.vectors, self.numbers = _independent(grams.reshape(n, -1)), _independent(linear)
        pairs = [(i, j) for j in self.vectors for i in self.vectors if i <= j]
        self.keys: list[tuple[int, ...]] = [*pairs, *((i,) for i in self.numbers), ()]
        self.pairs = len(pairs)
        rows = np.array([[form.get(key, 0.0) for key in self.keys] for form in forms])
        self.rows: Floats = np.ldexp(rows, -np.array(self.powers)[:, None])
        self.is_rational = all(is_rational(c.form) for c in self.conditions)
        self.has_scale = bool(self.rows[:-1, -1].any())
        self.is_strict = np.array([c.is_strict for c in self.conditions])
        self.is_of_class = np.array([c.is_of_class for c in self.conditions])
        both_ways = {(0.0 - row).tobytes() for row in self.rows}
        self.is_equality = np.array([(row + 0.0).tobytes() in both_ways for row in self.rows])

    def exact_row(self, i: int) -> dict[tuple[int, ...], fmpq]:
        scale = fmpq(2) ** -self.powers[i]
        return {key: rational(c) * scale for key, c in self.conditions[i].form.items()}

    def matrix(self, entries: Floats) -> Floats:
        """The symmetric matrix with these entries for the pairs among the keys."""
        lower = np.zeros((len(self.vectors),) * 2)
        lower[np.tril_indices(len(lower))] = entries[: self.pairs]
        return lower + np.tril(lower, -1).T

    def rest(self, y: Floats) -> Floats:
        """The matrix of the sum of squares that these multipliers leave."""
        both = self.matrix(-y @ self.rows)
        return (both + np.diag(np.diag(both))) / 2

    def solve(
        self, weights: Floats, floors: Floats | None = None, *, at_scale: bool = False, until: float
    ) -> Solution | None:
        """The largest margin t with rows ≥ t × weights, where trace + constant ≤ 1.

        With `floors`, the rows must also clear these, and the trace alone is 1. `at_scale` makes it
        the constant that is 1, if the conditions have one. There is none after `until`.
        """
        import clarabel
        from scipy import sparse

        m, size = self.rows.shape
        is_square = np.array([len(key) == 2 and key[0] == key[1] for key in self.keys])
        total = np.r_[is_square[:-1], floors is None, 0].astype(float)
        ceiling = np.zeros(size + 1)
        if at_scale and self.has_scale:
            ceiling, total = total / MOST_TRACE, np.eye(size + 1)[-2]
        stretch = np.where(is_square, 1, math.sqrt(2))[: self.pairs]
        blocks = [total[None], np.c_[-self.rows, weights], ceiling[None]]
        cone = sparse.eye(self.pairs, size + 1).multiply(-stretch[:, None])
        a = sparse.vstack([*map(sparse.csr_matrix, blocks), cone], format="csc")
        b = np.r_[1, np.zeros(m) if floors is None else -floors, 1, np.zeros(self.pairs)]
        first = clarabel.NonnegativeConeT if floors is None else clarabel.ZeroConeT
        cones = [first(1), clarabel.NonnegativeConeT(m + 1)]
        cones += [clarabel.PSDTriangleConeT(len(self.vectors))] * bool(self.vectors)
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads, settings.max_iter = False, 1, 80
        settings.time_limit = max(until - time.monotonic(), 0)  # no signal can interrupt it
        settings.chordal_decomposition_enable = False
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
        cost, none = np.r_[np.zeros(size), -1], sparse.csc_matrix((size + 1, size + 1))
        if (found := solved(none, cost, a, b, cones, settings)) is None:
            return None
        x, y = np.array(found.x), np.array(found.z)[1 : m + 1]
        has_failed = any(word in str(found.status) for word in ("Infeasible", "MaxTime"))
        return (
            Solution(x[-1], x[:-1], y) if np.isfinite([*x, *y]).all() and not has_failed else None
        )


def _independent(rows: Floats) -> list[int]:
    """The rows that are no combination of earlier ones."""
    kept, basis = [], np.zeros((0, rows.shape[1]))
    for i, row in enumerate(rows):
        rest = row - basis.T @ (basis @ row)
        rest -= basis.T @ (basis @ rest)
        if (size := np.linalg.norm(rest)) > 1e-11 * max(float(np.linalg.norm(row)), 1e-6):
            kept.append(i)
            basis = np.vstack([basis, rest / size])
    return kept
