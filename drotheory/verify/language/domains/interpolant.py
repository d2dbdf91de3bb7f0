"""A convex or smooth function on all of ℝᵈ, given by finitely many values and gradients."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from drotheory.verify.language.errors import Rejected, Undecided

MOST_PIVOTS = 500


class Interpolant:
    """A function whose curvature lies between `mu` and `L`, whatever its rows are.

    It is c‖x‖²/2 ± h(x), where h is a maximum of affine functions, one for each row, smoothed by
    Moreau's envelope. It passes through the rows if they meet the interpolation inequalities.
    A negative `mu` is −L. The numbers are all floats, all Fractions, or all the kernel's reals.
    """

    def __init__(self, mu: Any, L: Any, points: Any, values: Any, gradients: Any) -> None:
        self.mu, self.L = mu, L
        self.points, self.values, self.gradients = points, values, gradients
        self._sign, self._c = (-1, L) if mu < 0 else (1, mu)
        self._is_exact = points.dtype == object
        #: The curvature of h. With none, h is the first row's affine function.
        self._curvature = L - mu
        self._is_smoothed = 0 < self._curvature < math.inf

    def __call__(self, x: Any) -> Any:
        return self.at(x)[0]

    def grad(self, x: Any) -> Any:
        """The gradient, or at a kink the subgradient that a row gives."""
        return self.at(x)[1]

    @property
    def argmin(self) -> Any:
        """A point at which the function is least. If none is known, the case is left out."""
        if self.mu < 0:
            # The least value over x is concave in the rows' weights, so one row attains it.
            floors = self.values - (self.gradients * self.gradients).sum(1) / (2 * self.L)
            i = int(np.argmin(floors))
            return self.points[i] - self.gradients[i] / self.L
        for i in self.flat_rows()[:1]:
            if not self._is_exact or self.shortfall(i) == 0:
                return self.points[i].copy()
        raise Rejected

    def flat_rows(self) -> list[int]:
        return [i for i, g in enumerate(self.gradients) if not any(g)]

    def shortfall(self, i: int) -> Any:
        """How far row i's own piece of h must rise for the function to pass through the row."""
        heights = self._heights(self.points[i])
        if self._is_smoothed:
            heights = heights - self._column(i)
        return heights.max() - heights[i]

    def at(self, x: Any) -> tuple[Any, Any]:
        """The value and the gradient."""
        x = np.asarray(x)
        if x.shape != self.points.shape[1:]:
            size = self.points.shape[1]
            raise TypeError(f"this function takes a vector of {size} entries, not shape {x.shape}")
        heights = self._heights(x)
        if self._is_smoothed:
            weights = self._weights(heights)
            slope = sum(w * self._slopes[i] for i, w in weights.items())
            h = sum(w * heights[i] for i, w in weights.items())
            h = h - np.dot(slope, slope) / (2 * self._curvature)
        else:
            i = self._highest(heights, x)
            h, slope = heights[i], self._slopes[i]
        return self._c * (x @ x) / 2 + self._sign * h, self._c * x + self._sign * slope

    @cached_property
    def _slopes(self) -> Any:
        return self._sign * (self.gradients - self._c * self.points)

    @cached_property
    def _offsets(self) -> Any:
        x, a = self.points, self._slopes
        offsets = self._sign * (self.values - self._c * (x * x).sum(1) / 2) - (a * x).sum(1)
        return offsets + (a * a).sum(1) / (2 * self._curvature) if self._is_smoothed else offsets

    def _heights(self, x: Any) -> Any:
        return self._slopes @ x + self._offsets

    def _column(self, i: int) -> Any:
        return self._slopes @ self._slopes[i] / self._curvature

    def _highest(self, heights: Any, x: Any) -> int:
        if self._curvature == 0:
            return 0
        top = int(np.argmax(heights))
        tied = [i for i, h in enumerate(heights) if i != top and h == heights[top]]
        own = [i for i in sorted([top, *tied]) if tied and all(self.points[i] == x)]
        return own[-1] if own else top

    def _weights(self, heights: Any) -> dict[int, Any]:
        """The w in the simplex that maximises w·heights − ‖w·slopes‖²/(2 × h's curvature).

        An active-set method. The rows in use tie in their gain, and a row that gains more enters.
        """
        a = self._slopes
        first = int(np.argmax(heights - (a * a).sum(1) / (2 * self._curvature)))
        weights: dict[int, Any] = {first: 1}
        columns = {first: self._column(first)}
        noise = 0 if self._is_exact else 1e-13 * (abs(heights).max() + abs(columns[first]).max())
        entering = None
        for _ in range(MOST_PIVOTS):
            gains = heights - sum(w * columns[i] for i, w in weights.items())
            if entering is None:
                level = gains[next(iter(weights))] + noise
                better = [i for i, gain in enumerate(gains) if i not in weights and gain > level]
                if not better:
                    return weights
                entering = max(better, key=gains.__getitem__)
                weights[entering], columns[entering] = 0, self._column(entering)
            entering = _pivot(weights, entering, columns, gains)
        raise Undecided if self._is_exact else Rejected

    @property
    def _as_rows(self) -> dict[str, Any]:
        """What `notation.plain` prints and stores."""
        return self.to_dict()

    def to_dict(self) -> dict[str, Any]:
        return {"points": self.points, "values": self.values, "gradients": self.gradients}

    def __repr__(self) -> str:
        rows = ", ".join(f"{name}={x.tolist()}" for name, x in self.to_dict().items())
        return f"Interpolant(mu={self.mu}, L={self.L}, {rows})"


def _pivot(weights: dict[int, Any], new: int, columns: dict[int, Any], gains: Any) -> int | None:
    """Move weight to a new row while the others stay tied. Gives `new` if it is not done yet."""
    base, *rest = (i for i in weights if i != new)

    def inner(i: int, j: int) -> Any:
        return columns[i][j] - columns[i][base] - columns[base][j] + columns[base][base]

    shares = _solved([[*(inner(i, j) for j in rest), -inner(i, new)] for i in rest])
    direction = {new: 1, base: -1 - sum(shares), **dict(zip(rest, shares, strict=True))}
    bend = inner(new, new) + sum(direction[i] * inner(i, new) for i in rest)
    rise = gains[new] - gains[base]
    zero = 0 * columns[base][base]  # so that no two ints are divided
    room = {i: (weights[i] + zero) / -p for i, p in direction.items() if p < 0}
    leaving = min(room, key=room.__getitem__)
    is_blocked = not bend * room[leaving] > rise
    length = room[leaving] if is_blocked else rise / bend
    for i, p in direction.items():
        weights[i] = weights[i] + length * p
    if is_blocked:
        del weights[leaving]
    return new if is_blocked and len(weights) > 1 else None


def _solved(rows: list[list[Any]]) -> list[Any]:
    """Gauss–Jordan on a positive definite matrix with its right side as the last column."""
    for k in range(len(rows)):
        if not rows[k][k] > 0:  # only rounding does this
            raise Rejected
        top = rows[k] = [x / rows[k][k] for x in rows[k]]
        for i, row in enumerate(rows):
            if i != k:
                rows[i] = [x - row[k] * y for x, y in zip(row, top, strict=True)]
    return [row[-1] for row in rows]


def fractions(x: Any) -> Any:
    return np.frompyfunc(Fraction, 1, 1)(np.array(x, dtype=object))
