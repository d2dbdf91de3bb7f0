"""What a worker does, wherever it is: time a few steps, or train."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import torch

from drotheory.train import device as devices
from drotheory.train import loop
from drotheory.train.data import load
from drotheory.train.data.splitting import subset
from drotheory.train.runs import records
from drotheory.train.runs.failures import on_device
from drotheory.train.runs.trainer import Trainer
from drotheory.train.settings import Settings
from drotheory.train.together import train_together

#: Runs that one worker trains at once.
Group: TypeAlias = Sequence[tuple[Settings, Path]]
#: For each run of a group, why it failed, or None.
Errors: TypeAlias = list[str | None]


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to train, as against what: a sweep may be resumed with others."""

    device: str = "auto"
    capture: bool = True
    compile: bool = False
    threads: int = 1
    together: int = 1


@dataclass(frozen=True)
class Unfit:
    """A worker that cannot train. It would fail at once, and so be fed every run that is left."""

    cause: str
    #: The group's, if the worker was well until it began them.
    errors: Errors | None = None

    def stranded(self, runs: int) -> Errors:
        return [f"no worker is left. On the last, {self.cause}"] * runs


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """A fixed number, since sums round by how they are split."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def describe(error: BaseException) -> str:
    worded = isinstance(error, loop.RunFailedError | ValueError)
    return str(error) if worded else f"{type(error).__name__}: {error}"


def train(group: Group, options: Options, pulse: Callable[[], None] = lambda: None) -> Errors:
    """`pulse` is called at least once an epoch."""
    with _threads(options.threads):
        results = train_together(
            group,
            device=options.device,
            capture=options.capture,
            compile=options.compile,
            progress=lambda *_: pulse(),
        )
    return [describe(result) if isinstance(result, Exception) else None for result in results]


def _fault(options: Options) -> str | None:
    try:
        with on_device():
            devices.probe(devices.choose(options.device))
    except (loop.RunFailedError, ValueError) as error:
        return str(error)
    return None


def attempt(
    group: Group, options: Options, pulse: Callable[[], None] = lambda: None
) -> Errors | Unfit:
    """`train`, on one worker of several: its device is tried before, and after any failure."""
    if cause := _fault(options):
        return Unfit(cause)
    try:
        errors = train(group, options, pulse)
    except loop.RunFailedError as error:
        errors = [describe(error)] * len(group)
    return Unfit(cause, errors) if any(errors) and (cause := _fault(options)) else errors


def _seconds(work: Callable[[], object]) -> float:
    """The second of two calls: the first pays for set-up."""
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def epoch_seconds(settings: Settings, options: Options) -> tuple[float, str]:
    """An epoch's time and the device's name, from real steps, evaluation and saving on a part."""
    data, device = subset(load(settings.data), settings.train_size), devices.choose(options.device)
    evaluated = sum(map(settings.evaluates, range(1, settings.epochs + 1))) / settings.epochs
    m, size = len(data.train_labels), settings.batch_size
    n = size * (16 if device.type == "cuda" else 2)
    arrays = ("train_inputs", "train_labels", "test_inputs", "test_labels")
    part = replace(data, **{name: getattr(data, name)[:n] for name in arrays})
    share = (len(part.train_labels) + len(part.test_labels)) / (m + len(data.test_labels))
    with (
        _threads(options.threads),
        on_device(),
        devices.selected(device),
        torch.set_grad_enabled(True),
    ):
        # Not compiled: that would cost more than the estimate is worth.
        trainer = Trainer(settings, part, device, capture=options.capture)
        seconds = _seconds(lambda: trainer.train_epoch(1)) * (m // size) / trainer.steps
        seconds += _seconds(trainer.evaluate) / share * evaluated
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "state.pt")
            seconds += _seconds(lambda: records.write_tensors(path, trainer.step.state()))
        return seconds, devices.label(device)
