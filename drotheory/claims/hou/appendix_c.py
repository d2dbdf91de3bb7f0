"""Section 6 and Appendix C: what WSGD(q, r) optimises.

In a batch of B, the ⌈qB⌉ smallest losses get weight r and the others 1, and W is their sum.
Batches are uniform and without replacement. Rank 1 is the largest loss.
"""

from itertools import combinations
from math import ceil, comb, inf
from typing import Any

import numpy as np

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.domains.any_size import NONNEGATIVE, SIZE, real
from drotheory.claims.latex import stated

GENERATOR = {"q": v.reals(0, 1), "r": v.reals(-2, 3)}
WSGD = {"m": v.integers(2, 8), "B": lambda m: v.integers(1, m), **GENERATOR}
AT_A_POINT = {
    "losses": lambda m: v.vectors(m, 0, 1),
    "gradients": lambda m: v.vectors(m, -12, 12),
}
BATCH = {"B": SIZE, "d": SIZE, "G": lambda d, B: v.matrices(d, B, -inf, inf), "budget": 600}


def generated(B: int, q: Any, r: Any) -> Any:
    """G₁'s weights for a batch in order of rising loss. Algorithm 1 needs W ≠ 0."""
    light = ceil(q * B)
    w = np.array([r] * light + [r**0] * (B - light))
    v.assume(w.sum() != 0)
    return w


def mean_weights(losses: Any, B: int, q: Any, r: Any) -> Any:
    """Each example's weight w/W in Algorithm 1, averaged over every batch."""
    w = generated(B, q, r)
    rising = sorted(range(len(losses)), key=lambda i: losses[i])
    every_batch = np.array(list(combinations(rising, B)))
    total = np.zeros(len(losses), dtype=w.dtype)
    np.add.at(total, every_batch, np.broadcast_to(w / w.sum(), every_batch.shape))
    return total / len(every_batch)


def v_of(m: int, B: int, q: Any, r: Any) -> Any:
    return dro.wsgd_weights(m, B, q, r)


@stated(
    "The formula for v(q, r)",
    "printed",
    r"""Over all batches, the mean weight $w/W$ of the $i$-th largest loss is
    $$v_i = \frac{1}{\tilde{W}} \sum_{j=0}^{B-1} c_j \binom{m-i}{j} \binom{i-1}{B-j-1},$$
    where $c_j = r$ for $j < qB$, $c_j = 1$ otherwise, and $\tilde{W}$ makes the $v_i$ sum to 1.""",
)
@v.claim("appendix-c.formula", **WSGD, budget=18_000)  # for the proof at m = 8
def formula(m: int, B: int, q: Any, r: Any) -> Any:
    """The printed v(q, r) is the mean weight of each rank over all batches."""
    enumerated = mean_weights(range(m, 0, -1), B, q, r)
    c = [r if j < q * B else r**0 for j in range(B)]

    def printed(i: int) -> Any:
        return sum(c[j] * (comb(m - i, j) * comb(i - 1, B - j - 1)) for j in range(B))

    unnormalised = np.array([printed(i) for i in range(1, m + 1)])
    return [v.eq(unnormalised / unnormalised.sum(), enumerated), v.eq(v_of(m, B, q, r), enumerated)]


def unbiasedness(m: int, B: int, q: Any, r: Any, losses: Any, gradients: Any) -> Any:
    """One coordinate of each gradient. Distinct losses make the robust loss differentiable."""
    v.assume(len(set(losses)) == m)
    expected_step = mean_weights(losses, B, q, r) @ gradients
    P = dro.Permutahedron(v_of(m, B, q, r))
    return v.eq(expected_step, dro.worst_case_weights(losses, P) @ gradients)


@stated(
    "WSGD's gradient is unbiased",
    "printed",
    r"""For any $q$ and $r$, wherever the losses are distinct,
    $$\E[g_t] = \nabla \hat{R}_{S,\P(v(q,r))}(\theta).$$""",
)
@v.claim(
    "appendix-c.unbiased",
    **WSGD,
    **AT_A_POINT,
    expect="refuted",
    repair="It holds for r ≤ 1 and W > 0, which is when v(q, r) does not increase "
    "(appendix-c.unbiased.repaired). Otherwise WSGD descends on the best case over P(v).",
    budget=1000,
)
def unbiased(m: int, B: int, q: Any, r: Any, losses: Any, gradients: Any) -> Any:
    """WSGD's gradient is unbiased for the robust loss over P(v(q, r))."""
    return unbiasedness(m, B, q, r, losses, gradients)


@stated(
    "Unbiased, for r ≤ 1",
    "repaired",
    r"""For $r \le 1$ and $W > 0$, wherever the losses are distinct,
    $$\E[g_t] = \nabla \hat{R}_{S,\P(v(q,r))}(\theta).$$""",
)
@v.claim("appendix-c.unbiased.repaired", **WSGD | {"r": v.reals(-2, 1)}, **AT_A_POINT, budget=1000)
def unbiased_repaired(m: int, B: int, q: Any, r: Any, losses: Any, gradients: Any) -> Any:
    """WSGD's gradient is unbiased for r ≤ 1, W > 0 and distinct losses."""
    v.assume(generated(B, q, r).sum() > 0)
    return unbiasedness(m, B, q, r, losses, gradients)


@stated(
    "The gradient, for any weights",
    "ours",
    r"""If each loss is $L$-Lipschitz, then for any weights, and so for any $r$,
    $$\|g_t\|_2 \le \frac{\|w\|_1}{|W|} L.$$""",
)
@v.claim("appendix-c.gradient-bound.signed", **BATCH, w=lambda B: real(B), expect="proved")
def gradient_bound_signed(G: Any, w: Any) -> Any:
    """Ours: for any weights w, WSGD's gradient is at most ‖w‖₁L/|W|."""
    W, size, lengths = abs(w.sum()), abs(w).sum(), (G * G).sum(axis=0)
    v.assume(w.sum() != 0)
    v.step(v.le((G @ w) ** 2, size * (G**2 @ abs(w))))
    v.step(v.le((G**2 @ abs(w)).sum(), size * lengths.max()))
    v.step(v.le(((G @ w) ** 2).sum(), size * (G**2 @ abs(w)).sum()))
    v.step(v.le(((G @ w) ** 2).sum(), size**2 * lengths.max()))
    return v.le(np.linalg.norm(G @ w) / W, size / W * v.sqrt(lengths.max()))


@stated(
    "WSGD's gradient is bounded",
    "printed",
    r"""If each loss is $L$-Lipschitz and $r \ge 0$, then
    $$\|g_t\|_2 \le L.$$""",
)
@v.claim("appendix-c.gradient-bound", **BATCH, q=v.reals(0, 1), r=NONNEGATIVE, expect="proved")
def gradient_bound(B: int, d: int, G: Any, q: Any, r: Any) -> Any:
    """For r ≥ 0, WSGD's gradient is at most the Lipschitz constant L."""
    w = np.where(np.arange(B) < q * B, r, 1)
    v.assume(w.sum() != 0)
    v.use(gradient_bound_signed, B=B, d=d, G=G, w=w)
    v.step(v.eq(abs(w).sum(), w.sum()))
    return v.le(np.linalg.norm(G @ w) / w.sum(), v.sqrt((G * G).sum(axis=0).max()))
