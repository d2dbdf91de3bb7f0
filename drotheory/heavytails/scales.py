"""The scale s of an M-estimate, and the sample in units of it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drotheory.arrays import Array, namespace, offset, sort
from drotheory.heavytails.influence import LOGCOSH
from drotheory.heavytails.moments import ends, median, median_gradient, middle, nonzero, row_dot
from drotheory.heavytails.roots import newton

CHI = 0.3443205  # E u²/(1 + u²) for a standard normal u, to the authors' seven digits


class Standardised(NamedTuple):
    """Rows z = (x − start)/s, where the start is a first guess at the estimate."""

    z: Array
    low: Array  # the least z of each row
    high: Array
    restore: Callable[[Array], Array]  # t ↦ start + s·t
    scale_gradient: Callable[[], Array]  # ∂s/∂x


def by_winsorised(x: Array, delta: float) -> Standardised:
    """s² = 2 Σ min(|x − median|, cap)²/ln(2/δ), where only the j farthest points pass the cap.

    j is 4 ln(1/δ), as many as a median of 8 ln(1/δ) blocks withstands, or else a quarter of the
    points that are off the median. So a row that is mostly 0 takes its scale from the rest.
    """
    xp, ascending = namespace(x), sort(x)
    start, most = middle(ascending), math.ceil(-4 * math.log(delta))
    half = x / 2 - start[:, None] / 2  # the whole difference may overflow
    if x.shape[-1] > 2 * (most + 1):
        ascending = xp.concat([ascending[:, : most + 1], ascending[:, -most - 1 :]], axis=-1)
    cap = _cap(abs(ascending / 2 - start[:, None] / 2), (half != 0).sum(-1), most)[:, None]
    capped = (half / nonzero(cap)).clip(-1, 1)
    squares, factor = row_dot(capped, capped), math.sqrt(8 / (math.log(2) - math.log(delta)))
    s = (cap[:, 0] * (factor * xp.sqrt(squares))).clip(None, float(xp.finfo(x.dtype).max))

    def scale_gradient() -> Array:
        at, beyond = (xp.astype(test, x.dtype) for test in (abs(half) == cap, abs(half) > cap))
        each = capped * (1 - beyond + at * (beyond.sum(-1) / at.sum(-1))[:, None])
        each = each - each.sum(-1)[:, None] * median_gradient(x)
        return each * (factor / 2 / nonzero(xp.sqrt(squares)))[:, None]

    return _about(start, half, nonzero(s), scale_gradient)


def winsorised_scale(x: Array, delta: float) -> float:
    """The s itself, for one NumPy sample."""
    with np.errstate(over="ignore"):
        restore = by_winsorised(x[None], delta).restore
        return float((restore(0.5) - restore(-0.5))[0])


def _cap(distances: Array, off: Array, most: int) -> Array:
    """The (j + 1)th largest distance of each row, in which `off` points are off the median."""
    ascending = sort(distances)
    cap = ascending[:, -1]
    for j in range(1, min(most + 1, distances.shape[-1])):
        cap = namespace(cap).where(off > max(j, 4 * (j - 1)), ascending[:, -1 - j], cap)
    return cap


def by_variance(x: Array, delta: float) -> Standardised:
    """The slides' s² = variance · n/ln(2/δ), where the variance divides by n."""
    d, low, high, restore = _centre(x)
    s = nonzero(namespace(x).sqrt(row_dot(d, d) / (math.log(2) - math.log(delta))))
    d *= (1 / s)[:, None]
    return Standardised(
        d, low / s, high / s, lambda t: restore(s * t), lambda: d / nonzero(row_dot(d, d))[:, None]
    )


def by_chi(x: Array, delta: float) -> Standardised:
    """The authors' s = σ √(n/ln(1/δ)), where mean u²/(1 + u²) = CHI for u = (x − mean)/σ.

    As u²/(1 + u²) = (1 + tanh ln|u|)/2, ln σ solves the same kind of equation as the estimate.
    If most entries equal the mean there is no root. The floor on |x − mean| then takes σ to
    nearly 0, which is its limit, and the estimate to the tied value.
    """
    xp, n = namespace(x), x.shape[-1]
    d, low, high, restore = _centre(x)
    logs = xp.log(abs(d).clip(float(xp.finfo(x.dtype).smallest_normal) * 2.0**20, None))
    start = logs.sum(-1) / n
    logs -= start[:, None]
    least, greatest = ends(logs)
    shift = newton(logs, LOGCOSH, least, greatest + 1, level=2 * CHI - 1)
    s = xp.exp(start + shift) * math.sqrt(n / -math.log(delta))
    d /= s[:, None]

    def scale_gradient() -> Array:
        weights = LOGCOSH.psi_prime(logs - shift[:, None])
        each = xp.where(d == 0, 0, weights / d) / weights.sum(-1)[:, None]
        return each - each.sum(-1)[:, None] / n

    return Standardised(d, low / s, high / s, lambda t: restore(s * t), scale_gradient)


def by_given(x: Array, s: Array) -> Standardised:
    """A scale that ignores outliers needs a start that does: the median."""
    xp, start = namespace(x), median(x)
    half = x / 2 - start[:, None] / 2  # the whole difference may overflow
    low, high = ends(half)
    # Every ψ is linear long before this, and a larger s would only make z underflow.
    s = nonzero(xp.minimum(s, xp.maximum(-low, high) * 2.0**60))
    return _about(start, half, s, lambda: xp.zeros_like(half))


def _about(start: Array, half: Array, s: Array, gradient: Callable[[], Array]) -> Standardised:
    """From half of x − start."""
    far = float(namespace(half).finfo(half.dtype).max) / 8
    z = 2 * (half / s[:, None]).clip(-far, far)

    def restore(t: Array) -> Array:
        move = s * (t / 2)
        return start + move + move

    return Standardised(z, *ends(z), restore, gradient)


def _centre(x: Array) -> tuple[Array, Array, Array, Callable[[Array], Array]]:
    """x − mean in units that keep squares in range, its two ends, and the map back."""
    low, high = ends(x)
    origin = offset(low, high)
    low, high = low - origin, high - origin
    xp = namespace(x)
    unit = xp.maximum(-low, high).clip(float(xp.finfo(x.dtype).smallest_normal), None)
    d = x - origin[:, None]
    d *= (1 / unit)[:, None]
    mean = d.sum(-1) / x.shape[-1]
    d -= mean[:, None]
    return d, low / unit - mean, high / unit - mean, lambda t: origin + unit * (mean + t)
