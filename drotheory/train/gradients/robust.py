"""Holland and Ikeda's robust gradient, for any torch model and optimiser."""

from collections.abc import Callable
from itertools import compress
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from drotheory.heavytails import robust_mean
from drotheory.train.gradients.blocks import Unused
from drotheory.train.gradients.loaders import Batch, Loader
from drotheory.train.gradients.objective import Loss, Objective, Transform
from drotheory.train.gradients.per_example import Blocks, gradient_chunks
from drotheory.train.shards import Shard

#: Examples × parameters. An estimator needs every example's value of a coordinate at once.
MOST_ENTRIES = 2**31


def robust_backward(
    model: nn.Module,
    loss: Loss,
    inputs: Any,
    targets: Any,
    *,
    estimator: Callable[[Tensor], Tensor] = robust_mean,
    transform: Transform | None = None,
    chunk_size: int | None = None,
) -> None:
    """Add a robust mean of the examples' gradients to each `.grad`, as `backward` adds the mean.

    `estimator` takes the n × d gradients of one parameter and gives d values. The other arguments
    are those of `gradient_statistics`, but the model always runs in evaluation mode.

    If the model is a DistributedDataParallel, the examples are this process's shard of the batch.
    Every process must call, and each gets the robust mean over the whole batch.

    The estimator sees one parameter at a time, so a geometric median is taken parameter by
    parameter. Examples × parameters may be at most 2³¹, over the whole batch. A parameter that no
    loss depends on keeps a `.grad` of None. `register_hook` acts on each example's gradient, and
    `register_post_accumulate_grad_hook` on the result. TF32 follows your setting.

    For a GradScaler, pass `lambda out, y: scaler.scale(loss(out, y))`. An overflow then reaches
    `.grad`, and a fixed `scale` sees the scaled gradients. NaN from the examples raises ValueError,
    and changes no `.grad`.

    >>> model, x = nn.Linear(1, 1, bias=False), torch.tensor([[1.0], [2.0], [900.0]])
    >>> median = lambda gradients: gradients.median(0).values
    >>> robust_backward(model, torch.mul, x, torch.ones(3, 1), estimator=median)
    >>> model.weight.grad
    tensor([[2.]])
    """
    objective, batch = Objective(model, loss, transform, chunk_size), Batch.of(inputs, targets)
    theta, shard = objective.theta, _shard(model, len(batch), objective.device)
    n = shard.total if shard else len(batch)
    _require_room(n, sum(p.numel() for p in theta.values()))
    chunks: list[Blocks] = []
    if len(batch) or not n:  # a shard may be empty, and the whole batch may not
        with objective.reading(Loader([(inputs, targets)])) as batches:
            chunks = list(gradient_chunks(objective, batches))
    is_used = [any(not isinstance(chunk[name], Unused) for chunk in chunks) for name in theta]
    has_nan = any(bool(t.isnan().any()) for t in batch.tensors)
    if shard:
        flags = torch.tensor([*is_used, has_nan], dtype=torch.int32, device=objective.device)
        dist.all_reduce(flags, group=shard.group)
        *is_used, has_nan = flags.bool().tolist()
    estimates = {}
    for name in compress(theta, is_used):
        # One parameter at a time, so that factored gradients are never all written out.
        rows = _rows(chunks, name, theta[name])
        estimates[name] = _estimate(estimator, shard.whole(rows) if shard else rows, name, has_nan)
    for name, estimate in estimates.items():  # only now, so that an error leaves every .grad alone
        _accumulate(theta[name], estimate)


def _shard(model: nn.Module, n: int, device: torch.device) -> Shard | None:
    modules = model.modules()  # torch.compile may be around it
    parallel = next(
        (m for m in modules if isinstance(m, nn.parallel.DistributedDataParallel)), None
    )
    if parallel is None:
        return None
    return Shard.of(torch.empty(n, device=device), parallel.process_group)


def _rows(chunks: list[Blocks], name: str, parameter: Tensor) -> Tensor:
    """n × d, in one type on every process: float32 at least."""
    d, wide = parameter.numel(), torch.promote_types(parameter.dtype, torch.float32)
    parts = [chunk.pop(name).dense().reshape(-1, d).to(wide) for chunk in chunks]
    return torch.cat([parameter.new_empty((0, d), dtype=wide), *parts])


def _estimate(
    estimator: Callable[[Tensor], Tensor], gradients: Tensor, name: str, has_nan: bool
) -> Tensor:
    if not has_nan and not gradients.isfinite().all():
        # An overflow. It must reach .grad, for a GradScaler to skip the step and lower its scale.
        return gradients.mean(0)
    try:
        estimate = torch.as_tensor(estimator(gradients)).detach()
    except ValueError as error:
        raise ValueError(f"In the examples' gradients of {name!r}: {error}") from error
    if estimate.shape != gradients.shape[1:]:
        raise ValueError(
            f"The estimator gave shape {tuple(estimate.shape)} for gradients of shape "
            f"{tuple(gradients.shape)}; reduce axis 0, which is the examples."
        )
    return estimate


def _accumulate(parameter: Tensor, estimate: Tensor) -> None:
    step = torch.empty_like(parameter).copy_(estimate.reshape(parameter.shape))
    parameter.grad = step if parameter.grad is None else step.add_(parameter.grad)
    with torch.no_grad():  # as in `backward`
        for hook in list((parameter._post_accumulate_grad_hooks or {}).values()):
            hook(parameter)


def _require_room(n: int, d: int) -> None:
    if n * d > MOST_ENTRIES:
        raise ValueError(
            f"{n:,} examples × {d:,} parameters is more than {MOST_ENTRIES:,} gradient entries; "
            "use a smaller batch, or freeze some layers."
        )
