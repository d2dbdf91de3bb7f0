"""Each example as three short vectors, in one of which an altered copy of it lies near."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from drotheory.arrays import Array
from drotheory.train.audit.fingerprints import Fingerprints, Place, leaves
from drotheory.train.gradients.loaders import Batch

#: A sketch's length, the slots that tokens are hashed to, and the entries that are read at once.
_LENGTH, _SLOTS, _ENTRIES = 128, 4093, 2**21
#: Larger images are shrunk to this side.
_PIXELS = 48


class Sketches:
    """The views are the numbers as they are, as each side standardises them, and their pattern."""

    def __init__(
        self,
        train: Iterable[Batch],
        test: list[Batch],
        keys: Fingerprints,
        rng: np.random.Generator,
    ) -> None:
        self._keys = keys
        self._shapes = {
            place: _enclosing([_numbers(leaves(batch[:1])[place]).shape[1:] for batch in test])
            for place in keys.types
        }
        self._tokens = {
            place
            for place, tensor in leaves(test[0]).items()
            if tensor.dtype in (torch.int32, torch.int64) and keys.types.get(place) == torch.int64
        }
        self._width = sum(map(math.prod, self._shapes.values()))
        self._moments = [self._mean_and_spread(side) for side in (train, test)]
        # No column drowns the rest, and none that is nearly constant has its noise magnified.
        spread = np.maximum(*(spread for _, spread in self._moments))
        self._scale = np.maximum(spread, np.quantile(spread, 0.5, method="lower"))
        most = self._width + _SLOTS * len(self._shapes)
        self._signs = rng.choice([-1.0, 1.0], most)

    def __call__(self, batch: Batch, side: int) -> list[Array]:
        """A row for each example, in each view. The side is 0 for training, and 1 for the test."""
        (mean, spread), centre = self._moments[side], self._moments[1][0]
        found = []
        for arrays in self._arrays(batch):
            x = _side_by_side(arrays.values())
            pattern = _side_by_side(self._pattern(*item) for item in arrays.items())
            pattern /= np.linalg.norm(pattern, axis=1, keepdims=True) + 1e-300
            views = (x - centre) / self._scale, (x - mean) / spread, pattern
            found.append(list(map(self._folded, views)))
        return list(map(np.concatenate, zip(*found, strict=True)))

    def _arrays(self, batch: Batch) -> Iterator[dict[Place, Array]]:
        for part in batch.split(max(1, _ENTRIES // (self._width + _SLOTS))):
            # A tensor that this batch lacks, or that is empty in it, is all padding.
            found = dict.fromkeys(self._shapes, torch.empty(len(part), 0)) | leaves(part)
            yield {
                place: _fitted(_numbers(found[place]), shape, self._keys.padding[place])
                for place, shape in self._shapes.items()
            }

    def _mean_and_spread(self, batches: Iterable[Batch]) -> tuple[Array, Array]:
        n, origin, sums = 0, None, np.zeros((2, self._width))
        for x in (_side_by_side(part.values()) for b in batches for part in self._arrays(b)):
            origin = x[0].copy() if origin is None else origin
            x -= origin
            n, sums = n + len(x), sums + np.array([x.sum(0), (x * x).sum(0)])
        mean, square = sums / n
        return origin + mean, np.sqrt((square - mean**2).clip(1e-60))

    def _pattern(self, place: Place, x: Array) -> Array:
        """What a shift, a crop or a flip of the inputs leaves nearly as it was."""
        if place[0] != "0":  # a target
            return np.zeros((len(x), 1))
        return _words(x) if place in self._tokens else _spectrum(x)

    def _folded(self, x: Array) -> Array:
        """A count sketch, which keeps distances to about a tenth."""
        length = min(x.shape[1], _LENGTH)
        x = np.pad(x * self._signs[: x.shape[1]], [(0, 0), (0, -x.shape[1] % length)])
        return x.reshape(len(x), -1, length).sum(1).astype(np.float32)


def levelled(train: Array, test: Array) -> list[Array]:
    """Patterns, less each side's mean, and with the widest fifth of their directions narrowed.

    An augmentation acts most along those.
    """
    sides = [x - x.mean(0) for x in (train, test)]
    squares, directions = np.linalg.eigh(sum(x.T @ x for x in sides))
    most = np.quantile(squares[squares >= 1e-6 * squares[-1]], 0.8) + 1e-30
    return [x @ (directions * np.sqrt(most / squares.clip(most))) for x in sides]


def _numbers(tensor: Tensor) -> Array:
    dense = tensor.to_dense().cpu()
    real = torch.view_as_real(dense) if dense.is_complex() else dense
    if real.ndim == 4 and min(real.shape[2:]) > _PIXELS:
        real = torch.nn.functional.adaptive_avg_pool2d(real.float(), _PIXELS)
    return real.double().nan_to_num(0, 0, 0).clamp(-1e100, 1e100).numpy()


def _enclosing(shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
    if len(set(map(len, shapes))) > 1 or not shapes[0]:
        return (max(map(math.prod, shapes)),)
    return tuple(map(max, zip(*shapes, strict=True)))


def _fitted(x: Array, shape: tuple[int, ...], padding: float) -> Array:
    """Cut or padded to this shape, at the end of each axis."""
    if x.ndim != len(shape) + 1:
        return _fitted(x.reshape(len(x), x[0].size), (math.prod(shape),), padding).reshape(
            -1, *shape
        )
    fitted = np.full((len(x), *shape), padding if abs(padding) < 1e100 else 0, float)
    common = tuple(map(slice, np.minimum(x.shape, fitted.shape)))
    fitted[common] = x[common]
    return fitted


def _side_by_side(arrays: Iterable[Array]) -> Array:
    return np.hstack([x.reshape(len(x), -1) for x in arrays])


def _words(x: Array) -> Array:
    """Which tokens occur, and which pairs of neighbours."""
    tokens = (x.reshape(len(x), -1) % _SLOTS).astype(int)
    pairs = (tokens[:, 1:] + 1031 * tokens[:, :-1] + 2047) % _SLOTS
    found = np.zeros((len(x), _SLOTS))
    np.put_along_axis(found, np.hstack([tokens, pairs]), 1, 1)
    return found


def _spectrum(x: Array) -> Array:
    """The power at each frequency, whatever its signs, and whatever the brightness and contrast."""
    axes = tuple(range(1, x.ndim))
    # Crops and turns change the edges most, so a window fades them.
    window = math.prod(np.ix_(*(np.hanning(n + 2)[1:-1] for n in x.shape[1:])))
    level = (x * window).mean(axes, keepdims=True) / np.mean(window)
    power = abs(np.fft.fftn((x - level) * window, axes=axes)) ** 2
    for axis in axes:
        k = np.arange(x.shape[axis] // 2 + 1)
        power = power.take(k, axis) + power.take(-k, axis)
    return (power / (power.mean(axes, keepdims=True) + 1e-300)) ** 0.25
