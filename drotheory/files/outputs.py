"""The one way to write where a user's files may be.

A command makes its `Outputs`, calls `reserve` before the long work, and `replace` after it.
"""

import os
import sys
import tempfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from drotheory.files import atomic, marks


@dataclass(frozen=True)
class Outputs:
    """An input is never replaced, and another file only if the user named it or it is ours."""

    #: The files that the work reads. "-" is standard input.
    inputs: Collection[Path | str] = ()
    #: The outputs whose whole names the user gave.
    named: Collection[Path] = ()

    def obstacle(self, path: Path) -> str | None:
        """Why this file may not be written, and the remedy."""
        is_named = path in self.named
        path = Path(os.path.realpath(path.parent), path.name)  # new/../old is old, once new is made
        if not path.exists():
            return None
        if not path.is_file():
            return "it is a folder or a device: choose another name"
        for source in self.inputs:
            if _is_same(path, source):
                return f"it is the input {source}: choose another name or folder"
        if not is_named and not marks.is_ours(path):
            return (
                "a file is there that drotheory did not write: "
                "move it, or choose another name or folder"
            )
        if not os.access(path, os.W_OK):
            return "it is read-only: make it writable, or choose another name or folder"
        return None

    def reserve(self, paths: Iterable[Path]) -> None:
        """Raise ValueError unless all of these can be written. Make their folders."""
        seen: dict[object, Path] = {}
        for path in paths:
            if obstacle := self.obstacle(path):
                raise ValueError(f"cannot write {path}: {obstacle}")
            if (key := identity(path)) in seen:
                raise ValueError(f"the outputs {seen[key]} and {path} are one file: rename one")
            seen[key] = path
        for folder in dict.fromkeys(path.parent for path in seen.values()):
            prepare_folder(folder)

    def replace(self, files: Mapping[Path, bytes | str], outdated: Iterable[Path] = ()) -> None:
        """Write a set of files, so that none is ever beside one of an earlier set.

        The first is the record that the others show. If it changes, those of `outdated` that are
        ours and are not written again go.
        """
        self.reserve(files)
        contents = {
            path: x.encode(errors="backslashreplace") if isinstance(x, str) else x
            for path, x in files.items()
        }
        record, written = next(iter(files)), set(map(identity, files))
        gone = [p for p in outdated if identity(p) not in written and self._may_remove(p)]
        if gone and record.exists() and record.read_bytes() == contents[record]:
            gone = []
        atomic.replace_together(contents, gone)

    def _may_remove(self, path: Path) -> bool:
        return path.exists() and not path.is_symlink() and not self.obstacle(path)


def identity(path: Path) -> object:
    """Equal for two names of one file, whether or not it exists yet."""
    with suppress(OSError):
        found = path.stat()
        if found.st_ino:  # some file systems number no file
            return found.st_dev, found.st_ino
    return os.path.normcase(os.path.realpath(path))


def _is_same(path: Path, source: Path | str) -> bool:
    if source != "-":
        return identity(path) == identity(Path(source))
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    except (OSError, ValueError):
        return False


def prepare_folder(folder: Path) -> None:
    """Make the folder, and learn before the work is done whether it takes files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"cannot write to {folder}: {error.strerror}") from error
