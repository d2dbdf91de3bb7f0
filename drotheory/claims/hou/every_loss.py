"""Theorem 2 and Corollary 1 for every pair of strongly convex losses, in every dimension.

No loss on all of ℝᵈ is Lipschitz too, so the subgradients are bounded only where they are taken.
The units are such that L = 1, and B = 1 in the theorem, and μ = 1 in the corollary. `u` is any
point, and so stands for the minimiser that each statement compares with.
"""

from itertools import product
from math import inf
from typing import Any

from drotheory import verify as v
from drotheory.claims.latex import stated


def _anywhere(d: int) -> Any:
    """vectors(d, -inf, inf)"""
    return v.vectors(d, -inf, inf)


def _loss(d: int, mu: Any = 1) -> Any:
    """convex(d, mu=mu)"""
    return v.convex(d, mu=mu)


def _bounded(loss: Any, theta: Any) -> Any:
    gradient = loss.grad(theta)
    v.assume(gradient @ gradient <= 1)
    return gradient


TWO_LOSSES = {"d": v.integers(1, inf), "f": _loss, "g": _loss, "theta": _anywhere, "u": _anywhere}


@stated(
    "Theorem 2, for every strongly convex loss",
    "variant",
    r"""Let $m = 2$ and $k = 1$. Let the losses be any $\mu$-strongly convex functions, in any
    dimension, with subgradients no longer than $L$ at $\theta$ and at $u$. Let these points and the
    losses' minima lie in $\mathcal{B}$, let no step of SGD from $\theta$ leave it, and let each
    loss's minimum be at most $\delta$ above the mean loss at $u$. For $B = L = 1$ and the declared
    $\mu$ and $\eta$,
    $$\hat{R}_{S,\P(1)}(\theta) \le \hat{R}_{S,p_0}(u)
    + \frac{2B^2}{\mu\eta^2} + 2LB + \delta.$$""",
)
@v.claim(
    "theorem-2.every-loss",
    mu=v.choices(0.25, 1),
    eta=v.choices(0.5, 4),
    **TWO_LOSSES,
    delta=v.reals(-inf, inf),
    expect="proved",
)
def theorem_2(mu: Any, eta: Any, f: Any, g: Any, theta: Any, u: Any, delta: Any) -> Any:
    """Theorem 2 holds for any two strongly convex losses, in batches of one."""
    mean = (f(u) + g(u)) / 2
    for loss in (f, g):
        after = theta - eta * _bounded(loss, theta)
        v.assume(all(x @ x <= 1 for x in (theta, after, u, loss.argmin)))
        v.assume(loss(loss.argmin) <= mean + delta)
        _bounded(loss, u)
    return v.le(max(f(theta), g(theta)), mean + 2 / (mu * eta**2) + 2 + delta)


def expected_gap(f: Any, g: Any, start: Any, u: Any, B: int, r: Any, T: int) -> Any:
    """Of WSGD(1/2, r) after T steps of 1/t. A batch of one has no light loss, so it is SGD."""
    heavy = 1 / (1 + r) if B == 2 else 1 / 2

    def robust(theta: Any) -> Any:
        larger = max(f(theta), g(theta)) if B == 2 else 0
        return (1 - heavy) * (f(theta) + g(theta)) + (2 * heavy - 1) * larger

    ends = []
    for batches in product([(f, g)] if B == 2 else [(f, f), (g, g)], repeat=T):
        theta = start
        for t, (one, other) in enumerate(batches, start=1):
            high, low = (one, other) if one(theta) >= other(theta) else (other, one)
            step = heavy * _bounded(high, theta) + (1 - heavy) * _bounded(low, theta)
            theta = theta - step / t
        for loss in (f, g):
            _bounded(loss, theta)
        ends.append(robust(theta))
    return sum(ends) / len(ends) - robust(u)


@stated(
    "Corollary 1, for every strongly convex loss",
    "variant",
    r"""Let $m = 2$ and $q = 1/2$. Let the losses be any $\mu$-strongly convex functions, in any
    dimension, with subgradients no longer than $L$ at the points visited. With no projection, for
    $\mu = L = 1$, $T = 2$, the declared $B$ and $r$, and every point $u$,
    $$\E[\robust(\theta_T) - \robust(u)] \le \frac{17 L^2 (1 + \log T)}{\mu T}.$$""",
)
@v.claim(
    "corollary-1.every-loss",
    B=v.choices(2, 1),
    r=lambda B: v.choices(0, 0.5) if B == 2 else v.choices(0.5),
    T=v.choices(2),
    **TWO_LOSSES,
    expect="proved",
)
def corollary_1(B: int, r: Any, T: int, f: Any, g: Any, theta: Any, u: Any) -> Any:
    """Corollary 1 holds for any two strongly convex losses, after two steps."""
    return v.le(expected_gap(f, g, theta, u, B, r, T), 17 * (1 + v.log(T)) / T)
