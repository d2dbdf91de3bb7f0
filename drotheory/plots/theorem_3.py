"""Theorem 3 by term against m, beside the true gap and the bounds that vanish."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from drotheory import bounds
from drotheory.complexity import rademacher
from drotheory.plots import style
from drotheory.plots.finite_law import loss_table, sample_sizes
from drotheory.plots.sampling import quantile_interval, trials_for
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import TopK, robust_loss
from drotheory.weights.scalars import whole_number

Floats = NDArray[np.float64]


def _series() -> dict[str, tuple[str, dict[str, Any]]]:
    """Each series: its name in the legend, and its look."""
    term = {"color": style.colour(1), "linewidth": style.width(0.6)}
    return {
        "theorem-3": ("Theorem 3", term | {"linewidth": style.width(1.45)}),
        "theorem-3 complexity": ("its complexity term", term | {"marker": "x", "markersize": 5}),
        "theorem-3 confidence": ("its confidence term", term | {"linestyle": "--"}),
        "true gap": ("true gap, {level:g} quantile", style.points(0) | style.truth()),
        "any class": ("bound for any class", style.points(1) | style.line(0)),
        "finite class": ("for a finite class", style.line(2)),
        "DKW band": ("by the DKW band", style.line(3)),
        "band": ("by the mixture band", style.line(4)),
    }


def _sample(table: Floats, m: int, rng: np.random.Generator) -> Floats:
    return table.take(rng.integers(table.shape[1], size=m), axis=1)


def _slacks(sample: Floats, P: TopK, delta: float, draws: int, seed: int) -> dict[str, list[float]]:
    """What each bound adds to the robust loss: a value, then its interval if signs were drawn."""
    robust, plain = rademacher(sample, P, draws, seed), rademacher(sample, None, draws, seed)
    printed = [
        bounds.theorem_3(0, P, complexity=x, delta=delta)
        for x in (robust.value, robust.low, robust.high)
    ]

    def held_out(method: Any) -> list[float]:
        found = bounds.held_out(sample, P, loss_range=(0, 1), delta=delta, method=method)
        return [max(bound.terms["confidence"] for bound in found)]

    return {
        "theorem-3": [bound.value for bound in printed],
        "theorem-3 complexity": [bound.terms["complexity"] for bound in printed],
        "theorem-3 confidence": [printed[0].terms["confidence"]],
        "any class": [
            bounds.any_class(0, P, complexity=x, delta=delta, loss_range=(0, 1)).value
            for x in (plain.value, plain.low, plain.high)
        ],
        "finite class": [
            bounds.finite_class(0, P, hypotheses=len(sample), delta=delta, loss_range=(0, 1)).value
        ],
        "DKW band": held_out("dkw"),
        "band": held_out("band"),
    }


def _gaps(table: Floats, P: TopK, trials: int, rng: np.random.Generator) -> list[float]:
    """Over fresh samples, the most that any hypothesis's robust loss falls short of its mean."""
    expected = bounds.expected_robust_loss(table, P)
    return [(expected - robust_loss(_sample(table, P.m, rng), P)).max() for _ in range(trials)]


def _draw(ax: Axes, table: Table, alpha: float, delta: float) -> None:
    for name, (text, look) in _series().items():
        m, value, low, high = (
            table[c][table["series"] == name] for c in ("m", "value", "low", "high")
        )
        ax.loglog(m, value, label=text.format(level=1 - delta), **look)
        style.band(ax, m, low, high, look["color"])
    ax.axhline(1, label="trivial bound", **style.reference())
    style.label(
        ax,
        x=rf"sample size $m$, with $P({alpha:.3g}m)$ and $\delta$ = {delta:g}",
        y="gap, as a share of the losses' range",
        title="Theorem 3 and other bounds, beside the true gap",
    )
    style.plain_log_ticks(ax)
    style.legend(ax)


def gap_by_sample_size(
    ax: Axes,
    *,
    losses: ArrayLike | None = None,
    loss_range: tuple[float, float] | None = None,
    sizes: Iterable[int] = (16, 48, 160, 480, 1600, 4800, 16000, 48000),
    alpha: float = 0.25,
    delta: float = 0.05,
    trials: int | None = None,
    draws: int = 200,
    seed: int = 0,
) -> Table:
    """Bounds on the generalisation gap for P(αm), and its 1 − δ quantile over `trials` samples.

    The bounds are those of one sample, with complexities from `draws` vectors of signs. `losses`
    is hypotheses × equally likely atoms, in `loss_range` or [0, 1]: by default |z − θ| on a grid.
    There are 300 trials by default, or more if δ needs them.
    """
    if not 0 < alpha < 1:
        raise ValueError(f"alpha is {alpha}; pass a share of the sample between 0 and 1.")
    law, sizes = loss_table(losses, loss_range), sample_sizes(sizes)
    rng = np.random.default_rng(seed)
    if trials is None:
        trials = trials_for(delta, usual=300, most=max(300, min(10**5, 10**9 // sizes[-1])))
    trials = whole_number(trials, "trials")
    rows = []
    for m in sizes:
        P = TopK(m, alpha * m)
        found = _slacks(_sample(law, m, rng), P, delta, draws, seed + m)
        found["true gap"] = list(quantile_interval(_gaps(law, P, trials, rng), 1 - delta))
        for name, numbers in found.items():
            estimate = dict(zip(("value", "low", "high"), map(float, numbers), strict=False))
            rows.append(columns(series=name, m=m, **estimate))
    table = stack(sorted(rows, key=lambda row: list(_series()).index(row["series"][0])))
    _draw(ax, table, alpha, delta)
    return table
