"""Theorem 5: the localised Rademacher complexity of the hypotheses with a small robust loss.

Θ_c is any H points, with a row of `theta` and of `loss` for each, and the first N are its net.
`loss` has a column for each of the k atoms of a law.
"""

from math import inf
from typing import Any

import numpy as np
from numpy.linalg import norm

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.domains.any_size import NONNEGATIVE, SIZE, simplex, unit
from drotheory.claims.domains.members import points
from drotheory.claims.hou.complexities import rademacher
from drotheory.claims.hou.theorem_4 import EVERY_CLASS, EVERY_SET, to_a_net
from drotheory.claims.latex import stated

ANY_SET = EVERY_SET | {"m": v.integers(2, 8)}
LEVELS = {"c": NONNEGATIVE, "L": NONNEGATIVE, "epsilon": NONNEGATIVE, "delta": v.reals(0, 1)}
PROBLEM = {
    "H": SIZE,
    "N": lambda H: v.integers(1, H),
    "d": SIZE,
    "theta": lambda H, d: v.matrices(H, d, -inf, inf),
    "k": SIZE,
    "masses": simplex,
    "loss": lambda H, k: v.matrices(H, k, 0, 1),
}
SIGNS = {"plus": lambda m: v.integers(1, m - 1), "losses": lambda m: v.vectors(m, 0, 1)}


@stated(
    "That step, repaired",
    "repaired",
    r"""If $\inner > 0$, then for $\sigma \in {[-1, 1]}^m$ with mean $\bar{\sigma}$,
    $$\frac{\sigma \cdot \ell(S, \theta)}{m} \le \left(|\bar{\sigma}| + \frac{2}{m \, \inner}\right)
    \robust(\theta).$$""",
)
@v.claim(
    "theorem-5.lemma-2-step.repaired",
    **EVERY_SET,
    sigma=lambda m: v.vectors(m, -1, 1),
    losses=unit,
    expect="proved",
    budget=3000,
)
def lemma_2_step_repaired(m: int, P: Any, sigma: Any, losses: Any) -> Any:
    """With b ≥ 0: σ·ℓ/m ≤ (|σ̄| + 2/(m·rad∞)) × the robust loss."""
    radius, R = P.inner_radius(inf), dro.robust_loss(losses, P)
    p_1 = 1 / m + radius * (sigma - sigma.mean()) / 2
    v.assume(radius > 0)
    v.step(v.le(losses.mean(), R))
    v.step(v.le(abs(sigma.mean()), 1))
    v.step(v.le(abs(p_1 - 1 / m), radius))
    v.step(v.le(p_1 @ losses, R))
    return v.le(sigma @ losses / m, (abs(sigma.mean()) + 2 / (m * radius)) * R)


@stated(
    "The robust loss bounds the complexity",
    "ours",
    r"""If $\inner > 0$, then for any class,
    $$\rad(\Theta) \le \left(\frac{1}{\sqrt{m}} + \frac{2}{m \, \inner}\right) \sup_{\theta \in
    \Theta} \robust(\theta).$$""",
)
@v.claim("theorem-5.complexity", **EVERY_SET, **EVERY_CLASS, expect="proved", budget=4000)
def complexity(m: int, P: Any, H: int, losses: Any) -> Any:
    """Ours: Rad ≤ (1/√m + 2/(m·rad∞)) × the largest robust loss of the class."""
    v.assume(P.inner_radius(inf) > 0)
    signs, most, b = v.signs(m), dro.robust_loss(losses, P).max(), 2 / (m * P.inner_radius(inf))

    def each(sigma: Any, h: int) -> Any:
        v.use(lemma_2_step_repaired, m=m, P=P, sigma=sigma, losses=losses[h])
        return v.le(losses[h] @ sigma / m, (abs(sigma.mean()) + b) * most)

    imbalance = v.E(signs, lambda sigma: abs(sigma.mean()))
    v.step(v.forall(signs, lambda s: v.forall(v.integers(0, H - 1), lambda h: each(s, h))))
    v.step(v.ge(most, 0))
    v.step(v.le(rademacher(losses), (imbalance + b) * most))
    v.step(v.le(imbalance, 1 / v.sqrt(m)))
    return v.le(rademacher(losses), (1 / v.sqrt(m) + b) * most)


