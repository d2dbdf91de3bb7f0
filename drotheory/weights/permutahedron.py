"""P(v): the mixtures of the permutations of one vector of weights."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.weights import majorisation
from drotheory.weights.base import WeightSet
from drotheory.weights.formulations import permutahedron_constraints
from drotheory.weights.inputs import is_exact, read_vector, to_exact, tolerance
from drotheory.weights.norms import exact_norm, float_norm
from drotheory.weights.scalars import Number, as_written, is_opaque, norm_order
from drotheory.weights.ties import share_ties


class Permutahedron(WeightSet):
    """P(v), the convex hull of the permutations of v, which sums to 1 and may be signed.

    Its robust loss gives the i-th largest loss the i-th largest entry of v. The attribute `v` is
    a read-only copy, sorted downwards: of Fractions if v had only ints and Fractions.

    Radii and norms are Fractions if v is exact and they are rational, unless the powers would pass
    16,384 bits. `contains` is exact for Fractions, and allows floats 1e-9 of the L₁ norm, or their
    own rounding if they are shorter. `constraints` adds m·d variables if v has a few distinct
    entries d, and otherwise O(m log² m), by Goemans's sorting network.

    >>> from drotheory import robust_loss
    >>> P = Permutahedron([-3, 2, 2])
    >>> robust_loss([1, 0.25, 0.25], P)
    1.75
    >>> P.norm(1)
    Fraction(7, 1)
    """

    shares_ties = True
    _in_threads = True
    propagates_nonfinite = True
    #: The attribute whose floats may miss that sum by rounding, which a claim must not rest on.
    _summing_to_one = "v"

    def __init__(self, v: Any) -> None:
        vector = read_vector(v, "v")
        super().__init__(len(vector))
        if vector.dtype.kind == "f":
            ascending = _sorted_floats(vector, tolerance(v, least=1e-12))
        else:
            ascending = _sorted_exact(to_exact(vector))
        ascending.flags.writeable = False
        self.v = ascending[::-1]
        self._by_device: dict[Any, Array] = {}

    @property
    def nonnegative(self) -> bool:
        return bool(self.v[-1] >= 0)

    @property
    def _opaque(self) -> bool:
        return is_exact(self.v) and is_opaque(self.v[0])

    def value(self, losses: Array) -> Array:
        ascending, v = arrays.sort(losses), self._ascending_like(losses)
        if (start := arrays.tied_prefix(ascending)) and not ascending[..., 0].any():
            return arrays.dot(ascending[..., start:], v[start:])  # zeros add nothing
        if self.nonnegative:
            return arrays.dot(ascending, v)
        # Signed weights would magnify the rounding of an offset, so it is taken out first.
        offset = arrays.offset(ascending[..., :1], ascending[..., -1:])
        ascending -= offset
        return arrays.dot(ascending, v) + offset[..., 0]

    def maximiser(self, losses: Array) -> Array:
        order = arrays.argsort(losses)
        shared = arrays.average_over_ties(self._ascending_like(losses), arrays.take(losses, order))
        return arrays.unsort(shared, order)

    def exact_value(self, losses: list[Number]) -> Number:
        return sum(w * x for w, x in zip(self._exact, sorted(losses, reverse=True), strict=True))

    def exact_maximiser(self, losses: list[Number]) -> list[Number]:
        order = sorted(range(self.m), key=losses.__getitem__, reverse=True)
        by_place = dict(zip(order, self._exact, strict=True))
        return share_ties([by_place[i] for i in range(self.m)], losses)

    def outer_radius(self, p: Number) -> Number:
        uniform = Fraction(1, self.m) if is_exact(self.v) else 1 / self.m
        return self._norm(self.v - uniform, norm_order(p))

    def inner_radius(self, p: Number) -> Number:
        if is_exact(self.v):
            return majorisation.exact_inner_radius(self.v, norm_order(p))
        return majorisation.float_inner_radius(self.v, float(norm_order(p)))

    def norm(self, p: Number) -> Number:
        """‖P‖_p. For p = 0 it is m, since the hull holds the uniform weights."""
        p = norm_order(p, zero=True)
        return self.m if p == 0 else self._norm(self.v, p)

    def contains(self, weights: Any) -> bool:
        w = read_vector(weights, "weights", self.m)
        if is_exact(w) or self._opaque:
            return majorisation.majorises(self._exact, to_exact(w))
        return majorisation.nearly_majorises(self._ascending[::-1], w, tolerance(weights))

    def constraints(self, weights: Any) -> list[Any]:
        return permutahedron_constraints(weights, self._ascending)

    def _norm(self, x: Array, p: Number) -> Number:
        return exact_norm(x, [1] * self.m, p) if is_exact(x) else float_norm(x, p)

    @cached_property
    def _ascending(self) -> Array:
        return arrays.widen(self.v[::-1])

    @cached_property
    def _exact(self) -> list[Number]:
        """v for use with exact losses. Floats are read as written, and scaled to sum to 1."""
        if is_exact(self.v):
            return list(self.v)
        entries = [as_written(x) for x in self.v]
        total = sum(entries)
        return [x / total for x in entries]

    def _ascending_like(self, losses: Array) -> Array:
        if not arrays.is_tensor(losses):
            return self._ascending
        key = losses.device, losses.dtype
        if key not in self._by_device:
            self._by_device[key] = arrays.constant(self._ascending, losses)
        return self._by_device[key]

    def __reduce__(self) -> tuple[Any, ...]:
        # Rebuilding keeps v read-only, and leaves the copies on devices behind.
        return type(self), (self.v,)

    def __repr__(self) -> str:
        if self.m <= 12:
            return f"{type(self).__name__}({self.v.tolist()})"
        first, last = (", ".join(map(repr, end.tolist())) for end in (self.v[:3], self.v[-3:]))
        return f"{type(self).__name__}([{first}, ..., {last}], m={self.m})"


def _sorted_floats(v: Array, rounding: float) -> Array:
    ascending = arrays.sort(arrays.widen(v))
    total = ascending.sum()
    size = total if ascending[0] >= 0 else abs(ascending).sum()
    if not abs(total - 1) <= min(1e-9 + rounding * size, 0.5):
        raise _wrong_sum(total)
    # Beyond float64's own rounding, as when v came in float32, the excess would bias every loss.
    return ascending / total if abs(total - 1) > 1e-14 * size else ascending


def _sorted_exact(v: Array) -> Array:
    total = sum(v)
    if abs(total - 1) > (Fraction(1, 10**9) if is_opaque(total) else 0):
        raise _wrong_sum(total)
    if is_opaque(total):  # all or none, since a Fraction's own roots are floats
        v = np.array([x if is_opaque(x) else 0 * total + x for x in v], dtype=object)
    return np.sort(v)


def _wrong_sum(total: Number) -> ValueError:
    return ValueError(f"v sums to {total}, but weights must sum to 1; divide v by its sum.")
