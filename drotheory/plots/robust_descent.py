"""Holland and Ikeda's regression: plain and robust descent, beside descent on the true risk."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from drotheory.arrays import Array
from drotheory.heavytails import median_of_means
from drotheory.plots import style
from drotheory.plots.sampling import mean_interval
from drotheory.plots.table import Table, columns, stack
from drotheory.simulate.regression import NOISES, Regression, authors_mean, excess_risk, plain_mean

ESTIMATORS: dict[str, Callable[[Array], Array]] = {
    "plain": plain_mean,
    "robust, χ scale": authors_mean("chi"),
    "robust, variance scale": authors_mean("variance"),
    "median of 20 means": partial(median_of_means, blocks=20, shuffle=False),
}
_ORACLE = "oracle"


def descent_paths(ax: Axes, *, noise: str = "log-normal", trials: int = 30, seed: int = 0) -> Table:
    """Each method's paths from one start, with a fresh sample of 500 for each trial."""
    drawn = Regression.draw(noise, trials=trials, seed=seed)
    problem = Regression(drawn.inputs, drawn.targets, np.tile([-2.0, 3.5], (trials, 1)))
    paths = {_ORACLE: problem.oracle_path()}
    paths |= {name: problem.path(ESTIMATORS[name]) for name in list(ESTIMATORS)[:2]}
    tables, colours = [], (style.ink(), style.colour(0), style.colour(1))
    points = np.concatenate([path.reshape(-1, 2) for path in paths.values()])
    for panel, (name, path), colour in zip(
        style.panels(ax, 3, columns=3), paths.items(), colours, strict=True
    ):
        panel.plot(path[..., 0], path[..., 1], color=colour, linewidth=style.width(0.4), alpha=0.5)
        panel.plot(*path[-1].T, "o", color=colour, markersize=3)
        panel.plot(1, 1, "+", color=style.ink(), markersize=10)
        panel.update_datalim(points)
        panel.autoscale_view()
        style.label(panel, title=name)
        panel.tick_params(labelleft=name == _ORACLE)
        step, trial = np.indices(path.shape[:2]).reshape(2, -1)
        w_1, w_2 = path.reshape(-1, 2).T
        tables.append(columns(series=name, trial=trial, step=step, w_1=w_1, w_2=w_2))
    style.label(ax, x="$w_1$", y="$w_2$")
    return stack(tables)


def _curve(panel: Axes, i: int, name: str, x: Array, risks: Array) -> Table:
    """The mean over trials, which are along the last axis."""
    mean, low, high = mean_interval(risks)
    panel.plot(x, mean, label=name, **style.line(i))
    # One heavy trial can take a t interval below 0, where a log scale has no place for it.
    style.band(panel, x, np.maximum(low, mean / 10), high, style.colour(i))
    return columns(series=name, x=x, value=mean, low=low, high=high)


def _by_noise(ax: Axes, x: str, draw: Callable[[Axes, str], list[Table]], column: str) -> Table:
    tables = []
    panels = style.panels(ax, len(NOISES))
    for panel, noise in zip(panels, NOISES, strict=True):
        for table in draw(panel, noise):
            tables.append(columns(noise=noise, **{column: table.pop("x")}, **table))
        panel.set_yscale("log")
        style.label(panel, title=f"{noise} noise")
        panel.tick_params(which="minor", labelleft=False, labelbottom=False)
    style.label(ax, x=x, y="mean excess risk, 95% interval")
    style.legend(ax, handles=panels[0].get_lines())
    return stack(tables)


def risk_by_steps(ax: Axes, *, trials: int = 80, steps: int = 80, seed: int = 0) -> Table:
    """Excess risk along the descent, for each noise law, with n = 500 and d = 2."""

    def draw(panel: Axes, noise: str) -> list[Table]:
        problem, t = Regression.draw(noise, trials=trials, seed=seed), np.arange(steps + 1)
        tables = [
            _curve(panel, i, name, t, excess_risk(problem.path(estimator, steps=steps)))
            for i, (name, estimator) in enumerate(ESTIMATORS.items())
        ]
        panel.set_yscale("log")
        panel.set_ylim(panel.get_ylim())  # the oracle falls for ever
        oracle = excess_risk(problem.oracle_path(steps=steps)).mean(-1)
        panel.plot(t, oracle, label=_ORACLE, **style.reference())
        return [*tables, columns(series=_ORACLE, x=t, value=oracle)]

    return _by_noise(ax, "steps", draw, "step")


def _floor(problem: Regression, estimator: Callable[[Array], Array]) -> Array:
    """The floor does not depend on the step, and a longer one reaches it sooner."""
    return excess_risk(problem.path(estimator, step=0.4, steps=25)[-1])


def risk_by_sample_size(
    ax: Axes, *, sizes: Sequence[int] = (40, 125, 400, 1250), trials: int = 80, seed: int = 0
) -> Table:
    """Excess risk once descent has settled, for each noise law, with d = 2."""
    if len(sizes) == 0 or min(sizes) < 20:
        raise ValueError(f"sizes is {sizes}; pass sample sizes of at least 20, one for each block.")

    def draw(panel: Axes, noise: str) -> list[Table]:
        problems = [Regression.draw(noise, n=n, trials=trials, seed=[seed, n]) for n in sizes]
        panel.set_xscale("log")
        tables = [
            _curve(panel, i, name, sizes, [_floor(p, f) for p in problems])
            for i, (name, f) in enumerate(ESTIMATORS.items())
        ]
        style.plain_log_ticks(panel)
        return tables

    return _by_noise(ax, "sample size $n$", draw, "n")
