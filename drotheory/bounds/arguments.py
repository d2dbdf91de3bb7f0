"""Checks on the arguments of a bound."""

from typing import Any, Literal, TypeAlias, get_args

from drotheory.bounds.arithmetic import is_infinite
from drotheory.bounds.result import UNIT_LOSSES
from drotheory.bounds.symmetry import require_symmetric
from drotheory.weights import Risk, WeightSet
from drotheory.weights.scalars import Number, real_number

Form: TypeAlias = Literal["printed", "repaired", "sharper"]
Range: TypeAlias = tuple[Number, Number]

WIDEN = "pass the loss_range that holds every possible loss, or clip the losses"


def require_choice(given: Any, name: str, literal: Any) -> None:
    *most, last = choices = get_args(literal)
    if given not in choices:
        raise ValueError(f"{name} is {given!r}; pass {', '.join(map(repr, most))} or {last!r}.")


def require_form(form: Any) -> None:
    require_choice(form, "form", Form)


def require_set(P: Any) -> WeightSet:
    if isinstance(P, Risk):
        raise ValueError(
            f"{P!r} has no size, and this bound depends on m; pass {P!r}.at(m). It needs a "
            "symmetric set, so there is none with sample_weight or groups."
        )
    if not isinstance(P, WeightSet):
        raise ValueError(f"P is of type {type(P).__name__}; pass a set such as TopK(m, k).")
    require_symmetric(P)
    return P


def finite(x: Any, name: str) -> Number:
    number = real_number(x, name)
    if is_infinite(number):
        raise ValueError(f"{name} is {number}; pass a finite number.")
    return number


def nonnegative(x: Any, name: str) -> Number:
    number = finite(x, name)
    if number < 0:
        raise ValueError(f"{name} is {number}; pass a number that is at least 0.")
    return number


def positive(x: Any, name: str) -> Number:
    number = finite(x, name)
    if number <= 0:
        raise ValueError(f"{name} is {number}; pass a number above 0.")
    return number


def failure_rate(delta: Any) -> Number:
    number = real_number(delta, "delta")
    if not 0 < number < 1:
        raise ValueError(
            f"delta is {number}; pass the probability that the bound may fail, "
            "with 0 < delta < 1, such as 0.05."
        )
    return number


def complexity_of(x: Any) -> Number:
    """A Rademacher complexity. Rounding may take a 0 just below."""
    number = finite(x, "complexity")
    if number * 10**9 < -1:
        raise ValueError(
            f"complexity is {number}, but the true one is at least 0; "
            "pass an upper estimate, such as rademacher(...).high."
        )
    return number


def ends(loss_range: Any) -> tuple[Number, Number]:
    """The least and the greatest loss that any example could have."""
    try:
        low, high = (finite(end, "loss_range") for end in loss_range)
        if low < high:
            return low, high
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"loss_range is {loss_range!r}; pass finite ends (low, high) with low < high, such as "
        "(0, 1). An unbounded loss has no such bound: clip it."
    )


def assumed_range(loss_range: Range | None) -> tuple[Number, Number, str | None]:
    """Its ends, and what a bound must say if they were assumed."""
    return (0, 1, UNIT_LOSSES) if loss_range is None else (*ends(loss_range), None)


def loss_within(x: Any, name: str, low: Number, high: Number, remedy: str) -> Number:
    """A mean or a robust loss, which rounding may have taken a little outside its range."""
    number = finite(x, name)
    if 10**6 * max(low - number, number - high) > max(abs(low), abs(high)):
        raise ValueError(f"{name} is {number}, outside [{low}, {high}]; {remedy}.")
    return number
