"""The data set that every reader returns."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_CHUNK = 2**20  # values widened to float64 at a time


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs are N x C x H x W: uint8 for images, else float32. Labels (int64) index `classes`.

    `notes` says what the reader decided or passed over. Show them to the user.

    Feature vectors are N × 1 × 1 × F. `mean` and `std` are those of each channel or feature of the
    training inputs, and a constant one has `std` 1. `fingerprint` is the SHA-256 of the arrays and
    class names, so a folder and its archive have the same one.
    """

    train_inputs: Array
    train_labels: NDArray[np.int64]
    test_inputs: Array
    test_labels: NDArray[np.int64]
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, int, int]:
        """The (channels, height, width) of one input."""
        _, channels, height, width = self.train_inputs.shape
        return channels, height, width

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the arrays and class names, whichever file or format they came from."""
        arrays = (self.train_inputs, self.train_labels, self.test_inputs, self.test_labels)
        layout = [(array.dtype.name, array.shape) for array in arrays]
        digest = hashlib.sha256(json.dumps([self.classes, layout]).encode())
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    @property
    def mean(self) -> NDArray[np.float32]:
        """Of each channel or feature of the training inputs, in their own units."""
        return self._moments[0].astype(np.float32)

    @property
    def std(self) -> NDArray[np.float32]:
        """In the units of `mean`. A constant one gets 1, so that dividing is safe."""
        std = self._moments[1].astype(np.float32)
        return np.where(std > 0, std, np.float32(1))

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        inputs = self.train_inputs
        if self.shape[:2] == (1, 1):  # features: under one scale, the largest would drown the rest
            inputs = inputs.reshape(len(inputs), -1, 1, 1)
        count = inputs.size // inputs.shape[1]
        mean = inputs.sum(axis=(0, 2, 3), dtype=np.float64) / count
        squares = np.zeros_like(mean)
        for chunk in np.array_split(inputs, inputs.size // _CHUNK + 1):
            centred = chunk - mean[:, None, None]
            squares += np.einsum("nchw,nchw->c", centred, centred)
        return mean, np.sqrt(squares / count)
