"""The gradients of n examples with respect to one parameter, written out or as two factors."""

from dataclasses import dataclass
from typing import TypeAlias

import torch
from torch import Tensor

from drotheory.arrays import widest_type


@dataclass(frozen=True)
class Dense:
    """`values[i]` is the gradient of example i."""

    values: Tensor

    def __len__(self) -> int:
        return len(self.values)

    def dense(self) -> Tensor:
        return self.values

    def sum(self) -> Tensor:
        return _single(self.values).sum(0)

    def squared_norms(self) -> Tensor:
        return _squared_norms(_single(self.values))


@dataclass(frozen=True)
class Factored:
    """The gradient of example i is δᵢᵀaᵢ, for a weight that multiplies T vectors of each example.

    `a` is n × T × in and holds those vectors. `delta` is n × T × out and holds the gradients with
    respect to the products. When T is small, they are far smaller than δᵢᵀaᵢ.
    """

    a: Tensor
    delta: Tensor
    shape: torch.Size

    def __len__(self) -> int:
        return len(self.a)

    def dense(self) -> Tensor:
        return (_single(self.delta).mT @ _single(self.a)).reshape(-1, *self.shape)

    def sum(self) -> Tensor:
        a, delta = _single(self.a).flatten(0, 1), _single(self.delta).flatten(0, 1)
        return (delta.T @ a).reshape(self.shape)

    def squared_norms(self) -> Tensor:
        a, delta = _single(self.a), _single(self.delta)
        if a.shape[1] == 1:
            return _squared_norms(a) * _squared_norms(delta)
        # ‖δᵀa‖² = ⟨aaᵀ, δδᵀ⟩, which rounding can take below 0 when the T terms cancel.
        return ((a @ a.mT) * (delta @ delta.mT)).sum((1, 2)).clamp(min=0)


@dataclass(frozen=True)
class Unused:
    """None of the n losses depends on the parameter, so `backward` would leave it no gradient."""

    n: int
    parameter: Tensor

    def __len__(self) -> int:
        return self.n

    def dense(self) -> Tensor:
        return self.parameter.new_zeros(()).expand(self.n, *self.parameter.shape)

    def sum(self) -> Tensor:
        return _single(torch.zeros_like(self.parameter))

    def squared_norms(self) -> Tensor:
        return _single(self.parameter.new_zeros(self.n))


Block: TypeAlias = Dense | Factored | Unused


def widest(x: Tensor) -> Tensor:
    """float64 wherever there is one, on a GPU too: it takes only one addition a chunk."""
    return x.to(widest_type(x))


def _single(x: Tensor) -> Tensor:
    """x in float32 at least."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _squared_norms(x: Tensor) -> Tensor:
    rows = x.reshape(len(x), -1)
    if rows.shape[1] > 2**16:  # vector_norm needs no copy, but its rounding grows with the length
        return rows.square().sum(1)
    return torch.square(torch.linalg.vector_norm(rows, dim=1))
