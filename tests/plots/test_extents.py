"""Every plot is whole, by the extents of the texts that are really drawn."""

import io
import itertools
import pickle
from pathlib import Path

import matplotlib
import matplotlib.style
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from drotheory import plots
from drotheory.files import audits
from drotheory.plots import audit, style

DEFAULT, COLUMN = (6.4, 4.8), (3.4, 2.4)
QUICK = {
    "wsgd-weights": {"m": 300},
    "theorem-1": {"G": [[1, 2, -3, 5]], "draws": 20},
    "robust-loss": {"losses": [0, 1, 3]},
    "rademacher": {"sizes": [16, 64], "draws": 20},
    "theorem-3": {"sizes": [16, 64], "trials": 80, "draws": 20},
    "certificate": {"losses": {"_a": [0, 1, 3], "b": [0, 2, 2]}, "loss_range": (0, 4)},
    "theorem-4": {"largest": 40},
    "theorem-5": {"m": 20, "draws": 20},
    "corollary-1": {"steps": 20, "runs": 3},
    "theorem-2": {"m": 3, "k": 2, "runs": 3},
    "escape": {"steps": 20, "runs": 6},
    "deviation": {"n": 50, "deltas": [0.2, 0.05], "trials": 100},
    "descent-paths": {"trials": 2},
    "risk-by-steps": {"trials": 2, "steps": 3},
    "risk-by-n": {"trials": 2, "sizes": [20, 60]},
}


def draw(name, ax):
    return plots.FIGURES[name].draw(ax, **QUICK.get(name, {}))


def drawn_texts(figure):
    """Each text that reaches the canvas, with its extent."""
    found, real = {}, Text.draw

    def spy(text, renderer):
        real(text, renderer)
        if text.get_visible() and text.get_text().strip():
            found[text] = Text.get_window_extent(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", spy)
        figure.draw_without_rendering()
    return found


def assert_whole(figure):
    texts = drawn_texts(figure)
    frames = [each for ax in figure.axes for each in ax.child_axes or [ax]]
    legends = [ax.get_legend() for ax in {*frames, *figure.axes} if ax.get_legend()]
    boxes = {legend: legend.get_window_extent() for legend in legends}
    for artist, box in (texts | boxes).items():
        assert all(figure.bbox.padded(1).contains(*corner) for corner in box.get_points()), artist
    for (a, one), (b, other) in itertools.combinations(texts.items(), 2):
        assert not one.padded(-1).overlaps(other.padded(-1)), (a, b)
    for box, frame in itertools.product(boxes.values(), frames):
        assert not box.overlaps(frame.bbox)
    assert sum(np.prod(frame.bbox.size) for frame in frames) > 0.1 * np.prod(figure.bbox.size)
    assert min(text.get_fontsize() for text in texts) >= 5
    return texts


@pytest.mark.parametrize("name", plots.FIGURES)
def test_a_plot_is_whole_at_a_column_and_at_the_default_size(name):
    figure = Figure(COLUMN)
    draw(name, ax := figure.subplots())
    assert_whole(figure)
    figure.set_size_inches(DEFAULT)
    words = " ".join(text.get_text() for text in assert_whole(figure)).lower().split()
    assert ax.xaxis.label.get_fontsize() == matplotlib.rcParams["font.size"]
    assert not {"our", "ours", "ours,"} & set(words)
    assert not [word for word in words if word[0] in "'\""]


def test_an_audits_names_are_whole_at_a_column():
    record, figure = audits.read(Path(__file__).parents[1] / "report/audit.json"), Figure(COLUMN)
    audit.slack_by_term(figure.subplots(), record)
    assert "measured gap" in {text.get_text() for text in assert_whole(figure)}


@pytest.mark.parametrize("engine", [None, "constrained", "tight"])
def test_plots_keep_clear_of_their_neighbours_in_a_grid(engine):
    figure = Figure((6.8, 4.8), layout=engine)
    (first, own), (second, last) = figure.subplots(2, 2)
    last.remove()
    own.set(title="The user's own", xlabel="x", xticks=[], yticks=[])
    for ax in (first, second):
        ax.plot([0, 1], label="a label that is wider than the half of the figure that it has")
        style.label(ax, x="x", y="y", title="A title that is wider than its half of the figure")
        style.legend(ax)
    figure.suptitle("Above them all")
    assert_whole(figure)


def test_the_users_style_is_followed_after_its_context_has_closed():
    own = {"font.family": "serif", "font.size": 13, "axes.prop_cycle": "cycler(color='ycm')"}
    with matplotlib.style.context(["dark_background", own]):
        figure = Figure()
        draw("theorem-4", ax := figure.subplots())
    assert_whole(figure)
    assert {to_hex(line.get_color()) for line in ax.lines} == {"#00bfbf", "#bf00bf", "#ffffff"}
    for text in (ax.xaxis.label, *ax.get_legend().get_texts()):
        look = to_hex(text.get_color()), text.get_fontfamily(), text.get_fontsize()
        assert look == ("#ffffff", ["serif"], 13)


def test_what_the_user_changes_afterwards_is_kept():
    figure = Figure(COLUMN)
    plots.certificate_by_set_size(ax := figure.subplots(), losses=[0, 1])
    figure.savefig(io.BytesIO(), format="pdf", bbox_inches="tight")
    ax.set_title("Mine")
    ax.get_legend().get_texts()[0].set_text("renamed")
    twin = ax.twinx()
    texts = {text.get_text() for text in drawn_texts(pickle.loads(pickle.dumps(figure)))}
    assert {"Mine", "renamed"} <= texts
    own = ax.legend(loc="upper left")
    drawn_texts(figure)
    assert ax.get_legend() is own
    assert twin.bbox.bounds == ax.bbox.bounds


def test_labels_are_escaped_for_tex():
    with matplotlib.rc_context({"text.usetex": True}):
        assert style.typeset("95% of δ, $a_1$") == r"95\% of $\delta$, $a_1$"
