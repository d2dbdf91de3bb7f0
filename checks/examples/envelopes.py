"""A bound with the wrong rate. `make gallery` draws it for the README."""

from drotheory import verify as v


@v.claim(n=v.integers(1, 1000), X=v.laws(0, 1), expect="refuted")
def error_of_the_mean(n, X):
    """The mean of n draws from [0, 1] is off by at most 2/n on average."""
    mu = v.E(X)
    error = v.E(v.iid(X, n), lambda sample: abs(sample.mean() - mu))
    return v.le(error, 2 / n)
