"""The robust loss against the size of its set."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from drotheory.plots import style
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import LpBall, Permutahedron, TopK, WeightSet, robust_loss, wsgd_weights
from drotheory.weights.inputs import read

#: Each family's name in the legend.
LABELS = {
    "l2": "$L_2$ ball",
    "topk": "$P(k)$, or CVaR",
    "wsgd": "WSGD with $r = 0$, by $q$",
    "l1": "$L_1$ ball",
}


def _families(m: int) -> dict[str, Sequence[tuple[float, WeightSet]]]:
    """Nested sets inside the simplex, from the uniform weights outwards, with their parameter."""
    shares = np.linspace(0, 1, 61).tolist()
    B = min(m, 16)
    return {
        "l2": [(r, LpBall(m, 2, r)) for r in (s**2 * math.sqrt(1 - 1 / m) for s in shares)],
        "topk": [
            (k, TopK(m, k)) for k in np.unique(np.geomspace(1, m, 200).round())[::-1].tolist()
        ],
        "wsgd": [(s / B, Permutahedron(wsgd_weights(m, B, s / B, 0))) for s in range(B)],
        "l1": [(r, LpBall(m, 1, r)) for r in (s * 2 * (1 - 1 / m) for s in shares)],
    }


def loss_by_set_size(ax: Axes, *, losses: ArrayLike | None = None, seed: int = 0) -> Table:
    """The robust loss of `losses` against RAD₂, as sets of four kinds grow.

    By default the losses are 100 evenly spaced quantiles of Beta(2, 8). Nothing is sampled.
    """
    quantiles = betaincinv(2, 8, (np.arange(100) + 0.5) / 100)
    x = np.asarray(quantiles if losses is None else read(losses, "losses"), dtype=float)
    if x.ndim != 1 or len(x) < 2:
        raise ValueError(f"losses has shape {x.shape}; pass a vector of at least 2 losses.")
    curves = {
        name: columns(
            family=name,
            parameter=[parameter for parameter, _ in sets],
            outer_radius=[float(P.outer_radius(2)) for _, P in sets],
            robust_loss=[robust_loss(x, P) for _, P in sets],
        )
        for name, sets in _families(len(x)).items()
    }
    # Cauchy and Schwarz: the ball with signed weights, which is the steepest that any set can be.
    slope = np.linalg.norm(x - x.mean())
    ends = np.array([0, (x.max() - x.mean()) / slope if slope else 1])
    signed = columns(
        family="signed l2", parameter=ends, outer_radius=ends, robust_loss=x.mean() + slope * ends
    )

    for i, (name, curve) in enumerate(curves.items()):
        ax.plot(curve["outer_radius"], curve["robust_loss"], label=LABELS[name], **style.line(i))
    text = r"mean + $\sqrt{m}\,\mathrm{RAD}_2 \cdot$ s.d."
    ax.plot(ends, signed["robust_loss"], color=style.ink(), linewidth=style.width(0.5), label=text)
    ax.axhline(x.mean(), label="mean and maximum", **style.reference())
    ax.axhline(x.max(), **style.reference())
    style.label(
        ax,
        x=rf"size of the set, $\mathrm{{RAD}}_2(P)$, for $m$ = {len(x):,}",
        y="robust loss",
        title="The robust loss climbs from the mean to the maximum",
    )
    style.legend(ax)
    return stack([*curves.values(), signed])
