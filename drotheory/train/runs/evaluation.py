"""Measuring a model on unaugmented data, in evaluation mode and float32."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from drotheory import arrays
from drotheory.train.device import full_float32
from drotheory.train.runs.batches import Examples, Normaliser
from drotheory.weights import LpBall, robust_loss

#: Input values in a pass: 1,024 CIFAR images keep a GPU busy, and 64 stay in a CPU's cache.
DEVICE_CHUNK, HOST_CHUNK = 3 * 2**20, 3 * 2**16


class Outcomes(NamedTuple):
    """For each example, in the data's order: its cross-entropy, and whether its class is right."""

    losses: NDArray[np.float32]
    correct: NDArray[np.bool_]


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """In float64 if the device has it: in float32 a fitted network's losses round to zero."""
    wide = logits.to(arrays.widest_type(logits))
    return nn.functional.cross_entropy(wide, labels, reduction="none")


@torch.no_grad()
@full_float32()
def evaluate(model: nn.Module, data: Examples, normalise: Normaliser) -> Outcomes:
    """Leaves the model in evaluation mode."""
    model.eval()
    values = HOST_CHUNK if arrays.on_host(data.inputs) else DEVICE_CHUNK
    size = max(values // data.inputs.shape[1:].numel(), 1)
    chunks = (
        x.contiguous(memory_format=torch.channels_last) for x in torch.split(data.inputs, size)
    )
    logits = torch.cat([model(normalise(chunk)) for chunk in chunks])
    losses = cross_entropy(logits, data.labels).float()
    return Outcomes(losses.cpu().numpy(), (logits.argmax(1) == data.labels).cpu().numpy())


def summary(split: str, outcomes: Outcomes) -> dict[str, float]:
    """The mean loss, the accuracy, and Table 1's two robust losses."""
    losses = outcomes.losses.astype(np.float64)
    return {
        f"{split}_loss": float(losses.mean()),
        f"{split}_accuracy": float(outcomes.correct.mean()),
        f"{split}_l2_ball": float(robust_loss(losses, LpBall(len(losses), 2))),
        f"{split}_linf_ball": float(robust_loss(losses, LpBall(len(losses), np.inf))),
    }
