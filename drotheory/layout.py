"""Keeps a plot whole in the room that its Axes has, at any size and under any layout engine.

`fit(ax)` gives the Axes a locator, which matplotlib asks for its place before each drawing. It
wraps the labels, sets the legend below them in as many columns as fit, thins ticks that collide,
and draws the frame in as far as these need. Text keeps the user's sizes unless the data would be
crowded out. It knows nothing of what is drawn, so that every layer can use it.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.legend import Legend
from matplotlib.text import Annotation, Text
from matplotlib.ticker import AutoLocator, LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import Bbox, TransformedBbox

#: In points: the least size to which text shrinks, and the gap left about the plot.
SMALLEST, PAD = 5.0, 3.0
#: A frame is roomy at this width and height in ems, or else at these shares of its room.
_EMS, _SHARES = np.array([14, 10]), np.array([0.55, 0.46])
#: The share of the room that panels should have together.
_PANELS = 0.28
#: In a legend, in ems: the length of a handle, the gap after it, and that between columns.
_HANDLE, _AFTER, _BETWEEN = 2.2, 0.5, 1.0
#: What no line breaks: a word with its formulas, and both sides of an "=".
_WORD = re.compile(r"(?:\\.|\$(?:\\.|[^$\\])*\$| = |\S)+")


def fit(ax: Axes) -> "_Fit":
    """Keep `ax` whole from now on. A panel is kept by the Axes that it belongs to."""
    locator: Any = ax.get_axes_locator()
    if isinstance(locator, _Panel):
        return locator.part
    found = locator if isinstance(locator, _Fit) else _Fit(ax, locator)
    ax.set_axes_locator(found)
    return found


def legend(ax: Axes, handles: Sequence[Artist] | None = None) -> list[Text]:
    """A legend below the axes, where it covers no data. Returns its texts."""
    handles = list(ax.get_legend_handles_labels()[0] if handles is None else handles)
    if not handles:
        return []
    part = fit(ax)
    part.handles = handles
    texts = part.new_legend(1, None).get_texts()
    for text, handle in zip(texts, handles, strict=True):
        text.set_text(str(handle.get_label()))
    return list(texts)


def panels(ax: Axes, n: int, columns: int | None = None) -> list[Axes]:
    """`n` axes that fill `ax` in the grid that suits its shape. Its labels are common to them."""
    ax.set(frame_on=False, xticks=[], yticks=[])
    whole = fit(ax)
    whole.columns, whole.parts = columns, []
    for i in range(n):
        panel = ax.inset_axes((i / n, 0, 1 / n, 1))
        whole.parts.append(_Fit(panel, None))
        panel.set_axes_locator(_Panel(ax, whole.parts[-1], Bbox.from_bounds(i / n, 0, 1 / n, 1)))
    return [part.ax for part in whole.parts]


class _Panel:
    """A panel's place, as shares of the Axes that it belongs to."""

    def __init__(self, whole: Axes, part: "_Fit", shares: Bbox) -> None:
        self.whole, self.part, self.shares = whole, part, shares

    def __call__(self, ax: Any, renderer: Any) -> Any:
        to_figure = self.whole.transAxes - self.whole.figure.transSubfigure
        return TransformedBbox(self.shares, to_figure).frozen()


