"""A risk or a set, joined to the examples' base weights and groups, with the hooks of a set."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.weights.ball.scaling import extremes
from drotheory.weights.base import Weighing, WeightSet
from drotheory.weights.examples import beside, proportions, read_groups
from drotheory.weights.inputs import is_exact
from drotheory.weights.risks.base import Risk
from drotheory.weights.risks.cutoff import LONG
from drotheory.weights.scalars import Number, as_written, is_opaque
from drotheory.weights.ties import shared_exact_maximiser, shared_maximiser


def weighing(P: Risk | WeightSet, m: int, weights: Array | None, groups: Any) -> Weighing:
    if isinstance(P, WeightSet) and weights is not None:
        raise ValueError(
            f"{P!r} weighs m equal examples, so it takes no sample_weight; "
            "pass a risk, such as CVaR(alpha), ChiSquare(rho), KL(rho) or Spectral(distortion)."
        )
    if groups is not None:
        return Grouped(P, weights, read_groups(groups, m))
    return P if isinstance(P, WeightSet) else Weighted(P, m, weights)


class Weighted(Weighing):
    """A risk about these base weights, or about equal ones if they are None."""

    shares_ties = True

    def __init__(self, risk: Risk, m: int, weights: Array | None) -> None:
        self.risk, self.m = risk, m
        self._weights = None if weights is None or _are_equal(weights) else weights

    @property
    def _opaque(self) -> bool:
        return self.risk._opaque or _has_opaque(self._weights)

    @cached_property
    def _set(self) -> WeightSet | None:
        return self.risk.at(self.m) if self._weights is None and self.risk.coherent else None

    def value(self, losses: Array) -> Array:
        if self._set:
            return arrays.in_blocks(self._set.value, losses)
        return self._apply(self.risk.value, losses)

    def maximiser(self, losses: Array) -> Array:
        if self._set:
            return shared_maximiser(self._set, losses)
        return self._apply(self.risk.maximiser, losses)

    def _apply(self, hook: Callable[[Array, Array], Array], x: Array) -> Array:
        xp = arrays.namespace(x)
        q = proportions(_base_weights(self._weights, x))
        if arrays.is_tensor(x) or not q.all():
            least = xp.min(xp.where(q > 0, x, math.inf), axis=-1, keepdims=True)
            x = xp.where(q > 0, x, least)
        if arrays.is_tensor(x):
            return hook(x, q).where(q.sum().isfinite(), math.nan)
        with np.errstate(over="ignore"):
            if x.ndim == 1 or self.m <= LONG:
                return arrays.in_blocks(lambda rows: hook(rows, q), x)
            results = np.array([hook(row, q) for row in x.reshape(-1, self.m)])
        return results.reshape(*x.shape[:-1], *results.shape[1:])

    def exact_value(self, losses: list[Number]) -> Number | None:
        kept, q = self._exact
        return self.risk.exact_value([losses[i] for i in kept], q)

    def exact_maximiser(self, losses: list[Number]) -> list[Number] | None:
        kept, q = self._exact
        weights = self.risk.exact_maximiser([losses[i] for i in kept], q)
        if weights is None:
            return None
        by_place = dict(zip(kept, weights, strict=True))
        return [by_place.get(i, Fraction(0)) for i in range(self.m)]

    @cached_property
    def _exact(self) -> tuple[list[int], list[Number]]:
        """The places of the positive weights, and their proportions."""
        weights = _exact_weights(self._weights, self.m)
        kept, whole = [i for i, w in enumerate(weights) if w > 0], sum(weights)
        return kept, [weights[i] / whole for i in kept]


class Grouped(Weighing):
    """Each loss stands for its group's mean, and members share weight as they do base weight."""

    shares_ties = True  # in the only sense that is left: between groups with equal means

    def __init__(self, P: Risk | WeightSet, weights: Array | None, labels: Array) -> None:
        self.P, self.m, self._weights = P, len(labels), weights
        self._codes, self._count = _numbered(labels)

    @property
    def _opaque(self) -> bool:
        return self.P._opaque or _has_opaque(self._weights)

    def value(self, losses: Array) -> Array:
        offset, means, masses, _ = self._pooled(losses)
        if isinstance(self.P, WeightSet):
            return self.P.value(means[..., self._codes_beside(losses)]) + offset[..., 0]
        return Weighted(self.P, self._count, masses).value(means) + offset[..., 0]

    def maximiser(self, losses: Array) -> Array:
        (_, means, masses, shares), codes = self._pooled(losses), self._codes_beside(losses)
        if isinstance(self.P, WeightSet):
            return shared_maximiser(self.P, means[..., codes])
        return Weighted(self.P, self._count, masses).maximiser(means)[..., codes] * shares

    def _codes_beside(self, losses: Array) -> Array:
        return beside(self._codes, losses, as_floats=False)

    def _pooled(self, x: Array) -> tuple[Array, Array, Array, Array]:
        """An offset; the groups' means less it; their base weights; each example's share of its."""
        xp, codes = arrays.namespace(x), self._codes_beside(x)
        w = _base_weights(self._weights, x)
        # By a power of two, so that no sum overflows and groups with equal error rates tie.
        w = w / arrays.binade(w.max()) / 2.0 ** (self.m.bit_length() + 1)
        if arrays.is_tensor(w):
            w = w.where(w.min() >= 0, math.nan)
        offset = arrays.offset(*extremes(x))
        masses, sums = self._sums(w, codes), self._sums((x - offset) * w, codes)
        sizes = xp.where(masses > 0, masses, 1.0)
        return offset, sums / sizes, masses, w / sizes[codes]

    def _sums(self, x: Array, codes: Array) -> Array:
        if arrays.is_tensor(x):
            wide = x.to(arrays.widest_type(x))  # torch adds the terms one by one
            return wide.new_zeros(*x.shape[:-1], self._count).index_add(-1, codes, wide).to(x.dtype)
        order, starts, present = self._runs
        sums = np.zeros((*x.shape[:-1], self._count))
        sums[..., present] = np.add.reduceat(x.take(order, -1), starts, -1)
        return sums

    @cached_property
    def _runs(self) -> tuple[Array, Array, Array]:
        codes = self._codes_beside(None)
        sizes = np.bincount(codes)
        order = codes.astype(np.min_scalar_type(self._count)).argsort(kind="stable")
        return order, (sizes.cumsum() - sizes)[sizes > 0], np.flatnonzero(sizes)

    def exact_value(self, losses: list[Number]) -> Number | None:
        P, means = self._exactly_pooled(losses)
        return P.exact_value(means)

    def exact_maximiser(self, losses: list[Number]) -> list[Number] | None:
        P, means = self._exactly_pooled(losses)
        return shared_exact_maximiser(P, means)

    def _exactly_pooled(self, losses: list[Number]) -> tuple[Weighing, list[Number]]:
        """What weighs the examples, and each one's group's mean."""
        masses: list[Any] = [0] * self._count
        sums, codes = list(masses), self._codes.tolist()
        for code, w, x in zip(codes, _exact_weights(self._weights, self.m), losses, strict=True):
            masses[code] += w
            sums[code] += w * x
        means = [s / mass if mass > 0 else s for s, mass in zip(sums, masses, strict=True)]
        P = self.P if isinstance(self.P, WeightSet) else Weighted(self.P, self.m, self._weights)
        return P, [means[code] for code in codes]


