"""Exponential tilts p ∝ q exp(βx), and the β at which their divergence from q is rho."""

import math
from typing import Any, NamedTuple

import numpy as np

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.threads import slices
from drotheory.weights.ball.scaling import extremes, total
from drotheory.weights.risks.base import inner

_STEPS = 120  # bisection alone takes 64
_STEPS_UNSEEN = 48  # on a device, where asking whether the search is over would stall the host
_PIECE = 2**15  # entries of a long row that are worked on at once, within the fastest caches
_STRIDE = 61


class Moments(NamedTuple):
    """Of the exponents y, at one β."""

    log_total: Array  # ln E_q exp(y)
    mean: Array  # E_p y
    square: Array  # E_p y²
    cube: Array

    @property
    def divergence(self) -> Array:
        return self.mean - self.log_total

    @property
    def variance(self) -> Array:
        """The derivative of the divergence in ln β."""
        return self.square - self.mean * self.mean

    def step(self, rho: float, xp: Any) -> Array:
        """Halley's step in ln β, for the root of ln(divergence / rho)."""
        divergence, variance = self.divergence, self.variance
        third = self.cube - self.mean * (2 * variance + self.square)
        newton = xp.log(rho / divergence) * divergence / variance
        bend = 2 + third / variance - variance / divergence
        return newton / (1 + newton * bend / 2).clip(0.5, 2)


class Tilts:
    """The tilts of each row. A q of None is uniform. β is in units of 1 / `unit`.

    The exponents are centred on the mean loss while that cannot overflow, and then on the greatest.
    Either way E_q exp(y) >= 1, so that `expm1` keeps every digit of a small divergence.
    """

    def __init__(self, losses: Array, q: Array | None) -> None:
        self.xp = xp = arrays.namespace(losses)
        self.info = info = xp.finfo(losses.dtype)
        least, self.greatest = extremes(losses)
        size = xp.maximum(-least, self.greatest).clip(float(info.smallest_normal), None)
        self.unit = arrays.binade(size)  # a power of two, so nothing rounds
        if arrays.on_host(size) and (abs(np.log2(size)) < 20).all():  # which saves a copy
            self.unit, self.x = np.ones_like(size), losses
        else:
            self.x = losses / self.unit
        self.q = q
        self.top, bottom = self.greatest / self.unit, least / self.unit
        self.range = self.top - bottom
        self.mean = xp.minimum(xp.maximum(self._expect(self.x), bottom), self.top)
        self.top_mass = self._mass(self.x == self.top)
        #: The divergence of the limit, in which only the greatest losses have weight.
        self.reach = -xp.log(self.top_mass)
        self.least_beta, self.most_beta = float(info.eps) ** 2, float(info.max) / 2**24

    def _expect(self, x: Array) -> Array:
        return total(x) / x.shape[-1] if self.q is None else inner(x, self.q)

    def _mass(self, marked: Array) -> Array:
        if arrays.is_tensor(marked) or marked.ndim > 1:
            return self._expect(self.xp.astype(marked, self.x.dtype))
        mass = np.count_nonzero(marked) / len(marked) if self.q is None else self.q[marked].sum()
        return np.array([mass])

    def _centre(self, beta: Array) -> tuple[Array, Array]:
        """The c and s of y = β(x − c) + s."""
        shift = self.reach.clip(0, 0.85 * math.log(self.info.max))
        is_steep = beta * (self.top - self.mean) > shift
        return self.xp.where(is_steep, self.top, self.mean), shift * is_steep

    def _exponents(self, x: Array, beta: Array, centre: Array, shift: Array) -> Array:
        y = x - centre
        y *= beta
        if arrays.is_tensor(shift) or shift.any():
            y += shift
        return y

    def moments(self, beta: Array) -> Moments:
        centre, shift = self._centre(beta)
        m = self.x.shape[-1]
        sums: Array = 0
        for piece in [slice(None)] if arrays.is_tensor(self.x) else slices(m, 1, _PIECE):
            y = self._exponents(self.x[..., piece], beta, centre, shift)
            terms = self.xp.expm1(y)
            if self.q is not None:
                terms *= self.q[piece]
            growth = total(terms)
            terms += 1 if self.q is None else self.q[piece]
            terms *= y
            first, second = total(terms), _rough_inner(terms, y)
            terms *= y
            sums += self.xp.stack([growth, first, second, _rough_inner(terms, y)])
        sums = sums / m if self.q is None else sums
        return Moments(self.xp.log1p(sums[0]), *(sums[1:] / (1 + sums[0])))

    def weights(self, beta: Array) -> Array:
        y = self._exponents(self.x, beta, *self._centre(beta))
        weights = self.xp.exp(y, out=y)
        if self.q is not None:
            weights *= self.q
        weights /= total(weights)
        return weights

    def dual(self, beta: Array, moments: Moments, rho: float) -> Array:
        """(rho + ln E_q exp(βx)) / β, in the losses' own units."""
        centre, shift = self._centre(beta)
        return (centre + (rho + moments.log_total - shift) / beta) * self.unit

    def is_past(self, rho: float) -> Array:
        """Whether the ball holds the limit."""
        return (self.reach <= rho) | (self.range == 0)

    def search(self, rho: float, tolerance: float | None = None) -> tuple[Array, Array, Moments]:
        """Halley's method on ln divergence against ln β, with bisection when it strays or stalls.

        It gives the last β tried, with its moments, and then the step in ln β that is still to
        take. That is below `tolerance` unless rounding hides it.
        """
        xp, rounding = self.xp, 4 * float(self.info.eps)
        tolerance = tolerance or (2.5e-5 if self.info.bits == 64 else 1e-3)  # the error is its cube
        done = self.is_past(rho)
        # By Hoeffding's lemma the divergence is at most (β · range)² / 8.
        floor = (math.sqrt(8 * rho) / self.range).clip(self.least_beta, self.most_beta)
        origin = xp.log(floor)
        low, high = origin, xp.full_like(floor, math.log(self.most_beta))
        beta = xp.maximum(self._guess(rho), floor).clip(None, self.most_beta)
        last = earlier = 2 * (high - low)
        on_host = arrays.on_host(beta)
        for remaining in reversed(range(_STEPS if on_host else _STEPS_UNSEEN)):
            at, now = xp.log(beta), self.moments(beta)
            divergence = now.divergence
            is_short = divergence < rho
            low, high = xp.where(is_short, at, low), xp.where(is_short, high, at)
            step = now.step(rho, xp)
            is_close = (abs(step) <= tolerance) & (now.variance > 0)
            noise = rounding * (now.square**0.5 + now.log_total)
            done = done | is_close | (abs(divergence - rho) <= noise) | (high - low <= rounding)
            if not remaining or (on_host and done.all()):
                break
            is_sound = (at + step > low) & (at + step < high) & (2 * abs(step) <= earlier)
            # While no β is known to be too large, the strides double: most roots are near.
            middle = xp.minimum((low + high) / 2, low + 1 + (low - origin)) - at
            step = xp.where(is_sound & (step <= 2 + at - origin), step, middle)
            earlier, last = last, abs(step)
            beta = xp.where(done, beta, beta * xp.exp(step))
        return beta, xp.where(is_close, step, 0), now

    def _guess(self, rho: float) -> Array:
        """The root for a sample of a long row, or else for normal losses."""
        if self.x.size == self.x.shape[-1] > _STRIDE * 512 and not arrays.is_tensor(self.x):
            few = Tilts(*_thinned(self.x.ravel(), self.q))
            if not few.is_past(rho).any():
                beta, step, _ = few.search(rho, 0.1)
                return beta * np.exp(step) / few.unit
        deviations = self.x - self.mean
        deviations *= deviations
        return (2 * rho / self._expect(deviations)) ** 0.5


