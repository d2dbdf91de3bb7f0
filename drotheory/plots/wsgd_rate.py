"""Corollary 1's rate, and its failure for r > 1."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from drotheory import bounds
from drotheory.arrays import Array
from drotheory.plots import style
from drotheory.plots.sampling import mean_interval
from drotheory.plots.table import Table, columns, stack
from drotheory.simulate.descent import random_batches, wsgd
from drotheory.simulate.optimum import robust_optimum
from drotheory.simulate.quadratics import Quadratics
from drotheory.weights import Permutahedron, robust_loss, wsgd_weights
from drotheory.weights.scalars import whole_number

M, B, Q = 8, 4, 0.5


def _two_clusters() -> Quadratics:
    """Half the examples have their minima at each end of the unit disc."""
    angles = np.array([-0.3, -0.1, 0.1, 0.4, 2.9, 3.1, 3.3, 3.4])
    centres = np.column_stack([np.cos(angles), np.sin(angles)])
    return Quadratics(np.linspace(0.45, 0.5, M), centres, np.zeros(M))


def _gaps(problem: Quadratics, r: float, T: Array, runs: int, seed: int) -> Array:
    """The excess robust loss of each run, in a row for each number of steps."""
    P = Permutahedron(wsgd_weights(M, B, Q, r))
    schedule, wanted = random_batches(M, B, steps=T[-1], runs=runs, seed=seed), set(T.tolist())
    path = wsgd(problem, np.array([0.5, 0.5]), schedule, Q, r)
    kept = np.array([theta for t, theta in enumerate(path, start=1) if t in wanted])
    least = robust_loss(problem.losses(robust_optimum(problem, P)), P)
    return robust_loss(problem.losses(kept), P) - least


def gap_by_steps(
    ax: Axes,
    *,
    r: Sequence[float] = (0, 0.5, 2, 3),
    steps: int = 12_000,
    runs: int = 40,
    seed: int = 0,
) -> Table:
    """The mean excess robust loss of projected WSGD(½, r) against T, beside Corollary 1."""
    runs, problem = whole_number(runs, "runs"), _two_clusters()
    if whole_number(steps, "steps") < 2 or not len(r) or min(r) < 0:
        raise ValueError(f"steps is {steps} and r is {r}; pass steps > 1 and at least one r >= 0.")
    T = np.unique(np.geomspace(2, steps, 40).round().astype(int))
    L, mu = problem.lipschitz(1), problem.curvatures.min()
    rates = [bounds.corollary_1(t, lipschitz=L, mu=mu, r=0) for t in T]
    bound = columns(series="bound", T=T, value=[rate.value for rate in rates])
    intervals = [mean_interval(_gaps(problem, weight, T, runs, seed)) for weight in r]
    curves = [
        columns(series="wsgd", r=weight, T=T, value=mean, low=low, high=high)
        for weight, (mean, low, high) in zip(r, intervals, strict=True)
    ]

    ax.loglog(T, bound["value"], color=style.ink(), linewidth=style.width(0.7), label="Corollary 1")
    for i, (weight, curve) in enumerate(zip(r, curves, strict=True)):
        ax.plot(T, curve["value"], label=f"$r$ = {weight:g}", **style.line(i))
        style.band(ax, T, curve["low"], curve["high"], style.line(i)["color"])
    _mark_first_failure(ax, curves, bound)
    ax.axhline(rates[0].trivial, label=r"trivial, $L^2/2\mu$", **style.reference())
    style.label(
        ax,
        x="steps $T$",
        y=f"excess robust loss\nmean of {runs:,} runs, 95% interval",
        title="Corollary 1: for $r > 1$ the gap need not close",
    )
    style.legend(ax)
    return stack([*curves, bound])


def _mark_first_failure(ax: Axes, curves: list[Table], bound: Table) -> None:
    broken = np.flatnonzero(np.max([curve["low"] for curve in curves], axis=0) > bound["value"])
    if len(broken):
        at = bound["T"][broken[0]], bound["value"][broken[0]]
        text = f"false by $T$ = {at[0]:,}"
        ax.plot(*at, "o", label=text, color=style.ink(), markerfacecolor=style.ink(0))
