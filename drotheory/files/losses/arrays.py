"""Losses in files whose columns have types: .npy, .npz, Parquet and JSON Lines. No pickle."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from drotheory.files.losses import cells, records
from drotheory.files.losses.examples import Rows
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

    def load(place: int) -> Any:
        column = [each.get(names[place]) for each in objects]
        with suppress(pa.ArrowException, OverflowError):
            return pa.chunked_array([column])
        return _text(column)

    return _from_columns(names, load, options)


def _object(number: int, line: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    with _intact(f"this is not JSON Lines, with an object a line: see line {number}"):
        for key, x in json.loads(line).items():
            flat |= {f"{key}.{k}": x[k] for k in x} if isinstance(x, dict) else {key: x}
    return flat


def _from_columns(names: Sequence[str], load: Callable[[int], Any], options: Options) -> Rows:
    """`load` gives a column, as NumPy's or as Arrow's."""

    def sample(place: int) -> list[str]:
        if isinstance(column := load(place), np.ndarray):
            return [*map(str, column.flat[:1000])] if column.ndim else []
        return ["" if cell is None else str(cell) for cell in column[:1000].to_pylist()]

    rows = Rows(names, sample, options)
    rows.values = _floats(column := load(rows.loss))
    if getattr(column, "null_count", 0):
        empty = np.flatnonzero(column.is_null()).tolist()
        if not options.skip_empty:
            raise ValueError(f"row {empty[0] + 1}: {records.EMPTY}")
        rows.skipped["rows with an empty loss"] = empty
    if rows.weight is not None:
        rows.weights = _beside(rows, _floats(load(rows.weight)))
    rows.ids = [i for i in rows.ids if getattr(load(i), "ndim", 1)]  # one number names a run
    rows.texts = {i: [] for i in [*rows.groups, *rows.where, *rows.ids]}
    # A table may have been saved with its margins. pandas writes their labels first or last.
    ends = set() if isinstance(column, np.ndarray) else {0, len(names) - 1} - {rows.loss}
    for place in {*rows.texts, *ends}:
        labels, start = load(place), 0
        if place in rows.texts or ("string" in str(labels.type) and not labels.type.num_fields):
            for chunk in _beside(rows, _text(labels)).chunks:
                rows.add_text(place, chunk.fill_null("") if chunk.null_count else chunk, start)
                start += len(chunk)
    return rows


def _beside(rows: Rows, column: Any) -> Any:
    if len(column) != (m := len(rows.values)):
        raise ValueError(f"there are {m:,} losses, but {len(column):,} beside them")
    return column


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


def _floats(column: Any) -> NDArray[np.float64]:
    """The column's numbers, with NaN for Arrow's nulls."""
    if not isinstance(column, np.ndarray):
        if str(column.type).startswith("decimal"):  # the direct cast may miss the nearest float
            column = column.cast("string").cast("float64")
        column = column.cast("float64") if str(column.type) in ("bool", "null") else column
    if (array := _vector(np.asarray(column))).dtype.kind not in "biuf" and array.size:
        cell = next((x for x in map(str, array) if not cells.is_number(x)), str(array[0]))
        raise ValueError(f"{cell[:40]!r} is stored as text or the like: save real numbers")
    with np.errstate(over="ignore"):
        return array.astype(float, copy=False)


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
