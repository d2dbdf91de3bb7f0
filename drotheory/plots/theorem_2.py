"""Theorem 2 against the learning rate."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from drotheory import bounds
from drotheory.plots import style
from drotheory.plots.sampling import mean_interval
from drotheory.plots.table import Table, columns, stack
from drotheory.simulate.batches import every_batch
from drotheory.simulate.descent import confining_radius, random_batches, sgd
from drotheory.simulate.quadratics import Quadratics, length
from drotheory.weights import TopK, robust_loss
from drotheory.weights.scalars import whole_number

_MOST_CELLS = 2 * 10**7
#: Time constants 1/(ημ) after which a run counts as settled.
SETTLING = 10


def _spiral(m: int) -> Quadratics:
    """Minima along a spiral about that of the mean loss, which is at 0."""
    i = np.arange(m)
    centres = np.column_stack([np.cos(2.4 * i), np.sin(2.4 * i)])
    centres *= 0.04 * np.sqrt((i + 1) * (12 / m))[:, None]
    problem = Quadratics(np.linspace(1, 0.5, m), centres, np.linspace(0.02, 0.04, m))
    return replace(problem, centres=centres - problem.means(every_batch(m, m)).centres)


def _at_rate(
    problem: Quadratics, batches: Quadratics, k: int, eta: float, runs: int, seed: int
) -> Table:
    """Both sides of the theorem, on the least ball that SGD cannot leave."""
    m = len(problem.floors)
    least = problem.means(every_batch(m, m)).floors[0]
    B, mu = confining_radius(batches, eta), batches.curvatures.min()
    L, delta = problem.lipschitz(B), batches.floors.max() - least
    printed = bounds.theorem_2(least, radius=B, lipschitz=L, excess=delta, mu=mu, eta=eta)
    sharper = bounds.theorem_2(least, radius=B, lipschitz=L, excess=delta, form="sharper")
    worst = batches.curvatures / 2 * (length(batches.centres) + B) ** 2 + batches.floors
    steps = max(round(SETTLING / (eta * mu)), 100)
    schedule = random_batches(m, k, steps=steps, runs=runs, seed=seed)
    (ends,) = deque(sgd(problem, np.zeros(2), schedule, eta), maxlen=1)
    mean, low, high = mean_interval(robust_loss(problem.losses(ends), TopK(m, k)))
    return columns(
        eta=eta,
        radius=B,
        printed=printed.value,
        sharper=sharper.value,
        worst_in_ball=worst.max(),
        settled=mean,
        low=low,
        high=high,
    )


def bound_by_learning_rate(
    ax: Axes, *, m: int = 12, k: int = 3, runs: int = 200, seed: int = 0
) -> Table:
    """Theorem 2, with and without its term in η, beside the robust loss where SGD settles.

    There are m quadratics, and batches of k. The theorem's constants come from every batch.
    """
    runs, m, k = whole_number(runs, "runs"), whole_number(m, "m"), whole_number(k, "k")
    if not k < m <= 200 or math.comb(m, k) * m > _MOST_CELLS:
        raise ValueError(
            f"m is {m} and k is {k}, but every batch is listed; "
            f"pass k < m <= 200 with m·C(m, k) <= {_MOST_CELLS:,}."
        )
    problem = _spiral(m)
    batches, rates = problem.means(every_batch(m, k)), np.geomspace(0.02, 1.85, 45)
    table = stack([_at_rate(problem, batches, k, eta, runs, seed) for eta in rates])

    eta = table["eta"]
    ax.loglog(eta, table["printed"], label="Theorem 2", **style.line(1))
    ax.plot(eta, table["sharper"], label=r"without $2B^2/\mu\eta^2$", **style.line(2))
    ax.plot(eta, table["worst_in_ball"], label="greatest in the ball", **style.truth())
    text = f"SGD, {runs:,} runs, 95% interval"
    ax.plot(eta, table["settled"], label=text, **style.line(0))
    style.band(ax, eta, table["low"], table["high"], style.colour(0))
    ax.axhline(1, label="trivial bound", **style.reference())
    style.label(
        ax,
        x=r"learning rate $\eta$",
        y=f"robust loss over $P({k})$, for $m$ = {m}",
        title="Theorem 2 against the learning rate",
    )
    style.legend(ax)
    return table
