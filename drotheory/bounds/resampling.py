"""An interval for a difference of robust losses where no range is given, by resampling the pairs.

A sample may lack the rare example on which two hypotheses differ most, and then so does every plain
resample of it. So each end adds a phantom: an example on which one hypothesis has the greatest loss
and the other the least. docs/derivations.md has the reasons.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from drotheory.arrays import Array
from drotheory.bounds.result import NoBound
from drotheory.bounds.rules import is_maximum
from drotheory.weights import KL, CVaR, Risk, TopK, WeightSet, robust_loss

#: Each end is the resample of this rank from the top. δ sets their number, up to the most.
_RANK, _MOST_DRAWS = 8, 4000
#: The most of the robust loss that one example may carry, where the range is a guess.
_MOST_WEIGHT = 0.1
#: A tail is fitted to at most this many losses. The phantom lies at most this many times as far.
_TAIL, _FURTHEST = 10, 6
#: A half sample has lighter tails than the law of a rare count, so its phantoms weigh more.
_HALF_PHANTOM = 1.5
#: A tangent is a secant over this share of the way: between laws, and between groups' means.
_SECANT, _STEP = 0.01, 1e-5
#: A share of the range that is wider than that step.
_JITTER = 1e-4
#: More examples than this share as many random masses, and have their losses binned by rank.
_CLUSTERS, _BINS = 2000, 500
_BLOCK = 2**17

#: From a number of resamples, that many draws of R(a) − R(b) and of R(b) − R(a), each erring high.
Draw: TypeAlias = Callable[[int], list[Array]]


@dataclass(frozen=True)
class _Measure:
    """The robust loss of many laws on [0, top]."""

    P: WeightSet | Risk
    m: int
    top: float

    def of_sorted(self, atoms: Array, masses: Array) -> Array:
        """One law in each row of `masses`, with its atoms sorted downwards."""
        if isinstance(self.P, Risk) and self.m > _CLUSTERS:
            laws = zip(atoms, masses, strict=True)
            return np.array([robust_loss(x, self.P, sample_weight=q) for x, q in laws])
        # Pooled into m equally likely quantiles, which a set needs, and which go in one batch.
        ends = np.linspace(0, 1, self.m + 1)
        shares, sums = np.zeros((2, len(masses), masses.shape[1] + 1))
        np.cumsum(masses, 1, out=shares[:, 1:])
        np.cumsum(masses * atoms, 1, out=sums[:, 1:])
        pooled = np.diff([np.interp(ends * u[-1], u, s) for u, s in zip(shares, sums, strict=True)])
        return robust_loss(pooled * (self.m / shares[:, -1:]), self.P, 1)

    def __call__(self, atoms: Array, masses: Array) -> Array:
        if is_maximum(self.P):
            return atoms.max(1)
        order = np.argsort(-atoms)
        return self.of_sorted(*(np.take_along_axis(x, order, 1) for x in (atoms, masses)))

    def weight(self, shares: Array) -> Array:
        """How much of the robust loss each share of the examples can carry."""
        masses = np.column_stack([shares, 1 - shares])
        return self(np.tile([self.top, 0], (len(shares), 1)), masses) / self.top


def resampled(
    pair: Array,
    P: WeightSet | Risk,
    delta: float,
    rng: np.random.Generator,
    weights: Array,
    labels: Array | None,
    *,
    are_bools: bool,
) -> tuple[float, float]:
    """The two ends, from examples of positive weight. `NoBound` if the sample cannot tell."""
    draws = min(math.ceil(2 * _RANK / delta), _MOST_DRAWS) - 1
    rank = math.floor((draws + 1) * delta / 2 + 1e-9)
    if rank < 1:
        raise _refusal("delta is too small to resample")
    if isinstance(P, TopK):
        P = CVaR(float(max(P.k, 1)) / P.m)
    weights = weights / weights.max()
    if are_bools or np.array_equal(np.unique(pair), [0, 1]):
        low, high = 0.0, 1.0
    else:
        low, high = _guessed_range(pair, P, weights, labels)
    measure = _Measure(P, len(weights), high - low)
    if labels is None:
        draw = _of_examples(pair - low, weights, measure, rng)
    else:
        draw = _of_groups(pair - low, weights, labels, measure, rng)
    is_binned = labels is None and isinstance(P, Risk)
    block = max(1, _BLOCK // (min(len(weights), _CLUSTERS) if is_binned else len(weights)))
    found = np.hstack([draw(min(block, draws - done)) for done in range(0, draws, block)])
    most, least = np.sort(found)[:, -rank]
    return -float(least), float(most)


def _refusal(reason: str) -> NoBound:
    return NoBound(f"There is no interval, as {reason}; pass loss_range.", reason)


def _guessed_range(
    pair: Array, P: WeightSet | Risk, weights: Array, labels: Array | None
) -> tuple[float, float]:
    """The losses' range, widened at each end to the mean of a tail that goes on as it began."""
    if weights.sum() * _MOST_WEIGHT < 1:
        raise _refusal("there are too few examples")
    if not np.ptp(pair, axis=1).any():
        raise _refusal("the losses do not vary")
    if isinstance(P, KL) and not P.coherent:
        raise _refusal("a KL penalty turns on losses too rare to see")
    power = 1.0  # a small share u of the examples carries a weight like u to this power
    if labels is not None and is_maximum(P):  # any one group may carry all of it
        codes = np.unique(labels, return_inverse=True)[1]
        if (weights / np.bincount(codes, weights)[codes]).max() > _MOST_WEIGHT + 1e-9:
            raise _refusal("a group has too few examples")
    else:
        one, four = _Measure(P, len(weights), np.ptp(pair)).weight(np.array([1, 4]) / weights.sum())
        if one > _MOST_WEIGHT + 1e-9:
            raise _refusal("too few examples carry the robust loss")
        is_penalty = isinstance(P, Risk) and not P.coherent  # χ² then turns on the variance
        power = min(math.log(four / one, 4), 0.5 if is_penalty else 1)
    return -max(_beyond(-x, 1) for x in pair), max(_beyond(x, power) for x in pair)


