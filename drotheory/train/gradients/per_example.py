"""Per-example gradients of any model, a chunk of examples at a time.

The model is given each example as a batch of its own, so nothing is assumed about what it does with
the batch axis. vmap runs many such batches at once where it can, and a loop does where it cannot.
"""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, compress, groupby
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from drotheory.train.gradients.blocks import Block, Dense, Unused
from drotheory.train.gradients.factors import Recording, factored
from drotheory.train.gradients.loaders import Batch, Loader, joined
from drotheory.train.gradients.objective import Loss, Objective, Transform, gradients

Blocks: TypeAlias = dict[str, Block]

_HOST_BYTES, _HOST_EXAMPLES = 2**26, 1024  # limits on a chunk: larger ones were no faster
_DEVICE_BYTES, _DEVICE_EXAMPLES = 2**31, 4096


@contextmanager
def per_example_gradients(
    model: nn.Module,
    loss: Loss,
    inputs: Any,
    targets: Any = None,
    *,
    transform: Transform | None = None,
    chunk_size: int | None = None,
) -> Iterator[Iterator[Blocks]]:
    """Gives the chunks in order. Each maps the name of every trainable parameter to its block.

    The model is in evaluation mode until the `with` statement ends.

    >>> model = nn.Linear(1, 1, bias=False)
    >>> x = torch.tensor([[1.0], [2.0], [3.0]])
    >>> with per_example_gradients(model, torch.mul, x, x, chunk_size=2) as chunks:
    ...     [chunk["weight"].dense().flatten().tolist() for chunk in chunks]
    [[1.0, 4.0], [9.0]]
    """
    objective = Objective(model, loss, transform, chunk_size)
    with objective.reading(Loader(inputs, targets)) as batches:
        yield gradient_chunks(objective, batches)


@dataclass(frozen=True)
class _Plan:
    """Which weights are factored, their probes, what is unused, and an example's bytes."""

    weights: list[str]
    probes: list[Tensor]
    unused: set[str]
    size: int


