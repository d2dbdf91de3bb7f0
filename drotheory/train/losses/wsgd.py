"""Algorithm 1, weighted SGD, as a reduction of per-example losses."""

import math
import warnings
from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

import torch
import torch.distributed as dist
from torch import Tensor

from drotheory.train.losses.batch_loss import BatchLoss, no_groups_by_position
from drotheory.train.losses.draws import Draws
from drotheory.train.shards import Shard
from drotheory.weights.generators import lightness
from drotheory.weights.scalars import Number, real_number

Generator: TypeAlias = Callable[[Tensor, float, float], Tensor]

_DENOMINATOR = 2**32  # times a batch size, this fits the int64 of compiled code


class WSGDLoss(BatchLoss):
    """Σ wᵢℓᵢ / W over a batch of B losses, with the weights w held constant and W = Σ wᵢ.

    "G1" gives weight r to the ⌈qB⌉ smallest losses and 1 to the others. "G2" gives r to ⌈qB⌉ chosen
    at random, from `seed`. A function `generator(losses, q, r)` returns w itself.

    A `mask` has the losses' shape, whatever that is. False leaves an entry out, even a NaN, and the
    rest are one batch. If none is left, the result is 0. Pass 0s and 1s by name, as `mask=`.

    A batch so short that rounding qB up leaves W ≤ 0 gets its plain mean.

    Once torch.distributed is initialised, losses that need a gradient are this process's shard of
    the batch, and every process must call. Each gets the whole batch's value, with a gradient that
    DistributedDataParallel averages to the right one. `distributed=False` keeps to the losses
    given, as for evaluation on one rank. True, or a process group, always joins the shards.
    Losses that need no gradient are refused until one of these is chosen.

    Without a mask the losses have shape (B,) or (B, 1). Losses that tie across the cut share their
    weights, and rounding in q does not move it: 0.07 of 100 is 7. With r = 1 or q = 0 the result is
    `losses.mean()`, to the bit in float32 and float64. Shorter floats are summed and returned in
    float32. A NaN gives NaN. r may be negative if r > 1 − 1/q.

    Your own generator gets detached losses, and need not normalise. Its W is never read by the
    host: W = 0 gives the mean, and W < 0 follows the formula. G2 hashes its seed and a counter, and
    leaves global generators alone. Both are in `state_dict`, and each call that draws, `weights`
    included, advances the counter. Across processes the first rank's weights are used, so save its
    state.

    A call never waits for the device, and compiles with `fullgraph=True`. A change of batch size
    compiles one more graph for the other sizes. Warm up before a CUDA capture, since G2's counter
    moves to the device in the first call. A call that joins shards waits once, to learn their
    sizes, and so can be neither captured nor compiled whole. Shards may be uneven or empty.

    >>> WSGDLoss(q=0.5, r=0)(torch.tensor([4.0, 1.0, 3.0, 2.0]))
    tensor(3.5000)
    >>> padded = torch.tensor([[4.0, 1.0, 3.0], [2.0, 0.0, 0.0]])
    >>> WSGDLoss(q=0.5, r=0)(padded, mask=padded > 0)
    tensor(3.5000)
    """

    def __init__(
        self,
        q: Number,
        r: Number,
        generator: str | Generator = "G1",
        *,
        seed: int = 0,
        distributed: "bool | dist.ProcessGroup | None" = None,
    ) -> None:
        super().__init__(distributed)
        self._q, self._r = float(real_number(q, "q")), float(real_number(r, "r"))
        if not 0 <= self._q <= 1:
            raise ValueError(f"q is {q}, but it is a share of the batch; pass 0 <= q <= 1.")
        if not math.isfinite(self._r):
            raise ValueError(f"r is {r}; pass a finite weight.")
        # As ratios of ints, so that a compiled graph can do its sums on a symbolic batch size.
        self._q_ratio = _ratio(self._q).as_integer_ratio()
        self._r_ratio = _ratio(self._r).as_integer_ratio()
        if not callable(generator):
            _require_known(generator)
            _require_positive_normaliser(self._q, self._r)
        self.generator = generator
        self.draws = Draws(seed) if generator == "G2" else None

    @property
    def q(self) -> float:
        return self._q

    @property
    def r(self) -> float:
        return self._r

    def extra_repr(self) -> str:
        return f"q={self.q}, r={self.r}, generator={self.generator!r}"

    @no_groups_by_position
    def forward(self, losses: Tensor, mask: Tensor | None = None) -> Tensor:
        losses, kept, shard = self._whole(losses, mask)
        p = _agreed(self._weights(losses.detach(), kept), shard)
        return losses.mean() if p is None else (p * losses).sum()

    @no_groups_by_position
    def weights(self, losses: Tensor, mask: Tensor | None = None) -> Tensor:
        """The w/W that a call would give, in the losses' shape. It takes one of G₂'s draws."""
        whole, kept, shard = self._whole(losses, mask)
        p = _agreed(self._weights(whole.detach(), kept), shard)
        p = torch.ones_like(whole) / whole.shape[0] if p is None else p
        return (p if shard is None else shard.own(p)).reshape(losses.shape)

    def _weights(self, losses: Tensor, kept: Tensor | None) -> Tensor | None:
        """w/W, or None for the plain mean, which then is SGD's to the bit."""
        if kept is not None:
            return self._masked_weights(losses, kept)
        B = losses.shape[0]
        if callable(self.generator):
            return _normalised(_generated(self.generator(losses, self._q, self._r), losses))
        numerator, denominator = self._q_ratio
        s = (numerator * B + denominator - 1) // denominator
        if self._r_ratio == (1, 1) or numerator == 0 or s == B or not self._is_normalisable(B, s):
            return None
        keys = losses if self.draws is None else self.draws(B, losses.device)
        light = lightness(keys, s, losses.new_ones(()))
        w: Tensor = self._r * light + (1 - light)
        return w / w.sum()

    def _masked_weights(self, losses: Tensor, kept: Tensor) -> Tensor:
        """Here B is a tensor, so that no shape depends on the mask and the host never waits."""
        if callable(self.generator):  # it must see the kept losses alone
            p = self._weights(losses[kept], None) if kept.any() else None
            return torch.zeros_like(losses).masked_scatter(kept, losses[:0] if p is None else p)
        B, (numerator, denominator) = kept.sum(), self._q_ratio
        s = (numerator * B + denominator - 1) // denominator
        keys = losses if self.draws is None else self.draws(losses.shape[0], losses.device)
        light = _masked_lightness(keys, kept, s, losses.new_ones(()))
        if self._r <= 0:
            numerator, denominator = self._r_ratio
            light = light * (s * numerator + (B - s) * denominator > 0)  # or else the plain mean
        w = (self._r * light + (1 - light)) * kept
        return w / torch.where(B == 0, 1, w.sum())

    def _is_normalisable(self, B: int, s: int) -> bool:
        numerator, denominator = self._r_ratio
        if numerator >= 0 or s * numerator + (B - s) * denominator > 0:
            return True
        if not torch.compiler.is_compiling():
            warnings.warn(
                f"A batch of {B} has W = {s} * {self._r} + {B - s} <= 0, so it gets its plain "
                "mean. If that is your usual batch size, raise r or lower q.",
                stacklevel=2,
            )
        return False


