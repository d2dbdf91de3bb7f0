"""Lemmas 1 to 6: properties of the robust loss.

Lemmas 3 to 5 speak of loss functions, but only of their values at two or three points. So the
variables are those values, limited only by the premise. Every such choice extends to a function
that meets the premise, and no family of losses is left out.
"""

from functools import cache
from itertools import permutations
from math import inf
from typing import Any

import numpy as np
from scipy.optimize import linprog

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.domains.any_size import NONNEGATIVE, SIZE, nonnegative, real, unit
from drotheory.claims.domains.members import points
from drotheory.claims.domains.sets import polytopes, weight_sets
from drotheory.claims.latex import stated

ANY_SET: dict[str, Any] = {"m": SIZE, "P": lambda m: weight_sets(m, signed=True)}
IN_SIMPLEX: dict[str, Any] = {"m": SIZE, "P": lambda m: weight_sets(m)}
PROVED: dict[str, Any] = {"expect": "proved", "budget": 1000}


@cache
def orderings(m: int) -> Any:
    return np.array(list(permutations(range(m))))


def by_program(vertex: Any, losses: Any) -> float:
    """A linear program over the doubly stochastic D, since the hull of σ(v) is {Dv}."""
    m = len(vertex)
    sums = np.vstack([np.kron(np.eye(m), np.ones(m)), np.kron(np.ones(m), np.eye(m))])
    tight = {"dual_feasibility_tolerance": 1e-10}
    cost = -np.outer(losses, vertex).ravel()
    return float(-linprog(cost, A_eq=sums, b_eq=np.ones(2 * m), options=tight).fun)


@stated(
    "Lemma 1",
    "printed",
    r"""For any real $\ell_1, \ldots, \ell_m$,
    $$\sup_{p \in \P} \sum_{i=1}^m p_i \ell_i = \sup_{p \in \mathrm{conv}\,\P} \sum_{i=1}^m p_i
    \ell_i.$$""",
)
@v.claim(
    "lemma-1",
    m=SIZE,
    n=SIZE,
    vertices=lambda n, m: v.matrices(n, m, -inf, inf),
    shares=lambda n: v.vectors(n, 0, 1, total=1),
    losses=real,
    **PROVED,
)
def lemma_1(vertices: Any, shares: Any, losses: Any) -> Any:
    """A set and its convex hull have one robust loss: no mixture beats the best of its points.

    Each point of the hull is a mixture of finitely many points of the set, which are the rows of
    `vertices`. The set lies in its hull, so the other inequality needs no proof.
    """
    return v.le((shares @ vertices) @ losses, (vertices @ losses).max())


@stated(
    "Lemma 1, by a linear program",
    "printed",
    r"""The hull of the permutations $v_\pi$ of $v$ is the set of $Dv$, for doubly stochastic $D$.
    For any real $\ell_1, \ldots, \ell_m$,
    $$\max_\pi \, \ell \cdot v_\pi = \max_D \, \ell \cdot Dv.$$""",
)
@v.claim(
    "lemma-1.linear-program",
    m=v.integers(2, 8),
    P=lambda m: polytopes(m, signed=True),
    losses=lambda m: v.vectors(m, -12, 12),
    tolerance=1e-8,
    budget=150,
)
def lemma_1_by_program(m: int, P: Any, losses: Any) -> Any:
    """The best vertex has the value of a linear program over the hull."""
    vertex = P.v.astype(float)
    best = (vertex[orderings(m)] @ losses).max()
    return v.eq(best, [by_program(vertex, losses), dro.robust_loss(losses, P)])


@stated(
    "Lemma 2",
    "printed",
    r"""For positive $\ell_1, \ldots, \ell_m$, any symmetric $\P$ and every $p \in \P$,
    $$\left|\sum_{i=1}^m p_i \ell_i\right| \le \sup_{p' \in \P} \sum_{i=1}^m p'_i \ell_i.$$""",
)
@v.claim(
    "lemma-2",
    **ANY_SET | {"m": v.integers(2, 8)},
    p=lambda P: points(P),
    losses=lambda m: v.vectors(m, 0, 12),
    expect="refuted",
    repair="It holds inside the simplex (lemma-2.repaired). "
    "For signed sets it holds with a factor m − 1 (lemma-2.repaired.signed).",
    budget=5000,
)
def lemma_2(P: Any, p: Any, losses: Any) -> Any:
    """|p·ℓ| ≤ the robust loss, for positive losses and every p in a symmetric P."""
    v.assume(min(losses) > 0)
    return v.le(abs(p @ losses), dro.robust_loss(losses, P))


@stated(
    "Lemma 2, inside the simplex",
    "repaired",
    r"""For $\ell_i \ge 0$, any $\P \subset \Sigma_+$ and every $p \in \P$,
    $$\left|\sum_{i=1}^m p_i \ell_i\right| \le \sup_{p' \in \P} \sum_{i=1}^m p'_i \ell_i.$$""",
)
@v.claim("lemma-2.repaired", **IN_SIMPLEX, p=lambda P: points(P), losses=nonnegative, **PROVED)
def lemma_2_repaired(P: Any, p: Any, losses: Any) -> Any:
    """|p·ℓ| ≤ the robust loss, for P inside the simplex."""
    return v.le(abs(p @ losses), dro.robust_loss(losses, P))