class _Fit:
    """The locator. Its boxes are in pixels, but for `place`, which is in shares of the figure."""

    def __init__(self, ax: Axes, outer: Callable[[Axes, Any], Bbox] | None) -> None:
        self.ax, self.outer, self.place = ax, outer, ax.get_position(original=True)
        self.parts: list[_Fit] = []
        self.columns: int | None = None
        self.handles: list[Artist] = []
        self.legend: Legend | None = None
        #: For each thing that was changed to fit: what it was, and what it was changed to.
        self.changed: dict[tuple[Any, str], tuple[Any, Any]] = {}
        self.hidden: list[Text] = []
        self.state: Any = None
        self.busy = False

    def get_subplotspec(self) -> Any:
        """`tight_layout` asks a locator for this."""
        return self.ax.get_subplotspec()

    def __call__(self, ax: Any, renderer: Any) -> Bbox:
        if renderer is not None and not self.busy:  # measuring the Axes asks for its place again
            self.busy = True
            try:
                self._update(renderer)
            finally:
                self.busy = False
        return self.place

    def given(self, renderer: Any) -> Bbox:
        """Where the user or a layout engine put the frame."""
        ax = self.ax
        shares = self.outer(ax, renderer) if self.outer else ax.get_position(original=True)
        return shares.transformed(ax.figure.transSubfigure)

    def _update(self, renderer: Any) -> None:
        ax, given = self.ax, self.given(renderer)
        for twin in _twins(ax):
            twin.set_axes_locator(self)
        self.parts = [part for part in self.parts if part.ax in ax.child_axes]
        room = _room(ax, given, renderer).padded(-renderer.points_to_pixels(PAD))
        if self.state == self._state(given, room, renderer):
            return
        is_free = ax.figure.axes == [ax] and not ax.figure.get_constrained_layout()
        size = self._original(ax.xaxis.label, "size", ax.xaxis.label.get_fontsize())
        scales = [0.87**i for i in range(20) if i == 0 or size * 0.87**i >= SMALLEST]
        for scale in scales:
            em = renderer.points_to_pixels(size * scale)
            # Before text shrinks, a plot that has the figure to itself takes its margins.
            frame = room if is_free and (self.parts or scale < 1) else given
            for part in (self, *self.parts):
                part._resize(scale)
            if self._arrange(frame, room, em, renderer, insist=scale == scales[-1]):
                break
        self.state = self._state(given, room, renderer)

    def _state(self, given: Bbox, room: Bbox, renderer: Any) -> list[Any]:
        """What the arrangement depends on."""
        state = [given.bounds, room.bounds, type(renderer), len(_twins(self.ax))]
        for part in (self, *self.parts):
            ax = part.ax
            state += [ax.viewLim.bounds, id(ax.get_legend())]
            state += [(text.get_text(), text.get_fontsize()) for text in part._texts()]
            for axis in (ax.xaxis, ax.yaxis):
                state += [id(axis.major.locator), id(axis.major.formatter), axis.get_tick_params()]
        return state

    def _arrange(self, frame: Bbox, room: Bbox, em: float, renderer: Any, *, insist: bool) -> bool:
        """Whether everything has room. Unless it must `insist`, it gives up early."""
        box, is_whole = frame, True
        for _ in range(4):  # ticks and line breaks depend on the frame, and it on them
            self.place = box.transformed(self.ax.figure.transSubfigure.inverted())
            margins, is_whole = self._dress(room, renderer)
            inside = _within(margins * [1, 1, -1, -1] + room.extents, frame, em)
            if not insist and not _is_roomy(inside, room, em):
                return False
            if box is not frame and _holds(inside, box):
                break
            box = inside if box is frame else _within(inside.extents, box, em)
        if self.parts:
            is_whole &= self._arrange_parts(room, em, renderer, insist=insist)
        return is_whole

    def _arrange_parts(self, room: Bbox, em: float, renderer: Any, *, insist: bool) -> bool:
        """Panels of one size, each with its labels in a cell of the frame."""
        whole, n = self.ax.bbox.frozen(), len(self.parts)
        has_legends = any(part.legend for part in self.parts)
        columns = self.columns or _columns(n, whole, shape=0.5 if has_legends else 1.1)
        rows = math.ceil(n / columns)
        margins, is_whole = np.zeros((rows, columns, 4)), True

        def is_crowded(margins: Any) -> bool:
            (frame, *_), (cell, *_) = _grid(whole, margins, em)
            area = min(_PANELS * np.prod(room.size) / n, np.prod(_EMS * em) / 2)
            is_roomy = _is_roomy(frame, cell, 0.6 * em) and np.prod(frame.size) >= area
            return not (insist or is_roomy)

        for attempt in range(5):
            frames, cells = _grid(whole, margins, em)
            needed, is_whole = margins.copy(), True
            for i, part in enumerate(self.parts):
                locator: Any = part.ax.get_axes_locator()
                locator.shares = frames[i].transformed(self.ax.transAxes.inverted())
                needed[divmod(i, columns)], fits = part._dress(cells[i], renderer)
                is_whole &= fits
                # The first panel may tell early that it is hopeless.
                if attempt == i == 0 and is_crowded(margins + needed[0, 0] * [0, 1, 0, 1]):
                    return False
            if is_crowded(needed):
                return False
            if (needed <= margins + 0.5).all() and (attempt > 1 or (margins - needed).max() < em):
                break
            margins = np.maximum(needed, margins if attempt > 1 else 0)
        # A panel with a fixed aspect may be far smaller than its place.
        return is_whole and bool(min(self.parts[0].ax.bbox.size) >= 5 * em)

    def _dress(self, room: Bbox, renderer: Any) -> tuple[Any, bool]:
        """Fit all text to the frame as it stands. Gives the margins it takes, and if it fits."""
        ax = self.ax
        locator: Any = ax.get_axes_locator()
        ax.apply_aspect(locator(ax, renderer))
        frame, fits = ax.bbox.frozen(), True
        for text, limit in self._limits(frame, room):
            fits &= self._wrap(text, limit, renderer)
        while self.hidden:
            self.hidden.pop().set_visible(True)
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            fits &= self._thin(axis, renderer)
        notes = [text for text in ax.texts if text.get_in_layout()]
        boxes = [
            each.get_tightbbox(renderer, bbox_extra_artists=extra, for_layout_only=True)
            for each, extra in ((ax, notes), *((twin, []) for twin in _twins(ax)))
        ]
        taken = Bbox.union([frame, *(box for box in boxes if box is not None)])
        margins = np.subtract(taken.extents, frame.extents) * [-1, -1, 1, 1]
        if self.legend is not None and ax.get_legend() is self.legend:  # or it is the user's own
            box = self._set_legend(frame, taken.y0, room, renderer)
            margins[1], fits = frame.y0 - box.y0, fits and box.width <= room.width + 1
        return margins, fits

    def _limits(self, frame: Bbox, room: Bbox) -> Iterator[tuple[Text, float]]:
        """Each label, and how long its lines may be."""
        ax, middle = self.ax, (frame.x0 + frame.x1) / 2
        widths = {
            "left": room.x1 - frame.x0,
            "center": 2 * min(middle - room.x0, room.x1 - middle),
            "right": frame.x1 - room.x0,
        }
        for text in (*_titles(ax), ax.xaxis.label):
            yield text, widths[text.get_horizontalalignment()]
        yield ax.yaxis.label, min(1.12 * frame.height, room.height)
        for text in ax.texts:
            yield text, frame.width * (0.6 if isinstance(text, Annotation) else 1)

    def _original(self, owner: Any, what: str, now: Any) -> Any:
        """What it was before it was changed to fit, unless the user has set it since."""
        before, after = self.changed.get((owner, what), (now, now))
        return before if after == now else now

    def _texts(self) -> list[Text]:
        ax, legend = self.ax, self.ax.get_legend()
        entries = legend.get_texts() if legend is not None and legend is self.legend else []
        offsets = (ax.xaxis.get_offset_text(), ax.yaxis.get_offset_text())
        return [*_titles(ax), ax.xaxis.label, ax.yaxis.label, *offsets, *ax.texts, *entries]

    def _resize(self, scale: float) -> None:
        def scaled(owner: Any, now: Any) -> float:
            before = self._original(owner, "size", now)
            after = max(before * scale, min(before, SMALLEST))
            self.changed[owner, "size"] = before, after
            return float(after)

        for text in self._texts():
            text.set_fontsize(scaled(text, text.get_fontsize()))
        for axis in (self.ax.xaxis, self.ax.yaxis):
            now = axis.majorTicks[0].label1.get_fontsize()
            if (size := scaled(axis, now)) != now:
                axis.set_tick_params(which="both", labelsize=size)

    def _wrap(self, text: Text, limit: float, renderer: Any) -> bool:
        """Break the text into the fewest even lines within `limit`. Says if there are such."""
        whole, fits = self._original(text, "text", text.get_text()), True
        if not whole:
            return True
        lines = []
        for paragraph in whole.split("\n"):
            words = _WORD.findall(paragraph) if text.get_parse_math() else paragraph.split()
            text.set_text(paragraph)
            length = _length(text, renderer)
            count = max(math.ceil(length / max(limit, 1)), 2)
            while length > limit and count <= min(len(words), 4):
                text.set_text(_in_lines(words, count))
                length, count = _length(text, renderer), count + 1
            lines.append(text.get_text())
            fits &= length <= limit + 1 or isinstance(text, Annotation)
        text.set_text("\n".join(lines))
        self.changed[text, "text"] = whole, text.get_text()
        return fits

    def _thin(self, axis: Axis, renderer: Any) -> bool:
        """Hide tick labels that collide. Says if the rest still let the axis be read."""
        major, minor = (_tick_labels(axis, renderer, minor=minor) for minor in (False, True))
        step = 1
        while any(a.overlaps(b) for (_, a), (_, b) in pairwise(major[::step])):
            step += 1
        kept = major[::step]
        for label, box in minor:
            if not any(box.overlaps(other) for _, other in kept):
                kept.append((label, box))
        shown = {label for label, _ in kept}
        for label, _ in major + minor:
            if label not in shown:
                label.set_visible(False)
                self.hidden.append(label)
        is_a_scale = isinstance(axis.get_major_locator(), AutoLocator | LogLocator | MaxNLocator)
        return step == 1 or (is_a_scale and len(kept) > 1)

    def new_legend(self, columns: int, font: Any) -> Legend:
        # Texts are set afterwards, since matplotlib drops a label that starts with "_".
        self.legend = self.ax.legend(
            self.handles,
            ["-"] * len(self.handles),
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=columns,
            prop=font,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            labelspacing=0.3,
            handlelength=_HANDLE,
            handletextpad=_AFTER,
            columnspacing=_BETWEEN,
        )
        return self.legend

    def _set_legend(self, frame: Bbox, top: float, room: Bbox, renderer: Any) -> Bbox:
        """Below `top`, in the fewest rows. A legend's columns are fixed, so it is made anew."""
        assert self.legend is not None
        legend, texts = self.legend, self.legend.get_texts()
        em = renderer.points_to_pixels(texts[0].get_fontsize())
        for text in texts:
            self._wrap(text, room.width - (_HANDLE + _AFTER) * em, renderer)
        widths = [_length(text, renderer) + (_HANDLE + _AFTER + _BETWEEN) * em for text in texts]
        for rows in range(1, len(texts) + 1):
            columns = math.ceil(len(texts) / rows)
            if sum(map(max, np.array_split(widths, columns))) <= room.width + _BETWEEN * em:
                break
        if self.changed.get((self, "legend")) != (columns, em):
            self.changed[self, "legend"] = columns, em
            is_visible = legend.get_visible()
            legend = self.new_legend(columns, texts[0].get_fontproperties().copy())
            legend.set_visible(is_visible)
            for old, new in zip(texts, legend.get_texts(), strict=True):
                new.set(text=old.get_text(), color=old.get_color())
                new.set(usetex=old.get_usetex(), parse_math=old.get_parse_math())
                for what in ("text", "size"):
                    if (old, what) in self.changed:
                        self.changed[new, what] = self.changed.pop((old, what))
        size = legend.get_window_extent(renderer).size
        x = np.clip((frame.x0 + frame.x1) / 2, room.x0 + size[0] / 2, room.x1 - size[0] / 2)
        y = top - 0.6 * em
        legend.set_bbox_to_anchor(tuple(self.ax.transAxes.inverted().transform((x, y))))
        return Bbox.from_bounds(x - size[0] / 2, y - size[1], *size)


