"""Corollary 1: the rate of WSGD(q, r) on strongly convex, Lipschitz losses.

No loss is both on all of ℝᵈ, so Θ is the unit ball and each step is projected onto it, as in
Shamir and Zhang. The losses are hᵢ/2 · ‖θ − aᵢ‖² + bᵢ, scaled down to [0, 1] on Θ, and L and μ are
the best constants that they allow. `run` says how the expectation is taken:

- "full batch": B = m, so there is one path. Exact, on a line and with one curvature.
- "every path": the mean over all sequences of batches, where they are few. Exact, likewise.
- "sampled": a lower confidence bound from many runs, with the optimum from cvxpy. Numerical.
"""

from collections import deque
from itertools import product
from math import comb
from typing import Any

import numpy as np

import drotheory as dro
from drotheory import bounds
from drotheory import verify as v
from drotheory.claims.hou.appendix_c import v_of
from drotheory.claims.latex import stated
from drotheory.simulate.batches import every_batch
from drotheory.simulate.descent import random_batches, wsgd
from drotheory.simulate.line import full_batch_wsgd, least_robust_loss
from drotheory.simulate.optimum import robust_optimum
from drotheory.simulate.quadratics import Quadratics, project
from drotheory.weights.wsgd import light_count

MOST_PATHS, RUNS = 100, 32
#: For one sampled case. A million of them stay within the engine's 10⁻⁶.
FALSE_ALARM = 1e-12


def _batch_size(m: int, run: str) -> Any:
    """integers(1, m); m for a full batch"""
    return v.choices(m) if run == "full batch" else v.integers(1, m)


def _steps(m: int, B: int, run: str) -> Any:
    """integers from 2: to 20,000 for a full batch, to 500 sampled, or for up to 100 paths"""
    if run == "every path":
        return v.integers(2, max(T for T in range(9) if comb(m, B) ** T <= MOST_PATHS))
    return v.integers(2, 20_000 if run == "full batch" else 500)


def _dimension(run: str) -> Any:
    """integers(1, 3) if sampled, else 1"""
    return v.integers(1, 3) if run == "sampled" else v.choices(1)


def _curvatures(m: int, run: str) -> Any:
    """vectors(m, 0.01, 1) if sampled, else one curvature for all"""
    return v.vectors(m if run == "sampled" else 1, 0.01, 1)


def _problem(m: int, curvatures: Any, centres: Any, floors: Any) -> Quadratics:
    return Quadratics(np.resize(curvatures, m), centres, floors).in_unit_range(1)


WSGD = {
    "m": v.integers(2, 8),
    "run": v.choices("full batch", "every path", "sampled"),
    "B": _batch_size,
    "T": _steps,
    "q": v.reals(0, 1),
    "d": _dimension,
    "curvatures": _curvatures,
    "centres": lambda m, d: v.matrices(m, d, -2, 2),
    "floors": lambda m: v.vectors(m, 0, 1),
    "start": lambda d: v.vectors(d, -1, 1),
    "problem": v.derived(_problem),
    "tolerance": lambda run: 1e-7 if run == "sampled" else None,
}


def exact_gap(problem: Quadratics, P: Any, start: Any, B: int, T: int, q: Any, r: Any) -> Any:
    if P.m == B:
        ends = np.array([[full_batch_wsgd(problem, start[0], T, q, r)]])
    else:
        paths = np.array(list(product(every_batch(P.m, B), repeat=T)))
        *_, ends = wsgd(problem, start, paths.swapaxes(0, 1), q, r)
    robust = dro.robust_loss(problem.losses(ends), P)
    return robust.sum() / len(robust) - least_robust_loss(problem, P)


def sampled_gap(problem: Quadratics, P: Any, start: Any, B: int, T: int, q: Any, r: Any) -> Any:
    """At most the expected gap, but for a chance of FALSE_ALARM.

    The product of n independent gaps has mean E[gap]ⁿ, so Markov's inequality applies to it. The
    case is its own seed, which keeps the search from tuning itself to one set of batches.
    """
    case = [B, T, q, r, start, problem.curvatures, problem.centres.ravel(), problem.floors]
    schedule = random_batches(P.m, B, steps=T, runs=RUNS, seed=np.hstack(case).view(np.uint32))
    (ends,) = deque(wsgd(problem, start, schedule, q, r), maxlen=1)
    least = dro.robust_loss(problem.losses(robust_optimum(problem, P)), P)
    gaps = np.maximum(dro.robust_loss(problem.losses(ends), P) - least, 0)
    return FALSE_ALARM ** (1 / RUNS) * np.prod(gaps ** (1 / RUNS))


def rate(m: int, run: str, B: int, T: int, q: Any, r: Any, problem: Quadratics, start: Any) -> Any:
    """Strong convexity alone keeps the gap within L²/(2μ), which is the trivial bound."""
    v.assume(r > 0 or light_count(B, q) < B)  # W > 0
    P = dro.Permutahedron(v_of(m, B, q, r))
    L, mu = problem.lipschitz(1), problem.curvatures.min()
    if run == "sampled":
        gap = sampled_gap(problem, P, project(start, 1), B, T, q, r)
        bound = bounds.corollary_1(T, lipschitz=L, mu=mu, r=r, form="printed")
        return v.le(gap, bound.value, trivial=bound.trivial)
    gap = exact_gap(problem, P, start, B, T, q, r)
    return v.le(gap, 17 * L**2 * (1 + v.log(T)) / (mu * T), trivial=L**2 / (2 * mu))


@stated(
    "Corollary 1",
    "printed",
    r"""For $r \ge 0$ and $W > 0$, with steps $\eta_t = 1/(\mu t)$ and any $T > 1$,
    $$\E[\robust(\theta_T) - \hat{R}^*] \le \frac{17 L^2 (1 + \log T)}{\mu T}.$$""",
)
@v.claim(
    "corollary-1",
    **WSGD,
    r=v.reals(0, 3),
    expect="refuted",
    repair="It holds for 0 ≤ r ≤ 1 and W > 0 (corollary-1.repaired). For r > 1 the small losses "
    "get the large weights, so WSGD descends on the best case over P(v). The gap need not close.",
    budget=400,
)
def corollary_1(
    m: int, run: str, B: int, T: int, q: Any, r: Any, problem: Quadratics, start: Any
) -> Any:
    """For r ≥ 0 and η_t = 1/(μt), WSGD's expected gap is at most 17L²(1 + log T)/(μT)."""
    return rate(m, run, B, T, q, r, problem, start)


@stated(
    "Corollary 1, for r ≤ 1",
    "repaired",
    r"""For $0 \le r \le 1$ and $W > 0$, with steps $\eta_t = 1/(\mu t)$ and any $T > 1$,
    $$\E[\robust(\theta_T) - \hat{R}^*] \le \frac{17 L^2 (1 + \log T)}{\mu T}.$$""",
)
@v.claim("corollary-1.repaired", **WSGD, r=v.reals(0, 1), budget=300)
def repaired(
    m: int, run: str, B: int, T: int, q: Any, r: Any, problem: Quadratics, start: Any
) -> Any:
    """That rate holds for 0 ≤ r ≤ 1 and W > 0, projected onto a bounded convex set."""
    return rate(m, run, B, T, q, r, problem, start)
