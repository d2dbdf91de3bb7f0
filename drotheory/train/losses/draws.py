"""Random orders for G₂, from a counter that lives on the device.

A torch.Generator breaks a compiled graph, and differs between devices. Hashing a counter is integer
arithmetic alone: it compiles, advances when a CUDA graph is replayed, and is the same everywhere.
"""

import numpy as np
import torch
from torch import Tensor, nn

_WORD = 2**32 - 1


class Draws(nn.Module):
    """Each call gives n distinct keys, whose order is a new pseudo-random permutation."""

    key: Tensor
    count: Tensor

    def __init__(self, seed: int) -> None:
        super().__init__()
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise ValueError(f"seed is {seed!r}; pass an int that is at least 0.")
        key = int(np.random.SeedSequence(seed).generate_state(1)[0])
        self.register_buffer("key", torch.tensor(key))
        self.register_buffer("count", torch.tensor(0))

    def forward(self, n: int, device: torch.device) -> Tensor:
        if self.count.device != device:  # few people think of moving a loss to their device
            self.key, self.count = self.key.to(device), self.count.to(device)
        start = _mix(self.count) ^ self.key
        self.count.add_(1)
        return _mix(start + torch.arange(n, device=device))


def _mix(x: Tensor) -> Tensor:
    """A bijection of 32-bit words. The multipliers, from Hash Prospector, cannot overflow int64."""
    x = x & _WORD
    x = (x ^ (x >> 16)) * 0x21F0AAAD & _WORD
    x = (x ^ (x >> 15)) * 0x735A2D97 & _WORD
    return x ^ (x >> 15)
