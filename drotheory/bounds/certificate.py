"""A certificate on the population's robust loss, from the losses of held-out examples."""

import math
from typing import Any

import numpy as np

from drotheory.arrays import Array, is_tensor
from drotheory.bounds import rules
from drotheory.bounds.arguments import WIDEN, ends, failure_rate, require_choice
from drotheory.bounds.distortion import enclosing_permutahedron, in_simplex
from drotheory.bounds.population import are_bools, read_losses
from drotheory.bounds.result import Bound, NoBound, Side
from drotheory.bounds.rules import Method, Monotone
from drotheory.bounds.symmetry import require_symmetric
from drotheory.weights import Risk, WeightSet, robust_loss
from drotheory.weights.examples import read_groups, require_order_of
from drotheory.weights.scalars import Number, whole_number


def held_out(
    losses: Any,
    P: WeightSet | Risk,
    *,
    loss_range: tuple[Number, Number],
    delta: Number = 0.05,
    hypotheses: int | None = None,
    method: Method | None = None,
    side: Side = "upper",
    groups: Any = None,
    sample_weight: Any = None,
) -> Any:
    """A bound on the population robust loss, which holds with probability 1 − δ.

    `losses` is one hypothesis's losses on independent examples that played no part in making it.
    A matrix, with a row for each hypothesis, gives a list of bounds that all hold at once, so you
    may pick the best. So does a data frame, with a column for each. If they were picked from more
    on this same data, say how many with `hypotheses`. P is a risk or a set. A set other than P(k)
    or P(v) is widened to `enclosing_permutahedron(P)`, and has no lower bound.

    The methods `"band"` and `"dkw"` hold for every P at once, and `"band"` is far tighter in the
    tail. `"betting"` is mostly tighter still, for one level of CVaR. `"binomial"` is exact, for
    every P at once, if each possible loss is an end of the range, as 0-1 errors are. It is the
    default for bools, and `"band"` is for all else, whatever its values. Choose before you look.

    With `groups`, each loss stands for its group's mean in the population. `CVaR(0)` is then the
    worst of the groups that the sample has. `sample_weight` is refused.

    It computes in floats, and the order of the losses plays no part. A set of your own is tested
    for symmetry, by reordering the losses and some probes. That is no proof.

    >>> from drotheory import CVaR
    >>> errors = np.arange(10_000) < 500
    >>> held_out(errors, CVaR(0.2), loss_range=(0, 1), method="dkw")
    Bound(0.311194 = robust_loss 0.25 + confidence 0.0611937)
    >>> round(held_out(errors, CVaR(0.2), loss_range=(0, 1), method="betting").value, 2)
    0.29
    >>> round(held_out(np.arange(300) < 3, CVaR(1), loss_range=(0, 1)).value, 3)
    0.026
    """
    is_typed = are_bools(losses)
    method = ("binomial" if is_typed else "band") if method is None else method
    require_choice(method, "method", Method)
    require_choice(side, "side", Side)
    if sample_weight is not None:
        raise NoBound(
            "With sample_weight there is no bound: weighted or repeated examples are not "
            "independent draws from one population. Pass such draws, with no sample_weight.",
            "the examples are weighted",
        )
    values = np.asarray(read_losses(losses), dtype=float)
    low, high = float_range(loss_range, values)
    require_within(values, low, high)
    atoms = (0.0, 1.0) if is_typed and method == "binomial" else (low, high)
    if method == "binomial":
        require_ends(values, *atoms)
    rows, m = np.atleast_2d(values), values.shape[-1]
    surprise = math.log(class_size(hypotheses, len(rows))) - math.log(failure_rate(delta))
    require_order_of(losses, groups=groups)
    require_no_column(rows, P)
    own = robust_loss(rows, P, groups=groups)
    outer = P if isinstance(P, Risk) else _enclosure(P, rows, side)
    labels = None if groups is None else read_labels(groups, m)
    if labels is None:
        rule = rules.for_examples(outer, m, surprise, method, side)
    else:
        rule = rules.for_groups(outer, labels, surprise, method, side)
    scope = rules.scope(P, labels)

    def bound(row: Array, loss: float) -> Bound:
        terms = {"robust_loss": loss}
        if outer is not P:
            terms["enclosure"] = float(robust_loss(row, outer, groups=groups)) - loss
        terms["confidence"] = _rest(sum(terms.values()), rule(row, *atoms), side)
        return Bound(terms, trivial=high if side == "upper" else low, side=side, scope=scope)

    bounds = [bound(row, float(loss)) for row, loss in zip(rows, own, strict=True)]
    return bounds if values.ndim == 2 else bounds[0]


def read_labels(groups: Any, m: int) -> Array:
    """The examples' groups, on the host."""
    return np.asarray(read_groups(groups.cpu() if is_tensor(groups) else groups, m))


def _enclosure(P: WeightSet, rows: Array, side: Side) -> Monotone:
    require_symmetric(P, rows)
    outer = in_simplex(enclosing_permutahedron(P))
    if side == "lower" and outer is not P:
        raise NoBound(
            f"{type(P).__name__} has no lower bound, since it is bounded through a larger set; "
            "pass TopK, Permutahedron or a risk such as ChiSquare(rho).",
            "it is bounded only from above",
        )
    return outer


def _rest(part: float, whole: float, side: Side) -> float:
    """whole − part, rounded so that adding it back errs on the safe side."""
    if side == "lower":
        return 0.0 - _rest(-part, -whole, "upper")
    rest = max(0.0, whole - part)
    return rest if part + rest >= whole else math.nextafter(rest, math.inf)


def float_range(loss_range: Any, values: Array) -> tuple[float, float]:
    """Losses clipped in float32 may pass an end by its rounding, which then widens the range."""
    low, high = map(float, ends(loss_range))
    with np.errstate(over="ignore"):
        below, above = float(np.float32(low)), float(np.float32(high))
    return (
        below if below == values.min() < low else low,
        above if above == values.max() > high else high,
    )


def require_within(values: Array, low: float, high: float) -> None:
    if not math.isfinite(high - low):
        raise ValueError(f"loss_range is ({low}, {high}), too wide for floats; scale it down.")
    if values.ndim > 2:
        raise ValueError(f"losses has shape {values.shape}; pass a vector, or hypotheses × m.")
    least, greatest = values.min(), values.max()
    if least < low or greatest > high:
        raise ValueError(
            f"The losses run from {least} to {greatest}, outside [{low}, {high}]; {WIDEN}."
        )


def require_no_column(rows: Array, P: Any) -> None:
    """A set has its own m to check against, and a risk would take any."""
    if isinstance(P, Risk) and rows.shape[1] == 1 < len(rows):
        raise ValueError(
            f"losses holds {len(rows)} hypotheses with one example each; for one hypothesis, "
            "pass a vector, such as losses.squeeze()."
        )


def require_ends(values: Array, low: float, high: float) -> None:
    if (between := values[(values != low) & (values != high)]).size:
        raise ValueError(
            f"The binomial method is for losses that can only be {low:g} or {high:g}, the ends of "
            f"their range, and one is {between[0]}; use the method 'band'."
        )


def class_size(hypotheses: Any, rows: int) -> int:
    count = rows if hypotheses is None else whole_number(hypotheses, "hypotheses")
    if count < rows:
        raise ValueError(
            f"hypotheses is {count}, but losses has {rows} rows; pass at least {rows}, or None."
        )
    return count
