"""Looking for the worst point of a domain that cannot be walked: many scales, then a descent."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.discrete import Integers

T = TypeVar("T")
#: A point's rank, which is negative where it fails, and what to keep of it; None to leave it out.
Measure = Callable[[Any], tuple[float, T] | None]

#: About how many points one probe takes.
PROBES = 80
_SCALES = (
    *(1e-15, 1e-12, 1e-9, 1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.25, 0.5),
    *(1, 2, 4, 8, 16, 40, 100, 1e3, 1e4, 1e6),
)
_HALVINGS = 7


def lowest(domain: Domain, measure: Measure[T]) -> T | None:
    """The same points are tried each time, so a run can be repeated."""
    if isinstance(domain, Integers) or (isinstance(domain, Continuum) and not domain.shape):
        return _on_line(domain, measure)
    rng = np.random.default_rng(0)
    best: tuple[float, T] | None = None
    start = None
    for turn in range(2 * PROBES):
        if best is None or turn < PROBES // 2:
            x = domain.sample(rng)
        else:
            x = domain.fit(domain.step(start, rng))
        if (found := measure(x)) is not None and (best is None or found[0] < best[0]):
            best, start = found, x
    return None if best is None else best[1]


def _landmarks(lo: float, hi: float) -> set[float]:
    centre = min(max(0.0, lo), hi)
    points = {lo, hi, centre} | {centre + side * x for x in _SCALES for side in (1, -1)}
    if hi - lo < 1e5:
        shares = (1e-6, 1e-3, *(i / 16 for i in range(1, 16)), 1 - 1e-3, 1 - 1e-6)
        points |= {lo + (hi - lo) * share for share in shares}
    return {x for x in points if lo <= x <= hi}


def _on_line(domain: Integers | Continuum, measure: Measure[T]) -> T | None:
    found: dict[Any, tuple[float, T] | None] = {}

    def rank(x: Any) -> float:
        if x not in found:
            found[x] = measure(x)
        return math.inf if (known := found[x]) is None else known[0]

    line = sorted({domain.fit(float(x)) for x in _landmarks(*domain.reach())})
    ranks = [math.inf, *map(rank, line), math.inf]
    dips = [i for i in range(len(line)) if ranks[i] > ranks[i + 1] <= ranks[i + 2]]
    # A dip at a tie, such as λ = 0, is always the lowest, so others are followed too.
    for i in sorted(dips, key=lambda i: ranks[i + 1] if abs(ranks[i + 1]) > 1e-9 else 3)[:2]:
        a, x, b = line[max(i - 1, 0)], line[i], line[min(i + 1, len(line) - 1)]
        for _ in range(_HALVINGS):
            left, right = domain.fit((a + x) / 2), domain.fit((x + b) / 2)
            a, x, b = min((left, x, right), (a, left, x), (x, right, b), key=lambda t: rank(t[1]))
    best = found[min(found, key=rank)]
    return None if best is None else best[1]
