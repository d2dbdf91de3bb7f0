"""Published statements that are false. docs/errata.md has their sources and who found out."""

import math

import numpy as np

from drotheory import verify as v

ADAM = {
    "T": v.integers(1, 60),
    "g": lambda T: v.vectors(T, -1, 1),
    "beta1": v.reals(0, 0.999),
    "beta2": v.reals(0.001, 0.999),
    "gamma": v.derived(lambda beta1, beta2: beta1**2 / math.sqrt(beta2)),
}


def moments(g, beta1, beta2, decay=1):
    """Adam's corrected moments of one coordinate, at t = 1, …, T."""
    v.assume(g[0] != 0)  # else its first step is 0/0
    m = s = 0
    for t, gradient in enumerate(g, 1):
        weight = beta1 * decay ** (t - 1)
        m = weight * m + (1 - weight) * gradient
        s = beta2 * s + (1 - beta2) * gradient**2
        yield t, m / (1 - beta1**t), s / (1 - beta2**t)


@v.claim(**ADAM, budget=10_000, expect="refuted")
def adam_lemma_10_4(g, beta1, beta2, gamma):
    """Σ m̂ₜ²/√(t v̂ₜ) ≤ 2‖g‖/((1 − γ)√(1 − β₂)), where γ = β₁²/√β₂ < 1."""
    v.assume(gamma < 1)
    total = sum(m**2 / math.sqrt(t * s) for t, m, s in moments(g, beta1, beta2))
    return v.le(total, 2 / (1 - gamma) / math.sqrt(1 - beta2) * np.linalg.norm(g))


@v.claim(**ADAM, decay=v.reals(0.001, 0.999), budget=10_000, expect="refuted")
def adam_regret(T, g, beta1, beta2, gamma, decay):
    """Theorem 4.1, for the losses gₜθ in one dimension, with α = 1, G∞ = 1 and θ₁ = 0."""
    v.assume(gamma < 1)
    theta = [0]
    for t, m, s in moments(g, beta1, beta2, decay):
        theta.append(theta[-1] - m / math.sqrt(t * s))
    # The feasible set is the span of the iterates, so D bounds the distance to the best point too.
    low, high = min(theta), max(theta)
    regret = g @ theta[:-1] - min(low * g.sum(), high * g.sum())
    D, root = high - low, math.sqrt(1 - beta2)
    bound = (
        D**2 / 2 * math.sqrt(T * s)
        + (1 + beta1) / (root * (1 - gamma) ** 2) * np.linalg.norm(g)
        + D**2 * root / (2 * (1 - decay) ** 2)
    ) / (1 - beta1)
    return v.le(regret, bound)


@v.claim(
    slopes=v.vectors(3, 1, 25),
    knots=v.vectors(2, 0, 5),
    start=v.reals(-5, 5),
    budget=10_000,
    expect="refuted",
)
def heavy_ball_converges(slopes, knots, start):
    """At Polyak's tuning for μ = 1 and L = 25, 200 steps go nine tenths of the way to the minimum.

    The derivative is continuous, is 0 at 0, and has three slopes in [μ, L].
    """
    (a, b), (first, second, third) = sorted(knots), slopes
    before = x = start
    for _ in range(200):
        gradient = first * x + (second - first) * max(x - a, 0) + (third - second) * max(x - b, 0)
        before, x = x, x - gradient / 9 + 4 / 9 * (x - before)
    return v.le(abs(x), abs(start) / 10)
