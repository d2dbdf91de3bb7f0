"""A whole run: train, measure and save each epoch, from wherever the folder left off."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from drotheory.train import device as devices
from drotheory.train import models
from drotheory.train.data import Dataset, canonical, load
from drotheory.train.data.splitting import subset
from drotheory.train.losses.wsgd import require_weighted
from drotheory.train.run import Run
from drotheory.train.runs import folder as folders
from drotheory.train.runs.evaluation import Outcomes, summary
from drotheory.train.runs.failures import RunFailedError as RunFailedError
from drotheory.train.runs.failures import explained, on_device
from drotheory.train.runs.ranks import Ranks
from drotheory.train.runs.records import Record
from drotheory.train.runs.trainer import Trainer
from drotheory.train.settings import Settings


@dataclass(frozen=True)
class Loading:
    """Sent while data is downloaded or decoded."""

    task: str
    done: int
    total: int | None


@dataclass(frozen=True)
class Started:
    """Sent once, before any epoch. A run that was finished already does not send it."""

    settings: Settings
    epochs_done: int
    notes: tuple[str, ...]  # what reading the data decided or passed over
    device: str
    precision: str
    step: str


@dataclass(frozen=True)
class EpochEnded:
    """Sent once the epoch is safe on disk, so the callback may raise to stop the run.

    `metrics` has no losses or accuracies if `evaluate_every` passed over the epoch.
    """

    metrics: Record
    timing: Record


Event = Loading | Started | EpochEnded
Progress = Callable[[Event], None]


def train(
    settings: Settings,
    out: str | PathLike[str],
    *,
    device: str = "auto",
    capture: bool = True,
    compile: bool = False,
    progress: Progress = lambda event: None,
) -> Run:
    """Begin or resume the run in the folder `out`, and finish it.

    Raises ValueError or OSError for a wrong call, and RunFailedError for a run that failed.

    `progress` gets `Loading`, `Started` and `EpochEnded` events. An epoch is on disk before its
    event, so the callback may raise to stop the run. If a kept checkpoint is damaged, restore it,
    or delete it to go on without it. An audit needs them all.
    """
    take_part(
        Ranks(),
        settings,
        Path(out),
        device=device,
        capture=capture,
        compile=compile,
        progress=progress,
    )
    return Run(out)


def take_part(
    ranks: Ranks,
    settings: Settings,
    folder: Path,
    *,
    device: str,
    capture: bool,
    compile: bool,
    progress: Progress,
) -> None:
    """This process's part in `train`. Only the one that leads gets events."""
    chosen = ranks.connect(device)
    work = steps(
        settings, folder, chosen, capture=capture, compile=compile, progress=progress, ranks=ranks
    )
    with on_device(), devices.selected(chosen), torch.set_grad_enabled(True), closing(work):
        for _ in work:
            pass


def steps(
    settings: Settings,
    folder: Path,
    device: torch.device,
    *,
    capture: bool,
    compile: bool,
    progress: Progress,
    loaded: dict[str, Dataset] | None = None,
    ranks: Ranks | None = None,
) -> Generator[None, None, None]:
    """The work of `train`, pausing after each step. Runs may share their data through `loaded`.

    The caller selects the device and turns gradients on: such state must not span a pause.
    """
    ranks = ranks or Ranks()
    ranks.require_same("settings", settings)
    ranks.require_same("uses of --compile", compile)
    with explained(), ExitStack() as held:
        settings, data = ranks.lead(
            partial(_inputs, settings, {} if loaded is None else loaded, progress)
        )
        if ranks.lead(lambda: folders.is_finished(folders.existing(folder, settings, data))):
            return
        # Before anything is written, so that settings which cannot train leave no folder.
        trainer = Trainer(settings, data, device, capture=capture, compile=compile, ranks=ranks)
        run = ranks.lead(lambda: held.enter_context(_opened(folder, settings, data)))
        yield from _finish(run, trainer, data.notes, progress)


def _inputs(
    settings: Settings, loaded: dict[str, Dataset], progress: Progress
) -> tuple[Settings, Dataset]:
    """The settings as the run will really use and record them, and their data."""
    source, model = canonical(settings.data), models.canonical(settings.model)
    if source not in loaded:
        loaded[source] = load(source, progress=lambda *state: progress(Loading(*state)))
    data = subset(loaded[source], settings.train_size)
    side = min(data.shape[1:])
    if settings.pad >= side:
        raise ValueError(f"pad must be less than the inputs' side of {side}, not {settings.pad}")
    batch_size = min(settings.batch_size, len(data.train_labels))
    if settings.wsgd is not None:
        require_weighted(batch_size, *settings.wsgd)
    return replace(settings, data=source, model=model, batch_size=batch_size), data


@contextmanager
def _opened(folder: Path, settings: Settings, data: Dataset) -> Iterator[Run]:
    with folders.locked(folder):
        if not folders.existing(folder, settings, data):  # again, now that nobody else can
            folders.begin(folder, settings, data)
        yield Run(folder)


def _finish(
    run: Run, trainer: Trainer, notes: tuple[str, ...], progress: Progress
) -> Iterator[None]:
    ranks, step = trainer.ranks, trainer.step
    metrics, state = ranks.lead(lambda: (folders.resume(run, step), step.state()))
    if not ranks.leads:
        step.restore(state)
    del state  # a copy of the model, which would last as long as the run
    how = {
        "device": devices.label(step.device) + (f" × {ranks.size} processes" * (ranks.size > 1)),
        "precision": str(step.dtype).removeprefix("torch."),
        "step": trainer.mode,
    }
    ranks.lead(lambda: progress(Started(run.settings, len(metrics), notes, **how)))

    def save(epoch: int, measured: _Measured) -> None:
        metrics.append(_line(run, epoch, measured))
        if epoch in run.settings.kept_epochs:
            folders.keep(run, epoch, trainer.model, measured.outcomes)
        timing = {"epoch": epoch, **measured.seconds, **how, "torch": str(torch.__version__)}
        folders.commit(run, step, metrics, timing)
        progress(EpochEnded(dict(metrics[-1]), timing))

    for epoch in range(len(metrics) + 1, run.settings.epochs + 1):
        measured = yield from _epoch(trainer, epoch)
        ranks.lead(partial(save, epoch, measured))


class _Measured(NamedTuple):
    objective: float
    outcomes: dict[str, Outcomes]
    seconds: dict[str, float]


def _epoch(trainer: Trainer, epoch: int) -> Generator[None, None, _Measured]:
    start = time.perf_counter()
    for batch in trainer.batches(epoch):
        trainer.update(*batch)
        yield
    objective = trainer.objective()
    trained = time.perf_counter()
    outcomes = trainer.evaluate() if trainer.settings.evaluates(epoch) else {}
    seconds = {"train_seconds": trained - start, "evaluate_seconds": time.perf_counter() - trained}
    return _Measured(objective, outcomes, seconds)


def _line(run: Run, epoch: int, measured: _Measured) -> Record:
    """The epoch's line in metrics.jsonl. One that diverged has none."""
    objective, outcomes, _ = measured
    if not (np.isfinite(objective) and all(np.isfinite(o.losses).all() for o in outcomes.values())):
        raise RunFailedError(
            f"the loss diverged in epoch {epoch}: it is no longer finite. {run.folder} keeps the "
            "epochs before it. Try a smaller --learning-rate, with another --out"
        )
    line = {"epoch": epoch, "learning_rate": run.settings.rate(epoch), "objective": objective}
    for split, outcome in outcomes.items():
        line |= summary(split, outcome)
    return line
