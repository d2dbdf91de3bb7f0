"""Several small runs in one process, taking turns, so that together they keep a GPU busy."""

import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import torch

from drotheory.train import device as devices
from drotheory.train.data import Dataset
from drotheory.train.loop import Event, steps
from drotheory.train.run import Run
from drotheory.train.runs.failures import on_device
from drotheory.train.settings import Settings


def train_together(
    runs: Sequence[tuple[Settings, Path]],
    *,
    device: str = "auto",
    capture: bool = True,
    compile: bool = False,
    progress: Callable[[int, Event], None] = lambda index, event: None,
) -> list[Run | Exception]:
    """`loop.train` for each (settings, folder): a step of each in turn, each on its own stream.

    Gives, in order, each finished run or the exception that stopped it. `progress` gets a run's
    index and its event. Only a wrong or unusable `device`, or an interruption, stops them all and
    is raised. A GPU takes 32 runs at a time, and the rest wait for one to end.

    Runs may differ in any setting, and in the epochs already done. On the CPU each has the bytes of
    a run alone, but `train_seconds` includes the others' turns. An exception from `progress` stops
    that run. Each source is read once, and each run keeps its own copy on the device. The limit of
    32 is torch's number of streams, and graphs captured on one stream would share a workspace.
    """
    chosen = devices.choose(device)
    loaded: dict[str, Dataset] = {}
    begin = partial(steps, device=chosen, capture=capture, compile=compile, loaded=loaded)
    results: dict[int, Run | Exception] = {}
    waiting = deque(enumerate(runs))
    with (
        on_device(),
        devices.selected(chosen),
        torch.set_grad_enabled(True),
        ExitStack() as stack,
    ):
        free = devices.streams(chosen, len(runs))
        active: dict[int, tuple[Generator[None], Path, devices.Stream]] = {}
        while waiting or active:
            while waiting and free:
                i, (settings, out) = waiting.popleft()
                work = begin(settings, Path(out), progress=partial(progress, i))
                # Closing lets go of the folder's lock if the call is interrupted.
                active[i] = stack.enter_context(closing(work)), out, free.pop()
            for i, (work, out, stream) in list(active.items()):
                with stream():
                    result = _turn(work, out)
                if result is not None:
                    results[i] = result
                    free.append(active.pop(i)[-1])
    return [results[i] for i in range(len(runs))]


def _turn(work: Iterator[None], out: Path) -> Run | Exception | None:
    """Take one step. None means that there is more to do."""
    try:
        for _ in work:
            return None
        return Run(out)
    except Exception as error:
        _release(error)
        return error


def _release(error: BaseException | None) -> None:
    """Keep tracebacks as text: their frames hold memory on the device, which the others need."""
    while error is not None:
        if lines := traceback.format_tb(error.__traceback__):
            error.add_note("Raised at:\n" + "".join(lines).rstrip())
        error.__traceback__ = None
        error = error.__context__
