from drotheory import verify as v
from drotheory.claims.others.classics import variance
from overstated import LESS, stating


def chebyshev(X, n, delta):
    v.assume(delta > 0)
    mean, radius = v.E(X), 0.9 * v.sqrt(variance(X) / (n * delta))
    return v.ge(v.Pr(v.iid(X, n), lambda s: abs(s.mean() - mean) <= radius), 1 - delta)


OVERSTATED = [
    ("mean.gaussian", LESS),  # tight as δ tends to 1
    ("mean.chebyshev", stating(chebyshev)),
    ("mean.catoni-lower", LESS),
]
