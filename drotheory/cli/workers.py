"""Running users' code in processes that can be ended, whatever that code does."""

import faulthandler
import gc
import multiprocessing
import os
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO, TypeVar
from unittest import mock

from drotheory.cli.output import tidy_on_sigterm

T = TypeVar("T")

#: A worker is ended this many seconds after its limit, if an interruption has had no effect.
PATIENCE = 2
#: Timers overflow, so a limit beyond this many seconds is none.
LONGEST = 1e6
#: A fork server imports the engine once, and holds none of this process's threads.
METHOD = "forkserver" if sys.platform == "linux" else "spawn"

#: In a worker: where the stack is written if it has to be ended.
_stack: TextIO


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a task whose process ended."""

    cause: str
    is_late: bool


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """In a task: end the process if this takes too long. The watchdog needs no lock of Python's."""
    if seconds < LONGEST:
        faulthandler.dump_traceback_later(seconds + PATIENCE, file=_stack, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def warm_up() -> None:
    """Let the workers import the engine while this process does."""
    if METHOD == "forkserver":
        from multiprocessing import forkserver

        # Each result has a formula, so every worker would otherwise import sympy for itself.
        forkserver.set_forkserver_preload([__name__, "drotheory.cli.selection", "sympy"])
        forkserver.ensure_running()


def _serve(pipe: Connection, stack: Path) -> None:
    global _stack
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    os.dup2(2, 1)  # standard output is for the result, whatever a body prints
    sys.stdout = sys.stderr
    gc.set_threshold(50_000)  # a proof makes many small objects, and collecting took a fifth
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with stack.open("w") as _stack, suppress(EOFError):
        while True:
            pipe.send(pipe.recv()())


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _Worker:
    def __init__(self, stack: Path) -> None:
        warm_up()
        context: Any = multiprocessing.get_context(METHOD)
        self.pipe, theirs = context.Pipe()
        self.stack, self.process = stack, context.Process(target=_serve, args=(theirs, stack))
        # The worker would otherwise run the calling script again.
        with mock.patch.dict(sys.modules, __main__=ModuleType("__main__")), theirs:
            self.process.start()

    def result(self) -> Any:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.process.join(1)
            return self._lost()

    def _lost(self) -> Lost:
        from drotheory.verify.language.blame import Place, is_users

        stack = self.stack.read_text(errors="replace") if self.stack.exists() else ""
        if not stack:
            code = self.process.exitcode or 0
            how = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
            return Lost(f"its process {how} before there was a result", is_late=False)
        frames = re.findall(r'File "(.*)", line (\d+)', stack)
        place = next((f" at {Place(f, int(n))}" for f, n in frames if is_users(f)), "")
        return Lost(f"the time limit ended a run that could not be interrupted{place}", True)

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def run(tasks: Sequence[Callable[[], T]], jobs: int, done: Callable[[int, T | Lost], None]) -> None:
    """Call `done` with each task's number and result, as they finish. No worker outlives this."""
    waiting = list(enumerate(tasks))[::-1]
    workers: list[_Worker] = []
    busy: dict[Any, tuple[int, _Worker]] = {}
    idle: list[_Worker] = []
    with tidy_on_sigterm(), tempfile.TemporaryDirectory() as folder:
        try:
            while waiting or busy:
                while waiting and len(busy) < jobs:
                    if not idle:
                        workers.append(_Worker(Path(folder, str(len(workers)))))
                    worker, (i, task) = idle.pop() if idle else workers[-1], waiting.pop()
                    with suppress(OSError):  # it has died, as reading from it will show
                        worker.pipe.send(task)
                    busy[worker.pipe] = i, worker
                for pipe in wait(list(busy)):
                    i, worker = busy.pop(pipe)
                    if not isinstance(result := worker.result(), Lost):
                        idle.append(worker)
                    done(i, result)
        finally:
            for worker in workers:
                worker.end()
