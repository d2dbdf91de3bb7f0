"""Batch normalisation by the statistics of the whole batch, when each process holds a shard."""

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn


def synchronised(model: nn.Module, group: "dist.ProcessGroup") -> nn.Module:
    """The model with its layers swapped. The parameters and the state dict stay the same."""
    if next(model.parameters()).is_cuda:
        converted: nn.Module = nn.SyncBatchNorm.convert_sync_batchnorm(model, group)  # type: ignore[no-untyped-call]
        return converted
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.BatchNorm2d):
                parent.add_module(name, _HostBatchNorm(child, group))
    return model


class _HostBatchNorm(nn.BatchNorm2d):
    """torch's SyncBatchNorm refuses CPU tensors. This serves our models' layers, all default."""

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor
    momentum: float

    def __init__(self, layer: nn.BatchNorm2d, group: "dist.ProcessGroup") -> None:
        super().__init__(layer.num_features, layer.eps, layer.momentum)
        self.weight, self.bias, self.group = layer.weight, layer.bias, group
        self.load_state_dict(layer.state_dict())

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return super().forward(x)
        n = int(self._summed(torch.tensor(x.numel() // self.num_features)))
        if n < 2:
            raise ValueError("batch normalisation needs more than 1 value: raise --batch-size")
        mean = self._summed(x.sum((0, 2, 3))) / n
        centred = x - mean.view(-1, 1, 1)
        squares = self._summed(centred.square().sum((0, 2, 3)))
        with torch.no_grad():
            self.running_mean.lerp_(mean, self.momentum)
            self.running_var.lerp_(squares / (n - 1), self.momentum)
            self.num_batches_tracked += 1
        scale = self.weight * (squares / n + self.eps).rsqrt()
        return torch.addcmul(self.bias.view(-1, 1, 1), centred, scale.view(-1, 1, 1))

    def _summed(self, x: Tensor) -> Tensor:
        total: Tensor = _Summed.apply(x, self.group)  # type: ignore[no-untyped-call]
        return total


class _Summed(torch.autograd.Function):
    """The sum over the processes. Each one uses it, so its gradient is a sum over them too."""

    @staticmethod
    def forward(context: Any, x: Tensor, group: "dist.ProcessGroup") -> Tensor:
        context.group = group
        total = x.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Summed.apply(gradient, context.group), None  # type: ignore[no-untyped-call]
