"""What a pass of a model may change, kept so that it can be put back."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


class RandomState:
    """The global generators of Python, NumPy and torch, on the host and on each device."""

    def __init__(self) -> None:
        self.python, self.numpy = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
        self.host, self.backend = torch.get_rng_state(), torch.get_device_module()
        # Asking would start CUDA in a program that keeps to the host.
        is_started = getattr(self.backend, "is_initialized", lambda: True)
        count = self.backend.device_count() if self.backend is not torch.cpu and is_started() else 0
        self.devices = [self.backend.get_rng_state(i) for i in range(count)]

    def restore(self) -> None:
        random.setstate(self.python)
        np.random.set_state(self.numpy)  # noqa: NPY002
        torch.set_rng_state(self.host)
        for i, state in enumerate(self.devices):
            self.backend.set_rng_state(state, i)


@contextmanager
def kept(held: dict[str, Any]) -> Iterator[None]:
    """Put a dict's items back afterwards, in their order."""
    originals = dict(held.items())
    try:
        yield
    finally:
        if list(held.keys()) != list(originals):  # TorchScript's buffers can only be assigned to
            held.clear()
        for name, original in originals.items():
            held[name] = original
