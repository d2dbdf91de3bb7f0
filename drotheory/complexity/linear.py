"""The Rademacher complexity of the linear predictors x ↦ w · x with ‖w‖_p <= radius."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from drotheory.arrays import Array, widen
from drotheory.complexity import enumeration, signs
from drotheory.complexity.estimate import Estimate, exactly
from drotheory.complexity.finite import rademacher
from drotheory.complexity.inputs import as_floats, read_matrix, read_set, size
from drotheory.complexity.monte_carlo import (
    DRAWS,
    Progress,
    Supremum,
    block_size,
    check_options,
    summarise,
)
from drotheory.complexity.tails import envelope_tails
from drotheory.threads import slices
from drotheory.weights import Risk, WeightSet, robust_loss, worst_case_weights
from drotheory.weights.scalars import Number, norm_order

_STARTS = 8
_STEPS = 50


def linear_rademacher(
    X: Any,
    radius: float = 1,
    p: Number = 2,
    *,
    P: WeightSet | Risk | None = None,
    draws: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
    progress: Progress | None = None,
) -> Estimate:
    """`rademacher` for the values w · xᵢ, where X is examples × features and ‖w‖_p <= radius.

    Without P the supremum is a dual norm. With P it is attained at a vertex if p = 1 or there is
    one feature, and is otherwise searched for, which gives a lower estimate.

    The search improves w and the weights in turn, from eight starting points. For a Lipschitz loss
    of these values, apply a contraction inequality to the result.

    >>> linear_rademacher([[3, 0], [0, 4]], radius=2).value
    5.0
    """
    x = read_matrix(X, "X", "examples × features", vector_is_column=True)
    P = read_set(P, len(x))
    x = as_floats(x, "X", P)
    (m, d), radius, p = x.shape, float(size(radius, "radius")), float(norm_order(p))
    check_options(draws, seed, confidence, progress)
    if P is not None and (p == 1 or d == 1):
        vertices = radius * widen(np.concatenate([x.T, 0.0 - x.T]))
        return rademacher(vertices, P, draws, seed, confidence, progress=progress)
    q = math.inf if p == 1 else 1 + 1 / (p - 1)
    if P is None and draws is None and (groups := enumeration.group(x.T, None, enumeration.QUICK)):
        distinct = widen(groups.columns.T)
        mean = enumeration.float_mean(groups, lambda net: _norms(net @ distinct, q), d, progress)
        return replace(exactly(radius * mean / m), m=m)
    if P is None:
        best = Supremum(lambda b: _norms(signs.signed_sums(b, x.T), q) / m, m, block_size(m, d))
    else:
        best = Supremum(partial(_ascend, widen(x), P, p, q), m, max(1, 2**16 // max(m, d)))
    values = radius * best.sample(np.random.default_rng(seed), draws or DRAWS, progress)
    reach = radius * np.concatenate([_norms(widen(x[some]), q) for some in slices(m, d)])
    found = summarise(values, envelope_tails(reach, P), confidence, lower_estimate=P is not None)
    return replace(found, m=m, P=P)


def _norms(rows: Array, q: float) -> Array:
    return _scales(rows)[..., 0] * np.linalg.norm(rows / _scales(rows), q, axis=-1)


def _scales(rows: Array) -> Array:
    """What to divide each row by, so that its powers neither overflow nor all vanish."""
    peaks = abs(rows).max(-1, keepdims=True)
    return np.where(peaks > 0, peaks, 1)


def _aligned(rows: Array, p: float, q: float) -> Array:
    """For each row, the w of the unit L_p ball with the greatest w · row."""
    w = np.sign(rows) * abs(rows / _scales(rows)) ** (q - 1)
    return w / np.maximum(_norms(w, p), 1)[..., None]


def _ascend(x: Array, P: WeightSet, p: float, q: float, bits: Array) -> Array:
    """Alternate the best w for the weights with the best weights for w. No step loses value.

    It starts from the uniform weights, so never ends below the plain supremum, and from each of
    the longest examples, which the weights can single out.
    """
    sigma = signs.unpack(bits, P.m)
    longest = np.argsort(-_norms(x, q), kind="stable")[: _STARTS - 1]
    best = np.full(len(bits), -np.inf)
    for directions in [sigma @ x, *(sigma[:, [i]] * x[i] for i in longest)]:
        values, rising = np.full(len(bits), -np.inf), np.arange(len(bits))
        for _ in range(_STEPS):
            signed = sigma[rising] * (_aligned(directions, p, q) @ x.T)
            found = robust_loss(signed, P)
            gained = found - values[rising] > 1e-9 * abs(found)
            values[rising], rising = found, rising[gained]
            if not len(rising):
                break
            directions = (sigma[rising] * worst_case_weights(signed[gained], P)) @ x
        best = np.maximum(best, values)
    return best
