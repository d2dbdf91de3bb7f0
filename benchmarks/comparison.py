"""How often the 95% intervals of `compare` miss, and how wide they are, on hard laws.

Each population is finite, so the truth is exact. `comparison.py SAMPLES PATTERN` picks rows.
"""

import re
import sys

import numpy as np

import drotheory as dro
from drotheory import bounds

N = 200_000
MEAN, WORST = dro.CVaR(1), dro.CVaR(0)


def cases():
    """Each name's two rows of equally likely losses, the risk, m and the groups."""
    rng = np.random.default_rng(0)
    z, u, row = rng.normal(size=(2, N)), rng.random((2, N)), np.arange(N)
    near = np.array([z[0], 0.9 * z[0] + 0.44 * z[1]])
    skewed, wild = np.exp(near * [[1], [0.8]]), np.exp(z * [[2], [0.5]])
    apart = np.array([np.where(row % 50 == 0, np.exp(1.5 * z[0]), u[0]), u[1]])

    def errors(first, second, groups=1):
        """Independent errors, at just these rates in each group."""
        ranks = rng.permuted(np.tile(np.arange(N // groups)[:, None], (2, 1, groups)), axis=1)
        rates = np.array([np.broadcast_to(x, groups) for x in (first, second)])[:, None]
        return 1.0 * (ranks < rates * (N // groups)).reshape(2, N)

    def one_bad(groups):
        return errors(0.2, np.where(np.arange(groups) == 0, 0.22, 0.05), groups)

    return {
        "errors of 2% and 1%": (errors(0.02, 0.01), MEAN, 50, None),
        "errors of 20% and 15%": (errors(0.2, 0.15), MEAN, 1000, None),
        "errors of 20%, at the kink, and 10%": (errors(0.2, 0.1), dro.CVaR(0.2), 1000, None),
        "normal": (near, MEAN, 1000, None),
        "normal, few": (near * [[2], [1]], MEAN, 15, None),
        "log-normal": (skewed, dro.CVaR(0.1), 1000, None),
        "log-normal, tail of 10": (skewed, dro.CVaR(0.02), 500, None),
        "log-normal, tail of 2": (skewed, dro.CVaR(0.002), 1000, None),
        "log-normal, χ²": (skewed, dro.ChiSquare(0.5), 300, None),
        "log-normal, KL": (skewed, dro.KL(0.1), 300, None),
        "log-normal, χ² penalty": (skewed, dro.ChiSquare(penalty=10), 300, None),
        "log-normal, many": (skewed, dro.CVaR(0.1), 50_000, None),
        "uniform, KL": (u * [[1], [0.9]], dro.KL(0.1), 300, None),
        "log-normal, σ = 2": (wild, MEAN, 50, None),
        "Pareto, index 1.5": (u ** [[-1 / 1.5], [-1 / 4]], dro.CVaR(0.1), 200, None),
        "50 tied groups, against one bad": (one_bad(50), WORST, 5000, row % 50),
        "50 tied groups, the worst fifth": (one_bad(50), dro.CVaR(0.2), 1000, row % 50),
        "2 tied groups, against one bad": (one_bad(2), WORST, 2000, row % 2),
        "500 tied groups of about 1": (one_bad(500), dro.CVaR(0.5), 500, row % 500),
        "4 groups, rare errors": (errors([0.04, 0, 0, 0], 0.01, 4), WORST, 400, row % 4),
        "4 groups, one clearly worst": (near + (row % 4 == 0), WORST, 2000, row % 4),
        "a skewed group of about 6": (apart, WORST, 300, row % 50 == 0),
        "a skewed group of about 16": (apart, WORST, 800, row % 50 == 0),
        "10 groups, log-normal": (skewed, WORST, 300, row % 10),
    }


def measure(law, P, m, groups, samples, loss_range=None):
    """The shares of samples with no interval and with a miss, and the median finite width."""
    truth = np.subtract(*dro.robust_loss(law, P, groups=groups))
    found = [
        bounds.compare(
            *law[:, i],
            P,
            groups=None if groups is None else groups[i],
            loss_range=loss_range,
            seed=seed,
        )
        for seed, i in enumerate(np.random.default_rng(1).integers(N, size=(samples, m)))
    ]
    low, high = np.array([(each.low, each.high) for each in found]).T
    given = np.isfinite(high)
    width = np.median((high - low)[given]) if given.any() else np.inf
    return 1 - given.mean(), np.mean((truth < low) | (truth > high)), width


def main(samples=200, pattern=""):
    print("| losses | risk | m | no interval | misses | width | exact: width |")
    for name, (law, P, m, groups) in cases().items():
        if re.search(pattern, name):
            none, misses, width = measure(law, P, m, groups, int(samples))
            exact = measure(law, P, m, groups, 5, (law.min(), law.max()))[2]
            cells = f"{m:,} | {none:.0%} | {misses:.1%} | {width:.2g} | {exact:.2g}"
            print(f"| {name} | `{P!r}` | {cells} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
