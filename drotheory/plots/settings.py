"""From the settings of `drotheory figures` to the keywords of each figure that takes some.

`losses` maps each column's name to its losses. Each function refuses what would take too long.
"""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from drotheory.arrays import Array
from drotheory.weights import CVaR

Columns: TypeAlias = Mapping[str, Array]
Options: TypeAlias = dict[str, Any]
Range: TypeAlias = tuple[float, float]


def given(**options: Any) -> Options:
    return {name: value for name, value in options.items() if value is not None}


def robust_loss(losses: Columns) -> Options:
    return {"losses": _only(losses)}


def rademacher(
    m: int | None = None, losses: Columns | None = None, loss_range: Range | None = None
) -> Options:
    table = _unit_table(losses, loss_range)
    return given(losses=table, sizes=_sizes(m, table))


def theorem_3(
    m: int | None = None,
    k: float | None = None,
    delta: float | None = None,
    losses: Columns | None = None,
    loss_range: Range | None = None,
) -> Options:
    options = rademacher(m, losses, loss_range) | given(delta=delta)
    if k is None:
        return options
    if "sizes" not in options or not 0 < k < options["sizes"][-1]:
        raise ValueError("the level is k/m: pass --m or --losses, and a --k with 0 < k < m")
    return options | {"alpha": k / options["sizes"][-1]}


def certificate(
    delta: float | None = None, losses: Columns | None = None, loss_range: Range | None = None
) -> Options:
    return given(delta=delta, losses=losses, loss_range=loss_range)


def theorem_2(m: int | None = None, k: float | None = None) -> Options:
    return given(m=m, k=_whole(k))


def theorem_4(
    m: int | None = None,
    k: float | None = None,
    losses: Columns | None = None,
    loss_range: Range | None = None,
) -> Options:
    table = _unit_table(losses, loss_range)
    if losses is None or table is None:
        whole = _whole(k)
        return given(largest=_at_most(m or 100 * (whole or 1), 100_000), k=whole)
    largest = min(_at_most(m, 100_000) or 100_000, table.shape[1])
    if k is not None and not 0 < k < largest:
        raise ValueError(f"the level is k/m: pass a --k with 0 < k < {largest}")
    # A shift would change the robust complexity, so the losses go as they are.
    own = {"losses": np.array(list(losses.values())), "loss_range": loss_range or (0, 1)}
    return own | given(largest=largest, P=None if k is None else CVaR(k / largest))


def theorem_5(m: int | None = None, delta: float | None = None) -> Options:
    return given(m=_at_most(m, 100_000), delta=delta)


def deviation(
    m: int | None = None, delta: float | None = None, losses: Columns | None = None
) -> Options:
    deltas = None if delta is None else np.geomspace(max(0.2, math.sqrt(delta)), delta, 5).tolist()
    return given(n=m, deltas=deltas, law=None if losses is None else _only(losses))


def _only(losses: Columns) -> Array:
    if len(losses) > 1:
        raise ValueError("it draws one column of losses: pass --column once")
    return next(iter(losses.values()))


def _unit_table(losses: Columns | None, loss_range: Range | None) -> Array | None:
    """A row for each column, in units of the range."""
    if losses is None:
        return None
    low, high = loss_range or (0, 1)
    table = (np.array(list(losses.values())) - low) / (high - low)
    if table.min() < 0 or table.max() > 1:
        raise ValueError("the losses leave [0, 1]: pass --loss-range or --clip, to scale them")
    return table


def _sizes(m: int | None, table: Array | None) -> list[int] | None:
    """Sample sizes up to m, or up to the number of losses."""
    if m is None and table is not None:
        m = min(table.shape[1], 100_000)
    if m is None:
        return None
    _at_most(m, 100_000)
    return [round(size) for size in np.geomspace(max(2, min(16, m / 4)), m, 8)]


def _at_most(m: int | None, limit: int) -> int | None:
    if m is not None and m > limit:
        raise ValueError(f"--m is {m:,}, above this figure's limit of {limit:,}")
    return m


def _whole(k: float | None) -> int | None:
    if k is not None and not k.is_integer():
        raise ValueError(f"--k is {k}: pass a whole number")
    return None if k is None else int(k)
