"""Theorem 1 against batch size: the formula, and sampled batches."""

import math
from typing import Protocol, runtime_checkable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from drotheory.plots import style
from drotheory.plots.sampling import mean_interval
from drotheory.plots.table import Table, columns, stack
from drotheory.simulate.batches import squared_updates
from drotheory.simulate.digits import digits_gradients
from drotheory.simulate.gradient_rows import GradientRows
from drotheory.simulate.noise_scale import NoiseScale
from drotheory.weights import expected_squared_update
from drotheory.weights.inputs import read
from drotheory.weights.scalars import whole_number

#: At most this many passes over the examples at each batch size, or this many large batches.
_SHUFFLES = 8


@runtime_checkable
class Gradients(Protocol):
    """The gradients of m examples, such as `drotheory.train.gradient_statistics` returns."""

    @property
    def m(self) -> int: ...

    def expected_squared_update(self, k: int) -> float: ...

    def noise_scale(self) -> NoiseScale: ...

    def sampled_squared_updates(self, k: int, draws: int, *, seed: int) -> NDArray[np.float64]: ...


def batch_sizes(m: int, base: int = 4) -> list[int]:
    return [base**i for i in range(m.bit_length()) if base**i <= m]


def sampled_interval(gradients: Gradients, k: int, draws: int, seed: int) -> dict[str, float]:
    """The mean squared update of up to `draws` batches of k, with Student's 95% interval."""
    in_a_shuffle = gradients.m // k
    # Whole shuffles where there is room for one, so that every example counts equally.
    n = min(draws // in_a_shuffle, _SHUFFLES) * in_a_shuffle or draws
    value, low, high = mean_interval(gradients.sampled_squared_updates(k, n, seed=seed))
    return {"value": float(value), "low": max(float(low), 0.0), "high": float(high), "batches": n}


def mark_noise_scale(ax: Axes, scale: NoiseScale, right: float) -> None:
    """Its interval as a shade, as far as that lies between batch sizes 1 and `right`."""
    low, high = np.clip([scale.low, scale.high], 1, right)
    text = style.typeset(f"noise scale: {scale.brief()}")
    ax.axvspan(low, high, color=style.ink(), alpha=0.1, linewidth=0, label=text)
    if math.isfinite(scale.high) and 1 <= scale.value <= right:
        ax.axvline(scale.value, **style.reference())


def _population(ax: Axes, gradients: Gradients) -> list[Table]:
    """The noise scale, and the prediction past the sample if the scale may lie there."""
    m, scale = gradients.m, gradients.noise_scale()
    right = max(m, min(2 * (scale.high if math.isfinite(scale.high) else scale.low), 100 * m))
    tables = [
        columns(series="noise scale", k=[m], value=scale.value, low=scale.low, high=scale.high)
    ]
    if right > m:
        k = np.unique(np.geomspace(m, right, 20).round().astype(int))
        beyond = [gradients.expected_squared_update(size) for size in k]
        ax.plot(k, beyond, label="estimated past $m$", **style.line(0))[0].set_linestyle("--")
        tables.append(columns(series="population", k=k, value=beyond))
    mark_noise_scale(ax, scale, right)
    return tables


def update_by_batch_size(
    ax: Axes, *, G: ArrayLike | Gradients | None = None, draws: int = 1000, seed: int = 0
) -> Table:
    """E‖Gp‖² by Theorem 1, and from sampled batches of each size, with the noise scale.

    G is d × m, one example's gradient a column: by default, a softmax model's on the digits. Then
    `draws` batches of each size are sampled. G may also be what `gradient_statistics` returned.
    Then real batches go through the model: at most `draws` of a size, and eight passes of the data.
    """
    draws = whole_number(draws, "draws")
    if isinstance(G, Gradients):
        is_coupled = getattr(G, "is_coupled", False)  # one example has no batch statistics
        gradients, sizes = G, batch_sizes(G.m)[is_coupled:] or [G.m]
        found = [sampled_interval(G, size, draws, seed) for size in sizes]
        mean, low, high = ([x[key] for x in found] for key in ("value", "low", "high"))
        text = f"real batches{' with coupled examples' * is_coupled}, 95% interval"
    else:
        matrix = digits_gradients() if G is None else np.asarray(read(G, "G"), dtype=float)
        expected_squared_update(matrix, 1)  # refuses a bad G, and says why
        gradients, rng = GradientRows(matrix.T), np.random.default_rng(seed)
        sizes = batch_sizes(gradients.m, 2)
        mean, low, high = mean_interval([squared_updates(matrix, k, draws, rng) for k in sizes])
        text = f"mean of {draws:,} batches, 95% interval"
    m = gradients.m
    k = np.unique(np.geomspace(1, m, 80).round().astype(int))
    exact = [gradients.expected_squared_update(size) for size in k]

    ax.plot(k, exact, label="Theorem 1", **style.line(0))
    style.bars(ax, sizes, mean, low, high, label=text, markerfacecolor="none", **style.points(1))
    ax.set_xscale("log")
    population = _population(ax, gradients) if m > 1 else []
    if exact[0] > 0:
        ax.set_yscale("log")
    if exact[-1] > 0:  # a stationary point has no place on a log scale
        ax.axhline(exact[-1], **style.reference())
        style.note(ax, r"full gradient, $\|Gp_0\|^2$", (1, exact[-1]), (0, 5))
    style.label(
        ax,
        x=f"batch size $k$, of $m$ = {m:,} examples",
        y=r"expected squared update $\mathrm{E}\,\|Gp\|^2$",
        title="Theorem 1: smaller batches take longer steps"
        if G is None
        else "Theorem 1 beside sampled batches",
    )
    style.legend(ax)
    formula = columns(series="formula", k=k, value=exact)
    sampled = columns(series="sampled", k=sizes, value=mean, low=low, high=high)
    return stack([formula, *population, sampled])
