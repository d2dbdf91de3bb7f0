"""Plain and robust Rademacher complexity against the size of the sample."""

from collections.abc import Callable, Iterable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from drotheory.complexity import rademacher
from drotheory.plots import style
from drotheory.plots.finite_law import loss_table, sample_sizes
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import LpBall, Permutahedron, TopK, WeightSet, wsgd_weights

#: Each series: its name in the legend, and its set for m examples.
SETS: dict[str, tuple[str, Callable[[int], WeightSet | None]]] = {
    "topk:0.5m": ("$P(0.5m)$", lambda m: TopK(m, 0.5 * m)),
    "wsgd:2:0.5:0.3": (
        "WSGD, $B = 2$, $q = 0.5$, $r = 0.3$",
        lambda m: Permutahedron(wsgd_weights(m, 2, 0.5, 0.3)),
    ),
    "topk:0.9m": ("$P(0.9m)$", lambda m: TopK(m, 0.9 * m)),
    "l2": ("largest $L_2$ ball in the simplex", lambda m: LpBall(m, 2)),
    "plain": ("plain", lambda m: None),
}


def complexity_by_sample_size(
    ax: Axes,
    *,
    losses: ArrayLike | None = None,
    sizes: Iterable[int] = (16, 32, 64, 128, 256, 512, 1024, 2048, 4096),
    draws: int = 600,
    seed: int = 0,
) -> Table:
    """The empirical complexity on one growing sample, from `draws` vectors of signs.

    `losses` is hypotheses × equally likely atoms, in [0, 1]: by default |z − θ| on a grid.
    """
    table, m = loss_table(losses), sample_sizes(sizes)
    sample = table[:, np.random.default_rng(seed).integers(table.shape[1], size=m[-1])]
    curves = {}
    for name, (_, make) in SETS.items():
        estimates = [rademacher(sample[:, :n], make(n), draws, seed + n) for n in m]
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates], dtype=float).T
        curves[name] = columns(set=name, m=m, value=value, low=low, high=high)

    for i, (name, curve) in enumerate(curves.items()):
        look = style.points(i) | (style.truth() if name == "plain" else style.line(i))
        text = SETS[name][0] + ("" if (curve["value"] > 0).any() else ": 0, so not shown")
        ax.loglog(m, curve["value"], label=text, **look)
        style.band(ax, m, curve["low"], curve["high"], look["color"])
    style.label(
        ax,
        x="sample size $m$",
        y="Rademacher complexity, 95% interval",
        title="Plain and robust complexity, as the sample grows",
    )
    style.plain_log_ticks(ax)
    style.legend(ax)
    return stack(list(curves.values()))
