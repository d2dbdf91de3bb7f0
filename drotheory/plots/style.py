"""The shared look. Colours, fonts and sizes are read from the user's rcParams, and never set."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from drotheory import layout
from drotheory.layout import panels as panels

#: Each series has its own dashes and marker, to survive a grey print.
DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (6, 1, 1, 1, 1, 1)), (0, (8, 2)))
MARKERS = ("o", "s", "^", "D", "v", "P")


def colour(i: int) -> str:
    """The i-th colour of the user's cycle."""
    colours = rcParams["axes.prop_cycle"].by_key().get("color", [ink()])
    return to_hex(colours[i % len(colours)])


def ink(strength: float = 1) -> str:
    """A shade between the background, at 0, and the colour of text, at 1."""
    paper = rcParams["axes.facecolor"]
    paper = rcParams["figure.facecolor"] if paper == "none" else paper
    back, front = np.array([to_rgb(paper), to_rgb(rcParams["text.color"])])
    return to_hex(tuple(back + strength * (front - back)))


def width(share: float) -> float:
    """A multiple of the user's width of lines."""
    return float(share * rcParams["lines.linewidth"])


def truth() -> dict[str, Any]:
    """Keywords of `ax.plot` for what is really so, beside bounds on it."""
    return {"color": ink(), "linestyle": "-", "linewidth": width(1.1)}


def reference() -> dict[str, Any]:
    """Keywords for a level to compare with, such as a trivial bound."""
    return {"color": ink(0.6), "linestyle": ":", "linewidth": width(0.7)}


def line(i: int) -> dict[str, Any]:
    """Keywords for the i-th series, as a curve."""
    return {"color": colour(i), "linestyle": DASHES[i % len(DASHES)], "linewidth": width(1)}


def points(i: int) -> dict[str, Any]:
    """Keywords for the i-th series as markers. `points(i) | line(i)` joins them up."""
    marker, size = MARKERS[i % len(MARKERS)], 0.75 * rcParams["lines.markersize"]
    return {"color": colour(i), "marker": marker, "markersize": size, "linestyle": "none"}


def band(ax: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
    """An interval, as a shade about a curve."""
    ax.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)


def bars(
    ax: Axes, x: ArrayLike, value: ArrayLike, low: ArrayLike, high: ArrayLike, **look: Any
) -> None:
    """Estimates, with their intervals as error bars."""
    errors = np.maximum([np.subtract(value, low), np.subtract(high, value)], 0)
    ax.errorbar(x, value, errors, capsize=2.5, elinewidth=width(0.6), **look)


def typeset(text: str) -> str:
    """A label with its formulas between dollars, as TeX must have it if the user has TeX set it."""
    if not rcParams["text.usetex"]:
        return text
    pieces = re.split(r"(\$.*?\$)", text)
    pieces[::2] = [re.sub(r"(?<!\\)[%&#_]", r"\\\g<0>", words) for words in pieces[::2]]
    for letter, name in {"δ": "delta", "σ": "sigma", "χ": "chi", "ε": "varepsilon"}.items():
        pieces[::2] = [words.replace(letter, f"$\\{name}$") for words in pieces[::2]]
    return "".join(pieces)


def note(
    ax: Axes, text: str, at: tuple[float, float], offset: tuple[float, float], **look: Any
) -> None:
    """Text at `offset` points from the data point `at`."""
    look = {"fontsize": "small", "color": ink(0.8), **look}
    ax.annotate(typeset(text), at, xytext=offset, textcoords="offset points", **look)


def label(ax: Axes, *, x: str = "", y: str = "", title: str = "") -> None:
    """Name the axes, and keep the plot whole."""
    ax.set(xlabel=typeset(x), ylabel=typeset(y), title=typeset(title))
    layout.fit(ax)


def plain_log_ticks(ax: Axes) -> None:
    """Plain numbers on a logarithmic x-axis. On a short one, matplotlib's own labels collide."""
    decades = np.ptp(np.log10(ax.get_xlim()))
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,), numticks=9))
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.xaxis.set_minor_formatter(NullFormatter())


def legend(
    ax: Axes, *, handles: Sequence[Artist] | None = None, names: Collection[str] = ()
) -> None:
    """The legend, below the axes. Labels among `names` are the user's, and stay plain text."""
    for text in layout.legend(ax, handles):
        if text.get_text() in names:
            text.set(parse_math=False, usetex=False)
        else:
            text.set_text(typeset(text.get_text()))
