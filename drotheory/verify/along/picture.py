"""An envelope on matplotlib Axes. Sizes and colours come from the user's rcParams."""

from typing import Any

import numpy as np
from matplotlib import rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from drotheory import layout
from drotheory.verify.along.curves import Curves, Floats
from drotheory.verify.along.point import Point
from drotheory.verify.language.results import Arithmetic, Verdict

#: Users' names are neither TeX nor mathtext.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
#: Each has its own shape, to survive a grey print.
MARKS: dict[str, dict[str, Any]] = {
    "proved": {"marker": "o", "color": "C2"},
    "supported": {"marker": "o", "color": "C1", "markerfacecolor": "none"},
    "refuted": {"marker": "X", "color": "C3"},
    "fails in floats": {"marker": "x", "color": "C3"},
    "inconclusive": {"marker": "D", "color": "0.5", "markerfacecolor": "none"},
    "no case": {"marker": "|", "color": "0.5"},
}
MANY_MARKS, LONGEST = 30, 48


def draw(ax: Axes, curves: Curves, id: str, name: str) -> None:
    _lines(ax, curves)
    _marks(ax, curves)
    _scales(ax, curves)
    ax.set_title(_cut(id), **AS_TEXT)
    ax.set_xlabel(_cut(name), **AS_TEXT)
    ax.set_ylabel("ratio to the bound" if curves.is_relative else "value")
    layout.fit(ax)
    layout.legend(ax)


def _cut(name: str) -> str:
    return name if len(name) <= LONGEST else f"{name[: LONGEST - 1]}…"


def _lines(ax: Axes, curves: Curves) -> None:
    def named(label: str, y: Floats) -> str:
        slope = curves.slope(y)
        return (
            label
            if slope is None
            else f"{label}, slope {round(slope, 2) + 0:.2f}".replace("-", "−")
        )

    bound = "bound" if curves.is_relative else named("bound", curves.bound)
    worst = named("worst case", curves.worst)
    if any(point.is_sampled for point in curves.points):
        worst = f"{named('riskiest case sampled', curves.worst)}\n(the true worst may be worse)"
    elif not all(point.is_complete for point in curves.points if point.case):
        side = "a lower" if curves.is_upper else "an upper"
        worst = f"{named('worst case found', curves.worst)}\n(only {side} bound on the true one)"
    is_alone = np.count_nonzero(~np.isnan(curves.bound)) == 1
    ax.plot(curves.x, curves.bound, "_" if is_alone else "--", color="C0", label=bound, zorder=2.2)
    ax.plot(curves.x, curves.worst, "-", color="C1", label=worst)
    if not np.isnan(curves.trivial).all():
        ax.plot(curves.x, curves.trivial, ":", color="0.5", label="trivial bound", zorder=1.9)
    cases = (point.case for point in curves.points)
    ends = np.array([case.interval if case and case.interval else (np.nan,) * 2 for case in cases])
    if not (np.isnan(ends).all() or curves.is_relative):
        ax.fill_between(curves.x, *ends.T, color="C1", alpha=0.2, lw=0, label="95% interval")


def _mark(point: Point) -> str:
    if point.case is None:
        return "no case"
    is_uncertified = point.case.arithmetic is Arithmetic.NUMERICAL
    if point.verdict is Verdict.REFUTED and is_uncertified:
        return "fails in floats"
    return point.verdict or Verdict.INCONCLUSIVE


def _marks(ax: Axes, curves: Curves) -> None:
    """A verdict with no place on the curve lies on the lower edge."""
    marks, is_off = np.array([*map(_mark, curves.points)]), np.isnan(curves.worst)
    size = rcParams["lines.markersize"] * (0.9 if len(marks) <= MANY_MARKS else 0.55)
    for label, look in MARKS.items():
        look = look | {
            "linestyle": "none",
            "markersize": size * (1.3 if label == "refuted" else 1),
            "zorder": 2.3,
        }
        if (on := (marks == label) & ~is_off).any():
            ax.plot(curves.x[on], curves.worst[on], label=label, **look)
        if (off := (marks == label) & is_off).any():
            look |= {"transform": ax.get_xaxis_transform(), "label": None if on.any() else label}
            ax.plot(curves.x[off], np.full(off.sum(), 0.04), **look)


def _scales(ax: Axes, curves: Curves) -> None:
    ax.set_xscale("log" if curves.is_log_x else "linear")
    ax.set_yscale("log" if curves.is_log_y else "linear")
    shown = np.r_[curves.worst, curves.bound]
    if shown[~np.isnan(shown)].size == 0:
        ax.set_yticks([])
    elif np.nanmax(shown) - np.nanmin(shown) < 0.02 * np.nanmax(np.abs(shown)):
        ax.update_datalim([(curves.x[0], np.nanmax(shown) * k) for k in (0.9, 1.1)])  # not noise
    ax.autoscale_view()
    if curves.is_log_x:
        ax.xaxis.set_major_locator(_LogTicks())
    elif (curves.x == curves.x.round()).all():
        ax.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, min_n_ticks=1))
    if curves.is_log_y:
        ax.yaxis.set_major_locator(_LogTicks())
    for axis in (a for a in (ax.xaxis, ax.yaxis) if a.get_scale() == "log"):
        _plain_numbers(axis)


class _LogTicks(ticker.LogLocator):
    """1, 2 and 5 in each decade, as far as the axis has room when it is drawn."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis: Any = self.axis
        room = max(axis.get_tick_space(), 3)
        for subs in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3)):
            ticks = np.array(ticker.LogLocator(subs=subs, numticks=999).tick_values(vmin, vmax))
            if np.log10(vmax / vmin) * len(subs) <= min(room, 7):
                return ticks
        return ticker.LogLocator(numticks=min(room, 8) + 1).tick_values(vmin, vmax)


def _plain_numbers(axis: Axis) -> None:
    """On a short logarithmic axis, matplotlib's own labels collide."""

    def label(x: float, _: Any) -> str:
        digit, power = f"{x:.1e}".split("e")
        factor = "" if float(digit) == 1 else rf"{float(digit):g}{{\times}}"
        return f"{x:g}" if is_plain else f"${factor}10^{{{int(power)}}}$"

    is_plain = min(ends := axis.get_view_interval()) > 1e-4 and max(ends) < 1e5
    axis.set_major_formatter(ticker.FuncFormatter(label))
    axis.set_minor_formatter(ticker.NullFormatter())
