"""Theorem 5: the localised Rademacher complexity of the hypotheses with a small robust loss.

Θ is a row of points one unit apart, and `table` holds each point's loss on each atom of a finite
law. So L is the largest step in a column, and a smallest internal ε-net can be laid greedily.
"""

import math
from typing import Any

import numpy as np

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.latex import stated
from drotheory.claims.laws import quantile, samples
from drotheory.claims.sets import weight_sets

ANY_SET = {"m": v.integers(2, 8), "P": lambda m: weight_sets(m, signed=True)}
LEVELS = {"c": v.reals(0, 12), "epsilon": v.reals(0, 12), "delta": v.reals(0, 1)}
PROBLEM = {
    "points": v.integers(1, 5),
    "atoms": v.integers(2, 3),
    "law": lambda atoms: v.vectors(atoms, 0, 1, total=1),
    "table": lambda points, atoms: v.matrices(points, atoms, 0, 1),
}
SIGNS = {"plus": lambda m: v.integers(1, m - 1), "losses": lambda m: v.vectors(m, 0, 1)}


def bound(P: Any, c: Any, epsilon: Any, L: Any, size: int, delta: Any, four: int = 4) -> Any:
    """The right side, where `size` is N(Θ_c, ε)."""
    m, rad, largest = P.m, P.inner_radius(math.inf), P.norm(math.inf)
    v.assume(rad > 0 and epsilon > 0 and 0 < delta < 1)
    concentration = largest * v.sqrt(m * (v.log(size) - v.log(delta)) / 2)
    factor = (1 + four / (v.sqrt(m) * rad)) / v.sqrt(m)
    return factor * (c + epsilon * P.norm(0) * largest * L + concentration)


def net_size(positions: Any, epsilon: Any) -> int:
    """The smallest internal ε-net of points on a line: always the furthest centre that will do."""
    size = 0
    while positions:
        centre = max(x for x in positions if x - positions[0] <= epsilon)
        positions = [x for x in positions if x - centre > epsilon]
        size += 1
    return size


def localised(P: Any, law: Any, table: Any, c: Any, epsilon: Any, delta: Any, four: int) -> Any:
    draws, probabilities = samples(law, P.m)
    expected = dro.robust_loss(table[:, draws], P) @ probabilities
    inside = [i for i in range(len(table)) if expected[i] <= c]
    v.assume(inside)
    L = abs(np.diff(table, axis=0)).max(initial=0)
    right = bound(P, c, epsilon, L, net_size(inside, epsilon), delta, four)
    complexities = [dro.rademacher(table[inside][:, sample]).value for sample in draws]
    return v.le(quantile(complexities, probabilities, delta), right, trivial=0.5)


@stated(
    "Theorem 5",
    "printed",
    r"""For $\varepsilon > 0$, with probability at least $1 - \delta$,
    $$\rad(\Theta_c) \le \frac{Q}{\sqrt{m}} \left(1 + \frac{4}{\sqrt{m} \inner}\right),$$
    where
    $$Q = c + \varepsilon \|\P\|_0 \|\P\|_\infty L + \|\P\|_\infty \sqrt{\frac{m}{2}
    \log\frac{\N(\Theta_c, \varepsilon)}{\delta}}.$$""",
)
@v.claim("theorem-5", **ANY_SET, **PROBLEM, **LEVELS, budget=1200)
def theorem_5(P: Any, law: Any, table: Any, c: Any, epsilon: Any, delta: Any) -> Any:
    """With probability 1 − δ, Rad(Θ_c) is within the printed bound. Nets are internal."""
    return localised(P, law, table, c, epsilon, delta, four=4)


@stated(
    "Theorem 5, sharper",
    "ours",
    r"""For $\varepsilon > 0$, with probability at least $1 - \delta$,
    $$\rad(\Theta_c) \le \frac{Q}{\sqrt{m}} \left(1 + \frac{2}{\sqrt{m} \inner}\right),$$
    where
    $$Q = c + \varepsilon \|\P\|_0 \|\P\|_\infty L + \|\P\|_\infty \sqrt{\frac{m}{2}
    \log\frac{\N(\Theta_c, \varepsilon)}{\delta}}.$$""",
)
@v.claim("theorem-5.sharper", **ANY_SET, **PROBLEM, **LEVELS, budget=1200)
def sharper(P: Any, law: Any, table: Any, c: Any, epsilon: Any, delta: Any) -> Any:
    """Ours: Theorem 5 with 2 in place of its 4."""
    return localised(P, law, table, c, epsilon, delta, four=2)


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
    "That step, repaired",
    "repaired",
    r"""For signs $\sigma$ with mean $\bar{\sigma}$,
    $$\frac{\sigma \cdot \ell(S, \theta)}{m} \le \left(|\bar{\sigma}| + \frac{2}{m \, \inner}\right)
    \robust(\theta).$$""",
)
@v.claim("theorem-5.lemma-2-step.repaired", **ANY_SET, **SIGNS, budget=1500)
def lemma_2_step_repaired(m: int, P: Any, plus: int, losses: Any) -> Any:
    """With b ≥ 0: σ·ℓ/m ≤ (|σ̄| + 2/(m·rad∞)) × the robust loss."""
    sigma, rad = signs(m, plus, losses), P.inner_radius(math.inf)
    v.assume(rad > 0)
    return v.le(sigma @ losses / m, (abs(sigma.sum()) + 2 / rad) / m * dro.robust_loss(losses, P))


@stated(
    "Theorem 5 is weaker than Lemma 7",
    "ours",
    r"""For any covering number $N$, Theorem 5's bound is at least twice what Lemma 7 gives with no
    weight set:
    $$2\left(\sqrt{\frac{2 \log N}{m}} + \varepsilon L\right) \le \frac{Q}{\sqrt{m}} \left(1 +
    \frac{4}{\sqrt{m} \inner}\right),$$
    where
    $$Q = c + \varepsilon \|\P\|_0 \|\P\|_\infty L + \|\P\|_\infty \sqrt{\frac{m}{2}
    \log\frac{N}{\delta}}.$$""",
)
@v.claim(
    "theorem-5.dominated",
    **ANY_SET,
    **LEVELS,
    L=v.reals(0, 12),
    size=v.integers(1, 10**9),
    budget=2000,
)
def dominated(m: int, P: Any, c: Any, epsilon: Any, L: Any, size: int, delta: Any) -> Any:
    """Ours: the bound is at least 2(√(2 ln N/m) + εL), twice what Lemma 7 gives with no DRO."""
    without_dro = v.sqrt(2 * v.log(size) / m) + epsilon * L
    return v.le(2 * without_dro, bound(P, c, epsilon, L, size, delta))
