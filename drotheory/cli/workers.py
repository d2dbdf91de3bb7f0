"""Checking claims in processes, with a time limit that holds whatever their bodies do."""

import faulthandler
import gc
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO, TypeVar

from drotheory.cli.output import tidy_on_sigterm
from drotheory.processes import Lost, Pool

T = TypeVar("T")

#: A worker is ended this many seconds after its limit, if an interruption has had no effect.
PATIENCE = 2
#: Timers overflow, so a limit beyond this many seconds is none.
LONGEST = 1e6
#: A fork server imports the engine once, and holds none of this process's threads.
METHOD = "forkserver" if sys.platform == "linux" else "spawn"

#: In a worker: where the stack is written if it has to be ended.
_stack: TextIO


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


def _prepare(folder: str) -> None:
    global _stack
    _stack = Path(folder, str(os.getpid())).open("w")  # noqa: SIM115 - for the worker's life
    os.dup2(2, 1)  # standard output is for the result, whatever a body prints
    sys.stdout = sys.stderr
    gc.set_threshold(50_000)  # a proof makes many small objects, and collecting took a fifth


def _explained(lost: Lost, folder: str) -> Lost:
    from drotheory.verify.language.blame import Place, is_users

    path = Path(folder, str(lost.pid))
    if not (stack := path.exists() and path.read_text(errors="replace")):
        return lost
    frames = re.findall(r'File "(.*)", line (\d+)', stack)
    place = next((f" at {Place(f, int(n))}" for f, n in frames if is_users(f)), "")
    cause = f"the time limit ended a run that could not be interrupted{place}"
    return replace(lost, cause=cause, is_late=True)


def run(tasks: Sequence[Callable[[], T]], jobs: int, done: Callable[[int, T | Lost], None]) -> None:
    """Call `done` with each task's number and result, as they finish. No worker outlives this."""
    warm_up()
    with tidy_on_sigterm(), tempfile.TemporaryDirectory() as folder:
        results = Pool(METHOD, partial(_prepare, folder)).run(tasks, jobs)
        with closing(results):
            for i, result in results:
                done(i, _explained(result, folder) if isinstance(result, Lost) else result)
