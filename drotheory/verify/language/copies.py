"""Copies of values, so that `+=` in one of a user's functions changes nothing in another."""

import operator
from copy import copy
from typing import Any


def as_it_stands(x: Any) -> Any:
    """A value that no later change to `x`, or to an array within it, will reach."""
    if (kind := type(x)) in (float, int):
        return x
    if isinstance(x, tuple):
        parts = list(map(as_it_stands, x))
        return x if all(map(operator.is_, parts, x)) else tuple.__new__(kind, parts)
    if kind is list:
        return list(map(as_it_stands, x))
    if kind is dict:
        return {key: as_it_stands(part) for key, part in x.items()}
    return copy(x) if hasattr(kind, "__iadd__") or isinstance(x, dict | set) else x
