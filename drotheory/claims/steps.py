"""The steps of the proofs of Theorems 2 to 5, for every m. `outlines` puts them in order.

They are reduced by hand, as `any_size` says, and so count for no theorem.
A step under a mean over signs is claimed for each sign vector, and allows any σ in [−1, 1]^m.
The steps that take the mean have an entry for each sign vector, so their m stands for 2^m.
"""

from math import inf
from typing import Any

from numpy.linalg import norm

from drotheory import verify as v
from drotheory.claims.any_size import (
    NONNEGATIVE,
    ORDER,
    REAL,
    for_every_m,
    hyperplane,
    nonnegative,
    real,
    signs,
    unit,
)
from drotheory.claims.latex import stated


@stated(
    "The gradient bounds the excess loss",
    "printed",
    r"""In every dimension, if $f$ is $\mu$-strongly convex on $\mathcal{B}$, then for $\theta$ and
    $\theta'$ in $\mathcal{B}$,
    $$f(\theta) - f(\theta') \le \frac{\|\nabla f(\theta)\|_2^2}{2\mu}.$$""",
)
@for_every_m("theorem-2.convexity-step", gradient=real, way=real, mu=NONNEGATIVE, room=NONNEGATIVE)
def convexity(gradient: Any, way: Any, mu: Any, room: Any) -> Any:
    """In every dimension m, a μ-strongly convex f has f(θ) − f(θ′) ≤ ‖∇f(θ)‖²/(2μ).

    `way` is θ′ − θ, and `excess` is f(θ) − f(θ′). Strong convexity bounds it as the body says.
    """
    v.assume(mu > 0)
    excess = -(gradient @ way + mu * (way @ way) / 2 + room)
    return v.le(excess, gradient @ gradient / (2 * mu))


@stated(
    "A step that stays in the ball is short",
    "printed",
    r"""In every dimension, if $\theta$ and $\theta - \eta g$ both lie in $\mathcal{B}$, then
    $$\|g\|_2 \le \frac{2B}{\eta}.$$""",
)
@for_every_m(
    "theorem-2.gradient-step", theta=real, following=real, eta=NONNEGATIVE, room=NONNEGATIVE
)
def gradient(theta: Any, following: Any, eta: Any, room: Any) -> Any:
    """In every dimension m, a step of SGD within the ball has a gradient of at most 2B/η."""
    v.assume(eta > 0)
    B = max(norm(theta), norm(following)) + room
    return v.le(norm((theta - following) / eta), 2 * B / eta)


ONE_CHANGE = {"p": hyperplane, "losses": unit, "changed": unit}


@stated(
    "Bounded differences of the largest gap",
    "printed",
    r"""For every $m$ and any $\P$, let $\Phi(S) = \sup_\theta [\E_{S'} \hat{R}_{S',\P}(\theta) -
    \robust(\theta)]$. At the $\theta$ that attains $\Phi(S)$,
    $$\Phi(S) - \Phi(\tilde{S}) \le \|\P\|_\infty \|\ell(S, \theta) - \ell(\tilde{S}, \theta)\|_1.$$
    The last factor is at most 1 if $S$ and $\tilde{S}$ differ in one example.""",
)
@for_every_m(
    "theorem-3.differences-step", **ONE_CHANGE, truth=REAL, room=NONNEGATIVE, lead=NONNEGATIVE
)
def gap_differences(p: Any, losses: Any, changed: Any, truth: Any, room: Any, lead: Any) -> Any:
    """For every m and every set, one example moves the largest gap Φ by at most ‖P‖∞.

    Take the θ that attains Φ(S), whose mean robust loss is `truth`. On the changed sample, `p`
    attains its robust loss, and another θ may have a gap that is larger by `lead`.
    """
    Phi, Phi_changed = truth - (p @ losses + room), truth - p @ changed + lead
    return v.le(Phi - Phi_changed, norm(p, inf) * norm(changed - losses, 1))


@stated(
    "Bounded differences of the complexity, for each sign vector",
    "printed",
    r"""For every $m$, any $p \in \P$, any $\theta$ and each $\sigma$,
    $$\sum_{i=1}^m \sigma_i p_i (\tilde{\ell}_i - \ell_i) \le \|\P\|_\infty \|\tilde{\ell} -
    \ell\|_1.$$
    So a change to one example moves the supremum over $\theta$ and $p$ by at most
    $\|\P\|_\infty$.""",
)
@for_every_m("theorem-3.complexity-step.each-sign", **ONE_CHANGE, sigma=signs)
def complexity_differences(p: Any, sigma: Any, losses: Any, changed: Any) -> Any:
    """For every m, every set and each σ, one example moves the correlation by at most ‖P‖∞.

    `p` and θ attain the supremum after the change. Before it, the supremum is at least their value.
    """
    change, largest = changed - losses, norm(p, inf)
    return [
        v.le(sigma * p * change, largest * abs(change)),
        v.le((sigma * p) @ change, largest * norm(change, 1)),
    ]


