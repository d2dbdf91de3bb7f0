"""A user's model and loss, as one function from examples to their losses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from drotheory.train.gradients import conventions, independence
from drotheory.train.gradients.generators import Generators
from drotheory.train.gradients.independence import Calling, CoupledError, Trial, differ, per_example
from drotheory.train.gradients.loaders import Batch, Loader
from drotheory.train.gradients.model_state import in_training, preserved, unmoved, unwrapped
from drotheory.weights.scalars import whole_number

#: None is the loss that a Hugging Face model reports.
Loss: TypeAlias = Callable[[Any, Any], Tensor] | None
Transform: TypeAlias = Callable[[Any], Any]

#: The examples of an ordinary pass, when no loader and no `chunk_size` says how many fit.
_PASS_SIZE = 128
#: Passes that must agree before a model is said to repeat itself, since noise may be rare.
_REPEATS = 8


@dataclass(frozen=True)
class Mode:
    """How the model is run."""

    #: The modules in training mode.
    training: frozenset[nn.Module] = frozenset()
    #: Applied to the inputs after the objective's own transform.
    augment: Transform | None = None
    calling: Calling = field(default_factory=Calling)
    #: Whether a batch's examples act on each other, so that it must be passed whole.
    is_coupled: bool = False
    #: Whether a pass's examples share noise. Unless it is coupled, each then has its own pass.
    is_shared: bool = False
    #: False if vmap would run the model wrongly, and not object.
    is_mappable: bool = True


class Objective(nn.Module):
    """As a module, so that a loss which reads the model's parameters is covered."""

    def __init__(
        self,
        model: nn.Module,
        loss: Loss,
        transform: Transform | None = None,
        chunk_size: int | None = None,
    ) -> None:
        super().__init__()
        model = unwrapped(model)
        _require_suitable(model)
        self.model, self.loss, self.transform = model, loss, transform
        self.chunk_size = None if chunk_size is None else whole_number(chunk_size, "chunk_size")
        self.pass_size, self.mode = self.chunk_size or _PASS_SIZE, Mode()
        self.found_training = frozenset(m for m in model.modules() if m.training)
        self._normalises = any(isinstance(m, _BatchNorm) for m in model.modules())
        self.theta: dict[str, Tensor] = {
            name: p for name, p in model.named_parameters() if p.requires_grad
        }
        if not self.theta:
            raise ValueError("No parameter of the model has requires_grad set; unfreeze one.")
        self.device = next(iter(self.theta.values())).device
        self.generators = Generators(self)
        # Each place once: functional_call's own tying corrupts a module that is registered twice.
        names = {id(p): name for name, p in self.theta.items()}
        self.places = {
            place: names[id(p)]
            for prefix, module in self.named_modules()
            for place, p in module.named_parameters(prefix, recurse=False, remove_duplicate=False)
            if id(p) in names
        }

    @contextmanager
    def reading(self, loader: Loader) -> Iterator[Iterator[Batch]]:
        """Preserve the model, learn from the first batch how to call it, and give the batches."""
        with preserved(self.model, self.device):
            batches = iter(loader)
            first = next(batches)
            if not (loader.is_one_batch or self.chunk_size):
                self.pass_size = len(first)
            self.mode = Mode(calling=self.how_to_call(self.tried(first)))
            yield chain([first], batches)

    @contextmanager
    def using(self, mode: Mode) -> Iterator[None]:
        """Another mode than evaluation, while the model is preserved."""
        before, self.mode = self.mode, mode
        try:
            with in_training(self.model, mode.training):
                yield
        finally:
            self.mode = before

    def tried(self, batch: Batch) -> Batch:
        return batch[: min(independence.TRIED, max(self.pass_size, 2))]

    def how_to_call(self, batch: Batch) -> Calling:
        placed = self.placed(batch)
        trial = Trial(self._plain, self._gradient, self.generators, placed, self._eps())
        try:
            return independence.calling(trial)
        except CoupledError:
            if self.repeats(placed, _REPEATS):
                raise
        raise ValueError(
            "Passes of one batch differ even with the same draws, so the model or the loss has a "
            "random generator, or a state, that is out of reach. Its noise cannot be told from "
            "examples acting on each other; draw from the global generators of torch, NumPy or "
            "Python, or keep the generator as an attribute of the module that uses it."
        )

    def repeats(self, placed: Batch, times: int = 1) -> bool:
        """Whether passes agree, from the same state and with the same draws."""

        def one() -> tuple[Tensor, Tensor]:
            with self.using(self.mode), self.generators.replayed():
                losses = per_example(self._plain(placed.map(torch.clone)), len(placed))
                return losses.detach().float(), self._gradient(losses.sum())

        first, share = one(), self._eps() ** 0.5 / 4
        pairs = (pair for _ in range(times) for pair in zip(first, one(), strict=True))
        return not any(differ(a, b, share) for a, b in pairs)

    def placed(self, batch: Batch) -> Batch:
        """What the model is given. A copy, since it or the transform may work in place."""
        batch = batch.map(lambda t: t.to(self.device, copy=True))
        for transform in (self.transform, self.mode.augment):
            if transform is not None:
                inputs, targets = batch.pair()
                batch = Batch.of(transform(inputs), targets)
        return batch

    def forward(self, batch: Batch, is_mapped: bool = False) -> Tensor:
        """The losses of a placed batch. Under vmap it is always one example."""
        n, calling = len(batch), self.mode.calling
        # In torch 2.13 on the CPU, batch normalisation of one image can give wrong gradients.
        is_unsafe = self._normalises and calling.batches and not (is_mapped or self.mode.is_coupled)
        if n == 1 and (calling.copies == 2 or is_unsafe):
            return self.forward(batch.map(lambda t: torch.cat([t, t])))[:1]
        losses = per_example(self._plain(batch), n)
        return losses.to(torch.promote_types(losses.dtype, torch.float32))

    def at(self, theta: dict[str, Tensor], example: Batch) -> Tensor:
        """One example's loss at other parameters."""
        values = {place: theta[name] for place, name in self.places.items()}
        given = (example, True)
        losses: Tensor = torch.func.functional_call(self, values, given, tie_weights=False)
        return losses[0]

    def passes(self, batches: Iterable[Batch]) -> Iterator[Tensor]:
        """The losses of ordinary forward passes, as many at a time as fit."""
        for batch in batches:
            fitting = self.pass_size if self.mode.calling.batches and not self.mode.is_shared else 1
            for part in batch.split(len(batch) if self.mode.is_coupled else fitting):
                yield self(self.placed(part))

    def losses(self, batches: Iterable[Batch]) -> Tensor:
        """Every example's loss, in float64 on the host."""
        return torch.cat([part.detach().cpu() for part in self.passes(batches)]).double()

    def mean_gradient(
        self, batches: Sequence[Batch], of: Callable[[Tensor], Tensor] = torch.positive
    ) -> Tensor:
        """The gradient of the mean loss, or a function `of` it, by ordinary backward passes."""
        n, total = sum(map(len, batches)), self._zeros()
        for losses in self.passes(batches):
            self._add_gradient(total, of(losses).mean(), len(losses) / n)
        return total

    def _gradient(self, value: Tensor) -> Tensor:
        self._add_gradient(total := self._zeros(), value, 1)
        return total

    def _zeros(self) -> Tensor:
        theta = list(self.theta.values())
        wide = torch.promote_types(theta[0].dtype, torch.float32)
        return theta[0].new_zeros(sum(p.numel() for p in theta), dtype=wide)

    def _add_gradient(self, total: Tensor, value: Tensor, weight: float) -> None:
        theta = list(self.theta.values())
        parts = torch.split(total, [p.numel() for p in theta])
        for part, g in zip(parts, gradients(value, theta), strict=True):
            if g is not None:
                part.add_(g.to_dense().reshape(-1), alpha=weight)

    def _plain(self, batch: Batch) -> Tensor:
        # Within autocast torch keeps its casts of the weights, and does not see them change.
        torch.clear_autocast_cache()
        inputs, targets = batch.pair()
        with unmoved(self.mode.training):  # or each pass would be of another model than the last
            if self.loss is None:
                return conventions.own_losses(self.model, inputs, targets, self.mode.is_coupled)
            losses: Tensor = conventions.losses_of(self.model, self.loss, inputs, targets)
        return losses

    def _eps(self) -> float:
        types, kind = {p.dtype for p in self.theta.values()}, self.device.type
        if torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind):
            types.add(torch.get_autocast_dtype(kind))
        # A model in float64 may still compute a part in float32.
        return max(torch.finfo(dtype).eps for dtype in {*types, torch.float32})


def gradients(value: Tensor, theta: Sequence[Tensor]) -> Sequence[Tensor | None]:
    """None for a parameter that the value does not depend on."""
    if not value.requires_grad:
        return [None] * len(theta)
    return torch.autograd.grad(value, theta, allow_unused=True)


def _require_suitable(model: nn.Module) -> None:
    for name, p in model.named_parameters():
        if isinstance(p, nn.UninitializedParameter):
            raise ValueError(f"The parameter {name!r} has no shape yet; call the model once first.")
        if p.is_complex():
            raise ValueError(f"The parameter {name!r} is complex; store it with view_as_real.")
    for name, module in model.named_modules():
        if isinstance(module, _BatchNorm) and module.running_mean is None:
            raise ValueError(
                f"The batch normalisation {name!r} has no running statistics, so an example's "
                "loss depends on its batch; build it with track_running_stats=True."
            )
