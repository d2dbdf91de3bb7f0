"""The generators that a pass is known to draw from: the global ones, and the modules' own."""

import pickle
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch
from torch import nn

from drotheory.train.snapshots import RandomState


class Generators:
    """A module's own are those that it has as attributes."""

    def __init__(self, model: nn.Module) -> None:
        held = [x for module in model.modules() for x in vars(module).values()]
        self._torch = [x for x in held if isinstance(x, torch.Generator)]
        self._numpy = [x.bit_generator for x in held if isinstance(x, np.random.Generator)]
        self._legacy = [x for x in held if isinstance(x, np.random.RandomState)]
        self._python = [x for x in held if type(x) is random.Random]

    @contextmanager
    def replayed(self) -> Iterator[None]:
        """Put them back afterwards, so that what follows draws the same numbers."""
        with ExitStack() as stack:
            stack.callback(RandomState().restore)
            for generator in self._torch:
                stack.callback(generator.set_state, generator.get_state())
            for bits in self._numpy:
                stack.callback(setattr, bits, "state", bits.state)
            for legacy in self._legacy:
                stack.callback(legacy.set_state, legacy.get_state(legacy=False))
            for python in self._python:
                stack.callback(python.setstate, python.getstate())
            yield

    def host_state(self) -> bytes:
        """That of Python's and NumPy's."""
        return self._on_host(RandomState())

    def state(self) -> list[bytes]:
        shared = RandomState()
        states = shared.host, *shared.devices, *(g.get_state() for g in self._torch)
        return [self._on_host(shared), *(state.numpy().tobytes() for state in states)]

    def _on_host(self, shared: RandomState) -> bytes:
        return pickle.dumps((shared.python, shared.numpy, self._numpy, self._legacy, self._python))
