"""The four kinds of file in a run folder. Each is versioned and atomic, and none can run code."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from pydantic import BaseModel, ValidationError

from drotheory.files import atomic

FORMAT = 1

Record = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)


class UnreadableError(ValueError):
    """A run's file is missing, damaged, or of a newer format."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong: a damaged one can raise almost anything."""
    try:
        yield
    except UnreadableError:
        raise
    except OSError as error:
        raise UnreadableError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0].partition(". ")[0]
        raise UnreadableError(f"{path} is damaged ({cause})") from error


def _current(path: Path, record: Record) -> Record:
    if (found := int(record["format"])) != FORMAT:
        raise UnreadableError(
            f"{path} has format {found}, and this drotheory reads {FORMAT}: upgrade it"
        )
    return record


def _write(path: Path, content: bytes) -> None:
    """From memory, since torch turns a full disk into an error that does not say so."""
    try:
        with atomic.replacing(path) as stream:
            stream.write(content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_json(path: Path, record: Mapping[str, Any]) -> None:
    _write(path, json.dumps({"format": FORMAT, **record}, indent=1).encode() + b"\n")


def read_json(path: Path) -> Record:
    with reading(path):
        return _current(path, json.loads(path.read_bytes()))


def read_model(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(read_json(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise UnreadableError(f"{path} is damaged ({place}: {first['msg']})") from error


def write_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    lines = (json.dumps({"format": FORMAT, **record}, allow_nan=False) for record in records)
    _write(path, "".join(f"{line}\n" for line in lines).encode())


def read_lines(path: Path) -> list[Record]:
    """No file is no lines."""
    with reading(path):
        lines = path.read_bytes().splitlines() if path.exists() else []
        return [_current(path, json.loads(line)) for line in lines if line.strip()]


def write_tensors(path: Path, record: Mapping[str, Any]) -> None:
    content = io.BytesIO()
    torch.save({"format": FORMAT, **record}, content)
    # Not getbuffer(): after a failed write, Python 3.12.1 crashes in collecting that view.
    _write(path, content.getvalue())


def read_tensors(path: Path) -> Record:
    with reading(path):
        content = io.BytesIO(path.read_bytes())
        # torch.load ignores the archive's checksums, and would load a changed bit in silence.
        if member := zipfile.ZipFile(content).testzip():
            raise ValueError(f"{member} fails its checksum")
        content.seek(0)
        return _current(path, torch.load(content, map_location="cpu", weights_only=True))


def write_arrays(path: Path, record: Mapping[str, Any]) -> None:
    content = io.BytesIO()
    np.savez(content, format=FORMAT, **record)
    _write(path, content.getvalue())


def read_arrays(path: Path) -> Record:
    with reading(path), np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as arrays:
        return _current(path, dict(arrays))
