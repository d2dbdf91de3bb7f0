"""Every example's loss at every checkpoint."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from drotheory.arrays import Array
from drotheory.train.audit.subject import Subject
from drotheory.train.gradients.loaders import Batch
from drotheory.train.gradients.objective import Objective


class Losses(NamedTuple):
    """Checkpoints × m, for the m test examples. The training losses are brought to that size."""

    train: Array
    test: Array


def measure(subject: Subject, checkpoint: int, test: list[Batch]) -> tuple[Losses, Losses]:
    """One checkpoint's row of the bounded losses, and of the model's own."""
    if subject.stored:
        on_train, on_test = map(torch.as_tensor, subject.stored(checkpoint))
    else:
        subject.load(checkpoint)
        on_test = _independent(subject.objective, test)
        _require_usable(subject, on_test, "test", checkpoint)
        on_train = subject.objective.losses(subject.train)
        _require_usable(subject, on_train, "training", checkpoint)

    def rows(train: Tensor, test: Tensor) -> Losses:
        return Losses(at_size(train.numpy(), len(test)), test.numpy())

    if subject.errors is not None:
        subject.load(checkpoint)
        with subject.errors.reading(subject.train) as train:
            errors = subject.errors.losses(train), _independent(subject.errors, test)
            return rows(*errors), rows(on_train, on_test)
    of = subject.bounded.of
    return rows(of(on_train), of(on_test)), rows(on_train, on_test)


def _independent(objective: Objective, test: list[Batch]) -> Tensor:
    """A certificate needs each loss to have its own draws, and a batch may share its."""
    before, losses = objective.generators.state(), objective.losses(test)
    if objective.generators.state() == before:
        return losses
    return objective.losses(single for batch in test for single in batch.split(1))


def at_size(losses: Array, m: int) -> Array:
    """The means of m equal slices of the sorted losses.

    P(k) and the L₂ ball stand for other shares of the data at other sizes. These m values have the
    same mean over their worst j/m as the losses do, for every j, so one set serves both samples.
    """
    ordered, n = np.sort(losses), len(losses)
    sums = np.interp(np.linspace(0, n, m + 1), np.arange(n + 1), np.append(0, ordered.cumsum()))
    return np.clip(np.diff(sums) * m / n, ordered[0], ordered[-1])


def _require_usable(subject: Subject, losses: Tensor, split: str, checkpoint: int) -> None:
    where = f" at checkpoint {checkpoint}" * (len(subject.checkpoints) > 1)
    if bad := int((~losses.isfinite()).sum()):
        raise ValueError(
            f"{bad} of the {len(losses)} {split} losses{where} are NaN or infinite; "
            "look for a model that diverged, or for missing values in the data."
        )
    least, greatest, bounded = float(losses.min()), float(losses.max()), subject.bounded
    rounding = 1e-6 * bounded.width  # as in 1 − cos
    if (
        subject.is_strict
        and not bounded.low - rounding <= least <= greatest <= bounded.high + rounding
    ):
        raise ValueError(
            f"The {split} losses{where} run from {least:.6g} to {greatest:.6g}, outside "
            f"loss_range = ({bounded.low:g}, {bounded.high:g}); pass a range that holds every "
            "possible loss, or clip=True to bound the clipped loss."
        )