def _thinned(x: Array, q: Array | None) -> tuple[Array, Array]:
    """A sample of the losses with its weights. The greatest decide the tilt, so are all kept."""
    sample = x[::_STRIDE].copy()
    threshold = np.partition(sample, -len(sample) // _STRIDE)[-len(sample) // _STRIDE]
    high, low = np.flatnonzero(x > threshold), _STRIDE * np.flatnonzero(sample <= threshold)
    places = np.concatenate([high, low])
    shares = np.ones(len(places)) if q is None else q[places] + 1e-300
    shares[len(high) :] *= _STRIDE
    return x[places], shares / shares.sum()


def _rough_inner(x: Array, y: Array) -> Array:
    """For derivatives, which only steer the search."""
    return total(x * y) if arrays.is_tensor(x) else np.vecdot(x, y)[..., None]


def ball_value(losses: Array, q: Array | None, rho: float) -> Array:
    with np.errstate(all="ignore"):
        tilts = Tilts(losses, q)
        # The dual is least at the root, so its error is of the order of the step's square, and
        # of its cube once the parabola is followed down.
        beta, step, moments = tilts.search(rho)
        value = tilts.dual(beta, moments, rho - moments.variance.clip(0, None) * step * step / 2)
        value = tilts.xp.minimum(value, tilts.greatest)
        return tilts.xp.where(tilts.is_past(rho), tilts.greatest, value)[..., 0]


def ball_maximiser(losses: Array, q: Array | None, rho: float) -> Array:
    with np.errstate(all="ignore"):
        tilts = Tilts(losses, q)
        beta, step, _ = tilts.search(rho)
        xp = tilts.xp
        return tilts.weights(xp.where(tilts.is_past(rho), tilts.most_beta, beta * xp.exp(step)))


def penalised_value(losses: Array, q: Array, penalty: float) -> Array:
    with np.errstate(all="ignore"):
        tilts, beta = _at_price(losses, q, penalty)
        return tilts.dual(beta, tilts.moments(beta), 0)[..., 0]


def penalised_maximiser(losses: Array, q: Array, penalty: float) -> Array:
    with np.errstate(all="ignore"):
        tilts, beta = _at_price(losses, q, penalty)
        return tilts.weights(beta)


def _at_price(losses: Array, q: Array, penalty: float) -> tuple[Tilts, Array]:
    tilts = Tilts(losses, q)
    return tilts, (tilts.unit / penalty).clip(tilts.least_beta, tilts.most_beta)
