"""What an envelope shows: which side is the bound, on which scales, at what rates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.along.point import Point

Floats = NDArray[np.float64]
#: An axis is logarithmic from this ratio of its ends on.
WIDE = 5
#: A curve has a slope if it strays from a line by less than this share of its length.
STRAIGHT = 0.04


@dataclass(frozen=True)
class Curves:
    x: Floats
    worst: Floats
    bound: Floats
    trivial: Floats
    points: list[Point]
    is_relative: bool
    #: Whether the claim bounds the worst case from above.
    is_upper: bool

    @classmethod
    def of(
        cls, x: Any, left: Floats, right: Floats, points: Sequence[Point], relative: bool | None
    ) -> "Curves":
        """The bound is the right side, unless only that changes with the other variables."""
        x, order = np.unique(np.array(x, dtype=float), return_index=True)
        points = [points[i] for i in order]
        varies = [any(point.varies[i] for point in points) for i in (0, 1)]
        is_turned = varies == [False, True]
        worst, bound = (side[order] for side in ((right, left) if is_turned else (left, right)))
        trivial = np.array([np.nan if is_turned else point.trivial for point in points])
        if relative is None:
            relative = all(varies) and not (bound <= 0).any()
        with np.errstate(all="ignore"):
            scaled = (y / (bound if relative else 1) for y in (worst, bound, trivial))
            worst, bound, trivial = (np.where(np.isfinite(y), y, np.nan) for y in scaled)
        is_upper = not any(p.case and p.case.sign[0] == ">" for p in points)
        return cls(x, worst, bound, trivial, points, relative, is_upper != is_turned)

    @property
    def is_log_y(self) -> bool:
        both = np.r_[self.worst, self.bound]
        return _is_wide(both[~np.isnan(both)], 2 if self._is_power_law else 2 * WIDE)

    @property
    def is_log_x(self) -> bool:
        """Not for exponential decay, which is straight on a plain axis."""
        if self._is_power_law:
            return True
        is_exponential = self.is_log_y and _is_straight(self.x, np.log(self.bound))
        is_crowded = np.median(self.x) < self.x[0] + np.ptp(self.x) / 4
        return _is_wide(self.x, WIDE) and bool(is_crowded) and not is_exponential

    @property
    def _is_power_law(self) -> bool:
        if not _is_wide(self.x, WIDE):
            return False
        shown = [self.worst] if self.is_relative else [self.worst, self.bound]
        return any(abs(self._slope(y) or 0) > 0.1 for y in shown)

    def slope(self, y: Floats) -> float | None:
        """On two logarithmic axes, the rate over the upper half of the values, if it has one."""
        return self._slope(y) if self.is_log_x and self.is_log_y else None

    def _slope(self, y: Floats) -> float | None:
        x, y = self.x[~np.isnan(y)], y[~np.isnan(y)]
        if len(x) < 3 or not (y > 0).all():
            return None
        start = min(len(x) // 2, len(x) - 3)
        u, w = np.log(x[start:]), np.log(y[start:])
        is_line = _is_straight(u, w) and not _has_another_law(x[start:], u, w)
        return float(np.polyfit(u, w, 1)[0]) if is_line else None


def _is_wide(y: Floats, ratio: float) -> bool:
    return bool(y.size and y.min() > 0 and y.max() >= ratio * y.min())


def _stray(u: Floats, w: Floats) -> float:
    return float(np.abs(np.polyval(np.polyfit(u - u[0], w, 1), u - u[0]) - w).max())


def _is_straight(u: Floats, w: Floats) -> bool:
    u, w = u[~np.isnan(w)], w[~np.isnan(w)]
    return len(u) > 2 and bool(np.ptp(w) + 1 > _stray(u, w) / STRAIGHT)


def _has_another_law(x: Floats, u: Floats, w: Floats) -> bool:
    """Whether an exponential or a logarithm fits much better than a power."""
    y = np.exp(w - w.max())
    return min(_stray(x, w), _stray(u, y) / float(y.mean())) < _stray(u, w) / 3 - 1e-6
