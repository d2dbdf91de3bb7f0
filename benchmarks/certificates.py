"""How far `held_out` lies above the true CVaR, beside two peers that are written out here.

Each population is finite, so the truth is exact. Slack is the mean of bound − truth over samples.
"""

import math
import time
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, logsumexp
from scipy.stats import norm, poisson
from sklearn.datasets import load_diabetes, load_digits
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict

import drotheory as dro
from drotheory import bounds
from drotheory.bounds import bands

DELTA, LEVELS, SAMPLES = 0.05, (1, 0.5, 0.25, 0.1, 0.03, 0.01), 40


def populations():
    """Each name's equally likely losses, and the top of their range."""
    X, y = load_digits(return_X_y=True)
    p = cross_val_predict(LogisticRegression(C=0.1), X / 16, y, method="predict_proba")
    X, z = load_diabetes(return_X_y=True)
    residuals = (z - cross_val_predict(LinearRegression(), X, z)) / z.std()
    grid = (np.arange(10_000) + 0.5) / 10_000
    return {
        "cross-entropy": (np.minimum(-np.log(p[np.arange(len(y)), y]), 10), 10),
        "0-1 error": (1.0 * (p.argmax(1) != y), 1),
        "squared error": (np.minimum(residuals**2, 10), 10),
        "log-normal": (np.minimum(np.exp(norm.ppf(grid)), 20), 20),
        "uniform": (grid, 1),
        "fair coin": (np.array([0.0, 1.0]), 1),
    }


def miss(band):
    """Pr[for some i, the (i + 1)-th least of m uniform draws is above band[i]], by recursion."""
    m = len(band)
    counts = np.eye(1, m + 1)[0]  # of a Poisson process, which is then held to m points in all
    steps = poisson.pmf(np.arange(80), m * np.diff(band, prepend=0)[:, None])
    for i, step in enumerate(steps):
        likely = counts[i : i + 12 * math.isqrt(m) + 100]
        likely[:] = np.convolve(likely, step)[: len(likely)]
        counts[i] = 0
    return 1 - counts[m] * math.exp(-m * (1 - band[-1])) / poisson.pmf(m, m)


@cache
def berk_jones(m, delta=DELTA):
    """One-sided, with equal levels at every rank, calibrated so that it fails with chance δ."""
    i = np.arange(1, m + 1)

    def band(log_level):
        return betaincinv(i, m + 1 - i, -math.expm1(log_level))

    return band(
        brentq(lambda x: miss(band(x)) - delta, math.log(delta / 200), math.log(delta), xtol=1e-3)
    )


def by_berk_jones(x, alpha, top):
    steps = np.diff(np.sort(x), prepend=0, append=top)[::-1]
    return steps @ np.minimum(np.append(berk_jones(len(x)), 1) / alpha, 1)


def by_split_betting(x, alpha, top):
    """The threshold from a tenth of the sample, and eight fixed bets on the rest."""
    t = np.quantile(x[: len(x) // 10], 1 - alpha)
    if t >= top:
        return top
    y = np.maximum(x[len(x) // 10 :] - t, 0) / (top - t)
    bets = np.array([0.99, 0.9, 0.7, 0.5, 0.3, 0.15, 0.07, 0.03])[:, None]

    def excess(mean):
        wealth = np.log1p(bets * (mean - y) / (1 - mean)).sum(1)
        return logsumexp(wealth) - math.log(8 / DELTA)

    mean = brentq(excess, 0, 1 - 1e-9) if excess(1 - 1e-9) > 0 else 1
    return min(top, t + (top - t) * mean / alpha)


def ours(method):
    def bound(x, alpha, top):
        P = dro.TopK(len(x), alpha * len(x))
        return bounds.held_out(x, P, loss_range=(0, top), delta=DELTA, method=method).value

    return bound


METHODS = {
    "dkw": ours("dkw"),
    "band": ours("band"),
    "Berk–Jones": by_berk_jones,
    "betting": ours("betting"),
    "split betting": by_split_betting,
}


def slacks(m):
    print(f"\nm = {m:,}\n| losses | level | truth | {' | '.join(METHODS)} | band/BJ | bet/split |")
    rng = np.random.default_rng(0)
    for name, (law, top) in populations().items():
        samples = rng.choice(law, (SAMPLES, m))
        for alpha in LEVELS:
            truth = bounds.population_robust_loss(law, dro.TopK(m, alpha * m))
            if truth < top:
                s = [np.mean([f(x, alpha, top) for x in samples]) - truth for f in METHODS.values()]
                cells = (f"{x:.3g}" for x in (alpha, truth, *s, s[1] / s[2], s[3] / s[4]))
                print(f"| {name} | {' | '.join(cells)} |")


def widths():
    """The greatest ratio of widths bounds that of the confidence terms, at any level to ½."""
    print("\n| m | δ | band/BJ, greatest over shares up to ½ | band/DKW at ½ |")
    for m, delta in ((200, DELTA), (2000, 0.2), (2000, DELTA), (2000, 0.001), (20_000, DELTA)):
        shares, peer = np.arange(m) / m, berk_jones(m, delta)
        band, dkw = (
            f(m, -math.log(delta), "upper")[:m] - shares for f in (bands.mixture, bands.dkw)
        )
        ratio = (band / (peer - shares))[peer <= 0.5].max()
        print(f"| {m:,} | {delta} | {ratio:.3f} | {band[m // 2] / dkw[m // 2]:.3f} |")


def seconds(m=10**6):
    x = np.random.default_rng(0).lognormal(-1.5, 1, m).clip(0, 10)
    print(f"\nProcessor seconds at m = {m:,} and level 0.1, on a first call")
    works = {name: lambda name=name: ours(name)(x, 0.1, 10) for name in ("dkw", "band", "betting")}
    for name, work in ({"np.sort": lambda: np.sort(x)} | works).items():
        start = time.process_time()
        work()
        print(f"{name}: {time.process_time() - start:.3f}")


if __name__ == "__main__":
    slacks(2000)
    widths()
    seconds()
