"""Theorem 4, Lemma 7, and the steps around them: Rademacher complexity against covering numbers.

A class is a matrix of losses, one hypothesis a row. What holds is stated for any internal net of N
points, and so for the least. Rows may repeat, so the centres can be taken from the first N.

The false statements need a covering number and many signs. Up to m = 8 their class is any matrix.
From there to m = 32 its columns take two values, so that all 2^m signs can still be summed exactly.
"""

import math
from typing import Any

from numpy.linalg import norm

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.domains.any_size import NONNEGATIVE, ORDER, SIZE, real, unit
from drotheory.claims.domains.members import points
from drotheory.claims.domains.sets import weight_sets
from drotheory.claims.hou.complexities import rademacher, robust_rademacher
from drotheory.claims.hou.nets import weighted_cover
from drotheory.claims.latex import stated

ANY_SET = {"m": v.integers(2, 32), "P": lambda m: weight_sets(m, signed=True)}
EVERY_SET = ANY_SET | {"m": SIZE}
EVERY_CLASS = {"H": SIZE, "losses": lambda H, m: v.matrices(H, m, 0, 1)}
EVERY_NET = {"N": lambda H: v.integers(1, H), "order": ORDER, "epsilon": NONNEGATIVE}


def repeated(m: int, columns: Any, copies: int) -> Any:
    """The first column `copies` times, then the others, with the last repeated to make m."""
    last = columns.shape[1] - 1
    return columns[:, [0] * copies + [min(1 + i, last) for i in range(m - copies)]]


CLASS = {
    "hypotheses": v.integers(1, 4),
    "distinct": lambda m: v.integers(1, m if m <= 8 else 2),
    "copies": lambda m, distinct: v.integers(1, m - distinct + 1),
    "columns": lambda hypotheses, distinct: v.matrices(hypotheses, distinct, 0, 1),
    "losses": v.derived(repeated),
}
NET = {"order": ORDER, "epsilon": v.reals(0, 12)}
POINT = {"p": lambda P: points(P)}


def dual(m: int, order: float) -> Any:
    """d*(m) = m^(1 − 1/p), the dual norm of a vector of signs."""
    return {1: 1, 2: v.sqrt(m), math.inf: m}[order]


def rho(P: Any) -> Any:
    """RAD₂(P). For a whole k the library's is a float, which would cloud a certificate."""
    if isinstance(P, dro.TopK):
        return v.sqrt(1 / P.k - 1 / P.m)
    return P.outer_radius(2)


def covering_bound(m: int, factor: Any, size: int, epsilon: Any, order: float) -> Any:
    return factor * v.sqrt(2 * v.log(size) / m) + epsilon * dual(m, order) / m


@stated(
    "Lemma 7 (Massart)",
    "printed",
    r"""For a finite $A \subset \mathbb{R}^m$ whose largest Euclidean norm is $r$,
    $$\E \sup_{x \in A} \sum_{i=1}^m \frac{\sigma_i x_i}{m} \le \frac{r \sqrt{2 \log |A|}}{m}.$$""",
)
@v.claim(
    "lemma-7",
    m=SIZE,
    N=SIZE,
    A=lambda N, m: v.matrices(N, m, -math.inf, math.inf),
    expect="proved",
    budget=600,
)
def lemma_7(m: int, N: int, A: Any) -> Any:
    """Massart: E sup σ·x/m ≤ r√(2 ln|A|)/m, where r is the largest norm in A."""
    return v.le(rademacher(A), norm(A, axis=1).max() * v.sqrt(2 * v.log(N)) / m)


@stated(
    "From a net to the whole class",
    "standard",
    r"""If each point $x$ is within $\varepsilon$ of some centre $y$, and $f(x) - f(y) \le K \,
    d(x, y)$ with $K \ge 0$, then
    $$\max_x f(x) \le \max_y f(y) + K \varepsilon.$$""",
)
@v.claim(
    "theorem-4.net",
    H=SIZE,
    N=SIZE,
    x=lambda H: real(H),
    y=lambda N: real(N),
    D=lambda H, N: v.matrices(H, N, -math.inf, math.inf),
    K=NONNEGATIVE,
    epsilon=NONNEGATIVE,
    expect="proved",
    budget=3000,
)
def to_a_net(x: Any, y: Any, D: Any, K: Any, epsilon: Any) -> Any:
    """A K-Lipschitz function is at most Kε above its largest value on an ε-net.

    `x` has its values at the points, `y` those at the centres, and `D` the distances between them.
    """
    v.assume(all(D.min(axis=1) <= epsilon))
    v.assume((x[:, None] - y <= K * D).all())
    return v.le(x.max(), y.max() + K * epsilon)


