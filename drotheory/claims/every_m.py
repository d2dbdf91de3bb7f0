"""Statements for every m, reduced by hand: points replace each supremum (see `any_size`).

No machine has checked that reduction, so they count for no theorem.
"""

from math import inf
from typing import Any

from numpy.linalg import norm

from drotheory import verify as v
from drotheory.claims.any_size import (
    NONNEGATIVE,
    REAL,
    SIZE,
    for_every_m,
    nonnegative,
    real,
    signs,
    simplex,
    unit,
)
from drotheory.claims.latex import stated

SETTLED = {
    "p": simplex,
    "theta": real,
    "minimum": real,
    "there": real,
    "slopes": signs,
    "L": NONNEGATIVE,
    "margin": NONNEGATIVE,
    "B": v.derived(lambda theta, minimum, margin: max(norm(theta), norm(minimum)) + margin),
    "least": REAL,
    "room": NONNEGATIVE,
    "delta": v.derived(lambda p, there, least, room: p @ there - least + room),
    "distance": v.derived(lambda theta, minimum: norm(theta - minimum)),
    "here": v.derived(lambda there, slopes, L, distance: there + slopes * L * distance),
}


@stated(
    "Theorem 2, with no SGD, for every m",
    "ours",
    r"""For every $m$, $k$ and dimension, let the losses be $L$-Lipschitz, and let each batch's
    least loss on $\mathcal{B}$ be at most $\delta$ above the least mean loss. For $\theta \in
    \mathcal{B}$,
    $$\hat{R}_{S,\P(k)}(\theta) \le \min_{\theta' \in \mathcal{B}} \hat{R}_{S,p_0}(\theta') + 2LB +
    \delta.$$""",
)
@for_every_m("theorem-2.sharper.every-m", **SETTLED)
def theorem_2_sharper(
    p: Any, here: Any, slopes: Any, distance: Any, L: Any, B: Any, least: Any, delta: Any
) -> Any:
    """Ours: for every m, k and dimension, robust loss ≤ least mean loss + 2LB + δ.

    `p` is the worst batch at θ, and `there` holds the losses at that batch's `minimum`. On the way
    to θ, each changes at a mean rate of its `slopes` times L. The ball has its centre at 0. One
    length serves for the sample and for θ, since zeros pad the shorter.
    """
    return [v.le(distance, 2 * B), v.le(p @ slopes, 1), v.le(p @ here, least + 2 * L * B + delta)]


@stated(
    "Theorem 2, for every m",
    "printed",
    r"""For every $m$, $k$ and dimension, let the losses be $L$-Lipschitz, and let each batch's
    least loss on $\mathcal{B}$ be at most $\delta$ above the least mean loss. For any $\mu, \eta >
    0$ and $\theta \in \mathcal{B}$,
    $$\hat{R}_{S,\P(k)}(\theta) \le \min_{\theta' \in \mathcal{B}} \hat{R}_{S,p_0}(\theta') +
    \frac{2B^2}{\mu\eta^2} + 2LB + \delta.$$
    The paper's premises on SGD and on convexity are not needed.""",
)
@for_every_m("theorem-2.every-m", **SETTLED, mu=NONNEGATIVE, eta=NONNEGATIVE, budget=500)
def theorem_2(
    p: Any,
    here: Any,
    slopes: Any,
    distance: Any,
    L: Any,
    B: Any,
    least: Any,
    delta: Any,
    mu: Any,
    eta: Any,
) -> Any:
    """For every m, k and dimension, robust loss ≤ least mean loss + 2B²/(μη²) + 2LB + δ.

    The variables are those of theorem-2.sharper.every-m, from which it follows.
    """
    v.assume(mu > 0 and eta > 0)
    steps = theorem_2_sharper(p, here, slopes, distance, L, B, least, delta)
    return [*steps, v.le(p @ here, least + 2 * B**2 / (mu * eta**2) + 2 * L * B + delta)]


@stated(
    "No covering number, for every m",
    "ours",
    r"""For every $m$, any class and any weight set,
    $$\rad(\Theta, \P) \le \rad(\Theta) + \RAD_1(\P).$$""",
)
@for_every_m(
    "theorem-4.direct.every-m",
    n=SIZE,
    p=lambda n: real(n),
    sigma=lambda n: signs(n),
    losses=lambda n: unit(n),
    room=NONNEGATIVE,
    lead=NONNEGATIVE,
)
def direct(n: int, m: int, p: Any, sigma: Any, losses: Any, room: Any, lead: Any) -> Any:
    """Ours: for every m and every set, robust Rad ≤ plain Rad + RAD₁(P).

    The N sign vectors lie end to end, in n = Nm entries. Beside each lie the p and the losses that
    attain its robust supremum. Its plain supremum is at least its value there, and RAD₁(P) is at
    least the distance of its p. `room` and `lead` are the means of what those two have to spare.
    """
    N = n / m
    robust, plain = (sigma * p) @ losses / N, sigma @ losses / m / N + room
    return v.le(robust, plain + norm(p - 1 / m, 1) / N + lead)


@stated(
    "WSGD's gradient is bounded, for every batch size",
    "printed",
    r"""For every $B$ and dimension, if each loss is $L$-Lipschitz and $r \ge 0$, then for every
    unit vector $u$,
    $$u \cdot g_t \le L.$$
    That is, $\|g_t\|_2 \le L$.""",
)
@for_every_m("appendix-c.gradient-bound.every-m", w=nonnegative, slopes=real)
def gradient_bound(w: Any, slopes: Any) -> Any:
    """For every batch size m and dimension, weights ≥ 0 keep WSGD's gradient within L.

    `slopes` holds the losses' derivatives along a unit vector, which L bounds. Along g_t's own
    direction, the left side is its norm.
    """
    v.assume(w.sum() != 0)
    return v.le(w @ slopes / w.sum(), norm(slopes, inf))


@stated(
    "Weight decay, in every dimension",
    "printed",
    r"""In every dimension, if $f \ge 0$ and $f(\theta) + \lambda \|\theta\|_2^2 \le f(0)$, then
    $$\|\theta\|_2 \le \sqrt{f(0)/\lambda}.$$""",
)
@for_every_m(
    "weight-decay.norm.every-m", theta=real, decay=NONNEGATIVE, f=NONNEGATIVE, room=NONNEGATIVE
)
def weight_decay(theta: Any, decay: Any, f: Any, room: Any) -> Any:
    """Footnote 3 in every dimension m: ‖θ‖₂ ≤ √(f(0)/λ)."""
    v.assume(decay > 0)
    f_at_0 = f + decay * (theta @ theta) + room
    return v.le(norm(theta), v.sqrt(f_at_0 / decay))
