"""`held_out`'s bounds for many sets on one large sample, at the cost of sorting it once.

Each loss is rounded to a grid, towards the side of the bound. A bound never falls as a loss rises,
so it stays valid, and a robust loss moves by at most one step of the grid.
"""

import math

import numpy as np

from drotheory.arrays import Array
from drotheory.bounds import rules
from drotheory.bounds.certificate import float_range, held_out
from drotheory.bounds.result import Side
from drotheory.bounds.rules import Method
from drotheory.weights import CVaR, LpBall, Permutahedron, Risk, TopK, WeightSet

STEPS = 2**14


class Binned:
    """From a set or a risk to its bound's value. The arguments are held_out's, with a band."""

    def __init__(
        self,
        losses: Array,
        *,
        loss_range: tuple[float, float],
        delta: float,
        hypotheses: int,
        method: Method,
        side: Side,
    ) -> None:
        def exact(P: WeightSet | Risk) -> float:
            shared = {"loss_range": loss_range, "delta": delta, "hypotheses": hypotheses}
            return float(held_out(losses, P, method=method, side=side, **shared).value)  # type: ignore[arg-type]

        exact(CVaR(1))  # refuses bad arguments, and says why
        self.exact, self.side, self.m = exact, side, len(losses)
        self.ends = float_range(loss_range, losses)
        self.grid, x = np.linspace(*self.ends, STEPS + 1), np.sort(losses)
        # How many rounded losses lie below each point of the grid but the first.
        if side == "upper":
            below = np.searchsorted(x, self.grid[:-1], side="right")
        else:
            below = np.searchsorted(x, self.grid[1:], side="left")
        ranks = self.m - np.concatenate([[self.m], below[::-1], [0]])
        surprise = math.log(hypotheses) - math.log(delta)
        self.band = rules.band(self.m, surprise, method, side)[ranks]

    def __call__(self, P: WeightSet | Risk) -> float:
        if isinstance(P, Risk) or (
            (isinstance(P, TopK | Permutahedron) or (type(P) is LpBall and self.side == "upper"))
            and P.nonnegative
            and self.m == P.m
        ):
            return rules.of_band(P, self.band, self.side)(self.grid, *self.ends)
        return self.exact(P)
