"""Internal nets of every size at once, for a class given by its rows."""

import math

import numpy as np

from drotheory.arrays import Array

_MOST_DIFFERENCES = 2**29


def net_radii(points: Array, p: float) -> dict[int, float]:
    """For each number of centres, a radius at which that many of the points cover them all.

    Each new centre is the point farthest from the others, which is within a factor 2 of the best
    radius. A large set gets only its first few centres, and then all its points at radius 0.
    """
    from scipy.spatial.distance import cdist

    scale = float(np.ptp(points, axis=0).max()) or 1.0
    unit = (points - points.mean(0)) / scale

    def distances(centre: Array) -> Array:
        # ‖·‖_p falls as p grows, and high powers underflow, so those are bounded by p = 16.
        order = p if p == math.inf else min(p, 16)
        return cdist(centre[None], unit, "minkowski", p=order)[0] * scale

    radii, nearest = {}, np.full(len(points), np.inf)
    new = distances(np.zeros(points.shape[1])).argmin()
    for size in range(1, min(len(points), _MOST_DIFFERENCES // points.size + 2)):
        nearest = np.minimum(nearest, distances(unit[new]))
        new = nearest.argmax()
        radii[size] = float(nearest[new])
        if radii[size] == 0:
            break
    return radii | {len(points): 0.0}