@stated(
    "Lemma 2, for signed weights",
    "repaired",
    r"""For $m \ge 2$, $\ell_i \ge 0$, any symmetric $\P$ and every $p \in \P$,
    $$\left|\sum_{i=1}^m p_i \ell_i\right| \le (m-1) \sup_{p' \in \P} \sum_{i=1}^m p'_i
    \ell_i.$$""",
)
@v.claim(
    "lemma-2.repaired.signed",
    **ANY_SET | {"m": v.integers(2, inf)},
    p=lambda P: points(P),
    losses=nonnegative,
    **PROVED,
)
def lemma_2_signed(m: int, P: Any, p: Any, losses: Any) -> Any:
    """For any symmetric P, |p·ℓ| ≤ (m − 1) × the robust loss."""
    return v.le(abs(p @ losses), (m - 1) * dro.robust_loss(losses, P))


def change(P: Any, before: Any, after: Any) -> tuple[Any, Any]:
    """How far the robust loss moves from θ to θ′, and the least that L‖θ − θ′‖ can be."""
    return abs(dro.robust_loss(after, P) - dro.robust_loss(before, P)), abs(after - before).max()


@stated(
    "Lemma 3",
    "printed",
    r"""If each loss is $L$-Lipschitz in $\theta$, then
    $$|\robust(\theta) - \robust(\theta')| \le \|\P\|_0 \|\P\|_\infty L \|\theta - \theta'\|.$$""",
)
@v.claim("lemma-3", **ANY_SET, before=real, after=real, **PROVED)
def lemma_3(P: Any, before: Any, after: Any) -> Any:
    """If each loss is L-Lipschitz, the robust loss is ‖P‖₀‖P‖∞L-Lipschitz."""
    moved, allowed = change(P, before, after)
    return v.le(moved, P.norm(0) * P.norm(inf) * allowed)


@stated(
    "Lemma 3, sharper",
    "ours",
    r"""If each loss is $L$-Lipschitz in $\theta$, then
    $$|\robust(\theta) - \robust(\theta')| \le \|\P\|_1 L \|\theta - \theta'\|.$$""",
)
@v.claim("lemma-3.sharper", **ANY_SET, before=real, after=real, **PROVED)
def lemma_3_sharper(P: Any, before: Any, after: Any) -> Any:
    """Ours: the robust loss is ‖P‖₁L-Lipschitz."""
    moved, allowed = change(P, before, after)
    return v.le(moved, P.norm(1) * allowed)


CHORD = {"here": real, "there": real, "t": v.reals(0, 1), "sag": nonnegative}


def mixed(t: Any, a: Any, b: Any) -> Any:
    return t * a + (1 - t) * b


@stated(
    "Lemma 4",
    "printed",
    r"""If $\P \subset \Sigma_+$ and each loss is convex in $\theta$, then $\robust$ is convex. If
    $p^*$ attains the supremum at $\theta$, and each $g_i \in \partial \ell(z_i, \theta)$, then
    $$\sum_{i=1}^m p_i^* g_i \in \partial \robust(\theta).$$""",
)
@v.claim("lemma-4", **IN_SIMPLEX, **CHORD, lead=nonnegative, **PROVED)
def lemma_4(P: Any, here: Any, there: Any, t: Any, sag: Any, lead: Any) -> Any:
    """Convex losses give a convex robust loss, with subgradient Σ p*ᵢgᵢ.

    `here` and `there` are the losses at θ and θ′. A convex loss lies some `sag` below its chord,
    and at θ′ it has some `lead` over its tangent at θ.
    """
    between = mixed(t, here, there) - sag
    slopes = there - lead - here  # ⟨gᵢ, θ′ − θ⟩
    R_here, R_there = dro.robust_loss(here, P), dro.robust_loss(there, P)
    return [
        v.le(dro.robust_loss(between, P), mixed(t, R_here, R_there)),
        v.le(R_here + dro.worst_case_weights(here, P) @ slopes, R_there),
    ]


@stated(
    "Lemma 5",
    "printed",
    r"""If $\P \subset \Sigma_+$ and each loss is $\mu$-strongly convex, so is $\robust$. That is,
    for $0 \le t \le 1$,
    $$\robust(t\theta + (1-t)\theta') \le t \robust(\theta) + (1-t) \robust(\theta') - \frac{\mu}{2}
    t (1-t) \|\theta - \theta'\|^2.$$""",
)
@v.claim("lemma-5", **IN_SIMPLEX, **CHORD, mu=NONNEGATIVE, distance=NONNEGATIVE, **PROVED)
def lemma_5(P: Any, here: Any, there: Any, t: Any, sag: Any, mu: Any, distance: Any) -> Any:
    """μ-strongly convex losses give a μ-strongly convex robust loss, inside the simplex.

    Such a function lies at least μt(1 − t)‖θ − θ′‖²/2 below its chord.
    """
    curvature = mu * t * (1 - t) * distance**2 / 2
    between = mixed(t, here, there) - curvature - sag
    chord = mixed(t, dro.robust_loss(here, P), dro.robust_loss(there, P))
    return v.ge(chord - dro.robust_loss(between, P), curvature)


@stated(
    "Lemma 6",
    "printed",
    r"""If the losses lie in $[0, 1]$, then
    $$\robust(\theta) \le \frac{1 + \|\P\|_1}{2}.$$""",
)
@v.claim("lemma-6", **ANY_SET, losses=unit, **PROVED)
def lemma_6(P: Any, losses: Any) -> Any:
    """For losses in [0, 1], the robust loss is at most (1 + ‖P‖₁)/2."""
    return v.le(2 * dro.robust_loss(losses, P), 1 + P.norm(1))
