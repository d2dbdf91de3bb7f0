"""Binned bounds against `held_out`, on the losses themselves and on losses rounded by hand."""

import math

import numpy as np
import pytest

import drotheory as dro
from drotheory import bounds
from drotheory.bounds.binned import STEPS, Binned
from drotheory.bounds.result import NoBound

M = 400
LOSSES = np.append(np.random.default_rng(0).beta(2, 5, M - 6) * 4 - 1, [-1, -1, 0, 1, 1, 3])
MONOTONE = [
    *(dro.CVaR(alpha) for alpha in (0, 0.07, 1)),
    dro.ChiSquare(0.5),
    dro.TopK(M, 30.5),
    dro.Permutahedron(dro.wsgd_weights(M, 8, 0.5, 0.2)),
]
BALLS = [dro.LpBall(M, p, r) for p in (1, 1.5, 2, 7, math.inf) for r in (1e-3, 0.05)]


@pytest.mark.parametrize("method", ["band", "dkw"])
@pytest.mark.parametrize(("side", "sign"), [("upper", 1), ("lower", -1)])
def test_it_is_the_bound_of_losses_rounded_to_the_safe_side(method, side, sign):
    options = {"loss_range": (-1, 3), "delta": 0.1, "hypotheses": 2, "method": method, "side": side}
    binned, step = Binned(LOSSES, **options), 4 / STEPS
    rounded = sign * np.ceil(sign * LOSSES / step) * step
    for P in MONOTONE + BALLS * (side == "upper"):
        assert binned(P) == pytest.approx(bounds.held_out(rounded, P, **options).value, abs=1e-9)
        assert -1e-9 < sign * (binned(P) - bounds.held_out(LOSSES, P, **options).value) <= step


def test_it_refuses_what_held_out_refuses():
    options = {"delta": 0.1, "hypotheses": 1, "method": "band"}
    with pytest.raises(ValueError, match="outside"):
        Binned(LOSSES, loss_range=(0, 3), side="upper", **options)
    with pytest.raises(NoBound, match="no lower bound"):
        Binned(LOSSES, loss_range=(-1, 3), side="lower", **options)(BALLS[0])
    with pytest.raises(NoBound, match="negative weights"):
        Binned(LOSSES, loss_range=(-1, 3), side="upper", **options)(
            dro.LpBall(M, 2, 1, nonnegative=False)
        )
