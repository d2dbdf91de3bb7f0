"""Rademacher complexities as the paper defines them. A class has one hypothesis's losses a row."""

from typing import Any

from drotheory import robust_loss
from drotheory import verify as v


def rademacher(losses: Any) -> Any:
    m = losses.shape[1]
    return v.E(v.signs(m), lambda sigma: (losses @ sigma).max() / m)


def robust_rademacher(losses: Any, P: Any) -> Any:
    return v.E(v.signs(P.m), lambda sigma: robust_loss(sigma * losses, P).max())