def require_weighted(B: int, q: float, r: float) -> None:
    """For a run whose batches all have B examples, and so must not all get their plain mean."""
    _require_positive_normaliser(q, r)
    s = math.ceil(_ratio(q) * B)
    if s < B and s * _ratio(r) + B - s <= 0:
        raise ValueError(
            f"with q = {q} and r = {r}, a batch of {B} has W = {s} * {r} + {B - s} <= 0, so every "
            "step would be SGD's; raise r, lower q or change the batch size"
        )


def _ratio(x: float) -> Fraction:
    """The simple fraction that x stands for, such as 1/10 for 1 - 0.9. Only 0 gives 0."""
    simple = Fraction(x).limit_denominator(_DENOMINATOR)
    return simple or Fraction((x > 0) - (x < 0), _DENOMINATOR)


def _require_known(generator: object) -> None:
    if generator not in ("G1", "G2"):
        raise ValueError(
            f'generator is {generator!r}; pass "G1", "G2" or a function of (losses, q, r).'
        )


def _require_positive_normaliser(q: float, r: float) -> None:
    if _ratio(q) * (1 - _ratio(r)) >= 1:
        raise ValueError(
            f"With q = {q} and r = {r}, the weights of every batch sum to W <= 0, so they cannot "
            f"be normalised without changing their signs; pass r > 1 - 1/q = {1 - 1 / q:g}."
        )


def _masked_lightness(keys: Tensor, kept: Tensor, s: Tensor, one: Tensor) -> Tensor:
    """The chance that each kept key is among the s smallest kept, if ties are broken at random."""
    last = math.inf if keys.is_floating_point() else torch.iinfo(keys.dtype).max
    cut = keys.masked_fill(~kept, last).sort().values.gather(0, (s - 1).clamp(min=0)[None])
    below, tied = (keys < cut) & kept, (keys == cut) & kept
    return below + tied * (one * (s - below.sum()) / tied.sum().clamp(min=1))


def _agreed(p: Tensor | None, shard: Shard | None) -> Tensor | None:
    """The first process's weights, since seeds and a generator's own draws may differ by rank."""
    if p is not None and shard is not None:
        dist.broadcast(p, group=shard.group, group_src=0)
    return p


def _generated(w: Tensor, losses: Tensor) -> Tensor:
    if not isinstance(w, Tensor) or w.shape != losses.shape:
        found = f"shape {tuple(w.shape)}" if isinstance(w, Tensor) else f"a {type(w).__name__}"
        raise ValueError(
            f"The generator returned {found}; "
            f"return a tensor of shape {tuple(losses.shape)}, one weight for each loss."
        )
    return w.detach().to(losses)


def _normalised(w: Tensor) -> Tensor:
    """w/W, or equal weights if W = 0. Raising an error would make the host wait for W."""
    w = torch.where(w.sum() == 0, 1, w)
    return w / w.sum()
