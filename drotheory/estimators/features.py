"""Features as the solver takes them: centred, in [−1, 1], and sparse if they came so."""

import math

import numpy as np
from scipy import sparse

from drotheory.arrays import Array


def standardised(X: Array, alpha: float, intercept: bool) -> tuple[Array, Array, Array]:
    """Features (X − centre)/units, and a last one for the intercept, which is 0 if there is none.

    The centre is a median: a mean that one wild entry has moved would round the others away.
    """
    (n, d), is_sparse = X.shape, sparse.issparse(X)
    if is_sparse:
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
    centre = _medians(X) if intercept else np.zeros(d)
    if is_sparse:
        ones = sparse.csr_array(np.ones((n, 1)))
        centred = X - ones @ sparse.csr_array(centre[None])
        features = sparse.hstack([centred, ones * float(intercept)], format="csr")
        units = np.zeros(d)
        np.maximum.at(units, centred.indices, abs(centred.data))
    else:
        features = np.full((n, d + 1), float(intercept))
        units = abs(np.subtract(X, centre, out=features[:, :-1])).max(0)
    units = np.maximum(units, math.sqrt(alpha))
    units[units == 0] = 1
    if is_sparse:
        features.data /= np.append(units, 1)[features.indices]
    else:
        features[:, :-1] /= units
    return features, centre, units


def _medians(X: Array) -> Array:
    """Only a column that is half full has a median other than 0, so centring fills little."""
    n, d = X.shape
    rows, full, medians = X[:: 1 + n // 2000], np.ones(d, bool), np.zeros(d)
    if sparse.issparse(X):
        full = np.bincount(X.indices, minlength=d) >= n / 2
        rows = rows[:, full].toarray()
    medians[full] = np.quantile(rows, 0.5, 0, method="lower") if full.any() else 0
    return medians
