"""The gradient of a whole batch's risk, from parts that fit in memory one at a time."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from copy import copy
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor

from drotheory import arrays
from drotheory.train.losses.replay import Modules
from drotheory.train.snapshots import RandomState

Part = TypeVar("Part")
#: A criterion's arguments, by position or by name. The losses come first.
Arguments: TypeAlias = dict[int | str, Tensor]


def accumulate(
    criterion: Callable[..., Tensor],
    losses_of: Callable[[Part], Tensor | Sequence[Any] | Mapping[str, Any]],
    parts: Iterable[Part],
) -> Tensor:
    """Add the gradient of `criterion(all the parts' losses)` to `.grad`, and return that value.

    `losses_of(part)` gives the part's losses, or the criterion's arguments for them: a tuple such
    as `(losses, mask)`, or a dict such as `{"losses": ..., "groups": ...}`. They are joined along
    the first axis. With a mask, the parts may be padded to different lengths.

    Each part is run twice, with the same random numbers, and only one part's graph exists at a
    time. The generators and the modules' buffers end as one pass over the parts would leave them.
    DistributedDataParallel averages the gradients once.

    - The random numbers are those of the global generators of torch, NumPy and Python. If other
      randomness or state makes the second pass's losses differ, in sum, by 1e-5 of their size (1%
      on a device), ValueError is raised and `.grad` is spoilt. That check is the one wait for a
      device.
    - Batch normalisation takes each part's own statistics, as in any accumulation.
    - `parts` is read once and kept, so leave its items on the host and move each in `losses_of`.
    - Put autocast around the call or inside `losses_of`. For a GradScaler, pass
      `lambda *x: scaler.scale(criterion(*x))`, and the value is scaled too.
    - Compile the model, not `losses_of`. A module that is called only from compiled code, or by
      `.forward`, would move its buffers twice.
    - Processes may have different numbers of parts, but each needs one, which may be empty.
      `static_graph=True` fails inside torch, as with any `no_sync`. FSDP and DeepSpeed are untried.

    >>> from drotheory import CVaR
    >>> from drotheory.train import RobustLoss
    >>> w, x = torch.ones((), requires_grad=True), torch.tensor([4.0, 1.0, 3.0, 2.0])
    >>> accumulate(RobustLoss(CVaR(0.5)), lambda part: w * part, x.split(1)), w.grad
    (tensor(3.5000), tensor(3.5000))
    """
    _require_usable(criterion, parts)

    def run(part: Part) -> Arguments:
        # A copy, since a batch's labels are often popped from it.
        return _arguments(losses_of(copy(part) if isinstance(part, MutableMapping) else part))

    # The first pass builds graphs too, and drops them. Without gradients torch may choose other
    # kernels, which draw other numbers.
    with torch.enable_grad(), Modules() as modules:
        with modules.rehearsal():
            seen = [(x, RandomState(), _detached(run(x))) for x in modules.unwatched(parts)]
        outputs = [output for _, _, output in seen]
        value, slopes = _differentiated(criterion, outputs)
        end, drifts = RandomState(), []
        try:
            for i, ((part, start, output), slope) in enumerate(zip(seen, slopes, strict=True)):
                start.restore()
                with modules.synchronising(i == len(seen) - 1):
                    drifts.append(_replayed(run(part)[0], output[0], slope))
        finally:
            end.restore()
    _require_same_losses(drifts)
    return value


def _require_usable(criterion: object, parts: object) -> None:
    if not callable(criterion):
        raise ValueError(
            f"criterion is {criterion!r}; pass a function of the losses, such as RobustLoss(risk)."
        )
    if isinstance(parts, Mapping):
        raise ValueError("parts is one dict; pass a list of them, with one for each part.")


def _arguments(output: object) -> Arguments:
    given: dict[Any, Any]
    if isinstance(output, Mapping):
        given = {0 if name == "losses" else name: x for name, x in output.items()}
    else:
        given = dict(enumerate(output if isinstance(output, tuple | list) else [output]))
    losses = given.get(0)
    if not isinstance(losses, Tensor) or losses.ndim == 0:
        raise ValueError(
            'losses_of must give a loss for each example, as reduction="none" does: a tensor, a '
            'tuple that starts with it, or a dict that has it under "losses".'
        )
    return {k: torch.as_tensor(x, device=losses.device) for k, x in given.items() if x is not None}


def _detached(arguments: Arguments) -> Arguments:
    if any(x.requires_grad for key, x in arguments.items() if key != 0):
        raise ValueError(
            "Only the losses are differentiated, but losses_of gave something else that needs a "
            "gradient; detach it, or stack it with the losses along a new last axis."
        )
    # Copies, since a view would keep all of the part's outputs alive.
    return {key: x.detach().clone() for key, x in arguments.items()}


def _differentiated(
    criterion: Callable[..., Tensor], outputs: list[Arguments]
) -> tuple[Tensor, list[Tensor | None]]:
    """The criterion's value on the whole batch, and its gradient in each part's losses."""
    _require_alike(outputs)
    leaves = [output[0].requires_grad_() for output in outputs]
    whole = {key: _joined([output[key] for output in outputs]) for key in outputs[0]}
    places = range(max(key for key in whole if isinstance(key, int)) + 1)
    named = {key: x for key, x in whole.items() if isinstance(key, str)}
    value = criterion(*map(whole.get, places), **named)
    if not (isinstance(value, Tensor) and value.numel() == 1 and value.requires_grad):
        raise ValueError(
            "The criterion must give a tensor that holds one number and can be differentiated, "
            "as RobustLoss(risk) does."
        )
    _backward(value, None)
    return value.detach(), [leaf.grad for leaf in leaves]


def _require_alike(outputs: list[Arguments]) -> None:
    if not outputs:
        raise ValueError("There are no parts; pass at least one, even if it holds no example.")
    if len({frozenset((key, x.ndim) for key, x in output.items()) for output in outputs}) > 1:
        raise ValueError(
            "losses_of must give the same arguments, with as many axes, for each part."
        )
    is_masked = any(key in outputs[0] for key in (1, "mask"))
    if not is_masked and len({output[0].shape[1:] for output in outputs}) > 1:
        raise ValueError(
            "The parts' losses differ in shape beyond the first axis; return (losses, mask) from "
            "losses_of, so that they can be padded."
        )
    for output in outputs:
        shape = output[0].shape
        if any(x.ndim == 0 or x.shape[: len(shape)] != shape[: x.ndim] for x in output.values()):
            raise ValueError(
                f"losses_of gave shapes {[tuple(x.shape) for x in output.values()]}; "
                "a mask or groups must have one entry for each loss, or for each row."
            )


def _joined(pieces: list[Tensor]) -> Tensor:
    """Along the first axis. The others are padded at their ends with 0, or False."""
    sizes = [max(axis) for axis in zip(*(x.shape for x in pieces), strict=True)]

    def padded(x: Tensor) -> Tensor:
        ends = [n for axis in range(x.ndim - 1, 0, -1) for n in (0, sizes[axis] - x.shape[axis])]
        return torch.nn.functional.pad(x, ends) if any(ends) else x

    return torch.cat([padded(x) for x in pieces])


def _backward(output: Tensor, slope: Tensor | None) -> None:
    """Outside any autocast, which would round the gradients of layers that were kept in float32."""
    with torch.autocast(output.device.type, enabled=False):
        torch.autograd.backward(output, slope)


def _replayed(losses: Tensor, first: Tensor, slope: Tensor | None) -> Tensor:
    """Take a part's backward pass. Gives how far its losses moved, and their size."""
    if losses.shape != first.shape:
        raise _unrepeatable()
    if losses.requires_grad:
        _backward(losses, torch.zeros_like(first) if slope is None else slope)
    elif losses.numel():
        raise ValueError(
            "A part's losses have no gradient; do not detach them, or compute them under no_grad."
        )
    before = first.detach().float()
    return torch.stack([losses.detach() - before, before]).abs().nan_to_num(0, 0).flatten(1).sum(1)


def _require_same_losses(drifts: list[Tensor]) -> None:
    """The one wait for a device, whose kernels may add in another order each time."""
    total = torch.stack(drifts).sum(0)
    moved, size = total.tolist()
    if moved > size * (1e-5 if arrays.on_host(total) else 1e-2):
        raise _unrepeatable()


def _unrepeatable() -> ValueError:
    return ValueError(
        "losses_of gave other losses when a part was run again, so .grad is now wrong. It must "
        "leave its part unchanged, keep state only in modules' buffers, and draw only from the "
        "global generators of torch, NumPy and Python. Make other draws while making the parts."
    )