def _twins(ax: Axes) -> list[Axes]:
    """The Axes that `twinx` and `twiny` laid over this one, which must move with it."""
    shared = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    place = ax.get_position(original=True).bounds
    return [
        other
        for other in ax.figure.axes
        if other is not ax and other in shared and other.get_position(original=True).bounds == place
    ]


def _titles(ax: Axes) -> list[Text]:
    """The left, middle and right titles."""
    texts = [child for child in ax.get_children() if isinstance(child, Text)]
    return [text for text in texts if text not in ax.texts]


def _room(ax: Axes, given: Bbox, renderer: Any) -> Bbox:
    """The figure, up to what else is in it. Two fitted Axes share the gap between them."""
    figure = ax.figure
    room = np.array(figure.bbox.extents)
    for other in (*figure.axes, *figure.texts, *figure.legends):
        if other is ax or not other.get_visible():
            continue
        locator = other.get_axes_locator() if isinstance(other, Axes) else None
        if isinstance(locator, _Fit):
            core, taken = locator.given(renderer), None
        elif (taken := other.get_tightbbox(renderer)) is None:
            continue
        else:
            core = other.bbox if isinstance(other, Axes) else taken
        # How far it is to the left, below, to the right and above.
        gaps = np.subtract([*given.min, *core.min], [*core.max, *given.max])
        side = int(gaps.argmax())
        is_in_line = not isinstance(other, Axes) or gaps[[side - 1, side - 3]].max() < 0
        if gaps[side] < -1 or not is_in_line:
            continue
        facing = (side + 2) % 4
        middle = (given.extents[side] + core.extents[facing]) / 2
        edge = middle if taken is None else taken.extents[facing]
        room[side] = max(room[side], edge) if side < 2 else min(room[side], edge)
    return Bbox.from_extents(*room)


