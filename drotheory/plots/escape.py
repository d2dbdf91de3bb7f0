"""Section 4's thesis as an experiment: how soon SGD leaves a stationary point."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import bdtr

from drotheory.arrays import Array
from drotheory.plots import style
from drotheory.plots.sampling import CONFIDENCE
from drotheory.plots.table import Table, columns, stack
from drotheory.simulate.descent import random_batches, sgd
from drotheory.simulate.quadratics import Quadratics, length
from drotheory.weights.scalars import whole_number

M, ETA = 64, 0.25
SIZES = np.array([1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 64])
#: Runs start this far from the stationary point, and have left it at this distance.
START, EXIT = 0.05, 0.5
#: The ratio between the heights of the rows of runs that stay.
ROW = 1.5
LABELS = {
    "cancel": "gradients cancel",
    "vanish": "gradients vanish",
    "vanish, uneven": "gradients vanish, and two examples hold most of the curvature",
}


def _problems() -> dict[str, Quadratics]:
    """Each has the mean loss ‖θ‖²/2 plus a constant, so full-batch descent treats them alike."""
    angles = np.arange(M) * 2 * np.pi / M
    ring, zeros = 2 * np.column_stack([np.cos(angles), np.sin(angles)]), np.zeros(M)
    uneven = np.where(np.arange(M) < 2, 1000.0, 1.0)
    return {
        "cancel": Quadratics(zeros + 1, ring, zeros),
        "vanish": Quadratics(zeros + 1, 0 * ring, zeros),
        "vanish, uneven": Quadratics(uneven / uneven.mean(), 0 * ring, zeros),
    }


def _exit_times(problem: Quadratics, k: int, steps: int, runs: int, seed: int) -> Array:
    """The first step at which each run is beyond EXIT. Infinite for one that never is."""
    times = np.full(runs, np.inf)
    schedule = random_batches(M, k, steps=steps, runs=runs, seed=seed)
    with np.errstate(over="ignore", invalid="ignore"):  # a run that has left may diverge
        for t, theta in enumerate(sgd(problem, np.array([START, 0]), schedule, ETA), start=1):
            times[(length(theta) > EXIT) & (times > t)] = t
            if times.max() <= t:
                break
    return times


def _summary(name: str, times: Array) -> Table:
    """The median of each row, between the order statistics that enclose it with 95% confidence."""
    times, runs = np.sort(times), times.shape[1]
    rank = int(np.searchsorted(bdtr(np.arange(runs), runs, 0.5), (1 - CONFIDENCE) / 2))
    return columns(
        series=name,
        k=SIZES,
        share_left=np.isfinite(times).mean(axis=1),
        median=times[:, runs // 2],
        low=times[:, rank - 1],
        high=times[:, -rank],
    )


def _scales(ax: Axes, steps: int) -> None:
    """Logarithmic, under a strip with no scale for the sizes at which most runs never leave."""
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_yscale("log")
    ticks = [10**n for n in range(len(str(steps)))]
    ax.set_yticks([*ticks, steps * ROW**2], [*(f"{t:,}" for t in ticks), "stays"])
    ax.minorticks_off()
    ax.axhspan(steps, steps * ROW**4, color=style.ink(0.06), zorder=0)
    ax.axhline(steps, **style.reference())
    ax.set_ylim(0.8, steps * ROW**4)


def escape_by_batch_size(ax: Axes, *, steps: int = 1000, runs: int = 101, seed: int = 0) -> Table:
    """The median time that SGD takes to leave three stationary points, against batch size."""
    steps = whole_number(steps, "steps")
    if whole_number(runs, "runs") < 6:
        raise ValueError(f"runs is {runs}, too few for an interval about a median; pass runs >= 6.")
    curves = {
        name: _summary(name, np.array([_exit_times(problem, k, steps, runs, seed) for k in SIZES]))
        for name, problem in _problems().items()
    }

    for i, (name, curve) in enumerate(curves.items()):
        stays = steps * ROW ** (i + 1)  # a row of its own, above the times that were measured
        median, low, high = (np.minimum(curve[c], stays) for c in ("median", "low", "high"))
        left = np.isfinite(curve["median"])
        look = style.points(i) | style.line(i)
        style.bars(ax, SIZES[left], median[left], low[left], high[left], **look)
        ax.plot(SIZES[~left], median[~left], label=LABELS[name], **style.points(i))
    _scales(ax, steps)
    style.label(
        ax,
        x=f"batch size $k$, of $m$ = {M} examples",
        y=f"steps until SGD leaves\nmedian of {runs:,} runs, 95% interval",
        title="Small batches leave a point where gradients cancel",
    )
    style.legend(ax)
    return stack(list(curves.values()))
