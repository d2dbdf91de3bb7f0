"""What every reduction of a batch's losses shares: masks, and joining the processes' shards."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import torch
import torch.distributed as dist
from torch import Tensor, nn

from drotheory import arrays
from drotheory.train.shards import Shard

Method = TypeVar("Method", bound=Callable[..., Tensor])


def no_groups_by_position(method: Method) -> Method:
    """Refuse numbers in the mask's place: labels would pass for a mask, and group 0 be left out.

    It goes by their type, so it is the same for every batch, on every device and when compiled.
    """

    @wraps(method)
    def checked(self: nn.Module, *given: Any, **named: Any) -> Tensor:
        is_alone = len(given) == 2 and given[1] is not None and named.get("groups") is None
        if is_alone and not _holds_bools(given[1]):
            raise ValueError(
                "The second argument is a mask, and this one does not hold bools; pass 0s and 1s "
                "by name, as mask=. Pass groups to RobustLoss or GroupDROLoss as groups=labels."
            )
        return method(self, *given, **named)

    return cast(Method, checked)


def _holds_bools(mask: Any) -> bool:
    try:
        return torch.as_tensor(mask).dtype == torch.bool
    except (TypeError, ValueError):  # as for names
        return False


class BatchLoss(nn.Module):
    def __init__(self, distributed: "bool | dist.ProcessGroup | None") -> None:
        super().__init__()
        if not (distributed is None or isinstance(distributed, bool | dist.ProcessGroup)):
            raise ValueError(
                f"distributed is {distributed!r}; pass True, False, None, "
                "or a process group that this process belongs to."
            )
        self.distributed = distributed

    def _whole(
        self, losses: Tensor, mask: Tensor | None
    ) -> tuple[Tensor, Tensor | None, Shard | None]:
        """The whole batch's losses and mask, and the place of these among them if a shard."""
        (losses, kept), shard = pooled(losses, mask), None
        if (group := self._group(losses)) is not None:
            shard = _shard(losses, kept, group, type(self).__name__)
            losses, kept = shard.whole(losses), shard.whole_mask(kept, losses)
        if losses.shape[0] == 0:
            raise _shape_error(losses)
        return losses, kept, shard

    def _group(self, losses: Tensor) -> "dist.ProcessGroup | None":
        if self.distributed is False or not (dist.is_available() and dist.is_initialized()):
            return None
        group = dist.group.WORLD if self.distributed in (None, True) else self.distributed
        if dist.get_world_size(group) == 1:
            return None
        if self.distributed is None and not (losses.requires_grad and torch.is_grad_enabled()):
            # Evaluation may run on one rank, where joining would hang, or on all, where this
            # process's value is not the batch's.
            raise ValueError(
                f"These losses need no gradient, so {type(self).__name__} cannot tell whether the "
                "other processes call it too; pass distributed=True to join every process's "
                "losses, or distributed=False to weigh this one's alone."
            )
        return group


def _shard(losses: Tensor, kept: Tensor | None, group: "dist.ProcessGroup", name: str) -> Shard:
    try:
        return Shard.of(losses, group, masked=kept is not None)
    except RuntimeError as error:
        error.add_note(
            f"{name} waited for the other processes' losses. To use it on one rank alone, "
            "pass distributed=False."
        )
        raise


def pooled(losses: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """The losses as a vector in float32 at least, with 0 where left out, and which are kept."""
    if not isinstance(losses, Tensor):
        raise ValueError(f"The losses are a {type(losses).__name__}; pass a torch tensor.")
    if losses.ndim == 0:
        raise ValueError(
            "The loss is a scalar, but one loss is needed for each example; "
            'compute it with reduction="none".'
        )
    vector = losses.reshape(-1).to(torch.promote_types(losses.dtype, torch.float32))
    if mask is not None:
        kept = _flat_mask(mask, losses)
        return torch.where(kept, vector, 0), kept
    if losses.numel() != losses.shape[0]:
        raise _shape_error(losses)
    return vector, None


def _flat_mask(mask: Tensor, losses: Tensor) -> Tensor:
    mask = torch.as_tensor(mask, device=losses.device)
    if mask.shape != losses.shape:
        raise ValueError(
            f"The mask has shape {tuple(mask.shape)} and the losses {tuple(losses.shape)}; "
            "pass one True or False for each loss."
        )
    if mask.is_floating_point():
        raise ValueError(
            "The mask holds floats, which could be weights or an additive mask; "
            "pass True for each loss to keep, as in mask.bool()."
        )
    if mask.dtype != torch.bool and not torch.compiler.is_compiling() and arrays.on_host(mask):
        stray = mask[(mask != 0) & (mask != 1)]
        if len(stray):
            raise ValueError(
                f"The mask holds {int(stray[0])}; pass True or 1 for each loss to keep, "
                "as in labels != -100, and pass groups as groups=."
            )
    return mask.reshape(-1).bool()


def _shape_error(losses: Tensor) -> ValueError:
    return ValueError(
        f"The losses have shape {tuple(losses.shape)}; pass one loss for each example of a "
        "batch that is not empty. losses.flatten(1).mean(1) joins several into one, "
        "and with a mask every kept entry is an example."
    )
