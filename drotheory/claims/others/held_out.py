"""Ours: the certificates of `bounds.held_out` fail with probability at most δ.

Each claim computes its bound on every sample from two or three atoms, and sums the probabilities
of those where it is wrong. One case does so for a whole grid of laws, and keeps the worst.
"""

from typing import Any

import numpy as np
from scipy.special import factorial

import drotheory as dro
from drotheory import bounds
from drotheory import verify as v
from drotheory.claims.domains.tallies import tallies
from drotheory.claims.latex import stated

#: A bound can meet the truth at an end of the range, where only rounding parts them.
ROUNDING = 1e-12


def _size(atoms: int) -> Any:
    """integers from 1: to 16 for two atoms, to 4 for three"""
    return v.integers(1, 16 if atoms == 2 else 4)


SAMPLE = {
    "atoms": v.choices(2, 3),
    "m": _size,
    "losses": lambda atoms: v.vectors(atoms, 0, 1),
    "delta": v.reals(0.001, 0.9),
    "tolerance": 1e-9,
}
ANY_VERTEX = {"vertex": lambda m: v.vectors(m, 0, 1, total=1)}
ANY_LEVEL = {"k": lambda m: v.reals(1, m)}


def laws(atoms: int, *, coarse: bool = False) -> Any:
    """A grid on the simplex, with a row for each law."""
    steps = (400 if atoms == 2 else 30) if not coarse else (12 if atoms == 2 else 4)
    return tallies(atoms, steps) / steps


def worst_rate(wrong: Any, grid: Any, m: int) -> float:
    """The greatest probability, over a grid of laws, of the samples with `wrong[law, sample]`."""
    counts = tallies(grid.shape[1], m)
    chances = factorial(m) * (grid[:, None] ** counts / factorial(counts)).prod(axis=2)
    return float((chances * wrong).sum(axis=1).max())


def distorted(losses: Any, P: Any) -> Any:
    """R_g = ∫ g(Pr[ℓ > t]) dt, under each of `laws`."""
    order = np.argsort(-losses)
    survival = np.cumsum(laws(len(losses))[:, order], axis=1)
    if isinstance(P, dro.TopK):
        g = np.minimum(survival * P.m / float(P.k), 1)
    else:
        g = np.interp(survival * P.m, np.arange(P.m + 1), np.cumsum([0, *map(float, P.v)]))
    return g @ -np.diff(losses[order], append=0)


def failure_rate(losses: Any, P: Any, delta: Any, method: Any, side: Any) -> float:
    losses = np.asarray(losses, dtype=float)
    found = [
        bounds.held_out(
            losses.repeat(counts), P, loss_range=(0, 1), delta=delta, method=method, side=side
        ).value
        for counts in tallies(len(losses), P.m)
    ]
    above = distorted(losses, P)[:, None] - found
    return worst_rate((above if side == "upper" else -above) > ROUNDING, laws(len(losses)), P.m)


@stated(
    "The band, from above",
    "ours",
    r"""Let $v \ge 0$, and let $N(t)$ of the sample's losses lie above $t$. Let $u_i$ solve $\sum_d
    w_d \binom{m-i}{d} / \left(\binom{m}{d} (1 - u_i)^d\right) = 1/\delta$, for fixed weights $w_d$
    that sum to 1, with $u_m = 1$. With probability at least $1 - \delta$,
    $$R_g(\theta) \le \int_0^1 g(u_{N(t)}) \, dt.$$""",
)
@v.claim("held-out.band", **SAMPLE, **ANY_VERTEX, budget=50)
def band(losses: Any, vertex: Any, delta: Any) -> Any:
    """Ours: R_g is above the band's upper bound with probability at most δ."""
    return v.le(failure_rate(losses, dro.Permutahedron(vertex), delta, "band", "upper"), delta)


@stated(
    "The band, from below",
    "ours",
    r"""Let $v \ge 0$, with $N(t)$ and $u_i$ as for the band from above. With probability at least
    $1 - \delta$,
    $$R_g(\theta) \ge \int_0^1 g(1 - u_{m - N(t)}) \, dt.$$""",
)
@v.claim("held-out.band.lower", **SAMPLE, **ANY_VERTEX, budget=50)
def band_lower(losses: Any, vertex: Any, delta: Any) -> Any:
    """Ours: R_g is below the band's lower bound with probability at most δ."""
    return v.le(failure_rate(losses, dro.Permutahedron(vertex), delta, "band", "lower"), delta)


