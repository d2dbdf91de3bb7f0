"""A sweep's paired differences. It needs no torch."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from drotheory.files.sweeps import MEASURES, Comparison, Measure, Summary, scale
from drotheory.plots import style
from drotheory.plots.registry import Entry
from drotheory.plots.table import Table, columns, stack

_INTERVAL: dict[str, Any] = {
    "color": "C0",
    "linestyle": "-",
    "solid_capstyle": "butt",
}  # a cap could cross 0
_MEAN: dict[str, Any] = {"color": "C0", "marker": "o", "markersize": 5.5, "linestyle": "none"}
_SEED: dict[str, Any] = {"color": "0.55", "marker": "|", "markersize": 6, "linestyle": "none"}
_PAPER: dict[str, Any] = {
    "color": "C1",
    "linestyle": "none",
    "marker": "D",
    "markerfacecolor": "none",
    "markersize": 6,
}


def _label(c: Comparison) -> str:
    n = f"{len(c.seeds)} of {len(c.seeds) + len(c.left_out)}" if c.left_out else len(c.seeds)
    return f"{c.model} on {c.data}, n = {n}\n{c.method} − {c.baseline}"


def _panel(ax: Axes, comparisons: list[Comparison], key: Measure) -> None:
    unit = scale(key)
    ax.axvline(0, **style.reference())
    for y, c in enumerate(comparisons):
        if d := c.measures.get(key):
            ax.plot(np.multiply(d.differences, unit), [y + 0.22] * len(d.differences), **_SEED)
            ax.plot(d.mean * unit, y, **_MEAN)
            if d.low is not None and d.high is not None:
                ax.plot([d.low * unit, d.high * unit], [y, y], **_INTERVAL)
        if printed := c.printed(key):
            ax.plot((printed[0] - printed[1]) * unit, y - 0.22, **_PAPER)
    better = "right" if key == "test_accuracy" else "left"
    style.label(ax, title=f"{MEASURES[key]} ({better} is better)")
    ax.set_ylim(len(comparisons) - 0.5, -0.5)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.ticklabel_format(axis="x", scilimits=(-3, 4))
    ax.tick_params(labelsize=9)


def differences(ax: Axes, summary: Summary) -> Table:
    """Method minus baseline, over seeds that share their start, batches and augmentation."""
    comparisons, panels = summary.comparisons, style.panels(ax, len(MEASURES), columns=2)
    for i, (panel, key) in enumerate(zip(panels, MEASURES, strict=True)):
        _panel(panel, comparisons, key)
        labels = [_label(c) if i % 2 == 0 else "" for c in comparisons]
        panel.set_yticks(range(len(labels)), labels, parse_math=False)  # users' text
    looks = {"mean, with its 95% t interval": _MEAN | _INTERVAL, "one seed": _SEED}
    if any(c.paper for c in comparisons):
        other = any(c.paper and c.paper.departures for c in comparisons)
        looks["Table 1" + " (another schedule or data)" * other] = _PAPER
    handles = [Line2D([], [], label=label, **look) for label, look in looks.items()]
    style.legend(ax, handles=handles)
    return stack(
        [
            columns(comparison=_label(c), measure=key, difference=d.differences)
            for c in comparisons
            for key, d in c.measures.items()
        ]
    )


def entry(summary: Summary) -> Entry:
    """The figure, in the form that `render` takes."""
    height = min(2.4 + 1.3 * len(summary.comparisons), 200)
    return Entry(
        "summary",
        lambda ax, seed: differences(ax, summary),
        differences.__doc__ or "",
        (10, height),
    )
