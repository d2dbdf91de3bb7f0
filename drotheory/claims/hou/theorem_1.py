"""Theorem 1: the expected squared update of mini-batch SGD.

G is d × m, with one example's gradient in each column, so Gp is the gradient of the loss weighted
by p.
"""

from math import inf
from typing import Any

import numpy as np

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.domains.any_size import SIZE
from drotheory.claims.latex import stated
from drotheory.simulate.batches import squared_updates
from drotheory.simulate.digits import digits_gradients

EVERY_SIZE = {"m": v.integers(2, inf), "k": lambda m: v.integers(1, m)}
ANY_G = {"d": SIZE, "G": lambda d, m: v.matrices(d, m, -inf, inf)}


def squared_update(G: Any, k: int) -> Any:
    """E‖Gp‖², for p uniform on P(k)."""
    return v.E(v.subsets(G.shape[1], k), lambda batch: (G[:, batch].mean(axis=1) ** 2).sum())


@stated(
    "Theorem 1",
    "printed",
    r"""For every $m \ge 2$ and $1 \le k \le m$, with $p$ uniform on $\P(k)$,
    $$\E\|Gp\|_2^2 = \|Gp_0\|_2^2 + \frac{m-k}{k(m-1)} \left(\frac{\mathrm{tr}(G^\top G)}{m} -
    \|Gp_0\|_2^2\right).$$""",
)
@v.claim("theorem-1", **EVERY_SIZE, **ANY_G, expect="proved", budget=400)
def theorem_1(m: int, k: int, G: Any) -> Any:
    """E‖Gp‖² = ‖Gp₀‖² + (m − k)/(k(m − 1)) · (tr(GᵀG)/m − ‖Gp₀‖²), for all m, k."""
    full = (G.mean(axis=1) ** 2).sum()
    return v.eq(squared_update(G, k), full + (m - k) / (k * (m - 1)) * ((G * G).sum() / m - full))


@stated(
    "The moments of a batch",
    "printed",
    r"""For $p$ uniform on $\P(k)$ and $i \ne j$,
    $$\E[p_i^2] = \frac{1}{mk}, \quad \E[p_i p_j] = \frac{k-1}{m(m-1)k}.$$""",
)
@v.claim(
    "theorem-1.moments",
    **EVERY_SIZE,
    i=lambda m: v.integers(0, m - 1),
    j=lambda m: v.integers(0, m - 1),
    expect="proved",
    budget=400,
)
def moments(m: int, k: int, i: int, j: int) -> Any:
    """E[ppᵀ] is 1/(mk) on the diagonal and (k − 1)/(m(m − 1)k) off it."""
    product = v.E(v.subsets(m, k), lambda batch: (batch == i).mean() * (batch == j).mean())
    return v.eq(product, 1 / (m * k) if i == j else (k - 1) / (m * (m - 1) * k))


@stated(
    "Theorem 1, on real gradients",
    "printed",
    r"""Let $G$ hold the gradients of a softmax model fitted to $m = 1797$ handwritten digits. Over
    sampled batches,
    $$\E\|Gp\|_2^2 = \|Gp_0\|_2^2 + \frac{m-k}{k(m-1)} \left(\frac{\mathrm{tr}(G^\top G)}{m} -
    \|Gp_0\|_2^2\right).$$""",
)
@v.claim("theorem-1.real-gradients", k=v.choices(1, 8, 32, 128, 512), budget=3000)
def real_gradients(k: int) -> Any:
    """The formula matches sampled batches, for a softmax model fitted to the 1,797 digits."""
    G = digits_gradients()
    longest = np.square(G).sum(axis=0).max()  # no mean of columns is longer than all of them
    sampled = v.expectation(lambda rng, n: squared_updates(G, k, n, rng), within=(0, longest))
    return v.eq(sampled, dro.expected_squared_update(G, k))


@stated(
    "Larger batches take smaller steps",
    "printed",
    r"""For $k < m$,
    $$\E_{p \in \P(k+1)} \|Gp\|_2^2 \le \E_{p \in \P(k)} \|Gp\|_2^2.$$
    The paper's prose prints $p_0$ for $p$.""",
)
@v.claim(
    "theorem-1.monotone",
    m=v.integers(2, inf),
    k=lambda m: v.integers(1, m - 1),
    **ANY_G,
    expect="proved",
    budget=400,
)
def monotone(m: int, k: int, G: Any) -> Any:
    """The expected squared update shrinks as k grows. (The prose prints p₀ for p.)"""
    full = (G.mean(axis=1) ** 2).sum()
    spread = (G * G).sum() / m - full
    v.step(v.eq(spread, ((G - G.mean(axis=1)[:, None]) ** 2).sum() / m))
    v.step(v.ge(spread, 0))
    smaller, larger = squared_update(G, k + 1), squared_update(G, k)
    v.step(v.eq(larger - smaller, m / ((m - 1) * k * (k + 1)) * spread))
    return v.le(smaller, larger)


