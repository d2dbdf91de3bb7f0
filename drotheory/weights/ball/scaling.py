"""Bringing rows of losses to a size at which their squares neither overflow nor vanish."""

from drotheory.arrays import Array, binade, namespace


def safe_scale(least: Array, greatest: Array) -> Array:
    """For rows with these extremes, a power of two to multiply them by, which is exact.

    The largest entry goes far above 1, so that a difference hundreds of orders of magnitude
    smaller, as at a nearly tied top, still has a square.
    """
    xp = namespace(least)
    # The floor keeps the scale itself finite.
    target, floor = (2.0**450, 2.0**-550) if least.dtype == xp.float64 else (2.0**30, 2.0**-90)
    return target / 2 / binade(xp.maximum(-least, greatest) + floor)


def extremes(x: Array) -> tuple[Array, Array]:
    """The least and the greatest entry of each row, of shape (..., 1)."""
    xp = namespace(x)
    return xp.min(x, axis=-1, keepdims=True), xp.max(x, axis=-1, keepdims=True)


def total(x: Array) -> Array:
    """The sum of each row, of shape (..., 1)."""
    return x.sum(-1, keepdims=True)
