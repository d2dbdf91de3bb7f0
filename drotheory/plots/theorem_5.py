"""Theorem 5 against the radius of an L∞ ball, beside the trivial bound and the truth.

By default the loss is |θz|, for θ in [−1, 1] and z on a grid of [0, 1], so L = 1. It is
homogeneous in θ, so Θ_c is an interval, and its width, covering numbers and complexity follow from
those at θ = 1.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from drotheory import bounds
from drotheory.bounds.classes import Sample
from drotheory.complexity import rademacher
from drotheory.plots import style
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import CVaR, Permutahedron, TopK
from drotheory.weights.scalars import whole_number

ATOMS = np.linspace(0, 1, 21)
#: m times each radius.
_RADII = np.geomspace(0.01, 100, 25)


def _ball(m: int, radius: float) -> Permutahedron:
    """The L∞ ball by its vertices, since a polytope's mean robust loss is exact."""
    return Permutahedron(1 / m + np.repeat([radius, 0, -radius], [m // 2, m % 2, m // 2]))


def _row(m: int, radius: float, c: float, delta: float) -> Table:
    P = _ball(m, radius)
    reach = min(1, c / bounds.expected_robust_loss(ATOMS, P))  # Θ_c = [−reach, reach]

    def covering(epsilon: float) -> int:
        return math.ceil(reach / epsilon)

    printed, sharper = (
        bounds.theorem_5(c, P, lipschitz=1, covering=covering, delta=delta, form=form)
        for form in ("printed", "sharper")
    )
    return columns(
        radius=radius,
        largest_theta=float(reach),
        printed=printed.value,
        sharper=sharper.value,
        # As L = 1, a net of the parameters is an L∞ net of the losses.
        equation_3=bounds.theorem_4(m, covering=covering, p=math.inf).value,
        trivial=printed.trivial,
    )


def _own_table(
    law: Sample, m: int, c: float | None, draws: int, seed: int, **given: Any
) -> tuple[Table, float]:
    """The table, and c. The user's examples are the population, so Θ_c is known exactly."""
    given["loss_range"] = span = law.low, law.high
    # A ball's mean robust loss is linear in its radius, and at 1/m the ball is P(m/2).
    mean = law.rows.mean(1)
    slope = bounds.expected_robust_loss(law.rows, TopK(m, m / 2)) - mean
    level = float(np.median(mean + slope)) if c is None else c
    sample = law.rows[:, np.random.default_rng(seed).integers(law.m, size=m)]

    @cache
    def local(kept: tuple[bool, ...]) -> dict[str, float]:
        if not any(kept):
            return dict.fromkeys(("equation_3", "truth", "low", "high"), math.nan)
        losses = sample[list(kept)]
        found = rademacher(losses, draws=draws, seed=seed + 1)
        covered = bounds.theorem_4(losses, loss_range=span).value
        return {"equation_3": covered, "truth": found.value, "low": found.low, "high": found.high}

    rows = []
    for x in _RADII:
        printed, sharper = (
            bounds.theorem_5(level, _ball(m, x / m), form=form, **given)
            for form in ("printed", "sharper")
        )
        kept = mean + x * slope <= level
        values = {"printed": printed.value, "sharper": sharper.value, "trivial": printed.trivial}
        rows.append(columns(radius=x / m, hypotheses=kept.sum(), **values, **local(tuple(kept))))
    if not rows[0]["hypotheses"][0]:
        least = (mean + _RADII[0] * slope).min()
        raise ValueError(f"c is {c}, so Θ_c is empty at every radius; pass c above {least:.6g}.")
    return stack(rows), level


def _mark_empty(ax: Axes, table: Table, m: int) -> None:
    """Past this radius Theorem 5 may look tight, but bounds nothing."""
    empty = m * table["radius"][table["hypotheses"] == 0]
    if len(empty):
        label, edge = r"$\Theta_c$ is empty", style.ink(0.25)
        ax.axvspan(empty[0], empty[-1], label=label, fill=False, edgecolor=edge, hatch="//", lw=0)


def _draw(ax: Axes, table: Table, m: int, c: float, delta: float) -> None:
    x = m * table["radius"]
    ax.loglog(x, table["printed"], label="Theorem 5", **style.line(1))
    ax.plot(x, table["sharper"], label="its sharper form", **style.line(2))
    ax.plot(x, table["equation_3"], label=r"equation (3), on the same $\Theta_c$", **style.line(0))
    ax.plot(x, table["truth"], label="truth, 95% interval", **style.truth())
    style.band(ax, x, table["low"], table["high"], style.ink())
    ax.axhline(table["trivial"][0], label="trivial bound", **style.reference())
    ax.axvspan(1, x[-1], label="negative weights", color=style.ink(0.5), alpha=0.12, linewidth=0)
    ax.set_xlim(x[0], x[-1])
    setting = rf"$m$ = {m:,}, $c$ = {c:.3g}, $\delta$ = {delta:g}"
    style.label(
        ax,
        x=rf"$m\,\times$ radius of the $L_\infty$ ball, with {setting}",
        y=r"Rademacher complexity of $\Theta_c$",
        title="Theorem 5 and equation (3), beside the truth",
    )
    style.legend(ax)


def localised_bound_by_radius(
    ax: Axes,
    *,
    m: int | None = None,
    c: float | None = None,
    losses: ArrayLike | None = None,
    loss_range: tuple[float, float] | None = None,
    parameters: ArrayLike | None = None,
    lipschitz: float | None = None,
    delta: float = 0.05,
    draws: int = 2000,
    seed: int = 0,
) -> Table:
    """Theorem 5 at its best ε, for the loss |θz|, as the radius goes from 0.01/m to 100/m.

    The truth is that of one sample, from `draws` vectors of signs.
    By default m is 10,000 and c is 0.1.

    For your own class pass its `losses`, `loss_range`, `parameters` and `lipschitz`, as to
    `bounds.theorem_5`. Its examples are then the population, and m is by default their number. The
    default c keeps half of the hypotheses at radius 1/m. The truth ends where Θ_c becomes empty.
    """
    own: dict[str, Any] = {"parameters": parameters, "lipschitz": lipschitz}
    if losses is not None:
        law = Sample(losses, loss_range)
        # Once, to check the parameters and L against the losses.
        bounds.theorem_5(law.high, CVaR(0.5), losses=losses, loss_range=loss_range, **own)
        m = law.m if m is None else whole_number(m, "m")
        if m < 2:
            raise ValueError(f"m is {m}; pass m >= 2.")
        table, c = _own_table(law, m, c, draws, seed, delta=delta, **own)
        _mark_empty(ax, table, m)
        _draw(ax, table, m, c, delta)
        return table
    if any(x is not None for x in (loss_range, *own.values())):
        raise ValueError("loss_range, parameters and lipschitz are about a class; pass its losses.")
    m, c = 10_000 if m is None else m, 0.1 if c is None else c
    if whole_number(m, "m") < 2 or not 0 < c < math.inf:
        raise ValueError(f"m is {m} and c is {c}; pass m >= 2 and a finite level c above 0.")
    table = stack([_row(m, radius, c, delta) for radius in _RADII / m])
    z = np.random.default_rng(seed).choice(ATOMS, m)
    # σ · |θz| is linear in |θ|, so its supremum is at θ = 0 or at an end of Θ_c.
    unit = rademacher([0 * z, z], draws=draws, seed=seed + 1)
    for name, value in (("truth", unit.value), ("low", unit.low), ("high", unit.high)):
        table[name] = table["largest_theta"] * value
    _draw(ax, table, m, c, delta)
    return table
