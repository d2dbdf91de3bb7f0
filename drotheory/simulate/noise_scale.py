"""McCandlish et al.'s noise scale tr Σ/‖∇R‖² of a population, from m independent gradients.

Both parts have unbiased estimates in Theorem 1's two quantities. Only their uncertainty needs more:
it is read from the sums of a few random groups of the gradients, or of sketches of them.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import stdtrit

from drotheory.weights.update import squared_update_from_statistics

Floats: TypeAlias = NDArray[np.float64]

GROUPS = 64
#: With fewer examples, the interval is every scale.
_FEWEST = 8


@dataclass(frozen=True)
class NoiseScale:
    """The batch size at which a batch's noise is as large as its signal. Any of it may be inf."""

    value: float
    low: float
    high: float
    confidence: float

    def to_dict(self) -> dict[str, float | None]:
        """For JSON, where null stands for inf."""
        return {key: x if math.isfinite(x) else None for key, x in asdict(self).items()}

    @classmethod
    def from_dict(cls, record: Mapping[str, float | None]) -> "NoiseScale":
        found = (record.get(part.name) for part in fields(cls))
        return cls(*(math.inf if x is None else x for x in found))

    def brief(self, level: str = "") -> str:
        low, high = _rounded(self.low, math.floor), _rounded(self.high, math.ceil)
        if math.isinf(self.high):
            return f"at least {low}"
        return f"{_rounded(self.value, round)} ({level}{low} to {high})"

    def __str__(self) -> str:
        level = f"{100 * self.confidence:g}%"
        if math.isinf(self.high):
            return f"{self.brief()} ({level}; the mean gradient cannot be told from 0)"
        return self.brief(f"{level} interval ")


def _rounded(x: float, way: Callable[[float], int]) -> str:
    unit = 10.0 ** (math.floor(math.log10(x)) - 2) if 0 < x < math.inf else 1.0
    return f"{way(x / unit) * unit:,.10g}" if math.isfinite(x) else "∞"


