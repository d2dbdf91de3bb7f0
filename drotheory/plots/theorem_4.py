"""Equation (4) of Theorem 4 as printed and as repaired, beside the truth."""

import math

import numpy as np
from matplotlib.axes import Axes

from drotheory import bounds
from drotheory.plots import style
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import TopK
from drotheory.weights.scalars import whole_number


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
    fill, hatch = (style.COLOURS[1], 0.15), (style.COLOURS[1], 0.4)
    ax.fill_between(m, printed, truth, false, facecolor=fill, edgecolor=hatch, hatch="///", lw=0)
    first = (m[false][0], truth[false][0])
    ax.plot(*first, "o", color="black", markerfacecolor="white", markersize=7, zorder=3)
    arrow = {"arrowstyle": "->", "shrinkB": 5, "relpos": (0, 0)}
    verb = "first fails at" if np.diff(m).max(initial=1) == 1 else "fails by"
    text = f"the printed bound {verb} $m$ = {first[0]}"
    style.note(ax, text, first, (16, 28), arrowprops=arrow, color="black", fontsize=10)


def covering_bound_by_sample_size(
    ax: Axes, *, k: int = 1, largest: int | None = None, seed: int = 0
) -> Table:
    """Equation (4) as ε → 0, for P(k) and losses that are all 1, at sizes m up to `largest`.

    That is 100k by default. The truth is exact. Nothing is sampled.
    """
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
    ax.plot(m, table["truth"], label="truth", **style.TRUTH)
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
