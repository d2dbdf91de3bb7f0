"""risk(losses) + ½ Σ ridge·θ², with the risk smoothed: its value and derivatives at a point."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from drotheory.arrays import Array
from drotheory.estimators.losses import Local, Loss
from drotheory.estimators.smoothing import Smoothed, smoothed
from drotheory.weights import Risk


class Point(NamedTuple):
    theta: Array  # (d, k)
    scores: Array  # (n, k)
    price: float
    centre: Array
    local: Local
    means: Array  # the loss of each group, or of each example
    weights: Smoothed
    p: Array  # of each example
    linear: float  # p · losses + ridge − penalty
    gradient: Array

    @property
    def value(self) -> float:
        return self.linear - self.weights.charge


@dataclass(frozen=True)
class Problem:
    features: Array  # (n, d), each column in [−1, 1]. It may be sparse, unless a Hessian is formed
    offsets: Array  # (d,): the size of what centring took from each column, whose rounding stays
    ridge: Array  # (d, 1)
    loss: Loss
    risk: Risk
    q: Array  # of each group, or of each example
    pool: Any  # the sparse matrix from losses to the groups' means, or None

    @cached_property
    def transposed(self) -> Array:
        return self.features.T

    @cached_property
    def squares(self) -> Array:
        return self.features**2

    def at(self, theta: Array, scores: Array, price: float, centre: Array) -> Point:
        local, pull = self.loss.at(scores), self.ridge * theta
        means = self.means(local)
        weights = smoothed(self.risk, means, self.q, price, centre)
        p = weights.p if self.pool is None else weights.p @ self.pool
        linear = weights.p @ means + np.vdot(theta, pull) / 2 - weights.penalty
        gradient = self.transposed.dot(p[:, None] * local.slopes) + pull
        return Point(theta, scores, price, centre, local, means, weights, p, linear, gradient)

    def moved(self, point: Point, step: Array, price: float, centre: Array) -> Point:
        """The scores are carried along, so that cancellation in them does not roughen the path."""
        scores = point.scores + self.features.dot(step)
        return self.at(point.theta + step, scores, price, centre)

    def scores(self, theta: Array) -> Array:
        return self.features.dot(theta) + self.loss.origin

    def means(self, local: Local) -> Array:
        return local.values if self.pool is None else self.pool @ local.values

    def objective(self, theta: Array, means: Array = None) -> float:
        if means is None:
            means = self.means(self.loss.at(self.scores(theta)))
        return float(self.risk.value(means, self.q) + np.vdot(theta, self.ridge * theta) / 2)

    def shift(self, point: Point, changes: Array) -> Array:
        """How the examples' weights answer a change in their losses."""
        weights, shift = point.weights, np.zeros(len(self.q))
        means = changes if self.pool is None else self.pool @ changes
        shift[weights.free] = np.sqrt(weights.rates) * weights.root(means[weights.free, None])[:, 0]
        return shift if self.pool is None else shift @ self.pool

    def hessian_times(self, point: Point, step: Array, shifting: float) -> Array:
        """The weights move `shifting` times as fast as they do at this price."""
        loss, local, logits = self.loss, point.local, self.logits(step)
        errors = point.p * loss.change(local, logits)
        if shifting:
            changes = np.einsum("ci,ci->i", loss.signed(local.errors), logits)
            errors += shifting * self.shift(point, changes) * local.errors
        if self._mixes_coefficients:
            return (loss.signed(errors) @ self.features).T @ loss.contrasts + self.ridge * step
        return self.transposed.dot(loss.slopes(errors)) + self.ridge * step

    def logits(self, step: Array) -> Array:
        """How a step moves them, with a column for each example."""
        if self._mixes_coefficients:
            return (self.loss.contrasts @ step.T) @ self.transposed
        return self.loss.contrasts.dot(self.features.dot(step).T)

    @cached_property
    def _mixes_coefficients(self) -> bool:
        """The contrasts cost classes² a row, so they go to whichever side has fewer rows."""
        return bool(self.loss.k > 1 and self.features.shape[1] < self.features.shape[0])

    def fixed_hessian(self, point: Point) -> Array:
        """With the weights held still."""
        (d, k), kept = point.theta.shape, np.flatnonzero(point.p)
        x = self.features if len(kept) == len(point.p) else self.features[kept]
        hessian = np.empty((d, k, d, k))
        for a, b in combinations_with_replacement(range(k), 2):
            rates = (point.p * self.loss.curvature(point.local, a, b))[kept, None]
            if a == b:  # a product with its own transpose takes half the time
                scaled = x * np.sqrt(rates)
                hessian[:, a, :, a] = scaled.T @ scaled + np.diag(self.ridge[:, 0])
            else:
                hessian[:, a, :, b] = hessian[:, b, :, a] = x.T @ (x * rates)
        return hessian.reshape(d * k, d * k)

    def fixed_hessian_times(self, point: Point, directions: Array) -> Array:
        """For each column. Going through the scores keeps digits that the matrix has lost."""
        (d, k), m = point.theta.shape, directions.shape[1]
        steps = directions.reshape(d, k, m)
        moves = np.tensordot(self.features, steps, 1)
        for j in range(m):
            change = self.loss.change(point.local, self.loss.contrasts.dot(moves[..., j].T))
            moves[..., j] = point.p[:, None] * self.loss.slopes(change)
        products = np.tensordot(self.features.T, moves, 1) + self.ridge[..., None] * steps
        return products.reshape(d * k, m)

    def shifting(self, point: Point, basis: Array) -> tuple[Array, Array]:
        """The rest of the Hessian, and how the gradient falls as ln price rises, in a basis."""
        free, slopes = point.weights.free, point.local.slopes
        if self.pool is None:
            changes = self.features[free, :, None] * slopes[free, None]
        else:
            pool = self.pool[free]
            changes = np.stack([pool.multiply(s) @ self.features for s in slopes.T], -1)
        root = point.weights.root(changes.reshape(len(free), point.theta.size))
        gram, drift = root.T @ root, root.T @ point.weights.root(point.means[free, None])[:, 0]
        if (np.sqrt(gram.diagonal()) @ abs(basis) < 1e4).all():  # then 8 digits are left
            return basis.T @ gram @ basis, drift @ basis
        root = root @ basis
        return root.T @ root, drift @ basis