def pooling(weights: Array, labels: Array | None) -> tuple[Any, Array]:
    """The sparse matrix from losses to the means of groups with weight, and those weights."""
    from scipy import sparse

    kept = np.flatnonzero(weights)
    codes = np.arange(len(kept)) if labels is None else _numbered(labels[kept])[0]
    masses = np.bincount(codes, weights[kept])
    shape = len(masses), len(weights)
    return sparse.csr_array((weights[kept] / masses[codes], (codes, kept)), shape), masses


def _base_weights(weights: Array | None, x: Array) -> Array:
    """Beside the rows x. Equal ones are made there, since a CUDA graph cannot hold an upload."""
    if weights is not None:
        return beside(weights, x)
    return x.new_ones(x.shape[-1]) if arrays.is_tensor(x) else np.ones(x.shape[-1])


def _numbered(labels: Array) -> tuple[Array, int]:
    """Each label's rank among the distinct ones, and a bound on how many there are."""
    if not arrays.is_tensor(labels):
        distinct, codes = np.unique(labels, return_inverse=True)
        return codes, len(distinct)
    ascending, order = labels.sort()  # counting the groups would make the host wait
    rises = ascending != ascending.roll(1)
    return arrays.unsort(rises.cumsum(0) - rises[:1].long(), order), len(labels)


def _exact_weights(weights: Array | None, m: int) -> list[Number]:
    return [Fraction(1)] * m if weights is None else list(map(as_written, weights.tolist()))


def _are_equal(weights: Array) -> bool:
    if not arrays.on_host(weights) or _has_opaque(weights):
        return False
    return bool(weights[0] == weights[-1] and (weights == weights[0]).all())


def _has_opaque(weights: Array | None) -> bool:
    return weights is not None and is_exact(weights) and any(map(is_opaque, weights))
