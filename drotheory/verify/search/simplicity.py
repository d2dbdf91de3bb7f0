"""What makes one witness simpler than another: small sizes first, then short numbers."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory.verify.language.domains.space import Space, Values
from drotheory.verify.language.results import Decision


def digits(value: Any) -> float:
    if hasattr(value, "_written"):
        return digits(value._written["arguments"])
    if isinstance(value, np.ndarray):
        return digits(value.tolist())
    if isinstance(value, list | tuple):
        return sum(1 + digits(entry) for entry in value)
    if isinstance(value, float) and math.isfinite(value):
        return digits(Fraction(value))
    if isinstance(value, int | Fraction):
        size = math.log2(abs(value.numerator) + 1) + 1.5 * math.log2(value.denominator)
        return size + 0.1 * (value < 0)
    return 0.0


def size(case: Values) -> int:
    return sum(x.size for x in case.values() if isinstance(x, np.ndarray))


def complexity(decision: Decision) -> tuple[int, float]:
    return simplicity(decision.rationals or {})


def simplicity(case: Values) -> tuple[int, float]:
    values = list(case.values())
    first = next((abs(x) for x in values if isinstance(x, int)), 0)
    return first, sum(map(digits, values))


def rounded(space: Space, values: Values, denominator: int) -> Values:
    """Each real variable as the nearest fractions with at most this denominator."""
    return space.mapped(values, lambda x: Fraction(x).limit_denominator(denominator))


def shortened(denominator: int, x: float) -> Fraction:
    """A small number keeps its leading digits, since it may be a δ that cannot be 0."""
    unit = Fraction(10) ** math.floor(math.log10(abs(x)) + 1) if 0 < abs(x) < 0.01 else 1
    return (Fraction(x) / unit).limit_denominator(denominator) * unit


def plainly(x: float) -> Fraction:
    """The nearest fraction of everyday size."""
    return Fraction(min(max(x, -100), 100)).limit_denominator(20)
