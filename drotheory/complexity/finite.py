"""The empirical Rademacher complexity of a finite class, given as a matrix of losses."""

from dataclasses import replace
from typing import Any

import numpy as np

from drotheory.arrays import Array
from drotheory.complexity import enumeration
from drotheory.complexity.estimate import Estimate, exactly
from drotheory.complexity.inputs import as_floats, has_opaque, read_losses
from drotheory.complexity.monte_carlo import DRAWS, Progress, check_options, summarise
from drotheory.complexity.suprema import supremum
from drotheory.complexity.tails import plain_tails, robust_tails
from drotheory.weights import Risk, WeightSet
from drotheory.weights.inputs import to_exact
from drotheory.weights.scalars import real_number


def rademacher(
    losses: Any,
    P: WeightSet | Risk | None = None,
    draws: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
    *,
    exact: bool = False,
    progress: Progress | None = None,
) -> Estimate:
    """E max Σ σᵢpᵢℓᵢ, over the rows ℓ of a hypotheses × m matrix and p in P, for random signs σ.

    Without P the weights are 1/m. With `draws=None` the signs are enumerated if that is quick,
    and otherwise drawn 1,000 times. `exact=True` allows an enumeration 64 times as long, and
    raises ValueError beyond that. `progress(done, total)` is called after each block.

    Quick means that the patterns of signs, times the cost of one, are at most 2²⁶. Groups of n₁,
    n₂, … equal columns have only (n₁ + 1)(n₂ + 1)… patterns. For H hypotheses of floats the cost is
    H + 16, or with P (H + 1)m, and 16 times that for an L_p ball with p other than 1, 2 and ∞.
    Fractions cost 64(2H + 8), or with P 64(Hm + 8), and stay exact if enumerated. Numbers of
    another class cost 8 times as much again, and imply `exact=True`.

    A data frame has a column for each hypothesis. The work is on the CPU in float64, with no
    gradient, for magnitudes up to 1e290 and at most 10⁷ draws. The seed fixes the signs, whatever
    the number of threads. The input is not copied, but a polytope may keep one array of its shape.

    >>> from fractions import Fraction
    >>> from drotheory import TopK
    >>> rademacher([[1, 0], [0, 1]]).value
    0.25
    >>> rademacher([Fraction(1)] * 3, TopK(3, 1)).value
    Fraction(3, 4)
    """
    matrix, P = read_losses(losses, P)
    check_options(draws, seed, confidence, progress)
    if exact and draws is not None:
        raise ValueError(f"exact=True enumerates, but draws is {draws}; leave one of them out.")
    found = _estimate(matrix, P, draws, seed, confidence, exact, progress)
    return replace(found, m=matrix.shape[1], P=P)


def _estimate(
    matrix: Array,
    P: WeightSet | None,
    draws: int | None,
    seed: int,
    confidence: float,
    exact: bool,
    progress: Progress | None,
) -> Estimate:
    if draws is None:
        if P is not None and P._opaque:
            matrix = to_exact(matrix)
        if P is None and len(matrix) == 1:
            return exactly(0 * abs(real_number(matrix[0, 0], "losses")) / 1)
        must = exact or has_opaque(matrix, P)
        groups = enumeration.group(matrix, P, enumeration.FEASIBLE if must else enumeration.QUICK)
        if groups:
            return exactly(enumeration.enumerated(groups, P, progress))
        if must:
            raise ValueError(
                f"{len(matrix):,} × {matrix.shape[1]:,} losses have too many distinct signs to "
                "enumerate; pass floats without exact=True for Monte Carlo, or fewer examples."
            )
    matrix, draws = as_floats(matrix, "losses", P), draws or DRAWS
    values = supremum(matrix, P, draws).sample(np.random.default_rng(seed), draws, progress)
    tails = plain_tails(matrix) if P is None else robust_tails(matrix, P)
    return summarise(values, tails, confidence)
