"""Choosing the radius ε of the net in a bound that has a covering number."""

import heapq
import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from drotheory.bounds.arguments import nonnegative
from drotheory.bounds.arithmetic import log_count
from drotheory.bounds.result import Bound
from drotheory.complexity import Covering
from drotheory.weights.scalars import Number, real_number

#: The bound, from ε and the logarithm of the covering number. It grows with both.
Formula = Callable[[Number, Number], Bound]

_SPAN = 1e-18
_TOLERANCE = 1e-4
_MOST_SPLITS = 400


def at_best_epsilon(
    formula: Formula,
    covering: Any,
    log_covering: Any,
    epsilon: Any,
    widest: Callable[[], float],
    check: Callable[[Covering], None] = lambda net: None,
) -> Bound:
    """The bound at `epsilon`, at the best of several, or at the best up to `widest()`.

    `check` sees each `Covering`, and refuses one that does not fit the formula.
    """
    if (covering is None) == (log_covering is None):
        raise ValueError("The net has no single size; pass one of covering and log_covering.")
    size, is_log = (log_covering, True) if covering is None else (covering, False)

    def entropy(radius: Number) -> Number:
        found = _at(size, radius)
        if isinstance(found, Covering):
            check(found)
            return _log_size(_centres(found, radius), False, radius)
        return _log_size(found, is_log, radius)

    if isinstance(size, Covering) and epsilon is None:
        epsilon = _internal_radius(size)
    several = isinstance(epsilon, Iterable) and getattr(epsilon, "ndim", 1) > 0
    if not callable(size) and (epsilon is None or several):
        raise ValueError(
            "A covering number belongs to one radius; pass that epsilon, or pass the covering "
            "number as a function of epsilon."
        )
    if epsilon is None:
        return _search(formula, cache(entropy), widest())
    radii = [nonnegative(radius, "epsilon") for radius in (epsilon if several else [epsilon])]
    if not radii:
        raise ValueError("epsilon is empty; pass at least one radius, or None to search.")
    return min((formula(radius, entropy(radius)) for radius in radii), key=_value)


def require_no_cover(covering: Any, log_covering: Any, source: str) -> None:
    if covering is not None or log_covering is not None:
        raise ValueError(f"A net is worked out from the {source}; leave the covering number out.")


def _at(size: Any, epsilon: Number) -> Any:
    try:
        return size(epsilon) if callable(size) else size
    except OverflowError as error:
        raise ValueError(
            f"The covering number overflows at epsilon = {epsilon}; pass log_covering instead."
        ) from error


def _internal_radius(net: Covering) -> Number | None:
    """Moving each centre of an external net to a point in its ball doubles the radius."""
    return net.epsilon if net.internal or net.epsilon is None else 2 * net.epsilon


def _centres(net: Covering, epsilon: Number) -> int:
    radius = _internal_radius(net)
    if radius is None and not net.internal:
        raise ValueError("The Covering is external, and has no radius; pass an internal one.")
    if radius is not None and float(radius) > float(epsilon):
        raise ValueError(
            f"epsilon is {epsilon}, but the Covering gives an internal net only at {radius}; "
            "pass an internal one of that epsilon."
        )
    return net.high


def _log_size(size: Any, is_log: bool, epsilon: Number) -> Number:
    name, least = ("log_covering", 0) if is_log else ("covering", 1)
    size = real_number(size, name)
    if size < least:
        raise ValueError(
            f"{name} is {size} at epsilon = {epsilon}, but a net has at least one point; "
            f"pass a number that is at least {least}."
        )
    return size if is_log else log_count(size, like=epsilon)


def _search(formula: Formula, entropy: Callable[[float], Number], widest: float) -> Bound:
    """Branch and bound on log ε, since covering numbers jump and a local method would stall.

    They never grow with ε, so on [a, b] the bound is at least formula(a, entropy(b)).
    """

    def interval(a: float, b: float) -> tuple[Number, float, float]:
        return formula(a, entropy(b)).value, a, b

    best = formula(widest, entropy(widest))
    intervals = [interval(widest * _SPAN, widest)]
    for _ in range(_MOST_SPLITS):
        least, a, b = heapq.heappop(intervals)
        if least >= (1 - _TOLERANCE) * best.value:
            break
        middle = a * math.sqrt(b / a)
        best = min(best, formula(middle, entropy(middle)), key=_value)
        heapq.heappush(intervals, interval(a, middle))
        heapq.heappush(intervals, interval(middle, b))
    return best


def _value(bound: Bound) -> Number:
    return bound.value