@stated(
    "The passage to a net",
    "printed",
    r"""If each $x \in X$ is within $\varepsilon$ of some $y \in Y$, then for $\sigma \in
    {[-1, 1]}^m$,
    $$\max_{x \in X} \sigma \cdot x \le \max_{y \in Y} \sigma \cdot y + \varepsilon d_*(m).$$""",
)
@v.claim(
    "theorem-4.net.signs",
    m=SIZE,
    H=SIZE,
    N=SIZE,
    X=lambda H, m: v.matrices(H, m, -math.inf, math.inf),
    Y=lambda N, m: v.matrices(N, m, -math.inf, math.inf),
    sigma=lambda m: v.vectors(m, -1, 1),
    order=ORDER,
    epsilon=NONNEGATIVE,
    expect="proved",
    budget=600,
)
def with_signs(
    m: int, H: int, N: int, X: Any, Y: Any, sigma: Any, order: float, epsilon: Any
) -> Any:
    """Moving each row of X to a row of Y within ε lowers σ·x by at most ε·d*(m)."""
    offsets = X[:, None] - Y
    distances = norm(offsets, order, axis=2)
    v.assume(all(distances.min(axis=1) <= epsilon))
    v.step(v.le(norm(sigma), v.sqrt(m)))
    if order == 2:
        v.step(v.le((offsets * sigma).sum(axis=2), norm(sigma) * distances))
    v.step(v.le((offsets * sigma).sum(axis=2), dual(m, order) * distances))
    x, y = X @ sigma, Y @ sigma
    v.use(to_a_net, H=H, N=N, x=x, y=y, D=distances, K=dual(m, order), epsilon=epsilon)
    return v.le(x.max(), y.max() + epsilon * dual(m, order))


def near(X: Any, Y: Any, sigma: Any, order: float, epsilon: Any) -> Any:
    """That claim, cited."""
    (H, m), N = X.shape, len(Y)
    v.use(with_signs, m=m, H=H, N=N, X=X, Y=Y, sigma=sigma, order=order, epsilon=epsilon)
    return v.le((X @ sigma).max(), (Y @ sigma).max() + epsilon * dual(m, order))


@stated(
    "Theorem 4, equation (3)",
    "printed",
    r"""If $\Theta(S)$ has an internal $\varepsilon$-net of $N$ points, then
    $$\rad(\Theta) \le \sqrt{\frac{2 \log N}{m}} + \frac{\varepsilon d_*(m)}{m}.$$
    The paper takes the least $N$.""",
)
@v.claim("theorem-4.plain", m=SIZE, **EVERY_CLASS, **EVERY_NET, expect="proved", budget=600)
def plain(m: int, losses: Any, N: int, order: float, epsilon: Any) -> Any:
    """Equation (3): Rad ≤ √(2 ln N/m) + ε·d*(m)/m, for any internal ε-net of N points."""
    net = losses[:N]
    v.use(lemma_7, m=m, N=N, A=net)
    v.step(v.le(norm(net, axis=1).max(), v.sqrt(m)))
    v.step(v.le(rademacher(net), v.sqrt(2 * v.log(N) / m)))
    v.assume(all(norm(losses[:, None] - net, order, axis=2).min(axis=1) <= epsilon))
    v.step(v.forall(v.signs(m), lambda sigma: near(losses, net, sigma, order, epsilon)))
    return v.le(rademacher(losses), covering_bound(m, 1, N, epsilon, order), trivial=0.5)


REPAIR = "Put √(1 + mρ²) for 1 + ρ, and use internal nets (theorem-4.robust.repaired)."


