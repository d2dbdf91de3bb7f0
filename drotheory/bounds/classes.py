"""A finite class, given by its losses or its parameters, and what is known of its complexity."""

from collections.abc import Callable
from typing import Any

import numpy as np

from drotheory.arrays import Array
from drotheory.bounds.arguments import complexity_of, failure_rate, require_set
from drotheory.bounds.certificate import float_range, require_no_column, require_within
from drotheory.bounds.distortion import enclosing_permutahedron
from drotheory.bounds.population import read_losses
from drotheory.bounds.result import Bound
from drotheory.bounds.symmetry import require_symmetric
from drotheory.complexity import Estimate, rademacher
from drotheory.complexity.inputs import as_floats, read_matrix, read_set
from drotheory.weights import WeightSet, robust_loss
from drotheory.weights.examples import is_frame, is_pandas, require_same_order
from drotheory.weights.scalars import Number

#: The share of δ for the chance that a sampled complexity is too low.
_SAMPLING_SHARE = 0.1
#: The interval of this many draws is narrow beside the confidence term of any bound.
_DRAWS = 200
_FEW_LOSSES = 2**10
_MOST_DIFFERENCES = 2**34
#: Losses made in float32 may pass a true Lipschitz bound by this share of their size.
_ROUNDING = 1e-6


def are_losses(x: Any) -> bool:
    """Whether an argument that may be one number is a vector, a matrix or a data frame."""
    return isinstance(x, (list, tuple)) or getattr(x, "ndim", 0) > 0 or is_frame(x)


class Sample:
    """The losses of each hypothesis on the same m examples, checked against their range."""

    def __init__(self, losses: Any, loss_range: Any) -> None:
        if loss_range is None:
            raise ValueError(
                "The bound needs the range of every possible loss, which a sample does not show; "
                "pass loss_range, such as (0, 1)."
            )
        values = np.asarray(as_floats(read_losses(losses), "losses"))
        self.low, self.high = float_range(loss_range, values)
        require_within(values, self.low, self.high)
        self.rows, self.m = np.atleast_2d(values), values.shape[-1]
        self._is_vector = values.ndim == 1

    def weights(self, P: Any) -> WeightSet:
        """The set, or a risk's set, for these examples."""
        require_no_column(self.rows, P)
        sized = require_set(read_set(P, self.m))
        require_symmetric(sized, self.rows)
        return sized

    def complexity(self, P: WeightSet | None, delta: Number) -> Estimate:
        """That of the losses less the bottom of their range, which the paper takes to be 0."""
        draws = None if self.rows.size <= _FEW_LOSSES else _DRAWS
        confidence = 1 - 2 * _SAMPLING_SHARE * float(failure_rate(delta))
        if confidence == 1:
            raise ValueError(f"delta is {delta}, too small to sample for; pass a complexity.")
        return rademacher(self.rows - self.low, P, draws, confidence=confidence)

    def each(self, bound: Callable[..., Bound], *sets: WeightSet) -> Any:
        """The bound at each hypothesis's robust losses: a list, or one bound for a vector."""
        found = list(map(bound, *(robust_loss(self.rows, P).tolist() for P in sets)))
        return found[0] if self._is_vector else found


def measurable(P: WeightSet) -> WeightSet:
    """P, or for a user's set that states no radii, a larger one with the same ‖P‖₁ and ‖P‖∞."""
    try:
        P.norm(1), P.outer_radius(1)
    except NotImplementedError:
        return enclosing_permutahedron(P)
    return P


def upper_complexity(given: Any, delta: Any, m: int, P: WeightSet | None) -> tuple[Number, Number]:
    """A complexity over P or more, and what is left of δ after the chance that it is too low."""
    if given is None:
        raise ValueError(
            "The bound needs the class's complexity; pass complexity, or pass the matrix of "
            "losses in place of robust_loss."
        )
    delta = failure_rate(delta)
    if not isinstance(given, Estimate):
        return complexity_of(given), delta
    _require_match(given, m, P)
    if given.exact or given.lower_estimate:
        return complexity_of(given.high), delta
    spent = (1 - given.confidence) / 2
    if delta <= spent * (1 + 1e-9):
        raise ValueError(
            f"The estimate is too low with probability up to {spent:.3g}, which leaves nothing of "
            f"delta = {delta}; estimate it with confidence={1 - float(delta) / 5:.12g}."
        )
    return complexity_of(given.high), delta - spent


def _require_match(estimate: Estimate, m: int, P: WeightSet | None) -> None:
    """Refuse an estimate that is known to be of another sample size, or of a smaller set."""
    if estimate.m is None:
        return
    if estimate.m != m:
        raise ValueError(
            f"The complexity is on {estimate.m} examples, but the set has m = {m}; "
            "estimate it on the sample that is being bounded."
        )
    if P is None or estimate.P is P:
        return
    probes = np.linspace(0, 1, m) ** np.array([[1 / 8], [1], [8], [m]])
    theirs = probes.mean(1) if estimate.P is None else robust_loss(probes, estimate.P)
    if (theirs < robust_loss(probes, P) - 1e-9).any():
        kind = "the plain one" if estimate.P is None else "over a set that does not contain P"
        raise ValueError(
            f"The complexity is {kind}, but this bound needs the robust one over P; "
            "pass rademacher(losses, P)."
        )


def read_parameters(parameters: Any, losses: Any = None) -> Array:
    """A row for each hypothesis. In a vector, each has one parameter."""
    if is_pandas(losses) and losses.ndim == 2:
        require_same_order(losses.columns, parameters, "parameters", "losses.T")
    matrix = read_matrix(parameters, "parameters", "hypotheses × d", vector_is_column=True)
    return np.asarray(as_floats(matrix, "parameters"), dtype=float)


def require_lipschitz(rows: Array, parameters: Array, lipschitz: float) -> None:
    """Refuse an L that some pair of hypotheses breaks on some example."""
    from scipy.spatial.distance import cdist

    if len(rows) != len(parameters):
        raise ValueError(
            f"There are losses of {len(rows)} hypotheses, but parameters of {len(parameters)}; "
            "pass a row of parameters for each."
        )
    if len(rows) * (rows.size + parameters.size) > _MOST_DIFFERENCES:
        raise ValueError(
            f"Checking lipschitz compares every pair of the {len(rows):,} hypotheses, which would "
            "take too long; leave losses out, and pass the parameters alone."
        )
    slack, least, pair = _ROUNDING * float(abs(rows).max()), lipschitz, None
    for i in range(1, len(rows)):
        rises = cdist(rows[i, None], rows[:i], "chebyshev")[0]
        runs = cdist(parameters[i, None], parameters[:i])[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            slopes = np.where(rises > lipschitz * runs + slack, rises / runs, 0)
        if slopes.max() > least:
            least, pair = slopes.max(), (slopes.argmax(), i)
    if pair:
        raise ValueError(
            f"lipschitz is {lipschitz:g}, but between hypotheses {pair[0]} and {pair[1]} a loss "
            f"changes by {least:.6g} times the L₂ distance of their parameters; pass an L that "
            "holds for every possible example, which is at least that."
        )
