"""What the bounds are bounds on, for a law with finitely many atoms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from drotheory.arrays import Array, is_tensor
from drotheory.bounds.distortion import distort, knots, polytope
from drotheory.weights import Permutahedron, Risk, TopK, WeightSet, robust_loss
from drotheory.weights.examples import examples_last, is_pandas, require_order_of
from drotheory.weights.inputs import is_exact, read, read_vector, require_finite, tolerance
from drotheory.weights.scalars import Number, as_written


def population_robust_loss(losses: Any, P: WeightSet | Risk, *, probabilities: Any = None) -> Any:
    """R_g = ∫ g(Pr[loss > t]) dt, where g is the distortion of P(k) or P(v).

    The last axis of `losses`, or the rows of a data frame, are the atoms of the law. They are
    equally likely by default.
    For P(k) it is the law's CVaR at level max(k, 1)/m. For a risk it is the law's own risk.

    >>> from drotheory import TopK
    >>> population_robust_loss([0, 1], TopK(2, 1), probabilities=[0.75, 0.25])
    0.5
    """
    if isinstance(P, Risk):
        return robust_loss(losses, P, sample_weight=_law(losses, probabilities)[1])
    return _integral(distort, losses, P, probabilities)


def expected_robust_loss(losses: Any, P: WeightSet, *, probabilities: Any = None) -> Any:
    """The mean robust loss of P.m independent draws, for P(k) or P(v): Theorem 3's left side.

    The arguments are those of `population_robust_loss`, which is at least this.

    >>> from drotheory import TopK
    >>> expected_robust_loss([0, 1], TopK(2, 1), probabilities=[0.75, 0.25])
    0.4375
    """
    return _integral(_mean_distortion, losses, P, probabilities)


def read_losses(losses: Any) -> Array:
    """Finite losses on the host, as float64 or as exact numbers. The examples come last."""
    array = read(examples_last(losses), "losses")
    if array.ndim == 0 or 0 in array.shape:
        raise ValueError(
            f"losses has shape {tuple(array.shape)}; pass a vector of losses, or one row for each "
            "hypothesis."
        )
    if is_exact(array):
        return array
    array = array.detach().cpu().double().numpy() if is_tensor(array) else array
    require_finite(array, "losses")
    return np.asarray(array, dtype=float)


def are_bools(losses: Any) -> bool:
    """Whether their type says that they are 0 or 1. The values seen cannot say what is possible."""
    if isinstance(losses, list | tuple):
        return all(map(are_bools, losses))
    if is_tensor(losses):
        return str(losses.dtype) == "torch.bool"
    if is_pandas(losses):
        return all(t.kind == "b" for t in (losses.dtypes if losses.ndim == 2 else [losses.dtype]))
    return isinstance(losses, bool) or np.asarray(losses).dtype == bool


def _integral(
    height: Callable[[Any, Array], Array], losses: Any, P: WeightSet, probabilities: Any
) -> Any:
    """The least loss, plus the integral above it of height(P, Pr[loss > t])."""
    values, law = _law(losses, probabilities)
    order = np.argsort(values, axis=-1)
    ascending = np.take_along_axis(values, order, axis=-1)
    # Summed from the top, so that a rare large loss keeps its digits.
    survival = np.minimum(np.cumsum(law[order[..., :0:-1]], axis=-1)[..., ::-1], 1)
    heights = height(polytope(P), survival)
    result = np.asarray(ascending[..., 0] + (np.diff(ascending) * heights).sum(-1))
    return result.tolist() if values.ndim == 1 or isinstance(losses, list | tuple) else result


def _law(losses: Any, probabilities: Any) -> tuple[Array, Array]:
    """The atoms' losses, and their probabilities."""
    values = read_losses(losses)
    require_order_of(losses, probabilities=probabilities)
    atoms = values.shape[-1]
    law = np.ones(atoms)
    if probabilities is not None:
        law = read_vector(probabilities, "probabilities")
        if len(law) != atoms:
            raise ValueError(
                f"There are {len(law)} probabilities; pass {atoms}, one for each atom."
            )
    law = np.array([as_written(x) for x in law]) if is_exact(values) else law.astype(float)
    total = law.sum()
    if probabilities is not None and (law.min() < 0 or abs(total - 1) > tolerance(probabilities)):
        raise ValueError(
            f"probabilities sum to {total}, and the least is {law.min()}; "
            "pass numbers that are at least 0 and sum to 1."
        )
    return values, law / total


def _mean_distortion(P: TopK | Permutahedron, shares: Array) -> Array:
    """E g(X/m), where the number X of losses above a threshold is Binomial(m, share)."""
    if isinstance(P, TopK) and not is_exact(shares):
        return _capped_binomial_mean(P.m, float(max(P.k, 1)), shares)
    g = knots(P, exact=is_exact(shares))
    mean = _exact_binomial_mean if is_exact(shares) else _binomial_mean
    return np.array([mean(g, share) for share in shares.flat]).reshape(shares.shape)


def _capped_binomial_mean(m: int, k: float, shares: Array) -> Array:
    """E min(X, k)/k, in closed form."""
    from scipy.special import betainc, betaincc

    whole = math.floor(k)
    if whole >= m:
        return shares
    below = m * shares * betaincc(whole, m - whole, shares)  # E[X; X <= k]
    return below / k + betainc(whole + 1, m - whole, shares)


def _exact_binomial_mean(g: Array, share: Number) -> Number:
    m = len(g) - 1
    return sum(math.comb(m, i) * share**i * (1 - share) ** (m - i) * g[i] for i in range(m + 1))


def _binomial_mean(g: Array, share: float) -> float:
    """Σ vᵢ Pr[X ≥ i]. By Bernstein, that probability is 0 or 1 to 1e-20 outside a window."""
    from scipy.special import betainc

    m = len(g) - 1
    reach = 10 * math.sqrt(m * share * (1 - share)) + 40
    first, last = max(0, int(m * share - reach)), min(m, int(m * share + reach))
    i = np.arange(first + 1, last + 1)
    return float(g[first] + np.diff(g[first : last + 1]) @ betainc(i, m - i + 1, share))
