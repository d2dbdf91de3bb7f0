"""Losses in files whose columns have types: .npy, .npz, Parquet and JSON Lines. No pickle."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from drotheory.files.losses import records
from drotheory.files.losses.examples import EMPTY, Rows
from drotheory.files.losses.records import Options


def read_numpy(stream: IO[bytes], options: Options) -> Rows:
    with _intact():
        array = np.load(stream, allow_pickle=False)
    if not isinstance(array, np.ndarray):
        return _from_archive(array, options)
    if stream.read(1):  # as after np.save in a loop, of which np.load sees the first batch alone
        raise ValueError("more data follows the first array: save one, with np.concatenate")
    if names := array.dtype.names:
        return _from_columns(names, lambda i: array[names[i]], options)
    columns = array.T if array.ndim == 2 and options.column is not None else [array]
    return _from_columns([""] * len(columns), columns.__getitem__, options)


def _from_archive(archive: Any, options: Options) -> Rows:
    members = [member for member in archive.zip.infolist() if member.filename.endswith(".npy")]
    if not members:
        raise ValueError(
            "this is a zip archive with no NumPy array, such as an .xlsx, .ods or .pt file: "
            "save it as 'CSV UTF-8', or with np.save"
        )

    def load(place: int) -> Any:
        records.check_size(members[place].file_size)
        with _intact():
            return np.asarray(archive[members[place].filename])

    return _from_columns([m.filename.removesuffix(".npy") for m in members], load, options)


def read_parquet(stream: IO[bytes], options: Options) -> Rows:
    from pyarrow import parquet

    with _intact():
        file = parquet.ParquetFile(stream)
    records.check_count(file.metadata.num_rows)
    names = file.schema_arrow.names

    def load(place: int) -> Any:
        with _intact():
            return file.read([names[place]])[0]

    return _from_columns(names, load, options)


def read_json_lines(text: str, options: Options) -> Rows:
    import pyarrow as pa
    from pyarrow.json import read_json

    with suppress(pa.ArrowException):
        table = read_json(pa.BufferReader(text.encode())).flatten()
        floats = (column.to_numpy() for column in table.columns if column.type == pa.float64())
        if not any((abs(x) >= 2**53).any() for x in floats):  # or else long ids were rounded
            return _from_columns(table.column_names, table.column, options)
    # Arrow refuses long lines, and a key that changes its type.
    objects = [_object(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    names = [*dict.fromkeys(key for each in objects for key in each)]
    return _from_columns(names, lambda i: _text([x.get(names[i]) for x in objects]), options)


def _object(number: int, line: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    with _intact(f"this is not JSON Lines, with an object a line: see line {number}"):
        for key, x in json.loads(line).items():
            flat |= {f"{key}.{k}": x[k] for k in x} if isinstance(x, dict) else {key: x}
    return flat


def _from_columns(names: Sequence[str], load: Callable[[int], Any], options: Options) -> Rows:
    """`load` gives a column, as NumPy's or as Arrow's."""
    load = lru_cache(2)(load)
    rows = Rows(names, lambda i: _cells(load(i), 1000), replace(options, decimal=None))
    for place in rows.numbers:
        _add_numbers(rows, place, load(place))
    # A table may have been saved with its margins. pandas writes their labels first or last.
    ends = () if isinstance(load(rows.loss), np.ndarray) else {0, len(names) - 1} - {rows.loss}
    margins = [i for i in ends if "string" in str(t := load(i).type) and not t.num_fields]
    labels = {i: _text(load(i)) for i in {*rows.texts, *margins}}
    for length in {*map(len, [*rows.numbers.values(), *labels.values()])} - {len(rows)}:
        raise ValueError(f"there are {len(rows):,} losses, but {length:,} beside them")
    for place, column in labels.items():
        start = 0
        for chunk in column.chunks:
            rows.add_text(place, chunk.fill_null("") if chunk.null_count else chunk, start)
            start += len(chunk)
    return rows


def _add_numbers(rows: Rows, place: int, column: Any) -> None:
    """Real numbers are taken as they are, and anything else is read as its text."""
    if not isinstance(column, np.ndarray) and str(column.type).startswith("decimal"):
        column = column.cast("string").cast("float64")  # a direct cast may miss the nearest float
    if (x := _vector(np.asarray(column))).dtype.kind in "biuf":
        rows.numbers[place] = x.astype(float, copy=False)
    else:
        rows.add_numbers(place, _cells(column))
    if place == rows.loss and getattr(column, "null_count", None):
        rows.skipped |= dict.fromkeys(np.flatnonzero(column.is_null()).tolist(), EMPTY)


def _cells(column: Any, count: int | None = None) -> list[str]:
    """The first cells, or all, as text. An array of one number, such as a seed, has none."""
    if isinstance(column, np.ndarray):
        return [str(x).strip() for x in column.flat[:count]] if column.ndim else []
    return ["" if x is None else str(x).strip() for x in column[:count].to_pylist()]


def _text(column: Any) -> Any:
    import pyarrow as pa

    if isinstance(column, np.ndarray):
        column = _vector(column).astype(str).tolist()
    elif not isinstance(column, list):
        with suppress(pa.ArrowException):
            return column.cast(pa.string())
        column = column.to_pylist()
    return pa.chunked_array([[None if x is None else str(x) for x in column]], pa.string())


def _vector(array: NDArray[Any]) -> NDArray[Any]:
    records.check_count(array.size)
    if array.ndim == 0:
        raise ValueError('the array is one number: save a loss an example (reduction="none")')
    if array.size not in (0, max(array.shape)):
        raise ValueError(
            f"the array has shape {array.shape}: save one loss an example, as a vector, "
            "or pass --column with a number from 1 for a matrix in an .npy file"
        )
    return array.ravel()


@contextmanager
def _intact(fault: str = "the file is cut off or damaged") -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, zlib, NumPy and Arrow each have their own
        if "allow_pickle" in str(error):
            raise ValueError(
                "an array holds Python objects, and loading those could run code: "
                "save it with .astype(float), or pass --column with another"
            ) from error
        raise ValueError(f"{fault} ({error}): save it again") from error
