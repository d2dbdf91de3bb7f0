"""Covers of Θ(S, P) and of Θ_c, from a finite class. docs/derivations.md derives them."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from drotheory.arrays import Array
from drotheory.complexity import log_covering_of_ball
from drotheory.complexity.traversal import net_radii
from drotheory.complexity.vectors import log_vertices
from drotheory.weights import Permutahedron, TopK, WeightSet

#: Each net's radius, and the logarithm of its size.
Nets: TypeAlias = list[tuple[float, float]]


def of_losses(rows: Array, P: WeightSet | None, p: float) -> Nets:
    """Nets of Θ(S), at the uniform weights. Each covers Θ(S, P) once its radius grows by d̃."""
    moved = 0.0 if P is None else _deviation(rows, P, p)
    return [(radius + moved, math.log(size)) for size, radius in net_radii(rows, p).items()]


def of_weights(rows: Array, P: WeightSet, p: float) -> Callable[[float], float]:
    """ln N as a function of ε, for every hypothesis at each vertex of P, or each point of a net."""
    hypotheses = math.log(len(rows))
    if isinstance(P, TopK | Permutahedron):
        count = hypotheses + log_vertices(np.asarray(P.v, dtype=float))
        return lambda epsilon: count
    reach = P.m * float(abs(rows).max()) * float(P.outer_radius(p))
    return lambda epsilon: hypotheses + log_covering_of_ball(max(P.m - 1, 1), reach, epsilon)[1]


def of_parameters(parameters: Array) -> Nets:
    """Nets of any subset, such as the unknown Θ_c. Moving a centre into it doubles the radius."""
    return [(2 * radius, math.log(size)) for size, radius in net_radii(parameters, 2).items()]


def entropy_of(nets: Nets) -> Callable[[float], float]:
    """ln N as a function of ε, which is infinite where none of the nets is fine enough."""
    radii, entropies = np.array(nets).T
    return lambda epsilon: float(entropies[radii <= epsilon].min(initial=math.inf))


def _deviation(rows: Array, P: WeightSet, p: float) -> float:
    """d̃ or more: the greatest ‖(m·pᵢ − 1)ℓᵢ‖_p."""
    scale = float(abs(rows).max()) or 1.0
    sizes = abs(rows) / scale
    if isinstance(P, TopK | Permutahedron):
        # The norm is convex, so a vertex attains it: the one that pairs large with large.
        moves = np.sort(abs(P.m * np.asarray(P.v, dtype=float) - 1))
        return scale * _longest(np.sort(sizes) * moves, p)
    # Hölder's inequality, with 1/p = 1/a + 1/b.
    orders = {(p, math.inf), (math.inf, p), (2 * p, 2 * p)}
    return scale * P.m * min(float(P.outer_radius(a)) * _longest(sizes, b) for a, b in orders)


def _longest(rows: Array, p: float) -> float:
    peak = float(rows.max()) or 1.0
    return peak * float(np.linalg.norm(rows / peak, p, axis=1).max())
