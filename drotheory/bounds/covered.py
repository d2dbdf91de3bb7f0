"""Lemma 7 and Theorem 4: a Rademacher complexity, from the size of a net."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from drotheory.bounds import covers
from drotheory.bounds.arguments import (
    WIDEN,
    Form,
    Range,
    assumed_range,
    loss_within,
    nonnegative,
    require_form,
    require_set,
)
from drotheory.bounds.arithmetic import alike, log_count, root, sqrt
from drotheory.bounds.classes import (
    Sample,
    are_losses,
    measurable,
)
from drotheory.bounds.nets import Formula, at_best_epsilon, require_no_cover
from drotheory.bounds.result import Bound
from drotheory.complexity import Covering
from drotheory.weights import Risk, WeightSet, robust_loss
from drotheory.weights.risks.base import sized
from drotheory.weights.scalars import Number, norm_order, whole_number

_LONG = 10**6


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
    m: Any,
    P: WeightSet | Risk | None = None,
    *,
    loss_range: Range | None = None,
    covering: Any = None,
    log_covering: Any = None,
    epsilon: Any = None,
    p: Number | None = None,
    form: Form = "repaired",
) -> Bound:
    """The Rademacher complexity of a class on m examples: plain, or robust over P.

    Pass the class's losses in place of m, with a `loss_range`, and a net is worked out, by default
    in the L₁ norm, which is best. The sharper form then uses the class's own radius in Lemma 7.

    Otherwise `covering` is a `Covering`, or the size of an internal ε-net in the L_p norm, by
    default L₂. It covers Θ(S), or with P the far larger Θ(S, P). If it is a function of ε, the
    best ε is picked, from those in `epsilon` if that is given.

    The robust bound is false as printed: its factor 1 + RAD₂ must be √(1 + m·RAD₂²).

    The norm is not normalised. With a function and no `epsilon`, a branch and bound over 18 decades
    stops within 0.01% of the best value, or after 400 splits, so pass a few radii if the function
    is costly. An external `Covering` counts as an internal one at 2ε. With P, a net is refused if
    it is too small for losses that reach the end of their range. Any other is taken on trust, and
    the bound prints that condition. The trivial bound is ½, or with P min(‖P‖₁, ½ + RAD₁).

    >>> theorem_4(100, covering=8, epsilon=0.5)
    Bound(0.253934 = massart 0.203934 + net 0.05; for losses in [0, 1]; epsilon 0.5)
    >>> theorem_4(np.random.default_rng(0).random((8, 100)), loss_range=(0, 1))
    Bound(0.203934 = massart 0.203934 + net 0; epsilon 0)
    """
    require_form(form)
    if are_losses(m):
        require_no_cover(covering, log_covering, "losses")
        order = float(norm_order(1 if p is None else p))
        return _theorem_4_of(Sample(m, loss_range), P, epsilon, order, form)
    m = whole_number(m, "m")
    if isinstance(covering, Covering) and p is None:
        p = covering.p
    p, own = norm_order(2 if p is None else p), sized(P, m)
    low, high, _ = assumed_range(loss_range)
    top = max(abs(low), abs(high))

    def diameter() -> float:
        return float((high - low) * root(m, p) if P is None else 2 * top * m * own.norm(p))

    formula = _equation_4(m, own, loss_range, p, form)
    check = partial(_require_fit, m=m, P=own, low=low, high=high, p=p)
    bound = at_best_epsilon(formula, covering, log_covering, epsilon, diameter, check)
    return bound if P is None else _on_trust(bound, own, top, form)


def _require_fit(
    net: Covering, m: int, P: WeightSet | None, low: Number, high: Number, p: Number
) -> None:
    """Massart's term needs only the centres to be in range, and they can be seen."""
    if net.centres.shape[1] != m:
        raise ValueError(
            f"m is {m}, but the Covering's points have {net.centres.shape[1]} entries; "
            "cover the loss vectors, with a row for each hypothesis."
        )
    if net.p is not None and float(net.p) > float(p):
        raise ValueError(f"p is {p}, but the Covering is in the L_{net.p} norm; pass that p.")
    if P is not None:
        high = m * P.norm(math.inf) * max(abs(low), abs(high))
        low = -high
    for entry in (net.centres.min(), net.centres.max()):
        loss_within(entry, "An entry of the Covering", low, high, WIDEN)


