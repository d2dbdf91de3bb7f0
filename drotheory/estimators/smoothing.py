"""Risks made differentiable, by charging the weights `price` times a divergence from a centre.

The weights stay in the risk's own set, so each is a point of the dual problem. Moving the centre
to the last weights is the proximal point method, whose price need not go to 0.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.special import kl_div

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.weights import KL, CVaR, Risk, Spectral
from drotheory.weights.risks.base import Divergence


class Smoothed(NamedTuple):
    """The weights p at some losses, and how they answer a change in them.

    Only the `free` ones move, each at its `rate` and against the others of its block.
    """

    p: Array
    charge: float  # what smoothing takes from p · losses
    penalty: float  # what the risk itself takes
    free: Array
    rates: Array
    blocks: Array  # a number for each free weight, from 0
    recentres: bool = True  # or else the next stage's centre is q
    normal: Array = None  # on a ball's sphere, the change of the free losses that moves nothing

    def root(self, changes: Array) -> Array:
        """R such that RᵀR is changesᵀ (∂p/∂losses) changes. The rows are the free losses."""
        centred = self._centred(changes)
        if self.normal is not None:
            normal = self._centred(self.normal[:, None])
            centred -= normal @ (normal.T @ centred / max((normal**2).sum(), 1e-300))
        return centred

    def _centred(self, x: Array) -> Array:
        count = len(self.free)
        if count == 0:
            return x
        shares = self.rates / np.bincount(self.blocks, self.rates)[self.blocks]
        if x.shape[1] == 1:  # as in each product with the Hessian, where set-up would dominate
            means = np.bincount(self.blocks, shares * x[:, 0])[:, None]
        else:
            means = sparse.csc_array((shares, self.blocks, np.arange(count + 1))) @ x
        x = x - (means if len(means) == 1 else means[self.blocks])
        x *= np.sqrt(self.rates)[:, None]
        return x


def smoothed(risk: Risk, losses: Array, q: Array, price: float, centre: Array) -> Smoothed:
    if not isinstance(risk, Divergence):
        return _spectral(risk, losses, q, price, centre)
    if risk._extreme is not None:
        return _spectral(CVaR(risk._extreme), losses, q, price, centre)
    own, is_kl = 0.0 if risk.coherent else float(risk.penalty), isinstance(risk, KL)
    price, recentres = max(price, own), risk.coherent and not is_kl
    if recentres:
        losses = losses + price * (centre / q - 1)
    p = type(risk)(penalty=price).maximiser(losses, q)
    on_sphere = risk.coherent and _divergence(is_kl, p, q, q) > risk.rho
    if on_sphere:
        p = risk.maximiser(losses, q)
    free, size = np.flatnonzero(p > 1e-200), _divergence(is_kl, p, q, centre)
    rates, blocks = (p if is_kl else q)[free], np.zeros(len(free), int)
    if not on_sphere:
        return Smoothed(p, (price - own) * size, own * size, free, rates / price, blocks, recentres)
    # Up to a constant, the losses are the constraint's multiplier times these.
    scores = np.log(p[free] / q[free]) if is_kl else p[free] / q[free]
    spreads = [float(np.cov(x, aweights=rates, ddof=0)) ** 0.5 for x in (losses[free], scores)]
    multiplier = max(price, spreads[0] / max(spreads[1], 1e-100))
    return Smoothed(p, price * size, 0.0, free, rates / multiplier, blocks, False, losses[free])


def overweight(risk: Risk, p: Array, q: Array) -> float:
    """A t ≥ 0, beyond rounding, such that some weights of the risk's set are at least p/(1 + t)."""
    if isinstance(risk, Divergence) and risk._extreme is not None:
        risk = CVaR(risk._extreme)
    if not isinstance(risk, Divergence):
        order = (-p / q).argsort()
        held, most = arrays.running_sum(p[order]), _heights(risk, arrays.running_sum(q[order]))
        return max(float(((held - 1e-14) / most.clip(1e-300)).max()) - 1, 0)
    total = float(p.sum())
    if not risk.coherent:
        return abs(total - 1)
    # A divergence is convex, so mixing in q brings the weights inside.
    size = _divergence(isinstance(risk, KL), p / total, q, q) - 1e-15
    return max(total * max(size / float(risk.rho), 1) - 1, 0)


def _heights(risk: Risk, masses: Array) -> Array:
    """The most weight that examples of each total mass can have."""
    if isinstance(risk, CVaR):
        return np.minimum(masses / max(float(risk.alpha), masses[0]), 1)
    assert isinstance(risk, Spectral)
    return risk._heights(masses / masses[-1])


def _divergence(is_kl: bool, p: Array, q: Array, centre: Array) -> float:
    return float(kl_div(p, q).sum() if is_kl else ((p - centre) ** 2 / q).sum() / 2)


def _spectral(risk: Risk, losses: Array, q: Array, price: float, centre: Array) -> Smoothed:
    """Under a χ² charge, runs of near losses pool their weight, as isotonic regression finds."""
    keys = -losses - price * centre / q
    order = keys.argsort()
    x, shares = -keys[order], q[order]
    p = np.diff(_heights(risk, arrays.running_sum(shares)), prepend=0).clip(0)
    sizes = np.diff(isotonic_regression(price * p / shares - x, weights=shares).blocks)
    pooled = np.repeat(sizes > 1, sizes)
    sizes = sizes[sizes > 1]
    blocks = np.arange(len(sizes)).repeat(sizes)
    x, rates = x[pooled], shares[pooled]
    masses = np.bincount(blocks, rates)
    for _ in range(2):  # the second takes out the first's rounding, which the price would magnify
        x -= (np.bincount(blocks, rates * x) / masses)[blocks]
    p[pooled] = (rates * ((np.bincount(blocks, p[pooled]) / masses)[blocks] + x / price)).clip(0)
    weights = np.empty_like(p)
    weights[order] = p
    charge = price * _divergence(False, weights, q, centre)
    return Smoothed(weights, charge, 0.0, order[pooled], rates / price, blocks)
