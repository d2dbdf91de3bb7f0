"""The right-hand sides of the paper's bounds, and bounds that vanish as the sample grows.

`form="repaired"`, the default, is the printed bound wherever that is true. `"printed"` is the
paper's even where it is false, and `"sharper"` is our tightest version.
"""

from drotheory.bounds.certificate import held_out
from drotheory.bounds.comparison import Difference, compare
from drotheory.bounds.convergence import corollary_1, theorem_2
from drotheory.bounds.covered import lemma_7, theorem_4
from drotheory.bounds.deviation import (
    catoni_lower_deviation,
    chebyshev_deviation,
    gaussian_deviation,
    m_estimate_deviation,
)
from drotheory.bounds.distortion import enclosing_permutahedron
from drotheory.bounds.generalisation import theorem_3
from drotheory.bounds.localised import theorem_5
from drotheory.bounds.population import expected_robust_loss, population_robust_loss
from drotheory.bounds.result import Bound
from drotheory.bounds.vanishing import any_class, finite_class

__all__ = [
    "Bound",
    "Difference",
    "any_class",
    "catoni_lower_deviation",
    "chebyshev_deviation",
    "compare",
    "corollary_1",
    "enclosing_permutahedron",
    "expected_robust_loss",
    "finite_class",
    "gaussian_deviation",
    "held_out",
    "lemma_7",
    "m_estimate_deviation",
    "population_robust_loss",
    "theorem_2",
    "theorem_3",
    "theorem_4",
    "theorem_5",
]
