"""How far each estimate of a mean strays, against the confidence asked of it."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from drotheory import bounds
from drotheory.arrays import Array
from drotheory.heavytails import lee_valiant_mean, median_of_means, robust_mean
from drotheory.plots import style
from drotheory.plots.sampling import quantile_interval, trials_for
from drotheory.plots.table import Table, columns, stack
from drotheory.simulate.regression import NOISES
from drotheory.weights.inputs import read

#: The standard deviation of each law of `NOISES`.
_SIGMAS = {
    "normal": 20.0,
    "log-normal": math.sqrt(math.expm1(1.75**2) * math.exp(1.75**2)),
    "student": math.sqrt(2.1 / 0.1),
    "lomax": math.sqrt(2.1 / 0.1) / 1.1,
}


_MOST_DRAWS = 2 * 10**7


def _standard_draws(
    law: str | ArrayLike, shape: tuple[int, int], rng: np.random.Generator
) -> Array:
    """Draws from the law, moved and scaled to a mean of 0 and a variance of 1."""
    if isinstance(law, str):
        if law not in NOISES:
            raise ValueError(f"law is {law!r}; pass a law among {', '.join(NOISES)}.")
        return NOISES[law](rng, shape) / _SIGMAS[law]
    values = np.asarray(read(law, "law"), dtype=float)
    if values.ndim != 1 or not np.ptp(values) > 0:
        raise ValueError("law must be a vector of values that are not all equal.")
    return rng.choice((values - values.mean()) / values.std(), shape)


def _estimates(x: Array, delta: float) -> dict[str, tuple[Array, float]]:
    """Each estimator's errors, for rows of mean 0 and variance 1, and its bound."""
    n, known = x.shape[1], {"sigma": 1, "delta": delta}
    # By Chebyshev a block mean is off by 2σ/√size at most one time in four; then Hoeffding.
    blocks = min(math.ceil(-8 * math.log(delta)), n)
    return {
        "mean": (x.mean(1), bounds.chebyshev_deviation(n, **known).value),
        "M-estimate, σ known": (
            robust_mean(x, 1, scale=math.sqrt(n / math.log(2 / delta))),
            bounds.m_estimate_deviation(n, sigma=1, delta=delta).value,
        ),
        "median of means": (
            median_of_means(x, 1, blocks, shuffle=False),
            2 / math.sqrt(n // blocks),
        ),
        "Lee–Valiant": (lee_valiant_mean(x, 1, delta), bounds.gaussian_deviation(n, **known).value),
        "M-estimate, σ estimated": (robust_mean(x, 1, delta, scale="variance"), math.nan),
    }


def deviation_by_delta(
    ax: Axes,
    *,
    law: str | ArrayLike = "log-normal",
    n: int = 200,
    deltas: Sequence[float] = (0.2, 0.05, 0.01, 0.002, 0.0005),
    trials: int | None = None,
    seed: int = 0,
) -> Table:
    """The error that each estimator passes with probability δ, in units of σ, and its bound.

    `law` is a name, or a vector of equally likely values. There are 20,000 trials by default: more
    if δ needs them, and fewer for a large n.
    """
    if len(deltas) == 0:
        raise ValueError("deltas is empty; pass at least one delta.")
    if trials is None:
        trials = trials_for(min(deltas), min(20_000, 4_000_000 // n), most=_MOST_DRAWS // n)
    x = _standard_draws(law, (trials, n), np.random.default_rng(seed))
    found = [_estimates(x, delta) for delta in deltas]
    tables = []
    for name in found[0]:
        pairs = zip(deltas, found, strict=True)
        value, low, high = np.transpose(
            [quantile_interval(abs(f[name][0]), 1 - d) for d, f in pairs]
        )
        bound = [f[name][1] for f in found]
        tables.append(
            columns(series=name, delta=deltas, value=value, low=low, high=high, bound=bound)
        )
    for i, (name, t) in enumerate(zip(found[0], tables, strict=True)):
        look = style.points(i) | {"linestyle": "-"}
        style.bars(ax, deltas, t["value"], t["low"], t["high"], label=name, **look)
        ax.plot(
            deltas, t["bound"], color=style.colour(i), linestyle="--", linewidth=style.width(0.7)
        )
    ax.set(xscale="log", yscale="log")
    ax.invert_xaxis()
    style.label(
        ax,
        x=rf"$\delta$, with $n$ = {n} " + (f"{law} draws" if isinstance(law, str) else "draws"),
        y=r"error passed with probability $\delta$, over $\sigma$",
        title="Deviations with 95% intervals, and their bounds (dashed)",
    )
    style.legend(ax)
    return stack(tables)
