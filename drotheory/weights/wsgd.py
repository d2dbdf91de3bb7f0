"""v(q, r): the mean weight that weighted SGD gives to each rank of loss (Appendix C).

In a batch of B, the s = ⌈qB⌉ smallest losses are light, with weight r/W, and the h = B - s others
are heavy, with weight 1/W. Number the m - 1 examples other than rank i from the largest loss, and
let T be the h-th of those in i's batch. Then i is heavy exactly when T >= i. The law of T, a
negative hypergeometric one, does not depend on i, so one cumulative sum gives all of v.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory.arrays import Array, running_sum
from drotheory.weights.scalars import Number, as_written, is_opaque, real_number, snap, whole_number

_EXACT_M, _EXACT_WORK = 10**5, 10**7  # limits on m and m · B: a few seconds of big integers
_CHUNK = 2**14  # ratios computed at a time, so that they stay in the cache
_NEGLIGIBLE = 2.0**-1022  # below this, floats lose digits and speed


def wsgd_weights(m: int, batch_size: int, q: Number, r: Number, exact: bool = False) -> Array:
    """v(q, r) as a NumPy array, largest loss first, for batches drawn without replacement.

    Floats take O(m) time for every batch size. `exact=True` gives Fractions, reads 0.3 as 3/10,
    and needs m <= 10⁵ and m · batch_size <= 10⁷. The entries decrease if r <= 1 and W > 0.

    W is the sum of a batch's weights, and 0 is refused. Floats are tested to 1e-11 at m = 10⁷, and
    entries below about 1e-290 may be 0.

    >>> wsgd_weights(5, 2, 0.5, 0)
    array([0.4, 0.3, 0.2, 0.1, 0. ])
    >>> print(*wsgd_weights(6, 4, 0.5, 0.3, exact=True))
    10/39 10/39 79/390 17/130 1/13 1/13
    """
    m, B = whole_number(m, "m"), whole_number(batch_size, "batch_size")
    if m < B:
        raise ValueError(f"A batch of {B} cannot be drawn from m = {m}; pass batch_size <= m.")
    if exact and (m > _EXACT_M or m * B > _EXACT_WORK):
        raise ValueError(
            f"exact=True needs m <= {_EXACT_M:,} and m * batch_size <= {_EXACT_WORK:,}, "
            f"but m = {m:,} and batch_size = {B:,}; pass exact=False, which is right to 1e-11."
        )
    s = light_count(B, q)
    r = real_number(r, "r")
    exact = exact or is_opaque(r)
    _require_normaliser(B, s, r)
    if s in (0, B):
        return np.full(m, Fraction(1, m) if exact else 1 / m)
    if exact:
        return _exact_weights(m, B - s, s, as_written(r))
    return _float_weights(m, B - s, s, r if isinstance(r, Fraction) else Fraction(float(r)))


def light_count(batch_size: int, q: Number) -> int:
    """s = ⌈qB⌉, the number of losses in a batch that get weight r, unmoved by rounding in q.

    >>> light_count(100, 0.07), math.ceil(100 * 0.07)
    (7, 8)
    """
    B, q = whole_number(batch_size, "batch_size"), real_number(q, "q")
    if not 0 <= q <= 1:
        raise ValueError(f"q is {q}, but it is a share of the batch; pass 0 <= q <= 1.")
    return int(math.ceil(snap(q * B, B)))  # noqa: RUF046 (an opaque q may have its own integers)


def _require_normaliser(B: int, s: int, r: Number) -> None:
    W = s * r + (B - s)
    if isinstance(r, float) and not math.isfinite(r):
        raise ValueError(f"r is {r}; pass a finite weight.")
    if abs(W) <= (B - s) * 2.0**-50 if isinstance(r, float) else W == 0:
        raise ValueError(
            f"The weights of a batch sum to W = {s} * {r} + {B - s} = 0, "
            "so they cannot be normalised; change q or r."
        )


def _ratio(t: Any, m: int, h: int, s: int) -> tuple[Any, Any]:
    """Pr[T = t + 1] / Pr[T = t], as numerator and denominator. T runs from h to m - s."""
    return t * (m - s - t), (t - (h - 1)) * (m - 1 - t)


def _exact_weights(m: int, h: int, s: int, r: Number) -> Array:
    batches = math.comb(m - 1, h + s - 1)
    heavy = Fraction(h + s, m) / (s * r + h)
    light = r * heavy
    v = np.full(m, light, dtype=object)
    v[:h] = heavy
    step = (heavy - light) / batches
    at_t, beyond_t = math.comb(m - 1 - h, s - 1), batches  # how many batches have T = t, T > t
    for t in range(h, m - s):
        beyond_t -= at_t
        v[t] = light + step * beyond_t
        numerator, denominator = _ratio(t, m, h, s)
        at_t = at_t * numerator // denominator
    return v


def _float_weights(m: int, h: int, s: int, r: Fraction) -> Array:
    scale = Fraction(h + s, m) / (s * r + h)  # exact, since W may nearly cancel
    heavy, light = float(scale), float(scale * r)
    law = _law(m, h, s)
    v = np.empty(m)
    v[:h], v[m - s :] = heavy, light
    between = v[h : m - s]
    # Each case adds terms of one sign where it can, so that small entries keep their digits.
    if r > 1:
        np.add(_mass_up_to(law, light - heavy), heavy, out=between)
    elif r >= 0:
        np.add(_mass_up_to(law[::-1], heavy - light)[::-1], light, out=between)
    else:
        np.add(_mass_up_to(law[::-1], heavy)[::-1], _mass_up_to(law, light), out=between)
    return v


def _mass_up_to(law: Array, total: float) -> Array:
    """The cumulative sums of `law` but the last, which is scaled to `total`."""
    sums = running_sum(law)
    sums /= sums[-1]
    sums *= total
    return sums[:-1]


def _law(m: int, h: int, s: int) -> Array:
    """Pr[T = h], …, Pr[T = m - s] over their maximum. Built outwards from it, none overflows."""
    mode = min(max((h - 1) * (m - 1) // max(h + s - 2, 1) + 1, h), m - s)
    law = np.zeros(m - s - h + 1)
    _descend(law[mode - h :], mode, m, h, s)
    _descend(law[mode - h :: -1], m - mode, m, s, h)  # m - T has the law of T with h, s swapped
    return law


def _descend(law: Array, mode: int, m: int, h: int, s: int) -> None:
    """Fill `law` with Pr[T = t] / Pr[T = mode] for t = mode, mode + 1, …, until it underflows."""
    law[0] = 1
    for start in range(0, len(law) - 1, _CHUNK):
        chunk = law[start : start + _CHUNK + 1]
        t = np.arange(mode + start, mode + start + len(chunk) - 1, dtype=np.float64)
        np.divide(*_ratio(t, m, h, s), out=chunk[1:])
        np.multiply.accumulate(chunk, out=chunk)
        if chunk[-1] < _NEGLIGIBLE:
            chunk[chunk < _NEGLIGIBLE] = 0
            return
