"""Brownlees, Joly and Lugosi's objective: the M-estimate of the mean loss, and its minimiser."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from drotheory.arrays import Array
from drotheory.heavytails import moments, roots, scales
from drotheory.heavytails.influence import ABSOLUTE, SQUARE, influence
from drotheory.heavytails.m_estimate import _SCALES, _Problem, robust_mean
from drotheory.heavytails.samples import estimate, read_delta
from drotheory.weights.inputs import read, read_vector, require_finite
from drotheory.weights.scalars import whole_number

_SEARCHES = 4  # a perfect fit would halve the scale for ever


def bjl_objective(
    losses: Array,
    gradients: Array,
    *,
    delta: float = 0.05,
    rho: str = "logcosh",
    scale: str | float = "winsorised",
) -> tuple[float, Array]:
    """L = robust_mean(losses) and its gradient, from n losses and their n × d gradients.

    Differentiating Σ ψ(uᵢ) = 0, for uᵢ = (ℓᵢ − L)/s, gives ∇L = Σ ψ′(uᵢ)(∇ℓᵢ − uᵢ∇s) / Σ ψ′(uᵢ).
    A named scale moves with the losses, and ∇s is included. A number is fixed.

    >>> value, gradient = bjl_objective([1, 2, 3, 1000], np.eye(4), scale=5)
    >>> round(value, 3), gradient.round(3)
    (3.777, array([0.286, 0.339, 0.375, 0.   ]))
    """
    x = read_vector(losses, "losses").astype(np.float64)
    G = np.asarray(read(gradients, "gradients"), dtype=np.float64)
    if G.ndim != 2 or len(G) != len(x):
        raise ValueError(
            f"There are {len(x)} losses, but the gradients have shape {G.shape}; "
            "pass n losses and n × d gradients."
        )
    require_finite(G, "gradients")
    value = float(robust_mean(x, delta=delta, rho=rho, scale=scale))  # checks the settings too
    return value, _slopes(x, float(delta), rho, scale) @ G


def minimise_bjl(
    losses: Callable[[Array], Array],
    gradients: Callable[[Array], Array],
    start: Array,
    *,
    delta: float = 0.05,
    rho: str = "logcosh",
    scale: str | float | None = None,
    steps: int = 1000,
) -> Array:
    """The weights at a local minimum of `bjl_objective(losses(w), gradients(w))`, by L-BFGS.

    The objective need not be convex, even if the losses are. Stopping short of a minimum gives a
    RuntimeWarning. `scale=None` holds s at the losses' winsorised scale, whose kinks would stall
    L-BFGS if it moved, and searches again whenever that has halved.

    >>> x = np.array([0.0, 1, 2, 1000])
    >>> minimise_bjl(lambda w: (w - x) ** 2 / 2, lambda w: w - x[:, None], [0], scale=1).round(3)
    array([1.])
    """
    w = read_vector(start, "start").astype(np.float64)
    objective = partial(bjl_objective, delta=delta, rho=rho)
    if scale is not None:
        return _minimise(partial(objective, scale=scale), losses, gradients, w, steps)
    last = np.inf
    for _ in range(_SEARCHES):
        x = read_vector(losses(w), "losses").astype(np.float64)
        require_finite(x, "losses")
        s = scales.winsorised_scale(x, read_delta(delta))
        if not 0 < s < last / 2:
            break
        w, last = _minimise(partial(objective, scale=s), losses, gradients, w, steps), s
    return w


def _minimise(
    objective: Callable[[Array, Array], tuple[float, Array]],
    losses: Callable[[Array], Array],
    gradients: Callable[[Array], Array],
    first: Array,
    steps: int,
) -> Array:
    from scipy.optimize import minimize  # slow to load, and nothing else here needs it

    slope = objective(losses(first), gradients(first))[1]
    if slope.shape != first.shape:
        raise ValueError(
            f"gradients(w) has {len(slope)} columns; return one for each of {len(first)} weights."
        )
    # SciPy's tolerances are absolute, so take the losses' units out.
    unit = abs(slope).max() or 1.0

    def scaled(w: Array) -> tuple[float, Array]:
        value, gradient = objective(losses(w), gradients(w))
        return value / unit, gradient / unit

    options = {"maxiter": whole_number(steps, "steps"), "ftol": 1e-14, "gtol": 1e-9}
    found = minimize(scaled, first, jac=True, method="L-BFGS-B", options=options)
    # Rounding can end the line search at a minimum, which SciPy counts as a failure.
    if abs(found.jac).max() > 1e-6 and not found.success:
        message = "No minimum was reached; raise steps, or check the gradients against the losses."
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return found.x


def _slopes(x: Array, delta: float, rho: str, scale: str | float) -> Array:
    """∂L/∂ℓᵢ: the same derivative that `robust_mean` gives to torch."""
    f = influence(rho)
    if f is SQUARE:
        return moments.mean_gradient(x)
    if f is ABSOLUTE:
        return moments.median_gradient(x)
    if isinstance(scale, str):
        rule = partial(_SCALES[scale.lower()], delta=delta)
        return estimate(_Problem(f, rule, roots.newton).gradient, None, x, 0)
    problem = _Problem(f, scales.by_given, roots.newton)
    return estimate(problem.gradient, None, x, 0, np.asarray(scale, dtype=np.float64))
