"""Risks as reductions of a batch's losses, and weights for groups that are learned online."""

import math
from collections.abc import Callable
from itertools import count
from typing import Any, Self
from weakref import WeakValueDictionary

import torch
import torch.distributed as dist
from torch import Tensor

from drotheory import arrays
from drotheory.train.device import is_capturing
from drotheory.train.losses.batch_loss import BatchLoss, no_groups_by_position
from drotheory.train.shards import Shard
from drotheory.weights import Risk, Spectral, robust_loss, worst_case_weights
from drotheory.weights.scalars import real_number, whole_number

#: By a key that is never reused, since an operator takes only tensors and numbers.
_RISKS: WeakValueDictionary[int, Risk] = WeakValueDictionary()
_KEYS = count()


class RobustLoss(BatchLoss):
    """The risk of a batch of any size. Its gradient is the worst-case weights.

    A `mask` has the losses' shape, whatever that is. False leaves an entry out, even a NaN, and the
    rest are one batch. If none is left, the result is 0. Pass 0s and 1s by name, as `mask=`.

    With `groups`, an integer label for each loss or each row, a loss stands for its group's mean in
    this batch. A NaN or ±inf that is not masked gives NaN, which GradScaler skips.

    `distributed` is as for `WSGDLoss`: the processes' shards are weighed as one batch.

    `torch.compile` makes one graph for every batch size and risk, and its CUDA graphs leave the
    weighing out. A CUDA graph of your own keeps the risk that it was captured with, and needs a
    `Spectral` distortion to take tensors.

    >>> from drotheory import CVaR
    >>> losses = torch.tensor([4.0, 1.0, 3.0, 2.0])
    >>> RobustLoss(CVaR(0.5))(losses)
    tensor(3.5000)
    >>> RobustLoss(CVaR(0))(losses, groups=torch.tensor([7, 7, 7, 9]), mask=losses > 1)
    tensor(3.5000)
    """

    def __init__(
        self, risk: Risk, *, distributed: "bool | dist.ProcessGroup | None" = None
    ) -> None:
        super().__init__(distributed)
        self.risk = risk

    @property
    def risk(self) -> Risk:
        """It may be replaced between steps, as a schedule would."""
        return self._risk

    @risk.setter
    def risk(self, risk: Risk) -> None:
        if not isinstance(risk, Risk):
            raise ValueError(
                f"risk is {risk!r}; pass one that suits a batch of any size, such as CVaR(alpha), "
                "ChiSquare(rho) or KL(rho)."
            )
        _RISKS[key := next(_KEYS)] = risk
        # A tensor is an input of a compiled graph, where a number would be a constant in it.
        self._risk, self._key = risk, torch.tensor(key, device="cpu")

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self.risk = self._risk

    def extra_repr(self) -> str:
        return repr(self.risk)

    @no_groups_by_position
    def forward(
        self, losses: Tensor, mask: Tensor | None = None, groups: Tensor | None = None
    ) -> Tensor:
        whole, value, p, _ = self._weighed(losses, mask, groups)
        risk: Tensor = value + (p * (whole - whole.detach())).sum()
        if not torch.compiler.is_compiling() and self.risk._curved:  # which has no second backward
            risk = risk + _curvature_guard(whole, self.risk)
        return risk

    @no_groups_by_position
    def weights(
        self, losses: Tensor, mask: Tensor | None = None, groups: Tensor | None = None
    ) -> Tensor:
        """The worst-case weights, in the losses' shape."""
        _, _, p, shard = self._weighed(losses, mask, groups)
        return (p if shard is None else shard.own(p)).reshape(losses.shape)

    def _weighed(
        self, losses: Tensor, mask: Tensor | None, groups: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor, Shard | None]:
        """The whole batch, its risk and weights, and this process's part of it."""
        whole, kept, shard = self._whole(losses, mask)
        labels = None if groups is None else _labels(groups, losses, shard)
        value, p = _weigh(whole.detach(), kept, labels, self._key)
        return whole, value, p, shard


def _curvature_guard(losses: Tensor, risk: Risk) -> Tensor:
    """A zero with no gradient, which refuses a second derivative."""

    def refuse(_: Tensor) -> Tensor:
        raise NotImplementedError(
            f"The weights of {risk!r} move with the losses, and that part of the second derivative "
            "is not computed; to hold them constant, use (loss.weights(losses) * losses).sum()."
        )

    zero: Tensor = arrays.map_rows(
        lambda x: x.new_zeros(x.shape[:-1]), losses, torch.zeros_like, refuse
    )
    return zero


# The tag keeps it out of the compiler's CUDA graphs, whose replays would not read the key.
@torch.library.custom_op("drotheory::weigh", mutates_args=(), tags=[torch.Tag.cudagraph_unsafe])
def _weigh(
    losses: Tensor, kept: Tensor | None, groups: Tensor | None, key: Tensor
) -> tuple[Tensor, Tensor]:
    """The risk and its weights. As an operator it is one node of a graph, at every batch size."""
    risk = _RISKS[int(key)]
    if arrays.on_host(losses) and not arrays.are_finite(losses):
        return losses.new_full((), math.nan), torch.full_like(losses, math.nan)
    if kept is None and isinstance(risk, Spectral) and is_capturing(losses.device):
        # Its weights for a size are uploaded and cached, and a graph would outlive the cache.
        kept = torch.ones_like(losses, dtype=torch.bool)
    # With nothing kept, all are weighed and the result is dropped: asking would stall a device.
    options: dict[str, Any] = {
        "sample_weight": None if kept is None else kept | ~kept.any(),
        "groups": groups,
    }
    p = worst_case_weights(losses, risk, **options)
    value = (p * losses).sum() if risk.coherent else robust_loss(losses, risk, **options)
    return value, p if kept is None else p * kept