@stated(
    "The DKW band, from below",
    "ours",
    r"""Let $v \ge 0$, and let $\hat{F}(t)$ be the share of the sample's losses above $t$. With
    probability at least $1 - \delta$,
    $$R_g(\theta) \ge \int_0^1 g(\max(0, \hat{F}(t) - \varepsilon)) \, dt, \quad \varepsilon =
    \sqrt{\frac{\log \max(1/\delta, 2)}{2m}}.$$""",
)
@v.claim("held-out.dkw.lower", **SAMPLE, **ANY_VERTEX, budget=50)
def dkw_lower(losses: Any, vertex: Any, delta: Any) -> Any:
    """Ours: R_g is below the DKW band's lower bound with probability at most δ."""
    return v.le(failure_rate(losses, dro.Permutahedron(vertex), delta, "dkw", "lower"), delta)


@stated(
    "Betting on CVaR, from above",
    "ours",
    r"""Let $\P = \P(\alpha m)$. Set some examples aside, and choose $t$ and a mixture of poles $a >
    1$ from them alone. Let $W(\mu)$ be the mean, over poles and splits, of
    $$\prod_i \frac{a - \max(\ell_i, t)}{a - t - \alpha (\mu - t)}$$
    over the other examples. With probability at least $1 - \delta$, $R_g(\theta)$ is at most every
    $\mu$ that has $W(\mu) \ge 1/\delta$.""",
)
@v.claim("held-out.betting", **SAMPLE, **ANY_LEVEL, budget=50)
def betting(m: int, losses: Any, k: Any, delta: Any) -> Any:
    """Ours: CVaR is above the bettor's upper bound with probability at most δ."""
    return v.le(failure_rate(losses, dro.TopK(m, k), delta, "betting", "upper"), delta)


@stated(
    "Betting on CVaR, from below",
    "ours",
    r"""Let $\P = \P(\alpha m)$. For each $t$, let $\nu(t)$ be 0 or a $\nu$ at which a fixed mixture
    over $s > 0$ of $\prod_i (s + \max(\ell_i - t, 0)) / (s + \nu)$ is at least $1/\delta$. With
    probability at least $1 - \delta$,
    $$R_g(\theta) \ge \min_t \left( t + \frac{\nu(t)}{\alpha} \right).$$""",
)
@v.claim("held-out.betting.lower", **SAMPLE | {"m": v.integers(1, 4)}, **ANY_LEVEL, budget=28)
def betting_lower(m: int, losses: Any, k: Any, delta: Any) -> Any:
    """Ours: CVaR is below the bettor's lower bound with probability at most δ."""
    return v.le(failure_rate(losses, dro.TopK(m, k), delta, "betting", "lower"), delta)


@stated(
    "The binomial bound",
    "ours",
    r"""Let $v \ge 0$, let every loss be 0 or 1, and let $N$ of the sample's be 1. Let $u$ solve
    $\Pr[\mathrm{Binomial}(m, u) \le N] = \delta$, as in Clopper and Pearson's interval, with $u =
    1$ if $N = m$. With probability at least $1 - \delta$,
    $$R_g(\theta) \le g(u),$$
    and likewise from below.""",
)
@v.claim(
    "held-out.binomial",
    m=v.integers(1, 16),
    delta=SAMPLE["delta"],
    **ANY_VERTEX,
    side=v.choices("upper", "lower"),
    tolerance=1e-9,
    budget=28,
)
def binomial(vertex: Any, side: Any, delta: Any) -> Any:
    """Ours: R_g of 0-1 losses is past the binomial bound with probability at most δ."""
    return v.le(failure_rate([0, 1], dro.Permutahedron(vertex), delta, "binomial", side), delta)


RISKS: dict[str, Any] = {
    "CVaR": dro.CVaR,
    "χ²": dro.ChiSquare,
    "KL": dro.KL,
    "χ² penalty": lambda size: dro.ChiSquare(penalty=size),
    "KL penalty": lambda size: dro.KL(penalty=size),
    "spectral": lambda size: dro.Spectral(lambda u: u**size),
}


