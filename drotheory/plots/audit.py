"""The figures of an audit. Each takes an Axes and the record, and needs no torch."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from drotheory.files import audits
from drotheory.files.audits import Audit
from drotheory.plots import style
from drotheory.plots.registry import Entry
from drotheory.plots.table import Table, columns, stack
from drotheory.plots.theorem_1 import mark_noise_scale
from drotheory.simulate.noise_scale import NoiseScale

_HELD_OUT = {"marker": "|", "markersize": 12, "markeredgewidth": 2}


def _label(ax: Axes, audit: Audit, *, title: str, y: str, x: str | None = None) -> None:
    style.label(ax, x=audits.axis(audit) if x is None else x, y=y)
    # The run's name is the user's text, so no mathematics is read from it.
    ax.set_title(f"{title}\n{audits.title(audit)}", parse_math=False, usetex=False)
    if x is None:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _scale(values: ArrayLike) -> str:
    """Logarithmic if the values are far apart, and that hides none of them."""
    x = np.asarray(values, dtype=float)
    return "log" if (x > 0).all() and x.max() > 10 * x.min() else "linear"


def _ends(intervals: list[audits.Interval]) -> dict[str, list[float]]:
    return {
        "value": [x["value"] for x in intervals],
        "low": [x["low"] for x in intervals],
        "high": [x["high"] for x in intervals],
    }


def updates_by_epoch(ax: Axes, audit: Audit) -> Table:
    """Theorem 1's squared update along the run, and that of real batches."""
    tables = []
    for i, along in enumerate(zip(*map(audits.updates, audit["gradients"]), strict=True)):
        k, predicted = along[0]["k"], [update["predicted"] for update in along]
        sampled = _ends([update["sampled"] for update in along])
        ax.plot(audit["epochs"], predicted, label=f"$k$ = {k}", **style.line(i))
        style.bars(
            ax, audit["epochs"], *sampled.values(), markerfacecolor="none", **style.points(i)
        )
        tables.append(columns(epoch=audit["epochs"], k=k, predicted=predicted, **sampled))
    ax.set_yscale(_scale(stack(tables)["predicted"]))
    _label(
        ax, audit, title="Theorem 1 (lines) and real batches (95% intervals)", y="squared update"
    )
    style.legend(ax)
    return stack(tables)


def updates_by_batch_size(ax: Axes, audit: Audit) -> Table:
    """Theorem 1's squared update, and that of real batches."""
    updates = audits.updates(audit["gradients"][-1])
    k, predicted = [x["k"] for x in updates], [x["predicted"] for x in updates]
    sampled, text = _ends([x["sampled"] for x in updates]), "real batches, 95% interval"
    ax.plot(k, predicted, label="Theorem 1", **style.line(0))
    style.bars(ax, k, *sampled.values(), label=text, markerfacecolor="none", **style.points(1))
    if real := {x["k"]: x["coupled"] for x in updates if "coupled" in x}:
        ends, text = _ends(list(real.values())), "the same with coupled examples"
        style.bars(ax, list(real), *ends.values(), label=text, **style.points(2))
    if scale := audit["gradients"][-1].get("noise_scale"):
        mark_noise_scale(ax, NoiseScale.from_dict(scale), k[-1])
    ax.set_xscale("log", base=2)
    ax.set_xticks(k, list(map(str, k)))
    ax.set_yscale(_scale(predicted))
    _label(ax, audit, title="Theorem 1 and real batches", x="batch size $k$", y="squared update")
    style.legend(ax)
    if real:
        sampled["coupled"] = [real[size]["value"] if size in real else np.nan for size in k]
    return columns(epoch=audit["epochs"][-1], k=k, predicted=predicted, **sampled)


def ratio_by_epoch(ax: Axes, audit: Audit) -> Table:
    """The ratio that the paper reads as over-fitting."""
    ratios = np.array([g["ratio"] for g in audit["gradients"]], dtype=float)
    m = audit["gradients"][0]["examples"]
    ax.plot(audit["epochs"], ratios, **style.points(0) | style.line(0))
    ax.set_ylim(0.9, 1.5 * np.nanmax([*ratios, m]))  # equal gradients give 1, which is the least
    ax.set_yscale("log")
    ax.axhline(m, label=f"unrelated gradients: $m$ = {m:,}", **style.reference())
    ratio = r"$\mathrm{tr}(G^\top G)/m$ over $\|\nabla \hat R\|^2$"
    _label(ax, audit, title="How far the examples' gradients cancel", y=ratio)
    style.legend(ax)
    return columns(epoch=audit["epochs"], ratio=ratios, examples=m)


