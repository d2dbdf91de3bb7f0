"""Holland and Ikeda on the plain mean: sub-Gaussian on normal data, and no better than Chebyshev's
bound on some others.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory import verify as v
from drotheory.claims.domains.any_size import SIZE
from drotheory.claims.domains.tallies import probability
from drotheory.claims.latex import stated
from drotheory.claims.others.classics import ANY_LAW, variance


@stated(
    "The mean of normal data",
    "printed",
    r"""If $x$ is normal, then with probability at least $1 - \delta$,
    $$|\bar{x} - \E x| \le \sigma \sqrt{\frac{2 \log(1/\delta)}{n}}.$$""",
)
@v.claim(
    "mean.gaussian",
    n=v.integers(1, 10**9),
    sigma=v.reals(0, 1000),
    delta=v.reals(0, 1),
    budget=1500,
)
def gaussian(n: int, sigma: Any, delta: Any) -> Any:
    """On normal data, |x̄ − E x| ≤ σ√(2 ln(1/δ)/n) with probability 1 − δ."""
    v.assume(sigma > 0 and 0 < delta < 1)
    radius = sigma * v.sqrt(-2 * v.log(delta) / n)
    return v.le(math.erfc(radius / sigma * v.sqrt(n) / v.sqrt(2)), delta)


@stated(
    "Chebyshev's bound",
    "printed",
    r"""If $\sigma^2$ is finite, then with probability at least $1 - \delta$,
    $$|\bar{x} - \E x| \le \frac{\sigma}{\sqrt{n\delta}}.$$""",
)
@v.claim("mean.chebyshev", X=ANY_LAW, n=SIZE, delta=v.reals(0, 1), expect="proved")
def chebyshev(X: Any, n: int, delta: Any) -> Any:
    """With a finite variance, |x̄ − E x| ≤ σ/√(nδ) with probability 1 − δ."""
    v.assume(delta > 0)
    mean, radius = v.E(X), v.sqrt(variance(X)) / v.sqrt(n * delta)
    return v.ge(v.Pr(v.iid(X, n), lambda s: abs(s.mean() - mean) <= radius), 1 - delta)


def unbalanced(j: int) -> Fraction:
    """The chance that j random signs do not sum to 0."""
    return 1 - Fraction(0 if j % 2 else math.comb(j, j // 2), 2**j)


MOST_DRAWS = 300
UNBALANCED = np.array([unbalanced(j) for j in range(MOST_DRAWS + 1)])


@stated(
    "Catoni's lower bound",
    "printed",
    r"""For $\delta \le 1/e$, some law has, with probability at least $\delta$,
    $$|\bar{x} - \E x| \ge \frac{\sigma}{\sqrt{n\delta}} {\left(1 -
    \frac{e\delta}{n}\right)}^{(n-1)/2}.$$""",
)
@v.claim("mean.catoni-lower", n=v.integers(1, MOST_DRAWS), delta=v.reals(0, 1), budget=600)
def catoni_lower(n: int, delta: Any) -> Any:
    """For δ ≤ 1/e, some law has |x̄ − E x| ≥ η = σ(1 − eδ/n)^((n−1)/2)/√(nδ) with probability δ.

    It puts mass σ²/(2n²η²) on each of ±nη and the rest on 0, so its variance is σ². Then x̄ is a
    whole multiple of η, and is at least η away unless the signs drawn cancel.
    """
    v.assume(delta > 0 and v.exp(1) * delta <= 1)
    mass = delta / (n * (1 - v.exp(1) * delta / n) ** (n - 1))  # σ²/(nη)²
    law = np.array([1 - mass, mass])
    far = probability(law, n, UNBALANCED[: n + 1].astype(law.dtype))
    return [v.le(delta, far), v.le(mass, 1)]
