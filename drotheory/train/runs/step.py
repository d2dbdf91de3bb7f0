"""One update of SGD or WSGD. It never waits for the device, and changes its state in place."""

from collections.abc import Callable, Mapping
from types import FunctionType

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.sgd import sgd

from drotheory import arrays
from drotheory.train.device import precision
from drotheory.train.losses.wsgd import WSGDLoss
from drotheory.train.runs.batch_norm import synchronised
from drotheory.train.runs.batches import Normaliser
from drotheory.train.settings import Settings
from drotheory.train.shards import Shard


class _Mean(nn.Module):
    def forward(self, losses: Tensor) -> Tensor:
        return losses.mean()


def criterion(settings: Settings) -> nn.Module:
    """It is given the losses of the whole batch, however many processes computed them."""
    if settings.wsgd is None:
        return _Mean()
    return WSGDLoss(*settings.wsgd, settings.generator, seed=settings.seed, distributed=False)


def _replicated(model: nn.Module, shard: Shard) -> nn.Module:
    device = next(model.parameters()).device
    return DistributedDataParallel(
        synchronised(model, shard.group),
        device_ids=[device] if device.type == "cuda" else None,
        process_group=shard.group,
    )


def _losses(
    network: nn.Module, normalise: Normaliser, device: torch.device, dtype: torch.dtype
) -> Callable[[Tensor, Tensor], Tensor]:
    """Not a method: a step that held its own would be a cycle, and outlive its run on the GPU."""
    half = dtype == torch.bfloat16

    def losses(inputs: Tensor, labels: Tensor) -> Tensor:
        # Autocast's cache of cast weights does not go with graph capture.
        with torch.autocast(device.type, torch.bfloat16, enabled=half, cache_enabled=False):
            logits = network(normalise(inputs))
        return nn.functional.cross_entropy(logits.float(), labels, reduction="none")

    return losses


def _compiled(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Tensor, Tensor], Tensor]:
    """With code of its own: after eight graphs for one piece of code, torch stops compiling."""
    code, scope = function.__code__.replace(), function.__globals__
    return torch.compile(FunctionType(code, scope, closure=function.__closure__), dynamic=False)


class Step:
    """A captured graph holds addresses, so no tensor here is ever replaced, only written to."""

    def __init__(
        self,
        model: nn.Module,
        criterion: nn.Module,
        normalise: Normaliser,
        settings: Settings,
        *,
        compile: bool,
        shard: Shard | None = None,
    ) -> None:
        self.model, self.settings = model, settings
        self.parameters: list[Tensor] = list(model.parameters())
        self.device = self.parameters[0].device
        self.dtype = precision(self.device, settings.precision)
        self.criterion, self.shard = criterion, shard
        network = model if shard is None else _replicated(model, shard)
        # Starting from zero gives the same first step as torch's, with no special case to capture.
        self.velocities = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.rate = torch.tensor(settings.learning_rate, dtype=torch.float32, device=self.device)
        self.objective_sum = self.rate.new_zeros((), dtype=arrays.widest_type(self.rate))
        losses = _losses(network, normalise, self.device, self.dtype)
        self.losses = _compiled(losses) if compile else losses

    def _all_losses(self, inputs: Tensor, labels: Tensor) -> Tensor:
        if (shard := self.shard) is None:
            return self.losses(inputs, labels)
        return shard.whole(self.losses(shard.own(inputs), shard.own(labels)))

    def __call__(self, inputs: Tensor, labels: Tensor) -> None:
        objective = self.criterion(self._all_losses(inputs, labels))
        objective.backward()
        with torch.no_grad():
            self.objective_sum += objective
            self._descend()

    def _descend(self) -> None:
        sgd(
            self.parameters,
            [parameter.grad for parameter in self.parameters],  # type: ignore[misc]
            list(self.velocities),
            fused=True,
            lr=self.rate,  # type: ignore[arg-type]  # a tensor, so that a graph sees it change
            momentum=self.settings.momentum,
            weight_decay=self.settings.weight_decay,
            dampening=0,
            nesterov=False,
            maximize=False,
        )
        for parameter in self.parameters:
            parameter.grad = None

    def _tensors(self) -> dict[str, Tensor]:
        return {
            **self.model.state_dict(prefix="model."),
            **self.criterion.state_dict(prefix="criterion."),
            **{f"velocity.{i}": velocity for i, velocity in enumerate(self.velocities)},
        }

    def state(self) -> dict[str, Tensor]:
        """A copy, on the host, of all that later steps depend on."""
        return {name: tensor.to("cpu", copy=True) for name, tensor in self._tensors().items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        own = self._tensors()
        if {name: t.shape for name, t in own.items()} != {n: t.shape for n, t in state.items()}:
            raise ValueError("its tensors are those of another model or method")
        for name, tensor in own.items():
            tensor.copy_(state[name])
