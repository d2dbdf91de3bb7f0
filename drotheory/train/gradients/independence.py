"""Whether an example's loss is its own, and how to ask a model for it.

Per-example gradients come from single examples. They describe a real batch only if each loss is
the same alone as among others, so that is tried on a few examples first. So is one's gradient,
since a layer that starts at 0 hides from the losses all that comes before it.
"""

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from drotheory.train.gradients.generators import Generators
from drotheory.train.gradients.loaders import Batch

#: The most examples that are tried.
TRIED = 16
#: Rounding can take a unit across a kink, so gradients must differ by this share to count.
_KINKS = 0.01


@dataclass(frozen=True)
class Calling:
    #: A lone example is passed as this many copies. 2 keeps the batch axis from a bare squeeze().
    copies: int = 1
    #: False for a model that takes one example at a time.
    batches: bool = True


class CoupledError(ValueError):
    """An example's loss depends on the others of its batch."""


def calling(trial: "Trial") -> Calling:
    """How to get each example's own loss, or a ValueError."""
    n = len(trial.batch)
    if n == 1 and not trial.takes(1) and trial.takes(2):
        return Calling(copies=2)
    try:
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
    row = int(together.nan_to_num(-math.inf).argmax())  # the least may well have no gradient
    rows = sorted({0, n - 1, row, int(together.argmin())})
    whole = _Together(together, rows, row, trial.backward(per_example(output, n)[row]))
    for copies in (1, 2) if trial.takes(1) else (2,):
        if trial.agrees(whole, copies):
            return Calling(copies)
    raise CoupledError(
        f"An example's loss depends on its batch: among {n} examples it, or its gradient, is not "
        "what it is alone. In-batch negatives, batch statistics, dividing by the batch's size and "
        "branching on the whole batch all do this. Per-example gradients then mean nothing; pass a "
        "loss of each example by itself, or batches of one if that is how the model is trained."
    )


def per_example(losses: Any, n: int) -> Tensor:
    """The losses of n examples as a vector."""
    if not isinstance(losses, Tensor):
        raise ValueError(f"The loss is a {type(losses).__name__}; return a torch tensor.")
    if losses.numel() != n:
        broadcast = " The outputs and targets may differ in shape." * (losses.shape == (n, n))
        raise ValueError(
            f"The loss has shape {tuple(losses.shape)} for a batch of {n}; return one loss for "
            f'each example, with reduction="none", and average over any other axes, leaving out '
            f"padding.{broadcast}"
        )
    return losses.reshape(n)


def differ(a: Tensor, b: Tensor, share: float) -> bool:
    """By more than this share of the larger's norm. What is not finite shows nothing."""
    return bool((a - b).norm() > share * torch.maximum(a.norm(), b.norm()))


class _Together(NamedTuple):
    """A batch's losses, the rows to try alone, and one row's gradient."""

    losses: Tensor
    rows: list[int]
    row: int
    gradient: Tensor


@dataclass(frozen=True)
class Trial:
    """Passes of a few examples, each with the same draws. `eps` is their precision."""

    forward: Callable[[Batch], Any]
    #: The gradient of a number, as one vector.
    backward: Callable[[Tensor], Tensor]
    generators: Generators
    batch: Batch
    eps: float

    @property
    def tolerance(self) -> float:
        """For gradients."""
        return max(math.sqrt(self.eps), _KINKS)

    def output(self, rows: Iterable[int]) -> Any:
        with self.generators.replayed():
            return self.forward(self.batch[list(rows)])

    def losses(self, rows: list[int]) -> Tensor:
        return per_example(self.output(rows), len(rows))

    def takes(self, copies: int) -> bool:
        try:  # torch's losses may object to a squeezed example by a warning, or on the way back
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "Using a target size")
                self.backward(self.losses([0] * copies)[0])
        except Exception:
            return False
        return True

    def agrees(self, whole: _Together, copies: int) -> bool:
        try:
            alone = self._apart(whole, copies)
        except (RuntimeError, ValueError, IndexError):
            return False
        scale = float(whole.losses.nan_to_num(0, 0, 0).abs().max())
        expected, rounding = whole.losses[whole.rows], self.eps**0.5 * scale / 4

        def near(losses: Tensor, gradient: Tensor, tolerance: float, share: float) -> bool:
            same = torch.isclose(losses, expected, 0, tolerance)
            same |= ~(losses.isfinite() | expected.isfinite())
            return bool(same.all()) and not differ(gradient, whole.gradient, share)

        if near(*alone, rounding, self.tolerance):
            return True
        # Kernels round, and generators draw, by the batch's shape. With the same shape they do
        # not differ, so any change from replacing the other examples is real.
        if not near(*self._apart(whole, len(self.batch)), rounding, self.tolerance):
            return False
        # The gradient of a close fit is all rounding.
        share = 0.25 + self.tolerance if scale > 8 * self.eps else math.inf
        return near(*alone, scale / 10 + 8 * self.eps, share) or self._draws()

    def _apart(self, whole: _Together, copies: int) -> tuple[Tensor, Tensor]:
        """The same losses and gradient, with each example among copies of itself."""
        found = []
        for i in whole.rows:
            loss = self.losses([i] * copies)[min(i, copies - 1)]
            found.append(loss.detach())
            if i == whole.row:
                gradient = self.backward(loss)
        return torch.stack(found).cpu().double(), gradient

    def _draws(self) -> bool:
        with self.generators.replayed():
            before = self.generators.state()
            self.forward(self.batch.map(torch.clone))
            return self.generators.state() != before
