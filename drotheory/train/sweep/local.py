"""Workers on this machine: a process for each core or GPU."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from drotheory import threads
from drotheory.processes import Lost, Pool, caught
from drotheory.train import device as devices
from drotheory.train.settings import Settings
from drotheory.train.sweep import work
from drotheory.train.sweep.work import Errors, Group, Options, Unfit

_DIED = "its process died, perhaps for lack of memory. The same command resumes"


def slots(options: Options, jobs: int | None) -> list[Options]:
    """Each worker's options. `auto` and `cuda` go round the GPUs."""
    device = devices.choose(options.device)
    names = [str(device)]
    if device.type == "cuda" and options.device in ("auto", "cuda"):
        names = [f"cuda:{i}" for i in range(torch.cuda.device_count())]
    usual = len(names) if device.type == "cuda" else max(threads.cores() // options.threads, 1)
    return [replace(options, device=names[i % len(names)]) for i in range(jobs or usual)]


def _outcome(result: Errors | Unfit | Exception | Lost, runs: int) -> Errors | Unfit:
    if isinstance(result, Exception | Lost):
        return [_DIED if isinstance(result, Lost) else work.describe(result)] * runs
    # A device that failed under a run is well again in the next process.
    return result.errors if isinstance(result, Unfit) and result.errors else result


class Local:
    def __init__(self, options: Options, jobs: int | None) -> None:
        self.options, self.slots = options, slots(options, jobs)

    @property
    def count(self) -> int:
        return len(self.slots)

    def epoch_seconds(self, settings: Settings) -> tuple[float, str]:
        if self.slots[0].device == "cpu":
            return work.epoch_seconds(settings, self.slots[0])
        # A process holds its GPU until it ends, and in exclusive mode no worker could then use it.
        task = partial(caught, work.epoch_seconds, settings, self.slots[0])
        [(_, timing)] = Pool().run([task], 1)
        if isinstance(timing, Exception | Lost):
            raise RuntimeError(timing.cause) if isinstance(timing, Lost) else timing
        return timing

    def share(self, out: Path) -> None:
        """Every process here sees the folder."""

    def train(
        self, groups: Sequence[Group], pulse: Callable[[], None], say: Callable[[str], None]
    ) -> Generator[tuple[int, Errors]]:
        """Each group's place and its errors, as it ends."""
        if min(self.count, len(groups)) > 1 or self.slots[0].device != "cpu":
            yield from self._in_processes(groups, pulse, say)
        else:
            for place, group in enumerate(groups):
                yield place, work.train(group, self.slots[0], pulse)

    def _in_processes(
        self, groups: Sequence[Group], pulse: Callable[[], None], say: Callable[[str], None]
    ) -> Generator[tuple[int, Errors]]:
        waiting, idle = deque(range(len(groups))), deque(range(self.count))
        with closing(Pool()) as pool:
            while pool.busy or (waiting and idle):
                while waiting and idle:
                    slot, place = idle.popleft(), waiting.popleft()
                    task = partial(caught, work.attempt, groups[place], self.slots[slot])
                    pool.submit(slot, place, task)
                for slot, place, found in pool.finished(seconds=2):
                    result = _outcome(found, len(groups[place]))
                    if isinstance(result, Unfit) or any(result):
                        pool.end(slot)  # a CUDA error spoils all later work in its process
                    if isinstance(result, Unfit):
                        say(f"Retiring the worker on {self.slots[slot].device}: {result.cause}")
                        waiting.appendleft(place)
                        last = result
                    else:
                        idle.append(slot)
                        yield place, result
                pulse()
        for place in waiting:
            yield place, last.stranded(len(groups[place]))
