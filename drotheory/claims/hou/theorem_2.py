"""Theorem 2: the robust loss where SGD settles.

The ball has radius B and, with no loss of generality, centre 0. The theorem speaks of finitely many
of its points: θ, and the minima of the batches and of the mean. So any H of them stand for it, with
a row of `theta` and of `losses` for each.
"""

from typing import Any

import numpy as np
from numpy.linalg import norm

import drotheory as dro
from drotheory import verify as v
from drotheory.claims.domains.any_size import NONNEGATIVE, SIZE
from drotheory.claims.domains.members import points
from drotheory.claims.latex import stated
from drotheory.simulate.batches import every_batch
from drotheory.simulate.descent import random_batches, sgd
from drotheory.simulate.quadratics import Quadratics

BALL = {
    "m": SIZE,
    "k": lambda m: v.integers(1, m),
    "d": SIZE,
    "H": SIZE,
    "B": NONNEGATIVE,
    "theta": lambda H, d, B: v.matrices(H, d, -B, B),
    "losses": lambda H, m: v.matrices(H, m, 0, 1),
    "L": NONNEGATIVE,
    "delta": v.reals(-1, 1),  # a difference of two losses
}


def across_the_ball(P: Any, theta: Any, losses: Any, B: Any, L: Any, delta: Any) -> Any:
    """Assume what both forms do, and give the least mean loss + 2LB + δ."""
    least, distances = losses.mean(axis=1).min(), norm(theta[:, None] - theta, axis=2)
    v.assume(all(norm(theta, axis=1) <= B))
    v.assume((losses[:, None] - losses <= L * distances[:, :, None]).all())
    v.assume(v.forall(points(P), lambda p: v.le((losses @ p).min(), least + delta)))
    v.step(v.le(distances, 2 * B))
    v.step(v.le(losses[:, None] - losses, 2 * L * B))
    v.step(v.forall(points(P), lambda p: v.le((losses @ p)[:, None] - losses @ p, 2 * L * B)))
    v.step(v.forall(points(P), lambda p: v.le(losses @ p, (losses @ p).min() + 2 * L * B)))
    v.step(v.forall(points(P), lambda p: v.le(losses @ p, least + 2 * L * B + delta)))
    v.step(v.le(dro.robust_loss(losses, P), least + 2 * L * B + delta))
    return least + 2 * L * B + delta


@stated(
    "Theorem 2",
    "printed",
    r"""Let the losses be $L$-Lipschitz, and let each batch's least loss on $\mathcal{B}$ be at most
    $\delta$ above the least mean loss. For any $\mu, \eta > 0$ and $\theta \in \mathcal{B}$,
    $$\hat{R}_{S,\P(k)}(\theta) \le \min_{\theta' \in \mathcal{B}} \hat{R}_{S,p_0}(\theta') +
    \frac{2B^2}{\mu\eta^2} + 2LB + \delta.$$
    The paper also assumes that SGD stays in $\mathcal{B}$ for ever, and that each batch's loss is
    $\mu$-strongly convex. Neither is needed.""",
)
@v.claim("theorem-2", **BALL, mu=NONNEGATIVE, eta=NONNEGATIVE, expect="proved", budget=3000)
def theorem_2(
    m: int, k: int, theta: Any, losses: Any, B: Any, L: Any, delta: Any, mu: Any, eta: Any
) -> Any:
    """Where SGD settles, robust loss ≤ least mean loss + 2B²/(μη²) + 2LB + δ."""
    v.assume(mu > 0 and eta > 0)
    P = dro.TopK(m, k)
    bound = across_the_ball(P, theta, losses, B, L, delta) + 2 * B**2 / (mu * eta**2)
    return v.le(dro.robust_loss(losses, P), bound, trivial=1)


@stated(
    "Theorem 2, with no SGD",
    "ours",
    r"""Let the losses be $L$-Lipschitz, and let each batch's least loss on $\mathcal{B}$ be at most
    $\delta$ above the least mean loss. With no convexity, for $\theta \in \mathcal{B}$,
    $$\hat{R}_{S,\P(k)}(\theta) \le \min_{\theta' \in \mathcal{B}} \hat{R}_{S,p_0}(\theta') + 2LB +
    \delta.$$""",
)
@v.claim("theorem-2.sharper", **BALL, expect="proved", budget=3000)
def sharper(m: int, k: int, theta: Any, losses: Any, B: Any, L: Any, delta: Any) -> Any:
    """Ours: robust loss ≤ least mean loss + 2LB + δ, with no SGD and no convexity."""
    P = dro.TopK(m, k)
    bound = across_the_ball(P, theta, losses, B, L, delta)
    return v.le(dro.robust_loss(losses, P), bound, trivial=1)


@stated(
    "Theorem 2's gradient bound, on a finite run",
    "variant",
    r"""Let $\mathcal{B}$ hold each batch's minimum, and the points $\theta_0, \ldots, \theta_T$ of
    a run of SGD. Then for $t < T$ and every $p \in \P(k)$,
    $$\|\nabla \hat{R}_{S,p}(\theta_t)\|_2^2 \le \frac{4B^2}{\eta^2}.$$""",
)
@v.claim(
    "theorem-2.finite-run",
    m=v.integers(2, 8),
    k=lambda m: v.integers(1, m),
    d=v.integers(1, 3),
    curvatures=lambda m: v.vectors(m, 0.01, 1),
    centres=lambda m, d: v.matrices(m, d, -12, 12),
    floors=lambda m: v.vectors(m, 0, 1),
    problem=v.derived(lambda curvatures, centres, floors: Quadratics(curvatures, centres, floors)),
    start=lambda d: v.vectors(d, -1, 1),
    seed=v.integers(0, 1000),
    T=v.integers(1, 50),
    step=v.reals(0.001, 12),
    expect="refuted",
    repair="It bounds only the batches that were drawn, each where it was drawn. Theorem 2 is "
    "about an endless run, which draws them all. An audit must measure the other batches itself.",
    budget=400,
)
def finite_run(
    m: int, k: int, problem: Quadratics, start: Any, seed: int, T: int, step: Any
) -> Any:
    """A finite run that stays in the ball bounds the gradient of every batch by 2B/η.

    The losses are hᵢ/2 · ‖θ − aᵢ‖² + bᵢ, and `step` is η times the greatest curvature of a batch.
    The ball is the least that holds the run and each batch's minimum. The gradients are taken at
    the points from which SGD took a step. Both sides are squared, which keeps them rational, and
    the losses are left unscaled, since that would divide both sides alike.
    """
    batches = problem.means(every_batch(m, k))
    eta = step / batches.curvatures.max()
    schedule = random_batches(m, k, steps=T, runs=1, seed=seed)
    run = np.vstack([start, *sgd(problem, start[None], schedule, eta)])
    B_squared = (np.vstack([run, batches.centres]) ** 2).sum(axis=-1).max()
    return v.le((batches.gradients(run[:-1]) ** 2).sum(axis=-1).max(), 4 * B_squared / eta**2)
