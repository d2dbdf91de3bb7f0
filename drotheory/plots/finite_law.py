"""The input of the figures that grow a sample: a finite class, on a finite law."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drotheory.bounds.arguments import Range
from drotheory.bounds.classes import Sample
from drotheory.weights.examples import examples_last
from drotheory.weights.inputs import read
from drotheory.weights.scalars import whole_number


def loss_table(losses: ArrayLike | None, loss_range: Range | None = None) -> NDArray[np.float64]:
    """Hypotheses × equally likely atoms. By default |z − θ|, for 5 θ and 101 z across [0, 1].

    The user's losses are scaled from their range to [0, 1].
    """
    if losses is None:
        return np.abs(np.linspace(0, 1, 101) - np.linspace(0, 1, 5)[:, None])
    if loss_range is not None:
        sample = Sample(losses, loss_range)
        losses = (sample.rows - sample.low) / (sample.high - sample.low)
    table = np.asarray(read(examples_last(losses), "losses"), dtype=float)
    if table.ndim != 2 or table.size == 0 or not ((table >= 0) & (table <= 1)).all():
        raise ValueError(
            "losses must be a hypotheses × atoms matrix; scale its entries to [0, 1], or pass "
            "their loss_range."
        )
    return table


def sample_sizes(sizes: Iterable[int]) -> list[int]:
    ascending = sorted({whole_number(m, "A sample size") for m in sizes})
    if not ascending or ascending[0] < 2:
        raise ValueError(f"sizes is {ascending}; pass sample sizes that are at least 2.")
    return ascending
