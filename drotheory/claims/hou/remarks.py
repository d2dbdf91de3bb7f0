"""Statements that the paper makes in passing."""

from math import inf
from typing import Any

import numpy as np

from drotheory import verify as v
from drotheory.claims.domains.any_size import NONNEGATIVE, SIZE, simplex
from drotheory.claims.latex import stated


@stated(
    "Importance weights are unbiased",
    "printed",
    r"""Let the $z_i$ be drawn from $P_{\lambda_0}$, which is positive wherever $P_\lambda$ is. Then
    $$\E\left[\frac{1}{m} \sum_{i=1}^m \frac{P_\lambda(z_i)}{P_{\lambda_0}(z_i)} \ell(z_i,
    \theta)\right] = \E_{P_\lambda} \ell(z, \theta).$$""",
)
@v.claim(
    "importance-weights.unbiased",
    m=SIZE,
    k=SIZE,
    source=simplex,
    target=simplex,
    losses=lambda k: v.vectors(k, -inf, inf),
    expect="proved",
    budget=400,
)
def importance_weights(m: int, k: int, source: Any, target: Any, losses: Any) -> Any:
    """The introduction's reweighted loss is unbiased for the loss under the other law."""
    v.assume(all((source > 0) | (target == 0)))  # footnote 1
    ratios = target / np.where(source > 0, source, 1)  # an atom of mass 0 is never drawn
    S = v.iid(v.law(range(k), source), m)
    return v.eq(v.E(S, lambda s: (ratios[s] * losses[s]).mean()), target @ losses)


@stated(
    "Weight decay bounds the norm",
    "printed",
    r"""If $f \ge 0$, $\lambda > 0$ and $f(\theta) + \lambda \|\theta\|_2^2 \le f(0)$, then
    $$\|\theta\|_2 \le \sqrt{\frac{f(0)}{\lambda}}.$$""",
)
@v.claim(
    "weight-decay.norm",
    d=SIZE,
    theta=lambda d: v.vectors(d, -inf, inf),
    decay=NONNEGATIVE,
    f=NONNEGATIVE,
    f_at_0=NONNEGATIVE,
    expect="proved",
    budget=6000,
)
def weight_decay(theta: Any, decay: Any, f: Any, f_at_0: Any) -> Any:
    """Footnote 3: ‖θ‖₂ ≤ √(f(0)/λ), if f ≥ 0 and the objective is no higher than at 0."""
    v.assume(decay > 0 and f + decay * (theta @ theta) <= f_at_0)
    return v.le(np.linalg.norm(theta), v.sqrt(f_at_0 / decay))