@stated(
    "The band, for any risk",
    "ours",
    r"""Let $\rho$ be CVaR, a spectral risk, or a $\chi^2$ or KL ball or penalty. Let $Q$ be the law
    whose survival function is the band from above. With probability at least $1 - \delta$, the
    population's law $D$ has
    $$\rho(D) \le \rho(Q),$$
    and likewise from below.""",
)
@v.claim(
    "held-out.risks",
    **SAMPLE | {"m": v.integers(1, 3)},
    kind=v.choices(*RISKS),
    size=v.reals(0.01, 1),
    side=v.choices("upper", "lower"),
    budget=28,
)
def risks(m: int, losses: Any, kind: str, size: Any, side: Any, delta: Any) -> Any:
    """Ours: the population's risk is past the band's bound with probability at most δ."""
    x, risk, grid = losses.astype(float), RISKS[kind](float(size)), laws(len(losses), coarse=True)
    found = [
        bounds.held_out(x.repeat(counts), risk, loss_range=(0, 1), delta=delta, side=side).value
        for counts in tallies(len(x), m)
    ]
    above = np.array([[dro.robust_loss(x, risk, sample_weight=law)] for law in grid]) - found
    return v.le(worst_rate((above if side == "upper" else -above) > ROUNDING, grid, m), delta)


@stated(
    "Groups",
    "ours",
    r"""Let $D$ be the law of the population mean of a random example's group. Bound each of the $G$
    means seen at the level $\delta / (2G)$. Let $Q$ be the law of the band from above at the level
    $\delta / 2$, on those bounds in place of the losses. With probability at least $1 - \delta$,
    $$\mathrm{CVaR}_\alpha(D) \le \mathrm{CVaR}_\alpha(Q),$$
    and likewise from below.""",
)
@v.claim(
    "held-out.groups",
    **SAMPLE | {"atoms": v.choices(3), "m": v.integers(1, 3)},
    alpha=v.reals(0.01, 1),
    side=v.choices("upper", "lower"),
    budget=28,
)
def groups(m: int, losses: Any, alpha: Any, side: Any, delta: Any) -> Any:
    """Ours: CVaR of the groups' means is past its bound with probability at most δ.

    The first two atoms are one group, and the third is another. A sample may miss either.
    """
    x, alpha, labels, grid = losses.astype(float), float(alpha), np.array([0, 0, 1]), laws(3)
    options: dict[str, Any] = {"loss_range": (0, 1), "delta": delta, "side": side}
    found = [
        bounds.held_out(x.repeat(n), dro.CVaR(alpha), groups=labels.repeat(n), **options).value
        for n in tallies(3, m)
    ]
    share = grid[:, :2].sum(axis=1)
    mean = grid[:, :2] @ x[:2] / np.where(share > 0, share, 1)
    worse = np.minimum(np.where(mean > x[2], share, 1 - share) / alpha, 1)
    above = (np.minimum(mean, x[2]) + worse * abs(mean - x[2]))[:, None] - found
    return v.le(worst_rate((above if side == "upper" else -above) > ROUNDING, grid, m), delta)


@stated(
    "The difference of two hypotheses",
    "ours",
    r"""Let $U$ and $L$ be upper and lower bounds on CVaR, each at the level $\delta / 6$. With
    probability at least $1 - \delta$, two losses $a$ and $b$ have
    $$R_g(a) - R_g(b) \le \min(U(a) - L(b), U(a - b)),$$
    and the same with $a$ and $b$ exchanged.""",
)
@v.claim(
    "held-out.difference",
    **SAMPLE | {"atoms": v.choices(2), "m": v.integers(1, 2)},
    **ANY_LEVEL,
    others=v.vectors(2, 0, 1),
    budget=28,
)
def difference(m: int, losses: Any, others: Any, k: Any, delta: Any) -> Any:
    """Ours: the exact interval misses the difference of two CVaRs with probability at most δ."""
    a, b, P = losses.astype(float), others.astype(float), dro.TopK(m, k)
    found = [
        bounds.compare(a.repeat(n), b.repeat(n), P, loss_range=(0, 1), delta=delta)
        for n in tallies(2, m)
    ]
    low, high = np.array([(each.low, each.high) for each in found]).T
    truth = (distorted(a, P) - distorted(b, P))[:, None]
    return v.le(worst_rate(np.maximum(low - truth, truth - high) > ROUNDING, laws(2), m), delta)
