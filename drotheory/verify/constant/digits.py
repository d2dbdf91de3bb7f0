"""How finely a constant is located, and the short numbers that stand for it."""

import math
from fractions import Fraction

#: The constant is located to this share of its size.
PRECISION = Fraction(1, 10**12)
#: How far from the value a short witness is looked for.
JUST_BEYOND = Fraction(1, 10**6)
#: A rational p/q fits if it lies this near, as a share of 1/q², which is near by mere chance.
COINCIDENCE = Fraction(1, 10**5)


def sign(x: Fraction) -> int:
    return 1 if x >= 0 else -1


def toward(end: Fraction, middle: Fraction) -> Fraction:
    return end + (middle - end) * PRECISION**2


def beyond(value: Fraction, safe: Fraction) -> Fraction:
    return value + resolution(value, safe) * sign(safe - value)


def resolution(value: Fraction, safe: Fraction) -> Fraction:
    """Relative, except that a constant of 0 must be reached in a finite number of steps."""
    return PRECISION * max(abs(value), PRECISION**2 * min(abs(safe) or 1, 1))


def simplest_between(a: Fraction, b: Fraction) -> Fraction:
    """The rational with the least denominator from a to b, by their continued fractions."""
    a, b = sorted((a, b))
    if math.ceil(a) <= b:
        return Fraction(min(max(0, math.ceil(a)), math.floor(b)))
    whole = math.floor(a)
    return whole + 1 / simplest_between(1 / (b - whole), 1 / (a - whole))


def is_simple(value: Fraction) -> bool:
    return abs(value.numerator) * value.denominator <= COINCIDENCE / PRECISION


def neat(fails: Fraction, safe: Fraction) -> Fraction:
    """A value just on the safe side of the last that failed: a simple rational, or a decimal."""
    side, size = sign(safe - fails), resolution(fails, safe) / PRECISION
    for digits in range(6, 12):
        reach = min(size / 10**digits, abs(safe - fails))
        near = simplest_between(fails, fails + side * reach)
        if abs(near - fails) * near.denominator**2 <= COINCIDENCE and is_simple(near):
            return near
    return rounded_on(fails, safe)


def rounded_on(fails: Fraction, safe: Fraction) -> Fraction:
    """A decimal of at most 12 digits, from `fails` towards `safe`."""
    side, size = sign(safe - fails), resolution(fails, safe) / PRECISION
    short = Fraction(f"{float(fails):.5e}")
    if 0 <= side * (short - fails) <= min(100 * PRECISION * size, abs(safe - fails)):
        return short
    unit = Fraction(10) ** (math.floor(math.log10(size)) - 11)
    past = beyond(fails, safe)
    return min(side * math.ceil(side * past / unit) * unit, safe, key=lambda x: side * x)
