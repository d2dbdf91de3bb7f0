"""Worker processes that can be ended whatever they run, and whose death fails only their task.

They end with their parent, and leave Ctrl-C to it.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any, TypeVar
from unittest import mock

T = TypeVar("T")


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a task whose process ended, as it does if the task raises."""

    cause: str
    pid: int
    #: Whether a time limit ended it, which only who set the limit can tell.
    is_late: bool = False


def caught(function: Callable[..., T], *arguments: Any) -> T | Exception:
    """For a task whose error is to reach the parent."""
    try:
        return function(*arguments)
    except Exception as error:
        error.add_note(traceback.format_exc())  # a traceback is not pickled
        return error


def _serve(pipe: Connection, setup: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if setup:
        setup()
    with suppress(EOFError):
        while True:
            pipe.send(pipe.recv()())


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class Pool:
    """A process for each slot, started when it is given work. CUDA does not survive a fork."""

    def __init__(self, method: str = "spawn", setup: Callable[[], None] | None = None) -> None:
        self._context: Any = multiprocessing.get_context(method)
        self._setup = setup
        self._workers: dict[int, tuple[Any, Connection]] = {}
        #: The number of each busy slot's task.
        self.busy: dict[int, int] = {}

    def submit(self, slot: int, number: int, task: Callable[[], object]) -> None:
        if slot not in self._workers:
            ours, theirs = self._context.Pipe()
            process = self._context.Process(target=_serve, args=(theirs, self._setup))
            # The worker would otherwise run the calling script again.
            with mock.patch.dict(sys.modules, __main__=ModuleType("__main__")), theirs:
                process.start()
                self._workers[slot] = process, ours
        with suppress(OSError):  # it has died, as reading from it will show
            self._workers[slot][1].send(task)
        self.busy[slot] = number

    def finished(self, seconds: float | None = None) -> Iterator[tuple[int, int, Any]]:
        """Wait for some task, at most so long. The slot, number and result of each that ended."""
        slots: dict[Any, int] = {self._workers[slot][1]: slot for slot in self.busy}
        for slot in [slots[pipe] for pipe in wait(list(slots), seconds)]:
            yield slot, self.busy.pop(slot), self._result(slot)

    def _result(self, slot: int) -> Any:
        process, pipe = self._workers[slot]
        with suppress(EOFError, OSError):
            return pipe.recv()
        process.join(1)
        code = process.exitcode or 0
        self.end(slot)
        how = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
        return Lost(f"its process {how} before there was a result", process.pid)

    def end(self, slot: int) -> None:
        if slot in self._workers:
            process, pipe = self._workers.pop(slot)
            process.kill()
            process.join()
            pipe.close()

    def close(self) -> None:
        for slot in list(self._workers):
            self.end(slot)

    def run(self, tasks: Sequence[Callable[[], T]], jobs: int) -> Generator[tuple[int, T | Lost]]:
        """Each task's number and result, as they finish. No worker outlives this."""
        waiting, idle = list(enumerate(tasks))[::-1], list(range(min(jobs, len(tasks))))
        with closing(self):
            while waiting or self.busy:
                while waiting and idle:
                    self.submit(idle.pop(), *waiting.pop())
                for slot, number, result in self.finished():
                    idle.append(slot)
                    yield number, result
