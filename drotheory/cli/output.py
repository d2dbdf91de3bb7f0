"""What all subcommands share when they print."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

WRONG_CALL = 2


def console(*, stderr: bool = False) -> "Console":
    """A console that prints users' text as it is, with no markup read from it."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def progress() -> "Progress":
    """A bar on standard error, shown only on a terminal."""
    from rich import progress as bar

    errors = console(stderr=True)
    label = bar.TextColumn("{task.description}", markup=False)
    columns = (bar.BarColumn(), bar.MofNCompleteColumn(), bar.TimeElapsedColumn(), label)
    return bar.Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)


@contextmanager
def wrong_calls() -> Iterator[None]:
    """Turn bad input into its message and exit status 2."""
    try:
        yield
    except (ValueError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(WRONG_CALL) from error


@contextmanager
def tidy_on_sigterm() -> Iterator[None]:
    """Let SIGTERM unwind the stack, as Ctrl-C does, so that workers are ended too."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def require_torch(work: str) -> None:
    if find_spec("torch") is None:
        raise ValueError(f"{work} needs torch: in the clone, run pip install '.[train]'")