def _within(extents: Any, box: Bbox, least: float) -> Bbox:
    """The part of `box` within `extents`, or a stub of it if there is none."""
    low, high = np.maximum(extents[:2], box.min), np.minimum(extents[2:], box.max)
    return Bbox([low, np.maximum(high, low + least)])


def _holds(outer: Bbox, inner: Bbox) -> bool:
    return bool(np.subtract([*outer.min, *inner.max], [*inner.min, *outer.max]).max() <= 0.5)


def _is_roomy(frame: Bbox, room: Bbox, em: float) -> bool:
    return bool((frame.size >= np.minimum(_EMS * em, _SHARES * room.size)).all())


def _columns(n: int, whole: Bbox, shape: float) -> int:
    """The grid in which panels whose width is `shape` times their height are largest."""

    def height(columns: int) -> float:
        return min(whole.width / columns / shape, whole.height / math.ceil(n / columns))

    return max((c for c in range(n, 0, -1) if n % c == 0 or n > 4), key=height)


def _grid(whole: Bbox, margins: Any, em: float) -> tuple[list[Bbox], list[Bbox]]:
    """Frames of one size, row by row, and the cell of each. `margins` is rows × columns × 4."""
    rows, columns, _ = margins.shape
    left, right = margins[..., 0].max(0), margins[..., 2].max(0)
    below, above = margins[..., 1].max(1), margins[..., 3].max(1)
    gap = 0.9 * em
    width = max((whole.width + gap - left.sum() - right.sum()) / columns - gap, em)
    height = max((whole.height + gap - below.sum() - above.sum()) / rows - gap, em)
    x = whole.x0 + np.cumsum(left + width + right + gap) - gap - right - width
    y = whole.y1 - np.cumsum(above + height + below + gap) + gap + below
    frames, cells = [], []
    for i, j in np.ndindex(rows, columns):
        frames.append(Bbox.from_bounds(x[j], y[i], width, height))
        outwards = [-left[j], -below[i], right[j], above[i]]
        cells.append(Bbox.from_extents(*np.add(frames[-1].extents, outwards)))
    return frames, cells


