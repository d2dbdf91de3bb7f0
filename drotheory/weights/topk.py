"""P(k): the weights of a mini-batch of size k."""

import heapq
import math
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.weights.base import WeightSet
from drotheory.weights.formulations import require_shape
from drotheory.weights.inputs import is_exact, read_vector, to_exact, tolerance
from drotheory.weights.majorisation import facet_distance, nearly_majorises
from drotheory.weights.norms import exact_norm
from drotheory.weights.scalars import Number, as_written, is_opaque, norm_order, real_number, snap


class TopK(WeightSet):
    """P(k), whose hull is {p : 0 <= p <= 1/k, sum(p) = 1}, for any real 0 < k <= m.

    Its robust loss is the mean of the k largest losses, which is CVaR at level k/m. Every k <= 1
    gives the simplex, and the largest loss.

    A float k within rounding of a whole number is taken as that number. `v` is a vertex, sorted
    downwards. Sizes and membership are as for `Permutahedron`.

    >>> from drotheory import robust_loss
    >>> robust_loss(range(1, 11), TopK(10, 2.5))
    9.2
    >>> TopK(10, 4).norm(2)
    Fraction(1, 2)
    """

    shares_ties = True
    propagates_nonfinite = True
    _in_threads = True

    def __init__(self, m: int, k: Number) -> None:
        super().__init__(m)
        self.k = snap(real_number(k, "k"), self.m)
        if not 0 < self.k <= self.m:
            raise ValueError(f"k is {k}; pass a number of losses with 0 < k <= m = {m}.")
        self._k = max(self.k, 1)
        self._support: int = math.ceil(self._k)

    @property
    def v(self) -> Array:
        """A vertex, sorted downwards: the v for which the hull is P(v)."""
        values, counts = self._vertex()
        return np.array(values, dtype=float if isinstance(self.k, float) else object).repeat(counts)

    @property
    def nonnegative(self) -> bool:
        return True

    @property
    def _opaque(self) -> bool:
        return is_opaque(self.k)

    def value(self, losses: Array) -> Array:
        cut, above = arrays.select(losses, self._support)
        value = (above + float(self._k - (self._support - 1)) * cut) / float(self._k)
        # +inf is among the largest. The least shows NaN and -inf, in one pass that writes nothing.
        return value + 0 * arrays.namespace(losses).min(losses, axis=-1)

    def maximiser(self, losses: Array) -> Array:
        xp, k = arrays.namespace(losses), float(self._k)
        cut = arrays.select(losses, self._support)[0][..., None]
        above, tied = losses > cut, losses == cut
        # Whole places are counted in integers, which float32 could not do beyond 2^24.
        places = xp.astype(self._support - 1 - above.sum(-1, keepdims=True), losses.dtype)
        share = (places + float(self._k - (self._support - 1))) / tied.sum(-1, keepdims=True)
        weights = xp.astype(above, losses.dtype)
        weights += tied * share
        weights /= k
        return weights

    def exact_value(self, losses: list[Number]) -> Number:
        k = as_written(self._k)
        *above, cut = heapq.nlargest(self._support, losses)
        return (sum(above) + (k - len(above)) * cut) / k

    def exact_maximiser(self, losses: list[Number]) -> list[Number]:
        k = as_written(self._k)
        cut = heapq.nlargest(self._support, losses)[-1]
        share = (k - sum(1 for x in losses if x > cut)) / sum(1 for x in losses if x == cut)
        return [(1 if x > cut else share if x == cut else 0) / k for x in losses]

    def outer_radius(self, p: Number) -> Number:
        values, counts = self._vertex()
        deviations = [x - Fraction(1, self.m) for x in values]
        return self._like_k(exact_norm(deviations, counts, norm_order(p)))

    def inner_radius(self, p: Number) -> Number:
        p = norm_order(p)
        if self.m == 1:
            return self._like_k(Fraction(0))
        # The only facets are p_i <= 1/k and p_i >= 0, each of which moves one weight.
        uniform = Fraction(1, self.m)
        gap = min(1 / self._exact_k() - uniform, uniform)
        return self._like_k(facet_distance(gap, 1, self.m, p))

    def norm(self, p: Number) -> Number:
        """‖P‖_p. For p = 0 it counts the weights of a vertex, ⌈k⌉, as the paper does."""
        p = norm_order(p, zero=True)
        return self._support if p == 0 else self._like_k(exact_norm(*self._vertex(), p))

    def contains(self, weights: Any) -> bool:
        w = read_vector(weights, "weights", self.m)
        if is_exact(w) or self._opaque:
            w, cap = to_exact(w), 1 / as_written(self._k)
            return bool(sum(w) == 1) and all(0 <= x <= cap for x in w)
        values, counts = self._vertex()
        return nearly_majorises(np.array(values, float).repeat(counts), w, tolerance(weights))

    def constraints(self, weights: Any) -> list[Any]:
        require_shape(weights, self.m)
        return [weights >= 0, float(self._k) * weights <= 1, weights.sum() == 1]

    def _exact_k(self) -> Number:
        return self._k if is_opaque(self._k) else Fraction(self._k)

    def _vertex(self) -> tuple[list[Number], list[int]]:
        """The entries of a vertex, and how often each occurs."""
        k, whole = self._exact_k(), self._support - 1
        return [1 / k, (k - whole) / k, Fraction(0)], [whole, 1, self.m - self._support]

    def _like_k(self, x: Number) -> Number:
        return float(x) if isinstance(self.k, float) and not is_opaque(x) else x