def robust_losses_by_epoch(ax: Axes, audit: Audit) -> Table:
    """Each set's robust loss, on the training data and on the test data."""
    tables = []
    for i, entry in enumerate(audit["sets"].values()):
        train, test = entry["loss"]["train"], entry["loss"]["test"]
        ax.plot(audit["epochs"], train, **style.line(i))[0].set_linewidth(0.9)
        look = style.points(i) | style.line(i)
        ax.plot(audit["epochs"], test, label=entry["label"], **look)
        tables.append(columns(set=entry["label"], epoch=audit["epochs"], train=train, test=test))
    table = stack(tables)
    ax.set_yscale(_scale([table["train"], table["test"]]))
    title = "Robust losses on test data (markers) and training data (thin)"
    _label(ax, audit, title=title, y=_loss(audit))
    style.legend(ax)
    return table


def robust_losses_by_set(ax: Axes, audit: Audit) -> Table:
    """Each set's robust loss, on the training data and on the test data."""
    sets = audit["sets"].values()
    labels = [entry["label"] for entry in sets]
    train, test = [s["loss"]["train"][-1] for s in sets], [s["loss"]["test"][-1] for s in sets]
    ax.plot(train, labels, label="training data", markerfacecolor="none", **style.points(0))
    ax.plot(test, labels, label="test data", **style.points(1))
    ax.set_xscale(_scale([train, test]))
    ax.invert_yaxis()
    _label(ax, audit, title="Robust losses on training and test data", x=_loss(audit), y="")
    style.legend(ax)
    return columns(set=labels, epoch=audit["epochs"][-1], train=train, test=test)


def _loss(audit: Audit) -> str:
    return audit["loss"].removeprefix("the ").replace("$", r"\$")


def bounds_by_epoch(ax: Axes, audit: Audit) -> Table:
    """Each bound on the population robust loss, beside the held-out one."""
    entry = audits.featured(audit)
    ax.plot(
        audit["epochs"], entry["loss"]["test"], label="held-out data", marker=".", **style.truth()
    )
    tables = [columns(series="held-out data", epoch=audit["epochs"], value=entry["loss"]["test"])]
    for i, (key, along) in enumerate(entry["bounds"].items()):
        values, name = [bound["value"] for bound in along], audits.BOUNDS[key]
        ax.plot(audit["epochs"], values, label=name, **style.points(i) | style.line(i))
        tables.append(columns(series=name, epoch=audit["epochs"], value=values))
    ax.axhline(
        entry["bounds"]["theorem_3"][0]["trivial"], label="trivial bound", **style.reference()
    )
    ax.set_yscale(_scale(stack(tables)["value"]))
    _label(ax, audit, title=_holding(audit), y=f"robust loss over {entry['label']}")
    style.legend(ax)
    return stack(tables)


def bounds_by_set(ax: Axes, audit: Audit) -> Table:
    """Each bound on the population robust loss, beside the held-out one."""
    sets = audit["sets"].values()
    series = {"held-out data": {s["label"]: s["loss"]["test"][-1] for s in sets}} | {
        name: {s["label"]: s["bounds"][key][-1]["value"] for s in sets if key in s["bounds"]}
        for key, name in audits.BOUNDS.items()
    }
    tables = []
    for i, (name, values) in enumerate(series.items()):
        look = style.points(i - 1) if i else style.points(0) | _HELD_OUT | {"color": style.ink()}
        ax.plot(list(values.values()), list(values), label=name, **look)
        tables.append(columns(series=name, set=list(values), value=list(values.values())))
    trivial = audit["sets"]["mean"]["bounds"]["held_out"][-1]["trivial"]
    ax.axvline(trivial, label="trivial bound", **style.reference())
    ax.set_xscale(_scale(stack(tables)["value"]))
    ax.invert_yaxis()
    _label(ax, audit, title=_holding(audit), x=_loss(audit), y="")
    style.legend(ax)
    return stack(tables)


