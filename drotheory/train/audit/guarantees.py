"""Theorems 3 and 4 and the vanishing bounds, for the checkpoints on held-out data.

Losses are checkpoints × examples, in [0, 1].
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from drotheory import bounds
from drotheory.arrays import Array
from drotheory.bounds import Bound
from drotheory.bounds.rules import Method
from drotheory.complexity import Estimate, covering_number, rademacher
from drotheory.weights import TopK, WeightSet, robust_loss

#: The share of δ that is spent on the chance that a sampled complexity is too low.
SAMPLING_SHARE = 0.1
_RADII = 12


def complexity(test: Array, P: WeightSet, *, delta: float, draws: int, seed: int) -> Estimate:
    """The checkpoints' complexity over P, whose `high` fails with at most its share of δ."""
    weights = None if _is_uniform(P) else P
    return rademacher(test, weights, draws, seed, confidence=1 - SAMPLING_SHARE * delta)


def nets(test: Array) -> dict[float, int]:
    """The size of an internal net of Θ(S) at a few radii.

    They are in the L₁ norm, in which Theorem 4's term ε/m^(1/p) is least.
    """
    distances = np.append(pdist(test, "cityblock"), 0.0)
    radii = np.unique(np.quantile(distances, np.linspace(0, 1, _RADII), method="lower"))
    return {float(radius): covering_number(test, radius, p=1).high for radius in radii}


def theorem_4(sizes: dict[float, int], P: WeightSet) -> Bound:
    """Equation (3), or (4) repaired. An ε-net of Θ(S) is an (ε + m·RAD₁)-net of Θ(S, P)."""
    weights, moved = (None, 0) if _is_uniform(P) else (P, P.m * P.outer_radius(1))
    each = (
        bounds.theorem_4(P.m, weights, covering=size, epsilon=radius + float(moved), p=1)
        for radius, size in sizes.items()
    )
    return min(each, key=lambda bound: bound.value)


def theorem_3(test: Array, P: WeightSet, *, complexity: float, delta: float) -> list[Bound]:
    losses = robust_loss(test, P).tolist()
    return [bounds.theorem_3(loss, P, complexity=complexity, delta=delta) for loss in losses]


def vanishing(
    test: Array, P: WeightSet, *, plain: Estimate, hypotheses: int, delta: float, method: Method
) -> dict[str, list[Bound]]:
    """Our three bounds at each checkpoint. There are none if P has negative weights."""
    if not P.nonnegative:
        return {}
    outer = bounds.enclosing_permutahedron(P)
    own, wider = robust_loss(test, P).tolist(), robust_loss(test, outer).tolist()

    def from_own(found: list[Bound]) -> list[Bound]:
        return found if outer is P else list(map(_with_enclosure, found, own))

    rest = (1 - SAMPLING_SHARE) * delta
    return {
        "held_out": bounds.held_out(
            test, P, loss_range=(0, 1), delta=delta, hypotheses=hypotheses, method=method
        ),
        "finite_class": from_own(
            [
                bounds.finite_class(
                    loss, outer, hypotheses=hypotheses, delta=delta, loss_range=(0, 1)
                )
                for loss in wider
            ]
        ),
        "any_class": from_own(
            [
                bounds.any_class(loss, outer, complexity=plain.high, delta=rest, loss_range=(0, 1))
                for loss in wider
            ]
        ),
    }


def _with_enclosure(bound: Bound, own: float) -> Bound:
    """The same bound, with what it cost to widen the set as a term."""
    terms = dict(bound.terms)
    enclosure = max(terms.pop("robust_loss") - own, 0.0)
    return replace(bound, terms={"robust_loss": own, "enclosure": enclosure, **terms})


def _is_uniform(P: WeightSet) -> bool:
    return isinstance(P, TopK) and P.k == P.m
