"""The network class's plain Rademacher complexity from below, by fitting random signs."""

import math

import numpy as np
import torch
from torch import Tensor

from drotheory.files import audits
from drotheory.train.audit.constants import returning
from drotheory.train.audit.subject import Bounded
from drotheory.train.gradients.loaders import Pool
from drotheory.train.gradients.objective import Objective, gradients

_DRAWS = 2
_BATCH = 64
_RATE = 3e-3
_LOOKS = 4


def sizes(most: int) -> list[int]:
    return sorted({max(most // 16, 1), max(most // 4, 1), most})


def lower_estimate(
    objective: Objective,
    bounded: Bounded,
    examples: Pool,
    *,
    steps: int,
    delta: float,
    rng: np.random.Generator,
) -> audits.Interval:
    """E sup Σ σᵢℓᵢ/n over all parameters. `low` holds with probability 1 − δ; `high` is trivial.

    Fitting ℓ − ½ leaves the expectation alone, and one sign then moves the supremum by at most
    1/n. So McDiarmid's inequality gives `low`, which a poor fit can only lower.
    """
    n, value = len(examples), 0.0
    for signs in torch.as_tensor(rng.choice([-1, 1], (_DRAWS, n))):
        with returning(objective):
            value += _fit(objective, bounded, examples, signs, steps, rng) / _DRAWS
    low = value - math.sqrt(math.log(1 / delta) / (2 * n * _DRAWS))
    return {"value": max(value, 0.0), "low": max(low, 0.0), "high": 0.5}


def _fit(
    objective: Objective,
    bounded: Bounded,
    examples: Pool,
    signs: Tensor,
    steps: int,
    rng: np.random.Generator,
) -> float:
    """The best correlation that Adam finds. Eval mode keeps each loss a function of one example."""

    def correlation() -> float:
        return float((signs * (bounded.unit(objective.losses(examples.batches)) - 0.5)).mean())

    theta = list(objective.theta.values())
    optimiser, best = torch.optim.Adam(theta, lr=_RATE), correlation()
    for left in reversed(range(steps)):
        chosen = np.sort(rng.permutation(len(signs))[:_BATCH])
        wanted = signs[chosen].to(objective.device)
        for p in theta:
            p.grad = None
        for losses in objective.passes(examples.take(chosen)):
            value = _surrogate(bounded, losses, wanted[: len(losses)]).sum() / len(chosen)
            wanted = wanted[len(losses) :]
            for p, g in zip(theta, gradients(value, theta), strict=True):
                if g is not None:
                    p.grad = g.to_dense().contiguous() if p.grad is None else p.grad + g
        optimiser.step()
        if left % math.ceil(steps / _LOOKS) == 0:
            best = max(best, correlation())  # NaN never wins
    return best


def _surrogate(bounded: Bounded, losses: Tensor, signs: Tensor) -> Tensor:
    """The bounded loss is flat where it is most wrong, and this is not.

    For 1 − p(label) it is the logistic loss of the label's log-odds.
    """
    raised = -(bounded.unit(losses) + torch.finfo(losses.dtype).eps ** 2).log()
    return torch.where(signs > 0, raised, losses / bounded.width)
