"""What is audited, whether it came from a run's folder or from a user's own loop."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from drotheory.train.gradients.loaders import Loader
from drotheory.train.gradients.model_state import overwritable, preserved
from drotheory.train.gradients.objective import Objective, Transform


@dataclass(frozen=True)
class Bounded:
    """The loss that the bounds are about: a rising function `of` the model's, in [low, high]."""

    name: str
    low: float
    high: float
    of: Callable[[Tensor], Tensor]

    @property
    def width(self) -> float:
        return self.high - self.low

    def unit(self, losses: Tensor) -> Tensor:
        """In [0, 1], as the paper's theorems take it."""
        return (self.of(losses) - self.low) / self.width


@dataclass(frozen=True, kw_only=True)
class Subject:
    objective: Objective
    bounded: Bounded
    train: Loader
    test: Loader
    #: Each checkpoint's number and how to get its state dict. The last is the one reported on.
    checkpoints: Mapping[int, Callable[[], Mapping[str, Any]]]
    #: The size of the class, with any checkpoints that a run has yet to reach.
    hypotheses: int
    #: The record's words for the subject. See `audits.Subject`.
    about: Mapping[str, Any]
    #: None: that of the training loader.
    batch_size: int | None = None
    learning_rate: float | None = None
    #: A checkpoint's training and test losses, if they are known already.
    stored: Callable[[int], tuple[Any, Any]] | None = None
    #: The model's 0-1 errors, if the bounds are about them. `bounded` then only names their range.
    errors: Objective | None = None
    #: Whether a loss outside [low, high] is an error.
    is_strict: bool = False
    #: The mode of Theorem 1's step, and what training does to the inputs. The rest uses neither.
    training: bool | None = True
    augment: Transform | None = None

    @contextmanager
    def lent(self) -> Iterator[None]:
        """The model may be loaded and trained meanwhile, and is then as it was."""
        model = self.objective.model
        with preserved(model, self.objective.device), overwritable(model):
            yield

    def load(self, checkpoint: int) -> None:
        try:
            self.objective.model.load_state_dict(self.checkpoints[checkpoint]())
        except RuntimeError as error:
            raise ValueError(f"Checkpoint {checkpoint} does not fit the model: {error}") from error
