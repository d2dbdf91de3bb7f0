"""v(q, r): the mean weight that WSGD gives each rank of loss."""

import numpy as np
from matplotlib.axes import Axes

from drotheory.plots import style
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import wsgd_weights

#: For each argument of `wsgd_weights`: its symbol, its meaning, and the values to compare.
VARIED: dict[str, tuple[str, str, tuple[float, ...]]] = {
    "q": ("q", "places the step", (0.25, 0.5, 0.75)),
    "r": ("r", "sets its height", (-0.25, 0, 0.5, 2)),
    "batch_size": ("B", "sharpens it", (2, 8, 32, 256)),
}


def _curve(m: int, varied: str, setting: dict[str, float]) -> Table:
    v = wsgd_weights(m, int(setting["batch_size"]), setting["q"], setting["r"])
    return columns(varied=varied, **setting, rank=np.arange(1, m + 1), weight=v)


def weights_by_rank(
    ax: Axes,
    *,
    m: int = 500,
    batch_size: int = 32,
    q: float = 0.5,
    r: float = 0.0,
    seed: int = 0,
) -> Table:
    """v(q, r), as each of q, r and the batch size varies and the other two stay as given.

    Nothing is sampled.
    """
    wsgd_weights(m, batch_size, q, r)  # refuses a bad setting, and says why
    base = {"batch_size": batch_size, "q": q, "r": r}
    curves = {
        name: [_curve(m, name, base | {name: x}) for x in values if name != "batch_size" or x <= m]
        for name, (_, _, values) in VARIED.items()
    }
    panels = style.panels(ax, len(VARIED), columns=len(VARIED))
    for panel, (name, (symbol, meaning, _)) in zip(panels, VARIED.items(), strict=True):
        for i, curve in enumerate(curves[name]):
            text = f"${symbol} = {curve[name][0]:g}$"
            panel.plot(curve["rank"], m * curve["weight"], label=text, **style.line(i))
        panel.axhline(1, label="SGD", **style.reference())
        fixed = ", ".join(f"${VARIED[n][0]} = {float(base[n]):g}$" for n in VARIED if n != name)
        style.label(panel, title=f"${symbol}$ {meaning}\n{fixed}")
        style.legend(panel)
    for panel in panels[1:]:
        panel.sharey(panels[0])
        panel.tick_params(labelleft=False)
    panels[0].autoscale()
    style.label(ax, x="rank $i$ of the loss, largest first", y=r"weight over SGD's, $m\,v_i$")
    return stack([curve for group in curves.values() for curve in group])
