"""Along one real number: a fine grid, then a close look at its lowest and its roughest places."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.search.tactics.coordinates import boxes
from drotheory.verify.search.tactics.descent import Descent

Floats = NDArray[np.float64]
Height = Callable[[float], float]

#: How many of the lowest places, and of the roughest, get a close look.
PLACES = 3
#: How near a logarithmic grid comes to 0, as a power of ten.
DECADES = (6, 15, 60)


def scan(descent: Descent, points: int) -> None:
    """Leave `descent` at the lowest case on a line through its start."""
    search, values = descent.search, descent.best.values
    if not (reals := boxes(search.space, values, descent.free)):
        return
    rng = search.rng
    name = list(reals)[rng.integers(len(reals))]
    x = reals[name].flat(values[name])
    index = rng.integers(x.size)
    moving = x == x[index] if rng.random() < 0.3 else np.arange(x.size) == index
    line = _line(*reals[name].reach(), rng)

    def height(t: float) -> float:
        x[moving] = line(min(max(t, 0.0), 1.0))
        return descent.attempt(lambda: search.space.fit(values | {name: reals[name].at(x)}))

    grid = (np.arange(points) + rng.random()) / points
    heights = np.array([height(t) for t in grid])
    for i in _troughs(heights):
        _zoom_on_lowest(height, grid[i], 1 / points)
    for i in _troughs(-_roughness(heights)):
        _zoom_on_lowest(height, *_zoom_on_roughest(height, grid[i], 1 / points))


def _line(lo: float, hi: float, rng: np.random.Generator) -> Callable[[float], float]:
    """From [0, 1] onto the range: evenly, or in equal ratios of the distance to 0 or to an end."""
    centre, kind = min(max(0.0, lo), hi), rng.random()
    if kind < 0.5:
        return lambda t: lo * (1 - t) + hi * t
    origin = centre if kind < 0.85 else (lo, hi)[rng.integers(2)]
    is_up = origin == lo or (origin < hi and rng.random() < 0.5)
    length = (hi if is_up else lo) - origin
    depth = DECADES[rng.integers(3 if abs(origin) < 1e-6 else 2)] + math.log10(max(abs(length), 1))
    return lambda t: origin + length * 10 ** (-depth * t)


def _troughs(heights: Floats) -> NDArray[np.intp]:
    padded = np.r_[math.inf, heights, math.inf]
    (found,) = np.nonzero((heights < padded[:-2]) & (heights <= padded[2:]))
    return found[np.argsort(heights[found], kind="stable")[:PLACES]]


def _roughness(heights: Floats) -> Floats:
    """Fourth differences hide what is smooth, and show the foot of a dip between two points."""
    return np.pad(np.nan_to_num(np.abs(np.diff(heights, 4)), posinf=0.0), 2)


def _zoom_on_lowest(height: Height, centre: float, width: float) -> None:
    lowest = height(centre)
    while width > 1e-16:
        width /= 2
        left, right = height(centre - width), height(centre + width)
        if left == right == lowest:
            return
        lowest, _, centre = min(
            (lowest, 0, centre), (left, 1, centre - width), (right, 1, centre + width)
        )


def _zoom_on_roughest(height: Height, centre: float, width: float) -> tuple[float, float]:
    """The lowest point seen on the way, and the spacing of the grid that it lay on."""
    lowest = (math.inf, centre, width)
    for _ in range(10):
        width /= 4
        grid = centre + width * np.arange(-8, 9)
        heights = np.array([height(t) for t in grid])
        lowest = min(lowest, (heights.min(), grid[heights.argmin()], width))
        centre = grid[_roughness(heights).argmax()]
    return lowest[1:]
