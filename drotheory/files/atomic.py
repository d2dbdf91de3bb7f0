"""Writing files so that a crash or a full disk leaves the old ones as they were.

This asks no questions, and is for folders that are drotheory's own. Elsewhere use `outputs`.
"""

import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

#: Seconds between tries. Windows replaces no file that is open, as a progress bar's briefly is.
_PAUSES = [0.01 * 2**i for i in range(9)] if os.name == "nt" else []


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes become `path` once the block ends without an error."""
    path = path.resolve()  # write through a symbolic link, not over it
    with _beside(path) as draft:
        with _filling(draft, path) as stream:
            yield stream
        _rename(draft, path)


def replace_together(contents: Mapping[Path, bytes], gone: Iterable[Path] = ()) -> None:
    """Write several files and remove others. A kill may leave some missing, and never a mixture.

    All are drafted, and the old ones set aside, before the first is replaced. That one is never
    missing, and whichever of the others are there belong to it.
    """
    with ExitStack() as stack:
        drafts = {}
        for name, content in contents.items():
            path = name.resolve()
            drafts[path] = stack.enter_context(_beside(path))
            with _filling(drafts[path], path) as stream:
                stream.write(content)
        first, *rest = drafts
        old = {p: stack.enter_context(_beside(p)) for p in (*rest[::-1], *gone) if p.exists()}
        try:
            for path, aside in old.items():
                _rename(path, aside)
            _rename(drafts[first], first)
            for path in rest:
                _rename(drafts[path], path)
        finally:  # after Ctrl-C or an error, make whole the set that the first file is of
            for path, hidden in (old if drafts[first].exists() else drafts).items():
                if hidden.exists():
                    _rename(hidden, path)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A hidden name in the same folder, which is gone afterwards."""
    hidden = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield hidden
    except OSError as error:
        if error.errno and error.filename in (None, str(hidden)):
            error.filename = str(path)  # the user knows nothing of the draft
        raise
    finally:
        hidden.unlink(missing_ok=True)


@contextmanager
def _filling(draft: Path, path: Path) -> Iterator[BinaryIO]:
    with draft.open("xb") as stream:
        with suppress(OSError):  # there may be no old file
            shutil.copymode(path, draft)  # a private file stays private
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


def _rename(source: Path, target: Path) -> None:
    for pause in _PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)