@stated(
    "Two samples under one supremum",
    "printed",
    r"""For every $m$ and any $\P$,
    $$\hat{R}_{S',\P}(\theta) - \robust(\theta) \le \sup_{p \in \P} \sum_{i=1}^m p_i (\ell'_i -
    \ell_i).$$""",
)
@for_every_m(
    "theorem-3.ghost-step",
    p=hyperplane,
    losses=unit,
    ghost=unit,
    room=NONNEGATIVE,
    lead=NONNEGATIVE,
)
def ghost_sample(p: Any, losses: Any, ghost: Any, room: Any, lead: Any) -> Any:
    """For every m and every set, two robust losses differ by at most the differences' robust loss.

    `p` attains the robust loss on the second sample. The other suprema are at least its value.
    """
    R, R_ghost, R_differences = p @ losses + room, p @ ghost, p @ (ghost - losses) + lead
    return v.le(R_ghost - R, R_differences)


@stated(
    "Splitting the supremum, for each sign vector",
    "printed",
    r"""For every $m$ and each $\sigma$, with suprema over $\theta \in \Theta$ and $p \in \P$,
    $$\sup \sum_i \sigma_i p_i (\ell_i - \ell'_i) \le \sup \sum_i \sigma_i p_i \ell_i + \sup \sum_i
    -\sigma_i p_i \ell'_i.$$""",
)
@for_every_m(
    "theorem-3.splitting-step.each-sign",
    p=hyperplane,
    sigma=signs,
    losses=unit,
    ghost=unit,
    room=NONNEGATIVE,
    ghost_room=NONNEGATIVE,
)
def splitting(p: Any, sigma: Any, losses: Any, ghost: Any, room: Any, ghost_room: Any) -> Any:
    """For every m and each σ, the supremum over two samples is at most the sum of their own.

    `p` and θ attain the left side. Each supremum on the right is at least its value there.
    """
    first, second = (sigma * p) @ losses + room, (-sigma * p) @ ghost + ghost_room
    return v.le((sigma * p) @ (losses - ghost), first + second)


@stated(
    "The radius of the losses",
    "printed",
    r"""For every $m$ and every $x \in \Theta(S)$,
    $$\|x\|_2 \le \sqrt{m}.$$""",
)
@for_every_m("theorem-4.plain-radius-step", losses=unit)
def plain_radius(m: int, losses: Any) -> Any:
    """For every m, each point of Θ(S) has a norm of at most √m."""
    return v.le(norm(losses), v.sqrt(m))


@stated(
    "The radius, repaired, for every m",
    "repaired",
    r"""For every $m$, any $\P$ and every $x \in \Theta(S, \P)$,
    $$\|x\|_2 \le \sqrt{m} \sqrt{1 + m \, \RAD_2(\P)^2}.$$""",
)
@for_every_m("theorem-4.radius-step.repaired.every-m", p=hyperplane, losses=unit)
def radius(m: int, p: Any, losses: Any) -> Any:
    """For every m and every set, r ≤ √m·√(1 + mρ²). Both sides are squared."""
    x, away = m * p * losses, p - 1 / m
    return v.le(x @ x, m * (1 + m * (away @ away)))


@stated(
    "The passage to a net, for each sign vector",
    "printed",
    r"""For every $m$ and each $\sigma$, if $\|x - x'\| \le \varepsilon$ in $L_1$, $L_2$ or
    $L_\infty$, then
    $$\frac{\sigma \cdot x}{m} \le \frac{\sigma \cdot x'}{m} + \frac{\varepsilon d_*(m)}{m}.$$""",
)
@for_every_m("theorem-4.net-step.each-sign", order=ORDER, sigma=signs, centre=real, offset=real)
def net(m: int, order: float, sigma: Any, centre: Any, offset: Any) -> Any:
    """For every m and each σ, moving to a net's centre costs at most ε·d*(m)/m, for p = 1, 2, ∞."""
    dual = {1: 1, 2: v.sqrt(m), inf: m}[order]
    x, epsilon = centre + offset, norm(offset, order)
    return v.le(sigma @ x / m, sigma @ centre / m + epsilon * dual / m)


@stated(
    "From each sign vector to their mean",
    "standard",
    r"""For any number of sign vectors, if $a(\sigma) \le b(\sigma) + c$ for each, then
    $$\E \, a(\sigma) \le \E \, b(\sigma) + c.$$""",
)
@for_every_m("theorem-4.mean-step", b=real, c=REAL, room=nonnegative)
def mean(b: Any, c: Any, room: Any) -> Any:
    """A bound for each of m sign vectors holds for the mean over them."""
    a = b + c - room
    return v.le(a.mean(), b.mean() + c)