@stated(
    "Theorem 4, equation (4)",
    "printed",
    r"""For any $\varepsilon > 0$, with $\rho = \RAD_2(\P)$,
    $$\rad(\Theta, \P) \le (1 + \rho) \sqrt{\frac{2 \log \N(\Theta(S, \P), \varepsilon)}{m}} +
    \frac{\varepsilon d_*(m)}{m}.$$""",
)
@v.claim(
    "theorem-4.robust", **ANY_SET, **CLASS, **NET, expect="refuted", repair=REPAIR, budget=2000
)
def robust(P: Any, losses: Any, order: float, epsilon: Any) -> Any:
    """Equation (4): robust Rad ≤ (1 + ρ)√(2 ln N(Θ(S, P), ε)/m) + ε·d*(m)/m, ρ = RAD₂(P)."""
    v.assume(epsilon > 0)
    N = weighted_cover(losses, P, epsilon, order)
    bound = covering_bound(P.m, 1 + rho(P), N, epsilon, order)
    return v.le(dro.rademacher(losses, P).value, bound, trivial=P.norm(1))


@stated(
    "Equation (4), for P(k) alone",
    "printed",
    r"""For $\P = \P(k)$ and any $\varepsilon > 0$, with $\rho = \RAD_2(\P)$,
    $$\rad(\Theta, \P) \le (1 + \rho) \sqrt{\frac{2 \log \N(\Theta(S, \P), \varepsilon)}{m}} +
    \frac{\varepsilon d_*(m)}{m}.$$""",
)
@v.claim(
    "theorem-4.robust.top-k",
    m=v.integers(2, 32),
    k=lambda m: v.integers(1, m),
    **CLASS,
    **NET,
    expect="refuted",
    repair=REPAIR,
    budget=2000,
)
def robust_over_batches(m: int, k: int, losses: Any, order: float, epsilon: Any) -> Any:
    """Equation (4), for the sets P(k) alone: signed weights are not what breaks it."""
    return robust(dro.TopK(m, k), losses, order, epsilon)


@stated(
    "The radius, repaired",
    "repaired",
    r"""For every $x \in \Theta(S, \P)$,
    $$\|x\|_2 \le m \|\P\|_2, \quad \|x\|_2 \le \sqrt{m} \sqrt{1 + m \, \RAD_2(\P)^2}.$$""",
)
@v.claim(
    "theorem-4.radius-step.repaired", **EVERY_SET, loss=unit, **POINT, expect="proved", budget=400
)
def radius_step_repaired(m: int, P: Any, loss: Any, p: Any) -> Any:
    """r ≤ m‖P‖₂, and r ≤ √m·√(1 + mρ²)."""
    x, squared = m * p * loss, 1 + m * P.outer_radius(2) ** 2
    v.step(v.le(x @ x, m**2 * (p @ p)))
    v.step(v.le(m * (p @ p), squared))
    return [v.le(norm(x), m * P.norm(2)), v.le(norm(x), v.sqrt(m * squared))]


@stated(
    "Equation (4), repaired",
    "repaired",
    r"""If $\Theta(S, \P)$ has an internal $\varepsilon$-net of $N$ points, then with $\rho =
    \RAD_2(\P)$,
    $$\rad(\Theta, \P) \le \sqrt{1 + m\rho^2} \sqrt{\frac{2 \log N}{m}} + \frac{\varepsilon
    d_*(m)}{m}.$$""",
)
@v.claim(
    "theorem-4.robust.repaired",
    **EVERY_SET,
    **EVERY_CLASS,
    **EVERY_NET,
    weights=lambda P, N: points(P, N),
    expect="proved",
    budget=3000,  # each case probes the set
)
def robust_repaired(
    m: int, P: Any, losses: Any, N: int, weights: Any, order: float, epsilon: Any
) -> Any:
    """Equation (4) with √(1 + mρ²) for 1 + ρ, for any internal ε-net of N points."""
    net, factor = m * weights * losses[:N], v.sqrt(1 + m * P.outer_radius(2) ** 2)

    def is_covered(p: Any) -> Any:
        return v.le(norm((m * p * losses)[:, None] - net, order, axis=2).min(axis=1), epsilon)

    def is_near(p: Any) -> Any:
        return v.forall(v.signs(m), lambda sigma: near(m * p * losses, net, sigma, order, epsilon))

    v.step(v.le(m * (weights**2).sum(axis=1), 1 + m * P.outer_radius(2) ** 2))
    v.step(v.le((net**2).sum(axis=1), m**2 * (weights**2).sum(axis=1)))
    v.step(v.le(norm(net, axis=1).max(), factor * v.sqrt(m)))
    v.use(lemma_7, m=m, N=N, A=net)
    v.step(v.le(rademacher(net), factor * v.sqrt(2 * v.log(N) / m)))
    v.assume(v.forall(points(P), is_covered))
    v.step(v.forall(points(P), is_near))
    v.step(v.le(robust_rademacher(losses, P), rademacher(net) + epsilon * dual(m, order) / m))
    bound = covering_bound(m, factor, N, epsilon, order)
    return v.le(robust_rademacher(losses, P), bound, trivial=P.norm(1))


