"""Reading a run folder, finished or not. docs/training.md has its format."""

from os import PathLike
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat, PositiveInt
from torch import nn

from drotheory.train.data import load
from drotheory.train.data.splitting import subset
from drotheory.train.runs import records
from drotheory.train.runs.batches import Examples, Normaliser, resident
from drotheory.train.runs.trainer import initial_model
from drotheory.train.settings import Settings

RUN = "run.json"
METRICS = "metrics.jsonl"
TIMINGS = "timings.jsonl"
RESUME = "resume.pt"

T = TypeVar("T")


class Splits(NamedTuple, Generic[T]):
    train: T
    test: T


def weights_file(folder: Path, epoch: int) -> Path:
    return folder / f"weights-{epoch:04}.pt"


def losses_file(folder: Path, epoch: int) -> Path:
    return folder / f"losses-{epoch:04}.npz"


class _Data(BaseModel):
    fingerprint: str
    shape: tuple[PositiveInt, PositiveInt, PositiveInt]
    classes: tuple[str, ...]
    mean: list[FiniteFloat]
    std: list[FiniteFloat]


class _Record(BaseModel):
    """run.json. `Settings` checks its own, in words that suit a flag too."""

    settings: records.Record
    data: _Data
    versions: dict[str, str]


class Run:
    """What `drotheory train` wrote, as of opening. Anything unreadable raises ValueError."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        path = self.folder / RUN
        if not path.is_file():
            raise ValueError(f"{folder} has no {RUN}: name a folder that `drotheory train` wrote")
        record = records.read_model(path, _Record)
        with records.reading(path):
            self.settings = Settings(**record.settings)
        self.versions, data = record.versions, record.data
        self.fingerprint, self.shape, self.classes = data.fingerprint, data.shape, data.classes
        self.mean, self.std = data.mean, data.std

    @property
    def metrics(self) -> list[records.Record]:
        """A dict for each epoch that has ended."""
        return records.read_lines(self.folder / METRICS)

    @property
    def finished(self) -> bool:
        return len(self.metrics) == self.settings.epochs

    @property
    def checkpoints(self) -> tuple[int, ...]:
        """The epochs of `settings.kept_epochs` that the run has reached."""
        reached = len(self.metrics)
        return tuple(epoch for epoch in self.settings.kept_epochs if epoch <= reached)

    def _kept(self, epoch: int | None) -> int:
        if not (kept := self.checkpoints):
            raise ValueError(f"{self.folder} has no checkpoint yet: let the run go on")
        if epoch is not None and epoch not in kept:
            raise ValueError(f"{self.folder} has checkpoints at epochs {kept}, not at {epoch}")
        return kept[-1] if epoch is None else epoch

    def model(self, epoch: int | None = None) -> nn.Module:
        """The model at a kept epoch, the latest by default: on the CPU, in evaluation mode."""
        path = weights_file(self.folder, self._kept(epoch))
        model = initial_model(self.settings, self.shape, len(self.classes))
        with records.reading(path):
            model.load_state_dict(records.read_tensors(path)["model"])
        return model.eval()

    def _arrays(self, name: str, epoch: int | None) -> Splits[NDArray[np.generic]]:
        path = losses_file(self.folder, self._kept(epoch))
        with records.reading(path):
            arrays = records.read_arrays(path)
            return Splits(arrays[f"train_{name}"], arrays[f"test_{name}"])

    def losses(self, epoch: int | None = None) -> Splits[NDArray[np.float64]]:
        """Each example's cross-entropy at a kept epoch, in the order of `data()`."""
        train, test = self._arrays("losses", epoch)
        return Splits(train.astype(np.float64), test.astype(np.float64))

    def correct(self, epoch: int | None = None) -> Splits[NDArray[np.bool_]]:
        """Whether each example is classed right at a kept epoch."""
        train, test = self._arrays("correct", epoch)
        return Splits(train.astype(np.bool_), test.astype(np.bool_))

    def data(self, source: str | None = None) -> Splits[Examples]:
        """Normalised, unaugmented inputs and their labels. Give `source` if the data has moved."""
        source = source or self.settings.data
        data = subset(load(source), self.settings.train_size)
        if data.fingerprint != self.fingerprint:
            raise ValueError(f"{source} is not the data that {self.folder} was trained on")
        cpu = torch.device("cpu")
        normalise = Normaliser(self.mean, self.std, cpu)
        train = resident(data.train_inputs, data.train_labels, cpu)
        test = resident(data.test_inputs, data.test_labels, cpu)
        return Splits(*(Examples(normalise(x), y) for x, y in (train, test)))
