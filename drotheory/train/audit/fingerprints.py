"""Hashes that are equal for one example, however its two loaders store and batch it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from drotheory.train.gradients.loaders import Batch

Keys = NDArray[np.int64]
Place = tuple[str, ...]

_ROWS = 256


class Fingerprints:
    """Only tensors that both loaders have are compared, and in the less precise of their types."""

    def __init__(self, train: Batch, test: list[Batch]) -> None:
        ours = leaves(train[:_ROWS])
        theirs = [leaves(part) for batch in test for part in batch.split(_ROWS)]
        self.types: dict[Place, torch.dtype] = {}
        self.padding: dict[Place, float] = {}
        for place in sorted(set(ours).intersection(*theirs)):
            self.types[place] = dtype = _coarser(ours[place], theirs[0][place])
            self.padding[place] = _padding(_rows(x[place], dtype) for x in (ours, *theirs))

    def __call__(self, batch: Batch) -> Keys:
        """Examples × 3: of the whole example, and of its inputs' even and odd entries."""
        return np.array([key for part in batch.split(_ROWS) for key in self._keys(part)], np.int64)

    def _keys(self, batch: Batch) -> Iterator[tuple[int, ...]]:
        parts: list[list[list[bytes]]] = [[], [], []]
        whole, even, odd = parts
        found = [(place, t) for place, t in sorted(leaves(batch).items()) if place in self.types]
        for k, (place, tensor) in enumerate(found):
            rows, padding = _rows(tensor, self.types[place]), self.padding[place]
            whole.append(_unpadded(rows, padding))
            if place[0] == "0":  # an input. They alternate, as each may be a single column
                even.append(_unpadded(rows[:, k % 2 :: 2], padding))
                odd.append(_unpadded(rows[:, 1 - k % 2 :: 2], padding))
        for i in range(len(batch)):
            yield tuple(hash(tuple(rows[i] for rows in part)) for part in parts)


def _unpadded(rows: Tensor, padding: float) -> list[bytes]:
    """Rows of one length stay distinct, whatever value was taken for padding."""
    trailing = _last_run(rows == padding).tolist() if rows.shape[1] else [0] * len(rows)
    return [row[: len(row) - n].tobytes() for row, n in zip(rows.numpy(), trailing, strict=True)]


def leaves(batch: Batch) -> dict[Place, Tensor]:
    """By key or position, so that the order of a dict is of no account."""

    def walk(nest: Any, place: Place) -> Iterator[tuple[Place, Tensor]]:
        if isinstance(nest, Tensor):
            if nest.numel():
                yield place, nest
        elif nest is not None:
            for key, part in nest.items() if isinstance(nest, Mapping) else enumerate(nest):
                yield from walk(part, (*place, str(key)))

    return dict(walk(batch.pair(), ()))


def _padding(parts: Iterable[Tensor]) -> float:
    """The value that is most often repeated at the end of a row that holds others too."""
    runs: Counter[float] = Counter({0: 0})
    for rows in parts:
        lengths = _last_run(rows == rows[:, -1:])
        for value, n in zip(rows[:, -1].tolist(), lengths.tolist(), strict=True):
            if 1 < n < rows.shape[1]:
                runs[value] += n - 1
    return runs.most_common(1)[0][0]


def _last_run(found: Tensor) -> Tensor:
    """How many Trues end each row."""
    first = (~found).flip(1).byte().argmax(1)
    return first.where(~found.all(1), found.shape[1])


def _coarser(*tensors: Tensor) -> torch.dtype:
    types = [t.dtype.to_real() for t in tensors if t.is_floating_point() or t.is_complex()]
    return max(types, key=lambda dtype: torch.finfo(dtype).eps, default=torch.int64)


def _rows(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """One row of numbers for each example, in which equal numbers have equal bytes."""
    dense = tensor.to_dense()
    rows = (torch.view_as_real(dense) if dense.is_complex() else dense).reshape(len(dense), -1)
    rows = rows.cpu().to(dtype)
    if not dtype.is_floating_point:
        return rows
    wide = rows if dtype == torch.float64 else rows.float()
    return wide.nan_to_num(torch.inf) + 0.0  # −0 becomes 0, and every NaN one value
