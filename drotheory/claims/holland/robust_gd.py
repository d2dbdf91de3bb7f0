"""Holland and Ikeda's robust gradient descent. Both claims run the library's code, in floats."""

import math
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from drotheory import verify as v
from drotheory.claims.latex import stated
from drotheory.heavytails import robust_mean
from drotheory.heavytails.influence import influence
from drotheory.simulate.regression import Regression, excess_risk

DAMPING = ("logcosh", "catoni", "gudermannian", "pseudo-huber")


@stated(
    "The fixed-point routine converges",
    "variant",
    r"""For an increasing, 1-Lipschitz $\psi$, this iteration converges to the M-estimate:
    $$\theta \leftarrow \theta + \frac{s}{n} \sum_{i=1}^n \psi\left(\frac{x_i -
    \theta}{s}\right).$$""",
)
@v.claim(
    "robust-gd.fixed-point",
    n=v.integers(1, 64),
    rho=v.choices(*DAMPING, "square"),
    x=lambda n: v.vectors(n, -1000, 1000),
    theta=v.reals(-1000, 1000),
    s=v.reals(0.001, 1000),
    delta=v.reals(1e-6, 0.999),
    tolerance=1e-9,
    budget=600,
)
def fixed_point(rho: str, x: Any, theta: Any, s: Any, delta: Any) -> Any:
    """θ ← θ + s·mean ψ((x − θ)/s) converges to the M-estimate, for increasing, 1-Lipschitz ψ.

    From any θ and at any s, a step lowers mean ρ by half the square of mean ψ, so mean ψ tends
    to 0. That can take any number of steps, and the library stops at 2,000. So the whole run is
    made at the slides' scale, and must end where Newton's method does.
    """
    f, u = influence(rho), (x - theta) / s
    step = f.psi(u).mean()
    estimate = partial(robust_mean, x, delta=delta, rho=rho, scale="variance")
    return [
        v.le(f.rho(u - step).mean() + step**2 / 2, f.rho(u).mean()),
        v.eq(estimate(method="fixed-point"), estimate(method="newton")),
    ]


VARIANCES = {
    "normal": 20**2,
    "log-normal": math.expm1(1.75**2) * math.exp(1.75**2),
    "student": 2.1 / 0.1,
    "lomax": 2.1 / (1.1**2 * 0.1),
}
ALPHA, STEPS = 0.5, 14
#: Trials × n × d for one experiment, unless that would leave too few trials.
WORK, FEWEST_TRIALS = 40_000, 24


class Experiment(NamedTuple):
    noise: str
    rho: str
    scale: str
    n: int
    d: int
    delta: float


@lru_cache(maxsize=256)
def risks(e: Experiment, trials: int) -> Any:
    """The excess risk, by step and trial."""
    problem = Regression.draw(e.noise, n=e.n, d=e.d, trials=trials, seed=(e.n, e.d))
    estimator = partial(robust_mean, delta=e.delta, rho=e.rho, scale=e.scale)
    return excess_risk(problem.path(estimator, step=ALPHA, steps=STEPS))


def typical(e: Experiment) -> Any:
    """The median at each step: under heavy tails, a few trials would decide a mean."""
    return np.median(risks(e, max(WORK // (e.n * e.d), FEWEST_TRIALS)), axis=1)


def in_steps(e: Experiment) -> Any:
    risk, t = typical(e), np.arange(1, STEPS + 1)
    return v.le(risk[1:], (1 - ALPHA) ** t * risk[0] + e.d * VARIANCES[e.noise] / e.n)


def in_n(e: Experiment) -> Any:
    # With trials × d = 256, the slope's standard error is 0.045.
    few, many = (risks(e._replace(n=n), 256 // e.d)[-1].mean() for n in (e.n, 16 * e.n))
    return v.le(abs(math.log(many / few, 16) + 1), 0.25)


def in_d(e: Experiment) -> Any:
    return v.le(math.log(typical(e._replace(d=4 * e.d))[-1] / typical(e)[-1], 4), 2.25)


def in_delta(e: Experiment) -> Any:
    return v.le(typical(e._replace(delta=e.delta**2))[-1], 2 * typical(e)[-1])


RATES = {"T": in_steps, "δ": in_delta, "d": in_d, "n": in_n}


def _noise(along: str) -> Any:
    """choices('normal', 'log-normal', 'student', 'lomax'); normal for the slope in n"""
    return v.choices("normal") if along == "n" else v.choices(*VARIANCES)


def _size(along: str) -> Any:
    """integers(64, 512); 64, against 1,024, for the slope in n"""
    return v.choices(64) if along == "n" else v.integers(64, 512)


def _dimension(along: str) -> Any:
    """integers(1, 8); 1 or 2, against 4 or 8, for the slope in d"""
    return v.integers(1, 2 if along == "d" else 8)


@stated(
    "The rate of robust descent",
    "variant",
    r"""The slides bound the excess risk after $T$ steps by
    $$O\left(\frac{d(\log(d/\delta) + d \log n)}{n}\right) + O\left({(1 - \alpha)}^T\right).$$
    With our constants, its median $r_T$ has
    $$r_T \le {(1 - \alpha)}^T r_0 + \frac{d\sigma^2}{n},$$
    and the floor grows no faster with $1/\delta$, $d$ and $1/n$ than the note allows.""",
)
@v.claim(
    "robust-gd.rate",
    along=v.choices(*RATES),
    noise=_noise,
    rho=v.choices(*DAMPING),
    scale=v.choices("variance", "chi"),
    n=_size,
    d=_dimension,
    delta=v.choices(0.01, 0.001, 0.05, 0.5),
    tolerance=1e-9,
    budget=30,
)
def rate(along: str, noise: str, rho: str, scale: str, n: int, d: int, delta: float) -> Any:
    """Robust descent's excess risk falls geometrically in T, to a floor of order 1/n.

    The slides give no constants, so these are ours, on the authors' regression with α = ½ and
    fixed seeds. The median excess risk is at most (1 − α)ᵀ times the first, plus dσ²/n. The floor
    grows no faster than ln(1/δ), and its log-log slope is at most 2.25 in d.

    The mean's slope in n is within 0.25 of −1. That is checked on normal noise alone: under heavy
    tails a mean needs thousands of trials, and the median falls more slowly at these sizes,
    because most small samples miss the tail.
    """
    return RATES[along](Experiment(noise, rho, scale, n, d, delta))
