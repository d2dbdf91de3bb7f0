"""The M-estimate of a mean: the θ that minimises Σ ρ((xᵢ − θ)/s)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.heavytails import moments, roots, scales
from drotheory.heavytails.influence import ABSOLUTE, SQUARE, Influence, influence
from drotheory.heavytails.samples import estimate, like, read_delta, read_rows
from drotheory.weights.inputs import read, require_finite

_METHODS = {"newton": roots.newton, "fixed-point": roots.fixed_point}
_SCALES = {"winsorised": scales.by_winsorised, "variance": scales.by_variance, "chi": scales.by_chi}


def robust_mean(
    x: Any,
    axis: int = 0,
    delta: float = 0.05,
    rho: str = "logcosh",
    scale: Any = "winsorised",
    *,
    method: str = "newton",
) -> Any:
    """The θ that minimises Σ ρ((xᵢ − θ)/s) along `axis`: a mean that heavy tails move less.

    `rho` is "logcosh", "catoni", "gudermannian", "pseudo-huber", "square" (the mean) or "absolute"
    (the median). `scale` is "winsorised", which a few wild points cannot move; the slides'
    "variance", for s² = var(x) · n/ln(2/δ); the authors' "chi"; or s itself, as one number or one
    for each estimate. Only an s from a known variance carries the guarantee of
    `bounds.m_estimate_deviation`. `method` is "newton" or the slides' "fixed-point".

    The result is of the kind that came in. In torch it has a first derivative, through s too.
    NaN or ±inf raises ValueError, and a failure to converge RuntimeError.

    For the first four ρ, ψ(u) = ρ′(u) is tanh u, ±ln(1 + |u| + u²/2), 2 arctan(tanh(u/2)) and u/√(1
    + u²). The fixed-point iteration, θ ← θ + s · mean ψ, is slow if s is small beside the gaps in
    the data.

    The winsorised σ̂ is the root mean square distance from the median, once the j largest distances
    are cut down to the next. j is ⌈4 ln(1/δ)⌉, which is 12 by default, but at most a quarter of the
    points off the median, rounded up, and never all of them. So j points may be arbitrarily wrong.
    For "chi", σ̂ makes the mean of u²/(1 + u²) equal 0.3443205, with u = (x − x̄)/σ̂. That and the
    variance grow with an outlier.

    >>> round(robust_mean([1, 2, 3, 4, 1e300]), 3)
    3.225
    >>> round(robust_mean([1, 2, 3, 4, 100], scale="variance"), 3)
    13.582
    """
    rows, delta, f = read_rows(x, axis), read_delta(delta), influence(rho)
    solve = _choose(_METHODS, method, "method", "'newton' or 'fixed-point'")
    if isinstance(scale, str):
        rule = _choose(_SCALES, scale, "scale", "'winsorised', 'variance', 'chi' or a number")
        problem, given = _Problem(f, partial(rule, delta=delta), solve), []
    else:
        problem, given = _Problem(f, scales.by_given, solve), [_read_scale(scale, rows)]
    if f is SQUARE:
        return like(x, estimate(moments.mean, moments.mean_gradient, rows, axis))
    if f is ABSOLUTE:
        return like(x, estimate(moments.median, moments.median_gradient, rows, axis))
    theta = estimate(problem.value, problem.gradient, rows, axis, *given)
    if arrays.is_tensor(rows) and arrays.is_tensor(scale) and scale.requires_grad:
        slope = estimate(problem.slope_in_scale, None, rows, axis, *given)
        theta = theta + slope * (scale - scale.detach()).to(theta)  # adds 0, and a derivative
    return like(x, theta)


@dataclass(frozen=True)
class _Problem:
    """Σ ψ((xᵢ − θ)/s) = 0, and its derivatives by the implicit function theorem."""

    f: Influence
    standardise: Callable[..., scales.Standardised]
    solve: Callable[[Array, Influence, Array, Array], Array]

    def value(self, x: Array, *s: Array) -> Array:
        sample = self.standardise(x, *s)
        return sample.restore(self.solve(sample.z, self.f, sample.low, sample.high))

    def gradient(self, x: Array, *s: Array) -> Array:
        sample = self.standardise(x, *s)
        in_x, in_s = self._partials(sample)
        return in_x + in_s[:, None] * sample.scale_gradient()

    def slope_in_scale(self, x: Array, s: Array) -> Array:
        return self._partials(self.standardise(x, s))[1]

    def _partials(self, sample: scales.Standardised) -> tuple[Array, Array]:
        """∂θ/∂x at a fixed s, and ∂θ/∂s at a fixed x."""
        xp = arrays.namespace(sample.z)
        u = sample.z - self.solve(sample.z, self.f, sample.low, sample.high)[:, None]
        slopes = self.f.psi_prime(u)
        total = slopes.sum(-1)[:, None]
        weights = slopes / moments.nonzero(total)
        in_s = -moments.row_dot(weights, u)
        if (total == 0).any():  # every ψ′ underflowed, so θ is the median
            weights = xp.where(total == 0, moments.median_gradient(u), weights)
        return weights, in_s


def _choose(options: dict[str, Any], name: Any, argument: str, remedy: str) -> Any:
    key = name.lower().replace("_", "-").replace(" ", "-") if isinstance(name, str) else ""
    if key not in options:
        raise ValueError(f"{argument} is {name!r}; pass {remedy}.")
    return options[key]


def _read_scale(scale: Any, rows: Array) -> Array:
    """s as positive NumPy floats that broadcast to the shape of the result."""
    s = read(scale, "scale")
    s = s.detach().cpu().double().numpy() if arrays.is_tensor(s) else s.astype(np.float64)
    require_finite(s, "scale")
    if (s <= 0).any():
        raise ValueError(f"scale has the value {s.min()}; pass numbers above 0.")
    shape = tuple(rows.shape[:-1])
    try:
        return np.broadcast_to(s, shape)
    except ValueError:
        raise ValueError(
            f"scale has shape {s.shape}, but the result has shape {shape}; "
            "pass one number, or one for each estimate."
        ) from None
