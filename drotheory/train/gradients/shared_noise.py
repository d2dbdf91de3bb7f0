"""Noise that is drawn once for a whole batch, where Theorem 1 needs each example's own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from drotheory.train.gradients.loaders import Batch
from drotheory.train.gradients.objective import Mode, Objective

#: A transform is tried this often, on this many copies of an example.
_DRAWS, _COPIES = 12, 4
#: A model is tried this often. Shared noise must move its loss this many times more than the rest.
_PASSES, _MARGIN = 32, 20


def in_transform(objective: Objective, batch: Batch) -> bool:
    """Whether copies of an example are always transformed alike, and yet not always the same."""
    copies = batch[[0] * _COPIES]
    first, varies = None, False
    for _ in range(_DRAWS):
        drawn = objective.placed(copies).tensors
        if not all(torch.equal(x[1:], x[:-1]) for x in drawn):
            return False
        first = first or drawn
        varies = varies or not all(map(torch.equal, drawn, first))
    return varies


def in_model(objective: Objective, mode: Mode, batch: Batch) -> bool:
    """Whether the mean loss changes with the draws, and copies of the examples average none away.

    That is so with LayerDrop, once the dropout that would hide it is off.
    """
    if len(batch) < 2 or not mode.calling.batches:
        return False
    generators, whole = objective.generators, replace(mode, is_coupled=True)
    two = objective.placed(batch[:2])

    def means() -> list[float]:
        with generators.replayed():
            thrice = objective(two[[0, 1] * 3]).mean()
        return [float(objective(two[[0, 1]]).mean()), float(thrice)]

    with objective.using(whole), torch.no_grad(), _WithoutDropout():
        before = generators.state()
        try:
            first = means()
        except RuntimeError:  # a loss that itself takes a gradient
            return False
        if generators.state() == before:
            return False
        once, thrice = np.transpose([first, *(means() for _ in range(_PASSES - 1))])
    return bool(np.ptp(once) > _MARGIN * np.abs(once - thrice).max())


class _WithoutDropout(TorchFunctionMode):
    """But for that of a weight, which a batch shares."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is functional.dropout and not isinstance(args[0], nn.Parameter):
            return args[0]
        if func is functional.scaled_dot_product_attention and "dropout_p" in (kwargs or {}):
            kwargs = kwargs | {"dropout_p": 0.0}
        return func(*args, **(kwargs or {}))
