"""Theorem 1's two quantities for a torch model, without holding G."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass, field
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from drotheory.simulate.noise_scale import Groups, NoiseScale, noise_scale, squared_update
from drotheory.train.device import full_float32
from drotheory.train.gradients.blocks import widest
from drotheory.train.gradients.loaders import Batch, Loader
from drotheory.train.gradients.modes import modes_of
from drotheory.train.gradients.objective import Loss, Objective, Transform
from drotheory.train.gradients.per_example import gradient_chunks
from drotheory.train.gradients.real_batches import Sampler
from drotheory.train.gradients.sketches import Sketches
from drotheory.weights.scalars import whole_number

#: A noisy model's examples are passed until there are this many gradients, but at most this often.
_ENOUGH, _MOST_PASSES = 1024, 32

_COUPLED = (
    "In training mode an example's loss depends on its batch, as with batch normalisation, so "
    "Theorem 1 does not apply to the real step. The predictions and the noise scale use the "
    "running statistics; sampled_squared_updates takes the real step. "
    "Pass training=False to have both in evaluation mode."
)
_SHARED = (
    "A batch's examples share noise, as with LayerDrop, so Theorem 1 does not apply to the real "
    "step. The predictions and the noise scale are for each example by itself, with its own "
    "draws and any running statistics; sampled_squared_updates takes the real step."
)


class _Extras(NamedTuple):
    groups: Groups | None = None
    is_noisy: bool = False
    is_coupled: bool = False
    sampler: Sampler | None = None


@dataclass(frozen=True)
class GradientStatistics:
    """What Theorem 1 needs of the gradients g₁, …, g_m, whose mean is ḡ.

    If they are noisy, its two quantities are means over the noise.
    """

    m: int
    mean_squared_norm: float  # tr(GᵀG)/m
    squared_norm_of_mean: float  # ‖ḡ‖²
    squared_norms: Tensor = field(repr=False, compare=False)  # each ‖gᵢ‖², in float64 on the host
    _extras: InitVar[_Extras] = _Extras()  # noqa: RUF009 (a tuple)

    def __post_init__(self, _extras: _Extras) -> None:
        # Not a field, so that the model and the data are in no copy, pickle or `asdict`.
        vars(self)["_extras"] = _extras

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_extras": self._known._replace(sampler=None)}

    @property
    def _known(self) -> _Extras:
        extras: _Extras = vars(self).get("_extras", _Extras())
        return extras

    @property
    def is_noisy(self) -> bool:
        """Whether a pass draws random numbers, as dropout does, or differs from the next."""
        return self._known.is_noisy

    @property
    def is_coupled(self) -> bool:
        """Whether real batches use batch statistics or share noise, which is not predicted."""
        return self._known.is_coupled

    def expected_squared_update(self, k: int) -> float:
        """The mean squared norm of the gradient of a batch of k, drawn without replacement.

        Past k = m it is an estimate, for k independent draws from the examples' population.
        """
        statistics = self.mean_squared_norm, self.squared_norm_of_mean
        return squared_update(*statistics, self.m, whole_number(k, "k"))

    def noise_scale(self, confidence: float = 0.95) -> NoiseScale:
        """tr Σ/‖∇R‖² of the population that the examples were drawn from, with an interval."""
        if (groups := self._known.groups) is None:
            raise ValueError("These statistics are too old; call gradient_statistics again.")
        return noise_scale(self.mean_squared_norm, self.squared_norm_of_mean, groups, confidence)

    def sampled_squared_updates(
        self, k: int, draws: int = 100, *, seed: int = 0
    ) -> NDArray[np.float64]:
        """The squared norms of the gradients of `draws` real batches of k.

        Their expectation is `expected_squared_update(k)`, unless `is_coupled`. They come from
        ordinary backward passes, so the weights must be as they were. A loader is read again.
        """
        k, draws = self._size(k), whole_number(draws, "draws")
        if (sampler := self._known.sampler) is None:
            raise ValueError(
                "These statistics are a copy, or came from an iterator that is now spent, so they "
                "have no examples to sample; pass gradient_statistics a loader, list or tensors."
            )
        return sampler(k, draws, seed)

    def _size(self, k: int) -> int:
        k = whole_number(k, "k")
        if k > self.m:
            raise ValueError(f"A batch of k = {k} cannot be drawn from m = {self.m}; pass k <= m.")
        return k


@full_float32()
def gradient_statistics(
    model: nn.Module,
    loss: Loss,
    inputs: Any,
    targets: Any = None,
    *,
    transform: Transform | None = None,
    chunk_size: int | None = None,
    training: bool | None = None,
) -> GradientStatistics:
    """tr(GᵀG)/m and ‖ḡ‖², for the gradients of the m losses `loss(model(inputs), targets)`.

    Each of `inputs` and `targets` is a tensor, or a dict or tuple of them. With no targets,
    `inputs` is a loader, which yields such pairs, or dicts. A Hugging Face model is called with
    keywords, and None for `loss` is the one that it reports.

    The gradients are with respect to the parameters that require one, in the model's own mode
    unless `training` says which, and the model is left as found. Batch normalisation in training
    mode is predicted from its running statistics, with a warning, and sampled as it is. So is noise
    that a batch shares, from each example's own draws.

    The examples go to the model's device `chunk_size` at a time, by default as many as suit the
    memory, and `transform` is applied to their inputs there.

    The result has `m`, `mean_squared_norm`, `squared_norm_of_mean`, each example's `squared_norms`,
    `is_noisy` and `is_coupled`. Its methods are `expected_squared_update(k)`, which past m is an
    estimate for the population, `noise_scale(confidence=0.95)`, and
    `sampled_squared_updates(k, draws=100, seed=0)`. Sampling reads the loader again, and holds at
    most draws × k examples. It is refused if the model has changed, if the loader was an iterator,
    or on a pickled copy. If `is_coupled`, a batch's examples must have one shape.

    - Noise. A noisy model's loader is read until there are 1,024 gradients, at most 32 times. An
      iterator is read once. Augmentation in the loader is predicted from one draw of it.
      A generator of your own must be an attribute of the module that draws from it, and is
      neither seeded nor put back. Noise from any other is refused if the trial below shows it.
    - Tokens. For Hugging Face's masked, token-classifying and encoder-decoder models, n × T losses
      are averaged over the tokens that have neither padding nor a negative label. So are a causal
      model's n × (T − 1), as those of the last T − 1 tokens, but for one that is predicted from
      padding. Average any others yourself.
    - Independence. Up to 16 examples of the first batch are tried together, and four alone. They
      are refused if their losses differ by more than rounding, or one's gradient by about 1%. So is
      batch normalisation with no running statistics, and a `transform` that draws once for a
      whole batch. A model that takes only one example is given one at a time.
    - Parameters must be on one device. One that is shared, or read outside its module, counts once
      with its whole gradient. Its `register_hook` acts on each example's gradient.
    - Passes. In training mode each starts from the buffers as they were found.
      An overridden `train()` is called before each, unless it changes a parameter. A model
      that loses its batch axis to `squeeze()` gets two copies of each example. So does one with
      batch normalisation outside vmap, where torch 2.13's CPU backward pass on one image can be
      wrong. Reentrant checkpointing and the transformer fast path are off meanwhile, for the whole
      process. `torch.compile` and data-parallel wrappers are set aside, so the statistics are this
      process's.
    - Left as found, also after an exception, are the modes, buffers, attributes, hooks, `.grad` and
      the global generators. Forward hooks run, and a layer that rewrites its own weight still does.
    - Memory. A default chunk takes about 64 MiB on the CPU and 2 GiB elsewhere, but at most a
      quarter of a CUDA device's free memory. Temporaries are extra.
    - Precision follows the model's type and your autocast, with TF32 off. Sums are in at least
      float32 within a chunk, and in float64 across chunks (float32 on MPS).
    - Speed. A weight used only in `linear` or `conv2d` is measured from the layer's inputs and
      output gradients, if they are smaller than it, and the others by vmap. A model that vmap
      cannot run takes a much slower backward pass for each example. Causes are branches on the
      data, draws from Python or NumPy, some recurrent layers, and parameters reached through a
      stored reference.

    >>> model, x = nn.Linear(1, 1, bias=False), torch.tensor([[1.0], [-1.0], [3.0], [-3.0]])
    >>> gradient_statistics(model, torch.mul, x, torch.ones(4, 1))
    GradientStatistics(m=4, mean_squared_norm=5.0, squared_norm_of_mean=0.0)
    """
    objective, loader = Objective(model, loss, transform, chunk_size), Loader(inputs, targets)
    with objective.reading(loader) as batches:
        first = next(batches)
        modes, sketches = modes_of(objective, first, training), Sketches()
        with objective.using(modes.separate):
            passes = [statistics_of(objective, chain([first], batches), sketches)]
            m = passes[0].m
            if modes.is_noisy and loader.is_repeatable:
                more = min(math.ceil(_ENOUGH / m), _MOST_PASSES) - 1
                passes += [statistics_of(objective, loader.again(m)) for _ in range(more)]
    if modes.real.is_coupled:
        warnings.warn(_SHARED if modes.separate.is_shared else _COUPLED, stacklevel=3)
    sampler = Sampler(objective, modes.real, loader, m) if loader.is_repeatable else None
    extras = _Extras(sketches.groups(), modes.is_noisy, modes.real.is_coupled, sampler)
    return GradientStatistics(m, *mean_over(passes), passes[0].squared_norms, extras)


def mean_over(passes: Sequence[GradientStatistics]) -> tuple[float, float]:
    """Theorem 1 is linear in its two quantities, so their means predict its mean over the noise."""
    return fmean(x.mean_squared_norm for x in passes), fmean(x.squared_norm_of_mean for x in passes)


def statistics_of(
    objective: Objective, batches: Iterable[Batch], sketches: Sketches | None = None
) -> GradientStatistics:
    """Of one pass, while the objective is reading."""
    sums: dict[str, Tensor] = {}
    norms = []
    for chunk in gradient_chunks(objective, batches):
        parts = []
        with torch.autocast(objective.device.type, enabled=False):  # a caller's would round sums
            for name, block in chunk.items():
                total = block.sum()
                sums[name] = sums[name].add_(total) if name in sums else widest(total)
                parts.append(block.squared_norms())
            if sketches:
                sketches.add(chunk)
        norms.append(widest(torch.stack(parts)).sum(0))
        del chunk, block  # or two chunks would be held while the next is computed
    squared_norms = torch.cat(norms).cpu().double()
    m = len(squared_norms)
    of_mean = torch.stack([(total / m).square().sum() for total in sums.values()]).sum()
    return GradientStatistics(m, squared_norms.mean().item(), of_mean.item(), squared_norms)
