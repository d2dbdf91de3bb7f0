"""Data that stays on the device, and is shuffled and augmented there a whole epoch at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from drotheory.train.settings import Settings


class Examples(NamedTuple):
    inputs: Tensor
    labels: Tensor


def resident(inputs: NDArray[np.generic], labels: ArrayLike, device: torch.device) -> Examples:
    """A copy on the device. Bytes stay bytes, a quarter of the memory of normalised images."""
    return Examples(
        torch.tensor(inputs, device=device), torch.tensor(labels, dtype=torch.int64, device=device)
    )


class Normaliser:
    """From stored pixels to what the model sees."""

    def __init__(self, mean: ArrayLike, std: ArrayLike, device: torch.device) -> None:
        self.mean = torch.tensor(mean, dtype=torch.float32, device=device).view(-1, 1, 1)
        self.std = torch.tensor(std, dtype=torch.float32, device=device).view(-1, 1, 1)

    def __call__(self, inputs: Tensor) -> Tensor:
        if inputs.shape[-3] < len(self.mean):  # one for each feature
            return (inputs - self.mean.view(-1)) / self.std.view(-1)
        return (inputs - self.mean) / self.std


def draws(m: int, pad: int, seed: int, epoch: int) -> NDArray[np.int64]:
    """Four rows: the order of the examples, each crop's top and left, and whether to flip it.

    They are drawn on the host from the seed and the epoch alone, so that they are the same for
    every method and device, and resuming needs no random state.
    """
    rng = np.random.default_rng([seed, epoch])
    order, flips = rng.permutation(m), rng.integers(2, size=m)
    return np.stack([order, *rng.integers(2 * pad + 1, size=(2, m)), flips])


def augmented(data: Examples, settings: Settings, epoch: int) -> Examples:
    """An epoch's examples in order, padded with zeros, cropped and flipped, channels last."""
    m, _, height, width = data.inputs.shape
    drawn = torch.from_numpy(draws(m, settings.pad, settings.seed, epoch))
    order, top, left, flips = drawn.to(data.inputs.device)
    if settings.pad:
        padded = torch.nn.functional.pad(data.inputs, (settings.pad,) * 4)
        # A view of every possible crop, so that one gather both shuffles and crops.
        crops = padded.unfold(2, height, 1).unfold(3, width, 1).permute(0, 2, 3, 1, 4, 5)
        inputs = crops[order, top, left]
    else:
        inputs = data.inputs[order]
    if settings.flip:
        inputs = torch.where(flips.bool().view(-1, 1, 1, 1), inputs.flip(3), inputs)
    return Examples(inputs.contiguous(memory_format=torch.channels_last), data.labels[order])


def full_batches(data: Examples, size: int) -> Iterator[Examples]:
    """A short last batch is left out: it would weigh the losses by another v(q, r)."""
    for start in range(0, len(data.labels) - size + 1, size):
        yield Examples(data.inputs[start : start + size], data.labels[start : start + size])
