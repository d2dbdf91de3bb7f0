"""Whether an example's loss is its own, and how to ask a model for it.

Per-example gradients come from single examples. They describe a real batch only if each loss is
the same alone as among others, so that is tried on a few examples first.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from drotheory.train.gradients.loaders import Batch
from drotheory.train.gradients.model_state import same_draws

#: The most examples that are tried.
TRIED = 16


@dataclass(frozen=True)
class Calling:
    #: A lone example is passed as this many copies. 2 keeps the batch axis from a bare squeeze().
    copies: int = 1
    #: False for a model that takes one example at a time.
    batches: bool = True


class CoupledError(ValueError):
    """An example's loss depends on the others of its batch."""


def calling(
    forward: Callable[[Batch], Any], backward: Callable[[Tensor], Any], batch: Batch, eps: float
) -> Calling:
    """How `forward` gives each example's own loss, or a ValueError. `eps` is its precision."""
    trial, n = _Trial(forward, backward, batch, eps), len(batch)

    if n == 1 and not trial.takes(1) and trial.takes(2):
        return Calling(copies=2)
    try:
        with _Branches() as branches:
            output = trial.output(range(n))
    except torch.OutOfMemoryError:
        raise
    except Exception:
        if n > 1 and trial.takes(1):  # it was written for one example
            return Calling(batches=False)
        raise
    together = per_example(output, n).detach().cpu().double()
    if n == 1:
        return Calling()
    rows = sorted({0, n - 1, int(together.argmax()), int(together.argmin())})
    for copies in (1, 2) if trial.takes(1) else (2,):
        if trial.agrees(together, rows, copies):
            return Calling(copies)
    if branches.taken and trial.agrees(together, rows, 1, branches.taken):
        warnings.warn(
            "The model branches on a value of its whole batch, so it is given one example at a "
            "time. The results describe that use, and not larger batches.",
            stacklevel=2,
        )
        return Calling(batches=False)
    raise CoupledError(
        f"An example's loss depends on its batch: among {n} examples it is not what it is alone. "
        "In-batch negatives, batch statistics and dividing by the batch's size all do this. "
        "Per-example gradients then mean nothing; pass a loss of each example by itself."
    )


def per_example(losses: Any, n: int) -> Tensor:
    """The losses of n examples as a vector."""
    if not isinstance(losses, Tensor):
        raise ValueError(f"The loss is a {type(losses).__name__}; return a torch tensor.")
    if losses.numel() != n:
        broadcast = " The outputs and targets may differ in shape." * (losses.shape == (n, n))
        raise ValueError(
            f"The loss has shape {tuple(losses.shape)} for a batch of {n}; return one loss for "
            f'each example, with reduction="none", and average over any other axes.{broadcast}'
        )
    return losses.reshape(n)


@dataclass(frozen=True)
class _Trial:
    forward: Callable[[Batch], Any]
    backward: Callable[[Tensor], Any]
    batch: Batch
    eps: float

    def output(self, rows: Iterable[int]) -> Any:
        with same_draws(self.batch.tensors[0].device):
            return self.forward(self.batch[list(rows)])

    def losses(self, rows: list[int], branches: Iterable[bool] = ()) -> Tensor:
        with _Branches(branches):
            return per_example(self.output(rows), len(rows)).detach().cpu().double()

    def takes(self, copies: int) -> bool:
        try:  # torch's losses may object to a squeezed example by a warning, or on the way back
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "Using a target size")
                self.backward(per_example(self.output([0] * copies), copies)[0])
        except Exception:
            return False
        return True

    def agrees(
        self, together: Tensor, rows: list[int], copies: int, branches: Iterable[bool] = ()
    ) -> bool:
        try:
            alone = torch.stack([self.losses([i] * copies, branches)[0] for i in rows])
        except (RuntimeError, ValueError, IndexError):
            return False
        scale = float(together.nan_to_num(0, 0, 0).abs().max())

        def near(found: Tensor, tolerance: float) -> bool:
            expected = together[rows]
            same = torch.isclose(found, expected, 0, tolerance)
            return bool((same | ~(found.isfinite() | expected.isfinite())).all())

        if near(alone, self.eps**0.5 * scale / 4):
            return True
        # Kernels round, and generators draw, by the batch's shape. With the same shape they do
        # not differ, so any change from replacing the other examples is real.
        among_copies = torch.stack([self.losses([i] * len(together), branches)[i] for i in rows])
        if not near(among_copies, self.eps**0.5 * scale / 4):
            return False
        return near(alone, scale / 10 + 8 * self.eps) or self._is_random()

    def _is_random(self) -> bool:
        with same_draws(self.batch.tensors[0].device):
            first, second = (self.forward(self.batch.map(torch.clone)) for _ in range(2))
        return not torch.allclose(first, second, equal_nan=True)


class _Branches(TorchFunctionMode):
    """Records the truth values that Python takes of tensors, or imposes those of another run."""

    def __init__(self, imposed: Iterable[bool] = ()) -> None:
        super().__init__()
        self._imposed = iter(imposed)
        self.taken: list[bool] = []

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if func is Tensor.__bool__:
            result = next(self._imposed, result)
            self.taken.append(result)
        return result
