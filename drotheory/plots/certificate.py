"""A sample's robust loss against the size of the set, with its certificate and Theorem 3."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from scipy.special import ndtri

from drotheory import bounds
from drotheory.arrays import Array
from drotheory.bounds.binned import Binned
from drotheory.bounds.result import NoBound, Side
from drotheory.bounds.rules import Method
from drotheory.complexity import rademacher, signs
from drotheory.plots import style
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import CVaR, Risk, WeightSet, robust_loss
from drotheory.weights.examples import examples_last, is_frame, require_order_of
from drotheory.weights.inputs import read

_SERIES = ("sample", "upper", "lower", "theorem_3")
_LARGE = 100_000
_METHODS = {
    "band": "",
    "dkw": " by DKW",
    "betting": " by betting, each level alone",
    "binomial": " (binomial)",
}


@dataclass(frozen=True)
class Family:
    """Nested sets or risks, which get one panel."""

    axis: str
    #: The parameters, from that of the smallest set to that of the largest.
    sizes: Sequence[float]
    make: Callable[[float], WeightSet | Risk]
    log: bool = True
    #: Parameters to put a dot on.
    marks: list[float] = field(default_factory=list)


def cvar_family(m: int) -> Family:
    levels = np.append([1, 0.95, 0.9, 0.8], np.geomspace(0.7, min(1 / m, 0.5), 36))
    return Family("CVaR: the share of worst examples", levels.tolist(), CVaR)


def certificate_by_set_size(
    ax: Axes,
    *,
    losses: ArrayLike | Mapping[str, ArrayLike] | None = None,
    loss_range: tuple[float, float] | None = None,
    families: Sequence[Family] | None = None,
    delta: float = 0.05,
    hypotheses: int = 1,
    method: Method = "band",
    sides: Sequence[Side] = ("upper", "lower"),
    sample_weight: Any = None,
    groups: Any = None,
    seed: int = 0,
) -> Table:
    """The robust loss of held-out `losses` as CVaR's level falls, or along other `families`.

    `losses` is a vector, a data frame, or maps names to vectors. With a `loss_range` the figure has
    `held_out`'s bounds, which hold together with probability 1 − δ, and Theorem 3 for a class of
    one. That needs symmetry, so is left out for `sample_weight` or `groups`. By default the losses
    are 2,000 quantiles of a log-normal law, clipped to [0, 10].

    Past 100,000 losses, a band's bounds are rounded outwards by up to 2⁻¹⁴ of the range, and
    Theorem 3 is given as infinite once it is far above the range.
    """
    if losses is None:
        quantiles = np.exp(ndtri((np.arange(2000) + 0.5) / 2000) - 1.5)
        losses, loss_range = quantiles.clip(0, 10), loss_range or (0, 10)
    given: Any = losses
    examples = {"sample_weight": sample_weight, "groups": groups}
    for column in given.values() if isinstance(given, Mapping) else [given]:
        require_order_of(column, **examples)
    if is_frame(given):
        names = getattr(given, "column_names", given.columns)
        given = dict(zip(map(str, names), examples_last(given), strict=True))
    elif not isinstance(given, Mapping):
        given = {"loss": given}
    named = {name: np.asarray(read(x, "losses"), dtype=float) for name, x in given.items()}
    shapes = {x.shape for x in named.values()}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or not shape[0]:
        raise ValueError("losses must be a vector, or map names to vectors of one length.")
    families = families or [cvar_family(shape[0])]
    count = max(hypotheses, len(named) * len(sides))
    options: dict[str, Any] = {
        "loss_range": loss_range,
        "delta": delta,
        "hypotheses": count,
        "method": method,
    }

    samples = {name: _Sample(x, sides, options, examples, seed) for name, x in named.items()}
    rows = []
    for i, family in enumerate(families):
        last: dict[str, dict[str, float]] = {name: {} for name in named}
        for size in _sizes(family):
            P = family.make(size)
            last = {name: samples[name].row(P, before) for name, before in last.items()}
            rows += [columns(column=name, family=i, size=size, **last[name]) for name in named]
    table = stack(rows)
    axes = [ax] if len(families) == 1 else style.panels(ax, len(families))
    for i, (panel, family) in enumerate(zip(axes, families, strict=True)):
        _draw(
            panel, family, {key: x[table["family"] == i] for key, x in table.items()}, list(named)
        )
        _frame(panel, family, table, loss_range)
    title = f"Robust loss of {shape[0]:,} examples" + " in groups" * (groups is not None)
    title += ", weighted" * (sample_weight is not None)
    style.label(ax, x=families[0].axis * (len(families) == 1), y="robust loss", title=title)
    _legend(ax, table, list(named), loss_range, f"δ = {delta:g}", method)
    return table


class _Sample:
    """One column of losses. `options` and `examples` are keywords of `held_out`."""

    def __init__(
        self, x: Array, sides: Sequence[Side], options: Any, examples: Any, seed: int
    ) -> None:
        self.x, self.options, self.examples, self.seed = x, options, examples, seed
        self.is_plain = all(value is None for value in examples.values())
        self.is_large = self.is_plain and len(x) > _LARGE
        self.bounds = {side: self._bound(side) for side in sides if options["loss_range"]}

    def _bound(self, side: Side) -> Callable[[WeightSet | Risk], float]:
        if self.is_large and self.options["method"] in ("band", "dkw"):
            return Binned(self.x, side=side, **self.options)
        given = self.options | self.examples
        return lambda P: bounds.held_out(self.x, P, side=side, **given).value

    def row(self, P: WeightSet | Risk, before: Mapping[str, float]) -> dict[str, float]:
        """Every series at P. `before` has them at the next smaller set."""
        found = dict.fromkeys(_SERIES, math.nan)
        found["sample"] = robust_loss(self.x, P, **self.examples)
        for side, bound in self.bounds.items():
            with suppress(NoBound):
                found[side] = bound(P)
        if self.options["loss_range"] and self.is_plain:
            low, high = self.options["loss_range"]
            # The sets are nested, so a bound that has left the picture does not come back.
            is_gone = self.is_large and before.get("theorem_3", low) > high + (high - low) / 4
            found["theorem_3"] = (
                math.inf if is_gone else found["sample"] + self._slack(P, low, high)
            )
        return found

    def _slack(self, P: Any, low: float, high: float) -> float:
        """Theorem 3's, with a complexity from sampled signs. A penalty has no such bound."""
        m = len(self.x)
        if isinstance(P, Risk):
            if not P.coherent:
                return math.nan
            P = P.at(m)
        if self.is_large:  # for one row and two draws, `rademacher` spends most on preparing
            complexity = robust_loss(self._signed, P).mean()
        else:
            unit = (self.x - low) / (high - low)
            complexity = rademacher(unit[None], P, min(200_000 // m, 100), self.seed).value
        bound = bounds.theorem_3(0, P, complexity=max(complexity, 0), delta=self.options["delta"])
        return float((high - low) * bound.value)

    @cached_property
    def _signed(self) -> Array:
        (low, high), m = self.options["loss_range"], len(self.x)
        drawn = signs.unpack(signs.draw(np.random.default_rng(self.seed), 2, m), m)
        return np.asarray(drawn * ((self.x - low) / (high - low)))


def _sizes(family: Family) -> list[float]:
    """The family's sizes in their order, with those of its marks that the axis can show."""
    marks = [s for s in family.marks if math.isfinite(s) and (s > 0 or not family.log)]
    return sorted({*family.sizes, *marks}, reverse=family.sizes[0] > family.sizes[-1])


def _looks() -> dict[str, dict[str, Any]]:
    return {
        "sample": style.truth(),
        "upper": style.line(0) | {"linestyle": "--"},
        "lower": style.line(2),
        "theorem_3": style.line(1) | {"linestyle": style.DASHES[3]},
    }


def _look(series: str, column: int, names: list[str]) -> dict[str, Any]:
    """One column has a colour for each series. Several have a colour each."""
    return _looks()[series] | ({"color": style.line(column)["color"]} if len(names) > 1 else {})


def _draw(ax: Axes, family: Family, table: Table, names: list[str]) -> None:
    for i, name in enumerate(names):
        own = table["column"] == name
        size = table["size"][own]
        marked = np.isin(size, family.marks)
        for series in _SERIES:
            values, look = table[series][own], _look(series, i, names)
            ax.plot(size, values, **look)
            if series != "theorem_3":
                ax.plot(size[marked], values[marked], "o", color=look["color"], markersize=5)


def _frame(ax: Axes, family: Family, table: Table, ends: tuple[float, float] | None) -> None:
    style.label(ax, x=family.axis)
    if family.log:
        ax.set_xscale("log")
        style.plain_log_ticks(ax)
    if family.sizes[0] > family.sizes[-1]:
        ax.invert_xaxis()
    # Theorem 3 leaves the frame where it says nothing.
    shown = np.concatenate([table["sample"], table["lower"], table["upper"], ends or []])
    least, greatest = np.nanmin(shown), np.nanmax(shown)
    margin = 0.05 * ((greatest - least) or abs(greatest) or 1)
    ax.set_ylim(least - margin, greatest + 2 * margin)
    if ends:
        ax.axhline(ends[1], **style.reference())


def _legend(
    ax: Axes, table: Table, names: list[str], ends: Any, level: str, method: Method
) -> None:
    texts = {
        "sample": "on the sample",
        "upper": f"upper bound{_METHODS[method]}, {level}",
        "lower": f"lower bound{_METHODS[method]}",
        "theorem_3": "Theorem 3, one model",
    }
    if ends and (table["theorem_3"] >= ends[1]).all():
        texts["theorem_3"] += ": vacuous"
    grey: dict[str, Any] = {"color": style.ink(0.75)} if len(names) > 1 else {}
    handles = [
        Line2D([], [], label=text, **_looks()[series] | grey)
        for series, text in texts.items()
        if not np.isnan(table[series]).all()
    ]
    if ends:
        handles.append(Line2D([], [], label="top of the range", **style.reference()))
    if len(names) > 1:
        handles += [
            Line2D([], [], label=name, color=style.colour(i), lw=6, solid_capstyle="butt")
            for i, name in enumerate(names)
        ]
    for handle in handles:  # so that a legend of the user's own finds them
        ax.add_line(handle)
    style.legend(ax, handles=handles, names=names)
