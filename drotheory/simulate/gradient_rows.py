"""Theorem 1 for gradients that are the rows of a matrix, which may be larger than memory."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from drotheory.simulate.batches import BLOCK, shuffled
from drotheory.simulate.noise_scale import (
    GROUPS,
    Groups,
    NoiseScale,
    groups_of,
    noise_scale,
    squared_update,
)

#: Longer gradients are sketched to this length for the noise scale's interval.
_WIDTH = 2**14


class GradientRows:
    """It answers as the result of `gradient_statistics` does."""

    def __init__(self, rows: NDArray[Any]) -> None:
        self._rows, (self.m, self.d) = rows, rows.shape
        total, squares = np.zeros(self.d), 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            for which, block in self._blocks(np.arange(self.m)):
                if not (finite := np.isfinite(block).all(1)).all():
                    raise ValueError(
                        f"the gradient at index {which[finite.argmin()]} holds NaN or infinity: "
                        "correct or remove it"
                    )
                total += block.sum(0)
                squares += float(np.vdot(block, block))
        if not math.isfinite(squares):
            raise ValueError("the gradients' squares overflow: scale them down")
        self.mean_squared_norm = squares / self.m
        self.squared_norm_of_mean = float(np.square(total / self.m).sum())

    def expected_squared_update(self, k: int) -> float:
        return squared_update(self.mean_squared_norm, self.squared_norm_of_mean, self.m, k)

    def noise_scale(self, confidence: float = 0.95) -> NoiseScale:
        statistics = self.mean_squared_norm, self.squared_norm_of_mean
        return noise_scale(*statistics, self._groups, confidence)

    @cached_property
    def _groups(self) -> Groups:
        rng, K, width = np.random.default_rng(0), min(GROUPS, self.m), min(_WIDTH, self.d)
        signs = rng.choice([-1.0, 1.0], self.d) / (math.sqrt(self.mean_squared_norm) or 1)
        starts = np.arange(width) * self.d // width
        sizes, squares, sums = np.zeros(K), np.zeros(K), np.zeros((K, width))
        for which, block in self._blocks(np.arange(self.m)):
            sketch, n = block * signs, len(block)
            if width < self.d:
                sketch = np.add.reduceat(sketch, starts, axis=1)
            member = csr_array((np.ones(n), (groups_of(which[0], n, rng), np.arange(n))), (K, n))
            sizes += member.sum(1)
            squares += member @ np.square(sketch).sum(1)
            sums += member @ sketch
        return Groups(sizes, squares, sums @ sums.T)

    def sampled_squared_updates(self, k: int, draws: int, *, seed: int) -> NDArray[np.float64]:
        batches = shuffled(self.m, k, draws, np.random.default_rng(seed))
        means = (sum(block.sum(0) for _, block in self._blocks(batch)) / k for batch in batches)
        return np.array([np.square(mean).sum() for mean in means])

    def _blocks(self, rows: NDArray[np.int64]) -> Iterator[tuple[Any, NDArray[np.float64]]]:
        n = max(BLOCK // self.d, 1)
        for start in range(0, len(rows), n):
            yield (which := rows[start : start + n]), np.asarray(self._rows[which], dtype=float)
