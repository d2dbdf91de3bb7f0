"""Printing a bound so that what is printed holds too."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Literal, TypeAlias

Side: TypeAlias = Literal["upper", "lower"]


def outwards(x: float, side: Side = "upper", digits: int = 6) -> str:
    """x to some significant digits: rounded up if it is an upper end, and down if a lower one.

    >>> outwards(0.6041, "upper", 3), outwards(0.6049, "lower", 3), outwards(0.1)
    ('0.605', '0.604', '0.1')
    """
    context = Context(digits, ROUND_CEILING if side == "upper" else ROUND_FLOOR)
    # From its shortest digits, so that 0.1 stays 0.1. Read back, the text is never inside x.
    return f"{float(context.create_decimal(repr(float(x)))) + 0.0:.{digits}g}"


def interval(low: float, high: float, digits: int = 4) -> str:
    """An interval that contains [low, high].

    >>> interval(-1 / 3, 1 / 3)
    '[-0.3334, 0.3334]'
    """
    return f"[{outwards(low, 'lower', digits)}, {outwards(high, 'upper', digits)}]"