@_weigh.register_fake
def _shapes(
    losses: Tensor, kept: Tensor | None, groups: Tensor | None, key: Tensor
) -> tuple[Tensor, Tensor]:
    return losses.new_empty(()), torch.empty_like(losses)


class GroupDROLoss(BatchLoss):
    """The groups' mean losses, under weights that climb towards the worst group.

    This is Sagawa, Koh, Hashimoto and Liang's online method. Each training call multiplies a
    group's weight by exp(step_size · its mean loss). Groups that are not in the batch keep their
    weights, and those that are share out what they held. The result is Σ weight · mean, over them.

    `groups` numbers each loss or row from 0 to n_groups − 1. The weights are in `state_dict`, and
    stand still in evaluation mode, without gradients, and for a batch with a NaN or ±inf. `mask`
    and `distributed` are as for `RobustLoss`.

    Counting an absent group's loss as 0 would starve a rare group, and so would scaling the others'
    weights up to 1.

    >>> loss = GroupDROLoss(3, step_size=math.log(3))
    >>> loss(torch.tensor([1.0, 2.0]), groups=torch.tensor([0, 2])), loss.group_weights
    (tensor(1.1667), tensor([0.1667, 0.3333, 0.5000]))
    """

    log_weights: Tensor

    def __init__(
        self,
        n_groups: int,
        step_size: float = 0.01,
        *,
        distributed: "bool | dist.ProcessGroup | None" = None,
    ) -> None:
        super().__init__(distributed)
        self.n_groups = whole_number(n_groups, "n_groups")
        self.step_size = float(real_number(step_size, "step_size"))
        if not 0 <= self.step_size < math.inf:
            raise ValueError(f"step_size is {step_size}; pass a finite number that is at least 0.")
        wide = torch.promote_types(torch.get_default_dtype(), torch.float32)
        self.register_buffer("log_weights", torch.zeros(self.n_groups, dtype=wide))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """A cast to 16 bits spares the weights, whose small steps would be lost in it."""
        before = self.log_weights
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        if self.log_weights.element_size() < 4:
            self.log_weights = before.to(self.log_weights.device)
        return self

    @property
    def group_weights(self) -> Tensor:
        return self.log_weights.softmax(0)

    def extra_repr(self) -> str:
        return f"n_groups={self.n_groups}, step_size={self.step_size}"

    @no_groups_by_position
    def forward(self, losses: Tensor, mask: Tensor | None = None, groups: Any = None) -> Tensor:
        if groups is None:
            raise ValueError("GroupDROLoss needs each loss's group; call it with groups=labels.")
        whole, kept, shard = self._whole(losses, mask)
        labels = _labels(groups, losses, shard)
        labels = self._checked(labels if kept is None else labels * kept)
        zeros = whole.new_zeros(self.n_groups)
        counts = zeros.index_add(
            0, labels, torch.ones_like(whole) if kept is None else kept.to(whole)
        )
        means, absent = zeros.index_add(0, labels, whole) / counts.clamp(min=1), counts == 0
        logs = self.log_weights.to(whole)
        if self.training and torch.is_grad_enabled():
            present = logs.masked_fill(absent, -math.inf)
            raised = present + self.step_size * means.detach()
            raised = raised - raised.logsumexp(0) + present.logsumexp(0)
            logs = raised.where(~absent & means.isfinite().all(), logs)
            self.log_weights.copy_(logs)
        # Were the weights scaled up to sum to 1 over those present, a group that is in a tenth of
        # the batches could never get more than a tenth of the gradient.
        return (logs.softmax(0) * means).sum()

    def _checked(self, labels: Tensor) -> Tensor:
        if arrays.on_host(labels) and not torch.compiler.is_compiling():
            stray = labels[(labels < 0) | (labels >= self.n_groups)]
            if len(stray):
                raise ValueError(
                    f"groups holds {int(stray[0])}, but n_groups is {self.n_groups}; "
                    f"number them from 0 to {self.n_groups - 1}."
                )
        return labels


def _labels(groups: Any, losses: Tensor, shard: Shard | None) -> Tensor:
    """The whole batch's labels, one for each loss."""
    try:
        labels = torch.as_tensor(groups, device=losses.device)
    except (TypeError, ValueError) as error:
        raise ValueError(f"groups is not a tensor of integers ({error}); number them.") from error
    if labels.is_floating_point() and labels.numel():
        raise ValueError("groups holds floats; pass integer labels, as in groups.long().")
    if labels.shape == losses.shape[:1] and losses.ndim > 1:
        labels = labels.reshape(-1, *[1] * (losses.ndim - 1)).expand(losses.shape)
    if labels.numel() != losses.numel() or labels.shape[:1] != losses.shape[:1]:
        raise ValueError(
            f"groups has shape {tuple(labels.shape)} and the losses {tuple(losses.shape)}; "
            "pass one label for each loss, or for each row."
        )
    labels = labels.reshape(-1).long()
    return labels if shard is None else shard.whole(labels)