def _length(text: Text, renderer: Any) -> float:
    box = Text.get_window_extent(text, renderer)  # without an annotation's arrow
    return float(box.height if text.get_rotation() == 90 else box.width)


def _in_lines(words: list[str], count: int) -> str:
    """The words in `count` lines of about one length."""
    lengths = np.array([len(re.sub(r"\\[a-zA-Z]+|[${}^_\\]", "", word)) + 1.5 for word in words])
    line = ((lengths.cumsum() - lengths / 2) * count / lengths.sum()).astype(int)
    lines = (" ".join(w for w, i in zip(words, line, strict=True) if i == n) for n in range(count))
    return "\n".join(filter(None, lines))


def _tick_labels(axis: Axis, renderer: Any, *, minor: bool) -> list[tuple[Text, Bbox]]:
    """The labels that are drawn, each with the space that it needs."""
    formatter = axis.get_minor_formatter() if minor else axis.get_major_formatter()
    if isinstance(formatter, NullFormatter):
        return []
    if minor and not any(formatter.format_ticks(list(axis.get_minorticklocs()))):
        return []
    low, high = sorted(axis.get_transform().transform(axis.get_view_interval()))
    along, found = int(axis is axis.axes.yaxis), []
    for label in axis.get_ticklabels(minor=minor):
        at = axis.get_transform().transform([label.get_position()[along]])[0]
        if label.get_text() and abs(at - (low + high) / 2) <= (high - low) * (0.5 + 1e-9):
            gap = renderer.points_to_pixels(label.get_fontsize()) * 0.2 * (1 - along)
            found.append((label, label.get_window_extent(renderer).padded(gap, 0)))
    return found
