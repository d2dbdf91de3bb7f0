"""Sums of sketched gradients by group, which say how far the noise scale can be trusted."""

import numpy as np
import torch
from torch import Tensor

from drotheory.simulate.noise_scale import GROUPS, Groups, groups_of
from drotheory.train.gradients.blocks import Dense, Factored, widest
from drotheory.train.gradients.per_example import Blocks

#: A parameter's gradient is folded into a square of this side, or into as many entries.
_SIDE = 32


class Sketches:
    """Folding with random signs keeps inner products on average, and can be done on factors."""

    def __init__(self) -> None:
        self._rng, self._generator = np.random.default_rng(0), torch.Generator().manual_seed(0)
        self._signs: dict[tuple[str, int], Tensor] = {}
        self._sums: dict[str, Tensor] = {}
        self._groups = np.empty(0, np.int64)
        self._squares: list[Tensor] = []

    def add(self, chunk: Blocks) -> None:
        n = len(next(iter(chunk.values())))
        groups = groups_of(len(self._groups), n, self._rng)
        self._groups = np.append(self._groups, groups)
        norms, index = [], torch.from_numpy(groups)
        for name, block in chunk.items():
            if isinstance(block, Dense | Factored):
                x = self._sketch(name, block)
                if name not in self._sums:
                    self._sums[name] = x.new_zeros(GROUPS, x.shape[1])
                index = index.to(x.device)
                self._sums[name].index_add_(0, index, x)
                norms.append(torch.linalg.vector_norm(x, dim=1))
        squares = widest(torch.stack(norms)).square().sum(0) if norms else torch.zeros(n)
        self._squares.append(squares)

    def groups(self) -> Groups:
        sizes = np.bincount(self._groups).astype(float)
        squares = torch.cat([x.cpu().double() for x in self._squares]).numpy()
        gram = np.zeros((len(sizes), len(sizes)))
        for sums in self._sums.values():
            rows = sums[: len(sizes)].cpu().double()
            gram += (rows @ rows.T).numpy()
        return Groups(sizes, np.bincount(self._groups, squares).astype(float), gram)

    def _sketch(self, name: str, block: Dense | Factored) -> Tensor:
        if isinstance(block, Dense):
            x = block.values
            x = x.reshape(len(x), x.shape[1] if x.ndim > 1 else 1, x.shape[2:].numel())
            rows, columns = _sides(*x.shape[1:])
            return self._fold(self._fold(x, (name, 1), columns).mT, (name, 0), rows).flatten(1)
        rows, columns = _sides(block.delta.shape[-1], block.a.shape[-1])
        a, delta = self._fold(block.a, (name, 1), columns), self._fold(block.delta, (name, 0), rows)
        return (a.mT @ delta).flatten(1)

    def _fold(self, x: Tensor, key: tuple[str, int], width: int) -> Tensor:
        """The last axis, brought to that width."""
        x, length = x.to(torch.promote_types(x.dtype, torch.float32)), x.shape[-1]
        if length <= width:
            return x
        if key not in self._signs:
            bits = torch.randint(2, (length,), generator=self._generator, dtype=x.dtype)
            self._signs[key] = (2 * bits - 1).to(x.device)
        signed, rest = x * self._signs[key], length % width
        folded = signed[..., rest:].reshape(*x.shape[:-1], -1, width).sum(-2)
        folded[..., :rest] += signed[..., :rest]
        return folded


def _sides(rows: int, columns: int) -> tuple[int, int]:
    rows = max(min(rows, max(_SIDE, _SIDE**2 // max(columns, 1))), 1)
    return rows, _SIDE**2 // rows
