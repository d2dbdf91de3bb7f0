"""Theorem 5: the complexity of the hypotheses whose mean robust loss is small."""

import math
from typing import Any

from drotheory.bounds import covers
from drotheory.bounds.arguments import (
    Form,
    Range,
    assumed_range,
    failure_rate,
    finite,
    nonnegative,
    require_form,
    require_set,
)
from drotheory.bounds.arithmetic import alike, log, sqrt
from drotheory.bounds.classes import (
    Sample,
    are_losses,
    read_parameters,
    require_lipschitz,
)
from drotheory.bounds.nets import at_best_epsilon, require_no_cover
from drotheory.bounds.result import Bound
from drotheory.weights import Risk, WeightSet
from drotheory.weights.scalars import Number

_NEEDS = (
    "Theorem 5 covers the parameters, so the losses alone are not enough; call "
    "theorem_5(c, P, losses=, loss_range=, parameters=, lipschitz=), with a row of parameters for "
    "each hypothesis, and an L for which every loss is L-Lipschitz in their L₂ norm."
)


def theorem_5(
    c: Number,
    P: WeightSet | Risk,
    *,
    lipschitz: Number | None = None,
    parameters: Any = None,
    losses: Any = None,
    loss_range: Range | None = None,
    covering: Any = None,
    log_covering: Any = None,
    epsilon: Any = None,
    delta: Number = 0.05,
    form: Form = "repaired",
) -> Bound:
    """The plain Rademacher complexity of Θ_c, whose mean robust losses are at most c.

    It holds with probability 1 − δ. For a finite class pass `parameters`, with a row for each
    hypothesis, and a net is worked out in their L₂ norm. With their `losses` and a `loss_range`,
    `lipschitz` is refused if they contradict it. Otherwise `covering` is an internal ε-net of the
    parameters Θ_c, given as in `theorem_4`.

    The sharper form has 2 for the paper's 4, and ‖P‖₁ for ‖P‖₀‖P‖∞.

    >>> from drotheory import TopK
    >>> theorem_5(0.1, TopK(100, 50), lipschitz=1, covering=8, epsilon=0.01).vacuous
    True
    """
    require_form(form)
    if are_losses(c) or lipschitz is None or (losses is not None and parameters is None):
        raise ValueError(_NEEDS)
    L, delta = nonnegative(lipschitz, "lipschitz"), failure_rate(delta)
    if parameters is not None:
        require_no_cover(covering, log_covering, "parameters")
        parameters = read_parameters(parameters, losses)
        if losses is not None:
            sample = Sample(losses, loss_range)
            P, loss_range = sample.weights(P), (sample.low, sample.high)
            require_lipschitz(sample.rows, parameters, float(L))
        nets = covers.of_parameters(parameters)
        log_covering = covers.entropy_of(nets)
        epsilon = [radius for radius, _ in nets] if epsilon is None else epsilon
    P = require_set(P)
    low, high, scope = assumed_range(loss_range)
    if finite(c, "c") < low:
        raise ValueError(f"c is {c}, below every loss; pass a number that is at least {low}.")
    inner, peak = P.inner_radius(math.inf), P.norm(math.inf)
    if not inner > 0:
        raise ValueError(
            "P holds only the uniform weights, and Theorem 5 divides by its inner radius; "
            "pass a larger set, or use theorem_4."
        )
    constant, stretch = (2, P.norm(1)) if form == "sharper" else (4, P.norm(0) * peak)
    # A shift moves every robust loss alike, and leaves the plain complexity as it is.
    given = finite(c, "c") - low, stretch * L, delta, P.m, inner, (high - low) * peak

    def formula(epsilon: Number, entropy: Number) -> Bound:
        epsilon, entropy, level, slope, rate, m, rad, top = alike(epsilon, entropy, *given)
        factor = 1 / sqrt(m) + constant / (m * rad)
        terms = {
            "level": factor * level,
            "net": factor * epsilon * slope,
            "confidence": factor * top * sqrt(m * (entropy - log(rate)) / 2),
        }
        return Bound(terms, (high - low) / 2, epsilon, scope=scope)

    def widest() -> float:
        # The size of Θ_c is unknown here. At this ε the net's term is far past any other.
        return 1e6 * float(high - low) / (float(L) or 1.0)

    return at_best_epsilon(formula, covering, log_covering, epsilon, widest)