def _equation_4(
    m: int, P: WeightSet | None, loss_range: Range | None, p: Number, form: Form
) -> Formula:
    low, high, scope = assumed_range(loss_range)
    rho, scale, trivial = 0, high - low, (high - low) / 2
    if P is not None:
        if require_set(P).m != m:
            raise ValueError(
                f"m is {m}, but the set has m = {P.m}; pass the same number of examples."
            )
        # A shift changes the robust complexity, so the losses are scaled and never shifted.
        rho, l1, moved, scale, width = alike(
            P.outer_radius(2), P.norm(1), P.outer_radius(1), max(abs(low), abs(high)), high - low
        )
        trivial = min(scale * l1, width / 2 + scale * moved)
    is_false = form == "printed" and rho > 0
    erratum = "the factor 1 + RAD₂ must be √(1 + m·RAD₂²)" if is_false else None

    def formula(epsilon: Number, entropy: Number) -> Bound:
        epsilon, entropy, n, spread, size = alike(epsilon, entropy, m, rho, scale)
        factor = 1 + spread if form == "printed" else sqrt(1 + n * spread * spread)
        terms = {"massart": size * factor * sqrt(2 * entropy / n), "net": epsilon / root(n, p)}
        return Bound(terms, trivial, epsilon, erratum, scope=scope)

    return formula


def _theorem_4_of(sample: Sample, P: Any, epsilon: Any, p: float, form: Form) -> Bound:
    rows, m = sample.rows, sample.m
    own = None if P is None else measurable(sample.weights(P))
    formula = _equation_4(m, own, (sample.low, sample.high), p, form)
    nets = covers.of_losses(rows, own, p)
    radii = [0.0, *(radius for radius, _ in nets)] if epsilon is None else epsilon
    routes = [(formula, covers.entropy_of(nets))]
    if own is not None:
        routes.append((formula, covers.of_weights(rows, own, p)))
    if form == "sharper":
        # Those centres have uniform weights, and may all be moved by one vector.
        width = sample.high - sample.low
        radius = width * float(np.linalg.norm((rows - rows.mean(0)) / width, axis=1).max())

        def centred(epsilon: Number, entropy: Number) -> Bound:
            usual = formula(epsilon, entropy)
            massart = radius * math.sqrt(2 * entropy) / m if entropy < math.inf else entropy
            return replace(usual, terms={**usual.terms, "massart": massart})

        routes.append((centred, covers.entropy_of(nets)))
    found = (at_best_epsilon(f, None, entropy, radii, float) for f, entropy in routes)
    best = min(found, key=lambda bound: bound.value)
    if best.value == math.inf:
        raise ValueError("No finite net covers Θ(S, P) at epsilon = 0; leave epsilon out.")
    return best


def _on_trust(bound: Bound, P: WeightSet, top: Number, form: Form) -> Bound:
    """A net of Θ(S) is easily passed for one of Θ(S, P). Only the losses could tell them apart."""
    epsilon: Any = bound.epsilon
    if not isinstance(bound.value, float) or not P.outer_radius(1) > 0:
        return bound
    rho, massart = float(P.outer_radius(2)), bound.terms["massart"]
    if form == "printed":
        massart *= math.sqrt(1 + P.m * rho**2) / (1 + rho)
    # Under this, one hypothesis whose losses are all `top` has a greater complexity.
    signs = robust_loss(np.resize([-1.0, 1.0], P.m), P) if P.m <= _LONG else P.outer_radius(1) / 2
    if massart + bound.terms["net"] < top * signs * (1 - P.m**-0.5):
        raise ValueError(
            f"At epsilon = {epsilon:g}, so small a net cannot cover Θ(S, P) for even one "
            f"hypothesis with losses of size {float(top):g}. A count of hypotheses, or a net of "
            "Θ(S), gives no bound: pass the losses themselves in place of m, or their own "
            "loss_range if they are smaller."
        )
    condition = "only if the net covers Θ(S, P), not just Θ(S)"
    return replace(bound, scope="; ".join(filter(None, [bound.scope, condition])))