# Only cited: its steps probe the set, so a search of its own would be long.
@v.claim(
    "theorem-5.net",
    **EVERY_SET,
    **EVERY_CLASS,
    N=PROBLEM["N"],
    D=lambda H, N: v.matrices(H, N, 0, inf),
    L=NONNEGATIVE,
    epsilon=NONNEGATIVE,
    budget=1500,
)
def _from_a_net(P: Any, H: int, losses: Any, N: int, D: Any, L: Any, epsilon: Any) -> Any:
    """The robust loss is at most ε‖P‖₀‖P‖∞L above its largest value on an ε-net.

    `D` has the distances from each point to the centres, which are the first N.
    """
    R, sparse = dro.robust_loss(losses, P), P.norm(0) * P.norm(inf)
    changes, allowed = losses[:, None] - losses[:N], L * D
    v.assume((abs(changes) <= allowed[:, :, None]).all())
    v.step(v.forall(points(P), lambda p: v.le(abs(p).sum(), sparse)))
    v.step(v.forall(points(P), lambda p: v.le(changes * p, allowed[:, :, None] * abs(p))))
    v.step(v.forall(points(P), lambda p: v.le((changes * p).sum(axis=2), allowed * abs(p).sum())))
    v.step(v.forall(points(P), lambda p: v.le((changes * p).sum(axis=2), allowed * sparse)))
    v.step(v.le(R[:, None] - R[:N], sparse * allowed))
    v.assume(all(D.min(axis=1) <= epsilon))
    v.use(to_a_net, H=H, N=N, x=R, y=R[:N], D=D, K=sparse * L, epsilon=epsilon)
    return v.le(R.max(), R[:N].max() + epsilon * sparse * L)


def terms(four: int, P: Any, N: int, L: Any, epsilon: Any, delta: Any) -> tuple[Any, Any, Any]:
    """The right side is factor × (c + moved + t)."""
    m, radius = P.m, P.inner_radius(inf)
    v.assume(radius > 0 and delta > 0)
    factor = (1 + four / (v.sqrt(m) * radius)) / v.sqrt(m)
    moved = epsilon * P.norm(0) * P.norm(inf) * L
    return factor, moved, P.norm(inf) * v.sqrt(m / 2 * v.log(N / delta))


def localised(
    four: int,
    P: Any,
    N: int,
    theta: Any,
    masses: Any,
    loss: Any,
    c: Any,
    L: Any,
    epsilon: Any,
    delta: Any,
) -> Any:
    S = v.iid(v.law(range(len(masses)), masses), P.m)
    H, distances = len(loss), norm(theta[:, None] - theta, axis=2)
    factor, moved, t = terms(four, P, N, L, epsilon, delta)

    def robust(s: Any) -> Any:
        return dro.robust_loss(loss[:, s], P)

    def near_the_net(s: Any) -> Any:
        D = distances[:, :N]
        v.use(_from_a_net, m=P.m, P=P, H=H, losses=loss[:, s], N=N, D=D, L=L, epsilon=epsilon)
        return v.le(robust(s).max(), robust(s)[:N].max() + moved)

    def by_the_robust_loss(s: Any) -> Any:
        v.use(complexity, m=P.m, P=P, H=H, losses=loss[:, s])
        v.step(v.ge(robust(s).max(), 0))
        return v.le(rademacher(loss[:, s]), factor * robust(s).max())

    v.assume((abs(loss[:, None] - loss) <= L * distances[:, :, None]).all())
    v.assume(all(distances[:, :N].min(axis=1) <= epsilon))
    v.assume(all(v.E(S, robust) <= c))
    v.step(v.le(v.Pr(S, lambda s: robust(s)[:N].max() > c + t), delta))
    v.step(v.forall(S, near_the_net))
    v.step(v.forall(S, by_the_robust_loss))
    return v.ge(v.Pr(S, lambda s: rademacher(loss[:, s]) <= factor * (c + moved + t)), 1 - delta)


