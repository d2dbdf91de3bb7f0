"""Equation (4) of Theorem 4 as printed and as repaired, beside the truth."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from drotheory import bounds
from drotheory.bounds.arguments import Form
from drotheory.bounds.classes import Sample
from drotheory.complexity import rademacher
from drotheory.plots import style
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import KL, ChiSquare, CVaR, Risk, TopK, WeightSet
from drotheory.weights.scalars import whole_number

_FORMS: tuple[Form, ...] = ("printed", "repaired", "sharper")
#: The risks whose names fit a label.
_NAMED = CVaR, ChiSquare, KL


def _row(m: int, k: int) -> Table:
    P = TopK(m, k)
    # With every loss 1, Θ(S, P) is m times the vertices of P(k). They are their own net as ε → 0.
    printed, repaired = (
        float(bounds.theorem_4(m, P, covering=math.comb(m, k), epsilon=0, form=form).value)
        for form in ("printed", "repaired")
    )
    truth = bounds.expected_robust_loss([-1.0, 1.0], P)  # that of the signs themselves
    return columns(m=m, truth=truth, printed=printed, repaired=repaired)


def _mark_crossing(ax: Axes, table: Table) -> None:
    m, truth, printed = table["m"], table["truth"], table["printed"]
    false = printed < truth
    if not false.any():
        return
    fill, hatch = (style.colour(1), 0.15), (style.colour(1), 0.4)
    ax.fill_between(m, printed, truth, false, facecolor=fill, edgecolor=hatch, hatch="///", lw=0)
    first = (m[false][0], truth[false][0])
    ax.plot(*first, "o", color=style.ink(), markerfacecolor=style.ink(0), markersize=7, zorder=3)
    arrow = {"arrowstyle": "->", "shrinkB": 5, "relpos": (0, 0)}
    verb = "first fails at" if np.diff(m).max(initial=1) == 1 else "fails by"
    style.note(ax, f"{verb} $m$ = {first[0]}", first, (14, 14), arrowprops=arrow)


def _own_table(sample: Sample, P: Any, largest: int | None, draws: int, seed: int) -> Table:
    """The bounds and the truth on more and more of the user's examples, in a random order."""
    largest = sample.m if largest is None else whole_number(largest, "largest")
    if not 3 <= largest <= sample.m:
        raise ValueError(f"There are {sample.m} examples; pass 3 <= largest <= {sample.m}.")
    if isinstance(P, WeightSet) or not (isinstance(P, Risk) or callable(P)):
        raise ValueError(
            f"P is of type {type(P).__name__}, but m varies here; pass a risk such as CVaR(0.25), "
            "or a function from m to a set, such as lambda m: TopK(m, 10)."
        )
    order, span = np.random.default_rng(seed).permutation(sample.m), (sample.low, sample.high)
    rows = []
    for m in np.unique(np.geomspace(max(2, min(16, largest / 4)), largest, 10).round().astype(int)):
        losses, weights = sample.rows[:, order[:m]], P if isinstance(P, Risk) else P(int(m))
        found = {
            form: bounds.theorem_4(losses, weights, loss_range=span, form=form) for form in _FORMS
        }
        truth = rademacher(losses, weights, draws, seed)
        values = {str(form): bound.value for form, bound in found.items()}
        interval = {"truth": truth.value, "low": truth.low, "high": truth.high}
        rows.append(columns(m=m, **interval, **values, trivial=found["repaired"].trivial))
    return stack(rows)


def _draw_own(ax: Axes, table: Table, setting: str) -> None:
    m = table["m"]
    ax.semilogx(m, table["repaired"], label="Theorem 4, repaired", **style.line(2))
    ax.plot(m, table["printed"], label="as printed, false in general", **style.line(1))
    ax.plot(m, table["sharper"], label="sharper form", **style.line(0))
    ax.plot(m, table["trivial"], label="trivial bound", **style.reference())
    ax.plot(m, table["truth"], label="truth, 95% interval", **style.truth())
    style.band(ax, m, table["low"], table["high"], style.ink())
    ax.set_ylim(bottom=0)
    style.label(
        ax,
        x=f"sample size $m${setting}",
        y="robust Rademacher complexity",
        title="Theorem 4 beside the truth",
    )
    style.plain_log_ticks(ax)
    style.legend(ax)


def covering_bound_by_sample_size(
    ax: Axes,
    *,
    k: int = 1,
    largest: int | None = None,
    losses: ArrayLike | None = None,
    loss_range: tuple[float, float] | None = None,
    P: Risk | Callable[[int], WeightSet] | None = None,
    draws: int = 200,
    seed: int = 0,
) -> Table:
    """Equation (4) as ε → 0, for P(k) and losses that are all 1, at sizes m up to `largest`.

    That is 100k by default. The truth is exact. Nothing is sampled.

    With `losses`, hypotheses × examples in `loss_range`, it is for that class instead, on more and
    more of its examples, at the best ε found. P then replaces k: it is a risk, by default
    CVaR(0.25), or a function from m to a set. The truth is from `draws` vectors of signs.
    """
    if losses is not None:
        if k != 1:
            raise ValueError(f"With losses, P replaces k; pass P=lambda m: TopK(m, min(m, {k})).")
        P = CVaR(0.25) if P is None else P
        table = _own_table(Sample(losses, loss_range), P, largest, draws, seed)
        _draw_own(ax, table, f", with {P!r}" if type(P) in _NAMED else "")
        return table
    if P is not None or loss_range is not None:
        raise ValueError("P and loss_range are about your own class; pass its losses too.")
    largest = 100 * whole_number(k, "k") if largest is None else largest
    if whole_number(largest, "largest") <= whole_number(k, "k"):
        raise ValueError(f"largest is {largest}; pass a sample size above k = {k}.")
    # Every m is drawn up to 200 of them. The mark is the first that fails among those drawn.
    sizes = np.unique(np.linspace(k + 1, largest, 200).round().astype(int))
    table = stack([_row(m, k) for m in sizes.tolist()])
    m = table["m"]
    ax.plot(
        m,
        table["repaired"],
        label=r"repaired, with $\sqrt{1 + m\,\mathrm{RAD}_2^2}$",
        **style.line(2),
    )
    ax.plot(m, table["printed"], label=r"printed, with $1 + \mathrm{RAD}_2$", **style.line(1))
    ax.plot(m, table["truth"], label="truth", **style.truth())
    _mark_crossing(ax, table)
    ax.set_ylim(bottom=0)
    style.label(
        ax,
        x=f"sample size $m$, with $P({k})$ and every loss 1",
        y="robust Rademacher complexity",
        title="Theorem 4 as printed and as repaired, beside the truth",
    )
    style.legend(ax)
    return table
