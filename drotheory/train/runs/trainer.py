"""A model, its data and its step on one device. It knows nothing of files."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from drotheory.train import device as devices
from drotheory.train import models
from drotheory.train.data import Dataset
from drotheory.train.runs.batches import Examples, Normaliser, augmented, full_batches, resident
from drotheory.train.runs.evaluation import Outcomes, evaluate
from drotheory.train.runs.ranks import Ranks
from drotheory.train.runs.step import Step, criterion
from drotheory.train.settings import Settings


def initial_model(settings: Settings, shape: Sequence[int], classes: int) -> nn.Module:
    """Built on the CPU from the seed alone, so that every method and device starts the same."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        return models.build(settings.model, shape, classes)


class Trainer:
    """Make and use it inside `device.selected(device)`."""

    def __init__(
        self,
        settings: Settings,
        data: Dataset,
        device: torch.device,
        *,
        capture: bool = True,
        compile: bool = False,
        ranks: Ranks | None = None,
    ) -> None:
        self.settings, self.ranks = settings, ranks or Ranks()
        self.ranks.each(lambda: self._place(data, device))
        shard = self.ranks.shard(settings.batch_size)
        self.step = Step(
            self.model, self.criterion, self.normalise, settings, compile=compile, shard=shard
        )
        self.steps = len(data.train_labels) // settings.batch_size
        # Capturing DistributedDataParallel needs another warm-up, and has conditions on NCCL.
        capture = capture and devices.can_capture(device) and shard is None
        self.update = self._prepared(capture)
        self.mode = ("compiled, " if compile else "") + ("captured" if capture else "not captured")

    def _place(self, data: Dataset, device: torch.device) -> None:
        """All that needs no other process, so that an error here can be told to them."""
        self.criterion = criterion(self.settings).to(device)
        self.train = resident(data.train_inputs, data.train_labels, device)
        self.test = resident(data.test_inputs, data.test_labels, device)
        self.normalise = Normaliser(data.mean, data.std, device)
        self.model = initial_model(self.settings, data.shape, len(data.classes))
        self.model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _prepared(self, capture: bool) -> Callable[[Tensor, Tensor], None]:
        """A trial, then undone. Compilation and any refusal of the settings happen here."""
        start = self.step.state()
        batch = next(self.batches(1))
        self.step(*batch)
        update = devices.captured(self.step, *batch) if capture else self.step
        self.step.restore(start)
        return update

    def batches(self, epoch: int) -> Iterator[Examples]:
        """Begin an epoch, counted from 1. Give each of its batches to `update`."""
        self.model.train()
        self.step.rate.fill_(self.settings.rate(epoch))
        self.step.objective_sum.zero_()
        return full_batches(augmented(self.train, self.settings, epoch), self.settings.batch_size)

    def objective(self) -> float:
        """The mean of the epoch's objectives. Reading it is the one wait for the device."""
        return self.step.objective_sum.item() / self.steps

    def train_epoch(self, epoch: int) -> float:
        for batch in self.batches(epoch):
            self.update(*batch)
        return self.objective()

    def evaluate(self) -> dict[str, Outcomes]:
        return {"train": self._outcomes(self.train), "test": self._outcomes(self.test)}

    def _outcomes(self, data: Examples) -> Outcomes:
        part = self.ranks.share(len(data.labels))
        own = Examples(data.inputs[part], data.labels[part])
        parts = self.ranks.gather(
            self.ranks.each(lambda: evaluate(self.model, own, self.normalise))
        )
        return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))
