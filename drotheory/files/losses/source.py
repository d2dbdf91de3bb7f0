"""Opening a file or a pipe, and handing it to the reader for its kind."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import sys
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, Any

from drotheory.files.losses import arrays, examples, records, table
from drotheory.files.losses.records import Losses, Options

_PACKED: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
_NUMPY, _PARQUET = (b"\x93NUM", b"PK\3\4"), b"PAR1"


def read(path: str | os.PathLike[str], options: Options | None = None) -> Losses:
    """The losses in a file, or on standard input for "-". A ValueError names the file and cause."""
    return read_columns(path, (), options)[0]


def read_columns(
    path: str | os.PathLike[str], columns: Sequence[str], options: Options | None = None
) -> list[Losses]:
    """`read` for each of the columns, or for the one that `options` gives if there are none."""
    name, options = "standard input" if path == "-" else os.fspath(path), options or Options()
    try:
        with ExitStack() as stack:
            stream = _opened(path, stack)
            wanted = [replace(options, column=column) for column in columns] or [options]
            return [examples.select(_by_kind(stream, each), each) for each in wanted]
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"cannot read {name}: {getattr(error, 'strerror', 0) or error}") from error
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _by_kind(stream: IO[bytes], options: Options) -> examples.Rows:
    if (start := _start(stream)) in (*_NUMPY, _PARQUET):
        return (arrays.read_numpy if start in _NUMPY else arrays.read_parquet)(stream, options)
    # Digits are the same in UTF-8 and Windows' code pages. Escapes keep other letters apart.
    text = io.TextIOWrapper(stream, json.detect_encoding(start), "backslashreplace")
    limit = csv.field_size_limit(records.MAX_BYTES - 1)
    try:
        return table.read(text, options)
    finally:
        csv.field_size_limit(limit)
        text.detach()


def _opened(path: str | os.PathLike[str], stack: ExitStack) -> IO[bytes]:
    """An unpacked stream that can seek, within the size limit."""
    stream: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))  # noqa: SIM115
    if path == "-" or not stream.seekable():
        stream = _copied(stream, stack)
    records.check_size(stream.seek(0, os.SEEK_END))
    unpack = _PACKED.get(_start(stream)[:3])
    return _copied(unpack(stream), stack) if unpack else stream


def _copied(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while chunk := stream.read(2**20):
        records.check_size(copy.tell() + len(chunk))
        copy.write(chunk)
    return copy


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(4)
    stream.seek(0)
    return start
