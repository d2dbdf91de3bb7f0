"""`robust_mean` against statsmodels, and its error in the tail against the plain mean's.

benchmarks/run robust_mean.py
"""

import math
from functools import partial

import numpy as np
from statsmodels.robust.norms import RobustNorm, estimate_location
from timing import race

import drotheory as dro

SHAPE, ACCURACY, REPEATS = (10_000, 1_000), 1e-10, 3


class LogCosh(RobustNorm):
    """The same ψ as the default, in the form that reweighted least squares needs."""

    def weights(self, z):
        return np.divide(np.tanh(z), z, out=np.ones_like(z), where=z != 0)


def theirs(x, start):
    s = np.sqrt(x.var(0) * len(x) / math.log(2 / 0.05))
    return estimate_location(x, s, LogCosh(), initial=start(x, axis=0), tol=ACCURACY, maxiter=200)


def main():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.75, SHAPE)
    starts = {
        f"statsmodels from the {f.__name__}": partial(theirs, x, f) for f in (np.mean, np.median)
    }
    same, default = partial(dro.robust_mean, x, scale="variance"), partial(dro.robust_mean, x)
    runs = [
        race({"drotheory": same, **starts, "the default scale": default}, 1) for _ in range(REPEATS)
    ]
    ours = runs[0][1]["drotheory"]
    least = {name: min(times[name] for times, _ in runs) for name in runs[0][0]}
    for name, seconds in least.items():
        ratio = seconds / least["drotheory"]
        difference = abs(runs[0][1][name] / ours - 1).max()
        print(f"{name}: {seconds:.3f} s, {ratio:.1f} ×, off by {difference:.0e}")

    x, mean = rng.lognormal(0, 1.75, (500, 40_000)), math.exp(1.75**2 / 2)
    plain = np.quantile(abs(x.mean(0) - mean), 0.99)
    for scale in ("winsorised", "variance", "chi"):
        robust = np.quantile(abs(dro.robust_mean(x, delta=0.01, scale=scale) - mean), 0.99)
        print(f"{scale}: 99th-percentile error {robust:.3f}, or {robust / plain:.2f} of the mean's")


if __name__ == "__main__":
    main()