@stated(
    "Theorem 1 for any weights",
    "ours",
    r"""Let $p$ be a uniformly random permutation of a vector $v$ that sums to 1. For every $m \ge
    2$,
    $$\E\|Gp\|_2^2 = \|Gp_0\|_2^2 + \frac{m\|v\|_2^2 - 1}{m-1} \left(\frac{\mathrm{tr}(G^\top G)}{m}
    - \|Gp_0\|_2^2\right).$$""",
)
@v.claim(
    "theorem-1.any-weights",
    m=v.integers(2, inf),
    vertex=lambda m: v.vectors(m, -inf, inf, total=1),
    **ANY_G,
    expect="proved",
    budget=400,
)
def any_weights(m: int, vertex: Any, G: Any) -> Any:
    """Ours: for a uniformly permuted v, the factor is (m‖v‖² − 1)/(m − 1).

    So G₂ acts as batch size 1/‖v‖². G₁ is not covered: its weights depend on the losses.
    """
    update = v.E(v.subsets(m, m), lambda order: ((G[:, order] @ vertex) ** 2).sum())
    full, factor = (G.mean(axis=1) ** 2).sum(), (m * (vertex @ vertex) - 1) / (m - 1)
    return v.eq(update, full + factor * ((G * G).sum() / m - full))


NOISY_G = {
    "n": SIZE,
    "masses": lambda n: v.vectors(n, 0, 1, total=1),
    "G": lambda m, n: v.matrices(m, n, -inf, inf),
}


def noisy_update(G: Any, masses: Any, k: int) -> Any:
    """The mean square of a batch's mean, if example i gives G[i, w] for its own draw w."""
    m, n = G.shape

    def update(w: Any) -> Any:
        g = G[np.arange(m), w]
        return v.E(v.subsets(m, k), lambda batch: g[batch].mean() ** 2)

    return v.E(v.iid(v.law(range(n), masses), m), update)


def predicted(g: Any, k: int) -> Any:
    """Theorem 1's right side, for one coordinate."""
    m, full = len(g), g.mean() ** 2
    return full + (m - k) / (k * (m - 1)) * ((g * g).mean() - full)


@stated(
    "Theorem 1 with dropout or augmentation",
    "ours",
    r"""Let each example draw its own noise $w$, independently. Write $g_i(w)$ for one coordinate of
    example $i$'s gradient, $\mu_i$ for its mean, and $\sigma^2$ for the mean of the $m$ variances.
    For a uniform batch $B$ of $k$,
    $$\E\left(\frac{1}{k}\sum_{i \in B} g_i(w_i)\right)^2 = \bar\mu^2 + \frac{m-k}{k(m-1)}
    \left(\frac{\|\mu\|_2^2}{m} - \bar\mu^2\right) + \frac{\sigma^2}{k}.$$
    The squared update is the sum of this over the coordinates.""",
)
@v.claim("theorem-1.noisy", **EVERY_SIZE, **NOISY_G, expect="proved", budget=1000)
def noisy(k: int, masses: Any, G: Any) -> Any:
    """Ours: in each coordinate, an example's own noise adds σ²/k to Theorem 1 for the means."""
    means = G @ masses
    variance = ((G - means[:, None]) ** 2 @ masses).mean()
    return v.eq(noisy_update(G, masses, k), predicted(means, k) + variance / k)


@stated(
    "One noisy pass predicts the noisy update",
    "ours",
    r"""Let each example draw its own noise $w$, independently, and let $g$ hold one coordinate of
    the $m$ gradients $g_i(w_i)$. For a uniform batch $B$ of $k$,
    $$\E\left(\frac{1}{k}\sum_{i \in B} g_i\right)^2 = \E\left[\bar g^2 + \frac{m-k}{k(m-1)}
    \left(\frac{\|g\|_2^2}{m} - \bar g^2\right)\right].$$""",
)
@v.claim("theorem-1.one-pass", **EVERY_SIZE, **NOISY_G, expect="proved", budget=1000)
def one_pass(m: int, k: int, n: int, masses: Any, G: Any) -> Any:
    """Ours: Theorem 1 on one pass's noisy gradients is unbiased for the noisy update."""
    noise = v.iid(v.law(range(n), masses), m)
    estimate = v.E(noise, lambda w: predicted(G[np.arange(m), w], k))
    return v.eq(estimate, noisy_update(G, masses, k))
