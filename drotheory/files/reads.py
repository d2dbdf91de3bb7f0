"""Which files a user's code reads, since those are inputs too."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

_recordings: list[list[Path]] = []


@contextmanager
def recorded() -> Iterator[list[Path]]:
    """The files that Python opens in this block, and then those of all modules that are loaded."""
    _listen()
    found: list[Path] = []
    _recordings.append(found)
    try:
        yield found
    finally:
        _recordings.pop()
    found += module_files()


def module_files() -> list[Path]:
    # Not getattr, which would run a lazy module's code.
    spaces = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    return [Path(file) for space in spaces if isinstance(file := space.get("__file__"), str)]


@cache
def _listen() -> None:
    sys.addaudithook(_note)  # it can never be removed, so there is one


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _recordings and not isinstance(arguments[0], int):
        _recordings[-1].append(Path(os.path.abspath(os.fsdecode(arguments[0]))))