def gradient_chunks(objective: Objective, batches: Iterable[Batch]) -> Iterator[Blocks]:
    """As `per_example_gradients`, while the objective is reading."""
    plans: dict[Hashable, _Plan | None] = {}
    loops = not objective.mode.is_mappable  # or once vmap has refused

    def attempt(work: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal loops
        try:
            return None if loops else work(objective, *arguments)
        except torch.OutOfMemoryError:
            raise
        except Exception:  # a fault of the model's own comes again in the loop
            loops = True
            return None

    written_out = 2 * sum(p.nbytes for p in objective.theta.values())
    for kind, run in groupby(batches, lambda batch: batch.kind):
        first = next(run)
        if kind not in plans:
            plans[kind] = attempt(_plan, objective.placed(first[:1]))
        plan = plans[kind]
        n = objective.chunk_size or _fitting(plan.size if plan else written_out, objective.device)
        for chunk in _resized(chain([first], run), n):
            if blocks := attempt(_vectorised, plan, objective.placed(chunk)):
                yield blocks
                del blocks  # or two chunks would be held while the next is computed
            else:
                few = objective.chunk_size or _fitting(written_out, objective.device)
                yield from (_looped(objective, objective.placed(x)) for x in chunk.split(few))


def _resized(batches: Iterable[Batch], n: int) -> Iterator[Batch]:
    """The same examples, n at a time."""
    held: list[Batch] = []
    for batch in batches:
        held.append(batch)
        if (count := sum(map(len, held))) >= n:
            whole, rest = joined(held), count % n
            yield from whole[: count - rest].split(n)
            held = [whole[count - rest :]] if rest else []
    if held:
        yield joined(held)


def _fitting(size: int, device: torch.device) -> int:
    """How many examples of `size` bytes to take at a time."""
    on_host = device.type == "cpu"
    budget, most = (_HOST_BYTES, _HOST_EXAMPLES) if on_host else (_DEVICE_BYTES, _DEVICE_EXAMPLES)
    if device.type == "cuda":
        # The driver counts torch's cache as used, though it is there to be used again.
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        budget = min(budget, (torch.cuda.mem_get_info(device)[0] + cached) // 4)
    return max(1, min(budget // max(size, 1), most))


def _plan(objective: Objective, example: Batch) -> _Plan:
    """Learn from one example what holds for all of its shape, as it does if vmap can run the model.

    Recording cuts a weight off from autograd, so one that still gets a gradient has another use.
    """
    theta = {name: p.detach().requires_grad_() for name, p in objective.theta.items()}
    saved: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        saved[tensor.untyped_storage().data_ptr()] = tensor.nbytes
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda t: t), Recording(theta) as recording:
        value = objective.at(theta, example)
    found = gradients(value, [*theta.values(), *objective.theta.values(), *recording.probes])
    reached, d = [g is not None for g in found], len(theta)
    if any(reached[d : 2 * d]):
        raise RuntimeError("A parameter is reached by a reference that cannot be replaced.")
    for p in theta.values():
        saved.pop(p.untyped_storage().data_ptr(), None)

    sizes = {name: p.nbytes for name, p in theta.items()}
    only_multiplied = set(theta) - set(compress(theta, reached))
    unused = only_multiplied - {
        product.name for product in compress(recording.products, reached[2 * d :])
    }
    factor_sizes = {
        name: _factor_bytes(recording, name, theta[name])
        for name, p in objective.theta.items()
        if name in only_multiplied - unused and not _hooks(p)
    }
    smaller = {name: size for name, size in factor_sizes.items() if size < sizes[name]}
    uses = zip(recording.products, recording.probes, strict=True)
    probes = [probe.detach() for product, probe in uses if product.name in smaller]
    size = sum(t.nbytes for t in example.tensors) + sum(saved.values())
    size += sum(size for name, size in (sizes | smaller).items() if name not in unused)
    return _Plan(list(smaller), probes, unused, size)


def _factor_bytes(recording: Recording, name: str, weight: Tensor) -> int:
    uses = zip(recording.products, recording.probes, strict=True)
    outputs = sum(probe.numel() for product, probe in uses if product.name == name)
    T = outputs // len(weight)
    return T * (len(weight) + weight[0].numel()) * weight.element_size()


def _vectorised(objective: Objective, plan: _Plan, chunk: Batch) -> Blocks:
    others = {name: p.detach() for name, p in objective.theta.items()}
    weights = {name: others.pop(name) for name in plan.weights}
    fixed = weights | {name: others.pop(name) for name in plan.unused}
    products = []

    def gradient(tensors: list[Tensor]) -> Any:
        def value(others: dict[str, Tensor], probes: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            # A copy, since vjp refuses changes in place to what comes from outside.
            example = Batch([t.clone()[None] for t in tensors], chunk.nests)
            with Recording(weights, probes) as recording:
                result = objective.at(others | fixed, example)
            products.extend(recording.products)
            return result, recording.inputs

        result, pull_back, *inputs = torch.func.vjp(value, others, plan.probes, has_aux=True)
        # Unlike torch.func.grad, this frees the graph as it goes and builds no second one.
        return *pull_back(torch.ones_like(result), retain_graph=False, create_graph=False), *inputs

    def block(name: str, p: Tensor) -> Block:
        if name in plan.unused:
            return Unused(len(chunk), p.detach())
        if name in weights:
            return factored(products, inputs, deltas, name, p)
        return Dense(_hooked(p, dense[name].detach()))

    if others or weights:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "There is a performance drop")
            dense, deltas, inputs = torch.vmap(gradient, randomness="different")(chunk.tensors)
    return {name: block(name, p) for name, p in objective.theta.items()}


def _hooks(parameter: Tensor) -> list[Callable[[Tensor], Tensor | None]]:
    return list((parameter._backward_hooks or {}).values())


def _hooked(parameter: Tensor, rows: Tensor) -> Tensor:
    """Each example's gradient after the parameter's hooks, which only autograd's own pass calls."""
    for hook in _hooks(parameter):
        copies = [row.clone() for row in rows]  # a hook may work in place, and rows may be views
        rows = torch.stack([row if (new := hook(row)) is None else new for row in copies])
    return rows


def _looped(objective: Objective, chunk: Batch) -> Blocks:
    theta, n = objective.theta, len(chunk)
    values: dict[str, Tensor] = {}
    for i, example in enumerate(chunk.split(1)):
        found = gradients(objective(example)[0], list(theta.values()))
        for (name, p), g in zip(theta.items(), found, strict=True):
            if g is not None:
                if name not in values:
                    values[name] = p.new_zeros((n, *p.shape))
                values[name][i] = g.to_dense()
    return {
        name: Dense(values[name]) if name in values else Unused(n, p.detach())
        for name, p in theta.items()
    }
