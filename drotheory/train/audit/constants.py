"""Estimates of the constants of Theorems 2 and 5, for the loss in [0, 1]. None is a bound."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from drotheory.train.audit.subject import Subject
from drotheory.train.gradients.loaders import Batch, Pool
from drotheory.train.gradients.objective import Objective

_HALVINGS = 10


def position(objective: Objective) -> Tensor:
    """The trainable parameters as a vector, in float32 at least."""
    theta = torch.cat([p.detach().reshape(-1) for p in objective.theta.values()])
    return theta.to(torch.promote_types(theta.dtype, torch.float32))


@contextmanager
def returning(objective: Objective) -> Iterator[None]:
    """Put the parameters back afterwards."""
    start = position(objective)
    try:
        yield
    finally:
        _move(objective, start)


def lipschitz(subject: Subject, examples: Pool) -> float:
    """The longest gradient of one example here. The true L is at least this."""
    singles = (single for batch in examples.batches for single in batch.split(1))
    return max(float(_gradient(subject, [single]).norm()) for single in singles)


def curvature(subject: Subject, other: Tensor, batches: list[list[Batch]]) -> float:
    """The least mean curvature of a batch's loss on the way to `other`. The true μ is no more."""
    step = position(subject.objective) - other

    def slopes() -> Tensor:
        return torch.stack([_gradient(subject, batch) @ step for batch in batches])

    here = slopes()
    with returning(subject.objective):
        _move(subject.objective, other)
        return float((here - slopes()).min() / (step @ step))


def least_loss(subject: Subject, radius: float, batch: list[Batch]) -> float:
    """The least mean loss found down the gradient, within the radius. The true one is no more."""
    objective = subject.objective
    centre, direction = (
        position(objective),
        nn.functional.normalize(_gradient(subject, batch), dim=0),
    )
    means = []
    with returning(objective):
        for length in [0.0, *(radius / 2**i for i in range(_HALVINGS))]:
            _move(objective, centre - length * direction)
            means.append(float(subject.bounded.unit(objective.losses(batch)).mean()))
    return min(means)  # NaN never wins, as it is not the first


def _gradient(subject: Subject, batch: list[Batch]) -> Tensor:
    return subject.objective.mean_gradient(batch, subject.bounded.unit)


def _move(objective: Objective, theta: Tensor) -> None:
    parameters = objective.theta.values()
    for p, part in zip(
        parameters, torch.split(theta, [p.numel() for p in parameters]), strict=True
    ):
        p.data.copy_(part.view(p.shape))