@stated(
    "The radius in Theorem 4's proof",
    "printed",
    r"""For every $x \in \Theta(S, \P)$,
    $$\|x\|_2 \le \sqrt{m} (1 + \RAD_2(\P)).$$""",
)
@v.claim(
    "theorem-4.radius-step",
    **ANY_SET,
    loss=lambda m: v.vectors(m, 0, 1),
    **POINT,
    expect="refuted",
    repair="In truth r ≤ m‖P‖₂, and ‖P‖₂² = 1/m + ρ² (theorem-4.radius-step.repaired).",
    budget=600,
)
def radius_step(m: int, P: Any, loss: Any, p: Any) -> Any:
    """Every point of Θ(S, P) has a norm r ≤ √m‖P‖₂ = √m(1 + ρ)."""
    return v.le(norm(m * p * loss, 2), v.sqrt(m) * (1 + rho(P)))


def deviation(m: int, P: Any, p: Any, losses: Any, h: int, order: float) -> Any:
    """How far from Θ(S) hypothesis h lies when p weights it. The supremum of this is d̃."""
    if order == 2:
        v.step(v.le((m * p * losses[h] - losses[h]) ** 2, m**2 * (p - 1 / m) ** 2))
        v.step(v.le(((m * p * losses[h] - losses[h]) ** 2).sum(), (m * P.outer_radius(2)) ** 2))
    v.step(v.le(norm(m * p * losses[h] - losses[h], order), m * P.outer_radius(order)))
    return norm(m * p * losses[h] - losses, order, axis=1).min()


STRAYING = {
    **EVERY_SET,
    **POINT,
    "hypotheses": SIZE,
    "losses": lambda hypotheses, m: v.matrices(hypotheses, m, 0, 1),
    "h": lambda hypotheses: v.integers(0, hypotheses - 1),
    "order": ORDER,
}


@stated(
    "How far the weighted losses stray",
    "printed",
    r"""In the $L_p$ norm,
    $$\tilde{d} = \sup_{x \in \Theta(S, \P)} \, \inf_{y \in \Theta(S)} \|x - y\|_p \le m \,
    \RAD_p(\P).$$""",
)
@v.claim("theorem-4.deviation", **STRAYING, expect="proved", budget=500)
def deviation_bound(m: int, P: Any, p: Any, losses: Any, h: int, order: float) -> Any:
    """d̃ ≤ m·RAD_p(P), where d̃ is how far Θ(S, P) strays from Θ(S)."""
    return v.le(deviation(m, P, p, losses, h, order), m * P.outer_radius(order))


@stated(
    "The extra term",
    "printed",
    r"""With $\tilde{d}$ the furthest that a point of $\Theta(S, \P)$ lies from $\Theta(S)$,
    $$\frac{\tilde{d} \, d_*(m)}{m} \le m^{1 - 1/p} \, \RAD_p(\P).$$""",
)
@v.claim("theorem-4.extra-term", **STRAYING, expect="proved", budget=500)
def extra_term(m: int, P: Any, p: Any, losses: Any, h: int, order: float) -> Any:
    """The extra term d̃·d*(m)/m is at most m^(1 − 1/p)·RAD_p(P)."""
    furthest = deviation(m, P, p, losses, h, order)
    v.step(v.le(furthest, m * P.outer_radius(order)))
    return v.le(furthest * dual(m, order) / m, dual(m, order) * P.outer_radius(order))


@stated(
    "A bound with no covering number",
    "ours",
    r"""For any class and any weight set,
    $$\rad(\Theta, \P) \le \rad(\Theta) + \RAD_1(\P).$$""",
)
@v.claim("theorem-4.direct", **EVERY_SET, **EVERY_CLASS, expect="proved", budget=400)
def direct(P: Any, losses: Any) -> Any:
    """Ours: robust Rad ≤ plain Rad + RAD₁(P), with no covering number."""
    bound = rademacher(losses) + P.outer_radius(1)
    return v.le(robust_rademacher(losses, P), bound, trivial=P.norm(1))