def groups_of(start: int, n: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """For n examples from `start` on. At random, so that the order of the data plays no part."""
    places = np.arange(start, start + n)
    return np.where(places < GROUPS, places, (rng.random(n) * GROUPS).astype(np.int64))


@dataclass(frozen=True)
class Groups:
    """Each group's size, its sum of squared norms, and the inner products of the groups' sums."""

    sizes: Floats
    squares: Floats
    gram: Floats


def population(mean_squared_norm: float, of_mean: float, m: int) -> tuple[float, float]:
    """Unbiased estimates of tr Σ and ‖∇R‖². The second may be negative."""
    if m < 2:
        raise ValueError("One example says nothing of its population; pass at least 2.")
    noise = max(mean_squared_norm - of_mean, 0.0) * m / (m - 1)
    return noise, of_mean - noise / m


def squared_update(mean_squared_norm: float, of_mean: float, m: int, k: int) -> float:
    """Theorem 1, which is ‖∇R‖² + tr Σ/k in those estimates, and so goes on past k = m."""
    if k <= m:
        return float(squared_update_from_statistics(mean_squared_norm, of_mean, m, k))
    noise, signal = population(mean_squared_norm, of_mean, m)
    return signal + noise / k if signal > 0 else of_mean * m / k


def noise_scale(
    mean_squared_norm: float, of_mean: float, groups: Groups, confidence: float
) -> NoiseScale:
    """Intervals for the two parts, joined on the scale of logarithms."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence is {confidence}; pass a chance in (0, 1), such as 0.95.")
    if not math.isfinite(mean_squared_norm):
        raise ValueError("An example's gradient is NaN or infinite, so there is no noise scale.")
    m = int(groups.sizes.sum())
    noise, signal = population(mean_squared_norm, of_mean, m)
    value = noise / signal if signal > 0 else math.inf
    if m < _FEWEST or not mean_squared_norm:
        return NoiseScale(value, 0.0, math.inf, confidence)
    if not noise:
        return NoiseScale(0.0, 0.0, 0.0, confidence)
    spread, tail = _Spread(groups), (1 - confidence) / 2
    least, most = spread.signal_interval(signal / noise, tail)
    down, up = spread.noise_reaches(tail)

    def joined(a: float, b: float) -> float:
        return math.exp(min(math.sqrt(a * a + b * b + 2 * spread.opposed * a * b), 700))

    if signal <= 0:
        return NoiseScale(value, math.exp(-down) / most, math.inf, confidence)
    low = value / joined(down, math.log(most * value))
    high = value * joined(up, -math.log(least * value)) if least > 0 else math.inf
    return NoiseScale(value, low, high, confidence)


class _Spread:
    """How the two estimates vary, in units where tr Σ is 1."""

    def __init__(self, groups: Groups) -> None:
        n, m, K = groups.sizes, groups.sizes.sum(), len(groups.sizes)
        root, with_mean = np.sqrt(n), groups.gram.sum(1) / m
        of_mean = with_mean.sum() / m
        about_mean = groups.squares - 2 * with_mean + n * of_mean
        trace = max(about_mean.sum() / (m - 1), 1e-15 * of_mean, math.ulp(0))
        # A group's sum, less its share of the whole and over √n, has covariance Σ.
        centring = (np.eye(K) - np.outer(n, np.ones(K)) / m) / root[:, None]
        products = centring @ groups.gram @ centring.T / trace + np.outer(root, root) / m
        self.m = float(m)
        self.of_noise = (about_mean / trace - n * (m - 1) / m) / root
        self.of_signal = centring @ with_mean / trace - root * (products.diagonal() - 1) / m
        np.fill_diagonal(products, 0)
        # tr Σ². Where no two gradients were seen to overlap, allow for one pair that does.
        self.square = max(float(np.square(products).sum()), 2) / (K * (K - 1))
        cube = float(np.trace(products @ products @ products)) / (K * (K - 1) * (K - 2))
        self.top = max(math.cbrt(cube), self.square)  # above Σ's largest eigenvalue
        self.along = max(_rms(self.of_signal) ** 2 - self.square / m, 0.0)  # ∇RᵀΣ∇R
        # Errors of opposite signs add up in a ratio. No credit is taken for those that cancel.
        scale = _rms(self.of_noise) * _rms(self.of_signal)
        self.opposed = max(-float(self.of_noise @ self.of_signal) / (K * (scale or 1)), 0.0)

    def noise_reaches(self, tail: float) -> tuple[float, float]:
        """How far below and above its estimate ln tr Σ may lie."""
        e, t = self.of_noise, _quantile(self.of_noise, tail)
        error = _rms(e) / math.sqrt(self.m)
        # Most samples lack the largest gradients, and then seem less skewed than the law is. So
        # this is three times Edgeworth's term.
        skew = max(float(np.sum((e / (np.linalg.norm(e) or 1)) ** 3)), 0)
        return t * error, (t + skew * (2 * t * t + 1) / 2) * error

    def signal_interval(self, found: float, tail: float) -> tuple[float, float]:
        """The values of ‖∇R‖² that could have given this estimate, each by its own variance."""
        m, t = self.m, _quantile(self.of_signal, tail)
        centre = max(found, 0.0)

        def reach(along: float) -> float:
            return t * math.sqrt(4 * along / m + 2 * self.square / (m * (m - 1)))

        def too_small(signal: float) -> float:  # a square is skewed upwards
            skew = max(t * t - 1, 0) * self.top / m
            return found - signal - reach(self.along * signal / found) - skew

        def too_large(signal: float) -> float:
            return signal - centre - reach(self.along + (signal - centre) * self.top)

        far = centre + 2 * reach(self.along) + 16 * t * t * self.top / m
        far += 1e-9 * centre  # past rounding
        least = brentq(too_small, 0, found, xtol=1e-300) if found > 0 < too_small(0) else 0.0
        return least, brentq(too_large, centre, far, xtol=1e-300)


def _rms(x: Floats) -> float:
    return math.sqrt(float(x @ x) / (len(x) - 1))


def _quantile(errors: Floats, tail: float) -> float:
    """Student's, with fewer degrees of freedom if a few groups make up most of the variance."""
    squares = np.square(errors / (np.abs(errors).max() or 1))
    carrying = float(squares.sum() ** 2 / (squares @ squares or 1))
    return float(stdtrit(min(max(carrying, 2), len(errors) - 1), 1 - tail))