def _beyond(losses: Array, power: float) -> float:
    """The robust mean past the greatest loss, of a Pareto tail with Hill's estimate of 1/index."""
    least = losses.min()
    tail = np.sort(losses[losses > least] - least)[-1 - min(_TAIL, len(losses) // 5) :]
    if len(tail) < 2:
        return float(losses.max())
    heaviness = np.log(tail[1:] / tail[0]).mean() / power
    if heaviness >= 1:
        raise _refusal("the losses' tail is too heavy")
    heaviness *= 1 + 1 / math.sqrt(len(tail) - 1)  # by its standard error
    return float(least + tail[-1] / max(1 - heaviness, 1 / _FURTHEST))


def _of_examples(pair: Array, weights: Array, measure: _Measure, rng: np.random.Generator) -> Draw:
    """The Bayesian bootstrap, with one phantom. For one error rate it is Clopper and Pearson's."""
    n = min(len(weights), _CLUSTERS)
    clusters = rng.permutation(len(weights)) % n
    tables, totals = [_binned(x, weights, clusters) for x in pair], np.bincount(clusters, weights)

    def at(i: int, law: Array, phantom: float) -> Array:
        masses, sums = (law[:, :n] @ table for table in tables[i])
        place = 0 if phantom else masses.shape[1]
        atoms = np.insert(sums / np.maximum(masses, 1e-300), place, phantom, 1)
        return measure.of_sorted(atoms, np.insert(masses, place, law[:, n], 1))

    def high(i: int, law: Array, opposite: Array) -> Array:
        """R is concave in the law, so noise lowers it. Its tangent at another law lies above it."""
        there, ahead = (at(i, opposite + h * (law - opposite), measure.top) for h in (0, _SECANT))
        return there + (ahead - there) / _SECANT

    def draw(count: int) -> list[Array]:
        u = rng.uniform(2.0**-53, 1, (count, n + 1))
        laws = -np.log([u, 1 - u])
        laws[1, :, n] = laws[0, :, n]
        law, opposite = laws / (laws @ np.append(totals, 1))[..., None]
        return [high(i, law, opposite) - at(1 - i, law, 0) for i in (0, 1)]

    return draw


def _binned(losses: Array, weights: Array, clusters: Array) -> list[Array]:
    """Clusters × bins of falling losses: the weight in each cell, and the weighted loss."""
    from scipy.sparse import csr_array

    m, order = len(losses), np.argsort(-losses)
    bins = np.arange(m)
    if m > _CLUSTERS:  # narrow in both tails, where neighbours lie far apart
        angles = np.arcsin(np.sqrt(bins / m)) * 2 / math.pi
        bins = np.unique(np.floor(_BINS * angles), return_inverse=True)[1]
    return [csr_array((x[order], (clusters[order], bins))) for x in (weights, weights * losses)]


def _of_groups(
    pair: Array, weights: Array, labels: Array, measure: _Measure, rng: np.random.Generator
) -> Draw:
    """Random halves. Noise lifts the worst groups, so a low end picks them on the other half."""
    from scipy.sparse import csr_array

    m, codes = len(weights), np.unique(labels, return_inverse=True)[1]
    unseen = 0 if is_maximum(measure.P) else 1  # a group with only its phantom in it
    members = csr_array((weights, (np.arange(m), codes)), (m, codes.max() + 1 + unseen))
    tables = [members, *(members * x[:, None] for x in pair)]
    totals = np.array([table.sum(0) for table in tables])[:, None]
    # A group has as much of a phantom as it can carry of the robust loss.
    grid = np.geomspace(1 / m, 1, 24)
    shapes = np.interp(totals[0, 0] / weights.sum(), grid, measure.weight(grid))
    shapes = np.where(totals[0, 0] > 0, shapes, 1)

    def draw(count: int) -> list[Array]:
        doubled = 2.0 * rng.integers(2, size=(count, m), dtype=bool)
        half = np.array([doubled @ table for table in tables])
        other = 2 * totals - half
        phantoms = _HALF_PHANTOM * rng.gamma(shapes, size=half[0].shape) + 1e-12
        masses = half[0] + phantoms

        def high(i: int) -> Array:
            return measure((half[i] + phantoms * measure.top) / masses, masses)

        def low(i: int) -> Array:
            """On this half, the tangent at the other half's means, which lies below a convex R."""
            # Shrunk by one example, so that a small group is seldom picked by luck.
            at = (other[i] + totals[i].sum() / totals[0].sum()) / (other[0] + 1)
            at += _JITTER * measure.top * rng.random(at.shape)  # so that this half breaks no tie
            there, behind = (measure(at - h * (half[i] / masses - at), masses) for h in (0, _STEP))
            return there + (there - behind) / _STEP

        return [high(1) - low(2), high(2) - low(1)]

    return draw
