"""Theorem 4, Lemma 7, and the steps around them: Rademacher complexity against covering numbers.

A class is a matrix of losses, one hypothesis a row. Up to m = 8 it is any matrix. From there to
m = 32 its columns take two values, so that all 2^m signs can still be summed exactly.
For a covering number, a polytope stands for its vertices, which have the same robust loss.
"""

import math
from typing import Any

import numpy as np

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.any_size import SIZE
from drotheory.claims.latex import stated
from drotheory.claims.members import points
from drotheory.claims.nets import greedy_cover, norm, weighted_cover
from drotheory.claims.sets import weight_sets

ANY_SET = {"m": v.integers(2, 32), "P": lambda m: weight_sets(m, signed=True)}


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
NET = {"order": v.choices(2, 1, math.inf), "epsilon": v.reals(0, 12)}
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
    m=v.integers(1, 8),
    size=v.integers(1, 8),
    A=lambda size, m: v.matrices(size, m, -12, 12),
    budget=3000,
)
def lemma_7(m: int, size: int, A: Any) -> Any:
    """Massart: E sup σ·x/m ≤ r√(2 ln|A|)/m, where r is the largest norm in A."""
    return v.le(dro.rademacher(A).value, max(norm(A, 2)) * v.sqrt(2 * v.log(size)) / m)


@stated(
    "Theorem 4, equation (3)",
    "printed",
    r"""For any $\varepsilon > 0$,
    $$\rad(\Theta) \le \sqrt{\frac{2 \log \N(\Theta(S), \varepsilon)}{m}} + \frac{\varepsilon
    d_*(m)}{m}.$$""",
)
@v.claim(
    "theorem-4.plain",
    m=v.integers(2, 32),
    **CLASS | {"hypotheses": v.integers(1, 8)},
    **NET,
    budget=4000,
)
def plain(m: int, losses: Any, order: float, epsilon: Any) -> Any:
    """Equation (3): Rad ≤ √(2 ln N(Θ(S), ε)/m) + ε·d*(m)/m."""
    v.assume(epsilon > 0)
    bound = covering_bound(m, 1, greedy_cover(losses, epsilon, order), epsilon, order)
    return v.le(dro.rademacher(losses).value, bound, trivial=0.5)


def robust_against(factor: Any, P: Any, losses: Any, order: float, epsilon: Any) -> Any:
    v.assume(epsilon > 0)
    bound = covering_bound(P.m, factor, weighted_cover(losses, P, epsilon, order), epsilon, order)
    return v.le(dro.rademacher(losses, P).value, bound, trivial=P.norm(1))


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
    return robust_against(1 + rho(P), P, losses, order, epsilon)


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
    "Equation (4), repaired",
    "repaired",
    r"""For any $\varepsilon > 0$, with internal nets and $\rho = \RAD_2(\P)$,
    $$\rad(\Theta, \P) \le \sqrt{1 + m\rho^2} \sqrt{\frac{2 \log \N(\Theta(S, \P), \varepsilon)}{m}}
    + \frac{\varepsilon d_*(m)}{m}.$$""",
)
@v.claim("theorem-4.robust.repaired", **ANY_SET, **CLASS, **NET, budget=1500)
def robust_repaired(m: int, P: Any, losses: Any, order: float, epsilon: Any) -> Any:
    """Equation (4) with √(1 + mρ²) for 1 + ρ, and internal nets."""
    return robust_against(v.sqrt(1 + m * rho(P) ** 2), P, losses, order, epsilon)


LOSS = {"loss": lambda m: v.vectors(m, 0, 1)}


@stated(
    "The radius in Theorem 4's proof",
    "printed",
    r"""For every $x \in \Theta(S, \P)$,
    $$\|x\|_2 \le \sqrt{m} (1 + \RAD_2(\P)).$$""",
)
@v.claim(
    "theorem-4.radius-step",
    **ANY_SET,
    **LOSS,
    **POINT,
    expect="refuted",
    repair="In truth r ≤ m‖P‖₂, and ‖P‖₂² = 1/m + ρ² (theorem-4.radius-step.repaired).",
    budget=600,
)
def radius_step(m: int, P: Any, loss: Any, p: Any) -> Any:
    """Every point of Θ(S, P) has a norm r ≤ √m‖P‖₂ = √m(1 + ρ)."""
    return v.le(norm(m * p * loss, 2), v.sqrt(m) * (1 + rho(P)))


@stated(
    "The radius, repaired",
    "repaired",
    r"""For every $x \in \Theta(S, \P)$,
    $$\|x\|_2 \le m \|\P\|_2, \quad m \|\P\|_2^2 = 1 + m \, \RAD_2(\P)^2.$$""",
)
@v.claim("theorem-4.radius-step.repaired", **ANY_SET, **LOSS, **POINT, budget=400)
def radius_step_repaired(m: int, P: Any, loss: Any, p: Any) -> Any:
    """r ≤ m‖P‖₂, and m‖P‖₂² = 1 + mρ²."""
    return [
        v.le(norm(m * p * loss, 2), m * P.norm(2)),
        v.eq(m * P.norm(2) ** 2, 1 + m * rho(P) ** 2),
    ]


def deviation(m: int, p: Any, losses: Any, h: int, order: float) -> Any:
    """How far from Θ(S) hypothesis h lies when p weights it. The supremum of this is d̃."""
    return np.linalg.norm(m * p * losses[h] - losses, order, axis=1).min()


STRAYING = {
    "m": SIZE,
    "P": ANY_SET["P"],
    **POINT,
    "hypotheses": SIZE,
    "losses": lambda hypotheses, m: v.matrices(hypotheses, m, 0, 1),
    "h": lambda hypotheses: v.integers(0, hypotheses - 1),
    "order": NET["order"],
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
    if order == 2:
        v.step(v.le((m * p * losses[h] - losses[h]) ** 2, m**2 * (p - 1 / m) ** 2))
    return v.le(deviation(m, p, losses, h, order), m * P.outer_radius(order))


@stated(
    "The extra term",
    "printed",
    r"""With $\tilde{d}$ the furthest that a point of $\Theta(S, \P)$ lies from $\Theta(S)$,
    $$\frac{\tilde{d} \, d_*(m)}{m} \le m^{1 - 1/p} \, \RAD_p(\P).$$""",
)
@v.claim("theorem-4.extra-term", **STRAYING, budget=500)
def extra_term(m: int, P: Any, p: Any, losses: Any, h: int, order: float) -> Any:
    """The extra term d̃·d*(m)/m is at most m^(1 − 1/p)·RAD_p(P)."""
    term = deviation(m, p, losses, h, order) * dual(m, order) / m
    return v.le(term, dual(m, order) * P.outer_radius(order))


@stated(
    "A bound with no covering number",
    "ours",
    r"""For any class and any weight set,
    $$\rad(\Theta, \P) \le \rad(\Theta) + \RAD_1(\P).$$""",
)
@v.claim("theorem-4.direct", **ANY_SET, **CLASS, budget=400)
def direct(P: Any, losses: Any) -> Any:
    """Ours: robust Rad ≤ plain Rad + RAD₁(P), with no covering number."""
    bound = dro.rademacher(losses).value + P.outer_radius(1)
    return v.le(dro.rademacher(losses, P).value, bound, trivial=P.norm(1))
