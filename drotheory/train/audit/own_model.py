"""The audit of a user's own network."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor, nn

from drotheory.bounds.arguments import ends, positive
from drotheory.train.audit import samplers
from drotheory.train.audit.assembly import Progress, audit
from drotheory.train.audit.checkpoints import Checkpoints, numbered
from drotheory.train.audit.errors import Wrong, certifying_errors, misclassified
from drotheory.train.audit.options import Options
from drotheory.train.audit.result import Audit
from drotheory.train.audit.subject import Bounded, Subject
from drotheory.train.gradients.loaders import Loader
from drotheory.train.gradients.objective import Loss, Objective, Transform
from drotheory.weights.scalars import whole_number


def audit_model(
    model: nn.Module,
    loss: Loss,
    train: Any,
    test: Any,
    loss_range: tuple[float, float] | None = None,
    checkpoints: Checkpoints | None = None,
    *,
    clip: bool = False,
    errors: bool | Wrong = False,
    delta: float = Options.delta,
    level: float = Options.level,
    name: str | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    wsgd: tuple[float, float] | None = None,
    examples: int = Options.examples,
    sign_steps: int = Options.sign_steps,
    seed: int = 0,
    transform: Transform | None = None,
    chunk_size: int | None = None,
    training: bool | None = True,
    progress: Progress | None = None,
) -> Audit:
    """Check Theorem 1 on a network, certify its robust losses, and try the paper's bounds.

    `loss(model(inputs), targets)` gives one loss an example. `train` and `test` are loaders, as for
    `gradient_statistics`, or pairs of inputs and a tensor of targets. The certificates need test
    examples that are independent draws, and that played no part in making the model. If they
    repeat the training data, or each other, more than such draws would, every bound is withheld.

    `loss_range` holds every loss that any example could have. If there is no such range, as for a
    cross-entropy, choose one before you look and pass `clip=True`: the bounds are then about the
    clipped loss.

    With `errors=True` and no range, they are about a classifier's error rate, and Theorem 1 is
    still about `loss`. A function `errors(outputs, targets)` may say which examples are wrong.

    `checkpoints` are state dicts, models or paths, in a list or by epoch in a dict. They are
    audited in place of the model's present weights, and the last is reported on. The model is left
    as found.

    Theorem 1 is checked on the training step, unless `training` says otherwise. Everything else is
    in evaluation mode.

    - `train` is read three times, and again for each checkpoint. The test examples, and an
      iterator's, are held in memory. A DataLoader with one of torch's random, weighted or
      distributed samplers is read with each example once, but a test loader that samples with
      replacement or by weight is refused. Its `drop_last` is ignored.
    - A checkpoint's file is read with `weights_only=True`, and may keep its state under "model",
      "state_dict" or "model_state_dict".
    - `level` is the share α of P(αm). `batch_size` is the B of P(B), by default the training
      loader's, or 128 for a pair. `wsgd` is the (q, r) of P(v), by default (0.5, 0.3). Only the
      printed form of Theorem 2 needs `learning_rate`.
    - `examples` of the training data go into Theorem 1, and batches are sampled from at most 256.
    - `sign_steps` is the length of each of six fits to random signs, by Adam on at most 512 test
      examples. They are most of the work, and 0 leaves them out. So does `errors`, with Theorems 2
      and 5.
    - The check for leaks ignores the order of a dict, and padding at the end. It also seeks copies
      that were rounded, rescaled, made noisy, cropped or flipped, and takes int32 and int64 inputs
      for tokens.
    - `seed` also seeds a loader's shuffling, unless that has a generator of its own. `progress` is
      called with what was just done, the steps done and their total. `name` is for titles.

    The result has the `headline`, the `record` and `save(folder, format="png")`, which also takes
    "svg" and "pdf". In a notebook it shows its figures and tables.
    """
    low, high = _range(loss_range, clip, errors)
    options = Options(
        delta=delta, level=level, wsgd=wsgd, examples=examples, sign_steps=sign_steps, seed=seed
    )
    test = samplers.whole_test(test)
    objective = Objective(model, loss, transform, chunk_size)
    states = numbered(objective.model, checkpoints)
    name = type(objective.model).__name__ if name is None else str(name)
    last = list(states)[-1]
    subject = Subject(
        objective=objective,
        bounded=Bounded(
            f"the loss clipped to [{low:g}, {high:g}]" if clip else "the loss",
            low,
            high,
            lambda losses: losses.clamp(low, high),
        ),
        is_strict=not clip,
        training=training,
        train=_loader(samplers.each_once(train)),
        test=_loader(test),
        checkpoints=states,
        hypotheses=len(states),
        batch_size=getattr(train, "batch_size", None)
        if batch_size is None
        else whole_number(batch_size, "batch_size"),
        learning_rate=None
        if learning_rate is None
        else float(positive(learning_rate, "learning_rate")),
        about={"name": name, "model": name, "data": "", "method": "", "axis": "checkpoint"}
        | {"epochs_done": last, "epochs_planned": last},
    )
    if errors:
        subject = certifying_errors(subject, errors if callable(errors) else misclassified)
    return Audit(audit(subject, options, progress))


def _range(loss_range: Any, clip: bool, errors: Any) -> tuple[float, float]:
    if not (isinstance(errors, bool) or callable(errors)):
        raise ValueError(
            f"errors is a {type(errors).__name__}; pass True, or a function of outputs and targets."
        )
    if errors and (clip or loss_range is not None):
        raise ValueError("With errors, the bounds are about 0s and 1s; pass no loss_range or clip.")
    if not errors and loss_range is None:
        raise ValueError(
            "Pass a loss_range to certify the loss, or errors=True for the error rate."
        )
    low, high = ends((0, 1) if errors else loss_range)
    return float(low), float(high)


def _loader(data: Any) -> Loader:
    # No loader yields a bare tensor, so this is not a list of two batches.
    if isinstance(data, tuple | list) and len(data) == 2 and isinstance(data[1], Tensor):
        return Loader(*data)
    return Loader([batch.pair() for batch in Loader(data)] if isinstance(data, Iterator) else data)
