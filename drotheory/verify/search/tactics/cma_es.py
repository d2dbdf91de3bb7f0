"""Hansen's evolution strategy with covariance adaptation, in a box.

It uses only the order of the heights, so kinks, steps and the walls of premises do not stop it.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

#: A run ends when some generations gain less than this share of the height that is left.
STALL = 0.003


class Population:
    """A normal distribution that is moved and shaped by the better half of its own samples."""

    def __init__(self, mean: Floats, sigma: float, size: int) -> None:
        self.mean, self.sigma, self.size = mean, sigma, size
        n = self.n = mean.size
        weights = math.log(size / 2 + 0.5) - np.log(np.arange(1, size // 2 + 1))
        self._weights = weights / weights.sum()
        mu = self._mu = 1 / float(self._weights @ self._weights)
        self._step_rate = (mu + 2) / (n + mu + 5)
        self._path_rate = (4 + mu / n) / (n + 4 + 2 * mu / n)
        self._rank_one = 2 / ((n + 1.3) ** 2 + mu)
        self._rank_mu = min(0.9 - self._rank_one, 2 * (mu - 1.75 + 1 / mu) / ((n + 2) ** 2 + mu))
        self._step_path, self._path, self._covariance = np.zeros(n), np.zeros(n), np.eye(n)
        self._axes, self.lengths = np.eye(n), np.ones(n)

    def sample(self, rng: np.random.Generator) -> Floats:
        normal = rng.standard_normal((self.size, self.n))
        return self.mean + self.sigma * (normal * self.lengths) @ self._axes.T

    def learn(self, ranked: Floats) -> None:
        steps = (ranked - self.mean) / self.sigma
        # A sample that was moved into the box may be most unlikely, and must not count as such.
        norms = np.linalg.norm(steps @ self._axes / self.lengths, axis=1) + 1e-300
        steps *= np.minimum(1, (math.sqrt(self.n) + 2) / norms)[:, None]
        best, worst = steps[: self._weights.size], steps[::-1][: self._weights.size]
        shift = self._weights @ best
        self.mean = self.mean + self.sigma * shift
        self._adapt_step(self._axes @ (shift @ self._axes / self.lengths))
        self._path = self._followed(self._path, shift, self._path_rate)
        against = self._weights * self.n / np.maximum(norms[::-1][: len(worst)] ** 2, self.n)
        spread = (best.T * self._weights) @ best - (worst.T * against) @ worst * self._caution()
        self._covariance *= 1 - self._rank_one - self._rank_mu * (1 - self._caution())
        self._covariance += (
            self._rank_one * np.outer(self._path, self._path) + self._rank_mu * spread
        )
        squares, self._axes = np.linalg.eigh(self._covariance)
        self.lengths = np.sqrt(np.maximum(squares, 1e-15 * abs(squares[-1]) + 1e-200))

    def _caution(self) -> float:
        """The weight against the worst samples that leaves the covariance positive definite."""
        return min(1.0, (1 - self._rank_one - self._rank_mu) / (self.n * self._rank_mu))

    def _followed(self, path: Floats, shift: Floats, rate: float) -> Floats:
        return (1 - rate) * path + math.sqrt(rate * (2 - rate) * self._mu) * shift

    def _adapt_step(self, whitened: Floats) -> None:
        """Steps grow while they point the same way, and shrink while they cancel."""
        self._step_path = self._followed(self._step_path, whitened, self._step_rate)
        at_random = math.sqrt(self.n) * (1 - 1 / (4 * self.n) + 1 / (21 * self.n**2))
        excess = float(np.linalg.norm(self._step_path)) / at_random - 1
        self.sigma *= math.exp(min(excess * self._step_rate / (1 + self._step_rate), 1))


def evolve(
    height: Callable[[Floats], float],
    population: Population,
    bounds: Floats,
    rng: np.random.Generator,
) -> None:
    """Lower `height` towards 0 and below, until the population stalls or has shrunk to a point."""
    window = 10 + 30 * population.n // population.size
    lowest: list[float] = []
    while 1e-16 < population.sigma * population.lengths.max() < 1e9:
        samples = np.clip(population.sample(rng), bounds[:, 0], bounds[:, 1])
        heights = np.array([height(u) for u in samples])
        lowest.append(float(heights.min()))
        if len(lowest) >= 2 * window:
            before, now = np.median(np.reshape(lowest[-2 * window :], (2, -1)), axis=1)
            if not before - now > STALL * abs(now):
                return
        if lowest[-1] == math.inf:  # all broke a premise
            population.sigma /= 2
        else:
            population.learn(samples[np.argsort(heights, kind="stable")])
