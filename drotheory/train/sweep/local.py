"""Workers on this machine. Each is a pool of its own, so that one's death fails only its run."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

import torch

from drotheory import threads
from drotheory.train import device as devices
from drotheory.train.settings import Settings
from drotheory.train.sweep import work
from drotheory.train.sweep.work import Errors, Group, Options, Unfit

_SPAWN = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
_DIED = "its process died, perhaps for lack of memory. The same command resumes"


def slots(options: Options, jobs: int | None) -> list[Options]:
    """Each worker's options. `auto` and `cuda` go round the GPUs."""
    device = devices.choose(options.device)
    names = [str(device)]
    if device.type == "cuda" and options.device in ("auto", "cuda"):
        names = [f"cuda:{i}" for i in range(torch.cuda.device_count())]
    usual = len(names) if device.type == "cuda" else max(threads.cores() // options.threads, 1)
    return [replace(options, device=names[i % len(names)]) for i in range(jobs or usual)]


def _tie(lifeline: Connection) -> None:
    """End this worker when the sweep's end of the pipe closes, as it does even on a kill."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _result(future: Future[Errors | Unfit], runs: int) -> Errors | Unfit:
    if (error := future.exception()) is None:
        result = future.result()
        # A device that failed under a run is well again in the next process.
        return result.errors if isinstance(result, Unfit) and result.errors else result
    return [_DIED if isinstance(error, BrokenExecutor) else work.describe(error)] * runs


class _Processes:
    """One for each slot, started when it is first given work."""

    def __init__(self) -> None:
        self.lifeline, self.ours = _SPAWN.Pipe(duplex=False)
        self.pools: dict[int, ProcessPoolExecutor] = {}

    def pool(self, slot: int) -> ProcessPoolExecutor:
        if slot not in self.pools:
            self.pools[slot] = ProcessPoolExecutor(1, _SPAWN, _tie, (self.lifeline,))
        return self.pools[slot]

    def end(self, slot: int) -> None:
        self.pools.pop(slot).shutdown()

    def close(self) -> None:
        self.ours.close()
        for pool in self.pools.values():
            pool.shutdown(cancel_futures=True)
        self.lifeline.close()


class Local:
    def __init__(self, options: Options, jobs: int | None) -> None:
        self.options, self.slots = options, slots(options, jobs)

    @property
    def workers(self) -> int:
        return len(self.slots)

    def epoch_seconds(self, settings: Settings) -> tuple[float, str]:
        if self.slots[0].device == "cpu":
            return work.epoch_seconds(settings, self.slots[0])
        # A process holds its GPU until it ends, and in exclusive mode no worker could then use it.
        with closing(_Processes()) as processes:
            timing = processes.pool(0).submit(work.epoch_seconds, settings, self.slots[0]).result()
            processes.end(0)
        return timing

    def share(self, out: Path) -> None:
        """Every process here sees the folder."""

    def train(
        self, groups: Sequence[Group], pulse: Callable[[], None], say: Callable[[str], None]
    ) -> Generator[tuple[int, Errors]]:
        """Each group's place and its errors, as it ends."""
        if min(self.workers, len(groups)) > 1 or self.slots[0].device != "cpu":
            yield from self._in_processes(groups, pulse, say)
        else:
            for place, group in enumerate(groups):
                yield place, work.train(group, self.slots[0], pulse)

    def _in_processes(
        self, groups: Sequence[Group], pulse: Callable[[], None], say: Callable[[str], None]
    ) -> Generator[tuple[int, Errors]]:
        waiting, idle = deque(range(len(groups))), deque(range(self.workers))
        running: dict[Future[Errors | Unfit], tuple[int, int]] = {}
        with closing(_Processes()) as processes:
            while running or (waiting and idle):
                while waiting and idle:
                    slot, place = idle.popleft(), waiting.popleft()
                    pool, options = processes.pool(slot), self.slots[slot]
                    running[pool.submit(work.attempt, groups[place], options)] = slot, place
                for future in wait(running, 2, FIRST_COMPLETED).done:
                    slot, place = running.pop(future)
                    result = _result(future, len(groups[place]))
                    if isinstance(result, Unfit) or any(result):
                        processes.end(slot)  # a CUDA error spoils all later work in its process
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