@stated(
    "Bounded differences of the robust loss",
    "printed",
    r"""For every $m$ and any $\P$,
    $$\hat{R}_{S',\P}(\theta) - \robust(\theta) \le \|\P\|_\infty \|\ell(S, \theta) - \ell(S',
    \theta)\|_1.$$
    The last factor is at most 1 if $S$ and $S'$ differ in one example.""",
)
@for_every_m("theorem-5.differences-step", **ONE_CHANGE, room=NONNEGATIVE)
def loss_differences(p: Any, losses: Any, changed: Any, room: Any) -> Any:
    """For every m and every set, one example moves the robust loss by at most ‖P‖∞.

    `R` is the robust loss before the change, and `p` attains it after.
    """
    R = p @ losses + room
    return v.le(p @ changed - R, norm(p, inf) * norm(changed - losses, 1))


@stated(
    "The deviation that spends δ",
    "printed",
    r"""For every $m$ and $N$, McDiarmid's bounds on $N$ events sum to $\delta$ at
    $t = \|\P\|_\infty \sqrt{(m/2) \log(N/\delta)}$:
    $$\log N - \frac{2t^2}{m \|\P\|_\infty^2} = \log \delta.$$
    Theorem 3 has $N = 2$.""",
)
@for_every_m("theorem-5.union-step", N=v.reals(1, inf), largest=NONNEGATIVE, delta=v.reals(0, 1))
def union(m: int, N: Any, largest: Any, delta: Any) -> Any:
    """For every m, N·exp(−2t²/(m‖P‖∞²)) is δ at the printed t. Both sides are logarithms."""
    v.assume(largest > 0 and delta > 0)
    t = largest * v.sqrt(m * (v.log(N) - v.log(delta)) / 2)
    return v.eq(v.log(N) - 2 * t**2 / (m * largest**2), v.log(delta))


def decomposition(m: int, sigma: Any, rad: Any) -> tuple[Any, Any]:
    """b, and the p₁ that solves σ/m = σ̄p₀ + b(p₁ − p₀)."""
    v.assume(rad > 0)
    b = 2 / (m * rad)
    return b, 1 / m + (sigma / m - sigma.mean() / m) / b


@stated(
    "The decomposition of the signs",
    "printed",
    r"""For every $m$, each $\sigma$, and $b = 2/(m \, \inner)$, some $p_1$ that sums to 1 has
    $$\frac{\sigma}{m} = \bar{\sigma} p_0 + b (p_1 - p_0), \quad \|p_1 - p_0\|_\infty \le \inner.$$
    So $p_1$ lies in the hull of $\P$.""",
)
@for_every_m("theorem-5.signs-step", sigma=signs, rad=NONNEGATIVE)
def signs_decomposed(m: int, sigma: Any, rad: Any) -> Any:
    """For every m, σ/m = σ̄p₀ + b(p₁ − p₀), with b = 2/(m·rad∞) and p₁ in the hull of P."""
    _, p_1 = decomposition(m, sigma, rad)
    return [v.eq(p_1.sum(), 1), v.le(norm(p_1 - 1 / m, inf), rad)]


@stated(
    "That step, repaired, for every m",
    "repaired",
    r"""For every $m$, any $\P$ and each $\sigma$,
    $$\frac{\sigma \cdot \ell(S, \theta)}{m} \le \left(|\bar{\sigma}| + \frac{2}{m \, \inner}\right)
    \robust(\theta).$$""",
)
@for_every_m(
    "theorem-5.lemma-2-step.repaired.every-m",
    sigma=signs,
    rad=NONNEGATIVE,
    losses=unit,
    room=NONNEGATIVE,
)
def correlation(m: int, sigma: Any, rad: Any, losses: Any, room: Any) -> Any:
    """For every m and every set, σ·ℓ/m ≤ (|σ̄| + 2/(m·rad∞)) × the robust loss.

    The robust loss `R` is at least that of p₀ and of p₁, which lie in the hull of P
    (lemma-1 and theorem-5.signs-step).
    """
    b, p_1 = decomposition(m, sigma, rad)
    R = max(losses.mean(), p_1 @ losses) + room
    return v.le(sigma @ losses / m, (abs(sigma.mean()) + b) * R)


@stated(
    "Each sign adds 1 to the mean square",
    "standard",
    r"""Let $s$ be a sum of random signs, and $\sigma$ one more. Then
    $$\E {(s + \sigma)}^2 = \E s^2 + 1.$$
    So $m$ signs have $\E \bar{\sigma}^2 = 1/m$.""",
)
@for_every_m("theorem-5.variance-step", s=real)
def variance(s: Any) -> Any:
    """Over m equally likely values of a sum, one more random sign adds 1 to the mean square."""
    return v.eq((((s + 1) ** 2 + (s - 1) ** 2) / 2).mean(), (s**2).mean() + 1)


@stated(
    "The mean size of the signs' mean",
    "printed",
    r"""For every $m$,
    $$\E |\bar{\sigma}| \le \sqrt{\E \bar{\sigma}^2}.$$""",
)
@for_every_m("theorem-5.jensen-step", means=signs)
def jensen(means: Any) -> Any:
    """Over m equally likely values of σ̄, the mean of |σ̄| is at most the root of its mean square."""
    return v.le(abs(means).mean(), v.sqrt((means**2).mean()))
