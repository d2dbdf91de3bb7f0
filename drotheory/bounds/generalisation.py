"""Theorems 3 to 5 and Lemma 7. The theorems are for losses in [0, 1]."""

import math
from typing import Any

from drotheory.bounds.arguments import (
    Form,
    complexity_of,
    failure_rate,
    finite,
    loss_within,
    nonnegative,
    require_form,
    require_set,
)
from drotheory.bounds.arithmetic import alike, log, log_count, root, sqrt
from drotheory.bounds.nets import at_best_epsilon
from drotheory.bounds.result import UNIT_LOSSES, Bound
from drotheory.weights import Risk, WeightSet
from drotheory.weights.risks.base import sized
from drotheory.weights.scalars import Number, norm_order, whole_number

#: The Rademacher complexity of all of [0, 1]^m.
_WHOLE_CUBE = 0.5


def theorem_3(
    robust_loss: Number,
    P: WeightSet,
    *,
    complexity: Number,
    delta: Number = 0.05,
    form: Form = "repaired",
) -> Bound:
    """The mean robust loss on a fresh sample, for every hypothesis, with probability 1 − δ.

    `complexity` is the class's *robust* Rademacher complexity on the sample, or more. The sharper
    form has ln(1/δ) for ln(2/δ). No form vanishes as m grows: `held_out` does.

    >>> from drotheory import TopK
    >>> round(theorem_3(0, TopK(50_000, 128), complexity=0).terms["confidence"], 1)
    7.1
    """
    require_form(form)
    require_set(P)
    loss, complexity, delta, m, l1, peak = alike(
        finite(robust_loss, "robust_loss"),
        complexity_of(complexity),
        failure_rate(delta),
        P.m,
        P.norm(1),
        P.norm(math.inf),
    )
    largest = (1 + l1) / 2  # Lemma 6
    loss_within(loss, "robust_loss", 0, largest, "scale the losses to [0, 1]")
    # Gap minus complexity has bounded differences itself, so one use of McDiarmid is enough.
    events = 1 if form == "sharper" else 2
    confidence = 3 * peak * sqrt(m * (log_count(events, like=m) - log(delta)) / 2)
    terms = {"robust_loss": loss, "complexity": 2 * complexity, "confidence": confidence}
    return Bound(terms, largest, scope=UNIT_LOSSES)


def lemma_7(m: int, *, size: int, radius: Number, form: Form = "repaired") -> Bound:
    """The Rademacher complexity of `size` vectors of m entries, of L₂ norm at most `radius`.

    This is Massart's lemma. It is true as printed, so its forms agree.

    >>> lemma_7(100, size=8, radius=10)
    Bound(0.203934 = massart 0.203934)
    """
    require_form(form)
    n, r = alike(whole_number(m, "m"), nonnegative(radius, "radius"))
    entropy = log_count(whole_number(size, "size"), like=r)
    return Bound({"massart": r * sqrt(2 * entropy) / n}, trivial=r / sqrt(n))


def theorem_4(
    m: int,
    P: WeightSet | Risk | None = None,
    *,
    covering: Any = None,
    log_covering: Any = None,
    epsilon: Any = None,
    p: Number = 2,
    form: Form = "repaired",
) -> Bound:
    """The Rademacher complexity of a class on m examples: plain, or robust over P.

    `covering` is the size of an internal ε-net in the L_p norm: of Θ(S), or with P of Θ(S, P).
    If it is a function of ε, the best ε is picked, from those in `epsilon` if that is given.
    The robust bound is false as printed: its factor 1 + RAD₂ must be √(1 + m·RAD₂²).

    >>> theorem_4(100, covering=8, epsilon=0.5)
    Bound(0.253934 = massart 0.203934 + net 0.05; for losses in [0, 1]; epsilon 0.5)
    """
    require_form(form)
    m, p = whole_number(m, "m"), norm_order(p)
    rho, trivial = (0, _WHOLE_CUBE) if P is None else _spread(m, sized(P, m))
    is_false = form == "printed" and rho > 0
    erratum = "the factor 1 + RAD₂ must be √(1 + m·RAD₂²)" if is_false else None

    def formula(epsilon: Number, entropy: Number) -> Bound:
        epsilon, entropy, n, spread = alike(epsilon, entropy, m, rho)
        factor = 1 + spread if form == "printed" else sqrt(1 + n * spread * spread)
        terms = {"massart": factor * sqrt(2 * entropy / n), "net": epsilon / root(n, p)}
        return Bound(terms, trivial, epsilon, erratum, scope=UNIT_LOSSES)

    def diameter() -> float:
        return float(root(m, p) if P is None else 2 * m * sized(P, m).norm(p))

    return at_best_epsilon(formula, covering, log_covering, epsilon, diameter)


def _spread(m: int, P: WeightSet) -> tuple[Number, Number]:
    """RAD₂(P), and a robust complexity that no class can pass."""
    require_set(P)
    if P.m != m:
        raise ValueError(f"m is {m}, but the set has m = {P.m}; pass the same number of examples.")
    rho, l1, moved = alike(P.outer_radius(2), P.norm(1), P.outer_radius(1))
    return rho, min(l1, (1 + 2 * moved) / 2)


def theorem_5(
    c: Number,
    P: WeightSet,
    *,
    lipschitz: Number,
    covering: Any = None,
    log_covering: Any = None,
    epsilon: Any = None,
    delta: Number = 0.05,
    form: Form = "repaired",
) -> Bound:
    """The plain Rademacher complexity of Θ_c, whose mean robust losses are at most c.

    It holds with probability 1 − δ. `covering` is the size of an internal ε-net of the parameters
    Θ_c, given as in `theorem_4`. The sharper form has 2 for the paper's 4, and ‖P‖₁ for ‖P‖₀‖P‖∞.

    >>> from drotheory import TopK
    >>> theorem_5(0.1, TopK(100, 50), lipschitz=1, covering=8, epsilon=0.01).vacuous
    True
    """
    require_form(form)
    require_set(P)
    c, L, delta = nonnegative(c, "c"), nonnegative(lipschitz, "lipschitz"), failure_rate(delta)
    inner, peak = P.inner_radius(math.inf), P.norm(math.inf)
    if not inner > 0:
        raise ValueError(
            "P holds only the uniform weights, and Theorem 5 divides by its inner radius; "
            "pass a larger set, or use theorem_4."
        )
    constant, stretch = (2, P.norm(1)) if form == "sharper" else (4, P.norm(0) * peak)
    given = c, stretch * L, delta, P.m, inner, peak

    def formula(epsilon: Number, entropy: Number) -> Bound:
        epsilon, entropy, level, slope, rate, m, rad, top = alike(epsilon, entropy, *given)
        factor = 1 / sqrt(m) + constant / (m * rad)
        terms = {
            "level": factor * level,
            "net": factor * epsilon * slope,
            "confidence": factor * top * sqrt(m * (entropy - log(rate)) / 2),
        }
        return Bound(terms, _WHOLE_CUBE, epsilon, scope=UNIT_LOSSES)

    def widest() -> float:
        # The size of Θ_c is unknown here. At this ε the net's term is far past any other.
        return 1e6 / (float(L) or 1.0)

    return at_best_epsilon(formula, covering, log_covering, epsilon, widest)
