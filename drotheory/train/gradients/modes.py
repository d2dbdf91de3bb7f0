"""The step that a model takes in its mode, and the nearest one whose examples have own gradients.

Dropout and augmentation are noise within an example, which Theorem 1 allows. Batch statistics
couple the examples, which it does not, and so does noise that a batch shares.
"""

from dataclasses import dataclass, replace

import torch
from torch.nn.modules.batchnorm import _BatchNorm

from drotheory.train.gradients import shared_noise
from drotheory.train.gradients.independence import CoupledError, differ
from drotheory.train.gradients.loaders import Batch
from drotheory.train.gradients.model_state import set_by_train
from drotheory.train.gradients.objective import Mode, Objective, Transform

#: Gradients that differ by a smaller share are the same. A GPU may add in any order.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Modes:
    #: That of real batches.
    real: Mode
    #: That of the examples' own gradients. It is `real`, unless that couples them.
    separate: Mode
    #: Whether a pass in the second draws random numbers, or differs from the next.
    is_noisy: bool


def modes_of(
    objective: Objective, batch: Batch, training: bool | None, augment: Transform | None = None
) -> Modes:
    """While the objective is reading. `training` is as for `gradient_statistics`."""
    if training not in (None, True, False):
        raise ValueError(
            f"training is {training!r}; pass True, False, or None for the model's mode."
        )
    on = objective.found_training if training is not False else frozenset()
    if training and objective.model not in on:
        on = set_by_train(objective.model)
    real = replace(objective.mode, training=on, augment=augment)
    separate = replace(real, training=frozenset(m for m in on if not isinstance(m, _BatchNorm)))
    is_coupled, batch = separate != real, objective.tried(batch)
    if objective.transform is not None and shared_noise.in_transform(objective, batch):
        raise ValueError(
            "The transform makes one random choice for a whole batch, so Theorem 1 does not "
            "predict that step. Draw for each example, as a dataset's own transform does."
        )
    try:
        separate, is_noisy = _tried(objective, separate, batch)
    except CoupledError:  # by a layer of the user's own, and in training mode alone
        is_coupled = True
        separate, is_noisy = _tried(objective, replace(real, training=frozenset()), batch)
    except Exception as error:
        error.add_note("That was in training mode. For evaluation mode, pass training=False.")
        raise
    if is_noisy and shared_noise.in_model(objective, _quiet(separate), batch):
        is_coupled, separate = True, replace(separate, is_shared=True)
    return Modes(replace(real, is_coupled=True) if is_coupled else separate, separate, is_noisy)


def _tried(objective: Objective, mode: Mode, batch: Batch) -> tuple[Mode, bool]:
    """The mode with what a few examples show of it, and whether it is noisy."""
    mode, generators = _with_calling(objective, mode, batch), objective.generators
    with objective.using(mode):
        # Draws count even if they change nothing here, since rare noise would be missed.
        before, first = generators.state(), objective.mean_gradient([batch])
        draws = generators.state() != before
        if not (draws or differ(first, objective.mean_gradient([batch]), _ROUNDING)):
            return mode, False
        placed = objective.placed(batch if mode.calling.batches else batch[:1])
        on_host = generators.host_state()
        objective(placed.map(torch.clone))
        # Under vmap, a whole chunk would share what is not drawn by torch.
        is_mappable = generators.host_state() == on_host and objective.repeats(placed)
    return replace(mode, is_mappable=is_mappable), True


def _with_calling(objective: Objective, mode: Mode, batch: Batch) -> Mode:
    """Raises CoupledError."""
    if not (quiet := _quiet(mode)).training:
        return mode
    with objective.using(quiet):
        return replace(mode, calling=objective.how_to_call(batch))


def _quiet(mode: Mode) -> Mode:
    """With torch's own layers in evaluation mode, since they are known not to couple.

    Which random numbers they give to an example can depend on the others, as in a packed sequence.
    """
    own = frozenset(m for m in mode.training if not type(m).__module__.startswith("torch.nn."))
    return replace(mode, training=own)
