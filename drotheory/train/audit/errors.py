"""A classifier's 0-1 errors, as what an audit certifies in place of its training loss."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from drotheory.train.audit.subject import Bounded, Subject
from drotheory.train.gradients.objective import Objective

#: From outputs and targets to one bool an example.
Wrong = Callable[[Any, Any], Tensor]


def certifying_errors(subject: Subject, wrong: Wrong) -> Subject:
    def loss(outputs: Any, targets: Any) -> Tensor:
        found = wrong(outputs, targets)
        # The binomial bound needs losses that can only be 0 or 1, which only the type can show.
        if getattr(found, "dtype", None) != torch.bool or found.squeeze().ndim > 1:
            raise ValueError(
                f"errors gave {_described(found)}; return a tensor with one bool for each example."
            )
        return found.float().reshape(-1)

    own = subject.objective
    return replace(
        subject,
        errors=Objective(own.model, loss, own.transform, own.chunk_size),
        bounded=Bounded("the 0-1 error", 0.0, 1.0, torch.positive),
        is_strict=False,
    )


def misclassified(outputs: Any, targets: Any) -> Tensor:
    """Whether the greatest score is not the label's."""
    scores = getattr(outputs, "logits", outputs)
    if not (
        isinstance(scores, Tensor)
        and isinstance(targets, Tensor)
        and scores.ndim == 2
        and scores.shape[1] > 1
        and targets.shape == scores.shape[:1]
        and not targets.is_floating_point()
    ):
        raise ValueError(
            "errors=True needs a score for each class, and one integer label an example. The "
            f"outputs are {_described(scores)} and the targets {_described(targets)}, so pass a "
            "function of both, such as errors=lambda z, y: (z[:, 0] > 0) != y.bool()."
        )
    if (outside := targets[(targets < 0) | (targets.long() >= scores.shape[1])]).numel():
        raise ValueError(
            f"A label is {int(outside[0])}, and the classes are 0 to {scores.shape[1] - 1}; leave "
            "out the examples that have no label, since they are neither right nor wrong."
        )
    return scores.argmax(1) != targets


def _described(x: Any) -> str:
    if isinstance(x, Tensor):
        return f"{x.dtype} of shape {tuple(x.shape)}"
    return f"a {type(x).__name__}"
