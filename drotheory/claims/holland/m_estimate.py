"""Holland and Ikeda's deviation bound for the M-estimate, which minimises Σ ρ((xᵢ − θ)/s).

The scale is the slides' own, s² = σ²n/ln(2/δ). No root is ever computed: ψ = ρ′ does not decrease,
so the estimate lies above t exactly when Σ ψ((xᵢ − t)/s) > 0.
"""

from typing import Any

import numpy as np

from drotheory import verify as v
from drotheory.bounds.deviation import LEAST_DRAWS
from drotheory.claims.domains.tallies import SAMPLE, moments, probability, tallies
from drotheory.claims.latex import stated

#: Each is ρ's derivative from the left, in functions that the engine can enclose. Where |u| has
#: an interval of minimisers, a sample then counts only if all of them are too far.
PSI = {
    "square": lambda u: u,
    "absolute": lambda u: np.where(u > 0, 1, -1),
    "logcosh": np.tanh,
    "catoni": lambda u: np.where(u > 0, 1, -1) * np.log1p(abs(u) + u * u / 2),
    "gudermannian": lambda u: 2 * np.arctan(np.tanh(u / 2)),
    "pseudo-huber": lambda u: u / np.sqrt(1 + u * u),
}
PICTURED = ("logcosh", "square", "absolute")


def beyond(rho: str, points: Any, counts: Any, s: Any, centre: Any, radius: Any) -> Any:
    """For each row of counts, whether its M-estimate is further than `radius` from `centre`.

    `s` is one scale, or a column with one for each row.
    """
    psi: Any = PSI[rho]
    far = np.zeros(len(counts), dtype=bool)
    for side in (1, -1):
        excess = side * (points - centre) - radius
        if (excess > 0).any():  # else no term of the sum is positive
            far |= (counts * psi(excess / s)).sum(axis=1) > 0
    return far


def sample_deviations(points: Any, counts: Any, n: int) -> Any:
    """A column of standard deviations, with 1 for a constant sample, on which s has no effect."""
    # A sum over pairs is exactly 0 on a constant sample, in floats too.
    squares = (counts @ (points[:, None] - points) ** 2 * counts).sum(axis=1, keepdims=True)
    return v.sqrt(np.where(squares > 0, squares / (2 * n * n), 1))


def failure(rho: str, n: int, points: Any, law: Any, delta: Any, *, known: bool) -> Any:
    """The probability that the estimate is off by more than the bound, against δ."""
    mean, sigma = moments(points, law)
    counts = tallies(len(law), n)
    deviation = sigma if known else sample_deviations(points, counts, n)
    s = deviation * v.sqrt(n / (v.log(2) - v.log(delta)))
    radius = 2 * sigma * v.sqrt(-2 * v.log(delta) / n)
    return v.le(probability(law, n, beyond(rho, points, counts, s, mean, radius)), delta)


@stated(
    "The M-estimate's deviation",
    "printed",
    r"""For $\rho(u)$ equal to $u^2/2$, $|u|$ or $\log \cosh u$, with probability at least $1 -
    \delta$,
    $$|\hat{x}_M - \E x| \le 2\sigma \sqrt{\frac{2 \log(1/\delta)}{n}}.$$""",
)
@v.claim(
    "m-estimate.bound",
    rho=v.choices(*PICTURED),
    **SAMPLE,
    delta=v.reals(0, 1),
    expect="refuted",
    repair="Ask for δ ≤ ½ and n ≥ 4.5 ln(2/δ), and take log cosh with the true variance in its "
    "scale (m-estimate.bound.repaired). No n saves u²/2 or |u|.",
    budget=2000,
)
def bound(rho: str, n: int, points: Any, law: Any, delta: Any) -> Any:
    """For each ρ pictured, the M-estimate is within 2σ√(2 ln(1/δ)/n) with probability 1 − δ."""
    v.assume(0 < delta < 1)
    return failure(rho, n, points, law, delta, known=True)


REPAIR = {"rho": v.choices(*LEAST_DRAWS), **SAMPLE, "delta": v.reals(0, 0.5)}


def assume_enough_draws(rho: str, n: int, delta: Any) -> None:
    v.assume(delta > 0 and n >= LEAST_DRAWS[rho] * (v.log(2) - v.log(delta)))


@stated(
    "The deviation, repaired",
    "repaired",
    r"""Let $\delta \le 1/2$ and $n \ge c \log(2/\delta)$, with a constant $c$ for each $\rho$, and
    the true variance in $s$. Then with probability at least $1 - \delta$,
    $$|\hat{x}_M - \E x| \le 2\sigma \sqrt{\frac{2 \log(1/\delta)}{n}}.$$""",
)
@v.claim("m-estimate.bound.repaired", **REPAIR, budget=6000)
def repaired(rho: str, n: int, points: Any, law: Any, delta: Any) -> Any:
    """That bound holds with the true variance in the scale, δ ≤ ½ and n ≥ c·ln(2/δ).

    c is 4 for Catoni's ρ and the Gudermannian, 4.5 for log cosh and 5.2 for pseudo-Huber.
    """
    assume_enough_draws(rho, n, delta)
    return failure(rho, n, points, law, delta, known=True)


@stated(
    "The deviation, with the sample variance",
    "variant",
    r"""Let $\delta \le 1/2$ and $n \ge c \log(2/\delta)$, as in the repaired bound, but with the
    sample variance in $s$. Then with probability at least $1 - \delta$,
    $$|\hat{x}_M - \E x| \le 2\sigma \sqrt{\frac{2 \log(1/\delta)}{n}}.$$""",
)
@v.claim(
    "m-estimate.sample-variance",
    **REPAIR,
    expect="refuted",
    repair="The scale needs the true variance (m-estimate.bound.repaired). One outlier inflates "
    "the sample variance, and the scale then grows too wide to damp it.",
    budget=5000,
)
def sample_variance(rho: str, n: int, points: Any, law: Any, delta: Any) -> Any:
    """The repaired bound still holds with the sample variance in the scale."""
    assume_enough_draws(rho, n, delta)
    return failure(rho, n, points, law, delta, known=False)