def _holding(audit: Audit) -> str:
    return f"Bounds that each hold with probability {audits.confidence(audit)}"


def slack_by_term(ax: Axes, audit: Audit) -> Table:
    """What each bound adds to the last checkpoint's robust loss, beside the measured gap."""
    entry = audits.featured(audit)
    rows = [
        (audits.BOUNDS[key], term, value)
        for key, along in entry["bounds"].items()
        for term, value in along[-1]["terms"].items()
        if term != "robust_loss"
    ]
    for i, term in enumerate(dict.fromkeys(term for _, term, _ in rows)):
        names, values = zip(*((name, x) for name, t, x in rows if t == term), strict=True)
        ax.plot(values, names, label=term, **style.points(i))
    gap = entry["resampling_gap"]
    if gap > 0:
        ax.axvline(gap, label="measured gap", **style.truth())
    ax.set_xscale("log", nonpositive="mask")
    ax.invert_yaxis()
    title = "Each bound by term" + ", at the last checkpoint" * (len(audit["epochs"]) > 1)
    x = f"slack over the held-out robust loss, for {entry['label']}"
    _label(ax, audit, title=title, x=x, y="")
    style.legend(ax)
    names, terms, values = zip(*rows, ("measured", "gap", gap), strict=True)
    return columns(bound=names, term=terms, value=values)


def withheld(ax: Axes, audit: Audit) -> Table:
    """No bound is drawn, since the test data would make it false."""
    ax.text(0.5, 0.5, audits.WITHHELD, ha="center", va="center", transform=ax.transAxes)
    _label(ax, audit, title="Nothing is certified", x="", y="")
    ax.set_axis_off()
    return columns(bounds=audits.WITHHELD)


def complexity_by_examples(ax: Axes, audit: Audit) -> Table:
    """The network class's complexity from below, beside that of the checkpoints alone."""
    n = [fit["examples"] for fit in audit["signs"]]
    network = _ends([fit["network"] for fit in audit["signs"]])
    kept = _ends([fit["checkpoints"] for fit in audit["signs"]])
    ax.plot(n, network["value"], label="the network, from below", **style.points(0) | style.line(0))
    style.band(ax, n, network["low"], network["value"], style.colour(0))
    style.bars(ax, n, *kept.values(), label="its checkpoints", **style.points(1) | style.line(1))
    ax.axhline(0.5, label="every sign fitted", **style.reference())
    ax.set_xscale("log", base=2)
    ax.set_xticks(n, list(map(str, n)))
    title = "How well random signs can be fitted"
    _label(ax, audit, title=title, x="held-out examples", y="Rademacher complexity")
    style.legend(ax)
    parts = {"network": network, "checkpoints": kept}
    return stack([columns(series=name, examples=n, **part) for name, part in parts.items()])


_FIGURES: dict[str, Callable[[Axes, Audit], Table]] = {
    "updates": updates_by_epoch,
    "ratio": ratio_by_epoch,
    "robust-losses": robust_losses_by_epoch,
    "bounds": bounds_by_epoch,
    "terms": slack_by_term,
    "signs": complexity_by_examples,
}
NAMES = tuple(_FIGURES)
#: With one checkpoint there is no course to draw.
_OF_ONE = {
    "updates": updates_by_batch_size,
    "robust-losses": robust_losses_by_set,
    "bounds": bounds_by_set,
}


def entries(audit: Audit) -> list[Entry]:
    """The audit's figures, in the form that `render` takes."""

    def entry(name: str, draw: Callable[[Axes, Audit], Table]) -> Entry:
        return Entry(name, lambda ax, seed: draw(ax, audit), draw.__doc__ or "")

    figures = _FIGURES | (_OF_ONE if len(audit["epochs"]) == 1 else {})
    if audits.leak(audit):  # under the same names, so that an earlier audit's files are replaced
        figures |= {"bounds": withheld, "terms": withheld}
    return [entry(*figure) for figure in figures.items() if audit["signs"] or figure[0] != "signs"]
