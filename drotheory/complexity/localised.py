"""The complexity of Θ_c, the hypotheses whose expected robust loss is at most c (Theorem 5)."""

from typing import Any

from drotheory.arrays import widen
from drotheory.complexity.estimate import Estimate
from drotheory.complexity.finite import rademacher
from drotheory.complexity.inputs import read_losses
from drotheory.complexity.monte_carlo import Progress
from drotheory.weights.examples import is_pandas, require_same_order
from drotheory.weights.inputs import is_exact, read_vector
from drotheory.weights.scalars import Number, as_written, real_number


def localised_rademacher(
    losses: Any,
    risks: Any,
    c: Number,
    draws: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
    *,
    progress: Progress | None = None,
) -> Estimate:
    """The plain `rademacher` of the rows whose risk is at most c.

    In Theorem 5, `risks` holds each hypothesis's robust loss in expectation over samples.
    `robust_loss(losses, P)` in its place gives a class that depends on the sample, which the
    theorem does not cover.

    >>> localised_rademacher([[1, 0], [0, 1], [9, 9]], risks=[1, 1, 9], c=2).value
    0.25
    """
    matrix, _ = read_losses(losses, None)
    if is_pandas(losses) and losses.ndim == 2:
        require_same_order(losses.columns, risks, "risks", "losses.T")
    vector, c = read_vector(risks, "risks"), real_number(c, "c")
    if len(vector) != len(matrix):
        raise ValueError(
            f"There are {len(vector)} risks but {len(matrix)} hypotheses; pass one for each."
        )
    if is_exact(vector) and not (isinstance(c, float) and abs(c) == float("inf")):
        c = as_written(c)
    kept = [bool(risk <= c) for risk in (vector if is_exact(vector) else widen(vector)).tolist()]
    if not any(kept):
        raise ValueError(f"No risk is at most c = {c}, so Θ_c is empty; pass c >= {min(vector)}.")
    local = matrix if all(kept) else matrix[kept]
    return rademacher(local, None, draws, seed, confidence, progress=progress)