WHERE = r"""where
    $$Q = c + \varepsilon \|\P\|_0 \|\P\|_\infty L + \|\P\|_\infty \sqrt{\frac{m}{2}
    \log\frac{N}{\delta}}.$$"""
PRINTED = r"""Let $\inner > 0$, and let $\Theta_c$ have an internal $\varepsilon$-net of $N$ points.
    With probability at least $1 - \delta$,
    $$\rad(\Theta_c) \le \frac{Q}{\sqrt{m}} \left(1 + \frac{4}{\sqrt{m} \inner}\right),$$
    """


@stated("Theorem 5", "printed", PRINTED + WHERE)
@v.claim("theorem-5", **EVERY_SET, **PROBLEM, **LEVELS, expect="proved", budget=600)
def theorem_5(
    P: Any, N: int, theta: Any, masses: Any, loss: Any, c: Any, L: Any, epsilon: Any, delta: Any
) -> Any:
    """With probability 1 − δ, Rad(Θ_c) is within the printed bound, for any internal net."""
    return localised(4, P, N, theta, masses, loss, c, L, epsilon, delta)


@stated("Theorem 5, sharper", "ours", PRINTED.replace(r"\frac{4}", r"\frac{2}") + WHERE)
@v.claim("theorem-5.sharper", **EVERY_SET, **PROBLEM, **LEVELS, expect="proved", budget=600)
def sharper(
    P: Any, N: int, theta: Any, masses: Any, loss: Any, c: Any, L: Any, epsilon: Any, delta: Any
) -> Any:
    """Ours: Theorem 5 with 2 in place of its 4."""
    return localised(2, P, N, theta, masses, loss, c, L, epsilon, delta)


def signs(m: int, plus: int, like: Any) -> Any:
    one = like[0] ** 0
    return np.array([one] * plus + [-one] * (m - plus))


@stated(
    "The step by Lemma 2 in Theorem 5's proof",
    "printed",
    r"""Let the signs $\sigma$ have mean $\bar{\sigma}$, and let $p_1$ be the last point of the hull
    of $\P$ on the ray from $p_0$ along $\sigma - \bar{\sigma}$. Then
    $$|p_1 \cdot \ell(S, \theta)| \le \robust(\theta).$$""",
)
@v.claim(
    "theorem-5.lemma-2-step",
    **ANY_SET,
    **SIGNS,
    expect="refuted",
    repair="Choose b ≥ 0, so that no absolute value is needed (theorem-5.lemma-2-step.repaired). "
    "The theorem stands, and its 4 becomes 2 (theorem-5.sharper).",
    budget=5000,
)
def lemma_2_step(m: int, P: Any, plus: int, losses: Any) -> Any:
    """The proof's step |p₁·ℓ| ≤ the robust loss, where p₁ − p₀ is along σ − σ̄.

    p₁ is the last point of conv(P) in that direction: σ's worst-case weights, which share ties.
    """
    p_1 = dro.worst_case_weights(signs(m, plus, losses), P)
    return v.le(abs(p_1 @ losses), dro.robust_loss(losses, P))


@stated(
    "Theorem 5 is weaker than Lemma 7",
    "ours",
    r"""For any covering number $N$, Theorem 5's bound is at least twice what Lemma 7 gives with no
    weight set:
    $$2\left(\sqrt{\frac{2 \log N}{m}} + \varepsilon L\right) \le \frac{Q}{\sqrt{m}} \left(1 +
    \frac{4}{\sqrt{m} \inner}\right),$$
    """
    + WHERE,
)
@v.claim("theorem-5.dominated", **ANY_SET, **LEVELS, N=v.integers(1, 10**9), budget=2000)
def dominated(m: int, P: Any, c: Any, epsilon: Any, L: Any, N: int, delta: Any) -> Any:
    """Ours: the bound is at least 2(√(2 ln N/m) + εL), twice what Lemma 7 gives with no DRO."""
    factor, moved, t = terms(4, P, N, L, epsilon, delta)
    return v.le(2 * (v.sqrt(2 * v.log(N) / m) + epsilon * L), factor * (c + moved + t))
